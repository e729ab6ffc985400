// The upper bound's process, solved exactly. Sweeps would take for ever where the future counts for
// nearly as much as the present, and would never leave a loop that pays nothing.
import type { ProgressMonitor } from "../context/progress.js";
import { dot } from "../../base/math/vector.js";
import { boundOn, type Exact, FiniteProcess } from "./finite.js";
import type { Meter } from "./shelf.js";
import type { BeliefPoint, UpperBound } from "./upper-bound.js";

/** In nanoseconds, for each branch: splitting it, and putting it into the process. */
const BRANCH_WORK = { expanding: 500, solving: 100 };

/** Gives these beliefs splits for all their decisions. Says whether it got through them. */
export async function expandAll(
  upper: UpperBound,
  points: BeliefPoint[],
  monitor: ProgressMonitor,
): Promise<boolean> {
  for (const point of points) {
    if (point.site.observed.actions.every((_, action) => point.pairs[action])) continue;
    if (await monitor.stopped()) return false;
    point.site.observed.actions.forEach((_, action) => upper.expand(point, action));
  }
  return true;
}

/**
 * A belief must have splits for all its decisions or for none, and then keeps its bound. The states are the rows, and
 * `firsts` has the first of each site.
 */
export async function solveSplitProcess(
  upper: UpperBound,
  meter: Meter,
  monitor: ProgressMonitor,
): Promise<Exact & { firsts: number[] }> {
  const { sites, splits, pomdp } = upper;
  let size = 0;
  const firsts = sites.map(({ rows }) => (size += rows) - rows);
  const process = new FiniteProcess(pomdp.program, size);
  for (const { rows, points, tops, observed } of sites)
    for (let row = 0; row < rows; row++) {
      const point = points[row];
      if (!point || point.pairs.length === 0) {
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
  return { ...(await process.solve(1e-10, meter, monitor)), firsts };
}

function searchedOf({ points }: UpperBound): BeliefPoint[] {
  return points.filter(({ pairs }) => pairs.length > 0);
}

/** About what `lowerToExact` would take. */
export function exactWork(upper: UpperBound): number {
  let work = 0;
  for (const { site, pairs } of searchedOf(upper))
    site.observed.actions.forEach(({ seen }, action) => {
      work +=
        seen.next.length * (BRANCH_WORK.solving + (pairs[action] ? 0 : BRANCH_WORK.expanding));
    });
  return work;
}

export async function lowerToExact(
  upper: UpperBound,
  meter: Meter,
  monitor: ProgressMonitor,
): Promise<void> {
  if (!(await expandAll(upper, searchedOf(upper), monitor))) return;
  const exact = await solveSplitProcess(upper, meter, monitor);
  const bounds = boundOn(exact, 1);
  for (const { site, row } of upper.points) {
    const value = bounds[exact.firsts[site.at] + row];
    if (Number.isFinite(value)) site.set(row, (action) => Math.min(site.bound(row, action), value));
  }
  for (const point of upper.points) upper.backUp(point);
}
