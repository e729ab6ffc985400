// Where everything lies in memory. Each step works in vectors along some free dimensions, its
// lanes, so these come last in what it reads; the step before writes them there, transposing as it goes.
import type { Program } from "../../mdp/program.js";
import { type Dimension, freeDimensions, type Shape, sizeOf, type Step, stepsOf } from "./steps.js";

/** Lanes are worth gathering until there are this many: enough to fill the registers. */
export const TILE = 16;

/** Addresses of what the main thread tells the kernels; the first words are the pool's own. */
export const HEADER = { values: 32, out: 36, choices: 40, discount: 48, tie: 56, end: 64 };

/** A frame starts with four vectors in which its thread measures a sweep; the counters follow. */
export const FRAME = { counters: 64 };

export interface Tensor {
  /** In bytes. */
  address: number;
  strides: Map<Dimension, number>;
}

export interface PlacedStep extends Step {
  /** The last one is contiguous. */
  lanes: Dimension[];
  /** What it reads, at an address within the thread's frame; the first step reads the values. */
  source: Tensor;
  /** For each combination of its parents, where that row's entries start and end. */
  rows: Tensor;
}

export interface Layout {
  shape: Shape;
  outer: Dimension[];
  steps: PlacedStep[];
  /** The states, from the one that changes slowest. */
  stateOrder: number[];
  tables: Tensor[];
  /** Each thread has a frame, which holds the outer loops' counters and its tensors. */
  framesAt: number;
  frameBytes: number;
}

export function shapeOf({ slots, states, actions, timeSlot, plan }: Program): Shape {
  const sizes = slots.map(({ size }, slot) => (slot === timeSlot ? 1 : size));
  return { sizes, stateCount: states.length, actionCount: actions.length, factors: plan.factors };
}

export function aligned(bytes: number): number {
  return Math.ceil(bytes / 64) * 64;
}

/** Strides, slowest first, and the bytes in all. `padded` starts each long last row on a vector. */
export function stridesOf(
  shape: Shape,
  dimensions: Dimension[],
  bytes: number,
  padded = false,
): [Map<Dimension, number>, number] {
  const strides: [Dimension, number][] = [];
  for (const dimension of dimensions.toReversed()) {
    const size = sizeOf(shape, [dimension]);
    const odd = padded && strides.length === 0 && size > TILE ? size % 2 : 0;
    strides.unshift([dimension, bytes]);
    bytes *= size + odd;
  }
  return [new Map(strides), bytes];
}

function lastIn(dimensions: Dimension[], ...tails: Dimension[][]): Dimension[] {
  const tail = tails.flat().filter((dimension) => dimensions.includes(dimension));
  return [...dimensions.filter((dimension) => !tail.includes(dimension)), ...tail];
}

function enoughOf(shape: Shape, preferred: Dimension[]): Dimension[] {
  const lanes: Dimension[] = [];
  for (const dimension of preferred) if (sizeOf(shape, lanes) < TILE) lanes.unshift(dimension);
  return lanes;
}

/** From the last step back, keeping the same lanes for as many steps as possible. */
function chooseLanes(shape: Shape, steps: Step[]): Dimension[][] {
  const free = steps.map((step, k) => freeDimensions(shape, step, k === steps.length - 1));
  const lanes: Dimension[][] = [];
  for (let k = steps.length - 1; k >= 0; k--) {
    const freeSince = (dimension: Dimension): number =>
      free.slice(0, k).findLastIndex((list) => !list.includes(dimension));
    const preferred = free[k].toSorted(
      (a, b) => freeSince(a) - freeSince(b) || sizeOf(shape, [b]) - sizeOf(shape, [a]),
    );
    const fresh = enoughOf(shape, preferred);
    const later = lanes[k + 1] ?? [];
    const keeps =
      later.every((d) => free[k].includes(d)) &&
      sizeOf(shape, later) >= Math.min(TILE, sizeOf(shape, fresh));
    lanes[k] = keeps ? later : fresh;
  }
  return lanes;
}

export function layOut(program: Program): Layout {
  const shape = shapeOf(program);
  const { order, outer, payoff } = program.plan;
  const plain = stepsOf(shape, order, outer);
  const lanes = chooseLanes(shape, plain);
  const lastLanes = lanes[lanes.length - 1];
  const innerStates = program.states.filter((slot) => !outer.includes(slot));
  const stateOrder = lastIn(program.states, outer, lastIn(innerStates, lastLanes));
  const firstFree = freeDimensions(shape, plain[0], plain.length === 1);
  lanes[0] = enoughOf(
    shape,
    stateOrder
      .map((slot) => ~slot)
      .filter((d) => firstFree.includes(d))
      .reverse(),
  );

  let end = HEADER.end;
  const table = (dimensions: Dimension[]): Tensor => {
    const [strides, bytes] = stridesOf(shape, dimensions, 8);
    return { address: (end += aligned(bytes)) - aligned(bytes), strides };
  };
  let frameBytes = aligned(FRAME.counters + 4 * outer.length);
  const steps = plain.map((step, k): PlacedStep => {
    const dimensions =
      k === 0 ? stateOrder.map((slot) => ~slot) : lastIn(step.input, step.summed, lanes[k]);
    const [strides, bytes] = stridesOf(shape, dimensions, 8, k > 0);
    const source = { address: frameBytes, strides };
    if (k > 0) frameBytes += aligned(bytes);
    const parents = lastIn(
      step.parents,
      outer,
      step.parents.filter((d) => !outer.includes(d)),
    );
    return { ...step, lanes: lanes[k], source, rows: table(parents) };
  });
  const tables = payoff.tables.map((reads) =>
    table(
      lastIn(
        reads.filter((slot) => shape.sizes[slot] > 1),
        lastLanes,
      ),
    ),
  );
  return { shape, outer, steps, stateOrder, tables, framesAt: end, frameBytes };
}
