/** A file's decoded text, under the name that messages show for it. */
export interface Source {
  path: string;
  text: string;
}

/** A stretch of a source, as offsets into its text; `end` is exclusive. */
export interface Span {
  source: Source;
  start: number;
  end: number;
}

export interface Position {
  line: number;
  column: number;
}

/** Lines and columns count from 1. */
export function positionOf(source: Source, offset: number): Position {
  const lines = source.text.slice(0, offset).split(/\r\n|\r|\n/);
  return { line: lines.length, column: lines[lines.length - 1].length + 1 };
}

export function textOf(span: Span): string {
  return span.source.text.slice(span.start, span.end);
}
