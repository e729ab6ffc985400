// Adds up weighted rows with SIMD, where the rows of a filter's step reach much of what it carries.
import { assemble } from "../context/wasm.js";
import type { Spread } from "./rows.js";

/** The sums that are kept in registers at once. */
const BLOCK = 16;
/** A row is written out in full if it reaches this share of the combinations. */
const DENSE = 1 / 6;
/** The system gives memory only to the pages that are written. */
const PAGES = 2 ** 10;
const SIZES = { least: 8, most: 2 ** 11 };
/** The addresses of the factors, the sums, a row of zeros, and the first other row. */
const [FACTORS, SUMS, ZEROS, FIRST] = [0, 1, 2, 3].map((k) => 8 * k * SIZES.most);

/** `$table` lists the rows' addresses, and the sources and `$size` are in bytes. */
export function denseKernel(): Promise<WebAssembly.Module> {
  const each = (text: (sum: string, offset: number) => string): string =>
    Array.from({ length: BLOCK / 2 }, (_, k) => text(`$sum${k}`, 16 * k)).join("\n");
  const loop = (local: string, first: string, by: number, end: string, body: string): string =>
    `(local.set ${local} ${first})
    (loop ${body}
      (br_if 0 (i32.lt_u (local.tee ${local} (i32.add (local.get ${local}) (i32.const ${by}))) (local.get ${end}))))`;
  const addRow = `(local.set $row (i32.add (local.get $block) (i32.load (i32.add (local.get $table) (local.get $source)))))
    (local.set $factor (v128.load64_splat offset=${FACTORS} (local.get $source)))
    ${each((sum, offset) => `(local.set ${sum} (f64x2.add (local.get ${sum}) (f64x2.mul (local.get $factor) (v128.load offset=${offset} (local.get $row)))))`)}`;
  const addBlock = `${each((sum) => `(local.set ${sum} (v128.const i64x2 0 0))`)}
    ${loop("$source", "(local.get $first)", 8, "$end", addRow)}
    ${each((sum, offset) => `(v128.store offset=${SUMS + offset} (local.get $block) (f64x2.div (local.get ${sum}) (f64x2.splat (local.get $divisor))))`)}`;
  return assemble(`(module (import "rows" "memory" (memory ${PAGES}))
    (func (export "add") (param $table i32) (param $first i32) (param $end i32) (param $size i32) (param $divisor f64)
      (local $block i32) (local $source i32) (local $row i32) (local $factor v128)
      ${each((sum) => `(local ${sum} v128)`)}
      ${loop("$block", "(i32.const 0)", 8 * BLOCK, "$size", addBlock)}))`);
}

/** What `tableOf` gives for rows that are better added one entry at a time. */
export const SPARSE = -1;

export class DenseRows {
  /** By source, what its row is multiplied by. */
  readonly factors: Float64Array;
  private readonly floats: Float64Array;
  private readonly words: Int32Array;
  private readonly kernel: (...args: number[]) => void;
  /** By spread and shift, where it is written out. */
  private readonly written = new Map<Spread, number[]>();
  private end = FIRST;

  constructor(module: WebAssembly.Module) {
    const memory = new WebAssembly.Memory({ initial: PAGES });
    this.floats = new Float64Array(memory.buffer);
    this.factors = new Float64Array(memory.buffer, FACTORS, SIZES.most);
    this.words = new Int32Array(memory.buffer);
    const { exports } = new WebAssembly.Instance(module, { rows: { memory } });
    this.kernel = exports.add as typeof this.kernel;
  }

  /** Ends all tables. */
  clear(): void {
    this.written.clear();
    this.end = FIRST;
  }

  private rowOf(spread: Spread, shift: number, width: number): number {
    const byShift = this.written.get(spread) ?? this.written.set(spread, []).get(spread)!;
    if (byShift[shift] !== undefined) return byShift[shift];
    const { floats } = this;
    const { offsets, weights } = spread;
    const first = this.end / 8;
    floats.fill(0, first, first + width);
    for (let k = 0; k < weights.length; k++) floats[first + shift + offsets[k]] += weights[k];
    this.end += 8 * width;
    return (byShift[shift] = 8 * first);
  }

  /** Writes out the rows that have a scale, each over `size` combinations, and gives the address of their list. */
  tableOf(
    spreads: (Spread | undefined)[],
    scales: number[],
    shifts: number[],
    size: number,
  ): number {
    const { length } = spreads;
    const width = BLOCK * Math.ceil(size / BLOCK);
    const listed = BLOCK * Math.ceil(length / BLOCK);
    let entries = 0;
    for (const spread of spreads) entries += spread?.weights.length ?? 0;
    const fits = this.end + 8 * (listed + length * width) <= this.floats.byteLength;
    if (!fits || size < SIZES.least || Math.max(size, length) > SIZES.most) return SPARSE;
    if (entries < DENSE * length * size) return SPARSE;
    const table = this.end;
    this.end += 8 * listed;
    spreads.forEach((spread, source) => {
      this.words[table / 4 + 2 * source] =
        scales[source] > 0 ? this.rowOf(spread!, shifts[source], width) : ZEROS;
    });
    return table;
  }

  /** Writes the weighted sum of `count` rows from `source` on, over `divisor`, as `size` numbers from `first` on. */
  add(
    table: number,
    source: number,
    count: number,
    divisor: number,
    to: Float64Array,
    first: number,
    size: number,
  ): void {
    const { floats } = this;
    this.kernel(table, 8 * source, 8 * (source + count), 8 * size, divisor);
    for (let k = 0; k < size; k++) to[first + k] = floats[SUMS / 8 + k];
  }
}
