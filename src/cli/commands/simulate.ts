import type { Command } from "commander";
import { numeric, withTrialOptions } from "../options.js";
import type { Finish } from "../outcome.js";
import { DEFAULT_RUNS, simulate } from "../../tasks/trial/simulate.js";
import { performing } from "../perform.js";
import { describeSimulation } from "../views/trial.js";

export function addSimulate(mdpc: Command, finish: Finish): void {
  withTrialOptions(
    mdpc.command("simulate"),
    "the steps in a run (default: enough for the objective)",
    "write every step of every run",
  )
    .description("run a policy on the model as written")
    .option("--runs <n>", `(default: ${DEFAULT_RUNS}, unless they are very long)`, numeric("runs"))
    .option("--seed <n>", "(default: 1)", numeric("seed"))
    .option("--plot <file.svg|png>", "draw the paths, with their bands")
    .action(
      performing(
        simulate,
        ({ model, simulation }) => describeSimulation(model, simulation),
        finish,
      ),
    );
}
