import type { DiagnosticCode } from "../../base/diagnostics/codes.js";
import {
  type Diagnostic,
  DiagnosticError,
  error,
  fail,
  type Fix,
} from "../../base/diagnostics/diagnostic.js";
import { positionOf, type Span } from "../../base/diagnostics/source.js";

const MOST_ERRORS = 20;

/** Gathers the errors of a phase, each once, so that the phase can carry on past them. */
export class Report {
  private readonly found = new Map<string, Diagnostic>();

  get hasErrors(): boolean {
    return this.found.size > 0;
  }

  add(diagnostic: Diagnostic): void {
    const { span, place, code, message } = diagnostic;
    // Every element of an indexed declaration fails at the same place; one is enough.
    const key = span ? `${code} ${span.start} ${span.source.path}` : `${place?.line} ${message}`;
    if (!this.found.has(key)) this.found.set(key, diagnostic);
    if (this.found.size >= MOST_ERRORS || code === "limit") this.close();
  }

  error(code: DiagnosticCode, message: string, span?: Span, fix?: Fix): void {
    this.add({ ...error(code, message, span), ...(fix && { fix }) });
  }

  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (thrown) {
      if (!(thrown instanceof DiagnosticError)) throw thrown;
      thrown.diagnostics.forEach((diagnostic) => this.add(diagnostic));
      return undefined;
    }
  }

  /** Ends the phase: throws the errors, if there are any, in the order of the source. */
  close(): void {
    if (this.found.size === 0) return;
    const all = [...this.found.values()];
    const files = [...new Set(all.map(({ span }) => span?.source))];
    const fileOf = ({ span }: Diagnostic): number => files.indexOf(span?.source);
    all.sort((a, b) => fileOf(a) - fileOf(b) || (a.span?.start ?? 0) - (b.span?.start ?? 0));
    throw new DiagnosticError(all);
  }
}

/** "line 3", with the file if it is not that of `from`. */
export function whereIs(span: Span, from?: Span): string {
  const line = `line ${positionOf(span.source, span.start).line}`;
  return span.source === from?.source ? line : `${line} of ${span.source.path}`;
}

export function atMostOne<T extends { span: Span }>(
  [first, second]: T[],
  what: string,
): T | undefined {
  if (second)
    fail(
      "duplicate",
      `There is already ${what}, on ${whereIs(first.span, second.span)}.`,
      second.span,
    );
  return first;
}
