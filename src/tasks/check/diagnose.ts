// All that can be said about a model without solving it.
import { check, type Checked } from "./check.js";
import { finiteGrids } from "../../compiler/finite.js";
import { type Compiled, compileSource, type Overrides } from "../../compiler/pipeline.js";
import { withPlace } from "../../compiler/trace.js";
import { type Diagnostic, DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Source } from "../../base/diagnostics/source.js";
import type { Files } from "../../compiler/model/load.js";
import type { Host } from "../../runtime/context/host.js";
import { withCountsHeld } from "../../runtime/mdp/posterior.js";
import { Program } from "../../runtime/mdp/program.js";
import { ProgressMonitor } from "../../runtime/context/progress.js";
import { lint } from "../../lint/lint.js";
import { Subject } from "../../lint/subject.js";

export interface DiagnoseOptions extends Overrides {
  /** The source's `File.identity`, so that an import of it is recognised. */
  identity?: string;
  monitor?: ProgressMonitor;
}

export interface Diagnosis {
  /** The errors, or if there are none, the lints. */
  diagnostics: Diagnostic[];
  /** Present if the model compiles, even if it then fails at some state. */
  compiled?: Compiled;
  /** Present if there is no error. */
  checked?: Checked;
}

/** A bad model gives diagnostics. Only a `monitor` that expires makes this throw, with `Interrupted`. */
export async function diagnose(
  source: Source,
  files: Files,
  host: Host,
  { identity, monitor = new ProgressMonitor(), ...overrides }: DiagnoseOptions = {},
): Promise<Diagnosis> {
  let compiled: Compiled | undefined;
  try {
    compiled = await compileSource(source, files, overrides, identity);
    const { checked, space } = await check(
      withCountsHeld(new Program(compiled.definition)),
      host,
      monitor,
      finiteGrids(compiled.model),
    );
    const subject = new Subject(source, compiled, space, overrides.settings ?? []);
    return { diagnostics: await lint(subject, monitor), compiled, checked };
  } catch (thrown) {
    const traced = compiled ? withPlace(compiled.model, thrown) : thrown;
    if (!(traced instanceof DiagnosticError)) throw traced;
    return { diagnostics: traced.diagnostics, compiled };
  }
}
