// The best objective for each level of another reward. That is a concave polygon, so between two
// known points it lies above their chord and below their tangents. The next point is taken where
// those are furthest apart (Rote 1992), which finds the corners exactly if there are few.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed, suggestion } from "../../base/diagnostics/wording.js";
import type { Host } from "../context/host.js";
import type { Program } from "../mdp/program.js";
import { hasFreeUnknowns, openEngine, requireObjective } from "../solving/solve.js";
import type { Watch } from "../context/watch.js";
import { Columns, type Optimum } from "./columns.js";
import { type Measure, measureOf, objectiveMeasure, processOf } from "./process.js";
import { floorsOf, refuseInfeasible } from "./solve.js";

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
}

/** Signed, so that more of each is better. */
interface Known {
  level: number;
  value: number;
  price: number;
}

/** Measured as its `subject to` is, if it has one. Else as the objective is, but undiscounted where a horizon allows. */
function measuresFor(
  program: Program,
  name: string,
  wanted?: TradeOff["wanted"],
): { measures: Measure[]; traded: number } {
  const { rewards: names, objective } = program.definition;
  const { rewards, undiscounted = rewards, constraints = [] } = program.equations;
  const reward = names.indexOf(name);
  const others = names.filter((_, k) => k !== objective!.reward);
  if (reward < 0 || reward === objective!.reward)
    fail(
      "usage",
      `A trade-off is between the objective and another reward.${suggestion(name, others) || (others.length > 0 ? ` The model has ${listed(others)}.` : " The model has no other.")}`,
    );
  const measures = [objectiveMeasure(program), ...constraints.map(measureOf)];
  const own = constraints.findIndex(
    (limit) => limit.reward === reward && wanted !== (limit.atMost ? "more" : "less"),
  );
  if (own >= 0) return { measures, traded: own + 1 };
  if (!wanted)
    fail("usage", `Say which way \`${name}\` is wanted: "less ${name}" or "more ${name}".`);
  const isPlain = program.criterion === "horizon" && !program.plan.lasting;
  const [discount, mean] = isPlain
    ? [1, undiscounted[reward]]
    : [program.discount, rewards[reward]];
  return {
    measures: [...measures, { reward, sign: wanted === "less" ? -1 : 1, discount, mean }],
    traded: measures.length,
  };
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
    price: (await best(0, readAt)).prices[traded],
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

/** The model's other constraints hold throughout. */
export async function tradeOff(
  program: Program,
  reward: string,
  wanted: TradeOff["wanted"] | undefined,
  host: Host,
  watch: Watch,
): Promise<TradeOff> {
  requireObjective(program);
  if (hasFreeUnknowns(program) || program.slots.some(({ hidden }) => hidden))
    fail(
      "not-supported",
      "A trade-off needs a model in which everything is seen. An unknown can be fixed with --set.",
    );
  if (!program.equations.start && program.criterion !== "average")
    fail("missing", "A trade-off is measured from the start. Add a `start`.");
  const { measures, traded } = measuresFor(program, reward, wanted);
  const engine = await openEngine(program, host, { engine: "sparse" }, watch);
  const columns = new Columns(await processOf(engine, measures, host.memory, watch), watch);
  const floors = floorsOf(program);
  floors[traded] = -Infinity;
  const best = (goal: number, level: number, least = -Infinity): Promise<Optimum> =>
    columns.settle(goal, floors.with(0, least).with(traded, level));
  const free = await best(0, -Infinity);
  if (!free.isFeasible) await refuseInfeasible(program, columns, floors);
  const { points, gap } = await traced(best, traded, free);
  const { sign, discount } = measures[traded];
  return {
    objective: program.definition.rewards[measures[0].reward],
    reward,
    wanted: sign < 0 ? "less" : "more",
    discount,
    points: points.map(({ level, value }) => ({
      level: sign * level + 0,
      value: program.sign * value + 0,
    })),
    gap,
  };
}
