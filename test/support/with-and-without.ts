// Holds a model solved with one of the compiler's passes against the same model solved without it.
import { expect } from "vitest";
import { compileSource } from "../../src/compiler/pipeline.js";
import { files } from "../../src/host/files.js";
import { machine } from "../../src/host/machine.js";
import { modelOf } from "../../src/runtime/library/model.js";
import { expectNear } from "./assertions.js";
import { codeOf } from "./models.js";

export async function compiledWith(source, overrides) {
  const { definition } = await compileSource({ path: "model.mdp", text: source }, files, overrides);
  return { definition, ...modelOf(definition, machine) };
}

/** The model with every pass taken however small it is, and the model without this one. */
export async function withAndWithout(source, pass, overrides = {}) {
  return [
    await compiledWith(source, { ...overrides, thorough: true }),
    await compiledWith(source, { ...overrides, without: [pass] }),
  ];
}

/** Either a solution, or the code that solving was refused with. */
export function outcomeOf(model, options) {
  return model
    .solve({ tolerance: 1e-9, threads: 1, asDiscretised: true, ...options })
    .catch(codeOf);
}

/** At each of the states, the values and every decision's loss must agree. */
export function expectSameOutcome(found, wanted, states) {
  if (typeof wanted === "string" || typeof found === "string") return expect(found).toBe(wanted);
  expect(found.states).toBe(wanted.states);
  expect(found.converged).toBe(wanted.converged);
  const slack = 1e-6 * Math.max(1, Math.abs(wanted.value));
  expectNear(found.value, wanted.value, slack);
  for (const state of states) {
    const [own, other] = [found.at(state), wanted.at(state)];
    expectNear(own.value, other.value, slack, `the value at ${JSON.stringify(state)}`);
    expect(own.choices.map(({ action }) => action)).toEqual(
      other.choices.map(({ action }) => action),
    );
    own.choices.forEach(({ loss }, k) => expectNear(loss, other.choices[k].loss, slack, "a loss"));
    expect(own.tied).toBe(other.tied);
    if (!other.tied) expect(own.action).toEqual(other.action);
  }
}
