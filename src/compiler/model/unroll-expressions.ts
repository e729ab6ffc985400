// Turns an expression into nodes, with indices, sums and functions written out.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { textOf } from "../../base/diagnostics/source.js";
import { listed } from "../../base/diagnostics/wording.js";
import { near } from "../../base/math/scalar.js";
import type {
  ComparisonOperator,
  DeclarationOf,
  Expression,
  ExpressionOf,
} from "../syntax/tree.js";
import { CONSTANTS, isBuiltinCall } from "./builtins.js";
import type { Graph } from "./graph.js";
import { LIMITS } from "./limits.js";
import { meanOf } from "./mean.js";
import type { Clause } from "./model.js";
import { fixedNumber, type Node } from "./node.js";
import type { Operation } from "../../base/math/operations.js";
import { unrollDistribution } from "./unroll-distributions.js";
import { lookUp, lookUpNext, membersOfVariable } from "./unroll-elements.js";
import { domainOf, forEachBinding } from "./unroll-sets.js";
import { EMPTY_SCOPE, type Scope, type Unroller } from "./unroller.js";

const ARITHMETIC = {
  "+": "add",
  "-": "subtract",
  "*": "multiply",
  "/": "divide",
  "^": "power",
} as const;

function compare(graph: Graph, operator: ComparisonOperator, left: Node, right: Node): Node {
  if (operator === "==") return graph.apply("equal", [left, right]);
  if (operator === "!=") return graph.not(graph.apply("equal", [left, right]));
  const args = operator.startsWith("<") ? [left, right] : [right, left];
  return graph.apply(operator.endsWith("=") ? "atMost" : "less", args);
}

function checkCoverage(
  unroller: Unroller,
  { subject, span }: ExpressionOf<"match">,
  node: Node,
  keys: Node[],
  scope: Scope,
): void {
  const isVariable =
    subject.kind === "next" ||
    ((subject.kind === "name" || subject.kind === "index") && !scope.has(subject.name.text));
  const domain = isVariable ? membersOfVariable(unroller, subject, node, scope) : undefined;
  if (!domain || keys.some((key) => key.value === undefined)) return;
  const missing: string[] = [];
  for (let k = 0; k < domain.size && missing.length < 6; k++) {
    if (!keys.some((key) => near(key.value as number, domain.at(k))))
      missing.push(String(domain.show(domain.at(k))));
  }
  if (missing.length === 0) return;
  const cases =
    missing.length === 6 ? `${missing.slice(0, 5).join(", ")} and more` : listed(missing);
  fail(
    "match-incomplete",
    `This \`match\` does not cover ${cases}, which \`${textOf(subject.span)}\` can be. Add what is missing, or \`else:\`.`,
    span,
  );
}

/** An `if` or a `match`. A branch that is known not to be taken is left out, as recurrences need. */
export function unrollChoice(
  unroller: Unroller,
  expression: ExpressionOf<"if" | "match">,
  scope: Scope,
  branch: (expression: Expression) => Node,
  noMatch: "unmatched" | "unchosen",
): Node {
  const { graph } = unroller;
  let tests: Node[];
  if (expression.kind === "if") tests = [unroll(unroller, expression.condition, scope)];
  else {
    const subject = unroll(unroller, expression.subject, scope);
    const keys = expression.entries.map(({ key }) => unroll(unroller, key, scope));
    const written = new Set<string>();
    for (const { key } of expression.entries) {
      if (written.has(textOf(key.span)))
        fail("duplicate", `This \`match\` has \`${textOf(key.span)}\` twice.`, key.span);
      written.add(textOf(key.span));
    }
    if (!expression.otherwise) checkCoverage(unroller, expression, subject, keys, scope);
    tests = keys.map((key) => graph.apply("equal", [subject, key]));
  }
  const values =
    expression.kind === "if" ? [expression.then] : expression.entries.map(({ value }) => value);
  const sure = tests.findIndex((test) => fixedNumber(test) === 1);
  const arms = tests
    .slice(0, sure < 0 ? undefined : sure)
    .flatMap((test, k) => (fixedNumber(test) === 0 ? [] : [[test, branch(values[k])]]));
  const last = sure < 0 ? expression.otherwise : values[sure];
  const otherwise = last ? branch(last) : graph.apply(noMatch, [], expression.span);
  return arms.reduceRight(
    (rest: Node, [test, value]) => graph.apply("if", [test, value, rest], expression.span),
    otherwise,
  );
}

const REDUCTIONS: Record<string, [Operation, number]> = {
  sum: ["add", 0],
  mean: ["add", 0],
  count: ["add", 0],
  product: ["multiply", 1],
  min: ["min", Infinity],
  max: ["max", -Infinity],
};

function aggregate(
  unroller: Unroller,
  { name, body, clauses, span }: ExpressionOf<"aggregate">,
  scope: Scope,
): Node {
  const { graph } = unroller;
  const [op, neutral] = REDUCTIONS[name.text] ?? [undefined, +(name.text === "all")];
  const terms: Node[] = [];
  let count = graph.constant(0);
  forEachBinding(unroller, clauses, scope, (inner, guard) => {
    terms.push(
      graph.apply("if", [guard, unroll(unroller, body, inner), graph.constant(neutral)], span),
    );
    if (name.text === "mean") count = graph.apply("add", [count, guard]);
  });
  if (!op) return name.text === "all" ? graph.all(terms) : graph.any(terms);
  const total =
    terms.length === 0
      ? graph.constant(neutral)
      : terms.reduce((a, b) => graph.apply(op, [a, b], span));
  return name.text === "mean" ? graph.apply("divide", [total, count], span) : total;
}

function call(
  unroller: Unroller,
  { name, args: given, span }: ExpressionOf<"call">,
  scope: Scope,
): Node {
  const { graph } = unroller;
  const args = given.map(({ value }, k) =>
    k === 0 && (name.text === "cdf" || name.text === "quantile")
      ? unrollDistribution(unroller, value, scope)
      : unroll(unroller, value, scope),
  );
  if (!isBuiltinCall(name.text)) {
    const { parameters, value } = unroller.typer.symbols.names.get(
      name.text,
    ) as DeclarationOf<"let">;
    const inner = new Map(parameters!.map(({ text }, k) => [text, args[k]]));
    return unroller.once(
      name.text,
      span,
      () => unroll(unroller, value, inner),
      `${name.text}(${args.map(({ id }) => id)})`,
    );
  }
  switch (name.text) {
    case "expected":
      return meanOf(graph, args[0], span);
    case "clamp":
      return graph.apply("min", [graph.apply("max", args.slice(0, 2), span), args[2]], span);
    case "min":
    case "max":
      return args.reduce((a, b) => graph.apply(name.text as Operation, [a, b], span));
    default:
      return graph.apply(name.text as Operation, args, span);
  }
}

function reference(
  unroller: Unroller,
  expression: ExpressionOf<"name" | "index">,
  scope: Scope,
): Node {
  const { graph, typer } = unroller;
  const { text, span } = expression.name;
  const local = scope.get(text);
  if (local) return local;
  const symbol = typer.symbols.names.get(text);
  const indices = expression.kind === "index" ? expression.indices : [];
  if (symbol)
    return lookUp(
      unroller,
      symbol,
      indices.map((index) => unroll(unroller, index, scope)),
      expression.span,
    );
  const value = typer.symbols.labels.get(text) ?? CONSTANTS.get(text);
  if (value !== undefined) return graph.constant(value);
  unroller.timeUse ??= span;
  return graph.variable(unroller.clock ?? unroller.time);
}

function membership(unroller: Unroller, { element, set }: ExpressionOf<"in">, scope: Scope): Node {
  const { graph } = unroller;
  const x = unroll(unroller, element, scope);
  if (set.kind === "members") {
    return graph.any(
      set.members.map((member) => graph.apply("equal", [x, unroll(unroller, member, scope)])),
    );
  }
  const domain = domainOf(unroller, set, scope);
  return domain.size === 0
    ? graph.constant(0)
    : graph.apply("contains", [graph.constant(domain), x]);
}

function byKind(unroller: Unroller, expression: Expression, scope: Scope): Node {
  const { graph } = unroller;
  const inner = (part: Expression): Node => unroll(unroller, part, scope);
  switch (expression.kind) {
    case "number":
    case "boolean":
      return graph.constant(Number(expression.value));
    case "name":
    case "index":
      return reference(unroller, expression, scope);
    case "next":
      return lookUpNext(unroller, expression, expression.indices.map(inner));
    case "call":
      return call(unroller, expression, scope);
    case "aggregate":
      return aggregate(unroller, expression, scope);
    case "negate":
      return graph.apply("negate", [inner(expression.operand)], expression.span);
    case "not":
      return graph.not(inner(expression.operand));
    case "arithmetic":
      return graph.apply(
        ARITHMETIC[expression.operator],
        [inner(expression.left), inner(expression.right)],
        expression.span,
      );
    case "and":
    case "or": {
      const left = inner(expression.left);
      if (fixedNumber(left) === +(expression.kind === "or")) return left;
      const both = [left, inner(expression.right)];
      return expression.kind === "and" ? graph.all(both) : graph.any(both);
    }
    case "comparison": {
      const operands = expression.operands.map(inner);
      return graph.all(
        expression.operators.map((operator, k) =>
          compare(graph, operator, operands[k], operands[k + 1]),
        ),
      );
    }
    case "in":
      return membership(unroller, expression, scope);
    case "if":
    case "match":
      return unrollChoice(unroller, expression, scope, inner, "unmatched");
    case "list":
      return graph.apply("list", expression.items.map(inner));
    default:
      throw new Error(`The type checker let a ${expression.kind} stand as a value.`);
  }
}

export function unroll(unroller: Unroller, expression: Expression, scope: Scope): Node {
  unroller.step(expression.span);
  const depth = unroller.cells.depth++;
  if (depth > LIMITS.depth)
    fail(
      "limit",
      `Functions and expressions nest more than ${LIMITS.depth} deep here.`,
      expression.span,
    );
  const node = byKind(unroller, expression, scope);
  unroller.cells.depth = depth;
  return node;
}

export function clauseOf(unroller: Unroller, expression: Expression, scope = EMPTY_SCOPE): Clause {
  return { node: unroll(unroller, expression, scope), span: expression.span };
}
