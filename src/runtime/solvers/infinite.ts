// Undiscounted totals that are infinite in some states. A state is worth +∞ if some policy can get
// from it to a loop with a positive gain, and otherwise -∞ if no policy is sure to stop or to come
// to rest. Decisions that risk -∞ are never best elsewhere, so the other states form a problem of
// their own with finite values.
import type { Backup, Choices, Stops } from "../engines/backup.js";
import type { EndlessLoop, Solved, Task } from "./solved.js";

/** The states without a finite total, and the problem that is left without them. */
export interface Split {
  /** By state: ±∞, NaN where the rewards never settle, and 0 where the total is finite. */
  totals: Float64Array;
  /** The problem in which those states are stops that cannot be reached. */
  finite: Backup;
  /** Turns the finite problem's policy into one for all states, in place. */
  complete(choices: Choices): void;
  /** A loop to blame, given a test of whether a set of states holds one that was asked about. */
  blame(isAsked: (set: Uint8Array) => boolean): Promise<EndlessLoop>;
}

export function kindOf(total: number): EndlessLoop["kind"] {
  return total > 0 ? "gains" : total < 0 ? "trapped" : "swings";
}

export function stopsWith({ states, values }: Stops, totals: Float64Array): Stops {
  const byState = new Map(Array.from(states, (state, k) => [state, values[k]]));
  const all = Int32Array.from(totals.keys()).filter((k) => totals[k] !== 0 || byState.has(k));
  return { states: all, values: Float64Array.from(all, (state) => byState.get(state) ?? 0) };
}

/** Solves the finite part. Throws an `EndlessLoop` if a value that was asked for is not in it. */
export async function solveSplit(
  task: Task,
  { totals, finite, complete, blame }: Split,
  solve: (task: Task) => Promise<Solved>,
): Promise<Solved> {
  const merged = (values: Float64Array): Float64Array =>
    values.map((value, state) => (totals[state] === 0 ? value : totals[state]));
  const isAsked = (set: Uint8Array): boolean =>
    !task.asked!(totals.map((total, state) => (set[state] ? total : 0))).every(Number.isFinite);
  if (!task.asked!(totals).every(Number.isFinite)) throw await blame(isAsked);
  const { tolerance, monitor, algorithms } = task;
  const asked = (values: Float64Array): number[] => task.asked!(merged(values));
  const solved = await solve({ backup: finite, tolerance, monitor, asked, algorithms });
  const { values, basis, enclosure, choices } = solved;
  complete(choices);
  return {
    ...solved,
    values: merged(values),
    basis: merged(basis),
    enclosure: enclosure && { lower: merged(enclosure.lower), upper: merged(enclosure.upper) },
  };
}
