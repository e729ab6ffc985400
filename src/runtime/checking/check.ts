// Bounds say nothing of the error of a grid or a rule, so a result is also checked by simulating its
// policy on the model as written. The test is sequential: a first look settles most results, and one
// that seems off gets longer looks. It fails only if the runs differ both from the result and from
// runs of the discretised model on the same draws. That second comparison is what keeps a rare
// event, a slow start or a run that was cut from being taken for the grid's fault.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { Program } from "../mdp/program.js";
import type { SimulatedPolicy } from "../simulation/statistics.js";
import type { Estimate } from "../simulation/summary.js";
import type { Discretisation } from "./discretisations.js";
import type { Follower } from "./followers.js";
import {
  difference,
  earned,
  heldShares,
  LEAST_RUNS,
  margin,
  sampleOf,
  sizeOf,
  stoppedShare,
} from "./sample.js";
import { type Bounded, rangeOf } from "../solving/solution.js";
import { NEGLIGIBLE, type Run, type Setting, type Starts, Walker } from "./walker.js";

/** A result may be off by this share of the size of the rewards collected. */
export const ALLOWED = 0.05;
const MOST_STEPS = 0.5;
/** An event that is due this many times in a sample is absent from one sample in a thousand. */
const MISSED = 7;
/**
 * Work is counted in estimated nanoseconds, so that no result depends on the clock. The first look
 * is what the benchmark's sow and sweep rows can spare.
 */
export const FIRST_LOOK = 1e7;
const GROWTH = 4;
/** In this many first looks, runs that agree with a result must also be sharp. */
const PATIENT_LOOKS = 2;
const LAST_LOOK = FIRST_LOOK * GROWTH ** 4;
/** Steps for each stage: in the first look's runs under `average`, and in any run at the least. */
const LENGTH = { average: 250, least: 50 };
/** Bayes' rule costs about this many steps for each case of the unseen, as timed on models with two and four cases. */
const FILTERING = 6;

/** What a result says that a policy earns from somewhere. */
export interface Claim {
  starts: Starts;
  /** The state, if it is not the model's start. */
  from?: Witness;
  /** By measure. */
  values: Bounded[];
  /** The size of the first measure's rewards is taken to be at least this. */
  leastSize?: number;
}

export interface Subject extends Setting {
  discretisations: Discretisation[];
  /** Whether some noise gets the benefit of the doubt, as it may when a like model has had the full check. */
  isBrief?: boolean;
  /** Present if the values come from collocation, whose errors no run on a grid would show. `swing` is what one rare event can do. */
  collocated?: { swing: number };
  /** Without an objective, the steps that the totals are over. */
  steps?: number;
}

export interface AsWritten extends Estimate {
  runs: number;
  /** In the longest run. */
  steps: number;
  held: SimulatedPolicy["held"];
  /** How the policy decided between the points of its grids. */
  reading: Follower["reading"];
  /** Whether runs were still going after their last step. */
  cutShort: boolean;
  from?: Witness;
}

export interface Failure {
  /** The measure that is off, if one is. */
  measure?: number;
  /** By how much, as a share of the size of its rewards. */
  share: number;
  culprits: Discretisation[];
  /** The share of runs that a `stop when` ended, as written and as discretised. */
  stopped: [number, number];
  /** The grids' ends that hold their state in most steps. */
  held: { name: string; end: "low" | "high"; share: number }[];
}

export interface Verdict {
  claim: Claim;
  /** Of the first measure. */
  asWritten: AsWritten;
  /** By measure. */
  estimates: Estimate[];
  /** Whether the runs lie within what is allowed. If not, and nothing failed, they were too few to tell. */
  agrees: boolean;
  failure?: Failure;
}

/** One sample of the model as written, set against the claim. */
interface Look {
  runs: Run[];
  length: number;
  verdict: Verdict;
  /** By measure: how far the mean lies from the claim's bounds, and the size of the rewards. */
  gaps: number[];
  sizes: number[];
  held: Failure["held"];
}

/** The steps after which a run has ended or no longer counts; infinite if that is not known. */
function fullLength({ world, measures, steps }: Subject): number {
  if (steps !== undefined || world.criterion === "horizon") return steps ?? world.horizon;
  const discount = Math.max(...measures.map((measure) => measure.discount));
  return discount < 1 && !world.plan.semiMarkov
    ? Math.ceil(Math.log(NEGLIGIBLE) / Math.log(discount)) + 1
    : Infinity;
}

function stepCost({ manager, world, learns }: Setting, follower: Follower): number {
  const filters = manager.plan.beliefs && (learns || manager.beliefs.cases.hidden.length > 0);
  return world.plan.stepCost * (filters ? 1 + FILTERING * manager.beliefs.size : 1) + follower.cost;
}

function mayBeCut({ criterion, definition }: Program): boolean {
  return criterion !== "horizon" && definition.objective !== undefined;
}

class Checker {
  constructor(
    private readonly subject: Subject,
    private readonly claim: Claim,
    private readonly monitor: ProgressMonitor,
  ) {}

  private walker(follower: Follower, chosen: Discretisation[]): Walker {
    return new Walker(this.subject, this.claim.starts, follower.deciderFor, chosen);
  }

  /** More work goes into longer runs as well as more, since some errors take long to show. */
  private lengthFor(follower: Follower, work: number, round: number): number {
    const { subject } = this;
    const { criterion, stages } = subject.world;
    if (!mayBeCut(subject.world)) return fullLength(subject);
    const wanted =
      criterion === "average" ? LENGTH.average * stages.length * 2 ** round : fullLength(subject);
    const affordable = Math.floor(work / stepCost(subject, follower) / LEAST_RUNS);
    return Math.min(wanted, Math.max(affordable, LENGTH.least * stages.length));
  }

  private canAfford(follower: Follower, length: number, work: number): boolean {
    return LEAST_RUNS * length * stepCost(this.subject, follower) <= work;
  }

  private async look(
    follower: Follower,
    length: number,
    work: number,
    monitor?: ProgressMonitor,
  ): Promise<Look> {
    const { subject, claim } = this;
    const walker = this.walker(follower, []);
    const runs = await sampleOf(
      walker,
      length,
      { steps: work / stepCost(subject, follower) },
      monitor,
    );
    const estimates = claim.values.map((_, k) => earned(runs, k));
    const gaps = claim.values.map(({ lower, upper }, k) =>
      Math.max(0, lower - estimates[k].mean, estimates[k].mean - upper),
    );
    const sizes = claim.values.map(({ lower, upper }, k) =>
      Math.max(sizeOf(runs, k), -lower, upper, k === 0 ? (claim.leastSize ?? 0) : 0),
    );
    const shares = heldShares(subject.world, walker);
    const held = Object.entries(shares).flatMap(([name, own]) =>
      own.low + own.high > MOST_STEPS
        ? [{ name, end: own.low >= own.high ? "low" : "high", share: own.low + own.high } as const]
        : [],
    );
    const asWritten = {
      ...estimates[0],
      runs: runs[0].isCertain ? 1 : runs.length,
      steps: runs.reduce((most, { steps }) => Math.max(most, steps), 0),
      held: shares,
      reading: follower.reading,
      cutShort: runs.some(({ isCut }) => isCut),
      from: claim.from,
    };
    const agrees = held.length === 0 && gaps.every((gap, k) => gap <= ALLOWED * sizes[k]);
    return { runs, length, gaps, sizes, held, verdict: { claim, asWritten, estimates, agrees } };
  }

  /** The measures that are off by more than is allowed and noise explains. */
  private offIn({ runs, gaps, sizes, verdict }: Look): number[] {
    return [...gaps.keys()].filter(
      (k) => gaps[k] - margin(verdict.estimates[k], runs.length) > ALLOWED * sizes[k],
    );
  }

  /** Whether a look bears the claim out well enough to stop. The later the look, the more noise it may have. */
  private isSettled({ runs, gaps, sizes, held, verdict }: Look, round: number): boolean {
    const isWithin = (errors: number, allowed: number): boolean =>
      gaps.every((gap, k) => gap + errors * verdict.estimates[k].se <= allowed * sizes[k]);
    if (round >= PATIENT_LOOKS) return verdict.agrees;
    // Runs that all earn the same by chance may only have missed a rare event.
    const isBlind = !runs[0].isCertain && verdict.asWritten.se === 0;
    if (isBlind || held.length > 0) return false;
    if (this.subject.isBrief) return isWithin(-2, ALLOWED) && isWithin(1, 4 * ALLOWED);
    return verdict.agrees && isWithin(PATIENT_LOOKS - round, 2 * ALLOWED);
  }

  /** Each discretisation is tried alone. Those that move the result about as far as any are at fault. */
  private async culpritsOf(
    follower: Follower,
    look: Look,
    measure: number,
  ): Promise<Discretisation[]> {
    const all = this.subject.discretisations;
    if (all.length === 1) return all;
    const runs = Math.max(LEAST_RUNS, Math.ceil((2 * look.runs.length) / all.length));
    const written = look.runs.slice(0, runs);
    const moves: number[] = [];
    for (const one of all) {
      const own = await sampleOf(
        this.walker(follower, [one]),
        look.length,
        { runs: written.length },
        this.monitor,
      );
      const { mean, se } = difference(own, written, measure);
      moves.push(Math.max(0, Math.abs(mean) - 2 * se));
    }
    const most = Math.max(...moves);
    return all.filter((_, k) => moves[k] >= most / 2);
  }

  /** Looks until the claim is borne out or contradicted, or the work is spent. */
  private async test(follower: Follower, first: number, last: number): Promise<Look | undefined> {
    const { subject, claim, monitor } = this;
    for (let round = 0, work = first; ; round++, work *= GROWTH) {
      const length = this.lengthFor(follower, work, round);
      if (round === 0 && !this.canAfford(follower, length, last)) return undefined;
      // The first look is brief, and is made even if the time is up.
      const look = await this.look(follower, length, work, round > 0 ? monitor : undefined);
      const { runs, gaps, sizes, held, verdict } = look;
      if (!verdict.estimates.every(({ mean }) => Number.isFinite(mean))) return undefined;
      const isLast = work * GROWTH > last;
      if (this.isSettled(look, round)) return look;
      const off = this.offIn(look);
      if (off.length === 0 && held.length === 0 && isLast) return look;
      if ((off.length === 0 && held.length === 0) || (round < PATIENT_LOOKS && !isLast)) continue;

      // Runs that were cut, or are too short for an average, may differ through no fault of the result.
      const isWhole = !verdict.asWritten.cutShort && subject.world.criterion !== "average";
      const unseen = runs[0].isCertain
        ? 0
        : (MISSED * (subject.collocated?.swing ?? 0)) / runs.length;
      if (subject.collocated && isLast && isWhole && gaps[off[0]] > unseen) {
        const [measure] = off;
        const culprits = subject.discretisations.filter(({ kind }) => kind === "rule");
        const share = gaps[measure] / sizes[measure];
        verdict.failure = { measure, share, culprits, stopped: [0, 0], held };
        return look;
      }
      const walker = this.walker(follower, subject.discretisations);
      const rounded = await sampleOf(walker, length, { runs: runs.length }, monitor);
      const moves = off.map((k) => {
        const move = difference(rounded, runs, k);
        const toward = Math.sign(claim.values[k].value - verdict.estimates[k].mean) * move.mean;
        return { k, beyond: toward - (ALLOWED / 2) * sizes[k], noise: margin(move, runs.length) };
      });
      const measure = moves.find(({ beyond, noise }) => beyond > noise)?.k;
      if (measure !== undefined || held.length > 0) {
        verdict.failure = {
          measure,
          share: measure === undefined ? 0 : gaps[measure] / sizes[measure],
          culprits: measure === undefined ? [] : await this.culpritsOf(follower, look, measure),
          stopped: [stoppedShare(runs), stoppedShare(rounded)],
          held,
        };
        return look;
      }
      // The last look is the dearest, and is kept for a difference that has begun to show.
      const mayShow = gaps[off[0]] > (unseen * work) / last;
      if (subject.collocated && isWhole && !isLast && mayShow) continue;
      if (isLast || (work * GROWTH ** 2 > last && moves.every(({ beyond }) => beyond <= 0)))
        return look;
    }
  }

  async verdict(
    [quick, careful]: Follower[],
    first: number,
    last: number,
  ): Promise<Verdict | undefined> {
    const look = quick && (await this.test(quick, first, last));
    const failure = look?.verdict.failure;
    if (!failure || !careful) return look?.verdict;

    // The table may be a poor guide between its points, where `--at` and `simulate` look ahead.
    const isAverage = this.subject.world.criterion === "average";
    const length = isAverage
      ? Math.min(look.length, this.lengthFor(careful, last, 2))
      : look.length;
    if (!this.canAfford(careful, Math.min(length, look.verdict.asWritten.steps), last))
      return look.verdict;
    const work = Math.min(
      last / GROWTH,
      look.runs.length * length * stepCost(this.subject, careful),
    );
    const second = await this.look(careful, length, work, this.monitor);
    const { verdict, held, runs, gaps, sizes } = second;
    const { measure } = failure;
    if (measure === undefined) return held.length > 0 ? look.verdict : verdict;
    if (this.offIn(second).includes(measure))
      return { ...verdict, failure: { ...failure, share: gaps[measure] / sizes[measure], held } };
    const [own, other] = [verdict, look.verdict].map(({ estimates }) => estimates[measure]);
    const isBetter = verdict.agrees || Math.abs(own.mean - other.mean) > margin(own, runs.length);
    return isBetter && held.length === 0 ? verdict : look.verdict;
  }
}

/**
 * Gives a verdict for each claim. None if the work allows no useful runs.
 * `work` is that of the first look, which the claims share.
 */
export async function checkClaims(
  subject: Subject,
  claims: Claim[],
  followers: Follower[],
  work: number,
  monitor: ProgressMonitor,
): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  const last = Math.max(LAST_LOOK, GROWTH * work);
  for (const claim of claims) {
    const checker = new Checker(subject, { ...claim, values: claim.values.map(rangeOf) }, monitor);
    const verdict = await checker.verdict(followers, work / claims.length, last / claims.length);
    if (!verdict) break;
    verdicts.push({ ...verdict, claim });
  }
  return verdicts;
}
