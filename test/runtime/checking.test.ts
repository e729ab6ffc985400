import { describe, expect, test } from "vitest";
import { folder } from "../model/support.js";
import { model } from "../support/models.js";

const solved = async (source, options) => (await model(source)).solve(options);

const leak = `param floor = 5
state stock in grid 0..100 by 10
action sell in bool
next stock = if sell then 0 else floor + 0.5 * (stock - floor)
stop when stock == 0
reward alive = 1
maximize total alive, discount 0.99
policy keep { sell = false }
start stock = 50`;

const bowl = (objective) => `state x in grid 0..100 by 50
next x = 25
reward r = 100 + (x - 25) ^ 2
minimize ${objective}
start x = 25`;

const threshold = `state dead in bool
state x in grid 0..1 points 21
random w ~ normal(mean: 0, sd: 1) nodes 3
random v ~ uniform(min: 0, max: 1) nodes 4
next dead = dead or w > 2
next x = v
stop when dead
reward r = 2 * x
maximize total r, discount 0.99
start dead = false, x = 0.5`;

// With two points, the grid of beliefs takes any look to reveal the truth.
const guessing = `unknown heads ~ bernoulli(0.5)
action guess in bool
observe hint ~ bernoulli(if heads then 0.55 else 0.45)
reward right = guess == heads
maximize total right, horizon 3
learning active, points 2`;

describe("a result that the model as written contradicts", () => {
  test.each([
    ["a leak into a stop", leak, 100, /grid of `stock`.*\n.*`stop when`/],
    ["a discounted total", bowl("total r, discount 0.9"), 1000, /grid 0\.\.100 points \d+/],
    ["a discount near 1", bowl("total r, discount 0.999999"), 1e8, /grid of `x`/],
    ["a horizon", bowl("total r, horizon 10"), 1000, /grid of `x`/],
    ["an average", bowl("average r"), 100, /grid of `x`/],
    ["a duration", `${bowl("average r")}\nduration = 2`, 50, /grid of `x`/],
    ["a ratio", `${bowl("average r per n")}\nreward n = 4`, 25, /grid of `x`/],
    [
      "a rule among sound ones",
      threshold,
      30.75,
      /discretised.\nThe quadrature `nodes 3` of `w`[^\n]*$/,
    ],
    [
      "a grid of beliefs",
      `${guessing}\nstate s in {0}\nnext s = 0\nstart s = 0`,
      1.6,
      /grid of beliefs, with 2 points/,
    ],
  ])("%s", async (_, source, truth, advice) => {
    const { converged, value, lower, asWritten, discretised, diagnostics } = await solved(source);
    expect({ converged, lower }).toEqual({ converged: false, lower: NaN });
    expect(Math.abs(value - truth)).toBeLessThan(4 * asWritten.se + 1e-6 * truth);
    expect(Math.abs(discretised.value - truth)).toBeGreaterThan(0.05 * truth);
    expect(diagnostics).toMatchObject([
      { code: "contradicted", message: expect.stringMatching(advice) },
    ]);
  });

  test("a risk that only the grid has, and one that only the rule lacks", async () => {
    const risk = (next) => `state x in grid 0..10 by 1
      random w ~ normal(mean: 0, sd: 1) nodes 3
      next x = ${next}
      stop when x == 0
      reward lost = (next x) == 0
      minimize total lost, horizon 20
      start x = 5`;
    expect(await solved(risk("0.995"))).toMatchObject({ converged: true });
    const hidden = await solved(risk("if w > 3 then 0 else 5"));
    expect(hidden).toMatchObject({ converged: false, discretised: { value: 0 } });
    expect(Math.abs(hidden.value - (1 - 0.99865 ** 20))).toBeLessThan(4 * hidden.asWritten.se);
    const leaking = await solved(
      risk("0.995").replace("reward lost = (next x) == 0", "terminal lost = x == 0"),
    );
    expect(leaking).toMatchObject({ converged: false, value: 0 });
  });

  test("a loss in one run of a thousand, which the rule leaves out", async () => {
    const { converged, value, asWritten } = await solved(`state s in {0}
      random river ~ normal(mean: 0, sd: 1) nodes 3
      next s = 0
      reward damage = 1000 * (river > 3)
      minimize total damage, horizon 1
      start s = 0`);
    expect(converged).toBe(false);
    expect(Math.abs(value - 1.35)).toBeLessThan(4 * asWritten.se);
  });

  test("a limit that is kept only on the grid", async () => {
    const { converged, diagnostics } = await solved(`state x in grid 0..2 by 2
      action a in bool
      next x = 1
      reward gain = a
      reward harm = a * (2 - (x - 1) ^ 2)
      maximize total gain, discount 0.9
      subject to total harm <= 5, discount 0.9
      start x = 0`);
    expect(converged).toBe(false);
    expect(diagnostics[0].message).toMatch(/`harm` comes to/);
  });

  test("without a start, from states spread over the space", async () => {
    const { converged, value, asWritten } = await solved(leak.replace("start stock = 50", ""));
    expect({ converged, value }).toEqual({ converged: false, value: NaN });
    expect(asWritten).toMatchObject({
      mean: expect.closeTo(100),
      from: { stock: expect.any(Number) },
    });
  });

  test("a state that its grid's end holds, unless the model says that it must", async () => {
    const falling = (next) => `state x in grid 3..9 by 1
      next x = ${next}
      reward r = x
      maximize average r
      start x = 9`;
    const held = await solved(falling("x / 2"));
    expect(held.converged).toBe(false);
    expect(held.diagnostics[0].message).toMatch(/Extend the grid below 3/);
    expect(await solved(falling("max(3, x / 2)"))).toMatchObject({ converged: true });
  });
});

describe("a sound result stands", () => {
  const wandering = `state x in grid -6..6 points 121
    next x ~ normal(mean: 0.8 * x, sd: 1)
    start x = 0`;
  test.each([
    ["rewards that cancel", `${wandering}\nreward r = x\nmaximize total r, discount 0.95`],
    ["a rare prize", `${wandering}\nreward r = max(0, x - 5)\nmaximize total r, horizon 5`],
    [
      "a start that is left slowly",
      `state x in grid 0..1 points 11\nnext x = x + (1 - x) / 5000\nreward r = x\nmaximize average r\nstart x = 0`,
    ],
    [
      "fixed weights, which one truth for a whole run would contradict",
      `unknown safe ~ bernoulli(0.5)
      state x in grid 0..1 points 3
      next x = if safe then 1 else 0
      stop when x == 0
      reward r = 1
      maximize total r, discount 0.9
      learning passive
      start x = 1`,
    ],
    ...[0.9, 0.96].map((kept) => [
      `an average that dies out by ${kept}`,
      `state x in grid 0..100 by 10\nnext x = ${kept} * x\nreward r = x\nminimize average r\nstart x = 100`,
    ]),
    ["a fine grid of beliefs", `${guessing.replace("points 2", "points 101")}`],
  ])("%s", async (_, source) => {
    expect(await solved(source)).toMatchObject({ converged: true, diagnostics: [] });
  });

  test("the check gives the same figures each time", async () => {
    const source = `${wandering}\nreward r = x ^ 2\nmaximize total r, discount 0.9`;
    const [first, second] = [await solved(source), await solved(source)];
    expect(first.asWritten.se).toBeGreaterThan(0);
    expect(first.asWritten).toEqual(second.asWritten);
  });
});

describe.concurrent("every command", () => {
  const { json, mdpc } = folder({ "m.mdp": leak, "herd.csv": "stock\n50\n20\n" });

  test.each([
    "solve m.mdp",
    "evaluate m.mdp --policy keep",
    "explain m.mdp",
    "explain m.mdp --at stock=30",
    "rank m.mdp --data herd.csv --cull sell=true",
    "report m.mdp -o r.html --extra-time 0",
  ])("%s exits 3, unless --as-discretised", async (line) => {
    expect(await json(line)).toMatchObject({
      status: 3,
      converged: false,
      diagnostics: [{ code: "contradicted", line: 2 }],
    });
    expect(await json(`${line} --as-discretised`)).toMatchObject({ status: 0, converged: true });
  });

  test("a sweep fails only the scenarios that are contradicted", async () => {
    const line = "sweep m.mdp --vary floor=5,20";
    expect(await json(line)).toMatchObject({
      status: 3,
      scenarios: [
        { converged: false, value: expect.closeTo(100), lower: null },
        { converged: true, value: expect.closeTo(100) },
      ],
      diagnostics: [{ code: "contradicted" }],
    });
    expect(await json(`${line} --as-discretised`)).toMatchObject({ status: 0 });
  });

  test("the headline is what the policy earns, and a proof says that it is on the grid", async () => {
    const { stdout } = await mdpc("solve m.mdp --at stock=30");
    expect(stdout).toMatch(/^Value from the start, as written: 100 /m);
    expect(stdout).toMatch(/proved, on the grid, to lie in/);
    expect(stdout).not.toMatch(/proved to/);
    const { policies } = await json("evaluate m.mdp");
    expect(policies[0].rewards.alive.mean).toBeCloseTo(100);
    expect(policies[0].discretised.alive.mean).toBeCloseTo(6.57864, 4);
  });
});
