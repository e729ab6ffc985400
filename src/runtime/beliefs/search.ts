// Finds the beliefs that matter. The gap at a root is the sum, over all that its hopeful policy meets,
// of how often it is met times what splitting it overstates, or what a backup there would gain. So
// many trials are followed at once, as a flow from the roots. A next belief becomes known where that
// product is large, the flow goes on through it, and both bounds are then backed up from the far end.
import type { ProgressMonitor } from "../context/progress.js";
import { isEndless } from "./finite.js";
import type { LowerBound } from "./lower-bound.js";
import type { BeliefPoint, Pair, UpperBound } from "./upper-bound.js";

/** A flow fades at least this fast, so that it ends under any criterion. */
export const MOST_KEPT = 0.99;
/** As shares of the threshold: what is worth passing on, following, splitting anew, and more columns in that. */
const WORTH = { passing: 0.01, packing: 0.15, following: 0.3, splitting: 0.5 };
/** What comes back to a pair is passed on once it is this share of all that has come. */
const PASSED_ON = 0.1;
/** Where no gap says what is worth following, so many visits are. */
const LEAST_VISITS = 1e-6;

export class Search {
  /** In the order in which they were first met. */
  readonly met: BeliefPoint[] = [];
  added = 0;
  private readonly queue: Pair[] = [];
  private readonly hopes = new Map<BeliefPoint, Pair>();
  /** What has come to pairs that have no splits yet, by decision. */
  private readonly unopened = new Map<BeliefPoint, number[]>();
  private readonly discount: number;
  /** The splits from this one on were made in this round. */
  private readonly firstNew: number;

  /** With `isRelative`, the bounds are biases, so that only their curvature means anything. */
  constructor(
    private readonly upper: UpperBound,
    private readonly lower: LowerBound,
    private readonly threshold: number,
    private readonly isRelative = false,
  ) {
    this.discount = Math.min(MOST_KEPT, upper.pomdp.program.stepDiscount);
    this.firstNew = upper.splits.length;
  }

  private lowerAt(point: BeliefPoint): number {
    if (point.round !== this.lower.round) {
      point.lower = this.lower.valueAt(point.site.at, point.belief);
      point.round = this.lower.round;
    }
    return point.lower;
  }

  private gapAt(point: BeliefPoint): number {
    const upper = point.site.tops[point.row];
    if (point.site.observed.terminal || (upper < 0 && isEndless(upper))) return 0;
    return upper - this.lowerAt(point);
  }

  /** Sends visits to a decision, or with an `action` past the last, to the most hopeful one. */
  send(point: BeliefPoint, action: number, visits: number): void {
    const { upper, lower, hopes } = this;
    if (point.site.observed.terminal) return;
    let pair = action < point.site.width ? point.pairs[action] : hopes.get(point);
    if (!pair) {
      const waiting = this.unopened.get(point) ?? this.unopened.set(point, []).get(point)!;
      visits += waiting[action] ?? 0;
      waiting[action] = visits;
      if (!this.isWorth(point, visits)) return;
      pair =
        action < point.site.width
          ? upper.expand(point, action, this.precisionFor(visits))
          : this.hopeOf(point, visits);
    }
    if (pair.round !== lower.round)
      Object.assign(pair, { round: lower.round, visits: 0, waiting: 0 });
    // What waits is held as a negative number while the pair is in the queue.
    const wasQueued = pair.waiting < 0;
    const waiting = Math.abs(pair.waiting) + visits;
    pair.visits += visits;
    const isDue =
      wasQueued || (waiting >= PASSED_ON * pair.visits && this.isWorth(point, pair.visits));
    pair.waiting = isDue ? -waiting : waiting;
    if (isDue && !wasQueued) this.queue.push(pair);
  }

  private isWorth(point: BeliefPoint, visits: number): boolean {
    if (this.isRelative) return visits > LEAST_VISITS;
    const least = WORTH.following * this.threshold;
    return (
      visits * (point.site.tops[point.row] - point.lower) > least &&
      visits * this.gapAt(point) > least
    );
  }

  private precisionFor(visits: number): number {
    return (WORTH.packing * this.threshold) / visits;
  }

  private hopeOf(point: BeliefPoint, visits: number): Pair {
    if (!this.hopes.has(point)) {
      const { upper } = this;
      const pair = this.isRelative
        ? upper.expand(point, point.site.hopeAt(point.row))
        : upper.hopefulPair(point, this.precisionFor(visits));
      this.hopes.set(point, pair);
      upper.publish(point);
      this.met.push(point);
    }
    return this.hopes.get(point)!;
  }

  /** How much of the gap at a split's belief is not a gap at its parts. */
  private overstated(split: number): number {
    const { upper } = this;
    const { first, count, row, share, site, lower } = upper.splits;
    const own = upper.sites[site[split]];
    let excess = -lower[split];
    for (let k = first[split], end = k + count[split]; k < end; k++) {
      const point = upper.pointAt(own, row[k]);
      excess += share[k] * (point ? this.lowerAt(point) : own.tops[row[k]]);
    }
    this.lower.meter.work += 8 * count[split];
    return this.isRelative ? excess : Math.min(excess, upper.valueOf(split) - lower[split]);
  }

  /** Makes the split better, or its belief known, if it is met often enough for that. */
  private improve(pair: Pair, split: number, visits: number): void {
    const { upper, lower, threshold } = this;
    const { splits } = upper;
    const site = upper.sites[splits.site[split]];
    if (splits.count[split] === 1 && upper.pointAt(site, splits.row[splits.first[split]])) return;
    const least = (WORTH.splitting * threshold) / visits;
    if (!this.isRelative && !(upper.valueOf(split) - splits.lower[split] > least)) return;
    // Twice the round marks a split whose lower bound is fresh, and 1 more one that was also split anew.
    const fresh = 2 * lower.round;
    let belief: Float64Array | undefined;
    const after = (): Float64Array => (belief ??= upper.beliefAfter(pair, split));
    if (splits.round[split] < fresh) {
      splits.lower[split] = lower.valueAt(site.at, after());
      splits.round[split] = fresh;
    }
    if (!(this.overstated(split) > least)) return;
    if (splits.round[split] === fresh && pair.first < this.firstNew)
      upper.interpolate(split, after(), this.precisionFor(visits));
    splits.round[split] = fresh + 1;
    if (!(visits * this.overstated(split) > threshold)) return;
    const known = upper.points.length;
    upper.know(site, after(), split);
    this.added += upper.points.length - known;
  }

  /** Follows what has been sent, until it fades or `isOver` says so. */
  async flow(isOver: () => boolean, monitor: ProgressMonitor): Promise<void> {
    const { upper, queue } = this;
    const { splits } = upper;
    for (let next = 0; next < queue.length; next++) {
      if (next % 16 === 15 && (isOver() || (await monitor.stopped()))) return;
      const pair = queue[next];
      const passed = -pair.waiting;
      pair.waiting = 0;
      this.hopeOf(pair.point, pair.visits);
      for (let split = pair.first; split < pair.end; split++) {
        const site = upper.sites[splits.site[split]];
        if (site.observed.terminal) continue;
        const chance = this.discount * splits.chance[split];
        this.improve(pair, split, pair.visits * chance);
        const gap = upper.valueOf(split) - splits.lower[split];
        if (!this.isRelative && passed * chance * gap < WORTH.passing * this.threshold) continue;
        const action = upper.hope;
        const [rows, shares] = splits.read(split);
        rows.forEach((row, k) => {
          const point = upper.pointAt(site, row);
          if (point) this.send(point, action, passed * chance * shares[k]);
        });
        this.lower.meter.work += 60 * rows.length;
      }
    }
  }
}
