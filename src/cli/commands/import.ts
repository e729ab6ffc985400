import { type Command, InvalidArgumentError, Option } from "commander";
import { LAYOUTS } from "../../formats/exchange/matrices.js";
import { DISCOUNT_RULE, HORIZON_RULE, isDiscount, isHorizon } from "../../base/values/criterion.js";
import { numberOf } from "../../base/values/domain.js";
import { withJson } from "../options.js";
import type { Finish } from "../outcome.js";
import { importModel } from "../../tasks/exchange/import-task.js";
import { performing } from "../perform.js";
import { describeExchange } from "../views/exchange.js";

function numberThat(holds: (x: number) => boolean, rule: string): (text: string) => number {
  return (text) => {
    if (holds(numberOf(text))) return numberOf(text);
    throw new InvalidArgumentError(`It must be ${rule}.`);
  };
}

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
    .option(
      "--discount <d>",
      "supply or replace the file's discount",
      numberThat(isDiscount, DISCOUNT_RULE),
    )
    .option(
      "--horizon <steps>",
      "supply or replace its horizon",
      numberThat(isHorizon, HORIZON_RULE),
    )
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
