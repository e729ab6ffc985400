import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, modelOf, root, rowsOf } from "../model/support.js";
import { expectNear } from "../support/assertions.js";
import { orchard, worth } from "./support.js";

const here = folder({ "orchard.mdp": orchard, "package.json": '{"type": "module"}' });
const CRITERIA = ["total profit, discount 0.9", "average profit", "average profit per fruit"];

test("check counts the states of every stage", async () => {
  expect(await here.json("check orchard.mdp")).toMatchObject({
    status: 0,
    states: 22,
    exhaustive: true,
  });
});

test("--at names the stage, and the enclosing action as a state", async () => {
  const harvest = "--at stage=harvest,price=2,variety=late,size=big";
  const { at, value } = await here.json(`solve orchard.mdp --at stage=planting,price=1 ${harvest}`);
  expectNear(at[0].value, value, 1e-9);
  expect(at[1].state).toEqual({ stage: "harvest", price: 2, variety: "late", size: "big" });
  expect(at[1].choices.map(({ action }) => action)).toEqual([0, 1, 2].map((spray) => ({ spray })));
});

test.each([
  [{ price: 1 }, /stage/],
  [{ stage: "growth", price: 1, size: 1 }, /variety/],
  [{ stage: "growth", price: 1, variety: "late", size: "big" }, /big/],
  [{ stage: "planting", price: 1, size: 1 }, /size/],
])("a state that its stage does not have is refused: %j", async (state, message) => {
  const solution = await (await modelOf(orchard)).solve();
  expect(() => solution.at(state)).toThrow(message);
});

test("the table of --out, read back as a policy, earns the optimum", async () => {
  const { value } = await here.json("solve orchard.mdp --out best.csv");
  expect(rowsOf(here.read("best.csv"))).toHaveLength(22);
  const { policies } = await here.json("evaluate orchard.mdp --policy best.csv");
  expectNear(policies[0].rewards.profit.mean, value, 1e-4);
});

test.each(CRITERIA)("simulate and evaluate agree with solve on the %s", async (criterion) => {
  const model = await modelOf(orchard, { objective: `maximize ${criterion}` });
  const { value } = await model.solve();
  const policy = ["optimal", "careful"];
  const evaluated = (await model.evaluate({ policy })).policies;
  const simulated = (await model.simulate({ policy, runs: 200, steps: 300, seed: 1, threads: 1 }))
    .policies;
  expectNear(evaluated[0].rewards.profit.mean, value, 1e-4);
  simulated.forEach(({ rewards }, k) => {
    for (const [name, { mean, se }] of Object.entries(rewards))
      expectNear(mean, evaluated[k].rewards[name].mean, 4 * se + 1e-4, name);
  });
});

test("evaluate gives each stage's share of time, and rewards for a unit of time", async () => {
  const model = await modelOf(orchard);
  const [{ longRun, perTime }] = (await model.evaluate({ policy: "careful" })).policies;
  const { planting = 0, growth, harvest } = longRun.stage.shares;
  expect([planting, growth, harvest]).toEqual(
    [0, 4.6 / 7.6, 3 / 7.6].map((x) => expect.closeTo(x, 6)),
  );
  expectNear(perTime.fruit, 7 / 7.6, 1e-6);
  expectNear(perTime.profit, (-3 - 1.5 / 0.8 - 0.6 + 1.5 * 7) / 7.6, 1e-6);
});

test("transitions() hold what another solver needs for the long-run average", async () => {
  const objective = "maximize average profit";
  const rows = (await modelOf(orchard, { objective })).transitions();
  const gain = await worth(orchard, objective);
  // Charged the optimal gain for its time, the best policy neither gains nor loses in the end.
  let values = Array(rows.states).fill(0);
  let drift;
  for (let sweep = 0; sweep < 2000; sweep++) {
    const better = values.map(() => -Infinity);
    rows.reward.forEach((reward, row) => {
      let sum = reward - gain * rows.duration[row];
      for (let k = rows.rowStart[row]; k < rows.rowStart[row + 1]; k++)
        sum += rows.probability[k] * values[rows.next[k]];
      better[rows.state[row]] = Math.max(better[rows.state[row]], sum);
    });
    drift = better[0] - values[0];
    values = values.map((value, state) => (value + better[state]) / 2);
  }
  expectNear(drift, 0, 1e-7);
  const [state, action] = [rows.state.at(-1), rows.action.at(-1)];
  expect(rows.stateAt(state)).toEqual({ stage: "harvest", price: 2, variety: "late", size: "big" });
  expect(rows.actionAt(action, state)).toEqual({ spray: 2 });
});

test("the sow's herd earns in its steady state what solving promises", async () => {
  const model = await modelOf('import "std:sow"', { objective: "maximize average profit" });
  const [{ rewards, perTime, longRun }] = (await model.evaluate()).policies;
  expectNear(rewards.profit.mean, 1.21180837, 1e-5);
  expectNear(perTime.profit, 1.21180837, 1e-5);
  const { mating, gestation, suckling } = longRun.stage.shares;
  expectNear(mating + gestation + suckling, 1, 1e-9);
});

test("a compiled module has typed stages, and gives the command's numbers", async () => {
  mkdirSync(here.path("node_modules"));
  symlinkSync(root, here.path("node_modules/mdpc"), "junction");
  here.write(
    "usage.ts",
    `import orchard from "./orchard.js";
    const solution = await orchard.solve({ params: { yield: 6 } });
    const { action } = solution.at({ stage: "growth", price: 1, variety: "late", size: 2 });
    // @ts-expect-error no such stage
    void (() => solution.at({ stage: "winter", price: 1 }));
    console.log(JSON.stringify({ value: solution.value, action }));`,
  );
  await here.mdpc("compile orchard.mdp -o orchard.ts");
  const flags =
    "--strict --noUnusedLocals --skipLibCheck --target es2022 --module nodenext usage.ts";
  const tsc = await here.node(join(root, "node_modules/typescript/bin/tsc"), ...flags.split(" "));
  expect(tsc.stdout).toBe("");
  const { value, at } = await here.json(
    "solve orchard.mdp --set yield=6 --at stage=growth,price=1,variety=late,size=2",
  );
  expect(JSON.parse((await here.node("usage.js")).stdout)).toEqual({
    value: expect.closeTo(value, 4),
    action: at[0].action,
  });
});

test("evaluate follows durations under a horizon", async () => {
  const model = await modelOf(`state s in 0..1
    action a in 1..2
    random w ~ bernoulli(0.5)
    next s = w
    duration = a * w
    reward r = s
    reward r at end = a
    terminal r = 10
    policy brief { a = 1 }
    start s = 0
    maximize total r, discount 0.8, horizon 3`);
  for (const policy of ["brief", "optimal"])
    expectNear((await model.evaluate({ policy })).policies[0].rewards.r.mean, 10.489, 1e-9);
});
