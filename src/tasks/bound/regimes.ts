// Bounds a coupling by terms that the parts can compute. The range of one total y is cut into cells,
// and in each, interval analysis gives  coupling <= slope × carrier + constant.  Cells with like
// bounds form a regime. Then for any Lagrange multipliers λ and μ, with the regime that the true y is in,
//   coupling <= Σ parts (slope × carrier part + λ × y part + μ) + (constant − λ × y − Σ μ),
// and each bracket is at most its greatest over the regimes, or the cells.
import { type Range, rangeOfValue } from "../../base/math/range.js";
import { rangeFinder } from "./ranges.js";
import type { Coupling, Sum } from "./terms.js";
import { Unprovable } from "./unprovable.js";

const CELLS = { toChoose: 16, toBound: 2048 };
/** Regimes part at these shares of the way down from the highest bound. Good policies keep near that. */
const LEVELS = [1, 3 / 4, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 64, 1 / 256];
/** Cells overlap by this share of their size, against rounding. */
const MARGIN = 1e-9;

export interface Regime {
  slope: number;
  cells: { low: number; high: number; constant: number }[];
}

function cellsOf(range: Range, count: number): Range[] {
  const { low, high, whole } = range;
  if (whole && high - low < count)
    return Array.from({ length: high - low + 1 }, (_, k) => ({
      ...range,
      low: low + k,
      high: low + k,
    }));
  const margin = MARGIN * Math.max(Math.abs(low), Math.abs(high), 1);
  const edge = (k: number): number => low + (k * (high - low)) / count;
  return Array.from({ length: count }, (_, k) =>
    whole
      ? { ...range, low: Math.floor(edge(k)), high: Math.ceil(edge(k + 1)) }
      : { ...range, low: edge(k) - margin, high: edge(k + 1) + margin },
  );
}

/** The total whose value, if it were known, would lower the multiplier's bound in most of its range. */
export function splitOf(coupling: Coupling): Sum | undefined {
  const find = rangeFinder(coupling.multiplier);
  const { high } = find();
  const gains = coupling.totals.map(({ node }) => {
    if (!Number.isFinite(node.range.high - node.range.low)) return Number.MIN_VALUE;
    const cells = cellsOf(node.range, CELLS.toChoose);
    const lowered = cells.map((cell) => find(new Map([[node, cell]])).high);
    return (
      lowered.reduce((sum, own) => sum + (own < high ? Math.min(high - own, 1e300) : 0), 0) /
      cells.length
    );
  });
  const most = Math.max(0, ...gains);
  return most > 0 ? coupling.totals[gains.indexOf(most)] : undefined;
}

/** `rangeOfTotal` is asked about the carrier and the split only. */
export function regimesOf(
  coupling: Coupling,
  split: Sum | undefined,
  rangeOfTotal: (total: Sum) => Range,
): Regime[] {
  const find = rangeFinder(coupling.multiplier);
  const { carrier, isRequirement } = coupling;
  const least = carrier ? rangeOfTotal(carrier).low : 1;
  const found = (split ? cellsOf(rangeOfTotal(split), CELLS.toBound) : [rangeOfValue(0)])
    .map((cell) => ({ cell, range: find(new Map(split ? [[split.node, cell]] : [])) }))
    .filter(({ range }) => !isRequirement || range.high > 0);
  if (found.length === 0) throw new Unprovable("a `require` allows nothing");
  if (isRequirement)
    return [{ slope: 0, cells: found.map(({ cell }) => ({ ...cell, constant: 0 })) }];

  const { low, high } = rangeOfValue(found.map(({ range }) => range.high));
  const levelOf = (bound: number): number =>
    LEVELS.filter((share) => high - bound < share * (high - low)).length;
  const regimes = new Map<number, Regime>();
  const slopes = new Map<number, number>();
  for (const { range } of found)
    slopes.set(
      levelOf(range.high),
      Math.max(range.high, slopes.get(levelOf(range.high)) ?? -Infinity),
    );
  for (const { cell, range } of found) {
    const level = levelOf(range.high);
    const slope = carrier ? slopes.get(level)! : 0;
    // The carrier is its least value, which the constant covers, plus something that is not negative.
    const constant =
      (least === 0 ? 0 : least * (least > 0 ? range.high : range.low)) - slope * least;
    if (!Number.isFinite(constant + slope))
      throw new Unprovable("a term of the reward that reads several parts has no finite bound");
    if (!regimes.has(level)) regimes.set(level, { slope, cells: [] });
    regimes.get(level)!.cells.push({ ...cell, constant });
  }
  return [...regimes.values()];
}
