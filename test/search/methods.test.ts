import { describe, expect, test } from "vitest";
import { searched, tree, TREE_VALUE } from "./support.js";

const BY_STATE = ["fitted", "rollout", "q-learning", "sarsa", "deterministic"];
const ALL = [...BY_STATE, "genetic", "annealing"];

const expectNear = ({ mean, se }, value) =>
  expect(Math.abs(mean - value)).toBeLessThan(4 * se + 1e-3);

const staged = `
stage year {
  action crop in {oats, flax}
  goto field(weeds: false)
  stage field {
    state weeds in bool
    action hoe in bool
    require not hoe or weeds
    random sprout ~ bernoulli(0.8)
    duration = if crop == flax then 2 else 1
    reward gain = if not weeds then 0 else (if crop == flax then 5 else 2) * hoe
    goto if weeds then year else field(weeds: sprout)
  }
}
start year
maximize average gain`;

const stopping = `
state offer in 0..3
action take in bool
stop when offer == 0
random fresh ~ choice(1..3)
next offer = if take then 0 else fresh
reward net = if take then offer else -0.2
terminal net = 10
start offer = 1
maximize total net`;

describe.each(ALL)("%s", (method) => {
  test.each([
    ["a discount", tree(), TREE_VALUE],
    ["minimize", tree("minimize total cost, discount 0.9"), -TREE_VALUE],
    ["a long-run average", tree("maximize average wood"), 9 / (3 / 0.7 + 1)],
    ["stages, durations and require", staged, 5 / (2 * (1 / 0.8 + 1))],
  ])("finds the optimum under %s", async (_, source, value) => {
    const found = await searched(source, method);
    expect(await found.exact()).toBeCloseTo(value, 5);
    expect(found.gap).toMatchObject({ mean: 0, se: 0 });
    expect(found.baseline.bound).toBeCloseTo(value, 3);
  });

  test("follows the time under a horizon", async () => {
    // Saving doubles the stock, so it pays in every step but the last.
    const source = `state stock in {1, 2, 4, 8}
      action spend in bool
      next stock = if spend then 1 else min(8, 2 * stock)
      reward joy = spend * (stock - 0.5)
      start stock = 1
      maximize total joy, horizon 4`;
    expect((await searched(source, method)).value).toMatchObject({ mean: 7.5, se: 0 });
  });

  test("sees neither the truth nor the draws to come", async () => {
    const source = `unknown side ~ bernoulli(0.3)
      random toss ~ bernoulli(0.3)
      state one in {1}
      action guess[1..2] in bool
      next one = 1
      reward right = (guess[1] == side) + (guess[2] == toss)
      learning none
      start one = 1
      maximize total right, horizon 2`;
    const { value, asWritten } = await searched(source, method, { runs: 500 });
    for (const measured of [value, asWritten]) expectNear(measured, 2.8);
  });
});

test.each(["fitted", "q-learning", "sarsa"])("%s holds out for the best offer", async (method) => {
  expect(await (await searched(stopping, method)).exact()).toBeCloseTo(10 + 3 - 3 * 0.2, 5);
});

test("fitted maximises a ratio, not the reward", async () => {
  const source = tree(
    "maximize average wood per work",
    "reward work = 0.01 + (act == cut) * size ^ 3",
  );
  expect(await (await searched(source, "fitted")).exact()).toBeCloseTo(1 / (1.01 + 0.01 / 0.7), 5);
});

test("fitted keeps to a budget among more decisions than it can list", async () => {
  const source = `state year in 0..1
    action fund[1..30] in bool
    require count(fund[i] for i in 1..30) <= 3
    next year = 1 - year
    reward good = sum(fund[i] * (if year == 0 then i else 31 - i) for i in 1..30)
    start year = 0
    maximize total good, horizon 2`;
  const { value } = await searched(source, "fitted", { effort: 0.001, runs: 2, gap: false });
  expect(value.mean).toBe(2 * (30 + 29 + 28));
});

test("fitted insures against a loss too rare for its scenarios", async () => {
  const source = `state one in {1}
    action insure in bool
    random weather ~ normal(mean: 0, sd: 1)
    random flood ~ bernoulli(0.001)
    next one = 1
    reward money = weather - if insure then 0.5 else 1000 * flood
    start one = 1
    maximize total money, horizon 1`;
  expect(await (await searched(source, "fitted", { effort: 0.005 })).exact()).toBeCloseTo(-0.5, 6);
});

test("deterministic plans for the mean, and pays for it under the noise", async () => {
  const source = `state one in {1}
    action order in 0..10
    random demand ~ uniform(min: 0, max: 10)
    next one = 1
    reward profit = 10 * min(order, demand) - order
    start one = 1
    maximize total profit, horizon 1`;
  const profit = (order) => 9 * order - order ** 2 / 2;
  const { gap, differences } = await searched(source, "deterministic", { runs: 2000 });
  expectNear(gap, profit(9) - profit(5));
  expect(differences).toMatchObject({
    share: 1,
    states: [{ found: { order: 5 }, optimal: { order: 9 }, loss: expect.closeTo(8, 2) }],
  });
});

test("the value is that of the model as discretised, and the other is as written", async () => {
  const source = `unknown high ~ bernoulli(0.5)
    state x in grid 0..1
    state was in bool
    action idle in bool
    random noise ~ normal(mean: 0, sd: 1) nodes 1
    next x = 0.25
    next was = high
    reward r = (time == 1) * (x ^ 2 + noise ^ 2 + 2 * (was == high))
    learning none
    start x = 0, was = false
    maximize total r, horizon 2`;
  const { value, asWritten, baseline } = await searched(source, "genetic", { runs: 5000 });
  expect(baseline.bound).toBeCloseTo(0.25 + 0 + 1, 6);
  expectNear(value, 0.25 + 0 + 1);
  expectNear(asWritten, 0.0625 + 1 + 2);
});

test.each(["genetic", "annealing"])(
  "%s varies only the policy's copy of a parameter",
  async (method) => {
    const source = `param price = 2 within 0..10
    param free = 0 within -1..1
    state one in {1}
    action sell in 0..10
    next one = 1
    reward r = price * sell - sell ^ 2 / 7
    policy rule { sell = round(price + free) }
    start one = 1
    maximize total r, horizon 1`;
    const own = await searched(source, method);
    expect(Object.keys(own.policy.values)).toEqual(["free"]);
    expect(own.value.mean).toBeCloseTo(6 - 9 / 7);
    expect((await searched(source, method, { vary: ["price"] })).value.mean).toBeCloseTo(7);
  },
);

test("posterior learns what it is shown, and no sooner", async () => {
  const source = `unknown side ~ bernoulli(0.3)
    state one in {1}
    action guess in bool
    observe shown = side
    next one = 1
    reward right = guess == side
    learning passive
    start one = 1
    maximize total right, horizon 3`;
  const { value, gap } = await searched(source, "posterior", { runs: 400 });
  expectNear(value, 0.7 + 2);
  expect(gap.mean).toBe(0);
});

test("a table says which states it seldom visited", async () => {
  const source = `state n in 0..999
    action up in bool
    next n = up * 1
    reward r = n
    start n = 0
    maximize total r, discount 0.5`;
  const { visits } = await searched(source, "q-learning", { effort: 0.001 });
  expect(visits).toMatchObject({ stateCount: 1000, seldomCount: 998 });
  expect(visits.seldom.every(({ state }) => state.n > 1)).toBe(true);
});

test("a model too large to solve gets a bound that no policy passes", async () => {
  const source = `state lit[1..40] in bool
    action on in bool
    next lit[1..40] ~ bernoulli(if on then 0.5 else 0.1)
    reward r = count(lit[i] for i in 1..40) - on
    start lit[1..40] = false
    maximize total r, discount 0.5`;
  const { value, gap, baseline } = await searched(source, "genetic", { runs: 200 });
  expect(baseline.solved).toBeUndefined();
  expect(baseline.bound).toBeGreaterThanOrEqual(18);
  expectNear(value, 18);
  expect(gap.mean).toBeCloseTo(baseline.bound - value.mean);
});

test.each([
  ["q-learning", 'import "std:black-duck-regions"', /entries.*Use `fitted`/],
  ["fitted", 'import "std:sumatran-tiger"', /hidden.*Use `posterior`/],
  ["posterior", tree(), /there are none.*Use `fitted`/],
  ["fitted", tree(undefined, "subject to total wood <= 1, discount 0.9"), /Use `solve`/],
])("%s says why it does not suit", async (method, source, message) => {
  await expect(searched(source, method)).rejects.toMatchObject({
    diagnostics: [{ code: "method", message: expect.stringMatching(message) }],
  });
});
