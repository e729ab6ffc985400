import type { Point } from "./definition.js";
import { strayValue } from "./fault.js";
import { noSuchState } from "./formulas.js";
import type { Program } from "./program.js";
import { Entries, FactorRow } from "./row.js";
import type { StateSpace } from "./state-space.js";

/** The transition of the discretised model from one point, which need not be on the grid. */
export class Dynamics {
  private readonly program: Program;
  private readonly rows: FactorRow[];
  private readonly auxiliaries: number;
  private successorEntries?: Entries;

  constructor(private readonly space: StateSpace) {
    const { slots, plan } = (this.program = space.program);
    this.auxiliaries = plan.auxiliaries.length;
    this.rows = plan.factors.map(
      ({ targets }) =>
        new FactorRow(
          targets.map((slot) => slots[slot]),
          targets.map((slot) => space.strides[slot] ?? 1),
        ),
    );
  }

  /** The next states and their probabilities. The next call overwrites them. */
  successors(x: Point): Entries {
    const entries = (this.successorEntries ??= new Entries(this.space.size));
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
      count += this.rows.slice(this.auxiliaries).reduce((product, row) => product * row.count, 1);
    });
    return Math.min(count, this.space.size);
  }

  private fill(x: Point, factor: number): FactorRow {
    const row = this.rows[factor];
    row.clear();
    this.program.equations.factors[factor](x, row);
    if (!row.stray) return row;
    const slot = this.program.plan.factors[factor].targets[row.stray.target];
    throw strayValue(this.program, { kind: "step" }, x, slot, row.stray.value);
  }

  private fillStates(x: Point): void {
    for (let factor = this.auxiliaries; factor < this.rows.length; factor++) this.fill(x, factor);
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
    const [slot] = this.program.plan.factors[factor].targets;
    for (let k = 0; k < row.count; k++) {
      x[slot] = this.program.slots[slot].domain.valueAt(row.index[k]);
      this.forEachBranch(x, factor + 1, weight * row.weight[k], visit);
    }
  }

  private stateOf(x: Point, combination: number): number {
    const index = this.space.indexOf(combination);
    if (index >= 0) return index;
    const reached = x.slice();
    this.program.assign(reached, this.space.numbering.order, combination);
    throw noSuchState(this.program, "step", x, reached);
  }

  private spread(x: Point, factor: number, combination: number, weight: number): void {
    if (factor === this.rows.length) return this.successorEntries!.put(0, weight);
    const row = this.rows[factor];
    const last = factor === this.rows.length - 1;
    for (let k = 0; k < row.count; k++) {
      const reached = combination + row.offset(k);
      if (last) this.successorEntries!.put(this.stateOf(x, reached), weight * row.weight[k]);
      else this.spread(x, factor + 1, reached, weight * row.weight[k]);
    }
  }

  private sum(x: Point, factor: number, combination: number, values: ArrayLike<number>): number {
    if (factor === this.rows.length) return values[0];
    const row = this.rows[factor];
    const last = factor === this.rows.length - 1;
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
