// The domain of intervals whose ends are nodes, so that generated code can rule out many states with one test.
import type { Graph } from "../model/graph.js";
import { type Node, reachable } from "../model/node.js";
import type { Operation } from "../../base/math/operations.js";
import { isFiniteRange } from "../../base/math/range.js";
import { fold } from "./fold.js";

export interface Bounds {
  low: Node;
  high: Node;
}

type Apply = (op: Operation, ...args: Node[]) => Node;
type Rule = (apply: Apply, args: Bounds[]) => Bounds;

const rising =
  (op: Operation): Rule =>
  (apply, [a, b]) => ({ low: apply(op, a.low, b.low), high: apply(op, a.high, b.high) });

const ordering =
  (op: Operation): Rule =>
  (apply, [a, b]) => ({ low: apply(op, a.high, b.low), high: apply(op, a.low, b.high) });

/** For an operation that is monotone in each argument, so that its extremes lie at the corners. */
const atCorners =
  (op: Operation): Rule =>
  (apply, [a, b]) => {
    const corners = [a.low, a.high].flatMap((x) => [b.low, b.high].map((y) => apply(op, x, y)));
    const extreme = (either: Operation): Node =>
      [...new Set(corners)].reduce((x, y) => apply(either, x, y));
    return { low: extreme("min"), high: extreme("max") };
  };

const increasing =
  (op: Operation): Rule =>
  (apply, [a]) => ({ low: apply(op, a.low), high: apply(op, a.high) });

/** As `increasing`, for one that may be undefined at either end. Then both bounds are. */
const partial =
  (op: Operation): Rule =>
  (apply, args) => {
    const { low, high } = increasing(op)(apply, args);
    return { low: apply("min", low, high), high: apply("max", low, high) };
  };

const RULES: Partial<Record<Node["op"], Rule>> = {
  add: rising("add"),
  min: rising("min"),
  max: rising("max"),
  less: ordering("less"),
  atMost: ordering("atMost"),
  negate: (apply, [a]) => ({ low: apply("negate", a.high), high: apply("negate", a.low) }),
  subtract: (apply, [a, b]) => ({
    low: apply("subtract", a.low, b.high),
    high: apply("subtract", a.high, b.low),
  }),
  multiply: atCorners("multiply"),
  divide: atCorners("divide"),
  floor: increasing("floor"),
  ceil: increasing("ceil"),
  round: increasing("round"),
  sqrt: partial("sqrt"),
  exp: increasing("exp"),
  log: partial("log"),
  log10: partial("log10"),
  logistic: increasing("logistic"),
  logit: partial("logit"),
  abs: (apply, [a]) => ({
    low: apply(
      "max",
      apply("max", a.low, apply("negate", a.high)),
      apply("subtract", a.low, a.low),
    ),
    high: apply("max", a.high, apply("negate", a.low)),
  }),
  equal(apply, [a, b]) {
    const both = [ordering("atMost")(apply, [a, b]), ordering("atMost")(apply, [b, a])];
    return rising("min")(apply, both);
  },
  if(apply, [test, a, b]) {
    const end = (side: keyof Bounds, either: Operation): Node =>
      apply(
        "if",
        test.low,
        a[side],
        apply("if", test.high, apply(either, a[side], b[side]), b[side]),
      );
    return { low: end("low", "min"), high: end("high", "max") };
  },
};

/** A quotient is monotone only while its divisor keeps its sign. Where it may not, the bounds are undefined. */
const quotient: Rule = (apply, [a, b]) => {
  const root = apply("sqrt", apply("multiply", b.low, b.high));
  const oneIfKept = apply("divide", root, root);
  const { low, high } = RULES.divide!(apply, [a, b]);
  return { low: apply("multiply", low, oneIfKept), high: apply("multiply", high, oneIfKept) };
};

const evenPower: Rule = (apply, [a, b]) => atCorners("power")(apply, [RULES.abs!(apply, [a]), b]);

/** Straight lines have their extremes at the ends, or at the knots between. */
const throughKnots =
  ({ args: [, knots, heights] }: Node): Rule =>
  (apply, [a]) => {
    const inside = knots.args.map((knot) => apply("min", apply("max", knot, a.low), a.high));
    const values = [a.low, a.high, ...inside].map((x) => apply("interpolate", x, knots, heights));
    const extreme = (either: Operation): Node => values.reduce((x, y) => apply(either, x, y));
    return { low: extreme("min"), high: extreme("max") };
  };

function ruleFor(node: Node): Rule | undefined {
  const { op, args } = node;
  const mayBeZero = ({ range }: Node): boolean => range.low <= 0 && range.high >= 0;
  if (op === "interpolate" && args[1].op === "list" && (args[1].reads | args[2].reads) === 0n)
    return throughKnots(node);
  if (op === "power") {
    const exponent = args[1].value as number;
    if (exponent > 0 && !args[1].open) return exponent % 2 === 0 ? evenPower : atCorners(op);
    return args[0].range.low >= 0 ? atCorners(op) : undefined;
  }
  return op === "divide" && mayBeZero(args[1]) ? quotient : RULES[op];
}

/**
 * What `root` can be while each variable lies between its own node and that in `uppers`. The bounds
 * are undefined wherever `root` might be, so that they never hide a fault.
 */
export function boundsOf(graph: Graph, root: Node, uppers: ReadonlyMap<Node, Node>): Bounds {
  const apply: Apply = (op, ...args) => graph.apply(op, args);
  const withoutRule = (node: Node): Bounds => {
    const upper = uppers.get(node);
    if (upper) return { low: node, high: upper };
    const read = [...uppers].filter(([{ reads }]) => reads & node.reads);
    const isPinned = graph.all(read.map((ends) => apply("equal", ...ends)));
    const end = (side: keyof Bounds): Node =>
      apply(
        "if",
        isPinned,
        node,
        graph.constant(isFiniteRange(node.range) ? node.range[side] : NaN),
      );
    return { low: end("low"), high: end("high") };
  };
  const varying = reachable([root], (node) => !ruleFor(node)).filter(({ reads }) => reads !== 0n);
  return fold<Bounds>(varying, {
    fixed: (node) => ({ low: node, high: node }),
    transfer: (node, bounds) =>
      ruleFor(node)?.(apply, node.args.map(bounds.of)) ?? withoutRule(node),
  }).of(root);
}
