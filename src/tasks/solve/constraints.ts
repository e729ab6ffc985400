// What there is to tell of a solution under `subject to`.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { type Chances, merged, pointOfKey } from "../../runtime/solving/randomised-policy.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { beliefSummariesOf } from "../../runtime/beliefs/marginals.js";
import { seenState } from "../../runtime/mdp/situation.js";
import { anyTableOf, type Solution } from "../../runtime/solving/solution.js";
import type { Attained } from "../../runtime/solving/tabular.js";

const MOST_LISTED = 1000;

/** A state in which the decision is taken by chance. */
export interface RandomisedState {
  state: Witness;
  choices: { action: Witness; probability: number }[];
}

export interface Constrained {
  constraints: Attained[];
  /** The first thousand. */
  randomised: RandomisedState[];
  /** Whether one toss at the start settles them all. */
  tossedOnce: boolean;
}

/** A point of the solution's table, as `--at` takes it. */
function shownAt({ program, grid }: Solution, point: Point): Witness {
  const { x, weights } = grid?.mdp.situationAt(point) ?? { x: point };
  const beliefs = weights ? beliefSummariesOf(program) : [];
  return {
    ...seenState(program, x),
    ...(program.criterion === "horizon" && { time: x[program.timeSlot] }),
    ...Object.fromEntries(
      beliefs.map(({ name, read }) => [name, Number(read(weights!).toPrecision(12))]),
    ),
  };
}

export function constrainedOf(solution: Solution): Constrained | undefined {
  const table = anyTableOf(solution);
  if (!table?.data.constrained) return undefined;
  const { program, space } = table;
  const { limits, randomisation } = table.data.constrained;
  const randomised: RandomisedState[] = [];
  const add = (x: Point, chances: Chances): void => {
    if (randomised.length === MOST_LISTED) return;
    const choices = merged(chances).map(([decision, probability]) => {
      program.decide(x, decision);
      return { action: program.show(x, program.actions), probability };
    });
    if (choices.length > 1) randomised.push({ state: shownAt(solution, x), choices });
  };
  for (const [key, chances] of randomisation.starts) add(pointOfKey(program, key), chances);
  for (const [time, mixed] of randomisation.mixed) {
    const x = program.point(time);
    for (const [state, chances] of mixed) add((space.assign(x, state), x), chances);
  }
  return { constraints: limits, randomised, tossedOnce: randomisation.once };
}
