// The domain of ranges: what each node can be while the variables and draws stay within a box. A
// range encloses the node's defined values, and is exact where the node's arguments are points.
//
// It sharpens the rules of `rangeOf`, which hold for every value of the parameters. Those decide how
// the graph is simplified, and so are part of a model's fingerprint.
import type { MemberSet } from "../../base/math/member-set.js";
import { atMost, interpolate, less } from "../../base/math/scalar.js";
import { isNumeric, type Node, type NodeValue } from "../model/node.js";
import { apply, type Operation } from "../../base/math/operations.js";
import { type Interval, type Range, rangeOf, rangeOfValue, union } from "../../base/math/range.js";
import type { AbstractDomain, Facts } from "./fold.js";

export type Ranges = Facts<Range>;

export const EVERYTHING: Interval = { low: -Infinity, high: Infinity };
const UNDEFINED = rangeOfValue(NaN);

export function isEmpty({ low, high }: Interval): boolean {
  return low > high;
}

/** The node's own range, with other ends. */
export function confined({ range: { whole, defined } }: Node, { low, high }: Interval): Range {
  return { low, high, whole, defined };
}

function overlap(range: Range, box: Interval): Range {
  const both = {
    ...range,
    low: Math.max(range.low, box.low),
    high: Math.min(range.high, box.high),
  };
  return isEmpty(both) ? UNDEFINED : both;
}

function truth(must: unknown, may: unknown): Interval {
  return { low: must ? 1 : 0, high: may ? 1 : 0 };
}

/** The arguments that an `if` may take its value from. */
export function branchesOf({ args: [test, then, otherwise] }: Node, ranges: Ranges): Node[] {
  const { low, high } = ranges.of(test);
  return [...(high === 1 ? [then] : []), ...(low === 0 ? [otherwise] : [])];
}

/** The outcomes of a distribution that lie in `box`. */
function support(distribution: Node, box: Interval, ranges: Ranges): Range {
  const { op, args } = distribution;
  if (op === "if")
    return union(branchesOf(distribution, ranges).map((one) => support(one, box, ranges)));
  if (op !== "categorical") return overlap(ranges.of(distribution), box);
  const [values, probabilities, rest] = args;
  return union(
    values.args
      .filter((_, k) => k === rest.value || ranges.of(probabilities.args[k]).high > 0)
      .map((value) => overlap(ranges.of(value), box)),
  );
}

/** The elements of a table at the positions in an interval. */
function elements(table: Node, { low, high }: Interval, ranges: Ranges): Range {
  const [from, to] = [Math.max(0, low), high + 1];
  if (table.op === "list") return union(table.args.slice(from, to).map(ranges.of));
  if (ranges.varies(table)) return ranges.of(table);
  return rangeOfValue((table.value as Float64Array).slice(from, to));
}

/** Closer ends than `rangeOf` gives, where some are known. `values` has the arguments that are certain. */
function sharpened(
  op: Operation,
  [a, b]: Range[],
  values: (NodeValue | undefined)[],
): Interval | undefined {
  switch (op) {
    case "less":
    case "atMost": {
      const holds = op === "less" ? less : atMost;
      return truth(holds(a.high, b.low), holds(a.low, b.high));
    }
    case "equal":
    case "contains":
      return truth(false, atMost(a.low, b.high) && atMost(b.low, a.high));
    case "interpolate": {
      const [, xs, ys] = values as [unknown, number[]?, number[]?];
      if (!xs || !ys) return undefined;
      const places = [a.low, a.high, ...Array.from(xs).filter((x) => a.low < x && x < a.high)];
      return rangeOfValue(places.map((x) => interpolate(x, xs, ys)));
    }
    case "power":
      if (values[1] !== 2) return undefined;
      return { low: Math.max(0, a.low, -a.high) ** 2, high: Math.max(-a.low, a.high) ** 2 };
    case "bernoulli":
      return truth(a.low >= 1, a.high > 0);
    case "uniform":
      return union([a, b]);
    case "quantile":
      return a;
    case "lognormal":
    case "lognormalByMean":
    case "gamma":
    case "gammaByMean":
      return { low: 0, high: Infinity };
    case "beta":
    case "betaByMean":
    case "dirichlet":
    case "cdf":
      return { low: 0, high: 1 };
    default:
      return undefined;
  }
}

/** For an operation that reads all of its arguments. */
function applied(node: Node, ranges: Ranges): Range {
  const op = node.op as Operation;
  const given = node.args.map(ranges.of);
  if (given.some(isEmpty)) return UNDEFINED;
  const values = node.args.map((arg, k) => {
    if (!ranges.varies(arg)) return arg.value;
    return isNumeric(arg) && given[k].low === given[k].high ? given[k].low : undefined;
  });
  if (isNumeric(node) && !values.includes(undefined)) {
    const point = rangeOfValue(apply<number>(op, values));
    point.defined &&= given.every(({ defined }) => defined);
    return point;
  }
  const plain = rangeOf(op, given, op === "position" ? (values[0] as MemberSet).size : 0);
  const { low, high } = sharpened(op, given, values) ?? plain;
  return { low, high, whole: plain.whole, defined: plain.defined || node.range.defined };
}

function computed(node: Node, box: Interval, ranges: Ranges): Range {
  const [first, second] = node.args;
  switch (node.op) {
    case "constant":
    case "parameter":
    case "expected":
      return node.range;
    case "variable":
      return confined(node, box);
    case "draw":
      return confined(node, support(first, box, ranges));
    case "categorical":
      return confined(node, support(node, EVERYTHING, ranges));
    case "if":
      return union(branchesOf(node, ranges).map(ranges.of), ranges.of(first).defined);
    case "list":
      return union(node.args.map(ranges.of));
    case "element": {
      const position = ranges.of(second);
      return union([elements(first, position, ranges)], position.defined);
    }
    default:
      return applied(node, ranges);
  }
}

/** All that a variable or a draw can be. */
export function wholeBox({ op, range }: Node): Interval {
  return op === "draw" ? EVERYTHING : range;
}

/** `box` gives the interval of each variable and draw. Parameters that do not vary have their present values. */
export function rangesWithin(box: (node: Node) => Interval = wholeBox): AbstractDomain<Range> {
  return {
    fixed: (node, ranges) =>
      typeof node.value === "number"
        ? rangeOfValue(node.value)
        : computed(node, wholeBox(node), ranges),
    transfer: (node, ranges) => computed(node, node.variable ? box(node) : EVERYTHING, ranges),
  };
}
