// What a check has to say, with its place in the source.
import type { Diagnostic } from "../../base/diagnostics/diagnostic.js";
import { splitName } from "../../base/values/domain.js";
import type { Model } from "../../compiler/model/model.js";
import { ruledDraws } from "../../compiler/plan/rules.js";
import type { Checked } from "../../runtime/checking/checked.js";

/** Points at the first grid or rule that is at fault. */
export function placedDiagnostics(model: Model, { culprits, diagnostics }: Checked): Diagnostic[] {
  if (culprits.length === 0) return diagnostics;
  const span = [
    ...model.states.filter(({ grid }) => grid),
    ...ruledDraws(model).map(({ variable: { name }, span }) => ({ name, span })),
  ].find(({ name }) => splitName(name).name === culprits[0])?.span;
  return diagnostics.map((diagnostic) => ({ ...diagnostic, span }));
}
