// What `simulate` and `evaluate` have in common: finding the policies, and checking the request.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed, suggestion } from "../../base/diagnostics/wording.js";
import type { Weights } from "../mdp/belief-space.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import { onlyCounts } from "../mdp/posterior.js";
import type { Host } from "../context/host.js";
import { firstWeights, startsOf } from "../mdp/situation.js";
import { optimalPolicy, type PolicyData } from "../policies/policies.js";
import type { Program } from "../mdp/program.js";
import { Planner } from "../planning/planner.js";
import type { SolveSettings } from "../solving/solve.js";
import { anySituation } from "../planning/solved-model.js";
import type { ProgressMonitor } from "../context/progress.js";
import { checkTrial } from "./setup.js";

export const OPTIMAL = "optimal";
/** As policies, these are the optimal one under each way of learning. */
export const LEARNERS: LearningMode[] = ["active", "passive", "none"];

/** Policies, the model that they see, and the world in which they are followed. */
export interface Trial {
  manager: Program;
  world: Program;
  policies: PolicyData[];
  /** Where to begin, if not at the model's start. */
  from?: Point;
  /** What is believed at first, if not the priors. The world's unseen is then drawn by these. */
  weights?: Weights;
  /** False if the optimal policy is among them, and solving for it stopped short. */
  solved: boolean;
}

export type Setup = Pick<Trial, "manager" | "world" | "from" | "weights">;

/** Solves the manager's model for the optimal policies among those asked for. */
export async function prepareTrial(
  setup: Setup,
  asked: (string | PolicyData)[],
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<Trial> {
  checkTrial(setup);
  const { manager: program, from, weights } = setup;
  const { policies: names, learning } = program.definition;
  const hasBeliefs = !!program.plan.beliefs || onlyCounts(program);
  const known = [OPTIMAL, ...names, ...(hasBeliefs ? LEARNERS : [])];
  const stranger = asked.find((name) => typeof name === "string" && !known.includes(name)) as
    string | undefined;
  if (stranger !== undefined)
    fail(
      "usage",
      `The model has no policy \`${stranger}\`.${suggestion(stranger, known) || ` It has ${listed(known)}.`}`,
    );

  const managers = new Map<LearningMode, Planner>();
  const optimal = async (name: string): Promise<PolicyData> => {
    const mode = name === OPTIMAL ? learning.mode : (name as LearningMode);
    if (program.decisionCount === 1) return { name, kind: "none", mode };
    const manager =
      managers.get(mode) ??
      new Planner(
        program,
        mode,
        host,
        {
          ...settings,
          times: "policy",
          world: setup.world === program ? undefined : setup.world,
          priors: from ? undefined : weights,
          asked: from && [{ x: from, weights: weights ?? firstWeights(program, from) }],
        },
        monitor,
      );
    managers.set(mode, manager);
    manager.replans ||=
      mode === "passive" && hasBeliefs && program.beliefs.cases.hypotheses.length > 1;
    const starts = !hasBeliefs
      ? [anySituation(program)]
      : from
        ? [{ x: from, weights: weights ?? firstWeights(program, from) }]
        : startsOf(program, weights);
    await manager.plan(starts);
    return optimalPolicy(name, manager);
  };
  const policies: PolicyData[] = [];
  for (const name of asked)
    policies.push(
      typeof name !== "string"
        ? name
        : names.includes(name)
          ? { name, kind: "written" }
          : await optimal(name),
    );
  return { ...setup, policies, solved: [...managers.values()].every(({ converged }) => converged) };
}

export function closeTrial({ policies }: Trial): void {
  for (const policy of policies) if (policy.kind === "managed") policy.manager.close();
}
