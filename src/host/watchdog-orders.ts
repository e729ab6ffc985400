/** Positions of the words that are set to 1 at Ctrl-C, and when the watch is over. */
export const SIGNS = { interrupted: 0, closed: 1 };
/** `closed` is this while the thread breaks the work off. An answer begun then would be broken off too. */
export const BREAKING = 2;

/** What the watchdog shares with its thread. Times are those of `Date.now`. */
export interface Orders {
  deadline: number;
  signs: Int32Array;
  /** Work is not broken off before this time. */
  spareUntil: BigInt64Array;
}
