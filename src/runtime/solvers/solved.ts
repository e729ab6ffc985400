import type { Backup, Choices } from "../engines/backup.js";
import type { ProgressMonitor } from "../context/progress.js";

/** Where to begin, instead of from nothing. */
export interface Start {
  /** Writes the values. */
  guess?: (values: Float64Array) => void;
  /** Under `average`, the gain that goes with those values. */
  gain?: number;
  /** For policy iteration. */
  policy?: Choices;
}

/** Lets a solver that was cut off go on from where it was. */
export interface Checkpoint {
  /** What it last left, once. */
  take<State>(solver: string): State | undefined;
  /** To be called between steps. Now and then the state is asked for, and written down at once. */
  leave(solver: string, state: () => object): void;
}

/** The values that will be shown, given those of the states. Each rises with these. */
export type Asked = (values: Float64Array) => number[];

/** Bounds on the optimum, by state. */
export interface Enclosure {
  lower: Float64Array;
  upper: Float64Array;
}

/** What every solver of an infinite-horizon problem is given. */
export interface Task extends Start {
  backup: Backup;
  tolerance: number;
  monitor: ProgressMonitor;
  checkpoint?: Checkpoint;
  /**
   * These meet the tolerance relative to their own sizes, and only these need be finite. Without
   * it, the tolerance is relative to the largest value, and all must be finite.
   */
  asked?: Asked;
  /** Whether the result is only a guess for another solve, so that ties need no ranking. */
  isRough?: boolean;
  /** Is told of each algorithm that is used. */
  algorithms?: Set<Algorithm>;
}

/** The ways of solving that depend on a structure, which results name where it was found. */
export type Algorithm =
  "strongly connected components" | "shared rows" | "multilevel aggregation" | "branch and bound";

export interface Solved {
  /** The optimal values; under `average`, the relative values. */
  values: Float64Array;
  /** Under `average`: one for all states, or one for each. */
  gains?: number | Float64Array;
  /** The exact optimum, and what the policy earns, lie within these of the values or gains. */
  below: number;
  above: number;
  /** Narrower bounds, where a small value needed them. */
  enclosure?: Enclosure;
  choices: Choices;
  /** The values and the allowance with which the choices were made. */
  basis: Float64Array;
  tie: number;
  /** The greedy policy, if `choices` depart from it to take a reward that it would put off. */
  greedy?: Choices;
  converged: boolean;
  sweeps: number;
}

/** The best policy goes round these states for ever, collecting rewards that have no total. */
export class EndlessLoop extends Error {
  constructor(
    readonly states: number[],
    readonly kind: "gains" | "trapped" | "swings",
    /** Without explicit rows, the choices that go round a loop that gains. */
    readonly choices?: Choices,
  ) {
    super("The total reward does not exist.");
  }
}

export function largestSize(numbers: ArrayLike<number>): number {
  let largest = 0;
  for (let k = 0; k < numbers.length; k++) largest = Math.max(largest, Math.abs(numbers[k]));
  return largest;
}

/** The least size that any of these values can have, if each may be wrong by `width`. */
export function smallestSize(values: number[], width: number): number {
  return values.reduce(
    (smallest, value) => Math.min(smallest, Math.max(0, Math.abs(value) - width)),
    Infinity,
  );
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

/** Adds `share` of what separates `values` from `target`, less `drift`. */
export function moveTowards(
  values: Float64Array,
  target: Float64Array,
  share: number,
  drift = 0,
): void {
  for (let state = 0; state < values.length; state++)
    values[state] += share * (target[state] - values[state] - drift);
}
