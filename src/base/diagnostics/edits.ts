import type { Edit } from "./diagnostic.js";

/** `text` after edits of it that do not overlap. */
export function edited(text: string, edits: Edit[]): string {
  let [result, done] = ["", 0];
  for (const edit of edits.toSorted((a, b) => a.span.start - b.span.start)) {
    result += text.slice(done, edit.span.start) + edit.text;
    done = edit.span.end;
  }
  return result + text.slice(done);
}
