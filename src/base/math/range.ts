// The rules of interval arithmetic, which the graph applies to each node as it is built. They prove
// that values are defined or whole, which gives simpler code and fewer checks, and they bound how
// many values a node can have, which guides the planner.
import { MemberSet } from "./member-set.js";
import { type Operation, operations } from "./operations.js";

/** An interval is empty where `low` is above `high`. */
export interface Interval {
  low: number;
  high: number;
}

export interface Range extends Interval {
  whole: boolean;
  /** Whether it is never the undefined value. The other fields describe its defined values. */
  defined: boolean;
}

export const unbounded: Readonly<Range> = {
  low: -Infinity,
  high: Infinity,
  whole: false,
  defined: false,
};

export function isFiniteRange({ low, high, defined }: Range): boolean {
  return defined && low > -Infinity && high < Infinity;
}

/** How many defined values there can be. */
export function valueCount({ low, high, whole }: Range): number {
  return low >= high ? 1 : whole ? high - low + 1 : Infinity;
}

export function rangeOfValue(value: number | ArrayLike<number> | MemberSet): Range {
  if (value instanceof MemberSet) {
    return { low: value.low, high: value.high, whole: value.whole, defined: true };
  }
  const numbers = typeof value === "number" ? [value] : value;
  const range = { low: Infinity, high: -Infinity, whole: true, defined: true };
  for (let k = 0; k < numbers.length; k++) {
    if (Number.isNaN(numbers[k])) range.defined = false;
    else {
      range.low = Math.min(range.low, numbers[k]);
      range.high = Math.max(range.high, numbers[k]);
      range.whole &&= Number.isInteger(numbers[k]);
    }
  }
  return range;
}

export function union(ranges: Range[], defined = true): Range {
  const all = { low: Infinity, high: -Infinity, whole: true, defined };
  for (const range of ranges) {
    all.low = Math.min(all.low, range.low);
    all.high = Math.max(all.high, range.high);
    all.whole &&= range.whole;
    all.defined &&= range.defined;
  }
  return all;
}

/** For an operation that is monotone in each argument, so that its extremes lie at the corners. */
function atCorners(op: Operation, [a, b]: Range[], whole: boolean): Range {
  const at = operations[op] as (x: number, y?: number) => number;
  const corners = b
    ? [at(a.low, b.low), at(a.low, b.high), at(a.high, b.low), at(a.high, b.high)]
    : [at(a.low), at(a.high)];
  if (corners.some(Number.isNaN)) return { ...unbounded, whole };
  const defined = a.defined && (b?.defined ?? true);
  return { low: Math.min(...corners), high: Math.max(...corners), whole, defined };
}

function within(low: number, high: number, whole: boolean, defined: boolean): Range {
  return { low, high, whole, defined };
}

export function rangeOf(op: Operation, args: Range[], setSize: number): Range {
  const [a, b] = args;
  const whole = args.every((range) => range.whole);
  const defined = args.every((range) => range.defined);
  switch (op) {
    case "add":
    case "subtract":
    case "negate":
    case "min":
    case "max":
      return atCorners(op, args, whole);
    case "multiply": {
      const { low, high } = atCorners(op, args, whole);
      return within(low, high, whole, args.every(isFiniteRange));
    }
    case "divide":
      return b.low > 0 || b.high < 0 ? atCorners(op, args, false) : unbounded;
    case "floor":
    case "ceil":
    case "round":
      return atCorners(op, args, true);
    case "sqrt":
    case "exp":
    case "log":
    case "log10":
    case "logistic":
    case "logit":
      return atCorners(op, args, false);
    case "abs":
      return within(Math.max(0, a.low, -a.high), Math.max(-a.low, a.high), whole, defined);
    case "power": {
      if (a.low >= 0) return atCorners(op, args, whole && b.low >= 0);
      if (!(b.whole && b.low >= 0)) return unbounded;
      const top = Math.max(1, -a.low, a.high) ** b.high;
      return within(-top, top, whole, defined);
    }
    case "mod":
      if (!(b.low > 0)) return unbounded;
      return within(0, whole ? b.high - 1 : b.high, whole, args.every(isFiniteRange));
    case "sin":
    case "cos":
      return within(-1, 1, false, isFiniteRange(a));
    case "equal":
    case "less":
    case "atMost":
    case "contains":
      return within(0, 1, true, defined);
    case "position":
      return within(0, setSize - 1, true, false);
    case "if":
      return union(args.slice(1), a.defined);
    case "list":
      return union(args);
    case "element":
      return { ...a, defined: a.defined && b.defined };
    case "interpolate":
      return { ...args[2], whole: false, defined: false };
    case "unmatched":
    case "unchosen":
      return rangeOfValue(NaN);
    case "bernoulli":
      return within(0, 1, true, defined && a.low >= 0 && a.high <= 1);
    case "binomial":
    case "betabinomial":
    case "multinomial":
      return within(0, a.high, true, false);
    case "poisson":
    case "negbinomial":
      return within(0, Infinity, true, false);
    case "choice":
      return a;
    case "categorical":
    case "nodes":
    case "quantiles":
    case "outcomeValue":
      return { ...a, defined: false };
    case "rounded":
      return { ...b, defined: false };
    default:
      return unbounded;
  }
}
