import { describe, expect, test } from "vitest";
import { folder } from "../model/support.js";
import { expectNear } from "../support/assertions.js";
import { model } from "../support/models.js";

const dying = (survival, objective = "average r") => `
  state alive in bool
  next alive ~ bernoulli(alive * ${survival})
  reward r = alive
  maximize ${objective}
  start alive = true`;
const simulated = async (source, options) =>
  (await model(source)).simulate({ runs: 100, ...options });

describe("runs go on until they stand for the whole future", () => {
  test.each([
    ["a slow extinction", dying(0.999), 0, 0.001],
    [
      "a reward that comes only after a long count",
      "state n in 0..900\nnext n = min(n + 1, 900)\nreward r = n == 900\nmaximize average r\nstart n = 0",
      1,
      1e-9,
    ],
    [
      "a slow drift on a grid",
      "state x in grid 0..1 by 0.1\nnext x = x + 0.001 * (1 - x)\nreward r = x\nmaximize average r\nstart x = 0",
      1,
      0.01,
    ],
    [
      "a cycle that does not divide the run",
      "state n in 0..36\nnext n = if n == 36 then 0 else n + 1\nreward r = 37 * (n == 0)\nmaximize average r\nstart n = 0",
      1,
      0.002,
    ],
    [
      "a total that outlasts the usual run",
      "state n in 0..15000\nnext n = n + 1\nstop when n == 15000\nreward r = 1\nmaximize total r\nstart n = 0",
      15_000,
      0,
    ],
  ])("%s", async (_, source, truth, margin) => {
    const { converged, settled, policies, diagnostics } = await simulated(source, { runs: 25 });
    expect({ converged, settled, diagnostics }).toEqual({
      converged: true,
      settled: true,
      diagnostics: [],
    });
    expectNear(policies[0].rewards.r.mean, truth, margin, "the mean");
  });

  test("a discount so near 1 that the usual cap leaves most of the total out", async () => {
    const source = dying(1, "total r, discount 0.99995");
    const { converged, policies } = await simulated(source, { runs: 2 });
    expect(converged).toBe(true);
    expectNear(policies[0].rewards.r.mean, 2e4, 1, "the total");
  });

  test("a chain that mixes quickly needs no longer runs", async () => {
    const source = dying(1).replace("alive * 1", "0.2 + 0.5 * alive");
    expect(await simulated(source)).toMatchObject({ steps: 500, settled: true });
  });

  test("runs of a chosen length are not made longer, and say that they fell short", async () => {
    const { steps, settled, diagnostics } = await simulated(dying(0.999), { steps: 400 });
    expect([steps, settled, diagnostics[0].code]).toEqual([400, false, "cut-short"]);
  });

  test("a table of paths says that it has only the first steps of longer runs", async () => {
    const here = folder({ "model.mdp": dying(0.995) });
    const { status, stderr } = await here.mdpc("simulate model.mdp --runs 40 --out paths.csv");
    expect([status, here.read("paths.csv").trim().split("\n").length]).toEqual([0, 1 + 40 * 501]);
    expect(stderr).toContain("paths.csv has the first 500 steps");
  });

  test("the command exits 3 where no affordable run would meet the event", async () => {
    const here = folder({ "model.mdp": dying(0.9999999999) });
    const { status, stdout, stderr } = await here.mdpc("simulate model.mdp --runs 4");
    expect(status).toBe(3);
    expect(stdout).toContain("NOT SETTLED");
    expect(stderr).toContain("have not settled");
  });
});
