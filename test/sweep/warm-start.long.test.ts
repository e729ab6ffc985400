import { expect, test } from "vitest";
import { machine } from "../../src/host/machine.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { Planner } from "../../src/runtime/planning/planner.js";
import { solve } from "../../src/runtime/constrained/any.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { ENGINES } from "../support/models.js";
import { randomModel } from "../support/random-models.js";
import { compiled } from "./support.js";

async function solved(source, params, settings) {
  const { definition } = await compiled(source, { params });
  return solve(
    new Program(definition),
    machine,
    { threads: 1, ...settings },
    new ProgressMonitor(),
  );
}

function distorted(data, scale) {
  const { values, codes } = data.frames.get(0);
  const frame = {
    values: values.map((_, k) => scale * Math.sin(k + 1)),
    codes: codes.map((_, k) => 2 * (k % 3)),
  };
  return { ...data, frames: new Map([[0, frame]]) };
}

function answers(solution) {
  const x = solution.program.point();
  return Array.from(solution.space.inDeclaredOrder(x), () => solution.answer(x.slice()));
}

test.each(["discounted", "total", "average"])("no start changes a %s answer", async (criterion) => {
  let compared = 0;
  for (let seed = 0; seed < Number(process.env.MDPC_CASES ?? 8); seed++) {
    const { source, params } = randomModel(seed, criterion);
    const engine = ENGINES[Number(seed % 4 === 0)];
    const cold = await solved(source, params, { engine }).catch(() => undefined);
    if (!cold?.data.converged) continue;
    for (const scale of [3, 1e14, NaN]) {
      const warm = await solved(source, params, { engine, from: distorted(cold.data, scale) });
      expect(warm.data.converged, source).toBe(true);
      const expected = answers(cold);
      answers(warm).forEach(({ lower, upper, choices }, k) => {
        expect(lower, source).toBeLessThanOrEqual(expected[k].upper + 1e-11);
        expect(upper, source).toBeGreaterThanOrEqual(expected[k].lower - 1e-11);
        expect(
          choices.map(({ loss }) => loss),
          source,
        ).toEqual(
          expected[k].choices.map(({ loss }) => (loss === null ? null : expect.closeTo(loss, 3))),
        );
      });
      compared++;
    }
  }
  expect(compared).toBeGreaterThan(5);
});

const stock = `param cost = 1
state n in 0..199
state price in 1..8
action order in 0..5
random sold ~ choice(0..30)
random shift ~ choice(-1..1)
next n = clamp(n + 5 * order - sold, 0, 199)
next price = clamp(price + shift, 1, 8)
reward r = price * min(n, sold) - 5 * cost * order - n / 50
maximize total r, discount 0.9`;

test("a neighbour's values save sweeps, whichever engine they came from", async () => {
  const { data: from } = await solved(stock, { cost: 1.001 }, { engine: "sparse" });
  const cold = await solved(stock, {}, { engine: "factored" });
  const warm = await solved(stock, {}, { engine: "factored", from });
  expect(warm.data.sweeps).toBeLessThan(0.8 * cold.data.sweeps);
  expect(warm.answer(warm.program.point()).value).toBeCloseTo(
    cold.answer(cold.program.point()).value,
    2,
  );
});

test("under `average`, a start cannot rank two lasting homes wrongly", async () => {
  // Both sides earn the same in the long run, so moving is worth just its bonus.
  const homes = `param bonus = -5
state side in 0..1
state n in 0..499
action move in bool
require side == 0 or not move
random w ~ choice(0..299)
next side = if move then 1 else side
next n = mod(n + w, 500)
reward r = 1 + bonus * move
maximize average r`;
  const { data: from } = await solved(homes, {}, { engine: "sparse" });
  from.frames.get(0).values.fill(100, 500);
  const warm = await solved(homes, {}, { engine: "sparse", from });
  expect(warm.answer(warm.program.point())).toMatchObject({
    action: { move: false },
    choices: [{ loss: 0 }, { loss: expect.closeTo(5, 4) }],
  });
});

test("nor can the plan that a passive learner made before", async () => {
  const { definition } = await compiled(`unknown soil ~ categorical {thin: 0.5, deep: 0.5}
state side in 0..1
state n in 0..499
action move in bool
require side == 0 or not move
random w ~ choice(0..299)
next side = if move then 1 else side
next n = mod(n + w, 500)
reward r = 1 + move * (if soil == deep then 8 else -8)
maximize average r`);
  const program = new Program(definition);
  const manager = new Planner(
    program,
    "passive",
    machine,
    { engine: "sparse" },
    new ProgressMonitor(),
  );
  const situations = [0.5, 1, 0].map((deep) => ({
    x: program.point(),
    weights: program.beliefs.joint(Float64Array.of(1 - deep, deep)),
  }));
  await manager.plan(situations);
  const { choices } = manager.solutionAt(situations[2]).answer(situations[2].x);
  expect(choices.map(({ loss }) => loss)).toEqual([0, expect.closeTo(8, 4)]);
});

test.each(ENGINES)("a limit's price starts the next solve, on the %s engine", async (engine) => {
  const source = `
    param risk = 2
    state stock in 0..12
    action quota in 0..4
    random luck ~ choice(0..3)
    next stock = clamp(stock - quota + luck, 0, 12)
    reward catch = sqrt(min(quota, stock))
    reward low = (12 - stock) ^ 2 / 20
    maximize total catch, discount 0.9
    subject to total low <= risk, discount 0.9
    start stock = 12`;
  const near = await solved(source, { risk: 2.05 }, { engine });
  const cold = await solved(source, {}, { engine });
  const warm = await solved(source, {}, { engine, from: near.data });
  expect(warm.headline().value).toBeCloseTo(cold.headline().value, 5);
  expect(warm.data.sweeps).toBeLessThan(cold.data.sweeps);
});
