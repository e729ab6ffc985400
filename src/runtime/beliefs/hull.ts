// The value of a convex function at a belief is at most that of any mixture of known beliefs that
// makes it up. The best mixture solves a linear program (Poupart et al. 2011): pack known beliefs
// into this one, so that their dips below the plane through the corners add up to most. Its columns
// are generated a few at a time, those first that would gain most alone, as in the sawtooth rule.
import type { Meter, Shelf } from "./shelf.js";

/** Known beliefs, each with how far its value lies below the plane through the corners. */
export interface Hull {
  shelf: Shelf;
  beliefAt(column: number): Float64Array;
  dips: Float64Array;
}

/** Whatever rounding did, the shares of the columns and of the corners make up the belief. */
export interface Mixture {
  columns: number[];
  shares: number[];
  corners: Float64Array;
}

const TINY = 1e-11;
/** A weight of 0 is taken to be this, so that nothing with any weight there fits. */
const NO_WEIGHT = 1e-300;
/** With less room than this, a known belief gains too little to be worth a column. */
const LEAST_ROOM = 1e-6;

let tableau = new Float64Array(0);
let rooms = new Float64Array(0);
let useful = new Int32Array(0);

/**
 * The simplex method for the least cost, with A x ≤ 1 and x ≥ 0, on a tableau of the columns that are
 * out of the basis. Each ends in its reduced cost, and the first holds the values of those that are in.
 * A variable is a known belief, or for row r's slack, -1 - r.
 */
class Packing {
  private readonly height: number;
  private readonly basic: Int32Array;
  private readonly outside = [NaN];
  steps = 0;

  /** The `cases` are those with weight, and `inverse` has 1 over each weight. */
  constructor(
    private readonly cases: number[],
    private readonly inverse: Float64Array,
    most: number,
  ) {
    this.height = cases.length + 1;
    this.basic = new Int32Array(cases.length);
    for (let row = 0; row < cases.length; row++) this.basic[row] = -1 - row;
    const length = (most + 1) * this.height;
    if (tableau.length < length) tableau = new Float64Array(2 * length);
    for (let row = 0; row < cases.length; row++) tableau[row] = 1;
    tableau[cases.length] = 0;
  }

  get cost(): number {
    return -tableau[this.cases.length];
  }

  /** Adds a belief times `room`, whose cost is its dip times that. */
  offer(variable: number, belief: Float64Array, room: number, dip: number): void {
    const { height, basic, outside, cases, inverse } = this;
    const own = outside.length * height;
    for (let row = 0; row < cases.length; row++) {
      const k = basic[row] < 0 ? cases[-1 - basic[row]] : -1;
      tableau[own + row] = k < 0 ? 0 : belief[k] * inverse[k] * room;
    }
    tableau[own + cases.length] = dip * room;
    for (let column = 1; column < outside.length; column++) {
      if (outside[column] >= 0) continue;
      const k = cases[-1 - outside[column]];
      const entry = belief[k] * inverse[k] * room;
      if (entry === 0) continue;
      for (let row = 0; row < height; row++)
        tableau[own + row] += entry * tableau[column * height + row];
      this.steps += height;
    }
    outside.push(variable);
  }

  /** Pivots while that gains more than `precision`, and then forgets the beliefs that were left out. */
  solve(precision: number): void {
    const { height, outside } = this;
    const rows = height - 1;
    for (let pivots = 0; pivots < 4 * outside.length; pivots++) {
      let [entering, lowest] = [-1, -precision];
      for (let column = 1; column < outside.length; column++) {
        if (tableau[column * height + rows] >= lowest) continue;
        entering = column;
        lowest = tableau[column * height + rows];
      }
      if (entering < 0 || !this.pivot(entering)) break;
    }
    for (let column = outside.length - 1; column > 0; column--) {
      if (outside[column] < 0) continue;
      const last = outside.length - 1;
      for (let row = 0; row < height; row++)
        tableau[column * height + row] = tableau[last * height + row];
      outside[column] = outside[last];
      outside.pop();
    }
  }

  private pivot(entering: number): boolean {
    const { height, outside, basic } = this;
    const own = entering * height;
    let [leaving, step] = [-1, Infinity];
    for (let row = 0; row < height - 1; row++) {
      const entry = tableau[own + row];
      if (!(entry > TINY && tableau[row] < step * entry)) continue;
      leaving = row;
      step = Math.max(0, tableau[row]) / entry;
    }
    if (leaving < 0) return false;
    const pivot = tableau[own + leaving];
    for (let first = 0; first < outside.length * height; first += height) {
      const factor = tableau[first + leaving] / pivot;
      if (first === own || factor === 0) continue;
      for (let row = 0; row < height; row++) tableau[first + row] -= factor * tableau[own + row];
      tableau[first + leaving] = factor;
    }
    for (let row = 0; row < height; row++) tableau[own + row] /= -pivot;
    tableau[own + leaving] = 1 / pivot;
    const left = basic[leaving];
    basic[leaving] = outside[entering];
    outside[entering] = left;
    this.steps += outside.length * height;
    return true;
  }

  /** By case, what a unit of weight there is worth to the packing. */
  prices(): Float64Array {
    const { height, outside, cases, inverse } = this;
    const prices = new Float64Array(inverse.length);
    for (let column = 1; column < outside.length; column++) {
      const k = cases[-1 - outside[column]];
      prices[k] = Math.max(0, tableau[(column + 1) * height - 1]) * inverse[k];
    }
    return prices;
  }

  forEachInBasis(visit: (variable: number, value: number) => void): void {
    for (let row = 0; row < this.basic.length; row++)
      if (this.basic[row] >= 0 && tableau[row] > TINY) visit(this.basic[row], tableau[row]);
  }
}

/** Of the first `count` useful columns, at most `most` that gain more than `precision`. */
function mostGainful(
  dips: Float64Array,
  charges: ArrayLike<number> | undefined,
  count: number,
  most: number,
  precision: number,
): number[] {
  const [columns, gains]: number[][] = [[], []];
  for (let k = 0, least = precision; k < count; k++) {
    const column = useful[k];
    const gain = -(dips[column] + (charges ? charges[column] : 0)) * rooms[column];
    if (gain <= least) continue;
    let place = Math.min(columns.length, most - 1);
    for (; place > 0 && gains[place - 1] < gain; place--) {
      gains[place] = gains[place - 1];
      columns[place] = columns[place - 1];
    }
    gains[place] = gain;
    columns[place] = column;
    if (columns.length === most) least = gains[most - 1];
  }
  return columns;
}

function roomOf(known: Float64Array, inverse: Float64Array): number {
  let peak = 0;
  for (let k = 0; k < known.length; k++)
    if (known[k] * inverse[k] > peak) peak = known[k] * inverse[k];
  return 1 / peak;
}

/** How many columns are generated at once, and how many times, with few weights and with many. */
const GENERATIONS = { few: { columns: 4, times: 12 }, many: { columns: 10, times: 4 } };
const FEW_WEIGHTS = 8;

/** It begins with the columns in `before`, and stops once a generation gains less than `precision`. */
export function mixtureOf(
  belief: Float64Array,
  { shelf, beliefAt, dips }: Hull,
  before: number[],
  precision: number,
  enough: number,
  meter: Meter,
): Mixture {
  const size = belief.length;
  const mixture: Mixture = { columns: [], shares: [], corners: belief };
  if (shelf.count === 0) return mixture;
  const cases: number[] = [];
  const inverse = new Float64Array(size);
  for (let k = 0; k < size; k++) {
    inverse[k] = 1 / (belief[k] + NO_WEIGHT);
    if (belief[k] > 0) cases.push(k);
  }
  if (rooms.length < shelf.count) {
    rooms = new Float64Array(2 * shelf.count);
    useful = new Int32Array(2 * shelf.count);
  }
  // A known belief with any weight outside these cases does not fit. With few, it is quicker to see that apart.
  const isSparse = 3 * cases.length < size;
  const [marks, factors] = isSparse
    ? [new Float64Array(size), new Float64Array(size)]
    : [undefined, inverse];
  if (marks)
    for (const k of cases) {
      marks[k] = 1;
      factors[k] = inverse[k];
    }
  const inside = marks && shelf.products(marks);
  if (inside) for (let column = 0; column < shelf.count; column++) rooms[column] = inside[column];
  const peaks = shelf.peaks(factors);
  let count = 0;
  for (let column = 0; column < shelf.count; column++) {
    if (inside && rooms[column] < 1 - 1e-6) continue;
    if (!(peaks[column] * LEAST_ROOM < 1 && dips[column] < -precision * peaks[column])) continue;
    rooms[column] = 1 / peaks[column];
    useful[count++] = column;
  }
  meter.work += 300 + 3 * (size + shelf.count);
  if (count === 0) return mixture;

  const { columns, times } = GENERATIONS[cases.length <= FEW_WEIGHTS ? "few" : "many"];
  const packing = new Packing(cases, inverse, before.length + columns * times);
  let offered =
    before.length > 0 ? before : mostGainful(dips, undefined, count, columns, precision);
  for (let generation = 1; offered.length > 0; generation++) {
    const { cost } = packing;
    for (const column of offered) {
      rooms[column] = roomOf(beliefAt(column), inverse);
      packing.offer(column, beliefAt(column), rooms[column], dips[column]);
    }
    packing.solve(precision / 4);
    meter.work += 2 * (count + offered.length * size);
    const isDone =
      offered !== before &&
      (offered.length === count || cost - packing.cost < Math.max(precision, enough));
    if (isDone || generation === times) break;
    offered = mostGainful(dips, shelf.products(packing.prices()), count, columns, precision);
  }
  meter.work += 1.5 * packing.steps;

  const packed = new Float64Array(size);
  packing.forEachInBasis((column, value) => {
    const [share, known] = [value * rooms[column], beliefAt(column)];
    if (share < TINY) return;
    mixture.columns.push(column);
    mixture.shares.push(share);
    for (const k of cases) packed[k] += share * known[k];
  });
  let excess = 1;
  for (const k of cases) excess = Math.max(excess, packed[k] * inverse[k]);
  for (const k of cases) {
    const left = belief[k] - packed[k] / excess;
    packed[k] = left > 4 * Number.EPSILON * belief[k] ? left : 0;
  }
  return { ...mixture, shares: mixture.shares.map((share) => share / excess), corners: packed };
}
