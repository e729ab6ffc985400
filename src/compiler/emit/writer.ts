import { isExpectation, type Node, type NodeValue, reachable } from "../model/node.js";
import { readsBeliefs } from "../plan/formulas.js";
import type { Planned } from "../plan/plan.js";
import { KEPT } from "../../base/math/kept.js";
import { isContinuousFamily } from "../../base/math/operations.js";
import { Domain } from "../../base/values/domain.js";
import { Block, type Surroundings } from "./block.js";
import { numberText, operationText } from "./expressions.js";
import { meanDeclaration } from "./means.js";
import { Names } from "./names.js";

/** What the generated functions share: names, constants computed once, and the sums behind `expected`. */
export class Writer {
  readonly names = new Names();
  readonly inFunction: Surroundings;
  /** Whether any function written so far reads the belief. */
  readsBelief = false;
  /** The runtime's types that have been named so far. */
  readonly types = new Set<string>();
  /** The members of the math library that have been named so far. */
  readonly used = new Set<string>();
  private readonly hoisted = new Set<Node>();
  private readonly helpers = new Map<Node, string>();

  constructor(
    readonly planned: Planned,
    /** Whether to write TypeScript. */
    readonly typed: boolean,
  ) {
    this.inFunction = {
      random: planned.model.graph.random,
      nameOf: (node) => this.nameOf(node),
      outside: (node) => (node.value === undefined ? undefined : this.fixed(node)),
      compute: (node, textOf) => this.compute(node, textOf),
    };
  }

  nameOf(node: Node): string {
    const isTable =
      node.op === "parameter" || (node.op === "constant" && !(node.value instanceof Domain));
    const fallback =
      node.value instanceof Domain ? "members" : node.op === "if" ? "chosen" : `${node.op} value`;
    return this.names.of(
      node,
      node.name === undefined ? fallback : node.name + (isTable ? " values" : ""),
    );
  }

  library = (name: string): string => {
    this.used.add(name);
    return name;
  };

  typeName(name: string): string {
    this.types.add(name);
    return name;
  }

  constant(value: Domain): string {
    return this.fixed(this.planned.model.graph.constant(value));
  }

  /** A node that needs no variable is a literal, or is computed once before the functions. */
  private fixed(node: Node): string {
    if (!node.open && typeof node.value === "number") return numberText(node.value);
    this.hoisted.add(node);
    return this.nameOf(node);
  }

  private literal(value: NodeValue): string {
    if (value instanceof Domain)
      return `new ${this.library("MemberSet")}(${JSON.stringify(value.members)})`;
    return `[${Array.from(value as ArrayLike<number>).join(", ")}]`;
  }

  private helper(node: Node, wish: string, write: (name: string) => string): string {
    const name = this.names.of(`helper ${node.id}`, wish);
    if (!this.helpers.has(node)) this.helpers.set(node, write(name));
    return name;
  }

  protected meanWish(node: Node): string {
    return `expected ${node.args[0].name ?? ""}`;
  }

  private expectation(node: Node): string {
    return this.helper(node, this.meanWish(node), (name) => {
      return meanDeclaration(this, name, this.planned.expectation(node));
    });
  }

  private table(node: Node, over: Node): string {
    return this.helper(node, `${node.op} table`, (name) => {
      const text = operationText(
        node,
        node.args.map((arg) => (arg === over ? "x" : this.fixed(arg))),
        this.library,
      );
      return `const ${name} = ${this.library("tabulated")}(${over.range.low}, ${over.range.high}, (x) => ${text});`;
    });
  }

  /** How many settings there are of the variables that a node reads. */
  private settingsOf({ reads }: Node): number {
    const { model, slots } = this.planned;
    if (reads & model.graph.random & ~model.graph.unseen) return Infinity;
    return slots
      .of(reads)
      .reduce((count, slot) => count * (slots.variables[slot].domain?.size ?? Infinity), 1);
  }

  /** A rounded distribution costs a distribution function for each member, and a rule's few recur, so the latest are kept. */
  private keptRule(node: Node, textOf: (arg: Node) => string): string | undefined {
    const [inner, set] = node.args;
    const isKept =
      node.value === undefined &&
      isContinuousFamily(inner.op) &&
      inner.args.length === 2 &&
      (set.value instanceof Domain
        ? set.value.size <= KEPT.values
        : node.reads !== 0n &&
          (set.value as number) <= KEPT.values &&
          this.settingsOf(node) <= KEPT.values);
    if (!isKept) return undefined;
    const helper = this.helper(node, `${node.op} ${inner.op}`, (name) => {
      const texts = [operationText(inner, ["a", "b"], this.library), this.fixed(set)];
      return `const ${name} = ${this.library("kept")}((a, b) => ${operationText(node, texts, this.library)});`;
    });
    return `${helper}(${inner.args.map(textOf).join(", ")})`;
  }

  private compute(node: Node, textOf: (arg: Node) => string): string {
    const { model, slots } = this.planned;
    switch (node.op) {
      case "constant":
        return this.literal(node.value!);
      case "parameter":
        return `parameter(${model.parameters.filter((parameter) => parameter.node.open).findIndex((parameter) => parameter.node === node)}, ${textOf(node.args[0])})`;
      case "variable":
        return `x[${slots.variables.indexOf(node.variable!)}]`;
      case "draw":
        return `draw(${textOf(node.args[0])})`;
      case "observed":
        return `evidence.observed(${node.args.map(textOf).join(", ")})`;
      case "expected": {
        if (!(node.args[0].reads & model.graph.unseen)) return `${this.expectation(node)}(x)`;
        this.readsBelief = true;
        const reads = readsBeliefs(model, node.args) ? "" : `, [${slots.of(node.reads)}]`;
        return `belief.mean(x, ${this.expectation(node)}${reads})`;
      }
      default: {
        const kept =
          ["rounded", "nodes", "quantiles"].includes(node.op) && this.keptRule(node, textOf);
        if (kept) return kept;
        const over = node.value === undefined ? this.planned.tabulatedOver(node) : undefined;
        return over
          ? `${this.table(node, over)}(${textOf(over)})`
          : operationText(node, node.args.map(textOf), this.library);
      }
    }
  }

  /** The helpers that read the belief, and so stand beside the functions, or else those that do not. */
  helperLines(believing: boolean): string[] {
    return [...this.helpers]
      .filter(
        ([node]) =>
          (isExpectation(node) && readsBeliefs(this.planned.model, node.args)) === believing,
      )
      .map(([, text]) => `${text}\n`);
  }

  /** What must stand before the functions written so far. */
  preamble(): string[] {
    const parameters = this.planned.model.parameters
      .map(({ node }) => node)
      .filter(({ open }) => open);
    const roots = [...new Set([...this.hoisted, ...parameters.flatMap(({ args }) => args)])];
    const read = new Set(reachable(roots));
    const outside = (node: Node): string | undefined =>
      !node.open && typeof node.value === "number" ? numberText(node.value) : undefined;
    const block = new Block({ ...this.inFunction, outside }, roots, roots);
    block.declareReady();
    // A parameter that no equation reads is still asked for, since that checks what it is set to.
    for (const node of parameters.filter((parameter) => !read.has(parameter)))
      block.lines.push(`${this.compute(node, block.textOf)};`);
    const imports =
      this.used.size > 0 ? [`const { ${[...this.used].sort().join(", ")} } = math;`] : [];
    return [...imports, ...block.lines, "", ...this.helperLines(false)];
  }
}
