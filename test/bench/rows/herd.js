// The sow tutorial's two commands on a large simulated export, and the duck model with survey error.
import { herdText, OPTIONS, TRUTH } from "../../records/simulated-herd.js";
import { measure } from "../measure.js";

const TARGET = 3;
const stocksInC = { label: "stocks.c", runs: 3, c: ["baselines/stocks.c"] };
const data = ["--data", { name: "herd.csv", text: () => herdText(100_000) }];
const command = (...mdpc) => ({ label: mdpc[0], runs: 1, mdpc });

function* run() {
  const options = OPTIONS.split(" ");
  const estimate = ["--estimate", Object.keys(TRUTH).join()];
  const fit = command("fit", "std:herd-records", ...data, ...options, ...estimate);
  const present = [
    "--column",
    "stage=Status",
    "--last",
    "Event date >= 2024-06-09 and Status != Lost",
  ];
  // The last option names a column that only `fit` reads.
  const rank = command("rank", "std:sow-herd", ...data, ...options.slice(0, -2), ...present);
  const results = measure([fit, rank, stocksInC]);
  const [fitting, ranking, yardstick] = [fit, rank, stocksInC].map((one) => results.get(one));
  yield {
    text: `fit ${fitting.seconds.toPrecision(3)} s, rank ${ranking.seconds.toPrecision(3)} s`,
  };
  if (yardstick.missing) return yield { verdict: "skipped", text: yardstick.missing };
  const ratio = (fitting.seconds + ranking.seconds) / yardstick.seconds;
  yield {
    verdict: ratio <= TARGET ? "met" : "MISSED",
    text: `${ratio.toPrecision(3)} × the time of stocks.c (target: at most ${TARGET})`,
  };
}

export const rows = [
  { name: "herd-records", run },
  {
    name: "duck-survey",
    program: command("solve", "std:duck-survey"),
    targets: [{ against: stocksInC, timeAtMost: TARGET }],
  },
];
