// The belief grid's backup without rows, held against the same MDP's explicit rows.
import { expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { BeliefMdp } from "../../src/runtime/beliefs/belief-mdp.js";
import { GridBackup } from "../../src/runtime/beliefs/grid-backup.js";
import { Pomdp } from "../../src/runtime/beliefs/pomdp.js";
import { Tracking } from "../../src/runtime/beliefs/tracking.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { chooseEngine, startEngine } from "../../src/runtime/engines/choose.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { StateSpace } from "../../src/runtime/mdp/state-space.js";
import { modelOf } from "../model/support.js";
import { expectNear } from "../support/assertions.js";
import { range, Writer } from "../support/random-terms.js";
import { bandit, doors, outbreak, pest } from "./support.js";

const monitor = new ProgressMonitor();
const withPoints = (text, points) => `${text}\nlearning active, points ${points}`;

test.each([
  ["two hypotheses", withPoints(pest, 11)],
  ["a hidden state", withPoints(doors, 14)],
  ["three hypotheses", withPoints(bandit("unknown p ~ choice({0.2, 0.5, 0.9})"), 6)],
  ["all of them, with a stop", outbreak("active, points 3")],
  [
    "a move that teaches nothing, and states that are ruled out",
    withPoints(
      `${pest}, rain = 0
state rain in 0..2
states where rain != 1
action spare in bool
next rain ~ categorical {0: 0.3, 2: rest}`,
      7,
    ),
  ],
])("backs up any values as rows do, with %s", async (_, text) => {
  const { definition } = await compileSource({ path: "model.mdp", text }, files, {});
  const pomdp = new Program(definition);
  const tracking = new Tracking(pomdp.beliefs);
  const { program, simplex } = new BeliefMdp(pomdp, tracking);
  const space = await StateSpace.of(program, monitor);
  const choice = chooseEngine(space, machine, { engine: "sparse" });
  const backups = [
    await GridBackup.create(space, simplex, new Pomdp(pomdp, tracking), monitor),
    await startEngine(space, choice, 0, machine, { threads: 1 }, monitor),
  ];
  const { int } = new Writer(1);
  const values = Float64Array.from(range(space.size), () => int(-300, 300) / 7);
  const [found, wanted] = backups.map((backup) => {
    const [[out, means], choices] = [backup.vectors(2), backup.choices()];
    backup.bellman(values, out, choices, 1e-9);
    backup.applyPolicy(choices, values, means);
    return { numbers: [...out, ...means], codes: [...backup.codesOf(choices, values, 1e-9)] };
  });
  found.numbers.forEach((number, k) => expectNear(number, wanted.numbers[k], 1e-10));
  expect(found.codes).toEqual(wanted.codes);
});

test.each(["discount 0.95", "horizon 4"])("solves a fine grid as rows do, with %s", async (end) => {
  const model = await modelOf(withPoints(pest.replace("discount 0.95", end), 15001));
  const found = await model.solve({ threads: 1 });
  expectNear(found.value, (await model.solve({ threads: 1, engine: "sparse" })).value, 5e-4);
});
