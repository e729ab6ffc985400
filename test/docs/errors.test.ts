import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const found = (path: string, pattern: RegExp) =>
  [...readFileSync(path, "utf8").matchAll(pattern)].map(([, code]) => code).sort();

test("docs/errors.md explains every code, and no other", () => {
  const codes = found("src/base/diagnostics/codes.ts", /\| "([^"]+)"/g);
  expect(codes).toContain("syntax");
  expect(found("docs/errors.md", /^\| `([^`]+)` +\|/gm)).toEqual(codes);
});
