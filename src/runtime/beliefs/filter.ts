// Bayes' rule over one step. It carries a weight for each hypothesis and each combination of the
// states that are not known: the hidden ones, and in records those whose cells are empty.
import type { EvidenceGroup, Point } from "../mdp/definition.js";
import { forEachDecision } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { PointCache } from "../mdp/point-cache.js";
import { type Group, groupsAt, requireLikelihood, slotOf } from "../mdp/quantities.js";
import type { DenseRows } from "./dense-rows.js";
import { groupRows, meanOf, productOf, type Row, type RowAt, strideOf, weighed } from "./rows.js";

/** What is known of one step; NaN is not known. */
export interface RecordedTransition {
  /** The states and actions that it starts with. */
  from: Point;
  /** Its next states, then its observations. */
  seen: Float64Array;
  /** Whether to take the next states as given, and learn nothing from them or the observations. */
  blind?: boolean;
  /** The next states that were worked out from the rest. */
  derived?: number[];
}

export interface FilterOptions {
  /** Whether every quantity counts, or only those that can teach about the unseen. */
  whole: boolean;
  /** Whether the same passages will come again. */
  repeats: boolean;
  /** The only groups of evidence to follow, where they share nothing unseen with the others. */
  only?: Group[];
  dense?: DenseRows;
}

export function unknownIn(program: Program, values: ArrayLike<number>): number[] {
  return program.states.filter((slot) => program.slots[slot].hidden || Number.isNaN(values[slot]));
}

function hasUnknownStage({ definition }: Program, x: Point): boolean {
  return definition.stages !== undefined && Number.isNaN(x[0]);
}

/** The weights of the hypotheses alone, with every state known again. */
export function resumed(program: Program, weights: Float64Array): Float64Array {
  const count = program.beliefs.cases.hypotheses.length;
  const sums = new Float64Array(count);
  weights.forEach((weight, k) => (sums[Math.floor((k * count) / weights.length)] += weight));
  return sums;
}

/** One group's rows, by what was seen of it. */
export type RememberedRows = Map<string, RowAt>;

export class Filter {
  /** How many times a passage's values have changed. */
  changes = 0;
  private readonly groups: Group[][] = [];
  private space = new Float64Array(0);

  constructor(
    readonly program: Program,
    readonly options: FilterOptions,
    /** By group. A group's may come from a program that differs only in parameters that it does not read. */
    private readonly remembered: RememberedRows[] = [],
  ) {}

  /** The states that it carries weights for, given these values. */
  unknownIn(values: ArrayLike<number>): number[] {
    const { program, options } = this;
    const isMoved = (slot: number): boolean =>
      options.only?.some(({ quantities }) => quantities.some(({ id }) => id === slot)) ?? true;
    return unknownIn(program, values).filter(isMoved);
  }

  /** Room that the operators share. */
  scratch(length: number): Float64Array {
    const { dense } = this.options;
    if (dense && length <= dense.factors.length) return dense.factors;
    return this.space.length < length ? (this.space = new Float64Array(length)) : this.space;
  }

  private groupsAt(x: Point): Group[] {
    const { program, groups } = this;
    return (
      this.options.only ?? (groups[program.definition.stages ? x[0] : 0] ??= groupsAt(program, x))
    );
  }

  /** Gives a function from a case, as a point, to its row. */
  rowsFor(transition: RecordedTransition): RowAt {
    const { from } = transition;
    if (!hasUnknownStage(this.program, from))
      return this.rowsThrough(this.groupsAt(from), transition);
    const byStage: RowAt[] = [];
    return (x, believing) =>
      (byStage[x[0]] ??= this.rowsThrough(this.groupsAt(x), transition))(x, believing);
  }

  /** For a case, the row of some readings at each combination of the next hidden states. One hypothesis's cases share them. */
  private readingThrough(
    readings: RowAt[],
    hidden: number[],
  ): (x: Point, believing: Program) => (next: number) => Row {
    const { program } = this;
    const after = program.point();
    let [rows, changes] = [[] as Row[], -1];
    return (x, believing) => {
      if (changes !== this.changes || program.unknowns.some((slot) => x[slot] !== after[slot]))
        [rows, changes] = [[], this.changes];
      after.set(x);
      return (next) => {
        if (rows[next]) return rows[next];
        program.assign(after, hidden, next);
        return (rows[next] = productOf(readings, after, believing));
      };
    };
  }

  private rowsThrough(
    all: Group[],
    { from, seen: given, blind, derived }: RecordedTransition,
  ): RowAt {
    const { program, options } = this;
    const carried = this.unknownIn(given);
    // A simulated world passes its hidden states too, which the manager must not see.
    // Counts and derived states follow from the rest, and tell nothing themselves.
    const isIgnored = (id: number): boolean =>
      carried.includes(id) || !!slotOf(program, id)?.counted || !!derived?.includes(id);
    const seen = given.map((value, id) => (blind || isIgnored(id) ? NaN : value));
    const unsure = unknownIn(program, from).filter((slot) => !program.slots[slot].hidden);
    const isRecorded = (id: number): boolean => !Number.isNaN(seen[id]);
    // A passage that comes again keeps its rows, and is quicker with whole groups.
    const isInParts = !options.repeats && carried.every((slot) => program.slots[slot].hidden);
    const groups = all
      .flatMap((group) => (isInParts && group.parts) || group)
      .filter((group) => {
        const moves = group.quantities.some(({ id }) => carried.includes(id));
        const teaches =
          options.whole ||
          group.informative ||
          ((hasUnknownStage(program, from) ||
            group.parents.some((slot) => unsure.includes(slot))) &&
            group.quantities.every(({ problem }) => !problem));
        if (teaches || moves)
          for (const quantity of group.quantities)
            if (isRecorded(quantity.id)) requireLikelihood(program, group, quantity);
        return moves || (teaches && group.quantities.some(({ id }) => isRecorded(id)));
      });
    const parts = groups.map((group) => {
      const made = (): RowAt => groupRows(program, group, seen, carried, options.whole);
      // One density is quicker worked out again than looked up.
      const isQuick = group.quantities.every(({ id, continuous }) => continuous && isRecorded(id));
      const recurs = options.repeats
        ? !isQuick
        : group.quantities.every(({ id }) => !isRecorded(id)) &&
          group.parents.every((slot) => program.slots[slot]?.hidden || !program.slots[slot]?.grid);
      if (!recurs || program.plan.beliefs?.inMoves) return made();
      const remembered = (this.remembered[group.number] ??= new Map());
      let key = "";
      for (const { id } of group.quantities)
        key += `${seen[id]},${strideOf(program, carried, id)},`;
      for (const id of group.given ?? []) key += `${seen[id]},`;
      if (!remembered.has(key)) {
        const cache = new PointCache<Row>([...group.parents, ...program.unknowns]);
        const rowAt = made();
        const compute = (x: Point): Row => rowAt(x, program);
        remembered.set(key, (x) => cache.get(x, compute));
      }
      return remembered.get(key)!;
    });
    const [moves, readings] = [false, true].map((own) =>
      parts.filter((_, k) => !!groups[k].readsNext === own),
    );
    const read = readings.length > 0 ? this.readingThrough(readings, carried) : undefined;
    const decided: RowAt = (x, believing) => {
      for (let id = 0; id < seen.length && !options.repeats; id++)
        if (isRecorded(id)) seen[id] = given[id];
      const row = productOf(moves, x, believing);
      return read ? weighed(row, read(x, believing)) : row;
    };
    if (!isUndecided(program, from, groups)) return decided;
    // Where the decision was not recorded, each allowed one is taken to be as likely.
    return (x, believing) => {
      const rows: Row[] = [];
      forEachDecision(believing, x, () => rows.push(decided(x, believing)));
      return meanOf(rows);
    };
  }
}

/** Whether one of the groups reads an action that was not recorded. */
export function isUndecided(program: Program, from: Point, groups: EvidenceGroup[]): boolean {
  return groups.some(({ parents }) =>
    parents.some((slot) => program.actions.includes(slot) && Number.isNaN(from[slot])),
  );
}
