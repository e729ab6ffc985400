// A POMDP with its observed states listed (Ong et al. 2010). For each of them and each time, it has
// every action's reward in each tracked case, and the signals that can follow.
import type { Point } from "../mdp/definition.js";
import { Discounting } from "../mdp/discounting.js";
import {
  forEachDecision,
  meanDivisor,
  meanReward,
  stopAt,
  terminalReward,
} from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import type { StateSpace } from "../mdp/state-space.js";
import { Kernels } from "./kernel.js";
import type { Signals } from "./signals.js";
import type { Tracking } from "./tracking.js";
import { visibleSpace } from "./visible.js";

/** What can follow a decision. A branch is a signal with one of the moves that teach nothing. */
export interface Branches {
  signals: Signals;
  /** By move. With durations, these or the signals hold the discount. */
  chances: number[];
  /** By branch, which is `signal * chances.length + move`: the next visible state; -1 if there is none. */
  next: Int32Array;
}

export interface Action {
  decision: number;
  /** By tracked case, as maximised. */
  reward: Float64Array;
  /** By tracked case, the mean duration and what an average is taken over, where they are not always 1. */
  duration?: Float64Array;
  divisor?: Float64Array;
  /** For a manager who reads a continuous observation by its cell. */
  seen: Branches;
  /** For one who is told at least as much as the exact reading tells. */
  informed(): Branches;
}

/** Where the process has ended there are no actions, only the terminal reward. */
export interface ObservedState {
  actions: Action[];
  terminal?: Float64Array;
  /** Added to a next visible state, it gives the number of the observed state. */
  later: number;
}

/** What the kernels depend on, besides the model. */
export interface Resolution {
  /** How many times the cells of continuous observations are halved. */
  halvings: number;
  /** As `supportOf` gives it. */
  support: string;
}

/** The outcomes of the factors that teach nothing. */
interface Moves {
  offsets: number[];
  chances: number[];
}

/** A decision is compared with so many before it, to share the work on those that lead on alike. */
const MOST_COMPARED = 32;

function areAlike(a: Branches, b: Branches): boolean {
  return (
    a.signals === b.signals &&
    a.next.length === b.next.length &&
    a.next.every((state, branch) => state === b.next[branch]) &&
    a.chances.every((chance, move) => chance === b.chances[move])
  );
}

export class Pomdp {
  readonly space: StateSpace;
  readonly count: number;
  /** By stage. */
  readonly kernels: Kernels[];
  private readonly informed: Kernels[] = [];
  private readonly plain: ((x: Point) => FactorRow)[][];
  private readonly known: ObservedState[] = [];
  /** By visible state, where a step does not depend on the time. */
  private readonly actions: Action[][] = [];
  private readonly supposing: Program;
  /** By case that the plan weighs: its tracked case, its share of that, and the values of `unseenSlots`. */
  private readonly cases: { tracked: number; share: number; values: number[] }[] = [];
  private readonly unseenSlots: number[];

  constructor(
    readonly program: Program,
    readonly tracking: Tracking,
    readonly resolution: Resolution = { halvings: 0, support: "" },
  ) {
    this.supposing = program.supposing();
    this.space = visibleSpace(program);
    this.count = this.space.size * (program.criterion === "horizon" ? program.horizon + 1 : 1);
    this.kernels = program.stages.map((_, stage) => this.kernelsOf(stage, false));
    this.plain = this.kernels.map((kernels, stage) =>
      program.plan.factors.flatMap((factor, k) =>
        (factor.stage ?? 0) !== stage || kernels.replaces(factor) ? [] : [this.rowsOf(k)],
      ),
    );
    const { beliefs, unknowns } = program;
    this.unseenSlots = [...beliefs.cases.hidden, ...unknowns];
    const x = program.point();
    for (let unseen = 0; unseen < beliefs.size; unseen++) {
      const [tracked, share] = tracking.place(unseen);
      beliefs.assign(x, unseen);
      if (share > 0)
        this.cases.push({ tracked, share, values: this.unseenSlots.map((slot) => x[slot]) });
    }
  }

  /** Whether a plan reads some continuous observation by cells. */
  get cuts(): boolean {
    return this.kernels.some(({ cuts }) => cuts);
  }

  /** The nanoseconds that listing its signals should have taken so far. */
  get listingWork(): number {
    return [...this.kernels, ...this.informed].reduce(
      (sum, kernels) => sum + (kernels?.work ?? 0),
      0,
    );
  }

  private kernelsOf(stage: number, isInformed: boolean): Kernels {
    const { program, tracking, resolution } = this;
    const options = {
      discounts: program.plan.semiMarkov,
      halvings: resolution.halvings,
      isInformed,
    };
    return new Kernels(program, tracking, stage, { ...options, mayUseLevels: true });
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

  private movesAt(x: Point, stage: number): Moves {
    let moves: Moves = { offsets: [0], chances: [1] };
    for (const rowAt of this.plain[stage]) {
      const [row, before] = [rowAt(x), moves];
      moves = { offsets: [], chances: [] };
      before.offsets.forEach((offset, move) => {
        for (let k = 0; k < row.count; k++) {
          moves.offsets.push(offset + row.offset(k));
          moves.chances.push(before.chances[move] * row.weight[k]);
        }
      });
    }
    return moves;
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
    return (this.known[index] ??= this.make(this.pointAt(index), index % this.space.size));
  }

  at(x: Point): ObservedState {
    const index = this.indexAt(x);
    return index >= 0 ? this.get(index) : this.make(x.slice(), -1);
  }

  /** A formula's mean in each tracked case. */
  private byTracked(x: Point, formula: (point: Point) => number): Float64Array {
    const { unseenSlots } = this;
    const means = new Float64Array(this.tracking.size);
    const supposed = x.slice();
    for (const { tracked, share, values } of this.cases) {
      for (let k = 0; k < values.length; k++) supposed[unseenSlots[k]] = values[k];
      means[tracked] += share * formula(supposed);
    }
    return means;
  }

  private branchesOf(
    kernels: Kernels,
    x: Point,
    { offsets, chances }: Moves,
    keep: boolean,
  ): Branches {
    const { program, space } = this;
    const signals = kernels.at(x, keep, undefined, this.resolution.support)!;
    const next = new Int32Array(signals.count * offsets.length);
    const positions = kernels.moved.map((slot) => kernels.seen.indexOf(slot));
    for (let signal = 0; signal < signals.count; signal++) {
      let moved = 0;
      kernels.moved.forEach((slot, k) => {
        moved +=
          space.strides[slot] *
          program.slots[slot].domain.position(signals.value(signal, positions[k]));
      });
      for (let move = 0; move < offsets.length; move++)
        next[signal * offsets.length + move] = space.indexOf(moved + offsets[move]);
    }
    return { signals, chances, next };
  }

  private actionAt(x: Point, decision: number, isOnGrid: boolean, earlier: Action[]): Action {
    const { program, supposing } = this;
    const { plan, criterion, sign, definition } = program;
    const { reward, per } = definition.objective!;
    const stage = program.stages.indexOf(program.stageAt(x));
    const moves = this.movesAt(x, stage);
    const own = this.branchesOf(this.kernels[stage], x, moves, isOnGrid);
    const twin = earlier.slice(-MOST_COMPARED).find(({ seen }) => areAlike(seen, own));
    const seen = twin?.seen ?? own;
    const isRatio = criterion === "average" && (plan.semiMarkov || per !== undefined);
    const point = this.kernels[stage].cuts ? x.slice() : undefined;
    let informed = point ? undefined : seen;
    const informing = (): Kernels => (this.informed[stage] ??= this.kernelsOf(stage, true));
    return {
      decision,
      reward: this.byTracked(x, (own) => sign * meanReward(supposing, own, reward)),
      duration: plan.semiMarkov ? this.byTracked(x, supposing.equations.duration) : undefined,
      divisor: isRatio ? this.byTracked(x, (own) => meanDivisor(supposing, own)) : undefined,
      seen,
      informed:
        twin?.informed ??
        (() => (informed ??= this.branchesOf(informing(), point!, moves, isOnGrid))),
    };
  }

  /** `state` is the number of the point's visible state, or -1. */
  private make(x: Point, state: number): ObservedState {
    const { program, supposing, space } = this;
    const { reward } = program.definition.objective!;
    if (x[program.timeSlot] >= program.horizon || stopAt(program, x) >= 0) {
      const terminal = this.byTracked(
        x,
        (own) => program.sign * terminalReward(supposing, own, reward),
      );
      return { actions: [], terminal, later: 0 };
    }
    const later = program.criterion === "horizon" ? space.size * (x[program.timeSlot] + 1) : 0;
    if (this.actions[state]) return { actions: this.actions[state], later };
    const actions: Action[] = [];
    forEachDecision(program, x, (decision) =>
      actions.push(this.actionAt(x, decision, state >= 0, actions)),
    );
    if (state >= 0 && !program.plan.timed) this.actions[state] = actions;
    return { actions, later };
  }
}
