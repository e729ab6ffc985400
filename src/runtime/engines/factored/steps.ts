// The expected next value along one edge, summed out in steps. Each step takes a tensor, sums over
// its factor's targets, and gains that factor's parents as dimensions. The first tensor is the values
// of the block that the edge leads to, and the last has a number for each state and decision. Where
// the tensors in between would be too large, one step sums several factors in nested loops.
import type { Edge, Factor, Instruction, JointAction, Stage } from "../../mdp/definition.js";

/** A dimension is a slot's number; the next value of the state in slot k is dimension ~k. */
export type Dimension = number;

/** All that the order of work depends on. */
export interface Structure {
  /** By slot. The time has size 1, since tables are made for one time. */
  sizes: number[];
  stateCount: number;
  actionCount: number;
  stages?: Stage[];
  factors: Factor[];
  /** A shape gives each one's count as the size of its first slot, and 1 as that of the others. */
  joint?: JointAction[];
}

/** One block of a structure. Its states leave out the stage, which is the same in all of them. */
export interface Shape extends Structure {
  block: number;
  states: number[];
  actions: number[];
  /** An action of which many factors each single out a few values, so that decisions can share partial sums. */
  shared?: { dimension: Dimension; readers: number };
}

/** A factor as one edge sees it. */
export interface Term {
  factor: number;
  summed: Dimension[];
  parents: Dimension[];
  entries: number;
  /** What its table holds: rows of entries, a weight for every value, one position, or one place between two grid points. */
  kind: "rows" | "dense" | "position" | "place";
  /** Present where the kernels work the place out, so that the table is empty. */
  computed?: Instruction[];
}

/** The terms of one step, outermost first. An auxiliary that one of them gives to a later one is no parent. */
export interface Sum {
  terms: Term[];
  summed: Dimension[];
  parents: Dimension[];
  entries: number;
}

export interface Step extends Sum {
  /** Without the outer loops' dimensions, which are never stored. */
  input: Dimension[];
  output: Dimension[];
  /** How many of the outer loops it stands inside. */
  depth: number;
  /** The shape's shared action, if the step loops over it, and the share of its values that is likely to need a sum. */
  shared?: Dimension;
  share: number;
}

/** Up to this many values, a weight for each is quicker than a loop over those that have one. */
const MOST_DENSE = 4;
/** Sharing saves less than half, so it takes this many factors, and values for each of their contexts. */
const WORTH_SHARING = { readers: 4, values: 3 };

function jointSizes({ sizes, joint = [] }: Pick<Structure, "sizes" | "joint">): number[] {
  const own = [...sizes];
  for (const { slots, count } of joint) slots.forEach((slot, k) => (own[slot] = k > 0 ? 1 : count));
  return own;
}

/** With the first slot of a joint action in the place of its others. */
function dimensionsFor(slots: number[], joint: JointAction[] = []): Dimension[] {
  if (joint.length === 0) return slots;
  const first = (slot: number): number =>
    joint.find((own) => own.slots.includes(slot))?.slots[0] ?? slot;
  return [...new Set(slots.map(first))];
}

/** The rows of a table over some slots. */
export function rowCount(structure: Pick<Structure, "sizes" | "joint">, slots: number[]): number {
  const sizes = jointSizes(structure);
  return dimensionsFor(slots, structure.joint).reduce((count, slot) => count * sizes[slot], 1);
}

export function shapeOf(structure: Structure, block: number): Shape {
  const { stages, stateCount, actionCount } = structure;
  const slots = Array.from({ length: stateCount + actionCount }, (_, slot) => slot);
  const states = stages ? stages[block].states.slice(1) : slots.slice(0, stateCount);
  const shape = {
    ...structure,
    sizes: jointSizes(structure),
    block,
    states,
    actions: stages?.[block].actions ?? slots.slice(stateCount),
  };
  return { ...shape, shared: sharedIn(shape) };
}

function sharedIn(shape: Shape): Shape["shared"] {
  const factors = factorsIn(shape).map((factor) => shape.factors[factor]);
  for (const dimension of varying(shape, shape.actions)) {
    const readers = factors.filter(({ parents }) => varying(shape, parents).includes(dimension));
    const most = shape.sizes[dimension] / WORTH_SHARING.values;
    if (
      readers.filter(({ contexts = Infinity }) => contexts <= most).length >= WORTH_SHARING.readers
    )
      return { dimension, readers: readers.length };
  }
  return undefined;
}

export function sizeOf({ sizes }: Structure, dimensions: Dimension[]): number {
  return dimensions.reduce(
    (product, dimension) => product * sizes[dimension < 0 ? ~dimension : dimension],
    1,
  );
}

/** The numbers of a block's factors. */
export function factorsIn({ factors, block }: Shape): number[] {
  return factors.flatMap(({ stage = 0 }, factor) => (stage === block ? [factor] : []));
}

/** The dimension of a factor's target, unless it is the stage or the block `to` lacks it. */
export function dimensionOf(shape: Shape, to: number, target: number): Dimension | undefined {
  if (target >= shape.stateCount) return target;
  return !shape.stages || (target > 0 && shape.stages[to].states.includes(target))
    ? ~target
    : undefined;
}

export function termOf(shape: Shape, to: number, factor: number): Term {
  const { targets, parents, entries, sure, computed } = shape.factors[factor];
  const summed = targets.flatMap((target) => dimensionOf(shape, to, target) ?? []);
  // A weight of 0 would not hide the undefined sums at an auxiliary's impossible values.
  const isDense =
    targets.length === 1 &&
    summed[0] < 0 &&
    entries <= MOST_DENSE &&
    entries === sizeOf(shape, summed);
  return {
    factor,
    summed,
    parents: varying(shape, parents),
    entries,
    computed,
    kind: !sure ? (isDense ? "dense" : "rows") : entries > 1 ? "place" : "position",
  };
}

export function sumOf(terms: Term[]): Sum {
  const summed = terms.flatMap((term) => term.summed);
  const parents = new Set(terms.flatMap((term) => term.parents));
  return {
    terms,
    summed,
    parents: [...parents].filter((dimension) => !summed.includes(dimension)),
    entries: terms.length === 0 ? 0 : terms.reduce((count, { entries }) => count * entries, 1),
  };
}

/** The dimensions that a sum leaves of a tensor's. */
export function scopeAfter(scope: Dimension[], { parents, summed }: Sum | Term): Dimension[] {
  return [...new Set([...scope, ...parents])].filter((dimension) => !summed.includes(dimension));
}

/** Those of some slots that take more than one value in the block. */
export function varying(shape: Shape, slots: number[]): number[] {
  const { states, actions, stateCount, actionCount, sizes } = shape;
  const exists = (slot: number): boolean =>
    slot >= stateCount + actionCount || states.includes(slot) || actions.includes(slot);
  return dimensionsFor(slots, shape.joint).filter((slot) => sizes[slot] > 1 && exists(slot));
}

/**
 * The dimensions of the values that an edge reads. A state that keeps its value needs no step: it
 * is a present state from the start. One that has no factor is sure to be at its first value.
 */
export function sourceOf(shape: Shape, to: number): Dimension[] {
  return factorsIn(shape).flatMap((factor) => {
    const next = termOf(shape, to, factor).summed.filter((dimension) => dimension < 0);
    return shape.factors[factor].keeps ? next.map((dimension) => ~dimension) : next;
  });
}

export function stepsOf(
  shape: Shape,
  source: Dimension[],
  sums: Sum[],
  outer: Dimension[],
): Step[] {
  const decided = [...shape.states, ...shape.actions];
  const inner = (dimensions: Dimension[]): Dimension[] =>
    dimensions.filter((dimension) => !outer.includes(dimension) && sizeOf(shape, [dimension]) > 1);
  const { dimension = NaN, readers = 0 } = shape.shared ?? {};
  let [scope, contexts, read] = [source, 1, 0];
  return sums.map((sum, position) => {
    const input = inner(scope);
    scope = position === sums.length - 1 ? decided : scopeAfter(scope, sum);
    const depth = outer.findLastIndex((slot) => scope.includes(slot)) + 1;
    const output = inner(scope);
    if (!output.includes(dimension)) return { ...sum, input, output, depth, share: 1 };
    for (const { factor } of sum.terms.filter(({ parents }) => parents.includes(dimension))) {
      contexts *= shape.factors[factor].contexts ?? Infinity;
      read++;
    }
    const size = shape.sizes[dimension];
    const classes = contexts === Infinity ? size : Math.min(contexts, 1 + (size * read) / readers);
    const share = position === sums.length - 1 ? 1 : Math.min(1, classes / size);
    return { ...sum, input, output, depth, shared: dimension, share };
  });
}

export function stepsAlong(shape: Shape, { to, order }: Edge, outer: Dimension[]): Step[] {
  const sums = order.map((factors) => sumOf(factors.map((factor) => termOf(shape, to, factor))));
  return stepsOf(shape, sourceOf(shape, to), sums, outer);
}

/** The dimensions that a step passes through untouched, along which it can work in vectors. */
export function freeDimensions(
  { stateCount }: Shape,
  { input, output, parents, shared }: Step,
  isLast: boolean,
): Dimension[] {
  return input.filter(
    (d) =>
      output.includes(d) && !parents.includes(d) && d !== shared && (!isLast || d < stateCount),
  );
}

/** How many of the outermost loops run over states. Their slabs can go to different threads. */
export function independentLoops({ stateCount }: Shape, outer: Dimension[]): number {
  const firstAction = outer.findIndex((slot) => slot >= stateCount);
  return firstAction < 0 ? outer.length : firstAction;
}
