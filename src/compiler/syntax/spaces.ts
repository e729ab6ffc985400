import type { Fix } from "../../base/diagnostics/diagnostic.js";
import type { Source } from "../../base/diagnostics/source.js";

/** Makes plain the no-break and other unusual spaces outside comments and file names, if any. */
export function oddSpaces(source: Source): Fix | undefined {
  const found = source.text.matchAll(/"[^"\r\n]*"|#[^\r\n]*|([^\S \t\r\n\f\v\ufeff])/g);
  const edits = [...found]
    .filter(([, space]) => space)
    .map(({ index }) => ({ span: { source, start: index, end: index + 1 }, text: " " }));
  return edits.length > 0 ? { title: "Write plain spaces", edits } : undefined;
}
