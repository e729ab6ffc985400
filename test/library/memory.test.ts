// Tables in memory, policies as functions, and a model as an environment.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import * as mdpc from "../../src/index.js";
import { folder } from "../model/support.js";

const PEST = `param spread = 0.4 within 0..1
param price = 2
state pests in 0..3
action spray in bool
require not spray or pests > 0
random grows ~ bernoulli(spread)
next pests = if spray then 0 else min(pests + grows, 3)
reward cost = pests + price * spray
terminal cost = 5 * pests
minimize total cost, discount 0.8, horizon 6
start pests = 0
policy late { spray = pests == 3 or (pests > 0 and time == 5) }`;
const UNSURE =
  PEST.replace(/param spread.*/, "unknown spread ~ categorical {0.2: 0.5, 0.7: 0.5}") +
  "\nlearning passive";
const late = ({ pests, time }) => ({ spray: pests === 3 || (pests > 0 && time === 5) });
const data = { pests: [0, 0, 1, 1, 2], spray: Array(5).fill(false) };

const { path, read } = folder({ "rates.csv": "kind,rate\na,1\nb,1" });
const modelOf = async (text) => (await mdpc.compile(text)).model;

function asCsv(columns) {
  const all = Object.values(columns);
  const cell = (value) =>
    value !== value || value === null ? "" : value === Infinity ? "Inf" : value;
  const rows = Array.from(all[0], (_, row) => all.map((column) => cell(column[row])));
  return [Object.keys(columns), ...rows].map((row) => `${row.join()}\n`).join("");
}

test.each([
  ["solve", PEST, {}],
  ["solve", UNSURE, { points: 3 }],
  ["simulate", PEST, { runs: 3 }],
  ["evaluate", PEST, {}],
  ["update", UNSURE, { data }],
  ["fit", PEST, { data, estimate: "spread" }],
  ["rank", PEST, { data, cull: { spray: true } }],
  ["sweep", PEST, { vary: "price=1..3 by 1" }],
  ["search", PEST, { effort: 0.01, runs: 20 }],
])("the table of %s is that of its file", async (task, text, options) => {
  const { table } = await mdpc[task]({ text }, { ...options, table: true });
  await mdpc[task]({ text }, { ...options, out: path("out.csv") });
  expect(asCsv(table)).toBe(read("out.csv").replace(/"/g, ""));
});

test("a solution lists its policy, which can be followed as a table", async () => {
  const solution = await (await modelOf(PEST)).solve();
  const policy = await solution.policy();
  expect(policy).toEqual((await mdpc.solve({ text: PEST }, { table: true })).table);
  expect([policy.value[0], policy.spray[0]]).toEqual([solution.value, false]);
  const { policies } = await mdpc.evaluate({ text: PEST }, { policy: [policy, "late"] });
  expect(policies[0].rewards.cost.mean).toBeCloseTo(solution.value, 9);
});

test("estimates are parameters, and a model's own tables can be given", async () => {
  const { table } = await mdpc.fit({ text: PEST }, { data, estimate: "spread", table: true });
  const params = [{ name: table.name[0], value: table.value[0] }];
  expect((await mdpc.solve({ text: PEST }, { params })).value).toBeCloseTo(
    (await mdpc.solve({ text: PEST }, { params: { spread: 0.5 } })).value,
    3,
  );
  const text = `set kind from "rates.csv"\nparam rate[kind] from "rates.csv"\nstate s in kind\nnext s = s
    reward r = rate[s]\nstart s = b\nmaximize total r, horizon 2`;
  const rates = { kind: ["a", "b"], rate: Float64Array.of(1, 0.125) };
  const given = (name) => ({ text, path: path("m.mdp"), tables: { [name]: rates } });
  expect((await mdpc.solve(given("rates.csv"))).value).toBe(0.25);
  await expect(mdpc.solve(given("rate.csv"))).rejects.toThrow(
    /no table "rate.csv". Did you mean `rates.csv`/,
  );
  await expect(mdpc.update({ text: UNSURE }, { data: { pests: [1], spray: [] } })).rejects.toThrow(
    "differ in length",
  );
});

test("a chart comes as SVG, and is written as PNG", async () => {
  const { chart } = await mdpc.solve({ text: PEST }, { chart: true, plot: path("pest.png") });
  const png = readFileSync(path("pest.png"));
  expect(png.toString("latin1", 1, 4)).toBe("PNG");
  expect(png.readUInt32BE(16)).toBe(2 * Number(/width="(\d+)"/.exec(chart)[1]));
});

describe("a function as a policy", () => {
  test.each(["simulate", "evaluate"])(
    "does in %s what the same written policy does",
    async (task) => {
      const options = { policy: ["late", late] };
      for (const { policies } of [
        await mdpc[task]({ text: PEST }, options),
        await (await modelOf(PEST))[task](options),
      ])
        expect(policies[1].rewards.cost.mean).toBe(policies[0].rewards.cost.mean);
    },
  );

  test("is told the manager's beliefs", async () => {
    const seen = new Set();
    const policy = (_, { spread }) => (seen.add(spread[0.7].toFixed(3)), { spray: false });
    await mdpc.simulate({ text: UNSURE }, { policy, runs: 30, steps: 2 });
    expect([...seen].sort()).toEqual([(0.3 / 1.1).toFixed(3), "0.500", (0.7 / 0.9).toFixed(3)]);
  });

  test.each([
    [() => ({ spray: true }), /^model.mdp:5:9: .*`require` forbids. This happens at pests = 0/],
    [() => ({ spary: true }), /has `spary`.*Did you mean `spray`/],
    [() => ({ spray: 7 }), /for `spray`, `7` is not in/],
    [async () => ({ spray: false }), /must be an object with `spray`/],
  ])("is refused where it is at fault: %s", async (policy, message) => {
    await expect(mdpc.simulate({ text: PEST }, { policy })).rejects.toThrow(message);
  });
});

describe("an environment", () => {
  const first = (environment) => environment.allowed()[0];

  function meanTotal(environment, decide, runs) {
    let total = 0;
    for (let run = 0; run < runs; run++) {
      let state = environment.reset(run === 0 ? { seed: 7 } : {});
      for (let weight = 1, step; !step?.ended; weight *= step.discount) {
        step = environment.step(decide(state));
        [total, state] = [total + weight * step.reward, step.state];
      }
    }
    return total / runs;
  }

  test.each([
    ["a horizon", PEST, {}],
    ["an unknown", UNSURE, {}],
    ["a truth", UNSURE, { truth: { spread: 0.7, price: 7 }, at: { pests: 2, time: 1 } }],
    [
      "durations and a stop",
      `${PEST.replace(", horizon 6", "").replace(/policy.*/, "policy late { spray = false }")}\nduration = 1 + grows\nstop when pests == 2`,
      {},
    ],
    ["a start that is a stop", `${PEST}\nstop when pests == 2`, { at: { pests: 2 } }],
  ])("meets the luck of simulate, with %s", async (_, text, options) => {
    const model = await modelOf(text);
    const { policies } = await model.simulate({ ...options, policy: "late", runs: 20, seed: 7 });
    expect(meanTotal(model.environment(options), late, 20)).toBeCloseTo(
      policies[0].rewards.cost.mean,
      10,
    );
  });

  test("shows what is seen, and follows beliefs about the rest", async () => {
    const environment = (
      await modelOf(`hidden state there in bool\naction look in bool\nnext there = there
      observe seen ~ bernoulli(0.5 * there)\nreward r = look\nstart there ~ bernoulli(0.5)\nmaximize total r, discount 0.5`)
    ).environment({ learns: true });
    expect(environment.reset()).toEqual({});
    const { state, observations } = environment.step(first(environment));
    expect([state, Object.keys(observations)]).toEqual([{}, ["seen"]]);
    expect(environment.beliefs().there.true).toBeCloseTo(observations.seen ? 1 : 1 / 3, 12);
  });

  test("refuses a forbidden decision, and a step outside a run", async () => {
    const environment = (await modelOf(PEST)).environment();
    expect(() => environment.step({ spray: false })).toThrow("No run has begun");
    environment.reset();
    expect(environment.allowed()).toEqual([{ spray: false }]);
    expect(() => environment.step({ spray: true })).toThrow(/^model.mdp:5:9: A `require` forbids/);
    expect(
      Array.from({ length: 6 }, () => environment.step(first(environment)).ended).indexOf(true),
    ).toBe(5);
    expect(() => environment.step({ spray: false })).toThrow("The run has ended");
  });
});

test("an action that is `within` a range takes any value in it", async () => {
  const model = await modelOf(`state x within 0..10\naction u within 0..x\nnext x = x - u
    reward r = u\nstart x = 5\nmaximize total r, horizon 2`);
  const stock = model.environment();
  stock.reset();
  expect(() => stock.step({ u: 6 })).toThrow("`u` is 6, which is not within 0..5");
  expect(stock.step({ u: 0.123 })).toMatchObject({ reward: 0.123, state: { x: 5 - 0.123 } });
  const policy = ({ x }) => ({ u: x / 3 });
  for (const { policies } of [
    await model.simulate({ policy, runs: 2 }),
    await model.evaluate({ policy }),
  ])
    expect(policies[0].rewards.r.mean).toBeCloseTo(5 / 3 + 10 / 9, 6);
});
