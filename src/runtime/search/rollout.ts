// Rollout (Bertsekas & Tsitsiklis, 1996): at each state, simulate each candidate decision followed by
// a base policy, on the same draws, and take the best. Nothing is learnt beforehand, so the work here
// is only to share a decision's budget between the number of runs and their length.
import { hasGrids } from "../solving/solve.js";
import { defaultSteps } from "../simulation/simulate.js";
import { type Schedule, situationCount, type Tuned } from "../policies/found/found.js";
import { follow, meanLength, objectiveOf } from "./measure.js";
import { asPolicy, type Finding, type Problem, within } from "./problem.js";

/** In nanoseconds: for one decision, for those of one run of the process, and for all that can be remembered. */
const BUDGET = { decision: 1.5e6, run: 3e8, all: 1e10 };
const RUNS = { least: 4, most: 400, ofBase: 50 };
/** A run ends when what is left weighs less than this, or after so many steps for each stage. */
const [NEGLIGIBLE, STEPS] = [0.05, { least: 5, average: 20, most: 100 }];
const MOST_LISTED = 16;

export async function rollout(problem: Problem, base: Tuned | Schedule): Promise<Finding> {
  const { program, survey, seed, effort } = problem;
  const { criterion, decisionCount, actions, stages, sign } = program;
  const followed = await follow(problem, [asPolicy(base)], { runs: RUNS.ofBase, seed });
  const usual = sign * objectiveOf(program, followed).mean || 0;
  const length = meanLength(followed);
  const remembered =
    hasGrids(program) || program.plan.beliefs ? 0 : BUDGET.all / situationCount(program);
  const budget = effort * Math.max(Math.min(BUDGET.decision, BUDGET.run / length), remembered);
  const tried = decisionCount <= MOST_LISTED ? decisionCount : 6 + 4 * actions.length;
  const stepCost = tried * (survey.sums + survey.step);
  const wanted = Math.min(
    stages.length * (criterion === "average" ? STEPS.average : STEPS.most),
    defaultSteps(program, NEGLIGIBLE),
  );
  const steps = Math.min(
    wanted,
    within(stages.length * STEPS.least, budget / stepCost / RUNS.least, Infinity),
  );
  const runCost = stepCost * Math.min(steps, length);
  const scenarios =
    2 *
    within(
      RUNS.least / 2,
      survey.outcomes > 1 ? budget / runCost / 2 : 0,
      (effort * RUNS.most) / 2,
    );
  const [gain, tail] = criterion === "average" ? [usual, 0] : [0, usual];
  const sampling = { scenarios, listed: 0, rare: 0, nodes: survey.nodes };
  return {
    policy: { form: "rollout", base, steps, gain, tail, mostListed: MOST_LISTED, ...sampling },
    cost: scenarios * runCost,
  };
}
