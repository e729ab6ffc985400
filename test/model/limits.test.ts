import { expect, test } from "vitest";
import { faultsOf, folder, LIMITS, rewarding, valueOf } from "./support.js";

const lines = (count, line) => Array.from({ length: count }, (_, k) => line(k)).join("\n");

test.each([
  ["variables", `random w[1..${LIMITS.variables + 1}] ~ bernoulli(0.5)`],
  ["members", `let s = sum(i for i in 0..${LIMITS.members})`],
  ["parameter elements", "param p[1..100000, 1..100000] = 0"],
  ["elements of a let", "let p[1..1000000, 1..1000000] = one"],
  ["computed elements", "param p[i in 1..3000, j in 1..3000] = i * j"],
  ["operations", "let s = sum(sin(one + i) * cos(one - i) for i in 1..900000)"],
  ["steps", "let s = sum(0 for i in 1..100000 for j in 1..100000)"],
  ["nodes", `random w ~ normal(mean: 0, sd: 1) nodes ${LIMITS.nodes + 1}`],
  ["quantiles", `random w ~ normal(mean: 0, sd: 1) quantiles ${LIMITS.quantiles + 1}`],
])("too many %s are refused, with the limit and the place", async (_, declarations) => {
  const [first] = await faultsOf(rewarding("1", declarations));
  expect(first).toMatchObject({
    code: expect.stringMatching(/limit|bad-value/),
    line: expect.any(Number),
  });
});

test("a chain of functions longer than the limit on nesting does not overflow the stack", async () => {
  const length = 2 * LIMITS.depth;
  const chain = lines(length, (k) => `let f${k}(v) = 1 + f${k + 1}(v)`);
  expect(await valueOf("f0(one)", `${chain}\nlet f${length}(v) = v`)).toBe(length + 1);
});

test("a parameter's set may be very fine, or is refused on its line", async () => {
  const faults = await faultsOf("param k = 2 within 0..3 by 1e-300");
  expect(faults.filter(({ line }) => line !== 1)).toEqual([]);
});

test("too many imports are refused", async () => {
  const chain = Array.from({ length: LIMITS.imports + 1 }, (_, k) => [
    `${k}.mdp`,
    `import "${k + 1}.mdp"`,
  ]);
  const faults = await faultsOf('import "0.mdp"', { files: Object.fromEntries(chain) });
  expect(faults).toMatchObject([{ code: "limit" }]);
});

test.each([
  ["many states", "state big[1..40] in 0..9\nnext big[i in 1..40] = big[i]"],
  ["one huge set", "state big in 0..1e12\nnext big = big"],
  ["many actions", "action big[1..60] in bool"],
  [
    "states where",
    "state big[1..20] in 0..9\nnext big[i in 1..20] = big[i]\nstates where big[1] < 9",
  ],
  [
    "too many that exist",
    "state big[1..12] in 0..9\nnext big[i in 1..12] = big[i]\nstates where big[1] < 9",
  ],
  [
    "too many to try",
    "state big[1..12] in 0..9\nnext big[i in 1..12] = big[i]\nstates where sin(sum(big[i] for i in 1..12)) == 0",
  ],
])("a model with %s is refused, naming what makes it large", async (_, declarations) => {
  const { json } = folder({
    "m.mdp": `${declarations}\nreward r = 1\nmaximize total r, discount 0.9`,
  });
  expect(await json("solve m.mdp")).toMatchObject({
    status: 1,
    diagnostics: [{ code: "too-large", message: expect.stringContaining("big") }],
  });
});

test("too many joint outcomes are blamed on the draws, not on the states", async () => {
  const sum = "sin(sum(w[i] * sqrt(i) for i in 1..60))";
  const { json } = folder({ "m.mdp": rewarding(sum, "random w[1..60] ~ bernoulli(0.5)") });
  expect((await json("solve m.mdp")).diagnostics).toMatchObject([
    { code: "too-large", line: 2, message: expect.stringContaining("the reward `result`") },
  ]);
});
