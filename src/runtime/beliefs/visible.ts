// The part of a model's state that is seen.
import { finished } from "../context/progress.js";
import type { PartData } from "../mdp/definition.js";
import { Program } from "../mdp/program.js";
import { StateSpace } from "../mdp/state-space.js";

export function visibleStates({ states, slots }: Program): number[] {
  return states.filter((slot) => !slots[slot].hidden);
}

/** How many combinations the visible states have, in all stages together. */
export function visibleCount(program: Program): number {
  return program.stateCount / program.beliefs.cases.hiddenCount;
}

/** Numbers the visible states. Its points are the model's own, with each hidden state at its first value. */
export function visibleSpace({ definition, settings, beliefs, slots }: Program): StateSpace {
  const pinned = (state: PartData, slot: number): PartData => ({
    name: state.name,
    domain: { kind: "number", members: [slots[slot].domain.at(0)] },
  });
  const states = definition.states.map((state, slot) =>
    state.hidden ? pinned(state, slot) : state,
  );
  return finished(StateSpace.listed(new Program({ ...definition, states }, settings, beliefs)));
}
