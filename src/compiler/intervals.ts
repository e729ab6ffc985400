// The values that each node can take while the variables and draws stay within a box. Every
// interval encloses the node's defined values, and is exact where the node's arguments are points.
import type { MemberSet } from "../base/math/member-set.js";
import { atMost, interpolate, less } from "../base/math/scalar.js";
import { isNumeric, type Node } from "./model/node.js";
import { apply, type Operation } from "./model/operations.js";
import { rangeOf, rangeOfValue } from "./model/range.js";

/** Empty, for a value that is undefined or cannot be drawn, where `low` is above `high`. */
export interface Interval {
  low: number;
  high: number;
}

const EMPTY: Interval = { low: Infinity, high: -Infinity };
export const EVERYTHING: Interval = { low: -Infinity, high: Infinity };
const POSITIVE = ["lognormal", "lognormalByMean", "gamma", "gammaByMean"];
const SHARES = ["beta", "betaByMean", "cdf"];

const point = (x: number): Interval => (x === x ? { low: x, high: x } : EMPTY);
const isEmpty = ({ low, high }: Interval): boolean => low > high;
const truth = (must: unknown, may: unknown): Interval => ({ low: must ? 1 : 0, high: may ? 1 : 0 });

function hull(intervals: Interval[]): Interval {
  return intervals.reduce(
    (a, b) => ({ low: Math.min(a.low, b.low), high: Math.max(a.high, b.high) }),
    EMPTY,
  );
}

function overlap(a: Interval, b: Interval): Interval {
  const both = { low: Math.max(a.low, b.low), high: Math.min(a.high, b.high) };
  return isEmpty(both) ? EMPTY : both;
}

export class Intervals {
  private readonly known = new Map<Node, Interval>();

  /** `varying` are the nodes that read a variable, a draw or a free parameter, arguments first. */
  constructor(private readonly varying: Node[]) {}

  of(node: Node): Interval {
    if (this.known.has(node)) return this.known.get(node)!;
    return typeof node.value === "number" ? point(node.value) : this.computed(node, EVERYTHING);
  }

  /** `box` gives the interval of each variable and draw. */
  narrow(box: (node: Node) => Interval): void {
    for (const node of this.varying)
      this.known.set(node, this.computed(node, node.variable ? box(node) : EVERYTHING));
  }

  /** The arguments that an `if` may take its value from. */
  branches({ args: [test, then, otherwise] }: Node): Node[] {
    const { low, high } = this.of(test);
    return [...(high === 1 ? [then] : []), ...(low === 0 ? [otherwise] : [])];
  }

  /** The outcomes of a distribution that lie in `box`. */
  private support(distribution: Node, box: Interval): Interval {
    const { op, args } = distribution;
    if (op === "if") return hull(this.branches(distribution).map((one) => this.support(one, box)));
    if (op !== "categorical") return overlap(this.of(distribution), box);
    const [values, probabilities, rest] = args;
    return hull(
      values.args
        .filter((_, k) => k === rest.value || this.of(probabilities.args[k]).high > 0)
        .map((value) => overlap(this.of(value), box)),
    );
  }

  private element(table: Node, { low, high }: Interval): Interval {
    if (table.op === "list")
      return hull(table.args.slice(Math.max(0, low), high + 1).map((item) => this.of(item)));
    if (this.known.has(table)) return this.of(table);
    return rangeOfValue((table.value as Float64Array).slice(Math.max(0, low), high + 1));
  }

  protected computed(node: Node, box: Interval): Interval {
    const { op, args } = node;
    if (op === "variable") return box;
    if (op === "draw") return this.support(args[0], box);
    if (op === "constant" || op === "parameter" || op === "expected") return node.range;
    if (op === "if") return hull(this.branches(node).map((branch) => this.of(branch)));
    if (op === "categorical") return this.support(node, EVERYTHING);
    if (op === "element") return this.element(args[0], this.of(args[1]));
    const given = args.map((arg) => this.of(arg));
    if (op === "list") return hull(given);
    if (given.some(isEmpty)) return EMPTY;
    const values = args.map((arg, k) =>
      !this.known.has(arg)
        ? arg.value
        : isNumeric(arg) && given[k].low === given[k].high
          ? given[k].low
          : undefined,
    );
    if (isNumeric(node) && !values.includes(undefined))
      return point(apply(op as Operation, values));

    const [a, b] = given;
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
        if (!xs || !ys) break;
        const places = [a.low, a.high, ...Array.from(xs).filter((x) => a.low < x && x < a.high)];
        return rangeOfValue(places.map((x) => interpolate(x, xs, ys)));
      }
      case "power":
        if (values[1] !== 2) break;
        return { low: Math.max(0, a.low, -a.high) ** 2, high: Math.max(-a.low, a.high) ** 2 };
      case "bernoulli":
        return truth(a.low >= 1, a.high > 0);
      case "uniform":
        return hull(given);
      case "quantile":
        return a;
    }
    if (POSITIVE.includes(op)) return { low: 0, high: Infinity };
    if (SHARES.includes(op)) return { low: 0, high: 1 };
    const ranges = given.map(({ low, high }, k) => ({ ...args[k].range, low, high }));
    return rangeOf(op as Operation, ranges, op === "position" ? (values[0] as MemberSet).size : 0);
  }
}
