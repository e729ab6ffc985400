// The benchmark's rows for programs in TypeScript, Python and R. See solving.js for the form.

/** The fire model has 91 states, so this horizon gives its policy a million rows. */
const HORIZON = 11_000;

const LANGUAGES = {
  TypeScript: { words: [process.execPath, "clients/calls.js"] },
  Python: {
    words: [process.env.PYTHON ?? "python3", "clients/calls.py"],
    trial: ["-c", "import mdpc, gymnasium"],
  },
  R: { words: ["Rscript", "clients/calls.R"], trial: ["-e", "library(mdpc)"] },
};

const solve = { label: "mdpc solve", runs: 11, mdpc: ["solve", "std:fire"] };
const out = {
  label: "--out",
  runs: 3,
  mdpc: [
    ...solve.mdpc,
    "--objective",
    `maximize total extant, discount 0.96, horizon ${HORIZON}`,
    "--out",
    { name: "policy.csv", text: () => "" },
  ],
};
const stocksInC = { label: "stocks.c", runs: 3, c: ["baselines/stocks.c"] };

function row(use, language, count, target) {
  const { words, trial } = LANGUAGES[language];
  const script = { words: [...words, use, String(count)], trial };
  return {
    name: `${use}-from-${language}`,
    program: { label: language, runs: 3, script },
    targets: [target],
  };
}

export const rows = [
  ...Object.keys(LANGUAGES).flatMap((language) => [
    row("solves", language, 100, { against: solve, timeAtMost: 10, agreeWithin: 1e-12 }),
    row("policy", language, HORIZON, { against: out, timeAtMost: 1, agreeWithin: 1e-12 }),
  ]),
  row("steps", "TypeScript", 5_000_000, { against: stocksInC, timeAtMost: 1 }),
  row("steps", "Python", 25_000, { against: stocksInC, timeAtMost: 1 }),
];
