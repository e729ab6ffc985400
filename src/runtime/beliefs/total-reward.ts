// The rounds of the point-based solver for a total, with or without a discount or a horizon.
import { Streams } from "../context/random.js";
import { Allowance } from "./allowance.js";
import { isContracting, isEndless } from "./finite.js";
import { GridBound } from "./grid-bound.js";
import { InformedBound } from "./informed-bound.js";
import { addBlindPlans, closeLoops, closingWork, followPolicy } from "./plans.js";
import { type Bounds, type Goal, PointBased, type Root, sizeOf } from "./point-based.js";
import type { ObservedState } from "./pomdp.js";
import { MOST_KEPT } from "./search.js";
import { exactWork, lowerToExact } from "./split-process.js";
import type { BeliefPoint } from "./upper-bound.js";

/** Sweeps of the upper bound may take this share of the search's work, and so many nanoseconds more. */
const SWEEPING = { share: 0.15, work: 2e5 };
/** Of more beliefs than this, a round backs the lower bound up at only some, since a vector serves its neighbours too. */
const MANY_MET = 1000;
/** With a greater discount, sweeps are too slow to be relied on. */
const SLOW_DISCOUNT = 0.96;

export class TotalReward extends PointBased {
  private readonly informed = new InformedBound(this.pomdp, this.meter);
  private readonly grid = new GridBound(this.upper, this.machine, this.meter);
  private readonly uniform = new Streams(1).stream(0);
  private readonly following = new Allowance(this.meter, () => this.meanGap());
  private readonly closing = new Allowance(this.meter, () => this.meanGap());
  private readonly sweeping = new Allowance(this.meter, () => this.meanGap());
  private readonly settling = new Allowance(this.meter, () => this.meanGap());
  private largest = 0;

  /** About the share of the future that one step takes away. */
  private get rest(): number {
    const { criterion, discount } = this.pomdp.program;
    return criterion === "discounted" ? 1 - discount : 1 - MOST_KEPT;
  }

  private get isSlow(): boolean {
    const { program } = this.pomdp;
    return !isContracting(program) || program.discount > SLOW_DISCOUNT;
  }

  protected async boundCorners(): Promise<void> {
    await this.informed.find(this.monitor);
    this.upper.hasExactCorners = this.informed.isExact;
  }

  protected cornersAt(observed: ObservedState, at: number): Float64Array[] {
    return this.informed.at(at) ?? this.informed.ahead(observed);
  }

  boundsAt({ site, row, belief }: BeliefPoint): Bounds {
    return { lower: this.lower.valueAt(site.at, belief), upper: site.tops[row] };
  }

  boundsNear({ x, belief }: Root, q: number): Bounds {
    return { lower: q, upper: this.upper.ahead(this.pomdp.at(x), belief) };
  }

  protected largestValue(): number {
    const { points } = this.upper;
    // Of many beliefs, each round looks at a sample.
    const stride = Math.ceil(points.length / MANY_MET);
    for (let k = this.rounds % stride; k < points.length; k += stride) {
      const { site, row, lower } = points[k];
      if (!isEndless(lower))
        this.largest = Math.max(this.largest, sizeOf({ lower, upper: site.tops[row] }));
    }
    return this.largest;
  }

  private backUp(point: BeliefPoint): void {
    const { site, row, belief } = point;
    this.upper.backUp(point);
    this.lower.backUp(site.at, belief, (action) => site.bound(row, action));
  }

  private backUpRoot(root: BeliefPoint): void {
    if (!root.site.observed.terminal) this.upper.hopefulPair(root);
    this.backUp(root);
  }

  protected async begin(): Promise<void> {
    const { lower, roots } = this;
    if (lower.vectors.length === 0)
      await addBlindPlans(lower, this.informed, roots[0].belief, 1e-8 * this.scale, this.monitor);
    for (const root of roots) this.backUpRoot(root);
  }

  /** Sweeps the upper bound over these beliefs, from the last, and says whether it settled in time. */
  private sweep(points: BeliefPoint[], searched: number): boolean {
    const { upper, meter } = this;
    const limit = meter.work + SWEEPING.share * searched + SWEEPING.work;
    const settled = 0.02 * this.gap * this.rest;
    do {
      let fall = 0;
      for (let k = points.length - 1; k >= 0; k--) fall = Math.max(fall, upper.backUp(points[k]));
      if (fall <= settled) return true;
    } while (meter.work < limit);
    return false;
  }

  /** Carries the upper bound's gains round its loops. */
  private async settle(met: BeliefPoint[], searched: number): Promise<void> {
    const { upper, meter, monitor } = this;
    const { program } = this.pomdp;
    let isSettled = this.sweep(met, searched);
    await this.sweeping.spend(
      searched,
      async () => void (isSettled = this.sweep(upper.points, searched)),
    );
    if (program.criterion === "total" || (this.isSlow && !isSettled))
      await this.settling.spend(
        searched,
        () => lowerToExact(upper, meter, monitor),
        () => exactWork(upper),
      );
  }

  protected async round(goal: Goal): Promise<void> {
    const { lower, meter, open, uniform, monitor } = this;
    const { criterion } = this.pomdp.program;
    const gap = Math.min(this.gap, 2 * this.scale || 1);
    lower.precision = Math.max(1e-4 * gap * this.rest, 1e-14 * this.scale);
    const tolerance = Math.max(1e-9, (0.01 * gap) / (this.scale || 1));
    if (await this.grid.lower(tolerance, this.deadline - meter.work, monitor))
      return open.forEach((root) => this.backUpRoot(root));
    const began = meter.work;
    const met = await this.search(goal, gap * Math.min(1, this.rest / (1 - MOST_KEPT)), false);
    const stride = criterion === "horizon" ? 1 : Math.ceil(Math.sqrt(met.length / MANY_MET));
    for (let k = met.length - 1; k >= 0; k--) {
      if ((k + this.rounds) % stride === 0) this.backUp(met[k]);
      else this.upper.backUp(met[k]);
      if (k % 16 === 15 && (await monitor.stopped())) return;
    }
    const searched = meter.work - began;
    await this.following.spend(searched, async (isSpent) => {
      for (let run = 0; run < met.length && !isSpent() && !(await monitor.stopped()); run++) {
        const { site, belief } = open[Math.floor(uniform() * open.length)];
        followPolicy(lower, site.at, belief, uniform);
      }
    });
    if (criterion !== "horizon" && !monitor.expired) {
      const points = this.isSlow ? met : undefined;
      await this.closing.spend(
        searched,
        () => closeLoops(lower, points, 1e-3 * gap, monitor),
        () => closingWork(lower, points),
      );
      await this.settle(met, searched);
    }
    for (const root of open) this.backUp(root);
    this.upper.publishAll();
    await this.refineCells(met);
  }
}
