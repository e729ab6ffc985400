// The benchmark's rows for solving and fitting.
//
// A program has a `label`, the number of timed `runs`, and its arguments under one of `mdpc`,
// `node`, `python` or `c`. Paths are relative to the folder above; inputs.js makes the larger files.
//
// A row has a `name`, the `program` that it measures, and `targets`. A target is one of:
//   { against, timeAtMost }       the program's time, as a multiple of the other's
//   { against, fasterAtLeast }    the other's time, as a multiple of the program's
//   { against, growthAtMost }     the ratio of two mdpc runs' times for each state
//   { against, memoryAtMost }     the program's peak memory, as a multiple of the other's
//   { megabytesUnder }            the program's peak memory
// With `agreeWithin`, both solve the same problem, and their values may differ by that share.

import { finerSow, litters } from "../inputs.js";

const stocks = (...args) => ["solve", "std:mallard-stocks", ...args];

const r4 = { label: "mdpc R4", runs: 3, mdpc: stocks("--set", "step=0.25") };
const r5 = { label: "mdpc R5", runs: 5, mdpc: stocks("--set", "step=0.5") };
const stocksInC = { label: "stocks.c", runs: 3, c: ["baselines/stocks.c"] };
const reservoirInQuantEcon = {
  label: "QuantEcon",
  runs: 1,
  python: ["baselines/reservoir.py", "5000"],
  needs: ["numpy", "scipy", "quantecon"],
};

const againstC = (name, timeAtMost, runs, mdpc, ...others) => ({
  name,
  program: { label: "mdpc", runs, mdpc },
  targets: [{ against: stocksInC, timeAtMost }, ...others],
});
const tenfold = (name, runs, small, large) => {
  const against = { label: "a tenth", runs, mdpc: small };
  return {
    name,
    program: { label: "mdpc", runs, mdpc: large },
    targets: [
      { against, timeAtMost: 12 },
      { against, memoryAtMost: 12 },
    ],
  };
};
const sow = (...args) => ["solve", "std:sow", ...args];
const fit = (sows) => [
  "fit",
  "std:litter-size",
  "--data",
  litters(sows),
  "--by",
  "sow",
  "--time",
  "parity",
  "--estimate",
  "theta1,theta2,theta3,theta4,theta5,sigma,tau,alpha",
];

export const rows = [
  {
    name: "fire",
    program: { label: "mdpc", runs: 21, mdpc: ["solve", "std:fire"] },
    targets: [{ against: { label: "node -e 0", runs: 21, node: ["-e", "0"] }, timeAtMost: 3 }],
  },
  {
    name: "black-duck",
    program: { label: "mdpc", runs: 5, mdpc: ["solve", "std:black-duck"] },
    targets: [{ against: stocksInC, timeAtMost: 1 }],
  },
  {
    name: "reservoir",
    program: { label: "mdpc", runs: 3, mdpc: ["solve", "reservoir.mdp", "--set", "capacity=5000"] },
    targets: [
      // Tolerances are shares of the largest value, and the start's is far smaller.
      { against: reservoirInQuantEcon, fasterAtLeast: 2, agreeWithin: 1e-4 },
      { against: reservoirInQuantEcon, memoryAtMost: 0.25 },
    ],
  },
  {
    name: "R3",
    program: {
      label: "mdpc",
      runs: 5,
      mdpc: stocks("--set", "pond_nodes=1", "--objective", "maximize total utility, discount 0.98"),
    },
    targets: [
      {
        against: {
          label: "QuantEcon",
          runs: 1,
          python: ["baselines/stocks.py", "quantecon", "1", "--pond-nodes", "1"],
          needs: ["numpy", "scipy", "quantecon"],
        },
        fasterAtLeast: 15,
        agreeWithin: 5e-6,
      },
      { megabytesUnder: 300 },
    ],
  },
  {
    name: "R4",
    program: r4,
    targets: [
      { against: stocksInC, timeAtMost: 0.6, agreeWithin: 5e-6 },
      {
        against: {
          label: "NumPy",
          runs: 1,
          python: ["baselines/stocks.py", "numpy", "0.25", "--discount", "1"],
          needs: ["numpy", "scipy"],
        },
        fasterAtLeast: 3,
        agreeWithin: 5e-6,
      },
      { megabytesUnder: 400 },
    ],
  },
  { name: "growth", program: r4, targets: [{ against: r5, growthAtMost: 1.5 }] },
  againstC(
    "active",
    2,
    1,
    [
      "solve",
      "std:mallard",
      "--learning",
      "active",
      "--points",
      "11",
      "--objective",
      "maximize total utility, discount 0.95",
    ],
    { megabytesUnder: 600 },
  ),
  againstC("passive", 0.5, 1, ["simulate", "std:mallard", "--runs", "100", "--steps", "200"]),
  againstC("voi", 2, 1, ["voi", "std:mallard"]),
  againstC("two-treatments", 1, 1, ["solve", "two-treatments.mdp"]),
  againstC("tiger-sumatran", 0.25, 3, ["solve", "std:sumatran-tiger"]),
  againstC("tiger-doors", 0.25, 3, ["solve", "tiger-doors.mdp"]),
  againstC("sow-discounted", 0.2, 5, sow()),
  againstC("sow-average", 0.2, 5, sow("--objective", "maximize average profit")),
  againstC("sow-ratio", 0.2, 5, sow("--objective", "maximize average profit per piglets")),
  againstC("fit", 0.5, 1, fit(1500)),
  tenfold("tenfold-states", 1, sow(), ["solve", finerSow]),
  tenfold("tenfold-records", 1, fit(1500), fit(15000)),
];
