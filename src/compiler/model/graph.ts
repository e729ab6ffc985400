import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import { Impossible } from "../../base/math/distribution.js";
import { Domain } from "../../base/values/domain.js";
import { LIMITS } from "./limits.js";
import {
  fixedNumber,
  isExpectation,
  type Node,
  reachable,
  readsOf,
  type Variable,
} from "./node.js";
import { apply, isDistributionFamily, type Operation } from "../../base/math/operations.js";
import {
  isFiniteRange,
  type Range,
  rangeOf,
  rangeOfValue,
  unbounded,
} from "../../base/math/range.js";

/** These cannot fail on finite numbers, so two places in the source may share one node. */
const BLAMELESS = new Set(
  "add subtract multiply negate min max abs equal less atMost if list element".split(" "),
);

/** Builds nodes, sharing equal ones and folding constants. */
export class Graph {
  /** The bits of all that the manager does not know when deciding: draws, unknowns and hidden states. */
  random = 0n;
  /** The bits of what beliefs are about. */
  unseen = 0n;
  /** A bit that all of those read besides their own, since beliefs may tie any two together. */
  readonly believed = 1n;
  /** The place being unrolled, for a message about limits. */
  place?: Span;
  /** Where the planner adds up independent draws by convolution. Only tests change this. */
  convolves: "where cheaper" | "always" | "never" = "where cheaper";
  private count = 0;
  private variableCount = 1;
  private readonly known = new Map<unknown, Node>();
  private readonly spanIds = new Map<Span, number>();

  private add(
    key: unknown,
    { op, args, reads, value, open, range, variable, name, span }: Omit<Node, "id">,
  ): Node {
    if (this.count >= LIMITS.operations) {
      const most = LIMITS.operations.toLocaleString("en");
      fail("limit", `Written out in full, the model has more than ${most} operations.`, this.place);
    }
    // One shape for every node keeps all that reads them quick.
    const node = { id: this.count++, op, args, reads, value, open, range, variable, name, span };
    this.known.set(key, node);
    return node;
  }

  constant(value: number | ArrayLike<number> | Domain, name?: string): Node {
    const known = this.known.get(value);
    if (known) return known;
    const range = rangeOfValue(value);
    return this.add(value, {
      op: "constant",
      args: [],
      reads: 0n,
      open: false,
      value,
      name,
      range,
    });
  }

  /** The values of a parameter that can be set after compiling. */
  parameter(name: string, defaults: Node, range: Range): Node {
    const { value } = defaults;
    return this.add(Symbol(), {
      op: "parameter",
      args: [defaults],
      reads: 0n,
      open: true,
      value,
      range,
      name,
    });
  }

  declare(fields: Omit<Variable, "bit">): Variable {
    if (this.variableCount > LIMITS.variables + 1 && fields.role !== "auxiliary") {
      const message = `The model has more than ${LIMITS.variables} states, actions and draws, counting each element.`;
      fail("limit", message, fields.span);
    }
    const variable = { ...fields, bit: 1n << BigInt(this.variableCount++) };
    if (fields.role === "draw" || fields.role === "unknown") this.random |= variable.bit;
    if (fields.unseen) this.unseen |= variable.bit | this.believed;
    this.random |= this.unseen;
    return variable;
  }

  variable(variable: Variable, given?: Range): Node {
    const known = this.known.get(variable);
    if (known) return known;
    const { domain, grid, bit, name, span } = variable;
    const reads = variable.unseen ? bit | this.believed : bit;
    const range = given
      ? given
      : domain
        ? { ...rangeOfValue(domain), whole: domain.whole && !grid, defined: !variable.partial }
        : { low: 0, high: Number.MAX_SAFE_INTEGER, whole: true, defined: true };
    const fields = {
      op: "variable" as const,
      args: [],
      reads,
      open: false,
      range,
      variable,
      name,
      span,
    };
    return this.add(variable, fields);
  }

  draw(variable: Variable, distribution: Node): Node {
    const key = `draw ${variable.bit.toString(32)} ${distribution.id}`;
    const { name, span, bit } = variable;
    const { open, range, reads } = distribution;
    const fields = { args: [distribution], reads: reads | bit, open, range, variable, name, span };
    return this.known.get(key) ?? this.add(key, { op: "draw", ...fields });
  }

  expected(operand: Node, span?: Span): Node {
    if (!this.isRandom(operand)) return operand;
    const key = `expected ${operand.id}`;
    const range = isFiniteRange(operand.range) ? { ...operand.range, whole: false } : unbounded;
    const reads = operand.reads & ~this.random;
    const fields = { args: [operand], reads, open: operand.open, range, span };
    return this.known.get(key) ?? this.add(key, { op: "expected", ...fields });
  }

  observed(distribution: Node, a: Node, b: Node, quantity: number): Node {
    const args = [distribution, a, b, this.constant(quantity)];
    return this.add(Symbol(), {
      op: "observed",
      args,
      reads: readsOf(args),
      open: true,
      range: unbounded,
      span: distribution.span,
    });
  }

  /** What was recorded of a quantity, to stand for its `node`. */
  recorded(node: Node, quantity: number): Node {
    const [zero, one] = [this.constant(0), this.constant(1)];
    const given = this.observed(this.apply("normal", [zero, one]), zero, one, quantity);
    given.range = node.range;
    return this.draw(this.declare({ role: "draw", name: `recorded ${node.name ?? ""}` }), given);
  }

  isRandom(node: Node): boolean {
    return (node.reads & this.random) !== 0n;
  }

  apply(op: Operation, args: Node[], span?: Span): Node {
    const simpler = this.simplified(op, args);
    if (simpler) return simpler;
    const open = args.some((arg) => arg.open);
    const values = args.map((arg) => arg.value);
    const value = values.includes(undefined) ? undefined : apply<Node["value"]>(op, values);
    // An undefined or infinite result keeps its node, so that an error can point at it.
    if (!open && typeof value === "number" && Number.isFinite(value))
      return this.constant(value + 0);
    if (span && !BLAMELESS.has(op) && !this.spanIds.has(span))
      this.spanIds.set(span, this.spanIds.size);
    const place = span && !BLAMELESS.has(op) ? this.spanIds.get(span) : "";
    const key = `${op}${place} ${args.map((arg) => arg.id).join()}`;
    const existing = this.known.get(key);
    if (existing) return existing;
    const setSize = values[0] instanceof Domain ? values[0].size : 0;
    let range = rangeOf(
      op,
      args.map((arg) => arg.range),
      setSize,
    );
    if (op === "position") range = { ...range, defined: covers(values[0] as Domain, args[1]) };
    if (!open && value && isDistributionFamily(op))
      range = { ...range, defined: !(value instanceof Impossible) };
    const reads = readsOf(args);
    const shared = args.find((arg) => arg.reads === reads)?.reads ?? reads;
    return this.add(key, { op, args, reads: shared, value, open, range, span });
  }

  private like({ op, variable, span }: Node, args: Node[]): Node {
    if (op === "observed") return this.observed(args[0], args[1], args[2], args[3].value as number);
    if (op === "expected") return this.expected(args[0], span);
    return variable ? this.draw(variable, args[0]) : this.apply(op as Operation, args, span);
  }

  private simplified(op: Operation, args: Node[]): Node | undefined {
    const [a, b, c] = args;
    const x = a && fixedNumber(a);
    const y = b && fixedNumber(b);
    switch (op) {
      case "if":
        return x === 1 || (b === c && a.range.defined) ? b : x === 0 ? c : undefined;
      case "add":
        return x === 0 ? b : y === 0 ? a : undefined;
      case "subtract":
        return y === 0 ? a : undefined;
      case "multiply":
        // A zero in a table of links removes the dependence, which the planner lives on.
        if ((x === 0 && isFiniteRange(b.range)) || y === 1) return a;
        return (y === 0 && isFiniteRange(a.range)) || x === 1 ? b : undefined;
      case "divide":
        return y === 1 ? a : undefined;
      case "power":
        return y === 1 || (x === 1 && b.range.defined) ? a : undefined;
      case "element":
        return a.op === "list" && y !== undefined ? a.args[y] : undefined;
      default:
        return undefined;
    }
  }

  not(condition: Node): Node {
    return this.apply("subtract", [this.constant(1), condition]);
  }

  /** Tried in order: the first false one ends the test. */
  all(conditions: Node[]): Node {
    const and = (rest: Node, first: Node): Node =>
      this.apply("if", [first, rest, this.constant(0)]);
    return conditions.length === 0 ? this.constant(1) : conditions.reduceRight(and);
  }

  any(conditions: Node[]): Node {
    const or = (rest: Node, first: Node): Node => this.apply("if", [first, this.constant(1), rest]);
    return conditions.length === 0 ? this.constant(0) : conditions.reduceRight(or);
  }

  /** `roots` with some nodes replaced. What stands inside an `expected` stays, unless `everywhere`. */
  substitute(roots: Node[], replacements: ReadonlyMap<Node, Node>, everywhere = false): Node[] {
    const result = new Map(replacements);
    const isLeaf = (node: Node): boolean =>
      replacements.has(node) || (isExpectation(node) && !everywhere) || node.value !== undefined;
    for (const node of reachable(roots, isLeaf)) {
      if (isLeaf(node) || !node.args.some((arg) => result.has(arg))) continue;
      const args = node.args.map((arg) => result.get(arg) ?? arg);
      const rebuilt = this.like(node, args);
      if (rebuilt.reads !== 0n) rebuilt.name ??= node.name;
      result.set(node, rebuilt);
    }
    return roots.map((root) => result.get(root) ?? root);
  }
}

/** Whether every value of a node is certain to be a member of the set. */
function covers(set: Domain, { range, variable, op }: Node): boolean {
  if (op === "variable" && variable?.domain === set && !variable.grid) return true;
  const unbroken = set.whole && set.high - set.low + 1 === set.size;
  return unbroken && range.defined && range.whole && range.low >= set.low && range.high <= set.high;
}
