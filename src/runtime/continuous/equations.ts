// What the compiler hands over for a model with `within`, besides the equations of any model.
import type { Distribution, Outcomes, Usage } from "../../base/math/distribution.js";
import type { Formula, Point } from "../mdp/definition.js";

/** How generated code integrates over a draw that has no rule. */
export interface Integrator {
  outcomes(distribution: Distribution, usage: Usage): Outcomes;
  /** By slot, where the interpolant's pieces meet. */
  knots: ArrayLike<number>[];
}

/** Next states that share draws. */
export interface ContinuousFactor {
  targets: number[];
  /** Whether each outcome ends with the step's duration. */
  lasts: boolean;
  /** Whether it reads unknowns from the point. */
  mixed: boolean;
  /** How many of its draws are integrated, and about how many joint outcomes the others have. */
  integrated: number;
  outcomes: number;
}

export interface ListingFactor extends ContinuousFactor {
  /** Gives each outcome's probability and then its values. */
  list(x: Point, out: { push(value: number): void }, rule: Integrator): void;
}

/** The post-decision state: some continuous inputs, then some whole ones, and some of the listed slots. */
export interface ContinuousShape {
  continuous: number;
  whole: { low: number; high: number }[];
  reads: number[];
  timed: boolean;
}

export interface ContinuousStep {
  shape: ContinuousShape;
  /** The low and the high end of each continuous action in turn. */
  ends(x: Point, out: Float64Array): void;
  /** Writes the inputs into the point, from `firstInput` on. The factors read no other continuous value. */
  inputs(x: Point): void;
  factors: ListingFactor[];
  /**
   * While the continuous actions lie between `x` and `upper`: the most that `allows` and `sketch` can
   * be, and then the least and the most of each input. NaN is not known.
   */
  enclose(x: Point, upper: Point, out: Float64Array): void;
  /** The objective's reward as maximised, with each draw at its median. */
  sketch: Formula;
  /** The model may jump at a single value of the k-th continuous action, which is a root of one of these. */
  pins: { k: number; signal: Formula }[];
}

export interface ContinuousEquations {
  firstInput: number;
  /** By stage. */
  steps: ContinuousStep[];
  start?: ListingFactor;
  /** The most by which the draws of one step can move the objective's reward. */
  swing: number;
  /** The model jumps or bends where a signal, which reads only that slot, is 0. */
  breaks: { slot: number; isJump: boolean; signal: Formula }[];
}
