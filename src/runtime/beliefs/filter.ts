// Bayes' rule over one step. It carries a weight for each hypothesis and each combination of the
// states that are not known: the hidden ones, and in records those whose cells are empty.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import type { Weights } from "../mdp/belief-space.js";
import type { EvidenceGroup, Point } from "../mdp/definition.js";
import { forEachDecision } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { PointCache } from "../mdp/point-cache.js";
import { type Group, groupsAt, requireLikelihood, slotOf } from "../mdp/quantities.js";
import { normalised } from "../mdp/situation.js";
import {
  addFour,
  addSpread,
  groupRows,
  IMPOSSIBLE,
  meanOf,
  productOf,
  type Row,
  type RowAt,
  type Spread,
  strideOf,
  weighed,
} from "./rows.js";

const MOST_CARRIED = 5e6;
/** Negative shares of a cubic split can leave this much of nothing. */
const NEGLIGIBLE = 1e-200;
/** The most of a likelihood that negative weights may cancel, so that an outlier stays possible. */
const MOST_CANCELLED = 0.5;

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
  only?: number[];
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
      options.only?.some((group) =>
        program.plan.evidence[group].quantities.some(({ id }) => id === slot),
      ) ?? true;
    return unknownIn(program, values).filter(isMoved);
  }

  /** Room that the operators share. */
  scratch(length: number): Float64Array {
    return this.space.length < length ? (this.space = new Float64Array(length)) : this.space;
  }

  private groupsAt(x: Point): Group[] {
    const { program, groups } = this;
    return (groups[program.definition.stages ? x[0] : 0] ??= groupsAt(program, x).filter(
      ({ number }) => this.options.only?.includes(number) ?? true,
    ));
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
      const key = `${group.quantities.map(({ id }) => [seen[id], strideOf(program, carried, id)])}`;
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

/** One passage as a linear map, whose rows are computed when first needed. */
export class Operator {
  /** Its rows, by source. They are kept in parts, since so many small objects would be slow to collect. */
  private readonly spreads: (Spread | undefined)[];
  private readonly scales: number[];
  private readonly hits: number[];
  private readonly shifts: number[];
  private readonly rowAt: RowAt;
  private readonly x: Point;
  private readonly isUndecided: boolean;
  private readonly before: number[];
  private readonly sizes: [before: number, after: number];

  constructor(
    private readonly filter: Filter,
    private readonly transition: RecordedTransition,
  ) {
    const { program } = filter;
    const after = filter.unknownIn(transition.seen);
    this.before = filter.unknownIn(transition.from);
    this.sizes = [program.combinations(this.before), program.combinations(after)];
    if (this.sizes[1] * program.beliefs.cases.hypotheses.length > MOST_CARRIED) {
      fail(
        "too-large",
        `Too much is unrecorded at once: ${listed(after.map((slot) => quoted(program.slots[slot].name)))} have too many combinations to follow.`,
      );
    }
    const sources = this.sizes[0] * program.beliefs.cases.hypotheses.length;
    this.spreads = new Array<Spread | undefined>(sources).fill(undefined);
    this.scales = new Array<number>(sources).fill(NaN);
    this.hits = new Array<number>(sources).fill(0);
    this.shifts = new Array<number>(sources).fill(0);
    this.x = program.point();
    this.isUndecided = program.actions.some((slot) => Number.isNaN(transition.from[slot]));
    this.rowAt = filter.rowsFor(transition);
  }

  /** For when the passage's values have changed, though not its stage or which of them are known. */
  forget(): void {
    this.filter.changes++;
    this.spreads.fill(undefined);
  }

  /** The belief that some weights over the sources come to. */
  private beliefOf(weights: Float64Array): Weights {
    const { program } = this.filter;
    const { hidden, hiddenCount } = program.beliefs.cases;
    const belief = new Float64Array(program.beliefs.size);
    const x = program.point();
    weights.forEach((weight, source) => {
      program.assign(x, this.before, source % this.sizes[0]);
      const hypothesis = Math.floor(source / this.sizes[0]);
      belief[hypothesis * hiddenCount + program.combinationAt(x, hidden)] += weight;
    });
    return normalised(belief);
  }

  private fillRow(source: number, believing: Program): void {
    const { program } = this.filter;
    const { x } = this;
    x.set(this.transition.from);
    program.beliefs.suppose(x, Math.floor(source / this.sizes[0]));
    program.assign(x, this.before, source % this.sizes[0]);
    // A process that had stopped would have left no further record.
    const row = believing.stopAt(x) >= 0 ? IMPOSSIBLE : this.rowAt(x, believing);
    this.spreads[source] = row.spread;
    this.scales[source] = row.scale;
    this.hits[source] = row.scale === 0 ? 0 : row.hits;
    this.shifts[source] = row.shift;
  }

  /** Each source's weight times its row's scale. Only the rows with the most hits count. */
  private factors(weights: Float64Array): Float64Array {
    const { spreads, scales, hits } = this;
    const { program } = this.filter;
    if (program.plan.beliefs?.inMoves) spreads.fill(undefined);
    const { beliefs } = program.plan;
    const readsBelief =
      beliefs?.inMoves ||
      (beliefs?.inProblem && (program.equations.stops.length > 0 || this.isUndecided));
    let believing = readsBelief ? undefined : program;
    const factors = this.filter.scratch(weights.length);
    let mostHits = 0;
    let hasNegative = false;
    for (let source = 0; source < weights.length; source++) {
      factors[source] = 0;
      // A cubic split leaves some weights negative. Without them the rest would add up to more than 1.
      if (weights[source] < -NEGLIGIBLE) hasNegative = true;
      else if (!(weights[source] > NEGLIGIBLE)) continue;
      if (!spreads[source])
        this.fillRow(source, (believing ??= program.at(this.beliefOf(weights))));
      if (hits[source] > mostHits && weights[source] > 0) {
        mostHits = hits[source];
        factors.fill(0, 0, source);
      }
      if (hits[source] === mostHits) factors[source] = weights[source] * scales[source];
    }
    if (hasNegative) this.limitNegative(factors, weights.length);
    return factors;
  }

  private limitNegative(factors: Float64Array, count: number): void {
    let [added, cancelled] = [0, 0];
    for (let source = 0; source < count; source++) {
      if (factors[source] > 0) added += factors[source] * this.spreads[source]!.sum;
      else if (factors[source] < 0) cancelled -= factors[source] * this.spreads[source]!.sum;
    }
    const share = (MOST_CANCELLED * added) / cancelled;
    if (!(share < 1)) return;
    for (let source = 0; source < count; source++)
      if (factors[source] < 0) factors[source] *= share;
  }

  /** The weights after the passage, not normalised: they add up to its likelihood. */
  apply(weights: Float64Array, spare?: Float64Array): Float64Array {
    const [before, size] = this.sizes;
    const length = (weights.length / before) * size;
    const after = spare?.length === length ? spare.fill(0) : new Float64Array(length);
    const factors = this.factors(weights);
    const { spreads, shifts } = this;
    for (let source = 0; source < weights.length; source++) {
      if (factors[source] === 0) continue;
      const first = (Math.floor(source / before) * size + shifts[source]) | 0;
      const areAlike =
        (source % before) + 3 < before &&
        shifts[source + 1] === shifts[source] &&
        shifts[source + 2] === shifts[source] &&
        shifts[source + 3] === shifts[source];
      if (areAlike && addFour(after, first, spreads, factors, source)) source += 3;
      else addSpread(after, first, spreads[source]!, factors[source]);
    }
    return after;
  }

  /** Its likelihood alone. */
  total(weights: Float64Array): number {
    const factors = this.factors(weights);
    let total = 0;
    for (let source = 0; source < weights.length; source++)
      if (factors[source] !== 0) total += factors[source] * this.spreads[source]!.sum;
    return total;
  }
}
