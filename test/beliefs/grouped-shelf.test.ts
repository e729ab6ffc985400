import fc from "fast-check";
import { expect, test } from "vitest";
import { dot } from "../../src/base/math/vector.js";
import { GroupedShelf } from "../../src/runtime/beliefs/grouped-shelf.js";
import { exactShelving } from "../../src/runtime/beliefs/shelf.js";

test.each([5, 1500])("grouping %i vectors finds the best of them all", (count) => {
  const vector = fc.array(fc.integer({ min: -50, max: 50 }), { minLength: 4, maxLength: 4 });
  const vectors = fc
    .sample(vector, { seed: 3, numRuns: count })
    .map((own) => new Float64Array(own));
  const shelf = new GroupedShelf(exactShelving(4, { work: 0 }));
  for (const own of vectors) shelf.add(own);
  for (const own of fc.sample(vector, { seed: 4, numRuns: 100 })) {
    const weights = Float64Array.from(own, (weight) => Math.max(0, weight));
    const most = Math.max(...vectors.map((other) => dot(other, weights)));
    expect(dot(vectors[shelf.best(weights)], weights) - most).toBeCloseTo(0, 12);
  }
});
