// What the sections of a report share.
import { type Span, textOf } from "../../base/diagnostics/source.js";

/** What the optimal policy is called. No policy of a model can have this name. */
export const BEST = "best policy";
export const BEST_POLICY = "The best policy";

const MOST_LETTERS = 600;

export function short(text = ""): string {
  return text.length > MOST_LETTERS ? `${text.slice(0, MOST_LETTERS)}…` : text;
}

/** On one line, and so without comments, which would seem to take in the lines after them. */
export function sourceText(span: Span): string {
  return textOf(span)
    .replace(/("[^"\n]*")|#.*/g, "$1")
    .replace(/\s+/g, " ");
}

export function policyName(name: string): string {
  return name === BEST ? "the best policy" : `the policy \`${name}\``;
}
