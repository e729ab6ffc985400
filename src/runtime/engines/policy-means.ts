// What a policy collects in one step, from the model's formulas.
import type { Formula, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { StateSpace } from "../mdp/state-space.js";
import { decisionIn, STOPPED } from "../../base/values/decision-code.js";
import type { TabularPolicy } from "./backup.js";

/** The mean of `formula` over a randomised decision, which it leaves in `x`. */
export function meanOverChances(
  program: Program,
  x: Point,
  chances: [decision: number, probability: number][],
  formula: Formula,
): number {
  let mean = 0;
  for (const [decision, chance] of chances) {
    program.decide(x, decision);
    mean += chance * formula(x);
  }
  return mean;
}

/** The mean of `formula` in a state where the policy decides, which it leaves in `x`. */
export function meanUnder(
  space: StateSpace,
  { codes, mixed }: TabularPolicy,
  x: Point,
  state: number,
  formula: Formula,
): number {
  space.assign(x, state);
  const chances = mixed?.get(state);
  if (chances) return meanOverChances(space.program, x, chances, formula);
  space.program.decide(x, decisionIn(codes[state]));
  return formula(x);
}

/** By state, the mean of `formula` under the policy; 0 where nothing is decided. */
export function meansUnder(
  space: StateSpace,
  policy: TabularPolicy,
  time: number,
  formula: Formula,
): Float64Array {
  const x = space.program.point(time);
  const means = new Float64Array(policy.codes.length);
  for (let state = 0; state < space.size; state++)
    if (policy.codes[state] !== STOPPED) means[state] = meanUnder(space, policy, x, state, formula);
  return means;
}
