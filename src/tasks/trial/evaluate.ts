// `evaluate`: what policies earn and where they lead, without sampling.
import type { Model } from "../../compiler/model/model.js";
import type { CheckSettings } from "../../runtime/checking/checked.js";
import { isCollocated } from "../../runtime/continuous/accuracy.js";
import { inWorld, policyOf } from "../../runtime/policies/policies.js";
import { csvLine } from "../../formats/csv-writer.js";
import { type Cell, requireRoomFor } from "../../runtime/listing/rows.js";
import { distributionHeadings, distributionRows } from "../../tables/result-tables.js";
import type { TrialOptions } from "../session/options.js";
import { stoppedShort, taskOf, type TaskOutcome } from "../session/task.js";
import { placedDiagnostics } from "../solve/placed.js";
import { evaluateChecked, type CheckedEvaluation } from "../../runtime/checking/evaluate.js";
import type { Observer } from "../../runtime/evaluation/evaluate.js";
import type { Session } from "../session/session.js";
import { trialFrom } from "./trial.js";

const ROW_OVERHEAD = 10;

export interface EvaluateOptions extends TrialOptions, CheckSettings {}

export type EvaluateResult = Omit<CheckedEvaluation, "diagnostics">;

export interface EvaluateOutcome extends TaskOutcome<EvaluateResult> {
  model: Model;
  evaluation: CheckedEvaluation;
  /** The words that must go with "proved". */
  where: string;
}

async function evaluateModel(session: Session, options: EvaluateOptions): Promise<EvaluateOutcome> {
  const { trial, model, compiled, out, warnings } = await trialFrom(session, options, true);
  const { manager, world, policies, from } = trial;
  if (isCollocated(world) && !world.plan.beliefs) {
    const { withCloserPoints } = await import("../refine/closer.js");
    const followed = policies.map((policy) => inWorld(manager, policyOf(manager, policy)));
    const begun = from
      ? [world.point().map((own, k) => (k <= world.timeSlot ? from[k] : own))]
      : [];
    trial.world = withCloserPoints({ ...compiled, program: world }, followed, begun) ?? world;
  }
  const rows: Cell[][] = [];
  const add = (row: Cell[]): void => {
    out?.write(csvLine(row));
    // A row that stands by itself takes the room of some more cells.
    if (options.table) requireRoomFor(rows.push(row) * (row.length + ROW_OVERHEAD));
  };
  const observer: Observer = {
    begin(space) {
      out?.discard();
      rows.length = 0;
      add(distributionHeadings(space));
    },
    see(...distribution) {
      for (const row of distributionRows(...distribution)) add(row);
    },
  };
  const { evaluation, checks, where } = await evaluateChecked(
    trial,
    session.host,
    out || options.table ? { ...options, observer } : { ...options, reachedOnly: true },
    session.monitor,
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
  return {
    result,
    diagnostics: [...warnings, ...diagnostics],
    table: options.table ? () => rows : undefined,
    model,
    evaluation,
    where,
  };
}

export const evaluate = taskOf(evaluateModel);
