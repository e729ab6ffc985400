// Bayes' rule over one step. It carries a weight for each hypothesis and each combination of the
// states that are not known: the hidden ones, and in records those whose cells are empty.
import { fail } from "../../diagnostics/diagnostic.js";
import { listed, quoted } from "../../diagnostics/wording.js";
import type { Point } from "../definition.js";
import { forEachDecision } from "../formulas.js";
import type { Program } from "../program.js";
import { matches, type Sight } from "./evidence.js";
import { spreadOver } from "./placing.js";
import { PointCache } from "./point-cache.js";
import { type Group, groupsAt, quantityFault, requireLikelihood, slotOf } from "./quantities.js";

const MOST_CARRIED = 5e6;
/** Negative shares of a cubic split can leave this much of nothing. */
const NEGLIGIBLE = 1e-200;

/** What is known of one step; NaN is not known. */
export interface Passage {
  /** The states and actions that it starts with. */
  from: Point;
  /** Its next states, then its observations. */
  seen: Float64Array;
  /** Whether to take the next states as given, and learn nothing from them or the observations. */
  blind?: boolean;
}

/** Where one case goes, weighted by the likelihood of what was seen. */
interface Row {
  scale: number;
  /** How many continuous quantities were hit with a positive probability instead of a density. */
  hits: number;
  offsets: number[];
  weights: number[];
  /** Of the weights. */
  sum: number;
}

const IMPOSSIBLE: Row = { scale: 0, hits: 0, offsets: [], weights: [], sum: 0 };
const CERTAIN: Row = { scale: 1, hits: 0, offsets: [0], weights: [1], sum: 1 };
const sumOf = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

export interface FilterOptions {
  /** Whether every quantity counts, or only those that can teach about the unseen. */
  whole: boolean;
  /** Whether the same passages will come again. */
  repeats: boolean;
}

export function unknownIn(program: Program, values: ArrayLike<number>): number[] {
  return program.states.filter((slot) => program.slots[slot].hidden || Number.isNaN(values[slot]));
}

function times(a: Row, b: Row): Row {
  const [scale, hits] = [a.scale * b.scale, a.hits + b.hits];
  if (a.offsets.length === 1 && a.offsets[0] === 0)
    return {
      scale: scale * a.weights[0],
      hits,
      offsets: b.offsets,
      weights: b.weights,
      sum: b.sum,
    };
  if (b.offsets.length === 1 && b.offsets[0] === 0) return times(b, a);
  return {
    scale,
    hits,
    offsets: a.offsets.flatMap((x) => b.offsets.map((y) => x + y)),
    weights: a.weights.flatMap((x) => b.weights.map((y) => x * y)),
    sum: a.sum * b.sum,
  };
}

export class Filter {
  private readonly groupRows = new Map<string, PointCache<Row>>();

  constructor(
    readonly program: Program,
    readonly options: FilterOptions,
  ) {}

  private sightOf(id: number, entangled: boolean, seen: Float64Array): Sight {
    const grid = slotOf(this.program, id)?.domain;
    if (seen[id] === seen[id])
      return {
        kind: "value",
        value: seen[id],
        low: grid?.low ?? -Infinity,
        high: grid?.high ?? Infinity,
      };
    return grid ? { kind: "cells", cuts: grid.values } : { kind: "nothing", entangled };
  }

  private computeRow(group: Group, x: Point, seen: Float64Array, carried: number[]): Row {
    const { program } = this;
    const { evidence } = program.beliefs;
    const { quantities } = group;
    const targets = quantities.flatMap(({ id }, k) =>
      carried.includes(id)
        ? [
            {
              k,
              slot: program.slots[id],
              stride: program.combinations(carried.slice(carried.indexOf(id) + 1)),
            },
          ]
        : [],
    );
    const slots = targets.map(({ slot }) => slot);
    const sums = new Map<number, number>();
    const addAll = (probability: number, values: number[]): void => {
      for (let k = 0; k < values.length; k++) {
        const { id, continuous } = quantities[k];
        const slot = slotOf(program, id);
        if (!Number.isFinite(values[k]) || (slot && !slot.grid && !slot.domain.contains(values[k])))
          throw quantityFault(program, x, id, values[k]);
        const held = slot?.grid
          ? Math.min(Math.max(values[k], slot.domain.low), slot.domain.high)
          : values[k];
        if (
          !continuous &&
          !carried.includes(id) &&
          seen[id] === seen[id] &&
          !matches(seen[id], held)
        )
          return;
      }
      spreadOver(
        slots,
        targets.map(({ k }) => values[k]),
        this.options.whole,
        (combination, share) => {
          sums.set(combination, (sums.get(combination) ?? 0) + probability * share);
        },
      );
    };
    for (const { id, continuous, entangled = false } of quantities)
      if (continuous) evidence.sights[id] = this.sightOf(id, entangled, seen);
    evidence.withoutDensity.clear();
    for (let isMixed = true; isMixed;) {
      for (const cleared of [sums, evidence.hits, evidence.densities]) cleared.clear();
      program.equations.evidence[group.number](x, { add() {}, addAll });
      for (const id of evidence.hits) evidence.withoutDensity.add(id);
      isMixed = [...evidence.hits].some((id) => evidence.densities.has(id));
    }
    const offsetOf = (combination: number): number =>
      targets.reduceRight((offset, { slot, stride }) => {
        const position = combination % slot.size;
        combination = (combination - position) / slot.size;
        return offset + position * stride;
      }, 0);
    return {
      scale: sums.size > 0 ? 1 : 0,
      hits: evidence.hits.size,
      offsets: [...sums.keys()].map(offsetOf),
      weights: [...sums.values()],
      sum: sumOf([...sums.values()]),
    };
  }

  /** Gives a function from a case, as a point, to its row. */
  rowsFor({ from, seen: given, blind }: Passage): (x: Point) => Row {
    const { program, options } = this;
    const carried = unknownIn(program, given);
    const seen = blind ? given.map(() => NaN) : given;
    const unsure = unknownIn(program, from).filter((slot) => !program.slots[slot].hidden);
    const isRecorded = (id: number): boolean => !carried.includes(id) && seen[id] === seen[id];
    const groups = groupsAt(program, from).filter((group) => {
      const moves = group.quantities.some(({ id }) => carried.includes(id));
      const teaches =
        options.whole ||
        group.informative ||
        (group.parents.some((slot) => unsure.includes(slot)) &&
          group.quantities.every(({ problem }) => !problem));
      if (teaches || moves)
        for (const quantity of group.quantities)
          if (isRecorded(quantity.id)) requireLikelihood(program, group, quantity);
      return moves || (teaches && group.quantities.some(({ id }) => isRecorded(id)));
    });
    const parts = groups.map((group) => {
      const compute = (x: Point): Row => this.computeRow(group, x, seen, carried);
      if (!options.repeats || program.plan.beliefs?.inMoves) return compute;
      const key = `${group.number} ${carried} ${group.quantities.map(({ id }) => seen[id])}`;
      if (!this.groupRows.has(key))
        this.groupRows.set(key, new PointCache([...group.parents, ...program.unknowns]));
      const cache = this.groupRows.get(key)!;
      return (x: Point) => cache.get(x, () => compute(x));
    });

    const decided = (x: Point): Row =>
      parts.reduce((row, part) => (row.scale === 0 ? row : times(row, part(x))), CERTAIN);
    if (!isUndecided(program, from, groups)) return decided;
    // Where the decision was not recorded, each allowed one is taken to be as likely.
    return (x) => {
      const rows: Row[] = [];
      forEachDecision(program, x, () => rows.push(decided(x)));
      const fitting = rows.filter(({ scale }) => scale !== 0);
      const weights = fitting.flatMap((row) =>
        row.weights.map((weight) => (weight * row.scale) / rows.length),
      );
      return {
        scale: Math.sign(fitting.length),
        hits: Math.max(0, ...fitting.map(({ hits }) => hits)),
        offsets: fitting.flatMap(({ offsets }) => offsets),
        weights,
        sum: sumOf(weights),
      };
    };
  }
}

/** Whether one of the groups reads an action that was not recorded. */
export function isUndecided(
  program: Program,
  from: Point,
  groups = groupsAt(program, from),
): boolean {
  return groups.some(({ parents }) =>
    parents.some((slot) => program.actions.includes(slot) && Number.isNaN(from[slot])),
  );
}

/** One passage as a linear map, whose rows are computed when first needed. */
export class Operator {
  private readonly rows: (Row | undefined)[] = [];
  private readonly rowAt: (x: Point) => Row;
  private readonly before: number[];
  private readonly sizes: [before: number, after: number];

  constructor(
    private readonly filter: Filter,
    private readonly passage: Passage,
  ) {
    const { program } = filter;
    const after = unknownIn(program, passage.seen);
    this.before = unknownIn(program, passage.from);
    this.sizes = [program.combinations(this.before), program.combinations(after)];
    if (this.sizes[1] * program.beliefs.cases.hypotheses.length > MOST_CARRIED) {
      fail(
        "too-large",
        `Too much is unrecorded at once: ${listed(after.map((slot) => quoted(program.slots[slot].name)))} have too many combinations to follow.`,
      );
    }
    this.rowAt = filter.rowsFor(passage);
  }

  private row(source: number): Row {
    const { program } = this.filter;
    const x = this.passage.from.slice();
    program.beliefs.suppose(x, Math.floor(source / this.sizes[0]));
    program.assign(x, this.before, source % this.sizes[0]);
    // A process that had stopped would have left no further record.
    return program.stopAt(x) >= 0 ? IMPOSSIBLE : this.rowAt(x);
  }

  /** Visits the rows that count, with their weights. One with more hits makes all before it void. */
  private forEachRow(
    weights: Float64Array,
    restart: () => void,
    visit: (row: Row, weight: number, source: number) => void,
  ): void {
    const { rows } = this;
    const { program } = this.filter;
    if (program.plan.beliefs?.inMoves) {
      rows.length = 0;
      if (weights.length === program.beliefs.size) program.beliefs.weights = weights;
    }
    let mostHits = 0;
    for (let source = 0; source < weights.length; source++) {
      if (!(weights[source] > NEGLIGIBLE)) continue;
      const row = (rows[source] ??= this.row(source));
      if (row.scale === 0 || row.hits < mostHits) continue;
      if (row.hits > mostHits) restart();
      mostHits = row.hits;
      visit(row, weights[source] * row.scale, source);
    }
  }

  /** The weights after the passage, not normalised: they add up to its likelihood. */
  apply(weights: Float64Array): Float64Array {
    const [before, size] = this.sizes;
    const after = new Float64Array((weights.length / before) * size);
    this.forEachRow(
      weights,
      () => after.fill(0),
      ({ offsets, weights: shares }, weight, source) => {
        const first = Math.floor(source / before) * size;
        for (let k = 0; k < offsets.length; k++) after[first + offsets[k]] += weight * shares[k];
      },
    );
    return after;
  }

  /** Its likelihood alone. */
  total(weights: Float64Array): number {
    let total = 0;
    this.forEachRow(
      weights,
      () => (total = 0),
      (row, weight) => (total += weight * row.sum),
    );
    return total;
  }
}
