// The inner loops of a large grid of beliefs, in WebAssembly. `split` does for every signal of a table
// what `Simplex.split` does for one belief, but without branches, which no processor could predict.
import { assemble } from "../context/wasm.js";
import { SLIVER } from "./simplex.js";

export interface GridKernels {
  /** Writes the row of a belief, padded to whole blocks, and gives the number of those. */
  split(table: number, signals: number, belief: number, row: number): number;
  /** The mean of the values at `later` over such a row. */
  mean(row: number, blocks: number, later: number): number;
  /** Copies a row in single precision. */
  keep(row: number, blocks: number, kept: number): void;
  keptMean(kept: number, blocks: number, later: number): number;
}

export interface GridShape {
  /** Of a belief, and the steps of each on the grid. */
  weights: number;
  steps: number;
  /** The address of the simplex's `ranks`. */
  ranks: number;
  /** Of the number of a combination in a kept row. */
  indexBytes: 2 | 4;
}

/** A block of a row has this many entries. A kept block has their chances and then their combinations. */
export const BLOCK = 4;
/** An entry that `split` writes is a chance and then a combination. */
export const ENTRY_BYTES = 16;

/** The steps of the grid over a smaller chance could overflow. */
const LEAST_CHANCE = 1e-290;

export function keptBytes({ indexBytes }: Pick<GridShape, "indexBytes">): number {
  return BLOCK * (4 + indexBytes);
}

const get = (name: string): string => `(local.get $${name})`;
const set = (name: string, value: string): string => `(local.set $${name} ${value})`;
const moved = (name: string, bytes: number): string =>
  set(name, `(i32.add ${get(name)} (i32.const ${bytes}))`);
const each = (from: number, to: number, text: (k: number) => string): string =>
  Array.from({ length: to - from }, (_, k) => text(from + k)).join("\n");
const repeat = (count: string, body: string): string =>
  `(if ${get(count)} (then (loop ${body}
    (br_if 0 (local.tee $${count} (i32.sub ${get(count)} (i32.const 1)))))))`;

/** A table has, for each signal, its chance under each hypothesis and then its first combination. */
function splitText({ weights, steps, ranks }: GridShape): string {
  const weightOf = (k: number): string =>
    `(f64.mul (f64.load offset=${8 * k} ${get("belief")}) (f64.load offset=${8 * k} ${get("table")}))`;
  const tail = (k: number): string =>
    set(`f${k}`, k === weights - 1 ? weightOf(k) : `(f64.add ${get(`f${k + 1}`)} ${weightOf(k)})`);
  const round = (k: number): string => `
    ${set("sum", `(f64.mul ${get(`f${k}`)} ${get("scale")})`)}
    ${set("floor", `(i32.trunc_sat_f64_s ${get("sum")})`)}
    ${set("place", `(i32.shl ${get("floor")} (i32.const 2))`)}
    ${set("rank", `(i32.load offset=${ranks + 4 * k * (steps + 2)} ${get("place")})`)}
    ${set("index", `(i32.add ${get("index")} ${get("rank")})`)}
    ${set(`r${k}`, `(i32.sub (i32.load offset=${ranks + 4 * k * (steps + 2) + 4} ${get("place")}) ${get("rank")})`)}
    ${set(`b${k}`, `(i64.reinterpret_f64 (f64.sub ${get("sum")} (f64.convert_i32_s ${get("floor")})))`)}`;
  // The bits of positive numbers have the order of the numbers, and integers are chosen without a branch.
  const swap = (spare: string, a: string, b: string): string =>
    `${set(spare, `(select ${get(b)} ${get(a)} ${get("flag")})`)}
     ${set(b, `(select ${get(a)} ${get(b)} ${get("flag")})`)} ${set(a, get(spare))}`;
  const order = (k: number): string => `
    ${set("flag", `(i64.lt_s ${get(`b${k}`)} ${get(`b${k + 1}`)})`)}
    ${swap("bits", `b${k}`, `b${k + 1}`)} ${swap("rank", `r${k}`, `r${k + 1}`)}`;
  // Every vertex is written, and one without a share is written over by the next.
  const vertex = (k: number): string => `
    ${set("share", `(f64.sub (f64.reinterpret_i64 ${get("bits")}) (f64.reinterpret_i64 ${get(`b${k}`)}))`)}
    (f64.store ${get("at")} (f64.mul ${get("f0")} ${get("share")}))
    (i32.store offset=8 ${get("at")} ${get("index")})
    ${set("flag", `(f64.gt ${get("share")} (f64.const ${SLIVER}))`)}
    ${set("at", `(i32.add ${get("at")} (i32.mul ${get("flag")} (i32.const ${ENTRY_BYTES})))`)}
    ${set("bits", `(select ${get(`b${k}`)} ${get("bits")} ${get("flag")})`)}
    ${set("index", `(i32.add ${get("index")} ${get(`r${k}`)})`)}`;
  const signal = `
    ${each(0, weights, (k) => tail(weights - 1 - k))}
    (if (f64.gt ${get("f0")} (f64.const ${LEAST_CHANCE})) (then
      ${set("scale", `(f64.div (f64.const ${steps}) ${get("f0")})`)}
      ${set("index", `(i32.load offset=${8 * weights} ${get("table")})`)}
      ${each(1, weights, round)}
      ${each(2, weights, (last) => each(1, last, (k) => order(last - k)))}
      ${set("bits", "(i64.reinterpret_f64 (f64.const 1))")}
      ${each(1, weights + 1, vertex)}))
    ${moved("table", 8 * (weights + 1))}`;
  return `(func (export "split") (param $table i32) (param $signals i32) (param $belief i32) (param $row i32) (result i32)
    ${["at", "index", "floor", "place", "rank", "flag"].map((name) => `(local $${name} i32)`).join(" ")}
    (local $scale f64) (local $sum f64) (local $share f64) (local $bits i64)
    ${each(0, weights + 1, (k) => `(local $f${k} f64) (local $b${k} i64) (local $r${k} i32)`)}
    ${set("at", get("row"))}
    ${repeat("signals", signal)}
    ${each(0, BLOCK - 1, (k) => `(v128.store offset=${ENTRY_BYTES * k} ${get("at")} (v128.const i64x2 0 0))`)}
    (i32.div_u (i32.add (i32.sub ${get("at")} ${get("row")}) (i32.const ${ENTRY_BYTES * (BLOCK - 1)}))
      (i32.const ${ENTRY_BYTES * BLOCK})))`;
}

function meanText(
  name: string,
  bytes: number,
  chance: (k: number) => string,
  index: (k: number) => string,
): string {
  const add = (k: number): string =>
    set(
      `s${k}`,
      `(f64.add ${get(`s${k}`)} (f64.mul ${chance(k)}
        (f64.load (i32.add ${get("later")} (i32.shl ${index(k)} (i32.const 3))))))`,
    );
  return `(func (export "${name}") (param $row i32) (param $blocks i32) (param $later i32) (result f64)
    ${each(0, BLOCK, (k) => `(local $s${k} f64)`)}
    ${repeat("blocks", `${each(0, BLOCK, add)} ${moved("row", bytes)}`)}
    ${each(0, BLOCK, (k) => get(`s${k}`))} ${each(1, BLOCK, () => "f64.add")})`;
}

export function gridKernels(shape: GridShape): Promise<WebAssembly.Module> {
  const { indexBytes } = shape;
  const [load, store] = indexBytes === 2 ? ["load16_u", "store16"] : ["load", "store"];
  const chance = (k: number): string => `(f64.load offset=${ENTRY_BYTES * k} ${get("row")})`;
  const index = (k: number): string => `(i32.load offset=${ENTRY_BYTES * k + 8} ${get("row")})`;
  const indexAt = (k: number): string => `offset=${4 * BLOCK + indexBytes * k}`;
  const copy = (k: number): string => `
    (f32.store offset=${4 * k} ${get("kept")} (f32.demote_f64 ${chance(k)}))
    (i32.${store} ${indexAt(k)} ${get("kept")} ${index(k)})`;
  return assemble(`(module (import "grid" "memory" (memory 1 65536 shared))
    ${splitText(shape)}
    ${meanText("mean", BLOCK * ENTRY_BYTES, chance, index)}
    ${meanText(
      "keptMean",
      keptBytes(shape),
      (k) => `(f64.promote_f32 (f32.load offset=${4 * k} ${get("row")}))`,
      (k) => `(i32.${load} ${indexAt(k)} ${get("row")})`,
    )}
    (func (export "keep") (param $row i32) (param $blocks i32) (param $kept i32)
      ${repeat("blocks", `${each(0, BLOCK, copy)} ${moved("row", BLOCK * ENTRY_BYTES)} ${moved("kept", keptBytes(shape))}`)}))`);
}
