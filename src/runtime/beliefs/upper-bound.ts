// The upper bound: the value of a finite process in which each next belief is split among known ones.
// Splitting only tells the manager more, so this holds under every criterion (Lovejoy 1991). The bounds
// are kept by decision, and the next decision is made before the split is told (Poupart et al. 2011).
import { hashed } from "../../base/math/tally.js";
import { dot } from "../../base/math/vector.js";
import { enlarged } from "../context/arrays.js";
import { Facets, MOST_FACET_CASES } from "./facets.js";
import { isEndless } from "./finite.js";
import { type Hull, mixtureOf } from "./hull.js";
import { MOST_BY_DECISION } from "./informed-bound.js";
import type { Branches, ObservedState, Pomdp } from "./pomdp.js";
import type { Shelf, Shelving } from "./shelf.js";
import { Splits } from "./splits.js";

/** Beliefs that agree when their weights are multiplied by this and rounded are the same. */
const RESOLUTION = 1e12;
/** With more corners than this in a split, they are replaced by one row that has their bounds as they stand. */
const MOST_CORNERS = { any: 64, exact: 8 };

/** A decision whose splits were made before the known beliefs grew by this factor is split anew. */
const STALE = 1.3;

/** A known belief. */
export interface BeliefPoint {
  site: Site;
  row: number;
  /** Its place on the site's shelf; -1 for a corner. */
  column: number;
  belief: Float64Array;
  /** The split that bounds the decisions which have no splits of their own yet; -1 for a corner. */
  origin: number;
  /** By decision, for those that have splits. */
  pairs: (Pair | undefined)[];
  rewards: number[];
  /** The lower bound when the search last asked, and in which round that was. */
  lower: number;
  round: number;
}

/** A known belief with one decision, whose next beliefs are the splits from `first` up to `end`. */
export interface Pair {
  point: BeliefPoint;
  action: number;
  first: number;
  end: number;
  /** How many beliefs were known when those were made. */
  known: number;
  /** The last round of the search to come here, how often it has, and how much of that is yet to be passed on. */
  round: number;
  visits: number;
  waiting: number;
}

/** The bounds at one observed state. Its first rows are the corners, in which one case is certain. */
export class Site {
  readonly width: number;
  /** By row and decision, and the greatest of each row. */
  bounds: Float64Array;
  tops: Float64Array;
  rows = 0;
  readonly points: (BeliefPoint | undefined)[] = [];
  readonly columns: BeliefPoint[] = [];
  shelf?: Shelf;
  readonly byHash = new Map<number, BeliefPoint>();
  /** By decision, and last for the value: each column's dip, if it has been worked out in this round. */
  dips: Float64Array[] = [];
  facets?: Facets;

  /** `corners` go by decision. */
  constructor(
    readonly at: number,
    public observed: ObservedState,
    corners: Float64Array[],
  ) {
    const size = corners[0].length;
    this.width = corners.length;
    this.bounds = new Float64Array(size * this.width);
    this.tops = new Float64Array(size);
    for (let k = 0; k < size; k++) this.set(this.addRow(), (action) => corners[action][k]);
  }

  addRow(): number {
    this.bounds = enlarged(this.bounds, (this.rows + 1) * this.width);
    this.tops = enlarged(this.tops, this.rows + 1);
    return this.rows++;
  }

  set(row: number, boundOf: (action: number) => number): void {
    let top = -Infinity;
    for (let action = 0; action < this.width; action++)
      top = Math.max(top, (this.bounds[row * this.width + action] = boundOf(action)));
    this.tops[row] = top;
  }

  /** With an `action` of `width`, the value's bound. */
  bound(row: number, action: number): number {
    return action < this.width ? this.bounds[row * this.width + action] : this.tops[row];
  }

  /** The decision with the greatest bound. */
  hopeAt(row: number): number {
    const { bounds, width } = this;
    let best = 0;
    for (let action = 1; action < width; action++)
      if (bounds[row * width + action] > bounds[row * width + best]) best = action;
    return best;
  }
}

function hashOf(belief: Float64Array): number {
  let hash = 0;
  for (let k = 0; k < belief.length; k++)
    if (belief[k] > 0) hash = hashed(hash + k, Math.round(belief[k] * RESOLUTION));
  return hash >> 2;
}

export class UpperBound {
  /** Those of the POMDP's observed states, and then any between grid points, to which nothing leads. */
  readonly sites: Site[] = [];
  readonly points: BeliefPoint[] = [];
  readonly splits = new Splits();
  /** A split need not be better than its best by less than this. */
  precision = 0;
  /** The decision that gave the last split's bound. */
  hope = 0;
  /** Whether a certain case always leads to certain ones, so that the first bounds there are the values. */
  hasExactCorners = false;
  private readonly size: number;
  /** A split that belongs to no pair. */
  private spare?: number;
  /** Of the rows that are not corners, and of the pairs. */
  private extraBytes = 0;
  private readonly shares: number[] = [];

  constructor(
    public pomdp: Pomdp,
    private shelving: Shelving,
  ) {
    this.size = pomdp.tracking.size;
  }

  get bytes(): number {
    return this.splits.bytes + this.extraBytes;
  }

  reshelve(shelving: Shelving): void {
    this.shelving = shelving;
    for (const site of this.sites) site.shelf = undefined;
  }

  /** The known belief in a row; none for one that stands for many corners. */
  pointAt(site: Site, row: number): BeliefPoint | undefined {
    if (row >= this.size) return site.points[row];
    return site.points[row] ?? this.added(site, row, this.pomdp.tracking.certainty(row), -1);
  }

  private added(site: Site, row: number, belief: Float64Array, origin: number): BeliefPoint {
    const column = origin < 0 ? -1 : site.columns.length;
    const point = {
      site,
      row,
      column,
      belief,
      origin,
      pairs: [],
      rewards: [],
      lower: -Infinity,
      round: -1,
    };
    this.points.push(point);
    return (site.points[row] = point);
  }

  private find(site: Site, belief: Float64Array): BeliefPoint | undefined {
    const point = site.byHash.get(hashOf(belief));
    if (!point) return undefined;
    for (let k = 0; k < belief.length; k++)
      if (Math.abs(point.belief[k] - belief[k]) * RESOLUTION > 1) return undefined;
    return point;
  }

  /**
   * Makes a belief known. If it is that of a `split`, this leads to it from now on.
   * One that `isBounded` in another way needs no better split of its own than that among the corners.
   */
  know(site: Site, belief: Float64Array, split?: number, isBounded = false): BeliefPoint {
    const { splits } = this;
    const corner = belief.indexOf(1);
    const isCorner = corner >= 0 && belief.every((weight, k) => k === corner || weight === 0);
    let point = isCorner ? this.pointAt(site, corner) : this.find(site, belief);
    if (!point) {
      const origin = splits.add(site.at, -1, 1);
      if (isBounded)
        splits.write(
          origin,
          [...belief.keys()].filter((k) => belief[k] > 0),
          [...belief].filter(Boolean),
        );
      else if (split === undefined) this.interpolate(origin, belief);
      else splits.move(split, origin);
      const row = site.addRow();
      this.extraBytes += 30 * site.width;
      site.set(row, (action) => this.mean(origin, action));
      point = this.added(site, row, belief, origin);
      site.columns.push(point);
      site.byHash.set(hashOf(belief), point);
      site.dips = site.dips.map((dips) => enlarged(dips, site.columns.length));
      site.dips.forEach((dips) => (dips[point!.column] = 0));
    }
    if (split !== undefined) splits.write(split, [point.row], [1]);
    return point;
  }

  /** Takes a bound on a belief's value that was found in another way. */
  learn(site: Site, belief: Float64Array, bound: number): void {
    const { row } = this.know(site, belief, undefined, true);
    if (bound < site.tops[row]) site.set(row, (action) => Math.min(site.bound(row, action), bound));
  }

  private mean(split: number, action: number): number {
    const { first, count, row, share, site } = this.splits;
    const own = this.sites[site[split]];
    let mean = 0;
    for (let k = first[split], end = k + count[split]; k < end; k++)
      mean += share[k] * own.bound(row[k], action);
    return mean;
  }

  /** The bound on the value of a split's belief. It sets `hope`. */
  valueOf(split: number): number {
    const { first, count, row, share, site } = this.splits;
    const { bounds, tops, width } = this.sites[site[split]];
    const begin = first[split];
    const end = begin + count[split];
    if (end - begin === 1 || width > MOST_BY_DECISION) {
      let mean = 0;
      for (let k = begin; k < end; k++) mean += share[k] * tops[row[k]];
      this.shelving.meter.work += 8 + 2 * (end - begin);
      this.hope = width;
      return mean;
    }
    let most = -Infinity;
    for (let action = 0; action < width; action++) {
      let mean = 0;
      for (let k = begin; k < end; k++) mean += share[k] * bounds[row[k] * width + action];
      if (!(mean > most)) continue;
      most = mean;
      this.hope = action;
    }
    this.shelving.meter.work += 15 + 1.5 * (end - begin) * width;
    return most;
  }

  private cornersOf(site: Site, action: number): Float64Array {
    const corners = new Float64Array(this.size);
    for (let k = 0; k < this.size; k++) corners[k] = site.bound(k, action);
    return corners;
  }

  private hullOf(site: Site, action: number): Hull {
    const { columns } = site;
    const shelf = (site.shelf ??= this.shelving.shelf());
    while (shelf.count < columns.length) shelf.add(columns[shelf.count].belief);
    if (!site.dips[action]) {
      const planes = shelf.products(this.cornersOf(site, action));
      const dips = (site.dips[action] = new Float64Array(columns.length));
      for (let k = 0; k < dips.length; k++)
        dips[k] = site.bound(columns[k].row, action) - planes[k];
    }
    return { shelf, dips: site.dips[action], beliefAt: (column) => columns[column].belief };
  }

  /** One row for all these corners, with their bounds as they stand. */
  private folded(site: Site, corners: number[], weights: Float64Array, mass: number): number {
    const row = site.addRow();
    this.extraBytes += 12 * site.width;
    const { bounds, width } = site;
    site.set(row, (action) => {
      let sum = 0;
      for (let k = 0; k < corners.length; k++)
        sum += weights[corners[k]] * bounds[corners[k] * width + action];
      return sum / mass;
    });
    this.shelving.meter.work += 1.5 * corners.length * width;
    return row;
  }

  /** By linear programming, from the known beliefs in the rows `before`. */
  private packed(
    site: Site,
    belief: Float64Array,
    action: number,
    before: number[],
    enough: number,
  ): [rows: number[], shares: number[]] {
    const { size, precision, shelving } = this;
    const known: number[] = [];
    for (const row of before)
      if (row >= size && site.points[row]) known.push(site.points[row].column);
    const { columns, shares, corners } = mixtureOf(
      belief,
      this.hullOf(site, action),
      known,
      precision,
      enough,
      shelving.meter,
    );
    const rows = columns.map((column) => site.columns[column].row);
    const left: number[] = [];
    for (let k = 0; k < size; k++) if (corners[k] > 0) left.push(k);
    const most = this.hasExactCorners ? MOST_CORNERS.exact : MOST_CORNERS.any;
    if (left.length > most && this.pomdp.program.criterion !== "average") {
      const mass = left.reduce((sum, k) => sum + corners[k], 0);
      rows.push(this.folded(site, left, corners, mass));
      shares.push(mass);
    } else
      for (const k of left) {
        rows.push(k);
        shares.push(corners[k]);
      }
    shelving.meter.work += 1000 + 12 * size;
    return [rows, shares];
  }

  /** Finds a split for its belief, unless it has a better one. It ends at a gain of less than `enough`. */
  interpolate(split: number, belief: Float64Array, enough = 0): void {
    const { splits, size, shares } = this;
    const site = this.sites[splits.site[split]];
    // Where the decisions are many, so are the next beliefs, and they lie close together.
    const usesFacets = size <= MOST_FACET_CASES && site.width > MOST_BY_DECISION;
    const facet = usesFacets && site.facets?.around(belief, shares);
    this.shelving.meter.work += 150;
    if (facet) return splits.write(split, facet, shares);
    const same = this.find(site, belief);
    if (same) return splits.write(split, [same.row], [1]);
    const before = splits.read(split);
    const isNew = before[0].length === 0;
    const value = isNew ? Infinity : this.valueOf(split);
    const [rows, found] = this.packed(
      site,
      belief,
      isNew ? site.width : this.hope,
      before[0],
      enough,
    );
    splits.write(split, rows, found);
    if (!isNew && this.valueOf(split) > value) splits.write(split, ...before);
    else if (usesFacets && rows.length === size)
      (site.facets ??= new Facets()).add(
        rows,
        rows.map((row) => this.pointAt(site, row)!.belief),
      );
  }

  /** The belief that a split of this pair stands for. */
  beliefAfter({ point, action }: Pair, split: number): Float64Array {
    const { signals, chances } = point.site.observed.actions[action].informed();
    this.shelving.meter.work += 100 + (2 * signals.cost) / signals.count;
    return signals.posterior(Math.floor(this.splits.branch[split] / chances.length), point.belief);
  }

  /** Visits the next beliefs of a decision, by branch. Each is soon written over. */
  private forEachNext(
    { signals, chances }: Branches,
    belief: Float64Array,
    visit: (branch: number, chance: number, next: Float64Array) => void,
  ): void {
    signals.forEach(belief, (signal, after, total) => {
      for (let k = 0; k < after.length; k++) after[k] /= total;
      for (let move = 0; move < chances.length; move++)
        visit(signal * chances.length + move, chances[move] * total, after);
    });
    this.shelving.meter.work += 2 * signals.cost;
  }

  /** Gives a decision splits of its own, if it has none. Decisions that lead on alike share them. */
  expand(point: BeliefPoint, action: number, enough = 0): Pair {
    if (point.pairs[action]) return point.pairs[action];
    const { splits } = this;
    const { actions, later } = point.site.observed;
    const branches = actions[action].informed();
    const first = splits.length;
    this.forEachNext(branches, point.belief, (branch, chance, belief) =>
      this.interpolate(splits.add(later + branches.next[branch], branch, chance), belief, enough),
    );
    const pair = {
      point,
      action,
      first,
      end: splits.length,
      known: this.points.length,
      round: -1,
      visits: 0,
      waiting: 0,
    };
    this.extraBytes += 150;
    actions.forEach(({ seen, reward }, own) => {
      if (seen !== actions[action].seen) return;
      point.pairs[own] = pair;
      point.rewards[own] = dot(reward, point.belief);
    });
    return pair;
  }

  /** Splits all of a pair's next beliefs anew. */
  private renew(pair: Pair, enough: number): void {
    const { point, action } = pair;
    let split = pair.first;
    this.forEachNext(
      point.site.observed.actions[action].informed(),
      point.belief,
      (_, __, belief) => this.interpolate(split++, belief, enough),
    );
    pair.known = this.points.length;
  }

  renewAll(): void {
    for (const point of this.points)
      for (const pair of new Set(point.pairs)) if (pair) this.renew(pair, 0);
  }

  /** The discounted mean of the bound over a pair's splits. */
  laterOf({ first, end }: Pair): number {
    let later = 0;
    for (let split = first; split < end; split++)
      later += this.splits.chance[split] * this.valueOf(split);
    return this.pomdp.program.stepDiscount * later;
  }

  /** One step ahead, at a belief that need not be known. */
  ahead({ actions, later }: ObservedState, belief: Float64Array): number {
    const { splits } = this;
    const split = (this.spare ??= splits.add(0, -1, 1));
    return actions.reduce((most, action) => {
      const branches = action.informed();
      let mean = 0;
      this.forEachNext(branches, belief, (branch, chance, next) => {
        splits.site[split] = later + branches.next[branch];
        splits.write(split, [], []);
        this.interpolate(split, next);
        mean += chance * this.valueOf(split);
      });
      return Math.max(most, dot(action.reward, belief) + this.pomdp.program.stepDiscount * mean);
    }, -Infinity);
  }

  /** Lowers a known belief's bounds to those one step ahead, and gives how far that of its value fell. */
  backUp({ site, row, pairs, rewards, origin }: BeliefPoint): number {
    if (site.observed.terminal) return 0;
    const { bounds, tops, width } = site;
    const before = tops[row];
    let last: Pair | undefined;
    let [later, top] = [0, -Infinity];
    for (let action = 0, at = row * width; action < width; action++, at++) {
      const pair = pairs[action];
      if (pair && pair !== last) later = this.laterOf((last = pair));
      const ahead = pair
        ? rewards[action] + later
        : origin < 0
          ? Infinity
          : this.mean(origin, action);
      if (ahead < bounds[at]) bounds[at] = ahead;
      if (bounds[at] > top) top = bounds[at];
    }
    tops[row] = top;
    this.shelving.meter.work += 30 + (origin < 0 ? 0 : 2 * site.width * this.splits.count[origin]);
    return isEndless(before) ? 0 : before - site.tops[row];
  }

  /** The pair with the greatest bound, once that is one whose splits were made among most of the known beliefs. */
  hopefulPair(point: BeliefPoint, enough = 0): Pair {
    const { site, row, pairs, rewards } = point;
    this.backUp(point);
    const least = this.points.length / STALE;
    for (;;) {
      const action = site.hopeAt(row);
      const old = pairs[action];
      if (old && old.known >= least) return old;
      if (old) this.renew(old, enough);
      const pair = this.expand(point, action, enough);
      const later = this.laterOf(pair);
      site.set(row, (own) =>
        Math.min(site.bound(row, own), pairs[own] === pair ? rewards[own] + later : Infinity),
      );
      this.shelving.meter.work += 5 * site.width;
    }
  }

  /** Lets later splits see how far a known belief's bounds have fallen. */
  publish({ site, row, column, belief }: BeliefPoint): void {
    if (column < 0) return;
    site.dips.forEach((dips, action) => {
      let plane = 0;
      for (let k = 0; k < belief.length; k++) plane += belief[k] * site.bound(k, action);
      dips[column] = site.bound(row, action) - plane;
      this.shelving.meter.work += 2 * belief.length;
    });
  }

  /** The same for all of them. */
  publishAll(): void {
    for (const site of this.sites) {
      if (site.dips.length > 0) site.dips = [];
      site.facets = undefined;
    }
  }

  /** Forgets every pair's splits, for a POMDP with other signals. The bounds still hold. */
  resignal(pomdp: Pomdp, observedAt: (site: Site) => ObservedState): void {
    this.pomdp = pomdp;
    for (const site of this.sites) site.observed = observedAt(site);
    for (const point of this.points) point.pairs = [];
  }
}
