// A POMDP with its observed states listed (Ong et al. 2010). For each of them and each time, it has
// every action's reward in each tracked case, and the signals that can follow.
import type { Point } from "../mdp/definition.js";
import { Discounting } from "../mdp/discounting.js";
import { forEachDecision, meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import type { StateSpace } from "../mdp/state-space.js";
import { Kernels, type Signal } from "./kernel.js";
import type { Tracking } from "./tracking.js";
import { visibleSpace } from "./visible.js";

export interface Branch {
  signal: Signal;
  /** The chance of the visible states that teach nothing. With durations, this or the signal holds the discount. */
  chance: number;
  next: number;
}

export interface Action {
  decision: number;
  /** As maximised. */
  reward: Float64Array;
  /** By tracked case, the mean duration. Only a model with durations has it. */
  duration?: Float64Array;
  branches: Branch[];
}

/** Where the process has ended there are no actions, only the terminal reward. */
export interface ObservedState {
  actions: Action[];
  terminal?: Float64Array;
}

/** One outcome of the factors that teach nothing. */
interface Outcome {
  offset: number;
  chance: number;
}

export class Pomdp {
  readonly space: StateSpace;
  readonly count: number;
  /** By stage. */
  readonly kernels: Kernels[];
  private readonly plain: ((x: Point) => FactorRow)[][];
  private readonly known: ObservedState[] = [];
  private readonly supposing: Program;

  constructor(
    readonly program: Program,
    readonly tracking: Tracking,
  ) {
    this.supposing = program.supposing();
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
    const sink = lasts ? new Discounting(row, discount) : row;
    return (x) => {
      row.clear();
      equations.factors[factor](x, sink);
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

  /** The point of an observed state, with each hidden state at its first value. */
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

  get(index: number): ObservedState {
    return (this.known[index] ??= this.make(this.pointAt(index), true));
  }

  at(x: Point): ObservedState {
    const index = this.indexAt(x);
    return index >= 0 ? this.get(index) : this.make(x.slice(), false);
  }

  /** A formula's mean in each tracked case. */
  private byTracked(x: Point, formula: (point: Point) => number): Float64Array {
    const { beliefs } = this.program;
    const means = new Float64Array(this.tracking.size);
    const supposed = x.slice();
    for (let unseen = 0; unseen < beliefs.size; unseen++) {
      const [tracked, share] = this.tracking.place(unseen);
      if (share === 0) continue;
      beliefs.assign(supposed, unseen);
      means[tracked] += share * formula(supposed);
    }
    return means;
  }

  private make(x: Point, isOnGrid: boolean): ObservedState {
    const { program, supposing, space } = this;
    const stage = program.stages.indexOf(program.stageAt(x));
    const kernels = this.kernels[stage];
    const { reward } = program.definition.objective!;
    const inEachCase = (formula: (point: Point) => number): Float64Array =>
      this.byTracked(x, formula);
    if (x[program.timeSlot] >= program.horizon || stopAt(program, x) >= 0)
      return {
        actions: [],
        terminal: inEachCase((own) => program.sign * terminalReward(supposing, own, reward)),
      };
    const later = program.criterion === "horizon" ? space.size * (x[program.timeSlot] + 1) : 0;
    const actions: Action[] = [];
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
      const duration = program.plan.lasting ? inEachCase(supposing.equations.duration) : undefined;
      actions.push({
        decision,
        reward: inEachCase((own) => program.sign * meanReward(supposing, own, reward)),
        duration,
        branches,
      });
    });
    return { actions };
  }
}
