// The upper bound's process, solved exactly. Sweeps would take for ever where the future counts for
// nearly as much as the present, and would never leave a loop that pays nothing.
import type { Watch } from "../context/watch.js";
import { dot } from "../../base/math/vector.js";
import { type Exact, FiniteProcess } from "./finite.js";
import type { Meter } from "./shelf.js";
import type { UpperBound } from "./upper-bound.js";

/** Gives every known belief splits for all its decisions. Says whether it got through them. */
export async function expandAll(upper: UpperBound, watch: Watch): Promise<boolean> {
  for (const point of upper.points) {
    if (point.site.observed.actions.every((_, action) => point.pairs[action])) continue;
    if (await watch.stopped()) return false;
    point.site.observed.actions.forEach((_, action) => upper.expand(point, action));
  }
  return true;
}

/**
 * All must be expanded. A row without a known belief keeps its bound. The states are the rows, and
 * `firsts` has the first of each site.
 */
export async function solveSplitProcess(
  upper: UpperBound,
  meter: Meter,
  watch: Watch,
): Promise<Exact & { firsts: number[] }> {
  const { sites, splits, pomdp } = upper;
  let size = 0;
  const firsts = sites.map(({ rows }) => (size += rows) - rows);
  const process = new FiniteProcess(pomdp.program, size);
  for (const { rows, points, tops, observed } of sites)
    for (let row = 0; row < rows; row++) {
      const point = points[row];
      if (!point || observed.terminal) {
        process.stop(tops[row]);
        continue;
      }
      for (const [action, reward] of point.rewards.entries()) {
        const { first, end } = point.pairs[action]!;
        for (let split = first; split < end; split++)
          for (let k = splits.first[split], last = k + splits.count[split]; k < last; k++)
            process.put(
              firsts[splits.site[split]] + splits.row[k],
              splits.chance[split] * splits.share[k],
            );
        const { divisor } = observed.actions[action];
        process.pair(reward, divisor && dot(divisor, point.belief));
      }
      process.endState();
    }
  return { ...(await process.solve(1e-10, meter, watch)), firsts };
}

export async function lowerToExact(upper: UpperBound, meter: Meter, watch: Watch): Promise<void> {
  if (!(await expandAll(upper, watch))) return;
  const { values, above, firsts } = await solveSplitProcess(upper, meter, watch);
  for (const { site, row } of upper.points) {
    const value = values[firsts[site.at] + row] + above;
    if (Number.isFinite(value)) site.set(row, (action) => Math.min(site.bound(row, action), value));
  }
  for (const point of upper.points) upper.backUp(point);
}
