import { isOptionSource } from "../compiler/pipeline.js";
import { type Diagnostic, error } from "../base/diagnostics/diagnostic.js";
import { plainDiagnostic } from "../base/diagnostics/plain.js";
import { failureOf } from "../tasks/session/task.js";
import { stderr, stdout } from "./terminal.js";
import { printable, renderDiagnostic } from "./views/diagnostic.js";

const [DONE, FAULT, WRONG_CALL, STOPPED_SHORT] = [0, 1, 2, 3];

/** What a command has to say. */
export interface Outcome {
  /** The JSON document, without its diagnostics. */
  fields: object;
  /** Made only if it is shown. */
  text?: () => string;
  diagnostics: Diagnostic[];
}

export type Finish = (outcome: Outcome) => void;

export function failure(thrown: unknown): Outcome {
  const known = failureOf(thrown);
  if (known) return { fields: known.result, diagnostics: known.diagnostics };
  if (process.env.MDPC_DEBUG) throw thrown;
  const { message } = thrown as Error;
  return {
    fields: {},
    diagnostics: [
      error(
        "internal",
        `mdpc itself failed, which is a bug: ${message}\nSet MDPC_DEBUG=1 to see where.`,
      ),
    ],
  };
}

function isWrongCall({ code, span, place }: Diagnostic): boolean {
  return code === "usage" || (span ? isOptionSource(span.source) : code === "file" && !place);
}

export function isShortfall({ code }: Diagnostic): boolean {
  return code === "stopped-short" || code === "contradicted";
}

function statusOf(diagnostics: Diagnostic[]): number {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) return errors.every(isWrongCall) ? WRONG_CALL : FAULT;
  return diagnostics.some(isShortfall) ? STOPPED_SHORT : DONE;
}

export async function print(
  { fields, text, diagnostics }: Outcome,
  asJson: boolean,
): Promise<void> {
  process.exitCode = statusOf(diagnostics);
  if (asJson) {
    stdout.write(
      `${JSON.stringify({ ...fields, diagnostics: diagnostics.map(plainDiagnostic) })}\n`,
    );
    return;
  }
  const shown = text?.();
  if (shown) stdout.write(`${printable(shown)}\n`);
  for (const diagnostic of diagnostics)
    stderr.write(`${await renderDiagnostic(diagnostic, stderr.terminal?.hasColors())}\n\n`);
}
