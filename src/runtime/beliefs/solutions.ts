// The solutions of a POMDP: a table over a grid of beliefs, or α-vectors with an upper bound.
import { near } from "../../base/math/scalar.js";
import { dot } from "../../base/math/vector.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { seenState, type Situation } from "../mdp/situation.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Answer, Bounded, PortableSolution, Solution } from "../solving/solution.js";
import type { TabularSolution } from "../solving/tabular.js";
import { AlphaVectors } from "./alpha-vectors.js";
import type { BeliefMdp } from "./belief-mdp.js";
import { supportOf } from "./kernel.js";
import { isEndless } from "./finite.js";
import type { PointBased } from "./point-based.js";
import type { BeliefPoint } from "./upper-bound.js";
import { visibleSpace } from "./visible.js";

export class GridSolution implements Solution {
  readonly method = "belief grid";
  readonly covers = "belief grid";
  readonly converged: boolean;
  readonly sweeps: number;
  readonly chances: Solution["chances"];
  readonly isMixture?: boolean;
  private visible?: StateSpace;

  constructor(
    readonly program: Program,
    readonly grid: { mdp: BeliefMdp; table: TabularSolution },
  ) {
    this.converged = grid.table.converged;
    this.sweeps = grid.table.sweeps;
    const { chances, isMixture } = grid.table;
    this.chances =
      chances && ((x, weights = program.weights) => chances(grid.mdp.pointOf({ x, weights })));
    this.isMixture = isMixture;
  }

  get space(): StateSpace {
    return (this.visible ??= visibleSpace(this.program));
  }

  decide(x: Point, weights = this.program.weights): number {
    return this.grid.table.decide(this.grid.mdp.pointOf({ x, weights }));
  }

  answer(x: Point, weights = this.program.weights): Answer {
    const { mdp, table } = this.grid;
    return { ...table.answer(mdp.pointOf({ x, weights })), state: seenState(this.program, x) };
  }

  toData(): PortableSolution {
    return { method: this.method, data: this.grid.table.data };
  }
}

/** A situation that the solver was asked about, and the known belief that stands for it. */
export interface SolvedRoot extends Situation {
  point: BeliefPoint;
}

export class PointBasedSolution implements Solution {
  readonly method = "point-based";
  readonly covers = "all beliefs";
  readonly converged: boolean;
  readonly isRough: boolean;
  readonly sweeps: number;
  readonly space: StateSpace;
  readonly vectors: AlphaVectors;
  private readonly roots: Map<Weights, SolvedRoot[]>;

  /** `others` are for asked beliefs that rule out other hypotheses, and so keep other rules. */
  constructor(
    readonly program: Program,
    private readonly solver: PointBased,
    roots: SolvedRoot[],
    private readonly others: PointBasedSolution[] = [],
  ) {
    this.converged = solver.converged && others.every(({ converged }) => converged);
    this.isRough = this.converged && [solver, ...others].some(({ isRough }) => isRough);
    this.sweeps = solver.rounds;
    this.space = solver.pomdp.space;
    this.vectors = new AlphaVectors(solver.pomdp, solver.policy(), solver.meter.work);
    this.roots = new Map(roots.map(({ weights }) => [weights, []]));
    for (const root of roots) this.roots.get(root.weights)!.push(root);
  }

  decide(x: Point, weights = this.program.weights): number {
    return this.vectors.decide(x, weights);
  }

  private bounded(low: number, high: number): Bounded {
    const ends = [low, high].map((end) => (isEndless(end) ? Math.sign(end) * Infinity : end));
    const [lower, upper] = [Math.min(...ends), Math.max(...ends)];
    // A bound that is infinite only says that none was found.
    const value = ends.every(Number.isFinite)
      ? (lower + upper) / 2
      : (ends.find(Number.isFinite) ?? NaN);
    return this.program.sign > 0
      ? { value, lower, upper }
      : { value: 0 - value, lower: 0 - upper, upper: 0 - lower };
  }

  answer(x: Point, weights = this.program.weights): Answer {
    const { program, solver } = this;
    const other = this.others.find(
      (own) => own.solver.pomdp.resolution.support === supportOf(program, weights),
    );
    if (other) return other.answer(x, weights);
    const { pomdp } = solver;
    const [observed, belief] = [pomdp.at(x), pomdp.tracking.project(weights)];
    const state = seenState(program, x);
    if (observed.terminal) {
      const value = program.criterion === "average" ? 0 : dot(observed.terminal, belief);
      return { state, action: null, ...this.bounded(value, value), tied: false, choices: [] };
    }
    const { qValues, best } = this.vectors.choose(pomdp.indexAt(x), observed, belief);
    const root = this.roots.get(weights)?.find((own) => own.x === x);
    const decided = x.slice();
    const choices = observed.actions.map(({ decision }, k) => {
      program.decide(decided, decision);
      const loss = near(qValues[k], qValues[best]) ? 0 : qValues[best] - qValues[k];
      return {
        action: program.show(decided, program.actions),
        loss:
          loss > (this.vectors.data.steep ?? Infinity) ? null : isEndless(loss) ? Infinity : loss,
      };
    });
    const { lower, upper } = root
      ? solver.boundsAt(root.point)
      : solver.boundsNear({ x, belief }, qValues[best]);
    return {
      state,
      action: choices[best].action,
      ...this.bounded(lower - solver.margin, upper + solver.margin),
      tied: choices.filter(({ loss }) => loss === 0).length > 1,
      choices,
    };
  }

  toData(): PortableSolution {
    return { method: this.method, vectors: this.vectors.data };
  }
}
