import { type Diagnostic, DiagnosticError } from "../base/diagnostics/diagnostic.js";
import type { Model } from "./model/model.js";
import { withPlace } from "./trace.js";

/** What was thrown, with its place and cause if `model` is at fault, and else with at least the model's file. */
export function placed(thrown: unknown, model: Model | undefined, file: string): unknown {
  const traced = model ? withPlace(model, thrown) : thrown;
  if (!(traced instanceof DiagnosticError)) return traced;
  const isOfModel = ({ code, span, place }: Diagnostic): boolean =>
    !span && !place && code !== "usage" && code !== "file";
  return new DiagnosticError(
    traced.diagnostics.map((diagnostic) =>
      isOfModel(diagnostic) ? { ...diagnostic, place: { file } } : diagnostic,
    ),
  );
}
