// Decides, from the widths of the bounds so far, how value iteration takes its next step: a plain
// sweep, a damped one, an extrapolation, or the evaluation of the greedy policy. The constants here
// change only how soon the bounds meet. They were chosen by trial on the standard models.

/** The rate of convergence is the mean over this many sweeps. */
const WINDOW = 4;
/** The share of a sweep's change that is taken, once periodicity is suspected. */
export const DAMPING = 0.7;
/** Periodicity is suspected if the rate is still above this after so many sweeps. */
const PERIODIC = { rate: 0.95, after: 4 * WINDOW };
/** Sweeps in which what an extrapolation stirred up dies down, before it is judged. */
const SETTLING = 3;
/** The rates at which extrapolation pays, and the share of the rate that it trusts. */
const EXTRAPOLATING = { from: 0.3, to: 0.9, trust: 0.9 };
/** A rate is steady if it moves by less than this share of what it lacks of 1. */
const STEADY = 0.1;
/** Bounds must be narrower than this share of the narrowest so far to count as progress. */
const PROGRESS = 0.99;
/** The rate is watched for this share of what evaluations would cost, before they are chosen. */
const EVIDENCE = 1 / 8;
/** The fewest sweeps after a failed evaluation are this many, doubled for each failure. */
const BACK_OFF = 10;

/**
 * Sweeps between evaluations: what setting one up costs, and beyond which queues and grids gained
 * nothing. They are needless after an evaluation that took the bounds to that share of their width.
 */
const RELAXING = { least: 10, most: 40, needless: 0.25 };

/**
 * An evaluation mends only the decisions next to good ones, and an inexact one leaves noise. Where it
 * took much `work`, sweeps for a part of that time do both jobs, and save most of the evaluations.
 */
export function relaxingSweeps(work: number, sweepCost: number): number {
  return work < sweepCost
    ? 0
    : Math.min(RELAXING.most, Math.ceil(RELAXING.least + work / sweepCost));
}

export class StepControl {
  /** The factor by which a sweep has lately narrowed the bounds. */
  rate = 0;
  /** Whether to go to the value of the greedy policy, instead of sweeping. */
  evaluating = false;
  sinceRecord = 0;
  failures = 0;
  private widths: number[] = [];
  private record = Infinity;
  private sweepUntil = WINDOW;
  private relaxedFrom = -1;
  private relaxedUntil = 0;
  private sweeps = 0;
  private damped = false;
  /** The last extrapolation, and the rate that plain sweeps had before it. */
  private extrapolation?: { sweeps: number; width: number; rate: number };
  private badExtrapolations = 0;
  /** Until this sweep, the rate shows an extrapolation rather than the problem. */
  private disturbedUntil = 0;

  /** `evaluationCost` is what finishing by policy iteration would cost, in sweeps. */
  constructor(
    private readonly evaluationCost: number,
    private readonly mayBePeriodic: boolean,
  ) {}

  note(width: number, goal: number): void {
    if (this.sweeps++ === this.relaxedFrom && width < RELAXING.needless * this.record)
      this.relaxedUntil = this.sweepUntil = this.sweeps;
    this.widths = [...this.widths.slice(-WINDOW), width];
    this.rate = (width / this.widths[0]) ** (1 / Math.max(1, this.widths.length - 1));
    if (width < PROGRESS * this.record) [this.record, this.sinceRecord] = [width, 0];
    else if (this.sweeps >= this.relaxedUntil) this.sinceRecord++;

    if (this.sweeps <= this.disturbedUntil) return;
    const remaining = this.rate < 1 ? Math.log(goal / width) / Math.log(this.rate) : Infinity;
    this.evaluating ||=
      this.sweeps >= Math.max(this.sweepUntil, EVIDENCE * this.evaluationCost) &&
      remaining > this.evaluationCost;
    this.damped ||= this.mayBePeriodic && this.sweeps > PERIODIC.after && this.rate > PERIODIC.rate;
  }

  /** Whether an extrapolation has yet to be judged. */
  get isExtrapolating(): boolean {
    return this.extrapolation !== undefined && this.sweeps < this.extrapolation.sweeps + SETTLING;
  }

  /** Takes this many sweeps before the next evaluation. */
  pause(sweeps: number): void {
    this.evaluating = false;
    this.sweepUntil = this.sweeps + sweeps;
  }

  /** As `pause`, but these sweeps are part of an evaluation's step, and are not expected to narrow the bounds. */
  relax(sweeps: number): void {
    this.pause(sweeps);
    [this.relaxedFrom, this.relaxedUntil] = [this.sweeps, this.sweepUntil];
  }

  /** After an evaluation that failed, and cost this many sweeps. */
  backOff(cost: number): void {
    this.pause(Math.max(cost, BACK_OFF * 2 ** ++this.failures));
    [this.record, this.sinceRecord] = [Infinity, 0];
  }

  /**
   * The share of the last sweep's change to take. Once the bounds narrow by a steady factor ρ, the
   * changes still to come add up to about 1 / (1 - ρ) of it. Extrapolation goes on while it pays.
   */
  step(): number {
    if (this.damped) return DAMPING;
    const { widths, extrapolation, sweeps } = this;
    const [before, last, width] = widths.slice(-3);
    if (this.evaluating || this.badExtrapolations > 1 || widths.length <= WINDOW) return 1;
    const ratio = width / last;
    const rate = Math.min(Math.max(ratio, EXTRAPOLATING.from), EXTRAPOLATING.to);
    if (extrapolation) {
      if (sweeps < extrapolation.sweeps + SETTLING) return 1;
      this.extrapolation = undefined;
      if (!(width < extrapolation.width * extrapolation.rate ** SETTLING)) {
        this.badExtrapolations++;
        return 1;
      }
    } else if (rate !== ratio || !(Math.abs(ratio - last / before) < STEADY * (1 - ratio)))
      return 1;
    this.extrapolation = { sweeps, width, rate: Math.max(rate, extrapolation?.rate ?? 0) };
    this.disturbedUntil = sweeps + WINDOW + SETTLING;
    return 1 / (1 - EXTRAPOLATING.trust * rate);
  }
}
