// Explicit rows from the generated kernel, held against those from JavaScript.
import { describe, expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { buildRows, buildRowsNow } from "../../src/runtime/engines/rows/build.js";
import { kernelFor } from "../../src/runtime/engines/rows/kernel.js";
import { RowStore } from "../../src/runtime/engines/row-store.js";
import { guessSparse, sampleSparse } from "../../src/runtime/engines/size.js";
import { SparseEngine } from "../../src/runtime/engines/sparse.js";
import { settingsFrom } from "../../src/runtime/library/model.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { Entries } from "../../src/runtime/mdp/row.js";
import { StateSpace } from "../../src/runtime/mdp/state-space.js";
import { CROSSINGS, crossedModel } from "../support/crossed-models.js";
import { planned } from "../support/models.js";
import { CRITERIA, randomModel, seeds, showing } from "../support/random-models.js";

const monitor = new ProgressMonitor();

async function spaceOf({ source, params }, keepOpen = false) {
  const settings = settingsFrom(params);
  const overrides = keepOpen ? { keepOpen, thorough: true } : { settings, thorough: true };
  const { definition } = await compileSource({ path: "model.mdp", text: source }, files, overrides);
  return StateSpace.of(new Program(definition, keepOpen ? settings : []), monitor);
}

/** All that rows say, whichever of them are shared and however their entries are ordered. */
function numbersOf({ pairStart, decision, row, rows, stops, reward, duration, divisor, limited }) {
  const entries = Array.from(row).flatMap((own) =>
    Array.from(rows.next.subarray(rows.start[own], rows.start[own + 1]), (next, k) => [
      next,
      rows.probability[rows.start[own] + k],
    ])
      .sort(([a], [b]) => a - b)
      .flat(),
  );
  const arrays = [pairStart, decision, stops.states, stops.values, reward, duration, divisor];
  return [...[...arrays, ...limited].flatMap((array) => [...(array ?? [])]), ...entries];
}

/** Says whether the model has a kernel. One that gives up on a sound model would only hide behind JavaScript. */
async function expectSameRows(description, keepOpen) {
  const space = await spaceOf(description, keepOpen);
  const { discount, horizon } = space.program;
  const kernel = await kernelFor(space, discount);
  if (!kernel) return false;
  const time = Number.isFinite(horizon) ? horizon - 1 : 0;
  const wanted = { time, discount, expected: guessSparse(space) };
  const run = kernel.run.bind(kernel);
  const ends = [];
  kernel.run = (...args) => ends[ends.push(run(...args)) - 1];
  const generated = numbersOf(await buildRows(space, wanted, machine, 1, monitor));
  const plain = numbersOf(buildRowsNow(space, wanted, machine.memory));
  expect(new Set(ends)).toEqual(new Set([true]));
  expect(generated.length).toBe(plain.length);
  expect(generated.findIndex((x, k) => !(Math.abs(x - plain[k]) < 1e-12))).toBe(-1);
  return true;
}

async function expectMostHaveKernels(descriptions) {
  let count = 0;
  for (const [seed, description] of descriptions.entries())
    count += await showing(description, seed, () => expectSameRows(description, seed % 2 === 1));
  expect(count).toBeGreaterThan(descriptions.length / 3);
}

describe("a kernel builds the same rows as JavaScript", () => {
  test("for random models", () =>
    expectMostHaveKernels(seeds(60).map((seed) => randomModel(seed, CRITERIA[(seed >> 1) % 4]))));

  test("with stages, durations, ratios, `states where` and constraints", () => {
    const seen = CROSSINGS.filter((all) => !/passive|active|hidden/.test(all.join()));
    return expectMostHaveKernels(
      seeds(50).map((seed) => crossedModel(seed, seen[seed % seen.length])),
    );
  });

  test.each([
    "floor(n / 3 - a) + ceil(0.1 * n * a) + round(n / 2 - 4.5)",
    "mod(n - 7, a + 1) + mod(n - 3.5, 2) + mod(n, -3) + abs(a - n) - abs(0.5 - n)",
    "(0.1 * n == 0.3) + 2 * (0.1 * n < 0.3) + 4 * (0.3 <= 0.1 * n) + (n in {2, 5, 7})",
    "sqrt(n) + exp(-n * a) + n ^ 1.5 + (n - 4) ^ 3 + logistic(0.1 * n - a) + min(n / 7, 0.5, a)",
    "if n > 0 then log(n) + 1 / n else (if a > 5 then 1 / 0 else 2)",
    "price[mod(n, 3) + 1] * match a {0: 1, 1: u, 2: 3}",
    "(n + 3e9) * (a + 1e3) - (n + 3e9 > 3e9 + 4)",
  ])("with `%s`", async (formula) => {
    const source = `
      param price[1..3] = [4, 1.5, 9]
      state n in 0..9
      state level in grid {0, 0.5, 2, 7}
      action a in 0..2
      random u ~ if n > 4 then categorical {0: n / 20, 1: a / 4, 3: rest} else bernoulli(0.1 * a)
      next n = mod(n + u, 10)
      next level = 0.7 * level + u - a / 3
      reward r = ${formula}
      maximize total r, discount 0.9`;
    expect(await expectSameRows({ source })).toBe(true);
  });

  test("where it loops over many decisions that share rows", async () => {
    const source = `
      state level in 0..90
      action release in 0..90
      require release <= level
      random rain ~ categorical {0: 0.2, 1: 0.5, 4: 0.3}
      next level = min(level - release + rain, 90)
      reward r = release ^ 0.8
      maximize total r, discount 0.9`;
    expect(await expectSameRows({ source })).toBe(true);
  });
});

test.each([
  ["next n = n + a\nreward r = 1", "outside-set"],
  ["next n = n\nreward r = 1 / (n - 3)", "infinite-value"],
  ["next n ~ bernoulli(n / 4)\nreward r = 1", "undefined-value"],
  ["param p[0..3] = 1\nnext n = n\nreward r = p[n]", "undefined-value"],
  ["next n = n\nrequire a > n\nreward r = 1", "dead-end"],
  ["next n = n\nrequire sqrt(n - 1) >= 0\nreward r = 1", "undefined-value"],
  ["next n = n\nstop when sqrt(3 - n) > 9\nreward r = 1", "undefined-value"],
  ["next n = n\nstop when n == 0\nreward r = 1\nterminal r = log(n)", "infinite-value"],
  ["next n = min(n + a, 5)\nstates where n != 3\nreward r = 1", "no-such-state"],
  ["next n = n\nduration = 4.5 - n\nreward r = 1", "bad-value"],
])("a kernel hides no fault in `%s`", async (lines, code) => {
  const source = `state n in 0..5\naction a in 0..1\n${lines}\nmaximize total r, discount 0.9`;
  const [generated, plain] = await Promise.all(
    [true, false].map(async (thorough) =>
      (await planned(source, { thorough })).solve({ engine: "sparse" }).catch((thrown) => thrown),
    ),
  );
  expect(generated.diagnostics[0].code).toBe(code);
  expect(generated.message).toBe(plain.message);
});

test.each([
  ["a kernel", "categorical {0: 0.2, 1: 0.5, 4: 0.3}"],
  ["JavaScript", "binomial(size: 1 + mod(n, 3), prob: 0.3)"],
])("rows from %s are the same on 1 and 3 threads", async (_, distribution) => {
  const space = await spaceOf({
    source: `
      state n in 0..30000
      action a in 0..2
      require a <= n
      random u ~ ${distribution}
      next n = min(n - a + u, 30000)
      reward r = a / (1 + n)
      maximize total r, discount 0.9`,
  });
  const wanted = { time: 0, discount: 0.9, expected: sampleSparse(space, 0) };
  const alone = await buildRows(space, wanted, machine, 1, monitor);
  const shared = await buildRows(space, wanted, machine, 3, monitor);
  for (const key of ["pairStart", "decision", "row", "reward"])
    expect(shared[key].every((x, k) => x === alone[key][k])).toBe(true);
  for (const key of ["start", "next", "probability"])
    expect(shared.rows[key].every((x, k) => x === alone.rows[key][k])).toBe(true);
});

test.each([
  ["its own rows", 30000, 2],
  ["shared rows", 900, 900],
])("kernels sweep pairs with %s to the same numbers as JavaScript", async (_, top, most) => {
  const space = await spaceOf({
    source: `
      state n in 0..${top}
      action a in 0..${most}
      require a <= n
      random u ~ categorical {0: 0.2, 1: 0.5, 4: 0.3}
      next n = min(n - a + u, ${top})
      stop when n == 7
      reward r = min(a, 1)
      maximize total r, discount 0.9`,
  });
  const engine = await SparseEngine.create(space, 0, sampleSparse(space, 0), machine, 3, monitor);
  const { sparse } = engine;
  expect(sparse.sweeper.suits(sparse)).toBe(true);
  const values = new Float64Array(space.size).map((_, n) => (n % 50 < 25 ? 1 : Math.sin(n)));
  const results = () => {
    const [best, chosen, mean] = engine.vectors(3);
    const choices = engine.choices();
    engine.bellman(values, best);
    engine.bellman(values, chosen, choices, 1e-9);
    engine.applyPolicy(choices, values, mean);
    const codes = engine.codesOf(choices, values, 1e-9);
    expect(new Set(codes.map((code) => code & 1)).size).toBe(2);
    return [best, chosen, mean, choices, codes].join();
  };
  // Threads start once enough work has been done.
  for (let k = 0; k < 200; k++) engine.bellman(values, values.slice());
  const byKernels = results();
  engine.close();
  engine.sparse = { ...sparse, sweeper: undefined };
  expect(byKernels === results()).toBe(true);
});

test("rows that come again only after very many others are kept at most twice", () => {
  const [store, entries, count] = [new RowStore(), new Entries(2e5), 1e5];
  for (let k = 0; k < 4 * count; k++) {
    entries.clear();
    entries.put(k % count, 1);
    const row = store.add(entries);
    if (store.next[store.start[row]] !== k % count) expect.fail(`row ${k} leads elsewhere`);
  }
  expect(store.count).toBeLessThanOrEqual(2 * count);
});

test("long rows that differ are not judged by short ones that are shared", async () => {
  const text = `state x in 0..1199
    action stay in bool
    random drawn ~ choice(0..1199)
    random leaves ~ bernoulli(0.1)
    next x = if not stay then 0 else if leaves then drawn else x
    reward r = x
    maximize total r, discount 0.9`;
  const { definition } = await compileSource({ path: "model.mdp", text }, files, {});
  const program = new Program(definition);
  const { entries } = sampleSparse(new StateSpace(program, { order: program.states }), 0);
  expect(entries / 1200 ** 2).toBeGreaterThan(0.5);
  expect(entries / 1200 ** 2).toBeLessThan(2);
});
