// Picks the solver for a problem without a horizon.
import { Interrupted } from "../context/watch.js";
import type { Program } from "../mdp/program.js";
import { solveAverageExactly } from "./average-exact.js";
import { mayPostpone, optimiseBias } from "./bias.js";
import { firstChoices } from "./graph.js";
import { CHEAP_SWEEP, iterate } from "./iterate.js";
import { solveMultichain } from "./multichain.js";
import type { Solved, Task } from "./solved.js";
import { solveTotalExactly } from "./total-exact.js";
import { solveTotalByIteration } from "./total-iterate.js";

export type EndlessCriterion = "discounted" | "total" | "average";

/** With durations, what discounting takes is a way of stopping, so the problem is one of a total. */
export function endlessCriterion({ criterion, plan }: Program): EndlessCriterion {
  return criterion === "average"
    ? criterion
    : criterion === "discounted" && !plan.lasting
      ? criterion
      : "total";
}

/** `hasFallback` says that the caller can try explicit rows if this does not converge. */
export async function solveEndless(
  task: Task,
  criterion: EndlessCriterion,
  hasFallback: boolean,
): Promise<Solved> {
  const { backup, watch } = task;
  if (criterion === "total")
    return backup.sparse ? solveTotalExactly(task) : solveTotalByIteration(task, !hasFallback);
  if (backup.sparse?.divisor)
    return solveAverageExactly(task, task.policy ?? firstChoices(backup.sparse));
  const average = criterion === "average";
  const iterated = await iterate(task, { average, patient: !hasFallback });
  if (!average || watch.expired) return iterated;
  if (!backup.sparse) {
    const solved = iterated.converged ? iterated : await solveMultichain(task, iterated);
    if (backup.isChain || !solved.converged) return solved;
    try {
      return (await mayPostpone(task, solved)) ? await optimiseBias(task, solved) : solved;
    } catch (thrown) {
      if (thrown instanceof Interrupted) return { ...solved, converged: false };
      throw thrown;
    }
  }
  // Iteration finds the gain. Policy iteration also finds true ties, and loops that postpone a reward.
  if (iterated.converged && backup.sweepCost > CHEAP_SWEEP && !(await mayPostpone(task, iterated)))
    return iterated;
  const exact = await solveAverageExactly(task, iterated.choices.slice());
  const isWorse =
    !exact.converged && !(exact.below + exact.above < iterated.below + iterated.above);
  return isWorse ? iterated : { ...exact, sweeps: iterated.sweeps + exact.sweeps };
}
