// A grid over beliefs, in which every weight is a multiple of 1 / steps. Any belief is a mixture of
// at most as many grid points as it has weights (Freudenthal's triangulation; Lovejoy 1991).

export function simplexSize(weights: number, steps: number): number {
  let count = 1;
  for (let k = 1; k < weights; k++) count = (count * (steps + k)) / k;
  return Math.round(count);
}

/** A share that is only rounding error would cost a whole entry of a row. */
const SLIVER = 1e-13;

export class Simplex {
  readonly size: number;
  /** The last mixture found. */
  readonly vertices: Int32Array;
  readonly shares: Float64Array;
  /** A point is numbered by its tail sums: `ranks[k][sum]` is what the sum from weight k on adds. */
  private readonly ranks: Int32Array[];
  private readonly floors: Int32Array;
  private readonly fractions: Float64Array;
  private readonly order: Int32Array;

  constructor(
    private readonly weights: number,
    readonly steps: number,
  ) {
    this.size = simplexSize(weights, steps);
    this.ranks = Array.from({ length: weights }, (_, k) =>
      new Int32Array(steps + 2).map((_, sum) =>
        sum === 0 ? 0 : simplexSize(weights - k + 1, sum - 1),
      ),
    );
    [this.vertices, this.floors, this.order] = [0, 1, 2].map(() => new Int32Array(weights));
    [this.shares, this.fractions] = [0, 1].map(() => new Float64Array(weights));
  }

  point(index: number): Float64Array {
    const belief = new Float64Array(this.weights);
    let before = this.steps;
    for (let k = 1; k < this.weights; k++) {
      let sum = before;
      while (this.ranks[k][sum] > index) sum--;
      index -= this.ranks[k][sum];
      belief[k - 1] = (before - sum) / this.steps;
      before = sum;
    }
    belief[this.weights - 1] = before / this.steps;
    return belief;
  }

  /** Finds the mixture for a belief whose weights add up to `total`, and gives how many points it has. */
  split(belief: Float64Array, total: number): number {
    const { weights, steps, ranks, floors, fractions, order, vertices, shares } = this;
    const scale = steps / total;
    let index = 0;
    let tail = 0;
    for (let k = weights - 1; k > 0; k--) {
      tail += belief[k];
      const sum = Math.min(tail * scale, steps);
      floors[k] = sum | 0;
      fractions[k] = sum - floors[k];
      index += ranks[k][floors[k]];
      let at = k;
      for (; at + 1 < weights && fractions[order[at + 1]] > fractions[k]; at++)
        order[at] = order[at + 1];
      order[at] = k;
    }
    let count = 0;
    let left = 1;
    for (let at = 1; at <= weights; at++) {
      const fraction = at < weights ? fractions[order[at]] : 0;
      if (left - fraction > SLIVER) {
        vertices[count] = index;
        shares[count++] = left - fraction;
        left = fraction;
      }
      if (at < weights)
        index += ranks[order[at]][floors[order[at]] + 1] - ranks[order[at]][floors[order[at]]];
    }
    shares[count - 1] += left;
    return count;
  }

  /** The grid point with the largest share. */
  nearest(belief: Float64Array): number {
    const shares = this.shares.subarray(0, this.split(belief, 1));
    return this.vertices[shares.indexOf(Math.max(...shares))];
  }
}
