import { fail } from "../diagnostics/diagnostic.js";
import type { Point } from "./definition.js";
import { exists } from "./formulas.js";
import { Odometer } from "./odometer.js";
import type { Program } from "./program.js";
import { type Watch, watched } from "./watch.js";

/** All that another thread needs to number the states alike. */
export interface Numbering {
  /** The states, from the one that changes slowest. */
  order: number[];
  /** Under `states where`, the combinations that exist, in increasing order. */
  existing?: Float64Array;
}

/** Numbers the states of the model as discretised. */
export class StateSpace {
  readonly size: number;
  /** By slot: how far a combination's number moves for one position of that state. */
  readonly strides: number[] = [];

  constructor(
    readonly program: Program,
    readonly numbering: Numbering,
  ) {
    const { order, existing } = numbering;
    order.forEach((slot, k) => (this.strides[slot] = program.combinations(order.slice(k + 1))));
    this.size = existing?.length ?? program.combinations(order);
  }

  /** In declared order. */
  static *listed(program: Program): Generator<number, StateSpace> {
    const order = program.states;
    if (!program.plan.restricted) return new StateSpace(program, { order });
    const x = program.point();
    const odometer = new Odometer(program, order, x);
    const total = program.combinations(order);
    const existing: number[] = [];
    for (let combination = 0; combination < total; combination++, odometer.advance()) {
      if (exists(program, x)) existing.push(combination);
      if (combination % 2 ** 20 === 2 ** 20 - 1) yield combination / total;
    }
    if (existing.length === 0) fail("no-such-state", "`states where` leaves no state at all.");
    return new StateSpace(program, { order, existing: Float64Array.from(existing) });
  }

  static of(program: Program, watch: Watch): Promise<StateSpace> {
    return watched(StateSpace.listed(program), "Listing states", watch);
  }

  /** The state that a combination is; -1 if it does not exist. */
  indexOf(combination: number): number {
    const { existing } = this.numbering;
    if (!existing) return combination;
    let first = 0;
    let last = existing.length - 1;
    while (first < last) {
      const middle = (first + last) >>> 1;
      if (existing[middle] < combination) first = middle + 1;
      else last = middle;
    }
    return existing[first] === combination ? first : -1;
  }

  /** The state that a point is on; -1 between grid points, or where there is no such state. */
  indexAt(x: Point): number {
    const combination = this.program.combinationAt(x, this.numbering.order);
    return combination >= 0 ? this.indexOf(combination) : -1;
  }

  assign(x: Point, index: number): void {
    const { order, existing } = this.numbering;
    this.program.assign(x, order, existing ? existing[index] : index);
  }

  /** Sets `x` to each state in declared order, and gives its number. */
  *inDeclaredOrder(x: Point): Generator<number> {
    for (let k = 0; k < this.size; k++) {
      if (this.numbering.existing) this.assign(x, k);
      else this.program.assign(x, this.program.states, k);
      yield this.indexAt(x);
    }
  }
}
