// Continuous draws without a rule. The reference values are SciPy's.
import { describe, expect, test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { codeOf, ENGINES, model, refusal } from "../support/models.js";
import { meanOf } from "../support/one-step.js";

const W = "random w ~ normal(mean: 0, sd: 1)";
const U = "random w ~ uniform(min: 0, max: 1)";
const WV = `${W}\nrandom v ~ normal(mean: 0, sd: 1)`;

const SURE = [
  [W, "2 + 3 * w > 5", 0.1586553],
  [W, "w > -0.5 and w < 0.1", 0.2312903],
  [W, "max(0, w - 1)", 0.08331547],
  [W, "exp(w)", 1.648721],
  [W, "exp(w) > 2", 0.2441086],
  [W, "round(2 * w) == 1", 0.1746663],
  [W, "floor(exp(w))", 1.169792],
  [W, "abs(w) < 0.2", 0.1585194],
  [W, "logistic(30 * (w - 0.4))", 0.3448465],
  [W, "interpolate(w, [0, 0.1, 0.2], [0, 10, 0])", 0.3966254],
  [W, "if w > 1 then w ^ 2 else 0", 0.400626],
  ["random w ~ gamma(shape: 0.5, rate: 1)", "min(w, 1)", 0.3710959],
  ["random w ~ beta(shape1: 2, shape2: 5)", "sqrt(w)", 0.5114885],
  ["random w ~ lognormal(meanlog: 0, sdlog: 1)", "w / (1 + w) > 0.75", 0.1359686],
  [WV, "w + v > 1", 0.2397501],
  [WV, "w > 1 and v < 0.5", 0.1097042],
  [WV, "max(w, v)", 0.5641896],
  [W, "1 / (1 + exp(-3000 * (w - 0.02)))", 0.4920217],
  [W, "100 * exp(-5000 * (w - 0.5) * (w - 0.5))", 0.8824638],
  [W, "1 / (1 + exp(-400 * (w - 0.45))) - 1 / (1 + exp(-400 * (w - 0.5)))", 0.01781754],
  [W, "sin(200 * w) ^ 2", 0.5],
  [W, "1 / sqrt(abs(w))", 1.72008],
  [W, "if w > 1 then 1 / w else 0", 0.1116584],
  [W, "exp(8 * w - 32)", 1],
  [WV, "v ^ 2 / (1 + exp(-30 * (w - 0.4)))", 0.3448465],
  [`${W}\nrandom v ~ bernoulli(logistic(w))`, "1 / (1 + exp(-30 * (w - 0.4 + 0.7 * v)))", 0.484501],
  [U, "quantile(poisson(3 + x), w) == 2", 0.2240418],
  [U, "quantile(categorical {0.5 + x: 0.3, 0.7: 0.01, 2.5: rest}, w)", 1.882],
  [W, "cdf(poisson(3 + x), 2 + 2 * w)", 0.360999],
  [WV, "quantile(poisson(3), cdf(normal(mean: 0, sd: 1), 0.6 * w + 0.8 * v)) > 3", 0.3527681],
];
const HARD = [
  [W, "w ^ 2 < 0.04", 0.1585194],
  [W, "(w - 0.5) ^ 2 < 0.04", 0.1401249],
  [W, "(w - 0.3) * (w - 0.6) < 0", 0.1078355],
  [W, "max(0, 1 - 25 * (w - 0.5) ^ 2)", 0.09360327],
  [W, "exp(-50 * (w - 0.5) ^ 2)", 0.08792047],
  [W, "1 / (1 + exp(-30 * (w - 0.4)))", 0.3448465],
  [W, "cos(12 * w)", 0],
  [W, "sin(5 * w) > 0.5", 0.3333333],
  [W, "mod(3 * w, 1) < 0.25", 0.25],
  [W, "1 / (w - 0.5) > 4", 0.08191019],
  [W, "w * exp(-w) > 0.36", 0.09938885],
  [W, "log(abs(w))", -0.6351814],
  [W, "sqrt(abs(w))", 0.822179],
  [W, "exp(5 * w - 12.5)", 1],
  ["random w ~ lognormal(meanlog: 0, sdlog: 2)", "w ^ 2 / exp(8)", 1],
  ["random w ~ lognormal(meanlog: 0, sdlog: 1)", "w ^ 20 / (2 ^ 20 + w ^ 20)", 0.2449965],
  ["random w ~ gamma(shape: 0.1, rate: 1)", "log(w)", -10.42375],
  ["random w ~ uniform(min: 0, max: 1)", "quantile(normal(mean: 0, sd: 1), w) > 1", 0.1586553],
  ["random w ~ uniform(min: 0, max: 1)", "quantile(poisson(3), w) == 2", 0.2240418],
  ["random w ~ uniform(min: 0, max: 1)", "quantile(binomial(size: 3, prob: 0.3), w)", 0.9],
  [W, "cdf(poisson(3), 2 + 2 * w)", 0.360999],
  [WV, "w + 0.01 * v > 0.3", 0.3820943],
  [WV, "0.01 * w + v > 0.3", 0.3820943],
  [WV, "w * v > 0.1", 0.3910857],
  [WV, "w ^ 2 + v ^ 2 < 0.5", 0.2211992],
  [WV, "abs(w - v) < 0.05", 0.0282036],
  [WV, "w > v and v > 0.3", 0.07299584],
  [WV, "v > w and w > 0.3", 0.07299584],
  [WV, "max(w, v) > 0.3", 0.6181855],
  [WV, "round(3 * w + 0.1 * v) == 1", 0.1252173],
  [`${W}\nrandom v ~ normal(mean: w, sd: 0.02)`, "v > 0.3", 0.3821115],
  [`${W}\nrandom v ~ uniform(min: w, max: w + 0.1)`, "v > 0.3", 0.4013339],
  [`${W}\nrandom v ~ choice(0..2)`, "w + v / 3 > 0.5", 0.4361792],
  [`${W}\nrandom v ~ bernoulli(1 / (1 + exp(-20 * w + 8)))`, "v", 0.3451791],
  [`${W}\nrandom v ~ bernoulli(logistic(w))`, "w + v > 0.5", 0.5],
  ["random w ~ gamma(shape: 2, rate: 0.1)\nrandom n ~ poisson(w)", "n <= 10", 0.2990122],
  [
    "random w ~ beta(shape1: 2, shape2: 3)\nrandom n ~ binomial(size: 50, prob: w)",
    "n == 20",
    0.03293586,
  ],
  [`${WV}\nrandom u ~ normal(mean: 0, sd: 1)`, "w + v + u > 1", 0.2818514],
  [`${WV}\nrandom u ~ normal(mean: 0, sd: 1)`, "max(w, v, u)", 0.8462844],
];

const titled = (cases) =>
  cases.map(([draws, quantity, truth]) => [quantity, draws.split("~ ").at(-1), draws, truth]);
const allowance = (truth) => 1e-3 * Math.max(1, Math.abs(truth));

test.each(titled(SURE))("%s is integrated (%s)", async (quantity, _, draws, truth) => {
  expectNear(await meanOf(draws, quantity), truth, allowance(truth));
});

test.each(titled(HARD))("%s is right or refused (%s)", async (quantity, _, draws, truth) => {
  const outcome = await meanOf(draws, quantity).catch(codeOf);
  if (typeof outcome === "string") expect(outcome).toBe("needs-rule");
  else expectNear(outcome, truth, allowance(truth));
});

test.each(["1 / w", "1 / (w - 0.5) ^ 2"])("%s has no mean, and is given none", async (quantity) => {
  expect(await refusal(meanOf(W, quantity))).toBe("undefined-value");
});

const moving = (set, next, terminal) => `
  state x in ${set}
  ${WV}
  next x = ${next}
  terminal r = ${terminal}
  maximize total r, horizon 1
  start x = 1`;

describe.each(ENGINES)("into a state, on the %s engine", (engine) => {
  test.each([
    // The share of a grid point is the mean of its hat function.
    ["grid 0..2", "x + w", "x == 1", 0.3687464, 1e-7],
    ["grid 0..2", "x + 0.01 * w", "x == 2", 0.003989423, 1e-7],
    ["grid 0..2", "x + 0.6 * w + 0.8 * v", "x == 1", 0.3687464, 1e-3],
    ["grid 0..200", "x * exp(0.5 * w)", "x", Math.exp(0.125), 1e-3],
    ["grid 0..60 by 0.25", "x + w ^ 2", "x", 2, 1e-3],
    ["grid 0..1", "x / (1 + exp(-30 * (w - 0.4)))", "x", 0.3448465, 1e-4],
    [
      "0..3",
      "quantile(binomial(size: 3, prob: 0.3 * x), cdf(normal(mean: 0, sd: 1), w))",
      "x <= 1",
      0.784,
      1e-7,
    ],
    ["0..2", "clamp(round(x + w), 0, 2)", "x == 2", 0.3085375, 1e-7],
    ["0..1", "w + v > x", "x", 0.2397501, 1e-3],
  ])("%s by %s", async (set, next, terminal, truth, tolerance) => {
    const solution = await (
      await model(moving(set, next, terminal))
    ).solve({ engine, asDiscretised: true });
    expectNear(solution.value, truth, tolerance);
  });

  test("two states that read one threshold draw stay correlated", async () => {
    const compiled = await model(`
      state a in bool
      state b in bool
      ${W}
      next a = w > 0
      next b = w < 1
      terminal r = a and b
      maximize total r, horizon 1
      start a = false, b = false`);
    expectNear((await compiled.solve({ engine })).value, 0.3413447, 1e-7);
  });
});

test("a state without a grid cannot take a continuous value", async () => {
  expect(await refusal(model(moving("0..2", "clamp(x + w, 0, 2)", "x")))).toBe("needs-rule");
});
