// The search of one action's values, held against trying them all.
import { expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { chooseEngine, startEngine } from "../../src/runtime/engines/choose.js";
import { ConcaveEngine } from "../../src/runtime/engines/concave/engine.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { StateSpace } from "../../src/runtime/mdp/state-space.js";
import { expectEnclosed, expectNear } from "../support/assertions.js";
import { planned, refusal } from "../support/models.js";
import { seeds } from "../support/random-models.js";
import { range, Writer } from "../support/random-terms.js";

const monitor = new ProgressMonitor();

async function enginesOf(text, keepOpen = false) {
  const options = { thorough: true, keepOpen };
  const { definition } = await compileSource({ path: "model.mdp", text }, files, options);
  const space = await StateSpace.of(new Program(definition), monitor);
  const rows = chooseEngine(space, machine, { engine: "sparse" });
  return [
    definition.plan.concave && (await ConcaveEngine.create(space, 0, machine.memory, monitor)),
    await startEngine(space, rows, 0, machine, { threads: 1 }, monitor),
  ];
}

/** `used` is what the decision takes from the stock, and `kept` what it leaves. */
const FORMS = [
  "action kept in 0..24\nlet used = stock - kept",
  "action used in 0..24\nlet kept = stock - used",
  "action used in -12..12\nlet kept = stock - used",
  "action used in 0..24 by 0.5\nlet kept = stock - used",
  "action kept in {0, 1, 2, 3.5, 5, 8, 9, 13, 20, 24}\nlet used = stock - kept",
];
const TERMS = [
  "log(used + 13)",
  "(used + 13) ^ (1 - bend) / (1 - bend)",
  "sqrt(abs(used)) * (1 + mood)",
  "(20 - used) * used / 50",
  "used / (used + 14)",
  "-exp(-used / 4)",
  "min(used, 3 + mood)",
  "-2 * (used > 0) + used / 2",
  "if used > 6 then 3 else used / 4",
  "(used - 5) ^ 2 / 40",
  "used ^ 3 / 900",
  "floor(used / 5)",
  "0 * used",
  "sin(kept)",
  "-max(kept - rain, 0) / 4",
  "extra * (used / 9 - 1)",
];
const REQUIREMENTS = [
  "true",
  "true",
  "used != 3 + mood",
  "used <= 4 or used >= 9",
  "used < 8 + 5 * extra",
];

function randomModel(seed) {
  const { int } = new Writer(seed);
  const pick = (items) => items[int(0, items.length - 1)];
  return `param bend = 2.5
state stock in grid 0..24 by 1
state mood in 0..1
${seed % 2 ? "action extra in bool" : ""}
${pick(FORMS)}
${seed % 2 ? "" : "action extra in bool"}
require 0 <= kept <= 24 and used >= -12 and (used == 0 or kept == 0 or (${pick(REQUIREMENTS)}))
random rain ~ choice(0..3)
next stock = min(24, ${pick(["kept + rain", "1.1 * kept + extra", "mod(3 * kept, 11) + rain"])})
next mood ~ bernoulli(${pick(["0.5", "0.2 + 0.6 * mood"])})
${pick(["", "stop when stock == 1"])}
reward r = ${range(int(1, 3))
    .map(() => `(${pick(TERMS)})`)
    .join(" + ")}
${pick(["maximize", "maximize", "minimize"])} total r, discount 0.9`;
}

test("backs up any values as trying every decision does, ties included", async () => {
  let searched = 0;
  for (const seed of seeds(24, 24)) {
    const text = randomModel(seed);
    const [concave, sparse] = await enginesOf(text, seed % 3 === 0);
    if (!concave) continue;
    searched++;
    const { int } = new Writer(seed);
    const shapes = [() => 0, (k) => Math.sqrt(k), () => int(0, 3), (k) => (k % 7 ? 0 : 2 ** 900)];
    for (const shape of shapes) {
      const values = Float64Array.from(range(concave.size), shape);
      const tie = values.includes(2 ** 900) ? 0 : 1e-12;
      const [found, wanted] = [concave, sparse].map((engine) => {
        const [[own, out], choices] = [engine.vectors(2), engine.choices()];
        own.set(values);
        engine.bellman(own, out, choices, tie);
        return { out, codes: [...engine.codesOf(choices, own, tie)] };
      });
      const isOff = (value, k) =>
        !(Math.abs(value - wanted.out[k]) <= 1e-12 * (1 + Math.abs(value)));
      expect(found.out.findIndex(isOff), text).toBe(-1);
      if (tie > 0) expect(found.codes, text).toEqual(wanted.codes);
    }
  }
  expect(searched).toBeGreaterThan(15);
});

test.each([
  ["the transition reads the action by itself too", "stock - used + (used > 2)", "sqrt(used)"],
  ["a mean reads the action by itself", "stock - used", "min(used, rain)"],
  ["the reward has no derivative here", "stock - used", "mod(used, 3)"],
])("does not shrink the problem where %s", async (_, next, reward) => {
  const [concave, sparse] = await enginesOf(`state stock in 0..24
action used in 0..24
require used <= stock
random rain ~ choice(0..3)
next stock = min(24, ${next} + rain)
reward r = ${reward}
maximize total r, discount 0.9`);
  expect(concave?.mdp.cutter.places ?? Infinity).toBeGreaterThanOrEqual(sparse.sparse.row.length);
});

/** Brock and Mirman's growth model, whose value and policy have closed forms. */
const growth = (objective, required = "require saved < capital ^ 0.3") => `
set Capital = 0.05..0.45 points 2001
state capital in Capital
action saved in Capital
${required}
next capital = saved
reward utility = log(capital ^ 0.3 - saved)
maximize ${objective}
start capital = 0.05`;

test("solves a growth model with 4 million pairs, and evaluates its policy", async () => {
  const model = await planned(growth("total utility, discount 0.9"));
  const solution = await model.solve();
  const kept = 0.27;
  const level = (Math.log(1 - kept) + (kept / (1 - kept)) * Math.log(kept)) / 0.1;
  expect(solution.converged).toBe(true);

  expectNear(solution.value, level + (0.3 / (1 - kept)) * Math.log(0.05), 2e-5);
  expectNear(solution.at({ capital: 0.05 }).action.saved, kept * 0.05 ** 0.3, 3e-4);
  expectEnclosed(
    solution,
    (await model.evaluate()).policies[0].rewards.utility.mean,
    "what it earns",
    1e-6,
  );
});

test("finds its long-run average, and its value under a horizon", async () => {
  const average = await (await planned(growth("average utility"))).solve();
  const steady = 0.3 ** (1 / 0.7);
  expectNear(average.value, Math.log(steady ** 0.3 - steady), 2e-6);
  const once = await (await planned(growth("total utility, horizon 1"))).solve();
  expectNear(once.value, Math.log(0.05 ** 0.3 - 0.05), 1e-12);
});

test("finds an undefined reward that the search would never try", async () => {
  const model = await planned(growth("total utility, discount 0.9", ""));
  expect(await refusal(model.solve())).toBe("undefined-value");
});
