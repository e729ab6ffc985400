// Follows found policies through the simulator, with as many runs as a fixed amount of work allows.
import { RATES } from "../cost/rates.js";
import type { Point } from "../mdp/definition.js";
import { firstWeights } from "../mdp/situation.js";
import type { PolicyData } from "../policies/policies.js";
import type { Program } from "../mdp/program.js";
import { defaultSteps, simulate, type SimulateSettings } from "../simulation/simulate.js";
import type { RewardEstimate } from "../simulation/statistics.js";
import { hasGrids } from "../solving/solve.js";
import type { Trial } from "../simulation/trial.js";
import { followsBeliefs, MOST_REMEMBERED, situationCount } from "../policies/found/found.js";
import { asPolicy, type Finding, type Problem, within } from "./problem.js";

/** In nanoseconds: what is spent in any case, and what at most to reach the usual number of runs. */
const BUDGET = { always: 1e9, most: 1.2e10, mostIfPaired: 4e9, comparing: 3e9 };
const RUNS = { pilot: 6, least: 30, usual: 1000, most: 20_000, mostCompared: 300 };
/** Runs end when what is left weighs less than this. */
const NEGLIGIBLE = 1e-5;

export type Followed = Awaited<ReturnType<typeof simulate>>;

export function trialOf(program: Program, policies: PolicyData[], from?: Point): Trial {
  const weights = from && program.plan.beliefs && firstWeights(program, from);
  return { manager: program, world: program, policies, from, weights, solved: true };
}

export function follow(
  problem: Problem,
  policies: PolicyData[],
  settings: SimulateSettings,
): Promise<Followed> {
  const { program, from, host, threads, monitor } = problem;
  const trial = trialOf(program, policies, from);
  return simulate(trial, host, { threads, paths: "none", ...settings }, monitor);
}

export function objectiveOf(
  { definition }: Program,
  { simulation }: Followed,
  policy = 0,
): RewardEstimate {
  return simulation.policies[policy].rewards[definition.rewards[definition.objective!.reward]];
}

/** Gives the steps after which the rest is negligible, or undefined where the simulator's own choice is needed. */
export function stepsUntil(program: Program, negligible = NEGLIGIBLE): number | undefined {
  return program.criterion === "discounted" && !program.plan.semiMarkov
    ? defaultSteps(program, negligible)
    : undefined;
}

/** The mean length of a run, by trying a few where the model does not say. */
export async function runLength(
  problem: Problem,
  policy: PolicyData,
  steps?: number,
): Promise<number> {
  const { program, seed } = problem;
  if (program.equations.stops.length === 0 && !(program.plan.semiMarkov && program.discount < 1))
    return steps ?? defaultSteps(program);
  return meanLength(await follow(problem, [policy], { runs: RUNS.pilot, seed, steps }));
}

export function meanLength({ simulation, records }: Followed): number {
  return Math.max(1, records[0].lengths.reduce((a, b) => a + b) / simulation.runs);
}

async function runCost(
  problem: Problem,
  { policy, cost }: Finding,
  steps: number | undefined,
  isDiscretised: boolean,
): Promise<number> {
  const { program, survey } = problem;
  const { beliefs } = program.plan;
  const situations = situationCount(program);
  const tracks = !isDiscretised && (beliefs?.inAnything || followsBeliefs(policy));
  const isRemembered =
    (isDiscretised || !hasGrids(program)) &&
    !beliefs?.inAnything &&
    !tracks &&
    situations <= MOST_REMEMBERED &&
    situations * cost <= BUDGET.most;
  const each =
    RATES.followedStep +
    survey.fullStep +
    (tracks ? RATES.followedCase * program.beliefs.size : 0) +
    (isRemembered ? 0 : cost);
  return each * (await runLength(problem, asPolicy(policy), steps));
}

/** Fewer runs do where the policy `isPaired` with the optimal one, whose value is known. */
export async function runsFor(
  problem: Problem,
  finding: Finding,
  isDiscretised: boolean,
  isPaired: boolean,
): Promise<number> {
  const cost = await runCost(problem, finding, stepsUntil(problem.program), isDiscretised);
  const wanted = Math.min(
    RUNS.most,
    Math.max(
      BUDGET.always / cost,
      Math.min(RUNS.usual, (isPaired ? BUDGET.mostIfPaired : BUDGET.most) / cost),
    ),
  );
  return Number(Math.max(RUNS.least, problem.effort * wanted).toPrecision(2));
}

/** Gives the finding that earns most on the draws for learning; the first, if there is no time to tell. */
export async function bestOf(problem: Problem, findings: Finding[]): Promise<Finding> {
  const { program, seed, effort, monitor } = problem;
  if (findings.length === 1 || monitor.expired) return findings[0];
  const steps = stepsUntil(program, 0.01);
  const cost = findings.length * (await runCost(problem, findings[0], steps, false));
  const runs = within(RUNS.least / 2, BUDGET.comparing / cost, RUNS.mostCompared) * effort;
  const policies = findings.map(({ policy }) => asPolicy(policy));
  const followed = await follow(problem, policies, {
    runs: Math.ceil(runs),
    steps,
    seed: ~seed >>> 0,
  });
  // Another must beat the first by more than chance would.
  const gains = findings.map((_, k) => {
    const { mean, se } = objectiveOf(program, followed, k).difference ?? { mean: 0, se: 0 };
    return program.sign * mean - 2 * se || 0;
  });
  return findings[gains.indexOf(Math.max(...gains))];
}
