// Models with `within`, against the yardstick. rows/solving.js describes a row.
const stocksInC = { label: "stocks.c", runs: 3, c: ["baselines/stocks.c"] };

const row = (name, timeAtMost, ...args) => ({
  name: `continuous: ${name}`,
  program: { label: "mdpc", runs: 5, mdpc: ["solve", ...args] },
  targets: [{ against: stocksInC, timeAtMost }],
});

export const rows = [
  row("harvest", 0.2, "../../examples/5-harvest.mdp"),
  row("growth", 0.2, "growth.mdp"),
  row("growth to 1e-5", 0.5, "growth.mdp", "--accuracy", "1e-5"),
  row("regulator", 2, "regulator.mdp"),
];
