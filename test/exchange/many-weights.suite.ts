// The point-based solver on more hidden states than its exact linear program is for.
import fc from "fast-check";
import { expect, test } from "vitest";
import { mixtureOf } from "../../src/runtime/beliefs/hull.js";
import { exactShelving } from "../../src/runtime/beliefs/shelf.js";
import { imported } from "./support.js";

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const normalised = (weights) => weights.map((weight) => weight / sum(weights));

test.each([3, 20])(
  "a mixture makes up a belief of %i weights, and beats each point alone",
  (size) => {
    const belief = fc
      .array(fc.constantFrom(0, 1e-9, 1, 1, 2, 3, 5, 8), { minLength: size, maxLength: size })
      .map((weights) => Float64Array.from(normalised(weights.with(0, weights[0] + 1))));
    const point = fc.record({ belief, dip: fc.integer({ min: -100, max: -1 }) });
    const property = fc.property(
      belief,
      fc.array(point, { maxLength: 40, size: "max" }),
      (whole, points) => {
        const meter = { work: 0 };
        const shelf = exactShelving(size, meter).shelf();
        for (const own of points) shelf.add(own.belief);
        const dips = Float64Array.from(points, (own) => own.dip);
        const hull = { shelf, dips, beliefAt: (column) => points[column].belief };
        const { columns, corners, ...mixture } = mixtureOf(whole, hull, [], 1e-12, Infinity, meter);
        const shares = columns.map((column, k) => [points[column], mixture.shares[k]]);
        const misses = whole.map((weight, k) =>
          Math.abs(corners[k] + sum(shares.map(([own, share]) => share * own.belief[k])) - weight),
        );
        expect(Math.max(...misses)).toBeLessThan(1e-14);
        expect(Math.min(...corners, ...shares.map(([, share]) => share))).toBeGreaterThanOrEqual(0);
        const alone = points.map(
          (own) =>
            own.dip * Math.min(...own.belief.map((part, k) => (part > 0 ? whole[k] / part : 1))),
        );
        // A point with room for less than a millionth of itself is passed over.
        expect(sum(shares.map(([own, share]) => share * own.dip))).toBeLessThan(
          Math.min(0, ...alone) + 1e-4,
        );
      },
    );
    fc.assert(property, { seed: 8, numRuns: 100 });
  },
);

test("the bounds enclose the value of the whole tree", async () => {
  const [size, discount, depth] = [14, 0.05, 6];
  const numbers = fc.sample(fc.integer({ min: 1, max: 9 }), {
    seed: 8,
    numRuns: 1000,
    unbiased: true,
  });
  const table = (width) =>
    [0, 1].map(() =>
      Array.from({ length: size }, () => normalised(numbers.splice(0, width).map((x) => x ** 6))),
    );
  const [moves, sights, rewards] = [table(size), table(2), table(2)];
  const lines = [0, 1].map(
    (a) => `T: ${a} ${moves[a].flat().join(" ")} O: ${a} ${sights[a].flat().join(" ")}
      ${rewards[a].map(([reward], s) => `R: ${a} : ${s} : * : * ${reward}`).join(" ")}`,
  );
  const tree = (weights, left) => {
    const worths = [0, 1].map((a) => {
      const now = sum(weights.map((weight, s) => weight * rewards[a][s][0]));
      if (left === 1) return now;
      const after = weights.map((_, to) =>
        weights.reduce((all, weight, s) => all + weight * moves[a][s][to], 0),
      );
      const seeing = (o) => after.map((weight, to) => weight * sights[a][to][o]);
      return now + discount * (tree(seeing(0), left - 1) + tree(seeing(1), left - 1));
    });
    return Math.max(...worths);
  };
  const value = tree(new Array(size).fill(1 / size), depth);
  const text = `discount: ${discount} states: ${size} actions: 2 observations: 2 ${lines.join(" ")}`;
  const { lower, upper, converged } = await (await imported(text)).solve();
  expect(converged).toBe(true);
  expect(upper).toBeGreaterThanOrEqual(value);
  expect(lower).toBeLessThanOrEqual(value + discount ** depth / (1 - discount));
});
