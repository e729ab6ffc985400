// What a name is: its declaration, its comment, and the values that it takes.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { type Span, textOf } from "../../base/diagnostics/source.js";
import { listed, roughCount } from "../../base/diagnostics/wording.js";
import { elementsOf } from "../../compiler/model/elements.js";
import { load } from "../../compiler/model/load.js";
import { type Range, rangeOfValue, unbounded } from "../../base/math/range.js";
import { flatten } from "../../compiler/model/stage-scopes.js";
import { collectSymbols, isLaterPart, type Named } from "../../compiler/model/symbols.js";
import { Typer } from "../../compiler/model/type-declarations.js";
import { partOf, valueOfElement } from "../../compiler/model/unroll-elements.js";
import { parameterOf } from "../../compiler/model/unroll-parameters.js";
import { declaredDomain } from "../../compiler/model/unroll-sets.js";
import { Unroller } from "../../compiler/model/unroller.js";
import type { Declaration } from "../../compiler/syntax/tree.js";
import { type Domain, shortNumber } from "../../base/values/domain.js";
import { distributions, formulas } from "./builtins.js";
import type { Entity, Names } from "./names.js";

const MOST_LINES = 6;
const MOST_CHARACTERS = 500;

export interface Hover {
  span: Span;
  code: string;
  /** Plain text. */
  paragraphs: string[];
}

/** The start of the declaration, moved to the margin. */
export function excerptOf({ places: [{ declaration }] }: Entity): string {
  const { span, kind } = declaration;
  const text = textOf(span);
  if (kind === "stage" || kind === "policy") return text.split("{")[0].trim();
  const margin = /[ \t]*$/.exec(span.source.text.slice(Math.max(0, span.start - 200), span.start))!;
  const lines = text.slice(0, MOST_CHARACTERS).split(/\r\n?|\n/);
  const shown = lines
    .slice(0, MOST_LINES)
    .map((line, k) => (k ? line.replace(margin[0], "") : line));
  return (
    shown.join("\n") + (lines.length > MOST_LINES || text.length > MOST_CHARACTERS ? " …" : "")
  );
}

export function descriptionOf({ kind, places }: Entity): string | undefined {
  if (kind === "index" || kind === "argument") return undefined;
  return places.find(({ declaration }) => declaration.description)?.declaration.description;
}

function describeSet(domain: Domain, noun: string): string {
  return `${roughCount(domain.size)} ${noun}${domain.size === 1 ? "" : "s"}: ${domain.describe()}`;
}

/** Interval analysis gives ends that enclose the values, but need not be reached. */
function describeRange(ranges: Range[]): string | undefined {
  const low = ranges.reduce((least, range) => Math.min(least, range.low), Infinity);
  const high = ranges.reduce((most, range) => Math.max(most, range.high), -Infinity);
  if (low === high) return `Its value is ${shortNumber(low)}.`;
  if (!(low < high) || (low === -Infinity && high === Infinity)) return undefined;
  const kind = ranges.every(({ whole }) => whole) ? "A whole number" : "A number";
  return `${kind} within ${shortNumber(low)}..${shortNumber(high)}.`;
}

function valuesOf(unroller: Unroller, symbol: Named): string | undefined {
  if (symbol.kind === "set")
    return `${describeSet(declaredDomain(unroller, symbol, symbol.span), "member")}.`;
  if ((symbol.kind === "let" && symbol.parameters) || isLaterPart(symbol as Declaration))
    return undefined;
  const elements = [...elementsOf(unroller, "indices" in symbol ? symbol.indices : [])];
  if (symbol.kind === "state" || symbol.kind === "action") {
    const domains = new Set(elements.map((element) => partOf(unroller, symbol, element).domain));
    if (symbol.within)
      return describeRange([...domains].map(({ low, high }) => ({ ...unbounded, low, high })));
    const noun = symbol.kind === "state" && symbol.grid ? "grid point" : "value";
    const sets = [...domains].map((domain) => describeSet(domain, noun));
    const each = symbol.indices.length > 0 ? `${roughCount(elements.length)} elements, with ` : "";
    return `${each}${listed(sets, "or")}.`;
  }
  const type = unroller.typer.typeOfSymbol(symbol);
  if (type.kind === "label") return `One of ${listed(type.labels, "and")}.`;
  if (type.kind === "boolean") return "True or false.";
  if (symbol.kind !== "param")
    return describeRange(
      elements.map((element) => valueOfElement(unroller, symbol, element, symbol.span).range),
    );
  const { node } = parameterOf(unroller, symbol, symbol.span);
  return describeRange([rangeOfValue(node.value as ArrayLike<number>)]);
}

/** Unrolls only what the name needs. A model with errors may have nothing to say. */
async function evaluated(names: Names, { name, places }: Entity): Promise<string | undefined> {
  const [{ stage }, another] = places;
  if (another) return undefined;
  try {
    const loaded = flatten(await load(names.root, names.files, names.sources.get(names.root)));
    const typer = new Typer(collectSymbols(loaded));
    typer.check(loaded.declarations);
    const symbol = typer.symbols.names.get(stage ? `${stage}.${name}` : name)!;
    return valuesOf(new Unroller(loaded, typer, [], false, false), symbol);
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) return undefined;
    throw thrown;
  }
}

const ROLES: Partial<Record<Entity["kind"], string>> = {
  label: "A label.",
  index: "An index.",
  argument: "An argument of this function.",
  stage: "",
  policy: "",
};

export async function hover(names: Names, offset: number): Promise<Hover | undefined> {
  const use = names.useAt(offset);
  if (!use) return undefined;
  const { span, entity } = use;
  if (!entity) {
    const builtin = [...formulas, ...distributions].find(({ name }) => name === use.text);
    return builtin && { span, code: builtin.usage, paragraphs: [builtin.meaning] };
  }
  const { source } = entity.places[0].span;
  const isDeclared = !(entity.kind in ROLES);
  const unit = isDeclared && entity.places.find((own) => own.declaration.unit)?.declaration.unit;
  const paragraphs = [
    descriptionOf(entity),
    unit && `Its unit is ${unit}.`,
    ROLES[entity.kind] ?? (await evaluated(names, entity)),
    source !== names.root && `From ${source.path.split(/[\\/]/).at(-1)}.`,
  ];
  return {
    span,
    code: excerptOf(entity),
    paragraphs: paragraphs.filter((text) => !!text) as string[],
  };
}
