// Fills the factors' rows and the payoff's tables.
import { Odometer } from "../../mdp/odometer.js";
import type { Program } from "../../mdp/program.js";
import { Discounting } from "../../mdp/discounting.js";
import type { Point, Sink } from "../../mdp/definition.js";
import { type Entries, FactorRow } from "../../mdp/row.js";
import { refuseSize } from "../../mdp/too-large.js";
import type { Arena } from "./arena.js";
import { ArenaRows } from "./arena-rows.js";
import { fillClasses } from "./classes.js";
import type { Layout, PlacedStep, PlacedTerm, Tensor } from "./layout.js";
import { dimensionOf, type Shape, varying } from "./steps.js";
import { isListed } from "./work.js";

const WORK_BETWEEN_PAUSES = 50_000;

/** Passes on only the outcomes that do not go to another stage than `to`. `at` is the stage's place in them. */
function towards(to: number, at: number, sink: Sink): Sink {
  const addAll = (probability: number, values: number[]): void => {
    if (values[at] === to || Number.isNaN(values[at])) sink.addAll(probability, values);
  };
  return { addAll, add: (probability, value) => addAll(probability, [value]) };
}

/** Neighbouring outcomes then often lead to the same place, and are merged as a row is listed. */
function sortByIndex({ count, index, weight }: Entries): void {
  const entries = Array.from({ length: count }, (_, k) => [index[k], weight[k]]);
  entries.sort(([a], [b]) => a - b).forEach((entry, k) => ([index[k], weight[k]] = entry));
}

export class Tables {
  /** Whether some row is undefined. That is a fault only if an allowed decision uses it. */
  hasStrayRows = false;
  /** The same, among the rows that were last filled. */
  hasNewStrayRows = false;
  /** By term: the entries of its longest row, and the memory that its rows lie in. */
  private readonly longest = new Map<PlacedTerm, number>();
  private readonly chunks = new Map<PlacedTerm, { address: number; bytes: number }[]>();

  constructor(
    public program: Program,
    private readonly layout: Layout,
    private readonly arena: Arena,
    private readonly discount: number,
  ) {}

  private entriesOf({ terms }: PlacedStep): number {
    return terms.reduce((count, term) => count * (this.longest.get(term) ?? 0), 1);
  }

  /** The most entries that any row has which kernels list. */
  get longestListed(): number {
    const listed = this.layout.blocks.flatMap(({ shape, edges }) =>
      edges.flatMap(({ steps }) => steps.filter((step) => isListed(shape, step))),
    );
    return Math.max(0, ...listed.map((step) => this.entriesOf(step)));
  }

  /** A bound on the relative rounding error of one state's backup. */
  get rounding(): number {
    const sums = this.layout.blocks.flatMap(({ edges }) =>
      edges.map(({ steps }) =>
        steps.reduce(
          (sum, step) => sum + this.entriesOf(step) + 2 * step.terms.length + 1,
          edges.length + 3,
        ),
      ),
    );
    return Math.max(...sums) * Number.EPSILON;
  }

  private pointIn(block: number, time: number): Point {
    const x = this.program.point(time);
    if (this.program.definition.stages) x[0] = block;
    return x;
  }

  /** What a block's duration discounts by, where that is the same throughout and so needs no step. */
  constantDiscount(block: number): number {
    const { plan, equations } = this.program;
    const factor = plan.factors.findIndex(({ stage = 0, lasts }) => lasts && stage === block);
    const isSummed = plan.blocks[block].edges.some(({ order }) => order.flat().includes(factor));
    if (factor < 0 || isSummed || this.discount === 1) return 1;
    const row = new FactorRow([], []);
    equations.factors[factor](this.pointIn(block, 0), new Discounting(row, this.discount));
    return row.count > 0 ? row.weight[0] : 0;
  }

  /** Unless `isFirst`, only what reads the time is filled again. */
  *fill(time: number, isFirst: boolean): Generator<number, void> {
    const { plan, timeSlot } = this.program;
    this.hasNewStrayRows = false;
    const isDue = (reads: number[]): boolean => isFirst || reads.includes(timeSlot);
    for (const { shape, edges, tables } of this.layout.blocks) {
      const start = (): Point => this.pointIn(shape.block, time);
      for (const { to, steps } of edges)
        for (const { terms, source } of steps)
          for (const term of terms.filter(({ factor }) => isDue(plan.factors[factor].parents)))
            yield* term.kind === "rows"
              ? this.fillRows(shape, to, term, source, start())
              : this.fillCells(shape, to, term, start());
      for (const [table, tensor] of tables)
        if (isDue(plan.tables[table])) yield* this.fillPayoff(table, tensor, start());
      for (const { steps } of edges) fillClasses(this.arena, shape, steps);
    }
  }

  private *fillPayoff(
    table: number,
    { address, strides }: Tensor,
    x: Point,
  ): Generator<number, void> {
    const { program } = this;
    const slots = [...strides.keys()];
    const odometer = new Odometer(program, slots, x, program.jointSettings);
    const values = this.arena.floats(address, odometer.count);
    const formula = program.equations.tables[table];
    for (let k = 0; k < values.length; k++, odometer.advance()) {
      values[k] = formula(x);
      if (k % 4096 === 4095) yield k / values.length;
    }
  }

  /** Gives a function that puts the term's row at `x` in `row`, or leaves that empty if it is never used. */
  private fillerOf(
    shape: Shape,
    to: number,
    term: PlacedTerm,
    row: FactorRow,
    x: Point,
  ): () => void {
    const { plan, equations, timeSlot } = this.program;
    const { targets, parents, lasts } = plan.factors[term.factor];
    const stageAt = shape.stages ? targets.indexOf(0) : -1;
    const discounted = lasts ? new Discounting(row, this.discount) : row;
    const sink = stageAt < 0 ? discounted : towards(to, stageAt, discounted);
    const factor = equations.factors[term.factor];
    const knowsIfAllowed =
      varying(shape, plan.allowsReads).every((slot) => term.parents.includes(slot)) &&
      (parents.includes(timeSlot) || !plan.allowsReads.includes(timeSlot));
    return () => {
      row.clear();
      if (!knowsIfAllowed || equations.allows(x) !== 0) factor(x, sink);
      if (row.stray) this.hasStrayRows = this.hasNewStrayRows = true;
    };
  }

  /** For a term whose outcomes lie in its table. A fault leaves the place or a weight undefined. */
  private *fillCells(
    shape: Shape,
    to: number,
    term: PlacedTerm,
    x: Point,
  ): Generator<number, void> {
    const { program, arena } = this;
    this.longest.set(term, term.entries);
    if (term.computed) return;
    const { address, strides } = term.table;
    const slots = [...strides.keys()];
    const odometer = new Odometer(program, slots, x, program.jointSettings);
    const { count } = odometer;
    const width = term.kind === "dense" ? term.entries : 1;
    const [floats, positions] = [
      arena.floats(address, width * count),
      arena.words(address, 2 * count),
    ];
    const weights = new Float32Array(positions.buffer, address, 2 * count);
    const [target] = program.plan.factors[term.factor].targets;
    const row = new FactorRow([program.slots[target]], [1]);
    const fill = this.fillerOf(shape, to, term, row, x);
    const { kind } = term;
    for (let k = 0; k < count; k++, odometer.advance()) {
      fill();
      const position = row.count > 0 ? row.index[0] : 0;
      if (kind === "place")
        floats[k] = row.stray ? NaN : position + (row.count > 1 ? row.weight[1] : 0);
      else if (kind === "dense") {
        for (let j = 0; j < width; j++) floats[width * k + j] = row.stray ? NaN : 0;
        for (let j = 0; j < row.count; j++) floats[width * k + row.index[j]] += row.weight[j];
      } else {
        positions[2 * k] = position;
        weights[2 * k + 1] = row.stray ? NaN : 1;
      }
      if (k % WORK_BETWEEN_PAUSES === 0) yield k / count;
    }
  }

  private *fillRows(
    shape: Shape,
    to: number,
    term: PlacedTerm,
    source: Tensor,
    x: Point,
  ): Generator<number, void> {
    const { program, arena } = this;
    const { targets, outcomes } = program.plan.factors[term.factor];
    const slots = [...term.table.strides.keys()];
    const odometer = new Odometer(program, slots, x, program.jointSettings);
    const { count } = odometer;
    const spans = arena.words(term.table.address, 2 * count);
    const strideOf = (dimension = NaN): number =>
      term.packed ? 2 ** term.packed.get(dimension)! : (source.strides.get(dimension) ?? 0);
    const row = new FactorRow(
      targets.map((slot) => program.slots[slot]),
      targets.map((slot) => strideOf(dimensionOf(shape, to, slot))),
    );
    const fill = this.fillerOf(shape, to, term, row, x);
    const chunks = this.chunks.get(term) ?? [];
    this.chunks.set(term, chunks);
    let filled = 0;
    const store: ArenaRows = new ArenaRows(arena, chunks, () =>
      refuseSize(program, arena.used + store.bytes * (count / (filled + 1) - 1), arena.limit),
    );
    const pauseEvery = Math.ceil(WORK_BETWEEN_PAUSES / outcomes);
    for (; filled < count; filled++, odometer.advance()) {
      fill();
      row.toOffsets(8);
      if (term.packed) sortByIndex(row);
      // Kernels take no empty row. An undefined weight marks whatever uses a row that has a fault.
      if (row.stray || row.count === 0)
        [row.count, row.index[0], row.weight[0]] = [1, 0, row.stray ? NaN : 0];
      const number = store.add(row);
      spans[2 * filled] = store.spans[2 * number];
      spans[2 * filled + 1] = store.spans[2 * number + 1];
      if (filled % pauseEvery === 0) yield filled / count;
    }
    this.longest.set(term, store.longest);
  }
}
