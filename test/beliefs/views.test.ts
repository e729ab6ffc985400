import { expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { portable } from "../../src/runtime/policies/policies.js";
import { simulate } from "../../src/runtime/simulation/simulate.js";
import { prepareTrial } from "../../src/runtime/simulation/trial.js";
import { bandit, outbreak, pest } from "./support.js";

const programOf = async (text) =>
  new Program((await compileSource({ path: "m.mdp", text }, files)).definition);

test("programs under different beliefs do not disturb each other", async () => {
  const program = await programOf(bandit("unknown p ~ choice({0.2, 0.8})"));
  const views = [1, 0].map((low) => program.at(Float64Array.of(low, 1 - low)));
  const x = program.point();
  program.decide(x, 1);
  const means = [...views, program].map(({ equations }) => equations.rewards[0](x));
  expect(means).toEqual([0.2, 0.8, 0.5]);
});

test.each([
  ["α-vectors", outbreak("active")],
  ["a grid of beliefs", `${pest}\nlearning active, points 11`],
  ["a table for each belief", `${pest}\nlearning passive`],
  ["α-vectors for each belief", outbreak("passive")],
])("a policy of %s decides alike once it is sent to another thread", async (_, source) => {
  const program = await programOf(source);
  const setup = { manager: program, world: program };
  const trial = await prepareTrial(
    setup,
    ["optimal"],
    machine,
    { threads: 1 },
    new ProgressMonitor(),
  );
  const runsOf = async (own) =>
    (await simulate(own, machine, { runs: 30, steps: 15, threads: 1 }, new ProgressMonitor()))
      .simulation;
  const first = await runsOf(trial);
  const policies = structuredClone(trial.policies.map(portable));
  expect(await runsOf({ ...trial, policies })).toEqual(first);
});
