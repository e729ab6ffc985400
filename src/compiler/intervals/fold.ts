// Abstract interpretation (Cousot & Cousot, 1977): one pass over the graph, arguments first, in which
// an abstract domain says what is known of each node from what is known of its arguments.
import type { Node } from "../model/node.js";

export interface AbstractDomain<Fact> {
  /** Gives the fact about a node that is the same wherever the variables are. */
  fixed(node: Node, facts: Facts<Fact>): Fact;
  /** Gives the fact about any other node. */
  transfer(node: Node, facts: Facts<Fact>): Fact;
}

export interface Facts<Fact> {
  of(node: Node): Fact;
  varies(node: Node): boolean;
}

/** `varying` must list each node after its arguments. The other nodes are taken to be fixed. */
export function fold<Fact>(varying: Node[], domain: AbstractDomain<Fact>): Facts<Fact> {
  const known = new Map<Node, Fact>();
  const facts: Facts<Fact> = {
    of: (node) => known.get(node) ?? domain.fixed(node, facts),
    varies: (node) => known.has(node),
  };
  for (const node of varying) known.set(node, domain.transfer(node, facts));
  return facts;
}
