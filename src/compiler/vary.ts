// Reads `--vary`: a parameter or an unknown, and the values that it may take.
import { DiagnosticError, fail } from "../base/diagnostics/diagnostic.js";
import { option, optionName } from "../base/diagnostics/spelling.js";
import { listed, suggestion } from "../base/diagnostics/wording.js";
import { allUnknowns } from "./model/model.js";
import { flatten } from "./model/stage-scopes.js";
import { collectSymbols } from "./model/symbols.js";
import { Typer } from "./model/type-declarations.js";
import { unroll } from "./model/unroll-expressions.js";
import { requireMembers, smallDomainOf } from "./model/unroll-sets.js";
import { EMPTY_SCOPE, Unroller } from "./model/unroller.js";
import { parseSet } from "./syntax/parse.js";
import { Domain, elementName, shortNumber, splitName, type Value } from "../base/values/domain.js";
import {
  applySetting,
  nameOfElement,
  type Parameter,
  readValue,
  type Setting,
} from "../base/values/parameter.js";
import type { Compiled } from "./pipeline.js";

export interface Interval {
  low: number;
  high: number;
}

/** The members of a set, or the ends of a bare `a..b`, which each command reads in its own way. */
export type Extent = Value[] | Interval;

export interface Varied {
  /** As a setting names it: `stay`, `rate[open]`, or `rate` for all its elements at once. */
  name: string;
  parameter: Parameter;
  isUnknown: boolean;
  /** Without a set, all that the model allows; those ends may be infinite. */
  extent: Extent;
}

/** A parameter, an element of one, or an unknown, with its name spelt as the model does. */
export function settable({ model }: Compiled, written: string): Omit<Varied, "extent"> {
  const { name, indices } = splitName(written);
  const parameter = model.parameters.find((other) => other.name === name);
  if (parameter && indices.length === 0) return { name, parameter, isUnknown: false };
  if (parameter) {
    let element = "";
    const anything = { ...parameter, within: { low: 0, high: 0 } };
    applySetting(anything, { name: written, value: 0 }, (offset) => {
      element = nameOfElement(parameter, offset);
    });
    return { name: element, parameter, isUnknown: false };
  }
  const wanted = elementName(name, indices);
  const unknown = allUnknowns(model).find(({ parameter: own }) =>
    [own.name, splitName(own.name).name].includes(wanted),
  );
  if (unknown) return { name: wanted, parameter: unknown.parameter, isUnknown: true };
  const names = [...model.parameters, ...allUnknowns(model).map((other) => other.parameter)].map(
    (other) => other.name,
  );
  const hint = suggestion(name, names) || (names.length > 0 ? ` It has ${listed(names)}.` : "");
  return fail("usage", `The model has no parameter or unknown \`${wanted}\`.${hint}`);
}

function membersOf(domain: Domain): Value[] {
  return Array.from(domain.values, (code) => domain.show(code));
}

/** A set as the language writes it, which may use the model's sets and parameters; or one value. */
export function extentOf({ loaded }: Compiled, settings: Setting[], text: string): Extent {
  const parsed = (written: string): ReturnType<typeof parseSet> =>
    parseSet({ path: optionName("vary"), text: written });
  const [asSet, asMember] = [parsed(text), parsed(`{${text}}`)];
  const { set } = [asSet, asMember].find(({ diagnostics }) => diagnostics.length === 0) ?? {};
  if (!set) fail("usage", "Write a set, such as 0..1 by 0.1, 0..1 points 11 or {0.2, 0.5}.");
  const name = { text: optionName("vary"), span: set.span };
  const flat = flatten({
    ...loaded,
    declarations: [...loaded.declarations, { kind: "set", name, set, span: set.span }],
  });
  const typer = new Typer(collectSymbols(flat));
  typer.check(flat.declarations);
  const unroller = new Unroller(flat, typer, settings, false, true);
  if (set.kind !== "range" || set.by || set.points)
    return membersOf(requireMembers(smallDomainOf(unroller, set, EMPTY_SCOPE), set));
  const [low, high] = [set.low, set.high].map((end) =>
    unroller.valueOf(unroll(unroller, end, EMPTY_SCOPE), "An end of a range", end.span),
  );
  if (low > high)
    fail("usage", `Write the lower end first: ${[high, low].map(shortNumber).join("..")}.`);
  return { low, high };
}

/** Calls `read` with the two sides of `name=SET`. Whatever is wrong with them is a wrong call. */
export function readingVary<T>(text: string, read: (name: string, set?: string) => T): T {
  const [, name, set] = /^((?:\[[^\]]*\]|[^=])*)(?:=(.*))?$/s.exec(text)!;
  try {
    return read(name.trim(), set);
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError)) throw thrown;
    return fail("usage", `In ${option("vary", text)}: ${thrown.diagnostics[0].message}`);
  }
}

/** Reads `a=0..1 by 0.1`, `a={1, 2}`, `a=0..1` or `a`. Members and ends are ones that it may have. */
export function readVary(
  compiled: Compiled,
  settings: Setting[],
  text: string,
  checksNumbers = true,
): Varied {
  return readingVary(text, (written, set) => {
    const target = settable(compiled, written);
    const { within } = target.parameter;
    if (set === undefined)
      return { ...target, extent: within instanceof Domain ? membersOf(within) : within };
    const extent = extentOf(compiled, settings, set);
    const checked = (value: Value): Value => {
      if (!checksNumbers && typeof value === "number") return value;
      const code = readValue(target.parameter, { name: target.name, value }, value);
      return within instanceof Domain ? within.show(code) : code;
    };
    if (Array.isArray(extent)) return { ...target, extent: extent.map(checked) };
    if (!(within instanceof Domain)) {
      [extent.low, extent.high].forEach(checked);
      return { ...target, extent };
    }
    const isInside = (value: Value): boolean =>
      typeof value === "number" && extent.low <= value && value <= extent.high;
    const members = membersOf(within).filter(isInside);
    return members.length > 0
      ? { ...target, extent: members }
      : fail("usage", `No member of ${within.describe()} lies in that range.`);
  });
}
