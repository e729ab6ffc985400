// The visible side of a problem with beliefs, made explicit: for each visible state and time, each
// decision's reward in every tracked case, and the signals that can follow.
import type { Point } from "../mdp/definition.js";
import { forEachDecision, meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import type { StateSpace } from "../mdp/state-space.js";
import { visibleSpace } from "./gridded.js";
import { Kernels, type Signal } from "./kernel.js";
import type { Tracking } from "./tracking.js";

export interface Branch {
  signal: Signal;
  /** The chance of the visible states that teach nothing. */
  chance: number;
  next: number;
}

export interface Move {
  decision: number;
  /** As maximised. */
  reward: Float64Array;
  branches: Branch[];
}

/** Where the process has ended there are no moves, only the terminal reward. */
export interface Place {
  moves: Move[];
  terminal?: Float64Array;
}

export class Places {
  readonly space: StateSpace;
  readonly count: number;
  readonly kernels: Kernels;
  private readonly plain: { fill: (x: Point) => FactorRow }[];
  private readonly known: Place[] = [];

  constructor(
    readonly program: Program,
    readonly tracking: Tracking,
  ) {
    const { plan, equations, slots } = program;
    this.space = visibleSpace(program);
    this.count = this.space.size * (program.criterion === "horizon" ? program.horizon + 1 : 1);
    this.kernels = new Kernels(program, tracking);
    const informed = this.kernels.groups.flatMap(({ quantities }) =>
      quantities.map(({ id }) => id),
    );
    this.plain = plan.factors.flatMap(({ targets }, k) => {
      if (targets.some((slot) => informed.includes(slot))) return [];
      const row = new FactorRow(
        targets.map((slot) => slots[slot]),
        targets.map((slot) => this.space.strides[slot]),
      );
      return [{ fill: (x: Point) => (row.clear(), equations.factors[k](x, row), row) }];
    });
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
    if (!this.known[index]) {
      const x = this.program.point(Math.floor(index / this.space.size));
      this.space.assign(x, index % this.space.size);
      this.known[index] = this.make(x, true);
    }
    return this.known[index];
  }

  at(x: Point): Place {
    const index = this.indexAt(x);
    return index >= 0 ? this.get(index) : this.make(x.slice(), false);
  }

  private make(x: Point, isOnGrid: boolean): Place {
    const { program, tracking, space, kernels } = this;
    const { reward } = program.definition.objective!;
    const inEachCase = (formula: typeof meanReward): Float64Array =>
      new Float64Array(tracking.size).map((_, tracked) => {
        program.beliefs.weights = tracking.expand(tracking.certainty(tracked));
        return program.sign * formula(program, x, reward);
      });
    if (x[program.timeSlot] >= program.horizon || stopAt(program, x) >= 0)
      return { moves: [], terminal: inEachCase(terminalReward) };
    const later = program.criterion === "horizon" ? space.size * (x[program.timeSlot] + 1) : 0;
    const moves: Move[] = [];
    forEachDecision(program, x, (decision) => {
      const others = this.plain.reduce(
        (sofar, { fill }) => {
          const row = fill(x);
          return sofar.flatMap(({ offset, chance }) =>
            Array.from({ length: row.count }, (_, k) => ({
              offset: offset + row.offset(k),
              chance: chance * row.weight[k],
            })),
          );
        },
        [{ offset: 0, chance: 1 }],
      );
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
      moves.push({ decision, reward: inEachCase(meanReward), branches });
    });
    return { moves };
  }
}
