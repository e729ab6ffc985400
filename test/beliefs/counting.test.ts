// Rates that are learnt by counting, against closed forms, sums over histories and Gaussian rules.
import { describe, expect, test } from "vitest";
import { solve, simulate, update } from "../../src/index.js";
import { expectCertified, expectEnclosed, expectNear } from "../support/assertions.js";
import { model, planned } from "../support/models.js";

const solved = async (source, options = {}) =>
  (await planned(source)).solve({ threads: 1, asDiscretised: true, ...options });
const UNIFORM = "unknown p ~ beta(shape1: 1, shape2: 1)";

/** A sure `safe` a step, or a chance `p` of 1. */
const oneArm = (objective, safe = 0.55, prior = UNIFORM) => `${prior}
  action risky in bool
  observe won ~ bernoulli(if risky then p else 0)
  reward gain = if risky then won else ${safe}
  ${objective}`;

/** Its value by backward induction. A learner who turns to the safe arm stays with it. */
function oneArmValue(steps, discount, safe, [a, b] = [1, 1]) {
  let [later, sure] = [new Array(steps + 1).fill(0), 0];
  for (let trials = steps - 1; trials >= 0; trials--) {
    sure = safe + discount * sure;
    later = later.slice(1).map((onWin, wins) => {
      const chance = (a + wins) / (a + b + trials);
      return Math.max(
        sure,
        chance * (1 + discount * onWin) + (1 - chance) * discount * later[wins],
      );
    });
  }
  return later[0];
}

test("under a horizon the value is exact", async () => {
  expectCertified(
    await solved(oneArm("maximize total gain, horizon 25")),
    oneArmValue(25, 1, 0.55),
  );
});

describe("under a discount", () => {
  const truth = oneArmValue(400, 0.9, 0.55);

  test.each([0.1, 1e-3, 1e-6])("the cap's effect is inside bounds %f apart", async (tolerance) => {
    const solution = await solved(oneArm("maximize total gain, discount 0.9"), { tolerance });
    expectEnclosed(solution, truth);
    expect(solution.upper - solution.lower).toBeLessThanOrEqual(tolerance * truth);
    expect(solution.converged).toBe(true);
  });

  test("the arms tie at the Gittins index, 0.7029 (Gittins 1989)", async () => {
    const decisionAt = async (safe) =>
      (await solved(oneArm("maximize total gain, discount 0.9", safe))).at({}).action.risky;
    expect([await decisionAt(0.7028), await decisionAt(0.703)]).toEqual([true, false]);
  });

  test("rough bounds hold where the rate moves the state", async () => {
    const source = (end) => `${UNIFORM}
      state stock in 0..2
      action fish in bool
      require not fish or stock > 0
      random recovers ~ bernoulli(p)
      next stock = if stock == 0 then recovers else if fish then stock - 1 else 2
      reward cost = 3 * (stock == 0) - fish * stock - recovers
      minimize total cost, discount 0.8${end}
      start stock = 0`;
    const { value } = await solved(source(", horizon 130"));
    for (const tolerance of [0.9, 0.01, 1e-6])
      expectEnclosed(await solved(source(""), { tolerance }), value, "the value", 1e-9);
  });
});

// A rule of n nodes is exact for polynomials of degree 2n - 1, and so for that many trials.
test.each([
  [
    "a binomial whose outcome shows in a state",
    "unknown p ~ beta(mean: 0.6, sd: 0.2) RULE",
    `state n in 0..2
    action sell in 0..2
    require sell <= n
    random alive ~ binomial(size: n - sell, prob: p)
    next n = alive
    reward gain = sell + 0.4 * alive ^ 2
    terminal gain = 1.2 * n
    maximize total gain, horizon 2
    start n = 2`,
  ],
  [
    "two draws that share a chance, of which one is seen only in a survey",
    `${UNIFORM} RULE`,
    `action survey in bool
    action bet in bool
    random first ~ bernoulli(1 - p)
    random second ~ bernoulli(p)
    observe shown = survey and first
    observe other = second
    reward gain = bet * (3 * first * second - 0.45) - 0.001 * survey
    maximize total gain, horizon 3`,
  ],
  [
    "outcomes that are sometimes the same",
    `${UNIFORM} RULE`,
    `state n in 0..2
    action go in bool
    next n ~ categorical {min(2, n + go): p, max(0, n - go): rest}
    reward gain = n ^ 2 - 0.1 * go
    maximize total gain, horizon 5
    start n = 1`,
  ],
  [
    "stages",
    `${UNIFORM} RULE`,
    `stage spring {
      action survey in bool
      observe found ~ bernoulli(p * survey)
      duration = 0.5
      reward gain = -0.02 * survey
      goto summer
    }
    stage summer {
      action fish in bool
      observe caught ~ bernoulli(if fish then p else 0)
      duration = 0.5
      reward gain = caught - 0.52 * fish
      goto spring
    }
    maximize total gain, horizon 3, discount 0.9
    start spring`,
  ],
  [
    "a rival hypothesis",
    `${UNIFORM} RULE\nunknown rich ~ bernoulli(0.5)`,
    `action arm in 1..2
    observe won ~ bernoulli(if arm == 1 then p else 0)
    observe other ~ bernoulli((arm == 2) * (0.3 + 0.5 * rich))
    reward gain = won + other
    maximize total gain, horizon 3`,
  ],
])("%s gives what a Gaussian rule does", async (_, prior, rest) => {
  const [counted, ruled] = ["", "nodes 4"].map((rule) => `${prior.replace("RULE", rule)}\n${rest}`);
  expectNear((await solved(counted)).value, (await solved(ruled)).value, 1e-5);
});

test("a multinomial teaches by all its cells, though one is never read", async () => {
  // Each of the two is drawn from Pólya's urn in turn.
  const best = (urn, steps) => {
    const draw = (own, left, fates) => {
      if (left === 0) return 2 * fates[2] * fates[1] + fates[1] + best(own, steps - 1);
      const total = own[0] + own[1] + own[2];
      const after = (k) => draw(own.with(k, own[k] + 1), left - 1, fates.with(k, fates[k] + 1));
      return own.reduce((sum, balls, k) => sum + (balls / total) * after(k), 0);
    };
    return steps && Math.max(...[0, 1, 2].map((size) => draw(urn, size, [0, 0, 0]) - 0.62 * size));
  };
  const source = (rule) => `unknown chance[j in 1..3] ~ dirichlet(alpha: j) ${rule}
    action size in 0..2
    random fate[j in 1..3] ~ multinomial(size: size, prob: chance[j])
    observe seen[j in 2..3] = fate[j]
    reward gain = 2 * fate[3] * fate[2] + fate[2] - 0.62 * size
    maximize total gain, horizon 4`;
  expectCertified(await solved(source("")), best([1, 2, 3], 4));
  for (const [rule, mode] of [
    ["", "passive"],
    ["", "none"],
    ["nodes 2", "passive"],
  ]) {
    const planning = await solved(`${source(rule)}\nlearning ${mode}\nrequire size == 2`);
    expectNear(planning.value, 4 * (4 / 7 + 2 / 3 - 1.24), 1e-6, `${mode} ${rule}`);
  }
});

test("a Poisson rate is learnt from each unit of effort", async () => {
  const best = (shape, rate, steps) => {
    if (steps === 0) return 0;
    const worth = (effort) => {
      let [sum, chance] = [effort * (shape / rate - 1.1), (rate / (rate + effort)) ** shape];
      for (let k = 0; k < 70; k++) {
        sum += chance * best(shape + k, rate + effort, steps - 1);
        chance *= ((k + shape) / (k + 1)) * (effort / (rate + effort));
      }
      return sum;
    };
    return Math.max(0, worth(0.5), worth(1.5));
  };
  const solution = await solved(`unknown rate ~ gamma(shape: 2, rate: 2)
    action effort in {0, 0.5, 1.5}
    observe caught ~ poisson(effort * rate)
    reward gain = caught - 1.1 * effort
    maximize total gain, horizon 3`);
  expectEnclosed(solution, best(2, 2, 3), "the value", 1e-9);
  expect(solution.upper - solution.lower).toBeLessThan(1e-6);
});

test("a limit is kept with the counts as states", async () => {
  const limited = (most) =>
    solved(
      oneArm(
        `reward trials = risky\nmaximize total gain, horizon 3\nsubject to total trials <= ${most}`,
      ),
    );
  const [free, gain] = [oneArmValue(3, 1, 0.55), oneArmValue(3, 1, 0.55) - 3 * 0.55];
  expectNear((await limited(3)).value, free, 1e-5);
  // The best policy takes 1 + 1/2 + 1/3 trials, and half of that allows it in half of the runs.
  expectNear((await limited(11 / 12)).value, free - gain / 2, 1e-5);
});

describe("posteriors", () => {
  const text = oneArm("maximize total gain, horizon 8");
  const data = [true, true, null, false].map((won) => ({ risky: true, won }));

  test("`at` takes them by either pair of parameters", async () => {
    const at = [
      { "p:shape1": 2.5, "p:shape2": 2 },
      { "p:mean": 0.5, "p:sd": 0.1, time: 2 },
    ];
    const result = await solve({ text }, { at });
    expectNear(result.at[0].value, oneArmValue(8, 1, 0.55, [2.5, 2]), 1e-9);
    expectNear(result.at[1].value, oneArmValue(6, 1, 0.55, [12, 12]), 1e-9);
    expect(result.at[1].beliefs.p).toMatchObject({ shape1: 12, shape2: 12, mean: 0.5 });
    await expect(solve({ text }, { at: { p: 0.5 } })).rejects.toThrow("`p:shape1` and `p:shape2`");
  });

  test("`update` counts what is recorded, and `data` replaces the prior", async () => {
    const { beliefs, now, rows } = await update({ text }, { data });
    expect(beliefs.p).toMatchObject({ shape1: 3, shape2: 2, mean: 0.6 });
    expect(rows.map((row) => row.beliefs.p.shape1)).toEqual([2, 3, 3, 3]);
    expectNear(now.value, oneArmValue(4, 1, 0.55, [3, 2]), 1e-9);
    expectNear((await solve({ text }, { data })).value, oneArmValue(8, 1, 0.55, [3, 2]), 1e-9);
  });

  test("a step whose state or decision is not recorded adds nothing", async () => {
    const weed = `${UNIFORM}
      state weedy in bool
      action treat in bool
      next weedy ~ bernoulli(if not weedy then 0.3 else if treat then 1 - p else 0.9)
      reward cost = 10 * weedy + 8 * treat
      minimize total cost, horizon 8`;
    const records = [
      [true, true],
      [null, true],
      [true, null],
      [true, true],
      [false, null],
      [true, true],
    ];
    const { beliefs } = await update(
      { text: weed },
      { data: records.map(([weedy, treat]) => ({ weedy, treat })) },
    );
    expect(beliefs.p).toMatchObject({ shape1: 2, shape2: 1 });
  });

  test("the last row's observation gives the state now", async () => {
    const flock = `${UNIFORM}
      state n in 0..6
      action release in 0..1
      observe alive ~ binomial(size: n, prob: p)
      next n = min(6, alive + release)
      reward birds = n - release
      maximize total birds, discount 0.5`;
    const { now } = await update(
      { text: flock },
      {
        data: [
          { n: 4, release: 1, alive: 3 },
          { n: 4, release: 0, alive: 2 },
        ],
      },
    );
    expect(now.state).toEqual({ n: 2, "p:shape1": 6, "p:shape2": 4 });
  });

  test("runs earn the value, and under a truth the counts follow that", async () => {
    const options = { runs: 1000, seed: 2, threads: 1, policy: ["active", "passive", "none"] };
    const [active, passive] = (await simulate({ text }, options)).policies;
    expectNear(active.rewards.gain.mean, oneArmValue(8, 1, 0.55), 3 * active.rewards.gain.se);
    expectNear(passive.rewards.gain.mean, 8 * 0.55, 1e-9);
    const [sure] = (await simulate({ text }, { runs: 2, threads: 1, truth: { p: 1 } })).policies;
    expect(sure.byStep.at(-1).states["p:shape1"].mean).toBe(9);
  });

  test("a passive plan holds the posterior, and `evaluate` follows an active one", async () => {
    const passive = await solve({ text }, { learning: "passive", at: { "p:shape1": 3 } });
    expect(passive.planning).toBe(true);
    expectNear(passive.at[0].value, 8 * 0.75, 1e-9);
    const { policies } = await (await model(text)).evaluate({ threads: 1 });
    expectNear(policies[0].rewards.gain.mean, oneArmValue(8, 1, 0.55), 1e-9);
  });
});

test.each([
  ["observe y ~ bernoulli(p)\nreward r = p", "a reward reads it"],
  ["observe y ~ bernoulli(p)\nrequire expected(p) > 0.2", "a `require` reads it inside `expected`"],
  ["observe y ~ bernoulli(0.9 * p)", "it is only a part of the chance of `y`"],
  ["observe y ~ bernoulli(p > 0.5)", "it is only a part of the chance of `y`"],
  ["observe y ~ normal(mean: p, sd: 1)", "it is an argument of `normal`"],
  ["observe y ~ poisson(p)", "it is an argument of `poisson`"],
  ["observe y ~ categorical {1: p, 2: 0.5}", "the chances of `y` do not add up to 1"],
  ["random w ~ bernoulli(p)\nreward r = w", "`w` is not seen"],
  ["random w ~ binomial(size: 3, prob: p)\nobserve y = min(w, 2)", "`w` cannot be worked out"],
  ["random n ~ poisson(2)\nobserve y ~ binomial(size: n, prob: p)", "the size of `y` is not seen"],
  ["random w ~ bernoulli(0.5)\nobserve y ~ bernoulli(w * p)", "something that is not seen"],
])("`%s` still needs a rule", async (lines, reason) => {
  const thrown = await planned(`${UNIFORM}\n${lines}`).catch((error) => error);
  expect(thrown.diagnostics[0]).toMatchObject({
    code: "needs-rule",
    message: expect.stringContaining(reason),
  });
});
