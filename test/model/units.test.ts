import { expect, test } from "vitest";
import { discountingText, inUnit, measuredUnit, timeText } from "../../src/base/values/units.js";
import { format } from "../../src/compiler/syntax/format.js";
import { lintsOf } from "../lint/support.js";
import { folder } from "./support.js";

const HERD = `time in "years"
param price[1..2] "€/cow" = 1500
state cows "cows" in 0..3
action sold "cows" in 0..1
require sold <= cows
let left(n) "cows" = n - sold
next cows = min(left(cows) + 1, 3)
reward income "€" = sold * price[1 + sold]
maximize total income, discount 0.9
start cows = 1
`;

test("units reach the text and the JSON, and change no number and no saved solution", async () => {
  const plain = HERD.replace(/^time.*\n| "[^"]*"/g, "");
  const { json, mdpc } = folder({ "units.mdp": HERD, "plain.mdp": plain });
  const before = await json("solve plain.mdp --save herd.solution");
  const after = await json("solve units.mdp --load herd.solution");
  expect(before.units).toBeUndefined();
  expect(after).toMatchObject({ status: 0, value: before.value, diagnostics: [] });
  expect(after.units).toMatchObject({ time: "years", price: "€/cow", income: "€" });
  const { stdout } = await mdpc("solve", "units.mdp");
  expect(stdout).toContain("Value from the start: €15,000");
  expect(stdout).toMatch(/cows +sold \(cows\) +value \(€\)/);
});

test("the formatter keeps units after their names", async () => {
  expect(await format({ path: "m.mdp", text: HERD.replaceAll(' "', '   "') })).toBe(HERD);
});

test.each([
  ['time in "years"\ntime in "days"', 'Time is already in "years"'],
  ['state x in 0..1\nnext x "kg" = x', "belongs on the `state` line"],
  ['param p "" = 1', "1 to 60 characters"],
  ["time in years", "a unit in double quotes"],
])("%s is refused", async (text, message) => {
  const { diagnostics } = await folder({ "m.mdp": text }).json("check m.mdp");
  expect(diagnostics[0].message).toContain(message);
});

test.each([
  ["5106", "€", "€5,106"],
  ["-2.5 ± 0.31", "€/day", "-€2.50 ± €0.31 a day"],
  ["175.1", "thousand $/year", "$175.1 thousand a year"],
  ["8", "% per year", "8% a year"],
  ["1", "years", "1 year"],
  ["1", "million ducks", "1 million ducks"],
  ["2 to 4", "kg/ha", "2 to 4 kg per ha"],
])("%s in %s reads %s", (numbers, unit, text) => expect(inUnit(numbers, unit)).toBe(text));

test("totals, averages, times and discounts are told in the model's time", () => {
  const units = { time: "years", worth: "$/year", milk: "kg" };
  expect(measuredUnit(units, "worth", "total")).toBe("$");
  expect(measuredUnit(units, "milk", "average")).toBe("kg/year");
  expect(measuredUnit(units, "worth", "average", "milk")).toBe("$/kg");
  expect(timeText({ time: "5 years" }, 3)).toBe("15 years");
  expect(discountingText({ time: "days" }, Math.exp(-0.08 / 365))).toContain("at 8% a year");
  expect(discountingText(units, 1 / 1.05)).toBe("discounted at 5% a year");
  expect(discountingText(undefined, 0.96)).toContain("each step counts 4% less");
});

const FLOCK = `time in "years"
param arrivals "thousand ducks" = 300
param death "/day" = 0.001
param interest "%" = 5
param price "€" = 2
param share = 0.5
state ducks "million ducks" in grid 0..10 by 1
next ducks = ducks
reward bag "million ducks" = share * ducks
`;

test.each([
  ["let y = ducks + arrivals", "factor of 1000"],
  ["let y = ducks + share * arrivals", "factor of 1000"],
  ["let y = ducks + arrivals * 1000", "factor of 1000"],
  ["let y = ducks > arrivals", "factor of 1000"],
  ['let z = arrivals\nlet y "million ducks" = max(z, 0)', "factor of 1000"],
  ['let y "million ducks" = ducks * (1 - death)', "factor of 365"],
  ["random y ~ bernoulli(death)", "factor of 365"],
  ["maximize total bag, discount 1 / (1 + interest)", "factor of 100"],
  ["let y = price + ducks", "different things"],
  ['terminal bag "ducks" = 0', "added up as they are"],
  ["let y = ducks + arrivals / 1000", undefined],
  ["let y = ducks + 0.0005 * arrivals", undefined],
  ['let y "million ducks" = ducks * (1 - death) ^ 365', undefined],
  ['let y "million ducks" = ducks * exp(-365 * death)', undefined],
  ["let y = ducks + share * ducks * (1 - ducks / 10)", undefined],
  ["let y = ducks - 0.01 * ducks * ducks", undefined],
  ['let y "million €" = ducks * price', undefined],
  ["let y(arrivals) = ducks + arrivals", undefined],
  ["maximize total bag, discount 1 / (1 + interest / 100)", undefined],
])("the lint on %s", async (line, message) => {
  const lints = (await lintsOf(FLOCK + line)).filter(({ code }) => code === "units");
  expect(lints.map((own) => own.message)).toEqual(
    message ? [expect.stringContaining(message)] : [],
  );
});
