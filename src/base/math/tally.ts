import { standardQuantile } from "./scores.js";

/** In normal scores. The mean of the largest of 5 normal draws is then right to 1e-6. */
const BIN_WIDTH = 0.1;

const bits = new Float64Array(1);
const halves = new Int32Array(bits.buffer);

/** Folds a number's bits into a running 32-bit hash. */
export function hashed(hash: number, value: number): number {
  bits[0] = value;
  const mixed = Math.imul(hash ^ halves[0] ^ Math.imul(halves[1], 0x85ebca6b), 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

interface Weighted {
  value: number;
  p: number;
}

/** The two-point Gauss rule of some points in increasing order. */
function twoPointsFor(points: Weighted[]): Weighted[] {
  if (points.length <= 2) return points;
  const mass = points.reduce((sum, { p }) => sum + p, 0);
  const meanOf = (f: (value: number) => number): number =>
    points.reduce((sum, { value, p }) => sum + (p / mass) * f(value), 0);
  const mean = meanOf((value) => value);
  const sd = Math.sqrt(meanOf((value) => (value - mean) ** 2));
  const half = meanOf((value) => ((value - mean) / sd) ** 3) / 2;
  if (!Number.isFinite(half)) return [{ value: mean, p: mass }];
  const far = Math.abs(half) + Math.hypot(half, 1);
  const [low, high] = [points[0].value, points[points.length - 1].value];
  return (half < 0 ? [-far, 1 / far] : [-1 / far, far]).map((z) => ({
    value: Math.max(low, Math.min(high, mean + sd * z)),
    p: mass / (1 + z * z),
  }));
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

  /**
   * For tuples of one continuous number, which are seldom equal. Neighbours are put in bins, and
   * the two points that keep a bin's first three moments stand for it. Nothing can be added afterwards.
   */
  condense(): void {
    const { tuples, probabilities } = this;
    const all = tuples.map(([value], k) => ({ value, p: probabilities[k] }));
    const points = all.filter(({ value, p }) => Number.isFinite(value) && p > 0);
    points.sort((a, b) => a.value - b.value);
    const bins: Weighted[][] = [];
    const above = new Float64Array(points.length + 1);
    for (let k = points.length - 1; k >= 0; k--) above[k] = above[k + 1] + points[k].p;
    let [below, open] = [0, NaN];
    points.forEach((point, k) => {
      const tail = Math.min(below, above[k + 1]) + point.p / 2;
      const score = Math.sign(above[k + 1] - below) * standardQuantile(tail);
      const bin = Math.floor(score / BIN_WIDTH);
      if (bin !== open) bins.push([]);
      bins[bins.length - 1].push(point);
      [below, open] = [below + point.p, bin];
    });
    tuples.length = probabilities.length = 0;
    const faults = all.filter(({ value }) => !Number.isFinite(value));
    for (const { value, p } of [...bins.flatMap(twoPointsFor), ...faults]) {
      tuples.push([value]);
      probabilities.push(p);
    }
  }
}
