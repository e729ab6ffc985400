import { expect, test } from "vitest";
import { faultOf, modelOf, solved } from "./support.js";

const counts = (condition) => `param size = 6
  param weight[1..4] = [2, -1, 0.5, 3]
  state n[1..4] in -2..8
  next n[i in 1..4] = n[i]
  states where ${condition}`;

const sum = (numbers) => numbers.reduce((a, b) => a + b);
const combinations = Array.from({ length: 11 ** 4 }, (_, k) =>
  [3, 2, 1, 0].map((power) => (Math.floor(k / 11 ** power) % 11) - 2),
);

test.each([
  ["sum(n[i] for i in 1..4) == size", (n) => sum(n) === 6],
  ["sum(weight[i] * n[i] for i in 1..4) <= 0", ([a, b, c, d]) => 2 * a - b + c / 2 + 3 * d <= 0],
  ["n[1] < n[2] <= n[3] and n[4] != n[1]", ([a, b, c, d]) => a < b && b <= c && d !== a],
  ["count(n[i] == 0 for i in 1..4) >= 3", (n) => n.filter((x) => x === 0).length >= 3],
  [
    "n[1] * n[4] == -4 or -n[2] > max(n[3], 1)",
    ([a, b, c, d]) => a * d === -4 || -b > Math.max(c, 1),
  ],
  ["not abs(n[1] - n[3]) > 1", ([a, , c]) => Math.abs(a - c) <= 1],
  ["(if n[4] > 0 then n[1] else -n[2]) == 2", ([a, b, , d]) => (d > 0 ? a : -b) === 2],
  ["n[1] > 0 and n[2] / n[1] == 2", ([a, b]) => a > 0 && b === 2 * a],
])("passing over boxes loses no state where %s", async (condition, holds) => {
  const { states, stateAt } = (await modelOf(counts(condition))).transitions();
  const listed = Array.from({ length: states }, (_, k) => Object.values(stateAt(k)).join());
  expect(listed).toEqual(combinations.filter(holds).map(String));
});

test("passing over boxes hides no undefined value", async () => {
  const fault = await faultOf(counts("sqrt(n[4] + n[1] + 3) + n[1] > 7"));
  expect(fault.code).toBe("undefined-value");
});

test("counts that add up are listed, however many combinations their sets have", async () => {
  const solution = await solved(`state n[1..8] in 0..20
    states where sum(n[i] for i in 1..8) == 5
    next n[1] = n[8]
    next n[i in 2..8] = n[i - 1]
    reward r = n[1]
    start n[1] = 5, n[2..8] = 0
    maximize total r, discount 0.5`);
  expect(solution).toMatchObject({ states: 792, value: expect.closeTo(5 / (1 - 0.5 ** 8), 4) });
});
