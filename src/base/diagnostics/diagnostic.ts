import type { DiagnosticCode } from "./codes.js";
import type { Span } from "./source.js";

/** The values of states, actions and draws that show a fault, by name. */
export type Witness = Record<string, number | boolean | string>;

/** Puts `text` in place of a span, which may be empty. */
export interface Edit {
  span: Span;
  text: string;
}

/** A mechanical repair. Its edits do not overlap. */
export interface Fix {
  /** What it does, as a command without a full stop: "Write `and`". */
  title: string;
  edits: Edit[];
}

export interface Diagnostic {
  severity: "error" | "warning";
  code: DiagnosticCode;
  message: string;
  /** The place in a text file. */
  span?: Span;
  /** The place in a file that has no text to show, such as a row of a workbook. */
  place?: { file: string; line?: number; column?: number };
  witness?: Witness;
  fix?: Fix;
}

export function error(code: DiagnosticCode, message: string, span?: Span): Diagnostic {
  return { severity: "error", code, message, span };
}

/** Carries diagnostics out of work that cannot go on. */
export class DiagnosticError extends Error {
  /** The library adds `file`, `line` and `column`, as the command's JSON has them. */
  constructor(
    readonly diagnostics: (Diagnostic & { file?: string; line?: number; column?: number })[],
  ) {
    super(diagnostics.map(({ message }) => message).join("\n"));
  }
}

export function fail(code: DiagnosticCode, message: string, span?: Span): never {
  throw new DiagnosticError([error(code, message, span)]);
}
