// `voi`: the expected value of perfect information about each unknown.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { Model } from "../../compiler/model/model.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import type { Program } from "../../runtime/mdp/program.js";
import { firstWeights, seenState } from "../../runtime/mdp/situation.js";
import { onlyAt, type SolvingOptions, type SamplingOptions } from "../session/options.js";
import { stoppedShort, type TaskOutcome, taskOf } from "../session/task.js";
import { type Information, valueOfInformation } from "./information.js";
import { situationFrom } from "../../runtime/beliefs/marginals.js";
import { beliefsFrom, requireUnseen } from "../session/data.js";
import type { Session } from "../session/session.js";

export interface VoiOptions extends SolvingOptions, SamplingOptions {
  steps?: number;
}

export type VoiResult = Information;

export interface VoiOutcome extends TaskOutcome<VoiResult> {
  model: Model;
  program: Program;
  /** The state and the beliefs that it begins with. The state is empty at the model's start. */
  from: Witness;
  weights: Weights;
}

/** With `within`, all values are on the same lists, so most of their error cancels in a difference. */
const ACCURACY = 1e-2;

async function valueInformation(session: Session, options: VoiOptions): Promise<VoiOutcome> {
  const { accuracy = ACCURACY } = options;
  const lists = { always: true, accuracy };
  const { program, model } = await session.compileToSolve({ believed: true }, lists);
  requireUnseen(program, "`voi`");
  const { weights, now, warnings } = await beliefsFrom(session, program, options);
  const named = onlyAt(options.at);
  const at = named ? situationFrom(program, named, weights) : now && { x: now, weights: weights! };
  const information = await valueOfInformation(
    program,
    at,
    weights,
    session.host,
    { ...options, accuracy, store: session.store },
    session.monitor,
  );
  const diagnostics = information.converged
    ? warnings
    : [
        ...warnings,
        stoppedShort(
          `${session.reasonForStopping} short of the tolerance, so these values are rough.`,
        ),
      ];
  const from = {
    ...(at && seenState(program, at.x)),
    ...(at && program.criterion === "horizon" && { time: at.x[program.timeSlot] }),
  };
  const believed = at?.weights ?? weights ?? firstWeights(program);
  return { result: information, diagnostics, model, program, from, weights: believed };
}

export const voi = taskOf(valueInformation);
