// Approximate λ-policy iteration (Bertsekas & Ioffe, 1996). Each round follows the policy that is
// greedy for the present value function, and fits a new function to what it earned. Its level, or
// the gain, first moves so that the mean residual is 0. It stops after a fixed number of rounds, which grow in
// size. A round need not improve on the last, so several are compared on the same draws at the end.
import { Streams } from "../context/random.js";
import { stageOf } from "../policies/found/chooser.js";
import { fitSurface, surfaceCost } from "./features.js";
import { type Greedy, MOST_CASES } from "../policies/found/found.js";
import { bestOf } from "./measure.js";
import {
  DECISION,
  FIELDS,
  KINDS,
  LEAK,
  LIFT,
  PATHS,
  RESIDUAL,
  TARGET,
  TASK_STEPS,
  WEIGHT,
} from "./paths.js";
import { Pool } from "../threads/pool.js";
import { type Finding, type Problem, within } from "./problem.js";
import { FLAT } from "../policies/found/surface.js";
import { anyOf } from "../policies/found/walker.js";

/** In nanoseconds: for one decision, for all rounds together, and at most to reach the least samples. */
const BUDGET = { decision: 8e4, rounds: 2.5e10, most: 1e11 };
const SCENARIOS = { least: 8, leastDiscrete: 24, most: 32, mostDiscrete: 64, rare: 32 };
const SAMPLES = { least: 2e4, most: 1.2e5, mostInARound: 1e5 };
const ROUNDS = { least: 16, most: 60 };
/** How many times larger the last round is than the first. */
const GROWTH = 6;
const [MOST_LISTED, SHORTLIST] = [100, 12];
/** The rounds that are compared, by their share of the way. */
const COMPARED = [0.4, 0.7, 0.9, 1];

function firstPolicy(
  { program, survey }: Problem,
  supposes: boolean,
): { policy: Greedy; cost: number } {
  const { decisionCount, actions, stages } = program;
  const isBudgeted = actions.filter((slot) => program.plan.allowsReads.includes(slot)).length > 1;
  const tried =
    decisionCount <= MOST_LISTED
      ? decisionCount
      : SHORTLIST + (isBudgeted ? 10 : 5) * actions.length;
  const each = survey.step + surfaceCost(program);
  const [least, most] = survey.isDiscrete
    ? [SCENARIOS.leastDiscrete, SCENARIOS.mostDiscrete]
    : [SCENARIOS.least, SCENARIOS.most];
  const scenarios = 2 * within(least / 2, BUDGET.decision / tried / each / 2, most / 2);
  const isListed = survey.outcomes <= 2 * scenarios;
  const policy: Greedy = {
    form: "greedy",
    nodes: survey.nodes,
    supposes,
    scenarios,
    listed: isListed || survey.isDiscrete ? 2 * scenarios : 0,
    rare: survey.isDiscrete ? SCENARIOS.rare : 0,
    mostListed: MOST_LISTED,
    shortlists: stages.map(() => []),
    surfaces: stages.map(() => FLAT),
    gain: 0,
  };
  return { policy, cost: tried * (survey.sums + each * (isListed ? survey.outcomes : scenarios)) };
}

/** There must be enough rounds for what happens late to reach the start. */
function roundCount({ program }: Problem, affordable: number): number {
  const { criterion, discount, horizon, stages } = program;
  const reach = Math.min(
    horizon,
    discount < 1 ? 1 / (1 - discount) : criterion === "average" ? 30 : 100,
  );
  return within(ROUNDS.least, Math.min(stages.length * reach, affordable / 2000), ROUNDS.most);
}

function commonest(decisions: number[]): number[] {
  const counts = new Map<number, number>();
  for (const decision of decisions) counts.set(decision, (counts.get(decision) ?? 0) + 1);
  return [...counts.keys()].sort((a, b) => counts.get(b)! - counts.get(a)!).slice(0, SHORTLIST);
}

function improved(problem: Problem, policy: Greedy, samples: Float64Array[]): Greedy {
  const { program } = problem;
  const size = program.slots.length;
  const total = (field: number): number =>
    samples.reduce((sum, sample) => sum + sample[size + WEIGHT] * sample[size + field], 0);
  // With less than one run's end among the samples, nothing says where the level lies.
  const raise = total(LEAK) >= 1 ? total(RESIDUAL) / total(LEAK) : 0;
  for (const sample of samples) sample[size + TARGET] += raise * sample[size + LIFT];
  const byStage = program.stages.map((_, stage) =>
    samples.filter((sample) => stageOf(program, sample) === stage),
  );
  const beyond = [program.timeSlot, ...(policy.supposes ? program.unknowns : [])];
  return {
    ...policy,
    gain: program.criterion === "average" ? policy.gain + raise : 0,
    surfaces: byStage.map((own, stage) =>
      own.length > 0
        ? fitSurface(problem, [...program.stages[stage].states, ...beyond], own)
        : policy.surfaces[stage],
    ),
    shortlists: byStage.map((own) =>
      program.decisionCount > MOST_LISTED
        ? commonest(own.map((sample) => sample[size + DECISION]))
        : [],
    ),
  };
}

/** With `supposes`, the function is of the unknowns and hidden states too, as if they were seen. */
export async function fitted(problem: Problem, supposes = false): Promise<Finding> {
  const { program, seed, from, effort, monitor } = problem;
  const first = firstPolicy(problem, supposes);
  const least = Math.min(SAMPLES.least, BUDGET.most / first.cost);
  const affordable = effort * within(least, BUDGET.rounds / first.cost, SAMPLES.most);
  const rounds = roundCount(problem, affordable);
  const shares = Array.from({ length: rounds }, (_, k) => GROWTH ** (k / (rounds - 1)));
  const unit = affordable / shares.reduce((a, b) => a + b);
  const size = program.slots.length;
  const turns = shares.map((share) =>
    Math.ceil(Math.min(SAMPLES.mostInARound, unit * share) / TASK_STEPS / KINDS.length),
  );
  const width = TASK_STEPS * (size + FIELDS);
  const mostTasks = turns[rounds - 1] * KINDS.length;
  const pool = new Pool(
    problem,
    PATHS,
    [program],
    { seed, from },
    { tasks: mostTasks, numbers: mostTasks * width },
  );
  const uniform = new Streams(~seed).stream(0);
  const policies = [first.policy];
  let samples: Float64Array[] = [];
  try {
    for (let round = 0, stream = 0; round < rounds; round++) {
      const [policy, tasks] = [policies[round], turns[round] * KINDS.length];
      const origins = Array.from({ length: samples.length > 0 ? turns[round] : 0 }, () =>
        Array.from(samples[anyOf(samples.length, uniform)].subarray(0, size)),
      );
      if (await monitor.stopped({ task: "Fitting values", done: round / rounds })) break;
      const rows = await pool.map({ policy, first: stream, origins }, tasks, width);
      if (!rows) break;
      stream += tasks;
      samples = Array.from({ length: tasks * TASK_STEPS }, (_, k) =>
        rows.subarray(k * (size + FIELDS), (k + 1) * (size + FIELDS)),
      ).filter((row) => row[size + WEIGHT] > 0);
      policies.push(improved(problem, policy, samples));
    }
  } finally {
    pool.close();
  }
  const cost = first.cost * (supposes ? Math.min(MOST_CASES, program.beliefs.size) : 1);
  const compared = new Set(
    COMPARED.map((share) => policies[Math.round(share * (policies.length - 1))]),
  );
  return bestOf(
    problem,
    [...compared].reverse().map((policy) => ({ policy, cost })),
  );
}
