// Decides, from the widths of the bounds so far, how value iteration takes its next step.

const WINDOW = 4;
/** The share of a sweep's change that is taken, once periodicity is suspected. */
export const DAMPING = 0.7;
/** Sweeps in which what a long step stirred up dies down, before it is judged. */
const SETTLING = 3;
/** The rates at which long steps are worth taking. */
const STRIDING = { from: 0.3, to: 0.9 };

export class Pace {
  /** The factor by which a sweep has lately narrowed the bounds. */
  rate = 0;
  /** Whether to go to the value of the greedy policy, instead of sweeping. */
  jumping = false;
  sinceRecord = 0;
  failures = 0;
  private widths: number[] = [];
  private record = Infinity;
  private restUntil = WINDOW;
  private sweeps = 0;
  private damped = false;
  /** The last long step, and the rate that plain sweeps had before it. */
  private stride?: { sweeps: number; width: number; rate: number };
  private badStrides = 0;
  /** Until this sweep, the rate shows a long step rather than the problem. */
  private disturbedUntil = 0;

  /** `jumpCost` is what finishing by jumps would cost, in sweeps. */
  constructor(
    private readonly jumpCost: number,
    private readonly mayBePeriodic: boolean,
  ) {}

  note(width: number, goal: number): void {
    this.sweeps++;
    this.widths = [...this.widths.slice(-WINDOW), width];
    this.rate = (width / this.widths[0]) ** (1 / Math.max(1, this.widths.length - 1));
    if (width < 0.99 * this.record) [this.record, this.sinceRecord] = [width, 0];
    else this.sinceRecord++;

    if (this.sweeps <= this.disturbedUntil) return;
    const remaining = this.rate < 1 ? Math.log(goal / width) / Math.log(this.rate) : Infinity;
    // The first sweeps say little about the rate, so dearer jumps wait for more evidence.
    this.jumping ||=
      this.sweeps >= Math.max(this.restUntil, this.jumpCost / 8) && remaining > this.jumpCost;
    this.damped ||= this.mayBePeriodic && this.sweeps > 4 * WINDOW && this.rate > 0.95;
  }

  /** Sweeps for a while before the next jump. */
  pause(sweeps: number): void {
    this.jumping = false;
    this.restUntil = this.sweeps + sweeps;
  }

  /** After a jump that failed, and cost this many sweeps. */
  rest(cost: number): void {
    this.pause(Math.max(cost, 10 * 2 ** ++this.failures));
    [this.record, this.sinceRecord] = [Infinity, 0];
  }

  /**
   * The share of the last sweep's change to take. Once the bounds narrow by a steady factor ρ, the
   * changes still to come add up to about 1 / (1 - ρ) of it. Such long steps go on while they pay.
   */
  step(): number {
    if (this.damped) return DAMPING;
    const { widths, stride, sweeps } = this;
    const [before, last, width] = widths.slice(-3);
    if (this.jumping || this.badStrides > 1 || widths.length <= WINDOW) return 1;
    const ratio = width / last;
    const rate = Math.min(Math.max(ratio, STRIDING.from), STRIDING.to);
    if (stride) {
      if (sweeps < stride.sweeps + SETTLING) return 1;
      this.stride = undefined;
      if (!(width < stride.width * stride.rate ** SETTLING)) {
        this.badStrides++;
        return 1;
      }
    } else if (rate !== ratio || !(Math.abs(ratio - last / before) < 0.1 * (1 - ratio))) return 1;
    this.stride = { sweeps, width, rate: Math.max(rate, stride?.rate ?? 0) };
    this.disturbedUntil = sweeps + WINDOW + SETTLING;
    return 1 / (1 - 0.9 * rate);
  }
}
