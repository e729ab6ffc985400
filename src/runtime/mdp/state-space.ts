import { Odometer } from "./odometer.js";
import { countBelow } from "../../base/math/vector.js";
import type { Point } from "./definition.js";
import { enlarged } from "../context/arrays.js";
import { Refusal } from "./fault.js";
import { exists } from "./formulas.js";
import { blockOrder, type Numbering } from "./numbering.js";
import { indexFor, type Places } from "./places.js";
import type { Program } from "./program.js";
import { Streams } from "../context/random.js";
import { type ProgressMonitor, monitored } from "../context/progress.js";

/** The states of one stage. */
export interface BlockOfStates {
  /** From the one that changes slowest. */
  order: number[];
  /** The place of its first combination, and how many it has. */
  first: number;
  size: number;
  /** The numbers of its first state and of the one after its last. */
  states: [number, number];
}

const DESCENTS = 300;
const MEMBERS_TRIED = 32;

/** The moves of at most one position along each slot, the shortest first. */
function neighboursAlong(slots: number[]): { slots: number[]; moves: number[][] } {
  const length = (move: number[]): number => move.filter((way) => way !== 0).length;
  const moves = slots.reduce(
    (shorter: number[][]) => shorter.flatMap((move) => [0, -1, 1].map((way) => [...move, way])),
    [[]],
  );
  return { slots, moves: moves.sort((a, b) => length(a) - length(b)) };
}

/** The states that agree with `point` in the first few slots of `order`. */
class Box {
  private readonly lower: Point;
  private readonly upper: Point;

  constructor(
    private readonly program: Program,
    private readonly order: number[],
    readonly point: Point,
  ) {
    [this.lower, this.upper] = [point.slice(), point.slice()];
  }

  /** False only if no state exists that agrees in `fixed` slots. */
  mayHold(fixed: number): boolean {
    const { program, order, point, lower, upper } = this;
    if (fixed === order.length) return program.equations.exists(point) !== 0;
    if (!program.plan.prunes) return true;
    order.forEach((slot, k) => {
      const { domain } = program.slots[slot];
      lower[slot] = k < fixed ? point[slot] : domain.low;
      upper[slot] = k < fixed ? point[slot] : domain.high;
    });
    return program.equations.exists(lower, upper) !== 0;
  }
}

/**
 * Numbers the states of the model as discretised: a union of product spaces, one for each stage.
 * A combination is the sum of each state's position times its stride. Stages that do not enclose
 * each other reuse strides, since a state that does not exist stays at position 0.
 */
export class StateSpace {
  readonly size: number;
  /** How many combinations there are, of which `existing` may keep only some. */
  readonly places: number;
  /** By slot. */
  readonly strides: number[] = [];
  readonly blocks: BlockOfStates[] = [];
  private readonly isStaged: boolean;
  private index?: Places;
  private neighbours?: ReturnType<typeof neighboursAlong>;

  constructor(
    readonly program: Program,
    readonly numbering: Numbering,
  ) {
    this.isStaged = program.definition.stages !== undefined;
    let first = 0;
    for (const block of program.stages.keys()) {
      const order = blockOrder(numbering.order, program.definition.stages, block);
      const size = program.combinations(order);
      order.forEach((slot, k) => (this.strides[slot] = program.combinations(order.slice(k + 1))));
      this.blocks.push({
        order,
        first,
        size,
        states: [this.statesBefore(first), this.statesBefore(first + size)],
      });
      first += size;
    }
    if (this.isStaged) this.strides[0] = first;
    this.places = first;
    this.size = numbering.existing?.length ?? first;
  }

  /** In declared order. */
  static *listed(program: Program): Generator<number, StateSpace> {
    const whole = new StateSpace(program, { order: program.states });
    if (!program.plan.restricted) return whole;
    const existing = yield* whole.existingPlaces();
    if (existing.length === 0)
      throw new Refusal(
        program,
        "existence",
        "no-such-state",
        "`states where` leaves no state at all.",
      );
    return existing.length === whole.size
      ? whole
      : new StateSpace(program, { order: program.states, existing });
  }

  /** The same states, numbered in another order. */
  reordered(order: number[]): StateSpace {
    const { program, numbering } = this;
    const whole = new StateSpace(program, { order });
    if (!numbering.existing) return whole;
    const marks = new Uint8Array(whole.size);
    this.blocks.forEach(({ order: slots, first, states }) => {
      const sizes = slots.map((slot) => program.slots[slot].size);
      for (const place of numbering.existing!.subarray(...states)) {
        let [rest, moved] = [place - first, first];
        for (let k = slots.length - 1; k >= 0; k--) {
          const position = rest % sizes[k];
          moved += position * whole.strides[slots[k]];
          rest = (rest - position) / sizes[k];
        }
        marks[moved] = 1;
      }
    });
    const existing = new Float64Array(this.size);
    for (let place = 0, count = 0; place < marks.length; place++)
      if (marks[place]) existing[count++] = place;
    return new StateSpace(program, { order, existing });
  }

  /** Goes through the states one inside another, and passes over each box in which none exists. */
  private *existingPlaces(): Generator<number, Float64Array> {
    const { program } = this;
    const found = { places: new Float64Array(64), count: 0 };
    let tried = 0;
    for (const [stage, { order, first }] of this.blocks.entries()) {
      const box = this.boxOf(stage);
      const strides = order.map((slot) => this.strides[slot]);
      const size = program.combinations(order);
      // The slot that changes fastest makes a line, whose states are tested one by one.
      const last = order.findLast((slot) => program.slots[slot].size > 1) ?? order[0];
      const line = Math.min(size, program.slots[last]?.size ?? 1);
      const holdsLines = (depth: number): boolean => line > 1 && strides[depth] >= line;
      for (let place = 0; place < size;) {
        program.assign(box.point, order, place);
        // Only the boxes that begin at this place have not been tested yet.
        let depth = strides.findIndex((stride) => place % stride === 0);
        while (holdsLines(depth) && box.mayHold(depth + 1)) depth++;
        const isLine = !holdsLines(depth);
        if (isLine) this.addLine(box.point, last, line, first + place, found);
        place += isLine ? line : strides[depth];
        if ((tried += isLine ? line : 1) < 2 ** 18) continue;
        tried = 0;
        yield (first + place) / this.size;
      }
    }
    return found.places.slice(0, found.count);
  }

  private addLine(
    x: Point,
    slot: number,
    length: number,
    first: number,
    found: { places: Float64Array; count: number },
  ): void {
    const { program } = this;
    found.places = enlarged(found.places, found.count + length);
    for (let position = 0; position < length; position++) {
      if (position > 0) x[slot] = program.slots[slot].domain.valueAt(position);
      if (exists(program, x)) found.places[found.count++] = first + position;
    }
  }

  private boxOf(stage: number): Box {
    const point = this.program.point();
    this.enter(point, stage);
    return new Box(this.program, this.blocks[stage].order, point);
  }

  /** How many states exist, and how many tests listing them takes, from random descents (Knuth, 1975). */
  static estimate(program: Program): { states: number; tests: number } {
    const whole = new StateSpace(program, { order: program.states });
    const uniform = new Streams(1).stream(0);
    const anyOf = (count: number): number => Math.floor(uniform() * count);
    let [states, tests] = [0, 0];
    whole.blocks.forEach(({ order }, stage) => {
      const box = whole.boxOf(stage);
      for (let descent = 0; descent < DESCENTS; descent++) {
        let weight = 1 / DESCENTS;
        for (const [depth, slot] of order.entries()) {
          const { domain, size } = program.slots[slot];
          const tried = Array.from({ length: Math.min(size, MEMBERS_TRIED) }, (_, k) =>
            domain.valueAt(size > MEMBERS_TRIED ? anyOf(size) : k),
          );
          const kept = tried.filter((value) => {
            box.point[slot] = value;
            return box.mayHold(depth + 1);
          });
          tests += weight * size;
          weight *= (size * kept.length) / tried.length;
          if (weight === 0) break;
          box.point[slot] = kept[anyOf(kept.length)];
        }
        states += weight;
      }
    });
    return { states, tests };
  }

  static of(program: Program, monitor: ProgressMonitor): Promise<StateSpace> {
    return monitored(StateSpace.listed(program), "Listing states", monitor);
  }

  private placeOf(combination: number): number {
    if (!this.isStaged) return combination;
    const stage = Math.floor(combination / this.strides[0]);
    return this.blocks[stage].first + combination - stage * this.strides[0];
  }

  /** How many states exist at earlier places. */
  statesBefore(place: number): number {
    const { existing } = this.numbering;
    return existing ? countBelow(existing, place) : place;
  }

  /** The state that a combination is; -1 if it does not exist. */
  indexOf(combination: number): number {
    const { existing } = this.numbering;
    const place = this.placeOf(combination);
    if (!existing) return place;
    return (this.index ??= indexFor(existing, this.places)).indexOf(place);
  }

  /** A corner of a grid's cell that does not exist gives its share to the nearest neighbour that does; -1 if none. */
  stateBeside(combination: number): number {
    const { program, strides } = this;
    const { slots, moves } = (this.neighbours ??= neighboursAlong(program.cutGrids));
    const positions = slots.map(
      (slot) => Math.floor(combination / strides[slot]) % program.slots[slot].size,
    );
    for (const move of moves) {
      let at = combination;
      for (let k = 0; k < slots.length; k++) {
        const position = positions[k] + move[k];
        at +=
          position >= 0 && position < program.slots[slots[k]].size
            ? move[k] * strides[slots[k]]
            : NaN;
      }
      const state = at >= 0 ? this.indexOf(at) : -1;
      if (state >= 0) return state;
    }
    return -1;
  }

  /** The combination at a place within a block. */
  combinationIn(block: number, place: number): number {
    return this.isStaged ? block * this.strides[0] + place : place;
  }

  /** Turns places into states, and the place after the last into the state after the last. False if one is neither. */
  renumber(places: Float64Array, count: number): boolean {
    const index = (this.index ??= indexFor(this.numbering.existing!, this.places));
    for (let k = 0; k < count; k++) {
      const state = places[k] === this.places ? this.size : index.indexOf(places[k]);
      if (state < 0) return false;
      places[k] = state;
    }
    return true;
  }

  /** The state that a point is on; -1 between grid points, or where there is no such state. */
  indexAt(x: Point): number {
    const stage = this.isStaged ? x[0] : 0;
    const combination = this.program.combinationAt(x, this.blocks[stage].order);
    return combination >= 0 ? this.indexOf(this.combinationIn(stage, combination)) : -1;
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

  private *everyCombination(x: Point, stage: number, declared: number[]): Generator<number> {
    const { program, strides } = this;
    const own = x.slice();
    this.enter(own, stage);
    const odometer = new Odometer(program, declared, own);
    const first = this.blocks[stage].states[0];
    const steps = declared.map((slot) => strides[slot]);
    do {
      for (let slot = 0; slot < program.states.length; slot++) x[slot] = own[slot];
      yield first + odometer.offset(steps);
    } while (odometer.advance());
  }

  /** Sets `x` to each state in declared order, and gives its number. */
  *inDeclaredOrder(x: Point): Generator<number> {
    const { existing, order: own } = this.numbering;
    if (existing && !this.isStaged && own.every((slot, k) => slot === k)) {
      for (let index = 0; index < this.size; index++) {
        this.assign(x, index);
        yield index;
      }
      return;
    }
    for (const [stage, { order, states }] of this.blocks.entries()) {
      const declared = order.toSorted((a, b) => a - b);
      if (!existing) {
        yield* this.everyCombination(x, stage, declared);
        continue;
      }
      // Where few combinations exist, only those are gone through.
      const listed = new Float64Array(states[1] - states[0])
        .map((_, k) => {
          this.assign(x, states[0] + k);
          return this.program.combinationAt(x, declared);
        })
        .sort();
      for (const combination of listed) {
        this.enter(x, stage);
        this.program.assign(x, declared, combination);
        yield this.indexAt(x);
      }
    }
  }
}
