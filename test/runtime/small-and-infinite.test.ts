import { describe, expect, test } from "vitest";
import { ENGINES, planned, refusal } from "../support/models.js";
import { folder } from "../model/support.js";

const ruin = (objective, start = 1, up = "if a then 0.3 else 0.35") => `state x in 0..40
action a in bool
random up ~ bernoulli(${up})
next x = if up then x + 1 else x - 1
stop when x == 0 or x == 40
reward r = 0
terminal r = x == 40
${objective}
start x = ${start}`;
const reaches = (x, odds) => (odds ** x - 1) / (odds ** 40 - 1);

function expectOwnDigits({ lower, upper }, truth) {
  const slack = 1e-12 * Math.abs(truth);
  expect(lower).toBeLessThanOrEqual(truth + slack);
  expect(upper).toBeGreaterThanOrEqual(truth - slack);
  expect(upper - lower).toBeLessThanOrEqual(1.001e-6 * Math.abs(truth));
}

const pit = (cost, start = "gate") => `state at in {gate, path, pit, home, island}
action way in {short, long}
next at ~ match at {
  gate: if way == long then categorical {path: 1} else categorical {home: 0.9, pit: 0.1},
  path: categorical {home: 0.5, path: 0.5},
  pit: categorical {pit: 1},
  home: categorical {home: 1},
  island: categorical {island: 1}
}
reward steps = if at == island then ${cost} else 1
stop when at == home
minimize total steps
${start && `start at = ${start}`}`;

describe.each(ENGINES)("on the %s engine", (engine) => {
  const options = { engine, threads: 1 };
  const solved = async (source, more) => {
    const solution = await (await planned(source)).solve({ ...options, ...more });
    expect(solution.converged).toBe(true);
    return solution;
  };

  test.each([
    ["minimize", 7 / 3, true],
    ["maximize", 13 / 7, false],
  ])("a tiny risk to %s has its own digits and its own decision", async (aim, odds, a) => {
    const solution = await solved(ruin(`${aim} total r`));
    expectOwnDigits(solution, reaches(1, odds));
    expect(solution.at({ x: 1 })).toMatchObject({ action: { a }, tied: false });
  });

  test("so has one that is evaluated", async () => {
    const { policies } = await (await planned(ruin("minimize total r"))).evaluate(options);
    expectOwnDigits(policies[0].rewards.r, reaches(1, 7 / 3));
  });

  test("and one that is discounted", async () => {
    const root = (side) => (1 + side * Math.sqrt(1 - 4 * 0.21 * 0.95 ** 2)) / (0.6 * 0.95);
    const truth = (root(1) - root(-1)) / (root(1) ** 40 - root(-1) ** 40);
    expectOwnDigits(await solved(ruin("minimize total r, discount 0.95")), truth);
  });

  test("and one under a horizon", async () => {
    const solution = await solved(ruin("minimize total r, horizon 39"));
    expectOwnDigits(solution, 0.3 ** 39);
    expect(solution.at({ x: 1 }).action.a).toBe(true);
  });

  test.each(["", ", discount 0.999", ", horizon 30"])("a risk of 0 is 0%s", async (clause) => {
    const solution = await solved(ruin(`minimize total r${clause}`, 1, "if a then 0 else 0.4"));
    expect(solution).toMatchObject({ value: 0, lower: 0, upper: 0 });
  });

  test("rewards that cancel leave 0, to rounding", async () => {
    const { lower, upper } = await solved(`state s in 0..2\nnext s = min(2, s + 1)
      reward r = if s == 0 then -90 else if s == 1 then 100 else 0
      maximize total r, discount 0.9\nstart s = 0`);
    expect(lower).toBeLessThanOrEqual(0);
    expect(upper).toBeGreaterThanOrEqual(0);
    expect(upper - lower).toBeLessThan(1e-10);
  });

  test.each([
    [1, Infinity],
    [-1, -Infinity],
  ])("traps that are avoided or never reached are infinite (%d)", async (cost, total) => {
    const solution = await solved(pit(cost));
    expectOwnDigits(solution, 3);
    expect(solution.at({ at: "gate" }).choices.map(({ loss }) => loss)).toEqual([Infinity, 0]);
    expect(solution.at({ at: "pit" })).toMatchObject({ value: Infinity, lower: Infinity });
    expect(solution.at({ at: "island" }).value).toBe(total);
  });

  test("a state that is asked about is held to its own size, and must have a total", async () => {
    const solution = await solved(ruin("minimize total r", 39), { at: [{ x: 2 }] });
    expectOwnDigits(solution.at({ x: 2 }), reaches(2, 7 / 3));
    expectOwnDigits((await solved(pit(1, ""), { at: { at: "path" } })).at({ at: "path" }), 2);
    expect(await refusal(solved(pit(1), { at: { at: "pit" } }))).toBe("no-total");
  });

  test.each(["pit", "island", ""])("a start at `%s` has no total", async (start) => {
    expect(await refusal(solved(pit(-1, start)))).toBe("no-total");
  });
});

test("waiting at no cost does not keep a tiny chance's bounds apart", async () => {
  const source = ruin("maximize total r", 1, "0.3").replace(
    "next x = ",
    "next x = if a then x else ",
  );
  const solution = await (await planned(source)).solve();
  expectOwnDigits(solution, reaches(1, 7 / 3));
  expect(solution.at({ x: 1 }).action.a).toBe(false);
});

test("a loop of rewards that cancel spoils only the states that lead to it", async () => {
  const model = await planned(`state s in 0..3\nnext s = if s < 2 then 1 else 5 - s
    reward r = if s == 2 then -1 else 1\nstop when s == 1\nmaximize total r\nstart s = 0`);
  const solution = await model.solve();
  expectOwnDigits(solution, 1);
  expect(solution.at({ s: 2 }).value).toBeNaN();
});

describe("a small risk in a process that takes very many steps", () => {
  const slow = (objective) =>
    ruin(objective, 1, "if a then 0.49 else 0.492").replaceAll("40", "2000");
  const truth = (up) => ((1 - up) / up - 1) / (((1 - up) / up) ** 2000 - 1);

  test.each([
    ["minimize", 0.49],
    ["maximize", 0.492],
  ])("keeps its digits under %s", async (sense, up) => {
    const solution = await (await planned(slow(`${sense} total r`))).solve({ engine: "sparse" });
    expect(solution.converged).toBe(true);
    expectOwnDigits(solution, truth(up));
  });
});

test.each(["", ", horizon 200"])("the table marks no tie between tiny risks%s", async (horizon) => {
  const { mdpc, read } = folder({
    "m.mdp": `state n in 0..30
      stop when n == 0 or n == 30
      action care in {low, high}
      random up ~ bernoulli(if care == high or n == 28 then 0.83 else 0.8)
      next n = n + 2 * up - 1
      terminal lost = n == 0
      minimize total lost${horizon}
      start n = 26`,
  });
  const { stdout } = await mdpc("solve m.mdp --out policy.csv");
  expect(stdout.match(/^ *\d+ +\w+\*/gm).map((row) => parseInt(row))).toEqual([28]);
  expect(read("policy.csv")).toMatch(/^(0,)?26,(0,)?high,.*,false\r?$/im);
});
