// Takes a sum apart into its terms, and puts them together in another order.
import type { Graph } from "../model/graph.js";
import { type Node, reachable } from "../model/node.js";

type Terms = Map<Node, number>;

export function isSum({ op }: Node): boolean {
  return op === "add" || op === "subtract" || op === "negate";
}

/** A sum's terms with their whole coefficients. Only the inner sums that are `isOpened` are looked into. */
export function termsOf(sum: Node, isOpened: (node: Node) => boolean = () => true): Terms {
  const terms: Terms = new Map([[sum, 1]]);
  const isTerm = (node: Node): boolean => !isSum(node) || !isOpened(node);
  for (const node of reachable([sum], isTerm).reverse()) {
    if (isTerm(node)) continue;
    const coefficient = terms.get(node)!;
    terms.delete(node);
    node.args.forEach((arg, k) => {
      const isTaken = node.op === "negate" || (node.op === "subtract" && k === 1);
      terms.set(arg, (terms.get(arg) ?? 0) + (isTaken ? -coefficient : coefficient));
    });
  }
  return terms;
}

export type Term = [node: Node, coefficient: number];

export function totalOf(graph: Graph, terms: Term[]): Node {
  return terms.reduce((sum, [node, coefficient]) => {
    const term = graph.apply("multiply", [node, graph.constant(Math.abs(coefficient))]);
    return graph.apply(coefficient < 0 ? "subtract" : "add", [sum, term]);
  }, graph.constant(0));
}
