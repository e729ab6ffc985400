// The rounds of the point-based solver for a long-run average. Backups alone never move a gain, so each
// round solves two finite processes exactly: that of split beliefs, whose gain is the upper bound, and a
// controller's, whose gain is a lower one. Their biases guide the search, and rank plans of equal gain.
import { dot } from "../../base/math/vector.js";
import { largestSize } from "../solvers/solved.js";
import type { VectorData } from "./alpha-vectors.js";
import { Controller } from "./controller.js";
import type { Exact } from "./finite.js";
import type { AlphaVector } from "./lower-bound.js";
import { type Bounds, type Goal, PointBased, type Root } from "./point-based.js";
import type { ObservedState } from "./pomdp.js";
import { expandAll, solveSplitProcess } from "./split-process.js";
import type { BeliefPoint } from "./upper-bound.js";

/** A gain counts for this many steps beside a bias, so that no bias is bought with any gain. */
const STEPS = 1e8;
/** Gains that differ by a smaller share do so by rounding. */
const SAME_GAIN = 1e-10;
const BACKUPS = 4;
const UNPROVED = 1e-7;
/** Policies of equal gain are told apart until the search's threshold is this low, or so much work is done. */
const SETTLED = { depth: 1e-6, work: 2e8 };

/** By state, one number that ranks by gain and then by bias. */
function ranks({ values, biases }: Exact, gain: number): Float64Array {
  const noise = SAME_GAIN * largestSize(values);
  return biases!.map(
    (bias, state) =>
      bias + (Math.abs(values[state] - gain) > noise ? STEPS * (values[state] - gain) : 0),
  );
}

export class AverageReward extends PointBased {
  /** By site and row, the least upper bound so far on the gain. */
  private readonly ceilings: number[][] = [];
  /** By vector, its plan's gain in each case. The vector itself ranks that, and then the bias. */
  private readonly gains = new WeakMap<AlphaVector, Float64Array>();
  /** The gain that ranks as 0. */
  private reference?: number;
  private biasScale = 0;

  protected async boundCorners(): Promise<void> {}

  protected cornersAt({ actions }: ObservedState): Float64Array[] {
    return Array.from(
      { length: Math.max(1, actions.length) },
      () => new Float64Array(this.pomdp.tracking.size),
    );
  }

  private gainAt(at: number, belief: Float64Array): number {
    return dot(this.gains.get(this.lower.bestAt(at, belief))!, belief);
  }

  boundsAt({ site, row, belief }: BeliefPoint): Bounds {
    return { lower: this.gainAt(site.at, belief), upper: this.ceilings[site.at][row] };
  }

  boundsNear({ x, belief }: Root): Bounds {
    const at = this.pomdp.indexAt(x);
    if (at >= 0) return { lower: this.gainAt(at, belief), upper: dot(belief, this.ceilings[at]) };
    const gains = this.lower.vectors.flat().flatMap((vector) => [...this.gains.get(vector)!]);
    return {
      lower: gains.reduce((a, b) => Math.min(a, b)),
      upper: this.ceilings.flat().reduce((a, b) => Math.max(a, b)),
    };
  }

  protected largestValue(): number {
    return 0;
  }

  protected override isUnsettled(): boolean {
    return this.depth > SETTLED.depth && this.meter.work < SETTLED.work;
  }

  override policy(): VectorData {
    return { ...super.policy(), steep: 1e3 * (this.biasScale + this.scale) };
  }

  private async solveUpper(): Promise<void> {
    const { upper, meter, monitor, roots } = this;
    for (const site of upper.sites)
      for (let corner = 0; corner < this.pomdp.tracking.size; corner++) upper.pointAt(site, corner);
    if (!(await expandAll(upper, upper.points, monitor))) return;
    const exact = await solveSplitProcess(upper, meter, monitor);
    const { values, above, firsts } = exact;
    const gain = values[firsts[roots[0].site.at] + roots[0].row];
    const ranked = ranks(exact, gain);
    for (const { site, row } of upper.points) {
      const ceilings = (this.ceilings[site.at] ??= []);
      ceilings[row] = Math.min(ceilings[row] ?? Infinity, values[firsts[site.at] + row] + above);
      site.set(row, () => ranked[firsts[site.at] + row]);
    }
    const ahead = upper.points.map(({ site, belief, pairs, rewards }) =>
      site.observed.actions.map(
        ({ divisor }, action) =>
          rewards[action] -
          gain * (divisor ? dot(divisor, belief) : 1) +
          upper.laterOf(pairs[action]!),
      ),
    );
    upper.points.forEach(
      ({ site, row }, k) => site.observed.terminal ?? site.set(row, (action) => ahead[k][action]),
    );
    upper.publishAll();
  }

  /** With `isFirst`, its vectors replace all others. */
  private async adopt(controller: Controller, isFirst: boolean): Promise<void> {
    const { lower, roots, pomdp } = this;
    const { size } = pomdp.tracking;
    const exact = await controller.exact(this.monitor);
    const vectors = controller.vectors(ranks(exact, (this.reference ??= exact.values[0])));
    vectors.forEach((vector, node) => {
      const own = exact.values.subarray(node * size, (node + 1) * size);
      this.gains.set(
        vector,
        own.map((gain) => gain - exact.below),
      );
    });
    // A controller that takes too long to settle has gains that cannot be proved.
    if (!isFirst && exact.below > UNPROVED * this.scale) return;
    if (isFirst) for (const { at } of vectors) lower.replace(at, []);
    for (const vector of isFirst ? vectors : vectors.filter((own) => lower.isBetter(own)))
      lower.add(vector);
    this.biasScale = largestSize(exact.biases!);
    lower.gain = this.gainAt(roots[0].site.at, roots[0].belief);
  }

  /** All at once, or the later ones would gain by having more steps to their name. */
  private backUpAll(): void {
    const { upper, lower, gains } = this;
    for (const vector of upper.points.map(({ site, belief }) => lower.backedUp(site.at, belief))) {
      if (!vector || !lower.isBetter(vector)) continue;
      const { seen } = lower.observedAt(vector.at).actions[vector.action];
      const later = (branch: number): Float64Array | undefined => gains.get(vector.next[branch]);
      gains.set(
        lower.add(vector),
        lower.addLater(seen, later, 1, new Float64Array(vector.values.length)),
      );
    }
  }

  private controllerInUse(): Controller {
    const { upper, lower } = this;
    for (const { site, belief } of upper.points)
      if (!lower.vectors[site.at]) lower.backUp(site.at, belief);
    const best = upper.points.map(({ site, belief }) => lower.bestAt(site.at, belief));
    return Controller.of(lower, [...new Set(best)]);
  }

  private async improveController(): Promise<void> {
    this.lower.precision = 1e-10 * this.biasScale;
    for (let backup = 0; backup < BACKUPS; backup++) this.backUpAll();
    await this.adopt(this.controllerInUse(), false);
  }

  protected async begin(): Promise<void> {
    const { upper, lower, roots } = this;
    this.scale = this.largestReward;
    await this.solveUpper();
    await this.monitor.proceed("Bounding");
    const likeliest = roots[0].belief.indexOf(roots[0].belief.reduce((a, b) => Math.max(a, b)));
    const hopeful = (at: number): number[] => [upper.sites[at].hopeAt(likeliest)];
    const isRestored = lower.vectors.length > 0;
    await this.adopt(
      isRestored ? this.controllerInUse() : Controller.blind(lower, hopeful, upper.sites.length),
      true,
    );
    await this.improveController();
  }

  protected async round(goal: Goal): Promise<void> {
    const met = await this.search(goal, this.biasScale || this.scale, true);
    await this.refineCells(met);
    await this.solveUpper();
    if (this.monitor.expired) return;
    this.upper.renewAll();
    await this.improveController();
  }
}
