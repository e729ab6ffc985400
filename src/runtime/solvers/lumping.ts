// States whose decisions share a row have the same future. Where many do, as when a shock is drawn
// afresh in each step, a policy's equations are solved for the rows, which are its post-decision states.
import { type Choices, STOPPED } from "../engines/backup.js";
import type { Transitions } from "../engines/graph.js";

/** With half as many rows as states, solving for the rows saves more than finding their chain costs. */
const STATES_A_ROW = 2;

export interface Lumping {
  /** By state, the number of its lump. The fixed states form the last. */
  lumpOf: Int32Array;
  /** By lump but the last, its row in the whole. */
  rowOf: Int32Array;
  /** The chain of the lumps. */
  transitions: Transitions;
  choices: Choices;
}

/** Undefined if too few states share their rows. */
export function lumpByRows(
  { size, row, rows }: Transitions,
  choices: Choices,
): Lumping | undefined {
  const lumpOfRow = new Int32Array(rows.count).fill(-1);
  const [lumpOf, rowOf] = [new Int32Array(size), new Int32Array(size)];
  let [count, free, room] = [0, 0, 0];
  for (let state = 0; state < size; state++) {
    if (choices[state] < 0) continue;
    const own = row[choices[state]];
    if (lumpOfRow[own] < 0) {
      rowOf[count] = own;
      lumpOfRow[own] = count++;
      room += rows.start[own + 1] - rows.start[own];
    }
    lumpOf[state] = lumpOfRow[own];
    free++;
  }
  if (count === 0 || STATES_A_ROW * count > free) return undefined;
  for (let state = 0; state < size; state++) if (choices[state] < 0) lumpOf[state] = count;

  const start = new Int32Array(count + 1);
  const [next, probability] = [new Int32Array(room), new Float64Array(room)];
  const place = new Int32Array(count + 1).fill(-1);
  const own = new Int32Array(count + 1).fill(STOPPED);
  for (let lump = 0, filled = 0; lump < count; lump++) {
    for (let k = rows.start[rowOf[lump]]; k < rows.start[rowOf[lump] + 1]; k++) {
      const target = lumpOf[rows.next[k]];
      if (place[target] < start[lump]) {
        place[target] = filled;
        next[filled++] = target;
      }
      probability[place[target]] += rows.probability[k];
    }
    start[lump + 1] = filled;
    own[lump] = lump;
  }
  return {
    lumpOf,
    rowOf: rowOf.subarray(0, count),
    transitions: { size: count + 1, row: own, rows: { count, start, next, probability } },
    choices: own,
  };
}
