// Writes terms as WebAssembly text, in 32-bit integers wherever their ranges allow.
import { type Callee, isConstant, isInteger, type Term, Unsupported } from "./terms.js";

/** A term that is used once stays inside its user's text, unless that grows longer than this. */
const LONGEST_INLINED = 300;

const ARITHMETIC: Record<string, string> = { add: "add", subtract: "sub", multiply: "mul" };
const REAL_ONLY: Record<string, string> = { divide: "div", sqrt: "sqrt", down: "floor" };

interface Text {
  text: string;
  isInteger: boolean;
}

const integer = (text: string): Text => ({ text, isInteger: true });
const real = (text: string): Text => ({ text, isInteger: false });

function asReal({ text, isInteger }: Text): string {
  return isInteger ? `(f64.convert_i32_s ${text})` : text;
}

function asInteger({ text, isInteger }: Text): string {
  return isInteger ? text : `(i32.trunc_sat_f64_s ${text})`;
}

export class TermWriter {
  readonly lines: string[] = [];
  readonly locals: string[] = [];
  readonly imports: string[] = [];
  /** What the imports are, in order, and the address of each table. */
  readonly callees: Callee[] = [];
  readonly tables = new Map<ArrayLike<number>, number>();
  private readonly uses = new Map<Term, number>();
  private held = new Map<Term, Text>();

  /** A root is listed twice if its text is needed more than once. `end` is where the tables so far end. */
  constructor(
    roots: Term[],
    public end: number,
  ) {
    const use = (term: Term, times: number): void => {
      const before = this.uses.get(term) ?? 0;
      this.uses.set(term, before + times);
      const isRepeating = ["min", "max", "abs", "mod"].includes(term.op);
      if (before === 0) for (const arg of term.args) use(arg, isRepeating ? 2 : 1);
    };
    for (const root of roots) use(root, 1);
  }

  /** For statements that may be passed over, so that nothing later relies on them. */
  scoped(body: () => void): void {
    const outer = this.held;
    this.held = new Map(outer);
    body();
    this.held = outer;
  }

  real(term: Term): string {
    if (!isConstant(term)) return asReal(this.textOf(term));
    if (typeof term.value !== "number") throw new Unsupported();
    return `(f64.const ${String(term.value).replace("Infinity", "inf").replace("NaN", "nan")})`;
  }

  integer(term: Term): string {
    if (!isConstant(term)) return asInteger(this.textOf(term));
    return isInteger(term) ? `(i32.const ${term.value})` : asInteger(real(this.real(term)));
  }

  private textOf(term: Term): Text {
    const known = this.held.get(term);
    if (known) return known;
    const computed = this.compute(term);
    const own = isInteger(term) ? integer(asInteger(computed)) : real(asReal(computed));
    if (this.uses.get(term) === 1 && own.text.length < LONGEST_INLINED) return own;
    const name = `$t${this.locals.length}`;
    this.locals.push(`(local ${name} ${own.isInteger ? "i32" : "f64"})`);
    this.lines.push(`(local.set ${name} ${own.text})`);
    this.held.set(term, { ...own, text: `(local.get ${name})` });
    return this.held.get(term)!;
  }

  private load([{ value }, position]: Term[]): Text {
    const table = value as ArrayLike<number>;
    if (!this.tables.has(table)) {
      this.tables.set(table, this.end);
      this.end += 8 * table.length;
    }
    const offset = `(i32.shl ${this.integer(position)} (i32.const 3))`;
    return real(`(f64.load offset=${this.tables.get(table)} ${offset})`);
  }

  private call([{ value }, ...args]: Term[]): Text {
    const number = this.callees.push(value as Callee) - 1;
    const params = "f64 ".repeat(args.length);
    this.imports.push(`(import "callees" "${number}" (func (param ${params}) (result f64)))`);
    return real(`(call ${number} ${args.map((arg) => this.real(arg)).join(" ")})`);
  }

  private compute(term: Term): Text {
    const { op, args } = term;
    if (op === "input")
      return { text: `(local.get $${term.value})`, isInteger: term.value !== "place" };
    if (op === "load") return this.load(args);
    if (op === "call") return this.call(args);
    if (op === "assumed") return this.textOf(args[0]);
    if (op === "if") {
      const [typed, textOf] = isInteger(term) ? [integer, this.integer] : [real, this.real];
      const branches = args.slice(1).map(textOf, this);
      return typed(`(select ${branches.join(" ")} ${this.integer(args[0])})`);
    }
    const isWhole = isInteger(term) && args.every(isInteger) && !(op in REAL_ONLY);
    const [type, typed, signed] = isWhole ? ["i32", integer, "_s"] : ["f64", real, ""];
    const [a, b] = args.map((arg) => (isWhole ? this.integer(arg) : this.real(arg)));
    if (op in ARITHMETIC) return typed(`(${type}.${ARITHMETIC[op]} ${a} ${b})`);
    if (op in REAL_ONLY) return real(`(f64.${REAL_ONLY[op]} ${a} ${b ?? ""})`);
    const negated = isWhole ? `(i32.sub (i32.const 0) ${a})` : `(f64.neg ${a})`;
    switch (op) {
      case "eq":
        return integer(`(${type}.eq ${a} ${b})`);
      case "lt":
      case "le":
        return integer(`(${type}.${op}${signed} ${a} ${b})`);
      case "negate":
        return typed(negated);
      case "abs":
        return isWhole
          ? integer(`(select ${negated} ${a} (i32.lt_s ${a} (i32.const 0)))`)
          : real(`(f64.abs ${a})`);
      case "min":
      case "max":
        return isWhole
          ? integer(`(select ${a} ${b} (i32.${op === "min" ? "lt" : "gt"}_s ${a} ${b}))`)
          : real(`(f64.${op} ${a} ${b})`);
      case "quotient":
        return typed(isWhole ? `(i32.div_u ${a} ${b})` : `(f64.floor (f64.div ${a} ${b}))`);
      case "mod": {
        const remainder = `(i32.rem_s ${a} ${b})`;
        const shift = `(select ${b} (i32.const 0) (i32.lt_s ${remainder} (i32.const 0)))`;
        return integer(`(i32.add ${remainder} ${shift})`);
      }
      default:
        throw new Unsupported();
    }
  }
}
