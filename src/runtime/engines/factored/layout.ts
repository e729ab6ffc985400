// Where everything lies in memory. Each step works in vectors along some free dimensions, its
// lanes, so these come last in what it reads; the step before writes them there, transposing as it goes.
import type { Instruction, Payoff } from "../../mdp/definition.js";
import { blockOrder } from "../../mdp/numbering.js";
import type { Program } from "../../mdp/program.js";
import { enoughOf, lanesOf, lastIn, TILE, widestOf } from "./lanes.js";
import {
  type Dimension,
  freeDimensions,
  type Shape,
  shapeOf,
  sizeOf,
  sourceOf,
  type Step,
  stepsAlong,
  type Structure,
  type Term,
  varying,
} from "./steps.js";
import { skippableOf } from "./work.js";

/**
 * Addresses of what the main thread tells the kernels about one block's sweep; the first words are
 * the threads' own. The channels' weights come last, and then the address that each edge reads.
 */
export const HEADER = {
  before: 32,
  out: 36,
  choices: 40,
  ratios: 44,
  residual: 48,
  discount: 56,
  tie: 64,
  numbers: 72,
  weights: 88,
};

/**
 * A frame starts with four vectors in which its thread measures a sweep. Then come the addresses at
 * which the row that it last listed starts and ends, whether the rest is zeroed, and the counters.
 */
export const FRAME = { listed: 64, zeroed: 72, counters: 80 };

/** The multiply-adds in a sweep from which more kernels save more time than they take to make. */
const WORTH_SINGLE = 4e8;

/** An entry is a probability, then the byte offset of the slice that it weighs. */
export const ENTRY_BYTES = 12;

export interface Tensor {
  /** In bytes. */
  address: number;
  strides: Map<Dimension, number>;
}

export interface PlacedTerm extends Term {
  /** For each combination of its parents, where its row starts and ends, or else its weights or its one outcome. */
  table: Tensor;
  /** For a computed place: the tables that it reads by their numbers, and its grid. */
  operands: Map<number, Tensor>;
  grid?: { low: number; step: number };
  /** Where later terms read its targets, an entry holds their positions, each from this bit of its offset. */
  packed?: Map<Dimension, number>;
}

export interface PlacedStep extends Step {
  terms: PlacedTerm[];
  /** The last one is contiguous. */
  lanes: Dimension[];
  /** What it reads, at an address within the thread's frame; the first step reads the values. */
  source: Tensor;
  /** By value of the shared action, two words: whether it is the first of its class, and the offset to the source that stands for its own. */
  classes?: Tensor;
}

export interface BlockLayout {
  shape: Shape;
  outer: Dimension[];
  edges: { to: number; steps: PlacedStep[] }[];
  /** The states, from the one that changes slowest. */
  stateOrder: number[];
  payoff: Payoff;
  /** The tables of the payoff and of the computed places, by their numbers in the plan. */
  tables: Map<number, Tensor>;
  payoffTables: Map<number, Tensor>;
  /** In the frame, a byte for each row of one step, which says whether a policy reads it. */
  marks?: Tensor & { bytes: number };
}

export interface Layout {
  /** Whether there are kernels in single precision too. */
  relaxes: boolean;
  blocks: BlockLayout[];
  /** Where the header lists the addresses that the edges read. */
  sourcesAt: number;
  /** Each thread has a frame, which holds the outer loops' counters and one block's tensors. */
  framesAt: number;
  frameBytes: number;
}

function structureOf(program: Program): Structure {
  const { slots, states, actions, timeSlot, plan, definition, jointSettings } = program;
  return {
    sizes: slots.map(({ size }, slot) => (slot === timeSlot ? 1 : size)),
    stateCount: states.length,
    actionCount: actions.length,
    stages: definition.stages,
    factors: plan.factors,
    joint: plan.joint?.map((own) => ({ ...own, count: jointSettings.get(own.slots[0])!.length })),
  };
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

export function bitsFor(shape: Shape, dimension: Dimension): number {
  return Math.ceil(Math.log2(sizeOf(shape, [dimension])));
}

/** The largest target takes the lowest bits, above those of a float's bytes. */
function packedFor(shape: Shape, term: Term, { terms }: Step): PlacedTerm["packed"] {
  const isRead = terms.some(({ parents }) => parents.some((d) => term.summed.includes(d)));
  if (term.kind !== "rows" || !isRead) return undefined;
  const packed = new Map<Dimension, number>();
  let shift = 3;
  for (const target of term.summed.toSorted((a, b) => sizeOf(shape, [b]) - sizeOf(shape, [a]))) {
    packed.set(target, shift);
    shift += bitsFor(shape, target);
  }
  return packed;
}

/** The decisions that need no sum of their own then leave whole stretches of memory untouched. */
function sharedFirst({ input, shared }: Step): Dimension[] {
  return [...input.filter((d) => d === shared), ...input.filter((d) => d !== shared)];
}

/** Lays out one block. `table` gives room for a table, and the result says what a frame needs. */
function layOutBlock(
  { plan, slots }: Program,
  shape: Shape,
  table: (dimensions: Dimension[], bytes?: number) => Tensor,
): [BlockLayout, number] {
  const { edges, outer, payoff } = plan.blocks[shape.block];
  const orderOf = (block: number): number[] => blockOrder(plan.stateOrder, shape.stages, block);
  const stateOrder = orderOf(shape.block);
  const sources = edges.map(({ to }) => sourceOf(shape, to));
  const chains = edges.map((edge) => stepsAlong(shape, edge, outer));
  // A vector's order is given, so the steps that touch one take the lanes that are nearest in it.
  const nearestLanes = (step: Step, isLast: boolean, order: Dimension[]): Dimension[] => {
    const free = freeDimensions(shape, step, isLast);
    return enoughOf(shape, order.filter((dimension) => free.includes(dimension)).reverse());
  };
  const lastLanes = nearestLanes(widestOf(shape, chains).at(-1)!, true, stateOrder);

  const tables = new Map<number, Tensor>();
  const tablesIn = (instructions: Instruction[], ...tails: Dimension[][]): Map<number, Tensor> => {
    const numbers = instructions.flatMap(({ op, args }) => (op === "table" ? args : []));
    for (const k of numbers.filter((own) => !tables.has(own)))
      tables.set(k, table(lastIn(varying(shape, plan.tables[k]), ...tails)));
    return new Map(numbers.map((k) => [k, tables.get(k)!]));
  };
  const payoffTables = tablesIn(payoff.instructions, lastLanes);

  // A tensor that is read as soon as it is written goes in one of two rooms by turns, which stay in the cache.
  const rooms: Tensor[][] = [[], []];
  const sizes = new Map<Tensor, number>();
  const placed = edges.map(({ to }, edge) => {
    const steps = chains[edge];
    const values = orderOf(to).map((slot) => (sources[edge].includes(slot) ? slot : ~slot));
    const lanes = lanesOf(shape, steps, lastLanes);
    if (steps.length > 1) lanes[0] = nearestLanes(steps[0], false, values);
    const place = (step: Step, k: number): PlacedStep => {
      const dimensions = k === 0 ? values : lastIn(sharedFirst(step), step.summed, lanes[k]);
      const [strides, bytes] = stridesOf(shape, dimensions, 8, k > 0);
      const source = { address: 0, strides };
      sizes.set(source, aligned(bytes));
      const waits = edges.length > 1 && k >= steps.length - 2;
      if (k > 0 && steps[k - 1].depth === step.depth && !waits) rooms[k % 2].push(source);
      else if (k > 0) rooms.push([source]);
      const inner = [...step.parents.filter((d) => !outer.includes(d)), ...step.summed];
      const terms = step.terms.map((term) => ({
        ...term,
        table: table(
          term.computed ? [] : lastIn(term.parents, outer, inner),
          term.kind === "dense" ? 8 * term.entries : 8,
        ),
        operands: tablesIn(term.computed ?? [], outer, inner),
        grid: term.computed && slots[~term.summed[0]].domain,
        packed: packedFor(shape, term, step),
      }));
      const classes = step.shared === undefined ? undefined : table([step.shared]);
      return { ...step, terms, lanes: lanes[k], source, classes };
    };
    return { to, steps: steps.map(place) };
  });
  let frameBytes = aligned(FRAME.counters + 4 * outer.length);
  for (const room of rooms) {
    for (const tensor of room) tensor.address = frameBytes;
    frameBytes += Math.max(0, ...room.map((tensor) => sizes.get(tensor)!));
  }
  const layout = { shape, outer, edges: placed, stateOrder, payoff, tables, payoffTables };
  const [{ steps }] = placed;
  const rows =
    placed.length === 1 &&
    skippableOf(
      shape,
      steps,
      steps.map(({ lanes }) => lanes),
      outer,
    );
  if (!rows) return [layout, frameBytes];
  const [strides, bytes] = stridesOf(shape, rows, 1);
  return [
    { ...layout, marks: { address: frameBytes, strides, bytes } },
    frameBytes + aligned(bytes),
  ];
}

export function layOut(program: Program): Layout {
  const structure = structureOf(program);
  const { criterion } = program;
  const { blocks } = program.plan;
  const sourcesAt = HEADER.weights + 8 * blocks[0].payoff.channels.length;
  let end = aligned(sourcesAt + 4 * blocks.length);
  const laid = blocks.map((_, block) => {
    const shape = shapeOf(structure, block);
    return layOutBlock(program, shape, (dimensions, cell = 8) => {
      const [strides, bytes] = stridesOf(shape, dimensions, cell);
      const address = end;
      end += aligned(bytes);
      return { address, strides };
    });
  });
  return {
    blocks: laid.map(([block]) => block),
    relaxes:
      program.plan.sweepCost >= WORTH_SINGLE &&
      (criterion === "discounted" || criterion === "average") &&
      blocks.length === 1 &&
      blocks[0].clock === undefined &&
      blocks[0].outer.every((slot) => slot < program.states.length) &&
      program.equations.stops.length === 0,
    sourcesAt,
    framesAt: end,
    frameBytes: Math.max(...laid.map(([, bytes]) => bytes)),
  };
}
