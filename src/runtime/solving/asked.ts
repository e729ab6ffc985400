// The values that a solve will show: that from the start, and those at the states asked about.
import { MOST_OUTCOMES } from "../mdp/start.js";
import type { Point } from "../mdp/definition.js";
import { stopAt } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import type { Situation } from "../mdp/situation.js";
import { type SolutionData, TabularSolution } from "./tabular.js";

export interface Asking {
  /** Besides the start. Their values must be finite, and meet the tolerance by their own sizes. */
  asked?: Situation[];
  /** Further states that will be answered for, without those demands. */
  covered?: Situation[];
  /** Whether no value will be shown, not even that from the start. */
  isRough?: boolean;
}

export function askedTimes({ timeSlot }: Program, { asked = [] }: Asking): number[] {
  return asked.map(({ x }) => x[timeSlot]);
}

/** A saved value may miss the tolerance by this factor, which by default leaves it four digits. */
const SAVED_SLACK = 100;

/** The asked states in which the process goes on, and whose values the solution holds. */
function answerable(solution: TabularSolution, asked: Situation[]): Point[] {
  const { program } = solution;
  return asked
    .map(({ x }) => x.slice())
    .filter((x) => {
      const time = x[program.timeSlot];
      const isKept = solution.frameAt(time)?.values && solution.frameAt(time + 1)?.values;
      return time < program.horizon && isKept && stopAt(program, x) < 0;
    });
}

/** Whether a value asked for is so much smaller than those that were solved for that its bounds say little. */
export function isTooCoarse(
  solution: TabularSolution,
  { asked = [] }: Asking,
  tolerance: number,
): boolean {
  if (solution.program.criterion === "average" || solution.data.constrained) return false;
  return answerable(solution, asked).some((x) => {
    const { value, lower, upper } = solution.answer(x);
    return lower < upper && upper - lower > SAVED_SLACK * tolerance * Math.abs(value);
  });
}

/** Gives those values, as maximised, for any solution's data. Undefined if nothing is asked. */
export function askedValues(
  program: Program,
  { asked = [], isRough }: Asking,
): ((data: SolutionData) => number[]) | undefined {
  const { plan, equations } = program;

  const hasStart =
    !!equations.start && !plan.beliefs?.inStart && plan.startOutcomes <= MOST_OUTCOMES;
  if (isRough || (!hasStart && asked.length === 0 && program.criterion !== "average"))
    return undefined;
  return (data) => {
    const solution = new TabularSolution(program, data);
    const values = answerable(solution, asked).map((x) => solution.valueAt(x));
    return hasStart ? [solution.valueFromStart(), ...values] : values;
  };
}
