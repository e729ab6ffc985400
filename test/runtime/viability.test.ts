import { expect, test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { ENGINES, model } from "../support/models.js";

async function evaluated(source, engine) {
  return (await (await model(source)).evaluate({ engine, threads: 1 })).policies[0];
}

// Among the living the matrix is [[0.5, 0.25], [0.5, 0.5]], whose largest eigenvalue is 0.5 + √0.125.
const PAIR = `
  state n in 0..2
  next n ~ if n == 1 then categorical {0: 0.25, 1: 0.5, 2: 0.25} else categorical {1: 0.5, 2: 0.5}
  stop when n == 0
  reward alive = 1
  start n = 2`;

test.each(["", "maximize total alive, horizon 3", "maximize total alive, discount 0.5"])(
  "the time to extinction and the quasi-stationary distribution ignore the objective %j",
  async (objective) => {
    for (const engine of ENGINES) {
      const { timeToStop, quasiStationary } = await evaluated(`${PAIR}\n${objective}`, engine);
      expectNear(timeToStop, 8, 1e-4);
      expectNear(quasiStationary.hazard, 0.5 - Math.sqrt(0.125), 1e-8);
      expectNear(quasiStationary.states.n.mean, Math.SQRT2, 1e-8);
    }
  },
);

test("time counts durations", async () => {
  const found = await evaluated(`${PAIR}\nduration = n\nmaximize total alive, discount 0.9`);
  expectNear(found.timeToStop, 12, 1e-4);
  expect(found.quasiStationary).toBeUndefined();
});

test("a rare way never to stop makes the time infinite", async () => {
  const found = await evaluated(`
    state s in {open, safe, lost}
    next s ~ if s == open then categorical {safe: 1e-14, lost: 0.5, open: rest} else categorical {safe: 1}
    stop when s == lost
    start s = open`);
  expect(found.timeToStop).toBe(Infinity);
});

test("a rare refuge that lasts longer is where the survivors are", async () => {
  const { quasiStationary } = await evaluated(`
    state s in {open, refuge, lost}
    next s ~ if s == open then categorical {refuge: 1e-14, lost: 0.5, open: rest}
      else categorical {lost: 0.01, refuge: rest}
    stop when s == lost
    start s = open`);
  expectNear(quasiStationary.hazard, 0.01, 1e-9);
});

test("a fixed life has a time and no quasi-stationary distribution", async () => {
  const found = await evaluated(
    "state age in 0..5\nnext age = age + 1\nstop when age == 5\nstart age = 0",
  );
  expectNear(found.timeToStop, 5, 1e-9);
  expect(found.quasiStationary).toBeUndefined();
});
