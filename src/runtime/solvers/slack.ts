// How far undiscounted values v can be from the optimum. If no pair's advantage over v exceeds η,
// and w bounds the expected number of steps on the pairs that are nearly best, then v + η w is not
// raised by a sweep, and so lies above the optimum; v - η w lies below the value of any policy
// that keeps to those pairs. Steps within an end component of such pairs change nothing and are
// not counted.
import type { Choices } from "../engines/backup.js";
import { mapped } from "../engines/row-store.js";
import { roundingOf, type SparseMdp } from "../engines/sparse-mdp.js";
import type { ProgressMonitor } from "../context/progress.js";
import { Chain } from "./chain.js";
import {
  type EndComponents,
  endComponents,
  firstChoices,
  grouped,
  ownersOf,
  subgraph,
} from "../engines/graph.js";
import { advantages, improve } from "./improve.js";
import { largestSize } from "./solved.js";

const MOST_ITERATIONS = 200;

/** The MDP of the usable pairs, with each end component as one state. */
function collapsed(
  mdp: SparseMdp,
  { count, of, inside }: EndComponents,
  usable: (pair: number) => boolean,
): SparseMdp {
  const owner = ownersOf(mdp);
  const { start, items } = grouped(count, (add) =>
    owner.forEach((state, pair) => usable(pair) && !inside[pair] && add(of[state], pair)),
  );
  const next = mdp.rows.next.subarray(0, mdp.rows.start[mdp.rows.count]).map((state) => of[state]);
  const rows = {
    count: mdp.rows.count,
    start: mdp.rows.start,
    probability: mdp.rows.probability,
    next,
  };
  return { ...mdp, size: count, pairStart: start, row: items.map((pair) => mdp.row[pair]), rows };
}

/** A bound on the expected steps until a state without pairs, which every policy reaches. */
async function longestExpectedTime(mdp: SparseMdp, monitor: ProgressMonitor): Promise<number> {
  const choices = firstChoices(mdp);
  for (let iteration = 0; iteration < MOST_ITERATIONS && !(await monitor.stopped()); iteration++) {
    const times = await new Chain(mdp, choices, 1, monitor, { precision: 1e-8 }).solve(
      mapped(choices, (pair) => Number(pair >= 0)),
    );
    const longest = largestSize(times);
    const noise = 2 * roundingOf(mdp) * longest;
    if (!(noise < 0.25)) break;
    const overrun = advantages(mdp, times, () => 1).reduce((a, b) => Math.max(a, b), 0) + noise;
    if (overrun < 0.5) return longest / (1 - overrun);
    if (!improve(mdp, times, choices, () => 1, 0.1)) break;
  }
  return Infinity;
}

/** A lower bound on the long-run mean of the divisor in a step, under any policy. */
export async function leastMeanDivisor(mdp: SparseMdp, monitor: ProgressMonitor): Promise<number> {
  const { divisor } = mdp;
  if (!divisor) return 1;
  const typical = divisor.reduce((a, b) => a + b, 0) / divisor.length;
  const loops = (below: number): boolean =>
    endComponents(mdp, (pair) => divisor[pair] < below).inside.includes(1);
  const least = divisor.reduce(
    (smallest, own) => (own > 0 ? Math.min(smallest, own) : smallest),
    Infinity,
  );
  const enough = least < typical / 100 && !loops(typical / 100) ? typical / 100 : least;
  // Between two steps that count, there are only so many that do not.
  const { start, items } = subgraph(mdp, (pair) => divisor[pair] < enough);
  const between = {
    ...mdp,
    pairStart: start,
    row: items.subarray(0, start[mdp.size]).map((pair) => mdp.row[pair]),
  };
  return enough / (1 + (await longestExpectedTime(between, monitor)));
}

export interface Slack {
  /** How far the values can be from the optimum. */
  error: number;
  /** The most steps over which a loss in each can add up. */
  steps: number;
}

/** A policy may swap `choices` for pairs within `tie` of them, at a further `tie` for each step. */
export async function slackOf(
  mdp: SparseMdp,
  values: Float64Array,
  advantage: Float64Array,
  choices: Choices,
  tie: number,
  monitor: ProgressMonitor,
): Promise<Slack> {
  const worstChosen = choices.reduce(
    (worst, pair) => (pair >= 0 ? Math.max(worst, -advantage[pair]) : worst),
    0,
  );
  const residual =
    advantage.reduce((a, b) => Math.max(a, b), worstChosen) +
    2 * roundingOf(mdp) * largestSize(values);
  if (residual === 0) return { error: 0, steps: 0 };
  for (let reach = 2 * residual + tie, round = 0; round < 6; round++) {
    const isNear = (pair: number): boolean => advantage[pair] >= -reach;
    const steps =
      1 + (await longestExpectedTime(collapsed(mdp, endComponents(mdp, isNear), isNear), monitor));
    const error = residual * steps;
    if (!(error < Infinity)) break;
    if (!advantage.some((own) => own < -reach && own > -error)) return { error, steps };
    reach = 2 * error;
  }
  return { error: Infinity, steps: Infinity };
}
