// What solving gives, by whichever method.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { AlphaVectors, VectorData } from "../beliefs/alpha-vectors.js";
import type { BeliefMdp } from "../beliefs/belief-mdp.js";
import type { PortableCounts } from "../counting/solution.js";
import type { ContinuousData } from "../continuous/adapt.js";
import type { ContinuousSolution } from "../continuous/solution.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Chances } from "./randomised-policy.js";
import type { SolutionData, TabularSolution } from "./tabular.js";

export interface Bounded {
  value: number;
  lower: number;
  upper: number;
  /** Where it is only estimated, and the bounds are NaN. */
  error?: number;
}

/** The bounds, or for want of them the estimated error either way. */
export function rangeOf(bounded: Bounded): Bounded {
  const { value, error } = bounded;
  return error === undefined
    ? bounded
    : { value, lower: value - error, upper: value + error, error };
}

export interface Answer<State = Witness, Action = Witness> extends Bounded {
  state: State;
  /** Null at a stop, and at the horizon. */
  action: Action | null;
  /** Whether another decision is as good. */
  tied: boolean;
  /**
   * Every allowed decision, in declared order. The loss is null where it lowers the long run itself.
   * Under `subject to` there are no losses, and `action` is the likeliest decision.
   */
  choices: { action: Action; loss: number | null; probability?: number }[];
}

/** All that another thread needs to decide as a solution does. */
export type PortableSolution =
  | { method: "dynamic programming" | "belief grid"; data: SolutionData }
  | { method: "counting"; counts: PortableCounts }
  | { method: "collocation"; data: ContinuousData }
  | { method: "point-based"; vectors: VectorData };

/** Where a method is given no `weights`, it takes those that the solution was made for. */
export interface Solution {
  readonly program: Program;
  readonly method: PortableSolution["method"];
  /** What the bounds are about: the planning problem, the grid of beliefs, or all beliefs. */
  readonly covers: "fixed weights" | "belief grid" | "all beliefs";
  readonly converged: boolean;
  /** Whether it ended, as by default it may with beliefs, once its bounds were within 1%. */
  readonly isRough?: boolean;
  readonly sweeps: number;
  /** The states that are seen. */
  readonly space: StateSpace;
  /** The values are held in one of four forms: by state, by state and belief, as α-vectors, or on a mesh. */
  readonly table?: TabularSolution;
  readonly grid?: { mdp: BeliefMdp; table: TabularSolution };
  readonly vectors?: AlphaVectors;
  /** A solution for counts has none of those. This is what it took, in the seconds of the cost model. */
  readonly work?: number;
  readonly continuous?: ContinuousSolution;
  /** The best decision at a point where the process goes on. */
  decide(x: Point, weights?: Weights): number;
  /** Under `subject to`, all that it may decide there. One toss may settle a whole run. */
  readonly chances?: (x: Point, weights?: Weights) => Chances;
  readonly isMixture?: boolean | undefined;
  answer(x: Point, weights?: Weights): Answer;
  toData(): PortableSolution;
}

/** Its table, which may have the beliefs among its states. */
export function anyTableOf({ table, grid }: Solution): TabularSolution | undefined {
  return table ?? grid?.table;
}
