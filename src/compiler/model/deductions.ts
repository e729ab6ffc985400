// Which of a step's draws the manager can work out from what is seen. From each seen quantity, this
// goes down through the operations that can be undone once their other arguments are known.
import type { Graph } from "./graph.js";
import type { Model, Step } from "./model.js";
import { fixedNumber, isExpectation, type Node, reachable } from "./node.js";
import type { Operation } from "../../base/math/operations.js";

/** Where `guard` holds, a node equals `value`, which reads only the point and the seen quantities. */
interface Deduction {
  guard: Node;
  value: Node;
}

/** The last cell of a multinomial takes all that the others leave. */
function isLastCell({ op, args: [distribution] }: Node): boolean {
  return (
    op === "draw" &&
    distribution.op === "multinomial" &&
    distribution.args[1] === distribution.args[2]
  );
}

export class Deductions {
  private readonly graph: Graph;
  private readonly always: Node;
  /** What is always known, with its value. */
  private readonly known = new Map<Node, Node>();
  private readonly worked = new Map<Node, Node | undefined>();
  private readonly visits = new Map<Node, Deduction[]>();
  /** The draws that move something seen or hidden, and cannot be told from it. */
  private readonly blurred = new Set<Node>();

  /** `quantities` stand for what is seen: the next states, the observations and the duration. */
  constructor({ graph, states }: Model, step: Step, quantities: Node[]) {
    this.graph = graph;
    this.always = graph.constant(1);
    const clauses = [...step.next, ...step.observations, step.duration];
    const isPlain = (id: number, { range }: Node): boolean => {
      if (id >= states.length) return true;
      const { unseen, grid, domain } = states[id];
      return !unseen && (!grid || (range.low >= domain.low && range.high <= domain.high));
    };
    // One quantity may be needed to work out another, so this goes on until nothing more is found.
    for (let count = -1; count < this.known.size;) {
      count = this.known.size;
      this.visits.clear();
      this.blurred.clear();
      // Records are likelier to have an observation than the state after it, so those come first.
      for (const [id, clause] of [...clauses.entries()].reverse()) {
        if (!clause) continue;
        if (isPlain(id, clause.node)) this.descend(clause.node, this.always, quantities[id]);
        else this.blur(clause.node);
      }
    }
  }

  isKnown(node: Node): boolean {
    return this.valueOf(node) !== undefined;
  }

  /** The condition under which a draw is seen, or why it cannot be counted. */
  guardOf(draw: Node): Node | "unseen" | "blurred" {
    if (this.isKnown(draw)) return this.always;
    if (this.blurred.has(draw)) return "blurred";
    const guards = this.visits.get(draw)?.map(({ guard }) => guard);
    return guards ? this.graph.any(guards) : "unseen";
  }

  /** Nodes that read only what is known and this draw, in terms of the seen quantities. */
  asRecorded(nodes: Node[], draw: Node): Node[] {
    const { graph } = this;
    const value =
      this.valueOf(draw) ??
      this.visits
        .get(draw)!
        .map(({ guard, value }) => [this.valueOf(guard)!, value])
        .reduce((rest, [guard, own]) => graph.apply("if", [guard, own, rest]), graph.constant(0));
    const values = new Map([[draw, value]]);
    const isLeaf = (node: Node): boolean => node === draw || this.isKnown(node);
    for (const node of reachable(nodes, isLeaf))
      if (this.isKnown(node)) values.set(node, this.valueOf(node)!);
    return graph.substitute(nodes, values);
  }

  private valueOf(node: Node): Node | undefined {
    if (!this.graph.isRandom(node)) return node;
    if (this.known.has(node)) return this.known.get(node);
    if (isLastCell(node)) return this.valueOf(node.args[0].args[0]);
    if (node.variable) return undefined;
    if (!this.worked.has(node)) {
      const args = node.args.map((arg) => this.valueOf(arg));
      const isWhole = args.every((arg) => arg !== undefined);
      const value = isWhole ? this.graph.apply(node.op as Operation, args, node.span) : undefined;
      this.worked.set(node, value);
    }
    return this.worked.get(node);
  }

  private blur(...roots: Node[]): void {
    const isLeaf = (node: Node): boolean => isExpectation(node) || this.known.has(node);
    for (const node of reachable(roots, isLeaf)) if (node.op === "draw") this.blurred.add(node);
  }

  private descend(node: Node, guard: Node, value: Node): void {
    const { graph, known, visits } = this;
    const earlier = visits.get(node) ?? [];
    if (!graph.isRandom(node) || earlier.some((visit) => visit.guard === guard)) return;
    visits.set(node, [...earlier, { guard, value }]);
    if (guard === this.always && !known.has(node)) {
      known.set(node, value);
      this.worked.clear();
    }
    if (!this.undo(node, guard, value)) this.blur(...node.args);
  }

  /** Goes on to the argument that a node's value shows. False if it shows none. */
  private undo(node: Node, guard: Node, value: Node): boolean {
    const { graph } = this;
    const { op, args } = node;
    const apply = (own: Operation, ...given: Node[]): Node => graph.apply(own, given);
    const into = (arg: Node, shown: Node, condition = this.always): true => {
      const both = condition === this.always ? guard : graph.all([guard, condition]);
      if (fixedNumber(both) !== 0) this.descend(arg, both, shown);
      return true;
    };
    const differing = (a: Node, b: Node): Node =>
      a.range.low > b.range.high || a.range.high < b.range.low
        ? this.always
        : graph.not(apply("equal", a, b));
    if (isLastCell(node)) return into(args[0].args[0], value);
    const [a, b, c] = args;
    const [x, y, z] = args.map((arg) => this.valueOf(arg));
    const zero = graph.constant(0);
    switch (op) {
      case "negate":
        return into(a, apply("negate", value));
      case "add":
        return y
          ? into(a, apply("subtract", value, y))
          : !!x && into(b, apply("subtract", value, x));
      case "subtract":
        return y ? into(a, apply("add", value, y)) : !!x && into(b, apply("subtract", x, value));
      case "multiply":
        return y
          ? into(a, apply("divide", value, y), differing(b, zero))
          : !!x && into(b, apply("divide", value, x), differing(a, zero));
      case "divide":
        return !!y && into(a, apply("multiply", value, y));
      case "if":
        if (x) return into(b, value, a) && into(c, value, graph.not(a));
        return !!y && !!z && into(a, apply("equal", value, y), differing(b, c));
      case "element":
        return (
          !!y &&
          a.op === "list" &&
          a.args.every((item, k) => into(item, value, apply("equal", b, graph.constant(k))))
        );
      default:
        return false;
    }
  }
}
