// Chooses, by estimated cost, the order in which factors are summed and the loops around the kernels.
import {
  type Dimension,
  freeDimensions,
  independentLoops,
  parentsOf,
  type Shape,
  sizeOf,
  stepsOf,
  summedBy,
} from "./steps.js";

export interface Schedule {
  order: number[];
  outer: Dimension[];
  /** In vectorised multiply-adds, for one sweep. */
  cost: number;
}

/** Up to this many factors, every order is considered. */
const FEW_FACTORS = 9;
/** What each number written costs besides its sum, and what calling a kernel costs. */
const WRITE = 2;
const CALL = 200;
/** The numbers that a core's cache holds, and those past which a thread's tensors crowd memory. */
const CACHED = 2 ** 16;
const CROWDING = 2 ** 25;
/** Plans are made for this many threads whatever the machine, so that results never depend on it. */
const THREADS = 4;

interface Partial {
  order: number[];
  scope: Dimension[];
  cost: number;
}

function extensions(shape: Shape, { order, scope, cost }: Partial): Partial[] {
  const left = shape.factors.map((_, factor) => factor).filter((factor) => !order.includes(factor));
  const stillRead = new Set(left.flatMap((factor) => shape.factors[factor].parents));
  return left.flatMap((factor) => {
    const summed = summedBy(shape, factor);
    if (summed.some((dimension) => stillRead.has(dimension))) return [];
    const after = [...new Set([...scope, ...parentsOf(shape, factor)])].filter(
      (dimension) => !summed.includes(dimension),
    );
    return [
      {
        order: [...order, factor],
        scope: after,
        cost: cost + sizeOf(shape, after) * (shape.factors[factor].entries + WRITE),
      },
    ];
  });
}

/** A step's cost depends only on which factors came before, so the best way to each set is enough. */
function cheapestOrder(shape: Shape): Partial {
  const scope = shape.sizes.slice(0, shape.stateCount).map((_, slot) => ~slot);
  let partials: Partial[] = [{ order: [], scope, cost: 0 }];
  while (partials[0].order.length < shape.factors.length) {
    const longer = partials.flatMap((partial) => extensions(shape, partial));
    if (shape.factors.length > FEW_FACTORS) {
      partials = longer
        .sort((a, b) => sizeOf(shape, a.scope) - sizeOf(shape, b.scope) || a.cost - b.cost)
        .slice(0, 1);
      continue;
    }
    const bySet = new Map<number, Partial>();
    for (const partial of longer) {
      const set = partial.order.reduce((bits, factor) => bits | (1 << factor), 0);
      if (!bySet.has(set) || partial.cost < bySet.get(set)!.cost) bySet.set(set, partial);
    }
    partials = [...bySet.values()];
  }
  return partials[0];
}

function costOf(
  shape: Shape,
  order: number[],
  outer: Dimension[],
  payoffCost: number,
): { cost: number; time: number } {
  let [cost, stored] = [0, 0];
  stepsOf(shape, order, outer).forEach((step, k) => {
    const isLast = k === order.length - 1;
    const lanes = sizeOf(shape, freeDimensions(shape, step, isLast));
    const each = (shape.factors[step.factor]?.entries ?? 0) + WRITE + (isLast ? payoffCost : 0);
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
  const tasks = sizeOf(shape, outer.slice(0, independentLoops(shape, outer)));
  return { cost, time: cost * (Math.ceil(tasks / THREADS) / tasks) * (1 + stored / CROWDING) };
}

export function scheduleOf(shape: Shape, payoffCost: number): Schedule {
  const { stateCount, actionCount, sizes } = shape;
  const decided = sizes
    .slice(0, stateCount + actionCount)
    .flatMap((size, slot) => (size > 1 ? [slot] : []));
  const { order, scope } = cheapestOrder(shape);
  const lastEntries = shape.factors[order[order.length - 1]]?.entries ?? Infinity;
  // What only the payoff reads would repeat the last sum for nothing.
  if (
    order.length === 0 ||
    sizeOf(shape, scope) * (lastEntries + WRITE) < sizeOf(shape, decided) * (lastEntries - 1)
  )
    order.push(-1);

  // Looping over variables in the order that the steps bring them in repeats no work. Moving a few
  // states to the front repeats some, but gives the threads blocks to share.
  const brought = [
    ...new Set([...order.flatMap((factor) => parentsOf(shape, factor)), ...decided]),
  ].filter((slot) => decided.includes(slot));
  let best = { outer: [] as Dimension[], ...costOf(shape, order, [], payoffCost) };
  for (let moved = 0; moved <= 4; moved++) {
    const front = brought.filter((slot) => slot < stateCount).slice(0, moved);
    const loops = [...new Set([...front, ...brought])];
    if (moved > 0 && loops.every((slot, k) => slot === brought[k])) continue;
    for (let count = Math.max(1, front.length); count <= loops.length; count++) {
      const outer = loops.slice(0, count);
      const found = costOf(shape, order, outer, payoffCost);
      if (found.time < best.time) best = { outer, ...found };
    }
  }
  return { order, outer: best.outer, cost: best.cost };
}
