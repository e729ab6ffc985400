import { expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { Kernels } from "../../src/runtime/beliefs/kernel.js";
import { Simplex } from "../../src/runtime/beliefs/simplex.js";
import { Tracking } from "../../src/runtime/beliefs/tracking.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { expectNear } from "../support/assertions.js";
import { bandit, outbreak, pest } from "./support.js";

const stock = `unknown rate ~ categorical {0.1: 0.2, 0.4: 0.5, 0.9: 0.3}
state n in grid 0..10 by 1
action take in 0..1
random w ~ normal(mean: 0, sd: 0.8) nodes 3
next n = (n - take) * (1 + rate) + w
observe young ~ normal(mean: rate * n, sd: 2) nodes 3
reward r = take * n
maximize total r, discount 0.9
start n = 5`;

const MODELS = {
  "a discrete state": pest,
  "a continuous prior": bandit("unknown p ~ beta(shape1: 2, shape2: 3) nodes 4"),
  "unknowns and a hidden state": outbreak(),
  "a grid state and a continuous observation": stock,
};

/** Scattered beliefs, some of which rule a case out. */
function someBeliefs(size) {
  return [1, 2, 3].map((k) => {
    const raw = new Float64Array(size).map((_, j) =>
      k === 3 && j === 1 ? 0 : Math.sin(7 * k + j * j) ** 2,
    );
    return raw.map((weight) => weight / raw.reduce((a, b) => a + b));
  });
}

test.each(Object.entries(MODELS))("the weights are a martingale with %s", async (_, text) => {
  const program = new Program((await compileSource({ path: "m.mdp", text }, files)).definition);
  const { beliefs, states, actions } = program;
  const simplex = new Simplex(beliefs.size, 5);
  const slots = [...states, ...actions];
  const x = program.point();
  let moved = 0;
  // The second folds rare signals into their neighbours, as large grids do, and the third is the upper bound's.
  for (const options of [{}, { rarest: 1e-4 }, { isInformed: true }]) {
    const kernels = new Kernels(program, new Tracking(beliefs), 0, options);
    for (let combination = 0; combination < program.combinations(slots); combination++) {
      program.assign(x, slots, combination);
      for (const belief of someBeliefs(beliefs.size)) {
        const before = beliefs.ofHypotheses(belief);
        const [exact, gridded] = [0, 1].map(() => new Float64Array(beliefs.size));
        kernels.at(x).forEach(belief, (_, after, chance) => {
          moved += chance * Math.abs(beliefs.ofHypotheses(after)[0] / chance - before[0]);
          after.forEach((weight, j) => (exact[j] += weight));
          for (let k = 0, count = simplex.split(after, chance); k < count; k++)
            simplex
              .point(simplex.vertices[k])
              .forEach((weight, j) => (gridded[j] += chance * simplex.shares[k] * weight));
        });
        for (const mean of [exact, gridded])
          beliefs.ofHypotheses(mean).forEach((weight, h) => expectNear(weight, before[h], 1e-9));
      }
    }
  }
  expect(moved).toBeGreaterThan(0.1);
});

test.each([
  [2, 7],
  [3, 4],
  [5, 10],
])("a belief of %i weights is the mean of its grid points, in %i steps", (size, steps) => {
  const simplex = new Simplex(size, steps);
  const points = Array.from({ length: simplex.size }, (_, index) => simplex.point(index));
  expect(new Set(points.map(String)).size).toBe(simplex.size);
  points.forEach((point, index) => expect(simplex.nearest(point)).toBe(index));
  for (const belief of someBeliefs(size)) {
    const shares = simplex.shares.slice(0, simplex.split(belief, 1));
    expect(Math.min(...shares)).toBeGreaterThan(0);
    belief.forEach((weight, j) => {
      const own = Array.from(shares, (_, k) => points[simplex.vertices[k]][j]);
      expectNear(
        own.reduce((sum, value, k) => sum + shares[k] * value, 0),
        weight,
        1e-12,
      );
      for (const value of own) expectNear(value, weight, 2 / steps);
    });
  }
});
