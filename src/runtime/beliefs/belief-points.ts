// A set of beliefs with an upper bound at each and a lower bound from α-vectors, and the bounds that
// these give anywhere else.
import { hashed } from "../../base/math/tally.js";
import { dot } from "../../base/math/vector.js";
import { mixtureOf, supportOf } from "./hull.js";
import { afterSignal } from "./kernel.js";
import type { Branch, Action, ObservedState, Pomdp } from "./pomdp.js";

/** The value, in each tracked case, of a plan. */
export interface AlphaVector {
  values: Float64Array;
  /** The known belief that it was made for. */
  owner: BeliefPoint;
}

export interface Root {
  observed: ObservedState;
  /** -1 for an observed state between grid points, which nothing leads to. */
  at: number;
  belief: Float64Array;
}

export interface BeliefPoint extends Root {
  number: number;
  support: Int32Array;
  upper: number;
  dip: number;
  best?: AlphaVector;
}

export type Mixture = [BeliefPoint, number][];

/** Where a branch of an action leads, and how likely it is. */
export interface Successor {
  at: number;
  chance: number;
  belief: Float64Array;
}

/** Beliefs that agree when their weights are multiplied by this and rounded are the same. */
const RESOLUTION = 1e13;

function hashOf(at: number, belief: Float64Array): number {
  let hash = at;
  for (let k = 0; k < belief.length; k++) hash = hashed(hash, Math.round(belief[k] * RESOLUTION));
  return hash >> 2;
}

export function upperOf(mixture: Mixture): number {
  return mixture.reduce((sum, [point, share]) => sum + share * point.upper, 0);
}

export class BeliefPoints {
  /** In multiply-adds, roughly. */
  work = 0;
  readonly vectors: AlphaVector[][] = [];
  protected readonly known: BeliefPoint[] = [];
  /** By observed state; the first ones are the corners. */
  protected readonly byState: BeliefPoint[][] = [];
  private readonly byHash = new Map<number, BeliefPoint[]>();
  private readonly fallbacks = new Map<Branch, AlphaVector>();
  protected readonly size: number;
  protected readonly discount: number;
  protected scale = 0;

  constructor(readonly pomdp: Pomdp) {
    this.size = pomdp.tracking.size;
    this.discount = pomdp.program.stepDiscount;
  }

  private find(
    at: number,
    belief: Float64Array,
    hash = hashOf(at, belief),
  ): BeliefPoint | undefined {
    const isSame = (weight: number, k: number): boolean =>
      Math.round(weight * RESOLUTION) === Math.round(belief[k] * RESOLUTION);
    return this.byHash.get(hash)?.find((point) => point.at === at && point.belief.every(isSame));
  }

  add({ observed, at, belief }: Root): BeliefPoint {
    const hash = hashOf(at, belief);
    const same = this.find(at, belief, hash);
    if (same) return same;
    const [number, support] = [this.known.length, supportOf(belief)];
    const point: BeliefPoint = { number, at, observed, belief, support, upper: Infinity, dip: 0 };
    this.known.push(point);
    if (at < 0) return point;
    this.byHash.set(hash, [...(this.byHash.get(hash) ?? []), point]);
    (this.byState[at] ??= []).push(point);
    return point;
  }

  /** By branch. After one that cannot happen, the weights are all 0. */
  protected successors({ branches }: Action, before: Float64Array): Successor[] {
    return branches.map(({ signal, chance, next }) => {
      const belief = new Float64Array(this.size);
      const total = afterSignal(signal, before, belief);
      this.work += this.size + signal.from.length;
      if (total > 0) for (let k = 0; k < belief.length; k++) belief[k] /= total;
      return { at: next, chance: chance * total, belief };
    });
  }

  bestVector(at: number, belief: Float64Array): AlphaVector {
    const vectors = this.vectors[at];
    const support: number[] = [];
    for (let k = 0; k < belief.length; k++) if (belief[k] > 0) support.push(k);
    let best = vectors[0];
    let most = -Infinity;
    for (const vector of vectors) {
      const { values } = vector;
      let value = 0;
      for (let k = 0; k < support.length; k++) value += values[support[k]] * belief[support[k]];
      if (value > most) {
        best = vector;
        most = value;
      }
    }
    this.work += vectors.length * support.length;
    return best;
  }

  /** By observed state, the known beliefs whose bound lies below the plane through the corners. */
  protected usefulPoints(): BeliefPoint[][] {
    return this.byState.map((points) => {
      for (const point of points.slice(this.size))
        point.dip =
          point.upper - point.belief.reduce((sum, weight, k) => sum + weight * points[k].upper, 0);
      return points.filter(({ dip }) => dip < 0);
    });
  }

  /** Known beliefs that make up a successor's, and give it a low upper bound. With `asItIs`, itself if it is known. */
  protected mixture(
    { at, chance, belief }: Successor,
    useful: BeliefPoint[],
    asItIs = false,
  ): Mixture {
    if (chance === 0) return [];
    const same = asItIs && this.find(at, belief);
    if (same) return [[same, 1]];
    this.work += (useful.length + 40) * Math.min(2 * this.size ** 2, 8 * this.size, 100);
    const { shares, corners } = mixtureOf(belief, useful, 1e-13 * this.scale);
    for (let k = 0; k < corners.length; k++)
      if (corners[k] > 0) shares.push([this.byState[at][k], corners[k]]);
    return shares;
  }

  /** What an action is worth in each case, if these α-vectors' plans follow its branches. */
  private backedUp({ reward, branches }: Action, later: AlphaVector[]): Float64Array {
    const values = reward.slice();
    branches.forEach(({ signal: { from, to, chance }, chance: other }, branch) => {
      const [weight, after] = [this.discount * other, later[branch].values];
      for (let k = 0; k < from.length; k++) values[from[k]] += weight * chance[k] * after[to[k]];
    });
    return values;
  }

  /** Where a belief rules a branch out, other beliefs still gain from a good α-vector after it. */
  private fallback(branch: Branch): AlphaVector {
    if (!this.fallbacks.has(branch)) {
      const after = new Float64Array(this.size);
      afterSignal(branch.signal, new Float64Array(this.size).fill(1), after);
      this.fallbacks.set(branch, this.bestVector(branch.next, after));
    }
    return this.fallbacks.get(branch)!;
  }

  /** Offers a belief the α-vector of its best action by the lower bound; gives that action and the α-vectors after it. */
  protected backUp(point: BeliefPoint): { action: Action; later: AlphaVector[] } {
    const { observed, belief } = point;
    const options = observed.actions.map((action) => {
      const later = this.successors(action, belief).map((next, k) =>
        next.chance > 0 ? this.bestVector(next.at, next.belief) : this.fallback(action.branches[k]),
      );
      return { action, later, values: this.backedUp(action, later) };
    });
    const best = options.reduce((a, b) =>
      dot(b.values, belief) > dot(a.values, belief) + 1e-14 * this.scale ? b : a,
    );
    this.offer(point, best.values);
    return best;
  }

  protected offer(point: BeliefPoint, values: Float64Array): void {
    if (
      !point.best ||
      dot(values, point.belief) > dot(point.best.values, point.belief) - 1e-14 * this.scale
    )
      point.best = { values, owner: point };
  }

  protected gatherVectors(owners: number): void {
    this.fallbacks.clear();
    const keyOf = ({ values }: AlphaVector): string =>
      values.map((value) => Math.round((value / (this.scale || 1)) * RESOLUTION)).join();
    this.byState.forEach((points, at) => {
      const all = points.flatMap(({ best, number }) => (best && number < owners ? [best] : []));
      this.vectors[at] = [...new Map(all.map((vector) => [keyOf(vector), vector])).values()];
    });
  }

  lowerAt({ at, belief, best }: BeliefPoint): number {
    return Math.max(
      best ? dot(best.values, belief) : -Infinity,
      at < 0 ? -Infinity : dot(this.bestVector(at, belief).values, belief),
    );
  }

  /** The best action by the upper bound one step ahead, with the bound after each of its branches. */
  protected optimisticAction(
    { actions }: ObservedState,
    belief: Float64Array,
    useful: BeliefPoint[][],
  ): { action: Action; q: number; uppers: number[] } {
    const options = actions.map((action) => {
      let q = dot(action.reward, belief);
      const uppers = this.successors(action, belief).map((successor) => {
        const upper = upperOf(this.mixture(successor, useful[successor.at]));
        q += this.discount * successor.chance * upper;
        return upper;
      });
      return { action, q, uppers };
    });
    return options.reduce((a, b) => (b.q > a.q ? b : a));
  }

  /** An upper bound anywhere. */
  upperAt(observed: ObservedState, belief: Float64Array): number {
    return this.optimisticAction(observed, belief, this.usefulPoints()).q;
  }
}
