import { describe, expect, test } from "vitest";
import { textOf } from "../../src/base/diagnostics/source.js";
import { MAX_ERRORS } from "../../src/compiler/syntax/limits.js";
import { errorLines, outline, parsed } from "./support.js";

// Each case is a source, the text that the error points at, and part of its message.
test.each([
  ["x <- 3", "x", "`=` instead of `<-`"],
  ["param x <- 3", "<", "Write `=` instead of `<-`"],
  ["x = 3", "x", "`let x = …`"],
  ["require a && b", "&&", "Write `and`"],
  ["require a\n  || b", "||", "Write `or`"],
  ["require !a", "!", "Write `not`"],
  ["require a = 1", "=", "Write `==`"],
  ["let a = if (x = 1) then 2 else 3", "=", "Write `==`"],
  ["random w ~ normal(mean = 0, sd = 1)", "=", "Write `mean: …`"],
  ["state x in 1:5", ":", "Write `1..5`"],
  ["state x in 0...5", "...", "Write `..`"],
  ["let a = 2 ** 3", "**", "Write `^`"],
  ["let a = 5 %% 2", "%%", "`mod(a, b)`"],
  ["require x %in% S", "%in%", "Write `in`"],
  ["require x not in S", "not", "`not x in S`"],
  ["x' = 3", "x", "Write `next x`"],
  ["reward r = x’ - x", "’", "Write `next x`"],
  ["import “a.mdp”", "“", 'straight `"`'],
  ['import "a.mdp', '"a.mdp', 'no closing `"`'],
  ['require x == "low"', '"low"', "label without quotes"],
  ["let a = −1", "−", "plain `-`"],
  ["let a = \u200b1", "\u200b", "invisible character U+200B"],
  ["param p = 0,5", ",", "decimal point"],
  ["param growth.rate = 1", ".", "Use `_`"],
  ["let a = 2x", "x", "write `*`"],
  ["let a = 1e999", "1e999", "`inf`"],
  ["parma x = 1", "parma", "Did you mean `param`?"],
  ["maximise total r", "maximise", "Did you mean `maximize`?"],
  ["maximize total r, discont 0.9", "discont", "Did you mean `discount`?"],
  ["maximize total r discount 0.9", "discount", "Expected a `,` before"],
  ["maximize total r, horizon 1, horizon 2", "horizon 2", "given twice"],
  ["maximize average r, discount 0.9", "discount 0.9", "goes with `total`"],
  ["let a = if x then 1\nlet b = 2", "1", "Every `if` needs one"],
  ["action a in {grid, b}", "grid", "`grid` is a reserved word"],
  ["action a in {match, b}", ",", "`match` is a reserved word"],
  ["let a = match x {else: 1, b: 2}", "else: 1", "must be the last entry"],
  ["let a = sum(x for i in S if c)", "if", "Write `where`"],
  ["random w = 1", "=", "after `~`"],
  ["state x in bool action a in bool", "action", "a line of its own"],
  ["policy p { a = 1, b = 2 }", ",", "one action a line"],
  ["policy p {\n  let y = 1\n  a = y\n}", "y", "Put declarations outside"],
  ["let a = 1 +\nstate x in 0..1", "+", "Expected a value after `+`"],
  ["let a =\nnext x[p in P] = 1", "=", "Expected a value after `=`"],
  ["let a = f(1,\nlet b = 2", "(", "The `(` at line 1, column 10 is never closed"],
  ["let a = [1,\n  2)", ")", "to close the `[` at line 1, column 9, but found `)`"],
  ["let a = 1)", ")", "no opening bracket"],
  ["stage a {\n  goto b\n", "{", "never closed"],
])("%j", (text, marked, words) => {
  const { diagnostics } = parsed(text);
  expect(diagnostics).toMatchObject([{ code: "syntax", message: expect.stringContaining(words) }]);
  expect(textOf(diagnostics[0].span!)).toBe(marked);
});

describe("recovery", () => {
  test("each faulty line gets one error, and the rest are kept", () => {
    const text = `param a = * 2 && !3
      stat x in 0..1
      let fine = 1
      let b = max(1,
      stage s {
        let c = 1 +
        reward r = categorical {
          1: 2 3,
        }
        goto s
      }
      policy p {
        u = 1 +
        v = 2 2
        w = 3
      }`.replaceAll("\n      ", "\n");
    expect(errorLines(text)).toEqual([1, 2, 4, 6, 8, 13, 14]);
    expect(parsed(text).file.declarations.map(outline)).toEqual([
      "(let name=fine value=1)",
      "(stage name=s declarations=[(goto value=s)])",
      "(policy name=p lines=[(name=w value=3)])",
    ]);
  });

  test.each([
    ["continuation lines", "let a = 1 2 +\n  next x +\n  state * 2", 1],
    ["a stage without `{`", "stage a\n  goto b\n}", 1],
    ["a misspelt stage", "stag a {\n  goto b\n}", 1],
    ["a policy without a name", "policy {\n  a = 1\n  b = 2\n}", 1],
    ["a policy without `}`", "policy p {\n  a = 1", 1],
    ["a table without `}`", "stage a {\n  let t = {x: 1 2\n}", 2],
    ["a table without `{`", "stage a {\n  random w ~ categorical 1: 1}\n  goto a\n}", 2],
    ["a block on one line", "policy p { a = * }", 1],
  ])("%s: no echo, and a later fault is still found", (_, text, line) => {
    expect(errorLines(`${text}\nlet z = *`)).toEqual([line, text.split("\n").length + 1]);
  });

  test("parsing stops at the most errors", () => {
    expect(errorLines(`stage s {\n${"  let a = *\n".repeat(100)}}`)).toHaveLength(MAX_ERRORS);
  });
});
