// How a policy stores one decision.

/** The code and the choice of a state in which nothing is decided. */
export const STOPPED = -1;
/** In place of a decision: the policy has none for this belief until it is prepared for it. */
export const UNPLANNED = -2;

/** In place of a decision's number, where a continuous action lies between its members: the point holds it. */
export const AS_SET = 0.5;

/** Packs a decision with whether another is as good. Saved solutions and the kernels use the same packing. */
export function codeOf(decision: number, isTied = false): number {
  return decision < 0 ? STOPPED : 2 * decision + Number(isTied);
}

/** Gives -1 for `STOPPED`. */
export function decisionIn(code: number): number {
  return code >> 1;
}

export function isTiedIn(code: number): boolean {
  return code % 2 === 1;
}
