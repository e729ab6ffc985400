/** Finitely many values, each with a positive probability. */
export interface Outcomes {
  values: number[];
  probabilities: number[];
}

/** For a sum that has no value. The probability is undefined too, since a comparison may hide that the draw is. */
export function undefinedDraw(): Outcomes {
  return { values: [NaN], probabilities: [NaN] };
}

export type Integrand = (draw: number) => number;

/** Where a function of a continuous draw jumps or bends: wherever `signal` crosses a level. */
export interface Bend {
  signal: Integrand;
  /**
   * In increasing order, or every whole number. With none, the signal is an integrand that may turn
   * sharply anywhere, and the cells are refined until they follow it.
   */
  levels: ArrayLike<number> | "whole";
  /** Whether it is looked for in the far tails too. */
  far?: boolean;
}

/** How a continuous draw without a rule, or an endless count, is used. That decides its outcomes. */
export interface Usage {
  bends: Bend[];
  /** The degree in the draw between its bends; Infinity if it is no polynomial. */
  degree: number;
  /** Whether there may be jumps that the bends do not find. */
  rough: boolean;
  /** What the result is, given the draw. The tails are followed while they add to the means of these. */
  results?: Integrand[];
  /** Where the results are next states: a tail is followed while they change, down to this probability. */
  least?: number;
}

export interface Distribution {
  /** What solving sums over. */
  outcomes(usage?: Usage): Outcomes;
  /** What simulation takes for a uniform number in (0, 1). */
  sample(uniform: number): number;
  cdf(x: number): number;
  quantile(p: number): number;
}

/** A distribution whose arguments make no sense. Its one outcome is undefined. */
export class Impossible implements Distribution {
  constructor(
    readonly reason: string,
    readonly code: "bad-distribution" | "probability-sum" = "bad-distribution",
  ) {}

  outcomes(): Outcomes {
    return { values: [NaN], probabilities: [1] };
  }

  sample(): number {
    return NaN;
  }

  cdf(): number {
    return NaN;
  }

  quantile(): number {
    return NaN;
  }
}

/** The choice of a distribution by an undefined condition. */
export const unchosen = new Impossible("no distribution is chosen");
