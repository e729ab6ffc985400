// The equations for people to read: what the model leaves unnamed is named for what it is.
import { type Clause, nodesOf } from "../model/model.js";
import { fixedNumber, isDistribution, type Node, reachable } from "../model/node.js";
import type { Planned } from "../plan/plan.js";
import { stepResults } from "./equations.js";
import { identifierFrom, Names } from "./names.js";
import { Writer } from "./writer.js";

/** A description that is longer than this reads worse than the name of what the value is part of. */
const LONGEST = 36;

const BETWEEN: Record<string, string> = {
  add: "plus",
  subtract: "minus",
  multiply: "times",
  divide: "over",
  equal: "is",
  less: "below",
  atMost: "at most",
  power: "to the",
  mod: "mod",
  and: "and",
  or: "or",
};
/** With a number on the left, a comparison reads better the other way round. */
const REVERSED: Record<string, string> = { less: "above", atMost: "at least" };
const LISTS: Record<string, string[]> = {
  interpolate: ["", "knots", "heights"],
  categorical: ["values", "chances"],
};

/** Notes each name that got a number only to tell it from another. */
class NotedNames extends Names {
  readonly stems = new Map<string, string>();
  private readonly plain = new Set<string>();

  override of(thing: unknown, wish: string): string {
    const [name, stem] = [super.of(thing, wish), identifierFrom(wish)];
    if (name === stem) this.plain.add(name);
    else if (this.plain.has(stem)) this.stems.set(name, stem);
    return name;
  }
}

export class ReadableWriter extends Writer {
  override readonly names = new NotedNames();
  /** The names of a single parameter's list of one value, and of any one's defaults. */
  readonly plumbing = new Set<string>();
  readonly unnamed = new Set<string>();
  /** For each node its first user, and for a clause's own node what the clause gives. */
  private readonly users = new Map<Node, Node>();
  private readonly subjects = new Map<Node, string>();

  constructor(planned: Planned) {
    super(planned, true);
    const { steps, states, actions, rewards, start = [], objective } = planned.model;
    const call = (clauses: (Clause | undefined)[], subject: (k: number) => string): void =>
      clauses.forEach((clause, k) => clause && this.subjects.set(clause.node, subject(k)));
    for (const step of steps) {
      call(stepResults(step), () => "outcome");
      call([...step.requirements, ...step.stops], () => "condition");
      call(step.next, (k) => `next ${states[k].name}`);
      call(
        step.rewards.map((own) => own.step),
        (k) => rewards[k],
      );
      for (const policy of step.policies) call(policy, (k) => actions[k].name);
    }
    if (objective)
      this.subjects.set(objective.discount, "discount").set(objective.horizon, "horizon");
    for (const node of reachable([...this.subjects.keys(), ...nodesOf(start)]))
      for (const arg of node.args) if (!this.users.has(arg)) this.users.set(arg, node);
    for (const { node } of planned.model.parameters)
      if (node.open) this.users.set(node.args[0], node);

    const { compute } = this.inFunction;
    this.inFunction.compute = (node, textOf) => {
      const range = node.op === "if" ? node.args[0].range : undefined;
      if (!range?.defined || range.low < 0) return compute(node, textOf);
      const [condition, then, otherwise] = node.args.map(textOf);
      return `(${condition} ? ${then} : ${otherwise})`;
    };
  }

  override nameOf(node: Node): string {
    const { parameters } = this.planned.model;
    const parameter = parameters.find(
      (own) => own.node.open && (own.node === node || own.node.args[0] === node),
    );
    if (!parameter && node.name !== undefined) return super.nameOf(node);
    if (!parameter) {
      const name = this.names.of(node, this.wishFor(node));
      this.unnamed.add(name);
      return name;
    }
    const isDefault = parameter.node !== node;
    const name = this.names.of(node, `${parameter.name} ${isDefault ? "defaults" : "values"}`);
    if (isDefault || parameter.indices.length === 0) this.plumbing.add(name);
    return name;
  }

  protected override meanWish(node: Node): string {
    return `expected ${node.args[0].name ?? this.ownerOf(node).replace(/^expected_?/, "")}`;
  }

  private wishFor(node: Node): string {
    const user = this.users.get(node);
    if (isDistribution(node)) return `${this.ownerOf(node)} distribution`;
    if (typeof node.value === "object" || node.op === "list")
      return `${this.ownerOf(node)} ${(user && LISTS[user.op]?.[user.args.indexOf(node)]) || (node.op === "list" ? "list" : "members")}`;
    const words = this.described(node, 2);
    if (words !== undefined && words.length <= LONGEST) return words;
    return this.subjects.get(node) ?? `${this.ownerOf(node)} ${node.op === "if" ? "case" : "term"}`;
  }

  /** The name of the nearest thing that the node is part of. */
  private ownerOf(node: Node): string {
    for (let own: Node | undefined = node; own; own = this.users.get(own)) {
      const name = own.name ?? this.subjects.get(own);
      if (name !== undefined) return name;
    }
    return "step";
  }

  /** In words, if it has no more than `depth` levels. A number that is compared with a state of labels is a label. */
  private described(node: Node, depth: number, beside?: Node): string | undefined {
    const number = fixedNumber(node);
    const domain = beside?.variable?.domain;
    if (number !== undefined && domain?.kind === "label") return String(domain.show(number));
    if (node.name !== undefined) return node.name;
    if (number !== undefined)
      return number === 1 ? "one" : number === 0 ? "zero" : String(number).replace("-", "minus ");
    if (depth === 0 || node.args.length === 0 || node.args.length > 2) return undefined;
    const [left, right] = node.args;
    const words = node.args.map((arg) =>
      this.described(arg, depth - 1, node.op === "equal" && arg === right ? left : undefined),
    );
    if (words.includes(undefined)) return undefined;
    if (node.op === "power" && fixedNumber(right) === 2) return `${words[0]} squared`;
    if (!right || !(node.op in BETWEEN)) return `${node.op} ${words.join(" ")}`;
    if (node.op in REVERSED && fixedNumber(left) !== undefined)
      return `${words[1]} ${REVERSED[node.op]} ${words[0]}`;
    if (["add", "multiply"].includes(node.op) && /^\d/.test(words[0]!)) words.reverse();
    return words.join(` ${BETWEEN[node.op]} `);
  }
}
