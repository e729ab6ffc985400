// A set of beliefs with an upper bound at each and a lower bound from vectors, and the bounds that
// these give anywhere else.
import { dot } from "../../math/vector.js";
import { mixtureOf } from "./hull.js";
import { afterSignal } from "./kernel.js";
import type { Move, Place, Places } from "./places.js";

/** The value, in each tracked case, of a plan that begins with `move`. */
export interface Vector {
  values: Float64Array;
  /** The known belief that it was made for. */
  owner: Known;
}

export interface Known {
  number: number;
  /** -1 for a place between grid points, which nothing leads to. */
  at: number;
  place: Place;
  belief: Float64Array;
  upper: number;
  dip: number;
  best?: Vector;
  /** By move and branch: the chance of it, and the belief after it. */
  next: { chance: number; belief: Float64Array; key: string }[][];
}

export interface Root {
  place: Place;
  at: number;
  belief: Float64Array;
}

function keyOf(at: number, belief: Float64Array): string {
  return `${at} ${belief.map((weight) => Math.round(weight * 1e13))}`;
}

export class KnownBeliefs {
  /** In multiply-adds, roughly. */
  work = 0;
  readonly vectors: Vector[][] = [];
  protected readonly known: Known[] = [];
  /** By place; the first ones are the corners. */
  protected readonly byPlace: Known[][] = [];
  protected readonly keys = new Map<string, Known>();
  protected readonly size: number;
  protected readonly discount: number;
  protected scale = 0;

  constructor(readonly places: Places) {
    this.size = places.tracking.size;
    this.discount = places.program.discount;
  }

  add({ place, at, belief }: Root): Known {
    const key = at < 0 ? `${this.known.length}` : keyOf(at, belief);
    if (this.keys.has(key)) return this.keys.get(key)!;
    const next = place.moves.map(({ branches }) =>
      branches.map(({ signal, chance, next: to }) => {
        const after = new Float64Array(this.size);
        const total = afterSignal(signal, belief, after);
        this.work += 20 * this.size + signal.from.length;
        const later = total > 0 ? after.map((weight) => weight / total) : after.fill(1 / this.size);
        return { chance: chance * total, belief: later, key: keyOf(to, later) };
      }),
    );
    const point: Known = {
      number: this.known.length,
      at,
      place,
      belief,
      upper: Infinity,
      dip: 0,
      next,
    };
    this.known.push(point);
    this.keys.set(key, point);
    if (at >= 0) (this.byPlace[at] ??= []).push(point);
    return point;
  }

  bestVector(at: number, belief: Float64Array): Vector {
    const vectors = this.vectors[at];
    let best = vectors[0];
    let most = -Infinity;
    for (const vector of vectors) {
      const value = dot(vector.values, belief);
      if (value > most) {
        best = vector;
        most = value;
      }
    }
    this.work += vectors.length * this.size;
    return best;
  }

  protected mixingCost(points: Known[]): number {
    return (points.length + 40) * this.size * Math.min(2 * this.size, 8);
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

  /** What a move is worth in each case, if these vectors' plans follow its branches. */
  protected backedUp({ reward, branches }: Move, later: Vector[]): Float64Array {
    const values = reward.slice();
    branches.forEach(({ signal: { from, to, chance }, chance: other }, branch) => {
      for (let k = 0; k < from.length; k++)
        values[from[k]] += this.discount * other * chance[k] * later[branch].values[to[k]];
    });
    return values;
  }

  protected offer(point: Known, values: Float64Array): void {
    if (
      !point.best ||
      dot(values, point.belief) > dot(point.best.values, point.belief) - 1e-14 * this.scale
    )
      point.best = { values, owner: point };
  }

  protected gatherVectors(): void {
    this.byPlace.forEach((points, at) => {
      const distinct = new Map(
        points.flatMap(({ best }) =>
          best
            ? [
                [
                  best.values.map((value) => Math.round((value / (this.scale || 1)) * 1e13)).join(),
                  best,
                ] as const,
              ]
            : [],
        ),
      );
      this.vectors[at] = [...distinct.values()];
    });
  }

  lowerAt({ at, belief, best }: Known): number {
    return Math.max(
      dot(best!.values, belief),
      at < 0 ? -Infinity : dot(this.bestVector(at, belief).values, belief),
    );
  }

  /** The best move by the upper bound one step ahead, with the bound after each of its branches. */
  protected hopefulMove(
    { moves }: Place,
    belief: Float64Array,
    useful: Known[][],
  ): { move: number; worth: number; uppers: number[] } {
    const after = new Float64Array(this.size);
    const options = moves.map(({ reward, branches }, move) => {
      let worth = dot(reward, belief);
      const uppers = branches.map(({ signal, chance, next }) => {
        this.work += this.mixingCost(useful[next]);
        const total = afterSignal(signal, belief, after);
        if (!(total > 0)) return 0;
        const { shares, corners } = mixtureOf(
          after.map((weight) => weight / total),
          useful[next],
          1e-13 * this.scale,
        );
        const upper = shares.reduce(
          (sum, [point, share]) => sum + share * point.upper,
          corners.reduce((sum, share, k) => sum + share * this.byPlace[next][k].upper, 0),
        );
        worth += this.discount * chance * total * upper;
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

  /** Each move's worth at a belief, by the lower bound. */
  worths({ moves }: Place, belief: Float64Array): number[] {
    const after = new Float64Array(this.size);
    return moves.map(({ reward, branches }) =>
      branches.reduce(
        (worth, { signal, chance, next }) => {
          const total = afterSignal(signal, belief, after);
          return total > 0
            ? worth + this.discount * chance * dot(this.bestVector(next, after).values, after)
            : worth;
        },
        dot(reward, belief),
      ),
    );
  }
}
