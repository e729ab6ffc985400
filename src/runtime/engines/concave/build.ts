// What the concave engine stores: each state's pieces, and a row for each post-decision state.
import { Dynamics } from "../../mdp/dynamics.js";
import { deadEnd, meanReward } from "../../mdp/formulas.js";
import type { StateSpace } from "../../mdp/state-space.js";
import { refuseSize } from "../../mdp/too-large.js";
import type { Stops } from "../backup.js";
import { RowStore } from "../row-store.js";
import { stopsOf } from "../stops.js";
import { BYTES } from "./estimate.js";
import { Cutter, type Piece } from "./pieces.js";

/** States, or entries of rows, between two chances to stop. */
const WORK_BETWEEN_PAUSES = 20_000;

export interface ConcaveMdp {
  cutter: Cutter;
  /** State `s` has the pieces from `pieceStart[s]` up to `pieceStart[s + 1]`. */
  pieceStart: Int32Array;
  pieces: Piece[];
  /** By place: its row, or -1 if no decision leads there, and the part of the reward that it fixes. */
  row: Int32Array;
  reward: Float64Array;
  rows: RowStore;
  stops: Stops;
}

/** Throws the first fault. */
export function* buildConcave(
  space: StateSpace,
  time: number,
  memory: number,
): Generator<number, ConcaveMdp> {
  const { program, size } = space;
  const cutter = new Cutter(program);
  const { places, values } = cutter;
  const mdp: ConcaveMdp = {
    cutter,
    pieceStart: new Int32Array(size + 1),
    pieces: [],
    row: new Int32Array(places).fill(-1),
    reward: new Float64Array(places),
    rows: new RowStore(),
    stops: stopsOf(space, time),
  };
  const { pieceStart, pieces, row, reward, rows, stops } = mdp;
  const dynamics = new Dynamics(space);
  const x = program.point(time);
  const most = memory / BYTES.piece;
  // From each place, a link towards the next one that has no row yet.
  const link = new Int32Array(places + 1).map((_, place) => place);
  const nextUnbuilt = (from: number): number => {
    let place = from;
    while (link[place] !== place) place = link[place] = link[link[place]];
    return place;
  };
  let work = 0;
  const addRows = ({ first, last, decision, place: origin }: Piece): void => {
    let place = nextUnbuilt(origin + first);
    if (place <= origin + last) program.decide(x, decision);
    for (; place <= origin + last; place = nextUnbuilt(place)) {
      x[program.plan.concave!.action] = values[place - origin];
      const successors = dynamics.successors(x);
      work += successors.count;
      row[place] = rows.add(successors);
      reward[place] = program.equations.concave!.after(x);
      if (!Number.isFinite(reward[place]))
        meanReward(program, x, program.definition.objective!.reward);
      link[place] = place + 1;
    }
  };
  let [state, nextStop] = [0, 0];
  const advance = (): void => {
    for (work = 0; state < size && work++ < WORK_BETWEEN_PAUSES; state++) {
      space.assign(x, state);
      if (nextStop < stops.states.length && stops.states[nextStop] === state) nextStop++;
      else {
        cutter.cut(x, pieces, most);
        if (pieces.length === pieceStart[state]) throw deadEnd(program, x);
      }
      pieceStart[state + 1] = pieces.length;
      for (let k = pieceStart[state]; k < pieces.length; k++) addRows(pieces[k]);
      const bytes = BYTES.piece * pieces.length + rows.bytes;
      if (bytes > memory) refuseSize(program, (bytes * size) / (state + 1), memory);
    }
  };
  for (advance(); state < size; advance()) yield state / size;
  return mdp;
}
