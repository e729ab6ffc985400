import { describe, expect, test } from "vitest";
import { folder, rowsOf } from "../model/support.js";
import { expectNear } from "../support/assertions.js";
import { drawn, draws, expectRefused, near, sum, ys } from "./support.js";

const { json, read } = folder({
  "m.mdp": draws,
  "d.csv": drawn(3),
  "none.csv": drawn(0),
  "user.mdp": `
    set Draw from "draws.csv"
    param p[Draw] from "draws.csv"
    unknown draw ~ choice(Draw)
    state x in {0}
    next x = x
    reward r = p[draw]
    maximize total r, horizon 1
    learning none
    start x = 0`,
});
const sample = (options, ...priors) =>
  json(`fit m.mdp ${options}`, ...priors.flatMap((prior) => ["--prior", prior]));
const beta = (a, b) => [a / (a + b), Math.sqrt((a * b) / (a + b + 1)) / (a + b)];

function expectPosterior({ value, se, rhat, effective }, [mean, sd]) {
  expect(rhat).toBeLessThan(1.05);
  expect(effective).toBeGreaterThan(200);
  expectNear(value, mean, (4 * sd) / Math.sqrt(effective), "the mean");
  expectNear(se, sd, 0.15 * sd, "the sd");
}

describe.concurrent("fit --posterior", () => {
  test("conjugate priors", async () => {
    const priors = { p: "beta(shape1: 2, shape2: 3)", mu: "normal(mean: -1, sd: 0.5)" };
    const result = await sample(
      "--data d.csv --estimate p,mu --posterior",
      `p ~ ${priors.p}`,
      `mu~${priors.mu}`,
    );
    expect(result).toMatchObject({ status: 0, converged: true, priors, draws: 1000 });
    expectPosterior(result.estimates.p, beta(5, 8));
    expectPosterior(result.estimates.mu, [(sum(ys) - 4) / 12, 12 ** -0.5]);
  });

  test.each([
    ["an edge", [], beta(1, 9)],
    ["an endless spike", ["p ~ beta(shape1: 0.5, shape2: 0.5)"], beta(0.5, 8.5)],
  ])("a mode on %s", async (_, priors, truth) => {
    const result = await sample("--data none.csv --estimate p --posterior", ...priors);
    expectPosterior(result.estimates.p, truth);
  });

  test("where the data say nothing it is the prior, though that rules out the start", async () => {
    const result = await sample(
      "--data d.csv --estimate idle --posterior",
      "idle ~ gamma(shape: 4, rate: 2)",
    );
    expectPosterior(result.estimates.idle, [2, 1]);
  });

  test("a ridge needs a prior on one of its parameters", async () => {
    const options = "--data d.csv --estimate mu,shift --posterior";
    expectRefused(await sample(options), "not-identified", 0, /`mu` and `shift`.*--prior/);
    const { estimates } = await sample(options, "shift ~ normal(mean: 1, sd: 2)");
    expectPosterior(estimates.mu, [sum(ys) / 8 - 1, Math.sqrt(4 + 1 / 8)]);
  });

  test("the draws follow the seed, and an unknown can index them", async () => {
    await Promise.all(
      ["draws.csv", "same.csv", "other.csv --seed 2"].map((out) =>
        sample(`--data d.csv --estimate p --posterior 50 --out ${out}`),
      ),
    );
    expect(read("same.csv")).toBe(read("draws.csv"));
    expect(read("other.csv")).not.toBe(read("draws.csv"));
    const values = rowsOf(read("draws.csv")).map(({ p }) => +p);
    expect(values).toHaveLength(50);
    expect((await json("solve user.mdp")).value).toEqual(near(sum(values) / 50));
  });

  test.each([
    ["mu ~ normal(mean: 0, sd: 1)", /that is estimated/],
    ["p ~ poisson(3)", /continuous distribution/],
    ["p ~ uniform(min: 2, max: 3)", /no weight within its bounds/],
  ])("%s is refused", async (prior, message) => {
    expectRefused(
      await sample("--data d.csv --estimate p --posterior", prior),
      "usage",
      0,
      message,
    );
  });
});
