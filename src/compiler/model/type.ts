import { listed } from "../../base/diagnostics/wording.js";

export type Type =
  | { kind: "number" | "boolean" }
  /** `closed` where it comes from a variable, so that no other label is possible. */
  | { kind: "label"; labels: string[]; closed: boolean }
  /** After an error, and inside a recurrence: it fits anywhere, so that nothing cascades. */
  | { kind: "any" };

export const NUMBER: Type = { kind: "number" };
export const BOOLEAN: Type = { kind: "boolean" };
export const ANY: Type = { kind: "any" };

export function describeType(type: Type): string {
  if (type.kind === "label") return `a label (${listed(type.labels, "or")})`;
  return type.kind === "boolean" ? "true or false" : "a number";
}

/** The type of a value that is one or the other; undefined if a label meets anything else. */
export function either(a: Type, b: Type): Type | undefined {
  if (a.kind === "any" || b.kind === "any") return a.kind === "any" ? b : a;
  if (a.kind === "label" && b.kind === "label") {
    if (a === b) return a;
    const labels = [...new Set([...a.labels, ...b.labels])];
    return { kind: "label", labels, closed: a.closed && b.closed };
  }
  if (a.kind === "label" || b.kind === "label") return undefined;
  return a.kind === b.kind ? a : NUMBER;
}

export function closed(type: Type): Type {
  return type.kind === "label" && !type.closed ? { ...type, closed: true } : type;
}
