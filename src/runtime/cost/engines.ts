// What solving takes on each engine, in nanoseconds.
import { estimateFactored } from "../engines/factored/estimate.js";
import type { EngineChoice } from "../engines/choose.js";
import type { ConcaveEstimate } from "../engines/concave/estimate.js";
import { rowCount } from "../engines/factored/steps.js";
import type { Outlook } from "../engines/rows/explore.js";
import type { SparseEstimate } from "../engines/size.js";
import type { Factor } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { MIXING, RATES, tableCost, USUAL } from "./rates.js";

export interface EngineCost {
  kind: "sparse" | "factored";
  /** Paid once, however often the engine is filled. */
  start: number;
  /** Of filling its rows or tables, for one time. */
  build: number;
  /** The multiply-adds of one sweep, and what they take. */
  operations: number;
  sweep: number;
  /** How many a solve without a horizon takes, where that is known to be more than usual. */
  sweeps?: number;
}

/** The joint outcomes that are summed for one state and decision, on average over the stages. */
export function outcomesOf({ plan }: Program): number {
  return plan.factors.reduce((sum, { outcomes }) => sum + outcomes, 0) / plan.blocks.length;
}

/** The rows of a factor's table at one time. */
export function rowsOf(program: Program, { parents }: Factor): number {
  const sizes = program.slots.map(({ size }, slot) => (slot === program.timeSlot ? 1 : size));
  return rowCount({ sizes, joint: program.plan.joint }, parents);
}

/** What working out these pairs takes, with the rows that they do not share. */
function rowsCost(program: Program, pairs: number, entries: number, hasKernel?: boolean): number {
  const rows = Math.min(pairs, program.plan.rowKeys || Infinity);
  const length = entries / Math.max(1, pairs);
  const { entry, pair, earlierEntry } = RATES.inKernel;
  if (hasKernel) return (entry + (earlierEntry * length) / 2) * rows * length + pair * pairs;
  return (
    rows * (RATES.rowEntry * length + RATES.outcome * outcomesOf(program)) + RATES.pair * pairs
  );
}

/** What making one policy's rows takes, and solving its equations on them. */
export function policyRowsCost(program: Program, states: number, entries: number): number {
  return rowsCost(program, states, entries) + USUAL.evaluationPasses * RATES.sweptEntry * entries;
}

export function exploringCost(program: Program, outlook: Outlook): number {
  const { states, pairs, entries, hasKernel } = outlook;
  const times = program.plan.timed ? program.horizon : 1;
  return RATES.stateFound * states + times * rowsCost(program, pairs, entries, hasKernel);
}

/** What value iteration takes to carry values across the states, or until the discount has worn them away. */
function mixingSweeps({ discount, plan }: Program, { crossing = 0 }: SparseEstimate): number {
  const fading = plan.semiMarkov ? Infinity : MIXING.lifetimes / (1 - discount);
  return Math.max(USUAL.sweeps, Math.min(MIXING.crossings * crossing, fading));
}

export function sparseCost(program: Program, estimate: SparseEstimate): EngineCost {
  const { pairs, entries, allEntries, hasKernel } = estimate;
  const operations = entries + pairs;
  return {
    kind: "sparse",
    start: hasKernel ? RATES.inKernel.start : 0,
    build: rowsCost(program, pairs, allEntries, hasKernel),
    operations,
    sweep: RATES.sweptEntry * operations,
    sweeps: Math.min(mixingSweeps(program, estimate), MIXING.mostOnRows),
  };
}

/** The sparse engine, where it searches one action's values and has rows only for post-decision states. */
export function concaveCost(
  program: Program,
  { pieces, places, entries }: ConcaveEstimate,
): EngineCost {
  const sweep = RATES.searchedPiece * pieces + RATES.sweptEntry * entries;
  return {
    kind: "sparse",
    start: 0,
    build:
      RATES.cutPiece * pieces +
      RATES.rowEntry * entries +
      RATES.outcome * outcomesOf(program) * places,
    operations: sweep / RATES.sweptEntry,
    sweep,
    sweeps: USUAL.searchedSweeps,
  };
}

/** What filling the factors' tables takes. The plan alone gives it, so it needs no sample. */
export function factorsCost(program: Program): number {
  return program.plan.factors.reduce(
    (sum, factor) => sum + tableCost(rowsOf(program, factor), factor),
    0,
  );
}

export function factoredCost(program: Program): EngineCost {
  const { blocks } = program.plan;
  const { operations, payoffCells } = estimateFactored(program);
  const laterSteps = blocks.slice(1).flatMap(({ edges }) => edges.flatMap(({ order }) => order));
  return {
    kind: "factored",
    start: RATES.kernels + RATES.kernelStep * laterSteps.length,
    build: factorsCost(program) + RATES.outcome * payoffCells,
    operations,
    sweep: RATES.multiplyAdd * operations,
  };
}

export function engineCost(
  program: Program,
  { kind, sparse, concave }: Pick<EngineChoice, "kind" | "sparse" | "concave">,
): EngineCost {
  if (concave) return concaveCost(program, concave);
  return kind === "sparse"
    ? sparseCost(program, sparse)
    : { ...factoredCost(program), sweeps: mixingSweeps(program, sparse) };
}

/** What one solve takes on an engine that has been started. Without `sweeps`, it takes the usual number. */
export function solveCost(
  program: Program,
  { kind, build, sweep, sweeps: usual = USUAL.sweeps }: EngineCost,
  sweeps?: number,
): number {
  const { criterion, horizon, plan, equations } = program;
  const solves = equations.constraints ? USUAL.constrainedSolves : 1;
  const each = criterion === "horizon" ? horizon : usual;
  // The factored engine keeps the tables of one time only, and so fills them again in each solve.
  const builds = plan.timed ? each * (kind === "factored" ? solves : 1) : 1;
  return builds * build + (sweeps ?? solves * each) * sweep * RATES.solver[kind];
}
