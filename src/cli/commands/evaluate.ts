import type { Command } from "commander";
import { distributionHeader, distributionLines } from "../../tables/result-tables.js";
import { machine } from "../../host/machine.js";
import type { TrialOptions } from "../../tasks/session/options.js";
import { stoppedShort } from "../../tasks/session/task.js";
import { placedDiagnostics } from "../../tasks/solve/placed.js";
import { evaluateChecked } from "../../runtime/checking/evaluate.js";
import type { Observer } from "../../runtime/evaluation/evaluate.js";

import { withCheckOption, withTrialOptions } from "../options.js";
import type { Finish, Outcome } from "../outcome.js";
import { Session } from "../session.js";
import { trialFrom } from "../../tasks/trial/trial.js";
import { describeEvaluation } from "../views/trial.js";

async function evaluateModel(session: Session, options: TrialOptions): Promise<Outcome> {
  const { trial, model, out, warnings } = await trialFrom(session, options, true);
  const observer: Observer | undefined = out && {
    begin(space) {
      out.discard();
      out.write(distributionHeader(space));
    },
    see(...distribution) {
      for (const line of distributionLines(...distribution)) out.write(line);
    },
  };
  const { evaluation, checks, where } = await evaluateChecked(
    trial,
    machine,
    { ...options, observer },
    session.watch,
  );
  out?.commit();
  const { diagnostics, ...fields } = evaluation;
  diagnostics.push(...checks.flatMap((check) => placedDiagnostics(model, check)));
  if (!evaluation.converged && checks.length === 0)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} short of the tolerance. The bounds shown hold for the policies as they are.`,
      ),
    );
  return {
    fields,
    text: () => describeEvaluation(model, evaluation, where),
    diagnostics: [...warnings, ...diagnostics],
  };
}

export function addEvaluate(mdpc: Command, finish: Finish): void {
  withTrialOptions(
    withCheckOption(mdpc.command("evaluate")),
    "the steps to describe (default: the horizon, or 20)",
    "write the probability of every state at every step",
  )
    .description("compute what a policy earns and where it leads, without sampling")
    .action(async (name: string, options: TrialOptions) =>
      finish(await Session.run(name, options, (session) => evaluateModel(session, options))),
    );
}
