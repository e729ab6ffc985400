import { fail } from "../../base/diagnostics/diagnostic.js";
import { near } from "../../base/math/scalar.js";
import type { Expression, ExpressionOf, Rule } from "../syntax/tree.js";
import { formOf } from "./builtins.js";
import { LIMITS } from "./limits.js";
import type { Node } from "./node.js";
import { isRest } from "./type-calls.js";
import { unroll, unrollChoice } from "./unroll-expressions.js";
import { forEachBinding, requireIncreasing, requireMembers, smallDomainOf } from "./unroll-sets.js";
import type { Scope, Unroller } from "./unroller.js";

/** Makes the distribution of one cell of a multinomial or a Dirichlet, which needs the other cells of its row. */
export type RowCell = (call: ExpressionOf<"call">) => Node;

const IN_ROWS: Record<string, string | undefined> = {
  multinomial:
    "A multinomial draws along the last index of its declaration, as in `random moved[j in Class] ~ multinomial(size: n, prob: p[j])`.",
  dirichlet:
    "A Dirichlet draws along the last index of its declaration, as in `unknown chance[j in Class] ~ dirichlet(alpha: 1)`.",
};

export function argumentNamed({ args }: ExpressionOf<"call">, name: string): Expression {
  return (args.find((argument) => argument.name?.text === name) ?? args[0]).value;
}

function categorical(
  unroller: Unroller,
  { entries, span }: ExpressionOf<"categorical">,
  scope: Scope,
): Node {
  const { graph } = unroller;
  const zero = graph.constant(0);
  const values: Node[] = [];
  const probabilities: Node[] = [];
  let rest = -1;
  for (const { key, value, clauses } of entries) {
    forEachBinding(unroller, clauses, scope, (inner, guard) => {
      if (isRest(value, unroller.typer.symbols, inner)) {
        if (rest >= 0 || guard.value === undefined)
          fail("arguments", "Exactly one outcome can take the `rest`.", value.span);
        rest = probabilities.push(zero) - 1;
      } else {
        const probability = graph.apply("if", [guard, unroll(unroller, value, inner), zero]);
        if (probability === zero) return;
        probabilities.push(probability);
      }
      values.push(unroll(unroller, key, inner));
    });
  }
  const lists = [values, probabilities].map((items) => graph.apply("list", items));
  return graph.apply("categorical", [...lists, graph.constant(rest)], span);
}

export function finerCount(kind: "nodes" | "quantiles", count: number): number {
  return Math.min(2 * count + 1, LIMITS[kind]);
}

function withRule(unroller: Unroller, distribution: Node, rule: Rule, scope: Scope): Node {
  const { graph } = unroller;
  if (rule.kind === "rounded") {
    const set = requireMembers(smallDomainOf(unroller, rule.set, scope), rule.set);
    requireIncreasing(set, "The values that a draw is rounded to", rule.set);
    return graph.apply("rounded", [distribution, graph.constant(set)], rule.span);
  }
  const count = unroller.valueOf(
    unroll(unroller, rule.count, scope),
    `The number of ${rule.kind}`,
    rule.count.span,
  );
  if (!(near(count, Math.round(count)) && count >= 1 && count <= LIMITS[rule.kind])) {
    fail(
      "bad-value",
      `The number of ${rule.kind} must be a whole number from 1 to ${LIMITS[rule.kind]}, not ${count}.`,
      rule.count.span,
    );
  }
  const used = unroller.finer.includes(rule.span)
    ? finerCount(rule.kind, Math.round(count))
    : Math.round(count);
  return graph.apply(rule.kind, [distribution, graph.constant(used)], rule.span);
}

export function unrollDistribution(
  unroller: Unroller,
  expression: Expression,
  scope: Scope,
  cell?: RowCell,
): Node {
  const { graph } = unroller;
  if (expression.kind === "if" || expression.kind === "match") {
    const branch = (part: Expression): Node => unrollDistribution(unroller, part, scope, cell);
    return unrollChoice(unroller, expression, scope, branch, "unchosen");
  }
  if (expression.kind === "categorical") return categorical(unroller, expression, scope);
  if (expression.kind === "choice") {
    const set = requireMembers(smallDomainOf(unroller, expression.set, scope), expression.set);
    return graph.apply("choice", [graph.constant(set)], expression.span);
  }
  const call = expression as ExpressionOf<"call">;
  const { op, names } = formOf(
    call.name.text,
    call.args.map(({ name }) => name?.text),
  )!;
  if (IN_ROWS[op] && !cell) fail("arguments", IN_ROWS[op], call.span);
  const distribution = IN_ROWS[op]
    ? cell!(call)
    : graph.apply(
        op,
        names.map((name) => unroll(unroller, argumentNamed(call, name), scope)),
        call.span,
      );
  return call.rule ? withRule(unroller, distribution, call.rule, scope) : distribution;
}
