// The expected next value, summed out one factor at a time. Each step takes a tensor, sums over its
// factor's targets, and gains that factor's parents as dimensions; the first tensor is the value
// vector, and the last has a number for each state and decision.
import type { Factor } from "../../mdp/definition.js";

/** A dimension is a slot's number; the next value of the state in slot k is dimension ~k. */
export type Dimension = number;

export interface Shape {
  /** By slot. The time has size 1: tables are made for one time. */
  sizes: number[];
  stateCount: number;
  actionCount: number;
  factors: Factor[];
}

export interface Step {
  /** -1 where nothing is summed. */
  factor: number;
  summed: Dimension[];
  parents: Dimension[];
  /** Without the outer loops' dimensions, which are never stored. */
  input: Dimension[];
  output: Dimension[];
  /** How many of the outer loops it stands inside. */
  depth: number;
}

export function sizeOf({ sizes }: Shape, dimensions: Dimension[]): number {
  return dimensions.reduce(
    (product, dimension) => product * sizes[dimension < 0 ? ~dimension : dimension],
    1,
  );
}

export function summedBy({ factors, stateCount }: Shape, factor: number): Dimension[] {
  return factors[factor]?.targets.map((slot) => (slot < stateCount ? ~slot : slot)) ?? [];
}

export function parentsOf({ factors, sizes }: Shape, factor: number): Dimension[] {
  return factors[factor]?.parents.filter((slot) => sizes[slot] > 1) ?? [];
}

export function stepsOf(shape: Shape, order: number[], outer: Dimension[]): Step[] {
  const decided = shape.sizes.slice(0, shape.stateCount + shape.actionCount).map((_, slot) => slot);
  const inner = (dimensions: Dimension[]): Dimension[] =>
    dimensions.filter((dimension) => !outer.includes(dimension) && sizeOf(shape, [dimension]) > 1);
  let scope = decided.slice(0, shape.stateCount).map((slot) => ~slot);
  return order.map((factor, position) => {
    const input = inner(scope);
    const [summed, parents] = [summedBy(shape, factor), parentsOf(shape, factor)];
    scope =
      position === order.length - 1
        ? decided
        : [...new Set([...scope, ...parents])].filter((d) => !summed.includes(d));
    const depth = outer.findLastIndex((slot) => scope.includes(slot)) + 1;
    return { factor, summed, parents, input, output: inner(scope), depth };
  });
}

/** The dimensions that a step passes through untouched, along which it can work in vectors. */
export function freeDimensions(
  { stateCount }: Shape,
  { input, output, parents }: Step,
  isLast: boolean,
): Dimension[] {
  return input.filter(
    (d) => output.includes(d) && !parents.includes(d) && (!isLast || d < stateCount),
  );
}

/** How many of the outermost loops run over states. Their blocks can go to different threads. */
export function independentLoops({ stateCount }: Shape, outer: Dimension[]): number {
  const firstAction = outer.findIndex((slot) => slot >= stateCount);
  return firstAction < 0 ? outer.length : firstAction;
}
