import { describe, expect, test } from "vitest";
import { machine } from "../../src/host/machine.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { solve as solveProgram } from "../../src/runtime/constrained/any.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { faultOf, folder, modelOf, rowsOf } from "../model/support.js";
import { cow } from "../stages/support.js";
import { expectCertified, expectNear } from "../support/assertions.js";
import { ENGINES, planned } from "../support/models.js";
import { compiled } from "../sweep/support.js";

const ONE = "state x in {only}\nnext x = only\nstart x = only\n";
/** Fishing hard doubles the catch, and risks collapse. */
const fishery = (lines) => `
  param limit = 0.05
  state collapsed in bool
  stop when collapsed
  action hard in bool
  next collapsed ~ bernoulli(0.1 * hard)
  reward catch = 1 + hard
  terminal collapse = collapsed
  start collapsed = false
  ${lines}`;
const TWO_YEARS = fishery(
  "maximize total catch, discount 0.5, horizon 2\nsubject to total collapse <= limit",
);
const CROPS = `${ONE}
  action crop in {fallow, barley, rice}
  reward profit = match crop {fallow: 0, barley: 3, rice: 5}
  reward water = match crop {fallow: 0, barley: 1, rice: 4}
  reward rest = crop == fallow
  maximize average profit`;

const solve = async (source, options) => (await planned(source, options)).solve();
const refusalOf = (source) =>
  solve(source).then(
    () => undefined,
    ({ diagnostics }) => diagnostics[0],
  );

describe("the optimum", () => {
  test.each([
    ["a risk that is not discounted", TWO_YEARS, 1.975],
    // Later risk is now cheaper than early risk: all of the second year's costs 0.1 × 0.25.
    [
      "a discount of its own",
      fishery(
        "maximize total catch, discount 0.8, horizon 2\nsubject to total collapse <= 0.02, discount 0.5",
      ),
      1.8 + 0.8 * 0.8,
    ],
    [
      "a limit of 0",
      fishery("maximize total catch, discount 0.5\nsubject to total collapse <= 0, discount 0.5"),
      2,
    ],
    [
      "a limit that does not bind",
      fishery("maximize total catch, horizon 2\nsubject to total collapse <= 1"),
      3.8,
    ],
    [
      "no limit at all",
      fishery("maximize total catch, horizon 2\nsubject to total collapse <= inf"),
      3.8,
    ],
    [
      "a rare risk",
      fishery("maximize total catch, horizon 1\nsubject to total collapse <= 1e-7"),
      1 + 1e-6,
    ],
    [
      "two limits",
      `${CROPS}\nsubject to average water <= 2\nsubject to average rest >= 0.25`,
      3 / 3 + (5 * 5) / 12,
    ],
    [
      "a cost",
      CROPS.replace(
        "maximize average profit",
        "minimize average water\nsubject to average profit >= 4",
      ),
      2.5,
    ],
    [
      "durations",
      `${ONE}action long in bool\nduration = 1 + 2 * long\nreward pay = 1 + 8 * long\nreward wear = 3 * long\nmaximize average pay\nsubject to average wear <= 0.25`,
      1.5,
    ],
    [
      "what comes at the end",
      `${ONE}action go in bool\nreward pay = go\nreward debt at end = go\nmaximize total pay, horizon 1\nsubject to total debt <= 0.2, discount 0.5`,
      0.4,
    ],
    [
      "a start between grid points",
      "state n in grid 0..2\naction cut in bool\nnext n = n\nreward wood = cut * n\nreward harm = cut * n ^ 2\nmaximize total wood, horizon 1\nsubject to total harm <= 0.125\nstart n = 0.5",
      0.25,
    ],
    [
      "a budget for a loop that would pay for ever",
      "state over in bool\nstop when over\naction quit in bool\nnext over = quit\nreward ore = 3 * (not quit)\nreward fuel = 2 * (not quit)\nmaximize total ore\nsubject to total fuel <= 10\nstart over = false",
      15,
    ],
    [
      "a quota that only a loop can fill",
      "state over in bool\nstop when over\naction quit in bool\nnext over = quit\nreward ore = 3 * (not quit)\nreward fuel = 2 * (not quit)\nminimize total fuel\nsubject to total ore >= 15\nstart over = false",
      10,
    ],
  ])("with %s", async (_, source, truth) => {
    const model = await planned(source);
    for (const engine of ENGINES) expectCertified(await model.solve({ engine, threads: 1 }), truth);
  });

  test.each(["1e-12", "0.1 + 0.2 - 0.3"])("and its price, with a limit of %s", async (limit) => {
    const rare = fishery(`maximize total catch, horizon 1\nsubject to total collapse <= ${limit}`);
    const net = `${CROPS}\nreward net = water - 2\nsubject to average net <= ${limit}`;
    const priceOf = async (source) => {
      const program = new Program((await compiled(source)).definition);
      return (await solveProgram(program, machine, {}, new ProgressMonitor())).data.constrained
        .limits[0].price;
    };
    expectNear(await priceOf(rare), 10, 1e-6);
    expectNear(await priceOf(net), 2 / 3, 1e-6);
  });

  test("of a compiled model follows its parameters", async () => {
    const solution = await (await modelOf(TWO_YEARS)).solve({ params: { limit: 0.02 } });
    expectCertified(solution, 1.5 + 9.5 * 0.02);
    expectNear(solution.constraints[0].price, 9.5, 1e-6);
    const { action, choices } = solution.at({ collapsed: false });
    expect(action).toEqual({ hard: false });
    expect(choices.map(({ probability }) => probability)).toEqual([
      expect.closeTo(0.8, 9),
      expect.closeTo(0.2, 9),
    ]);
  });

  test.each([
    ["maximize average profit", "average milk <= 5700"],
    ["maximize total profit, discount exp(-0.1)", "total milk <= 54000, discount exp(-0.1)"],
  ])("with stages, under %s, is what its policy earns", async (objective, limit) => {
    const model = await planned(`${cow}\nsubject to ${limit}`, { objective });
    const [{ value }, { policies }] = [
      await model.solve(),
      await model.evaluate({ tolerance: 1e-9 }),
    ];
    expect(value).toBeLessThan((await solve(cow, { objective })).lower);
    expectNear(policies[0].rewards.profit.mean / value, 1, 1e-7);
    expectNear(policies[0].rewards.milk.mean / Number(/\d+/.exec(limit)), 1, 1e-7);
  });

  test("tosses once where waiting for ever is part of the mixture", async () => {
    const model = await planned(
      "state over in bool\nstop when over\naction go in bool\nnext over = go\nreward prize = go\nreward risk = 0.1 * go\nmaximize total prize\nsubject to total risk <= 0.03\nstart over = false",
    );
    expectCertified(await model.solve(), 0.3);
    const { mean, se } = (await model.simulate({ runs: 2000, steps: 30 })).policies[0].rewards
      .prize;
    expectNear(mean, 0.3, 4 * se);
  });
});

describe("refusals", () => {
  test.each([
    [`${CROPS}\nsubject to average water >= 5`, "The most that can be had is 4."],
    [
      `${CROPS}\nsubject to average rest >= 0.5\nsubject to average water >= 3`,
      "is 2 along with the constraints before it, and 4 without",
    ],
    [
      fishery("maximize total catch, horizon 2\nsubject to total collapse <= -1"),
      "The least that can be had is 0.",
    ],
  ])("an infeasible limit gives the best level", async (source, text) =>
    expect(await refusalOf(source)).toMatchObject({
      code: "infeasible",
      message: expect.stringContaining(text),
    }),
  );

  test("an average that would be kept only across separate fates", async () => {
    const source =
      "state s in 0..2\naction a in 1..2\nnext s = if s == 0 then a else s\nreward r = s == 1\nreward q = s == 1\nmaximize average r\nsubject to average q <= 0.5\nstart s = 0";
    expect((await refusalOf(source)).message).toContain("single recurrent class");
  });

  test("a total that no limit holds back", async () =>
    expect(
      (await refusalOf(fishery("maximize total catch\nsubject to total collapse <= 0.5"))).code,
    ).toBe("no-total"));

  test.each([
    [
      fishery("maximize total catch, discount 0.9\nsubject to total collapse <= 1"),
      "`subject to total collapse <= …, discount 0.9`",
    ],
    [`${CROPS}\nsubject to total water <= 1`, "`subject to average water <= …`"],
    [fishery("subject to total collapse <= 1"), "needs an objective"],
    [TWO_YEARS.replace("start collapsed = false", ""), "Add a `start`"],
    [TWO_YEARS.replace("<= limit", "<= hard"), "hard"],
    [TWO_YEARS.replace("total collapse", "total colapse"), "Did you mean `collapse`?"],
  ])("a constraint that cannot be measured", async (source, text) =>
    expect((await faultOf(source)).message).toContain(text),
  );
});

describe.concurrent("the command", () => {
  test("gives levels, prices and probabilities", async () => {
    const result = await folder({ "m.mdp": TWO_YEARS }).json("solve m.mdp --at collapsed=false");
    expect(result.constraints).toEqual([
      {
        reward: "collapse",
        relation: "<=",
        bound: 0.05,
        level: expect.closeTo(0.05, 9),
        price: expect.closeTo(9.5, 6),
      },
    ]);
    expect(result.at[0].choices).toEqual(
      [false, true].map((hard) => ({ action: { hard }, probability: expect.closeTo(0.5, 9) })),
    );
    expect(result.randomised).toMatchObject([{ state: { collapsed: false, time: 0 } }]);
  });

  test("points at the infeasible line", async () => {
    const { status, diagnostics } = await folder({ "m.mdp": TWO_YEARS }).json(
      "solve m.mdp --set limit=-1",
    );
    expect([status, diagnostics[0].line]).toEqual([1, TWO_YEARS.split("\n").length]);
  });

  test("writes a table that can be followed", async () => {
    const { mdpc, json, read, write } = folder({ "m.mdp": TWO_YEARS });
    await mdpc("solve m.mdp --set limit=0.02 --out p.csv");
    expect(
      rowsOf(read("p.csv"))
        .slice(0, 2)
        .map((row) => +row.probability),
    ).toEqual([expect.closeTo(0.8, 9), expect.closeTo(0.2, 9)]);
    const { policies } = await json("evaluate m.mdp --policy p.csv");
    expectNear(policies[0].stops[0], 0.02, 1e-9);
    const { mean, se } = (await json("simulate m.mdp --policy p.csv --runs 4000")).policies[0]
      .rewards.catch;
    expectNear(mean, 1.69, 4 * se);
    write("q.csv", "collapsed,hard,probability\nfalse,false,0.5\nfalse,true,0.4\n");
    expect((await json("evaluate m.mdp --policy q.csv")).diagnostics[0].message).toContain(
      "add up to 0.9",
    );
  });

  test("traces a trade-off through its corners", async () => {
    const { json } = folder({ "crops.mdp": CROPS, "fish.mdp": TWO_YEARS });
    const corners = (...points) =>
      points.map(([level, value]) => ({
        level: expect.closeTo(level, 7),
        value: expect.closeTo(value, 7),
      }));
    expect((await json("solve crops.mdp --trade-off", "less water")).tradeOff.points).toEqual(
      corners([4, 5], [1, 3], [0, 0]),
    );
    expect((await json("solve fish.mdp --trade-off collapse")).tradeOff.points).toEqual(
      corners([0.19, 2.9], [0.1, 2.45], [0, 1.5]),
    );
    expect((await json("solve crops.mdp --trade-off water")).status).toBe(2);
  });
});

test("a limit can be kept although the best objective is 0 but for rounding", async () => {
  const model = await modelOf(`state day in 1..3
    action rest in bool
    next day = mod(day, 3) + 1
    reward gain = (match day {1: 0.1, 2: 0.2, 3: -0.3}) - 9 * rest
    reward work = not rest
    maximize total gain, horizon 3
    subject to total work <= 1.5
    start day = 1`);
  expectCertified(await model.solve(), -13.5, 30);
});

describe.each(ENGINES)("a trap on the %s engine", (engine) => {
  const solved = async (start) => {
    const source = `state s in {home, pit, done}
      action a in {jump, safe, fast}
      next s = if s == pit or a == jump then pit else done
      stop when s == done
      reward cost = if s == home and a == safe then 5 else 1
      reward risk = s == home and a == fast
      minimize total cost
      subject to total risk <= 0.25
      start s = ${start}`;
    return (await planned(source)).solve({ engine, threads: 1 });
  };

  test("is avoided, and has an infinite value", async () => {
    const solution = await solved("home");
    expect(solution.converged).toBe(true);
    expect(solution.value).toBeCloseTo(4, 6);
    expect(solution.at({ s: "pit" }).value).toBe(Infinity);
  });

  test("is an error from the start", async () => {
    await expect(solved("pit")).rejects.toMatchObject({ diagnostics: [{ code: "no-total" }] });
  });
});
