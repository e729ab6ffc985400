import type { Backup, Choices } from "../engines/backup.js";
import type { Watch } from "../watch.js";

/** What every solver of an endless problem is given. */
export interface Task {
  backup: Backup;
  tolerance: number;
  watch: Watch;
}

export interface Solved {
  /** The optimal values; under `average`, the relative values. */
  values: Float64Array;
  /** Under `average`: one for all states, or one for each. */
  gains?: number | Float64Array;
  /** The exact optimum, and what the policy earns, lie within these of the values or gains. */
  below: number;
  above: number;
  choices: Choices;
  /** The values and the allowance with which the choices were made. */
  basis: Float64Array;
  tie: number;
  converged: boolean;
  sweeps: number;
}

/** The best policy goes round these states for ever, collecting rewards that have no total. */
export class EndlessLoop extends Error {
  constructor(
    readonly states: number[],
    readonly kind: "gains" | "trapped" | "swings",
  ) {
    super("The total reward does not exist.");
  }
}

export function largestSize(numbers: ArrayLike<number>): number {
  let largest = 0;
  for (let k = 0; k < numbers.length; k++) largest = Math.max(largest, Math.abs(numbers[k]));
  return largest;
}

/** The least and greatest of `after - before`, and of `after`. */
export interface Change {
  low: number;
  high: number;
  least: number;
  most: number;
  /** The largest size of `before` plus that of `after`, at most: what rounding error scales with. */
  scale: number;
}

export function changeOf(before: Float64Array, after: Float64Array): Change {
  let [low, high, least, most] = [Infinity, -Infinity, Infinity, -Infinity];
  for (let state = 0; state < after.length; state++) {
    const value = after[state];
    const change = value - before[state];
    if (change < low) low = change;
    if (change > high) high = change;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return { low, high, least, most, scale: 2 * Math.max(-least, most) + Math.max(-low, high) };
}

/**
 * Whether bounds this far apart meet the tolerance. Values are taken to be all 0, and measured
 * against the largest reward, only once the bounds have closed in on 0 far more than was asked.
 */
export function meets(
  tolerance: number,
  width: number,
  largestValue: number,
  largestReward: number,
  isFinal: boolean,
): boolean {
  if (width <= tolerance * largestValue) return Number.isFinite(width);
  return largestValue <= width && width <= tolerance * largestReward * (isFinal ? 1 : 1e-3);
}
