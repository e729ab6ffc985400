// Many vectors of one length, laid out so that one more can be multiplied with all of them at once.
// They stand side by side in blocks, case by case, so a case without weight costs nothing.

export interface Shelf {
  readonly count: number;
  add(values: Float64Array): void;
  clear(): void;
  /** By vector, its product with the weights. The result is soon written over. */
  products(weights: Float64Array): Float64Array | Float32Array;
  /** The position of the first vector for which that is greatest. There must be one. */
  best(weights: Float64Array): number;
  /** By vector, its greatest entry times that case's factor. Neither may be negative. */
  peaks(factors: Float64Array): Float64Array | Float32Array;
}

/** All that a lower bound needs of a shelf. */
export type SearchShelf = Omit<Shelf, "products" | "peaks">;

/** Makes shelves, and counts the nanoseconds that their work should take. */
export interface Shelving<Kind = Shelf> {
  shelf(): Kind;
  readonly meter: Meter;
}

export interface Meter {
  work: number;
}

/** In nanoseconds, for each entry that is multiplied, as timed on Hallway. */
const ENTRY_WORK = 0.7;
const LANES = 4;

let results = new Float64Array(64);
let support = new Int32Array(64);

class ExactShelf implements Shelf {
  count = 0;
  private data: Float64Array;

  constructor(
    private readonly size: number,
    private readonly meter: Meter,
  ) {
    this.data = new Float64Array(LANES * size);
    if (support.length < size) support = new Int32Array(size);
  }

  add(values: Float64Array): void {
    const { size } = this;
    if (this.count * size === this.data.length) {
      const larger = new Float64Array(2 * this.data.length);
      larger.set(this.data);
      this.data = larger;
    }
    const lane = this.count % LANES;
    const first = (this.count++ - lane) * size + lane;
    for (let k = 0; k < size; k++) this.data[first + LANES * k] = values[k];
    if (results.length < this.count + LANES) results = new Float64Array(2 * results.length);
  }

  clear(): void {
    this.count = 0;
  }

  products(weights: Float64Array): Float64Array {
    const { data, size, count } = this;
    let cases = 0;
    for (let k = 0; k < size; k++) if (weights[k] !== 0) support[cases++] = k;
    for (let first = 0; first < count; first += LANES) {
      let [a, b, c, d] = [0, 0, 0, 0];
      for (let j = 0; j < cases; j++) {
        const weight = weights[support[j]];
        const at = first * size + LANES * support[j];
        a += weight * data[at];
        b += weight * data[at + 1];
        c += weight * data[at + 2];
        d += weight * data[at + 3];
      }
      results[first] = a;
      results[first + 1] = b;
      results[first + 2] = c;
      results[first + 3] = d;
    }
    this.meter.work += size + count * (1 + ENTRY_WORK * cases);
    return results;
  }

  best(weights: Float64Array): number {
    const products = this.products(weights);
    let best = 0;
    for (let k = 1; k < this.count; k++) if (products[k] > products[best]) best = k;
    return best;
  }

  peaks(factors: Float64Array): Float64Array {
    const { data, size, count } = this;
    for (let vector = 0; vector < count; vector++) {
      const lane = vector % LANES;
      let peak = 0;
      for (let k = 0, at = (vector - lane) * size + lane; k < size; k++, at += LANES)
        if (factors[k] * data[at] > peak) peak = factors[k] * data[at];
      results[vector] = peak;
    }
    this.meter.work += 2 * count * size;
    return results;
  }
}

export function exactShelving(size: number, meter: Meter): Shelving {
  return { meter, shelf: () => new ExactShelf(size, meter) };
}
