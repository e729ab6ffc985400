// A solve that goes on too long on the engine that was chosen is done again on explicit rows.
import { expect, test } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { withEngine } from "../../src/runtime/solving/solve.js";

const text = `state on[1..10] in bool
next on[k in 1..10] ~ bernoulli(0.05 * k + 0.3 * on[k])
reward r = count(on[k] for k in 1..10)
maximize total r, discount 0.9`;

test.each(["gives what it has", "is interrupted"])("endless work that %s", async (ending) => {
  const { definition } = await compileSource({ path: "model.mdp", text }, files, {});
  const [monitor, kinds] = [new ProgressMonitor(), []];
  const work = async ({ kind }, hasFallback, patience) => {
    kinds.push(kind);
    if (!hasFallback) return { converged: patience === Infinity };
    const limited = monitor.limitedTo(patience);
    for (let sweeps = 1; !(await limited.stopped({ task: "Solving", sweeps }));) sweeps *= 2;
    if (ending === "is interrupted") await limited.proceed("Solving");
    return { converged: false };
  };
  const result = await withEngine(
    new Program(definition),
    machine,
    { threads: 1 },
    monitor,
    0,
    work,
  );
  expect([result.converged, kinds]).toEqual([true, ["factored", "sparse"]]);
});
