// What solving and deciding take, from counts, so that what a budget allows is the same on every
// machine. Work is in seconds of one laptop core.
import { sampleSparse } from "../engines/size.js";
import type { Program } from "../mdp/program.js";
import { anyTableOf, type Solution } from "./solution.js";
import type { TabularSolution } from "./tabular.js";

/**
 * Fitted roughly to the processor time of 22 standard and published models, on one thread. An
 * estimate may be off by a factor of a few.
 */
const SECONDS = {
  decision: 2e-7,
  outcome: 3e-8,
  factoredEntry: 1e-7,
  sparse: { pair: 5e-7, entry: 1.5e-7, sweptEntry: 3e-9 },
  multiplyAdd: { factored: 5e-10, pointBased: 3e-9 },
  /** For one outcome under one hypothesis. Between grid points, no signal is met twice. */
  signal: { atState: 7e-8, between: 1.2e-6 },
};

/** A solve for other beliefs starts from the one before, and takes about this share of its work. */
const WARM = 0.4;

function outcomesOf({ plan }: Program): number {
  return plan.factors.reduce((sum, { outcomes }) => sum + outcomes, 0);
}

function backupWork({ program, space }: TabularSolution): number {
  const { pairs, allEntries } = sampleSparse(space, 0);
  const row = SECONDS.decision + SECONDS.outcome * outcomesOf(program);
  return (pairs * row + SECONDS.outcome * allEntries) / space.size;
}

/** For one Bellman backup, which finds a decision that is not stored. */
export function decidingWork({ table, program }: Solution, isBetween: boolean): number {
  if (table) return backupWork(table);
  const signal = isBetween ? SECONDS.signal.between : SECONDS.signal.atState;
  return (
    program.decisionCount * (SECONDS.decision + signal * outcomesOf(program) * program.beliefs.size)
  );
}

/** What it took to find this strategy. */
export function solvingWork(strategy: Solution): number {
  if (strategy.vectors) return SECONDS.multiplyAdd.pointBased * strategy.vectors.work;
  const { program, space, data } = anyTableOf(strategy)!;
  const { plan, criterion, horizon, timeSlot } = program;
  const builds = plan.timed && criterion === "horizon" ? horizon : 1;
  if (data.engine === "factored") {
    const filling = plan.factors.reduce((sum, { parents, outcomes, entries }) => {
      const rows = program.combinations(parents.filter((slot) => slot !== timeSlot));
      return sum + rows * (SECONDS.outcome * outcomes + SECONDS.factoredEntry * entries);
    }, 0);
    const sweep = SECONDS.multiplyAdd.factored * plan.sweepCost;
    return builds * filling + data.sweeps * sweep;
  }
  const { pairs, entries } = sampleSparse(space, 0);
  const { pair, entry, sweptEntry } = SECONDS.sparse;
  return builds * (pair * pairs + entry * entries) + data.sweeps * sweptEntry * (entries + pairs);
}

/** How many solves like that of this strategy, each from the values of the one before, fit in the work. */
export function warmSolvesIn(seconds: number, strategy: Solution): number {
  return Math.floor(seconds / (WARM * solvingWork(strategy)));
}
