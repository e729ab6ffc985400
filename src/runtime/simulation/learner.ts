// The manager's beliefs in a simulated run.
import type { Weights } from "../beliefs/beliefs.js";
import { Filter, Operator } from "../beliefs/filter.js";
import { copyReadings, quantityCount } from "../beliefs/quantities.js";
import { afterStart, firstWeights, normalised } from "../beliefs/situation.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";

export class Learner {
  private readonly filter: Filter;
  private readonly first = new Map<string, Weights>();
  private readonly seen: Float64Array;
  private readonly from: Point;

  /** A manager who has been told something rules out the hypotheses that have no weight in `told`. */
  constructor(
    private readonly manager: Program,
    private readonly mode: LearningMode,
    private readonly told?: Float64Array,
  ) {
    this.filter = new Filter(manager, { whole: false, repeats: false });
    this.seen = new Float64Array(quantityCount(manager));
    this.from = manager.point();
  }

  /** `given` replaces the priors. With `isStart`, `x` was drawn from the model's start, which may tell something. */
  begin(x: Point, given: Weights | undefined, isStart: boolean): void {
    const { manager, first, told } = this;
    const { beliefs } = manager;
    const key = manager.states.map((slot) => (manager.slots[slot].hidden ? "" : x[slot])).join();
    if (!first.has(key))
      first.set(
        key,
        !given ? firstWeights(manager, x) : isStart ? afterStart(manager, x, given) : given,
      );
    const weights = first.get(key)!;
    const { hiddenCount } = beliefs.cases;
    beliefs.weights = told
      ? normalised(weights.map((weight, k) => (told[Math.floor(k / hiddenCount)] > 0 ? weight : 0)))
      : weights;
  }

  /** Says whether what was seen was possible. If it was not, the manager learns nothing from it. */
  see(x: Point, after: Point, results: Float64Array): boolean {
    const { manager, seen, from } = this;
    const { beliefs, states, timeSlot } = manager;
    const before = beliefs.weights;
    if (this.mode === "none" && beliefs.cases.hidden.length === 0) return true;
    for (let slot = 0; slot <= timeSlot; slot++) from[slot] = x[slot];
    for (let k = 0; k < states.length; k++) seen[k] = after[k];
    copyReadings(manager, results, seen);
    let weights = new Operator(this.filter, { from, seen }).apply(before);
    const isPossible = weights.some((weight) => weight > 0);
    if (!isPossible) weights = new Operator(this.filter, { from, seen, blind: true }).apply(before);
    weights = normalised(weights);
    beliefs.weights =
      this.mode === "none"
        ? beliefs.joint(beliefs.ofHypotheses(before), beliefs.ofHidden(weights))
        : weights;
    return isPossible;
  }
}
