import { describe, expect, test } from "vitest";
import { ENGINES, planned } from "../support/models.js";
import { randomModel } from "../support/random-models.js";

const withWeather = (lines, income) => `${lines}
state w in 0..9
next w ~ binomial(size: 9, prob: 0.1 + 0.08 * w)
reward income = w + ${income}
maximize average income`;

describe.each(ENGINES)("under `average` on the %s engine", (engine) => {
  const solved = async (source) => {
    const solution = await (await planned(source)).solve({ engine, threads: 1 });
    expect(solution.converged).toBe(true);
    return solution;
  };

  test.each([1000, 0.01])("a sale for %d is not put off", async (price) => {
    const lines = "state sold in bool\naction sell in bool\nnext sold = sold or sell";
    const { at, value } = await solved(withWeather(lines, `${price} * (sell and not sold)`));
    expect(value).toBeCloseTo(0.9 / 0.28, 4);
    expect(at({ sold: false, w: 0 })).toMatchObject({ action: { sell: true }, tied: true });
    expect(at({ sold: true, w: 0 })).toMatchObject({ action: { sell: false }, tied: true });
  });

  test("nor is one at the end of a walk", async () => {
    const lines = "state x in 0..30\naction walk in bool\nnext x = min(30, x + walk)";
    const { at } = await solved(withWeather(lines, "50 * (walk and x == 29)"));
    for (let x = 0; x < 30; x++) expect(at({ x, w: 3 }).action.walk).toBe(true);
  });

  test("nor one that could be undone at the same price", async () => {
    const lines = "state owns in bool\naction plan in {own, rent}\nnext owns = plan == own";
    const { at } = await solved(withWeather(lines, "100 * (owns - (plan == own))"));
    for (const owns of [false, true]) expect(at({ owns, w: 3 }).action.plan).toBe("rent");
  });

  test("nor one where the long run depends on the start", async () => {
    const lines = `state sold in bool\nstate soil in 1..3\naction sell in bool
      next sold = sold or sell\nnext soil = soil`;
    const { at } = await solved(withWeather(lines, "soil + 100 * (sell and not sold)"));
    for (const soil of [1, 2, 3]) expect(at({ sold: false, soil, w: 0 }).action.sell).toBe(true);
  });

  test("a loan that costs more than it gives does not count as a reward", async () => {
    const { at } = await solved(`state s in {gate, bank, debt, home}
      action go in bool
      next s = match s {gate: if go then home else bank, bank: if go then debt else bank, debt: home, home: home}
      reward r = 1 + match s {gate: 3 * go, bank: 5 * go, debt: -10, home: 0}
      maximize average r`);
    expect(at({ s: "gate" }).action.go).toBe(true);
    expect(at({ s: "bank" }).action.go).toBe(false);
  });
});

test("the engines give random models the same losses under `average`", async () => {
  let compared = 0;
  const count = Number(process.env.MDPC_CASES ?? 20);
  for (let seed = 100; seed < 100 + count; seed++) {
    const { source, params, points } = randomModel(seed, "average");
    const model = await planned(source, { params });
    const sparse = await model.solve({ engine: "sparse", asDiscretised: true });
    const factored = await model.solve({ engine: "factored", threads: 1, asDiscretised: true });
    if (!factored.converged) continue;
    compared++;
    for (const point of points)
      sparse.at(point).choices.forEach(({ loss }, k) => {
        if (loss !== null)
          expect(factored.at(point).choices[k].loss, `seed ${seed}`).toBeCloseTo(loss, 3);
      });
  }
  expect(compared).toBeGreaterThan(0.9 * count);
});

test.each(ENGINES)(
  "a sale is not put off where nothing else pays, on the %s engine",
  async (engine) => {
    const compiled = await planned(`state sold in bool
    action sell in bool
    next sold = sold or sell
    reward income = 7 * (sell and not sold)
    maximize average income
    start sold = false`);
    const solution = await compiled.solve({ engine, threads: 1 });
    expect(solution.at({ sold: false }).action.sell).toBe(true);
  },
);
