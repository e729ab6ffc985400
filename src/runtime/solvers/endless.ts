// Picks the solver for a problem without a horizon.
import type { Program } from "../mdp/program.js";
import { solveAverageExactly } from "./average-exact.js";
import { closedClasses, firstChoices } from "./graph.js";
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
  // Iteration finds the gain. Policy iteration also finds true ties, and loops that postpone a reward.
  const worthExact =
    backup.sparse &&
    (!iterated.converged || backup.sweepCost <= CHEAP_SWEEP || postpones(task, iterated));
  if (!worthExact && (iterated.converged || backup.sparse)) return iterated;
  const better = worthExact
    ? await solveAverageExactly(task, iterated.choices.slice())
    : await solveMultichain(task, iterated);
  const sweeps = worthExact ? iterated.sweeps + better.sweeps : better.sweeps;
  // Only the exact solver leaves the iteration's vectors as they were.
  const isWorse =
    worthExact &&
    !better.converged &&
    !(better.below + better.above < iterated.below + iterated.above);
  return isWorse ? iterated : { ...better, sweeps };
}

/** A policy with several closed classes may have stayed in one that it should have left. */
function postpones({ backup }: Task, { choices }: Solved): boolean {
  return closedClasses(backup.sparse!, choices).length > 1;
}
