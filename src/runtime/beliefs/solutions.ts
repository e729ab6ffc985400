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
import { AlphaVectors, firstBest } from "./alpha-vectors.js";
import type { BeliefMdp } from "./belief-mdp.js";
import type { PointBased } from "./point-based.js";
import { visibleSpace } from "./visible.js";

export class GridSolution implements Solution {
  readonly method = "belief grid";
  readonly covers = "belief grid";
  readonly converged: boolean;
  readonly sweeps: number;
  readonly chances: Solution["chances"];
  readonly tossesOnce?: boolean;
  private visible?: StateSpace;

  constructor(
    readonly program: Program,
    readonly grid: { mdp: BeliefMdp; table: TabularSolution },
  ) {
    this.converged = grid.table.converged;
    this.sweeps = grid.table.sweeps;
    const { chances, tossesOnce } = grid.table;
    this.chances =
      chances && ((x, weights = program.weights) => chances(grid.mdp.pointOf({ x, weights })));
    this.tossesOnce = tossesOnce;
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

/** The solver's own bounds, as maximised, in a situation that it was asked about. */
export interface RootBounds extends Situation {
  lower: number;
  upper: number;
}

export class PointBasedSolution implements Solution {
  readonly method = "point-based";
  readonly covers = "all beliefs";
  readonly converged: boolean;
  readonly sweeps: number;
  readonly space: StateSpace;
  readonly vectors: AlphaVectors;
  private readonly roots: Map<Weights, RootBounds[]>;

  constructor(
    readonly program: Program,
    private readonly solver: PointBased,
    roots: RootBounds[],
  ) {
    this.converged = solver.converged;
    this.sweeps = solver.rounds;
    this.space = solver.pomdp.space;
    const byState = solver.vectors.map((own) => own.map(({ values }) => values));
    this.vectors = new AlphaVectors(solver.pomdp, byState, solver.work);
    this.roots = new Map(roots.map(({ weights }) => [weights, []]));
    for (const root of roots) this.roots.get(root.weights)!.push(root);
  }

  decide(x: Point, weights = this.program.weights): number {
    return this.vectors.decide(x, weights);
  }

  private bounded(low: number, high: number): Bounded {
    const [value, lower, upper] = [(low + high) / 2, Math.min(low, high), Math.max(low, high)];
    return this.program.sign > 0
      ? { value, lower, upper }
      : { value: 0 - value, lower: 0 - upper, upper: 0 - lower };
  }

  answer(x: Point, weights = this.program.weights): Answer {
    const { program, solver } = this;
    const [observed, belief] = [solver.pomdp.at(x), solver.pomdp.tracking.project(weights)];
    const state = seenState(program, x);
    if (observed.terminal) {
      const value = dot(observed.terminal, belief);
      return { state, action: null, ...this.bounded(value, value), tied: false, choices: [] };
    }
    const qValues = this.vectors.qValues(observed, belief);
    const best = firstBest(qValues);
    const root = this.roots.get(weights)?.find((own) => own.x === x);
    const decided = x.slice();
    const choices = observed.actions.map(({ decision }, k) => {
      program.decide(decided, decision);
      return {
        action: program.show(decided, program.actions),
        loss: near(qValues[k], qValues[best]) ? 0 : qValues[best] - qValues[k],
      };
    });
    return {
      state,
      action: choices[best].action,
      ...this.bounded(
        root?.lower ?? qValues[best],
        root?.upper ?? solver.upperAt(observed, belief),
      ),
      tied: choices.filter(({ loss }) => loss === 0).length > 1,
      choices,
    };
  }

  toData(): PortableSolution {
    return { method: this.method, vectors: this.vectors.byState };
  }
}
