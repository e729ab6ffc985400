// The rows of a few states, on their way from whoever works them out to whoever keeps them.
import { CHANNEL } from "../../mdp/definition.js";
import type { Program } from "../../mdp/program.js";

export interface Capacity {
  states: number;
  pairs: number;
  entries: number;
  channels: number;
}

export const NO_KEY = -1;
/** A batch with about this many entries stays in the processor's cache, and takes far longer to fill than to hand over. */
const USUAL = { entries: 2 ** 14, mostStates: 2048 };

export function statesInBatch(entriesOfState: number): number {
  return Math.min(Math.ceil(USUAL.entries / entriesOfState), USUAL.mostStates);
}

/** The `CHANNEL`s that explicit rows hold for this model. */
export function channelsOf({ plan, criterion, definition, equations }: Program): number[] {
  const isRatio =
    criterion === "average" && (plan.semiMarkov || definition.objective?.per !== undefined);
  return [
    CHANNEL.objective,
    ...(plan.semiMarkov ? [CHANNEL.duration] : []),
    ...(isRatio ? [CHANNEL.divisor] : []),
    ...(equations.constraints ?? []).map((_, k) => CHANNEL.firstLimit + k),
  ];
}

/** Its arrays lie in one buffer, so that a kernel can write them and threads can share them. */
export class Batch {
  /** How many states and rows it holds. */
  readonly counts: Int32Array;
  /** By state. A state without pairs is a stop, and has a terminal reward. */
  readonly pairStart: Int32Array;
  readonly terminal: Float64Array;
  /** By pair. A negative row is the complement of its key, and came in this batch or an earlier one. */
  readonly decision: Int32Array;
  readonly row: Int32Array;
  readonly rewards: Float64Array[];
  /** By row. */
  readonly rowStart: Int32Array;
  readonly rowKey: Int32Array;
  /** By entry. States may be numbered beyond 32 bits while they are explored. */
  readonly next: Float64Array;
  readonly probability: Float64Array;

  static bytesFor({ states, pairs, entries, channels }: Capacity): number {
    return 8 * (8 + 2 * states + (2 + channels) * pairs + 2 * entries);
  }

  constructor(
    readonly capacity: Capacity,
    buffer: ArrayBufferLike = new ArrayBuffer(Batch.bytesFor(capacity)),
    at = 0,
  ) {
    const { states, pairs, entries, channels } = capacity;
    const take = (bytes: number): number => {
      const address = at;
      at += 8 * Math.ceil(bytes / 8);
      return address;
    };
    const words = (length: number): Int32Array => new Int32Array(buffer, take(4 * length), length);
    const floats = (length: number): Float64Array =>
      new Float64Array(buffer, take(8 * length), length);
    this.counts = words(2);
    [this.pairStart, this.terminal] = [words(states + 1), floats(states)];
    [this.decision, this.row] = [words(pairs), words(pairs)];
    this.rewards = Array.from({ length: channels }, () => floats(pairs));
    [this.rowStart, this.rowKey] = [words(pairs + 1), words(pairs)];
    [this.next, this.probability] = [floats(entries), floats(entries)];
  }

  get states(): number {
    return this.counts[0];
  }

  get pairs(): number {
    return this.pairStart[this.states];
  }

  get rows(): number {
    return this.counts[1];
  }

  get entries(): number {
    return this.rowStart[this.rows];
  }

  /** Takes the contents of another, and says whether they fit. */
  copy(other: Batch): boolean {
    const { states, pairs, rows, entries } = other;
    if (pairs > this.capacity.pairs || entries > this.capacity.entries) return false;
    this.counts.set(other.counts);
    this.pairStart.set(other.pairStart.subarray(0, states + 1));
    this.terminal.set(other.terminal.subarray(0, states));
    this.decision.set(other.decision.subarray(0, pairs));
    this.row.set(other.row.subarray(0, pairs));
    this.rewards.forEach((own, k) => own.set(other.rewards[k].subarray(0, pairs)));
    this.rowStart.set(other.rowStart.subarray(0, rows + 1));
    this.rowKey.set(other.rowKey.subarray(0, rows));
    this.next.set(other.next.subarray(0, entries));
    this.probability.set(other.probability.subarray(0, entries));
    return true;
  }
}
