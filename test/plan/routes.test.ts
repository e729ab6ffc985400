// Models in their authors' idioms, which the random ones do not write. However one is planned, it
// has one value; and where it has no grid or rule, simulation finds that value too.
import { expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { expectNear } from "../support/assertions.js";
import { planned } from "../support/models.js";

const EXACT = {
  "an epidemic in a closed herd": `
    param contact = 0.9
    state S in 0..9
    state I in 0..9
    states where S + I <= 9
    action isolate in bool
    random caught ~ binomial(size: S, prob: 1 - exp(-contact * (1 - 0.6 * isolate) * I / 9))
    random cured ~ binomial(size: I, prob: 0.3)
    next S = S - caught
    next I = I + caught - cured
    stop when I == 0
    reward r = caught + 0.3 * isolate
    minimize total r
    start S = 7, I = 2`,
  "patches coupled by their count and the weather": `
    set P = 1..5
    param spread = 0.15
    state held[P] in bool
    action guard in P
    random drought ~ bernoulli(0.2)
    let total = count(held[p] for p in P)
    next held[p in P] ~ bernoulli(
      if held[p] then 0.9 - 0.05 * p * drought * (guard != p) else 1 - (1 - spread) ^ total)
    reward r = sqrt(count(next held[p] for p in P))
    maximize total r, discount 0.8
    start held[p in P] = p < 3`,
  "two shops with one market and a service level": `
    param level = 0.8
    state a in 0..8
    state b in 0..6
    action buy in 0..8
    action move in 0..3
    random boom ~ choice({1, 2})
    random da ~ poisson(boom)
    random db ~ negbinomial(mean: boom / 2, size: 20)
    require move <= a + buy and a + buy - move <= 8 and b + move <= 6
    require expected(da <= a + buy - move) >= level
    next a = max(0, a + buy - move - da)
    next b = max(0, b + move - db)
    reward r = 4 * (min(da, a + buy - move) + min(db, b + move)) - 3 * (buy > 0) - buy - 0.1 * next a * next b
    maximize total r, horizon 6
    start a = 0, b ~ choice(0..2)`,
  "a herd that moves between classes": `
    set C = 1..3
    param P[C, C] = [[0.6, 0.3, 0.1], [0, 0.7, 0.3], [0.2, 0, 0.8]]
    state n[C] in 0..3
    states where sum(n[i] for i in C) == 3
    action cull in 0..3
    require cull <= n[3]
    let kept[i in C] = n[i] + cull * ((i == 1) - (i == 3))
    random moved[i in C, j in C] ~ multinomial(size: kept[i], prob: P[i, j])
    next n[j in C] = sum(moved[i, j] for i in C)
    reward r = 3 * n[1] + 2 * n[2] - 2 * cull
    maximize total r, discount 0.8
    start n[i in C] = 1`,
  "seasonal prices, with a draw that is undefined where the decision is barred": `
    param price[0..3] = [1, 3, 2, 5]
    state stock in 0..18
    state wet in bool
    action sell in 0..5
    require sell <= stock
    random left ~ binomial(size: stock - sell, prob: if wet then 0.7 else 0.9 - 0.02 * time)
    random rain ~ normal(mean: wet, sd: 1)
    next wet = rain > 0.6
    next stock = min(18, left + 2 * next wet)
    stop when stock == 0 and time > 2
    reward r = price[mod(time, 4)] * log(1 + sell) + 0.1 * log(1 + stock - sell) - 0.1 * abs(rain)
    terminal r = stock / (1 + time)
    maximize total r, discount 0.95, horizon 7
    start stock = 9, wet = false`,
  "outcomes that move with the state and are shared": `
    param tilt = 0.3
    state x in 0..6
    state y in 0..6
    action a in {0, 2, 1}
    random w ~ categorical {x: tilt, y: 0.2 * a, 3: rest}
    random v ~ if w > x then choice({1, 4}) else binomial(size: w, prob: 0.5)
    next x = mod(w + v, 7)
    next y = min(6, abs(v - y) + (expected(w) > 3))
    reward r = (x - y) ^ 2 - v * a
    maximize total r, discount 0.8
    start x = 1, y = 5`,
};

const GRIDDED = {
  "two stocks under one shock without a rule": `
    param sigma = 0.2
    state u in grid 0..10
    state v in grid 0..8
    action h in 0..0.6 by 0.2
    random z ~ lognormal(mean: 1, sd: sigma)
    next u = z * (1 - h) * u * exp(0.5 * (1 - u / 8))
    next v = 0.5 * v + 2 * z * (1 - h)
    reward r = h * (u + v) * z
    maximize total r, discount 0.9
    start u = 4.4, v = 3`,
  "rival hypotheses with fixed weights": `
    param k = 9
    unknown growth ~ categorical {0.2: 0.3, 0.6: 0.7}
    state u in grid 1..12
    state v in grid {0, 1, 3, 7}
    action h in 0..0.4 by 0.1
    random e ~ gamma(mean: 1, sd: 0.3) nodes 3
    next u = (1 - h) * (u + e * growth * u * (1 - u / k))
    next v = 0.6 * v + 3 * growth * e
    reward r = h * u * min(1, expected(next u) / 6) + 0.01 * v
    maximize average r
    learning none
    start u = 5, v = 1`,
};

test.each(Object.entries({ ...EXACT, ...GRIDDED }))("%s", async (name, source) => {
  const plain = await planned(source);
  const { value, converged } = await plain.solve({ engine: "sparse" });
  expect(converged).toBe(true);
  const tolerance = 1e-5 * Math.abs(value);
  // Only explicit rows can leave states out.
  const engine = source.includes("states where") ? "sparse" : "factored";
  for (const options of [{}, { thorough: true }, { thorough: true, keepOpen: true }]) {
    const model = await planned(source, options);
    const route = JSON.stringify(options);
    expectNear((await model.solve({ engine })).value, value, tolerance, route);
    const { policies } = await model.evaluate({ engine, steps: 1 });
    expectNear(policies[0].rewards.r.mean, value, tolerance, `evaluated by ${route}`);
  }
  if (!(name in EXACT)) return;
  const { mean, se } = (await plain.simulate({ runs: 500 })).policies[0].rewards.r;
  expectNear(mean, value, 4 * se, "the simulated mean");
});

test("a size among open parameters hides no structure, and still cannot be changed", async () => {
  const text = `
    param n = 8
    param spread = 0.3
    state on[0..n - 1] in bool
    next on[s in 0..n - 1] ~ bernoulli(0.1 + spread * on[mod(s + 1, n)])
    reward r = on[0]
    maximize total r, discount 0.5
    start on[0..n - 1] = true`;
  const { definition } = await compileSource({ path: "ring.mdp", text }, files, { keepOpen: true });
  expect(definition.plan.factors.map(({ parents }) => parents.length)).toEqual(Array(8).fill(1));
  const ring = await planned(text, { keepOpen: true });
  expectNear((await ring.solve({ params: { n: 8, spread: 0 } })).value, 1.1, 1e-6);
  await expect(ring.solve({ params: { n: 9 } })).rejects.toThrow(/only by compiling again/);
});
