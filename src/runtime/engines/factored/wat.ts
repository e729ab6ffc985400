// Writes loops over tensors as WebAssembly text.
import { TILE } from "./lanes.js";
import { type Dimension, type Shape, sizeOf } from "./steps.js";

/** A long dimension is taken this many at a time: seven accumulators leave registers for the rest. */
const CHUNK = 14;

/** An address that moves with the loops. `at` names the local that holds it. */
export interface Cursor {
  at: string;
  strides: Map<Dimension, number>;
  /** Bytes past that address. */
  offset?: number;
}

export type Cursors = Record<string, Cursor>;

/** One lane: its position along each dimension of the tile. */
export type Lane = Map<Dimension, number>;
/** The lanes of one vector: two, or one at an odd end. */
export type Vector = Lane[];

export const get = (local: string): string => `(local.get ${local})`;
export const i32 = (value: number): string => `(i32.const ${value})`;
export const splat = (value: number | string): string => `(v128.const f64x2 ${value} ${value})`;
export const splatAt = (address: number): string => `(v128.load64_splat ${i32(address)})`;
export const times = (a: string, b: number): string => `(i32.mul ${a} ${i32(b)})`;
export const plus = (a: string, b: string): string => `(i32.add ${a} ${b})`;

export function offsetOf({ strides, offset = 0 }: Cursor, lane: Lane): number {
  return [...lane].reduce(
    (sum, [dimension, position]) => sum + position * (strides.get(dimension) ?? 0),
    offset,
  );
}

export function load(cursor: Cursor, vector: Vector): string {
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
  ) {}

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
    const offsets = vector.map((lane) => offsetOf(cursor, lane));
    if (offsets[1] === offsets[0] + 8)
      return this.emit(`(v128.store offset=${offsets[0]} ${get(cursor.at)} ${value})`);
    const held = this.held(value);
    offsets.forEach((offset, k) =>
      this.emit(`(v128.store64_lane offset=${offset} ${k} ${get(cursor.at)} ${held})`),
    );
  }

  /** Repeats `body` while `condition` holds after it. */
  repeat(body: () => void, condition: string): void {
    this.emit("(loop");
    body();
    this.emit(`(br_if 0 ${condition}))`);
  }

  when(condition: string, body: () => void): void {
    this.emit(`(if ${condition} (then`);
    body();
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
  ): void {
    const whole = lanes.filter((_, k) => sizeOf(this.shape, lanes.slice(k)) <= TILE);
    const looped = lanes.slice(0, lanes.length - whole.length);
    const extents = whole.map((dimension): [Dimension, number] => [
      dimension,
      sizeOf(this.shape, [dimension]),
    ]);
    const chunked = looped.pop();
    if (chunked === undefined) return body(cursors, vectorsOf(extents));
    const size = sizeOf(this.shape, [chunked]);
    const chunk = Math.max(1, Math.floor(CHUNK / sizeOf(this.shape, whole)));
    this.loops(looped, cursors, (row) => {
      const tile = (count: number) => (moved: Cursors) =>
        body(moved, vectorsOf([[chunked, count], ...extents]));
      const rest = this.along(chunked, Math.floor(size / chunk), chunk, row, tile(chunk));
      if (size % chunk > 0) tile(size % chunk)(rest);
    });
  }

  toString(): string {
    return `(func (export "${this.name}") (param $frame i32) ${this.locals.join(" ")}\n${this.lines.join("\n")})`;
  }
}

function vectorsOf(extents: [Dimension, number][]): Vector[] {
  const lanes = extents.reduce(
    (sofar: Lane[], [dimension, count]) =>
      sofar.flatMap((lane) =>
        Array.from({ length: count }, (_, position) => new Map(lane).set(dimension, position)),
      ),
    [new Map()],
  );
  return lanes.flatMap((_, k) => (k % 2 === 0 ? [lanes.slice(k, k + 2)] : []));
}
