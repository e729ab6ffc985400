import { expect, test } from "vitest";
import { solve } from "../../src/index.js";
import { PROBLEMS } from "./problems.js";

const ACCURACY = 1e-3;

/** The model's start as `at` takes it, where that is one state. */
function startOf(text) {
  const [, line] = /start (.*)/.exec(text);
  const parts = line.split(", ").map((part) => part.split(" = "));
  return Object.fromEntries(
    parts.map(([name, value]) => (value ? [name, value] : ["stage", name])),
  );
}

test.each(Object.entries(PROBLEMS))("%s", async (_, [text, truth, action]) => {
  const at = action && startOf(text);
  const result = await solve({ text }, { at, asDiscretised: true });
  expect(result).toMatchObject({ converged: true, method: "collocation", lower: NaN, upper: NaN });
  expect(result.error).toBeLessThanOrEqual(ACCURACY * Math.abs(truth));
  expect(Math.abs(result.value - truth)).toBeLessThanOrEqual(2 * result.error);
  for (const [name, best] of Object.entries(action ?? {}))
    expect(Math.abs(result.at[0].action[name] - best)).toBeLessThanOrEqual(2e-3 * Math.abs(best));
});

test("a finer accuracy is met, and one that cannot be is said to be missed", async () => {
  const [text, truth] = PROBLEMS["Brock and Mirman's growth"];
  const fine = await solve({ text }, { accuracy: 1e-7, asDiscretised: true });
  expect(Math.abs(fine.value / truth - 1)).toBeLessThan(1e-7);

  const slow = `state x within 0..1
    next x ~ uniform(min: 0, max: 1)
    stop when x > 0.99999
    reward r = 1
    maximize total r
    start x = 0`;
  const short = await solve({ text: slow }, { asDiscretised: true });
  expect(Math.abs(short.value - 1e5)).toBeLessThanOrEqual(2 * short.error);
  expect(short.converged).toBe(short.error <= ACCURACY * short.value);
});
