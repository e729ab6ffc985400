import { hashed } from "../../base/math/tally.js";

const MOST_KEPT = 2 ** 18;

interface Entry<T> {
  key: number[];
  result: T;
  /** The one that was asked for after it, last time. Tables are filled in the same order again and again. */
  next?: Entry<T>;
}

/** Remembers a result for each setting of some of a point's numbers. */
export class PointCache<T> {
  private readonly kept = new Map<number, Entry<T>>();
  private last?: Entry<T>;

  constructor(private readonly slots: number[]) {}

  private fits(key: number[], x: ArrayLike<number>): boolean {
    for (let k = 0; k < key.length; k++)
      if (key[k] !== x[this.slots[k]] && !Object.is(key[k], x[this.slots[k]])) return false;
    return true;
  }

  get<X extends ArrayLike<number>>(x: X, compute: (x: X) => T): T {
    const { last } = this;
    if (last && this.fits(last.key, x)) return last.result;
    if (last?.next && this.fits(last.next.key, x)) return (this.last = last.next).result;
    let hash = 0;
    for (const slot of this.slots) hash = hashed(hash, x[slot]);
    let entry = this.kept.get(hash >> 2);
    if (!entry || !this.fits(entry.key, x)) {
      if (this.kept.size >= MOST_KEPT) this.kept.clear();
      entry = { key: this.slots.map((slot) => x[slot]), result: compute(x), next: undefined };
      this.kept.set(hash >> 2, entry);
    }
    if (last) last.next = entry;
    return (this.last = entry).result;
  }
}
