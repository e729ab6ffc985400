// Shelves in single precision, for SIMD. They only choose among vectors, and so put no bound at risk.
import { assemble } from "../context/wasm.js";
import type { Meter, Shelf, Shelving } from "./shelf.js";

/** The vectors in a block. */
const LANES = 16;
/** A shelf takes memory in chunks of blocks, each twice as long as the last, up to 2 to this power. */
const MOST_DOUBLINGS = 4;
/** In nanoseconds, for each vector and for each entry, as timed on Hallway. */
const WORK = { vector: 0.3, entry: 0.12 };
/** Numbers outside these sizes would overflow in single precision, or be slow to multiply. */
const SINGLE = { least: 1e-18, most: 1e18 };
const MOST_ON_SHELF = 2 ** 22;
const PAGE = 2 ** 16;

const get = (local: string): string => `(local.get $${local})`;
const advanced = (local: string, by: string): string =>
  `(local.tee $${local} (i32.add ${get(local)} ${by}))`;

/**
 * For each block, folds the entries of the cases that are listed at address 0, each as its offset and
 * its weight. `$listed` and `$end` are where that list and the results end.
 */
function scanText(name: string, fold: string): string {
  const sums = [0, 1, 2, 3];
  const each = (text: (sum: string, offset: number) => string): string =>
    sums.map((k) => text(`sum${k}`, 16 * k)).join("\n");
  return `(func (export "${name}")
    (param $block i32) (param $stride i32) (param $listed i32) (param $out i32) (param $end i32)
    (local $next i32) (local $at i32) (local $weight v128) ${each((sum) => `(local $${sum} v128)`)}
    (loop
      ${each((sum) => `(local.set $${sum} (v128.const i32x4 0 0 0 0))`)}
      (local.set $next (i32.const 0))
      (if ${get("listed")} (then (loop
        (local.set $at (i32.add ${get("block")} (i32.load ${get("next")})))
        (local.set $weight (v128.load32_splat offset=4 ${get("next")}))
        ${each((sum, offset) => `(local.set $${sum} (${fold} ${get(sum)} (f32x4.mul ${get("weight")} (v128.load offset=${offset} ${get("at")}))))`)}
        (br_if 0 (i32.lt_u ${advanced("next", "(i32.const 8)")} ${get("listed")})))))
      ${each((sum, offset) => `(v128.store offset=${offset} ${get("out")} ${get(sum)})`)}
      (drop ${advanced("block", get("stride"))})
      (br_if 0 (i32.lt_u ${advanced("out", `(i32.const ${4 * LANES})`)} ${get("end")}))))`;
}

/** Gives the position of the first of the greatest results, which are taken four at a time. */
const GREATEST = `(func (export "greatest") (param $first i32) (param $end i32) (result i32)
  (local $at i32) (local $most v128) (local $hits i32)
  (local.set $most (v128.load (local.tee $at ${get("first")})))
  (loop
    (local.set $most (f32x4.pmax ${get("most")} (v128.load ${get("at")})))
    (br_if 0 (i32.lt_u ${advanced("at", "(i32.const 16)")} ${get("end")})))
  ${["8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7", "4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11"]
    .map(
      (order) =>
        `(local.set $most (f32x4.pmax ${get("most")} (i8x16.shuffle ${order} ${get("most")} ${get("most")})))`,
    )
    .join("\n")}
  (local.set $at ${get("first")})
  (loop
    (if (local.tee $hits (i32x4.bitmask (f32x4.eq ${get("most")} (v128.load ${get("at")}))))
      (then (return (i32.add (i32.ctz ${get("hits")}) (i32.shr_u (i32.sub ${get("at")} ${get("first")}) (i32.const 2))))))
    (br_if 0 (i32.lt_u ${advanced("at", "(i32.const 16)")} ${get("end")})))
  (i32.const 0))`;

let compiled: Promise<WebAssembly.Module> | undefined;

export function shelfKernels(): Promise<WebAssembly.Module> {
  return (compiled ??= assemble(`(module (import "shelves" "memory" (memory 1))
    ${scanText("products", "f32x4.add")}
    ${scanText("peaks", "f32x4.pmax")}
    ${GREATEST})`));
}

type Scan = (block: number, stride: number, listed: number, out: number, end: number) => void;

interface ShelfKernels {
  products: Scan;
  peaks: Scan;
  greatest(first: number, end: number): number;
}

function single(value: number): number {
  const size = Math.abs(value);
  return size < SINGLE.least ? 0 : size > SINGLE.most ? Math.sign(value) * SINGLE.most : value;
}

const doublingsOf = (chunk: number): number => Math.min(chunk, MOST_DOUBLINGS);

/** Its memory has the list of cases, the results, and then the chunks. */
export class QuickShelving implements Shelving {
  readonly kernels: ShelfKernels;
  readonly resultsAt: number;
  /** The bytes of a block. */
  readonly stride: number;
  floats!: Float32Array;
  words!: Int32Array;
  results!: Float32Array;
  /** By their doublings, the chunks that no shelf has. */
  readonly free = Array.from({ length: MOST_DOUBLINGS + 1 }, (): number[] => []);
  private readonly memory: WebAssembly.Memory;
  private end: number;

  constructor(
    readonly module: WebAssembly.Module,
    size: number,
    readonly meter: Meter,
  ) {
    this.stride = 4 * LANES * size;
    this.resultsAt = 64 * Math.ceil(size / 8);
    this.end = this.resultsAt + 4 * MOST_ON_SHELF;
    this.memory = new WebAssembly.Memory({ initial: Math.ceil(this.end / PAGE) });
    const { exports } = new WebAssembly.Instance(module, { shelves: { memory: this.memory } });
    this.kernels = exports as unknown as ShelfKernels;
    this.look();
  }

  private look(): void {
    const { buffer } = this.memory;
    this.floats = new Float32Array(buffer);
    this.words = new Int32Array(buffer);
    this.results = new Float32Array(buffer, this.resultsAt, MOST_ON_SHELF);
  }

  chunk(doublings: number): number {
    const address = this.free[doublings].pop() ?? this.end;
    if (address === this.end) this.end += this.stride << doublings;
    const { byteLength } = this.floats;
    if (this.end > byteLength) {
      this.memory.grow(Math.ceil((this.end - byteLength + Math.min(byteLength, 2 ** 26)) / PAGE));
      this.look();
    }
    return address;
  }

  shelf(): Shelf {
    return new QuickShelf(this);
  }
}

class QuickShelf implements Shelf {
  count = 0;
  private readonly chunks: number[] = [];
  /** The numbers of the first vector in the last chunk, and of the first that has no room. */
  private first = 0;
  private room = 0;

  constructor(private readonly shelving: QuickShelving) {}

  add(values: Float64Array): void {
    const { shelving, chunks } = this;
    if (this.count === this.room) {
      this.first = this.room;
      this.room += LANES << doublingsOf(chunks.length);
      chunks.push(shelving.chunk(doublingsOf(chunks.length)));
    }
    const place = this.count++ - this.first;
    const block = chunks[chunks.length - 1] + Math.floor(place / LANES) * shelving.stride;
    const { floats } = shelving;
    for (let k = 0, at = block / 4 + (place % LANES); k < values.length; k++, at += LANES)
      floats[at] = single(values[k]);
  }

  clear(): void {
    this.chunks
      .splice(0)
      .forEach((address, chunk) => this.shelving.free[doublingsOf(chunk)].push(address));
    this.count = this.first = this.room = 0;
  }

  private scan(kernel: Scan, weights: Float64Array): Float32Array {
    const { shelving, chunks, count } = this;
    const { floats, words, resultsAt, stride } = shelving;
    let listed = 0;
    for (let k = 0; k < weights.length; k++) {
      if (weights[k] === 0) continue;
      words[listed++] = 4 * LANES * k;
      floats[listed++] = single(weights[k]);
    }
    for (let chunk = 0, done = 0; done < count; chunk++) {
      const end = Math.min(count, done + (LANES << doublingsOf(chunk)));
      kernel(chunks[chunk], stride, 4 * listed, resultsAt + 4 * done, resultsAt + 4 * end);
      done = end;
    }
    shelving.meter.work += 2 * weights.length + count * (WORK.vector + (WORK.entry * listed) / 2);
    return shelving.results;
  }

  products(weights: Float64Array): Float32Array {
    return this.scan(this.shelving.kernels.products, weights);
  }

  best(weights: Float64Array): number {
    const { count, shelving } = this;
    const results = this.products(weights);
    for (let k = count; k % 4 !== 0; k++) results[k] = -Infinity;
    return shelving.kernels.greatest(shelving.resultsAt, shelving.resultsAt + 4 * count);
  }

  peaks(factors: Float64Array): Float32Array {
    return this.scan(this.shelving.kernels.peaks, factors);
  }
}
