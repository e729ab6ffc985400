// What each element of a state, action, let, draw or next state stands for.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { type Span, textOf } from "../../base/diagnostics/source.js";
import type { Distribution } from "../../base/math/distribution.js";
import type * as Tree from "../syntax/tree.js";
import { booleans, type Domain } from "../../base/values/domain.js";
import { type Element, elementsOf, extended, nameOf, partFor, WHOLE } from "./elements.js";
import type { Clause, Part } from "./model.js";
import { fixedNumber, type Node } from "./node.js";
import { whereIs } from "./report.js";
import { type Stage, unqualified } from "./stage-scopes.js";
import { declarationsOf, type Named } from "./symbols.js";
import type { Type } from "./type.js";
import { argumentNamed, type RowCell, unrollDistribution } from "./unroll-distributions.js";
import { unroll } from "./unroll-expressions.js";
import { lookUpParameter, parameterOf } from "./unroll-parameters.js";
import { rangeOfPart, valueOfPart } from "./unroll-ranges.js";
import {
  domainOf,
  finerGrid,
  labelDomain,
  listedDomain,
  requireIncreasing,
  requireMembers,
  smallDomainOf,
} from "./unroll-sets.js";
import { unknownOf } from "./unroll-unknowns.js";
import type { Scope, Unroller } from "./unroller.js";

type Assignment = Tree.Target & Tree.Definition & { span: Span };

/** The element at these indices. An index that only the run knows picks among all it may name. */
function select(
  unroller: Unroller,
  binders: Tree.IndexBinder[],
  indices: Node[],
  span: Span,
  valueAt: (element: Element) => Node,
  from = WHOLE,
): Node {
  const { graph } = unroller;
  const depth = from.indices.length;
  if (depth === binders.length) return valueAt(from);
  const domain = smallDomainOf(unroller, binders[depth].set, from.scope);
  const at = (position: number): Node =>
    select(
      unroller,
      binders,
      indices,
      span,
      valueAt,
      extended(unroller, from, binders[depth], domain, position),
    );
  const position = graph.apply("position", [graph.constant(domain), indices[depth]], span);
  const known = fixedNumber(position);
  if (known !== undefined) return known >= 0 ? at(known) : position;
  const options = Array.from({ length: domain.size }, (_, k) => at(k));
  return graph.apply("element", [graph.apply("list", options), position], span);
}

/** The commonest slip of a beginner is `action a in 0..n`, with `n` a state. */
function refuseVaryingRange(
  unroller: Unroller,
  { name, set }: Tree.DeclarationOf<"state" | "action">,
  { scope }: Element,
): void {
  if (set.kind !== "range") return;
  for (const [end, operator] of [
    [set.low, ">="],
    [set.high, "<="],
  ] as const) {
    const advice = ` Declare the widest set, and add \`require ${textOf(name.span)} ${operator} ${textOf(end.span)}\`. For any number between the ends, write \`within\` in place of \`in\`.`;
    unroller.requireConstant(unroll(unroller, end, scope), "A bound of a set", end.span, advice);
  }
}

function listedSetOf(
  unroller: Unroller,
  symbol: Tree.DeclarationOf<"state" | "action">,
  element: Element,
): Domain {
  if (symbol.kind === "action") refuseVaryingRange(unroller, symbol, element);
  const domain = requireMembers(domainOf(unroller, symbol.set, element.scope), symbol.set);
  if (symbol.kind === "state" && symbol.grid)
    requireIncreasing(domain, "The points of a grid", symbol.set);
  return unroller.finer.includes(symbol.name.span) ? finerGrid(unroller, domain) : domain;
}

export function partOf(
  unroller: Unroller,
  symbol: Tree.DeclarationOf<"state" | "action">,
  element: Element,
  use = symbol.span,
): Part {
  const name = nameOf(symbol.name.text, element);
  return unroller.once(name, use, () => {
    const { kind: role, description, within } = symbol;
    const values = within
      ? rangeOfPart(unroller, symbol, element.scope, name)
      : { domain: listedSetOf(unroller, symbol, element) };
    return {
      ...unroller.graph.declare({
        role,
        name: unqualified(name),
        span: symbol.name.span,
        unseen: symbol.kind === "state" && symbol.hidden,
      }),
      key: name,
      ...values,
      grid: within ?? (symbol.kind === "state" && symbol.grid),
      within,
      description,
    } as Part;
  });
}

/** The set that names the labels or booleans of a type. */
export function domainOfType(unroller: Unroller, type: Type): Domain | undefined {
  if (type.kind === "label") return labelDomain(unroller, type.labels);
  return type.kind === "boolean" ? booleans : undefined;
}

/** A multinomial is a chain of binomials, and a Dirichlet one of betas, each over what the cells before it have left. */
function rowCell(
  unroller: Unroller,
  binders: Tree.IndexBinder[],
  element: Element,
  cellAt: (element: Element) => Node,
): RowCell {
  return (call) => {
    const { graph } = unroller;
    const row = [
      ...elementsOf(unroller, binders, { ...element, indices: element.indices.slice(0, -1) }),
    ];
    const { position } = element.indices[element.indices.length - 1];
    const along = (name: string): Node[] =>
      row.map(({ scope }) => unroll(unroller, argumentNamed(call, name), scope));
    const isDirichlet = call.name.text === "dirichlet";
    const sizes = isDirichlet ? [graph.constant(1)] : along("size");
    const weights = along(isDirichlet ? "alpha" : "prob");
    if (sizes.some((size) => size !== sizes[0])) {
      fail(
        "arguments",
        "The size of a multinomial cannot depend on its last index.",
        argumentNamed(call, "size").span,
      );
    }
    const sumFrom = (first: number): Node =>
      weights.slice(first).reduceRight((a, b) => graph.apply("add", [b, a]), graph.constant(0));
    const left = row
      .slice(0, position)
      .reduce((size, earlier) => graph.apply("subtract", [size, cellAt(earlier)]), sizes[0]);
    return isDirichlet
      ? graph.apply("dirichlet", [left, weights[position], sumFrom(position + 1)], call.span)
      : graph.apply(
          "multinomial",
          [left, weights[position], sumFrom(position), sumFrom(0)],
          call.span,
        );
  };
}

/** The value that `= …` or `~ …` gives one element. `prefix` tells a next state's draw from its start's. */
export function defined(
  unroller: Unroller,
  definition: Assignment,
  element: Element,
  prefix: string,
  use: Span,
): Node {
  const { graph, typer } = unroller;
  const name = prefix + nameOf(definition.name.text, element);
  return unroller.once(name, use, () => {
    if (!definition.drawn)
      return unroll(unroller, partFor(unroller, definition.value, element), element.scope);
    const cellAt = (other: Element): Node => defined(unroller, definition, other, prefix, use);
    const cell =
      element.indices.length > 0
        ? rowCell(unroller, definition.indices, element, cellAt)
        : undefined;
    const distribution = unrollDistribution(unroller, definition.value, element.scope, cell);
    const symbol = typer.symbols.names.get(definition.name.text)!;
    const domain = domainOfType(unroller, typer.typeOfSymbol(symbol));
    const role = symbol.kind === "unknown" ? "unknown" : "draw";
    return graph.draw(
      graph.declare({
        role,
        name: unqualified(name),
        domain,
        span: definition.value.span,
        stage: unroller.loaded.owners.get(definition)?.name,
      }),
      distribution,
    );
  });
}

/** The values of a discrete draw, where they are the same in every state. */
export function possibleValues(unroller: Unroller, draw: Node): Domain | undefined {
  const [distribution] = draw.args;
  if (draw.variable?.domain || !distribution) return draw.variable?.domain;
  if (distribution.op !== "categorical" && distribution.op !== "choice") return undefined;
  const values = (distribution.value as Distribution | undefined)?.outcomes().values;
  return values?.every(Number.isFinite)
    ? listedDomain(unroller, "number", [...new Set(values)])
    : undefined;
}

export function valueOfElement(
  unroller: Unroller,
  symbol: Named,
  element: Element,
  use: Span,
): Node {
  const { graph } = unroller;
  switch (symbol.kind) {
    case "state":
    case "action":
      return valueOfPart(graph, partOf(unroller, symbol, element, use));
    case "unknown":
      return unknownOf(unroller, symbol, element, use).node;
    case "random":
    case "observe":
      return defined(unroller, symbol, element, "", use);
    case "let":
    case "reward": {
      if (symbol.kind === "reward" && symbol.atEnd) return graph.constant(0);
      const node = defined(unroller, { indices: [], ...symbol, drawn: false }, element, "", use);
      if (node.op !== "constant") node.name ??= unqualified(nameOf(symbol.name.text, element));
      return node;
    }
    default:
      return graph.constant(0);
  }
}

export function lookUp(unroller: Unroller, symbol: Named, indices: Node[], span: Span): Node {
  if (symbol.kind === "param") return lookUpParameter(unroller, symbol, indices, span);
  const binders = "indices" in symbol ? symbol.indices : [];
  return select(unroller, binders, indices, span, (element) =>
    valueOfElement(unroller, symbol, element, span),
  );
}

/** Which assignment gives each element of a state or action its value, by the element's name. */
export function assignedElements(
  unroller: Unroller,
  assignments: Assignment[],
  what: string,
): Map<string, [Assignment, Element]> {
  const assigned = new Map<string, [Assignment, Element]>();
  for (const assignment of assignments) {
    const { text, span } = assignment.name;
    const symbol = unroller.typer.symbols.names.get(text) as Tree.Target;
    const declared = new Set(
      [...elementsOf(unroller, symbol.indices)].map((element) => nameOf(text, element)),
    );
    for (const element of elementsOf(unroller, assignment.indices)) {
      const name = nameOf(text, element);
      const [earlier] = assigned.get(name) ?? [];
      if (earlier)
        fail(
          "duplicate",
          `\`${name}\` already has ${what}, on ${whereIs(earlier.span, span)}.`,
          span,
        );
      if (!declared.has(name)) fail("unknown-name", `There is no \`${name}\`.`, span);
      assigned.set(name, [assignment, element]);
    }
  }
  return assigned;
}

/** The transition of one element of a top-level state, as written. A stage may leave it as it is. */
export function nextOf(
  unroller: Unroller,
  symbol: Named,
  part: Part,
  use: Span,
  stage?: Stage,
): Clause {
  const { loaded, graph } = unroller;
  const { text, span } = symbol.name;
  const prefix = stage ? `${stage.name}: next ` : "next ";
  const written = (): Assignment[] =>
    declarationsOf(loaded, "next").filter(
      (next) => next.name.text === text && loaded.owners.get(next) === stage,
    );
  const found = unroller
    .once(
      text,
      use,
      () => assignedElements(unroller, written(), "a `next`"),
      `every ${prefix}${text}`,
    )
    .get(part.key);
  if (found)
    return { node: defined(unroller, found[0], found[1], prefix, use), span: found[0].value.span };
  if (!stage)
    fail(
      "missing",
      `The state \`${part.name}\` has no \`next\`. If it never changes, write \`next ${text} = ${text}\`.`,
      span,
    );
  return { node: graph.variable(part), span };
}

export function lookUpNext(
  unroller: Unroller,
  reference: Tree.ExpressionOf<"next">,
  indices: Node[],
): Node {
  const { graph, loaded } = unroller;
  const { name, span } = reference;
  const symbol = unroller.typer.symbols.names.get(name.text) as Tree.DeclarationOf<"state">;
  const stage = loaded.owners.get(reference);
  if (loaded.stages.length > 0 && (!stage || loaded.owners.has(symbol))) {
    fail(
      "stage",
      "With stages, `next` can be read only inside a stage, and only of a state at the top level.",
      span,
    );
  }
  return select(unroller, symbol.indices, indices, span, (element) => {
    const part = partOf(unroller, symbol, element, span);
    const { node } = nextOf(unroller, symbol, part, span, stage);
    if (!part.grid) return node;
    return graph.apply("min", [
      graph.apply("max", [node, graph.constant(part.domain.low)]),
      graph.constant(part.domain.high),
    ]);
  });
}

/** What a reference to a variable can be, where that is a finite set. */
export function membersOfVariable(
  unroller: Unroller,
  reference: Tree.ExpressionOf<"name" | "index" | "next">,
  node: Node,
  scope: Scope,
): Domain | undefined {
  const symbol = unroller.typer.symbols.names.get(reference.name.text);
  if (symbol?.kind === "param") {
    const { within } = parameterOf(unroller, symbol, reference.span);
    return symbol.within && "data" in within ? within : undefined;
  }
  if (symbol?.kind === "random" || symbol?.kind === "unknown")
    return node.variable ? possibleValues(unroller, unroller.priors.get(node) ?? node) : undefined;
  if (symbol?.kind !== "state" && symbol?.kind !== "action") return undefined;
  const indices =
    reference.kind === "name"
      ? []
      : reference.indices.map((index) => unroll(unroller, index, scope));
  const { variable } = lookUp(unroller, symbol, indices, reference.span);
  return variable?.grid ? undefined : variable?.domain;
}
