// mdpc/runtime: all that a compiled module imports.
import { fail } from "./base/diagnostics/diagnostic.js";
import { VERSION } from "./base/values/version.js";
import { machine } from "./host/machine.js";
import type { Model } from "./runtime/library/api.js";
import type { Definition } from "./runtime/mdp/definition.js";
import { type Places, placing } from "./runtime/library/places.js";
import { modelOf } from "./runtime/library/model.js";

export { type Diagnostic, DiagnosticError } from "./base/diagnostics/diagnostic.js";
export { loadSpecialFunctions } from "./base/math/special-loader.js";
export type * from "./runtime/library/api.js";
export type {
  Definition,
  EquationsUnder,
  MathLibrary,
  ParameterReader,
  Point,
} from "./runtime/mdp/definition.js";
export type { Marginals } from "./runtime/beliefs/marginals.js";
export type { Columns } from "./runtime/listing/rows.js";
export type { Evaluation } from "./runtime/evaluation/evaluate.js";
export type { Simulation } from "./runtime/simulation/simulate.js";
export type { Transitions } from "./runtime/library/transitions.js";
export { Interrupted, type Progress } from "./runtime/context/progress.js";

/** The module that calls this states the model's own types, and the version that compiled it. */
export function defineModel<Typed = Model>(
  definition: Definition,
  fingerprint: string,
  version?: string,
  places: Places = {},
): Typed {
  if (version !== VERSION)
    fail(
      "saved",
      `This module was compiled by ${version ? `mdpc ${version}` : "an earlier mdpc"}, and this is mdpc ${VERSION}. Compile the model again with \`mdpc compile\`.`,
    );
  return modelOf(definition, machine, fingerprint, placing(places)) as Typed;
}
