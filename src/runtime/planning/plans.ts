// Which solution serves which belief. Under active learning one serves all. Otherwise each is for
// some weights on the unknowns, and a belief that has none takes that of a point on a grid.
import type { Weights } from "../mdp/belief-space.js";
import type { LearningMode } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";

/** The nearest multiples of 1 / steps that add up to 1. */
function roundedShares(weights: Float64Array, steps: number): Float64Array {
  const counts = weights.map((weight) => Math.floor(weight * steps));
  const byRemainder = Array.from(weights.keys()).sort(
    (a, b) => weights[b] * steps - counts[b] - (weights[a] * steps - counts[a]),
  );
  for (const k of byRemainder.slice(0, steps - counts.reduce((a, b) => a + b))) counts[k]++;
  return counts.map((count) => count / steps);
}

export class Plans<Plan> {
  /** Whether the manager counts what a decision will teach about the unknowns. */
  readonly learnsActively: boolean;
  private readonly byKey = new Map<string, { weights: Weights; plan: Plan }>();

  constructor(
    private readonly program: Program,
    mode: LearningMode,
  ) {
    this.learnsActively = mode === "active" && program.beliefs.cases.hypotheses.length > 1;
  }

  get size(): number {
    return this.byKey.size;
  }

  /** In the order in which they were made. */
  get all(): { weights: Weights; plan: Plan }[] {
    return [...this.byKey.values()];
  }

  /** Beliefs with the same key share a plan. Saved solutions are filed under it, so its form is fixed. */
  keyOf(weights: Weights): string {
    if (this.learnsActively) return "";
    return this.program.beliefs
      .ofHypotheses(weights)
      .map((weight) => Math.round(weight * 1e12))
      .join();
  }

  add(weights: Weights, plan: Plan): void {
    this.byKey.set(this.keyOf(weights), { weights, plan });
  }

  at(weights: Weights): Plan | undefined {
    return this.byKey.get(this.keyOf(weights))?.plan;
  }

  /** The belief with its weights on the unknowns moved to the nearest point of a grid. */
  rounded(weights: Weights): Weights {
    const { beliefs, definition } = this.program;
    const count = beliefs.cases.hypotheses.length;
    const points = definition.learning.points ?? (count <= 2 ? 21 : Math.max(11, 2 * count + 1));
    return beliefs.joint(
      roundedShares(beliefs.ofHypotheses(weights), points - 1),
      beliefs.ofHidden(weights),
    );
  }

  near(weights: Weights): Plan | undefined {
    return this.at(weights) ?? this.at(this.rounded(weights));
  }

  /** There must be at least one plan. */
  nearest(weights: Weights): Plan {
    const { beliefs } = this.program;
    const wanted = beliefs.ofHypotheses(weights);
    const distance = (own: Weights): number =>
      beliefs.ofHypotheses(own).reduce((sum, weight, k) => sum + (weight - wanted[k]) ** 2, 0);
    const { all } = this;
    const distances = all.map((entry) => distance(entry.weights));
    return all[distances.indexOf(Math.min(...distances))].plan;
  }
}
