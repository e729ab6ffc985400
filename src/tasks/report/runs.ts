// Simulating for a report: the policy that has been solved already, and others on the same draws.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import type { Simulated } from "../../report/courses.js";
import { Fault } from "../../runtime/mdp/fault.js";
import { optimalPolicy, type PolicyData } from "../../runtime/policies/policies.js";
import { simulate } from "../../runtime/simulation/simulate.js";
import { hasGrids } from "../../runtime/solving/solve.js";
import { managersOf, rationPlans } from "./rationing.js";
import { withoutLearning } from "./unlearnt.js";
import { OPTIMAL, prepareTrial, type Setup } from "../../runtime/simulation/trial.js";
import { Interrupted, type ProgressMonitor } from "../../runtime/context/progress.js";
import type { PolicySource } from "../session/options.js";
import { policyFrom } from "../trial/trial.js";
import type { Inquiry } from "./findings.js";
import { keepsAllTimes, type Optimum, UNSOLVED } from "./optimum.js";
import { BEST } from "../../report/sections/words.js";

const MOST_OTHERS = 5;
/** With fewer runs than this, a 95% band is only the best and the worst. */
const LEAST_RUNS = 20;
/** Under `average`, the steps at first in a run in which each decision takes work to find. */
const SHORT_RUN = 100;
/** The share of the work that a passive learner may spend on solving for new beliefs. */
const PLANNING = 0.4;

export interface Runs extends Simulated {
  /** Whether some decisions rest on the plan for nearby beliefs. */
  isHurried: boolean;
  /** Whether beliefs were held, though the model would have them move. */
  isUnlearnt?: boolean;
}

function setupOf({ program, asked, weights }: Inquiry): Setup {
  const believed = program.plan.beliefs && (asked[0]?.weights ?? weights);
  return { manager: program, world: program, from: asked[0]?.x, weights: believed };
}

function canBegin({ program, asked }: Inquiry): boolean {
  return asked.length > 0 || program.equations.start !== undefined;
}

/** The names and tables of the policies to compare with the optimum. */
export async function rivalsOf({
  session,
  extras,
  program,
  options,
}: Inquiry): Promise<(string | PolicyData)[]> {
  const { policies, objective } = program.definition;
  const names = [...new Set<PolicySource>(options.policy ?? policies)].filter(
    (name) => name !== OPTIMAL,
  );
  if (!objective && program.decisionCount === 1 && names.length === 0) return [OPTIMAL];
  const rest = names.splice(MOST_OTHERS);
  if (rest.length > 0 && options.policy)
    fail("usage", `A report compares at most ${MOST_OTHERS} policies with the optimal one.`);
  if (rest.length > 0)
    extras.leaveOut(
      `The comparison with ${listed(policies.slice(MOST_OTHERS).map(quoted))}`,
      `There is room for ${MOST_OTHERS}, which ${option("policy")} can name.`,
    );
  const rivals: (string | PolicyData)[] = [];
  for (const name of names) rivals.push(await policyFrom(session, program, name));
  return rivals;
}

export async function prepared(
  inquiry: Inquiry,
  rivals: (string | PolicyData)[],
): Promise<PolicyData[]> {
  const { session, options } = inquiry;
  if (!canBegin(inquiry) && !options.policy) return [];
  const { policies, solved } = await prepareTrial(
    setupOf(inquiry),
    rivals,
    session.host,
    { ...options, store: session.store },
    session.monitor,
  );
  if (!solved) throw new Interrupted();
  // A table's folder is no business of the reader's.
  return policies.map((policy) => ({ ...policy, name: policy.name.replace(/.*[/\\]/s, "") }));
}

export async function runsOf(
  inquiry: Inquiry,
  others: PolicyData[],
  optimum?: Optimum,
): Promise<Runs | undefined> {
  const { extras, program, options, warnings } = inquiry;
  const policies = [...(optimum ? [optimalPolicy(BEST, optimum.solved.manager)] : []), ...others];
  const part = "The simulation";
  const obstacle = [
    !canBegin(inquiry) && `The model has no \`start\`, and no ${option("at")} said where to begin.`,
    policies.length === 0 && "There is no policy to follow.",
    optimum?.converged === false && UNSOLVED,
    optimum && !keepsAllTimes(inquiry) && "The policy at every time would take too much memory.",
  ].find(Boolean);
  if (obstacle) return extras.leaveOut(part, obstacle);

  const { criterion, plan, stages } = program;
  const isSlow =
    criterion === "average" && !plan.semiMarkov && (hasGrids(program) || !!plan.beliefs);
  const settings = {
    ...options,
    firstSteps: isSlow ? SHORT_RUN * stages.length : undefined,
    work: extras.seconds,
    settles: true,
  };
  const run = async (followed: PolicyData[], monitor: ProgressMonitor): Promise<Runs> => {
    const managers = managersOf(followed);
    const isHurried = rationPlans(managers, PLANNING * extras.seconds);
    const trial = { ...setupOf(inquiry), policies: followed, solved: true };
    try {
      const simulated = await simulate(trial, extras.host, settings, monitor);
      const { runs, diagnostics } = simulated.simulation;
      const isEnough = runs >= Math.min(LEAST_RUNS, simulated.design.runs);
      if (!isEnough || !managers.every(({ converged }) => converged)) throw new Interrupted();
      warnings.push(...diagnostics);
      return { ...simulated, isHurried: isHurried() };
    } catch (thrown) {
      const held = withoutLearning(program, followed, thrown);
      if (held) return { ...(await run(held, monitor)), isUnlearnt: true };
      // One policy that cannot be followed does not spoil the others.
      const site = thrown instanceof Fault ? thrown.site : undefined;
      const rest = followed.filter(({ name }) => site?.kind !== "policy" || name !== site.policy);
      if (rest.length === followed.length || rest.length === 0) throw thrown;
      extras.leaveOut("A policy that cannot be followed", (thrown as Fault).diagnostics[0].message);
      return run(rest, monitor);
    }
  };
  return extras.attempt(part, (monitor) => run(policies, monitor));
}
