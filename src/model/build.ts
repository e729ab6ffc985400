// Puts the checked model together from its declarations.
import { fail } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";
import { listed, quoted, suggestion } from "../diagnostics/wording.js";
import type * as Tree from "../syntax/tree.js";
import { splitName } from "../values/domain.js";
import { DISCOUNT_RULE, HORIZON_RULE, isDiscount, isHorizon } from "../values/criterion.js";
import { refuseSetting, type Setting } from "../values/parameter.js";
import { checkDependencies } from "./dependencies.js";
import { type Element, elementsOf, WHOLE } from "./elements.js";
import type { Loaded } from "./load.js";
import {
  type Clause,
  type Model,
  nodesOf,
  type Objective,
  type Part,
  type Policy,
  type Reward,
} from "./model.js";
import { type Node, readsOf } from "./node.js";
import { Report, whereIs } from "./report.js";
import { collectSymbols, declarationsOf, type Named } from "./symbols.js";
import { Typer } from "./type-declarations.js";
import {
  assignedElements,
  defined,
  fixedValueOf,
  nextOf,
  partOf,
  unknownOf,
  valueOfElement,
} from "./unroll-elements.js";
import { unroll } from "./unroll-expressions.js";
import { parameterOf } from "./unroll-parameters.js";
import { declaredDomain } from "./unroll-sets.js";
import { EMPTY_SCOPE, Unroller } from "./unroller.js";

export interface BuildOptions {
  settings?: Setting[];
  /** Whether parameters stay arguments of the compiled model, instead of being folded into it. */
  keepOpen?: boolean;
}

function atMostOne<T extends { span: Span }>(declarations: T[], what: string): T | undefined {
  const [first, second] = declarations;
  if (second)
    fail(
      "duplicate",
      `There is already ${what}, on ${whereIs(first.span, second.span)}.`,
      second.span,
    );
  return first;
}

function clauseOf(unroller: Unroller, expression: Tree.Expression): Clause {
  return { node: unroll(unroller, expression, EMPTY_SCOPE), span: expression.span };
}

/** One clause for each part, from the assignments of `start` or of a policy. */
function assigned(
  unroller: Unroller,
  parts: Part[],
  lines: Tree.Assignment[],
  owner: string,
  span: Span,
): Clause[] {
  const elements = assignedElements(unroller, lines, "a value");
  const missing = parts.filter(({ name }) => !elements.has(name)).map(({ name }) => quoted(name));
  if (missing.length > 0)
    fail("missing", `\`${owner}\` gives no value for ${listed(missing)}.`, span);
  return parts.map(({ name }) => {
    const [line, element] = elements.get(name)!;
    return {
      node: defined(unroller, line, element, `${owner} `, line.span),
      span: line.value.span,
    };
  });
}

/** A part may be given in terms of other parts: puts their values in its place. */
function resolved({ graph }: Unroller, parts: Part[], clauses: Clause[]): Clause[] {
  const variables = parts.map((part) => graph.variable(part));
  const own = readsOf(variables);
  let nodes = nodesOf(clauses);
  for (let left = Infinity; ;) {
    const pending = nodes.filter((node) => node.reads & own);
    if (pending.length === 0) return clauses.map(({ span }, k) => ({ node: nodes[k], span }));
    if (pending.length === left) {
      const k = nodes.indexOf(pending[0]);
      fail(
        "circular",
        `The value given for \`${parts[k].name}\` depends on a value that is not yet settled.`,
        clauses[k].span,
      );
    }
    left = pending.length;
    const settled = nodes.flatMap((node, k): [Node, Node][] =>
      node.reads & own ? [] : [[variables[k], node]],
    );
    nodes = graph.substitute(nodes, new Map(settled));
  }
}

function policyOf(
  unroller: Unroller,
  actions: Part[],
  { name, lines }: Tree.DeclarationOf<"policy">,
): Policy {
  const namesakes = declarationsOf(unroller.loaded, "policy").filter(
    (other) => other.name.text === name.text,
  );
  atMostOne(namesakes, `a policy \`${name.text}\``);
  if (name.text === "optimal")
    fail(
      "duplicate",
      "`optimal` is the policy that solving finds. Give this one another name.",
      name.span,
    );
  const staged = lines.find(({ stage }) => stage);
  if (staged) fail("not-supported", "Stages are not supported yet.", staged.span);
  const clauses = assigned(unroller, actions, lines, `policy ${name.text}`, name.span);
  return { name: name.text, span: name.span, actions: resolved(unroller, actions, clauses) };
}

function rewardOf(unroller: Unroller, symbol: Tree.DeclarationOf<"reward" | "terminal">): Reward {
  const name = symbol.name.text;
  const terminals = declarationsOf(unroller.loaded, "terminal").filter(
    (other) => other.name.text === name,
  );
  const terminal = atMostOne(terminals, `a \`terminal ${name}\``);
  const step = {
    node: valueOfElement(unroller, symbol, WHOLE, symbol.span),
    span: symbol.value.span,
  };
  return {
    name,
    step: symbol.kind === "reward" ? step : undefined,
    terminal: terminal && clauseOf(unroller, terminal.value),
  };
}

function objectiveOf(unroller: Unroller, rewards: Reward[]): Objective | undefined {
  const declaration = atMostOne(declarationsOf(unroller.loaded, "objective"), "an objective");
  if (!declaration) return undefined;
  const { direction, criterion, span } = declaration;
  const setting = (
    written: Tree.Expression | undefined,
    what: string,
    absent: number,
    valid: (x: number) => boolean,
    rule: string,
  ): Node => {
    if (!written) return unroller.graph.constant(absent);
    if (criterion.kind === "average")
      fail(
        "arguments",
        `A long-run average has no ${what}. Use \`total\`, or leave it out.`,
        written.span,
      );
    const { node } = clauseOf(unroller, written);
    unroller.requireConstant(node, `The ${what}`, written.span);
    return valid(node.value as number)
      ? node
      : fail("bad-value", `The ${what} is ${node.value}, but it must be ${rule}.`, written.span);
  };
  return {
    direction,
    criterion: criterion.kind,
    reward: rewards.findIndex(({ name }) => name === criterion.reward.text),
    discount: setting(criterion.discount, "discount", 1, isDiscount, DISCOUNT_RULE),
    horizon: setting(criterion.horizon, "horizon", Infinity, isHorizon, HORIZON_RULE),
    span,
  };
}

function checkSettings({ typer, settings }: Unroller): void {
  const settable = [...typer.symbols.names.values()].filter(
    ({ kind }) => kind === "param" || kind === "unknown",
  );
  const names = settable.map(({ name }) => name.text);
  for (const setting of settings) {
    const { name } = splitName(setting.name);
    if (names.includes(name)) continue;
    const hint = suggestion(name, names) || (names.length > 0 ? ` It has ${listed(names)}.` : "");
    refuseSetting(setting, `The model has no parameter or unknown \`${name}\`.${hint}`);
  }
}

export function buildModel(
  loaded: Loaded,
  path: string,
  { settings = [], keepOpen = false }: BuildOptions = {},
): Model {
  const typer = new Typer(collectSymbols(loaded));
  typer.check(loaded.declarations);
  const unroller = new Unroller(loaded, typer, settings, keepOpen);
  checkSettings(unroller);

  const report = new Report();
  const each = <From, To>(items: From[], make: (item: From) => To | To[]): To[] =>
    items.flatMap((item) => report.attempt(() => make(item)) ?? []);
  const eachElement = <From extends Tree.Target, To>(
    symbols: From[],
    make: (symbol: From, element: Element) => To,
  ): To[] =>
    each(symbols, (symbol) =>
      Array.from(elementsOf(unroller, symbol.indices), (element) => make(symbol, element)),
    );
  const all = <Kind extends Tree.Declaration["kind"]>(kind: Kind): Tree.DeclarationOf<Kind>[] =>
    declarationsOf(loaded, kind);
  const conditions = (kind: "states" | "require" | "stop"): Clause[] =>
    each(all(kind), ({ condition }) => clauseOf(unroller, condition));

  each(all("set"), (symbol) => declaredDomain(unroller, symbol, symbol.span));
  const parameters = each(all("param"), (symbol) => parameterOf(unroller, symbol, symbol.span));
  const states = eachElement(all("state"), (symbol, element) => partOf(unroller, symbol, element));
  const actions = eachElement(all("action"), (symbol, element) =>
    partOf(unroller, symbol, element),
  );
  report.close();

  const unknowns = eachElement(all("unknown"), (symbol, element) =>
    unknownOf(unroller, symbol, element),
  );
  for (const setting of settings.filter(
    ({ name }) => typer.symbols.names.get(splitName(name).name)?.kind === "unknown",
  )) {
    report.close();
    if (unknowns.every(({ parameter }) => fixedValueOf(parameter, [setting]) === undefined))
      refuseSetting(setting, `There is no \`${setting.name}\`.`);
  }
  const values = loaded.declarations.filter(
    (d) => d.kind === "random" || (d.kind === "let" && !d.parameters),
  );
  eachElement(values as (Named & Tree.Target)[], (symbol, element) =>
    valueOfElement(unroller, symbol, element, symbol.span),
  );
  const next = each(states, ({ name, span }) =>
    nextOf(unroller, typer.symbols.names.get(splitName(name).name)!, name, span),
  );
  const named = [...typer.symbols.names.values()];
  const rewards = each(
    named.filter((d) => d.kind === "reward" || d.kind === "terminal"),
    (symbol) => rewardOf(unroller, symbol),
  );
  const starts = all("start");
  const start = report.attempt(() => {
    const lines = starts.flatMap(({ assignments }) => assignments);
    return (
      starts[0] &&
      resolved(unroller, states, assigned(unroller, states, lines, "start", starts[0].span))
    );
  });
  const model: Model = {
    path,
    description: loaded.description,
    graph: unroller.graph,
    labels: unroller.labels,
    parameters,
    states,
    actions,
    time: unroller.time,
    unknowns,
    learning:
      report.attempt(() => atMostOne(all("learning"), "a `learning` line"))?.mode ?? "active",
    next,
    start,
    existence: conditions("states"),
    requirements: conditions("require"),
    stops: conditions("stop"),
    rewards,
    policies: each(all("policy"), (policy) => policyOf(unroller, actions, policy)),
    objective: report.attempt(() => objectiveOf(unroller, rewards)),
  };
  report.close();
  for (const parameter of parameters)
    parameter.structural = unroller.structural.has(parameter.name);
  checkDependencies(model, unroller.timeUse);
  return model;
}
