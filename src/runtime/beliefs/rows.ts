// Where one case goes in one step, weighted by the likelihood of what was seen.
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { Evidence, matches, type Observable } from "./evidence.js";
import { spreadOver } from "../mdp/placing.js";
import { type Group, quantityFault, slotOf } from "../mdp/quantities.js";

export interface Spread {
  offsets: Int32Array;
  weights: Float64Array;
  /** Of the weights. */
  sum: number;
  /** Whether the offsets are consecutive. */
  isRun: boolean;
}

export class Row {
  constructor(
    readonly scale: number,
    /** How many continuous quantities were hit with a positive probability instead of a density. */
    readonly hits: number,
    /** Added to every offset, so that rows can share a spread. */
    readonly shift: number,
    readonly spread: Spread,
  ) {}
}

function spreadOf(offsets: number[], weights: number[]): Spread {
  const order = offsets.map((_, k) => k);
  if (offsets.some((offset, k) => k > 0 && offset < offsets[k - 1]))
    order.sort((a, b) => offsets[a] - offsets[b]);
  return {
    offsets: new Int32Array(order.map((k) => offsets[k])),
    weights: new Float64Array(order.map((k) => weights[k])),
    sum: weights.reduce((a, b) => a + b, 0),
    isRun: order.every((k, place) => offsets[k] === offsets[order[0]] + place),
  };
}

const SINGLE = spreadOf([0], [1]);
export const IMPOSSIBLE = new Row(0, 0, 0, SINGLE);

/** Adds a spread, times `factor`, to the weights that begin at `first`. */
export function addSpread(
  to: Float64Array,
  first: number,
  { offsets, weights }: Spread,
  factor: number,
): void {
  for (let k = 0; k < weights.length; k++) to[first + offsets[k]] += factor * weights[k];
}

/** As `addSpread` for the four from `source` on, in one pass. Says whether it could: they must cover the same run. */
export function addFour(
  to: Float64Array,
  first: number,
  spreads: (Spread | undefined)[],
  factors: Float64Array,
  source: number,
): boolean {
  const { offsets, weights: a } = spreads[source]!;
  for (let k = source; k < source + 4; k++) {
    const other = spreads[k];
    if (!other?.isRun || other.offsets[0] !== offsets[0] || other.weights.length !== a.length)
      return false;
  }
  const b = spreads[source + 1]!.weights;
  const c = spreads[source + 2]!.weights;
  const d = spreads[source + 3]!.weights;
  const ofA = factors[source];
  const ofB = factors[source + 1];
  const ofC = factors[source + 2];
  const ofD = factors[source + 3];
  for (let k = 0, at = first + offsets[0]; k < a.length; k++, at++)
    to[at] += ofA * a[k] + ofB * b[k] + (ofC * c[k] + ofD * d[k]);
  return true;
}

/** The row of a case, given as a point, in a model that is under the present belief. */
export type RowAt = (x: Point, believing: Program) => Row;

/** The row of independent parts. */
export function productOf(parts: RowAt[], x: Point, believing: Program): Row {
  let scale = 1;
  let hits = 0;
  let shift = 0;
  let spread = SINGLE;
  for (let k = 0; k < parts.length; k++) {
    const row = parts[k](x, believing);
    if (row.scale === 0) return IMPOSSIBLE;
    scale *= row.scale;
    hits += row.hits;
    shift += row.shift;
    if (row.spread !== SINGLE)
      spread = spread === SINGLE ? row.spread : crossed(spread, row.spread);
  }
  return new Row(scale, hits, shift, spread);
}

function crossed(a: Spread, b: Spread): Spread {
  const count = b.offsets.length;
  const offsets = new Int32Array(a.offsets.length * count);
  const weights = new Float64Array(offsets.length);
  for (let i = 0; i < a.offsets.length; i++) {
    for (let j = 0; j < count; j++) {
      offsets[i * count + j] = a.offsets[i] + b.offsets[j];
      weights[i * count + j] = a.weights[i] * b.weights[j];
    }
  }
  return { offsets, weights, sum: a.sum * b.sum, isRun: false };
}

/** The row of equally likely alternatives. Beside a positive probability, a density counts for nothing. */
export function meanOf(rows: Row[]): Row {
  const possible = rows.filter(({ scale }) => scale !== 0);
  if (possible.length === 0) return IMPOSSIBLE;
  const most = Math.max(...possible.map(({ hits }) => hits));
  const fitting = possible.filter(({ hits }) => hits === most);
  const spread = spreadOf(
    fitting.flatMap(({ shift, spread }) => [...spread.offsets].map((offset) => offset + shift)),
    fitting.flatMap(({ scale, spread }) => [...spread.weights].map((weight) => weight * scale)),
  );
  return new Row(1 / rows.length, most, 0, spread);
}

/** The row of a step's `moves`, with each outcome weighed by the row of what is then read. */
export function weighed(moves: Row, readingAt: (offset: number) => Row): Row {
  if (moves.scale === 0) return IMPOSSIBLE;
  const { offsets, isRun } = moves.spread;
  const weights = new Float64Array(offsets.length);
  let [sum, most] = [0, 0];
  for (let k = 0; k < offsets.length; k++) {
    const weight = moves.spread.weights[k];
    const { scale, hits } = weight === 0 ? IMPOSSIBLE : readingAt(moves.shift + offsets[k]);
    if (scale === 0 || hits < most) continue;
    if (hits > most) {
      weights.fill(0);
      [sum, most] = [0, hits];
    }
    sum += weights[k] = weight * scale;
  }
  return sum === 0
    ? IMPOSSIBLE
    : new Row(moves.scale, moves.hits + most, moves.shift, { offsets, weights, sum, isRun });
}

/** How far apart a state's members lie among the combinations of the `carried` states; 0 if it is not one. */
export function strideOf(program: Program, carried: number[], slot: number): number {
  return carried.includes(slot)
    ? program.combinations(carried.slice(carried.indexOf(slot) + 1))
    : 0;
}

/**
 * Gives a function from a case to its row for one group of quantities. The offsets count
 * combinations of the `carried` states, and `seen` holds what was recorded of the other quantities.
 * Its values may change between calls, but not which of them are NaN.
 */
export function groupRows(
  program: Program,
  { quantities, number, given }: Group,
  seen: Float64Array,
  carried: number[],
  curved: boolean,
): RowAt {
  const held = quantities.map(({ id }) => slotOf(program, id));
  const moving = quantities.flatMap(({ id }, k) => (carried.includes(id) ? [k] : []));
  const slots = moving.map((k) => held[k]!);
  const strides = moving.map((k) => strideOf(program, carried, quantities[k].id));
  const mustMatch = quantities.map(({ id, continuous }) => !continuous && !Number.isNaN(seen[id]));
  const observables = quantities.map(({ id, entangled = false }, k): Observable => {
    // A count is never cut into cells, and has far too many members to list.
    const grid = held[k]?.counted ? undefined : held[k]?.domain;
    if (!Number.isNaN(seen[id]))
      return {
        kind: "value",
        value: seen[id],
        low: grid?.low ?? -Infinity,
        high: grid?.high ?? Infinity,
      };
    return grid ? { kind: "cells", cuts: grid.values } : { kind: "nothing", entangled };
  });
  const byQuantity: Observable[] = [];
  quantities.forEach(({ id }, k) => (byQuantity[id] = observables[k]));
  for (const id of given ?? []) byQuantity[id] = { kind: "given", value: Math.round(seen[id]) };
  const evidence = new Evidence(byQuantity);
  const offsetOf = (combination: number): number =>
    slots.reduceRight((offset, { size }, k) => {
      const position = combination % size;
      combination = (combination - position) / size;
      return offset + position * strides[k];
    }, 0);

  const count = slots.reduce((product, { size }) => product * size, 1);
  let every: number[] | undefined;
  let point: Point;
  let [likelihood, chance] = [0, 0];
  const sums = new Map<number, number>();
  const addShare = (combination: number, share: number): void =>
    void sums.set(combination, (sums.get(combination) ?? 0) + chance * share);
  const rulesOut = (k: number, value: number): boolean =>
    mustMatch[k] &&
    Number.isFinite(value) &&
    !matches(seen[quantities[k].id], held[k]?.grid ? held[k].domain.held(value) : value);
  const outcomes = {
    rulesOut,
    add(): void {},
    addAll(probability: number, values: number[]): void {
      for (let k = 0; k < quantities.length; k++) {
        const slot = held[k];
        const value = values[k];
        // Records begin at the prior, which the set of a count leaves out once they have replaced it.
        if (slot?.counted) continue;
        if (!Number.isFinite(value) || (slot && !slot.grid && !slot.domain.contains(value))) {
          // The fault may be that of a record which the model cannot give.
          if (given) return;
          throw quantityFault(program, point, quantities[k].id, value);
        }
        if (rulesOut(k, value)) return;
      }
      likelihood += chance = probability;
      if (moving.length > 0)
        spreadOver(
          slots,
          moving.map((k) => values[k]),
          curved,
          addShare,
        );
    },
  };

  return (x, believing) => {
    point = x;
    for (let k = 0; k < observables.length; k++) {
      const observable = observables[k];
      if (observable.kind === "value") observable.value = seen[quantities[k].id];
    }
    evidence.forget();
    do {
      likelihood = 0;
      if (sums.size > 0) sums.clear();
      believing.equations.evidence[number](x, outcomes, evidence);
    } while (evidence.preferHits());
    const hits = evidence.hitCount;
    if (sums.size > 1) {
      // Spreads that are written out in full are alike, and so can be added several at a time.
      const reached =
        4 * sums.size >= count
          ? (every ??= Array.from({ length: count }, (_, k) => k))
          : [...sums.keys()];
      return new Row(
        1,
        hits,
        0,
        spreadOf(
          reached.map(offsetOf),
          reached.map((combination) => sums.get(combination) ?? 0),
        ),
      );
    }
    return new Row(likelihood, hits, sums.size > 0 ? offsetOf([...sums.keys()][0]) : 0, SINGLE);
  };
}
