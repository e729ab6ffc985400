// Chooses, by estimated cost, the order in which factors are summed and the loops around the kernels.
import type { Block, Edge, Factor, Payoff, Plan } from "../../mdp/definition.js";
import { blockOrder } from "../../mdp/numbering.js";
import { enoughOf, lastIn, lanesOf, widestOf } from "./lanes.js";
import {
  type Dimension,
  factorsIn,
  freeDimensions,
  independentLoops,
  type Shape,
  shapeOf,
  sizeOf,
  sourceOf,
  stepsOf,
  type Structure,
  type Term,
  termOf,
  varying,
} from "./steps.js";

/** What is known of a block before its work is ordered. */
export interface Outline {
  /** The blocks that a step can lead to. */
  targets: number[];
  payoff: Payoff;
  /** Whether a duration can ever discount anything. */
  discounts: boolean;
  /** A state that moves by itself, by whose phases a pass could go. */
  clock?: number;
}

/** Up to this many factors, every order is considered. */
const FEW_FACTORS = 9;
/** What each number written costs besides its sum, and what calling a kernel costs. */
const WRITE = 2;
const CALL = 200;
/** The numbers that a core's cache holds, and those past which a thread's tensors crowd memory. */
const CACHED = 2 ** 16;
const CROWDING = 2 ** 25;
/** A pass does the work of at least two sweeps, so it may cost this many. */
const WORTH_A_CLOCK = 2;
/** Plans are made for this many threads whatever the machine, so that results never depend on it. */
const THREADS = 4;

/** Some of an edge's terms in order, and the dimensions that they leave. */
interface Partial {
  order: Term[];
  scope: Dimension[];
  cost: number;
}

interface Route {
  to: number;
  source: Dimension[];
  order: Term[];
}

/** Leaves out the factors that only multiply by a constant. */
function termsOf(shape: Shape, to: number, { targets, discounts }: Outline): Term[] {
  return factorsIn(shape)
    .map((factor) => termOf(shape, to, factor))
    .filter(({ factor, summed }) => {
      const { keeps, lasts, parents, targets: own } = shape.factors[factor];
      const picksStage = shape.stages !== undefined && own.includes(0);
      if (picksStage && (targets.length > 1 || parents.length > 0)) return true;
      return summed.length > 0 ? !keeps : lasts && discounts && parents.length > 0;
    });
}

function extensions(shape: Shape, terms: Term[], { order, scope, cost }: Partial): Partial[] {
  const left = terms.filter((term) => !order.includes(term));
  const stillRead = new Set(left.flatMap(({ parents }) => parents));
  return left.flatMap((term) => {
    const { summed, parents, entries } = term;
    if (summed.some((dimension) => stillRead.has(dimension))) return [];
    const after = [...new Set([...scope, ...parents])].filter((d) => !summed.includes(d));
    return [
      {
        order: [...order, term],
        scope: after,
        cost: cost + sizeOf(shape, after) * (entries + WRITE),
      },
    ];
  });
}

/** A step's cost depends only on which factors came before, so the best way to each set is enough. */
function cheapestOrder(shape: Shape, source: Dimension[], terms: Term[], clock?: number): Partial {
  const none = { order: [], scope: source, cost: 0 };
  let partials: Partial[] =
    clock === undefined
      ? [none]
      : extensions(shape, terms, none).filter(({ order }) => order[0].summed[0] === ~clock);
  while (partials[0].order.length < terms.length) {
    const longer = partials.flatMap((partial) => extensions(shape, terms, partial));
    if (terms.length > FEW_FACTORS) {
      partials = longer
        .sort((a, b) => sizeOf(shape, a.scope) - sizeOf(shape, b.scope) || a.cost - b.cost)
        .slice(0, 1);
      continue;
    }
    const bySet = new Map<number, Partial>();
    for (const partial of longer) {
      const set = partial.order.reduce((bits, term) => bits | (1 << terms.indexOf(term)), 0);
      if (!bySet.has(set) || partial.cost < bySet.get(set)!.cost) bySet.set(set, partial);
    }
    partials = [...bySet.values()];
  }
  return partials[0];
}

function routeOf(shape: Shape, to: number, outline: Outline): Route {
  const source = sourceOf(shape, to);
  const { order, scope } = cheapestOrder(shape, source, termsOf(shape, to, outline), outline.clock);
  const pairs = sizeOf(shape, [...shape.states, ...shape.actions]);
  const entries = order.at(-1)?.entries;
  // A last sum is fused with the payoff, unless what only the payoff reads would repeat it for
  // nothing. Several edges meet only after their sums, since they must share their lanes.
  const isFused =
    entries !== undefined &&
    outline.targets.length === 1 &&
    sizeOf(shape, scope) * (entries + WRITE) >= pairs * (entries - 1);
  return { to, source, order: isFused ? order : [...order, termOf(shape, to, -1)] };
}

function costOf(
  shape: Shape,
  routes: Route[],
  outer: Dimension[],
  payoffCost: number,
  hasClock: boolean,
): { cost: number; time: number } {
  let [cost, stored] = [0, 0];
  for (const { source, order } of routes) {
    stepsOf(shape, source, order, outer).forEach((step, k) => {
      const isLast = k === order.length - 1;
      const lanes = sizeOf(shape, freeDimensions(shape, step, isLast));
      const each = step.entries + (isLast ? (WRITE + payoffCost) / routes.length : WRITE);
      const touched =
        sizeOf(shape, step.input) +
        sizeOf(
          shape,
          step.output.filter((d) => !isLast || d < shape.stateCount),
        );
      const slowness = (1 + 2 / lanes) * (touched > CACHED ? 1.3 : 1);
      cost +=
        sizeOf(shape, outer.slice(0, step.depth)) *
        (CALL + sizeOf(shape, step.output) * each * slowness);
      if (k > 0) stored += sizeOf(shape, step.input);
    });
  }
  const tasks = sizeOf(shape, outer.slice(Number(hasClock), independentLoops(shape, outer)));
  return { cost, time: cost * (Math.ceil(tasks / THREADS) / tasks) * (1 + stored / CROWDING) };
}

/** The `inner` states are looped over outside the kernels only after everything else. */
function cheapestSchedule(shape: Shape, outline: Outline, inner: number[]): Block {
  const { payoff, targets, clock } = outline;
  const hasClock = clock !== undefined;
  const outermost = hasClock ? [clock] : [];
  const payoffCost = payoff.instructions.length / 2;
  const decided = varying(shape, [...shape.states, ...shape.actions]);
  const routes = targets.map((to) => routeOf(shape, to, outline));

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
  let best = { outer: outermost, ...costOf(shape, routes, outermost, payoffCost, hasClock) };
  for (let moved = 0; moved <= 4; moved++) {
    const front = brought
      .filter((slot) => slot < shape.stateCount && !inner.includes(slot))
      .slice(0, moved);
    const loops = [...new Set([...front, ...brought])];
    if (moved > 0 && loops.every((slot, k) => slot === brought[k])) continue;
    for (let count = Math.max(1, front.length); count <= loops.length; count++) {
      const outer = loops.slice(0, count);
      const found = costOf(shape, routes, outer, payoffCost, hasClock);
      if (found.time < best.time) best = { outer, ...found };
    }
  }
  const edges = routes.map(({ to, order }): Edge => ({
    to,
    order: order.map((term) => term.factor),
  }));
  const first = hasClock ? edges[0].order[0] : undefined;
  return { edges, outer: best.outer, clock: first, payoff, cost: best.cost };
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
  const chains = edges.map(({ to, order }) =>
    stepsOf(
      shape,
      sourceOf(shape, to),
      order.map((factor) => termOf(shape, to, factor)),
      outer,
    ),
  );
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
