import { oddSpaces } from "../../compiler/syntax/spaces.js";
import type { Lint, Subject } from "../subject.js";

export function* oddSpace({ declarations }: Subject): Iterable<Lint> {
  for (const source of new Set(declarations.map(({ span }) => span.source))) {
    const fix = oddSpaces(source);
    if (!fix) continue;
    yield {
      code: "odd-space",
      message:
        "This is a word processor's space, which looks like a plain one. mdpc reads it as one, but other tools may not.",
      span: fix.edits[0].span,
      fix,
    };
  }
}
