import { fail } from "../diagnostics/diagnostic.js";
import { option } from "../diagnostics/spelling.js";
import { listed, suggestion } from "../diagnostics/wording.js";
import { DISCOUNT_RULE, HORIZON_RULE, isDiscount, isHorizon } from "./criterion.js";

export const MOST_RULES = 20;

const COUNT = {
  rule: "a whole number from 1 to 1e9",
  holds: (x: number) => Number.isInteger(x) && x >= 1 && x <= 1e9,
};

/** What each numeric option must be; the command line holds to the same rules. */
export const OPTION_RULES = {
  tolerance: {
    rule: "a number between 0 and 1, such as 1e-6",
    holds: (x: number) => x > 0 && x < 1,
  },
  accuracy: {
    rule: "a number between 0 and 1, such as 1e-4",
    holds: (x: number) => x > 0 && x < 1,
  },
  timeLimit: { rule: "a positive number of seconds", holds: (x: number) => x > 0 },
  threads: {
    rule: "a whole number, 1 or more",
    holds: (x: number) => Number.isInteger(x) && x >= 1,
  },
  effort: { rule: "a number from 0.001 to 100", holds: (x: number) => x >= 0.001 && x <= 100 },
  points: {
    rule: "a whole number, 2 or more",
    holds: (x: number) => Number.isInteger(x) && x >= 2,
  },
  runs: COUNT,
  steps: COUNT,
  posterior: COUNT,
  rules: {
    rule: `a whole number from 0 to ${MOST_RULES}`,
    holds: (x: number) => Number.isInteger(x) && x >= 0 && x <= MOST_RULES,
  },
  extraTime: { rule: "a number of seconds, or 0", holds: (x: number) => x >= 0 },
  discount: { rule: DISCOUNT_RULE, holds: isDiscount },
  horizon: { rule: HORIZON_RULE, holds: isHorizon },
  seed: {
    rule: "a whole number from 0 to 4294967295",
    holds: (x: number) => Number.isInteger(x) && x >= 0 && x < 2 ** 32,
  },
};

/** For these, true asks for the usual number. */
const OPTIONAL_NUMBERS = ["posterior", "rules"];

export function requireNumbers(options: object): void {
  for (const [name, { rule, holds }] of Object.entries(OPTION_RULES)) {
    const value = (options as Record<string, unknown>)[name];
    if (value === undefined || (value === true && OPTIONAL_NUMBERS.includes(name))) continue;
    if (typeof value !== "number" || !holds(value))
      fail("usage", `${option(name)} must be ${rule}.`);
  }
}

export function requireChoice(name: string, value: unknown, choices: readonly string[]): void {
  if (value !== undefined && !choices.includes(value as string))
    fail(
      "usage",
      `${option(name)} must be ${listed(choices, "or")}.${suggestion(String(value), choices)}`,
    );
}
