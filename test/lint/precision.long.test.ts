// Each mistake in other spellings than the documented one, and the sound models that resemble it.
import { describe, expect, test } from "vitest";
import { edited } from "../../src/base/diagnostics/edits.js";
import { compile, folder, standardModels } from "../model/support.js";
import { codesOf, lintsOf } from "./support.js";

/** A sound model with one more term in its reward. */
const herd = (term, more = "", objective = "maximize total r, discount 0.9") => `
state n in 0..6
action cull in bool
next n = if cull then 0 else min(n + 1, 6)
reward r = n * cull + (${term})
${objective}
start n = 0
${more}`;

const orchard = (inner, goto = "if pick then year else growing(age: min(age + 1, 3))") => `
stage year {
  action variety in {early, late}
  reward r = -1 - (variety == late)
  goto growing(age: 0)
  stage growing {
    state age in 0..3
    action pick in bool
    reward r = pick * age * (if variety == late then 2 else 1)
    goto ${goto}
    ${inner}
  }
}
maximize total r, discount 0.9
start year`;

const fishery = (grid, next, more = "") => `
state stock in grid ${grid}
action rate in 0..0.3 by 0.1
random shock ~ lognormal(meanlog: 0, sdlog: 0.2)
let left = stock * (1 - rate)
next stock = ${next}
reward catch = rate * stock
maximize total catch, discount 0.95
start stock = 40
${more}`;
const logistic = "(left + 0.6 * left * (1 - left / 80)) * shock";

const pest = (observe, more = "") => `
set Site = 1..2
hidden state present[Site] in bool
action treat in bool
next present[s in Site] ~ bernoulli(if treat then 0.1 else 0.2 + 0.7 * present[s])
${observe}
reward cost = treat + 3 * count(present[s] for s in Site)
minimize total cost, discount 0.9
start present[Site] = true
${more}`;

const learner = (more, term = "m") => herd(term, `unknown m ~ choice({1, 2})\n${more}`);
const ruled = (term, rule = "nodes 5") => herd(term, `random w ~ normal(mean: 0, sd: 1) ${rule}`);
const ending = (terminal, objective = "maximize total r, horizon 9") =>
  herd("0", `stop when n == 6\n${terminal}`, objective);

const MISTAKES = {
  unused: [
    herd("f(n)", "param k = 2\nlet f(k) = k ^ 2"),
    herd("f(n, 2)", "let f(x, y) = x * x"),
    herd("sum(p[1] for k in 1..2)", "param p[1..2] = 1"),
    herd("0", "let run[k in 1..3] = if k == 1 then 1 else run[k - 1]"),
    herd("0", "unknown m ~ bernoulli(0.5)"),
    herd("0", "set Spare = {true_north, south}"),
    orchard("let spare = age + 1"),
  ],
  "idle-state": [
    herd("0", "state a in bool\nnext a = not a\nstart a = true"),
    herd("a[1]", "state a[1..2] in bool\nnext a[1..2] ~ bernoulli(0.5)\nstart a[1..2] = true"),
  ],
  "idle-action": [
    herd("0 * feed", "action feed in 0..2"),
    herd("0", "action feed in 0..2\nrequire feed <= n"),
    orchard("action prune in bool"),
  ],
  "same-choice": [herd("min(feed, 2)", "action feed in 0..4")],
  "never-allowed": [
    herd("feed", "action feed in 0..1000\nlet room = 100 * n\nrequire feed <= room"),
    herd("feed", "action feed in bool\nrequire not feed or n > 4\nrequire not feed or n < 3"),
    herd("sum(b[k] for k in 1..2)", "action b[1..2] in bool\nrequire b[1] + 2 * b[2] <= 1"),
    orchard(
      "require not pick or age > 3",
      "if age == 3 or pick then year else growing(age: age + 1)",
    ),
  ],
  "dead-branch": [
    herd("f(n)", "let f(x) = if x > 10 then 1 else 0"),
    herd("if old then 1 else 0", "let limit = 7\nlet old = n >= limit"),
    herd("if n >= 0 then 1 else 0"),
    herd("5 * (n > 6)"),
    herd("5 * old", "let old = n == 7"),
    herd("0", "reward alive = n >= 0"),
    herd("match n {0: 1, 7: 2, else: 0}"),
    herd("if n == 2 and n == 3 then 1 else 0"),
    herd("sum(if k > 3 then 1 else k for k in 1..3)"),
    herd("if w == 0 then 1 else 0", "random w ~ categorical {-1: 0.5, 1: rest}"),
    herd("if w < 0 then 1 else w", "random w ~ poisson(2)"),
    herd("if p > 1 then 1 else p", "param p = 0.5 within 0..1"),
    herd("if time == 9 then 1 else 0", "param T = 9", "maximize total r, horizon T"),
    fishery("1..121 by 5", `if stock > 50 then ${logistic} else if stock > 70 then 1 else 60`),
    orchard("", "if age > 3 then year else if pick then year else growing(age: min(age + 1, 3))"),
  ],
  "never-stops": [
    fishery("1..121 by 5", logistic, "stop when stock <= 0"),
    orchard("stop when age == 4"),
  ],
  unreachable: [
    herd("a", "state a in 0..9\nnext a = mod(a + 2, 10)\nstart a = 0"),
    herd("a", "state a in bool\nnext a = cull and n > 0 and a\nstart a = false"),
    herd(
      "sum(a[k] for k in 1..9)",
      "state a[1..9] in 0..4\nnext a[1..9] ~ choice(0..3)\nstart a[1..9] = 0",
    ),
    orchard(
      "duration = 1\nstage rest {\n state nights in 0..2\n reward r = nights\n goto year\n }",
    ),
  ],
  "discount-rate": [
    herd("0", "param interest = 0.04\nlet d = interest", "maximize total r, discount d"),
    herd("0", "param percent = 5", "maximize total r, discount 1 / (1 + percent)"),
  ],
  "off-grid": [
    fishery("1..51 by 5", logistic),
    fishery("1..101 by 5", "2 * left * shock").replace(/start.*/, ""),
  ],
  "grid-leak": [
    fishery("0..120 by 40", logistic),
    fishery("0..100 by 10", "left * min(1, shock)", "reward alive = stock > 0"),
    fishery("0..150 by 15", "left * exp(0.1 * (1 - left / 80)) * shock").replace(
      "= 40\n",
      "= 120\n",
    ),
    fishery("1..121 by 20", logistic, "let low = stock < 15\nstop when low"),
  ],
  "few-nodes": [
    ruled("100 * (w + 0.3 * n > 2)"),
    ruled("expected(w < -1.7)", "quantiles 5"),
    herd(
      "w + v > 1",
      "random w ~ normal(mean: 0, sd: 1) nodes 2\nrandom v ~ uniform(min: 0, max: 0.5)",
    ),
  ],
  "one-trap": [
    standardModels.fire.replace(/^maximize.*/m, "maximize average extant"),
    herd("0", "", "maximize average r")
      .replace(/next n.*/, "next n ~ binomial(size: n, prob: 0.9 - cull / 2)")
      .replace("start n = 0", ""),
  ],
  "terminal-at-stop": [
    ending("terminal r = 50"),
    herd("0", "stop when n == 6 or n == 0\nterminal r = 9").replace("start n = 0", ""),
    ending("let worth = 10 - n\nterminal r = worth"),
  ],
  "stale-observation": [
    pest("observe found[s in Site] ~ bernoulli(0.6 * present[s])"),
    pest("observe found ~ poisson(seen)", "let seen = 1 + present[1] + present[2]"),
  ],
  unlearnable: [
    learner(""),
    learner("hidden state h in bool\nnext h ~ bernoulli(m / 3)\nstart h = true", "h"),
    learner("observe y ~ poisson(expected(m))"),
  ],
  revealed: [
    learner("observe y = m * (n + 1)"),
    learner("observe y ~ uniform(min: m, max: m + 0.5)"),
    learner("random w ~ choice({0, 10})\nobserve y = m + w"),
  ],
};

const SOUND = {
  "a switch": herd("if mode == a then 1 else 2", "param mode = a within {a, b}"),
  "a threshold that may be set": herd("if n > limit then 1 else 0", "param limit = 99"),
  "an action that a parameter bars": herd("0", "param open = false\nrequire open or not cull"),
  "a function called with constants": herd("f(true)", "let f(male) = if male then 1 else 2"),
  "a branch that one element takes": herd("sum(if n > 4 * k then 1 else 0 for k in 1..3)"),
  "a set of one, for now": herd("sum(if k > 1 then 1 else 0 for k in 1..size)", "param size = 1"),
  "a guard that repeats a stop": herd("if n == 6 then 0 else 1 / (6 - n)", "stop when n == 6"),
  "a match that must be whole": herd("if cull then 0 else match cull {true: 1, false: 2}"),
  "a set that brings labels": herd("kind == big", "set Kind = {big, small}\nparam kind = big"),
  "a tracked reward's state": herd(
    "0",
    "state a in bool\nnext a = cull\nreward t = a\nstart a = true",
  ),
  "a policy's memory": herd(
    "0",
    "state a in bool\nnext a = cull\npolicy p {\n cull = not a\n}\nstart a = true",
  ),
  "a state that only teaches": learner(
    "state a in bool\nnext a ~ bernoulli(m / 3)\nstart a = true",
  ),
  "a state that a 0 keeps back": herd(
    "a",
    "param p = 0\nstate a in bool\nnext a ~ bernoulli(p)\nstart a = false",
  ),
  "a state that time lets in": herd(
    "a",
    "state a in bool\nnext a = time > 3\nstart a = false",
    "maximize total r, horizon 9",
  ),
  "choices for different states": herd(
    "0 + (how == fast)",
    "action how in {a, b, fast}\nrequire how == fast or (how == a) == (n > 3)",
  ),
  "a discount over decades": herd("0", "", "maximize total r, discount 0.95 ^ 40"),
  "a wide grid": fishery("1..141 by 5", logistic),
  "a fine grid from 0": fishery("0..140 by 1", logistic),
  "a grid from 0 that only overfishing reaches": fishery("0..150 by 5", logistic).replace(
    "0..0.3 by 0.1",
    "0..0.9 by 0.1",
  ),
  "a limit that is written": fishery("1..51 by 5", `clamp(${logistic}, 1, 51)`),
  "wear that stops at its top": herd(
    "w",
    "state w in grid 0..5 by 1\nnext w = min(w + 0.3, 5)\nstart w = 0",
  ),
  "a stock that only dwindles": fishery("0..100 by 10", "left * min(1, shock)"),
  "a count that starts near its top": herd(
    "a",
    "state a in 0..9\nnext a = max(0, a - cull)\nstart a = 8",
  ),
  "nodes in a kink": ruled("if w < 0.4 then 0.4 else w"),
  "nodes either side of their centre": ruled("w > 0", "nodes 4"),
  "many quantiles": ruled("w > 0.7", "quantiles 100"),
  "a trap that a policy avoids": herd("0", "", "maximize average r")
    .replace("if cull", "if n == 6 then 6 else if cull")
    .replace("n * cull", "n * cull * (n < 6)"),
  "a counter that settles": herd(
    "a",
    "state a in 0..2\nnext a = min(a + 1, 2)\nstart a = 0",
    "maximize average r",
  ),
  "a penalty for stopping": ending("terminal r = if n == 6 then -10 else n"),
  "a worth that peaks at the goal": ending("param price = 3\nterminal r = price * n"),
  "a prize for stopping": ending("terminal r = 5", "maximize total r, discount 0.9"),
  "a catch that is counted": pest(
    "observe caught ~ binomial(size: present[1] + present[2], prob: 0.5)",
    "reward bag = caught",
  ),
  "learning by way of a hidden state": learner(
    "hidden state h in bool\nnext h ~ bernoulli(m / 3)\nobserve y ~ bernoulli(0.5 * next h)\nstart h = true",
    "h",
  ),
  "learning by way of a prior": learner("unknown k ~ bernoulli(m / 3)\nobserve y ~ poisson(1 + k)"),
  "no wish to learn": learner("learning none"),
  "noise that overlaps": learner("observe y ~ normal(mean: m, sd: 0.3)"),
  "a perfect test": learner("observe y = if cull then m else 0"),
  stages: orchard(""),
};

describe.each(Object.entries(MISTAKES))("%s", (code, sources) => {
  test.each([...sources.keys()])("spelling %i", async (k) => {
    expect(await codesOf(sources[k])).toEqual([code]);
  });
});

test.each(Object.keys(SOUND))("no lint for %s", async (name) => {
  expect(await codesOf(SOUND[name])).toEqual([]);
});

test.each(Object.keys(standardModels))("std:%s is clean", async (name) => {
  expect(await codesOf(standardModels[name], { path: `stdlib-models/${name}.mdp` })).toEqual([]);
});

test("a trap that only the grid leads to is put down to the grid", async () => {
  const source = (grid) => fishery(grid, logistic).replace(/total.*/, "average catch");
  const [{ code, message }] = await lintsOf(source("0..150 by 5"));
  expect([code, message]).toEqual(["one-trap", expect.stringContaining("end the grid just short")]);
  expect(await codesOf(source("1..151 by 5"))).toEqual([]);
});

test("a trap is found on each state's own table", async () => {
  const source = standardModels["mallard-stocks"].replace("0.5..20.5", "0..20");
  expect(await lintsOf(source, { path: "stdlib-models/m.mdp" })).toContainEqual(
    expect.objectContaining({ code: "one-trap", witness: { "ducks[1]": 0, "ducks[2]": 0 } }),
  );
});

test("what is set from outside draws no lint", async () => {
  const source = learner("observe y ~ poisson(m)\nparam d = 0.9", "if m == 1 then 1 else 0");
  const objective = "maximize total r, horizon 3";
  expect(await codesOf(source, { params: { m: 2 }, objective })).toEqual([]);
});

test("an import may declare more than is used, and the library gives lints with its model", async () => {
  const path = folder({ "lib.mdp": "param spare = 1\nlet f(x) = if x > 9 then 0 else x" }).path(
    "m.mdp",
  );
  const { model, diagnostics } = await compile(herd("f(n)", 'import "lib.mdp"\nlet own = 2'), {
    path,
  });
  expect(model).toBeDefined();
  expect(diagnostics).toMatchObject([{ severity: "warning", code: "unused", line: 9 }]);
});

test("removing a declaration takes its comments along", async () => {
  const source = herd("0", "# Spare.\r\nparam spare = 1 # really\r\n# End.");
  const [{ fix }] = await lintsOf(source);
  expect(edited(source, fix.edits)).toBe(herd("0", "# End."));
});

test.each([
  ["# allow unused\nlet a = 1\nlet b = 1", ["unused"]],
  ["# allow off-grid, unused: a reason\n# A description.\n\nlet a = 1", []],
  ["# allow unused because it is kept for later\nlet a = 1", []],
  ["let a = 1 # allow unused\nlet b = 1", ["unused"]],
  ["# allow off-grid\nlet a = 1", ["unused"]],
  ["# allow for losses in winter", []],
  ["# allow unused, sytnax\nlet a = 1", ["bad-allow"]],
])("allow: %j", async (lines, codes) => {
  expect(await codesOf(herd("0", lines))).toEqual(codes);
});

test("allow holds for a declaration in a stage, or for the whole stage", async () => {
  expect(await codesOf(orchard("# allow unused\nlet a = 1\nlet b = 1"))).toEqual(["unused"]);
  expect(await codesOf(`# allow unused${orchard("let a = 1\nlet b = 1")}`)).toEqual([]);
});
