// Kernels work on whole product spaces, and solvers on the states that `states where` leaves. Where
// the two differ, a block has dense vectors of its own, to and from which the others are copied.
import type { StateSpace } from "../../mdp/state-space.js";
import { type Choices, STOPPED } from "../backup.js";
import type { Arena } from "./arena.js";

/** Two dense vectors, a dense policy, and the place of each state that exists. */
export const MASK_BYTES = 24;

export class Mask {
  /** What edges into the block read. It is 0 in the states that are ruled out. */
  readonly source: Float64Array;
  readonly out: Float64Array;
  readonly choices: Choices;
  private readonly places: Int32Array;

  private constructor(existing: Float64Array, first: number, size: number, arena: Arena) {
    this.places = new Int32Array(existing.length);
    for (let k = 0; k < existing.length; k++) this.places[k] = existing[k] - first;
    this.source = arena.floats(arena.reserve(8 * size), size);
    this.out = arena.floats(arena.reserve(8 * size), size);
    this.choices = arena.words(arena.reserve(4 * size), size);
  }

  /** Undefined if all of the block's states exist. */
  static of(space: StateSpace, block: number, arena: Arena): Mask | undefined {
    const { first, size, states } = space.blocks[block];
    const existing = space.numbering.existing?.subarray(...states);
    return existing && existing.length < size ? new Mask(existing, first, size, arena) : undefined;
  }

  spread<Vector extends Float64Array | Choices>(compact: Vector, dense: Vector): Vector {
    const { places } = this;
    for (let k = 0; k < places.length; k++) dense[places[k]] = compact[k];
    return dense;
  }

  /** A state that is ruled out decides nothing. */
  spreadPolicy(choices: Choices): Choices {
    return this.spread(choices, this.choices.fill(STOPPED));
  }

  gather<Vector extends Float64Array | Choices>(dense: Vector, compact: Vector): void {
    const { places } = this;
    for (let k = 0; k < places.length; k++) compact[k] = dense[places[k]];
  }
}
