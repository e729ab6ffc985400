// A saved solution: a line with the format and two lengths, a JSON header, the bytes of the typed
// arrays that the header names, and a SHA-256 of all that. Nothing is held twice, whatever its size.
import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { fail } from "../base/diagnostics/diagnostic.js";
import { callOf, option } from "../base/diagnostics/spelling.js";
import { UnusableFile } from "../base/diagnostics/unusable-file.js";
import { roughCount } from "../base/diagnostics/wording.js";
import { AtomicFile } from "./atomic-file.js";
import { reasonOf } from "./files.js";

const FORMAT = 1;
const SIGNATURE = "mdpc solution ";
const FIRST_LINE = /^mdpc solution (\d+) (\d+) (\d+)\n/;
const LONGEST_FIRST_LINE = 64;
const CHECKSUM_BYTES = 32;
const CHUNK = 1 << 24;
const ARRAYS = { Float64Array, Float32Array, Int32Array, Uint32Array, Uint16Array, Uint8Array };

function* chunksOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Generator<Uint8Array> {
  for (let at = 0; at < byteLength; at += CHUNK)
    yield new Uint8Array(buffer, byteOffset + at, Math.min(CHUNK, byteLength - at));
}

/** `data` is what JSON can hold, and also maps, typed arrays and numbers that are not finite. */
export function writeSolutionFile(path: string, data: object): void {
  const places = new Map<ArrayBufferView, number>();
  let arrayBytes = 0;
  const header = JSON.stringify(data, (_, value: unknown) => {
    if (typeof value === "number" && !Number.isFinite(value))
      return { $: "number", is: `${value}` };
    if (value instanceof Map) return { $: "Map", entries: [...value] };
    if (!ArrayBuffer.isView(value)) return value;
    if (!places.has(value)) {
      places.set(value, arrayBytes);
      arrayBytes += value.byteLength;
    }
    return { $: value.constructor.name, at: places.get(value), bytes: value.byteLength };
  });
  const start = `${SIGNATURE}${FORMAT} ${Buffer.byteLength(header)} ${arrayBytes}\n${header}`;
  const file = new AtomicFile(path);
  const checksum = createHash("sha256");
  for (const part of [Buffer.from(start), ...places.keys()]) {
    for (const chunk of chunksOf(part)) {
      checksum.update(chunk);
      file.write(chunk);
    }
  }
  file.write(checksum.digest());
  file.commit();
}

function readFrom(descriptor: number, path: string): unknown {
  const { size } = fstatSync(descriptor);
  const fill = <View extends ArrayBufferView>(view: View, from: number): View => {
    for (const chunk of chunksOf(view)) from += readSync(descriptor, chunk, 0, chunk.length, from);
    return view;
  };
  const bytesAt = (from: number, count: number): Buffer =>
    fill(Buffer.alloc(Math.min(count, size - from)), from);
  const refuse = (what: string, advice: string): never => {
    throw new UnusableFile(path, `${path} ${what}`, advice);
  };
  const again = `Copy it again, or solve again with ${option("save")}.`;

  const opening = bytesAt(0, LONGEST_FIRST_LINE).toString("latin1");
  if (!SIGNATURE.startsWith(opening.slice(0, SIGNATURE.length)))
    refuse(
      "is not a saved solution, or is damaged at its start.",
      `${callOf("solve", "save")} writes one.`,
    );
  const format = parseInt(opening.slice(SIGNATURE.length));
  if (format > FORMAT)
    refuse(
      `is from a later version of mdpc: it has format ${format}, and this version reads up to ${FORMAT}.`,
      "Update mdpc, or solve again.",
    );
  const [line = "", , headerBytes, arrayBytes] = FIRST_LINE.exec(opening) ?? [];
  if (!line && size < LONGEST_FIRST_LINE) refuse(`is truncated: it has ${size} bytes.`, again);
  const arraysAt = line.length + Number(headerBytes);
  const end = arraysAt + Number(arrayBytes);
  if (size < end + CHECKSUM_BYTES)
    refuse(
      `is truncated: it has ${roughCount(size)} of its ${roughCount(end + CHECKSUM_BYTES)} bytes.`,
      again,
    );
  const checksum = createHash("sha256");
  for (let at = 0; at < end; at += CHUNK) checksum.update(bytesAt(at, Math.min(CHUNK, end - at)));
  if (size !== end + CHECKSUM_BYTES || !checksum.digest().equals(bytesAt(end, CHECKSUM_BYTES)))
    refuse(`is damaged: its checksum does not match.`, again);

  return JSON.parse(bytesAt(line.length, Number(headerBytes)).toString(), (_, value) => {
    if (!value?.$) return value;
    if (value.$ === "number") return Number(value.is);
    if (value.$ === "Map") return new Map(value.entries);
    // Shared, so that the threads of a simulation need no copies.
    const array = ARRAYS[value.$ as keyof typeof ARRAYS] as new (
      buffer: SharedArrayBuffer,
    ) => ArrayBufferView;
    return fill(new array(new SharedArrayBuffer(value.bytes)), arraysAt + value.at);
  });
}

export function readSolutionFile<Data>(path: string): Data {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    return readFrom(descriptor, path) as Data;
  } catch (thrown) {
    if (!(thrown as NodeJS.ErrnoException).syscall) throw thrown;
    return fail("file", `Cannot read ${path}: ${reasonOf(thrown)}.`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
