import { mkdirSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { folder, root, rowsOf } from "../model/support.js";
import { expectEnclosed, expectNear } from "../support/assertions.js";
import {
  bandit,
  expectAgrees,
  outbreak,
  outbreakPrior,
  outbreakTree,
  pest,
  tellingStart,
} from "./support.js";

const coin = bandit("unknown p ~ choice({0.2, 0.8})", "horizon 2");
const here = folder({
  "pest.mdp": pest,
  "outbreak.mdp": outbreak(),
  "short.mdp": outbreak("passive", 1),
  "start.mdp": tellingStart("passive"),
  "coin.mdp": coin,
  "wins.csv": "won,arm\nfalse,risky\ntrue,risky\ntrue,\n",
  "idle.mdp": `param first = 0.5\nparam level = 1\nunknown spare ~ bernoulli(0.5)
    ${coin.replace("won = false", "won ~ bernoulli(first)")}
    policy bold { arm = if level > 0 then risky else safe }`,
  // Each is guessed twice, and the first is shown after the first guess.
  "guess.mdp": `unknown a ~ bernoulli(0.7)
    unknown b ~ bernoulli(0.4)
    state shown in bool
    action say_a in bool
    action say_b in bool
    next shown = a
    reward mistakes = (say_a != a) + 2 * (say_b != b)
    minimize total mistakes, horizon 2
    start shown = false`,
});

test("the Sumatran tiger is managed for 10 years, surveyed for 2, and then given up", async () => {
  const { stdout } = await here.mdpc("solve std:sumatran-tiger");
  expect(stdout).toMatch(/1\. manage for 10 steps, then go to 2; but if seen = true, start/);
  expect(stdout).toMatch(/2\. survey for 2 steps, then go to 3; but if seen = true, go to 1/);
  expect(stdout).toMatch(/3\. surrender/);
});

describe.concurrent("voi", () => {
  test.each([
    ["active", 0.3, "solved"],
    ["passive --points 11", 0.3, "belief grid"],
    ["none --points 11", 0.6, "belief grid"],
    ["passive --runs 40", 0.3, "simulated"],
    ["none --runs 40", 0.6, "simulated"],
  ])("under learning %s is the mistakes that it saves", async (learning, a, method) => {
    const found = await here.json(`voi guess.mdp --learning ${learning}`);
    expect(found.method).toBe(method);
    expectNear(found.value, a + 1.6, 1e-4);
    expectNear(found.perfect, a + 1.6, 1e-4);
    expectNear(found.partial.a, a, 1e-4);
    expectNear(found.partial.b, 1.6, 1e-4);
  });

  test("with a hidden state is that of the whole tree", async () => {
    const told = (answerOf) =>
      [0, 1, 2, 3].reduce(
        (sum, answer) => sum + outbreakTree(outbreakPrior((c) => answerOf(c) === answer)),
        0,
      );
    const { perfect, partial } = await here.json("voi outbreak.mdp");
    expectNear(perfect, told(() => 0) - told(({ v, r }) => 2 * v + r), 1e-4);
    expectNear(partial.virulent, told(() => 0) - told(({ v }) => v), 1e-4);
    expectNear(partial.resistant, told(() => 0) - told(({ r }) => r), 1e-4);
  });

  test("by simulation keeps the tie between a hidden state and the unknowns", async () => {
    const { value, se } = await here.json("voi short.mdp --at losses=0 --runs 600");
    expectAgrees({ mean: value, se: se.value }, outbreakTree(outbreakPrior(), 1));
  });

  test("by simulation leaves the manager what the start shows", async () => {
    const { perfect, se } = await here.json("voi start.mdp --runs 500");
    expectAgrees({ mean: perfect, se: se.perfect }, 0.2);
  });

  test("says when it rests on a grid", async () => {
    expect((await here.mdpc("voi coin.mdp --points 5")).stdout).toContain("in steps of 0.25");
  });
});

describe.concurrent("--truth", () => {
  test.each([
    // One try, and another if it won.
    [0.8, 0.8 + 0.8 * 0.8 + 0.2 * 0.55],
    [0.2, 0.2 + 0.2 * 0.2 + 0.8 * 0.55],
  ])("shows what each learner earns when p is %f", async (p, earned) => {
    const learners = "--policy active --policy passive --policy none";
    const { policies, diagnostics } = await here.json(
      `simulate coin.mdp --truth p=${p} --runs 200 ${learners}`,
    );
    expect(diagnostics).toEqual([]);
    [earned, 1.1, 1.1].forEach((value, k) => expectAgrees(policies[k].rewards.r, value));
  });

  test.each([
    ["level=0 --policy bold", ["level=0"]],
    ["spare=true --truth p=0.8", ["spare=true"]],
    ["first=0.9", []],
    ["first=0.9 --at won=true", ["first=0.9"]],
  ])("%s warns of %j", async (options, idle) => {
    const { diagnostics } = await here.json(`simulate idle.mdp --runs 2 --truth ${options}`);
    expect(diagnostics.map(({ message }) => /(\S+)` has no effect/.exec(message)[1])).toEqual(idle);
  });
});

describe.concurrent("beliefs in the other commands", () => {
  test("--data sets the weights for solve and voi", async () => {
    const high = 16 / 17;
    // The records use up two steps.
    const longer = ["--objective", "maximize total r, horizon 4"];
    const [{ at }, voi] = await Promise.all(
      ["solve", "voi"].map((command) =>
        here.json(`${command} coin.mdp --data wins.csv`, ...longer),
      ),
    );
    expectNear(at[0].beliefs.p["0.8"], high, 1e-12);
    // After a loss the weight is still 0.8, so the risky arm is kept.
    expectEnclosed(at[0], 2 * (0.2 + 0.6 * high));
    expectNear(voi.perfect, 2 * (1 - high) * 0.35, 1e-5);
  });

  test.each(["active", "passive"])("--out lists each weight under %s learning", async (mode) => {
    await here.json(`solve coin.mdp --learning ${mode} --points 3 --out ${mode}.csv`);
    const rows = rowsOf(here.read(`${mode}.csv`)).filter(
      ({ time, won }) => time === "0" && won === "false",
    );
    expect(rows.map((row) => [row["p:0.8"], row.arm])).toEqual([
      ["0", "safe"],
      ["0.5", mode === "active" ? "risky" : "safe"],
      ["1", "risky"],
    ]);
    expectNear(+rows[0].value, 1.1, 1e-6);
    expectNear(+rows[2].value, 1.6, 1e-6);
  });

  test("solve says that a grid of beliefs reads a continuous observation by ranges", async () => {
    here.write("read.mdp", `${coin}\nobserve y ~ normal(mean: p, sd: 1)`);
    expect((await here.mdpc("solve read.mdp --points 5")).stdout).toContain("`y` only by ranges");
  });

  test("evaluate says when the unknowns are drawn afresh", async () => {
    expect((await here.mdpc("evaluate short.mdp --points 5")).stdout).toContain("afresh");
    expect((await here.mdpc("evaluate coin.mdp")).stdout).not.toContain("afresh");
  });

  test("a compiled module solves and simulates as the command does", async () => {
    mkdirSync(here.path("node_modules"));
    symlinkSync(root, here.path("node_modules/mdpc"), "junction");
    await here.mdpc("compile outbreak.mdp -o outbreak.mjs");
    const program = `import model from "./outbreak.mjs";
      const options = { runs: 50, truth: { virulent: true }, policy: "passive" };
      console.log(JSON.stringify([await model.solve(), await model.simulate(options)]));`;
    const { stdout } = await here.node("--input-type=module", "-e", program);
    const [solution, simulation] = JSON.parse(stdout);
    expectEnclosed(solution, outbreakTree(outbreakPrior()));
    const { policies } = await here.json(
      "simulate outbreak.mdp --runs 50 --truth virulent=true --policy passive",
    );
    expectNear(simulation.policies[0].rewards.cost.mean, policies[0].rewards.cost.mean, 1e-9);
  });
});

describe.concurrent("errors name the line and the way out", () => {
  const squared = `${coin}\nrandom w ~ normal(mean: 0, sd: 1)\nobserve y = (p + w)^2`;
  const many = bandit("unknown p ~ beta(shape1: 2, shape2: 2) nodes 9");
  test.each([
    ["no-likelihood", squared, 9, "`a + b * w`"],
    ["learning", coin.replace("total r, horizon 2", "average r"), 6, "`learning passive`"],
    ["too-large", `${many}\nlearning active, points 101`, 8, "coarser grid"],
  ])("%s", async (code, source, line, advice) => {
    here.write(`${code}.mdp`, source);
    const { status, stderr } = await here.mdpc(`solve ${code}.mdp`);
    expect(status).toBe(1);
    expect(stderr).toMatch(new RegExp(`${code}.mdp:${line}:\\d+: error\\[${code}\\]`));
    expect(stderr).toContain(advice);
  });

  test("voi has nothing to inform once the records reach the horizon", async () => {
    expect((await here.mdpc("voi coin.mdp --data wins.csv")).stderr).toMatch(/has ended.*`--at`/);
  });

  test("evaluate cannot hold weights fixed that the start sets", async () => {
    expect((await here.mdpc("evaluate start.mdp")).stderr).toMatch(
      /error\[usage\].*`mdpc simulate`/,
    );
  });
});
