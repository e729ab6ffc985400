// `evaluate`: what policies earn and where they lead, without sampling.
import type { Model } from "../../compiler/model/model.js";
import type { CheckSettings } from "../../runtime/checking/checked.js";
import { distributionHeader, distributionLines } from "../../tables/result-tables.js";
import type { TrialOptions } from "../session/options.js";
import { stoppedShort, taskOf, type TaskOutcome } from "../session/task.js";
import { placedDiagnostics } from "../solve/placed.js";
import { evaluateChecked, type CheckedEvaluation } from "../../runtime/checking/evaluate.js";
import type { Observer } from "../../runtime/evaluation/evaluate.js";
import type { Session } from "../session/session.js";
import { trialFrom } from "./trial.js";

export interface EvaluateOptions extends TrialOptions, CheckSettings {}

export type EvaluateResult = Omit<CheckedEvaluation, "diagnostics">;

export interface EvaluateOutcome extends TaskOutcome<EvaluateResult> {
  model: Model;
  evaluation: CheckedEvaluation;
  /** The words that must go with "proved". */
  where: string;
}

async function evaluateModel(session: Session, options: EvaluateOptions): Promise<EvaluateOutcome> {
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
    session.host,
    { ...options, observer, reachedOnly: !out },
    session.watch,
  );
  out?.commit();
  const { diagnostics, ...result } = evaluation;
  diagnostics.push(...checks.flatMap((check) => placedDiagnostics(model, check)));
  if (!evaluation.converged && checks.length === 0)
    diagnostics.push(
      stoppedShort(
        `${session.reasonForStopping} short of the tolerance. The bounds shown hold for the policies as they are.`,
      ),
    );
  return { result, diagnostics: [...warnings, ...diagnostics], model, evaluation, where };
}

export const evaluate = taskOf(evaluateModel);
