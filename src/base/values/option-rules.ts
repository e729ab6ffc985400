/** What each numeric option must be; the command line holds to the same rules. */
export const OPTION_RULES = {
  tolerance: {
    rule: "a number between 0 and 1, such as 1e-6",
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
  runs: {
    rule: "a whole number from 1 to 1e9",
    holds: (x: number) => Number.isInteger(x) && x >= 1 && x <= 1e9,
  },
  steps: {
    rule: "a whole number from 1 to 1e9",
    holds: (x: number) => Number.isInteger(x) && x >= 1 && x <= 1e9,
  },
  seed: {
    rule: "a whole number from 0 to 4294967295",
    holds: (x: number) => Number.isInteger(x) && x >= 0 && x < 2 ** 32,
  },
};
