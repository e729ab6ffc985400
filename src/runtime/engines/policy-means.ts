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

/** By state, the mean of `formula` under the policy; 0 where nothing is decided. */
export function meansUnder(
  space: StateSpace,
  { codes, mixed }: TabularPolicy,
  time: number,
  formula: Formula,
): Float64Array {
  const { program } = space;
  const x = program.point(time);
  const means = new Float64Array(codes.length);
  for (let state = 0; state < space.size; state++) {
    if (codes[state] === STOPPED) continue;
    space.assign(x, state);
    const chances = mixed?.get(state);
    if (!chances) program.decide(x, decisionIn(codes[state]));
    means[state] = chances ? meanOverChances(program, x, chances, formula) : formula(x);
  }
  return means;
}
