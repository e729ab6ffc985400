// As many runs as a given amount of work allows, and what they come to.
import type { ProgressMonitor } from "../context/progress.js";
import type { SimulatedPolicy } from "../simulation/statistics.js";
import { type Estimate, estimateOf } from "../simulation/summary.js";
import type { Program } from "../mdp/program.js";
import type { Run, Walker } from "./walker.js";

/** Fewer runs say too little of their own noise. */
export const LEAST_RUNS = 4;
/** To begin a run costs about as much as this many steps. */
const BEGINNING = 8;
/** Noise is allowed this many standard errors, which it passes once in 1,000 times. */
const NOISE = 3.3;

/** Makes `runs` runs, or as many as take `steps` steps in all. */
export async function sampleOf(
  walker: Walker,
  length: number,
  until: { runs: number } | { steps: number },
  monitor?: ProgressMonitor,
): Promise<Run[]> {
  const runs: Run[] = [];
  let steps = 0;
  while (
    "runs" in until ? runs.length < until.runs : runs.length < LEAST_RUNS || steps < until.steps
  ) {
    const run = runs[0]?.isCertain ? runs[0] : walker.run(runs.length, length);
    runs.push(run);
    steps += run.steps + BEGINNING;
    if (monitor && !run.isCertain) await monitor.proceed("Checking on the model as written");
  }
  return runs;
}

const meanOf = (runs: Run[], read: (run: Run) => number): number =>
  runs.reduce((sum, run) => sum + read(run), 0) / runs.length;

/** By run, a number with the mean and the spread of the estimate. Under `average` that is a ratio of sums. */
function pooled(runs: Run[], measure: number): Float64Array {
  const typical = meanOf(runs, ({ divisor }) => divisor);
  const ratio = meanOf(runs, ({ totals }) => totals[measure]) / typical;
  return Float64Array.from(
    runs,
    ({ totals, divisor }) => ratio + (totals[measure] - ratio * divisor) / typical,
  );
}

export function earned(runs: Run[], measure: number): Estimate {
  return estimateOf(pooled(runs, measure));
}

/** Of runs that met the same luck. */
export function difference(runs: Run[], others: Run[], measure: number): Estimate {
  const own = pooled(runs, measure);
  return estimateOf(pooled(others, measure).map((other, run) => own[run] - other));
}

/** Gains and losses count alike, so that a total near 0 is not held to an impossible standard. */
export function sizeOf(runs: Run[], measure: number): number {
  return meanOf(runs, ({ sizes }) => sizes[measure]) / meanOf(runs, ({ divisor }) => divisor);
}

export function stoppedShare(runs: Run[]): number {
  return meanOf(runs, ({ isStopped }) => Number(isStopped));
}

/** The most that noise explains. For few runs it uses Wallace's (1959) approximation to Student's t. */
export function margin({ se }: Estimate, runs: number): number {
  const freedom = runs - 1;
  return se * Math.sqrt(freedom * Math.expm1((NOISE ** 2 * (freedom - 1.5)) / (freedom - 1) ** 2));
}

/**
 * The share of steps in which each grid held its state. With stages it is that of the stage where
 * it is largest, since a state that moves once a year is held in only one of the year's stages.
 */
export function heldShares(world: Program, { visits, held }: Walker): SimulatedPolicy["held"] {
  const all = visits.reduce((a, b) => a + b);
  const usual = all / visits.length / 2;
  const share = (at: number): number =>
    Math.max(...held.map((counts, stage) => counts[at] / Math.max(1, visits[stage], usual)));
  return Object.fromEntries(
    world.states
      .filter((slot) => world.slots[slot].grid)
      .map((slot) => [
        world.qualifiedName(slot),
        { low: share(2 * slot), high: share(2 * slot + 1) },
      ]),
  );
}
