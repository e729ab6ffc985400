import type { Command } from "commander";
import {
  commaSeparated,
  numeric,
  repeated,
  withDataOptions,
  withModelOptions,
} from "../options.js";
import type { Finish } from "../outcome.js";
import { fit, USUAL_DRAWS } from "../../tasks/fit/task.js";
import { performing } from "../perform.js";
import { describeFit } from "../views/fit.js";

export function addFit(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withModelOptions(mdpc.command("fit").argument("<model>")),
    "the records, a row for each step",
    true,
  )
    .description("estimate parameters from records, by maximum likelihood")
    .requiredOption(
      "--estimate <a,b>",
      "the parameters to estimate, starting from their present values",
      (text: string, earlier: string[] = []) => [...earlier, ...commaSeparated(text)],
    )
    .option(
      "--out <file>",
      "write the estimates for --params, as .csv or .json; or the posterior's draws",
    )
    .option("--plot <file.svg|png>", "draw the fitted means beside the raw ones")
    .option(
      "--posterior [draws]",
      `draw from the Bayesian posterior instead (default: ${USUAL_DRAWS})`,
      numeric("runs"),
    )
    .option(
      "--prior <name~DIST>",
      "a parameter's prior (repeatable; default: flat within its bounds)",
      repeated(String),
    )
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .option("--threads <n>", "(default: all cores)", numeric("threads"))
    .option("--time-limit <seconds>", "stop then", numeric("timeLimit"))
    .action(performing(fit, describeFit, finish));
}
