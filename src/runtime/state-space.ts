import type { Point } from "./definition.js";
import { Refusal } from "./fault.js";
import { exists } from "./formulas.js";
import type { Program } from "./program.js";
import { type Watch, watched } from "./watch.js";

/** All that another thread needs to number the states alike. */
export interface Numbering {
  /** Without stages, the states from the one that changes slowest. */
  order: number[];
  /** Under `states where`, the places in the whole union that exist, in increasing order. */
  existing?: Float64Array;
}

/**
 * Numbers the states of the model as discretised: a union of product spaces, one for each stage.
 * A combination is the sum of each state's position times its stride. Stages that do not enclose
 * each other reuse strides, since a state that does not exist stays at position 0.
 */
export class StateSpace {
  readonly size: number;
  /** By slot. */
  readonly strides: number[] = [];
  /** For each stage, its states from the one that changes slowest, and the place of its first combination. */
  private readonly blocks: { order: number[]; first: number }[] = [];
  private readonly isStaged: boolean;

  constructor(
    readonly program: Program,
    readonly numbering: Numbering,
  ) {
    this.isStaged = program.definition.stages !== undefined;
    let first = 0;
    for (const { states } of program.stages) {
      const order = this.isStaged ? states.slice(1).reverse() : numbering.order;
      order.forEach((slot, k) => (this.strides[slot] = program.combinations(order.slice(k + 1))));
      this.blocks.push({ order, first });
      first += program.combinations(order);
    }
    if (this.isStaged) this.strides[0] = first;
    this.size = numbering.existing?.length ?? first;
  }

  /** In declared order. */
  static *listed(program: Program): Generator<number, StateSpace> {
    const whole = new StateSpace(program, { order: program.states });
    if (!program.plan.restricted) return whole;
    const x = program.point();
    const existing: number[] = [];
    for (let place = 0; place < whole.size; place++) {
      whole.assign(x, place);
      if (exists(program, x)) existing.push(place);
      if (place % 2 ** 20 === 2 ** 20 - 1) yield place / whole.size;
    }
    if (existing.length === 0)
      throw new Refusal(
        program,
        "existence",
        "no-such-state",
        "`states where` leaves no state at all.",
      );
    return new StateSpace(program, {
      order: program.states,
      existing: Float64Array.from(existing),
    });
  }

  static of(program: Program, watch: Watch): Promise<StateSpace> {
    return watched(StateSpace.listed(program), "Listing states", watch);
  }

  private placeOf(combination: number): number {
    if (!this.isStaged) return combination;
    const stage = Math.floor(combination / this.strides[0]);
    return this.blocks[stage].first + combination - stage * this.strides[0];
  }

  /** The state that a combination is; -1 if it does not exist. */
  indexOf(combination: number): number {
    const { existing } = this.numbering;
    const place = this.placeOf(combination);
    if (!existing) return place;
    let first = 0;
    let last = existing.length - 1;
    while (first < last) {
      const middle = (first + last) >>> 1;
      if (existing[middle] < place) first = middle + 1;
      else last = middle;
    }
    return existing[first] === place ? first : -1;
  }

  /** The state that a point is on; -1 between grid points, or where there is no such state. */
  indexAt(x: Point): number {
    const stage = this.isStaged ? x[0] : 0;
    const combination = this.program.combinationAt(x, this.blocks[stage].order);
    return combination >= 0
      ? this.indexOf(this.isStaged ? stage * this.strides[0] + combination : combination)
      : -1;
  }

  private enter(x: Point, stage: number): void {
    if (!this.isStaged) return;
    const { states, slots } = this.program;
    for (let slot = 1; slot < states.length; slot++) x[slot] = slots[slot].domain.valueAt(0);
    x[0] = stage;
  }

  private assignPlace(x: Point, place: number): void {
    let stage = this.blocks.length - 1;
    while (this.blocks[stage].first > place) stage--;
    this.enter(x, stage);
    this.program.assign(x, this.blocks[stage].order, place - this.blocks[stage].first);
  }

  assign(x: Point, index: number): void {
    const { existing } = this.numbering;
    this.assignPlace(x, existing ? existing[index] : index);
  }

  /** Also for a combination that does not exist. */
  assignCombination(x: Point, combination: number): void {
    this.assignPlace(x, this.placeOf(combination));
  }

  /** Sets `x` to each state in declared order, and gives its number. */
  *inDeclaredOrder(x: Point): Generator<number> {
    if (this.numbering.existing && !this.isStaged) {
      for (let index = 0; index < this.size; index++) yield (this.assign(x, index), index);
      return;
    }
    for (const [stage, { order }] of this.blocks.entries()) {
      const declared = order.toSorted((a, b) => a - b);
      for (let k = 0, count = this.program.combinations(order); k < count; k++) {
        this.enter(x, stage);
        this.program.assign(x, declared, k);
        const index = this.indexAt(x);
        if (index >= 0) yield index;
      }
    }
  }
}
