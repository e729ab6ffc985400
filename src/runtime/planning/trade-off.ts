// The best objective for each level of another reward. That is a concave polygon, so between two
// known points it lies above their chord and below their tangents. The next point is taken where
// those are furthest apart (Rote 1992), which finds the corners exactly if there are few.
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { Program } from "../mdp/program.js";
import { Planner } from "./planner.js";
import { hasFreeUnknowns, type SolveSettings } from "../solving/solve.js";
import type { Optimum } from "../constrained/columns.js";
import { floorsOf } from "../constrained/measures.js";
import { refuseInfeasible, withColumns } from "../constrained/solve.js";

const MOST_POINTS = 25;
const CLOSE_ENOUGH = 2e-3;
/** An end's tangent is read this share of the way in, since at the end itself it can be upright. */
const INWARDS = 1e-6;

export interface TradeOff {
  objective: string;
  reward: string;
  /** Which way the reward is wanted, and what its total is discounted by. */
  wanted: "less" | "more";
  discount: number;
  /** From the objective's own optimum to the best level. A straight line between neighbours can be had too. */
  points: { level: number; value: number }[];
  /** The furthest that the true curve is from those lines, on a chart whose axes both have length 1. */
  gap: number;
  /** With beliefs: what the curve is about, and whether the unknowns are taken as drawn afresh in each step. */
  covers?: "fixed weights" | "belief grid";
  planning?: boolean;
}

/** Signed, so that more of each is better. */
interface Known {
  level: number;
  value: number;
  price: number;
}

/** Where the tangents at two points cross, and how far that is from the chord, with axes of these lengths. */
function widestBetween(
  a: Known,
  b: Known,
  across: number,
  up: number,
): { level: number; gap: number } {
  const width = b.level - a.level;
  const chord = (a.value - b.value) / width;
  const share = Math.min(1, Math.max(0, (b.price - chord) / (b.price - a.price) || 0));
  const above = share * width * (chord - a.price);
  return { level: a.level + share * width, gap: above / Math.hypot(up, chord * across) || 0 };
}

async function traced(
  best: (goal: number, level: number, least?: number) => Promise<Optimum>,
  traded: number,
  free: Optimum,
): Promise<{ points: Known[]; gap: number }> {
  const at = async (level: number, readAt = level): Promise<Known> => ({
    level,
    value: (await best(0, level)).totals[0],
    price: (await best(0, readAt)).multipliers[traded],
  });
  const [first, last] = [
    (await best(traded, -Infinity, free.totals[0])).totals[traded],
    (await best(traded, -Infinity)).totals[traded],
  ];
  const step = INWARDS * (last - first);
  if (step <= 1e-15 * Math.abs(last))
    return { points: [{ level: last, value: free.totals[0], price: 0 }], gap: 0 };
  const points = [await at(first, first + step), await at(last, last - step)];
  const range = points[0].value - points[1].value;
  for (;;) {
    const gaps = points
      .slice(1)
      .map((point, k) => widestBetween(points[k], point, last - first, range));
    const gap = Math.max(0, ...gaps.map((own) => own.gap));
    if (gap <= CLOSE_ENOUGH || points.length === MOST_POINTS) return { points, gap };
    const k = gaps.findIndex((own) => own.gap === gap);
    points.splice(k + 1, 0, await at(gaps[k].level));
  }
}

/** The best objective for each level of one limit's reward. The model's other constraints hold throughout. */
export async function traceLimit(
  model: Program,
  limit: number,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<TradeOff> {
  const planner = new Planner(model, model.definition.learning.mode, host, settings, monitor);
  const { program, starts } = await planner.limitedProblem();
  const traded = limit + 1;
  const floors = floorsOf(program).with(traded, -Infinity);
  const { points, gap } = await withColumns(
    program,
    host,
    { ...settings, starts },
    monitor,
    async (_, columns) => {
      const best = (goal: number, level: number, least = -Infinity): Promise<Optimum> =>
        columns.settle(goal, floors.with(0, least).with(traded, level));
      const free = await best(0, -Infinity);
      if (!free.isFeasible) await refuseInfeasible(program, columns, floors);
      return { ...(await traced(best, traded, free)), converged: true };
    },
  );
  const { rewards, objective } = program.definition;
  const { reward, atMost, discount } = program.equations.constraints![limit];
  return {
    objective: rewards[objective!.reward],
    reward: rewards[reward],
    wanted: atMost ? "less" : "more",
    discount,
    points: points.map(({ level, value }) => ({
      level: (atMost ? -level : level) + 0,
      value: program.sign * value + 0,
    })),
    gap,
    ...(model.plan.beliefs && {
      covers: planner.isPomdp ? "belief grid" : "fixed weights",
      planning: !planner.learnsActively && hasFreeUnknowns(model),
    }),
  };
}
