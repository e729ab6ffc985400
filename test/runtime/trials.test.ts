import { describe, expect, test } from "vitest";
import { expectEnclosed, expectNear } from "../support/assertions.js";
import { ENGINES, model } from "../support/models.js";

function expectSampled({ mean, se }, truth) {
  expectNear(mean, truth, 4 * se + 1e-5 * Math.abs(truth), "the simulated mean");
  expect(se).toBeLessThan(0.05 * Math.abs(truth));
}

const machine = (objective, start = "working = true") => `
  param fails = 0.2
  state working in bool
  action repair in bool
  random luck ~ uniform(min: 0, max: 1)
  next working = if working then luck > fails else repair and luck < 0.6
  reward profit = 10 * working - 2 * repair
  reward idle = not working
  policy mend { repair = not working }
  policy always { repair = true }
  policy never { repair = false }
  maximize ${objective}
  start ${start}`;

const walk = `
  state x in 0..6
  next x ~ categorical {x + 1: 0.5, x - 1: rest}
  stop when x == 0
  stop when x == 6
  reward r = 1
  terminal r = 10 * x`;

// Under `mend`, the machine works at step t with probability 0.75 + 0.25 × 0.2^t.
const CASES = [
  ["a horizon", machine("total profit, horizon 3"), { policy: "mend" }, "profit", 21 + 3 * 1.24],
  ["a discount", machine("total profit, discount 0.5"), {}, "profit", 14 + 3 / 0.9],
  ["a second reward", machine("total profit, discount 0.5"), {}, "idle", 0.5 - 0.25 / 0.9],
  ["the average", machine("average profit"), {}, "profit", 7],
  ["another truth", machine("average profit"), { truth: { fails: 0.6 } }, "profit", 4],
  [
    "a random start",
    machine("total profit, discount 0.5", "working ~ bernoulli(0.75)"),
    {},
    "profit",
    14,
  ],
  [
    "a later start",
    machine("total profit, horizon 3"),
    { at: { working: false, time: 1 } },
    "profit",
    4,
  ],
  ["stops", `${walk}\nmaximize total r\nstart x = 2`, {}, "r", 8 + 20],
  ["a start at a stop", `${walk}\nmaximize total r\nstart x = 6`, {}, "r", 60],
  [
    "a start that may be a stop",
    `${walk}\nmaximize total r\nstart x ~ choice({2, 6})`,
    {},
    "r",
    44,
  ],
  [
    "stops before a horizon",
    `${walk}\nmaximize total r, discount 0.5, horizon 2\nstart x = 5`,
    {},
    "r",
    1 + 15 + 0.25 + 5,
  ],
  [
    "a start between grid points",
    `state x in grid 0..8
     random w ~ uniform(min: 0, max: 2)
     next x = x / 2 + w
     reward r = x
     maximize total r, discount 0.5
     start x = 4.3`,
    {},
    "r",
    4 + 2.3 / 0.75,
  ],
  [
    "a reward that reads the next state",
    `state x in 0..1
     next x ~ choice(0..1)
     reward r = x + 2 * next x
     maximize total r, discount 0.5
     start x = 1`,
    {},
    "r",
    1.5 + 2,
  ],
];

describe.each(CASES)("with %s", (_, source, options, reward, truth) => {
  test.each(ENGINES)("evaluate gives the closed form (%s)", async (engine) => {
    const { converged, policies } = await (await model(source)).evaluate({ ...options, engine });
    expect(converged).toBe(true);
    expectEnclosed(policies[0].rewards[reward], truth);
    expectNear(policies[0].rewards[reward].mean, truth, 1e-5 * truth);
  });

  test("simulate comes near it", async () => {
    const runs = source.includes("average") ? 200 : 4000;
    const { policies } = await (await model(source)).simulate({ ...options, runs });
    expectSampled(policies[0].rewards[reward], truth);
  });
});

describe.each(ENGINES)("distributions on the %s engine", (engine) => {
  test("by step and in the long run", async () => {
    const compiled = await model(machine("average profit"));
    const [{ byStep, longRun }] = (await compiled.evaluate({ engine, steps: 3 })).policies;
    expect(byStep).toHaveLength(4);
    for (const { step, states } of byStep)
      expectNear(states.working.shares.true, 0.75 + 0.25 * 0.2 ** step, 1e-12);
    expectNear(longRun.working.shares.true, 0.75, 1e-6);
  });

  test("the chance of each stop", async () => {
    const compiled = await model(`${walk}\nmaximize total r\nstart x = 2`);
    const [{ stops, byStep }] = (await compiled.evaluate({ engine })).policies;
    expectNear(stops[0], 2 / 3, 1e-6);
    expectNear(stops[1], 1 / 3, 1e-6);
    expectNear(byStep[2].running, 0.75, 1e-12);
  });

  test("a slow leak empties its states in the long run", async () => {
    const compiled = await model(`
      state x in 0..9
      state alive in bool
      random dies ~ bernoulli(1e-11)
      next alive = alive and not dies
      next x ~ choice(0..9)
      reward r = alive
      maximize total r, discount 0.9
      start x = 0, alive = true`);
    const { converged, policies } = await compiled.evaluate({ engine });
    expect(converged).toBe(true);
    expectNear(policies[0].longRun.alive.shares.true, 0, 1e-6);
    expectNear(policies[0].longRun.x.mean, 4.5, 1e-5);
  });

  test("a slow race between a stop and a cycle", async () => {
    const compiled = await model(`
      state m in 0..2
      state k in 0..3
      state x in grid 0..10 by 1
      random d ~ choice({-0.7, 0.6})
      next m ~ if m == 0 then categorical {1: 0.0008, 2: 0.003, 0: rest} else categorical {m: 1}
      next k = if m == 0 then 0 else mod(k + 1, 4)
      next x = if m == 0 then x + d else if mod(k, 2) == 1 then 0.9 * x + 0.3 else x
      stop when m == 2
      reward r = x
      maximize total r, discount 0.9
      start m = 0, k = 0, x = 2.37`);
    const { policies } = await compiled.evaluate({ engine, steps: 1, asDiscretised: true });
    expectNear(policies[0].stops[0], 0.003 / 0.0038, 1e-6);
  });

  test("a rare switch evens out in the long run, or that is left unsaid", async () => {
    const compiled = await model(`
      state x in 0..9
      state on in bool
      random flips ~ bernoulli(1e-11)
      next on = on != flips
      next x ~ choice(0..9)
      reward r = on
      maximize total r, discount 0.9
      start x = 0, on = true`);
    const { converged, policies } = await compiled.evaluate({ engine });
    if (converged || engine === "sparse") expectNear(policies[0].longRun.on.shares.true, 0.5, 1e-6);
    else expect(policies[0].longRun).toBeUndefined();
  });

  test("the long run of a start that splits between a cycle and a trap", async () => {
    const compiled = await model(`
      state x in 0..3
      next x ~ if x == 0 then categorical {1: 0.003, 3: 0.001, 0: rest}
        else categorical {(if x == 3 then 3 else 3 - x): 1}
      reward r = x
      maximize average r
      start x = 0`);
    const [{ longRun, rewards }] = (await compiled.evaluate({ engine })).policies;
    expectNear(longRun.x.mean, 0.75 * 1.5 + 0.25 * 3, 1e-5);
    expectEnclosed(rewards.r, 0.75 * 1.5 + 0.25 * 3);
  });
});

test("the long run of a large queue counts a far well that is slow to leave", async () => {
  const compiled = await model(`
    state x in 0..120
    state y in 0..120
    random e ~ categorical {1: (if x < 60 then 0.15 else 0.38), 2: 0.25, 3: 0.1, 4: 0.105, 0: rest}
    next x = clamp(x + (e == 1) - (e == 2), 0, 120)
    next y = clamp(y + (e == 3) - (e == 4), 0, 120)
    reward r = x
    maximize total r, discount 0.9
    start x = 0, y = 0`);
  let [share, total, sum] = [1, 0, 0];
  for (let x = 0; x <= 120; share *= (x++ < 60 ? 0.15 : 0.38) / 0.25)
    [total, sum] = [total + share, sum + x * share];
  const [{ longRun }] = (await compiled.evaluate({ engine: "sparse", steps: 1 })).policies;
  expectNear(longRun.x.mean, sum / total, 1e-6);
});

describe("simulate", () => {
  test("counts the runs that each stop ends", async () => {
    const compiled = await model(`${walk}\nmaximize total r\nstart x = 2`);
    const [{ stops }] = (await compiled.simulate({ runs: 4000 })).policies;
    expectNear(stops[0], 2 / 3, 0.03);
    expectNear(stops[0] + stops[1], 1, 1e-12);
  });

  test("compares policies on the same draws", async () => {
    const compiled = await model(machine("total profit, horizon 1"));
    const { policies } = await compiled.simulate({ policy: ["mend", "always"] });
    expect(policies[1].rewards.profit.difference).toEqual({ mean: -2, se: 0 });
    const longer = await model(machine("total profit, horizon 30"));
    const [, always] = (await longer.simulate({ policy: ["mend", "always"] })).policies;
    expect(always.rewards.idle.se).toBeGreaterThan(0);
    expect(always.rewards.idle.difference).toEqual({ mean: 0, se: 0 });
  });

  const rivals = `
    unknown world ~ categorical {good: 0.25, bad: 0.75}
    state x in 0..1
    next x = x
    reward r = world == good
    maximize total r, horizon 20
    learning none
    start x = 0`;

  test("draws an unknown once a run", async () => {
    const [{ rewards }] = (await (await model(rivals)).simulate({ runs: 2000 })).policies;
    expectSampled(rewards.r, 5);
    expect(rewards.r.quantiles).toMatchObject({ 0.5: 0, 0.95: 20 });
  });

  test("takes an unknown from `truth`", async () => {
    const { policies } = await (await model(rivals)).simulate({ truth: { world: "good" } });
    expect(policies[0].rewards.r).toMatchObject({ mean: 20, se: 0 });
  });

  test("keeps the manager's policy when the truth differs", async () => {
    const compiled = await model(`
      param price = 1
      state x in 0..1
      action sell in bool
      next x = x
      reward r = sell * price
      maximize total r, horizon 4
      start x = 0`);
    const options = { truth: { price: -3 } };
    expect((await compiled.simulate(options)).policies[0].rewards.r.mean).toBe(-12);
    expect((await compiled.evaluate(options)).policies[0].rewards.r.mean).toBe(-12);
  });

  test("depends on the seed, and not on the number of threads", async () => {
    const compiled = await model(machine("average profit"));
    const run = (seed, threads, runs) =>
      compiled.simulate({ policy: "mend", runs, steps: 3000, seed, threads });
    expect(await run(7, 3, 400)).toEqual(await run(7, 1, 400));
    expect((await run(8, 1, 2)).policies).not.toEqual((await run(7, 1, 2)).policies);
  });
});

test("transitions lists a row for each allowed state and decision", async () => {
  const compiled = await model(`
    state x in 0..2
    action a in 0..1
    require a <= x
    next x ~ categorical {x + 1: 0.25, x - a: rest}
    stop when x == 2
    reward cost = 3 * a + next x
    terminal cost = 7
    minimize total cost`);
  const lists = Object.entries(compiled.transitions()).filter(([, list]) =>
    ArrayBuffer.isView(list),
  );
  expect(Object.fromEntries(lists.map(([name, list]) => [name, [...list]]))).toEqual({
    state: [0, 1, 1],
    action: [0, 0, 1],
    reward: [0.25, 1.25, 3.5],
    rowStart: [0, 2, 4, 6],
    next: [0, 1, 1, 2, 0, 2],
    probability: [0.75, 0.25, 0.75, 0.25, 0.75, 0.25],
    duration: [1, 1, 1],
    stop: [2],
    terminal: [7],
  });
});

test("the last step's reward counts the runs that have stopped, and is absent where others are cut off", async () => {
  const source = (objective) => `state dead in bool
    next dead ~ bernoulli(0.1)
    stop when dead
    reward r = 0
    terminal r = 100
    maximize ${objective}
    start dead = false`;
  const lastOf = async (objective, steps) =>
    (await (await model(source(objective))).simulate({ steps, runs: 4000 })).policies[0].byStep[3];
  expectNear((await lastOf("total r, horizon 3")).rewards.r.mean, 81, 2.5);
  expect((await lastOf("total r", 3)).rewards).toEqual({});
});
