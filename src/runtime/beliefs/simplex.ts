// A grid over beliefs, in which every weight is a multiple of 1 / steps. Any belief is a mixture of
// at most as many grid points as it has weights (Freudenthal's triangulation; Lovejoy 1991).

export function simplexSize(weights: number, steps: number): number {
  let count = 1;
  for (let k = 1; k < weights; k++) count = (count * (steps + k)) / k;
  return Math.round(count);
}

/** A share that is only rounding error would cost a whole entry of a row. */
export const SLIVER = 1e-13;

export class Simplex {
  readonly size: number;
  /** The last mixture found. */
  readonly vertices: Int32Array;
  readonly shares: Float64Array;
  /** A point is numbered by its tail sums. By weight and then sum, this is what the sum from that weight on adds. */
  readonly ranks: Int32Array;
  /** Both end with a 0. */
  private readonly fractions: Float64Array;
  private readonly rises: Int32Array;

  constructor(
    private readonly weights: number,
    readonly steps: number,
  ) {
    this.size = simplexSize(weights, steps);
    this.ranks = new Int32Array(weights * (steps + 2)).map((_, place) => {
      const [k, sum] = [Math.floor(place / (steps + 2)), place % (steps + 2)];
      return sum === 0 ? 0 : simplexSize(weights - k + 1, sum - 1);
    });
    [this.vertices, this.shares] = [new Int32Array(weights), new Float64Array(weights)];
    [this.rises, this.fractions] = [new Int32Array(weights + 1), new Float64Array(weights + 1)];
  }

  point(index: number): Float64Array {
    const belief = new Float64Array(this.weights);
    let before = this.steps;
    for (let k = 1; k < this.weights; k++) {
      let sum = before;
      const first = k * (this.steps + 2);
      while (this.ranks[first + sum] > index) sum--;
      index -= this.ranks[first + sum];
      belief[k - 1] = (before - sum) / this.steps;
      before = sum;
    }
    belief[this.weights - 1] = before / this.steps;
    return belief;
  }

  /** Finds the mixture for a belief whose weights add up to `total`, and gives how many points it has. */
  split(belief: Float64Array, total: number): number {
    const { weights, steps, ranks, rises, fractions, vertices, shares } = this;
    const scale = steps / total;
    let index = 0;
    let tail = 0;
    // The fractions are kept in falling order, each with what rounding it up adds to the index.
    for (let k = weights - 1; k > 0; k--) {
      tail += belief[k];
      const scaled = tail * scale;
      const sum = scaled < steps ? scaled : steps;
      const floor = sum | 0;
      const fraction = sum - floor;
      const place = k * (steps + 2) + floor;
      const rank = ranks[place];
      index += rank;
      let at = k;
      for (; at + 1 < weights && fractions[at + 1] > fraction; at++) {
        fractions[at] = fractions[at + 1];
        rises[at] = rises[at + 1];
      }
      fractions[at] = fraction;
      rises[at] = ranks[place + 1] - rank;
    }
    let count = 0;
    let left = 1;
    for (let at = 1; at <= weights; at++) {
      const fraction = fractions[at];
      if (left - fraction > SLIVER) {
        vertices[count] = index;
        shares[count++] = left - fraction;
        left = fraction;
      }
      index += rises[at];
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
