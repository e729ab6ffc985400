// Decisions that differ only in which of some like parts they act on are equally good. A placement
// stands for them all: it says how many parts of each kind get each move, and what each pointer names.
import { NOWHERE } from "../mdp/box-search.js";
import type { AlikePart } from "../mdp/alike.js";
import type { Point } from "../mdp/definition.js";
import type { Parts } from "./parts.js";

/** Neighbours among the ranked parts. */
export interface Run {
  first: number;
  count: number;
}

/** Of the decisions that it stands for, it is the first in declared order. */
export interface Placement {
  /** The parts that get another combination of their actions than the first. */
  moved: (Run & { move: number })[];
  /** By pointer, the rank of the part that it names, or ~k for a member at position k that names none. */
  named: number[];
  /** Whether it stands for more than one decision. */
  isShared: boolean;
}

/** Sets the parts' actions and the pointers. */
export function place(
  { program, pointers }: Parts,
  x: Point,
  ranked: AlikePart[],
  { moved, named }: Placement,
): void {
  for (const { actions } of ranked) if (actions.length > 0) program.assign(x, actions, 0);
  for (const { first, count, move } of moved)
    for (let rank = first; rank < first + count; rank++)
      program.assign(x, ranked[rank].actions, move);
  pointers.forEach((slot, k) => {
    const rank = named[k];
    x[slot] = rank >= 0 ? ranked[rank].codes[k] : program.slots[slot].domain.valueAt(~rank);
  });
}

export class Placements {
  /** By pointer, the members that name no part, as in `Placement.named`. */
  private readonly idle: number[][];
  private readonly lower: Point;
  private readonly upper: Point;

  constructor(private readonly parts: Parts) {
    const { program, pointers, all } = parts;
    this.idle = pointers.map((slot, k) => {
      const codes = new Set(all.map((part) => part.codes[k]));
      const { values } = program.slots[slot].domain;
      return Array.from(values.keys(), (position) => ~position).filter(
        (own) => !codes.has(values[~own]),
      );
    });
    this.lower = Float64Array.from(program.slots, ({ domain }) => domain.low);
    this.upper = Float64Array.from(program.slots, ({ domain }) => domain.high);
  }

  /** Those that may be allowed at these tallies. Undefined if finding them takes more steps than `budget`. */
  at(tallied: number[], budget: number): Placement[] | undefined {
    const { parts, lower, upper } = this;
    const { mayAllow } = parts.program.equations;
    parts.represent(lower, tallied);
    parts.represent(upper, tallied);
    const runs = this.runsAt(tallied);
    const found: Placement[] = [];
    const moved: Placement["moved"] = [];
    let left = budget;
    const mayHold = (): boolean => --left >= 0 && mayAllow?.(lower, upper) !== NOWHERE;

    /** The first `open` parts of a run have no move yet. The later moves go to the later parts. */
    const share = (run: number, move: number, open: number): void => {
      const { first } = runs[run];
      if (move === 0 || open === 0) {
        this.hold(first, open, 0);
        if (mayHold()) enter(run + 1);
        return this.hold(first, open);
      }
      share(run, move - 1, open);
      for (let count = 1; count <= open; count++) {
        this.hold(first + open - count, 1, move);
        if (!mayHold()) break;
        moved.push({ first: first + open - count, count, move });
        share(run, move - 1, open - count);
        moved.pop();
      }
      this.hold(first, open);
    };
    const enter = (run: number): void => {
      if (run < runs.length) return share(run, runs[run].moves - 1, runs[run].count);
      for (const placement of this.withPointers(runs, [...moved])) {
        if (--left < 0) return;
        found.push(placement);
      }
    };
    enter(0);
    return left >= 0 ? found : undefined;
  }

  /** The parts of each kind, with how many moves they have. */
  private runsAt(tallied: number[]): (Run & { moves: number })[] {
    let end = 0;
    return this.parts.groups.flatMap(({ tallies, moves }, group) =>
      Array.from(tallies.countsOf(tallied[group]), (count) => {
        end += count;
        return { first: end - count, count, moves };
      }).filter(({ count }) => count > 0),
    );
  }

  /** Holds some parts to a move in the box, or without one lets them have any. */
  private hold(first: number, count: number, move?: number): void {
    const { lower, upper } = this;
    const { program, all } = this.parts;
    for (let rank = first; rank < first + count; rank++) {
      const { actions } = all[rank];
      if (move !== undefined) program.assign(lower, actions, move);
      for (const slot of actions) {
        const { low, high } = program.slots[slot].domain;
        if (move === undefined) lower[slot] = low;
        upper[slot] = move === undefined ? high : lower[slot];
      }
    }
  }

  /** A pointer names no part, one that an earlier pointer names, or the first other part of a kind and move. */
  private *withPointers(
    runs: Run[],
    moved: Placement["moved"],
    named: number[] = [],
  ): Generator<Placement> {
    const starts = [...new Set([...runs, ...moved].map(({ first }) => first))];
    if (named.length === this.idle.length) {
      const isSingledOut = (rank: number): boolean =>
        runs.some(({ first, count }) => count > 1 && rank >= first && rank < first + count);
      yield { moved, named, isShared: starts.length > runs.length || named.some(isSingledOut) };
      return;
    }
    const earlier = named.filter((rank) => rank >= 0).flatMap((rank) => [rank, rank + 1]);
    const ranks = [...new Set([...starts, ...earlier])].filter(
      (rank) => rank < this.parts.all.length,
    );
    for (const rank of [...this.idle[named.length], ...ranks.sort((a, b) => a - b)])
      yield* this.withPointers(runs, moved, [...named, rank]);
  }
}
