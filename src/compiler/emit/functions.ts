// The text of the generated functions that any part of the graph can be written as.
import { type Node, reachable } from "../model/node.js";
import type { Summation } from "../plan/summation.js";
import { Block } from "./block.js";
import { bodyText, summationLines } from "./loops.js";
import type { Writer } from "./writer.js";

/** Declares what `roots` need. Without `drawn`, that includes their draws. */
export function blockFor(writer: Writer, roots: Node[], drawn?: bigint): Block {
  // Outside the sums of solving, the unknowns have been drawn already.
  const outside = (node: Node): string | undefined =>
    node.op === "draw" && node.variable!.role === "unknown"
      ? `x[${writer.planned.slots.variables.indexOf(node.variable!)}]`
      : writer.inFunction.outside(node);
  const block = new Block({ ...writer.inFunction, outside }, roots);
  block.declareReady(drawn);
  return block;
}

/** A `Formula`. The node may read a draw only inside an `expected`. */
export function formulaText(writer: Writer, root: Node): string {
  const block = blockFor(writer, [root]);
  return `(x) => ${bodyText(block, block.textOf(root))}`;
}

/** A `Filling`. With `asList`, even a single value goes to the row as a list. */
export function fillingText(writer: Writer, summation: Summation, asList = false): string {
  const add = (p: string, values: string[]): string =>
    values.length === 1 && !asList
      ? `row.add(${p}, ${values[0]});`
      : `row.addAll(${p}, [${values.join(", ")}]);`;
  const observes = reachable(summation.roots).some(({ op }) => op === "observed");
  const skips = (root: number, value: string): string => `row.rulesOut?.(${root}, ${value})`;
  const lines = summationLines(writer, summation, add, undefined, asList ? skips : undefined);
  return `(x, row${observes ? ", evidence" : ""}) => {\n${lines.join("\n")}\n}`;
}

/** The body of a function of the math library and the parameters, which gives `members` under a belief. */
export function bodyGiving(
  writer: Writer,
  members: Record<string, string | false | undefined>,
): string {
  const entries = Object.entries(members).flatMap(([key, text]) =>
    text ? [`${key}: ${text},`] : [],
  );
  return [
    ...writer.preamble(),
    `return (${writer.readsBelief ? "belief" : ""}) => {`,
    ...writer.helperLines(true),
    "return {",
    ...entries,
    "};",
    "};",
  ].join("\n");
}
