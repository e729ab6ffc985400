import { stopAt, terminalReward } from "../mdp/formulas.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Stops } from "./backup.js";

/** The stop states at a time, with the terminal part of the objective's reward. */
export function stopsOf(space: StateSpace, time: number): Stops {
  const { program } = space;
  const reward = program.definition.objective?.reward;
  const states: number[] = [];
  const values: number[] = [];
  const x = program.point(time);
  for (let state = 0; state < space.size && program.equations.stops.length > 0; state++) {
    space.assign(x, state);
    if (stopAt(program, x) < 0) continue;
    states.push(state);
    values.push(reward === undefined ? 0 : program.sign * terminalReward(program, x, reward));
  }
  return { states: Int32Array.from(states), values: Float64Array.from(values) };
}
