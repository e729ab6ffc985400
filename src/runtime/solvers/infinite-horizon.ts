// Picks the solver for a problem without a horizon.
import { Interrupted } from "../context/progress.js";
import type { Program } from "../mdp/program.js";
import { solveAverageExactly } from "./average-exact.js";
import { mayPostpone, optimiseBias } from "./bias.js";
import { enclose } from "./enclosure.js";
import { firstChoices } from "../engines/graph.js";
import { solveSplit, type Split } from "./infinite.js";
import { splitRows } from "./infinite-rows.js";
import { splitBySweeps } from "./infinite-sweeps.js";
import { CHEAP_SWEEP, iterate } from "./iterate.js";
import { solveMultichain } from "./multichain.js";
import { type AverageSolver, solveRatio } from "./ratio.js";
import { solveSemiMarkov } from "./semi-markov.js";
import { EndlessLoop, type Solved, type Task } from "./solved.js";
import { solveTotalExactly } from "./total-exact.js";
import { solveTotalInPlace } from "./total-in-place.js";
import { solveTotalByIteration } from "./total-iterate.js";

export type StationaryCriterion = "discounted" | "total" | "average";

export function stationaryCriterion({ criterion }: Program): StationaryCriterion {
  return criterion === "horizon" ? "total" : criterion;
}

/** The solution so far, unconverged, if `work` on it is interrupted. */
async function finishing(solved: Solved, work: () => Promise<Solved>): Promise<Solved> {
  try {
    return await work();
  } catch (thrown) {
    if (thrown instanceof Interrupted) return { ...solved, converged: false };
    throw thrown;
  }
}

async function enclosed(task: Task, solving: Promise<Solved>): Promise<Solved> {
  const solved = await solving;
  return finishing(solved, () => enclose(task, solved));
}

async function solveTotalBySweeps(task: Task, patient: boolean): Promise<Solved> {
  const solve = (own: Task): Promise<Solved> => enclosed(own, solveTotalByIteration(own, patient));
  const split = await splitBySweeps(task);
  if (split && !task.asked) throw await split.blame((set) => set.includes(1));
  return split ? solveSplit(task, split, solve) : solve(task);
}

/** Small problems are solved exactly, which shows their true ties. So are those whose rows hold a discount. */
async function solveFiniteTotal(task: Task): Promise<Solved> {
  const { sweepCost, sparse } = task.backup;
  const isLarge = sweepCost > CHEAP_SWEEP && !sparse!.duration;
  return (isLarge && (await solveTotalInPlace(task))) || solveTotalExactly(task);
}

/** Policy iteration comes upon any infinite total, so only then are those looked for. */
async function solveTotalOnRows(task: Task): Promise<Solved> {
  const solve = (own: Task): Promise<Solved> => enclosed(own, solveFiniteTotal(own));
  const swinging: number[] = [];
  for (let split: Split | undefined; ; split = await splitRows(task, swinging)) {
    try {
      return await (split ? solveSplit(task, split, solve) : solve(task));
    } catch (thrown) {
      if (!(thrown instanceof EndlessLoop) || !task.asked) throw thrown;
      if (split && split.totals[thrown.states[0]] !== 0) throw thrown;
      // What the split leaves can only be a loop whose gain is 0, or too small to tell from it.
      if (split || thrown.kind === "swings") swinging.push(thrown.states[0]);
    }
  }
}

function solveTotal(task: Task, patient: boolean): Promise<Solved> {
  return task.backup.sparse ? solveTotalOnRows(task) : solveTotalBySweeps(task, patient);
}

async function solveDiscounted(task: Task, patient: boolean): Promise<Solved> {
  const { isSemiMarkov, discount } = task.backup;
  const inPasses = isSemiMarkov && (await solveSemiMarkov(task, patient));
  if (inPasses) return finishing(inPasses, () => enclose(task, inPasses));
  // Where the rows hold the discount, what it takes is a way of stopping, so the problem is one of a total.
  if (discount === 1) return solveTotal(task, patient);
  return enclosed(task, iterate(task, { average: false, patient }));
}

async function solveAverageBySweeps(task: Task, patient: boolean): Promise<Solved> {
  const solver: AverageSolver = {
    patient,
    async gains(own) {
      const iterated = await iterate(own, { average: true, patient });
      return iterated.converged || own.monitor.expired ? iterated : solveMultichain(own, iterated);
    },
    async bias(own, solved) {
      if (own.isRough || own.backup.isChain || !solved.converged) return solved;
      return finishing(solved, async () =>
        (await mayPostpone(own, solved)) ? optimiseBias(own, solved) : solved,
      );
    },
  };
  if (task.backup.isSemiMarkov) return solveRatio(task, solver);
  return solver.bias(task, await solver.gains(task));
}

async function solveAverageOnRows(task: Task, patient: boolean): Promise<Solved> {
  const { backup, monitor } = task;
  if (backup.sparse!.divisor)
    return solveAverageExactly(task, task.policy ?? firstChoices(backup.sparse!));
  const iterated = await iterate(task, { average: true, patient });
  if (monitor.expired) return iterated;
  // Iteration finds the gain. Policy iteration also finds true ties, and loops that postpone a reward.
  if (iterated.converged && backup.sweepCost > CHEAP_SWEEP && !(await mayPostpone(task, iterated)))
    return iterated;
  const exact = await solveAverageExactly(task, iterated.choices.slice());
  const isWorse =
    !exact.converged && !(exact.below + exact.above < iterated.below + iterated.above);
  return isWorse ? iterated : { ...exact, sweeps: iterated.sweeps + exact.sweeps };
}

/** `hasFallback` says that the caller can try explicit rows if this does not converge. */
export function solveInfiniteHorizon(
  task: Task,
  criterion: StationaryCriterion,
  hasFallback: boolean,
): Promise<Solved> {
  const solveAverage = task.backup.sparse ? solveAverageOnRows : solveAverageBySweeps;
  const solvers = { total: solveTotal, discounted: solveDiscounted, average: solveAverage };
  return solvers[criterion](task, !hasFallback);
}
