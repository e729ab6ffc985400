// Goes through each `if` and `match` once for every element, term and call that it is written out
// for. A branch is reported only if it is proved not to be taken in any of them.
import { snippet } from "../../compiler/trace.js";
import type { Source } from "../../base/diagnostics/source.js";
import { elementsOf, partFor } from "../../compiler/model/elements.js";
import { fixedNumber, type Node } from "../../compiler/model/node.js";
import { unroll, unrollChoice } from "../../compiler/model/unroll-expressions.js";
import { forEachBinding } from "../../compiler/model/unroll-sets.js";
import { EMPTY_SCOPE, type Scope } from "../../compiler/model/unroller.js";
import type {
  Declaration,
  DeclarationOf,
  Expression,
  ExpressionOf,
  ForClause,
} from "../../compiler/syntax/tree.js";
import { everyExpressionIn, expressionsIn } from "../names.js";
import type { General, Lint, Subject } from "../subject.js";
import { describeSets } from "../wording.js";

type Choice = ExpressionOf<"if" | "match">;

interface Place {
  scope: Scope;
  /** What holds wherever the expression is evaluated. */
  guard: Node;
  /** Whether a test that is constant here might not be so for another caller or another size of a set. */
  isIncidental: boolean;
}

const CONDITIONS = ["comparison", "in", "and", "or", "not"];

const isChoice = (one: Expression): one is Choice => one.kind === "if" || one.kind === "match";

function branchesOf(choice: Choice): Expression[] {
  const cases = choice.kind === "if" ? [choice.then] : choice.entries.map(({ value }) => value);
  return choice.otherwise ? [...cases, choice.otherwise] : cases;
}

class Walk {
  readonly dead = new Map<Expression, { choice: Choice; which: Node }>();
  /** A condition that is used as a number stands for `if … then 1 else 0`. */
  readonly counted = new Map<Expression, Choice>();
  private readonly taken = new Set<Expression>();
  private readonly below = new Map<Expression, Expression[]>();
  private readonly calls = new Set<string>();

  constructor(
    private readonly general: General,
    private readonly source: Source,
  ) {}

  declaration(declaration: Declaration): void {
    const { unroller, model } = this.general;
    const { graph, objective, time } = model;
    const { kind } = declaration;
    if (
      [
        "param",
        "set",
        "start",
        "unknown",
        "state",
        "action",
        "objective",
        "constraint",
        "learning",
        "time",
      ].includes(kind)
    )
      return;
    if (kind === "let" && declaration.parameters) return;
    const isInStep = objective && !["let", "terminal", "stop"].includes(kind);
    const guard = isInStep
      ? graph.apply("less", [graph.variable(time), objective.horizon])
      : graph.constant(1);
    for (const line of kind === "policy" ? declaration.lines : [declaration]) {
      const value = "condition" in line ? line.condition : (line as DeclarationOf<"goto">).value;
      if (kind === "reward" || kind === "terminal") this.count(value);
      if (this.isSettled(value)) continue;
      for (const element of elementsOf(unroller, "indices" in line ? line.indices : []))
        this.visit(
          partFor(unroller, value, element),
          this.within({ scope: EMPTY_SCOPE, guard, isIncidental: false }, element.scope),
        );
    }
  }

  private count(condition: Expression): void {
    const { span } = condition;
    const symbol =
      condition.kind === "name" &&
      this.general.unroller.typer.symbols.names.get(condition.name.text);
    const { kind } = symbol && symbol.kind === "let" ? symbol.value : condition;
    if (!CONDITIONS.includes(kind) || this.counted.has(condition)) return;
    const [then, otherwise] = [1, 0].map((value) => ({ kind: "number" as const, value, span }));
    this.counted.set(condition, { kind: "if", condition, then, otherwise, span });
  }

  private functionOf(expression: Expression): DeclarationOf<"let"> | undefined {
    const symbol =
      expression.kind === "call" &&
      this.general.unroller.typer.symbols.names.get(expression.name.text);
    return symbol && symbol.kind === "let" && symbol.parameters ? symbol : undefined;
  }

  /** Whether each branch within an expression, or in the functions that it calls, has been seen taken. */
  private isSettled(expression: Expression): boolean {
    if (!this.below.has(expression)) {
      const all = everyExpressionIn(expression, (one) => this.functionOf(one)?.value);
      for (const one of all) {
        if (one.kind === "arithmetic") [one.left, one.right].forEach((side) => this.count(side));
        if (one.kind === "aggregate" && one.name.text === "count") this.count(one.body);
      }
      const own = all
        .flatMap((one) => (isChoice(one) ? one : (this.counted.get(one) ?? [])))
        .filter(({ span }) => span.source === this.source);
      this.below.set(expression, own.flatMap(branchesOf));
    }
    return this.below.get(expression)!.every((branch) => this.taken.has(branch));
  }

  private within(place: Place, scope: Scope, condition?: Node): Place {
    const { graph, structural } = this.general.unroller;
    return {
      scope,
      guard: condition ? graph.all([place.guard, condition]) : place.guard,
      isIncidental: place.isIncidental || (scope.size > 0 && structural.size > 0),
    };
  }

  private visit(expression: Expression, place: Place): void {
    if (this.isSettled(expression)) return;
    const { unroller } = this.general;
    const { graph } = unroller;
    const { scope } = place;
    const visitFor = (clauses: ForClause[], ...parts: Expression[]): void =>
      forEachBinding(unroller, clauses, scope, (inner, guard) => {
        for (const part of parts) this.visit(part, this.within(place, inner, guard));
      });
    if (isChoice(expression)) {
      this.visit(expression.kind === "if" ? expression.condition : expression.subject, place);
      return this.choice(expression, place);
    }
    if (this.counted.has(expression)) this.choice(this.counted.get(expression)!, place);
    if (expression.kind === "aggregate") return visitFor(expression.clauses, expression.body);
    if (expression.kind === "categorical")
      return expression.entries.forEach(({ clauses, key, value }) => visitFor(clauses, key, value));
    if (expression.kind === "and" || expression.kind === "or") {
      this.visit(expression.left, place);
      const left = unroll(unroller, expression.left, scope);
      const goesOn = expression.kind === "and" ? left : graph.not(left);
      if (fixedNumber(goesOn) !== 0)
        this.visit(expression.right, this.within(place, scope, goesOn));
      return;
    }
    for (const inner of expressionsIn(expression)) this.visit(inner, place);
    const called = this.functionOf(expression);
    if (!called) return;
    const args = (expression as ExpressionOf<"call">).args.map(({ value }) =>
      unroll(unroller, value, scope),
    );
    const key = `${called.name.text}(${args.map(({ id }) => id)})`;
    if (this.calls.has(key)) return;
    this.calls.add(key);
    const inner = new Map(called.parameters!.map(({ text }, k) => [text, args[k]]));
    this.visit(called.value, { scope: inner, guard: graph.constant(1), isIncidental: true });
  }

  private choice(choice: Choice, place: Place): void {
    const { unroller, prover } = this.general;
    const { graph } = unroller;

    const branches = branchesOf(choice);
    const possible = new Set<Expression>();
    const numbered = (branch: Expression): Node => {
      possible.add(branch);
      return graph.constant(branches.indexOf(branch));
    };
    const which = unrollChoice(unroller, choice, place.scope, numbered, "unmatched");
    for (const [k, branch] of branches.entries()) {
      const chosen = graph.apply("equal", [which, graph.constant(k)]);
      const inside = this.within(place, place.scope, chosen);
      // A `match` without `else` must list even the cases that the conditions around it exclude.
      const isDead = possible.has(branch)
        ? !this.taken.has(branch) && prover.never(choice.otherwise ? inside.guard : chosen)
        : !place.isIncidental && !this.taken.has(branch);
      if (isDead) this.dead.set(branch, { choice, which });
      else {
        this.taken.add(branch);
        this.dead.delete(branch);
        if (possible.has(branch)) this.visit(branch, inside);
      }
    }
  }
}

export function* deadBranch({ general, source }: Subject): Iterable<Lint> {
  if (!general || general.isReshaped) return;
  const { model, unroller } = general;
  const walk = new Walk(general, source);
  for (const declaration of unroller.loaded.declarations) walk.declaration(declaration);
  for (const [branch, { choice, which }] of walk.dead) {
    if (branch.span.source !== source) continue;
    const key =
      choice.kind === "match"
        ? choice.entries.find(({ value }) => value === branch)?.key
        : undefined;
    const reason =
      choice.kind === "if"
        ? `${snippet(choice.condition.span)} is ${branch === choice.then ? "never" : "always"} true here`
        : key
          ? `${snippet(choice.subject.span)} is never ${snippet(key.span)} here`
          : "the cases before it leave nothing over";
    const horizon = model.objective?.horizon.value as number;
    const clock =
      which.reads & model.time.bit && horizon < Infinity
        ? ` \`time\` is 0 to ${horizon - 1} during the steps.`
        : "";
    const facts = `${describeSets(which)}${clock}`;
    yield {
      code: "dead-branch",
      message:
        choice.kind === "if" && walk.counted.get(choice.condition) === choice
          ? `${reason}, so it always counts as ${branch === choice.then ? 0 : 1}.${facts} Correct the condition, or remove it.`
          : `This branch is never taken: ${reason}.${facts} Correct the condition, or remove the branch.`,
      span: branch.span,
    };
  }
}
