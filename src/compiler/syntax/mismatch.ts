import type { Source } from "../../base/diagnostics/source.js";
import { quoted } from "../../base/diagnostics/wording.js";
import type { Token } from "./tokens.js";

/** Thrown at a token that cannot stand where it is. */
export class Unexpected extends Error {
  constructor(
    readonly found: Token,
    readonly expected: string,
  ) {
    super(`Expected ${expected}`);
  }
}

/** What is known when the parser meets a token that it cannot take. */
export interface Mismatch {
  source: Source;
  tokens: Token[];
  /** Where the declaration, policy line or lone expression starts. */
  first: Token;
  found: Token;
  /** What could have stood there, in the words of a message. */
  expected: string;
  /** The innermost bracket that the declaration has open. */
  bracket?: Token;
  /** The innermost of those brackets and of the keywords, such as `if`, that are open. */
  enclosing?: Token;
  inPolicy?: boolean;
}

/** The expectations that messages tell apart. */
export const EXPECTED = {
  name: "a name",
  value: "a value",
  set: "a set",
  path: "a file name in double quotes",
  unit: 'a unit in double quotes, such as "years"',
  declaration: "a declaration",
  policyLine: "a line such as `action = value`",
  lineEnd: "the end of the line",
  nothing: "nothing more",
};

export function shown({ image }: Token): string {
  if (/^[\p{C}\p{M}]$/u.test(image)) {
    const code = image.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0");
    return `the invisible character U+${code}`;
  }
  const text = image.length > 40 ? `${image.slice(0, 39)}…` : image;
  return text === "`" ? "a backquote" : quoted(text.replace(/\p{C}/gu, "?"));
}
