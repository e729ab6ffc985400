// Names and types of expressions, checked on the tree, so that branches never taken count too.
import type { DiagnosticCode } from "../../base/diagnostics/codes.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { type Span, textOf } from "../../base/diagnostics/source.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import { type Advice, withGuess } from "../syntax/advice.js";
import type * as Tree from "../syntax/tree.js";
import { AGGREGATES, CONSTANTS } from "./builtins.js";
import { Cells } from "./cells.js";
import { LIMITS } from "./limits.js";
import { misspelling } from "./misspelling.js";
import { Report, whereIs } from "./report.js";
import { unqualified } from "./stage-scopes.js";
import type { Named, Symbols } from "./symbols.js";
import { typeOfCall } from "./type-calls.js";
import { ANY, BOOLEAN, closed, describeType, either, NUMBER, type Type } from "./type.js";

export type Locals = ReadonlyMap<string, Type>;

export abstract class ExpressionTyper {
  readonly report = new Report();
  readonly cells = new Cells();
  /** The type of the members of each set that has been checked. */
  readonly setTypes = new Map<Tree.SetSyntax, Type>();

  constructor(readonly symbols: Symbols) {}

  abstract typeOfSymbol(symbol: Named): Type;
  abstract indexTypes(symbol: Named): Type[];
  abstract typeOfFunction(symbol: Tree.DeclarationOf<"let">, args: Type[], call: Span): Type;

  error(code: DiagnosticCode, advice: Advice | string, span: Span): Type {
    const { message, fix }: Advice = typeof advice === "string" ? { message: advice } : advice;
    this.report.error(code, message, span, fix);
    return ANY;
  }

  unknownName({ text, span }: Tree.Name, candidates: Iterable<string>, what = "declared"): Type {
    const all = [...candidates];
    const elsewhere = all.find(
      (candidate) => candidate !== text && unqualified(candidate) === text,
    );
    if (elsewhere) {
      const hint = `It belongs to the stage \`${elsewhere.split(".")[0]}\`, and is seen only inside that.`;
      return this.error("unknown-name", `\`${text}\` is not ${what} here. ${hint}`, span);
    }
    this.report.add(misspelling({ text, span }, what, all.map(unqualified)));
    return ANY;
  }

  number(expression: Tree.Expression, locals: Locals): Type {
    const type = this.type(expression, locals);
    if (type.kind !== "label") return NUMBER;
    return this.error(
      "type",
      `A number is needed here, but this is ${describeType(type)}.`,
      expression.span,
    );
  }

  condition(expression: Tree.Expression, locals: Locals): Type {
    const type = this.type(expression, locals);
    if (type.kind === "boolean" || type.kind === "any") return BOOLEAN;
    const example = type.kind === "label" ? `== ${type.labels[0]}` : "> 0";
    const message = `A condition is needed here, but this is ${describeType(type)}. Compare it, as with \`${example}\`.`;
    return this.error("type", message, expression.span);
  }

  /** Checks that a value of type `given`, written at `span`, can equal one of type `wanted`. */
  comparable(wanted: Type, given: Type, subject: string, span: Span): void {
    if (!either(wanted, given)) {
      this.error(
        "type",
        `${subject} is ${describeType(wanted)}, but this is ${describeType(given)}.`,
        span,
      );
    } else if (wanted.kind === "label" && given.kind === "label" && wanted.closed) {
      if (given.labels.some((label) => wanted.labels.includes(label))) return;
      const never = listed(given.labels.map(quoted), "or");
      const message = `${subject} is never ${never}: it can be ${listed(wanted.labels, "or")}.`;
      const advice = withGuess(message, { text: given.labels[0], span }, wanted.labels);
      this.error("foreign-label", textOf(span) === given.labels[0] ? advice : advice.message, span);
    }
  }

  /** The type of whichever of several branches is taken. */
  oneOf(branches: Tree.Expression[], typeOf: (branch: Tree.Expression, k: number) => Type): Type {
    return branches.reduce<Type>((sofar, branch, k) => {
      const type = typeOf(branch, k);
      const message = `This is ${describeType(type)}, but each value before it is ${describeType(sofar)}.`;
      return either(sofar, type) ?? this.error("type", message, branch.span);
    }, ANY);
  }

  /** An `if` or a `match`, over values or over distributions. */
  choice(
    expression: Tree.ExpressionOf<"if" | "match">,
    locals: Locals,
    typeOf: (e: Tree.Expression) => Type,
  ): Type {
    if (expression.kind === "if") {
      this.condition(expression.condition, locals);
      return this.oneOf([expression.then, expression.otherwise], typeOf);
    }
    const { subject, entries, otherwise } = expression;
    const type = this.type(subject, locals);
    for (const { key } of entries) {
      this.comparable(type, this.type(key, locals), quoted(textOf(subject.span)), key.span);
    }
    return this.oneOf(
      [...entries.map(({ value }) => value), ...(otherwise ? [otherwise] : [])],
      typeOf,
    );
  }

  set(set: Tree.SetSyntax, locals: Locals): Type {
    const type = closed(this.membersOf(set, locals));
    this.setTypes.set(set, type);
    return type;
  }

  private membersOf(set: Tree.SetSyntax, locals: Locals): Type {
    const { names, labels } = this.symbols;
    if (set.kind === "range") {
      for (const bound of [set.low, set.high, set.by, set.points])
        if (bound) this.number(bound, locals);
      return NUMBER;
    }
    if (set.kind === "formula") {
      this.number(set.body, this.clauses(set.clauses, locals));
      return NUMBER;
    }
    if (set.kind === "members") {
      const bare = set.members.flatMap((member) => (member.kind === "name" ? [member.name] : []));
      const clash = bare.find(
        ({ text }) => names.has(text) && !locals.has(text) && this.kindOf(text) !== "label",
      );
      if (clash && bare.some(({ text }) => labels.has(text))) {
        const where = whereIs(names.get(clash.text)!.span, clash.span);
        return this.error(
          "duplicate",
          `\`${clash.text}\` is declared on ${where}, so it cannot also be a label.`,
          clash.span,
        );
      }
      return this.oneOf(set.members, (member) => this.type(member, locals));
    }
    const { text, span } = set.name;
    const symbol = names.get(text);
    if (symbol?.kind === "set") return this.typeOfSymbol(symbol);
    if (text === "bool") return BOOLEAN;
    // `start burn[north] = …` names one element.
    if (labels.has(text)) return { kind: "label", labels: [text], closed: true };
    if (symbol || locals.has(text))
      return this.error("type", `A set is needed here, and \`${text}\` is not one.`, span);
    const sets = [...names.values()].filter(({ kind }) => kind === "set");
    return this.unknownName(
      set.name,
      ["bool", ...sets.map(({ name }) => name.text)],
      "a declared set",
    );
  }

  private kindOf(name: string): Type["kind"] {
    return this.typeOfSymbol(this.symbols.names.get(name)!).kind;
  }

  clauses(clauses: Tree.ForClause[], outer: Locals): Locals {
    const locals = new Map(outer);
    for (const { name, set, where } of clauses) {
      locals.set(name.text, this.set(set, locals));
      if (where) this.condition(where, locals);
    }
    return locals;
  }

  type(expression: Tree.Expression, locals: Locals): Type {
    if (this.cells.depth++ > LIMITS.depth) {
      fail(
        "limit",
        `Functions and expressions nest more than ${LIMITS.depth} deep here.`,
        expression.span,
      );
    }
    const type = this.typeByKind(expression, locals);
    this.cells.depth--;
    return type;
  }

  private typeByKind(expression: Tree.Expression, locals: Locals): Type {
    switch (expression.kind) {
      case "number":
        return NUMBER;
      case "boolean":
        return BOOLEAN;
      case "name":
        return this.reference(expression.name, [], locals);
      case "index":
        return this.reference(expression.name, expression.indices, locals);
      case "next":
        if (!this.symbolOfKind(expression.name, "state")) return ANY;
        return this.element(
          this.symbols.names.get(expression.name.text)!,
          expression.name,
          expression.indices,
          locals,
        );
      case "call":
        return typeOfCall(this, expression, locals);
      case "aggregate":
        return this.aggregate(expression, locals);
      case "negate":
        return this.number(expression.operand, locals);
      case "not":
        return this.condition(expression.operand, locals);
      case "arithmetic":
        this.number(expression.left, locals);
        return this.number(expression.right, locals);
      case "and":
      case "or":
        this.condition(expression.left, locals);
        return this.condition(expression.right, locals);
      case "comparison":
        return this.comparison(expression, locals);
      case "in":
        return this.membership(expression, locals);
      case "if":
      case "match":
        return this.choice(expression, locals, (branch) => this.type(branch, locals));
      case "choice":
      case "categorical":
        return this.misplacedDistribution(expression.span);
      case "list":
      case "table": {
        const message = `A ${expression.kind} can stand only for the values of an indexed declaration, as in \`param rate[Age] = …\`.`;
        return this.error("type", message, expression.span);
      }
    }
  }

  misplacedDistribution(span: Span): Type {
    const message =
      "A distribution is not a value. Draw from it with `~`, as in `random w ~ …`, and use the draw's name here.";
    return this.error("type", message, span);
  }

  symbolOfKind(name: Tree.Name, kind: "state" | "action"): Named | undefined {
    const symbol = this.symbols.names.get(name.text);
    if (symbol?.kind === kind) return symbol;
    const others = [...this.symbols.names.values()].filter((other) => other.kind === kind);
    this.unknownName(
      name,
      others.map((other) => other.name.text),
      kind === "state" ? "a state" : "an action",
    );
    return undefined;
  }

  private reference(name: Tree.Name, indices: Tree.Expression[], locals: Locals): Type {
    const { names, labels } = this.symbols;
    const { text, span } = name;
    const shown = unqualified(text);
    const symbol = locals.has(text) ? undefined : names.get(text);
    if (symbol?.kind === "set")
      return this.error("type", `\`${text}\` is a set, and a set is not a value.`, span);
    if (symbol?.kind === "let" && symbol.parameters) {
      const call = `${shown}(${symbol.parameters.map((parameter) => unqualified(parameter.text)).join(", ")})`;
      return this.error("arguments", `\`${shown}\` is a function. Call it as \`${call}\`.`, span);
    }
    if (symbol) return this.element(symbol, name, indices, locals);
    const label: Type | undefined = labels.has(text)
      ? { kind: "label", labels: [text], closed: false }
      : undefined;
    const type =
      locals.get(text) ?? label ?? (CONSTANTS.has(text) || text === "time" ? NUMBER : undefined);
    if (!type && text === "rest")
      return this.error(
        "type",
        "`rest` can stand only as a whole probability in a `categorical`.",
        span,
      );
    if (!type)
      return this.unknownName(name, [
        ...locals.keys(),
        ...[...names.keys()].filter((other) => names.get(other)!.kind !== "set"),
        ...labels.keys(),
        "true",
        "false",
        "time",
        "inf",
      ]);
    return indices.length > 0 ? this.error("arguments", `\`${shown}\` has no index.`, span) : type;
  }

  /** Whether as many indices are given as the symbol has; says so if not. */
  hasIndexCount(symbol: Named, name: Tree.Name, count: number): boolean {
    const text = unqualified(name.text);
    const binders = "indices" in symbol ? symbol.indices : [];
    if (binders.length === count) return true;
    const declared = `${text}[${binders.map(({ set }) => textOf(set.span)).join(", ")}]`;
    const needs = `needs ${binders.length === 1 ? "1 index" : `${binders.length} indices`}: it is declared as \`${declared}\``;
    this.error(
      "arguments",
      `\`${text}\` ${binders.length === 0 ? "has no index" : needs}.`,
      name.span,
    );
    return false;
  }

  private element(
    symbol: Named,
    name: Tree.Name,
    indices: Tree.Expression[],
    locals: Locals,
  ): Type {
    if (!this.hasIndexCount(symbol, name, indices.length)) return ANY;
    indices.forEach((index, k) => {
      this.comparable(
        this.indexTypes(symbol)[k] ?? ANY,
        this.type(index, locals),
        `The index of \`${unqualified(name.text)}\``,
        index.span,
      );
    });
    return this.typeOfSymbol(symbol);
  }

  private aggregate({ name, body, clauses }: Tree.ExpressionOf<"aggregate">, outer: Locals): Type {
    const locals = this.clauses(clauses, outer);
    if (!AGGREGATES.includes(name.text))
      return this.unknownName(name, AGGREGATES, "a function that takes `for`");
    if (["count", "any", "all"].includes(name.text)) this.condition(body, locals);
    else this.number(body, locals);
    return name.text === "any" || name.text === "all" ? BOOLEAN : NUMBER;
  }

  private comparison(
    { operators, operands }: Tree.ExpressionOf<"comparison">,
    locals: Locals,
  ): Type {
    const types = operands.map((operand) => this.type(operand, locals));
    operators.forEach((operator, k) => {
      const left = types[k];
      const [subject, other] = left.kind === "label" && !left.closed ? [k + 1, k] : [k, k + 1];
      if (operator === "==" || operator === "!=") {
        this.comparable(
          types[subject],
          types[other],
          quoted(textOf(operands[subject].span)),
          operands[other].span,
        );
      } else if (types[k].kind === "label" || types[k + 1].kind === "label") {
        this.error(
          "type",
          "Labels have no order. Compare them with `==`, `!=` or `in {…}`.",
          operands[other].span,
        );
      }
    });
    return BOOLEAN;
  }

  private membership({ element, set }: Tree.ExpressionOf<"in">, locals: Locals): Type {
    const type = this.type(element, locals);
    const subject = quoted(textOf(element.span));
    if (set.kind !== "members") this.comparable(type, this.set(set, locals), subject, set.span);
    else
      for (const member of set.members)
        this.comparable(type, this.type(member, locals), subject, member.span);
    return BOOLEAN;
  }
}
