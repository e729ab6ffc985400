// Limits where the manager does not see everything.
import { describe, expect, test } from "vitest";
import { folder, rowsOf } from "../model/support.js";
import { expectCertified, expectNear } from "../support/assertions.js";
import { ENGINES, planned } from "../support/models.js";

/** A look costs nothing but is rationed, and a right guess a step later pays 1. */
const guessing = (unseen, lines = "") => `
  ${unseen}
  action job in {look, left, right}
  observe seen = if job == look then 1 + isLeft else 0
  reward hits = if time == 1 then (job == left) * isLeft + (job == right) * (not isLeft) else 0
  reward looks = job == look
  maximize total hits, horizon 2
  subject to total looks <= 0.5
  ${lines}`;
const HIDDEN = guessing(
  "hidden state isLeft in bool\nnext isLeft = isLeft\nstart isLeft ~ bernoulli(0.7)",
);
const UNKNOWN = "unknown isLeft ~ bernoulli(0.7)\nstate x in {only}\nnext x = only\nstart x = only";

test.each([
  ["a hidden state", HIDDEN],
  ["active learning", guessing(UNKNOWN, "learning active")],
  ["a start between the beliefs of the grid", guessing(UNKNOWN, "learning active, points 5")],
])("with %s, half of the runs look", async (_, source) => {
  const model = await planned(source);
  for (const engine of ENGINES) {
    const solution = await model.solve({ engine, threads: 1, asDiscretised: true });
    expectCertified(solution, 0.85);
    expectNear(solution.constraints[0].price, 0.3, 1e-6);
  }
  const [exact] = (await model.evaluate({ asDiscretised: true })).policies;
  expectNear(exact.rewards.hits.mean, 0.85, 1e-9);
  expectNear(exact.rewards.looks.mean, 0.5, 1e-9);
  const [{ rewards }] = (await model.simulate({ runs: 1000, threads: 1 })).policies;
  expectNear(rewards.hits.mean, 0.85, 4 * rewards.hits.se);
  expectNear(rewards.looks.mean, 0.5, 4 * rewards.looks.se);
});

/** No policy keeps the limit once the soil is known to leak. */
const SOIL = `
  unknown leak ~ categorical {0: 0.5, 4: 0.5}
  learning passive
  state x in {only}
  next x = only
  action dose in 1..2
  observe sample = leak
  reward crop = dose
  reward runoff = leak * dose
  maximize total crop, horizon 2
  subject to total runoff <= 6
  start x = only`;

describe.concurrent("the command", () => {
  test("says what a level is proved for, and traces the trade-off", async () => {
    const { mdpc, json, read } = folder({ "m.mdp": HIDDEN });
    const { stdout } = await mdpc("solve m.mdp --points 11 --out p.csv");
    expect(stdout).toContain("proved for the model with its beliefs on a grid");
    expect(stdout).toMatch(/time = 0, isLeft:false = 0.3, isLeft:true = 0.7: job = look \(50%\)/);
    expect(rowsOf(read("p.csv")).filter((row) => +row.probability < 1)).toHaveLength(2);
    const { tradeOff } = await json("solve m.mdp --points 11 --trade-off looks");
    expect(tradeOff).toMatchObject({
      covers: "belief grid",
      points: [
        { level: expect.closeTo(1, 7), value: expect.closeTo(1, 7) },
        { level: expect.closeTo(0, 7), value: expect.closeTo(0.7, 7) },
      ],
    });
  });

  test("holds a passive manager to the limit in the planning model", async () => {
    const { mdpc, json } = folder({ "m.mdp": SOIL });
    const { stdout } = await mdpc("solve m.mdp");
    expect(stdout).toContain("Levels hold for the planning model");
    const { value, constraints } = await json("solve m.mdp");
    expectNear(value, 3, 1e-9);
    expectNear(constraints[0].price, 0.5, 1e-6);
    // With a leak for certain, the manager comes as near to the limit as can be.
    const { at } = await json("solve m.mdp --at", "x=only,leak:4=1");
    expect(at[0].action).toEqual({ dose: 1 });
    const { policies } = await json("simulate m.mdp --runs 50 --threads 1");
    expect(policies[0].rewards.crop.mean).toBeGreaterThan(2);
    expect((await json("voi m.mdp")).diagnostics[0].message).toContain("no truth has an optimum");
  });
});
