// Starts a solve from the solution of a problem like it. The bounds of value iteration hold for any
// start, and policy iteration ends at the optimum from any policy, so a start can only save work.
// Two things do depend on it: the scale by which values of 0 are judged, and under `average` the
// relative values, which are unique only if the best decisions leave one end component (Schweitzer
// and Federgruen 1978). Where either could have mattered, the solve is done again from nothing.
import { decisionIn, STOPPED } from "../../base/values/decision-code.js";
import type { Choices, Engine } from "../engines/backup.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import type { SolutionData } from "./tabular.js";
import { endComponents, firstChoices, ownersOf } from "../engines/graph.js";
import { advantages } from "../solvers/improve.js";
import { largestSize, type Start } from "../solvers/solved.js";
import { StateSpace } from "../mdp/state-space.js";

/** A decision that loses less than this share of the values might be a best one. */
const NEARLY_BEST = 1e-4;

export function gapOf(data: SolutionData): number {
  const { below, above } = data.constrained?.fromStart ?? data;
  return below + above;
}

/** Whether the bounds are this close, as a share of the largest value. */
export function isWithin(tolerance: number, data: SolutionData): boolean {
  const { gains = data.frames.get(0)!.values! } = data;
  return gapOf(data) <= tolerance * largestSize(typeof gains === "number" ? [gains] : gains);
}

/** The earlier decision where it is still allowed, and elsewhere the first. */
function choicesLike(mdp: SparseMdp, codeAt: (state: number) => number): Choices {
  return firstChoices(mdp).map((first, state) => {
    const decision = decisionIn(codeAt(state));
    for (let pair = first; pair !== STOPPED && pair < mdp.pairStart[state + 1]; pair++)
      if (mdp.decision[pair] === decision) return pair;
    return first;
  });
}

/** Without explicit rows, only the model's structure can show that. */
function hasUniqueBias(engine: Engine): boolean {
  const { criterion } = engine.space.program;
  return criterion === "average" && !engine.isSemiMarkov && !!engine.isSurelyUnichain?.();
}

/** Undefined where the earlier solution is of no use. */
export function startFrom(engine: Engine, earlier: SolutionData): Start | undefined {
  const { space, sparse } = engine;
  if (earlier.lumped) return undefined;
  const { program, size, numbering } = space;
  const { values, codes } = earlier.frames.get(0)!;
  const { order } = earlier.numbering;
  if (
    program.criterion === "horizon" ||
    (program.criterion !== "discounted" && !sparse && !hasUniqueBias(engine)) ||
    values?.length !== size ||
    order.length !== numbering.order.length ||
    !Number.isFinite(largestSize(values))
  )
    return undefined;
  // The engines number the states in different orders.
  const isAlike = order.every((slot, k) => slot === numbering.order[k]);
  const [before, x] = [new StateSpace(program, earlier.numbering), program.point()];
  const placeOf = (state: number): number => {
    if (isAlike) return state;
    space.assign(x, state);
    return Math.max(0, before.indexAt(x));
  };
  return {
    guess(target) {
      if (isAlike) target.set(values);
      else target.forEach((_, state) => (target[state] = values[placeOf(state)]));
    },
    policy: sparse && codes && choicesLike(sparse, (state) => codes[placeOf(state)]),
  };
}

/** Whether a solve from nothing would have come to the same, within the tolerance. */
export function owesNothingToStart(
  { sparse }: Engine,
  data: SolutionData,
  tolerance: number,
): boolean {
  if (!data.converged || !isWithin(tolerance, data)) return false;
  const { gains } = data;
  // A ratio, or gains that differ, come from policy iteration, which settles the relative values.
  if (typeof gains !== "number" || !sparse || sparse.divisor) return true;
  const values = data.frames.get(0)!.values!;
  const lead = advantages(sparse, values, (pair) => sparse.reward[pair] - gains);
  const slack = Math.max(NEARLY_BEST, 4 * tolerance) * (largestSize(values) + Math.abs(gains));
  const { inside, of } = endComponents(sparse, (pair) => lead[pair] >= -slack);
  const owners = ownersOf(sparse).filter((_, pair) => inside[pair]);
  return owners.every((state) => of[state] === of[owners[0]]);
}
