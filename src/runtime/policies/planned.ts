// The optimal policy of a model with beliefs: that of whichever solution serves the present belief.
import { AlphaVectors } from "../beliefs/alpha-vectors.js";
import { BeliefMdp } from "../beliefs/belief-mdp.js";
import { Pomdp } from "../beliefs/pomdp.js";
import { GridSolution } from "../beliefs/solutions.js";
import { trackingOf } from "../beliefs/tracking.js";
import { revivedCounting } from "../counting/solution.js";
import { ContinuousSolution } from "../continuous/solution.js";
import type { Weights } from "../mdp/belief-space.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import { deadEnd } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import type { Planner } from "../planning/planner.js";
import { Plans } from "../planning/plans.js";
import type { PortableSolution, Solution } from "../solving/solution.js";
import { TabularSolution } from "../solving/tabular.js";
import { tabularOf } from "../lumping/solution.js";
import { type Policy, UNPLANNED } from "./policy.js";

/** The solutions that a planner has so far, as data. */
export interface PortablePlans {
  mode: LearningMode;
  solutions: (PortableSolution & { weights: Weights })[];
}

type Deciding = Pick<Solution, "chances" | "isMixture"> & {
  decide(x: Point, weights: Weights): number;
};

function policyBy(
  program: Program,
  plans: Plans<Deciding>,
  planFor: (weights: Weights) => Deciding | undefined,
): Policy {
  const chances: Policy["chances"] = (x, weights = program.weights) =>
    planFor(weights)?.chances?.(x, weights) ?? [];
  return {
    decide: (x, weights = program.weights) => planFor(weights)?.decide(x, weights) ?? UNPLANNED,
    chances: program.equations.constraints && chances,
    isMixture: plans.all[0]?.plan.isMixture,
    fault: (x) => deadEnd(program, x),
  };
}

export function plannedPolicy(program: Program, planner: Planner): Policy {
  return {
    ...policyBy(program, planner.plans, (weights) => planner.readyFor(weights)),
    prepare: (x, weights = program.weights) => planner.solutionNear({ x, weights }),
  };
}

/** Those after the `first` few. A plan for counts grows, so it is always given. */
export function portablePlans({ mode, plans, counting }: Planner, first = 0): PortablePlans {
  const later = plans.all.slice(counting ? 0 : first);
  return { mode, solutions: later.map(({ weights, plan }) => ({ weights, ...plan.toData() })) };
}

function revived(
  program: Program,
  mode: LearningMode,
  learns: boolean,
  solution: PortableSolution,
): Deciding {
  if (solution.method === "counting") return revivedCounting(program, mode, solution.counts);
  if (solution.method === "dynamic programming") return tabularOf(program, solution.data);
  if (solution.method === "collocation") return new ContinuousSolution(program, solution.data);
  const tracking = trackingOf(program.beliefs, learns, program.weights);
  if (solution.method === "point-based")
    return new AlphaVectors(
      new Pomdp(program, tracking, solution.vectors.resolution),
      solution.vectors,
    );
  const mdp = new BeliefMdp(program, tracking);
  return new GridSolution(program, { mdp, table: new TabularSolution(mdp.program, solution.data) });
}

/** It can make no further plans, but takes up any that are added to `solutions`. */
export function portablePolicy(program: Program, { mode, solutions }: PortablePlans): Policy {
  const plans = new Plans<Deciding>(program, mode);
  const current = (): Plans<Deciding> => {
    while (solutions.length > 0) {
      const { weights, ...solution } = solutions.shift()!;
      plans.add(weights, revived(program.at(weights), mode, plans.learnsActively, solution));
    }
    return plans;
  };
  return policyBy(program, current(), (weights) => current().near(weights));
}
