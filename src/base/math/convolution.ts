// The joint distribution of some sums of independent parts, each of which adds whole numbers to them.
import { Tally } from "./tally.js";

/** Each outcome's terms, one for each sum, lie side by side. */
interface Part {
  terms: number[];
  probabilities: number[];
}

/** Outcomes whose terms are packed as the digits of one number, so that adding numbers adds them all. */
interface Packed {
  keys: Float64Array;
  probabilities: Float64Array;
  count: number;
}

function packedFor(count: number): Packed {
  return { keys: new Float64Array(count), probabilities: new Float64Array(count), count: 0 };
}

/** Room that all convolutions share, since each is worked out in one call. */
const scratch = { buffers: [packedFor(0), packedFor(0), packedFor(0)], places: new Int32Array(0) };

function bufferFor(number: number, count: number): Packed {
  if (scratch.buffers[number].keys.length < count) scratch.buffers[number] = packedFor(2 * count);
  return scratch.buffers[number];
}

/** Equal keys are found in a hash table of `2 ** bits` places. False if that gets half full. */
function convolveInto(out: Packed, a: Packed, b: Packed, bits: number): boolean {
  const mask = 2 ** bits - 1;
  if (scratch.places.length <= mask) scratch.places = new Int32Array(mask + 1);
  const places = scratch.places.fill(-1, 0, mask + 1);
  const { keys, probabilities } = out;
  const [ownKeys, ownProbabilities, ownCount] = [a.keys, a.probabilities, a.count];
  let count = 0;
  for (let j = 0; j < b.count; j++) {
    const shift = b.keys[j];
    const weight = b.probabilities[j];
    for (let i = 0; i < ownCount; i++) {
      const key = ownKeys[i] + shift;
      let slot = Math.imul((key | 0) ^ (key * 2 ** -32), 0x9e3779b1) >>> (32 - bits);
      let place = places[slot];
      while (place >= 0 && keys[place] !== key) {
        slot = (slot + 1) & mask;
        place = places[slot];
      }
      if (place >= 0) {
        probabilities[place] += ownProbabilities[i] * weight;
        continue;
      }
      if (2 * count > mask) return false;
      places[slot] = count;
      keys[count] = key;
      probabilities[count++] = ownProbabilities[i] * weight;
    }
  }
  out.count = count;
  return true;
}

/** Generated code adds each part's outcomes, finishes, and then reads the outcomes of the sums. */
export class Convolution {
  probabilities: ArrayLike<number> = [];
  private readonly parts: Part[] = [];
  /** The outcomes are either packed, or in `tuples`. */
  private keys: ArrayLike<number> = [];
  private tuples?: number[][];
  /** By sum: its least value, how many values it can take, and its value in the outcome last read. */
  private readonly lows: number[];
  private readonly radices: number[];
  private readonly sums: number[];

  constructor(private readonly width: number) {
    this.lows = new Array<number>(width).fill(0);
    this.radices = new Array<number>(width).fill(1);
    this.sums = new Array<number>(width).fill(0);
  }

  /** Parts come in order, from 0. */
  add(part: number, probability: number, terms: number[]): void {
    const own = (this.parts[part] ??= { terms: [], probabilities: [] });
    own.probabilities.push(probability);
    for (let j = 0; j < terms.length; j++) own.terms.push(terms[j]);
  }

  finish(): void {
    const lows = this.parts.map((part) => this.measure(part));
    const combinations = this.radices.reduce((product, radix) => product * radix, 1);
    // An undefined term fails this test too.
    if (combinations <= Number.MAX_SAFE_INTEGER) this.addPacked(lows);
    else this.addTuples();
  }

  /** The sums in one outcome. The next call overwrites them. */
  sumsAt(outcome: number): number[] {
    if (this.tuples) return this.tuples[outcome];
    const { sums, lows, radices } = this;
    let key = this.keys[outcome];
    for (let j = sums.length - 1; j >= 0; j--) {
      const rest = Math.floor(key / radices[j]);
      sums[j] = lows[j] + (key - rest * radices[j]);
      key = rest;
    }
    return sums;
  }

  /** Widens the sums' ranges by a part's, and gives its least terms. */
  private measure({ terms }: Part): number[] {
    const { width, lows, radices } = this;
    return lows.map((_, j) => {
      let [low, high] = [Infinity, -Infinity];
      for (let k = j; k < terms.length; k += width) {
        low = Math.min(low, terms[k]);
        high = Math.max(high, terms[k]);
      }
      lows[j] += low;
      radices[j] += high - low;
      return low;
    });
  }

  private packed({ terms, probabilities }: Part, lows: number[]): Packed {
    const { width, radices } = this;
    const own = bufferFor(2, probabilities.length);
    own.count = probabilities.length;
    for (let k = 0; k < own.count; k++) {
      let key = 0;
      for (let j = 0; j < width; j++) key = key * radices[j] + (terms[k * width + j] - lows[j]);
      own.keys[k] = key;
      own.probabilities[k] = probabilities[k];
    }
    return own;
  }

  private addPacked(lows: number[][]): void {
    let [turn, total] = [0, bufferFor(0, 1)];
    [total.keys[0], total.probabilities[0], total.count] = [0, 1, 1];
    this.parts.forEach((part, k) => {
      if (part.probabilities.length === 1 && part.probabilities[0] === 1) return;
      const own = this.packed(part, lows[k]);
      turn = 1 - turn;
      let bits = 35 - Math.clz32(total.count + own.count);
      while (!convolveInto(bufferFor(turn, 2 ** (bits - 1)), total, own, bits)) bits += 2;
      total = scratch.buffers[turn];
    });
    this.keys = total.keys.slice(0, total.count);
    this.probabilities = total.probabilities.slice(0, total.count);
  }

  private addTuples(): void {
    const { width } = this;
    let total = new Tally();
    total.add(1, new Array<number>(width).fill(0));
    for (const { terms, probabilities } of this.parts) {
      const before = total;
      total = new Tally();
      for (const [i, sums] of before.tuples.entries())
        for (const [k, probability] of probabilities.entries())
          total.add(
            before.probabilities[i] * probability,
            sums.map((sum, j) => sum + terms[k * width + j]),
          );
    }
    [this.tuples, this.probabilities] = [total.tuples, total.probabilities];
  }
}
