// The manager's beliefs in a simulated run.
import type { Weights } from "../beliefs/beliefs.js";
import { Filter, Operator } from "../beliefs/filter.js";
import { quantityCount } from "../beliefs/quantities.js";
import { firstWeights, normalised } from "../beliefs/situation.js";
import type { LearningMode, Point } from "../definition.js";
import type { Program } from "../program.js";

export class Learner {
  private readonly filter: Filter;
  private readonly first = new Map<string, Weights>();
  private readonly seen: Float64Array;
  private readonly from: Point;

  /** `ofHypotheses` replaces the first weights of the unknowns, for a manager who has been told something. */
  constructor(
    private readonly manager: Program,
    private readonly mode: LearningMode,
    private readonly ofHypotheses?: Float64Array,
  ) {
    this.filter = new Filter(manager, { whole: false, repeats: false });
    this.seen = new Float64Array(quantityCount(manager));
    this.from = manager.point();
  }

  begin(x: Point, given?: Weights): void {
    const { manager, first, ofHypotheses } = this;
    const { beliefs } = manager;
    const key = manager.states
      .map((slot) => (manager.slots[slot].hidden || manager.slots[slot].grid ? "" : x[slot]))
      .join();
    if (!given && !first.has(key)) first.set(key, firstWeights(manager, x));
    const weights = given ?? first.get(key)!;
    const before = beliefs.ofHypotheses(weights);
    const hypothesisOf = (unseen: number): number => Math.floor(unseen / beliefs.cases.hiddenCount);
    beliefs.weights = ofHypotheses
      ? weights.map(
          (weight, k) =>
            weight && (weight * ofHypotheses[hypothesisOf(k)]) / before[hypothesisOf(k)],
        )
      : weights;
  }

  /** Says whether what was seen was possible. If it was not, the manager learns nothing from it. */
  see(x: Point, after: Point, results: Float64Array): boolean {
    const { manager, seen, from } = this;
    const { beliefs, states, timeSlot } = manager;
    const before = beliefs.weights;
    if (this.mode === "none" && beliefs.cases.hidden.length === 0) return true;
    for (let slot = 0; slot <= timeSlot; slot++) from[slot] = x[slot];
    for (let k = 0; k < seen.length; k++) seen[k] = k < states.length ? after[k] : results[k];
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
