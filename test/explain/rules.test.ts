// MDPC_CASES asks for more random models.
import { describe, expect, test } from "vitest";
import { doors, pest } from "../beliefs/support.js";
import { orchard } from "../stages/support.js";
import { expectNear } from "../support/assertions.js";
import { codeOf, planned, refusal } from "../support/models.js";
import { CRITERIA, randomModel } from "../support/random-models.js";
import { rulesOf } from "./support.js";

/** Pastes a set of rules into its model, and checks all that was said of it. */
async function expectAsSaid(source, { optimum }, { policy, value, loss, worst }, options = {}) {
  const { params, reward, sign = 1 } = options;
  const model = await planned(`${source}\n${policy}`, { params });
  const [, name] = /^policy (\w+)/.exec(policy);
  const earned = async (own, at) => {
    const { policies } = await model.evaluate({
      policy: own,
      at,
      steps: 1,
      threads: 1,
      asDiscretised: true,
    });
    return policies[0].rewards[reward ?? "r"].mean;
  };
  const tolerance = 1e-4 * Math.max(1, Math.abs(optimum));
  expectNear(await earned(name), value, tolerance, `the value of\n${policy}\nin\n${source}\n`);
  expectNear(sign * (optimum - value), loss, tolerance);
  const lost = sign * ((await earned("optimal", worst.state)) - (await earned(name, worst.state)));
  expectNear(lost, worst.loss, tolerance, `the worst loss of\n${policy}\nin\n${source}\n`);
  expect(worst.loss).toBeGreaterThanOrEqual(loss - tolerance);
  return { model, name };
}

describe("known optimal policies are found", () => {
  test("fire needs one rule", async () => {
    const source = 'import "std:fire"';
    const found = await rulesOf(source);
    expect(found.chosen.count).toBe(1);
    expect(found.chosen.lists[0].rules[0].when).toMatch(/^abundance >= 6 and years >= 7/);
    expect(found.chosen.loss).toBeLessThan(1e-4);
    await expectAsSaid(source, found, found.bySize[0], { reward: "extant" });
  });

  test("an inventory with a fixed cost is ordered up to a level, below a point", async () => {
    const found = await rulesOf(`state shelf in 0..30
      action order in 0..30
      require order <= 30 - shelf
      random demand ~ poisson(5)
      next shelf = max(0, shelf + order - demand)
      reward cost = 12 * (order > 0) + order + 0.4 * next shelf + 9 * max(0, demand - shelf - order)
      minimize average cost`);
    expect(found.chosen).toMatchObject({ count: 1, loss: null, worst: { loss: 0 } });
    expect(found.chosen.policy).toContain("clamp(21 - shelf, 0, 30)");
    expect(JSON.stringify(found.chosen.lists)).toContain("21 - shelf, kept between 0 and 30");
  });

  test("no rule holds at just one value of a continuous state", async () => {
    const source = `state level in grid 450..700 by 50
      action gate in {low, half, high}
      next level = level
      reward r = gate == (if level < 590 then low else if level < 610 then half else high)
      maximize total r, discount 0.5`;
    const { chosen } = await rulesOf(source);
    const model = await planned(`${source}\n${chosen.policy}`);
    const { policies } = await model.simulate({ policy: "simple", at: { level: 605 }, runs: 2 });
    expect(policies[0].rewards.r.mean).toBeGreaterThan(1);
  });

  test("a `let` serves where no state does, and a tie does not put the goal off", async () => {
    const { chosen } = await rulesOf(`state x in 0..9
      state y in 0..9
      action move in {rest, east, north}
      let ahead = x - y
      require move != east or ahead <= 0
      require move != north or ahead >= 0
      next x = min(9, x + (move == east))
      next y = min(9, y + (move == north))
      stop when x == 9 and y == 9
      terminal prize = 1
      maximize total prize
      start x = 0, y = 0`);
    expect(chosen.worst.loss).toBe(0);
    expect(chosen.policy).toContain("ahead");
  });
});

describe("a pasted block loses what was said", () => {
  test.each(CRITERIA)(
    "on random models: %s",
    async (criterion) => {
      let checked = 0;
      for (
        let seed = 0;
        seed < Number(process.env.MDPC_CASES ?? (criterion === "total" ? 10 : 3));
        seed++
      ) {
        const { source, params, sign } = randomModel(seed, criterion, { large: seed % 3 === 2 });
        const engine =
          seed % 2 && criterion !== "total" && criterion !== "average" ? "factored" : "sparse";
        const found = await rulesOf(source, { params, engine, rules: 3 }).catch(codeOf);
        if (criterion === "total" && found === "no-total") continue;
        expect(found, source).toMatchObject({ converged: true });
        await expectAsSaid(source, found, found.chosen, { params, sign });
        checked++;
      }
      expect(checked).toBeGreaterThan(1);
    },
    600_000,
  );

  test.each(["total profit, discount 0.9", "average profit", "average profit per fruit"])(
    "with stages and durations: %s",
    async (objective) => {
      const source = orchard.replace(/maximize.*/, `maximize ${objective}`);
      const found = await rulesOf(source);
      for (const rules of found.bySize)
        await expectAsSaid(source, found, rules, { reward: "profit" });
      expect(found.chosen.policy).toMatch(/growth\.spray[^]*harvest\.spray/);
    },
  );

  test("with beliefs, which the rules read", async () => {
    const hidden = await rulesOf(doors);
    expect(hidden).toMatchObject({ covers: "belief grid", chosen: { count: 2, loss: 0 } });
    await expectAsSaid(doors, hidden, hidden.chosen);
    const learning = await rulesOf(pest, { rules: 2 });
    expect(learning.chosen.policy).toContain("expected(growth == fast)");
    await expectAsSaid(pest, learning, learning.chosen, { reward: "cost", sign: -1 });
  });

  test("where the model has taken the names `time` and `simple`", async () => {
    const source = `param time = 3
      state n in 0..4
      action sell in bool
      next n = if sell then 0 else min(4, n + 1)
      reward r = sell * n ^ 2
      policy simple { sell = false }
      maximize total r, horizon 7
      start n = 0`;
    const found = await rulesOf(source, { rules: 4 });
    expect(found.chosen.policy).not.toContain("time");
    expect((await expectAsSaid(source, found, found.chosen)).name).toBe("simple2");
  });

  test.each(["a >= 4.3", "a > 4", "pump <= a + 0.5 * b - 0.3", "a * b > 17 and b < 8.5"])(
    "between grid points under `require %s`",
    async (condition) => {
      const source = `state a in grid 0..10
        state b in grid 0..10
        action pump in {0, 3, 7}
        require pump == 0 or (${condition})
        let product = a * b
        random rain ~ uniform(min: 0, max: 3) nodes 2
        next a = a - 0.7 * pump + rain
        next b ~ uniform(min: 0, max: 10) nodes 3
        reward r = sqrt(pump)
        maximize total r, discount 0.8
        start a = 4.2, b = 2.2`;
      const found = await rulesOf(source, { rules: 3 });
      expect(found.chosen.loss).toBeLessThan(0.1 * found.optimum);
      const { model, name } = await expectAsSaid(source, found, found.chosen);
      const { converged } = await model.simulate({ policy: name, runs: 300, threads: 1 });
      expect(converged).toBe(true);
    },
  );
});

test("what has no rules is refused", async () => {
  const chain = "state n in 0..40\nnext n = n\nreward r = n\nmaximize total r, discount 0.5";
  expect(await refusal(rulesOf(chain))).toBe("missing");
  const tangled = `${chain}\naction a in 0..40\nrequire a == mod(n ^ 2, 41)`;
  expect(await refusal(rulesOf(tangled, { rules: 2 }))).toBe("not-supported");
});

test.each(["total r, discount 0.9", "total r, horizon 6", "average r"])(
  "the engine's sweeps weigh decisions as each state's own sum does: %s",
  async (objective) => {
    const source = `state stock in 0..30
      action order in 0..30
      require stock + order <= 30
      random demand ~ poisson(5)
      next stock = max(stock + order - demand, 0)
      reward r = 4 * min(stock + order, demand) - order - 0.2 * stock - 7 * (order > 0)
      maximize ${objective}
      start stock = 0`;
    const [swept, summed] = [
      await rulesOf(source, { engine: "factored" }),
      await rulesOf(source, { engine: "sparse" }),
    ];
    expect(swept.chosen.policy).toBe(summed.chosen.policy);
  },
);
