// The finite processes from which both bounds take exact values, under the POMDP's own criterion.
import type { ProgressMonitor } from "../context/progress.js";
import { MdpBuilder } from "../engines/mdp-builder.js";
import { SparseBackup } from "../engines/sparse.js";
import type { Program } from "../mdp/program.js";
import { enclose } from "../solvers/enclosure.js";
import { solveInfiniteHorizon } from "../solvers/infinite-horizon.js";
import type { Enclosure } from "../solvers/solved.js";
import type { Meter } from "./shelf.js";

/** It stands for an infinite total, which a weight of 0 would make undefined. */
export const ENDLESS = 1e280;
/** A row that falls short of 1 by less than this does so by rounding, and not by a discount. */
const LEAST_LAPSE = 1e-12;
/** With far tails, each state's bounds are brought within this share of its own value. */
const EACH_VALUE = 1e-7;
/** In nanoseconds, for building and solving, as timed on the tiger and on noisy counts. */
const WORK = { entry: 250, state: 2000, solve: 3e5 };

export function isEndless(value: number): boolean {
  return !(Math.abs(value) < Math.sqrt(ENDLESS));
}

/** Whether some criterion's discount is the same in every step, so that a residual bounds the error. */
export function isContracting({ criterion, stepDiscount }: Program): boolean {
  return criterion === "discounted" && stepDiscount < 1;
}

export interface Exact {
  /** By state. Under `average` they are the gains, and there are `biases` too. */
  values: Float64Array;
  biases?: Float64Array;
  /** The exact values lie within these. */
  below: number;
  above: number;
  /** By state, where far tails make some values too small for the bounds that all share. */
  enclosure?: Enclosure;
}

/** Whether tails are followed so far that the values which matter may be tiny beside those of rare states. */
export function hasFarTails({ plan }: Program): boolean {
  return plan.factors.some(({ far }) => far);
}

/** By state, a bound on the exact value from below (-1) or from above (1). */
export function boundOn({ values, below, above, enclosure }: Exact, side: 1 | -1): Float64Array {
  return values.map((value, state) => {
    if (Math.abs(value) === Infinity) return Math.sign(value) * ENDLESS;
    const bound =
      side > 0
        ? (enclosure?.upper[state] ?? value + above)
        : (enclosure?.lower[state] ?? value - below);
    return side * bound < ENDLESS ? bound : side * ENDLESS;
  });
}

export class FiniteProcess {
  private readonly builder: MdpBuilder;
  private readonly divisors: number[] = [];
  /** With durations the rows hold the discount, and what that takes goes to one more state. */
  private readonly lapses: boolean;
  private states = 0;

  constructor(
    private readonly program: Program,
    size: number,
  ) {
    this.lapses = program.plan.semiMarkov && program.discount < 1;
    this.builder = new MdpBuilder(size + Number(this.lapses));
  }

  /** Adds to the row of the pair being made. */
  put(state: number, chance: number): void {
    this.builder.entries.put(state, chance);
  }

  pair(reward: number, divisor = 1): void {
    const { builder } = this;
    const { entries } = builder;
    let total = 0;
    for (let k = 0; k < entries.count; k++) total += entries.weight[k];
    if (this.lapses && 1 - total > LEAST_LAPSE) entries.put(builder.size - 1, 1 - total);
    else for (let k = 0; k < entries.count; k++) entries.weight[k] /= total;
    // With divisors, an average is found by policy iteration, which gives true biases.
    if (this.program.criterion === "average") this.divisors.push(divisor);
    builder.pair(reward);
  }

  endState(): void {
    this.builder.endState();
    this.states++;
  }

  /** A whole state, with a known value. An infinite one is a loop that pays or costs for ever. */
  stop(value: number): void {
    if (isEndless(value)) {
      this.put(this.states, 1);
      this.pair(Math.sign(value));
    } else this.builder.stop(value);
    this.endState();
  }

  async solve(tolerance: number, meter: Meter, monitor: ProgressMonitor): Promise<Exact> {
    const { program, divisors } = this;
    if (this.lapses) this.stop(0);
    const divisor = divisors.length > 0 ? Float64Array.from(divisors) : undefined;
    const backup = new SparseBackup({ ...this.builder.finish(), divisor }, program.stepDiscount);
    meter.work += WORK.solve + WORK.entry * backup.sweepCost + WORK.state * backup.size;
    const criterion =
      program.criterion === "average" ? "average" : isContracting(program) ? "discounted" : "total";
    // With nothing asked for, a total may be infinite in any state.
    const asked = program.discount === 1 && criterion === "total" ? () => [] : undefined;
    const solved = await solveInfiniteHorizon(
      { backup, tolerance, monitor, asked },
      criterion,
      false,
    );
    const { values, gains, below, above } = solved;
    if (gains === undefined) {
      const task = {
        backup,
        tolerance: EACH_VALUE,
        monitor,
        asked: (all: Float64Array) => Array.from(all),
      };
      const isEnclosed = hasFarTails(program) && values.every(Number.isFinite);
      return isEnclosed ? enclose(task, solved) : solved;
    }
    const byState = typeof gains === "number" ? values.map(() => gains) : gains;
    return { values: byState, biases: values, below, above };
  }
}
