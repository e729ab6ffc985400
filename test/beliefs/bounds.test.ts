import { describe, expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { Pomdp } from "../../src/runtime/beliefs/pomdp.js";
import { TotalReward } from "../../src/runtime/beliefs/total-reward.js";
import { Tracking } from "../../src/runtime/beliefs/tracking.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { modelOf, solved } from "../model/support.js";
import { expectEnclosed, expectNear } from "../support/assertions.js";
import { doors, expectAgrees } from "./support.js";

const solve = async (source, options, compiling) =>
  (await modelOf(source, compiling)).solve({ threads: 1, ...options });

describe("continuous readings", () => {
  test("a sharp one tells many values apart", async () => {
    const solution = await solved(`hidden state n in 0..39
      state t in 0..1
      action guess in 0..39
      next n = n
      next t = 1
      observe y ~ normal(mean: n, sd: 0.05)
      reward right = t * (guess == n)
      maximize total right, horizon 2
      start n ~ choice(0..39), t = 0`);
    expectEnclosed(solution, 1);
    expect(solution.lower).toBeGreaterThan(0.9999);
  });

  const look = (readings) => `unknown shifted ~ bernoulli(0.5)
    state looked in bool
    action guess in bool
    next looked = true
    ${readings}
    reward right = looked and guess == shifted
    maximize total right, horizon 2
    start looked = false`;
  // The best guess is right with the probability that a standard normal draw is below 0.25.
  test.each([
    ["one", "observe y ~ normal(mean: 0.5 * shifted, sd: 1) nodes 3", 1e-6],
    [
      "two",
      "observe y ~ normal(mean: 0.3 * shifted, sd: 1)\nobserve z ~ normal(mean: 0.4 * shifted, sd: 1)",
      2e-3,
    ],
    [
      "two of one draw",
      "random s ~ bernoulli(shifted)\nobserve y ~ normal(mean: 0.3 * s, sd: 1)\nobserve z ~ normal(mean: 0.4 * s, sd: 1)",
      2e-3,
    ],
    [
      "a sum of two ruled draws",
      "random v ~ normal(mean: 0, sd: 0.6) nodes 2\nrandom w ~ normal(mean: 0, sd: 0.8) nodes 2\nobserve y = 0.5 * shifted + v + w",
      1e-6,
    ],
  ])("%s: the bounds close on the exact reader's value", async (_, readings, tolerance) => {
    const solution = await solve(look(readings), { tolerance, asDiscretised: true });
    expect(solution.converged).toBe(true);
    expectEnclosed(solution, 0.5987063256829237, "the value", 1e-9);
  });
});

describe("without a discount", () => {
  const boxes = (waiting) => `hidden state key in 1..4
    state found in bool
    action box in ${waiting ? 0 : 1}..4
    next key = key
    next found ~ bernoulli(if box == key then 0.8 else 0)
    reward looks = box > 0
    reward wins = next found
    stop when found
    minimize total looks
    start key ~ choice(1..4), found = false`;

  test("looking in turn takes 3.5 looks", async () => {
    const solution = await solved(boxes(false));
    expectEnclosed(solution, 3.5, "the value", 1e-9);
    expect(solution.upper - solution.lower).toBeLessThan(1e-5);
  });

  test("the policy does not wait for ever where waiting is free", async () => {
    const model = await modelOf(boxes(true), { objective: "maximize total wins" });
    expectEnclosed(await model.solve({ threads: 1 }), 1, "the value", 1e-9);
    const { policies } = await model.simulate({ seed: 1, threads: 1, runs: 20, steps: 200 });
    expectNear(policies[0].rewards.wins.mean, 1, 1e-9);
  });

  test("the tiger's average is that of a discount near 1", async () => {
    const average = await solve(doors, {}, { objective: "maximize average r" });
    expect(average.converged).toBe(true);
    const { value } = await solve(doors, {}, { objective: "maximize total r, discount 0.99999" });
    expectNear(average.value, value * 1e-5, 1e-3);
    const model = await modelOf(doors, { objective: "maximize average r" });
    const { policies } = await model.simulate({ seed: 1, threads: 1, runs: 20, steps: 500 });
    expectAgrees(policies[0].rewards.r, average.value);
  });

  test("an average per door is as that of steps in which listening takes no time", async () => {
    const source =
      `${doors}\nreward opened = move != listen\nstate tired in 0..3\nrequire move != listen or tired < 3
      next tired = if move == listen then tired + 1 else 0`.replace("start ", "start tired = 0, ");
    // Listen twice, and a third time if the roars differ.
    const right = 0.85 ** 2 + 2 * 0.85 ** 2 * 0.15;
    const perDoor = 110 * right - 100 - (2 + 2 * 0.85 * 0.15);
    expectEnclosed(
      await solve(source, {}, { objective: "maximize average r per opened" }),
      perDoor,
      "the value",
      1e-9,
    );
  });

  // Chadès et al. (2008). Every policy that gives up in the end has the same average.
  test("of policies with the same average, the one that costs least on the way is taken", async () => {
    const at = [0.5, 0.3, 0.01].map((weight) => ({ "extant:true": weight }));
    const solution = await solve(
      `hidden state extant in bool
      action job in {leave, survey, manage}
      next extant ~ bernoulli(extant * (1 - (if job == manage then 0.05816 else 0.1)))
      observe seen ~ bernoulli(extant * (if job == survey then 0.78193 else 0.01))
      reward cost = 175133 * (not extant) + match job {leave: 0, survey: 10840, manage: 18784}
      minimize average cost
      start extant = true`,
      { at },
    );
    expectEnclosed(solution, 175133, "the value", 1e-9);
    expect(at.map((own) => solution.at(own).action.job)).toEqual(["manage", "survey", "leave"]);
  });
});

describe.each(["", "learning active, points 3"])("a belief that is certain (%s)", (learning) => {
  const lake = (next) => `unknown threshold ~ categorical {0.2: 0.5, 0.7: 0.5}
    unknown price ~ choice({1, 2})
    state p in grid 0..2 points 11
    action load in {0.2, 0.4}
    random w ~ normal(mean: 0, sd: 0.3) nodes 2
    next p = ${next}
    reward utility = price * load - p ^ 2
    maximize total utility, discount 0.8
    ${learning}
    start p = 0.4`;

  test.each([
    "0.1 * p + load + 0.2 * (p >= threshold) + w",
    "if w + load > threshold then 1 else 0.4",
  ])("gives what settling the unknown does, with the rule of %s", async (next) => {
    const options = { asDiscretised: true };
    const settled = await solve(lake(next), options, { params: { threshold: 0.7 } });
    const at = { p: 0.4, threshold: 0.7 };
    const certain = (await solve(lake(next), { ...options, tolerance: 1e-4, at: [at] })).at(at);
    expectNear(certain.value, settled.value, 1e-3);
  });
});

test("hidden states that are summed out one by one give the values of their product", async () => {
  const patches = (draw) => `set P = 0..7
    hidden state on[P] in bool
    action treat in {0, 4}
    ${draw}
    observe found ~ bernoulli(0.2 + 0.7 * next on[2] + 0 * shared)
    next on[p in P] ~ bernoulli(0 * shared + (if p == treat then 0.3 else 1) * (0.1 + 0.5 * on[p] + 0.3 * on[if p == 7 then 0 else p + 1]))
    reward cost = sum((1 + (p < 2)) * on[p] for p in P)
    minimize total cost, discount 0.9, horizon 3
    start on[P] ~ bernoulli(0.4)`;
  const apart = await solved(patches("let shared = 0"));
  const joint = await solved(
    patches("random coin ~ bernoulli(0.5)\nlet shared = coin").replaceAll(
      "0 * shared",
      "1e-14 * shared",
    ),
  );
  expectEnclosed(apart, joint.value, "the value", 1e-5);
});

test("a grid of beliefs alone gives an upper bound that is close", async () => {
  const text = `unknown fast ~ bernoulli(0.5)
    state n in 0..9
    action cull in 0..5
    next n ~ binomial(size: 9, prob: (1 + max(0, n - cull)) * (0.05 + 0.04 * fast))
    reward cost = (n + 2 * fast * n) * (6 - cull) + 12 * cull
    minimize total cost, horizon 4
    start n = 5`;
  const program = new Program((await compileSource({ path: "m.mdp", text }, files)).definition);
  const solver = new TotalReward(
    new Pomdp(program, new Tracking(program.beliefs)),
    { host: machine, threads: 1 },
    new ProgressMonitor(),
  );
  await solver.prepare();
  // After so much work the first round is a grid's, and with none to spare it is the last.
  solver.meter.work = 1e8;
  const root = { x: program.point().with(0, 5), belief: program.beliefs.prior };
  const [point] = await solver.solve([root], [], { tolerance: 1e-12, work: 1e9, bytes: 0 });
  const { upper } = await solve(text, { tolerance: 1e-9 });
  expect(solver.meter.work).toBeGreaterThan(2e8);
  expect(solver.boundsAt(point).upper).toBeGreaterThan(-upper);
  expectNear(solver.boundsAt(point).upper, -upper, 1e-4 * upper);
});

test("by default a hard problem ends within 1%, and a tolerance that is given is kept", async () => {
  const source = `unknown m ~ choice(1..4)
    state s in {only}
    action guess in 1..4
    next s = only
    observe y ~ categorical {j: (if j == m then 0.31 else 0.23) for j in 1..4}
    reward right = guess == m
    maximize total right, discount 0.9
    start s = only`;
  const rough = await solve(source);
  expect(rough.converged).toBe(true);
  expect(rough.upper - rough.lower).toBeLessThan(0.01 * rough.lower);
  expect(rough.upper - rough.lower).toBeGreaterThan(1e-5 * rough.lower);
  expect((await solve(source, { tolerance: 1e-9, timeLimit: 0.3 })).converged).toBe(false);
});

describe("a reading of next hidden states", () => {
  // One that also reads the present state, however little, is tabulated together with the move.
  const counted = (reading, tie) => `unknown fast ~ bernoulli(0.5)
    hidden state n in 0..24
    action take in {0, 6}
    random born ~ binomial(size: 23, prob: 0.1 + 0.1 * fast + 0.02 * max(0, n - take))
    next n = 1 + born
    observe y ~ ${reading.replace("TIE", tie)}
    reward r = (take > 0) * (n - 8)
    maximize total r, horizon 3
    start n ~ choice(4..9)`;

  test.each([
    ["is summed apart from the move", "poisson((0.5 + TIE) * next n + fast)"],
    ["may be undefined where no step leads", "binomial(size: next n - 1, prob: 0.4 + TIE)"],
  ])("%s", async (_, reading) => {
    const [apart, whole] = await Promise.all(
      ["0", "1e-14 * n"].map((tie) => modelOf(counted(reading, tie))),
    );
    expectEnclosed(
      await apart.solve({ threads: 1 }),
      (await whole.solve({ threads: 1 })).value,
      "the value",
      1e-5,
    );
    const runs = { runs: 20, seed: 1, threads: 1 };
    const [own, other] = [await apart.simulate(runs), await whole.simulate(runs)];
    expect(own.policies[0].rewards.r).toEqual(other.policies[0].rewards.r);
  });
});

describe.each(["state", "hidden state"])("a tail that reaches a %s", (state) => {
  // The start adds nothing, and each later step the same mean.
  const criteria = [
    ["horizon 2", 1],
    ["discount 0.8", 4],
  ];

  test.each(criteria)("is followed where a reward grows with it (%s)", async (criterion, steps) => {
    const solution = await solved(`unknown rate ~ categorical {1: 0.5, 0.9: 0.5}
      ${state} n in 0..55
      random w ~ poisson(rate)
      next n = min(w, 55)
      action a in bool
      reward r = exp(3 * n) - 1 - a
      maximize total r, ${criterion}
      start n = 0`);
    const mean = (Math.exp(Math.expm1(3)) + Math.exp(0.9 * Math.expm1(3))) / 2 - 1;
    expectEnclosed(solution, steps * mean, "the value", 1e-10);
    expectNear(solution.value, steps * mean, 1e-6 * steps * mean);
  });

  test.each(criteria)("keeps the digits of a tiny risk (%s)", async (criterion, steps) => {
    const solution = await solved(
      `unknown m ~ choice({0, 1})
      ${state} x in grid -10..12
      action a in bool
      next x ~ normal(mean: m - a, sd: 1)
      reward r = x > 9
      minimize total r, ${criterion}
      start x = 0`,
      { asDiscretised: true },
    );
    // This is the mean of clamp(x - 9, 0, 1) over the two normal distributions.
    expectNear((solution.value * 1e21) / steps, 6.1238959, 1e-5);
  });
});

test("the bounds allow for the tail at which a reading is cut", async () => {
  const { lower, upper } = await solved(`unknown far ~ bernoulli(0.5)
    action guess in bool
    observe y ~ normal(mean: 16 * far, sd: 1)
    reward wrong = time == 1 and guess != far
    minimize total wrong, horizon 2`);
  // This is the chance that a standard normal draw is above 8.
  expect(lower).toBeLessThan(6.22e-16);
  expect(upper).toBeGreaterThan(6.23e-16);
  expect(upper).toBeLessThan(1e-10);
});
