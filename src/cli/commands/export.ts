import { type Command, Option } from "commander";
import { FORMATS } from "../../tasks/exchange/export.js";
import { withModelOptions } from "../options.js";
import type { Finish } from "../outcome.js";
import { exportModel } from "../../tasks/exchange/export-task.js";
import { performing } from "../perform.js";
import { describeExchange } from "../views/exchange.js";

export function addExport(mdpc: Command, finish: Finish): void {
  withModelOptions(mdpc.command("export").argument("<model>"))
    .description("write the model for MDPtoolbox, QuantEcon, POMDP solvers or PRISM")
    .requiredOption(
      "-o, --output <file>",
      ".npz for Python, .mat for MATLAB and R, .pomdp, or .tra for PRISM",
    )
    .addOption(new Option("--format <kind>", "(default: by the file's extension)").choices(FORMATS))
    .option("--sparse", "write sparse matrices to .npz or .mat")
    .action(performing(exportModel, describeExchange, finish));
}
