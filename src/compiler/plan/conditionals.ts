// The chain rule within a group of evidence: P(litter, weaned) is P(litter) P(weaned | litter).
import type { Model } from "../model/model.js";
import { isExpectation, type Node, reachable, readsOf } from "../model/node.js";

export interface Seen {
  /** As in `Quantity`. */
  id: number;
  node: Node;
  hidden: boolean;
}

export interface Conditional {
  members: Seen[];
  /** The quantities whose recorded values it is given. */
  given?: number[];
}

/**
 * Takes off, one at a time, each seen member that has draws of its own and shares the rest only
 * through members that are `exact`. What is left comes first. None if no member comes off.
 */
export function conditionalsOf(
  { graph }: Model,
  members: Seen[],
  isExact: (member: Seen) => boolean,
): Conditional[] {
  const draws = graph.random & ~graph.unseen;
  const lastOf = (all: Seen[]): Conditional | undefined => {
    for (const member of all.filter(({ hidden }) => !hidden)) {
      const others = all.filter((other) => other !== member);
      const shared = readsOf(others.map(({ node }) => node)) & draws;
      if (!(member.node.reads & draws & ~shared)) continue;
      const exact = new Map(others.filter(isExact).map(({ node, id }) => [node, id]));
      const through = reachable(
        [member.node],
        (node) => exact.has(node) || isExpectation(node),
      ).filter((node) => exact.has(node));
      if (through.length === 0) continue;
      const [node] = graph.substitute(
        [member.node],
        new Map(through.map((own) => [own, graph.recorded(own, exact.get(own)!)])),
      );
      if (!(node.reads & shared))
        return { members: [{ ...member, node }], given: through.map((own) => exact.get(own)!) };
    }
    return undefined;
  };
  const found: Conditional[] = [];
  let rest = members;
  for (let last = lastOf(rest); last; last = lastOf(rest)) {
    const [{ id }] = last.members;
    found.unshift(last);
    rest = rest.filter((member) => member.id !== id);
  }
  return found.length > 0 ? [{ members: rest }, ...found] : [];
}
