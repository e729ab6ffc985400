import { type Model, nodesOf, pairsIn, type Step } from "../model/model.js";
import { isExpectation, isNumeric, type Node, reachable } from "../model/node.js";
import { valueCount } from "../../base/math/range.js";
import type { Slots } from "./slots.js";

const MOST_KEYS = 2 ** 24;

/**
 * The transition often sees the state and the decision only through a few whole numbers, such as
 * the water left after a release. Then a row is computed once for each of their combinations.
 */
function rowKeyOf(
  model: Model,
  step: Step,
  slots: Slots,
): { key: Node; count: number } | undefined {
  const { graph, time } = model;
  const isWhole = (node: Node): boolean =>
    isNumeric(node) && node.range.whole && node.range.defined;
  const isFixed = ({ reads }: Node): boolean => (reads & ~time.bit & ~graph.random) === 0n;
  const isInput = (node: Node): boolean =>
    node.op === "variable" ||
    isExpectation(node) ||
    (!graph.isRandom(node) &&
      isWhole(node) &&
      valueCount(node.range) < slots.combinations(node.reads));
  const inputs = reachable(
    nodesOf([...step.next, step.duration]),
    (node) => isFixed(node) || isInput(node),
  ).filter((node) => !isFixed(node) && isInput(node));
  const count = inputs.reduce(
    (product, node) => product * (isWhole(node) ? valueCount(node.range) : Infinity),
    1,
  );
  if (!(count <= Math.min(MOST_KEYS, pairsIn(model, step) / 2))) return undefined;
  const key = inputs.reduce((sum, node) => {
    const shifted = graph.apply("multiply", [sum, graph.constant(valueCount(node.range))]);
    return graph.apply("add", [
      shifted,
      graph.apply("subtract", [node, graph.constant(node.range.low)]),
    ]);
  }, graph.constant(0));
  return { key, count };
}

/** For each stage its key, or -1 where it has none. No two stages share a key. */
export function rowKeysOf(model: Model, slots: Slots): { keys: Node[]; count: number } {
  const { graph, steps, believed } = model;
  let count = 0;
  const keys = steps.map((step) => {
    const own = believed ? undefined : rowKeyOf(model, step, slots);
    if (!own || count + own.count > MOST_KEYS) return graph.constant(-1);
    count += own.count;
    return graph.apply("add", [own.key, graph.constant(count - own.count)]);
  });
  return { keys, count };
}
