// Modified policy iteration (Puterman and Shin 1978): between two sweeps over all decisions, some
// cheaper ones under the greedy policy alone. They only move the values, and prove nothing. The
// constants were chosen by trial on the inventory problems and the two duck stocks.
import type { ProgressMonitor } from "../context/progress.js";
import type { Backup, Choices, Relaxation } from "../engines/backup.js";
import type { Change } from "../engines/change.js";
import { moveTowards } from "./solved.js";
import { StepControl } from "./step-control.js";

/** A sweep under a policy must cost less than this share of a whole one. */
const WORTHWHILE = 0.6;
/** The first policy is followed until its change has shrunk to this share. */
const FIRST_SHRINKING = 0.2;
/** A policy was good enough to follow further if the next whole sweep's change is within this many times its own. */
const STILL_GOOD = 4;
/** A round may cost this many whole sweeps at first, and twice as many after each good policy. */
const FIRST_BUDGET = 1.5;
/** A last round aims for this share of what is needed, since another whole sweep costs more than a miss saves. */
const MARGIN = 0.6;
/** Past its target, a round stops waiting for an extrapolation once a sweep leaves this share of the change. */
const SPENT = 0.8;
/** Rounds that may leave the bounds no narrower, as they can where a policy is periodic or has several gains. */
const MOST_SETBACKS = 3;
/** From a cold start, greedy policies are poor until the change has shrunk to this share of the first. */
const SETTLED = 0.125;
/** Where a round this long shows that so many sweeps are still to come, a Krylov method needs fewer. */
const SLOW = { round: 16, toCome: 120 };

/** All that one round hands to the next. */
export interface Rounds {
  shrinking: number;
  budget: number;
  setbacks: number;
  isSlow: boolean;
  /** The span of a sweep's change below which rounds begin. */
  from?: number;
  /** The spans of the change in the last whole sweep, and in the last under its policy. */
  whole: number;
  reached: number;
  control: StepControl;
}

function sweeping(chain: Backup, [values, out]: Float64Array[]): Relaxation {
  return {
    floor: 0,
    sweep: () => chain.bellman(values, out),
    step(share, drift) {
      if (share === 1) [values, out] = [out, values];
      else moveTowards(values, out, share, drift);
    },
    finish: () => [values, out],
  };
}

export class PolicySweeps {
  readonly rounds: Rounds;
  private readonly chain?: Backup;

  constructor(
    private readonly backup: Backup,
    private readonly choices: Choices,
    private readonly keepsConstants: boolean,
    average: boolean,
    isWarm: boolean,
  ) {
    // A policy that has rows of its own is evaluated on those.
    if (backup.productShare < WORTHWHILE && !backup.rowsUnder) this.chain = backup.under?.(choices);
    this.rounds = {
      shrinking: FIRST_SHRINKING,
      budget: FIRST_BUDGET,
      setbacks: 0,
      isSlow: false,
      from: isWarm ? Infinity : undefined,
      whole: Infinity,
      reached: 0,
      control: new StepControl(Infinity, average),
    };
  }

  /** Whether the next whole sweep should be followed by a round. */
  get isDue(): boolean {
    const { isSlow, setbacks, from } = this.rounds;
    return !!this.chain && !isSlow && setbacks < MOST_SETBACKS && from === Infinity;
  }

  /** After a whole sweep that no round follows. */
  note(span: number): void {
    const { rounds } = this;
    rounds.from ??= SETTLED * span;
    if (span < rounds.from) rounds.from = Infinity;
  }

  /** The span that the next whole sweep's change will have, if the policy is the best. */
  get expected(): number {
    return this.rounds.reached * this.rounds.control.rate;
  }

  resume({ control, ...rest }: Rounds): void {
    Object.assign(this.rounds, rest);
    Object.assign(this.rounds.control, control);
  }

  /** `change` is the last whole sweep's, and `needed` the span to end with. Gives the values and the spare vector. */
  async follow(
    vectors: Float64Array[],
    change: Change,
    needed: number,
    monitor: ProgressMonitor,
  ): Promise<Float64Array[]> {
    const { rounds, backup } = this;
    const { control } = rounds;
    const span = change.high - change.low;
    const relaxation =
      (this.keepsConstants && backup.correcting?.(this.choices, vectors, change)) ||
      sweeping(this.chain!, vectors);
    const goal = MARGIN * needed;
    if (!(span < rounds.whole)) rounds.setbacks++;
    else if (span <= STILL_GOOD * rounds.reached) {
      rounds.shrinking **= 2;
      rounds.budget *= 2;
    }
    rounds.whole = span;
    const target = Math.max(goal, span * rounds.shrinking, span * relaxation.floor);
    for (let count = 1; !(await monitor.stopped()); count++) {
      const { low, high } = relaxation.sweep();
      const isSpent = high - low > SPENT * rounds.reached && high - low < target;
      control.note((rounds.reached = high - low), goal);
      relaxation.step(control.step(), this.keepsConstants ? (low + high) / 2 : 0);
      const cost = count * backup.productShare;
      const toCome =
        (count * Math.log(rounds.reached / goal)) / Math.max(0, Math.log(span / rounds.reached));
      rounds.isSlow = count >= SLOW.round && toCome > SLOW.toCome;
      if (!isSpent && control.isExtrapolating && cost < 2 * rounds.budget && this.expected > goal)
        continue;
      if (rounds.isSlow || cost >= rounds.budget || !(this.expected > target)) break;
    }
    return relaxation.finish();
  }
}
