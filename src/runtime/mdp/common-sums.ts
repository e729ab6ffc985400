// The decisions at one point differ in only some of their factors. The sum over the others is the same
// for all that lead to one combination of those, so it is made once.
import type { Entries } from "./row.js";
import type { StateSpace } from "./state-space.js";

/** The joint outcomes that are worth a look in the table, and that still lie in the cache when listed. */
const COMMON_OUTCOMES = { least: 8, most: 2 ** 13 };
/** From this many joint outcomes, a list of some is quicker to go through than the rows. */
const LONG_PRODUCT = 512;
const TABLE_BITS = 13;
const TABLE_SIZE = 2 ** TABLE_BITS;

/** Four sums run side by side, so that no addition waits for the last. */
function weightedSum(
  values: Float64Array,
  first: number,
  offsets: Int32Array,
  weights: Float64Array,
  count: number,
): number {
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  let k = 0;
  for (; k + 3 < count; k += 4) {
    a += weights[k] * values[first + offsets[k]];
    b += weights[k + 1] * values[first + offsets[k + 1]];
    c += weights[k + 2] * values[first + offsets[k + 2]];
    d += weights[k + 3] * values[first + offsets[k + 3]];
  }
  for (; k < count; k++) a += weights[k] * values[first + offsets[k]];
  return a + b + (c + d);
}

/** For a space in which every combination exists. The rows' indices are offsets in its combinations. */
export class CommonSums {
  private values: Float64Array = new Float64Array(0);
  private own: Entries[] = [];
  /** The joint outcomes of the common factors. */
  private count = 0;
  private readonly offsets = new Int32Array(COMMON_OUTCOMES.most);
  private readonly weights = new Float64Array(COMMON_OUTCOMES.most);
  /** A hash table from combinations to their sums, and the slots of it that are taken. */
  private readonly keys = new Float64Array(TABLE_SIZE).fill(-1);
  private readonly sums = new Float64Array(TABLE_SIZE);
  private readonly taken: number[] = [];

  constructor(private readonly space: StateSpace) {}

  /** Forgets the sums of the last point. The rows must be filled. False if too little is common. */
  begin(factors: { row: Entries; isCommon: boolean }[], values: Float64Array): boolean {
    const [common, own]: Entries[][] = [[], []];
    let outcomes = 1;
    for (const { row, isCommon } of factors) {
      const fits = isCommon && outcomes * row.count <= COMMON_OUTCOMES.most;
      if (fits) outcomes *= row.count;
      (fits ? common : own).push(row);
    }
    if (outcomes < COMMON_OUTCOMES.least) return false;
    for (const slot of this.taken) this.keys[slot] = -1;
    this.taken.length = this.count = 0;
    this.values = values;
    this.own = own;
    this.list(common, 0, 0, 1);
    return true;
  }

  /** For one decision whose rows, from the `first` on, have a long product: lists about its square root. False if it is short. */
  beginAlone(
    factors: { row: Entries; targets: number[] }[],
    first: number,
    values: Float64Array,
  ): boolean {
    let all = 1;
    for (let k = first; k < factors.length; k++) all *= factors[k].row.count;
    if (all < LONG_PRODUCT) return false;
    const { strides, program } = this.space;
    let listed = 1;
    const nearest = factors
      .slice(first)
      .sort((a, b) => strides[a.targets[0]] - strides[b.targets[0]]);
    return this.begin(
      nearest.map(({ row, targets }) => ({
        row,
        isCommon:
          (listed *= row.count) ** 2 <= 16 * all &&
          !(program.definition.stages && targets.includes(0)),
      })),
      values,
    );
  }

  /** The mean of the values over the product of the rows, as they are now. */
  mean(): number {
    return this.meanFrom(this.own, 0, 0);
  }

  private list(rows: Entries[], factor: number, offset: number, weight: number): void {
    if (factor === rows.length) {
      this.offsets[this.count] = offset;
      this.weights[this.count++] = weight;
      return;
    }
    const row = rows[factor];
    for (let k = 0; k < row.count; k++)
      this.list(rows, factor + 1, offset + row.index[k], weight * row.weight[k]);
  }

  private meanFrom(rows: Entries[], factor: number, combination: number): number {
    if (factor === rows.length) return this.sumAt(combination);
    const { count, index, weight } = rows[factor];
    let mean = 0;
    if (factor === rows.length - 1)
      for (let k = 0; k < count; k++) mean += weight[k] * this.sumAt(combination + index[k]);
    else
      for (let k = 0; k < count; k++)
        mean += weight[k] * this.meanFrom(rows, factor + 1, combination + index[k]);
    return mean;
  }

  private sumAt(combination: number): number {
    const { keys } = this;
    let slot = Math.imul(combination, 0x9e3779b1) >>> (32 - TABLE_BITS);
    for (; keys[slot] >= 0; slot = (slot + 1) & (TABLE_SIZE - 1))
      if (keys[slot] === combination) return this.sums[slot];
    return this.newSumAt(combination, slot);
  }

  private newSumAt(combination: number, slot: number): number {
    const { values, offsets, weights, count, taken } = this;
    const first = this.space.indexOf(combination) | 0;
    const sum = weightedSum(values, first, offsets, weights, count);
    if (2 * taken.length < TABLE_SIZE) {
      taken.push(slot);
      this.keys[slot] = combination;
      this.sums[slot] = sum;
    }
    return sum;
  }
}
