// Named arrays, as .npz and .mat files hold them.
import { checkLimit } from "../failure.js";
import { LIMITS } from "./process.js";

export type Numbers = Float64Array | Int32Array;

export interface Dense {
  kind: "dense";
  shape: number[];
  /** Whether the first index changes fastest, as in MATLAB, or the last. */
  byColumn: boolean;
  values: ArrayLike<number>;
  /** Whether its type is that of true and false. */
  isLogical?: boolean;
}

/** Line `k`, a row or with `byColumn` a column, has the entries from `start[k]` up to `start[k + 1]`. */
export interface Sparse {
  kind: "sparse";
  shape: number[];
  byColumn: boolean;
  start: ArrayLike<number>;
  index: ArrayLike<number>;
  values: ArrayLike<number>;
}

export type Variable =
  | Dense
  | Sparse
  | { kind: "text"; texts: string[]; isList: boolean }
  /** A struct, as R's named lists and data frames are saved, has `names`. */
  | { kind: "cells"; cells: Variable[]; names?: string[] }
  /** What mdpc does not read, as the end of "It holds …". That matters only if it is needed. */
  | { kind: "other"; holds: string };

export type Variables = Map<string, Variable>;

/** Packing sparse matrices takes long, and gains little. */
export function levelFor({ kind }: Variable): 0 | 1 {
  return kind === "sparse" || kind === "cells" ? 0 : 1;
}

export function lengthOf(shape: number[]): number {
  return shape.reduce((a, b) => a * b, 1);
}

export function stridesOf({ shape, byColumn }: Dense): number[] {
  return shape.map((_, axis) => lengthOf(byColumn ? shape.slice(0, axis) : shape.slice(axis + 1)));
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

export function joined(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** By NumPy's codes, whose digit is the size in bytes. */
const TYPES = new Map<string, new (buffer: ArrayBuffer) => ArrayLike<number | bigint>>([
  ["b1", Uint8Array],
  ["i1", Int8Array],
  ["u1", Uint8Array],
  ["i2", Int16Array],
  ["u2", Uint16Array],
  ["i4", Int32Array],
  ["u4", Uint32Array],
  ["i8", BigInt64Array],
  ["u8", BigUint64Array],
  ["f4", Float32Array],
  ["f8", Float64Array],
]);

/** Undefined for a type that is not a real number. Throws if the bytes are not a whole number of them. */
export function numbersIn(
  bytes: Uint8Array,
  type: string,
  isLittle: boolean,
): ArrayLike<number> | undefined {
  const Type = TYPES.get(type);
  if (!Type) return undefined;
  const [copy, size] = [new Uint8Array(bytes), Number(type[1])];
  if (!isLittle)
    for (let at = 0; at < copy.length; at += size) copy.subarray(at, at + size).reverse();
  const values = new Type(copy.buffer);
  // The least integer is R's NA, and what NumPy makes of NaN.
  const missing = type === "i4" || type === "i8" ? -(2 ** (8 * size - 1)) : NaN;
  if (type === "i4" ? (values as Numbers).includes(missing) : size === 8 && type !== "f8")
    return Float64Array.from(values, (value) => (Number(value) === missing ? NaN : Number(value)));
  return values as Numbers;
}

/** Gives a function that counts unpacked bytes, and refuses the file once they are too many. */
export function unpackingLimit(file: string): (bytes: number) => void {
  let total = 0;
  return (bytes) =>
    checkLimit(file, (total += bytes) / 1e6, LIMITS.bytes / 1e6, "MB when unpacked");
}
