// Which states can follow which in the model as discretised: for all its variables together, or for
// one alone, with whatever else its table reads set to every value in turn.
import type { Point } from "../runtime/mdp/definition.js";
import { Dynamics } from "../runtime/mdp/dynamics.js";
import { meanDecisions } from "../runtime/mdp/decisions.js";
import { forEachDecision } from "../runtime/mdp/formulas.js";
import { Odometer } from "../runtime/mdp/odometer.js";
import { Entries, FactorRow } from "../runtime/mdp/row.js";
import type { StateSpace } from "../runtime/mdp/state-space.js";

export interface Chain {
  /** The states that it follows, and how many combinations of them it numbers. */
  slots: number[];
  size: number;
  /** The outcomes summed for one call of `forEachMove`, roughly. */
  cost: number;
  assign(x: Point, index: number): void;
  /** Visits the successors under each choice at `x`, whose other slots it overwrites. */
  forEachMove(x: Point, visit: (successors: Entries) => void): void;
}

/** Past this many rows, `require` and `stop when` are left out, which only adds moves. */
const MOST_GUARDED_ROWS = 1e5;

export function wholeChain(space: StateSpace): Chain {
  const { program, size } = space;
  const { plan, timeSlot, stages } = program;
  const times = plan.timed ? program.slots[timeSlot].size : 1;
  const outcomes = plan.factors.reduce((sum, factor) => sum + factor.outcomes, 0) / stages.length;
  let dynamics: Dynamics | undefined;
  return {
    slots: program.states,
    size,
    cost: times * meanDecisions(space) * outcomes,
    assign: (x, index) => space.assign(x, index),
    forEachMove(x, visit) {
      for (x[timeSlot] = 0; x[timeSlot] < times; x[timeSlot]++) {
        if (program.stopAt(x) === -1)
          forEachDecision(program, x, () =>
            visit((dynamics ??= new Dynamics(space, 1)).successors(x)),
          );
      }
    },
  };
}

/** Not for a model with stages, where a state has a table in each. */
export function chainOf({ program }: StateSpace, slot: number): Chain {
  const { plan, equations, slots } = program;
  const factor = plan.factors.findIndex(({ targets }) => targets.includes(slot));
  const { targets, parents, outcomes } = plan.factors[factor];
  const guards = [...new Set([...parents, ...plan.allowsReads, ...plan.stopsReads])];
  const isGuarded = program.combinations(guards) <= MOST_GUARDED_ROWS;
  const others = (isGuarded ? guards : parents).filter((other) => other !== slot);
  const row = new FactorRow(
    targets.map((target) => slots[target]),
    targets.map((target) => Number(target === slot)),
  );
  const successors = new Entries(slots[slot].size);
  return {
    slots: [slot],
    size: slots[slot].size,
    cost: program.combinations(others) * outcomes,
    assign: (x, index) => program.assign(x, [slot], index),
    forEachMove(x, visit) {
      const odometer = new Odometer(program, others, x);
      do {
        if (isGuarded && (program.stopAt(x) !== -1 || equations.allows(x) !== 1)) continue;
        row.clear();
        successors.clear();
        equations.factors[factor](x, row);
        for (let k = 0; k < row.count; k++) successors.put(row.offset(k), row.weight[k]);
        if (!row.stray) visit(successors);
      } while (odometer.advance());
    },
  };
}
