// NumPy's .npz: a zip archive of .npy files, each a header in Python's notation and then the values.
import { strFromU8, strToU8, Unzip, UnzipInflate, ZipPassThrough, zipSync } from "fflate";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { shown } from "../failure.js";
import {
  bytesOf,
  type Dense,
  joined,
  lengthOf,
  levelFor,
  type Numbers,
  numbersIn,
  unpackingLimit,
  type Variable,
  type Variables,
  viewOf,
} from "./arrays.js";
import { refuse } from "./input.js";
import { listOf } from "./process.js";

const MAGIC = "\x93NUMPY";
const DIRECTORY_ENTRY = { signature: 0x02014b50, length: 46, checksum: 16 };
/** Inflating this much at a time keeps a small archive from running far past the limit. */
const PIECE = 1 << 14;

/** fflate checks no checksum, and a changed byte could pass for another reward. */
function isIntact(archive: Uint8Array, parts: Uint8Array[]): boolean {
  const missing = new Set(
    parts.map((part) => {
      const summed = Object.assign(new ZipPassThrough(""), { ondata() {} });
      summed.push(part, true);
      return summed.crc >>> 0;
    }),
  );
  const view = viewOf(archive);
  for (let at = archive.length - DIRECTORY_ENTRY.length; at >= 0 && missing.size > 0; at--)
    if (view.getUint32(at, true) === DIRECTORY_ENTRY.signature)
      missing.delete(view.getUint32(at + DIRECTORY_ENTRY.checksum, true));
  return missing.size === 0;
}

function unpack(file: string, archive: Uint8Array): Map<string, Uint8Array> {
  const count = unpackingLimit(file);
  const pieces = new Map<string, Uint8Array[]>();
  const unzip = new Unzip((entry) => {
    if (!entry.name.endsWith(".npy")) return;
    const own: Uint8Array[] = [];
    pieces.set(entry.name.slice(0, -4), own);
    count(PIECE);
    entry.ondata = (failure, piece) => {
      if (failure) throw failure;
      count(piece.length);
      own.push(piece);
    };
    entry.start();
  });
  unzip.register(UnzipInflate);
  for (let at = 0; at < archive.length; at += PIECE)
    unzip.push(archive.subarray(at, at + PIECE), at + PIECE >= archive.length);
  const parts = new Map([...pieces].map(([name, own]) => [name, joined(own.splice(0))]));
  if (!isIntact(archive, [...parts.values()])) throw new Error("A checksum is wrong.");
  return parts;
}

function readNpy(file: string, name: string, bytes: Uint8Array): Variable {
  const broken = (): never => refuse(file, `The array ${shown(name)} is damaged or incomplete.`);
  if (strFromU8(bytes.subarray(0, 6), true) !== MAGIC || bytes.length < 12) broken();
  const view = viewOf(bytes);
  const end = bytes[6] > 1 ? 12 + view.getUint32(8, true) : 10 + view.getUint16(8, true);
  const header = strFromU8(bytes.subarray(10, Math.min(end, PIECE)), true);
  const [, order, letter, width] = /'descr': *'([<>|=])(\w)(\d*)'/.exec(header) ?? [];
  const [, lengths] = /'shape': *\(([\dL, ]*)\)/.exec(header) ?? broken();
  if (letter === "O")
    return { kind: "other", holds: "pickled Python objects, which mdpc never opens" };
  const shape = (lengths.match(/\d+/g) ?? []).map(Number);
  const isText = letter === "U" || letter === "S";
  const type = isText ? (letter === "U" ? "u4" : "u1") : letter + width;
  const values = numbersIn(bytes.subarray(end), type, order !== ">");
  if (!values) return { kind: "other", holds: "neither whole numbers nor 32- or 64-bit floats" };
  const each = isText ? Number(width) : 1;
  if (values.length !== each * lengthOf(shape)) broken();
  const byColumn = /'fortran_order': *True/.test(header);
  if (!isText) return { kind: "dense", shape, byColumn, values, isLogical: letter === "b" };
  const textAt = (k: number): string =>
    listOf(each, (j) => values[k * each + j])
      .map((code) => (code > 0 ? String.fromCodePoint(code) : ""))
      .join("");
  return {
    kind: "text",
    texts: listOf(values.length / each || 0, textAt),
    isList: shape.length > 0,
  };
}

/** The five arrays in which SciPy's `save_npz` keeps a matrix become one, named `sparse`. */
function withSparse(variables: Variables): Variables {
  const format = variables.get("format");
  const [shape, start, index, values] = ["shape", "indptr", "indices", "data"].map((name) => {
    const part = variables.get(name);
    return part?.kind === "dense" ? part.values : undefined;
  });
  if (format?.kind !== "text" || shape?.length !== 2) return variables;
  const [kind] = format.texts;
  return variables.set(
    "sparse",
    (kind === "csr" || kind === "csc") && start && index && values
      ? { kind: "sparse", shape: Array.from(shape), byColumn: kind === "csc", start, index, values }
      : { kind: "other", holds: "a sparse matrix that is neither CSR nor CSC" },
  );
}

/** Reads an archive, or the one array of an .npy file under the name that NumPy gives a nameless one. */
export function readNumPy(file: string, content: Uint8Array): Variables {
  try {
    const isBare = strFromU8(content.subarray(0, 6), true) === MAGIC;
    const parts = isBare ? [["arr_0", content] as const] : [...unpack(file, content)];
    return withSparse(new Map(parts.map(([name, bytes]) => [name, readNpy(file, name, bytes)])));
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) throw thrown;
    return refuse(file, "The archive is damaged or incomplete.");
  }
}

function npy(type: string, shape: number[], values: ArrayBufferView): Uint8Array {
  const lengths = shape.map((length) => `${length},`).join(" ");
  const header = `{'descr': '<${type}', 'fortran_order': False, 'shape': (${lengths}), }`;
  const padded = `${header.padEnd(64 * Math.ceil((header.length + 11) / 64) - 11)}\n`;
  const opening = [strToU8(MAGIC, true), Uint8Array.of(1, 0, padded.length, padded.length >> 8)];
  return joined([...opening, strToU8(padded), bytesOf(values)]);
}

function numeric(values: Dense["values"], shape = [values.length]): Uint8Array {
  return npy(values instanceof Int32Array ? "i4" : "f8", shape, values as Numbers);
}

function textual(texts: string[], isList: boolean): Uint8Array {
  const width = texts.reduce((most, { length }) => Math.max(most, length), 1);
  const codes = new Uint32Array(texts.length * width);
  texts.forEach((text, k) =>
    [...text].forEach((letter, j) => (codes[k * width + j] = letter.codePointAt(0)!)),
  );
  return npy(`U${width}`, isList ? [texts.length] : [], codes);
}

/** Arrays are by row. A sparse one, of which there can be only one, is laid out for SciPy's `load_npz`. */
export function writeNpz(variables: Variables): Uint8Array {
  const parts: Record<string, Uint8Array> = {};
  for (const [name, variable] of variables) {
    if (variable.kind === "dense") parts[`${name}.npy`] = numeric(variable.values, variable.shape);
    if (variable.kind === "text") parts[`${name}.npy`] = textual(variable.texts, variable.isList);
    if (variable.kind !== "sparse") continue;
    parts["format.npy"] = textual(["csr"], false);
    parts["shape.npy"] = numeric(Int32Array.from(variable.shape));
    parts["indptr.npy"] = numeric(variable.start);
    parts["indices.npy"] = numeric(variable.index);
    parts["data.npy"] = numeric(variable.values);
  }

  const level = [...variables.values()].every(levelFor) ? 1 : 0;
  // A fixed date makes the same model give the same bytes.
  return zipSync(parts, { level, mtime: "2000-01-01" });
}
