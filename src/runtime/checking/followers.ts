// The ways to follow a solved policy between the points of its grids, and what a decision costs in each.
import type { Weights } from "../beliefs/beliefs.js";
import { FixedWeights, OnGrid, type Strategy } from "../beliefs/strategy.js";
import type { Point } from "../mdp/definition.js";
import { deadEnd } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { ANY_TIME, type Decider, deciderOf } from "../policies/policies.js";
import type { Solution } from "../solving/solution.js";

/** In nanoseconds, as `Plan.stepCost` is: to compute one outcome of a factor, and to add one term of a mean. */
const COST = { outcome: 60, term: 5 };
/** To decide by α-vectors took about this long on a model with one grid and two hypotheses. */
const BY_VECTORS = 1e5;

export interface Follower {
  reading: "as given" | "nearest point" | "looking ahead";
  /** For a run that begins with these weights. */
  deciderFor(weights?: Weights): Decider;
  /** Estimated nanoseconds for one decision. */
  cost: number;
}

/** Of computing the Q-value of every decision at one point. */
export function lookaheadCost({ plan, decisionCount, stages }: Program, cases = 1): number {
  const costs = stages.map((_, stage) => {
    const factors = plan.factors.filter((factor) => (factor.stage ?? 0) === stage);
    const outcomes = factors.reduce((sum, factor) => sum + factor.outcomes, 0);
    const terms = factors.reduce((product, factor) => product * factor.entries, 1);
    return cases * (plan.stepCost + COST.outcome * outcomes) + COST.term * terms;
  });
  return decisionCount * Math.max(...costs);
}

/** Under a horizon, a large solution keeps only some of its times. */
function keeps({ program, data }: Solution, part: "codes" | "values"): boolean {
  const kept = [...data.frames.values()].filter((frame) => frame[part]).length;
  return program.criterion !== "horizon" || kept >= program.horizon + Number(part === "values");
}

function tableOf({ program, data }: Solution): Decider {
  const name = "The policy's table";
  if (data.constrained) return deciderOf(program, { name, kind: "optimal", solution: data });
  const codes = new Map(
    [...data.frames].flatMap(([time, frame]) =>
      frame.codes
        ? [[program.criterion === "horizon" ? time : ANY_TIME, frame.codes] as const]
        : [],
    ),
  );
  return deciderOf(program, { name, kind: "table", numbering: data.numbering, codes });
}

/** Reads the table at the nearest state, and the nearest belief if it has several. */
function nearestOf(program: Program, strategy: FixedWeights | OnGrid): Decider {
  const table = tableOf(strategy.solution);
  if (strategy instanceof FixedWeights) return table;
  const { gridded } = strategy;
  const { beliefs } = program;
  const isWhole = gridded.simplex.point(0).length === beliefs.size;
  return {
    decide(x) {
      const { weights } = program.beliefs;
      const point = gridded.pointOf({ x, weights });
      point[gridded.beliefSlot] = gridded.simplex.nearest(
        isWhole ? weights : beliefs.ofHidden(weights),
      );
      const decision = table.decide(point);
      program.beliefs.weights = weights;
      return decision;
    },
    fault: (x) => deadEnd(program, x),
  };
}

function lookingAhead(program: Program, strategy: Strategy): Decider {
  const decide = (x: Point): number => {
    if (strategy instanceof FixedWeights) return strategy.solution.decide(x);
    const { weights } = program.beliefs;
    const decision = strategy.decide({ x, weights });
    program.beliefs.weights = weights;
    return decision;
  };
  return { decide, fault: (x) => deadEnd(program, x) };
}

/**
 * The cheapest first. `strategyFor` gives the plan for the weights that a run begins with, and
 * `strategy` is one of those.
 */
export function followersOf(
  program: Program,
  strategy: Strategy,
  strategyFor: (weights?: Weights) => Strategy = () => strategy,
): Follower[] {
  const follower = (
    reading: Follower["reading"],
    cost: number,
    make: (own: Strategy) => Decider,
  ): Follower => {
    const made = new Map<Strategy, Decider>();
    const deciderFor = (weights?: Weights): Decider => {
      const own = strategyFor(weights);
      return made.get(own) ?? made.set(own, make(own)).get(own)!;
    };
    return { reading, cost, deciderFor };
  };
  const isTabular = (own: Strategy): own is FixedWeights | OnGrid =>
    own instanceof FixedWeights || own instanceof OnGrid;
  const cases = program.plan.beliefs ? program.beliefs.size : 1;
  const cost = lookaheadCost(
    strategy instanceof OnGrid ? strategy.solution.program : program,
    cases,
  );
  const ahead = follower("looking ahead", cost + (isTabular(strategy) ? 0 : BY_VECTORS), (own) =>
    lookingAhead(program, own),
  );
  if (!isTabular(strategy)) return [ahead];

  const { solution } = strategy;
  const canLookAhead = keeps(solution, "values");
  const hasChoice =
    program.decisionCount > 1 &&
    !solution.data.constrained &&
    (strategy instanceof OnGrid || program.slots.some(({ grid }) => grid));
  const nearest = follower(hasChoice ? "nearest point" : "as given", 0, (own) => {
    if (!isTabular(own)) return lookingAhead(program, own);
    const [table, further] = [nearestOf(program, own), lookingAhead(program, own)];
    // No point around may have a decision that is allowed here.
    const decide = (x: Point): number => {
      const decision = table.decide(x);
      return decision < 0 && canLookAhead ? further.decide(x) : decision;
    };
    return { ...table, decide };
  });
  if (!keeps(solution, "codes")) return [];
  return hasChoice && canLookAhead ? [nearest, ahead] : [nearest];
}
