import { expect, test } from "vitest";
import { faultsOf, folder } from "./support.js";

const still = "state n in 0..3\nnext n = n\n";
const acting = "state n in 0..3\naction a in {wait, burn}\nnext n = n\n";
const goal = "\nmaximize total r, discount 0.9";

/** A code, a model that has that fault, and the command that finds it if `check` does not. */
const CASES = [
  ["syntax", "state n in 0..3\nnext n <- n"],
  ["limit", `${still}let s = sum(i for i in 1..2000000)`],
  ["file", 'import "std:fier"'],
  ["table", `${still}set Age = 1..2\nparam fecundity[Age] from "vitals.csv"`],
  ["usage", `param stay = 1\n${still}`, "check --set stya=2"],
  ["unknown-name", "state years in 0..3\nnext years = yeras\nlet a = sqr(years)"],
  ["duplicate", `${acting}param burn = 2`],
  ["missing", "state n in 0..3"],
  ["circular", `${still}let a = b + 1\nlet b = 2 * a`],
  ["type", `${acting}reward r = a + 1\nrequire n`],
  ["arguments", `${still}random w ~ normal(0, 1)`],
  ["foreign-label", `${acting}set Level = {low, high}\nreward r = a == high`],
  ["match-incomplete", `${acting}reward r = match a {wait: 0}`],
  ["not-constant", `${still}action a in 0..n`],
  ["dependency", `${acting}random w ~ bernoulli(0.5)\nrequire w`],
  ["bad-set", "state x in 0..1 by 0.3\nnext x = x"],
  ["bad-value", `${still}reward r = n\nmaximize total r, discount 5`],
  ["needs-rule", "state n in 0..3\nnext n ~ normal(mean: n, sd: 1)"],
  ["undefined-value", `${still}random w ~ choice(0..1)\nlet s = w / n\nreward r = min(s, 1)`],
  ["infinite-value", `${still}reward r = log(n)`],
  ["probability-sum", "state n in 0..3\nnext n ~ categorical {0: 0.5, 1: n / 4}"],
  ["bad-distribution", "state n in 0..3\nnext n ~ binomial(size: n, prob: n / 2)"],
  ["outside-set", "state n in 0..3\nrandom born ~ bernoulli(0.5)\nnext n = n + born"],
  ["no-such-state", "state n in 0..3\nstates where n != 2\nnext n = min(n + 1, 3)"],
  ["dead-end", `${acting}require a == burn\nrequire n > 0 or a == wait`],
  [
    "forbidden-decision",
    `${acting}require a == wait or n > 0\nreward r = n\npolicy always { a = burn }${goal}`,
    "evaluate --policy always --at n=0",
  ],
  ["no-total", `${still}reward r = n\nmaximize total r`, "solve"],
  [
    "too-large",
    `state n[1..15] in 0..9\nnext n[i in 1..15] = mod(n[i] + i, 10)\nreward r = n[1]${goal}`,
    "solve",
  ],
  [
    "cut-short",
    "state n in 0..9\nnext n = n + 1\nstop when n == 9\nreward r = 1\nmaximize total r",
    "simulate --runs 2 --steps 3 --at n=0",
  ],
];

test("each kind of fault, as the command shows it", async () => {
  const { write, mdpc } = folder({ "vitals.csv": "Age,survival\n1,0.5\n2,0.7\n" });
  const pages = [];
  for (const [code, source, command = "check"] of CASES) {
    write("m.mdp", source);
    const { stderr } = await mdpc(`${command} m.mdp`);
    expect(stderr).toContain(`[${code}]`);
    const shown = stderr.trim().replace(/[\d.]+ \wB can be used/, "… can be used");
    pages.push(`${source.trim()}\n\n$ mdpc ${command} m.mdp\n${shown}\n`);
  }
  await expect(pages.join(`\n${"=".repeat(80)}\n`)).toMatchFileSnapshot("diagnostics.snap.txt");
});

test.each([
  ["reward r = a == brun", "burn"],
  ["reward r = TRUE", "true"],
  ["random w ~ Normal(mean: 0, sd: 1)", "normal"],
  ["set Patch = 1..2\nparam p[Pacth] = 1", "Patch"],
  ["reward profit = 1\nmaximize average porfit", "profit"],
  ["state years in 0..1\nnext years = 0\nstart n = 0, yeras = 0", "years"],
  ["let growth(v) = v\nreward r = grwoth(1)", "growth"],
  ["reward r = sum(patch for pacth in 1..2)", "pacth"],
  ["reward r = match a {wait: 0, brun: 1}", "burn"],
  ["param p[{low, high}] = {low: 1, hihg: 2}", "high"],
])("a misspelling gets a suggestion: %s", async (lines, meant) => {
  const [first] = await faultsOf(acting + lines);
  expect(first.message).toContain(`Did you mean \`${meant}\`?`);
});

test.each([
  ["duplicate", "param n = 2"],
  ["duplicate", "next n = 0"],
  ["duplicate", "reward r = match a {wait: 0, wait: 1, burn: 2}"],
  ["missing", "policy p { }"],
  ["circular", "let f(k) = f(k - 1)"],
  ["type", "let b = a < burn"],
  ["type", "let b = if n > 0 then wait else 1"],
  ["type", "let b = [1, 2]"],
  ["type", "let b = normal(mean: 0, sd: 1)"],
  ["arguments", "let b = n[1]"],
  ["arguments", "param p[1..3] = [1, 2]"],
  ["match-incomplete", "reward r = match n {0: 0, 1: 1}"],
  ["not-constant", "param p = n"],
  ["dependency", "stop when a == burn"],
  ["dependency", "terminal r = a == burn"],
  ["dependency", `reward r = time${goal}`],
  ["bad-value", "param p = 2 within 0..1"],
  ["outside-set", "start n = 7"],
  ["no-such-state", "states where n > 5"],
  ["undefined-value", "stop when log(n - 1) > 0"],
  ["infinite-value", "terminal r = 1 / n\nstop when n < 2"],
])("%s is placed on its line: %s", async (code, line) => {
  expect(await faultsOf(acting + line)).toMatchObject([{ code, file: "model.mdp", line: 4 }]);
});

test.each([
  ["action cull in 0..n", "add `require cull <= n`"],
  ["let f(k) = if k == 0 then 1 else f(k - 1)", "`let f[k in 1..10] = …`"],
  ["let b = if n > 0 then wait else 1", "each value before it is a label (wait)"],
  ["reward r = 1\nmaximize total r, discount 0/0", "The discount is undefined"],
  ["state herd[3] in 0..1", "write `1..3`"],
])("a common slip gets advice: %s", async (lines, advice) => {
  const [first] = await faultsOf(acting + lines);
  expect(first.message).toContain(advice);
});

test.each([
  ["", "It has no state"],
  [still, "It has no objective"],
])("check says what a model lacks before it can be solved: %j", async (source, lack) => {
  const { stdout } = await folder({ "m.mdp": source }).mdpc("check m.mdp");
  expect(stdout).toContain(lack);
  expect(stdout).not.toContain("engine");
});

test("a run reports every independent fault, and none that only follows from another", async () => {
  const faults = await faultsOf(
    `${acting}let b = nothing\nlet c = b + 1\nrequire n\nlet d = a * 2`,
  );
  expect(faults.map(({ line }) => line)).toEqual([4, 6, 7]);
});

test("a state that cannot be reached is checked too", async () => {
  const source = "state n in 0..3\nnext n = 0\nstart n = 0\nreward r = 1 / (3 - n)";
  expect(await faultsOf(source)).toMatchObject([{ witness: { n: 3 } }]);
});
