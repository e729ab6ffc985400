import { describe, expect, test } from "vitest";
import { modelOf } from "../model/support.js";
import { exactly, orchard, worth } from "./support.js";

/** The total of `r` from the stage `a`, with a stage `over` in which the process stops. */
const total = (stages, start = "a", discount = 1) =>
  worth(`${stages}
    stage over {
      stop when true
      goto over
    }
    start ${start}
    maximize total r, discount ${discount}`);

describe("names", () => {
  test("stages that do not enclose each other may reuse names, with other sets and kinds", async () => {
    const stages = `stage a {
        state x in 1..3
        action y in 0..1
        let f(v) = 2 * v
        reward r = f(x) + y
        goto b(y: high)
      }
      stage b {
        state y in {low, high}
        action x in {5, 7}
        let f(v) = 100 * v
        reward r = f(x) * (y == high)
        goto over
      }`;
    expect(await total(stages, "a(x: 3)")).toBeCloseTo(707, 8);
  });

  test("an index or an argument hides a stage's name, and a built-in is still called", async () => {
    const stages = `let outside(x) = x + 1
      stage a {
        state x in {10}
        let max = 1000
        let mean = 4
        let twice(x) = 2 * x
        random w ~ normal(mean: mean, sd: 1)
        reward r = sum(x for x in 1..2) + twice(100) + outside(x) + max(max, 0) + w
        goto over
      }`;
    expect(await total(stages, "a(x: 10)")).toBeCloseTo(3 + 200 + 11 + 1000 + 4, 8);
  });

  test("an inner stage sees outer lets, and the mean of an outer draw", async () => {
    const stages = `stage a {
        action dose in 1..3
        random w ~ binomial(size: dose, prob: 0.5)
        let cost = dose ^ 2
        let hope = expected(w)
        goto b
        stage b {
          reward r = 8 * hope - cost
          goto over
        }
      }`;
    expect(await total(stages)).toBeCloseTo(4, 8);
  });

  test("a reward is 0 in a stage that does not declare it, as a value too", async () => {
    const stages = `stage a {
        reward cost = 5
        reward r = -cost
        goto b
        stage b {
          reward r = 100 - cost
          goto c
        }
        stage c {
          goto over
        }
      }`;
    expect(await total(stages)).toBeCloseTo(95, 8);
  });
});

describe("goto", () => {
  const nested = `stage a {
      state p in 1..2
      action u in 1..2
      require u == 2
      goto b(q: 3)
      stage b {
        state q in 3..5
        action v in 6..7
        require v == 7
        reward r = if q == 4 then 1e6 * p + 1e5 * u else 0
        goto if q == 3 then c(k: 1) else e
        stage c {
          state k in 1..2
          goto if k == 1 then c(k: 2) else d
        }
        stage d {
          reward r = 1000 * p + 100 * u + 10 * q + v
          goto b(q: 4)
        }
      }
      stage e {
        reward r = 1e4 * u
        goto over
      }
    }`;

  test("keeps what belongs to the stages around its target", async () => {
    expect(await total(nested, "a(p: 2)")).toBeCloseTo(2_222_237, 4);
  });

  test("a stage has its own states, and the states and actions around it", async () => {
    const { states } = await exactly(orchard);
    expect(states).toBe(2 * (1 + 2 * 3 + 2 * 2));
  });

  test("an enclosing stage decides afresh when it is entered again", async () => {
    const stages = `stage a {
        state round in 1..2
        action side in 1..2
        goto b
        stage b {
          reward r = side == round
          goto if round == 1 then a(round: 2) else over
        }
      }`;
    expect(await total(stages, "a(round: 1)")).toBeCloseTo(2, 8);
  });

  test.each(["[1, 2]", "{y: 2, x: 1}", "both"])("an indexed state takes %s", async (value) => {
    const stages = `set S = {x, y}
      let both[s in S] = 1 + (s == y)
      stage a {
        state n[S] in 0..2
        reward r = 10 * n[x] + n[y]
        goto over
      }`;
    expect(await total(stages, `a(n: ${value})`)).toBeCloseTo(12, 8);
  });

  test("a grid state is interpolated, and held at its ends", async () => {
    const stages = `stage a {
        random far ~ bernoulli(0.5)
        goto b(x: if far then 9 else 0.5)
      }
      stage b {
        state x in grid 0..2
        reward r = x ^ 2
        goto over
      }`;
    expect(await total(stages)).toBeCloseTo((4 + 0.5) / 2, 8);
  });

  test("one draw can choose the target and its state", async () => {
    const stages = `stage a {
        random w ~ choice(0..3)
        goto if w >= 2 then b(x: w) else over
      }
      stage b {
        state x in 2..3
        reward r = x
        goto over
      }`;
    expect(await total(stages)).toBeCloseTo(5 / 4, 8);
  });
});

describe("the top level", () => {
  test("its state keeps its value unless the stage has a next, which can be read", async () => {
    const stages = `state month in 1..12
      stage a {
        next month = min(month + 2, 12)
        reward r = 100 * next month
        goto b(seen: next month)
        stage b {
          state seen in 1..12
          reward r = 10 * seen
          goto c
        }
      }
      stage c {
        reward r = month
        goto over
      }`;
    expect(await total(stages, "a, month = 1")).toBeCloseTo(333, 8);
    expect(await total(stages, "a, month ~ choice(1..3)")).toBeCloseTo(444, 8);
  });

  test("its stop and terminal hold in every stage, and a stage's terminal adds to them", async () => {
    const stages = `state n in 0..3
      stop when n == 3
      terminal r = 100
      stage a {
        next n = n + 1
        terminal r = 10
        goto b
      }
      stage b {
        next n = n + 1
        reward r = 1
        goto a
      }`;
    expect(await total(stages, "a, n = 0")).toBeCloseTo(101, 8);
    expect(await total(stages, "a, n = 1")).toBeCloseTo(111, 8);
  });

  test("a stage's stop and terminal do not hold in the stages inside it", async () => {
    const stages = `state n in 0..1
      stage a {
        stop when n == 1
        terminal r = 10
        next n = 1
        goto b
        stage b {
          reward r = 1
          goto a
        }
      }`;
    expect(await total(stages, "a, n = 0")).toBeCloseTo(11, 8);
  });

  test("`states where` holds in every stage", async () => {
    const source = `state n[1..4] in 0..10
      states where sum(n[i] for i in 1..4) == 2
      stage a {
        next n[i in 1..4] = n[mod(i, 4) + 1]
        goto b(k: n[1])
      }
      stage b {
        state k in 0..2
        reward r = k
        goto a
      }
      start a, n[1] = 2, n[2..4] = 0
      maximize average r`;
    expect(await exactly(source)).toMatchObject({ states: 40, value: expect.closeTo(2 / 8, 8) });
  });
});

describe("durations", () => {
  const lasting = (lines) =>
    `stage a {\n${lines}\ngoto b\n}\nstage b {\nreward r = 1\ngoto over\n}`;

  test("are 1, or 0 in a stage that holds stages", async () => {
    const holding = (line) =>
      `stage a {\n${line}\ngoto b\nstage b {\nreward r = 1\ngoto over\n}\n}`;
    expect(await total(lasting(""), "a", 0.5)).toBeCloseTo(0.5, 8);
    expect(await total(holding(""), "a", 0.5)).toBeCloseTo(1, 8);
    expect(await total(holding("duration = 2"), "a", 0.5)).toBeCloseTo(0.25, 8);
  });

  test.each([
    ["choice({0, 2})", (1 + 0.25) / 2],
    ["poisson(3)", Math.exp(-1.5)],
    ["uniform(min: 0, max: 2)", 0.75 / Math.log(4)],
    ["gamma(shape: 2, rate: 1)", (1 + Math.LN2) ** -2],
  ])("a duration ~ %s discounts by the mean of d ^ duration", async (distribution, factor) => {
    const draw = `random t ~ ${distribution}\nduration = t`;
    expect(await total(lasting(draw), "a", 0.5)).toBeCloseTo(factor, 5);
    expect(await total(lasting(`${draw}\nreward r at end = 2`), "a", 0.5)).toBeCloseTo(
      3 * factor,
      5,
    );
  });

  test("a duration goes together with the reward and the target that share its draw", async () => {
    const stages = `stage a {
        random slow ~ bernoulli(0.5)
        duration = if slow then 3 else 1
        reward r = 1
        reward r at end = r + 16 * slow
        goto if slow then b else over
      }
      stage b {
        reward r = 80
        goto over
      }`;
    expect(await total(stages, "a", 0.5)).toBeCloseTo(1 + 0.5 * 0.5 + (0.5 * 97) / 8, 8);
  });

  test("a loop in no time is allowed where chance ends it", async () => {
    const stages = `stage a {
        random again ~ bernoulli(0.75)
        duration = 0
        reward r = 1
        goto if again then a else b
      }
      stage b {
        goto a
      }
      start a`;
    expect(await worth(`${stages}\nmaximize total r, discount 0.5`)).toBeCloseTo(8, 7);
    expect(await worth(`${stages}\nmaximize average r`)).toBeCloseTo(4, 7);
  });
});

test("a policy names the stage of a shared action, and reads the enclosing action", async () => {
  const model = await modelOf(orchard, { objective: "maximize average profit" });
  const [{ rewards }] = (await model.evaluate({ policy: "careful" })).policies;
  const cycle = (2 * (0.8 + 2 * 0.2)) / 0.8 + (0.4 + 2 * 0.6) + 3;
  expect(rewards.fruit.mean).toBeCloseTo(7 / cycle, 5);
  expect(rewards.profit.mean).toBeCloseTo((-3 - 1.5 / 0.8 - 0.6 + 1.5 * 7) / cycle, 5);
});
