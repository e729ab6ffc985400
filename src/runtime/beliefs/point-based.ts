// Bounds on a problem with beliefs, whose value is convex in the belief, with the visible states
// factored out (Ong et al. 2010). Both bounds live on a growing set of beliefs, as in GapMin
// (Poupart et al. 2011). Above: the finite MDP in which every next belief is split among known
// ones. Below: the exact values, as vectors, of controllers with a node for each known belief.
// Each round adds the next beliefs where the gap, weighted by how often they are met, is largest.
import { STOPPED } from "../engines/backup.js";
import { MdpBuilder } from "../engines/mdp-builder.js";
import { SparseBackup } from "../engines/sparse.js";
import { Chain } from "../solvers/chain.js";
import { solveEndless } from "../solvers/endless.js";
import { largestSize, meets, type Solved } from "../solvers/solved.js";
import type { Watch } from "../watch.js";
import { mixtureOf } from "./hull.js";
import { afterSignal } from "./kernel.js";
import type { Move, Place, Places } from "./places.js";

/** The value, in each tracked case, of a plan that begins with `move`. */
export interface Vector {
  values: Float64Array;
  /** The known belief that it was made for. */
  owner: Known;
}

interface Known {
  number: number;
  /** -1 for a place between grid points, which nothing leads to. */
  at: number;
  place: Place;
  belief: Float64Array;
  upper: number;
  dip: number;
  best?: Vector;
  /** By move and branch: the chance of it, and the belief after it. */
  next: { chance: number; belief: Float64Array }[][];
}

export interface Root {
  place: Place;
  at: number;
  belief: Float64Array;
}

/** A new belief for every so many known ones, in each round. */
const GROWTH = { share: 0.3, least: 12 };
/** Beliefs that were not asked about count this much, so that the policy is sensible there too. */
const ELSEWHERE = 1e-3;
const PATIENCE = 25;

export function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let k = 0; k < a.length; k++) sum += a[k] * b[k];
  return sum;
}

export class PointBased {
  converged = false;
  rounds = 0;
  /** In multiply-adds, roughly. */
  work = 0;
  readonly vectors: Vector[][] = [];
  private readonly known: Known[] = [];
  /** By place; the first ones are the corners. */
  private readonly byPlace: Known[][] = [];
  private readonly keys = new Map<string, Known>();
  private readonly size: number;
  private readonly discount: number;
  private scale = 0;

  constructor(
    readonly places: Places,
    private readonly watch: Watch,
  ) {
    this.size = places.tracking.size;
    this.discount = places.program.discount;
  }

  add({ place, at, belief }: Root): Known {
    const key =
      at < 0
        ? `${this.known.length}`
        : `${at} ${belief.map((weight) => Math.round(weight * 1e13))}`;
    if (this.keys.has(key)) return this.keys.get(key)!;
    const next = place.moves.map(({ branches }) =>
      branches.map(({ signal, chance }) => {
        const after = new Float64Array(this.size);
        const total = afterSignal(signal, belief, after);
        this.work += 20 * this.size + signal.from.length;
        return {
          chance: chance * total,
          belief: total > 0 ? after.map((weight) => weight / total) : after.fill(1 / this.size),
        };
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

  private solveMdp(builder: MdpBuilder): Promise<Solved & { backup: SparseBackup }> {
    const backup = new SparseBackup(builder.finish(), this.discount);
    this.work += 200 * backup.sweepCost;
    const task = { backup, tolerance: 1e-10, watch: this.watch };
    return solveEndless(task, this.discount < 1 ? "discounted" : "total", false).then((solved) => ({
      ...solved,
      backup,
    }));
  }

  /** By place, the known beliefs whose bound lies below the plane through the corners. */
  private usefulPoints(): Known[][] {
    return this.byPlace.map((points) => {
      for (const point of points.slice(this.size))
        point.dip =
          point.upper - point.belief.reduce((sum, weight, k) => sum + weight * points[k].upper, 0);
      return points.filter(({ dip }) => dip < 0);
    });
  }

  /** Gives how often the roots lead to each known belief, each one's best move, and a bound at any belief. */
  private async lowerTheUpperBound(
    roots: Known[],
  ): Promise<{ visits: Float64Array; moves: number[]; upperAt: number[][][] }> {
    const { known, byPlace, size } = this;
    const useful = this.usefulPoints();
    const builder = new MdpBuilder(known.length);
    const mixtures: [Known, number][][][][] = [];
    for (const { place, belief, next, number } of known) {
      if (number % 64 === 0) await this.watch.stopped();
      if (place.terminal) builder.stop(dot(place.terminal, belief));
      mixtures[number] = place.moves.map((move, k) => {
        const parts = move.branches.map(({ next: at }, branch): [Known, number][] => {
          const after = next[k][branch];
          if (after.chance === 0) return [];
          const { shares, corners } = mixtureOf(
            after.belief,
            this.watch.expired ? [] : useful[at],
            1e-13 * this.scale,
          );
          this.work += (useful[at].length + 40) * size * Math.min(2 * size, 8);
          const all = [
            ...shares,
            ...Array.from(corners, (share, corner): [Known, number] => [
              byPlace[at][corner],
              share,
            ]),
          ].filter(([, share]) => share > 0);
          for (const [point, share] of all) builder.entries.put(point.number, after.chance * share);
          return all;
        });
        builder.pair(dot(move.reward, belief));
        return parts;
      });
      builder.endState();
    }
    const { values, above, choices, backup } = await this.solveMdp(builder);
    for (const point of known)
      point.upper = Math.min(
        point.upper,
        values[point.number] + (point.place.terminal ? 0 : above),
      );
    this.scale = largestSize(values);
    const mass = new Float64Array(known.length).fill(ELSEWHERE / known.length);
    for (const root of roots) mass[root.number] += 1 / roots.length;
    const visits = await new Chain(backup.sparse, choices, this.discount, this.watch, 1e-4).visits(
      mass,
    );
    const moves = Array.from(choices, (pair, number) =>
      pair === STOPPED ? -1 : pair - backup.sparse.pairStart[number],
    );
    const upperAt = mixtures.map((byMove) =>
      byMove.map((parts) =>
        parts.map((all) => all.reduce((sum, [point, share]) => sum + share * point.upper, 0)),
      ),
    );
    return { visits, moves, upperAt };
  }

  /** What a move is worth in each case, if these vectors' plans follow its branches. */
  private backedUp({ reward, branches }: Move, later: Vector[]): Float64Array {
    const values = reward.slice();
    branches.forEach(({ signal: { from, to, chance }, chance: other }, branch) => {
      for (let k = 0; k < from.length; k++)
        values[from[k]] += this.discount * other * chance[k] * later[branch].values[to[k]];
    });
    return values;
  }

  private offer(point: Known, values: Float64Array): void {
    if (
      !point.best ||
      dot(values, point.belief) > dot(point.best.values, point.belief) - 1e-14 * this.scale
    )
      point.best = { values, owner: point };
  }

  private gatherVectors(): void {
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

  private async raiseTheLowerBound(): Promise<void> {
    const { known, size } = this;
    const isFirst = this.vectors.length === 0;
    const plans = known.map((point) => {
      const { place, belief, next } = point;
      if (place.terminal) return void this.offer(point, place.terminal);
      const options = place.moves.slice(0, isFirst ? 1 : undefined).map((move, k) => {
        const later = isFirst
          ? []
          : move.branches.map(({ next: at }, branch) =>
              this.bestVector(at, next[k][branch].belief),
            );
        return { move, later, values: isFirst ? move.reward : this.backedUp(move, later) };
      });
      const best = options.reduce((a, b) =>
        dot(b.values, belief) > dot(a.values, belief) + 1e-14 * this.scale ? b : a,
      );
      if (!isFirst) this.offer(point, best.values);
      return {
        move: best.move,
        nodes: best.move.branches.map(({ next: at }, branch) =>
          isFirst ? this.byPlace[at][0] : best.later[branch].owner,
        ),
      };
    });
    // Following each successor's own new plan closes the loops, which backups alone would take for ever to do.
    const builder = new MdpBuilder(known.length * size);
    plans.forEach((plan, number) => {
      const rows = Array.from({ length: size }, (): number[] => []);
      plan?.move.branches.forEach(({ signal: { from, to, chance }, chance: other }, branch) => {
        from.forEach((tracked, k) =>
          rows[tracked].push(plan.nodes[branch].number * size + to[k], other * chance[k]),
        );
      });
      rows.forEach((row, tracked) => {
        for (let k = 0; k < row.length; k += 2) builder.entries.put(row[k], row[k + 1]);
        if (plan) builder.pair(plan.move.reward[tracked]);
        else builder.stop(known[number].place.terminal![tracked]);
        builder.endState();
      });
    });
    const { values, below } = await this.solveMdp(builder);
    for (const point of known)
      if (plans[point.number])
        this.offer(
          point,
          values
            .slice(point.number * size, (point.number + 1) * size)
            .map((value) => value - below),
        );
    this.gatherVectors();
  }

  lowerAt({ at, belief, best }: Known): number {
    return Math.max(
      dot(best!.values, belief),
      at < 0 ? -Infinity : dot(this.bestVector(at, belief).values, belief),
    );
  }

  /** Works until the bounds meet at every root, or `budget` is spent. */
  async solve(
    asked: Root[],
    seeds: Float64Array[],
    tolerance: number,
    budget: number,
  ): Promise<Known[]> {
    const { places, known, size } = this;
    for (let at = 0; at < places.count; at++) {
      const place = places.get(at);
      const corners = Array.from({ length: size }, (_, tracked) =>
        places.tracking.certainty(tracked),
      );
      for (const belief of [...corners, ...(place.terminal ? [] : seeds)])
        this.add({ place, at, belief });
      await this.watch.proceed("Listing signals", at / places.count);
    }
    const roots = asked.map((root) => this.add(root));
    await this.raiseTheLowerBound();
    for (let record = Infinity, stalled = 0; ;) {
      const { visits, moves, upperAt } = await this.lowerTheUpperBound(roots);
      await this.raiseTheLowerBound();
      const gap = roots.reduce(
        (widest, root) => Math.max(widest, root.upper - this.lowerAt(root)),
        0,
      );
      const largest = known.reduce(
        (most, point) =>
          Math.max(
            most,
            Math.min(Math.abs(point.upper), Math.abs(dot(point.best!.values, point.belief))),
          ),
        0,
      );
      this.converged = meets(tolerance, gap, largest, this.scale, true) || gap === 0;
      [record, stalled] = gap < 0.999 * record ? [gap, 0] : [record, stalled + 1];
      const progress = { task: "Solving", sweeps: ++this.rounds, gap: gap / largest };
      if (
        this.converged ||
        stalled > PATIENCE ||
        this.work > budget ||
        (await this.watch.stopped(progress))
      )
        return roots;

      const candidates = known.flatMap(({ number, place, next }) =>
        (place.moves[moves[number]]?.branches ?? []).flatMap(({ next: at }, branch) => {
          const { chance, belief } = next[moves[number]][branch];
          const score =
            chance > 0
              ? visits[number] *
                chance *
                (upperAt[number][moves[number]][branch] -
                  dot(this.bestVector(at, belief).values, belief))
              : 0;
          return score > 0 ? [{ score, at, belief }] : [];
        }),
      );
      const wanted = known.length + Math.max(GROWTH.least, GROWTH.share * known.length);
      for (const { at, belief } of candidates.sort((a, b) => b.score - a.score))
        if (known.length < wanted) this.add({ place: places.get(at), at, belief });
    }
  }

  /** An upper bound anywhere, from one step ahead. */
  upperAt({ moves }: Place, belief: Float64Array): number {
    const useful = this.usefulPoints();
    const after = new Float64Array(this.size);
    const worthOf = ({ reward, branches }: Move): number =>
      branches.reduce(
        (worth, { signal, chance, next }) => {
          afterSignal(signal, belief, after);
          const { shares, corners } = mixtureOf(after, useful[next], 0);
          const mean = shares.reduce(
            (sum, [point, share]) => sum + share * point.upper,
            corners.reduce((sum, share, k) => sum + share * this.byPlace[next][k].upper, 0),
          );
          return worth + this.discount * chance * mean;
        },
        dot(reward, belief),
      );
    return Math.max(...moves.map(worthOf));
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
