import type { Diagnostic } from "./diagnostic.js";
import { positionOf } from "./source.js";

/** A diagnostic as JSON has it. Lines and columns count from 1. */
export interface PlainDiagnostic extends Omit<Diagnostic, "span" | "place"> {
  file?: string;
  line?: number;
  column?: number;
}

export function plainDiagnostic({
  severity,
  code,
  message,
  span,
  place,
  witness,
}: Diagnostic): PlainDiagnostic {
  const where = span ? { file: span.source.path, ...positionOf(span.source, span.start) } : place;
  return {
    severity,
    code,
    message,
    ...where,
    ...(witness && Object.keys(witness).length > 0 && { witness }),
  };
}
