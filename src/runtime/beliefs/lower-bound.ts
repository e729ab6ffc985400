// The lower bound: the best of some α-vectors, each the value in every case of a plan (Smallwood and
// Sondik 1973). A vector keeps those of the plans that it goes on to. So one step ahead of them all is
// never worse than the bound, and the policy that looks so far ahead earns at least that much.
import { dot } from "../../base/math/vector.js";
import { ENDLESS, isEndless } from "./finite.js";
import type { Action, Branches, ObservedState, Pomdp } from "./pomdp.js";
import type { Meter, SearchShelf, Shelving } from "./shelf.js";

export interface AlphaVector {
  /** Its observed state. */
  at: number;
  values: Float64Array;
  /** Its plan's first decision, by its position among those allowed; -1 if that is drawn, or not known. */
  action: number;
  /** The vectors that its plan goes on to. */
  next: AlphaVector[];
  /** The belief that it was made for, if any. */
  witness?: Float64Array;
  /** The last round in which it was the best somewhere. */
  used: number;
}

/** A shelf is pruned once it has grown by this much. */
const GROWTH = { share: 1.25, least: 8 };
/** Of more decisions than this, a backup tries only some. Of more vectors, only the best is tried for dominance. */
const MOST_TRIED = 16;
const MOST_COMPARED = 300;
/** Its multiples spread evenly. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;
const SURVEYED_AFTER = 1e8;

/** With its witness. */
function bytesOf({ values, next }: AlphaVector): number {
  return 500 + 16 * values.length + 8 * Math.min(next.length, 4096);
}

export class LowerBound {
  /** By observed state, those that are still looked through. */
  readonly vectors: AlphaVector[][] = [];
  round = 0;
  /** A backup that gains no more than this is not kept. */
  precision = 0;
  /** Under `average`, what a unit of time is charged. */
  gain = 0;
  /** Whether the values that matter are so small beside others that no one margin suits all. */
  isTiny = false;
  private turn = 0;
  /** The bytes of the vectors when they were last counted, and of those added since. */
  private surveyed = 0;
  private unsurveyed = 0;
  private shelves: SearchShelf[] = [];
  private readonly pruned: number[] = [];
  /** For the branches that a belief rules out. Other beliefs still gain from a good plan after them. */
  private readonly fallbacks = new Map<Branches, AlphaVector[][]>();

  /** It is given the observed states by number, which go on past the POMDP's for those between grid points. */
  constructor(
    public pomdp: Pomdp,
    readonly observedAt: (at: number) => ObservedState,
    private shelving: Shelving<SearchShelf>,
  ) {}

  /** Of all the vectors that are kept, at most. */
  get bytes(): number {
    if (this.unsurveyed > Math.max(SURVEYED_AFTER, this.surveyed / 2)) {
      this.surveyed = this.closure().reduce((sum, vector) => sum + bytesOf(vector), 0);
      this.unsurveyed = 0;
    }
    return this.surveyed + this.unsurveyed;
  }

  get meter(): Meter {
    return this.shelving.meter;
  }

  reshelve(shelving: Shelving): void {
    this.shelving = shelving;
    this.shelves = [];
  }

  /** One for the same POMDP, without any vectors. */
  emptied(): LowerBound {
    return Object.assign(new LowerBound(this.pomdp, this.observedAt, this.shelving), {
      round: this.round,
      isTiny: this.isTiny,
    });
  }

  clearShelves(): void {
    this.shelves.forEach((shelf) => shelf.clear());
  }

  add(vector: AlphaVector): AlphaVector {
    (this.vectors[vector.at] ??= []).push(vector);
    this.unsurveyed += bytesOf(vector);
    return vector;
  }

  /** Keeps only these at an observed state. */
  replace(at: number, vectors: AlphaVector[]): void {
    this.vectors[at] = vectors;
    this.shelves[at]?.clear();
  }

  /** The weights need not add up to 1. */
  bestAt(at: number, weights: Float64Array): AlphaVector {
    const vectors = this.vectors[at];
    let [best] = vectors;
    if (vectors.length > 1) {
      const shelf = (this.shelves[at] ??= this.shelving.shelf());
      while (shelf.count < vectors.length) shelf.add(vectors[shelf.count].values);
      best = vectors[shelf.best(weights)];
    }
    this.meter.work += 40 + weights.length;
    best.used = this.round;
    return best;
  }

  valueAt(at: number, weights: Float64Array): number {
    return this.vectors[at] ? dot(this.bestAt(at, weights).values, weights) : -Infinity;
  }

  /** Whether a vector beats the bound at its witness. */
  isBetter({ at, values, witness }: AlphaVector): boolean {
    return dot(values, witness!) > this.valueAt(at, witness!) + this.precision;
  }

  /** The mean of the bound after some branches. It puts the best vector after each that can happen in `next`. */
  meanAfter(
    branches: Branches,
    later: number,
    belief: Float64Array,
    next: AlphaVector[] = [],
  ): number {
    const { signals, chances } = branches;
    let mean = 0;
    signals.forEach(belief, (signal, after) => {
      for (
        let move = 0, branch = signal * chances.length;
        move < chances.length;
        move++, branch++
      ) {
        next[branch] = this.bestAt(later + branches.next[branch], after);
        mean += chances[move] * dot(next[branch].values, after);
      }
    });
    this.meter.work += 50 + 2 * signals.cost;
    return mean;
  }

  /** Fills the gaps in `next`. It stays empty where no case can take the branch. */
  complete(branches: Branches, later: number, next: AlphaVector[]): AlphaVector[] {
    let fallbacks: AlphaVector[] | undefined;
    for (let branch = 0; branch < branches.next.length; branch++) {
      if (next[branch]) continue;
      fallbacks ??= this.fallbacksOf(branches, later);
      next[branch] = fallbacks[branch];
    }
    return next;
  }

  private fallbacksOf(branches: Branches, later: number): AlphaVector[] {
    const byTime = this.fallbacks.get(branches) ?? this.fallbacks.set(branches, []).get(branches)!;
    if (!byTime[later])
      this.meanAfter(
        branches,
        later,
        new Float64Array(this.pomdp.tracking.size).fill(1),
        (byTime[later] = []),
      );
    return byTime[later];
  }

  /** Adds to `out` the discounted mean, in each case, of the values after each branch, times `share`. */
  addLater(
    { signals, chances, next }: Branches,
    valuesAfter: (branch: number) => Float64Array | undefined,
    share: number,
    out: Float64Array,
  ): Float64Array {
    const weight = share * this.pomdp.program.stepDiscount;
    for (let move = 0; move < chances.length; move++)
      signals.backAll(
        (signal) => valuesAfter(signal * chances.length + move),
        weight * chances[move],
        out,
      );
    this.meter.work += 50 + 10 * next.length + 1.5 * signals.cost * chances.length;
    return out;
  }

  /** By case, less the gain for the time that it takes. */
  rewardOf({ reward, divisor }: Action): Float64Array {
    return this.gain === 0 ? reward : reward.map((own, k) => own - this.gain * (divisor?.[k] ?? 1));
  }

  /**
   * The best decision one step ahead, with the vectors after it. `ceilingOf` bounds each decision's
   * worth from above, so that hopeless ones need not be tried.
   */
  lookAhead(
    at: number,
    belief: Float64Array,
    ceilingOf?: (action: number) => number,
    floor = -Infinity,
    tried?: number[],
  ): { action: number; q: number; next: AlphaVector[] } {
    const { actions, later } = this.observedAt(at);
    const best = { action: -1, q: floor, next: [] as AlphaVector[] };
    let last: { seen: Branches; mean: number; next: AlphaVector[] } | undefined;
    for (const action of tried ?? actions.keys()) {
      if (ceilingOf && ceilingOf(action) <= best.q) continue;
      const own = actions[action];
      if (last?.seen !== own.seen) {
        const next: AlphaVector[] = [];
        last = { seen: own.seen, mean: this.meanAfter(own.seen, later, belief, next), next };
      }
      const { mean, next } = last;
      const q = dot(this.rewardOf(own), belief) + this.pomdp.program.stepDiscount * mean;
      if (q > best.q) Object.assign(best, { action, q, next });
    }
    return best;
  }

  /** Of many decisions: the present one and its neighbours, the most hopeful, and others in turn. */
  private someOf(count: number, present: number, ceilingOf?: (action: number) => number): number[] {
    const all = Array.from({ length: count }, (_, action) => action);
    const hopeful = ceilingOf ? all.sort((a, b) => ceilingOf(b) - ceilingOf(a)).slice(0, 4) : [];
    const others = [0, 1, 2].map(() => Math.floor(((++this.turn * GOLDEN) % 1) * count));
    this.meter.work += 30 * count;
    const near = [present, present - 1, present + 1].filter(
      (action) => action >= 0 && action < count,
    );
    return [...new Set([...near, ...hopeful, ...others])];
  }

  /** The vector of the best plan one step ahead, if that gains. */
  backedUp(
    at: number,
    belief: Float64Array,
    ceilingOf?: (action: number) => number,
  ): AlphaVector | undefined {
    const { actions, terminal } = this.observedAt(at);
    const before = this.vectors[at] && this.bestAt(at, belief);
    if (terminal)
      return before ? undefined : { at, values: terminal, action: -1, next: [], used: 0 };
    const floor = before ? dot(before.values, belief) + this.precision : -Infinity;
    const tried =
      before && actions.length > MOST_TRIED
        ? this.someOf(actions.length, before.action, ceilingOf)
        : undefined;
    const best = this.lookAhead(at, belief, before && ceilingOf, floor, tried);
    const vector = best.action < 0 ? undefined : this.vectorOf(at, belief, best);
    return vector && (!before || dot(vector.values, belief) > floor) ? vector : undefined;
  }

  /** The same whether it gains or not, where the process goes on. */
  ahead(at: number, belief: Float64Array): AlphaVector {
    const { length } = this.observedAt(at).actions;
    const tried =
      length > MOST_TRIED ? this.someOf(length, this.bestAt(at, belief).action) : undefined;
    return this.vectorOf(at, belief, this.lookAhead(at, belief, undefined, -Infinity, tried));
  }

  private vectorOf(
    at: number,
    witness: Float64Array,
    { action, next }: Pick<AlphaVector, "action" | "next">,
  ): AlphaVector {
    const { actions, later } = this.observedAt(at);
    const { seen } = actions[action];
    this.complete(seen, later, next);
    const values = this.addLater(
      seen,
      (branch) => next[branch]?.values,
      1,
      this.rewardOf(actions[action]).slice(),
    );
    for (let k = 0; k < values.length; k++)
      if (values[k] < 0 && isEndless(values[k])) values[k] = -ENDLESS;
    return { at, values, action, next, witness, used: this.round };
  }

  backUp(at: number, belief: Float64Array, ceilingOf?: (action: number) => number): void {
    const vector = this.backedUp(at, belief, ceilingOf);
    if (vector) this.add(vector);
  }

  /** Ends a round. A crowded shelf keeps the vectors that were used of late, or are the best at one of its `beliefs`. */
  prune(beliefsAt: (at: number) => Float64Array[]): void {
    this.fallbacks.clear();
    this.vectors.forEach((vectors, at) => {
      if (vectors.length < GROWTH.share * (this.pruned[at] ?? 0) + GROWTH.least) return;
      for (const belief of beliefsAt(at)) this.bestAt(at, belief);
      this.replace(
        at,
        vectors.filter(({ used }) => used >= this.round),
      );
      this.pruned[at] = this.vectors[at].length;
    });
    this.round++;
  }

  /** Those that are looked through, and all that their plans go on to, but for those that `isSpare` passes over. */
  closure(isSpare?: (vector: AlphaVector) => boolean): AlphaVector[] {
    const found = this.vectors.flat();
    const met = new Set<AlphaVector | AlphaVector[]>(found);
    for (const { next } of found) {
      if (met.has(next)) continue;
      met.add(next);
      for (const vector of next) {
        if (!vector || met.has(vector)) continue;
        met.add(vector);
        if (!isSpare?.(vector)) found.push(vector);
      }
    }
    return found;
  }

  /** Whether one of those that are looked through is no worse in any case. */
  isDominated({ at, values, witness }: AlphaVector): boolean {
    const all = this.vectors[at] ?? [];
    for (const { values: other } of witness && all.length > MOST_COMPARED
      ? [this.bestAt(at, witness)]
      : all) {
      let k = 0;
      while (k < values.length && values[k] <= other[k]) k++;
      if (k === values.length) return true;
    }
    return false;
  }

  /** All that the policy needs to earn the bound. */
  needed(): AlphaVector[] {
    return this.closure((vector) => this.isDominated(vector)).filter(
      ({ at }) => at < this.pomdp.count,
    );
  }
}
