import { type Command, Option } from "commander";
import { LAYOUTS } from "../../formats/exchange/matrices.js";
import { numeric, withJson } from "../options.js";
import type { Finish } from "../outcome.js";
import { importModel } from "../../tasks/exchange/import-task.js";
import { performing } from "../perform.js";
import { describeExchange } from "../views/exchange.js";

export function addImport(mdpc: Command, finish: Finish): void {
  withJson(
    mdpc
      .command("import")
      .argument(
        "<file...>",
        "arrays in .npz, .npy or .mat files, Cassandra's .pomdp or .mdp, or .hmp",
      ),
  )
    .description("turn another tool's file into a model")
    .requiredOption("-o, --output <model.mdp>", "large tables go beside it, as CSV")
    .option("--discount <d>", "supply or replace the file's discount", numeric("discount"))
    .option("--horizon <steps>", "supply or replace its horizon", numeric("horizon"))
    .option("--transitions <name>", "the array that holds them, where several could")
    .option("--rewards <name>", "likewise")
    .addOption(
      new Option(
        "--axes <order>",
        "those of the transitions, where their shape leaves it open",
      ).choices(Object.keys(LAYOUTS)),
    )
    .action(performing(importModel, describeExchange, finish));
}
