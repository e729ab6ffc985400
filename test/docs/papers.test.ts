// The gallery's index is what is tested: each model must give the value that stands in its row.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { solve } from "../../src/index.js";

const FOLDER = "examples/papers";
const rows = [
  ...readFileSync(`${FOLDER}/README.md`, "utf8").matchAll(
    /^\| \[.*?\]\((.*?)\).*\| ([\d.]+) +\|(.*)\|$/gm,
  ),
];

test("the index lists every model", () => {
  const models = readdirSync(FOLDER).filter((name) => name.endsWith(".mdp"));
  expect(rows.map(([, name]) => name).sort()).toEqual(models);
});

test.each(rows.map((row) => row.slice(1)))("%s has the value %s", async (name, wanted, source) => {
  const at = name === "devils.mdp" ? [{ "theory:1": 0.34, "theory:2": 0.34 }] : undefined;
  const result = await solve(`${FOLDER}/${name}`, { at, threads: 1 });
  expect(result.converged).toBe(true);
  // MDPSolve's grids of beliefs have an error of their own.
  const digits = /beliefs|weights/.test(source) ? 3 : 5;
  expect((at ? result.at[0] : result).value / Number(wanted)).toBeCloseTo(1, digits - 0.3);
});
