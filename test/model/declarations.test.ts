import { describe, expect, test } from "vitest";
import { faultOf, modelOf, rewarding, solved, valueOf } from "./support.js";

async function membersOf(set, declarations = "") {
  const model = await modelOf(`${declarations}\nstate x in ${set}\nnext x = x`);
  const { states, stateAt } = model.transitions();
  return Array.from({ length: states }, (_, k) => stateAt(k).x);
}

describe("sets", () => {
  test.each([
    ["-1..2", [-1, 0, 1, 2]],
    ["0..0.6 by 0.1", [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]],
    ["-0.3..0.3 by 0.15", [-0.3, -0.15, 0, 0.15, 0.3]],
    ["0.1..0.7 points 4", [0.1, 0.3, 0.5, 0.7]],
    ["{0.25, 0, 0.1,}", [0.25, 0, 0.1]],
    ["{low, high}", ["low", "high"]],
    ["bool", [false, true]],
    ["n - 1..n + 1", [2, 3, 4]],
    ["Named", ["b", "a"]],
  ])("%s", async (set, members) => {
    expect(await membersOf(set, "param n = 3\nset Named = {b, a}")).toEqual(members);
  });

  test.each(["0..1 by 0.3", "0..1.5", "3..1", "{1, 1}", "0..1 points 1", "grid {2, 1}", "0..inf"])(
    "%s is refused",
    async (set) => expect((await faultOf(`state x in ${set}\nnext x = x`)).code).toBe("bad-set"),
  );

  test("the set of an element may depend on its index", async () => {
    const model = await modelOf("state n[i in 1..3] in 0..i\nnext n[i in 1..3] = n[i]");
    expect(model.transitions().states).toBe(2 * 3 * 4);
  });

  test("a label that two sets share is one value", async () => {
    const solution = await solved(`state x in {a, b, c}
      action go in {c, b}
      next x = go
      reward r = x == go
      maximize total r, horizon 1`);
    expect(solution.at({ x: "b" }).action).toEqual({ go: "b" });
    expect(solution.at({ x: "a" }).value).toBe(0);
  });
});

describe("grids", () => {
  const moving = (to, reward = "x ^ 2", horizon = 2) => `state x in grid 0..4 by 2
    next x = ${to}
    reward r = ${reward}
    start x = 0
    maximize total r, horizon ${horizon}`;

  test("values are interpolated between points, and held at the ends", async () => {
    expect((await solved(moving("x + 0.5"))).value).toBe(1);
    expect((await solved(moving("x + 9"))).value).toBe(16);
  });

  test("next x is held within the ends but not moved to a point", async () => {
    expect((await solved(moving("x + 0.5", "(next x) ^ 2", 1))).value).toBe(0.25);
    expect((await solved(moving("x + 9", "next x", 1))).value).toBe(4);
  });

  test("between points the value is one Bellman step", async () => {
    expect((await solved(moving("x"))).at({ x: 1 }).value).toBe(1 + 2);
  });

  test("simulation keeps the exact state, within the ends", async () => {
    const { policies } = await (await modelOf(moving("x + 3", "x", 3))).simulate({ runs: 2 });
    expect(policies[0].rewards.r.mean).toBe(0 + 3 + 4);
  });

  test("interpolation is multilinear over several states", async () => {
    const { value } = await solved(`state x in grid {0, 1}
      state y in grid {0, 1, 5}
      next x = 0.5
      next y = 2
      terminal r = x * y ^ 2
      start x = 0, y = 0
      maximize total r, horizon 1`);
    expect(value).toBeCloseTo(0.5 * (0.75 + 0.25 * 25), 12);
  });

  test("without grid nothing is rounded or clipped", async () => {
    for (const to of ["x / 2", "x + 1"])
      expect((await faultOf(`state x in 0..1\nnext x = ${to}`)).witness).toEqual({ x: 1 });
  });
});

describe("indexed declarations", () => {
  const sets = "set L = {low, high}\n";

  test.each([
    ["param p[L] = {high: 2, low: 1}", "p[high]", 2],
    ["param p[L] = 3", "p[low] + p[high]", 6],
    ["param p[L, L] = [[1, 2], [3, 4],]", "p[high, low]", 3],
    ["param p[L, 1..2] = {low: [1, 2], high: [3, 4]}", "p[low, one + 1]", 2],
    ["param p[i in 1..3] = i * q\nparam q = 2", "p[3]", 6],
    ["param p[bool] = [5, 6]", "p[one > 0]", 6],
    ["param p[L] = {low: 1, high: 9}\naction a in L", "p[a]", 9],
    ["random w[L] ~ bernoulli(0.5)", "w[low] and w[high]", 0.25],
    ["random w[i in 1..2] ~ bernoulli(i / 4)\nrandom k ~ choice(1..2)", "w[k]", 0.375],
    ["action a[L] in bool\nrequire count(a[l] for l in L) <= 1", "a[low] + 2 * a[high]", 2],
    ["unknown u[L] ~ categorical {0: 0.5, 2: 0.5}\nlearning none", "u[low] * u[high]", 1],
  ])("%s", async (declarations, expression, value) => {
    expect(await valueOf(expression, sets + declarations)).toBeCloseTo(value, 12);
  });

  test("states, next and start", async () => {
    const solution = await solved(`state n[1..2] in 0..3
      next n[i in 1..2] = n[3 - i]
      start n[i in 1..2] = i
      reward r = n[1]
      maximize total r, horizon 3`);
    expect(solution.value).toBe(1 + 2 + 1);
    expect(solution.at({ "n[1]": 3, "n[2]": 0 }).value).toBe(6);
  });

  test.each([
    ["forwards", "if i == 1 then one else v[i - 1] + one", "v[5000]"],
    ["backwards", "if i == 5000 then one else v[i + 1] + one", "v[1]"],
  ])("a recurrence runs thousands of steps %s", async (_, step, last) => {
    const source = `state one in 1..2
      next one = one
      let v[i in 1..5000] = ${step}
      reward r = ${last}
      maximize total r, horizon 1`;
    expect((await solved(source)).at({ one: 2 }).value).toBe(10000);
  });

  test("two recurrences may feed each other", async () => {
    const lets = `let a[i in 0..3000] = if i == 3000 then one else b[i + 1]
      let b[i in 0..3000] = a[i] + 1`;
    expect(await valueOf("b[0]", lets)).toBe(3002);
  });

  test("a recurrence may use each element twice", async () => {
    const fibonacci = "let f[i in 1..70] = if i <= 2 then one else f[i - 1] + f[i - 2]";
    expect(await valueOf("f[70]", fibonacci)).toBe(190392490709135);
  });

  test.each([3, 3000])("a cycle of %i elements is an error", async (n) => {
    const cycle = `let v[i in 1..${n}] = v[mod(i, ${n}) + 1]`;
    const { code, message } = await faultOf(rewarding("v[1]", cycle));
    expect(code).toBe("circular");
    expect(message.length).toBeLessThan(300);
  });
});

describe("require", () => {
  const guarded = (first, second) => `state n in 0..1
    action a in 0..1
    require ${first}
    require ${second}
    next n = n
    reward r = a / (n + 1 - a)
    maximize total r, horizon 1`;

  test("the first false one ends the test, and a forbidden decision is never evaluated", async () => {
    const solution = await solved(guarded("a <= n", "sqrt(n - a) >= 0"));
    expect(solution.at({ n: 0 }).choices).toEqual([{ action: { a: 0 }, loss: 0 }]);
    expect(solution.at({ n: 1 }).action).toEqual({ a: 1 });
  });

  test("in the other order the undefined value is reached", async () => {
    expect(await faultOf(guarded("sqrt(n - a) >= 0", "a <= n"))).toMatchObject({
      code: "undefined-value",
      witness: { n: 0, a: 1 },
    });
  });

  test("may look ahead inside expected", async () => {
    const risk =
      "action a in 0..9\nrandom fails ~ bernoulli(a / 10)\nrequire expected(fails) <= 0.3";
    expect(await valueOf("a", risk)).toBe(3);
  });
});

test("states where leaves only some combinations", async () => {
  const solution = await solved(`state a in 0..3
    state b in 0..3
    states where a + b == 3
    next a = b
    next b = a
    reward r = a / (a + b)
    start a = 3, b = 0
    maximize total r, discount 0.5`);
  expect(solution.states).toBe(4);
  expect(solution.value).toBeCloseTo(4 / 3, 5);
  expect(() => solution.at({ a: 0, b: 0 })).toThrow(/states where/);
});

describe("stop, terminal and time", () => {
  const walk = (objective) => `state n in 0..3
    action a in {on}
    require n < 3
    next n = n + 1
    stop when n == 3
    reward r = 1
    terminal r = 10 * n
    start n = 0
    maximize total r${objective}`;

  test("a stop state has no decision, no transition and only the terminal reward", async () => {
    const solution = await solved(walk(""));
    expect(solution.value).toBeCloseTo(33, 5);
    expect(solution.at({ n: 3 })).toMatchObject({ action: null, value: 30, choices: [] });
  });

  test("the terminal reward is discounted, and counts once", async () => {
    const { value } = await solved(walk(", discount 0.5, horizon 9"));
    expect(value).toBeCloseTo(1.75 + 30 / 8, 12);
  });

  test("the terminal reward counts at the horizon", async () => {
    expect((await solved(walk(", horizon 2"))).value).toBe(22);
  });

  test("time counts the steps already taken", async () => {
    const solution = await solved(`state n in {0}
      action a in 0..9
      require a <= time
      next n = n
      reward r = a
      terminal r = 100 * time
      start n = 0
      maximize total r, horizon 3`);
    expect(solution.value).toBe(0 + 1 + 2 + 300);
    expect(solution.at({ n: 0, time: 2 })).toMatchObject({ action: { a: 2 }, value: 302 });
  });
});

describe("start and the objective", () => {
  const still = "state x in 0..3\nstate y in 0..3\nnext x = x\nnext y = y\nreward r = x * y\n";

  test("a start may be drawn, and may use other states", async () => {
    const { value } = await solved(
      `${still}start y = x, x ~ choice({1, 3})\nmaximize total r, horizon 1`,
    );
    expect(value).toBe(5);
  });

  test("without a start there is no headline value", async () => {
    const solution = await solved(`${still}maximize total r, horizon 1`);
    expect(solution.value).toBeNaN();
    expect(solution.at({ x: 2, y: 3 }).value).toBe(6);
  });

  test("a model without an objective can be simulated", async () => {
    const model = await modelOf(`${still}start x = 1, y = 2`);
    expect((await model.simulate({ runs: 2, steps: 5 })).policies[0].rewards.r.mean).toBe(10);
  });

  test("ties go to the first decision, the first action changing slowest", async () => {
    const solution = await solved(rewarding("a != b", "action a in 0..1\naction b in 0..1"));
    const { action, tied, choices } = solution.at({ one: 1 });
    expect([action, tied]).toEqual([{ a: 0, b: 1 }, true]);
    expect(choices.map(({ loss }) => loss)).toEqual([1, 0, 0, 1]);
  });

  test("losses are positive under minimize too", async () => {
    const source = rewarding("a", "action a in {5, 2}");
    const solution = await solved(source, { objective: "minimize total result, horizon 1" });
    expect(solution.at({ one: 1 })).toMatchObject({
      value: 2,
      choices: [{ loss: 3 }, { loss: 0 }],
    });
  });
});

describe("policy", () => {
  const source = (rule) => `state n in 0..2
    action a in 0..2
    action b in 0..2
    require a <= n
    next n = min(n + 1, 2)
    reward r = a + 10 * b
    start n = 1
    maximize total r, horizon 2
    policy mine {
      b = a
      a = ${rule}
    }`;

  test.each(["simulate", "evaluate"])("%s follows it where it leads", async (method) => {
    const model = await modelOf(source("1 + time"));
    const { policies } = await model[method]({ policy: ["mine", "optimal"] });
    expect(policies.map(({ rewards }) => rewards.r.mean)).toEqual([33, 43]);
  });

  test.each(["simulate", "evaluate"])("%s refuses a forbidden decision", async (method) => {
    const model = await modelOf(source("2"));
    await expect(model[method]({ policy: "mine" })).rejects.toMatchObject({
      diagnostics: [{ code: "forbidden-decision", witness: { n: 1 } }],
    });
  });
});

test("the first comment describes the model", async () => {
  const model = await modelOf("# A lake.\n\n# Depth.\nstate x in 0..1\nnext x = x");
  expect(model.description).toBe("A lake.");
});

describe("an assignment to one element", () => {
  const model = (lines) => `param last = 3
    state n[1..last] in 0..9
    state flag[bool] in 0..1
    action take[0..1] in 0..1
    next flag[true] = 1
    next flag[false] = 0
    reward r = 100 * n[1] + 10 * n[2] + n[3] + 1000 * (take[0] + flag[true])
    policy first {
      take[0] = 1
      take[1] = 0
    }
    start n[1] = 1, n[last - 1] = 2, n[last] = 3, flag[bool] = 0
    maximize total r, horizon 2
    ${lines}`;

  test("names it by a number, a sum or a parameter", async () => {
    const lines = "next n[1] = n[last]\nnext n[i in 2..last] = n[i - 1]";
    expect((await solved(model(lines))).value).toBe(1123 + 2312);
  });

  test.each([
    ["next n[1..3] = 0\nnext n[2] = 0", "duplicate"],
    ["next n[1..3] = 0\nnext n[4] = 0", "unknown-name"],
    ["next n[1] = 0\nnext n[2] = 0", "missing"],
    ["next n[n[1]] = 0", "not-constant"],
  ])("%j is refused", async (lines, code) => {
    expect((await faultOf(model(lines))).code).toBe(code);
  });
});

describe("short ways to write things", () => {
  test("a set by formula has each of its values once, and can be a grid", async () => {
    const { value } = await solved(`
      state x in grid {2 ^ i for i in 0..4}
      action a in {i * j for i in 1..3 for j in 1..3 where i <= j}
      next x = x
      reward r = a + sum(k for k in {mod(i, 3) for i in 0..8}) + x
      maximize total r, horizon 1
      start x = 8`);
    expect(value).toBeCloseTo(9 + 3 + 8, 12);
  });

  test("a categorical declares its labels, and a terminal its reward", async () => {
    const { value } = await solved(`
      state full in bool
      random year ~ if full then categorical {wet: 1} else categorical {wet: 0.3, dry: rest}
      next full = year == wet
      terminal water = full
      maximize total water, horizon 2
      start full = false`);
    expect(value).toBeCloseTo(0.51, 12);
  });
});
