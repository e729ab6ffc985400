import type { Command } from "commander";
import { numeric, withAt, withDataOptions, withSolverOptions } from "../options.js";
import type { Finish } from "../outcome.js";
import { voi } from "../../tasks/voi/task.js";
import { performing } from "../perform.js";
import { describeInformation } from "../views/voi.js";

export function addVoi(mdpc: Command, finish: Finish): void {
  withDataOptions(
    withAt(withSolverOptions(mdpc.command("voi")), "begin here instead of at the model's start"),
    "records that set the beliefs",
  )
    .description("give what resolving each unknown is worth")
    .option(
      "--runs <n>",
      "simulate this many runs (default: 200, where a passive or fixed manager must be simulated)",
      numeric("runs"),
    )
    .option("--steps <n>", "the steps in a simulated run", numeric("steps"))
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .action(performing(voi, describeInformation, finish));
}
