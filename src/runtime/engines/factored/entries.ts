// The code that goes through the entries of one row. The row of a step with several terms is never
// stored: it is the product of theirs, and an outer term's outcome can pick the rows of inner ones.
import { bitsFor, ENTRY_BYTES, FRAME, type PlacedTerm } from "./layout.js";
import { closeness, computedBy, isDefined, select } from "./payoff.js";
import { type Dimension, sizeOf } from "./steps.js";
import {
  type Cursor,
  type Cursors,
  get,
  i32,
  type Kernel,
  load,
  plus,
  splat,
  times,
  type Vector,
} from "./wat.js";

/** A term, with the cell of its table that belongs to the present row. */
export type TermAt = Pick<PlacedTerm, "kind" | "summed" | "packed" | "computed" | "grid"> & {
  cell: Cursor;
};

export interface Row {
  source: Cursor;
  terms: TermAt[];
  /** The tables that computed places read. */
  operands: Cursors;
  /** Whether a sure outcome that has a fault must spoil the sum, as other rows always do. */
  careful: boolean;
}

/** A weight of 1 is left out. */
type Weight = string | undefined;

/** The grid points around an interpolated place, by their offsets from the lowest. */
interface Corner {
  weight: Weight;
  offset: number;
}

/** One outcome of the terms so far. */
interface Entry extends Row {
  weight: Weight;
  corners: Corner[];
}

const product = (a: Weight, b: Weight, floats = "f64x2"): Weight =>
  a && b ? `(${floats}.mul ${a} ${b})` : (a ?? b);

/** Adds in pairs, so that few additions wait for others. */
function total(terms: string[], floats: string): string {
  const half = terms.length >> 1;
  return half === 0
    ? terms[0]
    : `(${floats}.add ${total(terms.slice(0, half), floats)} ${total(terms.slice(half), floats)})`;
}

function weighted(kernel: Kernel, entry: Entry, weight: string): Entry {
  return { ...entry, weight: kernel.held(product(entry.weight, weight)!) };
}

/** Moves the source and the inner terms' cells to a position along one dimension. */
function movedTo(kernel: Kernel, entry: Entry, dimension: Dimension, position: string): Entry {
  const at = get(kernel.local("i32", position));
  const moved = (cursor: Cursor): Cursor => {
    const stride = cursor.strides.get(dimension);
    return stride
      ? { ...cursor, at: kernel.local("i32", plus(get(cursor.at), times(at, stride))) }
      : cursor;
  };
  const terms = entry.terms.map((term) => ({ ...term, cell: moved(term.cell) }));
  const operands = Object.entries(entry.operands).map(([key, cursor]) => [key, moved(cursor)]);
  return { ...entry, source: moved(entry.source), terms, operands: Object.fromEntries(operands) };
}

function atPosition(kernel: Kernel, entry: Entry, { cell, summed: [target] }: TermAt): Entry {
  const moved = movedTo(kernel, entry, target, `(i32.load ${get(cell.at)})`);
  const weight = `(f64x2.promote_low_f32x4 (v128.load32_splat offset=4 ${get(cell.at)}))`;
  return entry.careful ? weighted(kernel, moved, weight) : moved;
}

/** Splits each corner along a dimension, among neighbouring positions with these weights. */
function split(kernel: Kernel, entry: Entry, target: Dimension, weights: string[]): Entry {
  const stride = entry.source.strides.get(target) ?? 0;
  const corners = entry.corners.flatMap(({ weight, offset }) =>
    weights.map((own, k) => ({
      weight: kernel.held(product(weight, own)!),
      offset: offset + k * stride,
    })),
  );
  return { ...entry, corners };
}

function atEachValue(kernel: Kernel, entry: Entry, { cell, summed }: TermAt): Entry {
  const weights = Array.from({ length: sizeOf(kernel.shape, summed) }, (_, k) =>
    kernel.held(`(v128.load64_splat offset=${8 * k} ${get(cell.at)})`),
  );
  return split(kernel, entry, summed[0], weights);
}

/** As `FactorRow` places a value: on a grid point if it is that but for rounding, and held within the ends. */
function placeOf(
  kernel: Kernel,
  { operands, careful }: Entry,
  { computed, grid, summed }: TermAt,
): string {
  const value = computedBy(kernel, computed!, operands, careful);
  const { low, step } = grid!;
  const place = kernel.held(`(f64x2.div (f64x2.sub ${value} ${splat(low)}) ${splat(step)})`);
  const nearest = kernel.held(`(f64x2.nearest ${place})`);
  const gap = `(f64x2.mul (f64x2.abs (f64x2.sub ${place} ${nearest})) ${splat(step)})`;
  const snapped = select(`(f64x2.le ${gap} ${closeness(`(f64x2.abs ${value})`)})`, nearest, place);
  const top = splat(sizeOf(kernel.shape, summed) - 1);
  const held = `(f64x2.pmin (f64x2.pmax ${snapped} ${splat(0)}) ${top})`;
  // An infinite value is a fault too.
  return `(f64x2.add ${held} (f64x2.sub ${value} ${value}))`;
}

/** The last grid point is the far end of the last interval, so that both corners exist. */
function atPlace(kernel: Kernel, entry: Entry, term: TermAt): Entry {
  const [target] = term.summed;
  const place = kernel.held(
    term.computed ? placeOf(kernel, entry, term) : `(v128.load64_splat ${get(term.cell.at)})`,
  );
  const last = splat(sizeOf(kernel.shape, [target]) - 2);
  // An undefined place gives the last interval, and undefined weights.
  const below = kernel.held(`(f64x2.pmin ${last} (f64x2.floor ${place}))`);
  const share = kernel.held(`(f64x2.sub ${place} ${below})`);
  const ends = [kernel.held(`(f64x2.sub ${splat(1)} ${share})`), share];
  // Adding 2^52 leaves a whole number in the low bits.
  const position = `(i32x4.extract_lane 0 (f64x2.add ${below} ${splat(2 ** 52)}))`;
  return split(kernel, movedTo(kernel, entry, target, position), target, ends);
}

/** Takes the stored entry at the address in the local `at`. */
function atEntry(kernel: Kernel, entry: Entry, { packed }: TermAt, at: string): Entry {
  const offset = get(kernel.local("i32", `(i32.load offset=8 ${get(at)})`));
  let moved = weighted(kernel, entry, `(v128.load64_splat ${get(at)})`);
  if (!packed) {
    const source = { ...entry.source, at: kernel.local("i32", plus(get(entry.source.at), offset)) };
    return { ...moved, source };
  }
  for (const [target, shift] of packed) {
    const mask = i32(2 ** bitsFor(kernel.shape, target) - 1);
    moved = movedTo(kernel, moved, target, `(i32.and (i32.shr_u ${offset} ${i32(shift)}) ${mask})`);
  }
  return moved;
}

/** Every row has an entry. With `peeled`, the code for the first of each is written apart. */
function forEachEntry(
  kernel: Kernel,
  row: Row,
  peeled: boolean,
  visit: (entry: Entry) => void,
): void {
  const descend = (outer: Entry): void => {
    const [term, ...terms] = outer.terms;
    if (!term) return visit(outer);
    const entry = { ...outer, terms };
    if (term.kind === "position") return descend(atPosition(kernel, entry, term));
    if (term.kind === "dense") return descend(atEachValue(kernel, entry, term));
    if (term.kind === "place") return descend(atPlace(kernel, entry, term));
    const at = kernel.local("i32", `(i32.load ${get(term.cell.at)})`);
    const end = kernel.local("i32", `(i32.load offset=4 ${get(term.cell.at)})`);
    const take = (): void => {
      descend(atEntry(kernel, entry, term, at));
      kernel.increase(at, ENTRY_BYTES);
    };
    const more = `(i32.ne ${get(at)} ${get(end)})`;
    if (!peeled) return kernel.repeat(take, more);
    take();
    kernel.when(more, () => kernel.repeat(take, more));
  };
  descend({ ...row, weight: undefined, corners: [{ weight: undefined, offset: 0 }] });
}

/** The row's weighted sum of slices, for each vector of a tile. */
export function sumsOver(kernel: Kernel, row: Row, vectors: Vector[]): string[] {
  const peeled = row.terms.filter(({ kind }) => kind === "rows").length <= 1;
  const sums = peeled ? [] : vectors.map(() => kernel.local("v128", splat(0)));
  const { floats } = kernel;
  forEachEntry(kernel, row, peeled, (entry) => {
    const { corners, source } = entry;
    const [weight, ...shares] = [entry, ...corners].map(
      (own) => own.weight && kernel.narrowed(own.weight),
    );
    vectors.forEach((vector, k) => {
      const around = corners.map(({ offset }, corner) =>
        product(load({ ...source, offset }, vector), shares[corner], floats)!,
      );
      const term = product(total(around, floats), weight, floats)!;
      if (sums[k]) kernel.emit(`(local.set ${sums[k]} (${floats}.add ${get(sums[k])} ${term}))`);
      else sums[k] = kernel.local("v128", term);
    });
  });
  return sums.map(get);
}

/** Visits each corner of each entry. */
function forEachSlice(
  kernel: Kernel,
  row: Row,
  visit: (weight: string, slice: Cursor) => void,
): void {
  forEachEntry(kernel, row, false, ({ weight, corners, source }) => {
    for (const corner of corners)
      visit(kernel.held(product(weight, corner.weight) ?? splat(1)), {
        ...source,
        offset: corner.offset,
      });
  });
}

/** The transpose of `sumsOver`: adds each vector's mass to the slices of the row. */
export function scatter(kernel: Kernel, row: Row, vectors: Vector[], masses: string[]): void {
  forEachSlice(kernel, row, (weight, slice) =>
    vectors.forEach((vector, k) => {
      // A row that is never used may be undefined, and must not spoil a mass of 0.
      const moved = `(v128.and (f64x2.mul ${masses[k]} ${weight}) ${isDefined(weight)})`;
      kernel.store(slice, vector, `(f64x2.add ${load(slice, vector)} ${moved})`);
    }),
  );
}

/** Writes the row out in the thread's own room, merging neighbours that weigh one slice. Gives it as one term. */
export function listRow(kernel: Kernel, row: Row): TermAt[] {
  const cell = {
    at: kernel.local("i32", plus("(local.get $frame)", i32(FRAME.listed))),
    strides: new Map(),
  };
  const at = kernel.local("i32", plus(`(i32.load ${get(cell.at)})`, i32(-ENTRY_BYTES)));
  const [last, sum] = [kernel.local("i32", i32(-1)), kernel.local("v128", splat(0))];
  const source = { ...row.source, at: kernel.local("i32", i32(0)) };
  forEachSlice(kernel, { ...row, source }, (weight, slice) => {
    const offset = get(kernel.local("i32", plus(get(slice.at), i32(slice.offset!))));
    const isNew = get(kernel.local("i32", `(i32.ne ${offset} ${get(last)})`));
    const kept = `(v128.and ${get(sum)} (i32x4.splat ${plus(isNew, i32(-1))}))`;
    kernel.emit(`(local.set ${sum} (f64x2.add ${kept} ${weight}))`);
    kernel.emit(`(local.set ${at} ${plus(get(at), times(isNew, ENTRY_BYTES))})`);
    kernel.emit(`(local.set ${last} ${offset})`);
    kernel.emit(`(v128.store64_lane 0 ${get(at)} ${get(sum)})`);
    kernel.emit(`(i32.store offset=8 ${get(at)} ${offset})`);
  });
  kernel.emit(`(i32.store offset=4 ${get(cell.at)} ${plus(get(at), i32(ENTRY_BYTES))})`);
  return [{ kind: "rows", summed: [], cell }];
}
