import type { Domain } from "../../base/values/domain.js";
import { type LimitLevel, limitLevel, measuringLimit } from "./limits.js";
import type { Column, Program } from "../mdp/program.js";
import { type Estimate, estimateOf, type Summary, summaryOfSample } from "./summary.js";
import { CUT_SHORT, type Design, pathColumns, type Records } from "./records.js";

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
  /** A state or action is summarised over the runs that have it in that step. */
  states: Record<string, Summary>;
  actions: Record<string, Summary>;
  rewards: Record<string, Summary>;
  /** The manager's weights, where they move. */
  beliefs?: Record<string, Summary>;
}

export interface SimulatedPolicy<Reward extends string = string> {
  name: string;
  rewards: Record<Reward, RewardEstimate>;
  /** One for each `subject to`. */
  limits?: LimitLevel[];
  /** The share of runs that each `stop when` ended. */
  stops: number[];
  /** The share of steps in which each grid state was held at either end. */
  held: Record<string, { low: number; high: number }>;
  byStep: StepSummary[];
}

const sum = (numbers: Float64Array | Int32Array): number =>
  (numbers as Float64Array).reduce((a, b) => a + b, 0);

/**
 * By run: what it earned, and a number with the same mean as the estimate and the spread that this has.
 * The reward is measured as the `subject to` of this number measures it, or for -1 as the objective does.
 */
export function samplesOf(
  world: Program,
  { totals, divisors, levels }: Records,
  runs: number,
  reward: number,
  limit = measuringLimit(world, reward),
): { own: Float64Array; pooled: Float64Array } {
  const count = world.definition.rewards.length;
  const limits = world.equations.constraints?.length ?? 0;
  const earned = new Float64Array(runs).map((_, run) =>
    limit < 0 ? totals[run * count + reward] : levels[run * limits + limit],
  );
  if (world.criterion !== "average") return { own: earned, pooled: earned };
  // A mean of each run's own ratio would be biased where runs differ in length.
  const typical = sum(divisors.subarray(0, runs)) / runs;
  const ratio = sum(earned) / runs / typical;
  return {
    own: earned.map((total, run) => total / divisors[run]),
    pooled: earned.map((total, run) => ratio + (total - ratio * divisors[run]) / typical),
  };
}

/** Moves those that are not NaN to the front, and gives them. */
function defined(numbers: Float64Array): Float64Array {
  let count = 0;
  for (let k = 0; k < numbers.length; k++)
    if (!Number.isNaN(numbers[k])) numbers[count++] = numbers[k];
  return numbers.subarray(0, count);
}

function byStep(
  world: Program,
  { pathSteps, beliefSummaries }: Design,
  { paths, lengths, endings }: Records,
  runs: number,
): StepSummary[] {
  const columns = pathColumns(world, beliefSummaries);
  const kept = lengths.subarray(0, runs);
  const last = Math.min(
    pathSteps,
    kept.reduce((a, b) => Math.max(a, b), 0),
  );
  const [states, actions] = [world.columns(world.states), world.columns(world.actions)];
  const byColumn = Array.from({ length: columns.width }, () => new Float64Array(runs));
  const rewardColumns = world.definition.rewards.map((_, k) => columns.rewards + k);
  return Array.from({ length: runs > 0 ? last + 1 : 0 }, (_, step) => {
    for (let run = 0; run < runs; run++) {
      const at = (run * (pathSteps + 1) + Math.min(step, kept[run])) * columns.width;
      for (let column = 0; column < columns.width; column++)
        byColumn[column][run] = world.hasIn(paths[at], column) ? paths[at + column] : NaN;
      if (step <= kept[run]) continue;
      for (const column of rewardColumns) byColumn[column][run] = endings[run] >= 0 ? 0 : NaN;
    }
    // Runs that are cut off take no last step, and those that have stopped cannot speak for them.
    for (const column of step === last ? rewardColumns : [])
      if (kept.some((length, run) => length === last && Number.isNaN(byColumn[column][run])))
        byColumn[column].fill(NaN);
    const summary = (name: string, column: number, domain?: Domain): [string, Summary][] => {
      const sample = defined(byColumn[column]);
      return sample.length > 0 ? [[name, summaryOfSample(sample, domain)]] : [];
    };
    const parts = (all: Column[]): Record<string, Summary> =>
      Object.fromEntries(
        all.flatMap(({ name, slots }) =>
          slots.flatMap((slot) =>
            summary(
              slots.length > 1 ? world.qualifiedName(slot) : name,
              slot,
              world.slots[slot].domain,
            ),
          ),
        ),
      );
    const rewards = world.definition.rewards.flatMap((name, k) => summary(name, rewardColumns[k]));
    const beliefs = beliefSummaries.flatMap((name, k) =>
      summary(name, columns.beliefSummaries + k),
    );
    const running = kept.filter((length, run) => step < length || endings[run] < 0).length / runs;
    return {
      step,
      running,
      states: parts(states),
      actions: parts(actions),
      rewards: Object.fromEntries(rewards),
      beliefs: beliefSummaries.length > 0 ? Object.fromEntries(beliefs) : undefined,
    };
  });
}

export function statisticsOf(
  world: Program,
  design: Design,
  all: Records[],
  runs: number,
  settled?: boolean,
): SimulatedPolicy[] {
  return all.map((records, policy) => {
    const rewards = world.definition.rewards.map((name, reward): [string, RewardEstimate] => {
      const { own, pooled } = samplesOf(world, records, runs, reward);
      const { mean, se } = estimateOf(pooled);
      const difference =
        policy > 0
          ? estimateOf(
              samplesOf(world, all[0], runs, reward).pooled.map(
                (first, run) => pooled[run] - first,
              ),
            )
          : undefined;
      const { quantiles } = summaryOfSample(own) as { quantiles: Record<string, number> };
      return [
        name,
        { mean, se, interval: [mean - 1.96 * se, mean + 1.96 * se], quantiles, difference },
      ];
    });
    const steps = Math.max(1, sum(records.lengths.subarray(0, runs)));
    const heldShare = (slot: number, end: number): number => {
      let count = 0;
      for (let run = 0; run < runs; run++)
        count += records.held[2 * (run * world.states.length + slot) + end];
      return count / steps;
    };
    const grids = world.states.filter((slot) => world.slots[slot].grid);
    const isWhole =
      world.criterion === "horizon"
        ? design.steps >= world.horizon || !records.endings.subarray(0, runs).some((end) => end < 0)
        : (settled ?? !records.endings.subarray(0, runs).includes(CUT_SHORT));
    const limits = world.equations.constraints?.map((limit, k) => {
      const estimate = estimateOf(samplesOf(world, records, runs, limit.reward, k).pooled);
      return limitLevel(world, limit, estimate, isWhole && !design.from);
    });
    return {
      name: design.policies[policy].name,
      rewards: Object.fromEntries(rewards),
      limits,
      stops: world.equations.stops.map(
        (_, stop) =>
          records.endings.subarray(0, runs).filter((ending) => ending === stop).length / runs,
      ),
      held: Object.fromEntries(
        grids.map((slot) => [
          world.qualifiedName(slot),
          { low: heldShare(slot, 0), high: heldShare(slot, 1) },
        ]),
      ),
      byStep: byStep(world, design, records, Math.min(runs, design.pathRuns)),
    };
  });
}
