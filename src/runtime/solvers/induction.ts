// Backward induction, a step at a time, for the model itself or any problem derived from it. It is
// exact but for rounding and ties, which the bounds add up.
import type { Backup, Choices } from "../engines/backup.js";
import { type Change, scaleOf } from "../engines/change.js";
import { terminalReward } from "../mdp/formulas.js";
import type { StateSpace } from "../mdp/state-space.js";

/** Adds `weight` times each state's terminal reward at the horizon. */
export function addTerminal(
  space: StateSpace,
  reward: number,
  weight: number,
  values: Float64Array,
): void {
  const { program } = space;
  const x = program.point(program.horizon);
  for (let state = 0; state < space.size && program.plan.ends[reward]; state++) {
    space.assign(x, state);
    values[state] += weight * terminalReward(program, x, reward);
  }
}

export class BackwardInduction {
  /** The optimum lies within these of `values`. */
  below = 0;
  above = 0;
  /** The size of the numbers in the last step, and of the largest value so far. */
  scale = 0;
  largest = 0;

  /** `values` are those of `time`, and after a step `later` are those of the time after. */
  constructor(
    public time: number,
    public values: Float64Array,
    public later: Float64Array,
  ) {}

  /** `backup` is that of the time before `time`. */
  step(backup: Backup, choices?: Choices, tie = 0): Change {
    [this.values, this.later] = [this.later, this.values];
    const change = backup.bellman(this.later, this.values, choices, tie);
    this.time--;
    this.scale = scaleOf(change);
    this.largest = Math.max(this.largest, -change.least, change.most, this.scale / 3);
    this.below += backup.rounding * this.scale;
    this.above += backup.rounding * this.scale + 2 * tie;
    return change;
  }
}
