// What the factored engine does to save work on large models, against explicit rows and closed forms.
import { expect, test } from "vitest";
import { machine } from "../../src/host/machine.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { layOut } from "../../src/runtime/engines/factored/layout.js";
import { structuresUsed } from "../../src/runtime/engines/factored/structures.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { isSurelyUnichain } from "../../src/runtime/mdp/unichain.js";
import { CHEAP_SWEEP } from "../../src/runtime/solvers/iterate.js";
import { openEngine, solveUnconstrained } from "../../src/runtime/solving/solve.js";
import { standardModels } from "../model/support.js";
import { expectNear } from "../support/assertions.js";
import { seeds, showing } from "../support/random-models.js";
import { range, Writer } from "../support/random-terms.js";
import { compiledWith, expectSameOutcome, outcomeOf } from "../support/with-and-without.js";

const SITES = 6;
const STATES = [0, 1].map((k) =>
  Object.fromEntries(range(SITES).map((m) => [`up[${m}]`, (m + k) % 3 > 0])),
);

// In the second two decisions meet in each factor, and in the last every factor tells them all apart.
const CHANCES = [
  "if fix == m then 1 else own[m]",
  "if fix == m or fix == mod(m + 2, 6) then 0.9 else own[m]",
  "if fix == m then 1 else own[m] * (1 - 0.1 * (fix < 0))",
  "if fix == m then 1 else own[m] * (0.9 + 0.01 * fix)",
];

test.each(seeds(8))(
  "decisions that share partial sums keep their values, seed %i",
  async (seed) => {
    const { pick, int } = new Writer(seed);
    const source = `
    set M = 0..${SITES - 1}
    state up[M] in bool
    action fix in -6..${SITES - 1}
    ${pick(["", "require fix < 0 or not up[max(fix, 0)]"])}
    let own[m in M] = 0.05 + 0.0${int(1, 9)} * m * up[m] + 0.4 * up[mod(m - 1, ${SITES})]${pick(["", " + 0.01 * time"]).repeat(seed % 2)}
    next up[m in M] ~ bernoulli(${CHANCES[(seed >> 1) & 3]})
    reward r = sum((1 + m / 7) * up[m] for m in M) - 0.${int(1, 9)} * (fix >= 0) + fix / 100
    maximize total r, ${seed % 2 ? "horizon 4" : "discount 0.8"}
    start up[M] = true`;
    await showing({ source }, seed, async () => {
      const model = await compiledWith(source, {});
      const [found, wanted] = [
        await outcomeOf(model, { engine: "factored" }),
        await outcomeOf(model, { engine: "sparse" }),
      ];
      expectSameOutcome(found, wanted, STATES);
      const meanOn = async (engine) =>
        (await model.evaluate({ engine })).policies[0].byStep[3].rewards.r.mean;
      expectNear(await meanOn("factored"), await meanOn("sparse"), 1e-9);
      const used = structuresUsed(new Program(model.definition));
      expect(used.includes("shared partial sums")).toBe(seed < 4);
    });
  },
);

// In the third every policy is periodic, and in the last the gain differs between states.
test.each([
  ["total r, discount 0.9", "next extra ~ choice(0..1)"],
  ["average r", "next extra ~ choice(0..1)"],
  ["average r", "next extra = 1 - extra"],
  ["average r", "next extra = extra"],
])("sweeps under one policy leave `%s` with `%s` as it is", async (objective, move) => {
  const model = await compiledWith(
    `state stock in 0..24
    state due in 0..9
    state extra in 0..1
    action order in 0..9
    random demand ~ poisson(3 + extra)
    next stock = min(max(stock - demand, 0) + due, 24)
    next due = order
    ${move}
    reward r = 5 * min(stock, demand) - 0.31 * stock - 1.07 * order
    maximize ${objective}
    start stock = 0, due = 0, extra = 0`,
    {},
  );
  expect(model.definition.plan.sweepCost).toBeGreaterThan(CHEAP_SWEEP);
  const states = [{ stock: 3, due: 2, extra: 1 }];
  expectSameOutcome(
    await outcomeOf(model, { engine: "factored" }),
    await outcomeOf(model, { engine: "sparse" }),
    states,
  );
});

test.each([
  ["next x = clamp(x + a + luck, 0, 9)\nnext y = x", true],
  ["next x = clamp(x + a + luck, 0, 9)\nnext y ~ binomial(size: y, prob: 0.5)", true],
  ["next x = clamp(x + a + luck, 0, 9)\nnext y = y", false],
  ["next x = clamp(x + a + luck, 0, 9)\nnext y = a", false],
  ["next x = if x == 9 and a == 1 then 9 else clamp(x + luck - 1, 0, 8)\nnext y = x", false],
])("chance alone leads to one state under `%s`: %s", async (moves, isProved) => {
  const { definition } = await compiledWith(
    `state x in 0..9\nstate y in 0..9\naction a in 0..1\nrandom luck ~ choice(-2..1)\n${moves}\nreward r = x\nmaximize average r`,
    {},
  );
  expect(isSurelyUnichain(new Program(definition), Infinity)).toBe(isProved);
});

test("a sweep that skips the rows which its policy never reads gives what the whole sweep did", async () => {
  const compiled = await compiledWith(
    `state n[1..2] in 0..29
    state rain in 0..2
    action take[1..2] in 0..3
    require take[1] + take[2] < 6
    stop when n[1] + n[2] == 0
    next n[k in 1..2] ~ binomial(size: 29, prob: (n[k] + rain + k) / (36 + 6 * take[k]))
    next rain ~ choice(0..2)
    reward r = sqrt(n[1] * take[1] + n[2] * take[2])
    maximize total r, discount 0.9
    start n[1..2] = 12, rain = 1`,
    {},
  );
  const program = new Program(compiled.definition);
  expect(layOut(program).blocks[0].marks).toBeDefined();
  const engine = await openEngine(program, machine, { engine: "factored" }, new ProgressMonitor());
  const [[values, whole, followed], choices] = [engine.vectors(3), engine.choices()];
  values.forEach((_, state) => (values[state] = 40 * Math.sin(state / 50)));
  engine.bellman(values, whole, choices, 0);
  expect(new Set(choices).size).toBeGreaterThan(4);
  // The rows that the whole sweep left behind are replaced, so that a missed one would show.
  engine.bellman(followed.fill(7), engine.vectors(1)[0]);
  engine.under(choices).bellman(values, followed);
  const misses = whole.map((value, state) => Math.abs(value - followed[state]));
  engine.close();
  expect(Math.max(...misses)).toBeLessThan(1e-12);
});

test("on a fine grid, the decisions of the points around a state lose next to nothing", async () => {
  const { definition } = await compiledWith(
    standardModels["mallard-stocks"]
      .replace("step = 1", "step = 0.5")
      .replace('"mallard-biology.mdp"', '"std:mallard-biology"'),
    {},
  );
  const program = new Program(definition);
  const solution = await solveUnconstrained(program, machine, {}, new ProgressMonitor());
  const losses = range(300).map((k) => {
    const x = program.point();
    x.set([2 + ((k * 0.618) % 11), 2 + ((k * 1.414) % 11), 1 + ((k * 0.27) % 7), 3.3]);
    const options = solution.options(x.slice());
    const decided = solution.decide(x);
    return Math.max(...options.map(({ q }) => q)) - options.find((o) => o.decision === decided).q;
  });
  expect(Math.max(...losses)).toBeLessThan(1e-3);
});

// The last times are sound, and are audited first.
test.each([
  ["a `require`", "require time < 2 or x + step <= 9", ""],
  ["a stop", "", "stop when x == 9 and time >= 2"],
  ["a reward", "require x + step <= 9", "reward extra = 0"],
])("a fault that %s lets through only at early times is found", async (kind, guard, more) => {
  const model = await compiledWith(
    `state x in 0..9
    action step in 0..1
    ${guard}
    ${more}
    next x = x + step
    reward r = ${kind === "a reward" ? "log(x + time)" : "x"}
    maximize total r, horizon 5
    start x = 0`,
    {},
  );
  const fault = await outcomeOf(model, { engine: "sparse" });
  expect(fault).toBeTypeOf("string");
  expect(await outcomeOf(model, { engine: "factored" })).toBe(fault);
});
