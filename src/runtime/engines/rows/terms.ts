// Partial evaluation of a model's circuit. Terms are shared, and are folded wherever constants or
// ranges settle them. The language's operations are lowered to a few that a processor has:
//   lt, le, eq     exact comparisons, which are 0 where either side is undefined
//   down           the exact floor
//   quotient       the floor of a division of whole numbers that are not negative
//   assumed        a term, and the ends of the whole numbers that it is among wherever it matters
//   load           an element of a table, at a position that is sure to be in it
//   call           a function of JavaScript, and its arguments
import { MemberSet } from "../../../base/math/member-set.js";
import {
  apply,
  isDistributionFamily,
  type Operation,
  operations,
} from "../../../base/math/operations.js";
import {
  isFiniteRange,
  type Range,
  rangeOf,
  rangeOfValue,
  unbounded,
  valueCount,
} from "../../../base/math/range.js";
import { CLOSENESS } from "../../../base/math/scalar.js";

export interface Term {
  id: number;
  op: string;
  args: Term[];
  range: Range;
  /** That of a constant, or the name of an input. */
  value?: unknown;
  /** Which of `READS` it depends on. */
  reads: number;
}

export const READS = { draw: 1, decision: 2 };

/** The model has something that a kernel cannot do, or would make one too long. */
export class Unsupported extends Error {}

export type Callee = (...args: number[]) => number;

/** A function of one whole number with no more values than this becomes a table. */
const LONGEST_TABLE = 2 ** 16;
/** Below this size, whole numbers that the language takes as equal are equal. */
const EXACT = 0.1 / CLOSENESS;
const NATIVE = "add subtract multiply divide negate min max abs sqrt if".split(" ");

const LOWERED: Record<string, Callee> = {
  lt: (a, b) => +(a < b),
  le: (a, b) => +(a <= b),
  eq: (a, b) => +(a === b),
  down: Math.floor,
  quotient: (a, b) => Math.floor(a / b),
  assumed: (a) => a,
};

export function isConstant(term: Term): boolean {
  return term.op === "constant";
}

/** Whether a 32-bit integer can hold it. */
export function isInteger({ range }: Term): boolean {
  return range.whole && range.defined && range.low > -(2 ** 31) && range.high < 2 ** 31;
}

function isExact({ range }: Term): boolean {
  return range.whole && range.low > -EXACT && range.high < EXACT;
}

function rangeOfConstant(value: unknown): Range {
  const isTable = Array.isArray(value) || ArrayBuffer.isView(value);
  return typeof value === "number" || isTable || value instanceof MemberSet
    ? rangeOfValue(value as number)
    : unbounded;
}

function rangeOfLowered(op: string, args: Term[]): Range {
  const [a, b, c] = args.map(({ range }) => range);
  const truth = (isSure: boolean, isRuledOut: boolean): Range => ({
    low: +(isSure && a.defined && b.defined && !isRuledOut),
    high: +!isRuledOut,
    whole: true,
    defined: true,
  });
  switch (op) {
    case "lt":
      return truth(a.high < b.low, a.low >= b.high);
    case "le":
      return truth(a.high <= b.low, a.low > b.high);
    case "eq":
      return truth(args[0] === args[1], a.low > b.high || a.high < b.low);
    case "down":
      return { ...a, low: Math.floor(a.low), high: Math.floor(a.high), whole: true };
    case "quotient":
      return { ...a, low: Math.floor(a.low / b.high), high: Math.floor(a.high / b.low) };
    case "assumed":
      return { low: b.low, high: c.high, whole: true, defined: true };
    case "load":
      return a;
    case "call":
      return unbounded;
    default:
      return rangeOf(
        op as Operation,
        args.map(({ range }) => range),
        0,
      );
  }
}

export class Terms {
  private readonly constants = new Map<unknown, Term>();
  private readonly known = new Map<string, Term>();
  private count = 0;
  readonly zero = this.constant(0);
  readonly one = this.constant(1);
  readonly undefined = this.constant(NaN);

  /** `work` is how many operations may still be applied. */
  constructor(public work: number) {}

  constant(value: unknown): Term {
    let term = this.constants.get(value);
    if (!term) {
      const range = rangeOfConstant(value);
      term = { id: this.count++, op: "constant", args: [], range, value, reads: 0 };
      this.constants.set(value, term);
    }
    return term;
  }

  /** A whole number from 0 to `high`, which the kernel holds under this name. */
  input(name: string, high: number, reads = 0): Term {
    const range = { low: 0, high, whole: true, defined: true };
    return { id: this.count++, op: "input", args: [], range, value: name, reads };
  }

  apply(op: string, ...given: (Term | number)[]): Term {
    if (this.work-- < 0) throw new Unsupported();
    const args = given.map((arg) => (typeof arg === "number" ? this.constant(arg) : arg));
    let key = op;
    for (const { id } of args) key += ` ${id}`;
    let term = this.known.get(key);
    if (!term) {
      term = this.folded(op, args) ?? this.simplified(op, args) ?? this.lowered(op, args);
      this.known.set(key, term);
    }
    return term;
  }

  both(a: Term, b: Term): Term {
    return this.apply("if", a, b, 0);
  }

  either(a: Term, b: Term): Term {
    return this.apply("if", a, 1, b);
  }

  isFinite(a: Term): Term {
    return this.apply("lt", this.apply("abs", a), Infinity);
  }

  /** `value` where `condition` holds, and undefined elsewhere. */
  where(condition: Term, value: Term): Term {
    return this.apply("if", condition, value, NaN);
  }

  /** The value of a function of JavaScript. */
  call(callee: Callee, ...args: Term[]): Term {
    return this.apply("call", this.constant(callee), ...args);
  }

  /** `roots` with one term replaced, which reads one of `READS`. */
  substitute(roots: Term[], old: Term, replacement: Term): Term[] {
    const mask = old.op === "draw" ? READS.draw : READS.decision;
    const done = new Map([[old, replacement]]);
    const visit = (term: Term): Term => {
      if (!(term.reads & mask)) return term;
      let result = done.get(term);
      if (result) return result;
      const condition = term.op === "if" ? visit(term.args[0]).value : undefined;
      if (condition === 0 || condition === 1) result = visit(term.args[2 - condition]);
      else {
        const args = term.args.map(visit);
        const isSame = args.every((arg, k) => arg === term.args[k]);
        result = isSame ? term : this.apply(term.op, ...args);
      }
      done.set(term, result);
      return result;
    };
    return roots.map(visit);
  }

  private made(op: string, args: Term[]): Term {
    const reads = args.reduce((all, arg) => all | arg.reads, op === "draw" ? READS.draw : 0);
    const range = reads & READS.draw ? unbounded : rangeOfLowered(op, args);
    const isNumber = op !== "list" && op !== "if" && !isDistributionFamily(op);
    if (isNumber && range.defined && range.low === range.high) return this.constant(range.low);
    return { id: this.count++, op, args, range, reads };
  }

  private folded(op: string, args: Term[]): Term | undefined {
    if (op === "draw" || !args.every(isConstant)) return undefined;
    const values = args.map(({ value }) => value as number);
    if (op === "call") return this.constant((args[0].value as Callee)(...values.slice(1)));
    if (op in LOWERED) return this.constant(LOWERED[op](...values));
    return this.constant(apply(op === "load" ? "element" : (op as Operation), values));
  }

  private simplified(op: string, args: Term[]): Term | undefined {
    const [a, b, c] = args;
    const { zero, one } = this;
    switch (op) {
      case "if":
        if (a === one || (b === c && a.range.defined)) return b;
        if (a === zero) return c;
        return b === one && c === zero ? a : undefined;
      case "add":
        return a === zero ? b : b === zero ? a : undefined;
      case "subtract":
        return b === zero ? a : a === b && isFiniteRange(a.range) ? zero : undefined;
      case "multiply":
        return a === one ? b : b === one ? a : undefined;
      case "divide":
      case "quotient":
        return b === one ? a : undefined;
      case "min":
      case "max": {
        const [lower, upper] = a.range.low <= b.range.low ? [a, b] : [b, a];
        const isSettled = a.range.defined && b.range.defined && lower.range.high <= upper.range.low;
        return isSettled ? (op === "min" ? lower : upper) : undefined;
      }
      case "element":
        return a.op === "list" && isConstant(b) ? a.args[b.value as number] : undefined;
      case "abs":
        return a.range.low >= 0 ? a : undefined;
      case "down":
      case "floor":
      case "ceil":
      case "round":
        return a.range.whole ? a : undefined;
      case "assumed":
        return isInteger(a) && a.range.low >= b.range.low && a.range.high <= c.range.high
          ? a
          : undefined;
      default:
        return undefined;
    }
  }

  private near(a: Term, b: Term): Term {
    const same = this.apply("eq", a, b);
    if (isExact(a) && isExact(b)) return same;
    const gap = this.apply("abs", this.apply("subtract", a, b));
    const size = this.apply(
      "max",
      this.apply("max", this.apply("abs", b), 1),
      this.apply("abs", a),
    );
    const isClose = this.apply("le", gap, this.apply("multiply", size, CLOSENESS));
    return isFiniteRange(gap.range)
      ? isClose
      : this.either(same, this.both(isClose, this.isFinite(gap)));
  }

  private compared(op: string, a: Term, b: Term): Term {
    const isDefined = this.both(this.apply("eq", a, a), this.apply("eq", b, b));
    if (op === "equal") return this.where(isDefined, this.near(a, b));
    if (isExact(a) && isExact(b))
      return this.where(isDefined, this.apply(op === "less" ? "lt" : "le", a, b));
    const [isBelow, isNear] = [this.apply("lt", a, b), this.near(a, b)];
    const holds =
      op === "less" ? this.apply("if", isNear, 0, isBelow) : this.either(isBelow, isNear);
    return this.where(isDefined, holds);
  }

  private floor(a: Term): Term {
    const nearest = this.apply("down", this.apply("add", a, 0.5));
    return this.apply("if", this.near(a, nearest), nearest, this.apply("down", a));
  }

  /** The table's element. Evenly spaced whole numbers need no table. */
  private loaded(table: Term, position: Term): Term {
    const values = table.value as ArrayLike<number>;
    const step = values[1] - values[0];
    let isEven = table.range.whole && Number.isFinite(step);
    for (let k = 2; isEven && k < values.length; k++) isEven = values[k] === values[0] + k * step;
    return isEven
      ? this.apply("add", this.apply("multiply", position, step), values[0])
      : this.made("load", [table, position]);
  }

  private element(list: Term, position: Term): Term {
    if (list.op === "list") {
      const choose = (rest: Term, item: Term, k: number): Term =>
        this.apply("if", this.apply("eq", position, k), item, rest);
      const last = list.args.at(-1)!;
      const chosen = list.args.slice(0, -1).reduce(choose, last);
      return this.where(this.apply("le", 0, position), chosen);
    }
    if (!isConstant(list)) throw new Unsupported();
    const isThere = this.apply("le", 0, position);
    const last = (list.value as ArrayLike<number>).length - 1;
    const held = this.apply("assumed", this.apply("if", isThere, position, 0), 0, last);
    return this.where(isThere, this.apply("load", list, held));
  }

  private called(args: Term[]): Term {
    const [callee, only, ...more] = args;
    const count = more.length === 0 && isInteger(only) ? valueCount(only.range) : Infinity;
    if (count > LONGEST_TABLE) return this.made("call", args);
    const { low } = only.range;
    const table = new Float64Array(count).map((_, k) => (callee.value as Callee)(low + k));
    return this.apply("load", this.constant(table), this.apply("subtract", only, low));
  }

  /** Any operation on numbers can be left to the math library. */
  private leftToLibrary(op: Operation, args: Term[]): Term {
    const varying = args.filter((arg) => !isConstant(arg));
    const isCompound = (term: Term): boolean =>
      term.op === "if"
        ? isCompound(term.args[1])
        : term.op === "list" || isDistributionFamily(term.op);
    if (varying.some(isCompound)) return this.made(op, args);
    const callee: Callee = (...numbers) =>
      apply(
        op,
        args.map((arg) => (isConstant(arg) ? arg.value : numbers.shift())),
      );
    return this.call(
      varying.length === args.length ? (operations[op] as Callee) : callee,
      ...varying,
    );
  }

  private lowered(op: string, args: Term[]): Term {
    const [a, b, c] = args;
    // A term is lowered once its draws have values, and so ranges.
    if (args.some(({ reads }) => reads & READS.draw)) return this.made(op, args);
    switch (op) {
      case "if":
        return a.range.defined
          ? this.made(op, args)
          : this.apply("if", this.apply("lt", 0, a), b, this.where(this.apply("eq", a, 0), c));
      case "equal":
      case "less":
      case "atMost":
        return this.compared(op, a, b);
      case "floor":
        return this.floor(a);
      case "ceil":
        return this.apply("subtract", 0, this.floor(this.apply("negate", a)));
      case "round": {
        const size = this.floor(this.apply("add", this.apply("abs", a), 0.5));
        return this.apply("if", this.apply("lt", a, 0), this.apply("subtract", 0, size), size);
      }
      case "power":
        return b.value === 2 ? this.apply("multiply", a, a) : this.leftToLibrary(op, args);
      case "mod":
        return isInteger(a) && isInteger(b) && b.range.low > 0
          ? this.made(op, args)
          : this.leftToLibrary(op, args);
      case "element":
        return this.element(a, b);
      case "load":
        return this.loaded(a, b);
      case "call":
        return this.called(args);
      default: {
        const isKept = op in LOWERED || op === "list" || op === "draw" || NATIVE.includes(op);
        return isKept || isDistributionFamily(op)
          ? this.made(op, args)
          : this.leftToLibrary(op as Operation, args);
      }
    }
  }
}
