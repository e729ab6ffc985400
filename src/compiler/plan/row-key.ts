// Explicit rows are computed once for each post-decision state, which a key numbers.
import type { Domain } from "../../base/values/domain.js";
import { type Model, pairsIn } from "../model/model.js";
import type { Node } from "../model/node.js";
import type { PostDecision } from "./post-decision.js";

const MOST_KEYS = 2 ** 24;

function keyOf({ graph, states, actions }: Model, { values, reads }: PostDecision): Node {
  const direct = [...states, ...actions].filter(({ bit }) => reads & bit);
  const digits: [Node, Domain][] = [
    ...values,
    ...direct.map((part): [Node, Domain] => [graph.variable(part), part.domain]),
  ];
  return digits.reduce((key, [node, set]) => {
    const position =
      set.whole && set.step === 1
        ? graph.apply("subtract", [node, graph.constant(set.low)])
        : graph.apply("position", [graph.constant(set), node]);
    return graph.apply("add", [graph.apply("multiply", [key, graph.constant(set.size)]), position]);
  }, graph.constant(0));
}

/** For each stage its key, or -1 where it has none. No two stages share a key. */
export function rowKeysOf(
  model: Model,
  byStage: (PostDecision | undefined)[],
): { keys: Node[]; count: number } {
  const { graph, steps } = model;
  let count = 0;
  const keys = byStage.map((own, stage) => {
    const most = Math.min(MOST_KEYS - count, pairsIn(model, steps[stage]) / 2);
    const isDefined = own && [...own.values.keys()].every(({ range }) => range.defined);
    if (!isDefined || own.count > most) return graph.constant(-1);
    count += own.count;
    return graph.apply("add", [keyOf(model, own), graph.constant(count - own.count)]);
  });
  return { keys, count };
}
