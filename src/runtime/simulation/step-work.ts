// What a simulated step takes, in the counted seconds of `solving/work.ts`.
import { RATES, SECOND } from "../cost/rates.js";
import { ContinuousSolution } from "../continuous/solution.js";
import type { Program } from "../mdp/program.js";
import type { PolicyData } from "../policies/policies.js";
import type { FoundPolicy } from "../policies/found/found.js";
import { hasGrids } from "../solving/solve.js";
import { tabularOf } from "../lumping/solution.js";
import { decidingWork } from "../solving/work.js";
import type { Trial } from "./trial.js";

/** The steps that a found policy simulates for one decision. */
function stepsTried({ decisionCount }: Program, found: FoundPolicy): number {
  if (found.form !== "rollout" && found.form !== "greedy") return 0;
  const length = found.form === "rollout" ? found.steps : 1;
  return Math.min(decisionCount, found.mostListed) * found.scenarios * length;
}

/** For all of the trial's policies together. `tracks` says whether beliefs are followed. */
export function stepWork({ manager, world, policies }: Trial, tracks: boolean): number {
  const isBetween = hasGrids(world);
  const stepping = world.plan.stepCost / SECOND;
  const deciding = (policy: PolicyData): number => {
    if (policy.kind === "managed") return decidingWork(policy.manager.firstSolution, isBetween);
    if (policy.kind === "collocated")
      return decidingWork(new ContinuousSolution(manager, policy.solution), true);
    if (policy.kind === "found") return stepping * stepsTried(world, policy.found);
    return policy.kind === "optimal" && isBetween
      ? decidingWork(tabularOf(manager, policy.solution), true)
      : 0;
  };
  const moving = stepping + (tracks ? RATES.beliefUpdate / SECOND : 0);
  return policies.reduce((sum, policy) => sum + moving + deciding(policy), 0);
}
