// What the concave engine would need, from a sample of states.
import { Streams } from "../../context/random.js";
import { MOST_NUMBERS } from "../../mdp/decision-numbers.js";
import { Fault } from "../../mdp/fault.js";
import type { StateSpace } from "../../mdp/state-space.js";
import { Cutter, type Piece } from "./pieces.js";

/** A piece with its function, a place on both sides of the search, and a state with the solver's vectors. */
export const BYTES = { piece: 200, place: 100, state: 150 };
const SAMPLED_STATES = 30;
/** A search saves nothing where a state has this many pieces. */
const MOST_PIECES = 500;

export interface ConcaveEstimate {
  pieces: number;
  places: number;
  entries: number;
  bytes: number;
}

/** Undefined if the model lacks the structure. `rowLength` is the mean number of entries in a row. */
export function estimateConcave(space: StateSpace, rowLength: number): ConcaveEstimate | undefined {
  const { program, size } = space;
  const { plan, definition, decisionCount, slots } = program;
  // A transform that replaces the equations leaves no source.
  if (!plan.concave || !definition.source || decisionCount > MOST_NUMBERS) return undefined;
  if (decisionCount / slots[plan.concave.action].size > MOST_PIECES) return undefined;
  const cutter = new Cutter(program);
  const [x, uniform] = [program.point(), new Streams(1).stream(0)];
  let found = 0;
  for (let tried = 0; tried < SAMPLED_STATES; tried++) {
    const own: Piece[] = [];
    space.assign(x, Math.floor(uniform() * size));
    try {
      if (program.stopAt(x) === -1) cutter.cut(x, own, MOST_PIECES);
    } catch (thrown) {
      // Building finds it again, in the first state that has it.
      if (!(thrown instanceof Fault)) throw thrown;
    }
    if (own.length > MOST_PIECES) return undefined;
    found += own.length;
  }
  const pieces = size * Math.max(1, found / SAMPLED_STATES);
  const { places } = cutter;
  const entries = places * rowLength;
  const bytes = BYTES.piece * pieces + BYTES.place * places + BYTES.state * size + 12 * entries;
  return { pieces, places, entries, bytes };
}
