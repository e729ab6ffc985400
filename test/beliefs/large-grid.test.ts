// A grid of beliefs that is solved without keeping its rows, against the engine that keeps them.
import { expect, test } from "vitest";
import { planned } from "../support/models.js";

/** It has a factor that teaches nothing, a forbidden decision, a stop, and a cost that reads the belief. */
const source = `unknown spread ~ categorical {slow: 0.5, usual: 0.3, fast: 0.2}
param rate[{slow, usual, fast}] = [0.2, 0.45, 0.8]
state patches in 0..39
state wet in bool
action effort in 0..2
require effort < 2 or not wet
random grows ~ bernoulli(rate[spread] * (1 - 0.2 * effort) * (0.8 + 0.2 * wet))
next patches = clamp(patches + 2 * grows - effort, 0, 39)
next wet ~ bernoulli(0.3 + 0.2 * wet + 0.1 * effort)
reward cost = 0.3 * patches + effort ^ 2 + expected(rate[spread]) ^ 2
stop when patches == 0
terminal cost = 2
minimize total cost, discount 0.8
learning active, points 46
start patches = 10, wet = false`;

test("it gives the engine's values and decisions, on any number of threads", async () => {
  const model = await planned(source);
  const solved = (options: object) => model.solve({ asDiscretised: true, threads: 1, ...options });
  const [kept, alone, shared] = [
    await solved({ engine: "factored" }),
    await solved({}),
    await solved({ threads: 2 }),
  ];
  // The two routes round differently, so equal values would mean that only one was taken.
  expect(alone.value).not.toBe(kept.value);
  expect(alone.converged).toBe(true);
  expect(shared.value).toBe(alone.value);
  for (const patches of [0, 1, 10, 25, 39])
    for (const fast of [0, 0.2, 0.77, 1]) {
      const state = { patches, wet: patches % 2 === 1, "spread:fast": fast };
      const [own, other] = [await alone.at(state), await kept.at(state)];
      expect(own.action).toEqual(other.action);
      expect(own.lower).toBeLessThanOrEqual(other.upper);
      expect(own.upper).toBeGreaterThanOrEqual(other.lower);
    }
});
