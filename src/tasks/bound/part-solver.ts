// Solves one part for any payoff, by modified policy iteration or backward induction. Whatever values
// v it ends with, v + max(Tv − v) / (1 − discount) bounds the optimum from above, and under `average`
// max(Tv − v) does. A state without a pair can only be met once the process has stopped, and is worth 0.
import { STOPPED } from "../../runtime/engines/backup.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import type { Table } from "./tables.js";

const FOLLOWED = 25;
const MOST_SWEEPS = { improving: 400, following: 3000 };
/** Under `average`, the share of a step that is taken, against periodicity. */
const DAMPING = 0.9;

export class PartSolver {
  /** Multiply-adds so far. */
  work = 0;
  /** By time, and otherwise one. These bound the optimum; under `average` they are relative to `gain`. */
  values: Float64Array[];
  gain = 0;
  private readonly isFinite: boolean;
  private readonly discount: number;
  private readonly policies: Int32Array[];
  private shares: Float64Array;
  /** For each row of the drifting states, a number for each combination of the steered ones. */
  private readonly ahead: Float64Array;

  constructor(
    readonly table: Table,
    private readonly program: Program,
    private readonly start: Float64Array,
    last: Float64Array,
  ) {
    [this.isFinite, this.discount] = [program.criterion === "horizon", program.discount];
    const times = this.isFinite ? program.horizon : 1;
    this.values = Array.from({ length: times }, () => new Float64Array(table.size));
    if (this.isFinite) this.values.push(last);
    this.policies = Array.from({ length: times }, () => new Int32Array(table.size));
    this.ahead = new Float64Array(table.drift.rows.count * table.steer.size);
    this.shares = start.slice();
  }

  /** Between values of all states and `ahead`, one way or the other. */
  private drift(vector: Float64Array, isBackwards: boolean): void {
    const { ahead } = this;
    const { count, start, next, probability } = this.table.drift.rows;
    const width = this.table.steer.size;
    (isBackwards ? ahead : vector).fill(0);
    for (let row = 0; row < count; row++) {
      for (let entry = start[row]; entry < start[row + 1]; entry++) {
        const [here, there, chance] = [row * width, next[entry] * width, probability[entry]];
        if (isBackwards)
          for (let k = 0; k < width; k++) ahead[here + k] += chance * vector[there + k];
        else for (let k = 0; k < width; k++) vector[there + k] += chance * ahead[here + k];
      }
    }
    this.work += start[count] * width;
  }

  /** With `improves`, over every pair, which updates the policy; otherwise under the policy. */
  private sweep(
    payoff: Float64Array,
    values: Float64Array,
    out: Float64Array,
    time: number,
    improves: boolean,
  ): void {
    const { size, choices, driftRow, steerRow, steer } = this.table;
    const { start, next, probability } = steer.rows;
    const { ahead, discount } = this;
    const policy = this.policies[time];
    this.drift(values, true);
    let work = 0;
    for (let state = 0; state < size; state++) {
      const offset = driftRow[state] * steer.size;
      const first = improves ? state * choices.length : policy[state];
      const end = improves ? first + choices.length : first === STOPPED ? first : first + 1;
      let best = -Infinity;
      if (improves) policy[state] = STOPPED;
      for (let pair = first; pair < end; pair++) {
        const row = steerRow[pair];
        if (row < 0 || (improves && this.isFinite && (choices[pair - first].time ?? time) !== time))
          continue;
        let mean = 0;
        for (let k = start[row]; k < start[row + 1]; k++)
          mean += probability[k] * ahead[offset + next[k]];
        work += start[row + 1] - start[row] + 4;
        const qValue = payoff[pair] + discount * mean;
        if (qValue > best) {
          best = qValue;
          policy[state] = pair;
        }
      }
      out[state] = policy[state] === STOPPED ? discount * values[state] : best;
    }
    this.work += work;
  }

  private push(mass: Float64Array, out: Float64Array, policy: Int32Array): void {
    const { size, driftRow, steerRow, steer } = this.table;
    const { start, next, probability } = steer.rows;
    const { ahead } = this;
    ahead.fill(0);
    for (let state = 0; state < size; state++) {
      if (policy[state] === STOPPED || mass[state] === 0) continue;
      const [row, offset, amount] = [
        steerRow[policy[state]],
        driftRow[state] * steer.size,
        mass[state],
      ];
      for (let k = start[row]; k < start[row + 1]; k++)
        ahead[offset + next[k]] += amount * probability[k];
      this.work += start[row + 1] - start[row] + 4;
    }
    this.drift(out, false);
  }

  /** Until Tv − v varies by no more than `precision`, or it is told to stop. */
  async solve(payoff: Float64Array, precision: number, monitor: ProgressMonitor): Promise<void> {
    const { values, discount } = this;
    if (this.isFinite) {
      for (let time = this.policies.length - 1; time >= 0; time--)
        this.sweep(payoff, values[time + 1], values[time], time, true);
      return;
    }
    const [own, out] = [values[0], new Float64Array(this.table.size)];
    const step = discount < 1 ? 1 : DAMPING;
    for (let sweeps = 1; ; sweeps++) {
      this.sweep(payoff, own, out, 0, true);
      let [least, most] = [Infinity, -Infinity];
      for (let state = 0; state < own.length; state++) {
        least = Math.min(least, out[state] - own[state]);
        most = Math.max(most, out[state] - own[state]);
      }
      if (
        most - least <= precision ||
        sweeps === MOST_SWEEPS.improving ||
        (await monitor.stopped())
      ) {
        this.gain = most;
        if (discount < 1) own.set(out.map((value) => value + (discount * most) / (1 - discount)));
        return;
      }
      for (let followed = 0; followed < FOLLOWED * Math.min(sweeps, 4); followed++) {
        for (let state = 0; state < own.length; state++)
          own[state] += step * (out[state] - own[state]);
        this.sweep(payoff, own, out, 0, false);
      }
    }
  }

  /** Visits each pair that the policy takes with its discounted share of steps, and gives the states' chances at the horizon. */
  follow(
    precision: number,
    visit: (pair: number, share: number) => void,
  ): Float64Array | undefined {
    const { discount, start, policies } = this;
    const visitAll = (policy: Int32Array, mass: Float64Array, weight: number): void =>
      policy.forEach(
        (pair, state) => pair !== STOPPED && mass[state] > 0 && visit(pair, weight * mass[state]),
      );
    let [mass, after]: Float64Array[] = [
      (this.isFinite ? start : this.shares).slice(),
      start.slice(),
    ];
    if (this.isFinite) {
      policies.forEach((policy, time) => {
        visitAll(policy, mass, discount ** time / stepsCounted(this.program));
        this.push(mass, after, policy);
        [mass, after] = [after, mass];
      });
      return mass;
    }
    const step = discount < 1 ? discount : DAMPING;
    for (
      let sweeps = 0, change = 1;
      change > precision * (1 - step) && sweeps < MOST_SWEEPS.following;
      sweeps++
    ) {
      this.push(mass, after, policies[0]);
      const rest = discount < 1 ? start : mass;
      change = 0;
      for (let state = 0; state < mass.length; state++) {
        after[state] = step * after[state] + (1 - step) * rest[state];
        change += Math.abs(after[state] - mass[state]);
      }
      [mass, after] = [after, mass];
    }
    visitAll(policies[0], (this.shares = mass), 1);
    return undefined;
  }
}

/** What a reward of 1 in every step from `time` on is worth. Under `average` that is 1. */
export function stepsCounted({ criterion, discount, horizon }: Program, time = 0): number {
  if (criterion === "average") return 1;
  return discount === 1 ? horizon - time : (1 - discount ** (horizon - time)) / (1 - discount);
}
