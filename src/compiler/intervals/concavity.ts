// Proves a formula concave in one variable over an interval: it takes the same branches throughout,
// and the interval of its second derivative lies at or below 0.
import type { Operation } from "../../base/math/operations.js";
import type { Graph } from "../model/graph.js";
import { fixedNumber, type Node, reachable } from "../model/node.js";
import { fold } from "./fold.js";
import { boundsOf } from "./symbolic.js";

/** These are constant between their jumps. */
const STEPS = new Set<Node["op"]>(["less", "atMost", "equal", "floor", "ceil", "round"]);
const KINKS = new Set<Node["op"]>(["min", "max", "abs"]);
const SMOOTH = new Set<Node["op"]>([
  ...(["variable", "add", "subtract", "negate", "multiply", "divide"] as const),
  ...(["power", "sqrt", "exp", "log", "log10", "if"] as const),
]);
/** The language takes numbers within 1e-12 of 0 for 0. Times this, only 0 itself is. */
const MAGNIFIED = 2 ** 900;

class Calculus {
  private readonly zero: Node;

  constructor(
    private readonly graph: Graph,
    private readonly variable: Node,
  ) {
    this.zero = graph.constant(0);
  }

  /** The nodes that move with the variable, arguments first. A step's own arguments are left to its bounds. */
  varying(root: Node): Node[] {
    const moves = (node: Node): boolean => (node.reads & this.variable.reads) !== 0n;
    return reachable([root], (node) => !moves(node) || STEPS.has(node.op)).filter(moves);
  }

  /** As `graph.apply`, but a derivative of 0 stays so even beside what may be undefined. */
  private apply(op: Operation, ...given: (Node | number)[]): Node {
    const { graph, zero } = this;
    const args = given.map((arg) => (typeof arg === "number" ? graph.constant(arg) : arg));
    if (op === "multiply" && args.includes(zero)) return zero;
    if (op === "divide" && args[0] === zero) return zero;
    if (op === "if" && args[1] === zero && args[2] === zero) return zero;
    return graph.apply(op, args);
  }

  /** Whether a kink's first argument is below its second, or below 0. */
  sideOf({ args: [a, b = this.zero] }: Node): Node {
    return this.apply("less", a, b);
  }

  /** Unless its exponent is a positive constant, a power has bounds only where its base is known not to be negative. */
  private power(base: Node, exponent: Node): Node {
    return base.range.low >= 0 || (fixedNumber(exponent) ?? 0) > 0
      ? this.apply("power", base, exponent)
      : this.apply("exp", this.apply("multiply", exponent, this.apply("log", base)));
  }

  /** The same formula where its powers' bases are positive, in a form that has bounds. */
  withBoundedPowers(root: Node): Node {
    return fold<Node>(this.varying(root), {
      fixed: (node) => node,
      transfer: (node, forms) => {
        const args = node.args.map(forms.of);
        if (node.op === "power") return this.power(args[0], args[1]);
        return node === this.variable ? node : this.graph.apply(node.op as Operation, args);
      },
    }).of(root);
  }

  derivativeOf(root: Node): Node {
    return fold<Node>(this.varying(root), {
      fixed: () => this.zero,
      transfer: (node, derivatives) => this.chainRule(node, node.args.map(derivatives.of)),
    }).of(root);
  }

  private chainRule(node: Node, [da, db, dc]: Node[]): Node {
    const apply = this.apply.bind(this);
    const [a, b] = node.args;
    switch (node.op) {
      case "variable":
        return this.graph.constant(1);
      case "add":
      case "subtract":
        return apply(node.op, da, db);
      case "negate":
        return apply("negate", da);
      case "multiply":
        return apply("add", apply("multiply", da, b), apply("multiply", a, db));
      case "divide":
        return apply("divide", apply("subtract", da, apply("multiply", node, db)), b);
      case "power": {
        const lowered = apply("multiply", b, this.power(a, apply("subtract", b, 1)));
        const raised = apply("multiply", node, apply("log", a));
        return apply("add", apply("multiply", lowered, da), apply("multiply", raised, db));
      }
      case "sqrt":
        return apply("divide", da, apply("multiply", 2, node));
      case "exp":
        return apply("multiply", node, da);
      case "log":
        return apply("divide", da, a);
      case "log10":
        return apply("divide", apply("multiply", da, Math.LOG10E), a);
      case "if":
        return apply("if", a, db, dc);
      case "min":
        return apply("if", this.sideOf(node), da, db);
      case "max":
        return apply("if", this.sideOf(node), db, da);
      case "abs":
        return apply("if", this.sideOf(node), apply("negate", da), da);
      default:
        return this.zero;
    }
  }
}

/**
 * A condition that holds only if `formula` is finite and concave while `variable` goes from its own
 * value to that of `upper`. Undefined if some operation has no derivative here.
 */
export function concavityOf(
  graph: Graph,
  formula: Node,
  variable: Node,
  upper: Node,
): Node | undefined {
  const calculus = new Calculus(graph, variable);
  const hasRule = ({ op }: Node): boolean => SMOOTH.has(op) || KINKS.has(op) || STEPS.has(op);
  if (!calculus.varying(formula).every(hasRule)) return undefined;
  const root = calculus.withBoundedPowers(formula);
  const bounds = (node: Node): { low: Node; high: Node } =>
    boundsOf(graph, node, new Map([[variable, upper]]));
  const isAtMostZero = (node: Node): Node =>
    graph.apply("atMost", [
      graph.apply("multiply", [node, graph.constant(MAGNIFIED)]),
      graph.constant(0),
    ]);
  const widthOf = (node: Node): Node => {
    const { low, high } = bounds(node);
    return graph.apply("subtract", [high, low]);
  };
  const isConstant = (node: Node): Node => isAtMostZero(widthOf(node));
  const isSmooth = fold<Node>(calculus.varying(root), {
    fixed: () => graph.constant(1),
    transfer(node, smooth) {
      if (STEPS.has(node.op)) return isConstant(node);
      const args = node.args.map(smooth.of);
      if (node.op !== "if")
        return graph.all(KINKS.has(node.op) ? [...args, isConstant(calculus.sideOf(node))] : args);
      const [test] = node.args;
      return graph.all([isConstant(test), graph.apply("if", [bounds(test).low, args[1], args[2]])]);
    },
  }).of(root);
  const isFinite = graph.apply("less", [widthOf(root), graph.constant(Number.MAX_VALUE)]);
  const curvature = calculus.derivativeOf(calculus.derivativeOf(root));
  return graph.all([isSmooth, isFinite, isAtMostZero(bounds(curvature).high)]);
}
