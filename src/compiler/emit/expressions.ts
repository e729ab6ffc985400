// One node as JavaScript, given the text of its arguments.
import { isDistribution, type Node } from "../model/node.js";
import { isNative } from "../../base/math/operations.js";
import { identifierFrom } from "./names.js";

const OPERATORS: Record<string, string> = { add: "+", subtract: "-", multiply: "*", divide: "/" };

export function numberText(x: number): string {
  return x < 0 ? `(${x})` : String(x);
}

/** A label's code means nothing to a reader, so its name goes beside it. */
function labelled(text: string, { value }: Node, { variable }: Node): string {
  const domain = variable?.domain;
  if (domain?.kind !== "label" || typeof value !== "number" || !domain.contains(value)) return text;
  return `/* ${identifierFrom(String(domain.show(value)))} */ ${text}`;
}

/** `library` gives the name of a member of the math library, and notes that it is used. */
export function operationText(
  node: Node,
  args: string[],
  library: (name: string) => string,
): string {
  const { op } = node;
  const [a, b, c] = args;
  if (op in OPERATORS) return `(${a} ${OPERATORS[op]} ${b})`;
  switch (op) {
    case "negate":
      return `(-${a})`;
    case "list":
      return `[${args.join(", ")}]`;
    case "if":
      if (node.args[0].range.defined) return `(${a} > 0 ? ${b} : ${c})`;
      return `(${a} > 0 ? ${b} : ${a} <= 0 ? ${c} : ${isDistribution(node) ? library("unchosen") : "NaN"})`;
    case "element":
      return node.args[1].range.defined ? `${a}[${b}]` : `${library(op)}(${a}, ${b})`;
    case "position":
    case "contains":
      return `${a}.${op}(${b})`;
    case "equal":
      return `${library(op)}(${a}, ${labelled(b, node.args[1], node.args[0])})`;
    case "unmatched":
      return "NaN";
    case "unchosen":
      return library(op);
    default:
      return `${isNative(op) ? `Math.${op}` : library(op)}(${args.join(", ")})`;
  }
}
