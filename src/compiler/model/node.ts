import type { Span } from "../../base/diagnostics/source.js";
import type { Distribution } from "../../base/math/distribution.js";
import type { Domain } from "../../base/values/domain.js";
import { isDistributionFamily, type Operation } from "../../base/math/operations.js";
import type { Range } from "../../base/math/range.js";

export type NodeValue = number | ArrayLike<number> | Domain | Distribution;

export interface Variable {
  /** `auxiliary` ones are the planner's: a shared draw or a value that it conditions on. */
  role: "state" | "action" | "time" | "draw" | "unknown" | "auxiliary";
  name: string;
  /** Its place in `Node.reads`. */
  bit: bigint;
  span?: Span;
  /** Its set. A draw has one only to name the labels or booleans that it takes. */
  domain?: Domain;
  /** Whether it may lie between the members of its set, and whether those are only mdpc's choice. */
  grid?: boolean;
  within?: boolean;
  /** Whether an auxiliary may be undefined. */
  partial?: boolean;
  /** For a hidden state, and an unknown that is weighed by beliefs. */
  unseen?: boolean;
  /** For a draw, the stage that makes it. */
  stage?: string;
}

export type Op =
  | Operation
  /** A number, a table of numbers or a set, held in `value`. */
  | "constant"
  /** The values of a parameter that stays open; its one argument is the list of its defaults. */
  | "parameter"
  | "variable"
  /** One argument, its distribution. */
  | "draw"
  | "expected"
  /** A draw's distribution given what was seen of `a + b * draw`: the distribution, a, b, and which quantity. */
  | "observed";

/** One operation of the unrolled model. Arguments always have smaller ids than their users. */
export interface Node {
  id: number;
  op: Op;
  args: Node[];
  /** The variables and draws that it depends on, through the arguments of draws too. */
  reads: bigint;
  /** Its value, where that needs no variable; an open parameter has its present one. */
  value?: NodeValue;
  /** Whether it depends on a parameter that can be set after compiling. */
  open: boolean;
  /** For a list or a distribution, that of its members. */
  range: Range;
  variable?: Variable;
  /** The name that the model gives it. */
  name?: string;
  span?: Span;
}

/** The nodes under `roots`, arguments first. It does not look inside a node that is a `leaf`. */
export function reachable(roots: Node[], leaf: (node: Node) => boolean = () => false): Node[] {
  const seen = new Set(roots);
  for (const node of seen) if (!leaf(node)) for (const arg of node.args) seen.add(arg);
  return [...seen].sort((a, b) => a.id - b.id);
}

export function readsOf(nodes: Node[]): bigint {
  return nodes.reduce((reads, node) => reads | node.reads, 0n);
}

/** An `expected` sums over its own copy of the draws, so nothing outside shares them. */
export function isExpectation(node: Node): boolean {
  return node.op === "expected";
}

export function drawsUnder(roots: Node[]): Node[] {
  return reachable(roots, isExpectation).filter((node) => node.op === "draw");
}

export function isDistribution(node: Node): boolean {
  while (node.op === "if") node = node.args[1];
  return node.op === "unchosen" || node.op === "observed" || isDistributionFamily(node.op);
}

/** As opposed to a list, a set or a distribution. */
export function isNumeric(node: Node): boolean {
  if (node.op === "constant") return typeof node.value === "number";
  return node.op !== "list" && node.op !== "parameter" && !isDistribution(node);
}

/** The number that a node is for good; undefined if it may be anything else. */
export function fixedNumber(node: Node): number | undefined {
  return !node.open && typeof node.value === "number" ? node.value : undefined;
}
