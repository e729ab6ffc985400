// Solving with or without `subject to`. Only a model that has one loads the rest of this folder.
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { Program } from "../mdp/program.js";
import { type SolveSettings, solveUnconstrained } from "../solving/solve.js";
import type { TabularSolution } from "../solving/tabular.js";

/** With everything seen, or with the program's weights held fixed. */
export async function solve(
  program: Program,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<TabularSolution> {
  const solver = program.equations.constraints
    ? (await import("./solve.js")).solveConstrained
    : solveUnconstrained;
  return solver(program, host, settings, monitor);
}
