// The factored engine's passes through stages and the phases of a clock, held against explicit rows.
import { describe, expect, test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { ENGINES, planned, refusal } from "../support/models.js";

const STOCK = `
  state n in 0..11
  action take in 0..2
  require take <= n
  random born ~ binomial(size: 3, prob: 0.1 + t / 12)
  random lost ~ bernoulli(0.2)
  next n = clamp(n - take + born - 2 * lost, 0, 11)
  reward r = sqrt(take) * (1 + t) + n / 20
  reward visits = 0.5 * take + (n < 4)
  policy steady { take = min(n, 1) }
  start t = 0, n = 5`;

const CLOCKS = {
  "a cycle": "next t = mod(t + 1, 6)",
  "an age that is held": "next t = min(t + 1, 5)",
  "a cycle with a way in": "next t = if t == 5 then 2 else t + 1",
  "two cycles": "next t = match t {0: 1, 1: 0, 2: 3, 3: 4, 4: 5, 5: 2}",
  "a cycle and a mask":
    "next t = mod(t + 1, 6)\nstate odd in bool\nnext odd = not odd\nstates where odd == (mod(t, 2) == 1)",
  "a cycle and durations": "next t = mod(t + 1, 6)\nduration = 0.5 + take * lost",
};
const clocked = (clock, objective) =>
  `state t in 0..5\n${clock}${STOCK}${clock.includes("odd") ? ", odd = false" : ""}\nmaximize ${objective}`;

async function expectEnginesAgree(source) {
  const compiled = await planned(source);
  const [rows, kernels] = await Promise.all(ENGINES.map((engine) => compiled.solve({ engine })));
  expect(kernels.converged).toBe(true);
  expect(kernels.lower).toBeLessThanOrEqual(rows.upper);
  expect(kernels.upper).toBeGreaterThanOrEqual(rows.lower);
  return [compiled, rows, kernels];
}

describe.each(Object.entries(CLOCKS))("%s", (name, clock) => {
  test.each(["total r, discount 0.97", "average r", "average r per visits"])(
    "`%s` is the same on both engines",
    async (objective) => {
      const source = clocked(clock, objective).replace("0.5 * take", "0.1 + 0.5 * take");
      const [compiled, rows, kernels] = await expectEnginesAgree(source);
      for (const t of [0, 3, 5]) {
        const at = { t, n: 7, ...(name.includes("mask") && { odd: t % 2 === 1 }) };
        expect(kernels.at(at).action).toEqual(rows.at(at).action);
        rows
          .at(at)
          .choices.forEach(({ loss }, k) =>
            expect(kernels.at(at).choices[k].loss).toBeCloseTo(loss, 3),
          );
      }
      const evaluated = await Promise.all(
        ENGINES.map((engine) => compiled.evaluate({ engine, policies: ["steady"], steps: 3 })),
      );
      const [exact, swept] = evaluated.map(({ policies }) => policies[0]);
      expectNear(swept.rewards.r.mean, exact.rewards.r.mean, 1e-5 * exact.rewards.r.mean);
      expectNear(swept.byStep[3].states.n.mean, exact.byStep[3].states.n.mean, 1e-12);
    },
  );
});

test("a clock may run out at a stop", async () => {
  const source = clocked(
    "next t = t + 1\nstop when t == 5\nterminal r = n",
    "total r, discount 0.97",
  );
  await expectEnginesAgree(source);
});

test("a ratio whose divisor is often 0 has its closed form", async () => {
  // A clutch takes 1 / 0.25 steps at a cost of 1 each, or 1 / 0.5 at a cost of 3 each.
  const compiled = await planned(`
    state laid in bool
    action feed in bool
    next laid ~ bernoulli(if feed then 0.5 else 0.25)
    reward cost = 1 + 2 * feed
    reward clutches = laid
    minimize average cost per clutches`);
  const { value, converged } = await compiled.solve({ engine: "factored" });
  expect(converged).toBe(true);
  expectNear(value, 4, 1e-5);
});

test("a ratio of 0 is proved", async () => {
  const compiled = await planned(`
    state up in bool
    next up ~ bernoulli(0.25)
    duration = 1 + 2 * up
    reward r = if up then 3 else -1
    maximize average r`);
  const { value, converged } = await compiled.solve({ engine: "factored" });
  expect(converged).toBe(true);
  expectNear(value, 0, 1e-8);
});

describe.each(ENGINES)("the %s engine finds", (engine) => {
  const WALK = "state x in 0..3\naction go in bool\nnext x = min(x + go, 3)\nreward r = x\n";
  test.each([
    [
      "a step to a state that is ruled out",
      "no-such-state",
      "states where x != 2\nmaximize total r, discount 0.9",
    ],
    ["a loop in no time", "no-time", "duration = go or x != 2\nmaximize total r, discount 0.9"],
    ["a loop without the divisor", "no-time", "reward q = go\nmaximize average r per q"],
    ["a negative divisor", "bad-value", "reward q = 2 - x\nmaximize average r per q"],
    [
      "a negative duration",
      "bad-value",
      "random d ~ choice({-1, 9})\nduration = d\nmaximize average r",
    ],
  ])("%s", async (_, code, lines) => {
    const compiled = await planned(WALK + lines);
    expect(await refusal(compiled.solve({ engine }))).toBe(code);
  });
});

describe("ratios that differ between states", () => {
  // The first step settles for good on a breed, by choice or by luck. The third breed can be given up.
  const BREEDS = `
    state breed in 0..3
    state n in 0..5
    action take in 0..2
    require take <= n
    random luck ~ bernoulli(0.4)
    random born ~ binomial(size: 2, prob: 0.2 + breed / 8)
    next breed = if breed == 0 then (if take == 0 then 3 else 1 + luck) else if breed == 3 and take == 2 then 1 else breed
    next n = min(n - take + born, 5)
    reward r = sqrt(take) * (1 + mod(breed, 3)) + n / 20
    reward visits = 0.1 + take * breed + (n < 2)
    policy steady { take = min(n, 1) }
    start breed = 0, n = 3`;

  test.each([
    "maximize average r per visits",
    "duration = 0.5 + take * luck\nminimize average r",
    "states where breed > 0 or n > 1\nmaximize average r per visits",
  ])("are the same on both engines under `%s`", async (objective) => {
    const [compiled, rows, kernels] = await expectEnginesAgree(`${BREEDS}\n${objective}`);
    for (const breed of [0, 1, 2, 3]) {
      const [own, exact] = [kernels, rows].map((solution) => solution.at({ breed, n: 4 }));
      expect([own.lower <= exact.upper, exact.lower <= own.upper]).toEqual([true, true]);
      expect(own.action).toEqual(exact.action);
    }
    const [exact, swept] = await Promise.all(
      ENGINES.map((engine) => compiled.evaluate({ engine, policies: ["steady"], steps: 1 })),
    );
    expect(swept.converged).toBe(true);
    expectNear(swept.policies[0].rewards.r.mean, exact.policies[0].rewards.r.mean, 1e-5);
  });
});
