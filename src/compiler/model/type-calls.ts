// Names, arguments and types of calls and distributions.
import { listed } from "../../base/diagnostics/wording.js";
import type { Expression, ExpressionOf } from "../syntax/tree.js";
import { AGGREGATES, DISTRIBUTIONS, formOf, FUNCTIONS, SPECIAL_FUNCTIONS } from "./builtins.js";
import { isContinuousFamily } from "../../base/math/operations.js";
import { adviceOnForeignCall, fixForArguments } from "./r-spellings.js";
import { unqualified } from "./stage-scopes.js";
import type { Symbols } from "./symbols.js";
import type { ExpressionTyper, Locals } from "./type-expressions.js";
import { ANY, BOOLEAN, NUMBER, type Type } from "./type.js";

export function isRest(
  probability: Expression,
  symbols: Symbols,
  locals: ReadonlyMap<string, unknown>,
): boolean {
  const isFree = !symbols.names.has("rest") && !locals.has("rest");
  return isFree && probability.kind === "name" && probability.name.text === "rest";
}

function checkInterpolation(
  typer: ExpressionTyper,
  [x, ...lists]: Expression[],
  locals: Locals,
): void {
  typer.number(x, locals);
  const lengths = lists.map((list) => {
    if (list.kind === "list" && list.items.length > 0)
      return list.items.map((item) => typer.number(item, locals)).length;
    typer.error(
      "arguments",
      "A list of numbers is needed here, as in `interpolate(x, [0, 5], [0, 1])`.",
      list.span,
    );
    return 0;
  });
  if (lengths[0] !== lengths[1] && !lengths.includes(0)) {
    typer.error(
      "arguments",
      `This list has ${lengths[1]} values, but the first has ${lengths[0]}.`,
      lists[1].span,
    );
  }
}

export function typeOfCall(
  typer: ExpressionTyper,
  call: ExpressionOf<"call">,
  locals: Locals,
  isDrawn = false,
): Type {
  const { name, rule, span } = call;
  const { text } = name;
  if (DISTRIBUTIONS.has(text)) return typer.misplacedDistribution(span);
  const symbol = typer.symbols.names.get(text);
  const own = symbol?.kind === "let" && symbol.parameters ? symbol : undefined;
  const exact = own?.parameters?.length ?? SPECIAL_FUNCTIONS.get(text);
  const arity = exact === undefined ? FUNCTIONS.get(text) : [exact, exact];
  if (!arity) {
    if (AGGREGATES.includes(text))
      return typer.error("arguments", `Write this as \`${text}(e for i in SET)\`.`, span);
    if (symbol)
      return typer.error(
        "type",
        `\`${unqualified(text)}\` is not a function. An index goes in square brackets, and a product needs \`*\`.`,
        name.span,
      );
    const advice = adviceOnForeignCall(call, isDrawn);
    if (advice) return typer.error("unknown-name", advice, name.span);
    const declared = [...typer.symbols.names.values()].filter(
      (d) => d.kind === "let" && d.parameters,
    );
    const builtin = [...FUNCTIONS.keys(), ...SPECIAL_FUNCTIONS.keys(), ...DISTRIBUTIONS.keys()];
    const what = isDrawn ? "a distribution" : "a function";
    return typer.unknownName(name, [...declared.map((d) => d.name.text), ...builtin], what);
  }
  if (rule)
    typer.error("arguments", "Only a continuous distribution takes a quadrature.", rule.span);
  const named = call.args.find((argument) => argument.name)?.name;
  if (named)
    return typer.error("arguments", "Only distributions take named arguments.", named.span);
  const args = call.args.map(({ value }) => value);
  if (args.length < arity[0] || args.length > arity[1]) {
    const count = `${arity[0]}${arity[1] > arity[0] ? " or more" : ""} argument${arity[1] === 1 ? "" : "s"}`;
    return typer.error(
      "arguments",
      `\`${unqualified(text)}\` takes ${count}, not ${args.length}.`,
      span,
    );
  }
  if (own) {
    // A function may well compare its argument with labels that one call does not pass.
    const opened = (type: Type): Type =>
      type.kind === "label" ? { ...type, closed: false } : type;
    return typer.typeOfFunction(
      own,
      args.map((arg) => opened(typer.type(arg, locals))),
      span,
    );
  }
  if (text === "interpolate") checkInterpolation(typer, args, locals);
  else if (text === "cdf" || text === "quantile") {
    if (typeOfDraw(typer, args[0], locals).kind === "label") {
      typer.error("type", `Labels have no order, so they have no \`${text}\`.`, args[0].span);
    }
    typer.number(args[1], locals);
  } else args.forEach((arg) => typer.number(arg, locals));
  return NUMBER;
}

function typeOfFamily(typer: ExpressionTyper, call: ExpressionOf<"call">, locals: Locals): Type {
  const { name, args, rule, span } = call;
  for (const { value } of args) typer.number(value, locals);
  const form = formOf(
    name.text,
    args.map((argument) => argument.name?.text),
  );
  if (!form) {
    const ways = DISTRIBUTIONS.get(name.text)!.map(
      ({ names }) =>
        `\`${name.text}(${names.length === 1 ? "…" : names.map((n) => `${n}: …`).join(", ")})\``,
    );
    const message = `Write this as ${listed([...new Set(ways)], "or")}.`;
    return typer.error("arguments", { message, fix: fixForArguments(call) }, span);
  }
  if (rule && !isContinuousFamily(form.op)) {
    typer.error("arguments", `\`${name.text}\` is discrete, so it needs no quadrature.`, rule.span);
  } else if (rule?.kind === "rounded") {
    if (typer.set(rule.set, locals).kind === "label")
      typer.error("type", "A draw can be rounded only to numbers.", rule.set.span);
  } else if (rule) typer.number(rule.count, locals);
  return form.op === "bernoulli" ? BOOLEAN : NUMBER;
}

/** The type of what is drawn from a distribution. */
export function typeOfDraw(typer: ExpressionTyper, distribution: Expression, locals: Locals): Type {
  switch (distribution.kind) {
    case "if":
    case "match":
      return typer.choice(distribution, locals, (branch) => typeOfDraw(typer, branch, locals));
    case "choice":
      return typer.set(distribution.set, locals);
    case "categorical": {
      const { entries } = distribution;
      return typer.oneOf(
        entries.map(({ key }) => key),
        (key, k) => {
          const inner = typer.clauses(entries[k].clauses, locals);
          if (!isRest(entries[k].value, typer.symbols, inner))
            typer.number(entries[k].value, inner);
          return typer.type(key, inner);
        },
      );
    }
    case "call":
      if (DISTRIBUTIONS.has(distribution.name.text))
        return typeOfFamily(typer, distribution, locals);
  }
  const type =
    distribution.kind === "call"
      ? typeOfCall(typer, distribution, locals, true)
      : typer.type(distribution, locals);
  if (type === ANY) return ANY;
  const message =
    "A distribution is needed here. Use `=` for a value that is certain, or `categorical {value: 1}` in one branch of several.";
  return typer.error("type", message, distribution.span);
}
