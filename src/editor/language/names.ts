// What each name in a model's text stands for. Unlike the compiler, this carries on past errors,
// since text in an editor is mostly unfinished. Its scopes follow model/stage-scopes.ts.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Source, Span } from "../../base/diagnostics/source.js";
import { isBuiltinCall } from "../../compiler/model/builtins.js";
import { LIMITS } from "../../compiler/model/limits.js";
import { type Files, sourceOf } from "../../compiler/model/load.js";
import { parse } from "../../compiler/syntax/parse.js";
import type * as Tree from "../../compiler/syntax/tree.js";

export interface Entity {
  name: string;
  kind: Tree.Declaration["kind"] | "label" | "index" | "argument";
  /** A reward and a label can be declared in several places. */
  places: { span: Span; declaration: Tree.Declaration; stage?: string }[];
}

/** A name in the text. Built-in, misspelt and table-given names have no entity. */
export interface Use {
  span: Span;
  text: string;
  entity?: Entity;
}

export type Scope = Map<string, Entity>;

interface Context {
  declaration: Tree.Declaration;
  declared: Scope;
  locals: Scope;
}

/** These are one thing in all the stages that declare them. */
const SHARED = ["reward", "terminal", "observe"];

export class Names {
  /** Each file's identity, the root's first. */
  readonly sources = new Map<Source, string>();
  /** Those with a syntax error, of which some names are missed. */
  readonly unparsed: Source[] = [];
  readonly imports: { path: Tree.Path; source: Source }[] = [];
  readonly declarations: Tree.Declaration[] = [];
  readonly uses: Use[] = [];
  readonly top: Scope = new Map();
  readonly labels: Scope = new Map();
  readonly stages: Scope = new Map();
  /** All that is seen from inside each stage. */
  readonly inside = new Map<string, Scope>();
  readonly shared: Scope = new Map();
  private readonly policies: Scope = new Map();
  private readonly maybeLabels: Use[] = [];

  constructor(
    readonly root: Source,
    readonly files: Files,
    identity = root.path,
  ) {
    this.read(root, identity);
    this.declareAll(this.declarations, this.top);
    this.visitAll(this.declarations, this.top);
    for (const use of this.maybeLabels) use.entity = this.labels.get(use.text);
  }

  /** The name that the cursor is in or just after. */
  useAt(offset: number): Use | undefined {
    return this.uses.find(({ span }) => span.source === this.root && covers(span, offset));
  }

  /** The stage's own states, to which a `goto` gives values. */
  statesOf(stage: string): Entity[] {
    return this.ownOf(stage).filter(({ kind }) => kind === "state");
  }

  private ownOf(stage: string): Entity[] {
    const seen = [...(this.inside.get(stage)?.values() ?? [])];
    return seen.filter(({ places }) => places[0].stage === stage);
  }

  private read(source: Source, identity: string): void {
    this.sources.set(source, identity);
    const { file, diagnostics } = parse(source);
    if (diagnostics.length > 0) this.unparsed.push(source);
    for (const declaration of file.declarations)
      if (declaration.kind === "import") this.follow(declaration.path);
      else this.declarations.push(declaration);
  }

  private follow(path: Tree.Path): void {
    if (this.sources.size >= LIMITS.imports) return;
    try {
      const file = this.files.read(path.text, path.span.source.path);
      const known = [...this.sources].find(([, identity]) => identity === file.identity)?.[0];
      const source = known ?? sourceOf(file);
      this.imports.push({ path, source });
      if (!known) this.read(source, file.identity);
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
    }
  }

  private use({ text, span }: Tree.Name, entity?: Entity): void {
    this.uses.push({ span, text, entity });
  }

  /** A name that is declared twice in a scope is one entity. */
  private declare(
    scope: Scope,
    name: Tree.Name,
    kind: Entity["kind"],
    declaration: Tree.Declaration,
    stage?: string,
  ): Entity {
    const entity = scope.get(name.text) ?? { name: name.text, kind, places: [] };
    scope.set(name.text, entity);
    entity.places.push({ span: name.span, declaration, stage });
    this.use(name, entity);
    return entity;
  }

  private declareAll(declarations: Tree.Declaration[], scope: Scope, stage?: string): void {
    for (const declaration of declarations) {
      if (!("name" in declaration) || declaration.kind === "next") continue;
      const { name, kind } = declaration;
      const own = kind === "stage" ? this.stages : kind === "policy" ? this.policies : scope;
      const namesake = SHARED.includes(kind) && this.shared.get(name.text);
      if (namesake && !own.has(name.text)) own.set(name.text, namesake);
      const entity = this.declare(own, name, kind, declaration, stage);
      if (SHARED.includes(kind)) this.shared.set(name.text, entity);
    }
    for (const declaration of declarations) {
      if (declaration.kind !== "stage") continue;
      const inner = new Map(scope);
      this.inside.set(declaration.name.text, inner);
      this.declareAll(declaration.declarations, inner, declaration.name.text);
    }
  }

  private visitAll(declarations: Tree.Declaration[], declared: Scope): void {
    for (const declaration of declarations)
      this.declaration({ declaration, declared, locals: new Map() });
  }

  private declaration(context: Context): void {
    const d = context.declaration;
    switch (d.kind) {
      case "stage":
        return this.visitAll(d.declarations, this.inside.get(d.name.text)!);
      case "goto":
        return this.target(d.value, context);
      case "start":
        if (d.stage) this.target(d.stage, context);
        return d.assignments.forEach((assignment) => this.assignment(assignment, context));
      case "next":
        return this.assignment(d, context);
      case "policy":
        return d.lines.forEach((line) => this.policyLine(line, context));
      case "objective":
      case "constraint":
        for (const name of [d.criterion.reward, d.criterion.per])
          if (name) this.use(name, this.shared.get(name.text));
        break;
      case "param":
        // A parameter's sets cannot use its indices.
        this.part([d.within, d.indices.map(({ set }) => set)], context);
        for (const { name } of d.indices) if (name) this.declare(context.locals, name, "index", d);
        return this.part([d.value, d.from?.otherwise], context);
      case "let":
        for (const name of d.parameters ?? []) this.declare(context.locals, name, "argument", d);
        break;
      case "unknown":
      case "random":
      case "observe":
        if (d.value.kind !== "categorical") break;
        this.bind(d.indices, context);
        for (const { key, value, clauses } of d.value.entries) {
          const inner = this.clauses(clauses, context);
          this.members([key], inner);
          this.part(value, inner);
        }
        return;
    }
    if ("indices" in d) this.bind(d.indices, context);
    this.part({ ...d, kind: undefined, indices: undefined }, context);
  }

  /** Adds the indices to the context's locals. */
  private bind(binders: Tree.IndexBinder[], context: Context): void {
    for (const { name, set } of binders) {
      this.part(set, context);
      if (name) this.declare(context.locals, name, "index", context.declaration);
    }
  }

  private assignment({ name, indices, value }: Tree.Assignment, outer: Context): void {
    const context = { ...outer, locals: new Map() };
    this.use(name, context.declared.get(name.text));
    this.bind(indices, context);
    this.part(value, context);
  }

  private policyLine(line: Tree.PolicyLine, context: Context): void {
    if (line.stage) this.use(line.stage, this.stages.get(line.stage.text));
    const deciding = (line.stage ? [line.stage.text] : [...this.inside.keys()]).filter((stage) =>
      this.ownOf(stage).some(({ name, kind }) => kind === "action" && name === line.name.text),
    );
    const declared = deciding.length === 1 ? this.inside.get(deciding[0])! : this.top;
    this.assignment(line, { ...context, declared });
  }

  /** Where a `goto` or a `start` leads. */
  private target(target: Tree.Expression, context: Context): void {
    if (target.kind === "if") {
      this.part(target.condition, context);
      for (const branch of [target.then, target.otherwise]) this.target(branch, context);
    } else if (target.kind === "match") {
      this.part([target.subject, target.entries.map(({ key }) => key)], context);
      for (const { value } of target.entries) this.target(value, context);
      if (target.otherwise) this.target(target.otherwise, context);
    } else if (target.kind === "name" || target.kind === "call") {
      this.use(target.name, this.stages.get(target.name.text));
      for (const { name, value } of target.kind === "call" ? target.args : []) {
        if (name) this.use(name, this.inside.get(target.name.text)?.get(name.text));
        this.part(value, context);
      }
    } else this.part(target, context);
  }

  private clauses(clauses: Tree.ForClause[], outer: Context): Context {
    return clauses.reduce((context, { name, set, where }) => {
      this.part(set, context);
      const index = this.declare(new Map(), name, "index", context.declaration);
      const inner = { ...context, locals: new Map(context.locals).set(name.text, index) };
      this.part(where, inner);
      return inner;
    }, outer);
  }

  /** A list of bare names brings in as labels those that nothing declares. */
  private members(members: Tree.Expression[], context: Context): void {
    if (!members.every((member) => member.kind === "name")) return this.part(members, context);
    for (const { name } of members) {
      const entity = context.locals.get(name.text) ?? context.declared.get(name.text);
      if (entity) this.use(name, entity);
      else this.declare(this.labels, name, "label", context.declaration);
    }
  }

  private reference({ text, span }: Tree.Name, entity?: Entity): void {
    this.uses.push({ span, text, entity });
    if (!entity) this.maybeLabels.push(this.uses.at(-1)!);
  }

  /** Visits the expressions and sets anywhere under `part`. */
  private part(part: unknown, context: Context): void {
    if (typeof part !== "object" || part === null || "source" in part) return;
    const node = part as Tree.Expression | Tree.SetSyntax;
    const { declared, locals } = context;
    switch (node.kind) {
      case "name":
      case "index":
        this.reference(node.name, locals.get(node.name.text) ?? declared.get(node.name.text));
        break;
      case "named":
      case "next":
        this.reference(node.name, declared.get(node.name.text));
        break;
      case "call": {
        const { text } = node.name;
        const own = isBuiltinCall(text) ? undefined : declared.get(text);
        this.use(node.name, own?.kind === "let" ? own : undefined);
        break;
      }
      case "aggregate":
        this.use(node.name);
        return this.part(node.body, this.clauses(node.clauses, context));
      case "formula":
        return this.part(node.body, this.clauses(node.clauses, context));
      case "categorical":
        for (const { key, value, clauses } of node.entries)
          this.part([key, value], this.clauses(clauses, context));
        return;
      case "table":
        for (const { key, value } of node.entries) {
          this.part(key, { ...context, locals: new Map() });
          this.part(value, context);
        }
        return;
      case "in":
        if (node.set.kind !== "members") break;
        return this.part([node.element, node.set.members], context);
      case "members":
        return this.members(node.members, context);
    }
    for (const field of Object.values(node)) this.part(field, context);
  }
}

export function covers({ start, end }: Span, offset: number): boolean {
  return start <= offset && offset <= end;
}
