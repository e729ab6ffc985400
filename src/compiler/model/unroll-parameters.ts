// A parameter's values: as the model writes them, from a file, or set from outside.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Span } from "../../base/diagnostics/source.js";
import type { Selection } from "../../formats/table.js";
import { parseExpression } from "../syntax/parse.js";
import type { DeclarationOf, Expression } from "../syntax/tree.js";
import { type Domain, numberOf } from "../../base/values/domain.js";
import {
  anyNumber,
  applySetting,
  complaintAbout,
  elementCount,
  nameOfElement,
  type Parameter,
  refuseSetting,
  type Setting,
} from "../../base/values/parameter.js";
import { elementsOf, partFor } from "./elements.js";
import { indexColumns } from "./layouts.js";
import { LIMITS } from "./limits.js";
import type { ModelParameter } from "./model.js";
import type { Node } from "./node.js";
import { rangeOfValue } from "../../base/math/range.js";
import { domainOfType } from "./unroll-elements.js";
import { unroll } from "./unroll-expressions.js";
import { domainOf, labelDomain, requireMembers, smallDomainOf } from "./unroll-sets.js";
import { EMPTY_SCOPE, type Unroller } from "./unroller.js";

type Declared = DeclarationOf<"param">;

function withinOf(unroller: Unroller, symbol: Declared): Parameter["within"] {
  const { within } = symbol;
  if (!within) {
    const type = unroller.typer.typeOfSymbol(symbol);
    return type.kind === "label"
      ? labelDomain(unroller, unroller.labels)
      : (domainOfType(unroller, type) ?? anyNumber);
  }
  if (within.kind !== "range" || within.by || within.points)
    return requireMembers(domainOf(unroller, within, EMPTY_SCOPE), within);
  const [low, high] = [within.low, within.high].map((end) =>
    unroller.valueOf(unroll(unroller, end, EMPTY_SCOPE), "A bound", end.span),
  );
  return { low, high };
}

/** The code in one cell of a table; NaN where the cell is empty. */
export function cellCode(cells: Selection, row: number, column: string, domain?: Domain): number {
  if (domain?.kind === "boolean") return Number(cells.boolean(row, column));
  if (domain?.kind !== "label") return cells.number(row, column) ?? NaN;
  const text = cells.text(row, column);
  const code = domain.read(text);
  return !Number.isNaN(code) || text === ""
    ? code
    : cells.fail(row, `In column ${column}, ${domain.refusal(text)}`);
}

function readFromFile(
  unroller: Unroller,
  symbol: Declared,
  parameter: Parameter,
  values: Float64Array,
): void {
  const { name, indices, within } = parameter;
  const columns =
    indexColumns(symbol) ??
    fail(
      "arguments",
      "This index needs a name to find its column by: use a named set, or write `[age in …]`.",
      symbol.indices.find(({ name, set }) => !name && set.kind !== "named")!.set.span,
    );
  const cells = unroller.loaded.tables.get(symbol.from!.path)!.select([...columns, name]);
  const rowOf = new Int32Array(values.length).fill(-1);
  for (let row = 0; row < cells.rowCount; row++) {
    const code = cellCode(cells, row, name, "data" in within ? within : undefined);
    const offset = indices.reduce((sum, domain, k) => {
      const position = domain.position(cellCode(cells, row, columns[k], domain));
      if (position >= 0) return sum * domain.size + position;
      const text = cells.text(row, columns[k]);
      return cells.fail(
        row,
        text === ""
          ? `Column ${columns[k]} is empty.`
          : `In column ${columns[k]}, ${domain.refusal(text)}`,
      );
    }, 0);
    const element = (): string => `\`${nameOfElement(parameter, offset)}\``;
    if (rowOf[offset] >= 0)
      cells.fail(
        row,
        `${element()} is given twice: here and on line ${cells.line(rowOf[offset])}.`,
      );
    rowOf[offset] = row;
    if (Number.isNaN(code) && !symbol.from!.otherwise)
      cells.fail(row, `Column ${name} has no value for ${element()}.`);
    const complaint = !Number.isNaN(code) && complaintAbout(parameter, code);
    if (complaint) cells.fail(row, `For ${element()}, ${complaint}`);
    values[offset] = code;
  }
}

/** Text that is not a plain value may be a list, a table or, unless it is literal, a formula. */
function withExpressionRead(unroller: Unroller, { within }: Parameter, setting: Setting): Setting {
  const { value: text } = setting;
  if (
    typeof text !== "string" ||
    ("data" in within ? within.read(text) : numberOf(text)) >= -Infinity
  )
    return setting;
  if (setting.isLiteral && !/^[[{][^(]*$/.test(text)) return setting;
  const valueOf = (part: Expression): unknown => {
    if (part.kind === "list") return part.items.map(valueOf);
    if (part.kind === "table")
      return Object.fromEntries(
        part.entries.map(({ key, value }) => [valueOf(key), valueOf(value)]),
      );
    if (part.kind === "boolean") return part.value;
    if (setting.isLiteral)
      return part.kind === "name" ? part.name.text : text.slice(part.span.start, part.span.end);
    if (part.kind === "name") return part.name.text === "pi" ? Math.PI : part.name.text;
    try {
      unroller.typer.type(part, new Map());
      unroller.typer.report.close();
    } catch {
      refuseSetting(setting, `Cannot set \`${setting.name}\`: \`${text}\` is not a value.`);
    }
    return unroller.valueOf(unroll(unroller, part, EMPTY_SCOPE), "A setting", part.span);
  };
  const { expression, diagnostics } = parseExpression({ path: setting.name, text });
  return expression && diagnostics.length === 0
    ? { ...setting, value: valueOf(expression) }
    : setting;
}

function define(unroller: Unroller, symbol: Declared): ModelParameter {
  const { graph } = unroller;
  const name = symbol.name.text;
  const indices = symbol.indices.map(({ set }) => smallDomainOf(unroller, set, EMPTY_SCOPE));
  const parameter: Parameter = { name, indices, within: withinOf(unroller, symbol) };
  if (elementCount(indices) > LIMITS.parameterElements) {
    fail(
      "limit",
      `A parameter can have at most ${LIMITS.parameterElements.toLocaleString("en")} elements.`,
      symbol.name.span,
    );
  }
  const values = new Float64Array(elementCount(indices)).fill(NaN);
  if (symbol.from) readFromFile(unroller, symbol, parameter, values);
  for (const setting of unroller.settings.get(name) ?? []) {
    applySetting(
      parameter,
      withExpressionRead(unroller, parameter, setting),
      (offset, code) => (values[offset] = code),
    );
  }

  /** The defaults that follow other open parameters. */
  const following = new Map<number, Node>();
  const fill = (offset: number, node: Node, span: Span): void => {
    unroller.requireConstant(node, "A parameter", span);
    const complaint = complaintAbout(parameter, node.value as number);
    if (complaint)
      fail(
        "bad-value",
        `\`${nameOfElement(parameter, offset)}\` cannot have this value: ${complaint}`,
        span,
      );
    values[offset] = node.value as number;
    if (node.open) following.set(offset, node);
  };
  const written = symbol.value ?? symbol.from?.otherwise;
  if (!written) {
    const missing = values.findIndex(Number.isNaN);
    const message = `${symbol.from!.path.text} has no row for \`${nameOfElement(parameter, Math.max(0, missing))}\`. Add one, or give a default with \`else\`.`;
    if (missing >= 0) fail("missing", message, symbol.from!.path.span);
  } else if (
    written.kind !== "list" &&
    written.kind !== "table" &&
    symbol.indices.every((binder) => !binder.name)
  ) {
    const node = unroll(unroller, written, EMPTY_SCOPE);
    values.forEach((value, offset) => Number.isNaN(value) && fill(offset, node, written.span));
  } else {
    let offset = 0;
    for (const element of elementsOf(unroller, symbol.indices)) {
      const part = partFor(unroller, written, element);
      if (Number.isNaN(values[offset]))
        fill(offset, unroll(unroller, part, element.scope), part.span);
      offset++;
    }
  }

  const defaults =
    following.size === 0
      ? graph.constant(values, name)
      : graph.apply(
          "list",
          Array.from(values, (value, offset) => following.get(offset) ?? graph.constant(value)),
        );
  const { within } = parameter;
  const range =
    "data" in within ? rangeOfValue(within) : { ...within, whole: false, defined: true };
  const { keepOpen } = unroller;
  const isOpen = Array.isArray(keepOpen) ? keepOpen.includes(name) : keepOpen;
  const node = isOpen ? graph.parameter(name, defaults, range) : defaults;
  return { ...parameter, node, structural: false, description: symbol.description };
}

export function parameterOf(unroller: Unroller, symbol: Declared, use: Span): ModelParameter {
  return unroller.once(symbol.name.text, use, () => define(unroller, symbol));
}

export function lookUpParameter(
  unroller: Unroller,
  symbol: Declared,
  indices: Node[],
  span: Span,
): Node {
  const { graph } = unroller;
  const found = parameterOf(unroller, symbol, span);
  const isFolded = unroller.folded.includes(found.name);
  const parameter = isFolded ? { ...found, node: found.node.args[0] } : found;
  const offset = parameter.indices.reduce((sum, domain, k) => {
    const position = graph.apply("position", [graph.constant(domain), indices[k]], span);
    return graph.apply("add", [
      graph.apply("multiply", [sum, graph.constant(domain.size)]),
      position,
    ]);
  }, graph.constant(0));
  const element = graph.apply("element", [parameter.node, offset], span);
  if (element.op !== "constant" && indices.length === 0) element.name ??= parameter.name;
  return element;
}
