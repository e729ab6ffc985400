import { near } from "./scalar.js";

/** Evenly spaced numbers, or a list. */
export type Members = { low: number; high: number; count: number } | number[];

const LARGEST_LISTED = 1e7;
/** A list this short is quicker read through than searched. */
const FEW = 16;

/** A finite set of numbers in declared order. Labels and booleans are held as their codes. */
export class MemberSet {
  readonly size: number;
  readonly low: number;
  readonly high: number;
  /** Whether every member is a whole number. */
  readonly whole: boolean;
  /** The spacing of an evenly spaced set; 0 for a list. */
  readonly step: number = 0;
  /** For a list, its positions in increasing order of their members. */
  private readonly ranked: number[] = [];
  /** Whether it counts upwards in ones, as labels and most ranges do. */
  private readonly isRun: boolean;
  private materialised?: Float64Array;

  constructor(readonly members: Members) {
    if (Array.isArray(members)) {
      this.size = members.length;
      this.ranked = members.map((_, k) => k).sort((a, b) => members[a] - members[b]);
      this.low = members[this.ranked[0]];
      this.high = members[this.ranked[this.size - 1]];
      this.whole = members.every(Number.isInteger);
      this.isRun = this.whole && members.every((member, k) => member === members[0] + k);
    } else {
      ({ low: this.low, high: this.high, count: this.size } = members);
      this.step = this.size > 1 ? (this.high - this.low) / (this.size - 1) : 1;
      this.whole = Number.isInteger(this.low) && Number.isInteger(this.step);
      this.isRun = this.whole && this.step === 1;
    }
  }

  /** Built on first use, so that a set too large to solve can still be measured. */
  get values(): Float64Array {
    return (this.materialised ??= Float64Array.from({ length: this.size }, (_, k) => this.at(k)));
  }

  /** As `at`, but quick when called often; NaN for no position, or one past the last member. */
  valueAt(position: number): number {
    if (!(position < this.size)) return NaN;
    if (this.isRun) return this.low + position;
    if (this.step !== 0 && this.whole) return this.low + position * this.step;
    return this.size > LARGEST_LISTED ? this.at(position) : this.values[position];
  }

  at(position: number): number {
    if (Array.isArray(this.members)) return this.members[position];
    if (position === this.size - 1) return this.high;
    const value = this.low + position * this.step;
    if (this.whole || position === 0) return value;
    // 3 * 0.05 is not the float nearest 0.15, but lies within rounding error of it.
    const scale = Math.max(Math.abs(this.low), Math.abs(this.high));
    const decimals = Math.min(100, Math.max(0, 11 - Math.floor(Math.log10(scale))));
    const decimal = Number(value.toFixed(decimals)) + 0;
    return Math.abs(decimal - value) <= 4 * Number.EPSILON * scale ? decimal : value;
  }

  /** The position of the member equal to `x`; NaN if there is none. */
  position(x: number): number {
    const offset = (x - this.low) | 0;
    return this.isRun && this.low + offset === x && offset >= 0 && offset < this.size
      ? offset
      : this.searched(x);
  }

  private searched(x: number): number {
    const listed = this.step === 0 && this.size <= FEW ? (this.members as number[]).indexOf(x) : -1;
    if (listed >= 0) return listed;
    const nearest = this.nearest(x);
    return near(this.valueAt(nearest), x) ? nearest : NaN;
  }

  contains(x: number): number {
    return Number.isNaN(x) ? NaN : +(this.position(x) >= 0);
  }

  /** The position of the member closest to `x`. */
  nearest(x: number): number {
    if (this.step !== 0) {
      const position = Math.floor((x - this.low) / this.step + 0.5);
      return position > 0 ? Math.min(position, this.size - 1) : 0;
    }
    const rank = this.cell(x);
    const [below, above] = [this.ranked[rank], this.ranked[Math.min(rank + 1, this.size - 1)]];
    return x - this.values[below] < this.values[above] - x ? below : above;
  }

  /** The rank of the member that starts the interval holding `x`, the end intervals reaching on. */
  cell(x: number): number {
    let last = this.size - 2;
    if (this.step !== 0) return Math.max(0, Math.min(last, Math.floor((x - this.low) / this.step)));
    const { values, ranked } = this;
    let first = 0;
    while (first < last) {
      const middle = (first + last + 1) >> 1;
      if (values[ranked[middle]] <= x) first = middle;
      else last = middle - 1;
    }
    return first;
  }

  /** How far `x` lies along a cell of a grid, which is the interpolation weight of the cell's upper end. */
  share(cell: number, x: number): number {
    const below = this.valueAt(cell);
    return (x - below) / (this.valueAt(cell + 1) - below);
  }

  /** Its members with one more in the middle of every gap. */
  halved(): Members {
    const { members } = this;
    if (!Array.isArray(members)) return { ...members, count: 2 * members.count - 1 };
    return members.flatMap((point, k) => (k > 0 ? [(members[k - 1] + point) / 2, point] : [point]));
  }

  /** The nearest number to `x` that is within the ends. */
  held(x: number): number {
    return Math.min(Math.max(x, this.low), this.high);
  }
}

/** The ends, and the multiples of a round step between them that leave about so many gaps. */
export function roundMembers(low: number, high: number, gaps: number): Members {
  if (low === high) return [low];
  const wanted = (high - low) / gaps;
  const unit = 10 ** Math.floor(Math.log10(wanted));
  const distance = (step: number): number => Math.abs(Math.log(step / wanted));
  const step = [1, 2, 2.5, 5, 10]
    .map((factor) => factor * unit)
    .reduce((best, other) => (distance(other) < distance(best) ? other : best));
  const isRound = (x: number): boolean => near(x / step, Math.round(x / step));
  if (isRound(low) && isRound(high))
    return { low, high, count: Math.round((high - low) / step) + 1 };
  // A multiple right beside an end would add a gap of no use.
  const [first, last] = [Math.ceil(low / step + 0.25), Math.floor(high / step - 0.25)];
  const between = Array.from({ length: last - first + 1 }, (_, k) =>
    Number(((first + k) * step).toPrecision(14)),
  );
  return [low, ...between, high];
}
