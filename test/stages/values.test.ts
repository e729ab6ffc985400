import fc from "fast-check";
import { test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { cow, exactly, worth } from "./support.js";

const best = (count, worthOf) =>
  Math.max(...Array.from({ length: count }, (_, k) => worthOf(k + 1)));
const timber = (age) => 100 * (1 - Math.exp(-age / 15)) ** 3;

const forest = `stage bare {
    action age in 1..60
    reward net = -5
    goto stand
    stage stand {
      duration = age
      reward net at end = 100 * (1 - exp(-age / 15)) ^ 3
      reward work = 3 + age / 10
      goto bare
    }
  }
  start bare`;

test.each([
  ["total net, discount 0.97", (t) => (0.97 ** t * timber(t) - 5) / (1 - 0.97 ** t)],
  ["average net", (t) => (timber(t) - 5) / t],
  ["average net per work", (t) => (timber(t) - 5) / (3 + t / 10)],
])("the rotation that maximises %s has its closed form", async (criterion, worthOf) => {
  const solution = await exactly(forest, `maximize ${criterion}`);
  expectNear(solution.value, best(60, worthOf), 1e-7);
  expectNear(worthOf(solution.at({ stage: "bare" }).action.age), solution.value, 1e-7);
});

test("replacement at an age has the cost rate of renewal theory", async () => {
  const source = `stage running {
      state age in 0..9
      action renew in bool
      require renew or age < 9
      random fails ~ bernoulli(age / 10)
      duration = if renew then 0.5 else 1
      reward cost = if renew then 2 else 10 * fails
      goto running(age: if renew or fails then 0 else age + 1)
    }
    start running(age: 0)
    minimize average cost`;
  const rate = (limit) => {
    let [alive, time] = [1, 0];
    for (let age = 0; age < limit; age++) [time, alive] = [time + alive, alive * (1 - age / 10)];
    return (2 * alive + 10 * (1 - alive)) / (time + 0.5 * alive);
  };
  expectNear(await worth(source), -best(9, (limit) => -rate(limit)), 1e-8);
});

test("a horizon counts decisions, and durations discount", async () => {
  const source = `state s in {0}
    next s = 0
    duration = 2
    reward r = 1
    reward r at end = 4
    terminal r = 64
    start s = 0
    maximize total r, discount 0.5, horizon 2`;
  expectNear(await worth(source), 2 + 0.5 + 4, 1e-9);
});

test("the two-level cow has the values published for the R package MDP2", async () => {
  const solution = await exactly(cow);
  expectNear(solution.value, 115594.1, 0.06);
  expectNear(solution.at({ stage: "cow", merit: 2 }).value, 125468.3, 0.06);
  const { choices } = solution.at({ stage: "year", merit: 1, parity: 2, grade: 0 });
  expectNear(choices[0].loss, 229.7014, 0.001);
  expectNear(await worth(cow, "maximize average profit"), 11543.83, 0.006);
});

const table = (cell) =>
  fc.array(fc.array(cell, { minLength: 2, maxLength: 2 }), { minLength: 3, maxLength: 3 });
const tenths = (min, max) => fc.integer({ min, max }).map((count) => count / 10);

/** The flat model folds the outer stage into the first inner step, and so has no step in no time. */
function rewritings(tables) {
  const shared = `${Object.entries(tables)
    .map(([name, values]) => `param ${name}[1..3, 1..2] = ${JSON.stringify(values)}`)
    .join("\n")}
    state market in 1..2`;
  const step = (plan) => `action quit in bool
    require quit or age < 3
    random hit ~ bernoulli(risk[age, ${plan}])
    duration = wait[age, ${plan}] + hit
    next market = if hit then 3 - market else market
    reward q = output[age, market]
    reward r at end = quit * sale[age, ${plan}]`;
  const staged = `${shared}
    stage outer {
      action plan in 1..2
      reward r = -plan / market
      goto inner(age: 1)
      stage inner {
        state age in 1..3
        ${step("plan")}
        reward r = pay[age, market] * plan
        goto if quit or (hit and age == 2) then outer else inner(age: age + 1)
      }
    }
    start outer, market = 1`;
  const flat = `${shared}
    state age in 1..3
    state held in 1..2
    action plan in 1..2
    require age == 1 or plan == held
    ${step("plan")}
    reward r = pay[age, market] * plan - (age == 1) * plan / market
    next age = if quit or (hit and age == 2) then 1 else age + 1
    next held = plan
    start age = 1, held = 1, market = 1`;
  return [staged, flat];
}

test.each(["maximize total r, discount 0.9", "minimize average r", "maximize average r per q"])(
  "a hierarchic model and its flat rewriting have the same value: %s",
  async (objective) => {
    const tables = fc.record({
      risk: table(tenths(1, 9)),
      wait: table(tenths(0, 30)),
      output: table(tenths(1, 50)),
      sale: table(tenths(-20, 50)),
      pay: table(tenths(-30, 30)),
    });
    const agree = async (drawn) => {
      const [staged, flat] = rewritings(drawn);
      expectNear(await worth(staged, objective), await worth(flat, objective), 1e-6);
    };
    await fc.assert(fc.asyncProperty(tables, agree), { seed: 4, numRuns: 15, endOnFailure: true });
  },
);

test("two seasons as stages are worth what a state for the season is", async () => {
  const step = (season) => `action treat in bool
    next pests ~ binomial(size: 3, prob: (1 + pests) / (4 + ${season}) / (1 + treat))
    reward cost = pests * ${season} + treat`;
  const staged = `state pests in 0..3
    stage summer {\n${step(1)}\ngoto winter\n}
    stage winter {\n${step(2)}\ngoto summer\n}
    start summer, pests = 2`;
  const flat = `state pests in 0..3
    state season in 1..2
    next season = 3 - season
    ${step("season")}
    start season = 1, pests = 2`;
  for (const objective of ["minimize total cost, discount 0.95", "minimize average cost"])
    expectNear(await worth(staged, objective), await worth(flat, objective), 1e-7);
});
