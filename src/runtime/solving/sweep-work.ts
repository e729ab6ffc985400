import { guessSparse } from "../engines/size.js";
import { anyTableOf, type Solution } from "./solution.js";

/** About how many multiply-adds one of its sweeps took. The plan counts the factored engine's, over all combinations. */
export function sweepWork(solution: Solution): number {
  const table = anyTableOf(solution);
  if (!table) return 0;
  const { program, space } = table.lumped ?? table;
  return Math.min(program.plan.sweepCost, guessSparse(space).entries);
}
