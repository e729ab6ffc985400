// Means that lie far out in a tail, at an infinite end or over many draws, against closed forms.
import { describe, expect, test } from "vitest";
import { ENGINES, model, refusal } from "../support/models.js";
import { meanOf } from "../support/one-step.js";
import { compiledWith } from "../support/with-and-without.js";

const { exp, log, sqrt, PI, E } = Math;
const w = (distribution, name = "w") => `random ${name} ~ ${distribution}\n`;
const NORMAL = "normal(mean: 0, sd: 1)";
const UNIFORM = "uniform(min: 0, max: 1)";
const gamma = (shape) => `gamma(shape: ${shape}, rate: 1)`;
const beta = (a, b) => `beta(shape1: ${a}, shape2: ${b})`;
const lognormal = (sd) => `lognormal(meanlog: 0, sdlog: ${sd})`;
const GEOMETRIC = "negbinomial(mean: 1, size: 1)";
const [N, U, P] = [NORMAL, UNIFORM, "poisson(1)"].map((one) => w(one));
const NN = N + w(NORMAL, "v");
const many = (count, distribution) => w(distribution, `w[1..${count}]`);

const MEANS = [
  [P, "exp(3 * w)", exp(exp(3) - 1)],
  [P, "exp(4.3 * w)", exp(exp(4.3) - 1)],
  [P, "w ^ 20", 51724158235372],
  [P, "1e15 * (w >= 16)", 18.6776346317],
  [P, "1 + 1e25 * (w == 24)", 1 + 1e25 / E / 6.204484017332394e23],
  [P, "max(0, w - 20)", 7.900258563e-21],
  [w("poisson(200)"), "1.5 ^ w", exp(100)],
  [w("poisson(200)"), "0.5 ^ w", exp(-100)],
  [w(GEOMETRIC), "1.9 ^ w", 10],
  [w(GEOMETRIC), "w >= 100", 2 ** -100],
  [w("negbinomial(mean: 2, size: 0.5)"), "1.2 ^ w", sqrt(5)],
  [w("binomial(size: 60, prob: 0.01)"), "100 ^ w", 1.99 ** 60],
  [P + w("poisson(2)", "v"), "exp(2.5 * (w + v))", exp(3 * (exp(2.5) - 1))],
  [P + w("poisson(2)", "v"), "w + v >= 30", 4.277047721e-20],
  [many(5, "poisson(1)"), "exp(2.5 * sum(w[i] for i in 1..5))", exp(5 * (exp(2.5) - 1))],
  [w("poisson(3)") + w("binomial(size: w, prob: 0.5)", "v"), "20 ^ v", exp(1.5 * 19)],
  [w(gamma(2)) + w("poisson(w)", "v"), "1.8 ^ v", 25],
  [P + w("normal(mean: w, sd: 1)", "v"), "exp(3 * v)", exp(exp(3) - 1 + 4.5)],
  [
    P + w("bernoulli(0.5)", "b") + w("if b then poisson(1) else choice(0..0)", "v"),
    "20 ^ v",
    (exp(19) + 1) / 2,
  ],
  [U, "1 / sqrt(w)", 2],
  [U, "1 / sqrt(1 - w)", 2],
  [U, "w ^ -0.99", 100],
  [U, "(1 - w) ^ -0.9", 10],
  [U, "log(1 - w)", -1],
  [U, "w * log(w)", -0.25],
  [U, "1 / sqrt(w * (1 - w))", PI],
  [U, "logit(w) ^ 2", PI ** 2 / 3],
  [U, `exp(2 * quantile(${NORMAL}, w))`, exp(2)],
  [w("uniform(min: 2, max: 3)"), "(w - 2) ^ -0.75", 4],
  [w(beta(1, 0.3)), "log(1 - w)", -1 / 0.3],
  [w(beta(0.2, 0.2)), "log(w * (1 - w))", -5.455310704],
  [w(beta(0.5, 0.5)), "log(1 - w)", -log(4)],
  [w(beta(3, 1.2)), "w / (1 - w)", 15],
  [w(beta(1.1, 2)), "1 / w", 21],
  [w(gamma(1.05)), "1 / w", 20],
  [w(gamma(0.01)), "log(w)", -100.5608854579],
  [w(gamma(1)), "exp(0.9 * w)", 10],
  [w(gamma(3)), "exp(0.95 * w)", 8000],
  [w(gamma(1000)), "exp(0.3 * w - 350)", exp(-1000 * log(0.7) - 350)],
  [w(gamma(1)), "w > 60", exp(-60)],
  [w(gamma(1)), "max(0, w - 60)", exp(-60)],
  [w(beta(1, 50)), "w > 0.6", 0.4 ** 50],
  [w(beta(50, 1)), "w < 0.4", 0.4 ** 50],
  [N, "w > 6.5", 4.016000583859e-11],
  [N, "w > 9", 1.128588405954e-19],
  [N, "round(w) >= 10", 1.049451507536e-21],
  [N, "w < -9", 1.128588405954e-19],
  [N, "w ^ 2 > 81", 2 * 1.128588405954e-19],
  [N, "1 + 1e20 * (w > 9)", 12.28588405954],
  [N, "exp(w) + 1e20 * (w > 9)", exp(0.5) + 11.28588405954],
  [N, "if w > 9 then w ^ 2 else 0", 9.364655055e-18],
  [N, "exp(15 * w)", exp(112.5)],
  [N, "exp(0.48 * w ^ 2)", 5],
  [N, "exp(-50 * (w - 9) ^ 2)", exp(-4050 / 101) / sqrt(101)],
  [N, "exp(-1e8 * (w - 0.37) ^ 2)", exp(-(0.37 ** 2) / 2) / sqrt(2e8)],
  [N, "1 / (1 + 1e8 * (w - 0.37) ^ 2)", 1.17030815e-4],
  [N, "w * exp(-w) > 0.367879", 7.494774445e-4],
  [w(lognormal(3)), "w ^ 2", exp(18)],
  [w(lognormal(3)), "max(0, w - 1e12)", 7.541388929e-9],
  [NN, "w + v > 10", 7.687298972e-13],
  [NN, "exp(0.9 * w * v)", 1 / sqrt(0.19)],
  [NN, "exp(6 * (w + v))", exp(36)],
  [U + w(UNIFORM, "v"), "1 / (w + v)", log(4)],
  [U + w(UNIFORM, "v"), "1 / sqrt(w * v)", 4],
  [U + w("normal(mean: 1 / w, sd: 1)", "v"), "v > 0", 0.9530034233],
  [w("normal(mean: 100, sd: 5)"), "sqrt(w)", 9.996867627],
  [w("normal(mean: 100, sd: 5)"), "100 / w", 1.002518989],
  [many(5, NORMAL), "max(w[i] for i in 1..5)", 1.162964474],
  [many(6, gamma(1)), "min(w[i] for i in 1..6)", 1 / 6],
  [many(4, NORMAL), "abs(sum(w[i] for i in 1..4))", sqrt(8 / PI)],
  [many(5, NORMAL), "sqrt(sum(w[i] ^ 2 for i in 1..5))", (8 / 3) * sqrt(2 / PI)],
  [many(4, UNIFORM), "max(w[i] for i in 1..4)", 4 / 5],
];
const NO_MEANS = [
  [U, "1 / w"],
  [U, "1 / (1 - w)"],
  [U, "1 / w ^ 2"],
  [U, "-1 / (w * log(w / 2))"],
  [U, "sin(pi * (w - 0.5)) / cos(pi * (w - 0.5))"],
  [U, "if w < 0.5 then 1 / w else 0"],
  [w("uniform(min: 5, max: 6)"), "1 / (w - 5)"],
  [w(beta(2, 1)), "w / (1 - w)"],
  [w(beta(0.5, 3)), "1 / w"],
  [w(gamma(1)), "1 / w"],
  [w(gamma(1)), "exp(w)"],
  [w(gamma(2)), "exp(1.2 * w)"],
  [w(lognormal(1)), "exp(w)"],
  [w(lognormal(0.5)), "exp(w)"],
  [N, "exp(w ^ 2 / 2)"],
  [N, "exp(w ^ 2)"],
  [NN, "exp(w * v)"],
  [NN, "w / v"],
  [w("normal(mean: 5, sd: 1)"), "1 / w"],
  [w("normal(mean: 30, sd: 5)"), "w + 3 / (w + 2)"],
  [w(gamma(2)), "1 / (25 - w)"],
  [w(GEOMETRIC), "2 ^ w"],
  [w(GEOMETRIC), "exp(w)"],
  [P, "exp(w ^ 2)"],
  [w(gamma(1)) + w("poisson(w)", "v"), "3 ^ v"],
  [U + w("normal(mean: 1 / w, sd: 1)", "v"), "v"],
];

const titled = (cases) =>
  cases.map(([draws, quantity, truth]) => [
    quantity,
    draws.split("~ ")[1].split("\n")[0],
    draws,
    truth,
  ]);

test.each(titled(MEANS))("the mean of %s (%s)", async (quantity, _, draws, truth) => {
  expect(Math.abs((await meanOf(draws, quantity)) / truth - 1)).toBeLessThan(
    draws.includes("random v") ? 1e-4 : 1e-6,
  );
});

test.each(titled(NO_MEANS))("%s has no mean (%s)", async (quantity, _, draws) => {
  expect(await refusal(meanOf(draws, quantity))).toMatch(/^(undefined|infinite)-value$/);
});

describe.each(ENGINES)("a tail that reaches a state, on the %s engine", (engine) => {
  test.each([
    [P, "0..100", "min(w, 100)", "exp(3 * x)", exp(exp(3) - 1)],
    [P, "0..100", "w", "exp(3 * x)", exp(exp(3) - 1)],
    [P, "grid 0..100", "w", "20 ^ x", exp(19)],
    [P, "0..40", "w", "1e15 * (x >= 16)", 18.6776346317],
    [P, "0..1", "w >= 16", "1e15 * x", 18.6776346317],
    [P + w("poisson(2)", "v"), "0..90", "min(w + v, 90)", "10 ^ x", exp(27)],
    [N, "0..1", "w > 9", "1e20 * x", 11.28588405954],
    [w(gamma(1)), "0..1", "w > 46", "1e20 * x", 1e20 * exp(-46)],
    [N, "0..30", "clamp(round(w), 0, 30)", "1e20 * (x >= 10)", 0.1049451507536],
    [N, "grid 0..30", "w", "1e20 * (x >= 10)", 1.22477918084 - 7.4745602546e-5],
    [
      w(lognormal(1)),
      "grid 0..30000 by 100",
      "w * sqrt(w) / sqrt(w)",
      "1e18 * (x >= 10000)",
      0.01703830513,
    ],
  ])("case %#", async (draws, set, next, terminal, truth) => {
    const compiled = await model(`
      state x in ${set}
      ${draws}
      next x = ${next}
      terminal r = ${terminal}
      maximize total r, horizon 1
      start x = 0`);
    expect(
      Math.abs((await compiled.solve({ engine, asDiscretised: true })).value / truth - 1),
    ).toBeLessThan(1e-6);
  });
});

describe.each(ENGINES)("a tail under `states where`, on the %s engine", (engine) => {
  const solved = async (draws, next, most) => {
    const compiled = await model(`
      state x in 0..40
      state y in 0..1
      states where x + y <= ${most}
      ${draws}
      next x = ${next}
      next y = 0
      terminal r = x >= 10
      maximize total r, horizon 1
      start x = 0, y = 0`);
    return (await compiled.solve({ engine })).value;
  };
  const RARE = w("poisson(0.1)");

  test.each([
    [RARE, "min(w, 40)", 40, 2.51634780677e-17],
    [RARE, "min(w, 40)", 15, 2.51634780677e-17],
    [N, "clamp(round(w), 0, 40)", 13, 1.049451507536e-21],
  ])("is followed as far as states exist: case %#", async (draws, next, most, truth) => {
    expect(Math.abs((await solved(draws, next, most)) / truth - 1)).toBeLessThan(1e-6);
  });

  test("must not lead to a state that is ruled out any sooner", async () => {
    expect(await refusal(solved(RARE, "min(w, 40)", 5))).toBe("no-such-state");
  });
});

describe.each(ENGINES)("the tail of a draw that states share, on the %s engine", (engine) => {
  const BEYOND_17 = 6.064280677215568e-17;

  test.each([
    ["min(30, d[i] + w)", "n[1] >= 18", true],
    ["min(30, d[i] + min(w, 25))", "n[1] >= 18", true],
    ["min(30, d[i] + (min(w, 25) >= 18))", "n[1]", true],
    ["w", "n[1] >= 18", false],
  ])("is followed in %s", async (next, risk, isShared) => {
    const compiled = await compiledWith(
      `state n[1..2] in 0..${isShared ? 30 : 28}
      random w ~ poisson(1)
      random d[i in 1..2] ~ binomial(size: min(n[i], 2), prob: 0.5)
      next n[i in 1..2] = ${next}
      terminal r = ${risk}
      maximize total r, horizon 1
      start n[1..2] = 0`,
      { thorough: true },
    );
    expect(compiled.definition.plan.factors.length > 1).toBe(isShared);
    expect(Math.abs((await compiled.solve({ engine })).value / BEYOND_17 - 1)).toBeLessThan(1e-6);
  });
});
