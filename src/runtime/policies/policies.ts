// The kinds of policy that can be simulated or evaluated.
import type { LearningMode, Point } from "../mdp/definition.js";
import { type Codes } from "../engines/backup.js";
import { AS_SET } from "../../base/values/decision-code.js";
import type { ContinuousData } from "../continuous/adapt.js";
import { ContinuousSolution } from "../continuous/solution.js";
import { allows, deadEnd } from "../mdp/formulas.js";
import { type RandomisedPolicy } from "../solving/randomised-policy.js";
import { calledPolicy, type PolicyFunction } from "./function.js";
import type { Program } from "../mdp/program.js";
import { foundDecider, type FoundPolicy } from "./found/found.js";
import type { Planner } from "../planning/planner.js";
import { tabularOf } from "../lumping/solution.js";
import type { SolutionData } from "../solving/tabular.js";
import { isNumberedAlike, type Numbering } from "../mdp/numbering.js";
import { plannedPolicy, portablePlans, type PortablePlans, portablePolicy } from "./planned.js";
import type { Policy } from "./policy.js";
import { tablePolicy } from "./table.js";
import { writtenPolicy } from "./written.js";

export type PolicyData = {
  name: string;
  /** How its manager learns, if not as the model says, and their first weights, if not everyone's. */
  mode?: LearningMode;
  told?: Float64Array;
} &
  /** It solves for beliefs as it meets them. Another thread is sent its `plans` instead. */
  (
    | { kind: "managed"; manager: Planner }
    | { kind: "plans"; plans: PortablePlans }
    | { kind: "written" }
    /** A program's own, which cannot go to another thread. */
    | { kind: "function"; decide: PolicyFunction }
    | { kind: "found"; found: FoundPolicy }
    /** For a model with nothing to decide. */
    | { kind: "none" }
    | { kind: "optimal"; solution: SolutionData }
    | { kind: "collocated"; solution: ContinuousData }
    | {
        kind: "table";
        amounts?: Map<number, Float64Array>;
        numbering: Numbering;
        codes: Map<number, Codes>;
        randomisation?: RandomisedPolicy;
      }
  );

/** The optimal policy of a planner who has planned for the start. */
export function optimalPolicy(name: string, manager: Planner): PolicyData {
  const { program, mode } = manager;
  if (program.decisionCount === 1) return { name, kind: "none", mode };
  if (program.plan.beliefs || manager.counting) return { name, kind: "managed", manager, mode };
  const { table, continuous } = manager.firstSolution;
  return continuous
    ? { name, kind: "collocated", solution: continuous.data }
    : { name, kind: "optimal", solution: table!.data };
}

/** As plain data, which can go to another thread. */
export function portable(policy: PolicyData): PolicyData {
  if (policy.kind !== "managed") return policy;
  const { manager, ...rest } = policy;
  return { ...rest, kind: "plans", plans: portablePlans(manager) };
}

export function policyOf(program: Program, policy: PolicyData): Policy {
  if (policy.kind === "written") return writtenPolicy(program, policy.name);
  if (policy.kind === "function") return calledPolicy(program, policy.name, policy.decide);
  if (policy.kind === "collocated") {
    const solution = new ContinuousSolution(program, policy.solution);
    return { decide: (x) => solution.decide(x), fault: (x) => deadEnd(program, x) };
  }
  if (policy.kind === "table")
    return tablePolicy(
      program,
      policy.name,
      policy.numbering,
      policy.codes,
      policy.randomisation,
      policy.amounts,
    );
  if (policy.kind === "found") return foundDecider(program, policy.found);
  if (policy.kind === "managed") return plannedPolicy(program, policy.manager);
  if (policy.kind === "plans") return portablePolicy(program, policy.plans);
  const solution = policy.kind === "optimal" ? tabularOf(program, policy.solution) : undefined;
  return {
    chances: solution?.chances,
    isMixture: solution?.isMixture,
    storedOn: (space, time) =>
      solution &&
      !solution.chances &&
      !solution.lumped &&
      space.program === program &&
      isNumberedAlike(space.numbering, solution.data.numbering)
        ? solution.frameAt(time)
        : undefined,
    decide: (x, weights) =>
      solution?.decide(x, weights) ?? (allows(program.writtenAt(weights), x) ? 0 : -1),
    fault: (x) => deadEnd(program, x),
  };
}

/** Lets a policy of the manager's model decide at points of the world's. */
export function inWorld(manager: Program, decider: Policy): Policy {
  const own = manager.point();
  const seen = (x: Point): Point => {
    for (let slot = 0; slot <= manager.timeSlot; slot++) own[slot] = x[slot];
    return own;
  };
  const { chances, isMixture, prepare, storedOn } = decider;
  return {
    chances: chances && ((x, weights) => chances(seen(x), weights)),
    isMixture,
    storedOn,
    decide(x, weights) {
      const decision = decider.decide(seen(x), weights);
      if (decision === AS_SET) for (const slot of manager.actions) x[slot] = own[slot];
      return decision;
    },
    prepare: prepare && ((x, weights) => prepare(seen(x), weights)),
    fault: (x, weights) => decider.fault(seen(x), weights),
  };
}
