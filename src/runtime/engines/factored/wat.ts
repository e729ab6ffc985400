// Writes loops over tensors as WebAssembly text.
import { TILE } from "./lanes.js";
import { type Dimension, type Shape, sizeOf } from "./steps.js";

/** A long dimension is taken this many vectors at a time, which leaves registers for the rest. */
const CHUNK = 7;

/** An address that moves with the loops. `at` names the local that holds it. */
export interface Cursor {
  at: string;
  strides: Map<Dimension, number>;
  /** Bytes past that address. */
  offset?: number;
  /** Whether the numbers have single precision. The address is then twice the real one, so that strides and rows serve both. */
  isSingle?: boolean;
}

export type Cursors = Record<string, Cursor>;

/** One lane: its position along each dimension of the tile. */
export type Lane = Map<Dimension, number>;
/** The lanes of one vector: two, or four in single precision, and fewer at an end. */
export type Vector = Lane[];

export const get = (local: string): string => `(local.get ${local})`;
export const i32 = (value: number): string => `(i32.const ${value})`;
export const splat = (value: number | string): string => `(v128.const f64x2 ${value} ${value})`;
export const splatAt = (address: number): string => `(v128.load64_splat ${i32(address)})`;
export const times = (a: string, b: number): string => `(i32.mul ${a} ${i32(b)})`;
export const plus = (a: string, b: string): string => `(i32.add ${a} ${b})`;

/** A vector in which each run of this many bytes has changed places with its neighbour. */
export function swapped(vector: string, bytes: 4 | 8): string {
  const order = Array.from({ length: 16 }, (_, k) => k ^ bytes);
  return `(i8x16.shuffle ${order.join(" ")} ${vector} ${vector})`;
}

export function offsetOf({ strides, offset = 0 }: Cursor, lane: Lane): number {
  return [...lane].reduce(
    (sum, [dimension, position]) => sum + position * (strides.get(dimension) ?? 0),
    offset,
  );
}

function isRun(offsets: number[]): boolean {
  return offsets.length === 4 && offsets.every((offset, k) => offset === offsets[0] + 4 * k);
}

/** Four lanes of 32 bits. Any that are missing repeat the first. */
export function loadWords(at: string, [first, ...others]: number[]): string {
  if (isRun([first, ...others])) return `(v128.load offset=${first} ${at})`;
  return others.reduce(
    (loaded, offset, k) =>
      offset === first ? loaded : `(v128.load32_lane offset=${offset} ${k + 1} ${at} ${loaded})`,
    `(v128.load32_splat offset=${first} ${at})`,
  );
}

function singlesAt(cursor: Cursor, vector: Vector): [at: string, offsets: number[]] {
  return [
    `(i32.shr_u ${get(cursor.at)} ${i32(1)})`,
    vector.map((lane) => offsetOf(cursor, lane) / 2),
  ];
}

export function load(cursor: Cursor, vector: Vector): string {
  if (cursor.isSingle) return loadWords(...singlesAt(cursor, vector));
  const [first, second = first] = vector.map((lane) => offsetOf(cursor, lane));
  const at = get(cursor.at);
  if (second === first) return `(v128.load64_splat offset=${first} ${at})`;
  if (second === first + 8) return `(v128.load offset=${first} ${at})`;
  return `(v128.load64_lane offset=${second} 1 ${at} (v128.load64_zero offset=${first} ${at}))`;
}

/** Builds one exported function, whose argument is the address of the thread's frame. */
export class Kernel {
  private readonly locals: string[] = [];
  private readonly lines: string[] = [];

  constructor(
    private readonly name: string,
    readonly shape: Shape,
    /** Whether values have single precision. Weights never do, until they are `narrowed`. */
    readonly isSingle = false,
  ) {}

  /** The type of a vector of values. */
  get floats(): string {
    return this.isSingle ? "f32x4" : "f64x2";
  }

  /** A number that is the same in all lanes, in the precision of the values. */
  narrowed(weight: string): string {
    if (!this.isSingle) return weight;
    return this.held(`(f32x4.splat (f32.demote_f64 (f64x2.extract_lane 0 ${weight})))`);
  }

  emit(line: string): void {
    this.lines.push(line);
  }

  local(type: "i32" | "v128", value: string): string {
    const name = `$v${this.locals.length}`;
    this.locals.push(`(local ${name} ${type})`);
    this.emit(`(local.set ${name} ${value})`);
    return name;
  }

  /** Names a vector, and gives the expression that reads it. */
  held(value: string): string {
    return get(this.local("v128", value));
  }

  store(cursor: Cursor, vector: Vector, value: string): void {
    const [at, offsets] = cursor.isSingle
      ? singlesAt(cursor, vector)
      : [get(cursor.at), vector.map((lane) => offsetOf(cursor, lane))];
    if (cursor.isSingle ? isRun(offsets) : offsets[1] === offsets[0] + 8)
      return this.emit(`(v128.store offset=${offsets[0]} ${at} ${value})`);
    const held = this.held(value);
    offsets.forEach((offset, k) =>
      this.emit(
        `(v128.store${cursor.isSingle ? 32 : 64}_lane offset=${offset} ${k} ${at} ${held})`,
      ),
    );
  }

  /** Repeats `body` while `condition` holds after it. */
  repeat(body: () => void, condition: string): void {
    this.emit("(loop");
    body();
    this.emit(`(br_if 0 ${condition}))`);
  }

  when(condition: string, body: () => void, otherwise?: () => void): void {
    this.emit(`(if ${condition} (then`);
    body();
    if (otherwise) this.emit(") (else");
    otherwise?.();
    this.emit("))");
  }

  /** Runs `body` unless all the vectors are 0. */
  whenAny(vectors: string[], body: () => void): void {
    this.when(`(v128.any_true ${vectors.reduce((a, b) => `(v128.or ${a} ${b})`)})`, body);
  }

  increase(local: string, amount: number): void {
    this.emit(`(local.set ${local} ${plus(get(local), i32(amount))})`);
  }

  /** Runs `body` `count` times along a dimension, `step` positions apart. Gives the cursors past the end. */
  private along(
    dimension: Dimension,
    count: number,
    step: number,
    cursors: Cursors,
    body: (cursors: Cursors) => void,
  ): Cursors {
    const moving = Object.keys(cursors).filter((key) => cursors[key].strides.has(dimension));
    const inner = { ...cursors };
    for (const key of moving)
      inner[key] = { ...cursors[key], at: this.local("i32", get(cursors[key].at)) };
    const left = this.local("i32", i32(count));
    this.repeat(() => {
      body(inner);
      for (const key of moving)
        this.increase(inner[key].at, step * inner[key].strides.get(dimension)!);
      this.increase(left, -1);
    }, get(left));
    return inner;
  }

  loops(
    [dimension, ...inner]: Dimension[],
    cursors: Cursors,
    body: (cursors: Cursors) => void,
  ): void {
    if (dimension === undefined) return body(cursors);
    this.along(dimension, sizeOf(this.shape, [dimension]), 1, cursors, (moved) =>
      this.loops(inner, moved, body),
    );
  }

  /** Covers `lanes` with tiles whose lanes are all written out, so that their offsets are constants. */
  tiles(
    lanes: Dimension[],
    cursors: Cursors,
    body: (cursors: Cursors, vectors: Vector[]) => void,
    most = CHUNK,
  ): void {
    const whole = lanes.filter((_, k) => sizeOf(this.shape, lanes.slice(k)) <= TILE);
    const looped = lanes.slice(0, lanes.length - whole.length);
    const extents = whole.map((dimension): [Dimension, number] => [
      dimension,
      sizeOf(this.shape, [dimension]),
    ]);
    const chunked = looped.pop();
    const width = this.isSingle ? 4 : 2;
    if (chunked === undefined) return body(cursors, vectorsOf(extents, width));
    const size = sizeOf(this.shape, [chunked]);
    const chunk = Math.min(
      size,
      Math.max(1, Math.floor((most * width) / sizeOf(this.shape, whole))),
    );
    this.loops(looped, cursors, (row) => {
      const tile = (count: number) => (moved: Cursors) =>
        body(moved, vectorsOf([[chunked, count], ...extents], width));
      const rest = this.along(chunked, Math.floor(size / chunk), chunk, row, tile(chunk));
      if (size % chunk > 0) tile(size % chunk)(rest);
    });
  }

  toString(): string {
    return `(func (export "${this.name}") (param $frame i32) ${this.locals.join(" ")}\n${this.lines.join("\n")})`;
  }
}

function vectorsOf(extents: [Dimension, number][], width: number): Vector[] {
  const lanes = extents.reduce(
    (sofar: Lane[], [dimension, count]) =>
      sofar.flatMap((lane) =>
        Array.from({ length: count }, (_, position) => new Map(lane).set(dimension, position)),
      ),
    [new Map()],
  );
  return lanes.flatMap((_, k) => (k % width === 0 ? [lanes.slice(k, k + width)] : []));
}
