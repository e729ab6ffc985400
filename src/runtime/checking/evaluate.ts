// An exact evaluation is of the model as discretised, so each policy in it is checked as a solution is.
import type { Weights } from "../mdp/belief-space.js";
import { ContinuousSolution } from "../continuous/solution.js";
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import {
  evaluate,
  type EvaluatedPolicy,
  type EvaluateSettings,
  type Evaluation,
} from "../evaluation/evaluate.js";
import type { Program } from "../mdp/program.js";
import { firstWeights, seenState, startsOf } from "../mdp/situation.js";
import { inWorld, type PolicyData, policyOf } from "../policies/policies.js";
import { measuringLimit } from "../simulation/limits.js";
import type { Trial } from "../simulation/trial.js";
import { type AsWritten, FIRST_LOOK } from "./check.js";
import { type Checked, checked, type CheckSettings } from "./checked.js";
import { unchecked } from "./unchecked.js";
import { beliefGridOf } from "./belief-grid.js";
import { discretisationsOf, provedWhere } from "./discretisations.js";
import { type Follower, followersOf, lookaheadCost } from "./followers.js";
import { tabularOf } from "../lumping/solution.js";
import type { Starts } from "./walker.js";

export interface CheckedPolicy<Reward extends string = string> extends EvaluatedPolicy<Reward> {
  asWritten?: AsWritten;
  /** The rewards that the check contradicts. `rewards` then has what the policy earns as written. */
  discretised?: EvaluatedPolicy<Reward>["rewards"];
}

export interface CheckedEvaluation<Reward extends string = string> extends Evaluation<Reward> {
  policies: CheckedPolicy<Reward>[];
}

function startsIn({ manager, from, weights }: Trial): Starts {
  if (from) return [{ x: from, weights: weights ?? firstWeights(manager, from), probability: 1 }];
  return manager.plan.beliefs ? startsOf(manager, weights) : [];
}

function followersFor(
  program: Program,
  policy: PolicyData,
  starts: Starts,
  replans: boolean,
): Follower[] {
  if (policy.kind === "optimal") return followersOf(program, tabularOf(program, policy.solution));
  if (policy.kind === "collocated")
    return followersOf(program, new ContinuousSolution(program, policy.solution));
  if (policy.kind === "managed" && !replans)
    return followersOf(program, policy.manager.solutionAt(starts[0]), (weights?: Weights) =>
      policy.manager.solutionAt({ weights: weights! }),
    );
  // A passive manager has planned for a grid of weights by now, and the check makes no more plans.
  if (policy.kind === "managed") policy.manager.mayPlan = () => false;
  const decider = policyOf(program, policy);
  const looksAhead = policy.kind === "managed" || policy.kind === "found";
  const cost = looksAhead
    ? lookaheadCost(program, program.plan.beliefs ? program.beliefs.size : 1)
    : 0;
  return [{ reading: "as given", cost, deciderFor: () => decider }];
}

/** Whether the evaluation let the weights on the unknowns move. */
function learnsIn({ manager, policies }: Trial): boolean {
  const { plan, beliefs, definition } = manager;
  return (
    !!plan.beliefs &&
    beliefs.cases.hypotheses.length > 1 &&
    policies.some(({ mode = definition.learning.mode }) => mode === "active")
  );
}

async function checkPolicy(
  trial: Trial,
  policy: PolicyData,
  evaluated: EvaluatedPolicy,
  monitor: ProgressMonitor,
): Promise<[CheckedPolicy, Checked]> {
  const { manager, world, from } = trial;
  const { objective, rewards: names, learning } = world.definition;
  const drawsOnce = learnsIn(trial);
  const mode = policy.mode ?? learning.mode;
  const learns = drawsOnce && mode !== "none";
  const starts = startsIn(trial);
  const beliefGrid = starts[0] && beliefGridOf(manager, learns, starts[0].weights);
  const discretisations = discretisationsOf(world, beliefGrid);
  const measures = [...new Set([objective?.reward ?? 0, ...names.keys()])]
    .filter((reward) => Number.isFinite(evaluated.rewards[names[reward]]?.mean))
    .map((reward) => {
      const { discount } = world.equations.constraints?.[measuringLimit(world, reward)] ?? world;
      return { reward, discount };
    });
  if (discretisations.length === 0 || measures.length === 0) return [evaluated, unchecked()];

  const values = measures.map(({ reward }) => {
    const { mean, lower, upper, error } = evaluated.rewards[names[reward]];
    return { value: mean, lower, upper, error };
  });
  const followers = followersFor(manager, policy, starts, learns && mode === "passive").map(
    (own): Follower => ({
      ...own,
      deciderFor: (weights) => inWorld(manager, own.deciderFor(weights)),
    }),
  );
  const steps = objective ? undefined : evaluated.byStep.length - 1;
  const check = await checked(
    { manager, world, learns, drawsOnce, measures, discretisations, steps },
    [{ starts, from: from && seenState(manager, from), values }],
    followers,
    { work: FIRST_LOOK, policy: policy.name },
    monitor,
  );
  const { asWritten, contradicted } = check;
  if (!contradicted) return [{ ...evaluated, asWritten }, check];
  const rewards = { ...evaluated.rewards };
  for (const [k, { reward }] of measures.entries())
    rewards[names[reward]] = { ...contradicted.estimates[k], lower: NaN, upper: NaN };
  const limits = evaluated.limits?.map((limit) => ({ ...limit, verdict: "not judged" as const }));
  return [{ ...evaluated, rewards, limits, discretised: evaluated.rewards, asWritten }, check];
}

/** Also gives each policy's check, and the words that must go with "proved". */
export async function evaluateChecked(
  trial: Trial,
  host: Host,
  settings: EvaluateSettings & CheckSettings,
  monitor: ProgressMonitor,
): Promise<{ evaluation: CheckedEvaluation; checks: Checked[]; where: string }> {
  const { manager, world } = trial;
  const evaluation: CheckedEvaluation = await evaluate(trial, host, settings, monitor);
  const hasHidden = manager.slots.some(({ hidden }) => hidden);
  const where = provedWhere(world, hasHidden || learnsIn(trial));
  const checks: Checked[] = [];
  if (evaluation.converged && !settings.asDiscretised)
    for (const [k, policy] of trial.policies.entries())
      [evaluation.policies[k], checks[k]] = await checkPolicy(
        trial,
        policy,
        evaluation.policies[k],
        monitor,
      );
  evaluation.converged &&= checks.every(({ stands }) => stands);
  return { evaluation, checks, where };
}
