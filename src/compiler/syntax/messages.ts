import { error, type Diagnostic } from "../../base/diagnostics/diagnostic.js";
import { positionOf, type Source, type Span } from "../../base/diagnostics/source.js";
import { quoted } from "../../base/diagnostics/wording.js";
import type { Advice } from "./advice.js";
import { foreignSet } from "./foreign-sets.js";
import { EXPECTED, shown, type Mismatch } from "./mismatch.js";
import { adviceOn } from "./slips.js";
import { isEnd, isOneOf, type Token } from "./tokens.js";

const CLOSING: Record<string, string> = { "(": "`)`", "[": "`]`", "{": "`}`" };

export function spanOf(source: Source, first: Token, last: Token = first): Span {
  return { source, start: first.startOffset, end: last.end };
}

function placeOf(source: Source, token: Token): string {
  const { line, column } = positionOf(source, token.startOffset);
  return `line ${line}, column ${column}`;
}

function advised({ source, found }: Mismatch, { message, fix, at = found }: Advice): Diagnostic {
  return { ...error("syntax", message, spanOf(source, at)), ...(fix && { fix }) };
}

/** The error for a token that does not belong where it is. */
export function unexpected(mismatch: Mismatch): Diagnostic {
  const { source, tokens, found, expected, bracket } = mismatch;
  if (isEnd(found)) return unfinished(mismatch);
  const advice = adviceOn(mismatch);
  if (advice) return advised(mismatch, advice);

  const previous: Token | undefined = tokens[found.index - 1];
  let context = "";
  if (bracket && expected.includes(CLOSING[bracket.image])) {
    context = ` to close the ${shown(bracket)} at ${placeOf(source, bracket)}`;
  } else if (previous && previous.index >= mismatch.first.index) {
    context = ` after ${shown(previous)}`;
  }
  const message = `Expected ${expected}${context}, but found ${shown(found)}.${remark(expected)}`;
  return error("syntax", message, spanOf(source, found));
}

/** The error for a declaration that stops short, where `found` starts whatever comes next. */
export function unfinished(mismatch: Mismatch): Diagnostic {
  const { source, tokens, found, expected, bracket } = mismatch;
  const advice = foreignSet({ ...mismatch, following: found });
  if (advice) return advised(mismatch, advice);
  const last: Token | undefined = tokens[found.index - 1];
  if (!last)
    return error("syntax", `Expected ${expected}, but found nothing.`, spanOf(source, found));
  if (bracket && (expected.includes(CLOSING[bracket.image]) || isOneOf(last, ",", "(", "[", "{"))) {
    const limit = isEnd(found)
      ? "the text ends"
      : `${shown(found)} on line ${positionOf(source, found.startOffset).line}`;
    const message =
      `The ${quoted(bracket.image)} at ${placeOf(source, bracket)} is never closed: ` +
      `expected ${CLOSING[bracket.image]} before ${limit}.`;
    return error("syntax", message, spanOf(source, bracket));
  }
  const message = `Expected ${expected} after ${shown(last)}, but the line ends there.`;
  return error("syntax", message + remark(expected), spanOf(source, last));
}

/** What a line that ends in `last` lacks, given that a name would have done. */
export function expectedAfter(last: Token, bracket: Token | undefined, first: Token): string {
  if (isOneOf(last, "in", "within", "grid", "to")) return EXPECTED.set;
  if (last === first && !isOneOf(first, "require", "goto")) return EXPECTED.name;
  const wantsName = isOneOf(last, "next", "for", "total", "average", "per", "state");
  return wantsName || (last.image === "," && !bracket) ? EXPECTED.name : EXPECTED.value;
}

function remark(expected: string): string {
  if (expected === "`else`") return " Every `if` needs one: `if c then a else b`.";
  if (expected === "`then`") return " Write `if c then a else b`.";
  if (expected === "`..`" || expected === EXPECTED.set) {
    return " A set is written as `0..6` or `{low, high}`, or by its name.";
  }
  return "";
}
