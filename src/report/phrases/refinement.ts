import type { Refined } from "../../tasks/refine/refine.js";

/** How far a finer model moves the value from the start, or else that of any state. */
export function sizeOfMove({ move, largestMove }: Refined): number {
  return Math.abs(move ?? largestMove ?? 0);
}
