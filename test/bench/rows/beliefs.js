// Hidden states and active learning: the models in ../beliefs against the yardstick, as rows/solving.js
// describes, and the bounds on Hallway.pomdp (Littman, Cassandra and Kaelbling 1995), whose path HALLWAY gives.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const MDPC = fileURLToPath(new URL("../../../dist/bin/mdpc.cjs", import.meta.url));
const [SECONDS, WIDEST] = [30, 0.15];
/** The bounds that SARSOP reached, which ours must overlap and pass from below. */
const KNOWN = { lower: 0.988, upper: 1.209 };

function mdpc(...args) {
  const { stdout } = spawnSync(process.execPath, [MDPC, ...args, "--json"], { encoding: "utf8" });
  const answer = JSON.parse(stdout);
  const fault = answer.diagnostics.find(({ severity }) => severity === "error");
  if (fault) throw new Error(fault.message);
  return answer;
}

function* hallway() {
  const { HALLWAY } = process.env;
  if (!HALLWAY)
    return yield { verdict: "skipped", text: "set HALLWAY to the path of Hallway.pomdp" };
  const folder = mkdtempSync(join(tmpdir(), "mdpc-hallway-"));
  try {
    const model = join(folder, "hallway.mdp");
    mdpc("import", HALLWAY, "-o", model);
    const { lower, upper } = mdpc("solve", model, "--time-limit", `${SECONDS}`, "--threads", "1");
    const isSound = lower <= KNOWN.upper && upper >= KNOWN.lower;
    yield {
      verdict: !isSound
        ? "WRONG"
        : upper - lower <= WIDEST && lower > KNOWN.lower
          ? "met"
          : "MISSED",
      text: `${lower?.toFixed(3)} to ${upper?.toFixed(3)} after ${SECONDS} s on one thread, ${(upper - lower).toFixed(3)} apart (target: above ${KNOWN.lower}, at most ${WIDEST} apart)`,
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const stocksInC = { label: "stocks.c", runs: 3, c: ["baselines/stocks.c"] };

const row = (name, timeAtMost, runs, ...args) => ({
  name: `beliefs: ${name}`,
  program: { label: "mdpc", runs, mdpc: ["solve", `beliefs/${name}.mdp`, ...args] },
  targets: [{ against: stocksInC, timeAtMost }],
});

export const rows = [
  // The bounds then lie inside SARSOP's after 14 s, which are 20.94 and 25.06.
  row("rocks", 2, 3, "--tolerance", "0.165"),
  row("two-views", 0.5, 5),
  row("noisy-counts", 0.5, 5),
  row("lake", 3, 1, "--as-discretised"),
  { name: "beliefs: hallway", run: hallway },
];
