// Gaussian elimination for x = b + P x, after Grassmann, Taksar and Heyman (1985): a pivot is the
// sum of what leaves its state, never 1 minus what stays. Nothing is subtracted, so the factors are
// accurate however slowly the chain leaks.
import { enlarged } from "../context/arrays.js";
import { addRow, meanOver, type Rows } from "../engines/row-store.js";

/** Rows among some states, without their diagonals; `leak` is what leaves those states. */
export interface Block extends Rows {
  leak: Float64Array;
}

class Triangle implements Rows {
  readonly start: Int32Array;
  // V8 keeps arrays of up to 64 bytes on its heap, where a chain's many small blocks get them far sooner.
  next = new Int32Array(8);
  probability = new Float64Array(8);
  length = 0;

  constructor(readonly count: number) {
    this.start = new Int32Array(count + 1);
  }

  push(column: number, value: number): void {
    if (this.length === this.next.length) {
      this.next = enlarged(this.next, this.length + 1);
      this.probability = enlarged(this.probability, this.length + 1);
    }
    this.next[this.length] = column;
    this.probability[this.length++] = value;
  }
}

class MinHeap {
  size = 0;
  private readonly items: Int32Array;

  constructor(capacity: number) {
    this.items = new Int32Array(capacity);
  }

  push(item: number): void {
    const { items } = this;
    let at = this.size++;
    for (; at > 0 && items[(at - 1) >> 1] > item; at = (at - 1) >> 1)
      items[at] = items[(at - 1) >> 1];
    items[at] = item;
  }

  pop(): number {
    const { items } = this;
    const least = items[0];
    const moved = items[--this.size];
    let at = 0;
    for (let child = 1; child < this.size; at = child, child = 2 * at + 1) {
      if (child + 1 < this.size && items[child + 1] < items[child]) child++;
      if (items[child] >= moved) break;
      items[at] = items[child];
    }
    items[at] = moved;
    return least;
  }
}

/** Factors of this many entries take most of a gigabyte. */
const MOST_ENTRIES = 6e7;
/** Later rows fill in more, so work that runs this far ahead of the rows done will not keep to its budget. */
const AHEAD = { start: 0.05, factor: 2 };
/** The clock is looked at after so many multiply-adds, about a tenth of a second. */
const WORK_BETWEEN_LOOKS = 5e7;

export interface Factors {
  lower: Rows;
  upper: Rows;
  pivot: Float64Array;
}

/** By state, the sum of its row and its leak. */
export function leavingOf({ count, start, probability, leak }: Block): Float64Array {
  const leaving = leak.slice();
  for (let state = 0; state < count; state++)
    for (let k = start[state]; k < start[state + 1]; k++) leaving[state] += probability[k];
  return leaving;
}

/** Eliminates the states in their order. Undefined if that takes more than `budget` multiply-adds, or its time runs out. */
export function eliminate(
  block: Block,
  budget: number,
  time?: { expired: boolean },
): Factors | undefined {
  const { count } = block;
  const [lower, upper] = [new Triangle(count), new Triangle(count)];
  const [pivot, leak, work] = [
    new Float64Array(count),
    block.leak.slice(),
    new Float64Array(count),
  ];
  const seenIn = new Int32Array(count).fill(-1);
  const earlier = new MinHeap(count);
  const later: number[] = [];
  let spent = 0;
  let lookAt = WORK_BETWEEN_LOOKS;
  for (let row = 0; row < count; row++) {
    const gather = ({ start, next, probability }: Rows, from: number, amount: number): void => {
      spent += start[from + 1] - start[from] + 8;
      for (let k = start[from], end = start[from + 1]; k < end; k++) {
        const column = next[k];
        if (seenIn[column] !== row) {
          seenIn[column] = row;
          work[column] = 0;
          if (column < row) earlier.push(column);
          else if (column > row) later.push(column);
        }
        work[column] += amount * probability[k];
      }
    };
    gather(block, row, 1);
    while (earlier.size > 0) {
      const column = earlier.pop();
      const visits = work[column] / pivot[column];
      lower.push(column, visits);
      leak[row] += visits * leak[column];
      gather(upper, column, visits);
    }
    pivot[row] = leak[row];
    for (const column of later) {
      upper.push(column, work[column]);
      pivot[row] += work[column];
    }
    later.length = 0;
    lower.start[row + 1] = lower.length;
    upper.start[row + 1] = upper.length;
    const allowed = budget * Math.min(1, AHEAD.start + (AHEAD.factor * (row + 1)) / count);
    if (spent > allowed || lower.length + upper.length > MOST_ENTRIES) return undefined;
    if (spent < lookAt) continue;
    if (time?.expired) return undefined;
    lookAt = spent + WORK_BETWEEN_LOOKS;
  }
  return { lower, upper, pivot };
}

/** Overwrites `b` with the solution of x = b + P x, or if `transposed`, of x = b + Pᵀ x. */
export function substitute(
  { lower, upper, pivot }: Factors,
  b: Float64Array,
  transposed: boolean,
): void {
  for (let row = 0; row < b.length; row++) {
    if (transposed) addRow(upper, row, (b[row] /= pivot[row]), b);
    else b[row] += meanOver(lower, row, b);
  }
  for (let row = b.length - 1; row >= 0; row--) {
    if (transposed) addRow(lower, row, b[row], b);
    else b[row] = (b[row] + meanOver(upper, row, b)) / pivot[row];
  }
}
