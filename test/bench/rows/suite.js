// Well-known problems as an ordinary user would write them, in ../suite, each beside a program that
// was written for that one problem. To add one, add its model, its baseline and a line here.
import { measure } from "../measure.js";

/** The model, its parameters, and the baseline with its arguments. */
const PROBLEMS = [
  ["age-harvest", "ages=5 n=11", "age-harvest.c 5 11"],
  ["car-rental", "scale=10", "arrays.py car_rental 10"],
  ["consensus", "n=6", "paths.c consensus 6"],
  ["gathering", "n=100", "paths.c gathering 100"],
  ["gridworld", "n=1000", "paths.c gridworld 1000"],
  ["life", "rows=4 columns=4", "network.c life 4 4"],
  ["lost-sales", "lead=5", "arrays.py lost_sales 5"],
  ["metapopulation", "n=100", "arrays.py metapopulation 100"],
  ["perishable", "life=5", "perishable.c 5"],
  ["racetrack", "n=120", "paths.c racetrack 120"],
  ["rbc", "n=17820", "rbc.c 17820"],
  ["sis", "n=16", "network.c sis 16"],
  ["sysadmin", "n=20", "network.c sysadmin 20"],
  ["tandem", "n=300", "arrays.py tandem 300"],
];

/** Those without a baseline of their own: the known value, and the most that they may take of `stocks.c`. */
const AGAINST_STOCKS = [
  ["bus-engine", "", -1315.425, 0.3],
  ["salamander", "ponds=8", 200.095276, 3],
  ["stands", "", 4150.10957, 0.3],
  ["ten-sites", "", 2, 0.2],
  ["two-products", "life=3 mean_a=7 mean_b=3 most_a=20 most_b=4", 4.8293, 15],
  ["zeroconf", "probes=8 flush=false", 4.801413635e-8, 5],
];

const TARGET = { each: 4, mean: 0.7 };
/** Baselines stop at a tolerance too, and published values are rounded. */
const AGREE_WITHIN = { baseline: 5e-6, published: 1e-4 };
/** A baseline's time counts with this many starts of Node, so that the quickest do not measure only that. */
const STARTS = 10;

const emptyNode = { label: "node -e 0", runs: STARTS, node: ["-e", "0"] };
const stocksInC = { label: "stocks.c", runs: 1, c: ["baselines/stocks.c"] };

const measured = new Map();
function once(program) {
  if (!measured.has(program)) measured.set(program, measure([program]).get(program));
  return measured.get(program);
}

function solving(name, parameters) {
  const settings = parameters.split(" ").flatMap((setting) => (setting ? ["--set", setting] : []));
  return { label: "mdpc", runs: 1, mdpc: ["solve", `suite/${name}.mdp`, ...settings] };
}

function baselineOf(label) {
  const [file, ...args] = label.split(" ");
  const language = file.endsWith(".py") ? "python" : "c";
  const program = { [language]: [`baselines/${file}`, ...args], needs: ["numpy", "scipy"] };
  return { label, runs: 1, inWords: true, ...program };
}

function compare({ own, baseline, known, limit }) {
  const other = once(baseline);
  if (other.missing) return { verdict: "skipped", text: other.missing };
  const { seconds, bytes, value } = once(own);
  const expected = known ?? other.value;
  const within = known === undefined ? AGREE_WITHIN.baseline : AGREE_WITHIN.published;
  if (!(Math.abs(value / expected - 1) <= within))
    return { verdict: "WRONG", text: `the value is ${value}, not ${expected}` };
  const ratio = seconds / (other.seconds + STARTS * once(emptyNode).seconds);
  const figures = `${seconds.toFixed(2)} s, ${Math.round(bytes / 1e6)} MB: ${ratio.toFixed(2)}`;
  return {
    ratio,
    verdict: ratio <= limit ? "met" : "MISSED",
    text: `${figures} × the time of ${baseline.label} (target: at most ${limit})`,
  };
}

const problems = PROBLEMS.map(([name, parameters, baseline]) => ({
  name,
  own: solving(name, parameters),
  baseline: baselineOf(baseline),
  limit: TARGET.each,
}));
const others = AGAINST_STOCKS.map(([name, parameters, known, limit]) => ({
  name,
  own: solving(name, parameters),
  baseline: stocksInC,
  known,
  limit,
}));

function geometricMean() {
  const ratios = problems.map((problem) => compare(problem).ratio);
  if (ratios.includes(undefined)) return { verdict: "skipped", text: "some rows have no ratio" };
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  return {
    verdict: mean <= TARGET.mean ? "met" : "MISSED",
    text: `${mean.toFixed(2)}, the geometric mean of ${ratios.length} ratios (target: at most ${TARGET.mean})`,
  };
}

export const rows = [
  ...[...problems, ...others].map((problem) => ({
    name: `suite-${problem.name}`,
    run: () => [compare(problem)],
  })),
  { name: "suite-mean", run: () => [geometricMean()] },
];
