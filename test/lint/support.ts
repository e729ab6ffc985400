import { expect } from "vitest";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { diagnose } from "../../src/tasks/check/diagnose.js";
import { settingsFrom } from "../../src/runtime/library/model.js";

/** The lints of a model, which must have no errors. */
export async function lintsOf(text, { params, path = "m.mdp", ...options } = {}) {
  const overrides = { ...options, settings: settingsFrom(params) };
  const { diagnostics, checked } = await diagnose({ path, text }, files, machine, overrides);
  expect(checked ? [] : diagnostics.map(({ message }) => message)).toEqual([]);
  return diagnostics;
}

export async function codesOf(text, options) {
  return (await lintsOf(text, options)).map(({ code }) => code);
}
