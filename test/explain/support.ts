import { expect } from "vitest";
import { explainAt } from "../../src/tasks/explain/explain.js";
import { compileSource } from "../../src/compiler/pipeline.js";
import { refine } from "../../src/tasks/refine/refine.js";
import { simpleRules } from "../../src/tasks/rules/simple-rules.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { situationFrom } from "../../src/runtime/beliefs/marginals.js";
import { settingsFrom } from "../../src/runtime/library/model.js";
import { Program } from "../../src/runtime/mdp/program.js";
import { answerAt, solveModel } from "../../src/runtime/planning/solved-model.js";
import { ProgressMonitor } from "../../src/runtime/context/progress.js";

export const near = (value, digits = 6) => expect.closeTo(value, digits);

async function compiled(text, params) {
  const own = await compileSource({ path: "model.mdp", text }, files, {
    settings: settingsFrom(params),
  });
  return [own, new Program(own.definition)];
}

export async function rulesOf(source, { params, ...settings } = {}) {
  const { rules } = await simpleRules(
    ...(await compiled(source, params)),
    machine,
    { threads: 1, asDiscretised: true, ...settings },
    new ProgressMonitor(),
  );
  return rules;
}

export async function explained(source, at) {
  const [own, program] = await compiled(source);
  const situation = situationFrom(program, Object.entries(at));
  const solved = await solveModel(
    program,
    [situation],
    undefined,
    machine,
    { threads: 1 },
    new ProgressMonitor(),
  );
  return explainAt(own, program, situation, { answer: answerAt(solved, situation) });
}

export async function refined(source, { host = machine, ...settings } = {}) {
  const [own, program] = await compiled(source);
  const all = { threads: 1, tolerance: 1e-9, wantsPolicy: true, ...settings };
  const solved = await solveModel(program, [], undefined, machine, all, new ProgressMonitor());
  return refine(own, solved, host, all, new ProgressMonitor());
}
