// A set of beliefs with an upper bound at each and a lower bound from vectors, and the bounds that
// these give anywhere else.
import { hashed } from "../../base/math/tally.js";
import { dot } from "../../base/math/vector.js";
import { mixtureOf, supportOf } from "./hull.js";
import { afterSignal } from "./kernel.js";
import type { Branch, Move, Place, Places } from "./places.js";

/** The value, in each tracked case, of a plan. */
export interface Vector {
  values: Float64Array;
  /** The known belief that it was made for. */
  owner: Known;
}

export interface Root {
  place: Place;
  /** -1 for a place between grid points, which nothing leads to. */
  at: number;
  belief: Float64Array;
}

export interface Known extends Root {
  number: number;
  support: Int32Array;
  upper: number;
  dip: number;
  best?: Vector;
}

export type Mixture = [Known, number][];

/** Where a branch of a move leads, and how likely it is. */
export interface Sequel {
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

export class KnownBeliefs {
  /** In multiply-adds, roughly. */
  work = 0;
  readonly vectors: Vector[][] = [];
  protected readonly known: Known[] = [];
  /** By place; the first ones are the corners. */
  protected readonly byPlace: Known[][] = [];
  private readonly byHash = new Map<number, Known[]>();
  private readonly fallbacks = new Map<Branch, Vector>();
  protected readonly size: number;
  protected readonly discount: number;
  protected scale = 0;

  constructor(readonly places: Places) {
    this.size = places.tracking.size;
    this.discount = places.program.stepDiscount;
  }

  private find(at: number, belief: Float64Array, hash = hashOf(at, belief)): Known | undefined {
    const isSame = (weight: number, k: number): boolean =>
      Math.round(weight * RESOLUTION) === Math.round(belief[k] * RESOLUTION);
    return this.byHash.get(hash)?.find((point) => point.at === at && point.belief.every(isSame));
  }

  add({ place, at, belief }: Root): Known {
    const hash = hashOf(at, belief);
    const same = this.find(at, belief, hash);
    if (same) return same;
    const [number, support] = [this.known.length, supportOf(belief)];
    const point: Known = { number, at, place, belief, support, upper: Infinity, dip: 0 };
    this.known.push(point);
    if (at < 0) return point;
    this.byHash.set(hash, [...(this.byHash.get(hash) ?? []), point]);
    (this.byPlace[at] ??= []).push(point);
    return point;
  }

  /** By branch. After one that cannot happen, the weights are all 0. */
  protected sequels({ branches }: Move, before: Float64Array): Sequel[] {
    return branches.map(({ signal, chance, next }) => {
      const belief = new Float64Array(this.size);
      const total = afterSignal(signal, before, belief);
      this.work += this.size + signal.from.length;
      if (total > 0) for (let k = 0; k < belief.length; k++) belief[k] /= total;
      return { at: next, chance: chance * total, belief };
    });
  }

  bestVector(at: number, belief: Float64Array): Vector {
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

  /** By place, the known beliefs whose bound lies below the plane through the corners. */
  protected usefulPoints(): Known[][] {
    return this.byPlace.map((points) => {
      for (const point of points.slice(this.size))
        point.dip =
          point.upper - point.belief.reduce((sum, weight, k) => sum + weight * points[k].upper, 0);
      return points.filter(({ dip }) => dip < 0);
    });
  }

  /** Known beliefs that make up a sequel's, and give it a low upper bound. With `asItIs`, itself if it is known. */
  protected mixture({ at, chance, belief }: Sequel, useful: Known[], asItIs = false): Mixture {
    if (chance === 0) return [];
    const same = asItIs && this.find(at, belief);
    if (same) return [[same, 1]];
    this.work += (useful.length + 40) * Math.min(2 * this.size ** 2, 8 * this.size, 100);
    const { shares, corners } = mixtureOf(belief, useful, 1e-13 * this.scale);
    for (let k = 0; k < corners.length; k++)
      if (corners[k] > 0) shares.push([this.byPlace[at][k], corners[k]]);
    return shares;
  }

  /** What a move is worth in each case, if these vectors' plans follow its branches. */
  private backedUp({ reward, branches }: Move, later: Vector[]): Float64Array {
    const values = reward.slice();
    branches.forEach(({ signal: { from, to, chance }, chance: other }, branch) => {
      const [weight, after] = [this.discount * other, later[branch].values];
      for (let k = 0; k < from.length; k++) values[from[k]] += weight * chance[k] * after[to[k]];
    });
    return values;
  }

  /** Where a belief rules a branch out, other beliefs still gain from a good vector after it. */
  private fallback(branch: Branch): Vector {
    if (!this.fallbacks.has(branch)) {
      const after = new Float64Array(this.size);
      afterSignal(branch.signal, new Float64Array(this.size).fill(1), after);
      this.fallbacks.set(branch, this.bestVector(branch.next, after));
    }
    return this.fallbacks.get(branch)!;
  }

  /** Offers a belief the vector of its best move by the lower bound; gives that move and the vectors after it. */
  protected backUp(point: Known): { move: Move; later: Vector[] } {
    const { place, belief } = point;
    const options = place.moves.map((move) => {
      const later = this.sequels(move, belief).map((next, k) =>
        next.chance > 0 ? this.bestVector(next.at, next.belief) : this.fallback(move.branches[k]),
      );
      return { move, later, values: this.backedUp(move, later) };
    });
    const best = options.reduce((a, b) =>
      dot(b.values, belief) > dot(a.values, belief) + 1e-14 * this.scale ? b : a,
    );
    this.offer(point, best.values);
    return best;
  }

  protected offer(point: Known, values: Float64Array): void {
    if (
      !point.best ||
      dot(values, point.belief) > dot(point.best.values, point.belief) - 1e-14 * this.scale
    )
      point.best = { values, owner: point };
  }

  protected gatherVectors(owners: number): void {
    this.fallbacks.clear();
    const keyOf = ({ values }: Vector): string =>
      values.map((value) => Math.round((value / (this.scale || 1)) * RESOLUTION)).join();
    this.byPlace.forEach((points, at) => {
      const all = points.flatMap(({ best, number }) => (best && number < owners ? [best] : []));
      this.vectors[at] = [...new Map(all.map((vector) => [keyOf(vector), vector])).values()];
    });
  }

  lowerAt({ at, belief, best }: Known): number {
    return Math.max(
      best ? dot(best.values, belief) : -Infinity,
      at < 0 ? -Infinity : dot(this.bestVector(at, belief).values, belief),
    );
  }

  /** The best move by the upper bound one step ahead, with the bound after each of its branches. */
  protected hopefulMove(
    { moves }: Place,
    belief: Float64Array,
    useful: Known[][],
  ): { move: Move; worth: number; uppers: number[] } {
    const options = moves.map((move) => {
      let worth = dot(move.reward, belief);
      const uppers = this.sequels(move, belief).map((sequel) => {
        const upper = upperOf(this.mixture(sequel, useful[sequel.at]));
        worth += this.discount * sequel.chance * upper;
        return upper;
      });
      return { move, worth, uppers };
    });
    return options.reduce((a, b) => (b.worth > a.worth ? b : a));
  }

  /** An upper bound anywhere. */
  upperAt(place: Place, belief: Float64Array): number {
    return this.hopefulMove(place, belief, this.usefulPoints()).worth;
  }
}
