import { expect, test } from "vitest";
import { expectNear } from "../support/assertions.js";
import { ENGINES, model } from "../support/models.js";

const standard = (name, options = {}) => model(`import "std:${name}"`, options);

test.each(ENGINES)("fire burns only at abundance 6, from 7 years (%s)", async (engine) => {
  const solution = await (await standard("fire")).solve({ engine });
  const burning = [];
  for (let abundance = 0; abundance <= 6; abundance++) {
    for (let years = 0; years <= 12; years++)
      if (solution.at({ abundance, years }).action.treatment === "burn")
        burning.push([abundance, years]);
  }
  expect(burning).toEqual([7, 8, 9, 10, 11, 12].map((years) => [6, years]));
  expectNear(solution.value, 20.8238508627, 1e-8);
  expectNear(solution.at({ abundance: 6, years: 7 }).choices[0].loss, 0.0007718005, 1e-8);
});

test("fire's rotation earns less than the optimum", async () => {
  const { policies } = await (await standard("fire")).evaluate({ policy: "rotation" });
  expectNear(policies[0].rewards.extant.mean, 19.7108237767, 1e-8);
});

// The US Fish and Wildlife Service's policy for 2012: a row for each 4.5 to 8 million ducks by 0.25,
// a column for each 1.5 to 6 million ponds by 0.5.
const REGULATIONS = ["closed", "restrictive", "moderate", "liberal"];
const AGENCY = [
  "CCCCCCCCCC",
  ...Array(6).fill("RRRRRRRRRR"),
  "RRRRRRRRRM",
  "RRRRRRRMMM",
  "RRRRRMMMLL",
  "RRRMMMLLLL",
  "RRMMLLLLLL",
  "RMLLLLLLLL",
  "MLLLLLLLLL",
  "LLLLLLLLLL",
];

test.each(ENGINES)("mallard agrees with 146 of the agency's 150 cells (%s)", async (engine) => {
  const solution = await (await standard("mallard")).solve({ engine });
  const gaps = AGENCY.flatMap((row, i) =>
    [...row].map((letter, j) => {
      const { regulation } = solution.at({ ducks: 4.5 + i / 4, ponds: 1.5 + j / 2 }).action;
      return Math.abs(REGULATIONS.indexOf(regulation) - "CRML".indexOf(letter));
    }),
  );
  expect(gaps.filter((gap) => gap === 0)).toHaveLength(146);
  expect(gaps.filter((gap) => gap === 1)).toHaveLength(4);
  expectNear(solution.value, 0.87078498, 2e-6);
});

test.each([
  ["fire-patches", {}, 20.8708735984, 1e-8],
  ["anderson", {}, 107.559228, 3e-4],
  ["anderson", { mortality: "compensatory" }, 105.242761, 3e-4],
  ["black-duck", {}, 157.190318, 3e-4],
  ["black-duck", { mortality: "additive", rivalry: "competing" }, 62.29865, 2e-4],
])("%s with %j has its known value", async (name, params, value, tolerance) => {
  const solution = await (await standard(name, { params })).solve();
  expect(solution.converged).toBe(true);
  expectNear(solution.value, value, tolerance);
});
