// Where a policy leads, from random walks on the discretised model. On many states these go much
// further than carrying the whole distribution would, for the same work.
import { countBelow } from "../../base/math/vector.js";
import { Streams } from "../../runtime/context/random.js";
import { outcomesOf } from "../../runtime/cost/engines.js";
import { RATES } from "../../runtime/cost/rates.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { Dynamics } from "../../runtime/mdp/dynamics.js";
import type { StateSpace } from "../../runtime/mdp/state-space.js";

/** Of all the walks from the start together. Those from anywhere get a share as many. */
const STEPS = { least: 2e4, most: 6e4, fromAnywhere: 1 / 4 };
/** One walk has at most a share of those, or so many times the first policy's longest. Under `average` its length is fixed. */
const LONGEST = { share: 1 / 4, ofFirst: 3, average: 400 };
/** A walk ends once a step weighs less than this. */
const NEGLIGIBLE = 1e-3;

export interface Walk {
  /** -1 where the policy has no allowed decision, which ends the walk. */
  decide(x: Point): number;
  /** By state, the chance of beginning there, for the walks that do not begin anywhere. */
  start: Float64Array;
  /** The share of those that do. */
  anywhere: number;
}

export class Walks {
  private longest: number;
  private isFirst = true;

  private constructor(
    private readonly space: StateSpace,
    private readonly steps: number,
  ) {
    this.longest = space.program.criterion === "average" ? LONGEST.average : LONGEST.share * steps;
  }

  /** Undefined if they cannot be had, or too few steps fit in so many nanoseconds. */
  static within(space: StateSpace, work: number): Walks | undefined {
    const { program } = space;
    const steps = work / (RATES.pair + RATES.outcome * outcomesOf(program));
    if (program.criterion === "horizon" || program.plan.semiMarkov || steps < STEPS.least)
      return undefined;
    return new Walks(space, Math.min(STEPS.most, steps));
  }

  /** By state, the discounted visits of a mean walk. The first policy must be the optimal one. */
  visits({ decide, start, anywhere }: Walk): Float64Array {
    const { space, steps } = this;
    const visits = new Float64Array(space.size).fill(anywhere / space.size);
    const uniform = new Streams(1).stream(1);
    const dynamics = new Dynamics(space);
    const { program } = space;
    const x = program.point();
    let most = 0;
    const add = (share: number, allSteps: number, first: () => number): void => {
      const met: [state: number, weight: number][] = [];
      let walks = 0;
      for (; met.length + walks < allSteps; walks++) {
        for (let step = 0, state = first(); step < this.longest && state >= 0; step++) {
          space.assign(x, state);
          const weight = program.discount ** step;
          if (weight < NEGLIGIBLE || program.stopAt(x) !== -1) break;
          // A long run owes little to its first steps.
          const ramp = program.criterion === "average" ? (2 * (step + 1)) / this.longest ** 2 : 1;
          met.push([state, ramp * weight]);
          most = Math.max(most, step + 1);
          const decision = decide(x);
          if (decision < 0) break;
          program.decide(x, decision);
          state = dynamics.sample(x, uniform);
        }
      }
      for (const [state, weight] of met) visits[state] += (share * weight) / walks;
    };
    let total = 0;
    const upTo = start.map((chance) => (total += chance));
    if (total > 0) add(1 - anywhere, steps, () => countBelow(upTo, uniform() * total));
    add(anywhere, total > 0 ? STEPS.fromAnywhere * steps : steps, () =>
      Math.floor(uniform() * space.size),
    );
    if (this.isFirst) this.longest = Math.min(this.longest, LONGEST.ofFirst * most);
    this.isFirst = false;
    return visits;
  }
}
