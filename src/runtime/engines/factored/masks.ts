// Kernels work on whole product spaces, and solvers on the states that `states where` leaves. Where
// the two differ, a block has dense vectors of its own, to and from which the others are copied.
import type { StateSpace } from "../../mdp/state-space.js";
import { type Choices, STOPPED } from "../backup.js";
import type { Arena } from "./arena.js";
import type { Part } from "./passes.js";

/** Two dense vectors, a dense policy, and the place of each state that exists. */
export const MASK_BYTES = 24;

export class Mask {
  /** What edges into the block read. It is 0 in the states that are ruled out, but for the `corners`. */
  readonly source: Float64Array;
  readonly out: Float64Array;
  readonly choices: Choices;
  /** By state, counted from the block's first. */
  private readonly places: Int32Array;
  private readonly firstState: number;
  /** The corners of grids' cells that do not exist, and the states that stand for them. */
  private readonly corners: { place: number; state: number }[] = [];

  private constructor(existing: Float64Array, space: StateSpace, block: number, arena: Arena) {
    const { first, size, states } = space.blocks[block];
    this.firstState = states[0];
    this.places = new Int32Array(existing.length);
    for (let k = 0; k < existing.length; k++) this.places[k] = existing[k] - first;
    const hasCorners = space.program.cutGrids.length > 0;
    for (let place = 0, k = 0; hasCorners && place < size; place++) {
      if (this.places[k] === place) k++;
      else {
        const state = space.stateBeside(space.combinationIn(block, place));
        if (state >= 0) this.corners.push({ place, state });
      }
    }
    this.source = arena.floats(arena.reserve(8 * size), size);
    this.out = arena.floats(arena.reserve(8 * size), size);
    this.choices = arena.words(arena.reserve(4 * size), size);
  }

  /** Undefined if all of the block's states exist. */
  static of(space: StateSpace, block: number, arena: Arena): Mask | undefined {
    const own = space.blocks[block];
    const existing = space.numbering.existing?.subarray(...own.states);
    return existing && existing.length < own.size
      ? new Mask(existing, space, block, arena)
      : undefined;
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

  /** Makes `source` give the values of a part. */
  show(values: Float64Array, part: Part): Float64Array {
    const [first, end] = part.states;
    for (const { place, state } of this.corners)
      if (state >= first && state < end) this.source[place] = values[state];
    return this.spread(values, this.source, part);
  }

  /** Adds to `mass` what a push has put in `source`, which must have been 0. */
  collect(mass: Float64Array, { states: [first, end] }: Part): void {
    const { places, firstState, source } = this;
    for (let state = first; state < end; state++) mass[state] += source[places[state - firstState]];
    for (const { place, state } of this.corners) mass[state] += source[place];
    source.fill(0);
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
