// Which solution serves which belief. Under active learning one serves all. Otherwise each is for
// some weights on the unknowns, and a belief that has none takes that of a point on a grid.
import { hashed } from "../../base/math/tally.js";
import type { Weights } from "../mdp/belief-space.js";
import type { LearningMode } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";

/** The nearest multiples of 1 / steps that add up to 1. */
function roundedShares(weights: Float64Array, steps: number): Float64Array {
  const counts = new Float64Array(weights.length);
  let left = steps;
  for (let k = 0; k < counts.length; k++) left -= counts[k] = Math.floor(weights[k] * steps);
  const [remainders, order]: number[][] = [[], []];
  for (let k = 0; k < counts.length; k++) {
    remainders.push(weights[k] * steps - counts[k]);
    order.push(k);
  }
  order.sort((a, b) => remainders[b] - remainders[a]);
  for (let k = 0; k < left; k++) counts[order[k]]++;
  for (let k = 0; k < counts.length; k++) counts[k] /= steps;
  return counts;
}

/** Weights are the same if they agree in these units. */
function inUnits(weight: number): number {
  return Math.round(weight * 1e12);
}

export class Plans<Plan> {
  /** Whether the manager counts what a decision will teach about the unknowns. */
  readonly learnsActively: boolean;
  private readonly byKey = new Map<string, { weights: Weights; plan: Plan }>();
  /** Of the weights that have a plan. A simulation asks in every step, and a key is slow to write. */
  private readonly byHash = new Map<number, { shares: Float64Array; plan: Plan }[]>();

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
    return this.program.beliefs.ofHypotheses(weights).map(inUnits).join();
  }

  /** The weights on the unknowns, as far as they tell plans apart. */
  private sharesOf(weights: Weights): Float64Array {
    return this.learnsActively ? new Float64Array(0) : this.program.beliefs.ofHypotheses(weights);
  }

  private alike(shares: Float64Array, adds = false): { shares: Float64Array; plan: Plan }[] {
    let hash = 0;
    for (let k = 0; k < shares.length; k++) hash = hashed(hash, inUnits(shares[k]));
    if (adds && !this.byHash.has(hash >> 2)) this.byHash.set(hash >> 2, []);
    return this.byHash.get(hash >> 2) ?? [];
  }

  private withShares(shares: Float64Array): Plan | undefined {
    return this.alike(shares).findLast((entry) =>
      entry.shares.every((share, k) => inUnits(share) === inUnits(shares[k])),
    )?.plan;
  }

  add(weights: Weights, plan: Plan): void {
    const shares = this.sharesOf(weights);
    const key = this.keyOf(weights);
    const replaced = this.byKey.get(key)?.plan;
    const alike = this.alike(shares, true);
    const place = alike.findIndex((entry) => entry.plan === replaced);
    alike[place < 0 ? alike.length : place] = { shares, plan };
    this.byKey.set(key, { weights, plan });
  }

  at(weights: Weights): Plan | undefined {
    return this.withShares(this.sharesOf(weights));
  }

  private onGrid(shares: Float64Array): Float64Array {
    const { length } = shares;
    const points =
      this.program.definition.learning.points ?? (length <= 2 ? 21 : Math.max(11, 2 * length + 1));
    return length > 0 ? roundedShares(shares, points - 1) : shares;
  }

  /** The belief with its weights on the unknowns moved to the nearest point of a grid. */
  rounded(weights: Weights): Weights {
    const { beliefs } = this.program;
    return beliefs.joint(this.onGrid(beliefs.ofHypotheses(weights)), beliefs.ofHidden(weights));
  }

  near(weights: Weights): Plan | undefined {
    const shares = this.sharesOf(weights);
    return this.withShares(shares) ?? this.withShares(this.onGrid(shares));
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
