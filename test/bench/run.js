// Runs the rows in rows/ that the arguments name, in whole or in part, or all; docs/benchmarks.md has the method.
// A row is either as in rows/solving.js, or has a `run` of its own that yields `{ verdict, text }`.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { measure } from "./measure.js";
const rows = [];
for (const file of readdirSync(new URL("rows", import.meta.url)).sort())
  rows.push(...(await import(`./rows/${file}`)).rows);

const rough = (number) => Number(number.toPrecision(3)).toLocaleString("en");
const megabytes = ({ bytes }) => bytes / 1e6;
const perState = ({ seconds, states }) => seconds / states;

/** For each kind of target: the figure that it limits, on which side, and the figure's unit. */
const KINDS = {
  timeAtMost: {
    figure: (own, other) => own.seconds / other.seconds,
    side: "at most",
    unit: "× the time of",
  },
  fasterAtLeast: {
    figure: (own, other) => other.seconds / own.seconds,
    side: "at least",
    unit: "× faster than",
  },
  growthAtMost: {
    figure: (own, other) => perState(own) / perState(other),
    side: "at most",
    unit: "× the time for each state of",
  },
  memoryAtMost: {
    figure: (own, other) => own.bytes / other.bytes,
    side: "at most",
    unit: "× the memory of",
  },
  megabytesUnder: { figure: megabytes, side: "under", unit: "MB" },
};
const SIDES = {
  "at most": (figure, limit) => figure <= limit,
  "at least": (figure, limit) => figure >= limit,
  under: (figure, limit) => figure < limit,
};

function describe({ label, runs }, result) {
  const { missing, seconds, bytes, states, value } = result;
  if (missing) return `${label.padEnd(10)} skipped: ${missing}`;
  const parts = [
    `${rough(seconds)} s (${runs === 1 ? "one run" : `median of ${runs}`})`,
    bytes && `${rough(megabytes(result))} MB`,
    states && `${states.toLocaleString("en")} states`,
    typeof value === "number" && `value ${value.toPrecision(9)}`,
  ];
  return `${label.padEnd(10)} ${parts.filter(Boolean).join(", ")}`;
}

function judge(target, own, other) {
  const kind = Object.keys(KINDS).find((name) => name in target);
  const { figure, side, unit } = KINDS[kind];
  const units = target.against ? `${unit} ${target.against.label}` : unit;
  if (own.missing || other?.missing)
    return { verdict: "skipped", text: `${side} ${target[kind]} ${units}` };
  const agrees = () =>
    Math.abs(own.value - other.value) <= target.agreeWithin * Math.abs(other.value);
  if (target.agreeWithin && !agrees())
    return { verdict: "WRONG", text: `the value differs from that of ${target.against.label}` };
  const found = figure(own, other);
  const agreement = target.agreeWithin ? "; values agree" : "";
  return {
    verdict: SIDES[side](found, target[kind]) ? "met" : "MISSED",
    text: `${rough(found)} ${units} (target: ${side} ${target[kind]})${agreement}`,
  };
}

const filters = process.argv.slice(2);
const matches = ({ name }, filter) =>
  rows.some((row) => row.name === filter)
    ? name === filter
    : name.toLowerCase().includes(filter.toLowerCase());
const stray = filters.find((filter) => !rows.some((row) => matches(row, filter)));
if (stray !== undefined) {
  console.error(`No row matches ${stray}. The rows: ${rows.map(({ name }) => name).join(", ")}.`);
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}`);
const measured = new Map();
function* compared(row) {
  const programs = [row.program, ...row.targets.flatMap(({ against }) => against ?? [])];
  for (const entry of measure(programs.filter((program) => !measured.has(program))))
    measured.set(...entry);
  const results = new Map(programs.map((program) => [program, measured.get(program)]));
  for (const [program, result] of results) yield { text: describe(program, result) };
  for (const target of row.targets)
    yield judge(target, results.get(row.program), results.get(target.against));
}

for (const row of rows) {
  if (filters.length > 0 && !filters.some((filter) => matches(row, filter))) continue;
  console.log(`\n${row.name}`);
  try {
    for await (const { verdict, text } of row.run?.() ?? compared(row)) {
      console.log(`  ${verdict ? verdict.padEnd(11) : ""}${text}`);
      if (verdict === "WRONG") process.exitCode = 1;
    }
  } catch (thrown) {
    console.error(`  ${thrown.message}`);
    process.exitCode = 1;
  }
}
