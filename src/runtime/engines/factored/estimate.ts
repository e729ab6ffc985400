// What the factored engine will need. The plan only bounds how long a factor's rows are, and they are
// often several times shorter, so a sample of each is filled.
import { Streams } from "../../context/random.js";
import { Discounting } from "../../mdp/discounting.js";
import type { Program } from "../../mdp/program.js";
import { FactorRow } from "../../mdp/row.js";
import { RowStore } from "../row-store.js";
import { distinctRows } from "../size.js";
import {
  type BlockLayout,
  ENTRY_BYTES,
  layOut,
  type PlacedStep,
  type PlacedTerm,
} from "./layout.js";
import { type Shape, sizeOf, sumOf } from "./steps.js";
import { workOf } from "./work.js";

export interface FactoredEstimate {
  /** The multiply-adds of one sweep. */
  operations: number;
  /** The numbers in the payoff's tables. */
  payoffCells: number;
  /** Of all tables and rows, of one thread's frame, and of the part of that which sweeps touch. */
  tableBytes: number;
  frameBytes: number;
  touchedBytes: number;
}

/** A sample takes a few milliseconds, so a quicker sweep than this goes by the plan's bounds. */
const WORTH_SAMPLING = 1e7;
/** The most rows of a factor, and the most outcomes of all factors together. */
const SAMPLE = { rows: 200, outcomes: 1e5 };
/** Without a sample, the share of its bound that a table is taken to fill. Filling refuses in time if it is more. */
const USUAL_FILL = 1 / 4;

interface Rows {
  length: number;
  distinct: number;
}

function sampled(
  program: Program,
  shape: Shape,
  term: PlacedTerm,
  tries: number,
): Rows | undefined {
  const { slots, plan, equations, definition } = program;
  const { targets, parents, lasts } = plan.factors[term.factor];
  const row = new FactorRow(
    targets.map((slot) => slots[slot]),
    [],
  );
  const sink = lasts ? new Discounting(row, 1) : row;
  const [x, uniform, store] = [program.point(), new Streams(1).stream(0), new RowStore()];
  const timesMet: number[] = [];
  let [entries, filled] = [0, 0];
  for (let tried = 0; tried < tries; tried++) {
    for (const slot of parents)
      x[slot] = slots[slot].domain.at(Math.floor(uniform() * slots[slot].domain.size));
    if (definition.stages) x[0] = shape.block;
    row.clear();
    equations.factors[term.factor](x, sink);
    if (row.stray) continue;
    filled++;
    entries += row.count;
    const number = store.add(row);
    timesMet[number] = (timesMet[number] ?? 0) + 1;
  }
  if (filled === 0) return undefined;
  return {
    length: Math.max(1, entries / filled),
    distinct: distinctRows(timesMet, sizeOf(shape, term.parents)),
  };
}

function estimated(program: Program): FactoredEstimate {
  const { factors, sweepCost } = program.plan;
  const { blocks, framesAt, frameBytes } = layOut(program);
  let tableBytes = framesAt;
  const measured = (shape: Shape, step: PlacedStep): PlacedStep => {
    const terms = step.terms.map((term) => {
      if (term.kind !== "rows") return term;
      const affordable = SAMPLE.outcomes / factors.length / factors[term.factor].outcomes;
      const tries = Math.min(SAMPLE.rows, affordable < 0.1 ? 0 : Math.max(8, affordable));
      const rows = sweepCost >= WORTH_SAMPLING ? sampled(program, shape, term, tries) : undefined;
      const bound = USUAL_FILL * sizeOf(shape, term.parents) * term.entries;
      tableBytes += ENTRY_BYTES * (rows ? rows.distinct * rows.length : bound);
      return rows ? { ...term, entries: rows.length } : term;
    });
    return { ...step, terms, entries: sumOf(terms).entries };
  };
  let [planned, operations] = [0, 0];
  for (const { shape, edges, outer, payoff } of blocks) {
    const chains = edges.map(({ steps }) => steps);
    planned += workOf(shape, chains, outer, payoff).sweep;
    operations += workOf(
      shape,
      chains.map((steps) => steps.map((step) => measured(shape, step))),
      outer,
      payoff,
    ).sweep;
  }
  const cellsIn = ({ shape, tables }: BlockLayout): number =>
    [...tables.values()].reduce((sum, { strides }) => sum + sizeOf(shape, [...strides.keys()]), 0);
  const touchedIn = ({ shape, edges }: BlockLayout): number =>
    edges
      .flatMap(({ steps }) => steps.slice(0, -1))
      .reduce((sum, { output, share }) => sum + 8 * share * sizeOf(shape, output), 0);
  return {
    operations: sweepCost * (operations / planned),
    payoffCells: blocks.reduce((sum, block) => sum + cellsIn(block), 0),
    tableBytes,
    frameBytes,
    touchedBytes: Math.min(frameBytes, Math.max(...blocks.map(touchedIn))),
  };
}

const known = new WeakMap<Program, FactoredEstimate>();

export function estimateFactored(program: Program): FactoredEstimate {
  // No plan was sought for a model that is far too large.
  const { sweepCost: operations } = program.plan;
  if (operations === Infinity)
    return { operations, payoffCells: 0, tableBytes: Infinity, frameBytes: 0, touchedBytes: 0 };
  if (!known.has(program)) known.set(program, estimated(program));
  return known.get(program)!;
}
