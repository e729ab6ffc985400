// The best decision at a point. Each listed decision is tried, with its continuous actions as shares of
// their ranges. Those are scanned and climbed, and then searched by branch and bound.
import type { Point } from "../mdp/definition.js";
import type { Bellman } from "./bellman.js";
import { hiddenPeak } from "./branch-and-bound.js";
import { linearRoot } from "./breaks.js";
import { peakBetween } from "./line-search.js";
import { Climber } from "./local-search.js";

/** From the decision that the point has; from a scan too; or also wherever intervals leave room for more. */
export type Effort = "local" | "scan" | "global" | "thorough";

/** By the number of actions, the points of a scan along each. More actions get a few spread points. */
const SCAN = [1, 9, 5, 3];
const MOST_CLIMBS = 3;
const SPLITS = { global: 64, thorough: 1024 };
/** How far a climb first looks from an earlier best decision. */
const NEARBY = 0.01;

/** A gain of a smaller share of the value may be only the rest of a climb. */
const FOUND = 1e-6;

/** Within this share of its range, an action is taken to be at a pin, which a share cannot give exactly. */
const AT_PIN = 1e-13;

function scanPoints(size: number): Float64Array[] {
  const count = SCAN[size];
  const point = (share: (k: number) => number): Float64Array =>
    Float64Array.from({ length: size }, (_, k) => share(k));
  if (count)
    return Array.from({ length: count ** size }, (_, n) =>
      point((k) => (Math.floor(n / count ** k) % count) / (count - 1)),
    );
  const spread = (_: unknown, n: number): Float64Array =>
    point((k) => ((n + 1) * Math.sqrt(2 + 1.3 * k)) % 1);
  return [
    ...[0, 1 / (2 * size), 0.5, 1].map((share) => point(() => share)),
    ...Array.from({ length: 4 * size }, spread),
  ];
}

/** The decisions of one stage. */
export class Maximiser {
  readonly continuous: number[];
  readonly listed: number[];
  readonly ends: Float64Array;
  /** Whether branch and bound has found a peak that a scan missed. */
  isRugged = false;
  /** Smaller gains are not sought. */
  negligible = 0;
  /** It is called with the point at each peak that a scan leads to, and at each listed decision. */
  onPeak?: (height: number) => void;
  private x: Point;
  readonly scan: Float64Array[];
  private readonly heights: Float64Array;
  private readonly shares: Float64Array;
  private readonly best: Float64Array;
  private readonly climber: Climber;
  /** The values at the point in hand where the model may jump, each of the k-th action. */
  private readonly pins: { k: number; value: number }[] = [];
  /** The pins that a climb must keep to. */
  private held: Maximiser["pins"] = [];

  /** `tolerance` is a share of an action's range. */
  constructor(
    readonly bellman: Bellman,
    readonly stage: number,
    private readonly tolerance: number,
  ) {
    const { stages, definition, states } = bellman.program;
    const isWithin = (slot: number): boolean => !!definition.actions[slot - states.length].within;
    this.continuous = stages[stage].actions.filter(isWithin);
    this.listed = stages[stage].actions.filter((slot) => !isWithin(slot));
    const size = this.continuous.length;
    this.x = bellman.mesh.point(stage);
    this.ends = new Float64Array(2 * size);
    this.scan = scanPoints(size);
    this.heights = new Float64Array(this.scan.length);
    [this.shares, this.best] = [new Float64Array(size), new Float64Array(size)];
    this.climber = new Climber(this.heightAt, size, tolerance);
  }

  /** Takes a point in hand, and finds its ends. */
  enter(x: Point): void {
    this.x = x;
    const step = this.bellman.program.equations.continuous!.steps[this.stage];
    step.ends(x, this.ends);
    if (step.pins.length === 0) return;
    this.pins.length = 0;
    for (const { k, signal } of step.pins) {
      const value = linearRoot(
        signal,
        x,
        this.continuous[k],
        this.ends[2 * k],
        this.ends[2 * k + 1],
      );
      if (value !== undefined) this.pins.push({ k, value });
    }
  }

  place(shares: Float64Array, x = this.x): void {
    const { continuous, ends } = this;
    for (let k = 0; k < continuous.length; k++)
      x[continuous[k]] = (1 - shares[k]) * ends[2 * k] + shares[k] * ends[2 * k + 1];
    for (const { k, value } of this.pins)
      if (Math.abs(x[continuous[k]] - value) <= AT_PIN * (ends[2 * k + 1] - ends[2 * k]))
        x[continuous[k]] = value;
    for (const { k, value } of this.held) x[continuous[k]] = value;
  }

  sharesAt(
    x: Point,
    shares: Float64Array = new Float64Array(this.continuous.length),
  ): Float64Array {
    const { continuous, ends } = this;
    for (let k = 0; k < continuous.length; k++) {
      const share = (x[continuous[k]] - ends[2 * k]) / (ends[2 * k + 1] - ends[2 * k]);
      shares[k] = share > 0 ? Math.min(share, 1) : 0;
    }
    return shares;
  }

  readonly heightAt = (shares: Float64Array): number => {
    this.place(shares);
    return this.bellman.q(this.x);
  };

  private readonly heightAlong = (share: number): number => {
    this.shares[0] = share;
    return this.heightAt(this.shares);
  };

  /** Climbs from the best few points of a scan. Gives the greatest height, at `best`. */
  private scanned(height: number): number {
    const { scan, heights, shares, best } = this;
    for (let k = 0; k < scan.length; k++) heights[k] = this.heightAt(scan[k]);
    const step = 1 / ((SCAN[shares.length] ?? 3) - 1);
    const isNear = (a: number, b: number): boolean =>
      scan[a].every((share, k) => Math.abs(share - scan[b][k]) <= 1.01 * step);
    const peaks: number[] = [];
    for (let k = 0; k < scan.length; k++) {
      let isPeak = heights[k] > -Infinity;
      for (let other = 0; other < scan.length && isPeak; other++) {
        const isHigher = other < k ? heights[other] >= heights[k] : heights[other] > heights[k];
        isPeak = !(isHigher && (shares.length > 1 ? isNear(k, other) : Math.abs(other - k) === 1));
      }
      if (isPeak) peaks.push(k);
    }
    for (const k of peaks.sort((a, b) => heights[b] - heights[a]).slice(0, MOST_CLIMBS)) {
      let found: number;
      if (shares.length === 1) {
        const [low, high] = [scan[k - 1]?.[0] ?? 0, scan[k + 1]?.[0] ?? 1];
        const from = { at: scan[k][0], height: heights[k] };
        const peak = peakBetween(this.heightAlong, low, high, from, this.tolerance);
        [shares[0], found] = [peak.at, peak.height];
      } else {
        shares.set(scan[k]);
        found = this.climber.climb(shares, heights[k], step / 2);
      }
      this.place(shares);
      this.onPeak?.(found);
      if (found > height) {
        height = found;
        best.set(shares);
      }
    }
    return height;
  }

  /** Tries each pin in turn, with the other actions climbing from `best`. Those that gain are kept to. */
  private pinned(height: number): number {
    const { best, shares, climber } = this;
    let kept: Maximiser["pins"] = [];
    for (const pin of this.pins) {
      this.held = [...kept.filter(({ k }) => k !== pin.k), pin];
      shares.set(best);
      let found = this.heightAt(shares);
      if (this.held.length < shares.length && found > -Infinity)
        found = climber.climb(shares, found, NEARBY);
      this.place(shares);
      const tried = this.held;
      this.held = [];
      this.onPeak?.(found);
      if (!(found > height)) continue;
      [height, kept] = [found, tried];
      this.sharesAt(this.x, best);
    }
    return height;
  }

  /** With the listed actions as they are. It leaves the best continuous ones in the point. */
  overContinuous(effort: Effort, seed?: Float64Array, rival = -Infinity): number {
    const { best, climber, shares } = this;
    if (best.length === 0) {
      const q = this.bellman.q(this.x);
      this.onPeak?.(q);
      return q;
    }
    const seeded = seed ? this.heightAt(seed) : -Infinity;
    let height = effort === "local" && seeded > -Infinity ? -Infinity : this.scanned(-Infinity);
    if (seeded > height) {
      best.set(seed!);
      height = climber.climb(best, seeded, NEARBY);
    }
    height = this.pinned(height);
    // A scan may also miss all of a narrow range that a `require` leaves.
    if (effort === "global" || effort === "thorough" || Math.max(height, rival) === -Infinity) {
      const splits = SPLITS[effort === "thorough" ? effort : "global"];
      const climb = (from: Float64Array, reached: number, width: number): number => {
        shares.set(from);
        const top = climber.climb(shares, reached, width);
        this.isRugged ||=
          height > -Infinity && top - height > Math.max(this.negligible, FOUND * Math.abs(top));
        best.set(shares);
        return (height = top);
      };
      hiddenPeak(this, this.x, Math.max(height, rival), splits, climb);
    }
    this.place(best);
    return height;
  }

  /** Leaves the best decision in the point, and gives its Q-value. `seed` has a share for each continuous action. */
  maximise(x: Point, effort: Effort, seed?: Float64Array): number {
    const { program } = this.bellman;
    const { listed, continuous } = this;
    this.enter(x);
    if (listed.length === 0) return this.overContinuous(effort, seed);
    const decisions = continuous.length === 0 ? program.decisionsAt(x) : undefined;
    const chosen = x.slice(program.states.length, program.timeSlot);
    let height = -Infinity;
    for (let k = 0, count = decisions?.length ?? program.combinations(listed); k < count; k++) {
      if (decisions) program.decide(x, decisions[k]);
      else program.assign(x, listed, k);
      const own = this.overContinuous(effort === "local" ? "scan" : effort, seed, height);
      // The first of equal decisions stays.
      if (!(own - height > 1e-13 * Math.abs(own))) continue;
      height = own;
      for (let j = 0; j < chosen.length; j++) chosen[j] = x[program.states.length + j];
    }
    x.set(chosen, program.states.length);
    return height;
  }
}
