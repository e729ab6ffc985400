import { expect, test } from "vitest";
import { finiteGrids } from "../../src/compiler/finite.js";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";

test.each([
  ["n / (k + n)", true],
  ["n * w", true],
  ["table[a] * n", true],
  ["if k > 0 then n else 1 / n", true],
  ["1 / n", false],
  ["log(n - k)", false],
  ["1 / table[a]", false],
  ["n / (w - w)", false],
  ["if sqrt(n - 1) > 0 then 1 else 2", false],
  ["if k < 0 then n else 1 / n", false],
  ["(n - 1) ^ 0.5", false],
  ["sqrt(n - 1) ^ 2", false],
])("`next n = %s` is proved finite: %s", async (next, isProved) => {
  const text = `
    param k = 2
    set A = 1..2
    param table[A] = [0, 3]
    state n in grid 0..4
    action a in A
    random w ~ lognormal(meanlog: 0, sdlog: 1) nodes 3
    next n = ${next}
    reward r = n
    maximize total r, discount 0.9`;
  const { model } = await compileSource({ path: "m.mdp", text }, files, { keepOpen: true });
  expect(finiteGrids(model)).toEqual(isProved ? [0] : []);
});
