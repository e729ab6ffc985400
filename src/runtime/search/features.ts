// Chooses the tables of a value function. One table over all states serves if it can be fine enough.
// Otherwise each state has a table of its own, as have the totals of indexed states and the model's
// summaries; and tables are added over the pairs that explain most of what those leave unexplained.
import { splitName } from "../../base/values/domain.js";
import { RATES } from "../cost/rates.js";
import type { Program } from "../mdp/program.js";
import { TARGET, WEIGHT } from "./paths.js";
import type { Problem } from "./problem.js";
import { regress } from "./regression.js";
import {
  type Coordinate,
  formulaOf,
  type Layout,
  Surface,
  type SurfaceData,
} from "../policies/found/surface.js";

const KNOTS = { alone: 14, pair: 5, leastJoint: 5, fine: 9, grid: 12, time: 7 };
const MOST = { entries: 700, corners: 32, summaries: 4, samplesRanked: 3000, pairsRanked: 400 };
const LEAST = { entries: 64, pairs: 6, samplesForAnEntry: 6 };
/** The tables are kept so few that reading them takes no more nanoseconds than this. */
const MOST_COST = 900;

interface Measured {
  coordinate: Coordinate;
  /** Its values at some of the samples, in their order and sorted. */
  values: Float64Array;
  sorted: Float64Array;
  /** Its distinct values at all of the samples. */
  distinct: number[];
  isOrdered: boolean;
  /** The most knots that are worth having in a table with others. */
  finest: number;
}

/** A feature is a table: its coordinates, and the most knots on each. */
type Feature = [parts: Measured[], knots: number];

export function surfaceCost({ stages }: Program): number {
  return Math.min(
    MOST_COST,
    RATES.fittedState * (Math.max(...stages.map(({ states }) => states.length)) + 1),
  );
}

/** The knots are evenly spaced by a blend of the samples' rank and their value, so that no stretch is left bare. */
function knotsOf({ sorted, distinct, isOrdered }: Measured, count: number): number[] {
  if (!isOrdered || distinct.length <= count) return distinct;
  const [low, high] = [distinct[0], distinct[distinct.length - 1]];
  const knots = [low];
  for (let rank = 0; rank < sorted.length && sorted[rank] < high; rank++) {
    const share = (rank / sorted.length + (sorted[rank] - low) / (high - low)) / 2;
    if (share * (count - 1) >= knots.length && sorted[rank] > knots[knots.length - 1])
      knots.push(sorted[rank]);
  }
  return [...knots, high];
}

function countFor({ finest }: Measured, [parts, knots]: Feature): number {
  return parts.length > 1 && knots < Infinity ? Math.min(knots, finest) : knots;
}

function sizeOf(feature: Feature): number {
  return feature[0].reduce(
    (size, part) =>
      size *
      (part.isOrdered
        ? Math.min(part.distinct.length, countFor(part, feature))
        : part.distinct.length),
    1,
  );
}

function layoutOf(features: Feature[]): Layout {
  const used = [...new Set(features.flatMap(([parts]) => parts))];
  const axes: Layout["axes"] = [];
  const known = new Map<string, number>();
  const tables = features.map((feature) =>
    feature[0].map((part) => {
      const axis = {
        coordinate: used.indexOf(part),
        knots: knotsOf(part, countFor(part, feature)),
        isOrdered: part.isOrdered,
      };
      const key = JSON.stringify(axis);
      if (!known.has(key)) known.set(key, axes.push(axis) - 1);
      return known.get(key)!;
    }),
  );
  return { coordinates: used.map(({ coordinate }) => coordinate), axes, tables };
}

/** The totals of indexed states, then the model's own summaries. */
function derivedFrom({ program, summaries: usable }: Problem, slots: number[]): Coordinate[] {
  const families = new Map<string, number[]>();
  for (const slot of slots.filter((other) => program.slots[other].domain.kind !== "label")) {
    const { name } = splitName(program.slots[slot].name);
    families.set(name, [...(families.get(name) ?? []), slot]);
  }
  const summaries = (program.equations.summaries ?? []).filter(
    ({ name, reads }) => usable.includes(name) && reads.every((slot) => slots.includes(slot)),
  );
  return [
    ...[...families.values()].filter(({ length }) => length > 1),
    ...summaries.slice(0, MOST.summaries).map(({ name }) => name),
  ];
}

/** Ranks pairs, best first, by the sum of squares that the mean residual in each cell of their table accounts for. */
function rankedPairs(parts: Measured[], residuals: number[], weights: number[]): Feature[] {
  const cells = parts.map((part) => {
    const knots = knotsOf(part, KNOTS.pair);
    const isEach = knots.length === part.distinct.length;
    return Array.from(part.values, (value) =>
      Math.max(
        0,
        knots.findLastIndex((knot, k) => knot <= value && (isEach || k < knots.length - 1)),
      ),
    );
  });
  // Neighbours in the declared order come first, in case there are too many to rank.
  const pairs = parts.flatMap((_, apart) =>
    parts.slice(apart + 1).map((_, a) => [a, a + apart + 1]),
  );
  const explained = ([a, b]: number[]): number => {
    const totals = new Map<number, number[]>();
    residuals.forEach((residual, k) => {
      const cell = cells[a][k] * MOST.entries + cells[b][k];
      const own = totals.get(cell) ?? totals.set(cell, [0, 1]).get(cell)!;
      own[0] += weights[k] * residual;
      own[1] += weights[k];
    });
    return [...totals.values()].reduce((sum, [total, weight]) => sum + total ** 2 / weight, 0);
  };
  return pairs
    .slice(0, MOST.pairsRanked)
    .map((pair) => ({ pair, score: explained(pair) }))
    .sort((a, b) => b.score - a.score)
    .map(({ pair }) => [pair.map((k) => parts[k]), KNOTS.pair]);
}

/** `slots` are those that the function may read. Each sample is a point, then the fields of `paths`. */
export function fitSurface(
  problem: Problem,
  slots: number[],
  samples: Float64Array[],
): SurfaceData {
  const { program } = problem;
  const stride = Math.ceil(samples.length / MOST.samplesRanked);
  const thinned = <T>(_: T, k: number): boolean => k % stride === 0;
  const varying = (coordinates: Coordinate[]): Measured[] =>
    coordinates.flatMap((coordinate) => {
      const all = Float64Array.from(samples, formulaOf(program, coordinate));
      const distinct = Array.from(all.filter(Number.isFinite).sort()).filter(
        (value, k, own) => value !== own[k - 1],
      );
      const slot = typeof coordinate === "string" ? undefined : program.slots[coordinate[0]];
      const isOrdered = slot?.domain.kind !== "label";
      const finest = slot?.grid
        ? KNOTS.grid
        : coordinate[0] === program.timeSlot
          ? KNOTS.time
          : distinct.length;
      const values = all.filter(thinned);
      const sorted = values.filter(Number.isFinite).sort();
      const isUsable = distinct.length > 1 && (isOrdered || distinct.length <= MOST.entries);
      return isUsable ? [{ coordinate, values, sorted, distinct, isOrdered, finest }] : [];
    });
  const fit = (features: Feature[]): SurfaceData => regress(program, layoutOf(features), samples);
  const own = varying(slots.map((slot) => [slot]));
  if (own.length === 0) return fit([]);

  let room = Math.min(
    MOST.entries,
    Math.max(LEAST.entries, samples.length / LEAST.samplesForAnEntry),
  );
  if (sizeOf([own, Infinity]) <= room) return fit([[own, Infinity]]);
  const most = Math.max(
    KNOTS.fine,
    own.length > 1 ? 0 : 2 * KNOTS.grid,
    ...own.map(({ finest }) => finest),
  );
  let count = KNOTS.leastJoint - 1;
  while (count < most && sizeOf([own, count + 1]) <= room) count++;
  const coarse = own.filter(
    ({ distinct, isOrdered, finest }) => isOrdered && distinct.length > Math.min(count, finest),
  );
  const isJoint = count >= KNOTS.leastJoint && 2 ** coarse.length <= MOST.corners;
  if (isJoint && count >= KNOTS.fine) return fit([[own, count]]);

  const parts = [...(isJoint ? coarse : own), ...varying(derivedFrom(problem, slots))];
  const knots = Math.max(2, Math.min(KNOTS.alone, Math.floor(MOST.entries / parts.length)));
  const alone = parts.map((part): Feature => [[part], knots]);
  if (isJoint) return fit([[own, count], ...alone]);
  const [additive, some] = [new Surface(program, fit(alone)), samples.filter(thinned)];
  const residuals = some.map(
    (sample) => sample[program.slots.length + TARGET] - additive.at(sample),
  );
  const ranked = rankedPairs(
    parts,
    residuals,
    some.map((sample) => sample[program.slots.length + WEIGHT]),
  );
  const pairs: Feature[] = [];
  for (const pair of ranked) {
    if (sizeOf(pair) > room || pairs.length >= Math.max(LEAST.pairs, parts.length)) continue;
    room -= sizeOf(pair);
    pairs.push(pair);
  }
  return fit([...alone, ...pairs]);
}
