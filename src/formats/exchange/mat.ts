// MATLAB's MAT-file, level 5, which `save -v6` and `-v7` write: a header, then tagged elements.
import { strFromU8, strToU8, zlibSync } from "fflate";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import {
  bytesOf,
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
import { LIMITS, listOf } from "./process.js";

const HEADER = { length: 128, text: "MATLAB 5.0 MAT-file, written by mdpc", ending: "\0\x01IM" };
const TYPE = {
  int8: 1,
  uint8: 2,
  int32: 5,
  uint32: 6,
  double: 9,
  matrix: 14,
  packed: 15,
  utf8: 16,
  utf16: 17,
};
const CLASS = { cell: 1, struct: 2, char: 4, sparse: 5, double: 6, last: 15 };
const IS_COMPLEX = 0x800;
const IS_LOGICAL = 0x200;
/** This is enough for a model's struct that holds a list of matrices. */
const DEEPEST = 3;
// prettier-ignore
const NUMBER_TYPES = new Map([
  [1, "i1"], [2, "u1"], [3, "i2"], [4, "u2"], [5, "i4"], [6, "u4"], [7, "f4"], [9, "f8"],
  [12, "i8"], [13, "u8"], [17, "u2"], [18, "u4"],
]);
const PIECE = 1 << 14;

interface Element {
  type: number;
  bytes: Uint8Array;
}

function damaged(): never {
  throw new Error("The sizes do not agree.");
}

class Reader {
  constructor(private readonly isLittle: boolean) {}

  *elements(bytes: Uint8Array): Generator<Element> {
    const view = viewOf(bytes);
    for (let at = 0, count = 0; at < bytes.length; count++) {
      const tag = view.getUint32(at, this.isLittle);
      // Up to four bytes may share eight with their tag.
      const [type, isSmall] = [tag & 0xffff, tag > 0xffff];
      const length = isSmall ? tag >>> 16 : view.getUint32(at + 4, this.isLittle);
      const start = at + (isSmall ? 4 : 8);
      if (start + length > bytes.length || type === 0 || count > LIMITS.members + 3) damaged();
      yield { type, bytes: bytes.subarray(start, start + length) };
      at = isSmall ? at + 8 : start + (type === TYPE.packed ? length : 8 * Math.ceil(length / 8));
    }
  }

  private numbers({ type, bytes }: Element): ArrayLike<number> {
    return numbersIn(bytes, NUMBER_TYPES.get(type) ?? "", this.isLittle) ?? damaged();
  }

  /** A matrix of characters has a text in each row. */
  private texts(element: Element, rows: number): string[] {
    const letters =
      element.type === TYPE.utf8
        ? [...strFromU8(element.bytes)]
        : Array.from(this.numbers(element), (code) => String.fromCodePoint(code));
    const texts = listOf(Math.min(rows, letters.length), () => "");
    letters.forEach((letter, k) => (texts[k % rows] += letter));
    return texts.map((text) => text.trimEnd());
  }

  /** Each name is padded with zeros to one width. */
  private fieldNames(width: Element, { bytes }: Element): string[] {
    const each = this.numbers(width)[0];
    if (bytes.length > 0 && !(each > 0)) damaged();
    return listOf(bytes.length && Math.ceil(bytes.length / each), (k) =>
      strFromU8(bytes.subarray(k * each, (k + 1) * each))
        .split("\0", 1)
        .join(),
    );
  }

  matrix({ type, bytes }: Element, depth = 0): [name: string, Variable] {
    if (type !== TYPE.matrix) damaged();
    if (bytes.length === 0) return ["", { kind: "other", holds: "nothing" }];
    const [head, lengths, label, ...parts] = this.elements(bytes);
    const flags = this.numbers(head)[0];
    const kind = flags & 0xff;
    const name = strFromU8(label.bytes.subarray(0, 100), true);
    const other = (holds: string): [string, Variable] => [name, { kind: "other", holds }];
    const cells = (all: Element[], names?: string[]): [string, Variable] =>
      depth === DEEPEST
        ? other("cells inside cells")
        : [
            name,
            { kind: "cells", cells: all.map((part) => this.matrix(part, depth + 1)[1]), names },
          ];
    if (flags & IS_COMPLEX) return other("complex numbers");
    if (kind === CLASS.struct) {
      const [names, fields] = [this.fieldNames(parts[0], parts[1]), parts.slice(2)];
      // R writes a list without names as a struct without names.
      if (names.length === 0) return cells(fields);
      return fields.length === names.length ? cells(fields, names) : other("an array of structs");
    }
    if (kind > CLASS.last || (kind > CLASS.struct && kind < CLASS.char)) return other("an object");
    const shape = Array.from(this.numbers(lengths));
    if (shape.length === 0 || shape.some((length) => !(length >= 0))) damaged();
    if (kind === CLASS.char)
      return [name, { kind: "text", texts: this.texts(parts[0], shape[0]), isList: shape[0] > 1 }];
    if (kind === CLASS.cell) return parts.length === lengthOf(shape) ? cells(parts) : damaged();
    // MATLAB stores a sparse logical's values a byte each, under the tag for doubles.
    if (flags & IS_LOGICAL && parts[2] && parts[2].bytes.length <= this.numbers(parts[0]).length)
      parts[2].type = TYPE.uint8;
    const [first, start, values] = parts.map((part) => this.numbers(part));
    // Octave gives a sparse logical matrix the class of a dense one.
    if (kind === CLASS.sparse || values) {
      if (!values || shape.length !== 2) damaged();
      return [name, { kind: "sparse", shape, byColumn: true, start, index: first, values }];
    }
    if (first.length !== lengthOf(shape)) damaged();
    const isLogical = (flags & IS_LOGICAL) > 0;
    return [name, { kind: "dense", shape, byColumn: true, values: first, isLogical }];
  }
}

/** The platform's own stream checks the checksum, which fflate does not. */
async function inflated(packed: Uint8Array, count: (bytes: number) => void): Promise<Uint8Array> {
  let at = 0;
  const source = new ReadableStream({
    pull: (stream) =>
      at < packed.length ? stream.enqueue(packed.slice(at, (at += PIECE))) : stream.close(),
  });
  const reader = source.pipeThrough(new DecompressionStream("deflate")).getReader();
  const pieces: Uint8Array[] = [];
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    count(next.value.length);
    pieces.push(next.value);
  }
  return joined(pieces);
}

export async function readMat(file: string, bytes: Uint8Array): Promise<Variables> {
  const ending = strFromU8(bytes.subarray(HEADER.length - 4, HEADER.length), true);
  if (ending !== HEADER.ending && ending !== "\x01\0MI")
    refuse(
      file,
      "This is not a MAT-file of version 5 to 7. Save it again with `save -v7 FILE P R`, in MATLAB or Octave.",
    );
  const reader = new Reader(ending === HEADER.ending);
  const count = unpackingLimit(file);
  const variables: Variables = new Map();
  try {
    for (let element of reader.elements(bytes.subarray(HEADER.length))) {
      count(PIECE);
      if (element.type === TYPE.packed)
        [element] = reader.elements(await inflated(element.bytes, count));
      variables.set(...reader.matrix(element));
    }
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) throw thrown;
    const last = [...variables.keys()].at(-1);
    refuse(file, `The file is damaged or incomplete${last ? `, after \`${last}\`` : ""}.`);
  }
  return variables;
}

function element(type: number, ...parts: ArrayBufferView[]): Uint8Array[] {
  const length = parts.reduce((sum, { byteLength }) => sum + byteLength, 0);
  const padding = new Uint8Array(type === TYPE.packed ? 0 : -length & 7);
  return [Uint32Array.of(type, length), ...parts, padding].map(bytesOf);
}

function matrix(name: string, variable: Variable): Uint8Array {
  const whole = (kind: number, shape: number[], parts: Uint8Array[], room = 0): Uint8Array =>
    joined(
      element(
        TYPE.matrix,
        ...element(TYPE.uint32, Uint32Array.of(kind, room)),
        ...element(TYPE.int32, Int32Array.from(shape)),
        ...element(TYPE.int8, strToU8(name)),
        ...parts,
      ),
    );
  const numbers = (values: ArrayLike<number>): Uint8Array[] =>
    element(values instanceof Int32Array ? TYPE.int32 : TYPE.double, values as Numbers);
  if (variable.kind === "dense")
    return whole(
      CLASS.double,
      [...variable.shape, 1, 1].slice(0, Math.max(2, variable.shape.length)),
      numbers(variable.values),
    );
  if (variable.kind === "sparse") {
    const { shape, index, start, values } = variable;
    return whole(CLASS.sparse, shape, [index, start, values].flatMap(numbers), values.length);
  }
  if (variable.kind === "text" && !variable.isList) {
    const [text] = variable.texts;
    const units = Uint16Array.from(text.split(""), (unit) => unit.charCodeAt(0));
    return whole(CLASS.char, [1, text.length], element(TYPE.utf16, units));
  }
  const cells =
    variable.kind === "text"
      ? variable.texts.map((text): Variable => ({ kind: "text", texts: [text], isList: false }))
      : (variable as Variable & { kind: "cells" }).cells;
  return whole(CLASS.cell, [1, cells.length], [joined(cells.map((cell) => matrix("", cell)))]);
}

/** Arrays are by column. */
export function writeMat(variables: Variables): Uint8Array {
  const header = strToU8(HEADER.text.padEnd(HEADER.length - 4) + HEADER.ending);
  const packed = [...variables].flatMap(([name, variable]) =>
    element(TYPE.packed, zlibSync(matrix(name, variable), { level: levelFor(variable) })),
  );
  return joined([header, ...packed]);
}
