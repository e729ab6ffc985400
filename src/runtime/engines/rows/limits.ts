// What a kernel for rows can do. The cost model reads this too, without writing a kernel.
import { meanDecisions } from "../../mdp/decisions.js";
import type { StateSpace } from "../../mdp/state-space.js";

/** Equal next states are found by going through the row so far, which suits only short rows. */
export const MOST_KERNEL_OUTCOMES = 64;
/** Beyond either, one decision's code is repeated in a loop. */
export const MOST_UNROLLED = { decisions: 64, entries: 600 };
/** A batch has room for all the entries of at least one state. */
export const MOST_ENTRIES = 2 ** 21;
/** A kernel's rows are not looked up if their mean length is at most this. */
export const SHORT_ROW = 4;
/** The kernel tries every decision, each about this many times quicker than JavaScript makes a pair. */
const MOST_TRIED_FOR_A_PAIR = 50;

export function mayHaveKernel(space: StateSpace): boolean {
  const { equations, definition, decisionCount } = space.program;
  return (
    equations.circuit !== undefined &&
    definition.source !== undefined &&
    decisionCount <= MOST_ENTRIES &&
    decisionCount <= MOST_TRIED_FOR_A_PAIR * meanDecisions(space)
  );
}
