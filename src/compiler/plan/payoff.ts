// Splits the rewards that solving weighs, the requirements and large sure moves into tables, and what kernels compute from them.
import type { Graph } from "../model/graph.js";
import { type Node, reachable } from "../model/node.js";
import type { Operation } from "../../base/math/operations.js";
import { isFiniteRange } from "../../base/math/range.js";
import type { Instruction, Payoff } from "../../runtime/mdp/definition.js";
import { isKernelOperation } from "../../runtime/engines/factored/operations.js";
import type { Slots } from "./slots.js";
import { type Term, termsOf, totalOf } from "./sums.js";

const LARGEST_TABLE = 2 ** 18;
/** Terms are put together in a larger table than any of theirs only if that still lies in the cache. */
const CACHED_TABLE = 2 ** 12;
/** Reading a place is quicker than working it out, so this many are stored, which take 16 MB. */
const MOST_PLACES = 2 ** 21;
const MOST_INSTRUCTIONS = 100;
const IN_TESTS = { places: 100, table: 12 };

/** Dividing by a constant is multiplying, which is several times quicker, and two constants are one. */
function scaled(graph: Graph, op: Operation, [a, b]: Node[]): Node | undefined {
  if ((op !== "divide" && op !== "multiply") || b.reads !== 0n) return undefined;
  const factor = op === "divide" ? graph.apply("divide", [graph.constant(1), b]) : b;
  if (a.op !== "multiply" || a.args[1].reads !== 0n) return graph.apply("multiply", [a, factor]);
  return graph.apply("multiply", [a.args[0], graph.apply("multiply", [a.args[1], factor])]);
}

/**
 * A sum with those of its terms side by side that can share a table. Otherwise kernels would add up
 * for every decision what was written after the first term that reads one.
 */
function gathered(graph: Graph, slots: Slots, sum: Node, isTable: (node: Node) => boolean): Node {
  const terms = [...termsOf(sum, (node) => !isTable(node))];
  const size = ([{ reads }]: Term): number => slots.combinations(reads);
  const groups: { reads: bigint; terms: Term[] }[] = [];
  for (const term of terms.filter(([node]) => isTable(node)).sort((a, b) => size(b) - size(a))) {
    const [{ reads }] = term;
    const fits = (own: bigint): boolean =>
      slots.combinations(own | reads) <=
      Math.min(LARGEST_TABLE, Math.max(CACHED_TABLE, slots.combinations(own)));
    const group = groups.find((other) => fits(other.reads));
    if (group) Object.assign(group, { reads: group.reads | reads, terms: [...group.terms, term] });
    else groups.push({ reads, terms: [term] });
  }
  if (groups.every((group) => group.terms.length === 1)) return sum;
  const tabulated = groups.map((group): Term => [totalOf(graph, group.terms), 1]);
  return totalOf(graph, [...tabulated, ...terms.filter(([node]) => !isTable(node))]);
}

function tableTest(slots: Slots, largest: number): (node: Node) => boolean {
  return (node) => !isKernelOperation(node.op) || slots.combinations(node.reads) <= largest;
}

/** One for each of the `nodes`, which come after their arguments. */
function instructionsFor(
  nodes: Node[],
  isTable: (node: Node) => boolean,
  numberOf: (table: Node) => number,
): Instruction[] {
  const numbers = new Map(nodes.map((node, k) => [node, k]));
  return nodes.map((node) =>
    isTable(node)
      ? { op: "table", args: [numberOf(node)] }
      : { op: node.op, args: node.args.map((arg) => numbers.get(arg)!) },
  );
}

/** What kernels must do to work out a move, if its places are too many to store. Adds what that reads to `tables`. */
export function computedMove(
  slots: Slots,
  move: Node,
  tables: Node[],
  thorough: boolean,
): Instruction[] | undefined {
  const { places, table } = thorough ? IN_TESTS : { places: MOST_PLACES, table: LARGEST_TABLE };
  if (slots.combinations(move.reads) <= places || !isKernelOperation(move.op)) return undefined;
  const isTable = tableTest(slots, table);
  const nodes = reachable([move], isTable);
  if (nodes.length > MOST_INSTRUCTIONS) return undefined;
  return instructionsFor(nodes, isTable, (node) =>
    tables.includes(node) ? tables.indexOf(node) : tables.push(node) - 1,
  );
}

/**
 * Adds what must be tabulated to `tables`. With `thorough`, kernels compute all that they can,
 * however small the tables would be.
 */
export function payoffOf(
  graph: Graph,
  slots: Slots,
  written: (Node | undefined)[],
  allowed: Node | undefined,
  tables: Node[],
  thorough: boolean,
): Payoff {
  const isTable = tableTest(slots, thorough ? 1 : LARGEST_TABLE);
  const channels = written.map((node) => node && gathered(graph, slots, node, isTable));
  const given = [...channels, allowed].filter((node) => node !== undefined);
  const quicker = new Map<Node, Node>();
  for (const node of reachable(given, isTable)) {
    const args = node.args.map((arg) => quicker.get(arg)!);
    const op = node.op as Operation;
    quicker.set(
      node,
      isTable(node) ? node : (scaled(graph, op, args) ?? graph.apply(op, args, node.span)),
    );
  }
  const roots = given.map((root) => quicker.get(root)!);
  const nodes = reachable(roots, isTable);
  const numbers = new Map(nodes.map((node, k) => [node, k]));
  const instructions = instructionsFor(nodes, isTable, (node) => tables.push(node) - 1);
  const numberOf = (node?: Node): number | undefined => node && numbers.get(quicker.get(node)!);
  return {
    instructions,
    channels: channels.map((node) => numberOf(node) ?? null),
    allowed: numberOf(allowed),
    sound: given.every(({ range }) => isFiniteRange(range)),
  };
}
