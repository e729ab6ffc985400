import { describe, expect, test } from "vitest";
import { expectCertified, expectEnclosed, expectNear } from "../support/assertions.js";
import { ENGINES, model, refusal } from "../support/models.js";

// The limit turns a solver that never ends into a failed test.
const solved = async (source, options = {}) =>
  (await model(source)).solve({ timeLimit: 10, ...options });

const ring = (size, objective) => `
  state x in 0..${size - 1}
  next x = mod(x + 1, ${size})
  reward r = x == 0
  ${objective}
  start x = 0`;

const leak = (rate, objective) => `
  state alive in bool
  random dies ~ bernoulli(${rate})
  next alive = alive and not dies
  reward r = alive
  ${objective}
  start alive = true`;

const ruin = (goal, p) => `
  state cash in 0..${goal}
  next cash ~ categorical {cash + 1: ${p}, cash - 1: rest}
  stop when cash == 0 or cash == ${goal}`;

describe.each(ENGINES)("closed forms on the %s engine", (engine) => {
  test("a horizon discounts each step and the terminal reward, and counts time from 0", async () => {
    const solution = await solved(
      `state x in 0..9
       next x = min(x + 1, 9)
       reward r = time
       terminal r = 100 * x + time
       maximize total r, discount 0.5, horizon 3
       start x = 0`,
      { engine },
    );
    expectCertified(solution, 0.5 + 0.5 + 303 / 8);
    expectCertified(solution.at({ x: 4, time: 2 }), 2 + 503 / 2);
    expect(solution.at({ x: 4, time: 3 })).toMatchObject({ action: null, value: 403 });
  });

  test("the secretary problem passes over the first 37 of 100", async () => {
    const solution = await solved(
      `state best in {no, yes, gone}
       action take in bool
       next best ~ if take then categorical {gone: 1} else categorical {yes: 1 / (time + 2), no: rest}
       stop when best == gone
       reward r = (take and best == yes) * (time + 1) / 100
       maximize total r, horizon 100
       start best = yes`,
      { engine },
    );
    let harmonic = 0;
    for (let k = 37; k < 100; k++) harmonic += 1 / k;
    expectCertified(solution, 0.37 * harmonic, 1);
    expect([36, 37].map((time) => solution.at({ best: "yes", time }).action.take)).toEqual([
      false,
      true,
    ]);
  });

  test.each([0.5, 0.999, 0.999999])("a ring at discount %d", async (d) => {
    const solution = await solved(ring(101, `maximize total r, discount ${d}`), { engine });
    const truth = -1 / Math.expm1(101 * Math.log(d));
    expectCertified(solution, truth);
    expectCertified(solution.at({ x: 100 }), d * truth, truth);
  });

  test.each([1e-3, 1e-7])("a leak of %d, discounted", async (rate) => {
    const solution = await solved(leak(rate, "maximize total r, discount 0.99999"), { engine });
    expectCertified(solution, 1 / (1 - 0.99999 + 0.99999 * rate));
  });

  test.each([0.5, 1e-3, 1e-6])("a leak of %d, in total", async (rate) => {
    const solution = await solved(leak(rate, "stop when not alive\nmaximize total r"), { engine });
    expect(solution.converged).toBe(true);
    expectEnclosed(solution, 1 / rate, "the lifetime", 1e-9);
  });

  test.each([1e-3, 1e-9])("a leak of %d leaves nothing in the long run", async (rate) => {
    const solution = await solved(leak(rate, "maximize average r"), { engine });
    expectEnclosed(solution, 0);
    if (engine === "sparse" || solution.converged) expectCertified(solution, 0, 1);
  });

  test("a chain that switches rarely spends its time in proportion", async () => {
    const source = `
      state on in bool
      next on ~ bernoulli(if on then 1 - 3e-6 else 1e-6)
      reward r = on
      maximize average r
      start on = true`;
    expectCertified(await solved(source, { engine }), 0.25);
  });

  test.each([2, 7, 400])("a ring of period %d has an average", async (size) => {
    const solution = await solved(ring(size, "maximize average r"), { engine });
    expectCertified(solution, 1 / size);
  });

  test("the reward at the end of a long chain reaches its start", async () => {
    const source = (clause) => `
      state x in 0..1500
      action go in bool
      next x = x + go
      stop when x == 1500
      reward r = -0.001
      terminal r = 1000
      maximize total r ${clause}
      start x = 0`;
    const far = 0.999 ** 1500;
    expectCertified(await solved(source(""), { engine }), 998.5, 1000);
    expectCertified(await solved(source(", discount 0.999"), { engine }), 1001 * far - 1, 1000);
  });

  test("gambler's ruin: the chance of winning, and the length of a fair game", async () => {
    const winning = `${ruin(60, 0.48)}\nterminal won = cash == 60\nmaximize total won\nstart cash = 40`;
    const odds = 0.52 / 0.48;
    expectCertified(await solved(winning, { engine }), (odds ** 40 - 1) / (odds ** 60 - 1), 1);
    const length = `${ruin(200, 0.5)}\nreward steps = 1\nminimize total steps\nstart cash = 30`;
    expectCertified(await solved(length, { engine }), 30 * 170, 100 * 100);
  });

  test("an offer is accepted from the reservation wage up", async () => {
    const solution = await solved(
      `state offer in 0..10
       action accept in bool
       next offer ~ if accept then categorical {0: 1} else choice(1..10)
       stop when offer == 0
       reward r = if accept then offer else -0.5
       maximize total r
       start offer = 1`,
      { engine },
    );
    // Waiting is worth v = -0.5 + 0.7 v + (8 + 9 + 10) / 10.
    expectCertified(solution, 22 / 3, 10);
    expect([7, 8].map((offer) => solution.at({ offer }).action.accept)).toEqual([false, true]);
    expectNear(solution.at({ offer: 7 }).choices[1].loss, 1 / 3, 2e-5);
  });

  test("the gain differs between states, and the way into the best class is found", async () => {
    const solution = await solved(
      `state at in {fork, poor, fair, rich}
       action way in {safe, risky}
       next at ~ if at != fork then categorical {at: 1}
         else if way == safe then categorical {fair: 1} else categorical {rich: 0.3, poor: 0.2, fork: rest}
       reward r = match at {fork: 100 * (way == safe), poor: 1, fair: 2, rich: 4}
       maximize average r
       start at = fork`,
      { engine },
    );
    expectCertified(solution, 2.8, 4);
    expectCertified(solution.at({ at: "poor" }), 1, 4);
    expect(solution.at({ at: "fork" }).choices.map(({ loss }) => loss)).toEqual([null, 0]);
  });

  test("decisions with the same long run are ranked by what they collect on the way", async () => {
    const solution = await solved(
      `state x in 0..2
       action way in {direct, scenic}
       next x = if x == 0 and way == scenic then 1 else 2
       reward r = match x {0: 0, 1: 4, 2: 1}
       maximize average r
       start x = 0`,
      { engine },
    );
    expectCertified(solution, 1);
    expect(solution.at({ x: 0 })).toMatchObject({ action: { way: "scenic" }, tied: false });
    expectNear(solution.at({ x: 0 }).choices[0].loss, 3, 1e-5);
  });

  test.each(["total r, horizon 5", "total r, discount 0.9", "total r", "average r"])(
    "of decisions that tie under `%s`, the first is reported",
    async (objective) => {
      const solution = await solved(
        `state x in 0..3
         action a in 0..2
         action b in {u, v}
         next x ~ choice(0..3)
         ${objective === "total r" ? "stop when x == 3" : ""}
         reward r = if a == 0 then 0 else if a == 1 and b == u then 0.3 else 0.1 + 0.2
         maximize ${objective}`,
        { engine },
      );
      expect(solution.at({ x: 1 })).toMatchObject({ action: { a: 1, b: "u" }, tied: true });
    },
  );

  test.each(["total r, horizon 5", "total r, discount 0.9", "total r", "average r"])(
    "values that are all 0 converge under `%s`",
    async (objective) => {
      const source = `
        state x in 0..3
        action a in 0..1
        next x ~ choice(0..3)
        ${objective === "total r" ? "stop when x == 3" : ""}
        reward r = a * (x + 1)
        minimize ${objective}
        start x = 0`;
      expectCertified(await solved(source, { engine }), 0, 4);
    },
  );

  test.each([1e-12, 1e12])("the tolerance follows rewards of size %d", async (unit) => {
    const source = `
      state x in 0..1
      action a in 0..1
      next x = a
      reward r = ${unit} * (3 * x - a)
      maximize total r, discount 0.9
      start x = 0`;
    const solution = await solved(source, { engine });
    expectNear(solution.value / unit, 17, 21e-6);
    expect(solution.at({ x: 0 })).toMatchObject({ action: { a: 1 }, tied: false });
  });
});

test("two long queues are served by the cμ rule, without a long search", async () => {
  const solution = await solved(`
    state a in 0..50
    state b in 0..50
    action serve in {first, second}
    random e ~ categorical {0: 0.2, 1: 0.22, 2: rest}
    next a = if e == 0 then min(a + 1, 50) else if e == 2 and serve == first then max(a - 1, 0) else a
    next b = if e == 1 then min(b + 1, 50) else if e == 2 and serve == second then max(b - 1, 0) else b
    reward cost = 2 * a + b
    minimize average cost
    start a = 0, b = 0`);
  expect(solution.converged).toBe(true);
  // The first queue, and the two together, are each a simple queue.
  expectNear(solution.value, 0.2 / 0.38 + 0.42 / 0.16, 1e-4);
  expect(solution.at({ a: 3, b: 9 }).action).toEqual({ serve: "first" });
});

describe("totals with loops", () => {
  const cashIn = (objective) => `
    state done in bool
    action act in {wait, sell}
    next done = done or act == sell
    reward r = 5 * (act == sell and not done)
    maximize ${objective} r
    start done = false`;

  test.each([
    ["total", 5],
    ["average", 0],
  ])("under %s, a tie never postpones a reward for ever", async (objective, truth) => {
    const solution = await solved(cashIn(objective));
    expectCertified(solution, truth, 5);
    expect(solution.at({ done: false }).action).toEqual({ act: "sell" });
  });

  test("bold play is optimal in an unfair casino, though a stake of 0 ties with it", async () => {
    const solution = await solved(`
      state cash in 0..64
      action stake in 0..32
      require stake <= min(cash, 64 - cash)
      next cash ~ categorical {cash + stake: 0.4, cash - stake: rest}
      stop when cash == 0 or cash == 64
      terminal won = cash == 64
      maximize total won
      start cash = 48`);
    expectCertified(solution, 0.4 + 0.6 * 0.4, 1);
    for (let cash = 1; cash < 64; cash++)
      expect(solution.at({ cash }).action.stake).toBeGreaterThan(0);
  });

  const loop = (there, back, exit) => `
    state x in 0..2
    action leave in bool
    require not leave or ${exit !== undefined}
    next x = if leave then 2 else 1 - x
    stop when x == 2
    reward r = if leave then ${exit ?? 0} else if x == 0 then ${there} else ${back}
    maximize total r
    start x = 0`;

  test.each([
    ["a loop that pays", loop(2, -1, 0)],
    ["a loop that pays very little", loop(1e-9, 0, 1)],
    ["a costly loop with no way out", loop(-1, 0)],
    ["a loop of +1 and -1 with no way out", loop(1, -1)],
    ["a loop of +1 and -1 that beats the way out", loop(1, -1, -10)],
  ])("%s has no total", async (_, source) => {
    expect(await refusal(solved(source))).toBe("no-total");
  });

  test.each([
    ["a costly loop is left", loop(1, -2, -10), -9],
    ["a loop that costs very little is left", loop(-1e-9, 0, -10), -10],
    ["a free loop beats a costly way out", loop(0, 0, -10), 0],
    ["a loop of +1 and -1 is left for something better", loop(1, -1, 10), 11],
  ])("%s", async (_, source, truth) => {
    expectCertified(await solved(source), truth, 11);
  });
});

describe.each(ENGINES)("stopping short on the %s engine", (engine) => {
  const size = 3000;
  const cases = [
    ["maximize total r, discount 0.9999", 1 / (1 - 0.9999 ** size)],
    ["maximize average r", 1 / size],
    ["maximize total r, horizon 30000", 10],
  ];

  test.each(cases)("`%s` keeps bounds that hold", async (objective, truth) => {
    const compiled = await model(ring(size, objective));
    // A signal that turns on the n-th look stops the work at the same place on any machine.
    let stoppedShort = 0;
    for (const looks of engine === "sparse" ? [0, 2, 6] : [6, 25, 60]) {
      let seen = 0;
      const signal = {
        get aborted() {
          return ++seen > looks;
        },
      };
      const solution = await compiled.solve({ engine, signal });
      expectEnclosed(solution, truth);
      if (solution.converged) expectCertified(solution, truth);
      else stoppedShort++;
    }
    expect(stoppedShort).toBeGreaterThan(0);
  });

  test("a tolerance finer than rounding allows is not claimed", async () => {
    const source = ring(7, "maximize total r, discount 0.999999");
    const solution = await solved(source, { engine, tolerance: 1e-15 });
    expect(solution.converged).toBe(false);
    expectEnclosed(solution, -1 / Math.expm1(7 * Math.log(0.999999)));
  });
});

test("a time limit keeps bounds that hold", async () => {
  const solution = await solved(ring(5, "maximize total r, horizon 100000000"), { timeLimit: 0.2 });
  expect(solution.converged).toBe(false);
  expectEnclosed(solution, 2e7);
});
