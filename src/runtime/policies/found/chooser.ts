// Finds a good decision where there may be too many to list. Few are all tried. Otherwise it takes
// the best of a shortlist and goes on by coordinate ascent: it moves one action at a time while
// that gains, and two at once where a `require` bars a single move, as a budget does. It stops at a
// local optimum. It numbers a decision as `Program.assign` does, with the actions as its digits.
import { fail } from "../../../base/diagnostics/diagnostic.js";
import { describeWitness } from "../../../base/values/witness.js";
import type { Point } from "../../mdp/definition.js";
import { allows, deadEnd } from "../../mdp/formulas.js";
import type { Program } from "../../mdp/program.js";
import { Streams, type Uniform } from "../../context/random.js";
import { anyOf } from "./walker.js";

/** Up to this many decisions are gone through in looking for an allowed one, and else so many drawn. */
const MOST_TESTED = 1e5;
const RANDOM_TRIES = 8;
/** Among more actions than this, a pair of moves begins with one of the few that cost least alone. */
const [MANY_ACTIONS, LEADING_MOVES] = [8, 2];

export type QFunction = (x: Point) => number;

/** One action as a digit of a decision's number. */
interface Digit {
  stride: number;
  size: number;
  isOrdered: boolean;
}

export function stageOf(program: Program, x: Point): number {
  return program.stages.length > 1 ? x[0] : 0;
}

export function digitsOf(program: Program, stage: number): Digit[] {
  const { actions } = program.stages[stage];
  return actions.map((slot, k) => ({
    stride: program.combinations(actions.slice(k + 1)),
    size: program.slots[slot].size,
    isOrdered: program.slots[slot].domain.kind !== "label",
  }));
}

export function assignDigits(program: Program, x: Point, decision: number): void {
  program.assign(x, program.stageAt(x).actions, decision);
}

export function positionIn(decision: number, { stride, size }: Digit): number {
  return Math.floor(decision / stride) % size;
}

export class Chooser {
  /** The Q-value of the decision last chosen. */
  qValue = NaN;
  private readonly digits: Digit[][];
  private readonly counts: number[];
  /** The Q-value of each decision tried, which is −∞ if it is not allowed. */
  private readonly tried = new Map<number, number>();
  private chosen = -1;
  private wasBarred = false;
  private x!: Point;
  private qValueOf!: QFunction;

  constructor(
    private readonly program: Program,
    private readonly mostListed = 0,
  ) {
    this.digits = program.stages.map((_, stage) => digitsOf(program, stage));
    this.counts = program.stages.map(({ actions }) => program.combinations(actions));
  }

  private isAllowed(x: Point, decision: number): boolean {
    assignDigits(this.program, x, decision);
    return allows(this.program, x);
  }

  /** Says whether the decision is the best so far. */
  private try(decision: number): boolean {
    if (this.tried.has(decision)) return false;
    this.tried.set(decision, -Infinity);
    if (!this.isAllowed(this.x, decision)) {
      this.wasBarred = true;
      return false;
    }
    const qValue = this.qValueOf(this.x);
    this.tried.set(decision, qValue);
    if (!(qValue > this.qValue)) return false;
    [this.chosen, this.qValue] = [decision, qValue];
    return true;
  }

  /** The decisions that differ in this action alone: by `distance` if it is ordered. */
  private moves(decision: number, digit: Digit, distance = 1): number[] {
    const position = positionIn(decision, digit);
    const moves: number[] = [];
    const reach = digit.isOrdered ? distance : digit.size;
    for (let by = -reach; by <= reach; by += digit.isOrdered ? 2 * reach : 1)
      if (position + by >= 0 && position + by < digit.size && by !== 0)
        moves.push(decision + by * digit.stride);
    return moves;
  }

  private moveSingly(digits: Digit[]): boolean {
    const before = this.chosen;
    for (const digit of digits) {
      for (let distance = 1; distance < digit.size; distance *= 2) {
        const from = this.chosen;
        for (const moved of this.moves(from, digit, distance))
          if (this.try(moved) && digit.isOrdered) break;
        if (this.chosen === from) break;
      }
    }
    return this.chosen !== before;
  }

  private moveInPairs(digits: Digit[]): boolean {
    const from = this.chosen;
    const firsts = digits.flatMap((digit, k) =>
      this.moves(from, digit).map((moved) => ({ moved, k })),
    );
    const qValueOf = ({ moved }: (typeof firsts)[number]): number =>
      this.tried.get(moved) ?? -Infinity;
    const isMany = digits.length > MANY_ACTIONS;
    const leading = isMany
      ? firsts.sort((a, b) => qValueOf(b) - qValueOf(a) || 0).slice(0, LEADING_MOVES)
      : firsts;
    for (const { moved, k } of leading)
      for (const other of isMany ? digits.toSpliced(k, 1) : digits.slice(k + 1))
        for (const both of this.moves(moved, other)) this.try(both);
    return this.chosen !== from;
  }

  /** Gives the best decision that it finds, and sets `x` to it. Given `uniform`, it also tries some decisions at random, and all pairs of moves. */
  best(x: Point, qValueOf: QFunction, shortlist: number[] = [], uniform?: Uniform): number {
    const stage = stageOf(this.program, x);
    const [count, digits] = [this.counts[stage], this.digits[stage]];
    [this.x, this.qValueOf, this.chosen, this.qValue] = [x, qValueOf, -1, -Infinity];
    this.tried.clear();
    if (count <= this.mostListed)
      for (let decision = 0; decision < count; decision++) this.try(decision);
    else {
      for (const decision of shortlist) this.try(decision);
      for (let k = 0; uniform && k < RANDOM_TRIES; k++) this.try(anyOf(count, uniform));
      if (this.chosen < 0) this.try(this.near(x, shortlist[0] ?? 0));
      this.wasBarred = uniform !== undefined;
      while (this.moveSingly(digits) || (this.wasBarred && this.moveInPairs(digits)));
    }
    if (this.chosen < 0) throw deadEnd(this.program, x);
    assignDigits(this.program, x, this.chosen);
    return this.chosen;
  }

  /** Gives the wanted decision if it is allowed, and else an allowed one close to it, and sets `x` to that. */
  near(x: Point, wanted: number): number {
    if (this.isAllowed(x, wanted)) return wanted;
    const stage = stageOf(this.program, x);
    const [count, digits] = [this.counts[stage], this.digits[stage]];
    const found = (candidates: number[]): number | undefined =>
      candidates.find((decision) => this.isAllowed(x, decision));
    const widest = Math.max(0, ...digits.map(({ size, isOrdered }) => (isOrdered ? size : 2)));
    for (let distance = 1; distance < widest; distance++) {
      const moved = found(digits.flatMap((digit) => this.moves(wanted, digit, distance)));
      if (moved !== undefined) return moved;
    }
    // Budgets and quotas are met by doing less, so the actions go back to their first values in turn.
    const lessened = found(
      digits.map(({ stride, size }) => wanted - (wanted % (stride * size))).reverse(),
    );
    if (lessened !== undefined) return lessened;
    const uniform = count > MOST_TESTED ? new Streams(0).stream(0) : undefined;
    for (let k = 0; k < Math.min(count, MOST_TESTED); k++) {
      const decision = uniform ? anyOf(count, uniform) : k;
      if (this.isAllowed(x, decision)) return decision;
    }
    if (!uniform) throw deadEnd(this.program, x);
    const state = describeWitness(this.program.show(x, this.program.states));
    return fail(
      "method",
      `The search finds no allowed decision at ${state}: the \`require\`s leave too few, or none. Write the actions so that more of their combinations are allowed.`,
    );
  }

  /** An allowed decision at random, though not all are equally likely. */
  any(x: Point, uniform: Uniform): number {
    return this.near(x, anyOf(this.counts[stageOf(this.program, x)], uniform));
  }
}
