// The other ways of using a large model, each against the solving that it needs.
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { measure, scratch } from "../measure.js";

/** The model with its size, and ten values of a parameter. */
const MODELS = {
  R4: ["std:mallard-stocks --set step=0.25", "goal=7..9.25 by 0.25"],
  life: ["suite/life.mdp --set rows=4 --set columns=4", "noise=0.05..0.14 by 0.01"],
  "lost-sales": ["suite/lost-sales.mdp --set lead=5", "penalty=5..14"],
  rbc: ["suite/rbc.mdp --set n=17820", "beta=0.91..0.955 by 0.005"],
  sis: ["suite/sis.mdp --set n=16", "spread=0.1..0.19 by 0.01"],
  tandem: ["suite/tandem.mdp --set n=300", "holding[1]=0.6..1.5 by 0.1"],
};
const TARGET = { solves: 3, stocks: 0.4 };

const stocksInC = { label: "stocks.c", runs: 1, c: ["baselines/stocks.c"] };
/** It lies within the package, so that it finds `mdpc/runtime`. */
const compiled = new URL("../../../dist/benchmarked.mjs", import.meta.url);

const resultOf = (program) => measure([program]).get(program);
const secondsOf = (...mdpc) => resultOf({ runs: 1, mdpc }).seconds;

function compiledSeconds(model) {
  secondsOf("compile", ...model, "-o", fileURLToPath(compiled));
  const script = `import("${compiled}").then((model) => model.default.solve())`;
  const { seconds } = resultOf({ runs: 1, node: ["-e", script] });
  for (const ending of [".mjs", ".d.mts"]) rmSync(new URL(`benchmarked${ending}`, compiled));
  return seconds;
}

function* run(model, varied) {
  const yardstick = resultOf(stocksInC);
  if (yardstick.missing) return yield { verdict: "skipped", text: yardstick.missing };
  const solving = secondsOf("solve", ...model);
  yield { text: `solve ${solving.toFixed(1)} s` };
  const uses = [
    ...["evaluate", "simulate", "explain"].map((name) => [name, () => secondsOf(name, ...model)]),
    ["report", () => secondsOf("report", ...model, "-o", scratch("report.html"))],
    ["--out", () => secondsOf("solve", ...model, "--out", scratch("policy.csv"))],
    ["sweep", () => secondsOf("sweep", ...model, "--vary", varied), 10],
    ["compiled", () => compiledSeconds(model)],
  ];
  for (const [name, time, solves = 1] of uses) {
    const limit = TARGET.solves * solves * solving + TARGET.stocks * yardstick.seconds;
    const seconds = time();
    yield {
      verdict: seconds <= limit ? "met" : "MISSED",
      text: `${name} ${seconds.toFixed(1)} s (target: at most ${limit.toFixed(1)})`,
    };
  }
}

export const rows = Object.entries(MODELS).map(([name, [model, varied]]) => ({
  name: `wide-${name}`,
  run: () => run(model.split(" "), varied),
}));
