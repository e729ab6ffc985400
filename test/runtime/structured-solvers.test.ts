// The solvers that use a structure, held against those that use none, on random problems with it and without.
import { describe, expect, test } from "vitest";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { closedClasses, firstChoices } from "../../src/runtime/engines/graph.js";
import { MdpBuilder } from "../../src/runtime/engines/mdp-builder.js";
import { addRow, meanOver } from "../../src/runtime/engines/row-store.js";
import { SparseBackup } from "../../src/runtime/engines/sparse.js";
import { Chain } from "../../src/runtime/solvers/chain.js";
import { iterate } from "../../src/runtime/solvers/iterate.js";
import { EndlessLoop, largestSize } from "../../src/runtime/solvers/solved.js";
import { solveTotalExactly } from "../../src/runtime/solvers/total-exact.js";
import { solveTotalInPlace } from "../../src/runtime/solvers/total-in-place.js";
import { seeds } from "../support/random-models.js";
import { range, Writer } from "../support/random-terms.js";

const monitor = new ProgressMonitor();

/** `describeState` gives a stop's value, or else for each pair its reward and its [state, weight]s. */
function mdpOf(size, describeState) {
  const builder = new MdpBuilder(size);
  for (const state of range(size)) {
    const pairs = describeState(state);
    if (typeof pairs === "number") builder.stop(pairs);
    else
      for (const [reward, moves] of pairs) {
        const total = moves.reduce((sum, [, weight]) => sum + weight, 0);
        for (const [next, weight] of moves) builder.entries.put(next, weight / total);
        builder.pair(reward);
      }
    builder.endState();
  }
  return builder.finish();
}

/** A problem that seems costly is not solved to rounding error, so that its bounds matter. */
const seemingCostly = (backup) => Object.defineProperty(backup, "sweepCost", { value: 1e9 });

const distance = (a, b) => largestSize(a.map((value, k) => value - b[k]));

describe("totals solved in place", () => {
  const REWARDS = {
    costs: (int) => -int(1, 5),
    gains: (int) => int(1, 5),
    chances: () => 0,
    "some free steps": (int) => -int(0, 1),
    "both signs": (int) => int(-6, 1),
  };

  /** Moves are short and mostly down to the stops. Some models are deep enough for a front. */
  function randomTotal(seed, kind) {
    const { int } = new Writer(seed);
    const size = seed % 4 === 0 ? 500 : int(3, 40);
    const back = int(0, 3);
    const near = (state) => Math.min(size - 1, Math.max(0, state + int(-2, back)));
    const isSureToEnd = kind === "gains" && seed % 5 > 0;
    const pair = (state, k) => [
      REWARDS[kind](int),
      [
        ...range(int(1, 2)).map(() => [near(state), int(1, 3)]),
        ...(isSureToEnd || (k === 0 && seed % 7 > 0) ? [[state - int(1, 2), 8]] : []),
      ],
    ];
    return mdpOf(size, (state) =>
      state < 2 ? state * int(1, 3) : range(int(1, 3)).map((k) => pair(state, k)),
    );
  }

  test.each(Object.keys(REWARDS))("hold the exact values within their bounds: %s", async (kind) => {
    let [finite, proved] = [0, 0];
    for (const seed of seeds(40, 40)) {
      const mdp = randomTotal(seed, kind);
      const task = { backup: new SparseBackup(mdp, 1), tolerance: 1e-6, monitor };
      if (seed % 2 === 0) seemingCostly(task.backup);
      const found = await solveTotalInPlace(task);
      const exact = await solveTotalExactly(task).catch((thrown) => {
        if (!(thrown instanceof EndlessLoop)) throw thrown;
      });
      if (!exact) expect(found, `seed ${seed}`).toBeUndefined();
      if (exact?.converged) finite++;
      if (!found) continue;
      proved++;
      const { values, below, above, choices } = found;
      const cut = choices.slice();
      for (const loop of closedClasses(mdp, choices)) for (const state of loop) cut[state] = -1;
      const rewards = Float64Array.from(cut, (pair) => mdp.reward[pair] ?? 0);
      rewards.set(mdp.stops.values);
      const earned = await new Chain(mdp, cut, 1, monitor).solve(rewards);
      const rounding = 1e-13 * largestSize(values);
      const isOutside = (value, state) =>
        earned[state] < value - below - rounding || exact.values[state] > value + above + rounding;
      expect(values.findIndex(isOutside), `seed ${seed}`).toBe(-1);
      expect(below + above).toBeLessThanOrEqual(1e-6 * largestSize(values));
    }
    expect(proved).toBeGreaterThanOrEqual(Math.max(10, 0.8 * finite));
  });

  test("start a discounted problem that is layered, and leave its values as they were", async () => {
    let layered = 0;
    for (const seed of seeds(24)) {
      const mdp = randomTotal(seed, "both signs");
      const algorithms = new Set();
      const solve = (backup) =>
        iterate(
          { backup, tolerance: 1e-6, monitor, algorithms },
          { average: false, patient: true },
        );
      const plain = await solve(new SparseBackup(mdp, 0.999));
      const found = await solve(seemingCostly(new SparseBackup(mdp, 0.999)));
      expect(found.converged).toBe(true);
      expect(distance(found.values, plain.values)).toBeLessThanOrEqual(found.above + plain.above);
      if (algorithms.has("strongly connected components")) layered++;
    }
    expect(layered).toBeGreaterThan(3);
    expect(layered).toBeLessThan(24);
  });

  test.each([
    ["is far from some states", 600, true],
    ["is near to all", 60, false],
  ])("start one that never ends, where the best state %s", async (_, size, isLayered) => {
    for (const seed of seeds(4)) {
      const { int } = new Writer(seed);
      const best = int(0, size - 1);
      const within = (state) => Math.min(size - 1, Math.max(0, state));
      const mdp = mdpOf(size, (state) =>
        [-1, 1].map((step) => [
          state === best ? 50 : -int(1, 3),
          [
            [within(state + step), int(5, 9)],
            [within(state - step), 1],
          ],
        ]),
      );
      const algorithms = new Set();
      const solve = (backup) =>
        iterate(
          { backup, tolerance: 1e-6, monitor, algorithms },
          { average: false, patient: true },
        );
      const plain = await solve(new SparseBackup(mdp, 0.999));
      const found = await solve(seemingCostly(new SparseBackup(mdp, 0.999)));
      expect(found.converged).toBe(true);
      expect(distance(found.values, plain.values)).toBeLessThanOrEqual(found.above + plain.above);
      expect(algorithms.has("strongly connected components")).toBe(isLayered);
    }
  });
});

test("a long queue under an average starts from a policy that drains it", async () => {
  const size = 10_000;
  const [arriving, leaving] = [0.3, (speed) => 0.1 + 0.05 * speed];
  const cost = (jobs, speed) => 0.01 * jobs + speed ** 2;
  const mdp = mdpOf(size, (jobs) =>
    range(6).map((speed) => [
      -cost(jobs, speed),
      [
        [Math.min(size - 1, jobs + 1), arriving],
        [Math.max(0, jobs - 1), leaving(speed)],
        [jobs, 1 - arriving - leaving(speed)],
      ],
    ]),
  );
  const task = { backup: new SparseBackup(mdp, 1), tolerance: 1e-6, monitor };
  const { converged, gains, choices } = await iterate(task, { average: true, patient: true });
  // A birth and death chain has its long run in closed form.
  let [weight, weights, costs] = [1, 0, 0];
  for (const jobs of range(size)) {
    const speed = choices[jobs] - mdp.pairStart[jobs];
    if (jobs > 0) weight *= arriving / leaving(speed);
    weights += weight;
    costs += weight * cost(jobs, speed);
  }
  expect(converged).toBe(true);
  expect(-gains).toBeCloseTo(costs / weights, 4);
});

describe("a policy's equations", () => {
  /** A walk on a square with a random drift, whose first corner is a stop. */
  function walk(seed, side) {
    const { int } = new Writer(seed);
    const weights = [int(10, 12), int(10, 12), int(8, 10), int(8, 10)];
    const within = (k) => Math.min(side - 1, Math.max(0, k));
    const steps = [
      [-1, 0],
      [0, -1],
      [1, 0],
      [0, 1],
    ];
    return mdpOf(side ** 2, (state) => {
      const to = ([x, y]) =>
        within((state % side) + x) + side * within(Math.floor(state / side) + y);
      return state === 0 ? 0 : [[1, steps.map((step, k) => [to(step), weights[k]])]];
    });
  }

  /** States fall into `kinds`, each with one long row. */
  function shocks(seed, kinds) {
    const { int } = new Writer(seed);
    const rows = range(kinds).map(() => [[0, 1], ...range(70).map(() => [int(1, 199), int(1, 9)])]);
    return mdpOf(200, (state) => (state === 0 ? 0 : [[1, rows[state % kinds]]]));
  }

  test.each([
    ["a slow walk", (seed) => walk(seed, 60), ["multilevel aggregation"]],
    ["a small walk", (seed) => walk(seed, 10), []],
    ["few rows", (seed) => shocks(seed, 7), ["shared rows"]],
    ["many rows", (seed) => shocks(seed, 150), []],
  ])("are solved both ways round for %s", async (_, make, algorithms) => {
    for (const seed of seeds(3)) {
      const mdp = make(seed);
      const choices = firstChoices(mdp);
      const discount = seed % 2 === 0 ? 1 : 0.99999;
      const chain = new Chain(mdp, choices, discount, monitor);
      const b = Float64Array.from(choices, (_, state) => 1 + Math.sin(state));
      const [x, visits] = [await chain.solve(b.slice()), await chain.visits(b.slice())];
      const [again, arrivals] = [b.slice(), b.slice()];
      choices.forEach((pair, state) => {
        if (pair < 0) return;
        again[state] += discount * meanOver(mdp.rows, mdp.row[pair], x);
        addRow(mdp.rows, mdp.row[pair], discount * visits[state], arrivals);
      });
      expect(distance(x, again)).toBeLessThan(1e-12 * largestSize(x));
      expect(distance(visits, arrivals)).toBeLessThan(1e-12 * largestSize(visits));
      expect(chain.algorithms).toEqual(algorithms);
      const eliminated = new Chain(mdp, choices, discount, monitor, { precision: 0 });
      expect(distance(x, await eliminated.solve(b.slice()))).toBeLessThan(1e-9 * largestSize(x));
      expect(eliminated.direct).toBe(true);
    }
  });

  test("are eliminated in a hierarchic process with many renewal states", async () => {
    const [width, depth] = [60, 30];
    const mdp = mdpOf(width * depth, (state) => {
      const first = (width * (Math.floor(state / width) + 1)) % (width * depth);
      return [[1, range(width).map((k) => [first + k, 1 + ((state * k) % 61) + state / 1e4])]];
    });
    const chain = new Chain(mdp, firstChoices(mdp), 0.999, monitor, { precision: 0 });
    const values = await chain.solve(new Float64Array(mdp.size).fill(1));
    expect(chain.direct).toBe(true);
    expect(
      distance(
        values,
        values.map(() => 1000),
      ),
    ).toBeLessThan(1e-9);
  });
});
