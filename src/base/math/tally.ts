const bits = new Float64Array(1);
const halves = new Int32Array(bits.buffer);

/** Folds a number's bits into a running 32-bit hash. */
export function hashed(hash: number, value: number): number {
  bits[0] = value;
  const mixed = Math.imul(hash ^ halves[0] ^ Math.imul(halves[1], 0x85ebca6b), 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

/**
 * Adds up the probabilities of equal tuples. Generated code passes the partial results of many
 * draws through one, so that a sum of n draws costs n convolutions instead of a product of n.
 */
export class Tally {
  readonly tuples: number[][] = [];
  readonly probabilities: number[] = [];
  private readonly firstWithHash = new Map<number, number>();
  private readonly nextWithHash: (number | undefined)[] = [];

  add(probability: number, tuple: number[]): void {
    // Map keys stay small integers, which need no allocation.
    const hash = tuple.reduce(hashed, 0) >> 2;
    const first = this.firstWithHash.get(hash);
    for (let k = first; k !== undefined; k = this.nextWithHash[k]) {
      if (this.tuples[k].every((value, j) => Object.is(value, tuple[j]))) {
        this.probabilities[k] += probability;
        return;
      }
    }
    this.firstWithHash.set(hash, this.tuples.length);
    this.nextWithHash.push(first);
    this.tuples.push(tuple);
    this.probabilities.push(probability);
  }
}
