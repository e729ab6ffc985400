// With neither a discount nor a horizon, a loop that pays may be gone round until a limit forbids it.
// Such a loop is a ray of the linear program, and enters it with its share of steps in each state.
import { dot } from "../../base/math/vector.js";
import type { ProgressMonitor } from "../context/progress.js";
import { codeOf, STOPPED } from "../../base/values/decision-code.js";
import type { Codes } from "../engines/backup.js";
import { MdpBuilder } from "../engines/mdp-builder.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import { SparseBackup } from "../engines/sparse.js";
import { longRunShares } from "../solvers/occupancy.js";
import { solveInfiniteHorizon } from "../solvers/infinite-horizon.js";
import { everySuccessor } from "../engines/graph.js";
import { Recurrence } from "../solvers/recurrence.js";
import type { EndlessLoop } from "../solvers/solved.js";
import { type Lagrangian, type MarkovPolicy, type Occupancy, Unsettled } from "./lagrangian.js";

const LOOP_TOLERANCE = 1e-10;

/** The way of going round among `states` for ever that gains most. */
async function bestLoop(
  mdp: SparseMdp,
  states: number[],
  monitor: ProgressMonitor,
): Promise<{ codes: Codes; visits: Float64Array }> {
  const { rows, row, pairStart } = mdp;
  const local = new Map(states.map((state, k) => [state, k]));
  const builder = new MdpBuilder(states.length);
  const pairs: number[] = [];
  for (const state of states) {
    for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++) {
      if (!everySuccessor(mdp, pair, (next) => local.has(next))) continue;
      for (let k = rows.start[row[pair]]; k < rows.start[row[pair] + 1]; k++)
        builder.entries.put(local.get(rows.next[k])!, rows.probability[k]);
      builder.pair(mdp.reward[pair]);
      pairs.push(pair);
    }
    builder.endState();
  }
  const loop = builder.finish();
  const task = { backup: new SparseBackup(loop, 1), tolerance: LOOP_TOLERANCE, monitor };
  const { choices } = await solveInfiniteHorizon(task, "average", false);
  const { classes, stationary } = await Recurrence.of(loop, choices, monitor);
  const [codes, visits] = [new Int32Array(mdp.size).fill(STOPPED), new Float64Array(mdp.size)];
  for (const k of classes[0]) {
    codes[states[k]] = codeOf(mdp.decision[pairs[choices[k]]]);
    visits[states[k]] = stationary[k];
  }
  return { codes, visits };
}

/** Without explicit rows, it is the loop that the solver came upon. */
async function foundLoop(
  { engine }: Lagrangian,
  { states, choices }: EndlessLoop,
  monitor: ProgressMonitor,
): Promise<{ codes: Codes; visits: Float64Array }> {
  const [codes, mass] = [new Int32Array(engine.size).fill(STOPPED), new Float64Array(engine.size)];
  const decisions = engine.decisionsOf(choices!);
  for (const state of states) [codes[state], mass[state]] = [decisions[state], 1 / states.length];
  const visits = await longRunShares(engine, engine.chain({ codes }), mass, monitor);
  if (!visits) throw new Unsettled();
  return { codes, visits };
}

/** A loop that gains under these weights, among the states that the solver blamed. */
export async function payingLoop(
  problem: Lagrangian,
  weights: number[],
  loop: EndlessLoop,
  monitor: ProgressMonitor,
): Promise<Occupancy & { policy: MarkovPolicy }> {
  const { sparse } = problem.backupAt(0, weights);
  const { codes, visits } = await (sparse
    ? bestLoop(sparse, loop.states, monitor)
    : foundLoop(problem, loop, monitor));
  const rewards = problem.rewardsOf(problem.engine.chain({ codes }), 0);
  return {
    policy: { tables: [{ codes }], starts: [] },
    visits: [visits],
    totals: rewards.map((own) => dot(visits, own)),
  };
}
