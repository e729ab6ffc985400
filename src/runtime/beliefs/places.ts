// The visible side of a problem with beliefs, made explicit: for each visible state and time, each
// decision's reward in every tracked case, and the signals that can follow.
import type { Point, Sink } from "../mdp/definition.js";
import { forEachDecision, meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import type { StateSpace } from "../mdp/state-space.js";
import { visibleSpace } from "./gridded.js";
import { Kernels, type Signal } from "./kernel.js";
import type { Tracking } from "./tracking.js";

export interface Branch {
  signal: Signal;
  /** The chance of the visible states that teach nothing. With durations, this or the signal holds the discount. */
  chance: number;
  next: number;
}

export interface Move {
  decision: number;
  /** As maximised. */
  reward: Float64Array;
  /** By tracked case, the mean duration. Only a model with durations has it. */
  duration?: Float64Array;
  branches: Branch[];
}

/** Where the process has ended there are no moves, only the terminal reward. */
export interface Place {
  moves: Move[];
  terminal?: Float64Array;
}

/** One outcome of the factors that teach nothing. */
interface Outcome {
  offset: number;
  chance: number;
}

export class Places {
  readonly space: StateSpace;
  readonly count: number;
  /** By stage. */
  readonly kernels: Kernels[];
  private readonly plain: ((x: Point) => FactorRow)[][];
  private readonly known: Place[] = [];

  constructor(
    readonly program: Program,
    readonly tracking: Tracking,
  ) {
    this.space = visibleSpace(program);
    this.count = this.space.size * (program.criterion === "horizon" ? program.horizon + 1 : 1);
    this.kernels = program.stages.map(
      (_, stage) => new Kernels(program, tracking, stage, { discounts: program.plan.lasting }),
    );
    this.plain = this.kernels.map((kernels, stage) =>
      program.plan.factors.flatMap((factor, k) =>
        (factor.stage ?? 0) !== stage || kernels.replaces(factor) ? [] : [this.rowsOf(k)],
      ),
    );
  }

  private rowsOf(factor: number): (x: Point) => FactorRow {
    const { plan, equations, slots, discount } = this.program;
    const { targets, lasts } = plan.factors[factor];
    const row = new FactorRow(
      targets.map((slot) => slots[slot]),
      targets.map((slot) => this.space.strides[slot]),
    );
    const discounted: Sink = {
      add: (probability, value) => discounted.addAll(probability, [value]),
      addAll: (probability, values) => row.addAll(probability * discount ** values.at(-1)!, values),
    };
    return (x) => {
      row.clear();
      equations.factors[factor](x, lasts ? discounted : row);
      return row;
    };
  }

  private plainOutcomes(x: Point, stage: number): Outcome[] {
    let outcomes = [{ offset: 0, chance: 1 }];
    for (const rowAt of this.plain[stage]) {
      const row = rowAt(x);
      outcomes = outcomes.flatMap(({ offset, chance }) =>
        Array.from({ length: row.count }, (_, k) => ({
          offset: offset + row.offset(k),
          chance: chance * row.weight[k],
        })),
      );
    }
    return outcomes;
  }

  /** The point of a place, with each hidden state at its first value. */
  pointAt(index: number): Point {
    const x = this.program.point(Math.floor(index / this.space.size));
    this.space.assign(x, index % this.space.size);
    return x;
  }

  /** -1 between grid points. */
  indexAt(given: Point): number {
    const x = given.slice();
    for (const slot of this.program.beliefs.cases.hidden)
      x[slot] = this.program.slots[slot].domain.at(0);
    const state = this.space.indexAt(x);
    return state < 0 ? -1 : state + this.space.size * x[this.program.timeSlot];
  }

  get(index: number): Place {
    return (this.known[index] ??= this.make(this.pointAt(index), true));
  }

  at(x: Point): Place {
    const index = this.indexAt(x);
    return index >= 0 ? this.get(index) : this.make(x.slice(), false);
  }

  private make(x: Point, isOnGrid: boolean): Place {
    const { program, tracking, space } = this;
    const stage = program.stages.indexOf(program.stageAt(x));
    const kernels = this.kernels[stage];
    const { reward } = program.definition.objective!;
    const inEachCase = (formula: () => number): Float64Array =>
      new Float64Array(tracking.size).map((_, tracked) => {
        program.beliefs.weights = tracking.expand(tracking.certainty(tracked));
        return formula();
      });
    if (x[program.timeSlot] >= program.horizon || stopAt(program, x) >= 0)
      return {
        moves: [],
        terminal: inEachCase(() => program.sign * terminalReward(program, x, reward)),
      };
    const later = program.criterion === "horizon" ? space.size * (x[program.timeSlot] + 1) : 0;
    const moves: Move[] = [];
    forEachDecision(program, x, (decision) => {
      const others = this.plainOutcomes(x, stage);
      const branches = kernels.at(x, isOnGrid)!.flatMap((signal) => {
        const moved = kernels.moved.reduce(
          (sum, slot) =>
            sum +
            space.strides[slot] *
              program.slots[slot].domain.position(signal.values[kernels.seen.indexOf(slot)]),
          0,
        );
        return others.map(({ offset, chance }) => ({
          signal,
          chance,
          next: later + space.indexOf(moved + offset),
        }));
      });
      const duration = program.plan.lasting
        ? inEachCase(() => program.equations.duration(x))
        : undefined;
      moves.push({
        decision,
        reward: inEachCase(() => program.sign * meanReward(program, x, reward)),
        duration,
        branches,
      });
    });
    return { moves };
  }
}
