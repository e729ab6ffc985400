// Random small models, against the optimum by brute force over all histories.
import { expect, test } from "vitest";
import { Streams } from "../../src/runtime/context/random.js";
import { modelOf } from "../model/support.js";
import { expectEnclosed } from "../support/assertions.js";
import { seeds, showing } from "../support/random-models.js";

const range = (count) => Array.from({ length: count }, (_, k) => k);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const normal = (y, mean, sd) =>
  Math.exp(-(((y - mean) / sd) ** 2) / 2) / (sd * Math.sqrt(2 * Math.PI));

/** A hidden state `h`, an unknown `u`, a visible state `v` that tells of both, and an observation. */
function randomModel(seed, reading) {
  const uniform = new Streams(seed + 1).stream(0);
  const upTo = (most) => 1 + Math.floor(most * uniform());
  const table = ([size, ...rest], make) =>
    range(size).map(() => (rest.length ? table(rest, make) : make()));
  const row = (size) => () => {
    const weights = range(size).map((k) => (k > 0 && uniform() < 0.25 ? 0 : 0.05 + uniform() ** 2));
    return weights.map((weight) => weight / sum(weights));
  };
  const [H, U, A] = [1 + upTo(2), upTo(2), 1 + upTo(2)];
  const V = reading === "discrete" ? upTo(2) : 1;
  const tables = {
    move: table([A, U, H], row(H)),
    shift: table([V, U, H], row(V)),
    sign: table([A, H], row(2)),
    centre: table([A, H], () => 3 * uniform()),
    spread: table([U, H], () => 0.4 + uniform()),
    // A guess that suits the hidden state pays, so that what is seen matters.
    pay: range(A).map((a) => table([V, U], () => range(H).map((h) => uniform() + 2 * (h === a)))),
  };
  const [first, prior] = [row(H)(), range(U).map(() => 1 / U)];
  const observation = {
    discrete: "categorical {j: sign[a, next h, j] for j in Sign}",
    normal: "normal(mean: centre[a, next h], sd: spread[u, next h])",
    uniform: "uniform(min: centre[a, next h], max: centre[a, next h] + 2 * spread[u, next h])",
  }[reading];
  const indices = {
    move: "A, U, H, H",
    shift: "V, U, H, V",
    sign: "A, H, Sign",
    centre: "A, H",
    spread: "U, H",
    pay: "A, V, U, H",
  };
  const source = `${Object.entries({ H, U, A, V, Sign: 2 })
    .map(([name, size]) => `set ${name} = 0..${size - 1}`)
    .join("\n")}
${Object.entries(tables)
  .map(([name, values]) => `param ${name}[${indices[name]}] = ${JSON.stringify(values)}`)
  .join("\n")}
param first[H] = ${JSON.stringify(first)}
unknown u ~ choice(U)
hidden state h in H
state v in V
action a in A
next h ~ categorical {j: move[a, u, h, j] for j in H}
next v ~ categorical {j: shift[v, u, h, j] for j in V}
observe y ~ ${observation}
reward r = pay[a, v, u, h]
start v = 0, h ~ categorical {j: first[j] for j in H}`;

  const cases = range(U).flatMap((u) => range(H).map((h) => ({ u, h })));
  const { move, shift, sign, centre, spread, pay } = tables;
  /** What can be read, each with its likelihood by case. The densities of uniform readings change only at their ends. */
  const readingsAfter = (a) => {
    if (reading === "discrete") return range(2).map((y) => cases.map(({ h }) => sign[a][h][y]));
    if (reading === "normal")
      return range(4000).map((k) =>
        cases.map(({ u, h }) => 0.006 * normal(0.006 * k - 10.5, centre[a][h], spread[u][h])),
      );
    const spans = cases.map(({ u, h }) => [centre[a][h], centre[a][h] + 2 * spread[u][h]]);
    const ends = spans.flat().sort((x, y) => x - y);
    return ends
      .slice(1)
      .map((to, k) =>
        spans.map(([low, high]) =>
          low <= ends[k] && to <= high ? (to - ends[k]) / (high - low) : 0,
        ),
      );
  };
  const readings = range(A).map(readingsAfter);
  const best = (weights, v, steps, discount) =>
    Math.max(
      ...range(A).map((a) => {
        let value = sum(cases.map(({ u, h }, k) => weights[k] * pay[a][v][u][h]));
        for (let w = 0; w < V && steps > 1; w++) {
          const moved = cases.map((to) =>
            sum(
              cases.map(
                ({ u, h }, k) =>
                  (u === to.u) * weights[k] * shift[v][u][h][w] * move[a][u][h][to.h],
              ),
            ),
          );
          for (const likelihoods of readings[a]) {
            const after = moved.map((weight, k) => weight * likelihoods[k]);
            if (sum(after) > 0) value += discount * best(after, w, steps - 1, discount);
          }
        }
        return value;
      }),
    );
  const weights = cases.map(({ u, h }) => prior[u] * first[h]);
  return { source, optimum: (steps, discount) => best(weights, 0, steps, discount) };
}

async function solve({ source }, objective, options) {
  return (await modelOf(source, { objective })).solve({ threads: 1, ...options });
}

// The sum over normal readings has kinks, which leave it this far from the integral.
test.each([
  ["discrete", 4, 1e-6, 1e-12],
  ["uniform", 3, 1e-4, 1e-8],
  ["normal", 2, 1e-4, 1e-6],
])(
  "with %s readings, the bounds hold the optimum over %i steps",
  async (reading, steps, tolerance, error) => {
    for (const seed of seeds(6)) {
      const model = randomModel(seed, reading);
      await showing(model, seed, async () => {
        const optimum = model.optimum(steps, 0.9);
        for (const own of [0.05, tolerance]) {
          const solution = await solve(model, `maximize total r, discount 0.9, horizon ${steps}`, {
            tolerance: own,
          });
          expect(solution.converged).toBe(true);
          expectEnclosed(solution, optimum, "the value", error);
        }
      });
    }
  },
);

test("without a horizon, the bounds agree with the first steps and with each other", async () => {
  for (const seed of seeds(4)) {
    const model = randomModel(seed, "discrete");
    await showing(model, seed, async () => {
      // No step pays less than 0 or more than 3.
      const first = model.optimum(4, 0.15);
      const short = await solve(model, "maximize total r, discount 0.15", { tolerance: 1e-5 });
      expect(short.upper).toBeGreaterThanOrEqual(first);
      expect(short.lower).toBeLessThanOrEqual(first + (3 * 0.15 ** 4) / 0.85);
      const [rough, fine] = await Promise.all(
        [0.05, 2e-3].map((tolerance) =>
          solve(model, "maximize total r, discount 0.9", { tolerance }),
        ),
      );
      expect(rough.upper).toBeGreaterThanOrEqual(fine.lower);
      expect(rough.lower).toBeLessThanOrEqual(fine.upper);
    });
  }
});
