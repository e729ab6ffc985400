// Fills the factors' rows and the payoff's tables.
import { Odometer } from "../../odometer.js";
import type { Program } from "../../program.js";
import { FactorRow } from "../../row.js";
import { RowStore } from "../row-store.js";
import { refuseSize } from "../size.js";
import type { Arena } from "./arena.js";
import { ENTRY_BYTES } from "./kernels.js";
import type { Layout, PlacedStep } from "./layout.js";

const WORK_BETWEEN_PAUSES = 50_000;

export class Tables {
  /** Whether some row is undefined. That is a fault only if an allowed decision uses it. */
  hasStrayRows = false;
  /** The entries of each factor's longest row, added up. */
  longestRows = 0;
  /** Where each step's entries lie, and the room there. */
  private readonly regions = new Map<PlacedStep, { address: number; bytes: number }>();

  constructor(
    private readonly program: Program,
    private readonly layout: Layout,
    private readonly arena: Arena,
  ) {}

  /** After the first call, only what reads the time is filled again. */
  *fill(time: number): Generator<number, void> {
    const { program, layout } = this;
    const isFirst = this.regions.size === 0;
    for (const step of layout.steps) {
      const reads = program.plan.factors[step.factor]?.parents;
      if (reads && (isFirst || reads.includes(program.timeSlot))) yield* this.fillRows(step, time);
    }
    for (const [table, reads] of program.plan.payoff.tables.entries()) {
      if (isFirst || reads.includes(program.timeSlot)) yield* this.fillPayoff(table, time);
    }
  }

  private *fillPayoff(table: number, time: number): Generator<number, void> {
    const { program } = this;
    const { address, strides } = this.layout.tables[table];
    const slots = [...strides.keys()];
    const values = this.arena.floats(address, program.combinations(slots));
    const formula = program.equations.tables[table];
    const x = program.point(time);
    const odometer = new Odometer(program, slots, x);
    for (let k = 0; k < values.length; k++, odometer.advance()) {
      values[k] = formula(x);
      if (k % 4096 === 4095) yield k / values.length;
    }
  }

  private *fillRows(step: PlacedStep, time: number): Generator<number, void> {
    const { program, arena } = this;
    const { targets, parents, outcomes } = program.plan.factors[step.factor];
    const slots = [...step.rows.strides.keys()];
    const count = program.combinations(slots);
    const spans = arena.words(step.rows.address, 2 * count);
    const row = new FactorRow(
      targets.map((slot) => program.slots[slot]),
      step.summed.map((d) => step.source.strides.get(d) ?? 0),
    );
    const store = new RowStore();
    const x = program.point(time);
    const odometer = new Odometer(program, slots, x);
    const factor = program.equations.factors[step.factor];
    const knowsIfAllowed = program.plan.allowsReads.every((slot) => parents.includes(slot));
    const pauseEvery = Math.ceil(WORK_BETWEEN_PAUSES / outcomes);
    for (let k = 0; k < count; k++, odometer.advance()) {
      row.clear();
      if (!knowsIfAllowed || program.equations.allows(x) !== 0) factor(x, row);
      if (row.stray) {
        this.hasStrayRows = true;
        row.clear();
      }
      for (let entry = 0; entry < row.count; entry++) row.index[entry] = row.offset(entry) / 8;
      spans[2 * k] = store.add(row);
      if (k % pauseEvery > 0) continue;
      if (!arena.fits(store.bytes))
        refuseSize(program, arena.used + (store.bytes * count) / (k + 1), arena.limit);
      yield k / count;
    }
    this.longestRows += this.regions.has(step) ? 0 : store.longest;
    this.copy(step, store, spans);
  }

  /** Moves the rows into the kernels' memory, and turns each row's number into its span there. */
  private copy(
    step: PlacedStep,
    { start, next, probability, entryCount }: RowStore,
    spans: Int32Array,
  ): void {
    const { arena } = this;
    const needed = ENTRY_BYTES * (entryCount + 1);
    let region = this.regions.get(step);
    if (!region || region.bytes < needed) {
      const bytes = region ? 2 * needed : needed;
      if (!arena.fits(bytes)) refuseSize(this.program, arena.used + bytes, arena.limit);
      this.regions.set(step, (region = { address: arena.reserve(bytes), bytes }));
    }
    const view = new DataView(arena.memory.buffer, region.address, needed);
    // Empty rows share one last entry, whose undefined weight marks whatever uses it.
    for (let k = 0; k <= entryCount; k++) {
      view.setFloat64(ENTRY_BYTES * k, k < entryCount ? probability[k] : NaN, true);
      view.setUint32(ENTRY_BYTES * k + 8, k < entryCount ? 8 * next[k] : 0, true);
    }
    for (let k = 0; k < spans.length; k += 2) {
      const row = spans[k];
      const isEmpty = start[row] === start[row + 1];
      spans[k] = region.address + ENTRY_BYTES * (isEmpty ? entryCount : start[row]);
      spans[k + 1] = region.address + ENTRY_BYTES * (isEmpty ? entryCount + 1 : start[row + 1]);
    }
  }
}
