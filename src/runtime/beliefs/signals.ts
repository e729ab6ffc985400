// What can be seen after one step, and what each signal does to a belief. That is a product of sparse
// matrices, one from each level, so that hidden states can be summed out a few at a time.
import { Entries } from "../mdp/row.js";

/** Some sparse matrices. Number `k` has the entries from `start[k]` up to `start[k + 1]`. */
export interface Level {
  count: number;
  /** The length of the vectors that it gives. */
  width: number;
  start: Int32Array;
  from: Int32Array;
  to: Int32Array;
  chance: Float64Array;
}

/** Takes the entries of a level in any order. */
export class LevelBuilder {
  private readonly matrix: number[] = [];
  private readonly from: number[] = [];
  private readonly to: number[] = [];
  private readonly chance: number[] = [];

  add(matrix: number, from: number, to: number, chance: number): void {
    this.matrix.push(matrix);
    this.from.push(from);
    this.to.push(to);
    this.chance.push(chance);
  }

  finish(count: number, width: number): Level {
    const { matrix } = this;
    const { length } = matrix;
    // A typed array takes some hundred bytes of its own, and a model may have very many small levels.
    const buffer = new ArrayBuffer(16 * length + 4 * (count + 1));
    const chance = new Float64Array(buffer, 0, length);
    const from = new Int32Array(buffer, 8 * length, length);
    const to = new Int32Array(buffer, 12 * length, length);
    const start = new Int32Array(buffer, 16 * length, count + 1);
    for (let k = 0; k < length; k++) start[matrix[k] + 1]++;
    for (let k = 0; k < count; k++) start[k + 1] += start[k];
    const filled = start.slice();
    for (let k = 0; k < length; k++) {
      const place = filled[matrix[k]]++;
      from[place] = this.from[k];
      to[place] = this.to[k];
      chance[place] = this.chance[k];
    }
    return { count, width, start, from, to, chance };
  }
}

/** Writes the belief after one matrix, not normalised, and gives its sum. */
export function afterSignal(
  { start, from, to, chance }: Level,
  signal: number,
  belief: Float64Array,
  after: Float64Array,
  isClear = false,
): number {
  if (after.length <= 32) for (let k = 0; k < after.length; k++) after[k] = 0;
  else if (!isClear) after.fill(0);
  let total = 0;
  for (let k = start[signal], end = start[signal + 1]; k < end; k++) {
    const weight = belief[from[k]] * chance[k];
    after[to[k]] += weight;
    total += weight;
  }
  return total;
}

const rooms = new Map<number, Float64Array[]>();

/** Working room for the level at this depth. */
function roomFor(depth: number, width: number): Float64Array {
  if (!rooms.has(width)) rooms.set(width, []);
  return (rooms.get(width)![depth] ??= new Float64Array(width));
}

/** A signal is one matrix of each level, the first level changing slowest. */
export class Signals {
  readonly count: number;
  /** About the multiply-adds of following every signal from one belief. */
  readonly cost: number;
  /** The same for going back from every signal, one at a time. */
  readonly backCost: number;
  /** By signal, the number of its visible states' combination, once a caller has worked that out. */
  combinations?: number[];
  private multiplied?: Level;
  private moving?: Signals;
  private isSpreading?: boolean;

  /**
   * `values` holds, signal by signal, those of the seen quantities; for a continuous observation, its
   * cell. `durations` are means over all cases, and are there only if the signals decide the duration.
   */
  constructor(
    readonly levels: Level[],
    private readonly values: Float64Array,
    readonly durations?: number[],
    /** So many of the last levels only read the next hidden states. */
    private readonly readings = 0,
  ) {
    let [count, cost] = [1, 0];
    for (const level of levels) {
      cost +=
        count * (level.chance.length + level.count * Math.min(level.width, 32 + level.width / 8));
      count *= level.count;
    }
    [this.count, this.cost] = [count, cost];
    this.backCost = levels.reduce(
      (sum, level) => sum + count * (level.chance.length / level.count + level.width),
      0,
    );
  }

  /** Of the seen quantity at this position. */
  value(signal: number, position: number): number {
    return this.values[signal * (this.values.length / this.count) + position];
  }

  /** Visits the signals that can follow. The belief after each is not normalised, and is soon written over. */
  forEach(
    belief: Float64Array,
    visit: (signal: number, after: Float64Array, total: number) => void,
    depth = 0,
    before = 0,
  ): void {
    const level = this.levels[depth];
    const after = roomFor(depth, level.width);
    for (let own = 0, total = 1; own < level.count; own++) {
      total = afterSignal(level, own, belief, after, total === 0);
      if (!(total > 0)) continue;
      const signal = before * level.count + own;
      if (depth + 1 < this.levels.length) this.forEach(after, visit, depth + 1, signal);
      else visit(signal, after, total);
    }
  }

  /** The belief after a signal that can follow, as a new array. */
  posterior(signal: number, belief: Float64Array): Float64Array {
    let [stride, total] = [this.count, 1];
    this.levels.forEach((level, depth) => {
      const after = roomFor(depth, level.width);
      stride /= level.count;
      total = afterSignal(level, Math.floor(signal / stride) % level.count, belief, after);
      belief = after;
    });
    const posterior = new Float64Array(belief.length);
    for (let k = 0; k < belief.length; k++) posterior[k] = belief[k] / total;
    return posterior;
  }

  /** Adds to `out`, in each case, `weight` times the chance of the signal times the mean of `values` after it. */
  back(signal: number, values: Float64Array, weight: number, out: Float64Array): void {
    const { levels } = this;
    for (let depth = levels.length - 1; depth >= 0; depth--) {
      const { count, start, from, to, chance } = levels[depth];
      const own = signal % count;
      const sums = depth > 0 ? roomFor(depth - 1, levels[depth - 1].width).fill(0) : out;
      const factor = depth > 0 ? 1 : weight;
      for (let k = start[own], end = start[own + 1]; k < end; k++)
        sums[from[k]] += factor * chance[k] * values[to[k]];
      signal = (signal - own) / count;
      values = sums;
    }
  }

  /** The same for all signals together, which goes through each level once for all that follow it. */
  backAll(
    valuesAfter: (signal: number) => Float64Array | undefined,
    weight: number,
    out: Float64Array,
    depth = 0,
    before = 0,
  ): void {
    const { count, width, start, from, to, chance } = this.levels[depth];
    const sums = depth + 1 < this.levels.length ? roomFor(depth, width) : undefined;
    for (let own = 0, signal = before * count; own < count; own++, signal++) {
      if (sums) this.backAll(valuesAfter, 1, sums.fill(0), depth + 1, signal);
      const values = sums ?? valuesAfter(signal);
      if (!values) continue;
      for (let k = start[own], end = start[own + 1]; k < end; k++)
        out[from[k]] += weight * chance[k] * values[to[k]];
    }
  }

  /** Without the levels that only read. Each of its signals stands for a run of these, and has no values. */
  get unread(): Signals {
    if (this.readings === 0) return this;
    return (this.moving ??= new Signals(this.levels.slice(0, -this.readings), new Float64Array(0)));
  }

  /** Whether some case can lead to several with the same signal. */
  get spreads(): boolean {
    const [{ start, from, count }] = this.levels;
    const repeats = (signal: number): boolean =>
      new Set(from.subarray(start[signal], start[signal + 1])).size <
      start[signal + 1] - start[signal];
    return (this.isSpreading ??=
      this.levels.length > 1 || Array.from({ length: count }, (_, k) => k).some(repeats));
  }

  /** The levels multiplied out: one matrix for each signal. */
  get flat(): Level {
    return (this.multiplied ??= this.levels.reduce(productOf));
  }
}

/** For each number below `count`, the entries of one matrix that are from it. */
function entriesByFrom({ start, from }: Level, matrix: number, count: number): number[][] {
  const lists = Array.from({ length: count }, (): number[] => []);
  for (let k = start[matrix]; k < start[matrix + 1]; k++) lists[from[k]].push(k);
  return lists;
}

function productOf(first: Level, second: Level): Level {
  const builder = new LevelBuilder();
  const row = new Entries(second.width);
  const sources = first.from.reduce((most, from) => Math.max(most, from + 1), 0);
  const onwards = Array.from({ length: second.count }, (_, matrix) =>
    entriesByFrom(second, matrix, first.width),
  );
  for (let matrix = 0; matrix < first.count; matrix++)
    entriesByFrom(first, matrix, sources).forEach((entries, from) =>
      onwards.forEach((lists, later) => {
        row.clear();
        for (const k of entries)
          for (const j of lists[first.to[k]])
            row.put(second.to[j], first.chance[k] * second.chance[j]);
        for (let k = 0; k < row.count; k++)
          builder.add(matrix * second.count + later, from, row.index[k], row.weight[k]);
      }),
    );
  return builder.finish(first.count * second.count, second.width);
}
