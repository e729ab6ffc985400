// Chooses, by estimated cost, the steps of each block and the loops around its kernels.
import type { Block, Edge, Factor, Payoff, Plan } from "../../mdp/definition.js";
import { blockOrder } from "../../mdp/numbering.js";
import { enoughOf, lastIn, lanesOf, widestOf } from "./lanes.js";
import { type Route, routingsOf } from "./routes.js";
import {
  type Dimension,
  independentLoops,
  type Shape,
  shapeOf,
  sizeOf,
  stepsAlong,
  stepsOf,
  type Structure,
  varying,
} from "./steps.js";
import { stridingOf, workOf } from "./work.js";

/** What is known of a block before its work is ordered. */
export interface Outline {
  /** The blocks that a step can lead to. */
  targets: number[];
  payoff: Payoff;
  /** Whether a duration can ever discount anything. */
  discounts: boolean;
  /** A state that moves by itself, by whose phases a pass could go. */
  clock?: number;
  /** Whether to sum factors in nested loops, where tests do not leave that to the cost. */
  nests?: boolean;
}

/** The numbers past which a thread's tensors crowd memory. */
const CROWDING = 2 ** 25;
/** Solvers take about this many products with a policy's matrix for each sweep. */
const PRODUCTS = 1;
/** A pass does the work of at least two sweeps, so it may cost this many. */
const WORTH_A_CLOCK = 2;
/** Plans are made for this many threads whatever the machine, so that results never depend on it. */
const THREADS = 4;

/** Outer loops, with the multiply-adds of a sweep and how long its threads take over them. */
interface Loops {
  outer: Dimension[];
  cost: number;
  time: number;
}

function timed(shape: Shape, routes: Route[], outer: Dimension[], outline: Outline): Loops {
  const chains = routes.map(({ source, order }) => stepsOf(shape, source, order, outer));
  const { sweep: cost, product } = workOf(shape, chains, outer, outline.payoff);
  const stored = chains
    .flatMap((steps) => steps.slice(0, -1))
    .reduce((sum, { output, share }) => sum + share * sizeOf(shape, output), 0);
  const first = Number(outline.clock !== undefined);
  const tasks = sizeOf(shape, outer.slice(first, independentLoops(shape, outer)));
  const work = cost + PRODUCTS * Math.min(cost, product);
  const time = work * (Math.ceil(tasks / THREADS) / tasks) * (1 + stored / CROWDING);
  return { outer, cost, time };
}

/** The `inner` states are looped over outside the kernels only after everything else. */
function cheapestLoops(shape: Shape, routes: Route[], outline: Outline, inner: number[]): Loops {
  const { clock } = outline;
  const outermost = clock === undefined ? [] : [clock];
  const decided = varying(shape, [...shape.states, ...shape.actions]);

  // Looping over variables in the order that the steps bring them in repeats no work. Moving a few
  // states to the front repeats some, but gives the threads slabs to share.
  const read = routes.flatMap(({ source, order }) => [
    ...source,
    ...order.flatMap(({ parents }) => parents),
  ]);
  const brought = lastIn(
    [...new Set([...outermost, ...read, ...decided])].filter((slot) => decided.includes(slot)),
    inner,
  );
  let best = timed(shape, routes, outermost, outline);
  const tryLoops = (loops: Dimension[], fewest: number): void => {
    for (let count = Math.max(1, fewest); count <= loops.length; count++) {
      const found = timed(shape, routes, loops.slice(0, count), outline);
      if (found.time < best.time) best = found;
    }
  };
  for (let moved = 0; moved <= 4; moved++) {
    const front = brought
      .filter((slot) => slot < shape.stateCount && !inner.includes(slot))
      .slice(0, moved);
    const loops = [...new Set([...front, ...brought])];
    if (moved > 0 && loops.every((slot, k) => slot === brought[k])) continue;
    tryLoops(loops, front.length);
  }
  // Decisions share their partial sums only within the kernels.
  if (shape.shared)
    tryLoops(
      brought.filter((slot) => slot !== shape.shared!.dimension),
      1,
    );
  return best;
}

function cheapestSchedule(shape: Shape, outline: Outline, inner: number[]): Block {
  const tried = routingsOf(shape, outline).map((routes) => {
    const { outer, cost, time } = cheapestLoops(shape, routes, outline, inner);
    const edges = routes.map(({ to, order }): Edge => ({
      to,
      order: order.map(({ terms }) => terms.map(({ factor }) => factor)),
    }));
    const clock = outline.clock === undefined ? undefined : edges[0].order[0][0];
    const block = { edges, outer, clock, payoff: outline.payoff, cost };
    // Only with one block is it sure to be this schedule that orders the values.
    if (shape.stages) return { block, time };
    const fastest = orderFor(shape, block).at(-1)!;
    const striding = stridingOf(shape, stepsAlong(shape, edges[0], outer), outer, fastest);
    return { block: { ...block, cost: cost + striding }, time: time * (1 + striding / cost) };
  });
  return tried.reduce((best, other) => (other.time < best.time ? other : best)).block;
}

export function scheduleOf(shape: Shape, outline: Outline, inner: number[] = []): Block {
  const free = cheapestSchedule(shape, { ...outline, clock: undefined }, inner);
  // An auxiliary may have come between the clock and its next value.
  const isClock = ({ targets, parents }: Factor): boolean =>
    [targets, parents].every((slots) => slots.length === 1 && slots[0] === outline.clock);
  if (!shape.factors.some(isClock)) return free;
  const clocked = cheapestSchedule(shape, outline, inner);
  return clocked.cost <= WORTH_A_CLOCK * free.cost ? clocked : free;
}

/** The order of the states that suits a block: its outer loops change slowest, and its lanes fastest. */
function orderFor(shape: Shape, { edges, outer }: Block): number[] {
  const chains = edges.map((edge) => stepsAlong(shape, edge, outer));
  const lanes = lanesOf(shape, widestOf(shape, chains)).at(-1)!;
  const inner = shape.states.filter((slot) => !outer.includes(slot));
  return lastIn(shape.states, outer, lastIn(inner, lanes));
}

/**
 * Puts the blocks' schedules together. The costliest block chooses the order of the states, and any
 * block that would then stride through memory is scheduled again.
 */
export function joinSchedules(
  structure: Structure,
  outlines: Outline[],
  blocks = outlines.map((outline, block) => scheduleOf(shapeOf(structure, block), outline)),
): Pick<Plan, "blocks" | "stateOrder" | "sweepCost"> {
  const { stages, stateCount } = structure;
  const costliest = blocks.reduce((most, { cost }, k) => (cost > blocks[most].cost ? k : most), 0);
  const preferred = orderFor(shapeOf(structure, costliest), blocks[costliest]);
  if (!stages) return { blocks, stateOrder: preferred, sweepCost: blocks[0].cost };
  const states = Array.from({ length: stateCount }, (_, slot) => slot);
  const stateOrder = lastIn(states.toReversed(), preferred).reverse();
  const fitted = blocks.map((block, k) => {
    const shape = shapeOf(structure, k);
    const fastest = enoughOf(shape, blockOrder(stateOrder, stages, k).reverse());
    const strides = block.cost < Infinity && block.outer.includes(fastest.at(-1)!);
    return strides ? scheduleOf(shape, outlines[k], fastest) : block;
  });
  return { blocks: fitted, stateOrder, sweepCost: fitted.reduce((sum, { cost }) => sum + cost, 0) };
}
