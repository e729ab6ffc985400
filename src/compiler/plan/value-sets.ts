// The values that a node can have while the states and actions keep to the members of their sets.
import { Domain } from "../../base/values/domain.js";
import { isNumeric, type Node, reachable } from "../model/node.js";
import { type Operation, operations } from "../../base/math/operations.js";
import { valueCount } from "../../base/math/range.js";
import type { Slots } from "./slots.js";

/** A longer list would bloat a compiled module, and more trials would take over a second. */
const MOST_LISTED = 2 ** 16;
const MOST_TRIALS = 2 ** 24;
const MOST_WHOLE = 2 ** 20;

export function wholeNumbers(low: number, count: number): Domain {
  return new Domain({ kind: "number", members: { low, high: low + count - 1, count } });
}

/** Arguments are taken to be independent, which can only add values. */
function resultsOf(op: Operation, args: unknown[][], most: number): unknown[] | undefined {
  if (op === "if") return [...new Set([...args[1], ...args[2], ...args[0].filter(Number.isNaN)])];
  const [firsts, seconds = [undefined], ...more] = args;
  if (firsts.length * seconds.length > MOST_TRIALS || more.some(({ length }) => length > 1))
    return undefined;
  const apply = operations[op] as (...args: unknown[]) => unknown;
  const rest = more.map(([only]) => only);
  const compute =
    args.length === 1
      ? (a: unknown) => apply(a)
      : rest.length === 0
        ? apply
        : (a: unknown, b: unknown) => apply(a, b, ...rest);
  const results = new Set();
  for (const first of firsts) {
    for (const second of seconds) results.add(compute(first, second));
    if (results.size > most) return undefined;
  }
  return [...results];
}

/** Values are listed exactly as floating point gives them, so two may differ only by rounding. */
export class ValueSets {
  private readonly lists = new Map<Node, unknown[] | undefined>();
  private readonly sets = new Map<Node, Domain | undefined>();

  constructor(private readonly slots: Slots) {}

  private listFrom(node: Node): unknown[] | undefined {
    const { op, args, value, open, variable } = node;
    if (open) return undefined;
    if (value !== undefined) return [value];
    if (op === "variable") {
      const domain = variable!.role === "time" ? undefined : variable!.domain;
      if (!domain || domain.size > MOST_LISTED) return undefined;
      return [...domain.values, ...(variable!.partial ? [NaN] : [])];
    }
    const lists = args.map((arg) => this.lists.get(arg));
    if (!(op in operations) || !isNumeric(node) || lists.includes(undefined)) return undefined;
    // A list that is longer than a table of the node would be can lead to no saving.
    const most = Math.min(MOST_LISTED, this.slots.combinations(node.reads));
    return resultsOf(op as Operation, lists as unknown[][], most);
  }

  private listed(root: Node): Domain | undefined {
    const isLeaf = (node: Node): boolean => this.lists.has(node) || !(node.op in operations);
    for (const node of reachable([root], isLeaf))
      if (!this.lists.has(node)) this.lists.set(node, this.listFrom(node));
    const members = (this.lists.get(root) as number[] | undefined)?.filter((x) => !Number.isNaN(x));
    if (!members?.length || members.length > MOST_LISTED || !members.every(Number.isFinite))
      return undefined;
    return new Domain({ kind: "number", members: members.sort((a, b) => a - b) });
  }

  /** A set that holds all defined values of a node that reads no draw, if there are at most `most`. */
  of(node: Node, most: number): Domain | undefined {
    const { range } = node;
    const count = valueCount(range);
    if (range.whole && Number.isFinite(range.low) && count <= Math.min(most, MOST_WHOLE))
      return wholeNumbers(range.low, count);
    if (!this.sets.has(node)) this.sets.set(node, this.listed(node));
    const set = this.sets.get(node);
    return set && set.size <= most ? set : undefined;
  }
}
