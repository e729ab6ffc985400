// The shape of every task: a model, options and a context give the documented JSON object.
import { type Diagnostic, DiagnosticError, error } from "../../base/diagnostics/diagnostic.js";
import { Interrupted } from "../../runtime/context/progress.js";
import type { Rows } from "../../runtime/listing/rows.js";
import type { Definition } from "../../runtime/mdp/definition.js";
import type { Drawing } from "./plot.js";
import type { Context } from "./context.js";
import type { ModelSource } from "./options.js";
import { Session, type SessionOptions } from "./session.js";

/** A task's own outcome adds to this whatever its text views need. */
export interface TaskOutcome<Result extends object = object> {
  /** The JSON document, without its diagnostics. */
  result: Result;
  diagnostics: Diagnostic[];
  /**
   * What `out` and `plot` write, made when it is asked for. Where that needs more to be kept of the
   * work, it is there only if the options say to keep it.
   */
  table?(): Rows | Promise<Rows>;
  charts?: Drawing;
  /** The model as the task first compiled it. */
  definition?: Definition;
}

export type Task<Options, Outcome extends TaskOutcome> = (
  model: ModelSource,
  options: Options,
  context: Context,
) => Promise<Outcome>;

/** Gives each call of `work` a session of its own. */
export function taskOf<Options extends SessionOptions, Outcome extends TaskOutcome>(
  work: (session: Session, options: Options) => Promise<Outcome>,
): Task<Options, Outcome> {
  return async (model, options, context) => {
    const outcome = await Session.run(model, options, context, (session) => work(session, options));
    const units = outcome.definition?.units;
    // In the result of `update --by`, that name is taken by the animals or sites.
    return units && !("units" in outcome.result)
      ? { ...outcome, result: { ...outcome.result, units } }
      : outcome;
  };
}

export function stoppedShort(message: string): Diagnostic {
  return { severity: "warning", code: "stopped-short", message };
}

/** What to say of a task's failure. There is nothing to say of a bug in mdpc, which gives undefined. */
export function failureOf(thrown: unknown): TaskOutcome | undefined {
  if (thrown instanceof DiagnosticError) return { result: {}, diagnostics: thrown.diagnostics };
  if (thrown instanceof Interrupted) {
    const result = { converged: false, value: null, lower: null, upper: null };
    return { result, diagnostics: [stoppedShort(thrown.message)] };
  }
  // JavaScript has no class or code for a lack of memory.
  if (
    thrown instanceof RangeError &&
    /allocat|memory|array length|maximum size/i.test(thrown.message)
  ) {
    const message = "The machine ran out of memory. Use coarser grids or fewer variables.";
    return { result: {}, diagnostics: [error("too-large", message)] };
  }
  return undefined;
}
