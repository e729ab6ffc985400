import type { BeliefSpace, Weights } from "../mdp/belief-space.js";

/**
 * The part of a belief that a plan follows: all of it under active learning, and otherwise the
 * hidden states alone, with the unknowns drawn afresh each step by `fixed` weights.
 */
export class Tracking {
  readonly size: number;

  constructor(
    private readonly beliefs: BeliefSpace,
    private readonly fixed?: Float64Array,
  ) {
    this.size = fixed ? beliefs.cases.hiddenCount : beliefs.size;
  }

  project(weights: Weights): Float64Array {
    return this.fixed ? this.beliefs.ofHidden(weights) : weights;
  }

  expand(belief: Float64Array): Weights {
    return this.fixed ? this.beliefs.joint(this.fixed, belief) : belief;
  }

  /** Which of the tracked cases a case belongs to, and its share of that. */
  place(unseen: number): [tracked: number, share: number] {
    return this.fixed
      ? [unseen % this.size, this.fixed[Math.floor(unseen / this.size)]]
      : [unseen, 1];
  }

  certainty(tracked: number): Float64Array {
    const belief = new Float64Array(this.size);
    belief[tracked] = 1;
    return belief;
  }
}

/** Unless the manager `learns`, the weights on the unknowns stay as they are in `weights`. */
export function trackingOf(beliefs: BeliefSpace, learns: boolean, weights: Weights): Tracking {
  return new Tracking(beliefs, learns ? undefined : beliefs.ofHypotheses(weights));
}
