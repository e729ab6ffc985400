// mdpc/runtime: all that a compiled module imports.
import { machine } from "./host/machine.js";
import type { Model } from "./runtime/library/api.js";
import type { Definition } from "./runtime/mdp/definition.js";
import { modelOf } from "./runtime/library/model.js";

export { type Diagnostic, DiagnosticError } from "./base/diagnostics/diagnostic.js";
export type * from "./runtime/library/api.js";
export type {
  BeliefReader,
  Definition,
  Equations,
  MathLibrary,
  ParameterReader,
  Point,
} from "./runtime/mdp/definition.js";
export type { Evaluation } from "./runtime/evaluation/evaluate.js";
export type { Simulation } from "./runtime/simulation/simulate.js";
export type { Transitions } from "./runtime/library/transitions.js";
export { Interrupted, type Progress } from "./runtime/context/watch.js";

/** The module that calls this states the model's own types. */
export function defineModel<Typed = Model>(definition: Definition, fingerprint: string): Typed {
  return modelOf(definition, machine, fingerprint) as Typed;
}
