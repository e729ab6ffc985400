import type { Stops } from "./backup.js";
import type { Arena } from "./factored/arena.js";
import type { RowSweeper } from "./rows/sweeper.js";
import type { Rows } from "./row-store.js";

/** State `s` has the pairs of a state and a decision from `pairStart[s]` up to `pairStart[s + 1]`. */
export interface SparseMdp {
  size: number;
  pairStart: Int32Array;
  /** By pair. */
  decision: Int32Array;
  reward: Float64Array;
  row: Int32Array;
  rows: Rows;
  longestRow: number;
  /** Exactly the states that have no pair. */
  stops: Stops;
  /** By pair, where it is not always 1: the mean duration, and what an average is taken over. */
  duration?: Float64Array;
  divisor?: Float64Array;
  /** By constraint and pair, the limited reward, with the sign that solvers maximise. */
  limited?: Float64Array[];
  /** For a large model, the memory in which kernels can read those of its arrays that it `holds`. */
  arena?: Arena;
  sweeper?: RowSweeper;
}

/** By pair, what a step collects on one `CHANNEL`. */
export function channelOf(mdp: SparseMdp, channel: number): Float64Array {
  const own = [mdp.reward, mdp.duration, mdp.divisor ?? mdp.duration, ...(mdp.limited ?? [])][
    channel
  ];
  return own ?? new Float64Array(mdp.row.length).fill(1);
}

/** A bound on the relative rounding error of one row's sum. */
export function roundingOf({ longestRow }: SparseMdp): number {
  return (longestRow + 4) * Number.EPSILON;
}
