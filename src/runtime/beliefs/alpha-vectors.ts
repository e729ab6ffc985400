// A lower bound on the value as the best of some α-vectors, and the policy that is greedy for it.
import { near } from "../../base/math/scalar.js";
import { dot } from "../../base/math/vector.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import { afterSignal } from "./kernel.js";
import type { ObservedState, Pomdp } from "./pomdp.js";

function bestValue(vectors: Float64Array[], belief: Float64Array): number {
  const support: number[] = [];
  for (let k = 0; k < belief.length; k++) if (belief[k] > 0) support.push(k);
  let most = -Infinity;
  for (const values of vectors) {
    let value = 0;
    for (let k = 0; k < support.length; k++) value += values[support[k]] * belief[support[k]];
    if (value > most) most = value;
  }
  return most;
}

/** The first of the greatest, allowing for rounding. */
export function firstBest(qValues: number[]): number {
  const most = Math.max(...qValues);
  return qValues.findIndex((q) => near(q, most));
}

export class AlphaVectors {
  /** `work` is the multiply-adds that finding them took. */
  constructor(
    readonly pomdp: Pomdp,
    readonly byState: Float64Array[][],
    readonly work = 0,
  ) {}

  /** By action, as maximised. */
  qValues({ actions }: ObservedState, belief: Float64Array): number[] {
    const discount = this.pomdp.program.stepDiscount;
    const after = new Float64Array(belief.length);
    return actions.map(({ reward, branches }) => {
      let q = dot(reward, belief);
      for (const { signal, chance, next } of branches)
        if (afterSignal(signal, belief, after) > 0)
          q += discount * chance * bestValue(this.byState[next], after);
      return q;
    });
  }

  decide(x: Point, weights: Weights): number {
    const state = this.pomdp.at(x);
    const qValues = this.qValues(state, this.pomdp.tracking.project(weights));
    return state.actions[firstBest(qValues)]?.decision;
  }
}
