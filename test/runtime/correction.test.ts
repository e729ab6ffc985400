// Sweeps of a correction in single precision, against the same sweeps of the values in double precision.
import { expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { IGNORING_TIES } from "../../src/runtime/engines/backup.js";
import { settingsFrom } from "../../src/runtime/library/model.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { openEngine } from "../../src/runtime/solving/solve.js";
import { codeOf } from "../support/models.js";
import { randomModel, seeds, showing } from "../support/random-models.js";

const spanOf = (vector) => Math.max(...vector) - Math.min(...vector);

/** The engine of a model that is said to be large, so that it has the kernels. */
async function engineOf({ source, params }, thorough) {
  const { definition } = await compileSource({ path: "model.mdp", text: source }, files, {
    thorough,
    settings: settingsFrom(params),
  });
  const program = new Program({ ...definition, plan: { ...definition.plan, sweepCost: 1e9 } });
  return openEngine(program, machine, { engine: "factored" }, new ProgressMonitor({}));
}

async function isCompared(description, seed) {
  const engine = await engineOf(description, seed % 2 === 0).catch((thrown) => void codeOf(thrown));
  if (!engine) return false;
  const [before, values, plain, spare] = engine.vectors(4);
  const choices = engine.choices();
  before.forEach((_, state) => (before[state] = 100 + Math.sin(state)));
  const change = engine.bellman(before, values, choices, IGNORING_TIES);
  plain.set(values);
  const relaxation = engine.correcting(choices, [values, before], change);
  const precision = 1e-5 * (change.high - change.low);
  for (const share of relaxation ? [1.5, 1, 1, 0.7] : []) {
    const [found, wanted] = [relaxation.sweep(), engine.under(choices).bellman(plain, spare)];
    expect(Math.abs(found.high - found.low - (wanted.high - wanted.low))).toBeLessThan(precision);
    relaxation.step(share, 0.1);
    plain.forEach((value, state) => (plain[state] += share * (spare[state] - value)));
  }
  if (relaxation)
    expect(spanOf(relaxation.finish()[0].map((value, k) => value - plain[k]))).toBeLessThan(
      precision,
    );
  engine.close();
  return relaxation !== undefined;
}

test("they agree on random models, but for a constant", async () => {
  let compared = 0;
  for (const seed of seeds(60, 24)) {
    const description = randomModel(seed, seed % 3 ? "discounted" : "average", {
      large: seed % 5 > 0,
    });
    await showing(
      description,
      seed,
      async () => (compared += Number(await isCompared(description, seed))),
    );
  }
  expect(compared).toBeGreaterThan(5);
});
