// Finds the post-decision state (Powell 2011): the few numbers through which the continuous states and
// actions reach the draws, such as the stock left after harvest. They are a least cut of the graph.
import { valueCount } from "../../base/math/range.js";
import type { Operation } from "../../base/math/operations.js";
import type { Graph } from "../model/graph.js";
import { isExpectation, isNumeric, type Node, reachable } from "../model/node.js";

/** A whole number with no more values than this is listed, and not interpolated. */
const MOST_LISTED = 64;
const PAIRS: [join: Operation, undo: Operation, neutral: number][] = [
  ["add", "subtract", 0],
  ["multiply", "divide", 1],
];

export interface PostDecision {
  continuous: Node[];
  whole: Node[];
  /** The listed states and actions that are read besides. */
  reads: bigint;
}

/** Regroups sums and products so that their certain parts come first, as `a + w + b` becomes `(a + b) + w`. */
export function regrouped(graph: Graph, roots: Node[]): Node[] {
  const isLeaf = (node: Node): boolean => !graph.isRandom(node) || node.variable !== undefined;
  const made = new Map<Node, Node>();
  const regroup = (node: Node): Node => {
    if (isLeaf(node)) return node;
    const args = node.args.map((arg) => made.get(arg)!);
    const pair = PAIRS.find((own) => own.includes(node.op as Operation));
    if (!pair) return graph.apply(node.op as Operation, args, node.span);
    const [join, undo, neutral] = pair;
    const split = (part: Node): [certain: Node, random: Node] => {
      if (!graph.isRandom(part)) return [part, graph.constant(neutral)];
      const isSplit = part.op === join && !graph.isRandom(part.args[0]);
      return isSplit ? [part.args[0], part.args[1]] : [graph.constant(neutral), part];
    };
    const [left, right] = args.map(split);
    const op = node.op === join ? join : undo;
    const parts = [0, 1].map((k) => graph.apply(op, [left[k], right[k]], node.span));
    return graph.apply(join, parts);
  };
  for (const node of reachable(roots, isLeaf)) made.set(node, regroup(node));
  return roots.map((root) => made.get(root)!);
}

/** The least set of nodes that parts `tops` from the variables, and of those the nearest to `tops`. */
function leastCut(tops: Node[], varies: (node: Node) => boolean): Node[] {
  const isSource = (node: Node): boolean => node.op === "variable" || isExpectation(node);
  const nodes = reachable(tops, (node) => !varies(node) || isSource(node)).filter(varies);
  // Each node is an entry and an exit, joined by an edge that carries 1 if the node can be cut.
  const [top, bottom] = [-2, -1];
  const room = new Map<number, Map<number, number>>();
  const add = (from: number, to: number, amount: number): void => {
    if (!room.has(from)) room.set(from, new Map());
    room.get(from)!.set(to, (room.get(from)!.get(to) ?? 0) + amount);
  };
  for (const node of tops) add(top, 2 * node.id, Infinity);
  for (const node of nodes) {
    const canCut = isSource(node) || (isNumeric(node) && !node.range.whole);
    add(2 * node.id, 2 * node.id + 1, canCut ? 1 : Infinity);
    if (isSource(node)) add(2 * node.id + 1, bottom, Infinity);
    else for (const arg of node.args.filter(varies)) add(2 * node.id + 1, 2 * arg.id, Infinity);
  }
  for (;;) {
    const cameFrom = new Map([[top, top]]);
    for (const from of cameFrom.keys())
      for (const [to, amount] of room.get(from) ?? [])
        if (amount > 0 && !cameFrom.has(to)) cameFrom.set(to, from);
    if (!cameFrom.has(bottom))
      return nodes.filter(({ id }) => cameFrom.has(2 * id) && !cameFrom.has(2 * id + 1));
    for (let to = bottom; to !== top; to = cameFrom.get(to)!) {
      add(cameFrom.get(to)!, to, -1);
      add(to, cameFrom.get(to)!, 1);
    }
  }
}

/** `continuous` has the bits of the variables that may lie between their members. */
export function postDecisionOf(graph: Graph, roots: Node[], continuous: bigint): PostDecision {
  const varies = (node: Node): boolean => (node.reads & continuous) !== 0n;
  const isCertain = (node: Node): boolean => !graph.isRandom(node);
  const tops = reachable(roots, isCertain).filter((node) => isCertain(node) && varies(node));
  const isListed = (node: Node): boolean =>
    isNumeric(node) && node.range.whole && valueCount(node.range) <= MOST_LISTED;
  const whole = tops.filter(isListed);
  const cut = leastCut(
    tops.filter((node) => !isListed(node)),
    varies,
  );
  const isInput = (node: Node): boolean => cut.includes(node) || whole.includes(node);
  const reads = reachable(roots, (node) => isInput(node) || !varies(node))
    .filter((node) => !varies(node))
    .reduce((bits, node) => bits | node.reads, 0n);
  return { continuous: cut, whole, reads };
}
