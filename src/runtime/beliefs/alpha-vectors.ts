// The policy that looks one step ahead of some α-vectors.
import { near } from "../../base/math/scalar.js";
import { dot } from "../../base/math/vector.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import { GroupedShelf } from "./grouped-shelf.js";
import { LowerBound } from "./lower-bound.js";
import type { ObservedState, Pomdp, Resolution } from "./pomdp.js";
import { QuickShelving } from "./quick-shelf.js";
import { exactShelving } from "./shelf.js";

/** All that decides, besides the model. */
export interface VectorData {
  resolution: Resolution;
  vectors: { at: number; values: Float64Array; action: number }[];
  /** Under `average`, what a unit of time is charged. */
  gain: number;
  /** Under `average`, a decision that loses more than this lowers the long run itself. */
  steep?: number;
  /** With these, the vectors are compared in single precision. */
  kernels?: WebAssembly.Module;
}

export class AlphaVectors {
  private readonly lower: LowerBound;

  /** `work` is the nanoseconds that finding them should have taken. */
  constructor(
    readonly pomdp: Pomdp,
    readonly data: VectorData,
    readonly work = 0,
  ) {
    const [{ size }, meter] = [pomdp.tracking, { work: 0 }];
    const shelving = data.kernels
      ? new QuickShelving(data.kernels, size, meter)
      : exactShelving(size, meter);
    const shelf = (): GroupedShelf => new GroupedShelf(shelving);
    this.lower = new LowerBound(pomdp, (at) => pomdp.get(at), { meter, shelf });
    this.lower.gain = data.gain;
    for (const vector of data.vectors) this.lower.add({ ...vector, next: [], used: 0 });
  }

  /** Each decision's worth, as maximised, and the first of the best. `at` is -1 between grid points. */
  choose(
    at: number,
    { actions, later }: ObservedState,
    belief: Float64Array,
  ): { qValues: number[]; best: number } {
    const { lower } = this;
    const { stepDiscount, criterion } = this.pomdp.program;
    const qValues = actions.map(
      (action) =>
        dot(lower.rewardOf(action), belief) +
        stepDiscount * lower.meanAfter(action.seen, later, belief),
    );
    const most = qValues.reduce((a, b) => Math.max(a, b), -Infinity);
    // Where waiting is free it ties with going on, and only the plan's own decision is sure to go on.
    const planned = criterion === "total" && at >= 0 ? lower.bestAt(at, belief).action : -1;
    const isPlanned = planned >= 0 && near(qValues[planned], most);
    return { qValues, best: isPlanned ? planned : qValues.findIndex((q) => near(q, most)) };
  }

  decide(x: Point, weights: Weights): number {
    const { pomdp } = this;
    const state = pomdp.at(x);
    return state.actions[this.choose(pomdp.indexAt(x), state, pomdp.tracking.project(weights)).best]
      ?.decision;
  }
}
