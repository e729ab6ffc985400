import { expect, test } from "vitest";
import { modelOf, solved } from "../model/support.js";
import { expectCertified, expectEnclosed, expectNear } from "../support/assertions.js";
import {
  bandit,
  doors,
  expectAgrees,
  outbreak,
  outbreakPrior,
  outbreakTree,
  pest,
  tellingStart,
} from "./support.js";

const seeded = { seed: 1, threads: 1 };

test.each([1, 2, 4])("the bounds hold the cost of the whole tree, over %i steps", async (steps) => {
  const solution = await solved(outbreak("active", steps));
  expect(solution.converged).toBe(true);
  expectEnclosed(solution, outbreakTree(outbreakPrior(), steps));
  expect(solution.upper - solution.lower).toBeLessThan(1e-4);
  const known = outbreakPrior(({ v, i }) => v && i);
  const cost = outbreakTree(known, steps, 1) / known.reduce((a, b) => a + b);
  expectEnclosed(solution.at({ losses: 1, virulent: true, infected: true }), cost);
});

test("a grid of beliefs errs a little, on the hopeful side", async () => {
  const error = outbreakTree(outbreakPrior()) - (await solved(outbreak("active, points 5"))).value;
  expect(error).toBeGreaterThan(0);
  expect(error).toBeLessThan(0.02);
});

test("the tiger behind the doors is worth what pomdp-solve finds", async () => {
  expectEnclosed(await solved(doors), 19.371368, "the value", 1e-6);
  const objective = "maximize total r, horizon 3";
  expectEnclosed(await solved(doors, { objective }), 2.72);
});

test("rough bounds still hold the value of a fine grid", async () => {
  const fine = await solved(`${pest}\nlearning active, points 2001`);
  const rough = await (await modelOf(pest)).solve({ threads: 1, tolerance: 1e-3 });
  expectEnclosed(rough, fine.value);
  expectNear(fine.value, 117.61, 0.01);
});

test("a search for what may not be there stops in time, undiscounted", async () => {
  const solution = await solved(`hidden state here in bool
    state found in bool
    state left in bool
    action a in {search, leave}
    next here = here
    next found ~ bernoulli(here * (a == search) * 0.5)
    next left = a == leave
    reward r = -(a == search)
    stop when found or left
    terminal r = 10 * found
    maximize total r
    start here ~ bernoulli(0.6), found = false, left = false`);
  // Three searches: 10 × 0.6 × 7/8, less 1 + 0.7 + 0.55.
  expectNear(solution.value, 3, 1e-4);
});

/** Bayes' rule by counts, from the chance of a success after so many successes and failures. */
function banditValue(chanceAfter, steps, wins = 0, losses = 0) {
  if (steps === 0) return 0;
  const p = chanceAfter(wins, losses);
  const later = (w, l) => banditValue(chanceAfter, steps - 1, wins + w, losses + l);
  return Math.max(0.55 * steps, p * (1 + later(1, 0)) + (1 - p) * later(0, 1));
}

test("a beta prior learns as its conjugate does", async () => {
  const source = bandit("unknown p ~ beta(shape1: 2, shape2: 2) nodes 4", "horizon 5");
  const value = banditValue((wins, losses) => (2 + wins) / (4 + wins + losses), 5);
  expect(value).toBeGreaterThan(5 * 0.55);
  expectEnclosed(await solved(source), value);
  expectCertified(await solved(`${source}\nlearning passive`), 5 * 0.55);
});

test("a table of draws is a prior", async () => {
  const draws = [0.1, 0.45, 0.5, 0.9];
  const files = { "d.csv": `draw,chance\n${draws.map((p, k) => `d${k},${p}`).join("\n")}` };
  const prior = `set Draw from "d.csv"
    param chance[Draw] from "d.csv"
    unknown row ~ choice(Draw)
    let p = chance[row]`;
  const moment = (w, l) => draws.reduce((sum, p) => sum + p ** w * (1 - p) ** l, 0);
  const value = banditValue((w, l) => moment(w + 1, l) / moment(w, l), 4);
  expectEnclosed(await solved(bandit(prior, "horizon 4"), { files }), value);
});

test("a normal reading of a normal mean is worth its closed form, whatever its rule", async () => {
  const model = await modelOf(`unknown mu ~ normal(mean: 0, sd: 1) nodes 9
    state looked in bool
    action go in bool
    next looked = true
    observe y ~ normal(mean: mu, sd: 1) nodes 3
    reward r = looked * go * mu
    maximize total r, horizon 2
    start looked = false`);
  const value = 0.5 / Math.sqrt(Math.PI);
  expectNear((await model.solve({ threads: 1 })).value, value, 1e-3);
  expectAgrees((await model.simulate({ ...seeded, runs: 1500 })).policies[0].rewards.r, value);
});

test("states that read one unknown share its fresh draw under passive learning", async () => {
  const solution = await solved(`unknown g ~ bernoulli(0.5)
    state a in bool
    state b in bool
    next a = g
    next b = g
    reward r = a and b
    reward r at end = g * next a
    maximize total r, horizon 2
    learning passive
    start a = false, b = false`);
  expectCertified(solution, 1.5);
});

test.each([
  ["a bandit", bandit("unknown p ~ choice({0.1, 0.9})", "discount 0.8"), "r", 1, 500, true],
  ["an outbreak", outbreak(), "cost", -1, 1500, false],
  ["a pest", pest.replace("0.95", "0.8"), "cost", -1, 200, false],
])(
  "with %s, the active manager earns the solved value, and no less than the others",
  async (_, source, reward, sign, runs, isAhead) => {
    const model = await modelOf(source);
    const policy = ["active", "passive", "none"];
    const { policies } = await model.simulate({ ...seeded, runs, policy, tolerance: 1e-4 });
    const [active, ...others] = policies.map(({ rewards }) => rewards[reward]);
    expectAgrees(active, (await model.solve({ threads: 1, tolerance: 1e-4 })).value);
    for (const { difference } of others)
      expect(sign * difference.mean).toBeLessThanOrEqual((isAhead ? -3 : 3) * difference.se);
  },
);

test.each(["active", "passive"])("what the start shows counts under %s learning", async (mode) => {
  const model = await modelOf(tellingStart(mode));
  for (const beliefs of [undefined, { "good:true": 0.6 }]) {
    expectNear((await model.solve({ beliefs })).value, 0.8, 1e-5);
    const { policies } = await model.simulate({ ...seeded, runs: 500, beliefs });
    expectAgrees(policies[0].rewards.r, 0.8);
  }
});

test("a hidden state is drawn to suit the truth, from a given state too", async () => {
  const model = await modelOf(outbreak("active", 1));
  for (const at of [undefined, { losses: 0 }]) {
    const options = { ...seeded, runs: 500, truth: { virulent: true }, at };
    const { policies } = await model.simulate(options);
    // The manager waits, and 0.7 are infected at first.
    const [losses, infected] = [0.05 + 0.7 * 0.7, 0.7 + 0.3 * 0.4];
    expectAgrees(policies[0].rewards.cost, 0.7 * 8 + 0.9 * (3 * losses + 6 * infected));
  }
});

test("an unknown whose prior reads another follows the other's truth", async () => {
  const model = await modelOf(`unknown a ~ bernoulli(0.5)
    unknown b ~ bernoulli(0.1 + 0.8 * a)
    state s in bool
    next s = s
    reward r = b
    maximize total r, horizon 1
    start s = false`);
  const { policies } = await model.simulate({ ...seeded, runs: 300, truth: { a: true } });
  expectAgrees(policies[0].rewards.r, 0.9);
});
