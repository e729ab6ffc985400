// Post-decision states, summed draws and nested sums, against plans that have none of them.
import { expect, test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { seeds, showing } from "../support/random-models.js";
import { Writer } from "../support/random-terms.js";
import { compiledWith, expectSameOutcome, outcomeOf } from "../support/with-and-without.js";

const PLAIN = { without: ["post-decision", "nesting"] };
const OBJECTIVES = ["total r, discount 0.8", "total r, horizon 3", "average r"];

/** The last of each list of moves is a near miss, which reads the decision beside the post-decision state. */
const FAMILIES = {
  "whole numbers": ({ pick }) => ({
    states: [
      { a: 0, b: 3 },
      { a: 5, b: 1 },
    ],
    source: `
      state a in 0..6
      state b in 0..5
      action move in -2..3
      require move <= a and -move <= b
      random d ~ ${pick(["poisson(2)", "binomial(size: 4, prob: 0.4)", "binomial(size: a - move, prob: 0.3)"])}
      random e ~ choice(0..2)
      next a = ${pick(["clamp(a - move - d + e, 0, 6)", "clamp(a + e - d - move, 0, 6)", "clamp(a - move - d + e * (move > 0), 0, 6)"])}
      next b ~ binomial(size: min(b + move, 5), prob: ${pick(["0.7", "0.7 - 0.05 * move"])})
      reward r = 3 * min(d, a - move) + sqrt(b + e + move) - 0.37 * abs(move)
      start a = 2, b = 2`,
  }),
  "real numbers": ({ pick }) => ({
    states: [
      { water: 0.3, wet: true },
      { water: 0.77, wet: false },
    ],
    source: `
      state water in grid 0..1.2 by 0.1
      state wet in bool
      action release in 0..0.7 by 0.1
      ${pick(["require release <= water", ""])}
      random rain ~ lognormal(meanlog: wet - 2, sdlog: 0.5) ${pick(["nodes 3", "quantiles 4"])}
      let left = max(0, water - release)
      next water = ${pick(["left * (1.3 - 0.4 * left) + rain", "water + rain - release", "sqrt(water - release) + rain", "left + rain * (1 + release)"])}
      next wet ~ bernoulli(0.3 + 0.4 * wet)
      reward r = sqrt(min(release, water)) - 0.11 * release - max(0, left + rain - 1)
      start water = 0.5, wet = false`,
  }),
  "draws that add up": ({ pick }) => ({
    states: [{ young: 1, old: 2, other: 1, spare: 0 }],
    source: `
      state young in 0..3
      state old in 0..3
      state other in 0..2
      state spare in 0..2
      action order in 0..3
      action more in 0..2
      random want ~ poisson(1.5)
      random also ~ poisson(1)
      random turned ~ binomial(size: max(also - other - spare, 0), prob: 0.5)
      let sold = min(want + turned, young + old)
      let taken = min(also, other + spare)
      next young = ${pick(["order", "max(0, order - (sold > 4))"])}
      next old = clamp(young + old - sold, 0, young)
      next other = ${pick(["more", "max(0, more - (taken > 2))"])}
      next spare = clamp(other + spare - ${pick(["taken", "taken", "also"])}, 0, other)
      reward r = sold + 1.3 * taken - 0.41 * order - 0.53 * more - 2 * (old == 3)
      start young = 0, old = 0, other = 0, spare = 0`,
  }),
  "draws that come one after another": ({ pick }) => ({
    states: [{ fresh: 1, old: 2 }],
    source: `
      state fresh in 0..4
      state old in 0..4
      action order in 0..4
      random came[k in 1..2] ~ multinomial(size: order, prob: k / 3)
      random demand ~ ${pick(["poisson(2)", "poisson(1 + fresh / 4)", "binomial(size: 3 + came[1], prob: 0.5)"])}
      let have_fresh = min(4, fresh + came[1])
      let have_old = min(4, old + came[2])
      next old = clamp(have_fresh + have_old - demand, 0, have_fresh)
      next fresh = min(have_fresh, ${pick(["demand", "demand + came[2]"])}, 1)
      reward r = 2.3 * min(demand, have_fresh + have_old) - sqrt(max(0, have_old - demand)) - order
      start fresh = 0, old = 0`,
  }),
  "grids that all read each other": ({ pick }) => ({
    states: [
      { "n[1]": 10, "n[2]": 0, "n[3]": 10 },
      { "n[1]": 2.2, "n[2]": 7, "n[3]": 9.1 },
    ],
    source: `
      state n[1..3] in grid ${pick(["0..10 points 4", "{0, 1, 4, 10}", "0..10 points 2"])}
      action effort in {0, 0.3, 0.7}
      random luck ~ lognormal(meanlog: 0, sdlog: 0.4) nodes 3
      let left[k in 1..3] = n[k] * (1 - effort * k / 3)
      let survival = ${pick(["", "luck *"])} exp(-sum(left[k] for k in 1..3) / 40)
      next n[k in 1..3] = if k == 1 then luck * (1 + left[3])
        else survival * (left[k - 1] + ${pick(["0.5", "0.5", "log(n[1])"])} * left[k])
      reward r = sum(n[k] - left[k] for k in 1..3) - 1.7 * effort
      start n[1..3] = 5`,
  }),
};

const CASES = Object.keys(FAMILIES).flatMap((family) => seeds(5).map((seed) => [family, seed]));

test.each(CASES)("%s give the same results by every plan, seed %i", async (family, seed) => {
  const writer = new Writer(seed);
  const { source: body, states } = FAMILIES[family](writer);
  const source = `${body}\nmaximize ${OBJECTIVES[seed % 3]}`;
  await showing({ source }, seed, async () => {
    const wanted = await outcomeOf(await compiledWith(source, PLAIN), { engine: "sparse" });
    const found = await compiledWith(source, {
      thorough: true,
      without: seed % 2 ? [] : ["nesting"],
    });
    for (const engine of ["sparse", "factored"])
      expectSameOutcome(await outcomeOf(found, { engine }), wanted, states);
  });
});

const LAKE = (move) => `
  state water in grid 0..30 by 0.1
  action release in 0..10 by 0.1
  require release <= water
  random rain ~ gamma(mean: 3, sd: 1) quantiles 20
  next water = ${move}
  reward r = sqrt(release)
  maximize total r, discount 0.9`;

test("a real post-decision state is found however the sum is written, and only where there is one", async () => {
  const planOf = async (move) => (await compiledWith(LAKE(move))).definition.plan;
  for (const move of ["water - release + rain", "water + rain - release"]) {
    const { auxiliaries, rowKeys } = await planOf(move);
    expect(auxiliaries).toHaveLength(1);
    expect(rowKeys).toBeGreaterThanOrEqual(401);
    expect(rowKeys).toBeLessThan((301 * 101) / 8);
  }
  expect(await planOf("water + rain * release")).toMatchObject({ auxiliaries: [], rowKeys: 0 });
});

test("a nested sum carries a distribution forwards as explicit rows do", async () => {
  for (const family of ["draws that add up", "grids that all read each other"]) {
    const { source } = FAMILIES[family]({ pick: ([first]) => first });
    const found = await compiledWith(`${source}\nmaximize average r`, { thorough: true });
    expect(found.definition.plan.blocks[0].edges[0].order.some(({ length }) => length > 1)).toBe(
      true,
    );
    const meansOn = async (engine) => {
      const [{ byStep }] = (await found.evaluate({ engine, asDiscretised: true })).policies;
      return Object.values(byStep[4].states).map(({ mean }) => mean);
    };
    const [nested, listed] = [await meansOn("factored"), await meansOn("sparse")];
    nested.forEach((mean, k) => expectNear(mean, listed[k], 1e-9));
  }
});
