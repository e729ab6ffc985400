// Fills the factors' rows and the payoff's tables.
import { Odometer } from "../../mdp/odometer.js";
import type { Program } from "../../mdp/program.js";
import { FactorRow } from "../../mdp/row.js";

import { refuseSize } from "../size.js";
import type { Arena } from "./arena.js";
import { ArenaRows } from "./arena-rows.js";
import type { Layout, PlacedStep } from "./layout.js";

const WORK_BETWEEN_PAUSES = 50_000;

export class Tables {
  /** Whether some row is undefined. That is a fault only if an allowed decision uses it. */
  hasStrayRows = false;
  /** By step: the entries of its longest row, and the memory that its rows lie in. */
  private readonly longest = new Map<PlacedStep, number>();
  private readonly chunks = new Map<PlacedStep, { address: number; bytes: number }[]>();

  constructor(
    private readonly program: Program,
    private readonly layout: Layout,
    private readonly arena: Arena,
  ) {}

  get longestRows(): number {
    return [...this.longest.values()].reduce((a, b) => a + b, 0);
  }

  /** Unless `isFirst`, only what reads the time is filled again. */
  *fill(time: number, isFirst: boolean): Generator<number, void> {
    const { program, layout } = this;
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
    const chunks = this.chunks.get(step) ?? [];
    this.chunks.set(step, chunks);
    let filled = 0;
    const store: ArenaRows = new ArenaRows(arena, chunks, () =>
      refuseSize(program, arena.used + store.bytes * (count / (filled + 1) - 1), arena.limit),
    );
    const x = program.point(time);
    const odometer = new Odometer(program, slots, x);
    const factor = program.equations.factors[step.factor];
    const knowsIfAllowed = program.plan.allowsReads.every((slot) => parents.includes(slot));
    const pauseEvery = Math.ceil(WORK_BETWEEN_PAUSES / outcomes);
    for (; filled < count; filled++, odometer.advance()) {
      row.clear();
      if (!knowsIfAllowed || program.equations.allows(x) !== 0) factor(x, row);
      this.hasStrayRows ||= row.stray !== undefined;
      row.toOffsets(8);
      // An undefined weight marks whatever uses a row that has none.
      if (row.stray || row.count === 0) [row.count, row.index[0], row.weight[0]] = [1, 0, NaN];
      const number = store.add(row);
      spans[2 * filled] = store.spans[2 * number];
      spans[2 * filled + 1] = store.spans[2 * number + 1];
      if (filled % pauseEvery === 0) yield filled / count;
    }
    this.longest.set(step, store.longest);
  }
}
