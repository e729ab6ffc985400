// Decisions that are listed by branch and bound, or joined for the kernels, against trying them all.
import { describe, expect, test } from "vitest";
import { expectCertified, expectNear } from "../support/assertions.js";
import { ENGINES, model, refusal } from "../support/models.js";
import { seeds, showing } from "../support/random-models.js";
import { range, Writer } from "../support/random-terms.js";
import { expectSameOutcome, outcomeOf, withAndWithout } from "../support/with-and-without.js";

const REQUIREMENTS = [
  "sum(a[p] for p in P) <= budget",
  "sum(a[p] for p in P) == min(budget, 2)",
  "count(a[p] > 0 for p in P) <= 1 and extra < 2",
  "sum(p * a[p] for p in P) / 2 <= stock",
  "all(a[p] <= 2 * on[p] for p in P)",
  "abs(a[1] - a[3]) <= 1",
  "a[1] * a[2] == 0 or on[3]",
  "floor((a[2] + extra) / 2) <= stock",
  "sum(a[p] for p in P) <= expected(gain) + 1",
  // No interval rule covers these, and the last two are undefined somewhere.
  "mod(a[1] + a[2] + stock, 2) == 0",
  "a[1] + a[2] == 0 or a[1] / (a[1] + a[2]) < 0.6",
  "sqrt(stock - a[2]) < 5",
];
const OBJECTIVES = [
  "total r, discount 0.8",
  "total r, horizon 3",
  "average r",
  "total r, discount 0.8\nsubject to total effort <= 4, discount 0.8",
];

function randomModel(seed) {
  const { pick, int, chance } = new Writer(seed);
  const objective = pick(OBJECTIVES);
  const isLearning = objective === OBJECTIVES[0] && chance(0.4);
  const source = `
    set P = 1..3
    param budget = 2
    ${isLearning ? "unknown lift ~ categorical {0.1: 0.5, 0.2: 0.5}\nlearning active, points 3" : "let lift = 0.2"}
    state on[P] in bool
    state stock in 0..2
    action extra in ${pick(["0..2", "{2, 0, 1}"])}
    action a[P] in ${pick(["0..1", "0..2", "{2, 0, 1}"])}
    random gain ~ bernoulli(0.5)
    ${range(int(1, 3))
      .map(() => `require ${pick(REQUIREMENTS)}`)
      .join("\n")}
    next on[p in P] ~ bernoulli(0.05 * p + 0.3 * on[p] + lift * a[p])
    next stock = min(2, max(0, stock - extra) + gain)
    reward effort = sum(a[p] for p in P)
    reward r = sum(on[p] * p - ${int(1, 9) / 23} * a[p] for p in P) + 0.37 * min(extra, stock) - extra / 17
    maximize ${objective}
    start on[P] = false, stock = 1`;
  return { source, params: { budget: int(0, 3) } };
}

const STATES = range(3).map((k) => ({
  "on[1]": k > 0,
  "on[2]": k === 1,
  "on[3]": k < 2,
  stock: k,
}));

test.each(seeds(14))("random requirements give the same results, seed %i", async (seed) => {
  const random = randomModel(seed);
  await showing(random, seed, async () => {
    const { source, params } = random;
    const [listed, walked] = await withAndWithout(source, "listing", { keepOpen: true });
    const wanted = await outcomeOf(walked, { params, engine: "sparse" });
    const states = source.includes("subject to") ? [] : STATES;
    for (const engine of ENGINES)
      expectSameOutcome(await outcomeOf(listed, { params, engine }), wanted, states);
    if (typeof wanted === "string" || !source.includes("discount 0.8\n    start")) return;
    if (source.includes("unknown")) return;
    const { policies } = await listed.evaluate({ params, engine: "factored", threads: 1 });
    expectNear(policies[0].rewards.r.mean, wanted.value, 1e-4);
  });
});

test("each stage joins its own actions", async () => {
  const source = `
    stage sow {
      state seed in 0..2
      action plot[1..3] in 0..2
      require sum(plot[k] for k in 1..3) <= seed
      reward r = -plot[2] / 7
      goto reap(crop: min(3, plot[1] + 2 * plot[2]))
    }
    stage reap {
      state crop in 0..3
      action sell in 0..3
      action keep in 0..2
      require sell + keep <= crop
      reward r = sqrt(sell)
      goto sow(seed: keep)
    }
    maximize total r, discount 0.9
    start sow(seed: 1)`;
  const [listed, walked] = await withAndWithout(source, "listing");
  expect(listed.definition.plan.joint.map(({ count }) => count)).toEqual([10, 9]);
  const states = [
    { stage: "sow", seed: 2 },
    { stage: "reap", crop: 3 },
  ];
  expectSameOutcome(
    await outcomeOf(listed, { engine: "factored" }),
    await outcomeOf(walked),
    states,
  );
});

describe("more combinations than a number can count", () => {
  const SITES = (requirement) => `
    set Site = 1..70
    state wet in bool
    action visit[Site] in bool
    require ${requirement}
    next wet = not wet
    reward r = sum(visit[s] * (if wet then s else 71 - s) for s in Site)
    policy ends { visit[s in Site] = s == 1 or (wet and s == 70) }
    maximize total r, discount 0.5
    start wet = true`;

  test("are solved, evaluated and simulated where a budget leaves few", async () => {
    const sites = await model(SITES("count(visit[s] for s in Site) <= 1 + wet"));
    const solution = await sites.solve();
    expectCertified(solution, (139 + 35) / 0.75);
    const { action, choices } = solution.at({ wet: true });
    expect(Object.keys(action).filter((name) => action[name])).toEqual(["visit[69]", "visit[70]"]);
    expect(choices.length).toBe(1 + 70 + (70 * 69) / 2);
    const exact = await sites.evaluate({ policy: "ends" });
    expectNear(exact.policies[0].rewards.r.mean, (71 + 35) / 0.75, 1e-3);
    const sampled = await sites.simulate({ runs: 2, steps: 2, threads: 1 });
    expectNear(sampled.policies[0].rewards.r.mean, 139 + 35, 1e-9);
  });

  test("are refused where it leaves too many", async () => {
    const sites = await model(SITES("not visit[1] or wet"));
    expect(await refusal(sites.solve())).toBe("too-large");
  });
});
