// A finite table that tells at least as much as a continuous observation does, so that a manager who
// saw its signals could do all that one with the exact reading can (Blackwell 1953).
//
// Within a cell, the likelihoods at any reading lie close to a mixture of those at the cell's
// corners. Each corner becomes a signal, with every outcome's likelihood scaled down until the mixtures
// fit under those of all slices of the cell. What is left over reveals the outcome outright. Both
// the mixing and what is left shrink with the square of the cell's width.
import type { Point } from "../mdp/definition.js";
import { slotOf } from "../mdp/quantities.js";
import { type Cutting, pointOf, readingBy } from "./cells.js";
import { type GroupTable, type Reading, TableBuilder, type Tabulator } from "./group-table.js";

/** The likelihoods at a cell's edge are read from a slice that takes this share of a step of the mesh. */
const SLIVER = 1e-3;
/** The mean of a slice sags less than its middle does: by 4% with three slices, and by a third with one. */
const MARGIN = { thirds: 1.25, whole: 2 };
/** Rounding would decide the likelihoods of a slice with less mass than this. */
const LEAST_MASS = 1e-12;

/** Finer cuts. Each slice between them has its cell, and its place in that from 0 to 1; just so for a sliver. */
interface Slicing {
  cuts: number[];
  cells: number[];
  places: number[];
}

function slicingOf(cutting: Cutting, isAlone: boolean): Slicing {
  const slicing: Slicing = { cuts: [], cells: [0], places: [0.5] };
  cutting.cuts.forEach((from, cell) => {
    const to = cutting.cuts[cell + 1];
    const add = (position: number, place: number): void => {
      slicing.cuts.push(pointOf(cutting, position));
      slicing.cells.push(cell + 1);
      slicing.places.push(place);
    };
    if (to === undefined) return add(from, 0.5);
    const sliver = SLIVER * Math.min(1, to - from);
    const slices = isAlone ? Math.max(3, Math.ceil(to - from)) : Math.ceil((to - from) / 4);
    add(from, 0);
    for (let k = 0; k < slices; k++)
      add(k > 0 ? from + ((to - from) * k) / slices : from + sliver, (k + 0.5) / slices);
    add(to - sliver, 1);
  });
  return slicing;
}

/** One cell of every observation, with one value of all else that is seen. */
interface Box {
  values: number[];
  /** Its outcomes, each a row and the next hidden states, as `row * hiddenCount + hidden`. */
  outcomes: Map<number, number>;
  slices: { places: number[]; outcomes: number[]; chances: number[] }[];
}

function boxesOf(
  { values, start, signal, hidden, chance }: GroupTable,
  slicings: [position: number, Slicing][],
  hiddenCount: number,
): Box[] {
  const boxes = new Map<string, Box>();
  const homes = values.map((fine) => {
    const own = fine.slice();
    for (const [position, { cells }] of slicings) own[position] = cells[fine[position]];
    const key = own.join();
    if (!boxes.has(key)) boxes.set(key, { values: own, outcomes: new Map(), slices: [] });
    const box = boxes.get(key)!;
    const places = slicings.map(([position, slicing]) => slicing.places[fine[position]]);
    return { box, slice: box.slices[box.slices.push({ places, outcomes: [], chances: [] }) - 1] };
  });
  for (let row = 0; row + 1 < start.length; row++)
    for (let k = start[row]; k < start[row + 1]; k++) {
      const { box, slice } = homes[signal[k]];
      const outcome = row * hiddenCount + hidden[k];
      if (!box.outcomes.has(outcome)) box.outcomes.set(outcome, box.outcomes.size);
      slice.outcomes.push(box.outcomes.get(outcome)!);
      slice.chances.push(chance[k]);
    }
  return [...boxes.values()];
}

const sumOf = (numbers: Float64Array): number => numbers.reduce((a, b) => a + b, 0);

/** The multilinear weight of each corner at a place in a box. Bit `k` of a corner is its side in dimension `k`. */
function weightsAt(places: number[]): number[] {
  return places.reduce(
    (weights, place) => [...weights.map((w) => w * (1 - place)), ...weights.map((w) => w * place)],
    [1],
  );
}

function mixtureAt(corners: Float64Array[], places: number[]): Float64Array {
  const mixture = new Float64Array(corners[0].length);
  weightsAt(places).forEach((weight, corner) => {
    for (let k = 0; k < mixture.length; k++) mixture[k] += weight * corners[corner][k];
  });
  return mixture;
}

/** Moves the places, one after another, to where the mixture is nearest to `shares`. */
function fitted(corners: Float64Array[], shares: Float64Array, given: number[]): number[] {
  const places = given.slice();
  places.forEach((_, dimension) => {
    const [low, high] = [0, 1].map((side) => mixtureAt(corners, places.with(dimension, side)));
    let [along, length] = [0, 0];
    for (let k = 0; k < shares.length; k++) {
      const slope = (high[k] - low[k]) / (high[k] + low[k] + shares[k] || 1);
      along += slope * (shares[k] - low[k]);
      length += slope * (high[k] - low[k]);
    }
    if (length > 1e-20) places[dimension] = Math.min(1, Math.max(0, along / length));
  });
  return places;
}

/** By outcome, the chances of each corner's signal, and what is left. */
function split(box: Box, margin: number): { signals: Float64Array[]; left: Float64Array } {
  const { size } = box.outcomes;
  const left = new Float64Array(size);
  const slices = box.slices.flatMap(({ places, outcomes, chances }) => {
    const own = new Float64Array(size);
    outcomes.forEach((outcome, k) => (own[outcome] += chances[k]));
    own.forEach((chance, k) => (left[k] += chance));
    const mass = sumOf(own);
    return mass > LEAST_MASS ? [{ places, mass, shares: own.map((chance) => chance / mass) }] : [];
  });
  if (slices.length === 0) return { signals: [], left };
  const corners = weightsAt(slices[0].places).map((_, corner) => {
    const nearness = ({ places }: (typeof slices)[number]): number => weightsAt(places)[corner];
    return slices.reduce((a, b) => (nearness(b) > nearness(a) ? b : a)).shares;
  });
  const masses = corners.map(() => 0);
  const shortfalls = new Float64Array(size);
  for (const { places: given, mass, shares } of slices) {
    const places = fitted(corners, shares, given);
    weightsAt(places).forEach((weight, corner) => (masses[corner] += mass * weight));
    // A chance that is too small to be tabulated may be missing from a slice.
    mixtureAt(corners, places).forEach((own, k) => {
      if (own > 0) shortfalls[k] = Math.max(shortfalls[k], 1 - (shares[k] + 1e-14 / mass) / own);
    });
  }
  const signals = corners.map((shares, corner) =>
    shares.map((share, k) => {
      const kept = Math.max(0, 1 - margin * shortfalls[k]);
      const chance = Math.min(left[k], masses[corner] * share * kept);
      left[k] -= chance;
      return chance;
    }),
  );
  return { signals, left };
}

/** `kinds` numbers the rows by what of them still matters after the step. Undefined at a fault. */
export function informedTable(
  tabulator: Tabulator,
  fill: Reading["fill"],
  x: Point,
  cuttings: (Cutting | undefined)[],
  kinds: number[],
): GroupTable | undefined {
  const { program, group, cases } = tabulator;
  const { hiddenCount } = program.beliefs.cases;
  const isAlone = cuttings.filter(Boolean).length === 1;
  const slicings = cuttings.map((cutting) => cutting && slicingOf(cutting, isAlone));
  const cuts = slicings.map((slicing) => slicing?.cuts);
  const fine = tabulator.tabulate(x, readingBy(tabulator, fill, cuts));
  if (!fine) return undefined;
  const seen = group.quantities.flatMap(({ id }, k) => (slotOf(program, id)?.hidden ? [] : [k]));
  const sliced = seen.flatMap((k, position): [number, Slicing][] =>
    slicings[k] ? [[position, slicings[k]]] : [],
  );

  const builder = new TableBuilder(hiddenCount);
  const rows = cases.map((): [signal: number, hidden: number, chance: number][] => []);
  const revealing = new Map<string, number>();
  for (const box of boxesOf(fine, sliced, hiddenCount)) {
    const { signals, left } = split(box, isAlone ? MARGIN.thirds : MARGIN.whole);
    const numbers = signals.map(() => builder.signal(box.values));
    const rest = box.values.filter((_, position) => !slicings[seen[position]]).join();
    for (const [outcome, k] of box.outcomes) {
      const [row, hidden] = [Math.floor(outcome / hiddenCount), outcome % hiddenCount];
      signals.forEach((chances, corner) => rows[row].push([numbers[corner], hidden, chances[k]]));
      if (!(left[k] > 0)) continue;
      const key = `${rest} ${kinds[row]} ${hidden}`;
      if (!revealing.has(key)) revealing.set(key, builder.signal(box.values));
      rows[row].push([revealing.get(key)!, hidden, left[k]]);
    }
  }
  for (const row of rows) {
    for (const entry of row) builder.add(...entry);
    builder.endRow();
  }
  return builder.table;
}
