// What decisions are worth where the model cannot be solved: each is taken once and a policy followed
// afterwards, all on the same draws (the rollouts of Tesauro & Galperin, 1996).
import { type Host, threadCount } from "../../runtime/context/host.js";
import { CUT_SHORT } from "../../runtime/simulation/records.js";
import { runAll } from "../../runtime/simulation/runs.js";
import {
  DEFAULT_RUNS,
  designOf,
  type SimulateSettings,
} from "../../runtime/simulation/simulate.js";
import { samplesOf } from "../../runtime/simulation/statistics.js";
import { type Estimate, estimateOf } from "../../runtime/simulation/summary.js";
import type { Trial } from "../../runtime/simulation/trial.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";

/** In estimated nanoseconds. */
const BUDGET = 5e9;
const DECISION_COSTS: Record<string, number> = { greedy: 2e5, rollout: 1.5e6 };
const FEWEST_RUNS = 30;

export interface Rollouts {
  runs: number;
  steps: number;
  seed: number;
  /** Whether some totals leave out what comes after the last step. */
  cutShort: boolean;
}

export interface Rolled {
  value: Estimate;
  /** Against the first of the decisions. Under `average` it is a difference of relative values. */
  difference: Estimate;
}

/** The trial has one policy, and says where to begin. */
export async function rollOut(
  trial: Trial,
  openings: number[],
  host: Host,
  settings: SimulateSettings,
  monitor: ProgressMonitor,
): Promise<{ rollouts: Rollouts; rolled: Rolled[]; isComplete: boolean }> {
  const { manager, world } = trial;
  const policies = openings.map(() => trial.policies[0]);
  const usual = designOf({ ...trial, policies }, { ...settings, paths: "none" });
  const [policy] = policies;
  const deciding = (policy.kind === "found" && DECISION_COSTS[policy.found.form]) || 0;
  const affordable = BUDGET / ((world.plan.stepCost + deciding) * usual.steps * openings.length);
  const design = {
    ...usual,
    openings,
    burnIn: 0,
    runs:
      settings.runs ??
      Math.max(FEWEST_RUNS, Math.min(DEFAULT_RUNS, 10 * Math.floor(affordable / 10))),
  };
  const { records, runs } = await runAll(
    manager,
    world,
    design,
    host,
    threadCount(host, settings.threads),
    monitor,
  );
  const samples = records.map(
    (own) => samplesOf(world, own, runs, world.definition.objective!.reward).pooled,
  );
  const isAverage = world.criterion === "average";
  // A step's effect on a mean is its effect on the total, divided by the run's length.
  const length = isAverage ? estimateOf(records[0].divisors.subarray(0, runs)).mean : 1;
  return {
    rollouts: {
      runs,
      steps: design.steps,
      seed: design.seed,
      cutShort:
        !isAverage && records.some(({ endings }) => endings.subarray(0, runs).includes(CUT_SHORT)),
    },
    rolled: samples.map((sample) => ({
      value: estimateOf(sample),
      difference: estimateOf(sample.map((own, run) => length * (own - samples[0][run]))),
    })),
    isComplete: runs === design.runs,
  };
}
