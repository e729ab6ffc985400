// What there is to tell of a solution under `subject to`.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { type Chances, merged } from "../../runtime/policies/lottery.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Attained, TabularSolution } from "../../runtime/solving/tabular.js";

const MOST_LISTED = 1000;

/** A state in which the decision is taken by chance. */
export interface Toss {
  state: Witness;
  choices: { action: Witness; probability: number }[];
}

export interface Constrained {
  constraints: Attained[];
  /** The first thousand. */
  randomised: Toss[];
  /** Whether one toss at the start settles them all. */
  tossedOnce: boolean;
}

export function constrainedOf({ program, space, data }: TabularSolution): Constrained | undefined {
  if (!data.constrained) return undefined;
  const { limits, lottery } = data.constrained;
  const shown =
    program.criterion === "horizon" ? [...program.states, program.timeSlot] : program.states;
  const randomised: Toss[] = [];
  const add = (x: Point, chances: Chances): void => {
    const choices = merged(chances).map(([decision, probability]) => {
      program.decide(x, decision);
      return { action: program.show(x, program.actions), probability };
    });
    if (choices.length > 1 && randomised.length < MOST_LISTED)
      randomised.push({ state: program.show(x, shown), choices });
  };
  for (const [key, chances] of lottery.starts) {
    const x = program.point();
    x.set(key.split(",", program.states.length).map(Number));
    add(x, chances);
  }
  for (const [time, mixed] of lottery.mixed) {
    const x = program.point(time);
    for (const [state, chances] of mixed) add((space.assign(x, state), x), chances);
  }
  return { constraints: limits, randomised, tossedOnce: lottery.once };
}
