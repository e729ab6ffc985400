import { type Diagnostic, DiagnosticError } from "../diagnostics/diagnostic.js";
import { atMost } from "../math/scalar.js";
import { type Domain, elementName, numberOf, shortNumber, splitName } from "./domain.js";

export interface Parameter {
  name: string;
  indices: Domain[];
  /** Its members, or a real interval. */
  within: Domain | { low: number; high: number };
}

/** A value given from outside, for a whole parameter or for one element such as `rate[open]`. */
export interface Setting {
  name: string;
  /** One value, or nested lists and objects as in the language. */
  value: unknown;
  /** Whether text is a value as it stands, as in a cell, where `1-2` and `(20)` are not formulas. */
  isLiteral?: boolean;
  /** Where a file gave it; a fault in any other setting is a wrong call. */
  place?: Diagnostic["place"];
}

/** In their order, under the name of the whole parameter. */
export function settingsByName(settings: Setting[]): Map<string, Setting[]> {
  const groups = new Map<string, Setting[]>();
  for (const setting of settings) {
    const key = splitName(setting.name).name;
    if (!groups.get(key)?.push(setting)) groups.set(key, [setting]);
  }
  return groups;
}

export function refuseSetting({ place }: Setting, message: string): never {
  throw new DiagnosticError([
    { severity: "error", code: place ? "bad-value" : "usage", message, place },
  ]);
}

export function elementCount(indices: Domain[]): number {
  return indices.reduce((count, domain) => count * domain.size, 1);
}

export function nameOfElement({ name, indices }: Parameter, offset: number): string {
  const members = indices.map((domain, k) => {
    const position = Math.floor(offset / elementCount(indices.slice(k + 1))) % domain.size;
    return domain.show(domain.at(position));
  });
  return elementName(name, members);
}

/** Why a parameter cannot have this value; undefined if it can. */
export function complaintAbout({ within }: Parameter, code: number): string | undefined {
  if (Number.isNaN(code)) return "it is undefined.";
  if ("data" in within)
    return within.contains(code) ? undefined : within.refusal(shortNumber(code));
  if (atMost(within.low, code) && atMost(code, within.high)) return undefined;
  return `${shortNumber(code)} is outside ${shortNumber(within.low)}..${shortNumber(within.high)}.`;
}

/** The code of one value from outside, checked against what the parameter may be. */
export function readValue(parameter: Parameter, setting: Setting, value: unknown): number {
  const { within } = parameter;
  const domain = "data" in within ? within : undefined;
  const code = domain ? domain.read(value) : numberOf(value);
  const written = typeof value === "object" ? JSON.stringify(value) : String(value);
  const complaint = !Number.isNaN(code)
    ? complaintAbout(parameter, code)
    : (domain?.refusal(written) ?? `\`${written}\` is not a number.`);
  if (complaint) refuseSetting(setting, `Cannot set \`${setting.name}\`: ${complaint}`);
  return code;
}

/** Calls `assign` with the offset and code of each element that a setting gives a value. */
export function applySetting(
  parameter: Parameter,
  setting: Setting,
  assign: (offset: number, code: number) => void,
): void {
  const { indices } = parameter;
  const refuse = (why: string): never =>
    refuseSetting(setting, `Cannot set \`${setting.name}\`: ${why}`);
  const positionOf = (depth: number, key: string): number => {
    const position = indices[depth].position(indices[depth].read(key));
    return position >= 0 ? position : refuse(indices[depth].refusal(key));
  };
  const spread = (value: unknown, depth: number, offset: number): void => {
    if (typeof value !== "object" || value === null || depth === indices.length) {
      const code = readValue(parameter, setting, value);
      const count = elementCount(indices.slice(depth));
      for (let k = 0; k < count; k++) assign(offset * count + k, code);
      return;
    }
    const { size } = indices[depth];
    const isList = Array.isArray(value) || ArrayBuffer.isView(value);
    const entries = Object.entries(value);
    if (isList && entries.length !== size)
      refuse(`it needs ${size} values, not ${entries.length}.`);
    entries.forEach(([key, part], k) => {
      spread(part, depth + 1, offset * size + (isList ? k : positionOf(depth, key)));
    });
  };
  const given = splitName(setting.name).indices;
  if (given.length > 0 && given.length !== indices.length) {
    refuse(`it has ${indices.length === 1 ? "1 index" : `${indices.length} indices`}.`);
  }
  const offset = given.reduce(
    (sum, key, depth) => sum * indices[depth].size + positionOf(depth, key),
    0,
  );
  spread(setting.value, given.length, offset);
}

export const anyNumber = { low: -Infinity, high: Infinity };
