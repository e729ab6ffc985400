// The values that a solve will show: that from the start, and those at the states asked about.
import { MOST_OUTCOMES } from "../engines/size.js";
import { stopAt } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import type { Situation } from "../mdp/situation.js";
import { type SolutionData, TabularSolution } from "./tabular.js";

export interface Asking {
  /** Besides the start. Their values must be finite, and meet the tolerance by their own sizes. */
  asked?: Situation[];

  /** Whether no value will be shown, not even that from the start. */
  isRough?: boolean;
}

export function askedTimes({ timeSlot }: Program, { asked = [] }: Asking): number[] {
  return asked.map(({ x }) => x[timeSlot]);
}

/** Gives those values, as maximised, for any solution's data. Undefined if nothing is asked. */
export function askedValues(
  program: Program,
  { asked = [], isRough }: Asking,
): ((data: SolutionData) => number[]) | undefined {
  const { plan, equations, timeSlot, horizon } = program;

  const hasStart =
    !!equations.start && !plan.beliefs?.inStart && plan.startOutcomes <= MOST_OUTCOMES;
  if (isRough || (!hasStart && asked.length === 0 && program.criterion !== "average"))
    return undefined;
  return (data) => {
    const solution = new TabularSolution(program, data);
    const values = asked.flatMap((situation) => {
      const x = situation.x.slice();
      const time = x[timeSlot];
      const isKept = solution.frameAt(time)?.values && solution.frameAt(time + 1)?.values;
      return time < horizon && isKept && stopAt(program, x) < 0 ? [solution.valueAt(x)] : [];
    });
    return hasStart ? [solution.valueFromStart(), ...values] : values;
  };
}
