import { describe, expect, test } from "vitest";
import { doors } from "../beliefs/support.js";
import { folder } from "../model/support.js";
import { orchard } from "../stages/support.js";
import { explained, near } from "./support.js";

const machine = (objective = "total r, discount 0.5") => `state worn in bool
action work in {run, mend, sell, scrap}
# Nobody buys one.
require work != sell
require work == run or (worn and work != sell and work != scrap)
let output = 2 - worn
next worn ~ bernoulli(if work == mend then 0 else max(worn, 0.25))
reward r = output - (work == mend) * 0.25
reward parts = work == mend
maximize ${objective}`;

describe("one state", () => {
  test("the value is what comes now and later, and the first false `require` is named", async () => {
    // v = 2 + (0.75 v + 0.25 w) / 2, and w = 0.75 + v / 2.
    const v = 2.09375 / 0.5625;
    const w = 0.75 + v / 2;
    expect(await explained(machine(), { worn: true })).toMatchObject({
      action: { work: "mend" },
      lets: { output: 1 },
      now: 0.75,
      later: near(v / 2, 4),
      choices: [
        {
          action: { work: "run" },
          rewards: { r: 1, parts: 0 },
          now: 1,
          later: near(w / 2, 4),
          loss: near(w / 2 - 1, 4),
        },
        {
          rewards: { r: 0.75, parts: 1 },
          outcomes: { likeliest: [{ probability: 1, state: { worn: false } }] },
        },
      ],
      forbidden: [
        {
          condition: "work != sell",
          description: "Nobody buys one.",
          line: 4,
          actions: [{ work: "sell" }],
        },
        { line: 5, count: 1, actions: [{ work: "scrap" }] },
      ],
    });
  });

  test("under `average`, against the long run and the best decision", async () => {
    const gain = 0.8 * 2 + 0.2 * 0.75;
    expect((await explained(machine("average r"), { worn: true })).choices).toMatchObject([
      { now: near(1 - gain, 4), later: near(-1, 4), loss: near(gain - 1, 4) },
      { now: near(0.75 - gain, 4), later: 0 },
    ]);
  });

  test("continuous outcomes between grid points are said to be estimates", async () => {
    const { choices } = await explained(
      `state x in grid -10..10 by 5
       next x ~ normal(mean: x / 2, sd: 1) nodes 2
       stop when x > 0.7 + 1.6449
       reward r = 1
       maximize total r, horizon 2`,
      { x: 1.4 },
    );
    expect(choices[0].outcomes).toMatchObject({
      samples: 10_000,
      ends: near(0.05, 2),
      likeliest: [],
      summaries: { x: { mean: near(0.7, 1), quantiles: { 0.95: near(2.345, 1) } } },
    });
  });

  test("what is seen, and the beliefs after it, follow Bayes' rule", async () => {
    const { choices } = await explained(doors, { "tiger:left": 0.6 });
    const left = 0.6 * 0.85 + 0.4 * 0.15;
    expect(choices[0].outcomes.likeliest[0]).toMatchObject({
      probability: near(left),
      seen: { roar: "left" },
      beliefs: { tiger: { left: near((0.6 * 0.85) / left) } },
    });
    expect(choices[1].rewards.r).toBeCloseTo(-56);
  });

  test("in a stage, with a random duration", async () => {
    const { choices } = await explained(orchard, {
      stage: "growth",
      price: 1,
      variety: "late",
      size: 2,
    });
    expect(choices[1]).toMatchObject({ action: { spray: true }, duration: near(1.2), now: -1 });
    expect(choices[1].outcomes.likeliest[0]).toMatchObject({
      probability: near(0.8 * 0.7),
      state: { stage: "growth", price: 1, size: 3 },
    });
  });

  test("at a stop, and under `subject to`", async () => {
    const ended = `${machine()}\n# Past repair.\nstop when worn\nterminal r = 7`;
    expect(await explained(ended, { worn: true })).toMatchObject({
      action: null,
      ended: {
        stop: { condition: "worn", description: "Past repair." },
        rewards: { r: 7, parts: 0 },
      },
    });
    const limited = `${machine("average r")}\nsubject to average parts <= 0.1\nstart worn = false`;
    // Mending a tenth of the time leaves it sound for four tenths.
    expect((await explained(limited, { worn: true })).choices).toMatchObject([
      { probability: near(5 / 6), loss: null, now: expect.any(Number) },
      { probability: near(1 / 6) },
    ]);
  });
});

describe.concurrent("the command", () => {
  const { mdpc, json } = folder({
    "machine.mdp": `${machine()}\npolicy lazy { work = run }`,
    "table.csv": "worn,work\ntrue,run\n",
    // Lighting a lamp adds 1 to every later step.
    "tank.mdp": `state level in grid 0..2 by 1
      action fill in bool
      next level = if fill then 2 else level / 2
      reward r = level - fill
      maximize total r, discount 0.9`,
    "lamps.mdp": `state on[1..40] in bool
      action light in 0..2
      random noise ~ normal(mean: 0, sd: 1)
      next on[i in 1..40] = on[i] or i <= light or flicker[i]
      random flicker[i in 1..40] ~ bernoulli(i * 1e-12)
      reward r = count(on[i] for i in 1..40) + noise * (1 + light)
      policy dark { light = 0 }
      maximize total r, horizon 4`,
  });

  test.each(["lazy", "table.csv"])("sets %s against the best", async (policy) => {
    const { at } = await json(`explain machine.mdp --at worn=true --policy ${policy}`);
    expect(at[0].policy).toEqual({
      name: policy,
      action: { work: "run" },
      loss: at[0].choices[0].loss,
    });
    expect(at[0].policy.loss).toBeGreaterThan(0.3);
  });

  test("estimates where the model is too large to solve", async () => {
    const state = Array.from({ length: 40 }, (_, k) => `on[${k + 1}]=false`).join();
    const { at } = await json(`explain lamps.mdp --at ${state} --policy dark`);
    expect(at[0]).toMatchObject({ action: null, value: null, simulated: { runs: 1000, steps: 4 } });
    at[0].choices.forEach(({ difference: { mean, se }, loss }, light) => {
      expect(Math.abs(mean - 3 * light)).toBeLessThanOrEqual(4 * se);
      expect([loss, se]).toEqual([null, near(light / Math.sqrt(1000), 2)]);
    });
  });

  test("says when the losses of rules hold only on a grid", async () => {
    expect((await mdpc("explain tank.mdp")).stdout).toContain("That is on the grid.");
    expect((await mdpc("explain machine.mdp")).stdout).not.toContain("grid");
  });

  test.each(["--policy lazy", "--rules many", "--rules 2 --at worn=true"])(
    "refuses %s",
    async (options) => {
      expect((await mdpc(`explain machine.mdp ${options}`)).status).toBe(2);
    },
  );
});
