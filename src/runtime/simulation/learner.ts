// Bayes' rule for a simulated manager. It holds no belief: each is passed in, and a new one given back.
import type { Weights } from "../mdp/belief-space.js";
import { Filter } from "../beliefs/filter.js";
import { Operator } from "../beliefs/operator.js";
import { quantityCount } from "../mdp/quantities.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { afterStart, firstWeights, normalised } from "../mdp/situation.js";

export class Learner {
  private readonly filter: Filter;
  private readonly first = new Map<string, Weights>();
  private readonly seen: Float64Array;
  private readonly from: Point;
  /** By stage, Bayes' rule for whatever `from` and `seen` hold. */
  private readonly operators: Operator[] = [];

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
  firstBelief(x: Point, given: Weights | undefined, isStart: boolean): Weights {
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
    return told
      ? normalised(weights.map((weight, k) => (told[Math.floor(k / hiddenCount)] > 0 ? weight : 0)))
      : weights;
  }

  /** The belief after a step. If what was seen was not possible, the manager learns nothing from it. */
  update(
    before: Weights,
    x: Point,
    after: Point,
    quantities: Float64Array,
  ): { weights: Weights; isPossible: boolean } {
    const { manager, seen, from } = this;
    const { beliefs, states, timeSlot } = manager;

    const isSettled = this.mode === "none" || !!this.told?.includes(1);
    if (isSettled && beliefs.cases.hidden.length === 0)
      return { weights: before, isPossible: true };
    for (let slot = 0; slot <= timeSlot; slot++) from[slot] = x[slot];
    for (let id = 0; id < seen.length; id++)
      seen[id] = id < states.length ? after[id] : quantities[id];
    const stage = manager.definition.stages ? from[0] : 0;
    const operator = (this.operators[stage] ??= new Operator(this.filter, { from, seen }));
    operator.forget();
    let weights = operator.apply(before);
    const isPossible = operator.likelihood > 0;
    if (!isPossible) weights = new Operator(this.filter, { from, seen, blind: true }).apply(before);
    if (this.mode === "none")
      weights = beliefs.joint(beliefs.ofHypotheses(before), beliefs.ofHidden(weights));
    return { weights, isPossible };
  }
}
