import { hashed } from "../../base/math/tally.js";
import { enlarged } from "../context/arrays.js";
import type { Entries } from "../mdp/row.js";
import type { Batch } from "./rows/batch.js";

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

interface Listed {
  count: number;
  index: Float64Array;
  weight: Float64Array;
}

/** Three sums cost far less than mixing in every entry, and tell rows apart as well. */
function hashOf({ count, index, weight }: Listed, from: number): number {
  let weights = 0;
  let indices = 0;
  let both = 0;
  for (let k = 0; k < count; k++) {
    const place = (index[from + k] + 0.31) * (index[from + k] + k + 0.73);
    weights += weight[from + k] * (weight[from + k] + k + 0.57);
    indices += place;
    both += weight[from + k] * place;
  }
  return hashed(hashed(hashed(count, weights), indices), both);
}

/**
 * In a large index each lookup misses the cache. So while under a share of the rows in a sample are
 * found, only that sample is looked up. It goes by the hashes, which takes equal rows in together.
 */
const SAMPLE = { fromRows: 2 ** 16, bits: 4, length: 1024, found: 1 / 8 };

/** Keeps each distinct row once, where that pays. Many decisions lead to the same distribution of the next state. */
export abstract class RowIndex {
  count = 0;
  longest = 0;
  /** How many of the rows can be found by their entries. */
  protected indexed = 0;
  /** Open addressing; each holds a row's number plus 1, and then its hash. */
  private buckets = new Int32Array(256);
  private readonly sample = { tried: 0, found: 0, isAll: true };

  protected abstract holds(row: number, entries: Listed, from: number): boolean;
  protected abstract append(entries: Listed, from: number): void;

  /** The number of the row with these entries. */
  add(entries: Entries): number {
    return this.find(entries, 0);
  }

  /** The same, for entries that begin at `from` in their arrays. */
  protected find(entries: Listed, from: number): number {
    const hash = hashOf(entries, from);
    const isSampled = hash >>> (32 - SAMPLE.bits) === 0;
    const known = isSampled || this.sample.isAll ? this.lookUp(hash, entries, from) : -1;
    if (isSampled) this.note(known >= 0);
    if (known >= 0) return known;
    this.append(entries, from);
    this.longest = Math.max(this.longest, entries.count);
    return this.count++;
  }

  /** -1 for a new row, which it enters as the next. */
  private lookUp(hash: number, entries: Listed, from: number): number {
    const { buckets } = this;
    const mask = buckets.length - 2;
    let at = (hash << 1) & mask;
    for (; buckets[at] !== 0; at = (at + 2) & mask)
      if (buckets[at + 1] === hash && this.holds(buckets[at] - 1, entries, from))
        return buckets[at] - 1;
    buckets[at] = this.count + 1;
    buckets[at + 1] = hash;
    if (4 * ++this.indexed > mask) this.rehash();
    return -1;
  }

  private note(isFound: boolean): void {
    const { sample } = this;
    if (isFound) sample.found++;
    if (++sample.tried < SAMPLE.length) return;
    sample.isAll = this.indexed < SAMPLE.fromRows || sample.found >= SAMPLE.found * sample.tried;
    sample.tried = sample.found = 0;
  }

  private rehash(): void {
    const old = this.buckets;
    const buckets = (this.buckets = new Int32Array(2 * old.length));
    const mask = buckets.length - 2;
    for (let k = 0; k < old.length; k += 2) {
      if (old[k] === 0) continue;
      let at = (old[k + 1] << 1) & mask;
      while (buckets[at] !== 0) at = (at + 2) & mask;
      buckets[at] = old[k];
      buckets[at + 1] = old[k + 1];
    }
  }
}

export class RowStore extends RowIndex implements Rows {
  /** It takes larger arrays of its own when these are full. */
  constructor(
    public start: Int32Array = new Int32Array(64),
    public next: Int32Array = new Int32Array(64),
    public probability: Float64Array = new Float64Array(64),
  ) {
    super();
  }

  get entryCount(): number {
    return this.start[this.count];
  }

  get bytes(): number {
    return 12 * this.entryCount + 4 * this.count + 24 * this.indexed;
  }

  /** The number of a row that lies among others. */
  addFrom({ rowStart, next, probability }: Batch, row: number): number {
    const count = rowStart[row + 1] - rowStart[row];
    return this.find({ count, index: next, weight: probability }, rowStart[row]);
  }

  /** Adds rows without looking whether it has them already. */
  appendAll({ rows: count, rowStart, next: states, probability }: Batch): void {
    const [first, entries] = [this.entryCount, rowStart[count]];
    const start = (this.start = enlarged(this.start, this.count + count + 1));
    const next = (this.next = enlarged(this.next, first + entries));
    this.probability = enlarged(this.probability, first + entries);
    this.probability.set(probability.subarray(0, entries), first);
    for (let k = 0; k < entries; k++) next[first + k] = states[k];
    let { longest } = this;
    for (let row = 0, own = this.count + 1; row < count; row++) {
      start[own + row] = first + rowStart[row + 1];
      longest = Math.max(longest, rowStart[row + 1] - rowStart[row]);
    }
    this.longest = longest;
    this.count += count;
  }

  protected holds(row: number, { count, index, weight }: Listed, from: number): boolean {
    const first = this.start[row];
    if (this.start[row + 1] - first !== count) return false;
    for (let k = 0; k < count; k++) {
      if (
        this.next[first + k] !== index[from + k] ||
        this.probability[first + k] !== weight[from + k]
      )
        return false;
    }
    return true;
  }

  protected append({ count, index, weight }: Listed, from: number): void {
    const first = this.entryCount;
    this.next = enlarged(this.next, first + count);
    this.probability = enlarged(this.probability, first + count);
    this.start = enlarged(this.start, this.count + 2);
    for (let k = 0; k < count; k++) {
      this.next[first + k] = index[from + k];
      this.probability[first + k] = weight[from + k];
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
