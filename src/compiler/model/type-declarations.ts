// Names and types of declarations.
import { type Span, textOf } from "../../base/diagnostics/source.js";
import { quoted } from "../../base/diagnostics/wording.js";
import { writing } from "../syntax/advice.js";
import type * as Tree from "../syntax/tree.js";
import { DISTRIBUTIONS } from "./builtins.js";
import { type Cell, describeCycle } from "./cells.js";
import { isDistribution } from "./r-spellings.js";
import { unqualified } from "./stage-scopes.js";
import type { Named } from "./symbols.js";
import { typeOfDraw } from "./type-calls.js";
import { ExpressionTyper, type Locals } from "./type-expressions.js";
import { ANY, closed, NUMBER, type Type } from "./type.js";

const NO_LOCALS: Locals = new Map();

interface Bound {
  locals: Locals;
  types: Type[];
}

export class Typer extends ExpressionTyper {
  private readonly symbolTypes = new Map<Named, Cell<Type>>();
  private readonly bindings = new Map<Named, Cell<Bound>>();
  private readonly calls = new Map<string, Cell<Type>>();

  private once<Key, T>(
    cache: Map<Key, Cell<T>>,
    key: Key,
    cell: Cell<T>,
    onCycle: (names: string[]) => T,
  ): T {
    if (!cache.has(key)) cache.set(key, cell);
    return this.cells.get(cache.get(key)!, onCycle);
  }

  /** Cycles are left to unrolling, which judges them element by element. */
  typeOfSymbol(symbol: Named): Type {
    const cell = { name: symbol.name.text, compute: () => this.define(symbol) };
    return this.once(this.symbolTypes, symbol, cell, () => ANY);
  }

  indexTypes(symbol: Named): Type[] {
    return this.boundBy(symbol).types;
  }

  typeOfFunction(symbol: Tree.DeclarationOf<"let">, args: Type[], call: Span): Type {
    const name = symbol.name.text;
    const locals = new Map(symbol.parameters!.map(({ text }, k) => [text, args[k]]));
    const cell = { name, compute: () => this.type(symbol.value, locals) };
    return this.once(this.calls, name + JSON.stringify(args), cell, (names) => {
      // A cycle through an indexed `let` may be a recurrence.
      const isFunction = (other: string): boolean =>
        (this.symbols.names.get(other) as Tree.DeclarationOf<"let">).parameters !== undefined;
      if (!names.every(isFunction)) return ANY;
      const advice = `Write a recurrence with an index, as in \`let ${unqualified(name)}[k in 1..10] = …\`.`;
      return this.error("circular", `${describeCycle(names)} ${advice}`, call);
    });
  }

  private boundBy(symbol: Named): Bound {
    const binders = "indices" in symbol ? symbol.indices : [];
    const cell = {
      name: symbol.name.text,
      compute: () => this.bind(binders, symbol.kind),
    };
    return this.once(this.bindings, symbol, cell, () => ({ locals: NO_LOCALS, types: [] }));
  }

  /** A parameter's sets cannot use the indices before them. Only an assignment can name one element. */
  private bind(binders: Tree.IndexBinder[], owner: Named["kind"] | "assignment"): Bound {
    const locals = new Map<string, Type>();
    const types = binders.map(({ name, set, single }) => {
      const named = set.kind === "named" ? this.symbols.names.get(set.name.text) : undefined;
      if (owner === "assignment" && !name && named?.kind === "param")
        return this.type(
          { kind: "name", name: { ...named.name, span: set.span }, span: set.span },
          NO_LOCALS,
        );
      if (owner !== "assignment" && single) {
        const advice = `For that many elements, write \`1..${textOf(set.span)}\`.`;
        this.error("type", `A declaration is indexed by a set. ${advice}`, set.span);
      }
      const type = this.set(set, owner === "param" ? NO_LOCALS : locals);
      if (name && locals.has(name.text))
        this.error("duplicate", `Two indices are named \`${name.text}\`.`, name.span);
      if (name) locals.set(name.text, type);
      return type;
    });
    return { locals, types };
  }

  /** A value for each element: one expression, or lists and tables nested as deep as the indices. */
  private values(value: Tree.Expression, { locals, types }: Bound): Type {
    if (types.length === 0 || (value.kind !== "list" && value.kind !== "table"))
      return this.type(value, locals);
    if (value.kind === "table") {
      for (const { key } of value.entries)
        this.comparable(types[0], this.type(key, NO_LOCALS), "The index", key.span);
    }
    const parts = value.kind === "list" ? value.items : value.entries.map((entry) => entry.value);
    return this.oneOf(parts, (part) => this.values(part, { locals, types: types.slice(1) }));
  }

  /** Reports `= normal(…)` or `= rnorm(…)` in a declaration that can draw, or that `random` can replace. */
  private lacksTilde({
    kind,
    span,
    value,
  }: Tree.Declaration & { value: Tree.Expression }): boolean {
    const isOwn =
      value.kind === "call" &&
      this.symbols.names.has(value.name.text) &&
      !DISTRIBUTIONS.has(value.name.text);
    if (isOwn || !isDistribution(value)) return false;
    const head = span.source.text.slice(span.start, value.span.start);
    if (!/=\s*$/.test(head)) return false;
    const text = head.replace(/^let/, "random").replace(/=(\s*)$/, "~$1");
    const fix = writing(kind === "let" ? "random … ~" : "~", {
      span: { ...span, end: value.span.start },
      text,
    });
    this.error(
      "type",
      { message: `A distribution is not a value. Draw from it with \`${text.trim()} …\`.`, fix },
      value.span,
    );
    return true;
  }

  private definition({ drawn, value }: Tree.Definition, bound: Bound): Type {
    return drawn ? closed(typeOfDraw(this, value, bound.locals)) : this.values(value, bound);
  }

  private define(symbol: Named): Type {
    const bound = this.boundBy(symbol);
    switch (symbol.kind) {
      case "set": {
        if (symbol.set) return this.set(symbol.set, NO_LOCALS);
        const labels = this.symbols.fileSets
          .get(symbol)!
          .filter((member) => typeof member === "string");
        return labels.length > 0 ? { kind: "label", labels, closed: true } : NUMBER;
      }
      case "param": {
        const value = symbol.value ?? symbol.from?.otherwise;
        const type = value ? this.values(value, bound) : undefined;
        if (!symbol.within) return type ?? NUMBER;
        const within = this.set(symbol.within, NO_LOCALS);
        if (type) this.comparable(within, type, quoted(symbol.name.text), value!.span);
        return within;
      }
      case "state":
      case "action":
        return this.set(symbol.set, bound.locals);
      case "let":
        if (!symbol.parameters)
          return this.lacksTilde(symbol) ? ANY : this.values(symbol.value, bound);
        symbol.parameters.forEach(({ text, span }, k, all) => {
          if (all.findIndex((other) => other.text === text) < k)
            this.error("duplicate", `Two arguments are named \`${text}\`.`, span);
        });
        return this.typeOfFunction(
          symbol,
          symbol.parameters.map(() => ANY),
          symbol.span,
        );
      case "observe":
        return this.lacksTilde(symbol) ? ANY : this.definition(symbol, bound);
      case "random":
      case "unknown":
        return this.definition(symbol, bound);
      case "reward":
      case "terminal":
        return NUMBER;
    }
  }

  private assignment(assignment: Tree.Target & Tree.Definition, kind: "state" | "action"): void {
    const { name, indices, value } = assignment;
    const symbol = this.symbolOfKind(name, kind);
    const bound = this.bind(indices, "assignment");
    const type = this.definition(assignment, bound);
    if (!symbol || !this.hasIndexCount(symbol, name, indices.length)) return;
    bound.types.forEach((index, k) => {
      this.comparable(
        this.indexTypes(symbol)[k],
        index,
        `The index of \`${name.text}\``,
        indices[k].set.span,
      );
    });
    this.comparable(this.typeOfSymbol(symbol), type, quoted(unqualified(name.text)), value.span);
  }

  private goto(target: Tree.Expression): Type {
    if (target.kind === "if" || target.kind === "match")
      return this.choice(target, NO_LOCALS, (branch) => this.goto(branch));
    for (const { name, value } of (target as Tree.ExpressionOf<"call">).args) {
      const state = this.symbols.names.get(name!.text)!;
      const types = this.indexTypes(state);
      const whole = value.kind === "name" ? this.symbols.names.get(value.name.text) : undefined;
      const isWhole = whole && types.length > 0 && this.indexTypes(whole).length === types.length;
      const subject = `The index of ${quoted(unqualified(name!.text))}`;
      if (isWhole)
        types.forEach((index, k) =>
          this.comparable(index, this.indexTypes(whole)[k], subject, value.span),
        );
      const type = isWhole
        ? this.typeOfSymbol(whole)
        : this.values(value, { locals: NO_LOCALS, types });
      this.comparable(this.typeOfSymbol(state), type, quoted(unqualified(name!.text)), value.span);
    }
    return ANY;
  }

  private criterion({ reward, per, discount, horizon }: Tree.Criterion): void {
    const rewards = [...this.symbols.names.values()].filter(
      ({ kind }) => kind === "reward" || kind === "terminal",
    );
    const names = rewards.map(({ name }) => unqualified(name.text));
    for (const name of [reward, per])
      if (name && !names.includes(name.text)) this.unknownName(name, names, "a reward");
    for (const clause of [discount, horizon]) if (clause) this.number(clause, NO_LOCALS);
  }

  private declaration(declaration: Tree.Declaration): void {
    switch (declaration.kind) {
      case "states":
      case "require":
      case "stop":
        return void this.condition(declaration.condition, NO_LOCALS);
      case "next":
        return void (this.lacksTilde(declaration) || this.assignment(declaration, "state"));
      case "start":
        if (declaration.stage) this.goto(declaration.stage);
        return declaration.assignments.forEach((assignment) =>
          this.assignment(assignment, "state"),
        );
      case "policy":
        return declaration.lines.forEach((line) => this.assignment(line, "action"));
      case "goto":
        return void this.goto(declaration.value);
      case "reward":
      case "duration":
      case "terminal":
        return void this.number(declaration.value, NO_LOCALS);
      case "objective":
        return this.criterion(declaration.criterion);
      case "constraint":
        this.number(declaration.bound, NO_LOCALS);
        return this.criterion(declaration.criterion);
      case "time":
        return;
      case "learning":
        return void (declaration.points && this.number(declaration.points, NO_LOCALS));
      default:
        return void this.typeOfSymbol(declaration as Named);
    }
  }

  /** Throws the errors, if there are any. */
  check(declarations: Tree.Declaration[]): void {
    for (const declaration of declarations)
      this.report.attempt(() => this.declaration(declaration));
    this.report.close();
  }
}
