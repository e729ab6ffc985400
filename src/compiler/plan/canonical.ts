// Canonical forms of expressions whose variables have been permuted. Two forms are the same number
// only if the expressions are the same function, but for the order in which sums are rounded.
import { apply, type Operation } from "../../base/math/operations.js";
import type { Range } from "../../base/math/range.js";
import { drawsUnder, fixedNumber, isNumeric, type Node, type Variable } from "../model/node.js";
import { isSum, termsOf } from "./sums.js";

export interface Permutation {
  /** What is read in the place of each state, action and draw that moves. */
  variables: Map<Variable, Variable>;
  /** For each action that names a part: by the position of its value, the position that is read instead. */
  pointers: Map<Variable, number[]>;
}

/** Deeper expressions are taken to differ, which keeps the recursion within the stack. */
const DEEPEST = 400;

function isCondition({ low, high, whole, defined }: Range): boolean {
  return whole && defined && low >= 0 && high <= 1;
}

/** The associative and commutative operation that a node is, with its two operands. */
function chainOf({ op, args, range }: Node): { kind: string; operands: Node[] } | undefined {
  if (op === "multiply" || op === "min" || op === "max") return { kind: op, operands: args };
  if (op !== "if" || !isCondition(range)) return undefined;
  if (fixedNumber(args[2]) === 0) return { kind: "and", operands: [args[0], args[1]] };
  return fixedNumber(args[1]) === 1 ? { kind: "or", operands: [args[0], args[2]] } : undefined;
}

export class Forms {
  private readonly numbers = new Map<string, number>();
  private readonly tables = new Map<Node, unknown[] | undefined>();
  /** How many forms have been worked out. */
  work = 0;

  /** `spansParts` says whether some draws belong to several parts. */
  constructor(
    private readonly pointers: Variable[],
    private readonly spansParts: (draws: Node[]) => boolean,
  ) {}

  /** Gives a function from a node to its form. `unmoved` is such a function for no permutation. */
  under(permutation: Permutation, unmoved?: (node: Node) => number): (node: Node) => number {
    const { variables, pointers } = permutation;
    const moved = [...variables.keys(), ...pointers.keys()].reduce((all, { bit }) => all | bit, 0n);
    const known = new Map<Node, number>();
    let depth = 0;
    /** Inside a mean, `bound` numbers its own draws. */
    const formOf = (node: Node, bound?: Map<Variable, number>, memo = known): number => {
      if (unmoved && !bound && !(node.reads & moved)) return unmoved(node);
      if (!memo.has(node)) {
        const inner = (arg: Node): number => formOf(arg, bound, memo);
        const text = ++depth > DEEPEST ? `deep ${this.work}` : textOf(node, inner, bound);
        depth--;
        memo.set(node, this.numberOf(text));
      }
      return memo.get(node)!;
    };
    const textOf = (
      node: Node,
      inner: (arg: Node) => number,
      bound?: Map<Variable, number>,
    ): string => {
      const { op, args, variable } = node;
      if (node.value !== undefined) return `fixed ${node.id}`;
      const table = this.tableOf(node, permutation);
      if (table) return `table ${table.join()}`;
      const picked =
        op === "element" && args[0].op === "list" && this.tableOf(args[1], permutation);
      if (picked) {
        const [pointer, ...positions] = picked;
        const items = positions.map((position) => args[0].args[position as number]);
        return `pick ${pointer} ${items.map((item) => item && inner(item)).join()}`;
      }
      if (variable) {
        const name = bound?.has(variable)
          ? `bound ${bound.get(variable)}`
          : (variables.get(variable) ?? variable).bit.toString(2).length;
        return `${op} ${name} ${args.map(inner).join()}`;
      }
      if (op !== "expected") return this.operationText(node, inner);
      const draws = drawsUnder(args);
      const own = this.spansParts(draws) ? [] : draws;
      const numbers = new Map(own.map((draw, k) => [draw.variable!, k]));
      return `expected ${formOf(args[0], numbers, new Map())}`;
    };
    return (node) => formOf(node);
  }

  private numberOf(text: string): number {
    this.work += 1 + text.length / 16;
    if (!this.numbers.has(text)) this.numbers.set(text, this.numbers.size);
    return this.numbers.get(text)!;
  }

  private operationText(node: Node, formOf: (arg: Node) => number): string {
    if (isSum(node)) {
      const terms = Array.from(termsOf(node), ([term, times]) => `${formOf(term)}*${times}`);
      return `sum ${terms.sort().join()}`;
    }
    const chain = chainOf(node);
    if (!chain) {
      const forms = node.args.map(formOf);
      return `${node.op} ${(node.op === "equal" ? forms.sort() : forms).join()}`;
    }
    const [pending, opened, forms] = [[...chain.operands], new Set<Node>(), [] as number[]];
    for (const operand of pending) {
      // A link that comes twice stays whole, or repeated squaring would never end.
      const link = opened.has(operand) ? undefined : chainOf(operand);
      if (link?.kind === chain.kind) pending.push(...link.operands);
      else forms.push(formOf(operand));
      opened.add(operand);
    }
    return `${chain.kind} ${forms.sort().join()}`;
  }

  /** For a number that reads one pointer and nothing else: which that is, and then its value at each member. */
  private tableOf(node: Node, { pointers }: Permutation): unknown[] | undefined {
    const k = this.pointers.findIndex(({ bit }) => bit === node.reads);
    const values = k >= 0 && !node.open && isNumeric(node) && this.valuesOf(node, this.pointers[k]);
    if (!values) return undefined;
    return [k, ...(pointers.get(this.pointers[k])?.map((position) => values[position]) ?? values)];
  }

  private valuesOf(node: Node, pointer: Variable): unknown[] | undefined {
    const members = Array.from(pointer.domain!.values);
    if (node.value !== undefined) return members.map(() => node.value);
    if (node.op === "variable") return members;
    if (!this.tables.has(node) && node.op !== "expected") {
      const args = node.args.map((arg) => this.valuesOf(arg, pointer));
      const at = (_: number, k: number): unknown =>
        apply(
          node.op as Operation,
          args.map((values) => values![k]),
        );
      this.tables.set(node, args.includes(undefined) ? undefined : members.map(at));
    }
    return this.tables.get(node);
  }
}
