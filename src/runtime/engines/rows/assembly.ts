// Joins batches, in the order of their states, into the rows of a whole model.
import { enlarged } from "../../context/arrays.js";
import { CHANNEL } from "../../mdp/definition.js";
import type { StateSpace } from "../../mdp/state-space.js";
import { refuseSize } from "../../mdp/too-large.js";
import { Arena } from "../factored/arena.js";
import { RowStore } from "../row-store.js";
import type { SparseEstimate } from "../size.js";
import type { SparseMdp } from "../sparse-mdp.js";
import { type Batch, channelsOf, NO_KEY } from "./batch.js";

const MOST_INDICES = 2 ** 31 - 2 ** 26;
/** Room is reserved for this many times what a sample led us to expect. What is never written costs no memory. */
const HEADROOM = 1.5;
/** With fewer pairs and entries than this, sweeps are over before a kernel could be made. */
const WORTH_AN_ARENA = 3e5;

export interface Room {
  memory: number;
  /** The most that an arena may hold; 0 for none. */
  arena: number;
}

export class Assembly {
  private readonly arena?: Arena;
  private readonly channels: number[];
  private readonly rows: RowStore;
  private readonly pairStart: Int32Array;
  private decision: Int32Array;
  private row: Int32Array;
  private rewards: Float64Array[];
  private readonly stops = { states: [] as number[], values: [] as number[] };
  private readonly rowByKey: Int32Array;
  /** By row of the present batch, its number in the whole. */
  private numbers = new Int32Array(64);
  private states = 0;

  /** Unless it `looksUp`, rows are kept as they come, since finding an equal one would cost more than it saves. */
  constructor(
    private readonly space: StateSpace,
    expected: SparseEstimate,
    private readonly room: Room,
    private readonly looksUp: boolean,
  ) {
    const { program, size } = space;
    this.channels = channelsOf(program);
    const roomFor = (count: number): number =>
      Math.ceil(Math.min(HEADROOM * count + 64, room.memory / 32, MOST_INDICES));
    const pairs = roomFor(expected.pairs);
    const entries = roomFor(looksUp ? expected.entries : expected.allEntries);
    const bytes = 4 * size + (12 + 8 * this.channels.length) * pairs + 12 * entries;
    // The rest of the arena is left for the solvers' vectors.
    const isInArena =
      expected.pairs + expected.entries > WORTH_AN_ARENA && bytes < 0.75 * room.arena;
    const arena = (this.arena = isInArena ? new Arena(room.arena) : undefined);
    const words = (length: number): Int32Array =>
      arena?.words(arena.reserve(4 * length), length) ?? new Int32Array(length);
    const floats = (length: number): Float64Array =>
      arena?.floats(arena.reserve(8 * length), length) ?? new Float64Array(length);
    this.pairStart = words(size + 2);
    [this.decision, this.row] = [words(pairs), words(pairs)];
    this.rewards = this.channels.map(() => floats(pairs));
    this.rows = new RowStore(words(pairs + 1), words(entries), floats(entries));
    this.rowByKey = new Int32Array(program.plan.rowKeys).fill(-1);
  }

  private addRows(batch: Batch): Int32Array {
    const { rows, rowByKey } = this;
    const { rowKey, rows: count } = batch;
    const numbers = (this.numbers = enlarged(this.numbers, count));
    if (!this.looksUp) {
      for (let row = 0; row < count; row++) numbers[row] = rows.count + row;
      rows.appendAll(batch);
      return numbers;
    }
    for (let row = 0; row < count; row++) {
      const key = rowKey[row];
      const known = key === NO_KEY ? -1 : rowByKey[key];
      numbers[row] = known >= 0 ? known : rows.addFrom(batch, row);
      if (key !== NO_KEY) rowByKey[key] = numbers[row];
    }
    return numbers;
  }

  private addPairs(batch: Batch, numbers: Int32Array): void {
    const { rowByKey } = this;
    const first = this.pairStart[this.states];
    const { pairs: count, decision: decisions, row: rows } = batch;
    const decision = (this.decision = enlarged(this.decision, first + count));
    const row = (this.row = enlarged(this.row, first + count));
    for (let pair = 0; pair < count; pair++) {
      decision[first + pair] = decisions[pair];
      row[first + pair] = rows[pair] < 0 ? rowByKey[~rows[pair]] : numbers[rows[pair]];
    }
    batch.rewards.forEach((own, k) => {
      this.rewards[k] = enlarged(this.rewards[k], first + count);
      this.rewards[k].set(own.subarray(0, count), first);
    });
  }

  private addStates({ states: count, pairStart: starts, terminal }: Batch): void {
    const { pairStart, stops, states } = this;
    for (let k = 0; k < count; k++) {
      pairStart[states + k + 1] = pairStart[states] + starts[k + 1];
      if (starts[k + 1] > starts[k]) continue;
      stops.states.push(states + k);
      stops.values.push(terminal[k]);
    }
    this.states += count;
  }

  add(batch: Batch): void {
    const { space, rows, room } = this;
    this.addPairs(batch, this.addRows(batch));
    this.addStates(batch);
    const pairs = this.pairStart[this.states];
    const bytes = (8 + 8 * this.channels.length) * pairs + rows.bytes;
    if (bytes > room.memory || Math.max(pairs, rows.entryCount) > MOST_INDICES)
      refuseSize(space.program, (bytes * space.size) / this.states, room.memory);
  }

  /** An array that has outgrown its place in the arena gets a new one, since only there can kernels sweep it. */
  private housed<T extends Int32Array | Float64Array>(array: T, length: number): T {
    const { arena } = this;
    const bytes = array.BYTES_PER_ELEMENT * length;
    if (!arena || arena.holds(array) || !arena.fits(bytes)) return array;
    const address = arena.reserve(bytes);
    const moved =
      array instanceof Int32Array ? arena.words(address, length) : arena.floats(address, length);
    moved.set(array.subarray(0, length));
    return moved as T;
  }

  finish(): SparseMdp {
    const { space, rows, stops, pairStart, channels } = this;
    const { plan, discount } = space.program;
    const pairs = pairStart[space.size];
    const absorbs = plan.semiMarkov && discount < 1;
    const size = space.size + Number(absorbs);
    if (absorbs) {
      pairStart[size] = pairs;
      stops.states.push(space.size);
      stops.values.push(0);
    }
    const rewards = this.rewards.map((own) => this.housed(own, pairs).subarray(0, pairs));
    rows.start = this.housed(rows.start, rows.count + 1);
    rows.next = this.housed(rows.next, rows.entryCount);
    rows.probability = this.housed(rows.probability, rows.entryCount);
    return {
      size,
      pairStart: pairStart.subarray(0, size + 1),
      decision: this.housed(this.decision, pairs).subarray(0, pairs),
      row: this.housed(this.row, pairs).subarray(0, pairs),
      reward: rewards[0],
      duration: rewards[channels.indexOf(CHANNEL.duration)],
      divisor: rewards[channels.indexOf(CHANNEL.divisor)],
      limited: rewards.filter((_, k) => channels[k] >= CHANNEL.firstLimit),
      rows,
      longestRow: rows.longest,
      stops: { states: Int32Array.from(stops.states), values: Float64Array.from(stops.values) },
      arena: this.arena,
    };
  }
}
