// Each step works in vectors along some of its free dimensions, which are called its lanes.
import { type Dimension, freeDimensions, type Shape, sizeOf, type Step } from "./steps.js";

/** Lanes are worth gathering until there are this many: enough to fill the registers. */
export const TILE = 16;

/** The same dimensions, with those that are in `tails` moved to the end in that order. */
export function lastIn(dimensions: Dimension[], ...tails: Dimension[][]): Dimension[] {
  const tail = tails.flat().filter((dimension) => dimensions.includes(dimension));
  return [...dimensions.filter((dimension) => !tail.includes(dimension)), ...tail];
}

/** The first few of `preferred` that fill a tile, with the most preferred last. */
export function enoughOf(shape: Shape, preferred: Dimension[]): Dimension[] {
  const lanes: Dimension[] = [];
  for (const dimension of preferred) if (sizeOf(shape, lanes) < TILE) lanes.unshift(dimension);
  return lanes;
}

/** Of the edges' chains of steps, the one that brings most to the last step. */
export function widestOf<S extends Step>(shape: Shape, chains: S[][]): S[] {
  const width = (steps: S[]): number => sizeOf(shape, steps.at(-1)!.input);
  return chains.reduce((widest, steps) => (width(steps) > width(widest) ? steps : widest));
}

/** From the last step back, keeping the same lanes for as many steps as possible. */
export function lanesOf(shape: Shape, steps: Step[], last?: Dimension[]): Dimension[][] {
  const free = steps.map((step, k) => freeDimensions(shape, step, k === steps.length - 1));
  const lanes: Dimension[][] = [];
  for (let k = steps.length - 1; k >= 0; k--) {
    const freeSince = (dimension: Dimension): number =>
      free.slice(0, k).findLastIndex((list) => !list.includes(dimension));
    const preferred = free[k].toSorted(
      (a, b) => freeSince(a) - freeSince(b) || sizeOf(shape, [b]) - sizeOf(shape, [a]),
    );
    const fresh = enoughOf(shape, preferred);
    const later = lanes[k + 1];
    const keeps =
      later?.every((d) => free[k].includes(d)) &&
      sizeOf(shape, later) >= Math.min(TILE, sizeOf(shape, fresh));
    lanes[k] = keeps ? later : !later && last ? last : fresh;
  }
  return lanes;
}
