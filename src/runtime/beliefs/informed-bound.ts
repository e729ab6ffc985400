// The first upper bound: what each decision is worth in each case, to a manager who learns the case one
// step late. This is the fast informed bound (Hauskrecht 2000), iterated down from full information.
import type { ProgressMonitor } from "../context/progress.js";
import { boundOn, ENDLESS, FiniteProcess, isContracting, isEndless } from "./finite.js";
import type { Action, Branches, ObservedState, Pomdp } from "./pomdp.js";
import type { Meter } from "./shelf.js";

/** Sweeps end once they gain less than this share of the values' range, or have taken this many nanoseconds. */
const SWEEPS = { gain: 1e-3, work: 1e8, most: 200 };

/** With more decisions than this, bounds are combined by their values and not decision by decision. */
export const MOST_BY_DECISION = 16;

/** Visits each entry of some branches: its case before, its next observed state and case, and its chance. */
export function forEachEntry(
  { signals, chances, next }: Branches,
  visit: (from: number, branch: number, to: number, chance: number) => void,
): void {
  const { start, from, to, chance } = signals.flat;
  for (let branch = 0; branch < next.length; branch++) {
    const signal = Math.floor(branch / chances.length);
    const other = chances[branch % chances.length];
    for (let k = start[signal]; k < start[signal + 1]; k++)
      visit(from[k], branch, to[k], other * chance[k]);
  }
}

/** By case, the entries that lead from it, as pairs of a state and a chance. `stateOf` numbers a branch's first. */
export function rowsOf(
  branches: Branches,
  size: number,
  stateOf: (branch: number) => number,
): number[][] {
  const rows = Array.from({ length: size }, (): number[] => []);
  forEachEntry(branches, (from, branch, to, chance) =>
    rows[from].push(stateOf(branch) + to, chance),
  );
  return rows;
}

/** The branches for a manager who sees everything, and so has no use for readings. */
function unread(branches: Branches): Branches {
  const { signals, chances, next } = branches;
  const run = signals.count / signals.unread.count;
  const kept = next.filter((_, branch) => Math.floor(branch / chances.length) % run === 0);
  return { signals: signals.unread, chances, next: kept };
}

/** By observed state and case, the optimum of a manager who sees everything. */
async function fullyInformed(
  pomdp: Pomdp,
  meter: Meter,
  monitor: ProgressMonitor,
): Promise<Float64Array> {
  const { program, count } = pomdp;
  const { size } = pomdp.tracking;
  const process = new FiniteProcess(program, count * size);
  for (let at = 0; at < count; at++) {
    const { actions, terminal } = pomdp.get(at);
    const rows = actions
      .map(({ seen }) => unread(seen))
      .map((own) => rowsOf(own, size, (branch) => own.next[branch] * size));
    for (let tracked = 0; tracked < size; tracked++) {
      if (terminal) {
        process.stop(terminal[tracked]);
        continue;
      }
      actions.forEach(({ reward }, action) => {
        const row = rows[action][tracked];
        for (let k = 0; k < row.length; k += 2) process.put(row[k], row[k + 1]);
        process.pair(reward[tracked]);
      });
      process.endState();
    }
    await monitor.proceed("Bounding", at / count);
  }
  return boundOn(await process.solve(1e-10, meter, monitor), 1);
}

/** The most that any run can earn under a discount. */
function ceilingOf(pomdp: Pomdp): number {
  let most = -Infinity;
  for (let at = 0; at < pomdp.count; at++) {
    const { actions, terminal = [] } = pomdp.get(at);
    for (const value of terminal) most = Math.max(most, value);
    for (const { reward } of actions)
      for (const value of reward) most = Math.max(most, value / (1 - pomdp.program.discount));
  }
  return most;
}

export class InformedBound {
  /** Whether a certain case leads only to certain ones, so that these bounds are the values there. */
  isExact = true;
  /** By observed state and then by decision, the bound in each case. Where the process has ended, there is one. */
  private readonly bounds: Float64Array[][] = [];
  /** By observed state, the greatest of those. */
  private readonly tops: Float64Array[] = [];
  private readonly rooms: Float64Array[];

  constructor(
    private readonly pomdp: Pomdp,
    private readonly meter: Meter,
  ) {
    this.rooms = [0, 1].map(() => new Float64Array(pomdp.tracking.size));
  }

  at(index: number): Float64Array[] {
    return this.bounds[index];
  }

  /** One step ahead of the bounds so far. */
  ahead({ actions, terminal, later }: ObservedState): Float64Array[] {
    return terminal ? [terminal] : actions.map((action) => this.backedUp(action, later));
  }

  private backedUp(action: Action, later: number): Float64Array {
    const { signals, chances, next } = action.informed();
    const { stepDiscount } = this.pomdp.program;
    const values = action.reward.slice();
    const [own, most] = this.rooms;
    const { spreads } = signals;
    if (spreads) this.isExact = false;
    for (let branch = 0; branch < next.length; branch++) {
      if (next[branch] < 0) continue;
      const signal = Math.floor(branch / chances.length);
      const weight = stepDiscount * chances[branch % chances.length];
      const options = this.bounds[later + next[branch]];
      // Where the case before and the signal settle the case after, knowing it late is as good as knowing it.
      if (!spreads || !options || options.length > MOST_BY_DECISION) {
        signals.back(signal, this.tops[later + next[branch]], weight, values);
        continue;
      }
      most.fill(-Infinity);
      for (const option of options) {
        signals.back(signal, option, weight, own.fill(0));
        for (let k = 0; k < own.length; k++) if (own[k] > most[k]) most[k] = own[k];
      }
      for (let k = 0; k < own.length; k++) values[k] += most[k];
    }
    this.meter.work +=
      100 +
      2 *
        signals.backCost *
        chances.length *
        (spreads && this.bounds[later]?.length <= MOST_BY_DECISION ? this.bounds[later].length : 1);
    return values;
  }

  /** Gives the most by which a bound fell. */
  private renew(at: number): number {
    const before = this.bounds[at];
    const bounds = this.ahead(this.pomdp.get(at));
    const top = new Float64Array(bounds[0].length).fill(-Infinity);
    let fall = 0;
    bounds.forEach((values, action) => {
      for (let k = 0; k < top.length; k++) {
        if (isEndless(values[k])) values[k] = Math.sign(values[k]) * ENDLESS;
        if (before) fall = Math.max(fall, before[action][k] - values[k]);
        top[k] = Math.max(top[k], values[k]);
      }
    });
    [this.bounds[at], this.tops[at]] = [bounds, top];
    return before ? fall : Infinity;
  }

  async find(monitor: ProgressMonitor): Promise<void> {
    const { pomdp, meter } = this;
    const { program, count } = pomdp;
    const { size } = pomdp.tracking;
    const hasHorizon = program.criterion === "horizon";
    if (!hasHorizon) {
      const hasLevels = (_: unknown, at: number): boolean =>
        pomdp.get(at).actions.some(({ seen }) => seen.signals.unread.levels.length > 1);
      const values =
        isContracting(program) && Array.from({ length: count }, hasLevels).includes(true)
          ? new Float64Array(count * size).fill(ceilingOf(pomdp))
          : await fullyInformed(pomdp, meter, monitor);
      for (let at = 0; at < count; at++)
        this.tops[at] = values.subarray(at * size, (at + 1) * size);
    }
    const limit = meter.work + SWEEPS.work;
    for (let sweep = 0, first = 0; sweep < SWEEPS.most && meter.work < limit; sweep++) {
      let fall = 0;
      for (let at = count - 1; at >= 0; at--) {
        fall = Math.max(fall, this.renew(at));
        if (sweep === 0) await monitor.proceed("Bounding", 1 - at / count);
      }
      if (sweep === 1) first = fall;
      if (hasHorizon || this.isExact) return;
      if (fall <= SWEEPS.gain * first + 1e-12 || (await monitor.stopped())) return;
    }
  }
}
