// What is done differently on large models, against closed forms and the routes that small ones take.
import { expect, test } from "vitest";
import { machine } from "../../src/host/machine.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { solveUnconstrained } from "../../src/runtime/solving/solve.js";
import { rulesOf } from "../explain/support.js";
import { expectNear } from "../support/assertions.js";
import { planned } from "../support/models.js";
import { compiledWith } from "../support/with-and-without.js";

const QUIET = { threads: 1, asDiscretised: true };

async function solvedOn(source, engine) {
  const program = new Program((await compiledWith(source, {})).definition);
  const solution = await solveUnconstrained(program, machine, { engine }, new ProgressMonitor());
  return { ...solution.headline(), ...solution.data };
}

// Each policy keeps to one row of a grid of 160,000 states.
const LANES = `state x in 0..399
  state lane in 0..399
  action turn in -1..1
  require 0 <= lane + turn <= 399
  random moves ~ bernoulli(0.8)
  random fails ~ bernoulli(0.01)
  next x = if fails then 0 else min(399, x + moves)
  next lane = lane + turn
  reward r = x / 100 - abs(lane - 7) - abs(turn)
  reward turns = abs(turn)
  policy straight { turn = 0 }
  start x = 0, lane = 5`;

test.each([
  "maximize total r, discount 0.95",
  "maximize average r",
  "stop when x == 40\nmaximize total r",
])("policies that reach few states are evaluated as on all of them: %s", async (objective) => {
  const model = await planned(`${LANES}\n${objective}`);
  const options = { ...QUIET, policy: ["optimal", "straight"] };
  const few = await model.evaluate(options);
  const all = await model.evaluate({ ...options, engine: "sparse" });
  const expectAlike = (found, wanted, path) => {
    if (typeof wanted === "number") return expectNear(found, wanted, 1e-4, path);
    if (typeof wanted !== "object") return expect(found, path).toBe(wanted);
    for (const key of Object.keys(wanted)) expectAlike(found[key], wanted[key], `${path}.${key}`);
  };
  expectAlike(few.policies, all.policies, "policies");
  expect(few.policies[0].byStep[2].states.lane.mean).toBe(7);
});

test("a policy that breaks a `require` among many states is shown where it does", async () => {
  const model = await planned(`${LANES}\npolicy down { turn = -1 }\nmaximize average r`);
  await expect(model.evaluate({ ...QUIET, policy: "down" })).rejects.toThrow(/lane = 0/);
});

test("a discount near 1 takes fewer runs, unless they or their length are given", async () => {
  const model = await planned(`state on in bool
    next on ~ bernoulli(0.25)
    reward r = on
    maximize total r, discount 0.9995
    start on ~ bernoulli(0.25)`);
  const { runs, policies } = await model.simulate(QUIET);
  expect(runs).toBe(100);
  expectNear(policies[0].rewards.r.mean, 500, 4 * policies[0].rewards.r.se);
  expect((await model.simulate({ ...QUIET, steps: 5 })).runs).toBe(1000);
});

test("routing among four queues converges, though early policies trap the process", async () => {
  const source = `set Server = 1..4
    param rate[Server] = [0.08, 0.12, 0.15, 0.2]
    state jobs[Server] in 0..16
    action route in Server
    random event ~ categorical {0: 0.45, 1: rate[1], 2: rate[2], 3: rate[3], 4: rate[4]}
    next jobs[s in Server] = clamp(jobs[s] + (event == 0 and route == s) - (event == s), 0, 16)
    reward cost = sum(jobs[s] for s in Server) + 100 * (event == 0 and jobs[route] == 16)
    minimize average cost
    start jobs[Server] = 0`;
  const onRows = await solvedOn(source, "sparse");
  const bySweeps = await solvedOn(source, "factored");
  expectNear(onRows.value, bySweeps.value, 2e-5);
  expect(onRows.sweeps).toBeLessThan(120);
});

test.each(["total r, discount 0.97", "average r"])(
  "with many decisions in few states, a policy's own rows save sweeps: %s",
  async (objective) => {
    const source = `set Site = 1..3
      state health[Site] in 0..7
      action units[Site] in 0..15
      random up[s in Site] ~ bernoulli((0.1 + units[s]) / (1 + units[s] + s))
      next health[s in Site] = clamp(health[s] + (if up[s] then 1 else -1), 0, 7)
      reward r = sum(sqrt(health[s]) for s in Site) - 0.002 * sum(units[s] for s in Site) ^ 2
      maximize ${objective}
      start health[Site] = 2`;
    const found = await solvedOn(source, "factored");
    const wanted = await solvedOn(source, "sparse");
    expectNear(found.value, wanted.value, 2e-6 * wanted.value);
    expect(found.algorithms ?? []).not.toContain("branch and bound");
    expect(found.sweeps).toBeLessThan(25);
  },
);

test("policy iteration does not circle among gains that differ by rounding", async () => {
  const { sweeps, lower, upper } = await solvedOn(
    `state x in 0..39
    state y in 0..19
    action a in 0..39 by 3
    action b in 0..39 by 3
    random u ~ categorical {1: 0.05 + a / 1000, -1: 0.12 - b / 1000, 0: rest}
    random z ~ categorical {1: 0.01, -1: 0.01, 0: rest}
    next x = x + (0 < x < 39) * u
    next y = clamp(y + z, 0, 19)
    reward r = (x == 39) * y
    minimize average r
    start x = 1, y = 3`,
    "sparse",
  );
  const byGamblersRuin = (9.5 * 1.4) / (2.4 ** 39 - 1);
  expect([lower <= byGamblersRuin, byGamblersRuin <= upper, upper < 1e-8]).not.toContain(false);
  expect(sweeps).toBeLessThan(100);
});

test("rules for a long way across many states lose little", async () => {
  const { optimum, chosen } = await rulesOf(`state x in 1..400
    state y in 1..400
    action heading in 0..3
    random veer ~ categorical {0: 0.8, 1: 0.1, -1: 0.1}
    let way = mod(heading + veer, 4)
    next x = clamp(x + (way == 0) - (way == 2), 1, 400)
    next y = clamp(y + (way == 1) - (way == 3), 1, 400)
    stop when x == 400 and y == 400
    reward steps = 1
    minimize total steps
    start x = 1, y = 1`);
  expect(chosen.loss).toBeLessThan(0.05 * optimum);
});

test("rules are judged where one action's values are searched", async () => {
  const source = `state stock in -50..1500
    action order in 0..1500
    require stock + order <= 1500
    random demand ~ poisson(40)
    next stock = max(stock + order - demand, -50)
    let left = stock + order - demand
    reward cost = 900 * (order > 0) + order + 0.3 * max(left, 0) + 9 * max(-left, 0)
    minimize total cost, discount 0.99
    start stock = 0`;
  expect((await solvedOn(source)).algorithms).toContain("branch and bound");
  const { optimum, chosen } = await rulesOf(source);
  const pasted = await planned(`${source}\n${chosen.policy}`);
  const [{ rewards }] = (await pasted.evaluate({ ...QUIET, policy: "simple", steps: 1 })).policies;
  expectNear(chosen.value, rewards.cost.mean, 1e-5 * optimum);
  expect(chosen.loss).toBeLessThan(1e-3 * optimum);
});
