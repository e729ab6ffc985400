// What the compiler hands over where one action can be searched: see `compiler/plan/concave.ts`.
import type { Formula, Point } from "./definition.js";

/** The post-decision states lie on lines, along which the action moves one place for each of its values. */
export interface ConcavePlan {
  /** The action's slot, and the other slots that the transition reads. Each of their combinations has a line. */
  action: number;
  context: number[];
  /** The places on a line, and the shift of the states whose first value of the action leads to its first place. */
  length: number;
  leastShift: number;
}

/** The reward, with the sign that solvers maximise, is `before` plus `after`. */
export interface ConcaveEquations {
  /** What the state adds to the action, to give the post-decision state. */
  shift: Formula;
  /** As a function of the action's value. */
  before(x: Point): (value: number) => number;
  /** It reads only what the transition does. */
  after: Formula;
  /** For the action's values from that in `x` to `last`: 0 if none is allowed, and 1 if all are and `before` is finite and concave. */
  shape(x: Point, last: number): number;
}
