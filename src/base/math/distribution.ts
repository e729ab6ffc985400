/** Finitely many values, each with a positive probability. */
export interface Outcomes {
  values: number[];
  probabilities: number[];
}

/** Where a function of a continuous draw jumps or bends: wherever `signal` crosses a level. */
export interface Bend {
  signal: (draw: number) => number;
  /**
   * In increasing order, or every whole number. With none, the signal is an integrand that may turn
   * sharply anywhere, and the cells are refined until they follow it.
   */
  levels: ArrayLike<number> | "whole";
}

/** How a continuous draw without a rule is used, which decides how it is integrated. */
export interface Usage {
  bends: Bend[];
  /** The degree in the draw between its bends; Infinity if it is no polynomial. */
  degree: number;
  /** Whether there may be jumps that the bends do not find. */
  rough: boolean;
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
