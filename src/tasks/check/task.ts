// `check`: a model's errors and likely mistakes, and the cost of solving it.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { sourceOf } from "../../compiler/model/load.js";
import type { ModelOptions } from "../session/options.js";
import type { Session } from "../session/session.js";
import { taskOf, type TaskOutcome } from "../session/task.js";
import type { Checked } from "./check.js";
import { diagnose, type Diagnosis } from "./diagnose.js";

export interface CheckOptions extends ModelOptions {
  /** Whether likely mistakes count as errors. */
  strict?: boolean;
}

export interface CheckResult extends Checked {
  model: string;
  /** How many were found. */
  lints: number;
}

async function checkModel(
  session: Session,
  options: CheckOptions,
): Promise<TaskOutcome<CheckResult>> {
  const { diagnostics, checked } = await diagnosisOf(session);
  if (!checked) throw new DiagnosticError(diagnostics);
  session.requireTablesRead();
  return {
    result: { model: session.name, ...checked, lints: diagnostics.length },
    diagnostics: diagnostics.map((lint) =>
      options.strict ? { ...lint, severity: "error" } : lint,
    ),
  };
}

export async function diagnosisOf(session: Session): Promise<Diagnosis> {
  const { host, monitor } = session;
  const file = session.read(session.name);
  const options = { ...(await session.overrides()), identity: file.identity, monitor };
  return diagnose(sourceOf(file), session, host, options);
}

export const check = taskOf(checkModel);
