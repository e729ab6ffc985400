// Bounds on a problem with beliefs, whose value is convex in the belief, with the visible states
// factored out (Ong et al. 2010). Each round searches from the roots, and then improves both bounds in
// the criterion's own way. The bounds hold at every moment, so the work can end after any step.
import type { ProgressMonitor } from "../context/progress.js";
import type { Point } from "../mdp/definition.js";
import { largestSize, meets } from "../solvers/solved.js";
import type { VectorData } from "./alpha-vectors.js";
import { hasFarTails, isEndless } from "./finite.js";
import type { Machine } from "./grid-bound.js";
import { hasRulesToKeep, RAREST } from "./kernel.js";
import { LowerBound } from "./lower-bound.js";
import { type ObservedState, Pomdp } from "./pomdp.js";
import { type PointBasedProgress, restoreBounds, savedBounds } from "./progress.js";
import { QuickShelving, shelfKernels } from "./quick-shelf.js";
import { MOST_KEPT, Search } from "./search.js";
import { exactShelving, type Shelving } from "./shelf.js";
import { requireTimeToPass } from "./timeless.js";
import { type BeliefPoint, Site, UpperBound } from "./upper-bound.js";

/** A visible state and a belief whose value is wanted. */
export interface Root {
  x: Point;
  belief: Float64Array;
  /** Whether it is wanted only to weigh a decision that leads to it, and so only beside the largest values. */
  isFollower?: boolean;
}

export interface Bounds {
  lower: number;
  upper: number;
}

export interface Goal {
  /** The widest gap, as a share of each root's value. */
  tolerance: number;
  /** After this much work, a gap of this share will do. */
  rough?: { work: number; share: number };
  /** In nanoseconds, by count. */
  work: number;
  bytes: number;
}

/** Beliefs that were not asked about count this much together, so that the policy is sensible there too. */
const ELSEWHERE = 1e-3;
/** No gap can be brought below this share of the largest values. */
const ROUNDING = 1e-13;
/** Under far tails, values that are a smaller share than this of the largest are measured by their own size. */
const TINY = 1e-4;
/** The solver gives up after so many rounds without a gain, once its threshold is this share of the gap. */
const STALLED = { rounds: 40, depth: 1e-7 };
/** Single precision is used once this much work is done, for as long as the gap is this share of the values. */
const QUICK = { work: 5e7, share: 3e-5 };
/**
 * The threshold moves so that a round makes known between these shares of the beliefs that it meets.
 * RockSample does best with many narrow rounds, and Hallway with a few wide ones.
 */
const GROWTH = { none: 0.02, least: 0.2, most: 0.35, many: 500 };
/** Divided by the most branches of a decision. With a higher threshold, a noisy count's first rounds add no belief. */
const FIRST_DEPTH = 0.3;
/** Narrow rounds find few good plans, so some go wider. With these, RockSample passes 21 in half the time. */
const WIDE = { depth: 0.015, every: 6 };
/** Cells are halved once they lose this share of the gap. */
const CUTTING = { share: 0.3, mostHalvings: 7 };

/** The least size of a value between these bounds. */
export function sizeOf({ lower, upper }: Bounds): number {
  return lower * upper > 0 ? Math.min(Math.abs(lower), Math.abs(upper)) : 0;
}

export abstract class PointBased {
  converged = false;
  /** Whether it has converged only as far as the goal's rough share. */
  isRough = false;
  rounds = 0;
  readonly meter = { work: 0 };
  protected readonly upper: UpperBound;
  protected readonly lower: LowerBound;
  protected roots: BeliefPoint[] = [];
  /** Those whose bounds are still too wide. */
  protected open: BeliefPoint[] = [];
  /** The size of the largest values that matter, and the widest gap at a root. */
  protected scale = 0;
  protected gap = Infinity;
  /** The search's threshold, as a share of the gap. */
  protected depth = 0.05;
  /** The work at which it would end if the gap stayed as it is. */
  protected deadline = Infinity;
  private asked: Root[] = [];
  private seeds: BeliefPoint[] = [];
  private shelving: Shelving;
  /** The sizes of the largest of all the first bounds, and of the largest reward. */
  private extent = 0;
  protected largestReward = 0;
  private record = Infinity;
  private stalled = 0;
  /** The points of the sites that lie between grid points. */
  private readonly between: Point[] = [];

  constructor(
    public pomdp: Pomdp,
    protected readonly machine: Machine,
    protected readonly monitor: ProgressMonitor,
  ) {
    this.shelving = exactShelving(pomdp.tracking.size, this.meter);
    this.upper = new UpperBound(pomdp, this.shelving);
    this.lower = new LowerBound(pomdp, (at) => this.upper.sites[at].observed, this.shelving);
  }

  /** Finds whatever `cornersAt` needs. */
  protected abstract boundCorners(): Promise<void>;
  /** By decision, the first upper bound in each case. */
  protected abstract cornersAt(observed: ObservedState, at: number): Float64Array[];
  /** Gives the roots bounds on both sides. */
  protected abstract begin(): Promise<void>;
  protected abstract round(goal: Goal): Promise<void>;
  /** The least that the largest value can be in size. */
  protected abstract largestValue(): number;
  abstract boundsAt(root: BeliefPoint): Bounds;
  /** Anywhere, given the greatest worth of a decision by the policy's vectors. */
  abstract boundsNear(root: Root, q: number): Bounds;

  /** Lists the POMDP, and finds the first upper bound. */
  async prepare(): Promise<void> {
    const { pomdp, monitor } = this;
    for (let at = 0; at < pomdp.count; at++) {
      pomdp.get(at);
      await monitor.proceed("Listing signals", at / pomdp.count);
    }
    requireTimeToPass(pomdp);
    await this.boundCorners();
    this.meter.work += pomdp.listingWork;
    for (let at = 0; at < pomdp.count; at++) {
      const site = new Site(at, pomdp.get(at), this.cornersAt(pomdp.get(at), at));
      this.upper.sites.push(site);
      for (const top of site.tops)
        if (!isEndless(top)) this.scale = Math.max(this.scale, Math.abs(top));
      for (const { reward } of site.observed.actions)
        this.largestReward = Math.max(this.largestReward, largestSize(reward));
    }
    this.extent = this.scale;
    const branches = this.upper.sites.reduce(
      (most, { observed }) =>
        observed.actions.reduce((own, { seen }) => Math.max(own, seen.next.length), most),
      1,
    );
    this.depth = Math.min(this.depth, FIRST_DEPTH / branches);
  }

  /** What may hang on the tails of readings, which are cut in every step. Neither bound has it yet. */
  get margin(): number {
    const { plan, horizon, discount } = this.pomdp.program;
    if (!plan.evidence.some(({ informative, hasTail }) => informative && hasTail)) return 0;
    const size = this.lower.isTiny ? this.scale : Math.max(this.scale, this.largestReward);
    return RAREST * size * Math.min(horizon, 1 / (1 - (discount < 1 ? discount : MOST_KEPT)));
  }

  /** Whether the first upper bound is finite there. */
  isFiniteAt({ x, belief }: Root): boolean {
    const at = this.pomdp.indexAt(x);
    const corners = this.cornersAt(this.pomdp.at(x), at < 0 ? Infinity : at);
    return belief.every(
      (weight, k) => weight === 0 || !isEndless(Math.max(...corners.map((own) => own[k]))),
    );
  }

  private pointFor({ x, belief }: Root): BeliefPoint {
    const { pomdp, upper, between } = this;
    let at = pomdp.indexAt(x);
    if (at < 0) {
      const observed = pomdp.at(x);
      at = pomdp.count + between.push(x.slice()) - 1;
      upper.sites.push(new Site(at, observed, this.cornersAt(observed, at)));
    }
    return upper.know(upper.sites[at], belief);
  }

  /** Over the roots that the search is working on. */
  protected meanGap(): number {
    const bounds = this.open.map((root) => this.boundsAt(root));
    return bounds.reduce((sum, { lower, upper }) => sum + upper - lower, 0) / bounds.length;
  }

  /** Bounds that can get no nearer and still hold 0 are measured against the largest values after all. */
  private rescale(bounds: Bounds[], isLast: boolean): void {
    if (!hasFarTails(this.pomdp.program) || this.extent === 0) return;
    const size = bounds.reduce((most, { lower, upper }) => Math.max(most, -lower, upper), 0);
    const isZero = isLast && this.isStalled && bounds.every((own) => sizeOf(own) === 0);
    this.scale = isZero ? this.extent : Math.min(this.extent, size / TINY);
    this.lower.isTiny = this.scale < this.extent;
  }

  private get isStalled(): boolean {
    return this.stalled > STALLED.rounds && this.depth < STALLED.depth;
  }

  /** Sets `converged` and `open`, and gives the widest gap as a share of its value. */
  private judge({ tolerance, rough, work }: Goal, isLast: boolean): number {
    const bounds = this.roots.map((root) => this.boundsAt(root));
    this.rescale(bounds, isLast);
    const largest = bounds.reduce((most, own) => Math.max(most, sizeOf(own)), this.largestValue());
    const mayBeRough = rough && (isLast || this.meter.work >= rough.work);
    const verdicts = bounds.map((own, k) => {
      const gap = own.upper - own.lower;
      const size = this.asked[k].isFollower ? largest : sizeOf(own);
      const isClose =
        gap <= ROUNDING * this.scale || meets(tolerance, gap, size, this.scale, isLast);
      // Bounds that lie around 0 are measured against the other values.
      const isNear =
        isClose || (!!rough && gap <= rough.share * (size || 0.1 * Math.min(largest, this.scale)));
      return {
        root: this.roots[k],
        gap,
        size,
        isClose,
        isNear,
        isDone: mayBeRough ? isNear : isClose,
      };
    });
    this.deadline = rough && verdicts.every(({ isNear }) => isNear) ? rough.work : work;
    const open = verdicts.filter(({ isDone }) => !isDone);
    this.converged = open.length === 0;
    this.isRough = this.converged && verdicts.some(({ isClose }) => !isClose);
    const widest = (this.converged ? verdicts : open).reduce((a, b) => (b.gap > a.gap ? b : a));
    this.open = this.converged ? this.roots : open.map(({ root }) => root);
    this.gap = Math.max(widest.gap, ROUNDING * this.scale);
    return widest.gap / (widest.size || largest || 1);
  }

  /** Whether more rounds would help the policy, although the bounds have met. */
  protected isUnsettled(): boolean {
    return false;
  }

  private async cutFiner(halvings: number): Promise<void> {
    const { program, tracking, resolution, count } = this.pomdp;
    const finer = new Pomdp(program, tracking, { ...resolution, halvings });
    for (let at = 0; at < count; at++) {
      for (const action of finer.get(at).actions) action.informed();
      if (await this.monitor.stopped()) return;
    }
    this.meter.work += finer.listingWork;
    this.pomdp = this.lower.pomdp = finer;
    this.upper.resignal(finer, ({ at }) =>
      at < count ? finer.get(at) : finer.at(this.between[at - count]),
    );
  }

  /** Halves the cells if a manager who reads them loses much of the gap. */
  protected async refineCells(met: BeliefPoint[]): Promise<void> {
    const { lower, pomdp } = this;
    const { halvings } = pomdp.resolution;
    if (!pomdp.cuts || halvings === CUTTING.mostHalvings) return;
    const pairs = [...new Set(met.flatMap((point) => point.pairs))].filter(
      (pair) => pair?.round === lower.round,
    );
    // A sample is enough, if it has those that are visited most.
    const stride = Math.ceil(pairs.length / 32);
    let lost = 0;
    pairs
      .sort((a, b) => b!.visits - a!.visits)
      .forEach((pair, k) => {
        if (k >= 8 && k % stride !== 0) return;
        const { point, action, visits } = pair!;
        const { actions, later } = point.site.observed;
        const [informed, seen] = [actions[action].informed(), actions[action].seen].map(
          (branches) => lower.meanAfter(branches, later, point.belief),
        );
        lost += (k >= 8 ? stride : 1) * visits * (informed - seen);
      });
    // The flow fades sooner than a slow process does, so it gives only what one step loses.
    const { criterion, stepDiscount } = pomdp.program;
    const steps = pairs.reduce((sum, pair) => sum + pair!.visits, 0);
    if (criterion === "average") lost /= steps;
    else
      lost *=
        stepDiscount * (stepDiscount < 1 ? Math.max(1, (1 - MOST_KEPT) / (1 - stepDiscount)) : 1);
    const gap = this.meanGap();
    if (lost > CUTTING.share * gap && gap > 1e-7 * this.scale) await this.cutFiner(halvings + 1);
  }

  /** Gives the beliefs that it met. With `isRelative`, the bounds are biases. */
  protected async search(goal: Goal, gap: number, isRelative: boolean): Promise<BeliefPoint[]> {
    const { upper, lower, open, seeds, meter } = this;
    const isWide = this.depth > WIDE.depth && (this.rounds + 1) % WIDE.every === 0;
    upper.precision = 1e-3 * Math.min(gap, gap * this.depth * 1e3);
    const search = new Search(upper, lower, (isWide ? WIDE.depth : this.depth) * gap, isRelative);
    for (const root of open) search.send(root, root.site.width, 1 / open.length);
    for (const seed of seeds) search.send(seed, seed.site.width, ELSEWHERE / seeds.length);
    // A round that took far more than all before it could run far past a goal.
    const limit =
      meter.work + Math.max(5e7, Math.min(0.5 * meter.work, this.deadline - meter.work));
    const isOver = (): boolean => meter.work > limit || this.bytes > goal.bytes;
    await search.flow(isOver, this.monitor);
    if (isWide) return search.met;
    // A round that meets many beliefs must add more of them, since it pays for all.
    const growth =
      search.added / (search.met.length + 1) / (search.met.length > GROWTH.many ? 2 : 1);
    if (isOver() || growth > GROWTH.most) this.depth *= 1.2;
    else if (growth < GROWTH.least)
      this.depth *= growth < GROWTH.none ? 0.3 : growth < GROWTH.least / 2 ? 0.5 : 0.7;
    return search.met;
  }

  private get bytes(): number {
    const { upper, lower, pomdp } = this;
    return upper.bytes + lower.bytes + upper.points.length * (500 + 12 * pomdp.tracking.size);
  }

  private async reshelve(): Promise<void> {
    const { meter, pomdp } = this;
    const { size } = pomdp.tracking;
    const isQuick =
      meter.work > QUICK.work &&
      !this.lower.isTiny &&
      this.gap > QUICK.share * this.scale &&
      pomdp.program.criterion !== "average";
    if (isQuick === this.shelving instanceof QuickShelving) return;
    this.shelving = isQuick
      ? new QuickShelving(await shelfKernels(), size, meter)
      : exactShelving(size, meter);
    this.upper.reshelve(this.shelving);
    this.lower.reshelve(this.shelving);
  }

  /** Works until the goal is met at every root, or its work is spent. `afterRound` may call `learnt`. */
  async solve(
    asked: Root[],
    seeds: Float64Array[],
    goal: Goal,
    afterRound?: () => void,
  ): Promise<BeliefPoint[]> {
    const { upper, lower, monitor, meter } = this;
    this.asked = asked;
    this.open = this.roots = asked.map((root) => this.pointFor(root));
    this.seeds = upper.sites
      .filter(({ observed, at }) => !observed.terminal && at < this.pomdp.count)
      .flatMap((site) => seeds.map((belief) => upper.know(site, belief)));
    await this.begin();
    this.judge(goal, goal.work === 0);
    let isOver = this.rounds > 0 && (this.converged || goal.work === 0);
    while (!isOver) {
      await this.reshelve();
      await this.round(goal);
      const share = this.judge(goal, false);
      lower.prune((at) => upper.sites[at].points.flatMap((point) => (point ? [point.belief] : [])));
      if (this.gap < 0.999 * this.record) [this.record, this.stalled] = [this.gap, 0];
      else this.stalled++;
      const isStopped = await monitor.stopped({
        task: "Solving",
        sweeps: ++this.rounds,
        gap: share,
      });
      isOver = isStopped || this.isStalled || meter.work > goal.work || this.bytes > goal.bytes;
      if (isOver) this.judge(goal, true);
      isOver ||= this.converged && !this.isUnsettled();
      afterRound?.();
    }
    return this.roots;
  }

  policy(): VectorData {
    const { pomdp, lower, shelving } = this;
    const vectors = lower.needed().map(({ at, values, action }) => ({ at, values, action }));
    const kernels = shelving instanceof QuickShelving ? shelving.module : undefined;
    return { resolution: pomdp.resolution, vectors, gain: lower.gain, kernels };
  }

  learnt(): PointBasedProgress {
    const { converged, rounds, record, stalled, depth, meter, pomdp } = this;
    const counters = { converged, rounds, record, stalled, depth, work: meter.work };
    return {
      ...counters,
      halvings: pomdp.resolution.halvings,
      ...savedBounds(this.upper, this.lower),
    };
  }

  /** Bounds that allowed for neither cells nor rules hold only where there are none. */
  canRestore({ actions }: PointBasedProgress): boolean {
    return !!actions || !(this.pomdp.cuts || hasRulesToKeep(this.pomdp.program));
  }

  /** On a solver that is prepared, and has not begun. */
  async restore(progress: PointBasedProgress): Promise<void> {
    if (progress.halvings) await this.cutFiner(progress.halvings);
    restoreBounds(progress, this.upper, this.lower);
    ({
      rounds: this.rounds,
      record: this.record,
      stalled: this.stalled,
      work: this.meter.work,
    } = progress);
    this.depth = progress.depth ?? this.depth;
  }
}
