import type { Span } from "../../base/diagnostics/source.js";
import type { Graph } from "./graph.js";
import { type Node, reachable } from "./node.js";
import type { Operation } from "../../base/math/operations.js";

/** The mean over the draws, taken as far inside as it can go, so that each sum is over few of them. */
export function meanOf(graph: Graph, root: Node, span?: Span): Node {
  const passesMeans = ({ op, args }: Node): boolean => {
    if (op === "add" || op === "subtract" || op === "negate") return true;
    if (op === "multiply") return (args[0].reads & args[1].reads & graph.random) === 0n;
    return (
      (op === "divide" && !graph.isRandom(args[1])) || (op === "if" && !graph.isRandom(args[0]))
    );
  };
  const isLeaf = (node: Node): boolean => !graph.isRandom(node) || !passesMeans(node);
  const means = new Map<Node, Node>();
  for (const node of reachable([root], isLeaf)) {
    const args = (): Node[] => node.args.map((arg) => means.get(arg)!);
    means.set(
      node,
      isLeaf(node)
        ? graph.expected(node, span)
        : graph.apply(node.op as Operation, args(), node.span),
    );
  }
  return means.get(root)!;
}
