// A factor's rows under each hypothesis, at the points met so far. Their outcomes are on the targets'
// members already, so mixing them is all that a new belief needs.
import { enlarged } from "../context/arrays.js";
import type { Point, Sink } from "./definition.js";
import { PointCache } from "./point-cache.js";
import type { Entries } from "./row.js";

const MOST_NUMBERS = 2 ** 24;

/** Undefined at a fault. The row may be written over. */
type RowUnder = (x: Point, hypothesis: number) => Entries | undefined;

export class HypothesisRows {
  private readonly records: PointCache<number>;
  /**
   * Each point's record: how many combinations its rows reach; for each hypothesis the place among
   * them where its chances begin, their number, and the chances; and last the combinations.
   */
  private numbers = new Float64Array(0);
  private end = 0;
  private sums = new Float64Array(0);

  /** `reached` is room for the combinations of one point. */
  constructor(
    parents: number[],
    private readonly reached: Entries,
    private readonly hypotheses: number,
    private readonly rowUnder: RowUnder,
  ) {
    this.records = new PointCache(parents);
  }

  /** Gives where the record begins, or -1 if the point has a fault or there is no room. */
  private readonly record = (x: Point): number => {
    if (this.end > MOST_NUMBERS) return -1;
    const { reached } = this;
    reached.clear();
    let at = this.end + 1;
    for (let hypothesis = 0; hypothesis < this.hypotheses; hypothesis++) {
      const row = this.rowUnder(x, hypothesis);
      if (!row) return -1;
      const { count, index, weight } = row;
      let first = reached.count;
      let end = count > 0 ? 0 : first;
      for (let k = 0; k < count; k++) {
        reached.put(index[k], 1);
        index[k] = reached.placeOf(index[k]);
        first = Math.min(first, index[k]);
        end = Math.max(end, index[k] + 1);
      }
      const numbers = (this.numbers = enlarged(this.numbers, at + 2 + end - first + reached.count));
      numbers[at++] = first;
      numbers[at++] = end - first;
      numbers.fill(0, at, at + end - first);
      for (let k = 0; k < count; k++) numbers[at + index[k] - first] = weight[k];
      at += end - first;
    }
    const { numbers, end: start } = this;
    numbers[start] = reached.count;
    for (let place = 0; place < reached.count; place++) numbers[at++] = reached.index[place];
    this.end = at;
    this.sums = enlarged(this.sums, reached.count);
    return start;
  };

  /** Puts the rows at `x` in `row` by these weights, and says whether it could. */
  mix(x: Point, weights: Float64Array, row: Sink): boolean {
    const start = this.records.get(x, this.record);
    if (start < 0) return false;
    const { numbers, sums } = this;
    const count = numbers[start] | 0;
    let at = start + 1;
    for (let hypothesis = 0; hypothesis < weights.length; hypothesis++) {
      const weight = weights[hypothesis];
      const first = numbers[at++] | 0;
      const length = numbers[at++] | 0;
      if (weight !== 0)
        for (let k = 0; k < length; k++) sums[first + k] += weight * numbers[at + k];
      at += length;
    }
    for (let place = 0; place < count; place++) {
      row.put!(numbers[at + place], sums[place]);
      sums[place] = 0;
    }
    return true;
  }
}
