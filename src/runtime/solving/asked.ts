// The values that a solve will show: that from the start, and those at the states asked about.
import type { Situation } from "../beliefs/situation.js";
import { MOST_OUTCOMES } from "../engines/size.js";
import type { Point } from "../mdp/definition.js";
import { stopAt } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { Solution, type SolutionData } from "./solution.js";

export interface Asking {
  /** Besides the start. Their values must be finite, and meet the tolerance by their own sizes. */
  asked?: Situation[];
  /** Where a situation lies, in a program whose states include the beliefs. */
  pointOf?: (situation: Situation) => Point;
  /** Whether no value will be shown, not even that from the start. */
  isRough?: boolean;
}

export function askedTimes({ timeSlot }: Program, { asked = [], pointOf }: Asking): number[] {
  return asked.map((situation) => (pointOf?.(situation) ?? situation.x)[timeSlot]);
}

/** Gives those values, as maximised, for any solution's data. Undefined if nothing is asked. */
export function askedValues(
  program: Program,
  { asked = [], pointOf, isRough }: Asking,
): ((data: SolutionData) => number[]) | undefined {
  const { plan, equations, timeSlot, horizon } = program;
  const situations = plan.isLowered && !pointOf ? [] : asked;
  const hasStart =
    !!equations.start &&
    !plan.isLowered &&
    !plan.beliefs?.inStart &&
    plan.startOutcomes <= MOST_OUTCOMES;
  if (isRough || (!hasStart && situations.length === 0 && program.criterion !== "average"))
    return undefined;
  return (data) => {
    const solution = new Solution(program, data);
    const values = situations.flatMap((situation) => {
      const x = pointOf ? pointOf(situation) : situation.x.slice();
      const time = x[timeSlot];
      const isKept = solution.frameAt(time)?.values && solution.frameAt(time + 1)?.values;
      return time < horizon && isKept && stopAt(program, x) < 0 ? [solution.valueAt(x)] : [];
    });
    return hasStart ? [solution.valueFromStart(), ...values] : values;
  };
}
