// How each `expected` is summed, and whether its result is kept for the next point that needs it.
import { type Model, pairsIn } from "../model/model.js";
import type { Node } from "../model/node.js";
import { readsBeliefs } from "./formulas.js";
import type { PostDecisions } from "./post-decision.js";
import { type Summation, summationOf } from "./summation.js";

export interface Mean extends Summation {
  /** Points that agree on these nodes have the same mean. `count` is how many settings they have. */
  key?: { nodes: Node[]; count: number };
}

/** A shorter sum takes less than looking it up, and a larger table leaves the cache. */
const FEWEST_OUTCOMES = 8;
const MOST_REMEMBERED = 2 ** 18;
/** Each result must be wanted about this many times. */
const REUSE = 4;

export function meanFor(
  model: Model,
  node: Node,
  postDecisions: PostDecisions | undefined,
  thorough: boolean,
): Mean {
  const { graph, states, actions, time, steps } = model;
  const summed = (root: Node): Summation => summationOf(graph, [{ node: root, averaged: true }]);
  const plain = summed(node.args[0]);
  if (!postDecisions || readsBeliefs(model, [node])) return plain;
  if (plain.outcomes < FEWEST_OUTCOMES && !thorough) return plain;
  const [root] = postDecisions.arranged(node.args);
  const { values, reads, count } = postDecisions.of([root]);
  const pairs = Math.max(...steps.map((step) => pairsIn(model, step)));
  if (count > Math.min(MOST_REMEMBERED, thorough ? Infinity : pairs / REUSE)) return plain;
  const direct = [...states, ...actions, time].filter(({ bit }) => reads & bit);
  const nodes = [...values.keys(), ...direct.map((variable) => graph.variable(variable))];
  return { ...(root === node.args[0] ? plain : summed(root)), key: { nodes, count } };
}
