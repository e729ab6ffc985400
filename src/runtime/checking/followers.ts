// The ways to follow a solved policy between the points of its grids, and what a decision costs in each.
import { RATES } from "../cost/rates.js";
import type { Weights } from "../mdp/belief-space.js";
import { deadEnd } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { policyOf } from "../policies/policies.js";
import { ANY_TIME } from "../policies/table.js";
import type { Policy } from "../policies/policy.js";
import { anyTableOf, type Solution } from "../solving/solution.js";
import type { TabularSolution } from "../solving/tabular.js";

export interface Follower {
  reading: "as given" | "nearest point" | "looking ahead";
  /** For a run that begins with these weights. */
  deciderFor(weights?: Weights): Policy;
  /** Estimated nanoseconds for one decision. */
  cost: number;
}

/** Of computing the Q-value of every decision at one point. */
export function lookaheadCost({ plan, decisionCount, stages }: Program, cases = 1): number {
  const costs = stages.map((_, stage) => {
    const factors = plan.factors.filter((factor) => (factor.stage ?? 0) === stage);
    const outcomes = factors.reduce((sum, factor) => sum + factor.outcomes, 0);
    const terms = factors.reduce((product, factor) => product * factor.entries, 1);
    return cases * (plan.stepCost + RATES.outcome * outcomes) + RATES.term * terms;
  });
  return decisionCount * Math.max(...costs);
}

/** Under a horizon, a large solution keeps only some of its times. */
function keeps({ program, data }: TabularSolution, part: "codes" | "values"): boolean {
  const kept = [...(data.lumped ?? data).frames.values()].filter((frame) => frame[part]).length;
  return program.criterion !== "horizon" || kept >= program.horizon + Number(part === "values");
}

function tableOf({ program, data }: TabularSolution): Policy {
  const name = "The policy's table";
  if (data.constrained || data.lumped)
    return policyOf(program, { name, kind: "optimal", solution: data });
  const codes = new Map(
    [...data.frames].flatMap(([time, frame]) =>
      frame.codes
        ? [[program.criterion === "horizon" ? time : ANY_TIME, frame.codes] as const]
        : [],
    ),
  );
  return policyOf(program, { name, kind: "table", numbering: data.numbering, codes });
}

/** Reads the table at the nearest state, and the nearest belief if it has several. */
function nearestOf(program: Program, { table, grid, chances, isMixture }: Solution): Policy {
  if (!grid) return tableOf(table!);
  const lowered = tableOf(grid.table);
  return {
    chances,
    isMixture,
    decide: (x, weights = program.weights) => lowered.decide(grid.mdp.pointNear({ x, weights })),
    fault: (x) => deadEnd(program, x),
  };
}

function lookingAhead(program: Program, strategy: Solution): Policy {
  return { decide: (x, weights) => strategy.decide(x, weights), fault: (x) => deadEnd(program, x) };
}

/**
 * The cheapest first. `strategyFor` gives the plan for the weights that a run begins with, and
 * `strategy` is one of those.
 */
export function followersOf(
  program: Program,
  strategy: Solution,
  strategyFor: (weights?: Weights) => Solution = () => strategy,
): Follower[] {
  const follower = (
    reading: Follower["reading"],
    cost: number,
    make: (own: Solution) => Policy,
  ): Follower => {
    const made = new Map<Solution, Policy>();
    const deciderFor = (weights?: Weights): Policy => {
      const own = strategyFor(weights);
      return made.get(own) ?? made.set(own, make(own)).get(own)!;
    };
    return { reading, cost, deciderFor };
  };
  if (strategy.continuous) {
    const cost = strategy.continuous.decidingCost;
    return [follower("as given", cost, (own) => lookingAhead(program, own))];
  }
  const table = anyTableOf(strategy);
  const cases = program.plan.beliefs ? program.beliefs.size : 1;
  const cost = lookaheadCost(strategy.grid?.table.program ?? program, cases);
  const ahead = follower("looking ahead", cost + (table ? 0 : RATES.vectorDecision), (own) =>
    lookingAhead(program, own),
  );
  if (!table) return [ahead];

  const canLookAhead = keeps(table, "values");
  const hasChoice =
    program.decisionCount > 1 &&
    !table.data.constrained &&
    !table.lumped &&
    (!!strategy.grid || program.slots.some(({ grid }) => grid));
  const nearest = follower(hasChoice ? "nearest point" : "as given", 0, (own) => {
    if (!anyTableOf(own)) return lookingAhead(program, own);
    const [stored, further] = [nearestOf(program, own), lookingAhead(program, own)];
    // No point around may have a decision that is allowed here.
    const decide: Policy["decide"] = (x, weights) => {
      const decision = stored.decide(x, weights);
      return decision < 0 && canLookAhead ? further.decide(x, weights) : decision;
    };
    return { ...stored, decide };
  });
  if (!keeps(table, "codes")) return [];
  return hasChoice && canLookAhead ? [nearest, ahead] : [nearest];
}
