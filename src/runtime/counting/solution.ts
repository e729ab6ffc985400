// The solution of a model whose only beliefs are counts, under each way of learning.
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { Answer, Solution } from "../solving/solution.js";
import type { SolveSettings } from "../solving/solve.js";
import { ActiveCounting } from "./active.js";
import type { LatticeData } from "./lattice.js";
import { type HeldPlan, PassiveCounting } from "./passive.js";

export interface CountingSolution extends Solution {
  plan(points: Point[], host: Host, monitor: ProgressMonitor): Promise<void>;
  /** Plans for a point that was `UNPLANNED`. */
  prepare?(x: Point, host: Host, monitor: ProgressMonitor): Promise<void>;
  /** At each point that its first plan is for. */
  answers(): Iterable<[Point, Answer]>;
}

export type PortableCounts =
  { lattices: LatticeData[]; tolerance?: number; memory: number } | { plans: HeldPlan[] };

/** It has no plan yet. */
export function countingSolution(
  program: Program,
  mode: LearningMode,
  host: Host,
  settings: SolveSettings,
): CountingSolution {
  return mode === "active"
    ? new ActiveCounting(program, settings, host.memory)
    : new PassiveCounting(program, mode, settings);
}

export function revivedCounting(
  program: Program,
  mode: LearningMode,
  counts: PortableCounts,
): CountingSolution {
  return "plans" in counts
    ? new PassiveCounting(program, mode, {}, counts.plans)
    : new ActiveCounting(program, counts, counts.memory, counts.lattices);
}
