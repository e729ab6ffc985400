// Measures the processor time of each kind of work against the estimate of src/runtime/cost/.
// After a build: node test/bench/rates.js [MODEL.mdp ...]. Without files, it takes the standard models.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as math from "../../dist/base/math/index.js";
import { compileSource } from "../../dist/compiler/pipeline.js";
import { files } from "../../dist/host/files.js";
import { Streams } from "../../dist/runtime/context/random.js";
import { ProgressMonitor } from "../../dist/runtime/context/progress.js";
import { engineCost, solveCost } from "../../dist/runtime/cost/engines.js";
import { SAMPLING_RATES, SECOND } from "../../dist/runtime/cost/rates.js";
import { chooseEngine, startEngine } from "../../dist/runtime/engines/choose.js";
import { sampleSparse } from "../../dist/runtime/engines/size.js";
import { Program } from "../../dist/runtime/mdp/program.js";
import { StateSpace } from "../../dist/runtime/mdp/state-space.js";
import { Chooser } from "../../dist/runtime/policies/found/chooser.js";
import { sampling, Walker } from "../../dist/runtime/policies/found/walker.js";
import { solve } from "../../dist/runtime/constrained/any.js";

/** Shorter work is mostly V8's warming up, and longer work makes the script slow. */
const TIMED = { least: 0.005 * SECOND, most: SECOND };
const FAMILIES = {
  normal: [0, 1],
  lognormal: [0, 1],
  gamma: [2.4, 1],
  beta: [2.4, 3],
  binomial: [20, 0.4],
};
const host = { cores: 1, memory: 2e9, startThread: () => ({ stop() {} }) };
const uniform = new Streams(1).stream(0);
const ratios = {};

function note(work, measured, estimated) {
  (ratios[work] ??= []).push(measured / estimated);
}

function now() {
  const { user, system } = process.cpuUsage();
  return 1000 * (user + system);
}

/** Gives the nanoseconds of one call, after as long again for warming up. */
function timeOf(work, batch) {
  let each;
  for (let pass = 0; pass < 2; pass++) {
    const start = now();
    let calls = 0;
    while (now() - start < 0.04 * SECOND) for (let k = 0; k < batch; k++) work(calls++);
    each = (now() - start) / calls;
  }
  return each;
}

async function measureEngine(space, kind) {
  const { program } = space;
  const cost = engineCost(program, { kind, sparse: sampleSparse(space, 0) });
  const whole = solveCost(program, cost);
  if (whole < TIMED.least || whole > TIMED.most) return;
  const options = { engine: kind, threads: 1 };
  const choice = chooseEngine(space, host, options);
  const start = now();
  const engine = await startEngine(space, choice, 0, host, options, new ProgressMonitor());
  note(`${kind}: starting and building`, now() - start, cost.start + cost.build);
  const [values, out] = engine.vectors(2);
  note(
    `${kind}: a sweep`,
    timeOf(() => engine.bellman(values, out), 1),
    cost.sweep,
  );
  engine.close();
  if (program.plan.beliefs) return;
  const before = now();
  // A forced engine may never reach the tolerance.
  const monitor = new ProgressMonitor({ timeLimit: 8 });
  await solve(program, host, options, monitor);
  if (!monitor.expired) note(`${kind}: a whole solve`, now() - before, cost.start + whole);
}

function measureStep(program) {
  const [walker, chooser, draw] = [new Walker(program), new Chooser(program), sampling(uniform)];
  const points = Array.from({ length: 100 }, () => walker.anywhere(uniform)).filter(Boolean);
  for (const x of points) chooser.any(x, uniform);
  const after = program.point();
  const step = (k) => walker.advance(points[k % points.length], draw, after);
  if (points.length > 0) note("a simulated step", timeOf(step, 100), program.plan.stepCost);
}

const folder = fileURLToPath(new URL("../../stdlib-models/", import.meta.url));
const standard = readdirSync(folder).flatMap((name) =>
  name.endsWith(".mdp") ? folder + name : [],
);
for (const path of process.argv.length > 2 ? process.argv.slice(2) : standard) {
  try {
    const { definition } = await compileSource({ path, text: readFileSync(path, "utf8") }, files);
    const program = new Program(definition);
    if (!definition.objective || program.stateCount > 1e6) continue;
    measureStep(program);
    const space = await StateSpace.of(program, new ProgressMonitor());
    for (const kind of ["sparse", "factored"]) await measureEngine(space, kind);
  } catch (thrown) {
    console.error(`Left out ${path}: ${thrown.message.split("\n")[0]}`);
  }
}
for (const [family, args] of Object.entries(FAMILIES)) {
  const distribution = math[family](...args);
  note(
    "a sample",
    timeOf(() => distribution.sample(uniform()), 1000),
    SAMPLING_RATES[family],
  );
}

console.log("Measured time over estimated time:");
const rows = Object.entries(ratios).map(([work, all]) => {
  const sorted = all.toSorted((a, b) => a - b);
  const at = (share) => Number(sorted[Math.round(share * (all.length - 1))].toPrecision(2));
  return [work, { cases: all.length, "10%": at(0.1), median: at(0.5), "90%": at(0.9) }];
});
console.table(Object.fromEntries(rows));
