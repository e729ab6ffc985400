// Fills the factors' rows and the payoff's tables.
import { Odometer } from "../../mdp/odometer.js";
import type { Program } from "../../mdp/program.js";
import { Discounting } from "../../mdp/discounting.js";
import type { Point, Sink } from "../../mdp/definition.js";
import { FactorRow } from "../../mdp/row.js";
import { refuseSize } from "../size.js";
import type { Arena } from "./arena.js";
import { ArenaRows } from "./arena-rows.js";
import type { Layout, PlacedStep, Tensor } from "./layout.js";
import { dimensionOf, type Shape, varying } from "./steps.js";

const WORK_BETWEEN_PAUSES = 50_000;

/** Passes on only the outcomes that do not go to another stage than `to`. `at` is the stage's place in them. */
function towards(to: number, at: number, sink: Sink): Sink {
  const addAll = (probability: number, values: number[]): void => {
    if (values[at] === to || Number.isNaN(values[at])) sink.addAll(probability, values);
  };
  return { addAll, add: (probability, value) => addAll(probability, [value]) };
}

export class Tables {
  /** Whether some row is undefined. That is a fault only if an allowed decision uses it. */
  hasStrayRows = false;
  /** By step: the entries of its longest row, and the memory that its rows lie in. */
  private readonly longest = new Map<PlacedStep, number>();
  private readonly chunks = new Map<PlacedStep, { address: number; bytes: number }[]>();

  constructor(
    public program: Program,
    private readonly layout: Layout,
    private readonly arena: Arena,
    private readonly discount: number,
  ) {}

  /** A bound on the relative rounding error of one state's backup. */
  get rounding(): number {
    const sums = this.layout.blocks.flatMap(({ edges }) =>
      edges.map(({ steps }) =>
        steps.reduce((sum, step) => sum + (this.longest.get(step) ?? 0) + 2, edges.length + 3),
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
    const isSummed = plan.blocks[block].edges.some(({ order }) => order.includes(factor));
    if (factor < 0 || isSummed || this.discount === 1) return 1;
    const row = new FactorRow([], []);
    equations.factors[factor](this.pointIn(block, 0), new Discounting(row, this.discount));
    return row.count > 0 ? row.weight[0] : 0;
  }

  /** Unless `isFirst`, only what reads the time is filled again. */
  *fill(time: number, isFirst: boolean): Generator<number, void> {
    const { plan, timeSlot } = this.program;
    const isDue = (reads: number[]): boolean => isFirst || reads.includes(timeSlot);
    for (const { shape, edges, tables } of this.layout.blocks) {
      const start = (): Point => this.pointIn(shape.block, time);
      for (const { to, steps } of edges)
        for (const step of steps)
          if (step.factor >= 0 && isDue(plan.factors[step.factor].parents))
            yield* this.fillRows(shape, to, step, start());
      for (const [table, tensor] of tables)
        if (isDue(plan.tables[table])) yield* this.fillPayoff(table, tensor, start());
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

  private *fillRows(shape: Shape, to: number, step: PlacedStep, x: Point): Generator<number, void> {
    const { program, arena } = this;
    const { targets, parents, outcomes, lasts } = program.plan.factors[step.factor];
    const slots = [...step.rows.strides.keys()];
    const odometer = new Odometer(program, slots, x, program.jointSettings);
    const { count } = odometer;
    const spans = arena.words(step.rows.address, 2 * count);
    const row = new FactorRow(
      targets.map((slot) => program.slots[slot]),
      targets.map((slot) => step.source.strides.get(dimensionOf(shape, to, slot) ?? NaN) ?? 0),
    );
    const stageAt = shape.stages ? targets.indexOf(0) : -1;
    const discounted = lasts ? new Discounting(row, this.discount) : row;
    const sink = stageAt < 0 ? discounted : towards(to, stageAt, discounted);
    const chunks = this.chunks.get(step) ?? [];
    this.chunks.set(step, chunks);
    let filled = 0;
    const store: ArenaRows = new ArenaRows(arena, chunks, () =>
      refuseSize(program, arena.used + store.bytes * (count / (filled + 1) - 1), arena.limit),
    );
    const factor = program.equations.factors[step.factor];
    const knowsIfAllowed =
      varying(shape, program.plan.allowsReads).every((slot) => slots.includes(slot)) &&
      (parents.includes(program.timeSlot) || !program.plan.allowsReads.includes(program.timeSlot));
    const pauseEvery = Math.ceil(WORK_BETWEEN_PAUSES / outcomes);
    for (; filled < count; filled++, odometer.advance()) {
      row.clear();
      if (!knowsIfAllowed || program.equations.allows(x) !== 0) factor(x, sink);
      this.hasStrayRows ||= row.stray !== undefined;
      row.toOffsets(8);
      // Kernels take no empty row. An undefined weight marks whatever uses a row that has a fault.
      if (row.stray || row.count === 0)
        [row.count, row.index[0], row.weight[0]] = [1, 0, row.stray ? NaN : 0];
      const number = store.add(row);
      spans[2 * filled] = store.spans[2 * number];
      spans[2 * filled + 1] = store.spans[2 * number + 1];
      if (filled % pauseEvery === 0) yield filled / count;
    }
    this.longest.set(step, store.longest);
  }
}
