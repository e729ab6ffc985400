import type { Command } from "commander";

import { withCheckOption, withTrialOptions } from "../options.js";
import type { Finish } from "../outcome.js";
import { evaluate } from "../../tasks/trial/evaluate.js";
import { performing } from "../perform.js";
import { describeEvaluation } from "../views/trial.js";

export function addEvaluate(mdpc: Command, finish: Finish): void {
  withTrialOptions(
    withCheckOption(mdpc.command("evaluate")),
    "the steps to describe (default: the horizon, or 20)",
    "write the probability of every state at every step",
  )
    .description("compute what a policy earns and where it leads, without sampling")
    .action(
      performing(
        evaluate,
        ({ model, evaluation, where }) => describeEvaluation(model, evaluation, where),
        finish,
      ),
    );
}
