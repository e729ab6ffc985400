// With stages, a horizon counts time. Random models cross this with the other features.
import { expect, test } from "vitest";
import { faultOf, folder, modelOf, rowsOf, solved } from "../model/support.js";
import { expectCertified } from "../support/assertions.js";

const FOREST = `param season = 0.5
state size in 0..3
stage growing {
  duration = season
  next size = min(size + 1, 3)
  goto choosing
}
stage choosing {
  action fell in bool
  duration = season
  reward timber = fell * size ^ 2
  next size = if fell then 0 else size
  goto growing
}
maximize total timber, horizon 3
start growing, size = 0`;

/** It earns 1 at the start of every step. */
const repeating = (duration, clauses, more = "") => `state x in 1..3
${more}
stage only {
  random lucky ~ bernoulli(0.5)
  duration = ${duration}
  reward r = 1
  goto only
}
maximize total r, ${clauses}
start only, x = 3`;

test.each([
  ["2", "horizon 6", 3],
  ["2", "horizon 6.5", 4],
  ["0.1", "horizon 0.7", 7],
  ["7 / 365", "horizon 1", 53],
  ["1 / x", "horizon 2", 6],
  ["if time < 1 then 1 / 3 else 1 / 2", "horizon 2", 5],
  ["lucky", "horizon 4", 8],
  ["1 + lucky", "horizon 2", 1.5],
  ["2", "discount 0.5, horizon 3", 1 + 0.5 ** 2],
])("steps of %s begin before the %s", async (duration, clauses, steps) => {
  expectCertified(await solved(repeating(duration, clauses)), steps);
});

test("a terminal reward counts when the last step ends, and sees the horizon as the time", async () => {
  const source = repeating("2", "discount 0.5, horizon 3", "terminal r = time");
  expectCertified(await solved(source), 1 + 0.5 ** 2 + 3 * 0.5 ** 4);
});

test("a state has a time, which is 0 unless it is given", async () => {
  const solution = await solved(FOREST);
  const at = (more) => solution.at({ stage: "choosing", size: 2, ...more });
  expectCertified(solution, 9);
  expect(at({})).toMatchObject({ state: { time: 0 }, value: expect.closeTo(10) });
  expect(at({ time: 1.5 })).toMatchObject({ action: { fell: false }, value: expect.closeTo(9) });
  expect(at({ time: 2.5 })).toMatchObject({ action: { fell: true }, value: expect.closeTo(4) });
  expect(at({ time: 3 })).toMatchObject({ action: null, value: 0 });
  expect(() => at({ time: 0.7 })).toThrow(/0\.\.3 by 0\.5/);
});

test("a parameter of a duration is fixed once compiled, since it shapes the times", async () => {
  const model = await modelOf(FOREST);
  await expect(model.solve({ params: { season: 0.75 } })).rejects.toThrow(/compil/);
  expectCertified(await solved(FOREST, { params: { season: 0.75 } }), 4);
});

test("the policy's table, evaluated or simulated, earns the optimum", async () => {
  const { json, read } = folder({ "forest.mdp": FOREST });
  expect((await json("solve forest.mdp --out policy.csv")).diagnostics).toEqual([]);
  expect(rowsOf(read("policy.csv"))).toContainEqual(
    expect.objectContaining({ stage: "choosing", time: "2.5", size: "3", value: "9" }),
  );
  for (const command of ["evaluate", "simulate"]) {
    const { policies } = await json(`${command} forest.mdp --policy policy.csv`);
    expect(policies[0].rewards.timber.mean).toBeCloseTo(9);
  }
});

test.each([
  [repeating("sqrt(x)", "horizon 5"), "not-supported", /not a multiple of any unit/],
  [repeating("if lucky then 1 else sqrt(2)", "horizon 5"), "limit", /share no unit/],
  [repeating("0", "horizon 5"), "no-time", /never reached/],
  [repeating("1", "horizon 0"), "bad-value", /above 0/],
  [repeating("x - 2", "horizon 5"), "bad-value", /duration/],
  [repeating("1", "horizon 5").replaceAll(/\bx\b/g, "time"), "duplicate", /another name/],
])("a model without a clock is refused (%#)", async (source, code, message) => {
  expect(await faultOf(source)).toMatchObject({ code, message: expect.stringMatching(message) });
});

test("a horizon bounds what can be learnt, so learning needs no discount", async () => {
  // One try shows whether the bait works, and it is used twice more if it does: -0.2 + 0.4 * 2.
  const solution = await solved(`unknown works ~ bernoulli(0.4)
    stage choosing {
      action bait in bool
      duration = 0
      goto waiting(baited: bait)
    }
    stage waiting {
      state baited in bool
      observe caught = baited and works
      reward r = 2 * caught - baited
      goto choosing
    }
    maximize total r, horizon 3
    start choosing`);
  expectCertified(solution, 0.6, 3);
});
