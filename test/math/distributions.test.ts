// Reference values that are not closed forms are SciPy's.
import { describe, expect, test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { model, refusal } from "../support/models.js";
import { meanOf, oneStep } from "../support/one-step.js";

const near = (actual, wanted, share) =>
  expectNear(actual, wanted, share * Math.max(1, Math.abs(wanted)));

const DISCRETE = [
  ["bernoulli(0.3)", 0.3, 0.21],
  ["choice(1..6)", 3.5, 35 / 12],
  ["categorical {1: 0.25, 5: rest, 2 - 1: 0.25}", 3, 4],
  ["categorical {j: j / 6 for j in 1..3}", 7 / 3, 5 / 9],
  ["categorical {0: 0.333333, 3: 0.666666}", 2, 2],
  ["binomial(size: 10, prob: 0.3)", 3, 2.1],
  ["binomial(size: 5000, prob: 0.999)", 4995, 4.995],
  ["poisson(0.01)", 0.01, 0.01],
  ["poisson(2000)", 2000, 2000],
  ["negbinomial(mean: 4, size: 0.5)", 4, 36],
];
const CONTINUOUS = [
  ["normal(mean: 2, sd: 3)", 2, 9],
  ["uniform(min: -1, max: 5)", 2, 3],
  ["lognormal(meanlog: 1, sdlog: 0.5)", Math.exp(1.125), Math.expm1(0.25) * Math.exp(2.25)],
  ["lognormal(mean: 3, sd: 2)", 3, 4],
  ["gamma(shape: 3, rate: 2)", 1.5, 0.75],
  ["gamma(shape: 0.2, rate: 0.1)", 2, 20],
  ["gamma(mean: 100, sd: 2)", 100, 4],
  ["beta(shape1: 2, shape2: 6)", 0.25, 1 / 48],
  ["beta(shape1: 0.5, shape2: 0.5)", 0.5, 0.125],
  ["beta(mean: 0.9, sd: 0.05)", 0.9, 0.0025],
];

describe.each([...DISCRETE, ...CONTINUOUS])("%s", (distribution, mean, variance) => {
  const source = oneStep(`random w ~ ${distribution}\nreward spread = (w - ${mean}) ^ 2`, "w");

  test("has its mean and variance in solving", async () => {
    const [{ rewards }] = (await (await model(source)).evaluate()).policies;
    near(rewards.r.mean, mean, 1e-6);
    near(rewards.spread.mean, variance, 1e-5);
  });

  test("and in simulation", async () => {
    const [{ rewards }] = (await (await model(source)).simulate({ runs: 3000 })).policies;
    expectNear(rewards.r.mean, mean, 4 * Math.sqrt(variance / 3000));
    expectNear(rewards.spread.mean, variance, 5 * rewards.spread.se + 1e-12);
  });
});

test.each([
  "normal(mean: 0.25, sd: 0)",
  "uniform(min: 0.25, max: 0.25)",
  "lognormal(mean: 0.25, sd: 0) nodes 3",
  "gamma(mean: 0.25, sd: 0) quantiles 4",
  "beta(mean: 0.25, sd: 0)",
])("%s is a constant", async (distribution) => {
  near(await meanOf(`random w ~ ${distribution}`, "w == 0.25"), 1, 1e-12);
});

test.each([
  "normal(mean: 0, sd: x - 1)",
  "beta(mean: 0.5, sd: x + 0.6)",
  "binomial(size: x + 2.5, prob: 0.5)",
  "poisson(x - 1)",
  "bernoulli(x + 1.01)",
])("a draw from %s is refused", async (distribution) => {
  expect(await refusal(meanOf(`random w ~ ${distribution}`, "w"))).toBe("bad-distribution");
});

describe("rules", () => {
  const rising = (a, n) => (n === 0 ? 1 : a * rising(a + 1, n - 1));

  test.each([
    ["normal(mean: 0, sd: 1) nodes 4", "w ^ 6", 15],
    ["normal(mean: 1, sd: 1) nodes 2", "w ^ 4", 8],
    ["normal(mean: 0, sd: 1) nodes 60", "cos(w)", Math.exp(-0.5)],
    ["normal(mean: 7, sd: 1) nodes 1", "w ^ 2", 49],
    ["uniform(min: 0, max: 2) nodes 3", "w ^ 5", 32 / 6],
    ["lognormal(meanlog: 0, sdlog: 2) nodes 3", "log(w) ^ 4", 48],
    ["gamma(shape: 0.3, rate: 2) nodes 5", "w ^ 9", rising(0.3, 9) / 2 ** 9],
    ["gamma(shape: 1e4, rate: 1e4) nodes 3", "w ^ 5", rising(1e4, 5) / 1e20],
    ["beta(shape1: 0.5, shape2: 0.5) nodes 4", "w ^ 7", rising(0.5, 7) / rising(1, 7)],
    ["beta(shape1: 30, shape2: 2) nodes 6", "w ^ 11", rising(30, 11) / rising(32, 11)],
    ["uniform(min: 0, max: 1) quantiles 4", "w ^ 2", 84 / 256],
    ["normal(mean: 0, sd: 1) quantiles 2", "abs(w)", 0.6744897501960817],
    ["gamma(shape: 1, rate: 1) quantiles 2", "w", -Math.log(0.75 * 0.25) / 2],
    ["normal(mean: 0, sd: 1) rounded to -1..1", "w == 1", 0.3085375387259869],
    ["uniform(min: 0, max: 10) rounded to {1, 2, 6}", "w", 0.15 + 0.5 + 3.6],
    ["gamma(shape: 1, rate: 1) rounded to 0..3 by 0.5", "w == 3", Math.exp(-2.75)],
    ["normal(mean: 50, sd: 1) rounded to 0..3", "w", 3],
  ])("%s gives the mean of %s", async (distribution, quantity, truth) => {
    near(await meanOf(`random w ~ ${distribution}`, quantity), truth, 1e-10);
  });

  test("simulation ignores a rule, unless it rounds", async () => {
    const source = oneStep(
      `random w ~ normal(mean: 0, sd: 1) nodes 1
       random v ~ normal(mean: 0, sd: 1) rounded to -1..1
       reward top = v == 1`,
      "w ^ 2",
    );
    const [{ rewards }] = (await (await model(source)).simulate({ runs: 4000 })).policies;
    expectNear(rewards.r.mean, 1, 0.1);
    expectNear(rewards.top.mean, 0.3085, 0.03);
  });
});

test.each([
  ["cdf(normal(mean: 1, sd: 2), 3)", 0.8413447460685429],
  ["quantile(normal(mean: 0, sd: 1), 0.975)", 1.959963984540054],
  ["cdf(lognormal(meanlog: 0, sdlog: 1), -1)", 0],
  ["quantile(lognormal(mean: 3, sd: 4), 0.5)", 1.8],
  ["cdf(gamma(shape: 2, rate: 3), 1)", 1 - 4 * Math.exp(-3)],
  ["quantile(gamma(shape: 1, rate: 2), 0.9)", Math.LN10 / 2],
  ["cdf(gamma(shape: 2500, rate: 1), 2460)", 0.21254224860540064],
  ["quantile(gamma(shape: 1000, rate: 1), 0.6)", 1007.6980760189172],
  ["quantile(gamma(shape: 500, rate: 1), 1e-30)", 285.22471044820156],
  ["cdf(beta(shape1: 0.5, shape2: 0.5), 0.25)", 1 / 3],
  ["quantile(beta(shape1: 3, shape2: 1), 0.008)", 0.2],
  ["cdf(uniform(min: 1, max: 5), 2)", 0.25],
  ["cdf(poisson(2), 1.5)", 3 * Math.exp(-2)],
  ["cdf(negbinomial(mean: 3, size: 1), 1)", 7 / 16],
  ["quantile(binomial(size: 4, prob: 0.5), 5 / 16)", 1],
  ["quantile(categorical {5: 0.5, 1: 0.5}, 0.4)", 1],
])("%s", async (expression, truth) => {
  near(await meanOf("", expression), truth, 1e-8);
});

describe("several draws", () => {
  const cells = `
    set C = 1..3
    param P[C] = [0.2, 0.3, 0.5]
    random n[j in C] ~ multinomial(size: 6, prob: P[j])`;

  test.each([
    ["a multinomial keeps its total", cells, "n[1] + n[2] + n[3] == 6", 1],
    ["a multinomial's cells covary", cells, "n[1] * n[3]", 30 * 0.1],
    [
      "a multinomial's joint probability",
      cells,
      "n[1] == 1 and n[2] == 2",
      60 * 0.2 * 0.09 * 0.125,
    ],
    [
      "forty coins",
      "random c[1..40] ~ bernoulli(0.5)",
      "sum(c[i] for i in 1..40) == 20",
      137846528820 / 2 ** 40,
    ],
    [
      "the best of twenty dice",
      "random d[1..20] ~ choice(1..6)",
      "max(d[i] for i in 1..20) < 6",
      (5 / 6) ** 20,
    ],
    [
      "a sum of counts",
      "random k[i in 1..8] ~ poisson(i / 9)",
      "sum(k[i] for i in 1..8) == 2",
      8 * Math.exp(-4),
    ],
    [
      "a thinned count",
      "random n ~ poisson(5)\nrandom k ~ binomial(size: n, prob: 0.2)",
      "k == 0",
      Math.exp(-1),
    ],
    ["one draw used twice", "random w ~ choice(0..2)\nlet v = 2 - w", "w * v", 1 / 3],
    ["a mean inside a mean", "random w ~ choice(0..2)", "(w - expected(w)) ^ 2", 2 / 3],
  ])("%s", async (_, draws, quantity, truth) => {
    near(await meanOf(draws, quantity), truth, 1e-10);
  });
});
