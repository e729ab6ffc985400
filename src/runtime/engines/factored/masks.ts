// Kernels work on whole product spaces, and solvers on the states that `states where` leaves. Where
// the two differ, a block has dense vectors of its own, to and from which the others are copied.
import type { BlockOfStates, StateSpace } from "../../mdp/state-space.js";
import { type Choices, STOPPED } from "../backup.js";
import type { Arena } from "./arena.js";
import type { Part } from "./passes.js";

/** Two dense vectors, a dense policy, and the place of each state that exists. */
export const MASK_BYTES = 24;

export class Mask {
  /** What edges into the block read. It is 0 in the states that are ruled out. */
  readonly source: Float64Array;
  readonly out: Float64Array;
  readonly choices: Choices;
  /** By state, counted from the block's first. */
  private readonly places: Int32Array;
  private readonly firstState: number;

  private constructor(
    existing: Float64Array,
    { first, size, states }: BlockOfStates,
    arena: Arena,
  ) {
    this.firstState = states[0];
    this.places = new Int32Array(existing.length);
    for (let k = 0; k < existing.length; k++) this.places[k] = existing[k] - first;
    this.source = arena.floats(arena.reserve(8 * size), size);
    this.out = arena.floats(arena.reserve(8 * size), size);
    this.choices = arena.words(arena.reserve(4 * size), size);
  }

  /** Undefined if all of the block's states exist. */
  static of(space: StateSpace, block: number, arena: Arena): Mask | undefined {
    const own = space.blocks[block];
    const existing = space.numbering.existing?.subarray(...own.states);
    return existing && existing.length < own.size ? new Mask(existing, own, arena) : undefined;
  }

  /** Copies a part's states from a vector over the whole model. */
  spread(compact: Float64Array, dense: Float64Array, { states: [first, end] }: Part): Float64Array {
    const { places, firstState } = this;
    for (let state = first; state < end; state++)
      dense[places[state - firstState]] = compact[state];
    return dense;
  }

  gather(dense: Float64Array, compact: Float64Array, { states: [first, end] }: Part): void {
    const { places, firstState } = this;
    for (let state = first; state < end; state++)
      compact[state] = dense[places[state - firstState]];
  }

  /** A state that is ruled out decides nothing. Policies have loops of their own, so that each loop sees one type of array. */
  spreadPolicy(compact: Choices, part: Part): Choices {
    const { places, firstState, choices } = this;
    const [first, end] = part.states;
    choices.fill(STOPPED, ...part.places);
    for (let state = first; state < end; state++)
      choices[places[state - firstState]] = compact[state];
    return choices;
  }

  gatherPolicy(compact: Choices, { states: [first, end] }: Part): void {
    const { places, firstState, choices } = this;
    for (let state = first; state < end; state++)
      compact[state] = choices[places[state - firstState]];
  }
}
