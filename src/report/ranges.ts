// The dimensions of a sheet, and how they are thinned when there is no room for all their values.
import { anyTableOf } from "../runtime/solving/solution.js";
import { spread } from "../tables/policy-slice.js";
import type { Point } from "../runtime/mdp/definition.js";
import type { Program } from "../runtime/mdp/program.js";
import type { SolvedModel } from "../runtime/planning/solved-model.js";
import { exactText } from "../base/values/numbers.js";
import type { Dimension } from "./sheet.js";
import { unitOf } from "../base/values/units.js";

/** What one map, one of its axes and one selector can hold and still answer at once. */
const MOST = { inMap: 40_000, onAxis: 6000, inSelector: 250 };

export interface Range extends Pick<
  Dimension,
  "kind" | "name" | "description" | "unit" | "isChance" | "size" | "isAxis"
> {
  /** Where a point holds it, unless it is a belief. */
  slot?: number;
  /** The positions that are shown, in order, and the one among them that is shown first. */
  kept: number[];
  first: number;
  isNumber: boolean;
  valueAt(position: number): number;
  labelAt(position: number): string;
}

/** At most `most` positions, with `first` in place of the one nearest to it. */
function keptAmong(count: number, most: number, first: number): number[] {
  const kept = spread(count, most);
  const distances = kept.map((position) => Math.abs(position - first));
  return kept.with(distances.indexOf(Math.min(...distances)), first);
}

export function slotRange(program: Program, slot: number, x: Point, description?: string): Range {
  const { name, domain, size } = program.slots[slot];
  const isNumber = domain.kind === "number";
  const first = domain.position(x[slot]);
  const kept = keptAmong(size, MOST.onAxis, first);
  return {
    kind: "state",
    name,
    description,
    unit: unitOf(program.definition.units, name),
    slot,
    size,
    kept: isNumber ? kept.sort((a, b) => domain.at(a) - domain.at(b)) : kept,
    first,
    isAxis: true,
    isNumber,
    valueAt: (position) => domain.valueAt(position),
    labelAt: (position) => exactText(domain.show(domain.at(position))),
  };
}

/** None without a horizon. */
export function timeRange({ manager: { program }, strategy }: SolvedModel, x: Point): Range[] {
  if (program.criterion !== "horizon") return [];
  const table = anyTableOf(strategy)?.lumped ?? anyTableOf(strategy);
  const range = slotRange(program, program.timeSlot, x);
  range.description = range.unit ? "How long the process has run." : "Steps already taken.";
  // A belief between the points of a grid is answered from the values one step later.
  const isKept = (time: number): boolean =>
    !table ||
    (!!table.frameAt(time)?.codes &&
      !!table.frameAt(time)?.values &&
      (strategy.covers === "fixed weights" || !!table.frameAt(time + 1)?.values));
  const kept = range.kept.filter((time) => time === range.first || isKept(time));
  return [{ ...range, kind: "time", kept, isAxis: kept.length > 2 }];
}

/**
 * Takes values from the longest dimensions until a sheet has at most `cells`: from the selectors
 * first, so that its first map stays whole unless that alone is more than is `affordable`.
 */
export function narrowed(
  ranges: Range[],
  axes: number[],
  cells: number,
  affordable: number,
): Range[] {
  const counts = ranges.map(({ kept }, k) =>
    axes.includes(k) ? kept.length : Math.min(kept.length, MOST.inSelector),
  );
  const fit = (among: number[], counted: number[], most: number): void => {
    while (counted.reduce((product, k) => product * counts[k], 1) > most) {
      const longest = among.reduce((a, b) => (counts[b] >= counts[a] ? b : a), among[0]);
      if (!(counts[longest] > 1)) return;
      counts[longest] -= Math.ceil(counts[longest] / 50);
    }
  };
  const all = [...ranges.keys()];
  fit(axes, axes, Math.min(MOST.inMap, Math.max(affordable, 400)));
  fit(
    all.filter((k) => !axes.includes(k)),
    all,
    Math.min(cells, affordable),
  );
  return ranges.map((range, k) => {
    const { kept, first, isAxis } = range;
    const left = keptAmong(kept.length, counts[k], kept.indexOf(first)).map((j) => kept[j]);
    const isWhole = left.length > 1 && left.length === range.size;
    return { ...range, kept: left, isAxis: axes.includes(k) || (isAxis && isWhole) };
  });
}

export function dimensionOf(range: Range): Dimension {
  const { kind, name, description, unit, isChance, size, kept, first, isAxis, isNumber } = range;
  return {
    kind,
    name,
    description,
    unit,
    isChance,
    labels: kept.map(range.labelAt),
    numbers: isNumber ? kept.map(range.valueAt) : undefined,
    size,
    first: kept.indexOf(first),
    isAxis,
  };
}
