// What the advice on syntax errors is made of.
import { distance } from "fastest-levenshtein";
import type { Edit, Fix } from "../../base/diagnostics/diagnostic.js";
import type { Source } from "../../base/diagnostics/source.js";
import { nearest, quoted, suggestion } from "../../base/diagnostics/wording.js";
import type { Mismatch } from "./mismatch.js";
import type { Token } from "./tokens.js";
import type { Name } from "./tree.js";

/** A mismatch with the tokens on either side; `previous` is absent at the start of an item. */
export type Scene = Mismatch & { previous?: Token; following: Token };

/** There is a fix only where the text can have been meant in one way. */
export interface Advice {
  message: string;
  fix?: Fix;
  /** Where the fault is, if not at the unexpected token. */
  at?: Token;
}

export type Slip = (scene: Scene) => Advice | string | undefined;

export function touches(left: Token, right: Token): boolean {
  return left.end === right.startOffset;
}

export function nameOf(source: Source, { image, startOffset, end }: Token): Name {
  return { text: image, span: { source, start: startOffset, end } };
}

export function textFrom({ source }: Scene, first: Token, last: Token): string {
  return source.text.slice(first.startOffset, last.end);
}

export function edit({ source }: Scene, start: number, end: number, text: string): Edit {
  return { span: { source, start, end }, text };
}

/** Puts text in place of some tokens. A word gets spaces around it where there are none. */
export function put(scene: Scene, text: string, first = scene.found, last = first): Edit {
  const { startOffset: start } = first;
  const [before = " ", after = " "] = [scene.source.text[start - 1], scene.source.text[last.end]];
  const left = /^[a-z]/.test(text) && /[\p{L}\d_)\]}]/u.test(before) ? " " : "";
  const right = /^[a-z]+$/.test(text) && /[^\s,)\]}]/.test(after) ? " " : "";
  return edit(scene, start, last.end, left + text + right);
}

export function writing(spelling: string, ...edits: Edit[]): Fix {
  return { title: `Write ${quoted(spelling)}`, edits };
}

/** The fix that puts `spelling` in place of the unexpected token, and any up to `last`. */
export function respelling(scene: Scene, spelling: string, last = scene.found): Fix {
  return writing(spelling, put(scene, spelling, scene.found, last));
}

function lettersOf(word: string): string {
  return [...word.toLowerCase()].sort().join("");
}

/**
 * The candidate that a misspelt name is nearest to, one with the same letters coming first. It is
 * clear unless another is as near, the name is so short that any word is near, or it has other
 * digits, as `theta2` has beside `theta1`.
 */
export function guessAt(
  text: string,
  candidates: readonly string[],
): { guess?: string; isClear: boolean } {
  const letters = lettersOf(text);
  const shuffled = candidates.filter(
    (other) => other.length === text.length && lettersOf(other) === letters,
  );
  const pool = nearest(text, shuffled) ? shuffled : candidates;
  const guess = nearest(text, pool);
  if (!guess || guess === text) return { isClear: false };
  const isClose = text.length > 4 || pool === shuffled || distance(text, guess) === 1;
  const isSibling = text.replace(/\D/g, "") !== guess.replace(/\D/g, "");
  return { guess, isClear: isClose && !isSibling && guess === nearest(text, pool.toReversed()) };
}

/** Adds "Did you mean `x`?" where there is a guess, and a fix where that is clear. */
export function withGuess(
  message: string,
  { text, span }: Name,
  candidates: readonly string[],
): Advice {
  const { guess, isClear } = guessAt(text, candidates);
  if (!guess) return { message };
  const fix = isClear ? writing(guess, { span, text: guess }) : undefined;
  return { message: message + suggestion(text, [guess]), fix };
}
