// Takes a sum apart into its terms, and puts them together in another order.
import type { Graph } from "../model/graph.js";
import type { Node } from "../model/node.js";

export type SignedTerm = [term: Node, isAdded: boolean];

/** A sum that reads its parts twice over could have exponentially many terms. */
const MOST_TERMS = 1000;

/** It does not look inside a `leaf`. */
export function termsOf(sum: Node, leaf: (node: Node) => boolean): SignedTerm[] {
  const terms: SignedTerm[] = [];
  const pending: SignedTerm[] = [[sum, true]];
  while (pending.length > 0) {
    const [node, isAdded] = pending.pop()!;
    const { op, args } = node;
    const opens = terms.length < MOST_TERMS && !leaf(node);
    if (opens && op === "negate") pending.push([args[0], !isAdded]);
    else if (opens && (op === "add" || op === "subtract"))
      pending.push([args[1], isAdded === (op === "add")], [args[0], isAdded]);
    else terms.push([node, isAdded]);
  }
  return terms;
}

export function sumOf(graph: Graph, terms: SignedTerm[]): Node {
  return terms.reduce(
    (sum, [term, isAdded]) => graph.apply(isAdded ? "add" : "subtract", [sum, term]),
    graph.constant(0),
  );
}
