// Solves a problem on a model's own transitions, under the model's criterion. On the chain of a
// policy that is exact policy evaluation, and on a weighted sum of rewards it is a Lagrangian relaxation.
import type { Backup, Choices, Engine } from "../engines/backup.js";
import { stationaryCriterion, solveInfiniteHorizon } from "./infinite-horizon.js";
import { BackwardInduction } from "./induction.js";
import type { Solved, Task } from "./solved.js";

export interface DerivedProblem {
  /** Without a horizon there is only time 0. */
  backupAt(time: number): Promise<Backup>;
  /** Under a horizon, it writes the values there. */
  terminal?(values: Float64Array): void;
  /** Is shown each time's result, the last first, in arrays that will be overwritten. */
  see?(time: number, values: Float64Array, choices: Choices): void;
}

export interface DerivedSolution extends Omit<Solved, "choices" | "basis" | "tie" | "greedy"> {
  /** The values one step after `values`. */
  later: Float64Array;
}

/** The arrays are the engine's, so this belongs in `Engine.scoped`. Throws an `EndlessLoop` if there is no total. */
export async function solveDerived(
  engine: Engine,
  problem: DerivedProblem,
  task: Omit<Task, "backup">,
  hasFallback: boolean,
): Promise<DerivedSolution> {
  const { program } = engine.space;
  if (program.criterion !== "horizon") {
    const backup = await problem.backupAt(0);
    const solved = await solveInfiniteHorizon(
      { ...task, backup },
      stationaryCriterion(program),
      hasFallback,
    );
    problem.see?.(0, solved.values, solved.choices);
    return { ...solved, later: solved.values };
  }
  const [first, second] = engine.vectors(2)!;
  const choices = engine.choices();
  problem.terminal?.(first);
  const induction = new BackwardInduction(program.horizon, first, second);
  while (induction.time > 0) {
    induction.step(await problem.backupAt(induction.time - 1), choices);
    problem.see?.(induction.time, induction.values, choices);
    await task.monitor.proceed("Solving", 1 - induction.time / program.horizon);
  }
  const { values, later, below, above } = induction;
  return { values, later, below, above, converged: true, sweeps: program.horizon };
}
