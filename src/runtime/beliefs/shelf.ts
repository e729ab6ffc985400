// Many vectors of one length, laid out so that one more can be multiplied with all of them at once.
// They stand side by side in blocks, case by case, so a case without weight costs nothing.
import { assemble } from "../context/wasm.js";

export interface Shelf {
  readonly count: number;
  add(values: Float64Array): void;
  clear(): void;
  /** By vector, its product with the weights. The result is soon written over. */
  products(weights: Float64Array): Float64Array | Float32Array;
  /** By vector, its greatest entry times that case's factor. Neither may be negative. */
  peaks(factors: Float64Array): Float64Array | Float32Array;
}

/** Makes shelves, and counts the nanoseconds that their work should take. */
export interface Shelving {
  shelf(): Shelf;
  readonly meter: Meter;
}

export interface Meter {
  work: number;
}

/** In nanoseconds, for each entry that is multiplied, as timed on Hallway. */
const RATES = { exact: 0.7, quick: 0.12 };
const LANES = { exact: 4, quick: 16 };

let results = new Float64Array(64);
let support = new Int32Array(64);

class ExactShelf implements Shelf {
  count = 0;
  private data: Float64Array;

  constructor(
    private readonly size: number,
    private readonly meter: Meter,
  ) {
    this.data = new Float64Array(LANES.exact * size);
    if (support.length < size) support = new Int32Array(size);
  }

  add(values: Float64Array): void {
    const { size } = this;
    if (this.count * size === this.data.length) {
      const larger = new Float64Array(2 * this.data.length);
      larger.set(this.data);
      this.data = larger;
    }
    const lane = this.count % LANES.exact;
    const first = (this.count++ - lane) * size + lane;
    for (let k = 0; k < size; k++) this.data[first + LANES.exact * k] = values[k];
    if (results.length < this.count + LANES.exact) results = new Float64Array(2 * results.length);
  }

  clear(): void {
    this.count = 0;
  }

  products(weights: Float64Array): Float64Array {
    const { data, size, count } = this;
    let cases = 0;
    for (let k = 0; k < size; k++) if (weights[k] !== 0) support[cases++] = k;
    for (let first = 0; first < count; first += LANES.exact) {
      let [a, b, c, d] = [0, 0, 0, 0];
      for (let j = 0; j < cases; j++) {
        const weight = weights[support[j]];
        const at = first * size + LANES.exact * support[j];
        a += weight * data[at];
        b += weight * data[at + 1];
        c += weight * data[at + 2];
        d += weight * data[at + 3];
      }
      results[first] = a;
      results[first + 1] = b;
      results[first + 2] = c;
      results[first + 3] = d;
    }
    this.meter.work += size + count * (1 + RATES.exact * cases);
    return results;
  }

  peaks(factors: Float64Array): Float64Array {
    const { data, size, count } = this;
    for (let vector = 0; vector < count; vector++) {
      const lane = vector % LANES.exact;
      let peak = 0;
      for (let k = 0, at = (vector - lane) * size + lane; k < size; k++, at += LANES.exact)
        if (factors[k] * data[at] > peak) peak = factors[k] * data[at];
      results[vector] = peak;
    }
    this.meter.work += 2 * count * size;
    return results;
  }
}

export function exactShelving(size: number, meter: Meter): Shelving {
  return { meter, shelf: () => new ExactShelf(size, meter) };
}

/** For one block, folds the entries of the cases in a list, each times its weight, with `fold`. */
function kernelText(name: string, fold: string): string {
  const lanes = [0, 1, 2, 3];
  const step = (k: number): string =>
    `(local.set $s${k} (${fold} (local.get $s${k})
      (f32x4.mul (local.get $weight) (v128.load offset=${16 * k} (local.get $at)))))`;
  return `(func (export "${name}") (param $block i32) (param $end i32) (param $out i32)
    (local $next i32) (local $at i32) (local $weight v128) ${lanes.map((k) => `(local $s${k} v128)`).join(" ")}
    (if (local.get $end) (then (loop
      (local.set $at (i32.add (local.get $block) (i32.load (local.get $next))))
      (local.set $weight (v128.load32_splat offset=4 (local.get $next)))
      ${lanes.map(step).join("\n")}
      (br_if 0 (i32.lt_u (local.tee $next (i32.add (local.get $next) (i32.const 8))) (local.get $end))))))
    ${lanes.map((k) => `(v128.store offset=${16 * k} (local.get $out) (local.get $s${k}))`).join("\n")})`;
}

let compiled: Promise<WebAssembly.Module> | undefined;

export function shelfKernels(): Promise<WebAssembly.Module> {
  return (compiled ??= assemble(`(module (import "shelves" "memory" (memory 1))
    ${kernelText("products", "f32x4.add")}
    ${kernelText("peaks", "f32x4.pmax")})`));
}

type Kernel = (block: number, end: number, out: number) => void;

/** Numbers outside these sizes would overflow in single precision, or be slow to multiply. */
const SINGLE = { least: 1e-18, most: 1e18 };
const MOST_ON_SHELF = 2 ** 20;
const PAGE = 2 ** 16;

function single(value: number): number {
  return Math.abs(value) < SINGLE.least ? 0 : Math.max(-SINGLE.most, Math.min(SINGLE.most, value));
}

/** Shelves in single precision, for SIMD. Its memory has the list of cases, the results, and then the blocks. */
export class QuickShelving implements Shelving {
  private readonly memory: WebAssembly.Memory;
  private readonly kernels: Record<"products" | "peaks", Kernel>;
  private floats!: Float32Array;
  private words!: Int32Array;
  private results!: Float32Array;
  private readonly resultsAt: number;
  private end: number;
  private readonly free: number[] = [];

  constructor(
    readonly module: WebAssembly.Module,
    private readonly size: number,
    readonly meter: Meter,
  ) {
    this.resultsAt = 64 * Math.ceil(size / 8);
    this.end = this.resultsAt + 4 * MOST_ON_SHELF;
    this.memory = new WebAssembly.Memory({ initial: Math.ceil(this.end / PAGE) });
    const { exports } = new WebAssembly.Instance(module, { shelves: { memory: this.memory } });
    this.kernels = exports as typeof this.kernels;
    this.look();
  }

  private look(): void {
    const { buffer } = this.memory;
    this.floats = new Float32Array(buffer);
    this.words = new Int32Array(buffer);
    this.results = new Float32Array(buffer, this.resultsAt, MOST_ON_SHELF);
  }

  private block(): number {
    const address = this.end;
    this.end += 4 * LANES.quick * this.size;
    const { byteLength } = this.floats;
    if (this.end > byteLength) {
      this.memory.grow(Math.ceil((this.end - byteLength + Math.min(byteLength, 2 ** 26)) / PAGE));
      this.look();
    }
    return address;
  }

  private scan(
    kernel: Kernel,
    blocks: number[],
    count: number,
    weights: Float64Array,
  ): Float32Array {
    const { floats, words, size, resultsAt } = this;
    let listed = 0;
    for (let k = 0; k < size; k++) {
      if (weights[k] === 0) continue;
      words[listed++] = 4 * LANES.quick * k;
      floats[listed++] = single(weights[k]);
    }
    for (let block = 0; block * LANES.quick < count; block++)
      kernel(blocks[block], 4 * listed, resultsAt + 4 * LANES.quick * block);
    this.meter.work += 2 * size + count * (1.5 + (RATES.quick * listed) / 2);
    return this.results;
  }

  shelf(): Shelf {
    const blocks: number[] = [];
    const shelf = {
      count: 0,
      add: (values: Float64Array): void => {
        const address = (blocks[Math.floor(shelf.count / LANES.quick)] ??=
          this.free.pop() ?? this.block());
        const first = address / 4 + (shelf.count++ % LANES.quick);
        for (let k = 0; k < values.length; k++)
          this.floats[first + LANES.quick * k] = single(values[k]);
      },
      clear: (): void => {
        shelf.count = 0;
        for (const block of blocks.splice(0)) this.free.push(block);
      },
      products: (weights: Float64Array) =>
        this.scan(this.kernels.products, blocks, shelf.count, weights),
      peaks: (factors: Float64Array) => this.scan(this.kernels.peaks, blocks, shelf.count, factors),
    };
    return shelf;
  }
}

/** The position of the vector whose product with the weights is greatest. There must be one. */
export function bestOn(shelf: Shelf, weights: Float64Array): number {
  const { count } = shelf;
  if (count === 1) return 0;
  const products = shelf.products(weights);
  let best = 0;
  for (let k = 1, most = products[0]; k < count; k++)
    if (products[k] > most) {
      most = products[k];
      best = k;
    }
  return best;
}
