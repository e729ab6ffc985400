import { expect, test } from "vitest";
import { faultsOf } from "../model/support.js";

/** Puts lines at the top level, in the outer stage, in the inner one, or in place of its `goto`. */
const model = ({
  top = "",
  outer = "",
  inner = "",
  goto = "goto herd",
  start = "start herd, month = 1",
}) =>
  `state month in 1..2
${top}
stage herd {
  action feed in {hay, grain}
  random luck ~ bernoulli(0.5)
  ${outer}
  goto cow(age: 1)
  stage cow {
    state age in 1..3
    action sell in bool
    reward r = age
    ${inner}
    ${goto}
  }
}
${start}`;

const other = (lines) => `stage other {\n${lines}\ngoto herd\n}`;

const CASES = [
  { top: "action a in bool" },
  { top: "next month = 1" },
  { top: "reward q = 1" },
  { top: "duration = 2" },
  { top: "let old = age > 1" },
  { top: "let later = next month" },
  { top: "stage cow { goto herd }" },
  { top: "stop when month == 2\nmaximize average r" },
  { top: "policy p { feed = hay }" },
  { top: "policy p {\nfeed = hay\nherd.sell = true\n}" },
  { top: "policy p {\nfeed = if age > 1 then hay else grain\nsell = true\n}" },
  { top: "policy p {\nfeed = hay\nsell = 3 > hay\n}" },
  { top: `${other("action sell in bool")}\npolicy p {\nfeed = hay\nsell = true\n}` },
  { top: "stage other { goto cow(age: 1) }" },
  { top: other("state stage in 1..2") },
  { outer: "let lucky = 2 * luck", inner: "reward q = lucky" },
  { outer: "reward q = age" },
  { inner: "param p = 1" },
  { inner: "action stage in bool" },
  { inner: "let feed = 1" },
  { inner: "let month = 1" },
  { inner: "let age = 1" },
  { inner: "let round(v) = v" },
  { inner: "let f(v) = v\nreward q = f" },
  { inner: "let f[1..2] = 1\nreward q = f" },
  { inner: "let a = b\nlet b = a" },
  { inner: "let a[1..2] = 1\nreward q = a[hay]" },
  { inner: "reward r = 2" },
  { inner: "reward r at end = 1\nreward r at end = 2" },
  { inner: "next age = 1" },
  { inner: "reward q = next age" },
  { inner: "next month = month + 1" },
  { inner: "duration = 1\nduration = 2" },
  { inner: "duration = age - 2" },
  { inner: "duration = 1 / (age - 1)" },
  { inner: "duration = 1 - sell" },
  { inner: "require age < 3" },
  { inner: "stop when sell" },
  { inner: "reward q = age - 2", top: "maximize average r per q" },
  { inner: "reward q = sell", top: "maximize average r per q" },
  { goto: "" },
  { goto: "goto herd\ngoto herd" },
  { goto: "goto hred" },
  { goto: "goto 3" },
  { goto: "goto cow" },
  { goto: "goto cow(2)" },
  { goto: "goto cow(age: 1, age: 2)" },
  { goto: "goto cow(age: 1, month: 2)" },
  { goto: "goto cow(age: hay)" },
  { goto: "goto cow(age: age + 1)" },
  { goto: "goto match feed {hay: herd}" },
  { goto: "goto match age + 1 {2: herd}" },
  { top: `param y[0..1] = 1\n${other("state n[{hay, grain}] in 0..1")}`, goto: "goto other(n: y)" },
  { start: "start month = 1" },
  { start: "start herd" },
  { start: "start cow(age: 1), month = 1" },
  { start: "start herd, month = 1, age = 1" },
];

test("each misuse of stages is refused on its line, in the author's own names", async () => {
  expect(await faultsOf(model({}))).toEqual([]);
  const pages = [];
  for (const change of CASES) {
    const source = model(change);
    const faults = await faultsOf(source);
    const shown = faults.map(
      ({ code, message, line }) =>
        `  [${code}] at \`${source.split("\n")[line - 1]?.trim()}\`: ${message}`,
    );
    pages.push([JSON.stringify(change), ...shown].join("\n"));
    expect.soft(faults[0]?.line, pages.at(-1)).toBeGreaterThan(0);
  }
  await expect(`${pages.join("\n")}\n`).toMatchFileSnapshot("misuse.snap.txt");
});

test.each(["goto a", "start a"])("`%s` needs stages", async (line) => {
  expect(await faultsOf(`state n in 0..1\nnext n = n\n${line}`)).toMatchObject([
    { code: "stage", line: 3 },
  ]);
});
