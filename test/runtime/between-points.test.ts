// What happens between grid points, by one route against another.
import { expect, test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { model, planned } from "../support/models.js";

test.each([
  ["one step", (step) => step],
  ["stages", (step) => `stage one {\n${step}\ngoto two\n}\nstage two {\ngoto one\n}`],
])(
  "decisions that share the sums over the weather lose what they do apart: %s",
  async (_, within) => {
    // A state that is ruled out, and never reached, makes each decision take its own sum.
    const choicesWith = async (restriction) => {
      const compiled = await model(`
      state stock in grid 0..10 by 1
      state rain[1..2] in grid 0..4 by 0.5
      state spare in bool
      ${restriction}
      ${within(`
      action take in 0..0.6 by 0.2
      random luck ~ lognormal(meanlog: 0, sdlog: 0.2) nodes 3
      next stock = stock * (1 - take) * luck * (0.9 + rain[1] / 8) + rain[2] / 4
      next rain[k in 1..2] ~ normal(mean: 1 + rain[k] / 2, sd: 0.6) nodes 3
      next spare = false
      reward r = sqrt(stock * take)`)}
      maximize total r, discount 0.9`);
      const solution = await compiled.solve({ tolerance: 1e-10, asDiscretised: true });
      const stage = within("") ? { stage: "one" } : {};
      return [3.3, 7.9].flatMap(
        (stock) =>
          solution.at({ ...stage, stock, "rain[1]": 1.2, "rain[2]": 3.1, spare: false }).choices,
      );
    };
    const [shared, apart] = [await choicesWith(""), await choicesWith("states where not spare")];
    expect(shared).toHaveLength(8);
    shared.forEach(({ loss }, k) => expectNear(loss, apart[k].loss, 1e-8));
  },
);

test("both engines give the share of a cell's missing corner to the same neighbour", async () => {
  const compiled = await model(`
    state a in grid 0..10 by 0.5
    state b in grid 0..10 by 0.5
    states where a + b <= 10
    action share in {0.37, 0.61}
    next a = share * (a + b)
    next b = (1 - share) * (a + b)
    reward r = a * b
    maximize total r, horizon 6
    start a = 5, b = 5`);
  const options = (engine) => ({ engine, asDiscretised: true });
  const { value } = await compiled.solve(options("sparse"));
  expectNear((await compiled.solve(options("factored"))).value, value, 1e-9);
  expectNear(
    (await compiled.evaluate(options("factored"))).policies[0].rewards.r.mean,
    value,
    1e-9,
  );
});

test("a shock that is seen and then gone has each state's and time's own future", async () => {
  const offers = await planned(`state left in 0..2
    state offer in grid 0..1 by 0.5
    action sell in bool
    require not sell or left > 0
    next left = left - sell
    next offer ~ choice(0..1)
    reward r = sell * offer
    maximize total r, horizon 3
    start left = 2, offer = 0`);
  const solution = await offers.solve({ times: "all", asDiscretised: true });
  // With one to sell, waiting is worth 3/4, 1/2 and 0. With two, selling leaves those, and waiting 1, 1/2 and 0.
  for (const [left, time, offer, value] of [
    [1, 0, 0.7, 0.75],
    [1, 1, 0.7, 0.7],
    [1, 1, 0.3, 0.5],
    [2, 0, 0.7, 1.45],
    [2, 0, 0.2, 1],
    [2, 1, 0.2, 0.7],
    [1, 0, 0.8, 0.8],
  ])
    expect(solution.at({ left, offer, time }).value).toBeCloseTo(value, 9);
});
