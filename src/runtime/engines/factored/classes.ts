// Where each factor singles out few decisions, as when one site of many is treated, most decisions
// have the same partial sums until their own factor's turn comes. Such decisions form a class, and a
// step works only for the first of each. The classes are read off the tables, so they are exact.
import type { Arena } from "./arena.js";
import type { PlacedStep, Tensor } from "./layout.js";
import { type Dimension, type Shape, sizeOf } from "./steps.js";

/** Whether a table's cells are the same for two decisions, whatever else it reads. */
function comparerOf(
  arena: Arena,
  shape: Shape,
  { address, strides }: Tensor,
  shared: Dimension,
): (a: number, b: number) => boolean {
  const [[slowest, largest]] = strides;
  const words = arena.words(address, (largest * sizeOf(shape, [slowest])) / 4);
  const run = strides.get(shared)! / 4;
  const period = run * sizeOf(shape, [shared]);
  return (a, b) => {
    for (let first = 0; first < words.length; first += period)
      for (let k = first; k < first + run; k++)
        if (words[k + a * run] !== words[k + b * run]) return false;
    return true;
  };
}

/** Writes for each step and decision whether it is the first of its class, and how far away its source lies. */
export function fillClasses(arena: Arena, shape: Shape, steps: PlacedStep[]): void {
  if (!shape.shared) return;
  const { dimension } = shape.shared;
  const size = sizeOf(shape, [dimension]);
  let firsts: number[] = new Array(size).fill(0);
  for (const { classes, terms, source } of steps) {
    if (!classes) continue;
    const comparers = terms
      .flatMap(({ table, operands }) => [table, ...operands.values()])
      .filter(({ strides }) => strides.has(dimension))
      .map((table) => comparerOf(arena, shape, table, dimension));
    const words = arena.words(classes.address, 2 * size);
    const splits = new Map(firsts.map((first) => [first, [] as number[]]));
    firsts = firsts.map((earlier, decision) => {
      const others = splits.get(earlier)!;
      const first = others.find((other) => comparers.every((isSame) => isSame(other, decision)));
      if (first === undefined) others.push(decision);
      words[2 * decision] = Number(first === undefined);
      words[2 * decision + 1] = (earlier - decision) * (source.strides.get(dimension) ?? 0);
      return first ?? decision;
    });
  }
}
