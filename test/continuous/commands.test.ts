// Every task on a model with `within`, against Reed's closed form.
import { expect, test } from "vitest";
import * as mdpc from "../../src/index.js";
import { folder } from "../model/support.js";
import { escapement, fishery, fisheryValue } from "./problems.js";

const AMOUNT = fishery("harvest within 0..stock", "stock - harvest");
const SHARE = fishery("rate within 0..1", "stock * (1 - rate)");
const { path, read } = folder();

const expectNear = (found, truth, share = 1e-3) =>
  expect(Math.abs(found / truth - 1)).toBeLessThan(share);
const faultOf = (work) => work.then(null, ({ diagnostics }) => diagnostics[0]);

test("a solution is checked, saved, and written as a table that can be followed", async () => {
  const model = { text: AMOUNT };
  const [out, save] = [path("policy.csv"), path("fish.solution")];
  const solved = await mdpc.solve(model, { out, save });
  expectNear(solved.asWritten.mean, fisheryValue, 0.05);
  expect(solved.chosen).toMatchObject({ postDecision: [[expect.any(Number)]] });
  expect(read("policy.csv")).toMatch(/^stock,harvest,value,error,tied\r?\n0,0,0,/);

  const loaded = await mdpc.solve(model, { load: save, asDiscretised: true });
  expect(loaded).toMatchObject({ value: solved.value, diagnostics: [] });
  const { policies } = await mdpc.evaluate(model, { policy: out, asDiscretised: true, steps: 1 });
  expectNear(policies[0].rewards.catch.mean, fisheryValue);
});

test("a policy may give any number in range, and no other", async () => {
  const text = `state k within 0..10
    action eaten within 0..k
    next k = k - eaten
    reward joy = log(eaten)
    maximize total joy, discount 0.9
    start k = 10
    policy seventh { eaten = k / 7 }
    policy greedy { eaten = 7.5 }`;
  const truth = 10 * Math.log(10 / 7) + 90 * Math.log(6 / 7);
  const [evaluated] = (await mdpc.evaluate({ text }, { policy: "seventh" })).policies;
  expect(Math.abs(evaluated.rewards.joy.mean - truth)).toBeLessThan(
    2 * evaluated.rewards.joy.error,
  );
  const simulated = await mdpc.simulate({ text }, { policy: ["seventh", "optimal"], runs: 1 });
  expectNear(simulated.policies[0].rewards.joy.mean, truth, 0.01);
  expectNear(simulated.policies[1].rewards.joy.mean, 90 * Math.log(0.9), 0.01);
  expect(await faultOf(mdpc.simulate({ text }, { policy: "greedy" }))).toMatchObject({
    code: "outside-set",
    message: expect.stringContaining("not within 0..2.5"),
  });
  const { at } = await mdpc.explain({ text }, { at: { k: 7 }, policy: "seventh" });
  expectNear(at[0].policy.loss, Math.log(0.7) + 9 * Math.log(6.3 / 6), 0.02);
});

test.each([
  ["an amount", AMOUNT, /harvest = clamp\(stock - 38\.?\d*, 0, stock\)/],
  ["a share", SHARE, /rate = clamp\(1 - 38\.?\d* \/ max\(stock/],
])("rules find constant escapement as %s", async (_, text, formula) => {
  const { chosen } = await mdpc.rules({ text }, { asDiscretised: true });
  expect(chosen.count).toBe(0);
  expect(chosen.loss).toBeLessThan(0.05);
  expect(chosen.policy).toMatch(formula);
  expect((await mdpc.check({ text: text + chosen.policy })).diagnostics).toEqual([]);
});

test("an export names each listed decision, and `check` promises no engine", async () => {
  const text = `state k within 0..10
    action eaten within 0..k
    next k = k - eaten
    reward joy = eaten
    maximize total joy, discount 0.9
    start k = 10`;
  const { decisions, notes } = await mdpc.exportModel({ text }, { output: path("cake.npz") });
  expect(decisions).toBeGreaterThan(10);
  expect(notes.join()).toContain("mdpc chose the points");
  expect(await mdpc.check({ text })).toMatchObject({ continuous: true });
});

test("a sweep shows how an action moves, and seeks no switches in it", async () => {
  const model = { text: `${AMOUNT.replace("0.95", "d")}param d = 0.95` };
  const swept = await mdpc.sweep(model, { vary: ["d={0.9, 0.95}"], asDiscretised: true });
  expect(swept.switches).toEqual([]);
  expectNear(swept.scenarios[1].action.harvest, 100 - escapement);
  expect(swept.scenarios[0].action.harvest).toBeGreaterThan(65);
});

test("a range that is run into is reported, with one that would do", async () => {
  const narrow = AMOUNT.replace("0..300", "0..55").replace("= 100", "= 50");
  const { diagnostics } = await mdpc.solve({ text: narrow });
  const [{ message, line }] = diagnostics.filter(({ code }) => code === "narrow-range");
  expect(line).toBe(2);
  const wider = narrow.replace("0..55", /within (0\.\.\d+)/.exec(message)[1]);
  const solved = await mdpc.solve({ text: wider });
  expect(solved.diagnostics).toEqual([]);
  expectNear(solved.value, fisheryValue - 50);
});

test.each(["in grid 0..1 by 0.05", "within 0..1"])(
  "`states where` reads a state %s",
  async (set) => {
    // The root has no value outside the triangle, and the shares settle at a third each.
    const text = `state a ${set}
    state b ${set}
    states where a + b <= 1
    next a = (1 - b) / 2
    next b = (1 - a) / 2 * (a + b < 0.99) + b * (a + b >= 0.99) / 2
    reward r = 1 + 0 * sqrt(1.000001 - a - b) + a
    maximize total r, discount 0.5
    start a = 1 / 3, b = 1 / 3`;
    expectNear((await mdpc.solve({ text })).value, 8 / 3);
  },
);

test("a limit is kept on lists that mdpc chooses", async () => {
  // The budget is spent evenly, so the effort is 0.3 in every step.
  const text = `state s in {only}
    action effort within 0..1
    next s = only
    reward gain = effort - effort ^ 2 / 2
    reward spent = effort
    maximize total gain, discount 0.9
    subject to total spent <= 3.14, discount 0.9
    start s = only`;
  const { value, error, converged, lower } = await mdpc.solve({ text });
  expect({ converged, lower }).toEqual({ converged: true, lower: NaN });
  expect(Math.abs(value - (3.14 - 0.314 * 1.57))).toBeLessThan(2 * error);
});

test("lists keep off an end at which the reward has no value", async () => {
  const text = `state s in {only}
    action eaten within 0..1
    next s = only
    reward joy = log(eaten)
    reward used = eaten
    maximize total joy, discount 0.9
    subject to total used <= 3.14, discount 0.9
    start s = only`;
  expectNear((await mdpc.solve({ text }, { asDiscretised: true })).value, 10 * Math.log(0.314));
});

test("an active learner's action is continuous too", async () => {
  // The first step reveals the target. Until then the best guess is its mean, at a cost of its variance.
  const text = `unknown target ~ categorical {0.23: 0.5, 0.71: 0.5}
    state s in {only}
    action guess within 0..1
    observe high = target > 0.5
    next s = only
    reward score = 1 - (guess - target) ^ 2
    learning active
    maximize total score, horizon 3
    start s = only`;
  const { value, converged } = await mdpc.solve({ text });
  expect(converged).toBe(true);
  expectNear(value, 3 - 0.24 ** 2);
});

test("rules on lists never take more than there is", async () => {
  const text = `unknown growth ~ categorical {1.5: 0.5, 2: 0.5}
    state stock within 0..10
    action harvest within 0..stock
    observe fast = growth > 1.7
    next stock = min(10, growth * (stock - harvest))
    reward catch = harvest
    learning active, points 3
    maximize total catch, discount 0.9
    start stock = 4`;
  const { chosen, optimum } = await mdpc.rules({ text }, { accuracy: 0.1, asDiscretised: true });
  expect(chosen.value).toBeLessThan(1.001 * optimum);
});

test.each([
  ["state x within 0..1 by 0.1", "bad-set", /x in grid 0..1 by 0.1/],
  ["state x within 1..0", "bad-set", /lower end first/],
  ["state x within 0..1\naction a within 0..1 / x", "bad-set", /no limit/],
  ["state x within 0..1\naction a within 0..1\naction b within 0..a", "dependency", /reads `a`/],
  ["state x within 0..1\naction a within 0.5..x", "dead-end", /No decision/],
  [
    "state x within 0..1\naction a[1..2] within 0..1\nrequire a[1] + a[2] == 1",
    "dependency",
    /let/,
  ],
  ["state x within 0..1\naction a within 0..1\nreward q = sqrt(x - a)", "undefined-value", /`q`/],
])("%j is refused", async (head, code, message) => {
  const text = `${head}\nnext x = x\nreward r = x\nmaximize total r, discount 0.5\nstart x = 1`;
  expect(await faultOf(mdpc.solve({ text }))).toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test("in a range that is far too wide, courses and tables have points where the process is", async () => {
  const text = `state wealth within 0.001..20000
    action stake within 0..0.9
    random wins ~ bernoulli(0.6)
    next wealth = wealth * (if wins then 1 + stake else 1 - stake)
    terminal joy = log(wealth)
    maximize total joy, horizon 2
    start wealth = 10`;
  const kelly = Math.log(10) + 2 * (0.6 * Math.log(1.2) + 0.4 * Math.log(0.8));
  const out = path("kelly.csv");
  await mdpc.solve({ text }, { out, asDiscretised: true });
  const { policies } = await mdpc.evaluate(
    { text },
    { policy: ["optimal", out], asDiscretised: true },
  );
  for (const { rewards, byStep } of policies) {
    expectNear(rewards.joy.mean, kelly);
    expectNear(byStep[2].states.wealth.mean, 10 * 1.04 ** 2, 0.01);
  }
});

test("a table with chances is followed on its own points and amounts", async () => {
  const text = `state x within 0..10
    action effort within 0..1
    next x = x
    reward gain = x * effort
    maximize total gain, horizon 1
    start x = 3.33`;
  const policy = [0.317, 0.613].map((effort) => ({ x: 3.33, effort, probability: 0.5 }));
  const { policies } = await mdpc.evaluate({ text }, { policy: [policy], asDiscretised: true });
  expectNear(policies[0].rewards.gain.mean, 3.33 * 0.465, 1e-9);
});

test.each([
  ["an amount of none", "trade != 0"],
  ["a size of none", "abs(trade) > 0"],
  ["a level that stays", "held + trade != held"],
])("a fixed cost is avoided by %s inside the range", async (_, trades) => {
  const text = `state held within -5..5
    action trade within -3..7
    next held = held + trade
    reward cost = (held + trade) ^ 2 + 2 * (${trades})
    minimize total cost, horizon 2
    start held = 0.3`;
  const { value, at } = await mdpc.solve({ text }, { at: [{ held: 0.7 }], asDiscretised: true });
  expectNear(value, 2 * 0.3 ** 2);
  expect(at[0].action).toEqual({ trade: 0 });
});

test("runs that miss a rare loss do not contradict the value", async () => {
  const text = `state x within -8..8
    action isWary in bool
    random shock ~ normal(mean: isWary, sd: 1)
    next x = x
    reward cost = 1 + 1e9 * (shock > 6)
    minimize total cost, horizon 1
    start x = 0`;
  const { value, converged } = await mdpc.solve({ text });
  expect(converged).toBe(true);
  expectNear(value, 1.986588);
});

test("an action's end may be an enclosing stage's action", async () => {
  const text = `stage plan {
      action area within 0..1
      goto grow
      stage grow {
        action sown within 0..area
        reward profit = sown - area ^ 2
        goto plan
      }
    }
    maximize total profit, discount 0.5
    start plan`;
  expectNear((await mdpc.solve({ text }, { asDiscretised: true })).value, 0.5);
});

test("a start just below a tipping point is told from one above it", async () => {
  const text = `state n within 0..1
    action waits in bool
    next n = n + 0.8 * n * (1 - n) * (n - 0.5)
    reward size = n
    maximize total size, discount 0.99
    start n = 0.4999`;
  let [n, truth] = [0.4999, 0];
  for (let year = 0; year < 500; year++, n += 0.8 * n * (1 - n) * (n - 0.5))
    truth += 0.99 ** year * n;
  expectNear((await mdpc.solve({ text }, { asDiscretised: true })).value, truth);
});

test("a saved solution without a post-decision table is loaded", async () => {
  const text = `state x within 1..20
    action stake within 0..1
    random wins ~ bernoulli(0.6)
    next x = x + (if wins then stake else -stake)
    terminal joy = log(x)
    maximize total joy, horizon 1
    start x = 3`;
  const save = path("stake.solution");
  const { value, chosen } = await mdpc.solve({ text }, { save, asDiscretised: true });
  expect(chosen.postDecision).toBeUndefined();
  expect((await mdpc.solve({ text }, { load: save, asDiscretised: true })).value).toBe(value);
});
