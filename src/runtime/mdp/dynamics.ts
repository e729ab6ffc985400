import type { Filling, Point } from "./definition.js";
import { strayValue } from "./fault.js";
import { durationFault, noSuchState } from "./formulas.js";
import type { Program } from "./program.js";
import { Entries, FactorRow } from "./row.js";
import type { StateSpace } from "./state-space.js";

interface Part {
  targets: number[];
  row: FactorRow;
  fill: (x: Point) => void;
}

/** The transition of the discretised model from one point, which need not be on the grid. */
export class Dynamics {
  /** With durations, the share that discounting took from the last transition. */
  lapsed = 0;
  private readonly program: Program;
  private readonly byStage: Part[][];
  /** Those of the stage at hand. */
  private parts: Part[];
  private readonly auxiliaries: number;
  private successorEntries?: Entries;

  /** With durations, each outcome is weighted by `discount ^ duration`. */
  constructor(
    private readonly space: StateSpace,
    discount = space.program.discount,
  ) {
    const { slots, plan, stages, equations } = (this.program = space.program);
    this.auxiliaries = plan.auxiliaries.length;
    this.byStage = stages.map(() => []);
    plan.factors.forEach(({ targets, stage = 0, lasts }, factor) => {
      const row = new FactorRow(
        targets.map((slot) => slots[slot]),
        targets.map((slot) => space.strides[slot] ?? 1),
      );
      const fill = lasts
        ? this.lasting(equations.factors[factor], row, discount)
        : (x: Point) => equations.factors[factor](x, row);
      this.byStage[stage].push({ targets, row, fill });
    });
    this.parts = this.byStage[0];
  }

  private lasting(factor: Filling, row: FactorRow, discount: number): (x: Point) => void {
    const rate = Math.log(discount);
    let point: Point;
    const addAll = (probability: number, values: number[]): void => {
      const duration = values[values.length - 1];
      if (!(duration >= 0 && duration < Infinity))
        throw durationFault(this.program, point, duration);
      const exponent = duration > 0 ? rate * duration : 0;
      this.lapsed -= probability * Math.expm1(exponent);
      row.addAll(probability * Math.exp(exponent), values);
    };
    const sink = {
      addAll,
      add: (probability: number, value: number) => addAll(probability, [value]),
    };
    return (x) => {
      [point, this.lapsed] = [x, 0];
      factor(x, sink);
    };
  }

  /** The next states and their probabilities. The next call overwrites them. */
  successors(x: Point): Entries {
    const entries = (this.successorEntries ??= new Entries(this.space.size + 1));
    entries.clear();
    if (this.auxiliaries > 0)
      this.forEachBranch(x, 0, 1, (weight) => this.spread(x, this.auxiliaries, 0, weight));
    else {
      this.fillStates(x);
      this.spread(x, 0, 0, 1);
    }
    return entries;
  }

  /** The mean of `values` over the next state. */
  expectation(x: Point, values: ArrayLike<number>): number {
    let mean = 0;
    this.forEachBranch(
      x,
      0,
      1,
      (weight) => (mean += weight * this.sum(x, this.auxiliaries, 0, values)),
    );
    return mean;
  }

  /** Throws the transition's fault, if it has one. Gives how many entries it has, at most. */
  check(x: Point): number {
    if (this.program.plan.restricted) return this.successors(x).count;
    let count = 0;
    this.forEachBranch(x, 0, 1, () => {
      count += this.parts
        .slice(this.auxiliaries)
        .reduce((product, { row }) => product * row.count, 1);
    });
    return Math.min(count, this.space.size);
  }

  private fill(x: Point, factor: number): FactorRow {
    const { row, fill, targets } = this.parts[factor];
    row.clear();
    fill(x);
    if (!row.stray) return row;
    throw strayValue(this.program, { kind: "step" }, x, targets[row.stray.target], row.stray.value);
  }

  private fillStates(x: Point): void {
    if (this.byStage.length > 1) this.parts = this.byStage[x[0]];
    for (let factor = this.auxiliaries; factor < this.parts.length; factor++) this.fill(x, factor);
  }

  /** Visits each joint outcome of the auxiliaries, given which the other factors are independent. */
  private forEachBranch(
    x: Point,
    factor: number,
    weight: number,
    visit: (weight: number) => void,
  ): void {
    if (factor === this.auxiliaries) {
      this.fillStates(x);
      return visit(weight);
    }
    const row = this.fill(x, factor);
    const [slot] = this.parts[factor].targets;
    for (let k = 0; k < row.count; k++) {
      x[slot] = this.program.slots[slot].domain.valueAt(row.index[k]);
      this.forEachBranch(x, factor + 1, weight * row.weight[k], visit);
    }
  }

  private stateOf(x: Point, combination: number): number {
    const index = this.space.indexOf(combination);
    if (index >= 0) return index;
    const reached = x.slice();
    this.space.assignCombination(reached, combination);
    throw noSuchState(this.program, "step", x, reached);
  }

  private spread(x: Point, factor: number, combination: number, weight: number): void {
    if (factor === this.parts.length) return this.successorEntries!.put(0, weight);
    const { row } = this.parts[factor];
    const last = factor === this.parts.length - 1;
    for (let k = 0; k < row.count; k++) {
      const reached = combination + row.offset(k);
      if (last) this.successorEntries!.put(this.stateOf(x, reached), weight * row.weight[k]);
      else this.spread(x, factor + 1, reached, weight * row.weight[k]);
    }
  }

  private sum(x: Point, factor: number, combination: number, values: ArrayLike<number>): number {
    if (factor === this.parts.length) return values[0];
    const { row } = this.parts[factor];
    const last = factor === this.parts.length - 1;
    let mean = 0;
    for (let k = 0; k < row.count; k++) {
      const reached = combination + row.offset(k);
      mean +=
        row.weight[k] *
        (last ? values[this.stateOf(x, reached)] : this.sum(x, factor + 1, reached, values));
    }
    return mean;
  }
}
