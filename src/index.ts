// mdpc as a library.
import { requireNumbers } from "./base/values/option-rules.js";
import { loadSpecialFunctions } from "./base/math/special-loader.js";
import { fingerprintOf } from "./compiler/fingerprint.js";
import { DiagnosticError } from "./base/diagnostics/diagnostic.js";
import { type PlainDiagnostic, plainDiagnostic } from "./base/diagnostics/plain.js";
import { system } from "./host/system.js";
import { placed } from "./compiler/placed.js";
import { told } from "./runtime/library/faults.js";
import { diagnose } from "./tasks/check/diagnose.js";
import type { Model } from "./runtime/library/api.js";
import { modelOf, settingsFrom } from "./runtime/library/model.js";

export * from "./runtime.js";
export * from "./library/tasks.js";
export type { PlainDiagnostic };

loadSpecialFunctions();

export interface CompileOptions {
  /** What messages call the source; imports and tables are found relative to it. */
  path?: string;
  /** New defaults for parameters, including those that shape a set; and values to fix unknowns at. */
  params?: Record<string, unknown>;
  /** A line that replaces the model's objective. */
  objective?: string;
  learning?: "active" | "passive" | "none";
  /** How many values a weight takes on a grid of beliefs. */
  points?: number;
}

export interface CompileResult {
  /** Absent if there is an error among the diagnostics. */
  model?: Model;
  diagnostics: PlainDiagnostic[];
}

/** Checks a model as `mdpc check` does, and gives the object that a compiled module exports. */
export async function compile(
  source: string,
  { path = "model.mdp", params, objective, learning, points }: CompileOptions = {},
): Promise<CompileResult> {
  try {
    requireNumbers({ points });
    const { diagnostics, compiled, checked } = await diagnose(
      { path, text: source },
      system.disk,
      system.host,
      {
        settings: settingsFrom(params),
        objective,
        learning: { mode: learning, points },
        keepOpen: true,
      },
    );
    return {
      ...(checked && {
        model: modelOf(
          compiled!.definition,
          system.host,
          (await fingerprintOf(compiled!)).hash,
          (fault) => told(placed(fault, compiled!.model, path)),
        ),
      }),
      diagnostics: diagnostics.map(plainDiagnostic),
    };
  } catch (thrown) {
    if (thrown instanceof DiagnosticError)
      return { diagnostics: thrown.diagnostics.map(plainDiagnostic) };
    throw thrown;
  }
}
