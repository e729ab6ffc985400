import { hashed } from "../../base/math/tally.js";

const MOST_KEPT = 2 ** 18;

/** Remembers a result for each setting of some of a point's numbers. */
export class PointCache<T> {
  private readonly kept = new Map<number, { key: number[]; result: T }>();
  private last?: { key: number[]; result: T };

  constructor(private readonly slots: number[]) {}

  private fits(key: number[], x: ArrayLike<number>): boolean {
    for (let k = 0; k < key.length; k++) if (!Object.is(key[k], x[this.slots[k]])) return false;
    return true;
  }

  get<X extends ArrayLike<number>>(x: X, compute: (x: X) => T): T {
    if (this.last && this.fits(this.last.key, x)) return this.last.result;
    let hash = 0;
    for (const slot of this.slots) hash = hashed(hash, x[slot]);
    let entry = this.kept.get(hash >> 2);
    if (!entry || !this.fits(entry.key, x)) {
      if (this.kept.size >= MOST_KEPT) this.kept.clear();
      entry = { key: this.slots.map((slot) => x[slot]), result: compute(x) };
      this.kept.set(hash >> 2, entry);
    }
    return (this.last = entry).result;
  }
}
