import { describe, expect, test } from "vitest";
import { faultOf, rewarding, solved, valueOf } from "./support.js";

/** Checks each expression folded by the compiler, and again computed from a state. */
function table(rows, declarations = "") {
  test.each(rows)("%s is %s", async (expression, expected) => {
    for (const unit of ["1", "u"]) {
      const source = `${declarations}
        state u in {1, 2}
        next u = u
        start u = 1
        reward r = if u == 1 then (${expression.replaceAll("ONE", unit)}) else 0
        maximize total r, horizon 1`;
      expect((await solved(source)).value, unit).toBeCloseTo(expected, 10);
    }
  });
}

describe("operators", () =>
  table([
    ["ONE / 2 + .5 + 1e-3", 1.001],
    ["ONE + 2 * 3", 7],
    ["ONE - 2 - 3", -4],
    ["ONE - (2 - ONE * 3)", 2],
    ["8 / (2 * ONE) / 2", 2],
    ["-(2 * ONE) ^ 2", -4],
    ["(-2 * ONE) ^ 2", 4],
    ["(2 * ONE) ^ 3 ^ 2", 512],
    ["2 ^ -ONE", 0.5],
    ["- -ONE", 1],
    ["(ONE > 0) + (ONE > 0) + true", 3],
    ["0 < ONE < 2 <= 2", 1],
    ["3 > 2 > ONE", 1],
    ["0 < ONE < 1", 0],
    ["ONE == 1 == 1 != 2", 1],
    ["not ONE == 2", 1],
    ["ONE == 1 or false and false", 1],
    ["not ONE == 1 and false", 0],
    ["if ONE == 1 then 1 else 2 + 10", 1],
    ["5 * if ONE == 2 then 1 else 2 + 10", 60],
    ["ONE + 1 in {2, 5}", 1],
    ["ONE / 2 in 0..3", 0],
    ["ONE * 0.3 in 0..1 by 0.1", 1],
  ]));

describe("built-in functions", () =>
  table([
    ["min(3, ONE, 2,) + max(ONE, 4)", 5],
    ["abs(-3 * ONE) + sqrt(16 * ONE)", 7],
    ["log(exp(2 * ONE)) + log10(1000 * ONE)", 5],
    ["sin(ONE * pi / 2) + cos(ONE * pi)", 0],
    ["floor(-1.5 * ONE)", -2],
    ["ceil(-1.5 * ONE)", -1],
    ["round(2.5 * ONE)", 3],
    ["round(-2.5 * ONE)", -3],
    ["mod(-ONE, 3)", 2],
    ["mod(ONE, -3)", -2],
    ["mod(5.5 * ONE, 2)", 1.5],
    ["clamp(9 * ONE, 0, 4) + clamp(-ONE, 1, 4)", 5],
    ["logit(logistic(0.7 * ONE))", 0.7],
    ["interpolate(ONE, [0, 4, 5], [0, 2, 9])", 0.5],
    ["interpolate(-ONE, [0, 4], [3, 2])", 3],
    ["interpolate(9 * ONE, [0, 4], [3, 2])", 2],
    ["interpolate(0.5, [0, ONE], [0, 4 * ONE])", 2],
    ["cdf(normal(mean: 1, sd: 2), ONE)", 0.5],
    ["quantile(uniform(min: 0, max: 8), ONE / 4)", 2],
  ]));

describe("numbers that differ only by rounding", () =>
  table([
    ["0.1 * ONE + 0.2 <= 0.3", 1],
    ["0.1 * ONE + 0.2 > 0.3", 0],
    ["0.1 * ONE + 0.2 != 0.3", 0],
    ["0.3 * ONE - 0.1 - 0.2 == 0", 1],
    ["ONE + 1e-11 == 1", 0],
    ["1e15 * ONE + 100 == 1e15", 1],
    ["floor((0.1 * ONE + 0.7) * 10)", 8],
    ["ceil((0.1 * ONE + 0.2) * 10)", 3],
    ["round(1.005 * ONE * 100)", 101],
    ["match 0.1 * ONE + 0.2 {0.3: 5, else: 6}", 5],
    ["inf * ONE == inf", 1],
    ["inf * ONE == 1e300", 0],
  ]));

describe("infinite and undefined values that do no harm", () =>
  table([
    ["min(ONE / 0, 3)", 3],
    ["exp(log(ONE - 1))", 0],
    ["ONE / inf", 0],
    ["logistic(inf * ONE)", 1],
    ["ONE ^ inf", 1],
    ["if ONE > 0 then 2 else log(-ONE)", 2],
    ["match ONE {1: 4, else: 0 / 0}", 4],
    ["ONE < 0 and log(-ONE) > 0", 0],
    ["ONE > 0 or log(-ONE) > 0", 1],
    ["sum(log(i - ONE) for i in 0..2 where i > ONE)", 0],
  ]));

describe("aggregates", () =>
  table([
    ["sum(i * ONE for i in 1..4)", 10],
    ["product(i + ONE for i in 1..3)", 24],
    ["min(i for i in 0..4 where i > ONE)", 2],
    ["max(-i for i in 0..4 where i > ONE)", -2],
    ["mean(i for i in 0..4 where i > ONE)", 3],
    ["count(i > ONE for i in 0..4)", 3],
    ["any(i == ONE for i in 0..2) + 2 * all(i >= ONE for i in 0..2)", 1],
    ["sum(ONE * i * j for i in 1..3 for j in 1..i)", 25],
    ["sum(ONE for i in 1..0) + product(2 * ONE for i in 1..0)", 1],
    ["any(i > 0 for i in 1..2 where ONE > 5) + 2 * all(i < 0 for i in 1..2 where ONE > 5)", 2],
    ["sum(b * ONE for b in bool)", 1],
    ["sum(sum(i * ONE for i in 1..2) * j for j in 1..2)", 9],
  ]));

describe("functions and indices", () =>
  table(
    [
      ["twice(twice(ONE))", 4],
      ["pick(ONE > 0, 3, 0 / 0)", 3],
      ["cost(if ONE == 1 then high else low)", 7],
      ["p[(0.1 * ONE + 0.2) * 10]", 30],
      ["square[ONE + 2]", 9],
      ["if ONE > 1 then p[ONE + 7] else 0", 0],
      ["match ONE > 0 {true: 3, false: 4}", 3],
    ],
    `set Level = {low, high}
     param p[1..3] = [10, 20, 30]
     let square[i in 1..3] = i ^ 2
     let twice(v) = 2 * v
     let pick(c, a, b) = if c then a else b
     let cost(level) = match level {low: 1, high: 7}`,
  ));

test.each([
  "(one - 1) / (one - 1)",
  "sqrt(-one)",
  "log(-one) > 0",
  "not log(-one) > 0",
  "min(log(-one), 0)",
  "clamp(log(-one), 0, 1)",
  "0 * log(-one)",
  "log(-one) ^ 0",
  "log(-one) == log(-one)",
  "log(-one) in {1, 2}",
  "if log(-one) > 0 then 1 else 1",
  "log(-one) > 0 and false",
  "log(-one) > 0 or true",
  "match log(-one) {1: 1, else: 1}",
  "interpolate(log(-one), [0, 1], [1, 1])",
  "count(log(-one) > i for i in 1..2)",
  "match one + 1 {1: 1}",
  "inf * one - inf",
  "0 * (one / 0)",
  "mod(one, 0)",
  "mean(i for i in 1..2 where one > 1)",
])("%s is undefined, and an error in a reward", async (expression) => {
  expect(await faultOf(rewarding(expression))).toMatchObject({ code: "undefined-value", line: 1 });
});

test("a constant distribution elsewhere does not hide an undefined value", async () => {
  const source = rewarding(
    "w + if log(-one) > 0 then 1 else 2",
    "random w ~ normal(mean: 0, sd: 1)",
  );
  expect((await faultOf(source)).code).toBe("undefined-value");
});

test("an infinite reward is an error", async () => {
  expect(await faultOf(rewarding("log(one - 1)"))).toMatchObject({ code: "infinite-value" });
});

test("an undefined value that nothing uses is no error", async () => {
  expect(await valueOf("2", "let unused = log(-one)")).toBe(2);
});

test.each(["if one then 1 else 0", "not one", "one and true", "any(one for i in 1..2)"])(
  "a number is never a condition: %s",
  async (expression) => expect((await faultOf(rewarding(expression))).code).toBe("type"),
);

test("expected is the mean over the draws of the step", async () => {
  const draw = "random w ~ categorical {0: 0.75, 4: rest}";
  expect(await valueOf("(w - expected(w)) ^ 2", draw)).toBeCloseTo(3, 12);
});

test("an outcome of probability 0 is never evaluated", async () => {
  expect(await valueOf("w", "random w ~ categorical {log(-one): one - 1, 5: rest}")).toBe(5);
});

describe("names", () => {
  const words = `state stop duration rate beta time max min sum param set action require let random
    reward terminal start policy import unknown hidden observe learning stage goto maximize total
    average discount horizon by points within from when at end per nodes quantiles rounded to subject
    pi inf rest bool expected normal mean θ1 _x constructor __proto__ toString`.split(/\s+/);

  test.each(words)("%s can name a parameter, a state and a label", async (word) => {
    expect(await valueOf(`1 + ${word}`, `param ${word} = 4`)).toBe(5);
    const state = `state ${word} in 0..3\nnext ${word} = ${word}\nstart ${word} = 2`;
    expect(await valueOf(word, state)).toBe(2);
    const label = `action a in {other, ${word}}`;
    const solution = await solved(rewarding(`a == ${word}`, label));
    expect(solution.at({ one: 1 }).action).toEqual({ a: word });
  });

  test.each(["__proto__", "constructor"])("%s is a name in answers too", async (word) => {
    const solution = await solved(rewarding(word, `action ${word} in 0..2`));
    expect(Object.entries(solution.at({ one: 1 }).action)).toEqual([[word, 2]]);
  });

  test("a called built-in wins over the model's own name", async () => {
    expect(await valueOf("max(max, 2)", "param max = 7")).toBe(7);
    const draw = "param beta = 3\nrandom w ~ beta(shape1: 1, shape2: beta)";
    expect(await valueOf("w", draw)).toBeCloseTo(0.25, 6);
  });

  test("a declared rest is an ordinary probability", async () => {
    const draw = "param rest = 0.25\nrandom w ~ categorical {1: rest, 0: 0.75}";
    expect(await valueOf("w", draw)).toBe(0.25);
  });

  test("a function's arguments and an index are not seen by what they use", async () => {
    const lets = "param k = 100\nlet inner = k\nlet f(k) = k + inner";
    expect(await valueOf("f(1) + sum(inner for k in 1..2)", lets)).toBe(301);
  });
});
