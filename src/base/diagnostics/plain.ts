import type { Diagnostic, Edit } from "./diagnostic.js";
import { type Position, positionOf } from "./source.js";

/** Puts `text` in place of what lies from `start` up to, but not at, `end`. */
interface PlainEdit {
  file: string;
  start: Position;
  end: Position;
  text: string;
}

/** A diagnostic as JSON has it. Lines and columns count from 1. */
export interface PlainDiagnostic extends Omit<Diagnostic, "span" | "place" | "fix"> {
  file?: string;
  line?: number;
  column?: number;
  fix?: { title: string; edits: PlainEdit[] };
}

function plainEdit({ span: { source, start, end }, text }: Edit): PlainEdit {
  return {
    file: source.path,
    start: positionOf(source, start),
    end: positionOf(source, end),
    text,
  };
}

export function plainDiagnostic({
  severity,
  code,
  message,
  span,
  place,
  witness,
  fix,
}: Diagnostic): PlainDiagnostic {
  const where = span ? { file: span.source.path, ...positionOf(span.source, span.start) } : place;
  return {
    severity,
    code,
    message,
    ...where,
    ...(witness && Object.keys(witness).length > 0 && { witness }),
    ...(fix && { fix: { title: fix.title, edits: fix.edits.map(plainEdit) } }),
  };
}
