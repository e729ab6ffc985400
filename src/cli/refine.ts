// `solve --refine`.
import type { Compiled } from "../compiler/pipeline.js";
import { refine, type RefineSettings } from "../tasks/refine/refine.js";
import { machine } from "../host/machine.js";
import type { SolvedModel } from "../runtime/solving/solved-model.js";
import { stoppedShort } from "../tasks/session/task.js";
import type { Outcome } from "./outcome.js";
import type { Session } from "../tasks/session/session.js";
import { describeRefinement } from "./views/refinement.js";

/** Adds what finer grids and rules change to what `solve` has to say. */
export async function withRefinement(
  outcome: Outcome,
  session: Session,
  compiled: Compiled,
  solved: SolvedModel,
  settings: RefineSettings,
): Promise<Outcome> {
  if (!solved.manager.converged) return outcome;
  const refinement = await refine(compiled, solved, machine, settings, session.watch);
  const isCut = session.watch.expired && refinement.trials.some(({ skipped }) => skipped);
  return {
    fields: { ...outcome.fields, refinement },
    text: () => `${outcome.text!()}\n\n${describeRefinement(refinement, solved.manager.program)}`,
    diagnostics: [
      ...outcome.diagnostics,
      ...(isCut ? [stoppedShort(`${session.reasonForStopping} while refining.`)] : []),
    ],
  };
}
