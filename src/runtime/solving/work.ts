// What solving and deciding have taken, in the seconds of the cost model, for tasks that have a budget.
import { factoredCost, outcomesOf, solveCost, sparseCost } from "../cost/engines.js";
import { RATES, SECOND } from "../cost/rates.js";
import { sampleSparse } from "../engines/size.js";
import { meanDecisions } from "../mdp/decisions.js";
import { anyTableOf, type Solution } from "./solution.js";
import type { TabularSolution } from "./tabular.js";

/** A solve for other beliefs starts from the one before, and takes about this share of its work. */
const WARM = 0.4;

function backupWork({ program, space }: TabularSolution): number {
  const { pairs, allEntries } = sampleSparse(space, 0);
  const row = RATES.pair + RATES.outcome * outcomesOf(program);
  return (pairs * row + RATES.tableEntry * allEntries) / space.size / SECOND;
}

/** For one Bellman backup, which finds a decision that is not stored. */
export function decidingWork(solution: Solution, isBetween: boolean): number {
  if (solution.continuous) return solution.continuous.decidingCost / SECOND;
  const { table, program, space } = solution;
  if (table) return backupWork(table.lumped ?? table);
  const signal = isBetween ? RATES.signal.between : RATES.signal.atState;
  const row = RATES.pair + signal * outcomesOf(program) * program.beliefs.size;
  return (meanDecisions(space) * row) / SECOND;
}

/** What it took to find this solution, on an engine that was running already. */
export function solvingWork(solution: Solution): number {
  if (solution.work !== undefined) return solution.work;
  if (solution.continuous) return solution.continuous.data.work;
  if (solution.vectors) return solution.vectors.work / SECOND;
  const table = anyTableOf(solution)!;
  const { program, space, data } = table.lumped ?? table;
  const cost =
    data.engine === "factored"
      ? factoredCost(program)
      : sparseCost(program, sampleSparse(space, 0));
  return solveCost(program, cost, data.sweeps) / SECOND;
}

/** How many solves like that of this strategy, each from the values of the one before, fit in the work. */
export function warmSolvesIn(seconds: number, strategy: Solution): number {
  return Math.floor(seconds / (WARM * solvingWork(strategy)));
}
