// How each `expected` is summed, and whether its result is kept for the next point that needs it.
import { valueCount } from "../../base/math/range.js";
import type { Graph } from "../model/graph.js";
import { type Model, pairsIn } from "../model/model.js";
import { isExpectation, isNumeric, type Node, reachable } from "../model/node.js";
import { readsBeliefs } from "./formulas.js";
import { isEndless, isIntegrated, likelyOutcomes } from "./outcomes.js";
import type { PostDecisions } from "./post-decision.js";
import { Slots } from "./slots.js";
import { type Summation, summationOf } from "./summation.js";

export interface Mean extends Summation {
  /** Points that agree on these nodes have the same mean. `count` is how many settings they have. */
  key?: { nodes: Node[]; count: number };
  /**
   * Where the last draws see the earlier ones and the point only through a few values, their mean is
   * kept for each setting of those. `outer` gives the values, and `inner` reads them as its `arguments`.
   */
  split?: { outer: Summation; inner: Summation; arguments: Node[]; count: number };
}

/** A shorter sum takes less than looking it up, and a larger table leaves the cache. */
const FEWEST_OUTCOMES = 8;
const MOST_REMEMBERED = 2 ** 18;
/** Each result must be wanted about this many times. */
const REUSE = 4;
const MOST_DRAWS_SPLIT = 16;

function meanOf(graph: Graph, root: Node): Summation {
  return summationOf(graph, [{ node: root, averaged: true }]);
}

/** The split with fewest settings among those whose earlier draws have finitely many outcomes. */
function splitOf(
  model: Model,
  { roots: [root], loops, convolution }: Summation,
  thorough: boolean,
): Mean["split"] {
  const { graph } = model;
  const slots = new Slots(model);
  const draws = convolution || loops.length > MOST_DRAWS_SPLIT ? [] : loops.map(({ draw }) => draw);
  let best: { values: Node[]; count: number } | undefined;
  let uses = slots.combinations(root.reads);
  for (const [k, draw] of draws.slice(0, -1).entries()) {
    if (isIntegrated(draw) || isEndless(draw)) break;
    uses *= likelyOutcomes(draw);
    const later = draws.slice(k + 1);
    const bits = later.reduce((all, { variable }) => all | variable!.bit, 0n);
    const isGiven = (node: Node): boolean =>
      isExpectation(node) || (!(node.reads & bits) && isNumeric(node));
    const values = reachable([root], isGiven).filter(
      (node) => isGiven(node) && node.value === undefined,
    );
    const settings = (node: Node): number =>
      Math.min(
        valueCount(node.range),
        graph.isRandom(node) ? Infinity : slots.combinations(node.reads),
      );
    const count = values.reduce((all, node) => all * settings(node), 1);
    const isLong =
      later.some(isIntegrated) ||
      later.reduce((all, own) => all * likelyOutcomes(own), 1) >= FEWEST_OUTCOMES;
    const isWorth = count <= MOST_REMEMBERED && (thorough || (isLong && count * REUSE <= uses));
    if (isWorth && (!best || count <= best.count)) best = { values, count };
  }
  if (!best) return undefined;
  const { values, count } = best;
  const stands = values.map(({ range }) =>
    graph.variable(graph.declare({ role: "auxiliary", name: "given" }), range),
  );
  const [inner] = graph.substitute([root], new Map(values.map((node, k) => [node, stands[k]])));
  const outer = summationOf(
    graph,
    values.map((node) => ({ node })),
  );
  return { outer, inner: meanOf(graph, inner), arguments: stands, count };
}

export function meanFor(
  model: Model,
  node: Node,
  postDecisions: PostDecisions | undefined,
  thorough: boolean,
): Mean {
  const { graph, states, actions, time, steps } = model;
  const plain = meanOf(graph, node.args[0]);
  if (!postDecisions || readsBeliefs(model, [node])) return plain;
  if (plain.outcomes < FEWEST_OUTCOMES && !thorough) return plain;
  const [root] = postDecisions.arranged(node.args);
  const { values, reads, count } = postDecisions.of([root]);
  const pairs = Math.max(...steps.map((step) => pairsIn(model, step)));
  if (count > Math.min(MOST_REMEMBERED, thorough ? Infinity : pairs / REUSE))
    return { ...plain, split: splitOf(model, plain, thorough) };
  const direct = [...states, ...actions, time].filter(({ bit }) => reads & bit);
  const nodes = [...values.keys(), ...direct.map((variable) => graph.variable(variable))];
  const summation = root === node.args[0] ? plain : meanOf(graph, root);
  // A mean that is remembered by far fewer values than it reads is seldom summed at all.
  const isOften = thorough || count * REUSE > new Slots(model).combinations(node.reads);
  return {
    ...summation,
    key: { nodes, count },
    split: isOften ? splitOf(model, summation, thorough) : undefined,
  };
}
