import { expect, test } from "vitest";
import { textOf } from "../../src/base/diagnostics/source.js";
import { parseExpression, parseSet } from "../../src/compiler/syntax/parse.js";
import { expressionOutline, outline } from "./support.js";

test.each([
  ["1 + 2 * 3", "1 + (2 * 3)"],
  ["1 - 2 - 3", "(1 - 2) - 3"],
  ["1 / 2 * 3", "(1 / 2) * 3"],
  ["-2^2", "-(2^2)"],
  ["-a * b", "(-a) * b"],
  ["2^-1 * 3", "(2^(-1)) * 3"],
  ["2^3^4", "2^(3^4)"],
  ["2^-3^4", "2^(-(3^4))"],
  ["a<-1", "a < (-1)"],
  ["a or b and c", "a or (b and c)"],
  ["not a and b", "(not a) and b"],
  ["not not a == b", "not (not (a == b))"],
  ["not a + 1 in 0..n - 1 or b", "(not ((a + 1) in 0..(n - 1))) or b"],
  ["next x[i]^2", "(next x[i])^2"],
  ["1 + if a then b else c * 2 > 3", "1 + (if a then b else ((c * 2) > 3))"],
  ["if a then if b then 1 else 2 else 3", "if a then (if b then 1 else 2) else 3"],
  ["if a then 1 else if b then 2 else 3 + 4", "if a then 1 else (if b then 2 else (3 + 4))"],
  ["f(x) nodes n + 1 > 2", "(f(x) nodes (n + 1)) > 2"],
  ["if a then f(x) quantiles 3 else g(x)", "if a then (f(x) quantiles 3) else g(x)"],
  ["f(a, b: [1, 2,], c: {d: 1,},)", "f(a, b: [1, 2], c: {d: 1})"],
])("%s means %s", (text, bracketed) => {
  expect(expressionOutline(text)).toBe(expressionOutline(bracketed));
});

test.each([
  ["[3, 0.5, .5, 1e-3, 2E+2, true]", "(list items=[3, 0.5, 0.5, 0.001, 200, true])"],
  ["a < b <= c", "(comparison operators=[<, <=] operands=[a, b, c])"],
  ["x[i, j + 1]", "(index name=x indices=[i, (j + 1)])"],
  ["next x[i]", "(next name=x indices=[i])"],
  ["f(1, sd: 2)", "(call name=f args=[(value=1), (name=sd value=2)])"],
  ["f() rounded to S", "(call name=f rule=(rounded set=(named name=S)))"],
  ["choice(1..2)", "(choice set=(range low=1 high=2))"],
  ["choice + 1", "(choice + 1)"],
  [
    "sum(x for i in S where c for j in T)",
    "(aggregate name=sum body=x clauses=[(name=i set=(named name=S) where=c), (name=j set=(named name=T))])",
  ],
  ["match x {a: 1, else: 0,}", "(match subject=x entries=[(key=a value=1)] otherwise=0)"],
  [
    "categorical {j: p for j in S, -1: rest}",
    "(categorical entries=[(key=j value=p clauses=[(name=j set=(named name=S))]), (key=(negate operand=1) value=rest)])",
  ],
  ["θ1 + e\u0301", "(θ1 + \u00e9)"],
  ["constructor + __proto__", "(constructor + __proto__)"],
])("the tree of %s", (text, tree) => {
  expect(expressionOutline(text)).toBe(tree);
});

test.each([
  ["0..6", "(range low=0 high=6)"],
  ["0.5..20.5 by .5", "(range low=0.5 high=20.5 by=0.5)"],
  ["0..inf", "(range low=0 high=inf)"],
  ["-8..8 points 2 * n", "(range low=(negate operand=8) high=8 points=(2 * n))"],
  ["n - 1..m[i]", "(range low=(n - 1) high=(index name=m indices=[i]))"],
  ["{low, 2,}", "(members members=[low, 2])"],
  ["bool", "(named name=bool)"],
])("the set %s", (text, tree) => {
  expect(outline(parseSet({ path: "", text }).set)).toBe(tree);
});

test("a span takes in the brackets of its operands", () => {
  const { expression } = parseExpression({ path: "", text: " (a + b) * -(c) # note" });
  expect(textOf(expression!.span)).toBe("(a + b) * -(c)");
});

test.each(["", "1 +", "1 2", "(1", "1\nlet a = 2"])("%j is no expression and no set", (text) => {
  const source = { path: "", text };
  const refusal = { diagnostics: [expect.objectContaining({ code: "syntax" })] };
  expect(parseExpression(source)).toEqual(refusal);
  expect(parseSet(source)).toEqual(refusal);
});
