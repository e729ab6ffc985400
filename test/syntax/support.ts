import { readFileSync, readdirSync } from "node:fs";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { expect } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { DiagnosticError } from "../../src/base/diagnostics/diagnostic.js";
import { files } from "../../src/host/files.js";
import { positionOf } from "../../src/base/diagnostics/source.js";
import { parse, parseExpression } from "../../src/compiler/syntax/parse.js";

const folder = new URL("../../stdlib-models/", import.meta.url);

export const standardModels = readdirSync(folder)
  .filter((name) => name.endsWith(".mdp"))
  .map((name) => ({ path: name, text: readFileSync(new URL(name, folder), "utf8") }));

/** A seeded source of whole numbers below a limit. */
export function dice(seed: number) {
  const generator = xoroshiro128plus(seed);
  generator.jump();
  return (limit: number) => uniformInt(generator, 0, limit - 1);
}

export function parsed(text: string) {
  return parse({ path: "model.mdp", text });
}

export function declarationsOf(text: string) {
  const { file, diagnostics } = parsed(text);
  expect(diagnostics.map(({ message }) => message)).toEqual([]);
  return file.declarations;
}

/** Those that compiling finds, with their spans and fixes. */
export async function errorsOf(text: string, path = "model.mdp") {
  try {
    await compileSource({ path, text }, files);
    return [];
  } catch (thrown) {
    if (!(thrown instanceof DiagnosticError)) throw thrown;
    return thrown.diagnostics;
  }
}

export function errorLines(text: string) {
  return parsed(text).diagnostics.map(({ span }) => positionOf(span!.source, span!.start).line);
}

function isEmptyList(value: unknown) {
  return Array.isArray(value) && value.length === 0;
}

/** A tree in one line: each node in brackets, names and literals bare, no spans or empty parts. */
export function outline(node: unknown): string {
  if (Array.isArray(node)) return `[${node.map(outline).join(", ")}]`;
  if (typeof node !== "object") return String(node);
  const { kind, text, ...fields } = node as Record<string, unknown>;
  if (typeof text === "string") return text;
  if (kind === "name") return outline(fields.name);
  if (kind === "number" || kind === "boolean") return outline(fields.value);
  if (kind === "arithmetic") {
    return `(${outline(fields.left)} ${fields.operator} ${outline(fields.right)})`;
  }
  const parts = Object.entries(fields)
    .filter(([key, value]) => key !== "span" && value !== false && !isEmptyList(value))
    .map(([key, value]) => (value === true ? key : `${key}=${outline(value)}`));
  return `(${[kind, ...parts].filter(Boolean).join(" ")})`;
}

export function expressionOutline(text: string) {
  const { expression, diagnostics } = parseExpression({ path: "--set", text });
  expect(diagnostics.map(({ message }) => message)).toEqual([]);
  return outline(expression);
}
