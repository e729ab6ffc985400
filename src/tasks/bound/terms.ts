// Writes a reward as terms that one part can compute, and couplings: terms that read totals of such.
import { fixedNumber, isNumeric, type Node, reachable } from "../../compiler/model/node.js";
import type { Operation } from "../../base/math/operations.js";
import { isFiniteRange } from "../../base/math/range.js";
import type { Part, Parts } from "./parts.js";

/** constant + what each part adds + each other node times its coefficient. */
export interface Sum {
  node: Node;
  constant: number;
  local: Map<Part, Node>;
  others: [Node, number][];
}

/** `carrier` times `multiplier`; or for a `require`, a multiplier that must not be 0. */
export interface Coupling {
  carrier?: Sum;
  multiplier: Node;
  /** The sums without other nodes that the multiplier reads. */
  totals: Sum[];
  isRequirement: boolean;
}

const COMPARISONS = ["less", "atMost", "equal"];

/** Where a node is linear in its arguments, their coefficients. */
function coefficientsOf({ op, args }: Node): number[] | undefined {
  const [a, b] = args.map(fixedNumber).map((x) => (Number.isFinite(x) ? x : undefined));
  if (op === "add") return [1, 1];
  if (op === "subtract") return [1, -1];
  if (op === "negate") return [-1];
  if (op === "multiply") return a !== undefined ? [0, a] : b !== undefined ? [b, 0] : undefined;
  return op === "divide" && b ? [1 / b, 0] : undefined;
}

export class Terms {
  private readonly sums = new Map<Node, Sum>();

  constructor(private readonly parts: Parts) {}

  sumOf(root: Node): Sum {
    if (!this.sums.has(root)) this.sums.set(root, this.linearised(root));
    return this.sums.get(root)!;
  }

  private linearised(root: Node): Sum {
    const { graph } = this.parts.model;
    const homes = new Map<Node, Part | undefined>();
    const isLeaf = (node: Node): boolean =>
      node.value !== undefined ||
      homes.set(node, this.parts.homeOf(node)).get(node) !== undefined ||
      !coefficientsOf(node);
    const sum: Sum = { node: root, constant: 0, local: new Map(), others: [] };
    const weights = new Map([[root, 1]]);
    for (const node of reachable([root], isLeaf).reverse()) {
      const [weight, home] = [weights.get(node) ?? 0, homes.get(node)];
      if (weight === 0) continue;
      if (node.value !== undefined) sum.constant += weight * (node.value as number);
      else if (home) {
        const term = graph.apply("multiply", [graph.constant(weight), node]);
        sum.local.set(home, graph.apply("add", [sum.local.get(home) ?? graph.constant(0), term]));
      } else if (!coefficientsOf(node)) sum.others.push([node, weight]);
      else
        coefficientsOf(node)!.forEach((coefficient, k) =>
          weights.set(node.args[k], (weights.get(node.args[k]) ?? 0) + weight * coefficient),
        );
    }
    return sum;
  }

  private isTotal(node: Node): boolean {
    return (
      node.value === undefined &&
      isNumeric(node) &&
      !this.parts.model.graph.isRandom(node) &&
      this.sumOf(node).others.length === 0
    );
  }

  /** The outermost totals under a node. */
  private totalsIn(root: Node): Sum[] {
    const isLeaf = (node: Node): boolean => this.isTotal(node) || node.op === "expected";
    return reachable([root], isLeaf)
      .filter((node) => this.isTotal(node))
      .map((node) => this.sumOf(node));
  }

  /** Makes what compares two totals, or takes the less or greater, read their one difference. */
  byDifferences(root: Node): Node {
    const { graph } = this.parts.model;
    const zero = graph.constant(0);
    const replacements = new Map<Node, Node>();
    for (const node of reachable([root], (own) => this.isTotal(own) || own.op === "expected")) {
      const { op, args } = node;
      const isExtreme =
        (op === "min" || op === "max") && args.every(({ range }) => isFiniteRange(range));
      if (!(isExtreme || COMPARISONS.includes(op)) || this.isTotal(node)) continue;
      if (args.length !== 2 || !args.every((arg) => this.isTotal(arg))) continue;
      const rest = graph.apply(op as Operation, [graph.apply("subtract", args), zero]);
      replacements.set(node, isExtreme ? graph.apply("add", [args[1], rest]) : rest);
    }
    return graph.substitute([root], replacements)[0];
  }

  /** A factor that is a total, and that the others do not read, is kept exact as the carrier. */
  couplingOf(root: Node, weight: number): Coupling {
    const { graph } = this.parts.model;
    const factors = [graph.constant(weight)];
    for (const open = [root]; open.length > 0;) {
      const node = open.pop()!;
      const [a, b, c] = node.args;
      if (this.isTotal(node) || factors.length + open.length > 20) factors.push(node);
      else if (node.op === "multiply") open.push(b, a);
      else if (node.op === "divide" && a.value === undefined)
        open.push(graph.apply("divide", [graph.constant(1), b]), a);
      else if (node.op === "if" && c.value === 0) open.push(a, b);
      else factors.push(node);
    }
    const without = (skipped?: number): Node =>
      factors.reduce((product, factor, k) =>
        k === skipped ? product : graph.apply("multiply", [product, factor]),
      );
    const carried = factors.findIndex(
      (factor, k) =>
        this.isTotal(factor) && this.totalsIn(without(k)).every(({ node }) => node !== factor),
    );
    const multiplier = carried > 0 ? without(carried) : graph.apply("multiply", [factors[0], root]);
    const carrier = carried > 0 ? this.sumOf(factors[carried]) : undefined;
    return { carrier, multiplier, totals: this.totalsIn(multiplier), isRequirement: false };
  }

  requirementOf(condition: Node): Coupling {
    return { multiplier: condition, totals: this.totalsIn(condition), isRequirement: true };
  }
}
