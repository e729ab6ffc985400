import { describe, expect, test } from "vitest";
import {
  MAX_NAME_LENGTH,
  MAX_NESTING,
  MAX_SOURCE_LENGTH,
  MAX_TREE_DEPTH,
} from "../../src/compiler/syntax/limits.js";
import { parseExpression } from "../../src/compiler/syntax/parse.js";
import { declarationsOf, parsed } from "./support.js";

function codes(text: string) {
  return parsed(text).diagnostics.map(({ code }) => code);
}

describe("nesting", () => {
  test.each([
    ["let a = ", "(", "1", ")"],
    ["let a = ", "[", "1", "]"],
    ["let a = ", "1 + 2 * f(1, y: ", "1", ")"],
    ["let a = ", "-", "1", ""],
    ["let a = ", "not ", "a", ""],
    ["let a = ", "2^", "2", ""],
    ["let a = ", "if a then ", "1", " else 0"],
    ["let a = ", "if ", "a", " then 1 else 0"],
    ["let a = ", "match ", "a", " {1: 2}"],
    ["let a = ", "f(1) nodes ", "1", ""],
    ["", "stage s {\n", "goto s", "\n}"],
  ])("%j then %j", (head, opening, core, closing) => {
    const nested = (depth: number) => head + opening.repeat(depth) + core + closing.repeat(depth);
    expect(codes(nested(MAX_NESTING))).toEqual([]);
    expect(codes(nested(MAX_NESTING + 1))).toEqual(["limit"]);
    expect(codes(nested(20_000))).toEqual(["limit"]);
  });

  test("the stack holds when every level passes through every operator", () => {
    const level = "a or a and a in 0..a + a * f(1 for i in S where ";
    expect(codes(`let a = ${level.repeat(1000)}`)).toEqual(["limit"]);
  });
});

test.each(["a + ", "a or ", "if a then 1 else "])("a flat chain of %j", (link) => {
  expect(codes(`let a = ${link.repeat(MAX_TREE_DEPTH - 1)}0`)).toEqual([]);
  expect(codes(`let a = ${link.repeat(MAX_TREE_DEPTH)}0`)).toEqual(["limit"]);
  expect(codes(`policy p { a = ${link.repeat(50_000)}0 }`)).toEqual(["limit"]);
  expect(parseExpression({ path: "", text: `${link.repeat(600)}0` }).diagnostics).toMatchObject([
    { code: "limit", message: expect.stringContaining("sum(... for ...)") },
  ]);
});

test("a list may be long", () => {
  const [list] = declarationsOf(`param p[S] = [${"0.25, ".repeat(100_000)}]`);
  expect(list).toHaveProperty("value.items.length", 100_000);
});

test("file size", () => {
  expect(codes("#".repeat(MAX_SOURCE_LENGTH))).toEqual([]);
  expect(codes("#".repeat(MAX_SOURCE_LENGTH + 1))).toEqual(["limit"]);
});

test("name length", () => {
  expect(codes(`let ${"a".repeat(MAX_NAME_LENGTH)} = 1`)).toEqual([]);
  expect(codes(`let a${"\u0301\u0323".repeat(500_000)} = 1`)).toEqual(["limit"]);
});
