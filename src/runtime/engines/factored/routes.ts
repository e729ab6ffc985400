// The orders in which a block's factors could be summed: one at a time, or the last few in nested loops.
import type { Outline } from "./schedule.js";
import {
  type Dimension,
  factorsIn,
  scopeAfter,
  type Shape,
  sizeOf,
  sourceOf,
  type Sum,
  sumOf,
  type Term,
  termOf,
} from "./steps.js";
import { workForEach, WRITE } from "./work.js";

/** The steps along one edge. */
export interface Route {
  to: number;
  source: Dimension[];
  order: Sum[];
}

/** Some of an edge's terms in order, and the dimensions that they leave. */
interface Partial {
  order: Term[];
  scope: Dimension[];
  cost: number;
}

/** Up to this many factors, every order is considered. */
const FEW_FACTORS = 9;
/** A sweep of fewer multiply-adds is too quick for nesting to be worth a look. */
const WORTH_NESTING = 1e5;
/** The cost of an order leaves out that its steps may lack lanes, which makes them up to this much dearer. */
const UNDERESTIMATE = 4;
/** The code of a nested step has a part for each term, and for each corner of the cells that it interpolates in. */
const MOST_NESTED = { corners: 256, terms: 24 };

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
    if (term.summed.some((dimension) => stillRead.has(dimension))) return [];
    const after = scopeAfter(scope, term);
    const own = sizeOf(shape, after) * (term.entries + WRITE);
    return [{ order: [...order, term], scope: after, cost: cost + own }];
  });
}

/**
 * The cheapest ways to sum some of the terms one at a time, ending with the way to sum all. A step's
 * cost depends only on which factors came before, so the best way to each set is enough.
 */
function cheapestOrders(
  shape: Shape,
  source: Dimension[],
  terms: Term[],
  clock?: number,
): Partial[] {
  const none = { order: [], scope: source, cost: 0 };
  let partials: Partial[] =
    clock === undefined
      ? [none]
      : extensions(shape, terms, none).filter(({ order }) => order[0].summed[0] === ~clock);
  const all = [...partials];
  while (partials[0].order.length < terms.length) {
    const longer = partials.flatMap((partial) => extensions(shape, terms, partial));
    const bySet = new Map<number, Partial>();
    if (terms.length > FEW_FACTORS) {
      longer.sort((a, b) => sizeOf(shape, a.scope) - sizeOf(shape, b.scope) || a.cost - b.cost);
      bySet.set(0, longer[0]);
    } else
      for (const partial of longer) {
        const set = partial.order.reduce((bits, term) => bits | (1 << terms.indexOf(term)), 0);
        if (!bySet.has(set) || partial.cost < bySet.get(set)!.cost) bySet.set(set, partial);
      }
    partials = [...bySet.values()];
    all.push(...partials);
  }
  return all;
}

/** Each term comes after those whose auxiliaries it reads. Otherwise the longest loops go inside. */
function nested(terms: Term[]): Sum {
  const length = ({ kind, entries }: Term): number => (kind === "rows" ? entries : 0);
  const left = terms.toSorted((a, b) => length(a) - length(b));
  const order: Term[] = [];
  while (left.length > 0) {
    const pending = left.flatMap(({ summed }) => summed);
    const next = left.findIndex(({ parents }) => !parents.some((d) => pending.includes(d)));
    order.push(...left.splice(next, 1));
  }
  return sumOf(order);
}

/** The best way to end one of the `partials` with a nested step, unless that is clearly no gain. */
function cheapestNesting(shape: Shape, partials: Partial[], isForced: boolean): Sum[] | undefined {
  const whole = partials.at(-1)!;
  if (whole.cost < WORTH_NESTING && !isForced) return undefined;
  let best: { order?: Sum[]; cost: number } = {
    cost: isForced ? Infinity : UNDERESTIMATE * whole.cost,
  };
  for (const { order, scope, cost } of partials) {
    const left = whole.order.filter((term) => !order.includes(term));
    const corners = left.reduce(
      (count, { kind, entries }) => count * (kind === "rows" ? 1 : entries),
      1,
    );
    const fewest = isForced ? Math.max(2, whole.order.length / 2) : 2;
    if (left.length < fewest || left.length > MOST_NESTED.terms || corners > MOST_NESTED.corners)
      continue;
    if (cost >= best.cost) continue;
    const sum = nested(left);
    const outputs = sizeOf(shape, scopeAfter(scope, sum));
    const total = cost + outputs * workForEach(sum, outputs / sizeOf(shape, sum.parents));
    if (total < best.cost)
      best = { order: [...order.map((term) => sumOf([term])), sum], cost: total };
  }
  return best.order;
}

/** The same order, but with all sure moves that enlarge nothing done first and at once, if there are several. */
function gatheringFirst(shape: Shape, source: Dimension[], order: Term[]): Sum[] | undefined {
  const gathered = order.filter(
    (term) =>
      term.kind === "position" &&
      term.summed[0] < 0 &&
      term.parents.every((slot) => slot < shape.stateCount + shape.actionCount) &&
      sizeOf(shape, scopeAfter(source, term)) <= sizeOf(shape, source),
  );
  if (gathered.length < 2 || gathered.length > MOST_NESTED.terms) return undefined;
  const rest = order.filter((term) => !gathered.includes(term));
  return [sumOf(gathered), ...rest.map((term) => sumOf([term]))];
}

/** The routes of all edges, in each of the ways that are worth costing in full. */
export function routingsOf(shape: Shape, outline: Outline): Route[][] {
  const { targets, clock, nests } = outline;
  const pairs = sizeOf(shape, [...shape.states, ...shape.actions]);
  const byEdge = targets.map((to) => {
    const source = sourceOf(shape, to);
    const partials = cheapestOrders(shape, source, termsOf(shape, to, outline), clock);
    const { order, scope, cost } = partials.at(-1)!;
    // Several edges meet only after their sums, since they must share their lanes.
    const route = (sums: Sum[], isFused: boolean): Route => ({
      to,
      source,
      order: isFused && targets.length === 1 ? sums : [...sums, sumOf([])],
    });
    // A last sum is fused with the payoff, unless what only the payoff reads would repeat it for nothing.
    const entries = order.at(-1)?.entries;
    const plain = route(
      order.map((term) => sumOf([term])),
      entries !== undefined && sizeOf(shape, scope) * (entries + WRITE) >= pairs * (entries - 1),
    );
    // A nested sum that is not fused can have its lanes along decisions.
    const nesting = nests !== false && cheapestNesting(shape, partials, !!nests);
    const isLarge = nests === undefined && clock === undefined && cost >= WORTH_NESTING;
    const gathering = isLarge && gatheringFirst(shape, source, order);
    const others = [nesting, gathering].flatMap((sums) =>
      sums ? [route(sums, true), route(sums, false)] : [],
    );
    return nests && nesting ? others : [plain, ...others];
  });
  const ways = Math.max(...byEdge.map((routes) => routes.length));
  return Array.from({ length: ways }, (_, way) => byEdge.map((routes) => routes[way] ?? routes[0]));
}
