// Proves by intervals that next states are finite, so that `check` need not go through their tables.
// The compiler's own ranges cannot: they hold for every value of the parameters, and know no outcomes.
import type { Distribution } from "../base/math/distribution.js";
import type { Model } from "./model/model.js";
import { type Node, reachable } from "./model/node.js";
import { type Operation, operations } from "./model/operations.js";
import { isFiniteRange, type Range, rangeOf, rangeOfValue } from "./model/range.js";
import { isIntegrated } from "./plan/outcomes.js";

/** The grid states, by position, whose next value is finite in every state and under every decision. */
export function finiteGrids({ states, steps: [{ next }], unknowns }: Model): number[] {
  const priors = new Map(unknowns.map(({ node, prior }) => [node, prior]));
  const ranges = new Map<Node, Range>();
  const rangeAt = (node: Node): Range => {
    const { op, args, value, range } = priors.get(node) ?? node;
    if (typeof value === "number") return rangeOfValue(value);
    if (op === "draw" && args[0].value && !isIntegrated(priors.get(node) ?? node))
      return rangeOfValue((args[0].value as Distribution).outcomes().values);
    if (!Object.hasOwn(operations, op) || op === "position") return range;
    return rangeOf(
      op as Operation,
      args.map((arg) => ranges.get(arg)!),
      0,
    );
  };
  const grids = [...states.keys()].filter((k) => states[k].grid);
  for (const node of reachable(grids.map((k) => next[k].node))) ranges.set(node, rangeAt(node));
  return grids.filter((k) => isFiniteRange(ranges.get(next[k].node)!));
}
