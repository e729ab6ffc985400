import { hashed } from "../../base/math/tally.js";
import { enlarged } from "../context/arrays.js";
import type { Entries } from "../mdp/row.js";

/** As `Float64Array.from`, which is several times slower. */
export function mapped(
  items: Int32Array,
  valueOf: (item: number, k: number) => number,
): Float64Array {
  const values = new Float64Array(items.length);
  for (let k = 0; k < items.length; k++) values[k] = valueOf(items[k], k);
  return values;
}

/** Row `r` has the entries from `start[r]` up to `start[r + 1]`. */
export interface Rows {
  count: number;
  start: Int32Array;
  next: Int32Array;
  probability: Float64Array;
}

/** Three sums cost far less than mixing in every entry, and tell rows apart as well. */
function hashOf({ count, index, weight }: Entries): number {
  let weights = 0;
  let indices = 0;
  let both = 0;
  for (let k = 0; k < count; k++) {
    const place = (index[k] + 0.31) * (index[k] + k + 0.73);
    weights += weight[k] * (weight[k] + k + 0.57);
    indices += place;
    both += weight[k] * place;
  }
  return hashed(hashed(hashed(count, weights), indices), both);
}

/** Keeps each distinct row once. Many decisions lead to the same distribution of the next state. */
export abstract class RowIndex {
  count = 0;
  longest = 0;
  private hashes = new Int32Array(64);
  /** Open addressing; holds a row's number plus 1. */
  private buckets = new Int32Array(128);

  protected abstract holds(row: number, entries: Entries): boolean;
  protected abstract append(entries: Entries): void;

  /** The number of the row with these entries. */
  add(entries: Entries): number {
    const { count } = entries;
    const hash = hashOf(entries);
    const mask = this.buckets.length - 1;
    let bucket = hash & mask;
    for (; this.buckets[bucket] !== 0; bucket = (bucket + 1) & mask) {
      const row = this.buckets[bucket] - 1;
      if (this.hashes[row] === hash && this.holds(row, entries)) return row;
    }
    this.append(entries);
    this.hashes = enlarged(this.hashes, this.count + 1);
    this.hashes[this.count] = hash;
    this.buckets[bucket] = ++this.count;
    this.longest = Math.max(this.longest, count);
    if (2 * this.count > mask) this.rehash();
    return this.count - 1;
  }

  private rehash(): void {
    const buckets = (this.buckets = new Int32Array(2 * this.buckets.length));
    const mask = buckets.length - 1;
    for (let row = 0; row < this.count; row++) {
      let bucket = this.hashes[row] & mask;
      while (buckets[bucket] !== 0) bucket = (bucket + 1) & mask;
      buckets[bucket] = row + 1;
    }
  }
}

export class RowStore extends RowIndex implements Rows {
  start = new Int32Array(64);
  next: Int32Array;
  probability: Float64Array;

  /** Room that is reserved and never written costs no memory. */
  constructor(expectedEntries = 64) {
    super();
    this.next = new Int32Array(expectedEntries);
    this.probability = new Float64Array(expectedEntries);
  }

  get entryCount(): number {
    return this.start[this.count];
  }

  get bytes(): number {
    return 12 * this.entryCount + 20 * this.count;
  }

  protected holds(row: number, { count, index, weight }: Entries): boolean {
    const first = this.start[row];
    if (this.start[row + 1] - first !== count) return false;
    for (let k = 0; k < count; k++) {
      if (this.next[first + k] !== index[k] || this.probability[first + k] !== weight[k])
        return false;
    }
    return true;
  }

  protected append({ count, index, weight }: Entries): void {
    const first = this.entryCount;
    this.next = enlarged(this.next, first + count);
    this.probability = enlarged(this.probability, first + count);
    this.start = enlarged(this.start, this.count + 2);
    for (let k = 0; k < count; k++) {
      this.next[first + k] = index[k];
      this.probability[first + k] = weight[k];
    }
    this.start[this.count + 1] = first + count;
  }
}

export function meanOver(
  { start, next, probability }: Rows,
  row: number,
  values: Float64Array,
): number {
  let mean = 0;
  for (let k = start[row], end = start[row + 1]; k < end; k++)
    mean += probability[k] * values[next[k]];
  return mean;
}

/** Adds `amount` times a row to `to`. */
export function addRow(
  { start, next, probability }: Rows,
  row: number,
  amount: number,
  to: Float64Array,
): void {
  for (let k = start[row], end = start[row + 1]; k < end; k++)
    to[next[k]] += amount * probability[k];
}
