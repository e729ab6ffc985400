// The one place where the numerical tests reach inside the package.
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { compile } from "../../src/index.js";
import { modelOf, settingsFrom } from "../../src/runtime/library/model.js";

export const ENGINES = ["sparse", "factored"];

/** Through the public `compile`; a fault is thrown with its diagnostic's code. */
export async function model(source, options = {}) {
  const { model, diagnostics } = await compile(source, options);
  if (!model) throw Object.assign(new Error(diagnostics[0].message), { diagnostics });
  return model;
}

/**
 * As the command compiles it, with parameters folded in unless `keepOpen`. `thorough` makes the
 * plan use every device of the factored engine, however small the model.
 */
export async function planned(source, { params, ...options } = {}) {
  const overrides = { ...options, settings: settingsFrom(params) };
  const { definition } = await compileSource({ path: "model.mdp", text: source }, files, overrides);
  return modelOf(definition, machine);
}

/** The code of the diagnostic that a call was refused with. Anything else is thrown on. */
export function codeOf(thrown) {
  if (!thrown.diagnostics) throw thrown;
  return thrown.diagnostics[0].code;
}

/** The code that `work` is refused with; undefined if it is not refused. */
export function refusal(work) {
  return work.then(() => undefined, codeOf);
}
