// Where a continuous observation is cut. A mesh resolves its distribution in every case, and then
// neighbouring cells are joined for as long as they tell nearly the same about the unseen.
import { Continuous } from "../../base/math/continuous.js";
import { certain } from "../../base/math/discrete.js";
import { withoutRule } from "../../base/math/rules.js";
import type { EvidenceReader, Point } from "../mdp/definition.js";
import { slotOf } from "../mdp/quantities.js";
import { Evidence, type Observable } from "./evidence.js";
import type { GroupTable, Reading, Tabulator } from "./group-table.js";

/** In normal scores. Beyond the outermost lies a probability of 2e-8. */
const SCORES = Array.from({ length: 45 }, (_, k) => (k - 22) / 4);
const MOST_MESHED = 4000;
/**
 * What joining may lose in one cell, by Hellinger's measure: so much, or this share of all that the
 * observation tells. Two normal distributions one standard deviation apart then get about 20 cells.
 */
const LOSS = { most: 2e-5, share: 5e-4 };
/** The most cells of an observation before any are halved, by how many continuous ones there are. */
const MOST_CELLS = [0, 400, 24, 8, 4];

/** The cuts of one observation. */
export interface Cutting {
  mesh: number[];
  /** Positions in the mesh, which may lie between its points. The first and last are its ends. */
  cuts: number[];
}

export function pointOf({ mesh }: Cutting, position: number): number {
  const below = Math.floor(position);
  return below === position
    ? mesh[below]
    : mesh[below] + (position - below) * (mesh[below + 1] - mesh[below]);
}

/** The group's draws with its observations in these cells, and its continuous states in those of their grids. */
export function readingBy(
  { program, group }: Tabulator,
  fill: Reading["fill"],
  cuts: Reading["cuts"],
): Reading {
  const observables: Observable[] = [];
  group.quantities.forEach(({ id, continuous, timing, least, entangled = false }, k) => {
    const own = slotOf(program, id)?.domain.values ?? cuts[k];
    if (continuous)
      observables[id] = own
        ? { kind: "cells", cuts: own, curved: timing, least }
        : { kind: "nothing", entangled };
  });
  return { fill, evidence: new Evidence(observables), cuts };
}

/** Points that are wanted in a mesh, each with how far it may lie from the one before. */
type Marks = [point: number, spacing: number][];

/** By quantity, the marks of every distribution that it has in some case. */
function marksOf(tabulator: Tabulator, fill: Reading["fill"], x: Point): Marks[] {
  const marks: Marks[] = [];
  const met = new Set<string>();
  const reader: EvidenceReader = {
    observed(given, a, b, quantity) {
      const draw = withoutRule(given);
      const median = draw.sample(0.5);
      const key = [quantity, a + b * median, a + b * draw.sample(0.9)].join();
      if (met.has(key) || !Number.isFinite(a + b + median)) return certain(median);
      met.add(key);
      const own = (marks[quantity] ??= []);
      if (draw instanceof Continuous && b !== 0) {
        const points = SCORES.map((score) => a + b * draw.fromScore(b > 0 ? score : -score));
        points.forEach((point, k) =>
          own.push([point, Math.abs(point - points[k > 0 ? k - 1 : 1])]),
        );
        return certain(median);
      }
      // A value that is hit with a positive probability gets a cell to itself.
      for (const value of b === 0 ? [a] : given.outcomes().values.map((w) => a + b * w))
        for (const side of [-1e-9, 1e-9])
          own.push([value + side * Math.max(1, Math.abs(value)), 0]);
      return certain(median);
    },
  };
  for (const unseen of tabulator.cases) {
    tabulator.program.beliefs.assign(x, unseen);
    fill(x, { add() {}, addAll() {} }, reader);
  }
  return marks;
}

function meshOf(marks: Marks = []): number[] {
  const sorted = marks.filter(([point]) => Number.isFinite(point)).sort(([a], [b]) => a - b);
  const mesh: number[] = [];
  sorted.forEach(([point, spacing], k) => {
    const distance = point - (mesh.at(-1) ?? -Infinity);
    if (distance > 0 && (distance >= 0.7 * spacing || k === sorted.length - 1)) mesh.push(point);
  });
  const stride = Math.ceil(mesh.length / MOST_MESHED);
  return mesh.filter((_, k) => k % stride === 0 || k === mesh.length - 1);
}

/** One cell of a mesh: its mass over all rows, and for each outcome the root of its own mass times that. */
interface Slice {
  mass: number;
  outcomes: number[];
  roots: number[];
}

/** `position` is that of the observation among the table's values. */
function slicesOf(table: GroupTable, position: number, count: number): Slice[] {
  const { values, start, signal, hidden, chance } = table;
  const slices = Array.from({ length: count }, (): Slice => ({ mass: 0, outcomes: [], roots: [] }));
  const rests = new Map<string, number>();
  const restOf = values.map((own) => {
    const key = own.with(position, 0).join();
    return rests.get(key) ?? rests.set(key, rests.size).size - 1;
  });
  const rows = start.length - 1;
  let outcomes = 0;
  for (let row = 0; row < rows; row++) {
    const numbers = new Map<number, number>();
    for (let k = start[row]; k < start[row + 1]; k++) {
      const key = hidden[k] * rests.size + restOf[signal[k]];
      if (!numbers.has(key)) numbers.set(key, outcomes++);
      const slice = slices[values[signal[k]][position]];
      slice.mass += chance[k] / rows;
      slice.outcomes.push(numbers.get(key)!);
      slice.roots.push(chance[k] / rows);
    }
  }
  for (const slice of slices) slice.roots = slice.roots.map((own) => Math.sqrt(own * slice.mass));
  return slices;
}

/** Slices taken together. Their `loss` is 0 if all of them tell the same. */
class Run {
  private readonly sums = new Map<number, number>();
  private mass = 0;
  private squares = 0;

  add({ mass, outcomes, roots }: Slice): this {
    this.mass += mass;
    outcomes.forEach((outcome, k) => {
      const before = this.sums.get(outcome) ?? 0;
      this.squares += roots[k] * (2 * before + roots[k]);
      this.sums.set(outcome, before + roots[k]);
    });
    return this;
  }

  get loss(): number {
    return this.mass - Math.sqrt(this.squares);
  }
}

/** The positions in the mesh that stay cuts. Slice `k` lies just below its point `k`. */
function joined(slices: Slice[], mostCells: number): number[] {
  const last = slices.length - 2;
  const told = slices.reduce((run, slice) => run.add(slice), new Run()).loss;
  for (let allowed = Math.max(1e-13, Math.min(LOSS.most, LOSS.share * told)); ; allowed *= 2) {
    const cuts = [0];
    for (let k = 1, run = new Run(); k <= last; k++) {
      if (run.add(slices[k]).loss <= allowed || cuts.at(-1) === k - 1) continue;
      cuts.push(k - 1);
      run = new Run().add(slices[k]);
    }
    if (cuts.length <= mostCells) return last > 0 ? [...cuts, last] : cuts;
  }
}

/**
 * By the position of each continuous observation in the group, its cuts with every cell halved so
 * many times. The stage has `observations` of them in all. Undefined if some case meets a fault.
 */
export function cuttingsOf(
  tabulator: Tabulator,
  fill: Reading["fill"],
  x: Point,
  observations: number,
  halvings: number,
): (Cutting | undefined)[] | undefined {
  const { program, group } = tabulator;
  const { quantities } = group;
  const isCut = quantities.map(({ id, continuous }) => continuous && !slotOf(program, id));
  if (!isCut.includes(true)) return [];
  const marks = marksOf(tabulator, fill, x);
  const seen = quantities.filter(({ id }) => !slotOf(program, id)?.hidden);
  const cuttings: Cutting[] = [];
  for (const [k, quantity] of quantities.entries()) {
    if (!isCut[k]) continue;
    const mesh = meshOf(marks[quantity.id]);
    const alone = quantities.map((other) => (other === quantity ? mesh : undefined));
    const table = tabulator.tabulate(x, readingBy(tabulator, fill, alone));
    if (!table) return undefined;
    const slices = slicesOf(table, seen.indexOf(quantity), mesh.length + 1);
    const mostCells = MOST_CELLS[Math.min(observations, MOST_CELLS.length - 1)];
    let cuts = mesh.length > 0 ? joined(slices, mostCells) : [];
    for (let halving = 0; halving < halvings; halving++)
      cuts = cuts.flatMap((cut, j, all) => (j > 0 ? [(all[j - 1] + cut) / 2, cut] : [cut]));
    cuttings[k] = { mesh, cuts };
  }
  return cuttings;
}
