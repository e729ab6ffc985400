import type { Program } from "../program.js";
import { type Estimate, estimateOf, type Summary, summaryOfSample } from "../summary.js";
import { type Design, pathWidth, type Records } from "./simulator.js";

export interface RewardEstimate extends Estimate {
  /** The 95% confidence interval of the mean. */
  interval: [number, number];
  /** Over the runs. */
  quantiles: Record<string, number>;
  /** From the first policy, on the same draws. */
  difference?: Estimate;
}

export interface StepSummary {
  step: number;
  /** The share of runs that have not stopped. One that has keeps its state and earns 0. */
  running: number;
  states: Record<string, Summary>;
  rewards: Record<string, Summary>;
}

export interface SimulatedPolicy<Reward extends string = string> {
  name: string;
  rewards: Record<Reward, RewardEstimate>;
  /** The share of runs that each `stop when` ended. */
  stops: number[];
  /** The share of steps in which each grid state was held at either end. */
  held: Record<string, { low: number; high: number }>;
  byStep: StepSummary[];
}

function totalsOf(world: Program, { totals }: Records, runs: number, reward: number): Float64Array {
  const count = world.definition.rewards.length;
  return Float64Array.from({ length: runs }, (_, run) => totals[run * count + reward]);
}

function byStep(
  world: Program,
  { pathSteps }: Design,
  { paths, lengths, endings }: Records,
  runs: number,
): StepSummary[] {
  const width = pathWidth(world);
  const kept = lengths.subarray(0, runs);
  const last = Math.min(
    pathSteps,
    kept.reduce((a, b) => Math.max(a, b), 0),
  );
  return Array.from({ length: runs > 0 ? last + 1 : 0 }, (_, step) => {
    const at = (run: number, column: number): number =>
      paths[(run * (pathSteps + 1) + Math.min(step, kept[run])) * width + column];
    const column = (read: (run: number) => number): Float64Array =>
      new Float64Array(runs).map((_, run) => read(run));
    const states = world.states.map((slot) => [
      world.slots[slot].name,
      summaryOfSample(
        column((run) => at(run, slot)),
        world.slots[slot].domain,
      ),
    ]);
    const rewards = world.definition.rewards.flatMap((name, k) => {
      const sample = column((run) => (step > kept[run] ? 0 : at(run, world.timeSlot + k)));
      return sample.some(Number.isNaN) ? [] : [[name, summaryOfSample(sample)]];
    });
    const running = kept.filter((length, run) => step < length || endings[run] < 0).length / runs;
    return {
      step,
      running,
      states: Object.fromEntries(states),
      rewards: Object.fromEntries(rewards),
    };
  });
}

export function statisticsOf(
  world: Program,
  design: Design,
  all: Records[],
  runs: number,
): SimulatedPolicy[] {
  return all.map((records, policy) => {
    const rewards = world.definition.rewards.map((name, reward): [string, RewardEstimate] => {
      const totals = totalsOf(world, records, runs, reward);
      const { mean, se } = estimateOf(totals);
      const difference =
        policy > 0
          ? estimateOf(
              totalsOf(world, all[0], runs, reward).map((first, run) => totals[run] - first),
            )
          : undefined;
      const { quantiles } = summaryOfSample(totals) as { quantiles: Record<string, number> };
      return [
        name,
        { mean, se, interval: [mean - 1.96 * se, mean + 1.96 * se], quantiles, difference },
      ];
    });
    const steps = Math.max(
      1,
      records.lengths.subarray(0, runs).reduce((a, b) => a + b, 0),
    );
    const heldShare = (slot: number, end: number): number => {
      let count = 0;
      for (let run = 0; run < runs; run++)
        count += records.held[2 * (run * world.states.length + slot) + end];
      return count / steps;
    };
    const grids = world.states.filter((slot) => world.slots[slot].grid);
    return {
      name: design.policies[policy].name,
      rewards: Object.fromEntries(rewards),
      stops: world.equations.stops.map(
        (_, stop) =>
          records.endings.subarray(0, runs).filter((ending) => ending === stop).length / runs,
      ),
      held: Object.fromEntries(
        grids.map((slot) => [
          world.slots[slot].name,
          { low: heldShare(slot, 0), high: heldShare(slot, 1) },
        ]),
      ),
      byStep: byStep(world, design, records, Math.min(runs, design.pathRuns)),
    };
  });
}
