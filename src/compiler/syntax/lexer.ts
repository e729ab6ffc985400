import { EOF, type TokenType } from "chevrotain";
import { allowedBy } from "../../base/diagnostics/lint-codes.js";
import { NAME, NUMBER, STRAY, STRING, TYPE_OF_SPELLING, type Token } from "./tokens.js";

export interface Lexed {
  /** The last one marks the end, and has no text. */
  tokens: Token[];
  /** The first block of comment lines, if it comes before any token. */
  description?: string;
}

// One pattern does what chevrotain's Lexer would, without the time that it takes to build one.
function patternFor(name: string, flags: string): RegExp {
  const lineBreak = String.raw`\r\n?|\n`;
  const comment = String.raw`#[^\r\n]*`;
  const number = String.raw`(?:\d*\.\d+|\d+)(?:[eE][+-]?\d+)?`;
  const string = String.raw`"[^"\r\n]*"`;
  // Other languages' operators are kept whole, so that a message can translate them.
  const foreign = String.raw`\.\.\.|\*\*|&&|\|\||%[a-z*/]*%|//|<>|=[<>]|"[^\r\n]*`;
  const symbol = String.raw`\.\.|[=!<>]=|\S`;
  const groups = [lineBreak, comment, number, string, name, `${foreign}|${symbol}`];
  return new RegExp(groups.map((group) => `(${group})`).join("|"), flags);
}

// Unicode classes are slow to compile, and most files need none outside comments and strings.
function tokenPattern(text: string): RegExp {
  return /[\x80-\uffff]/.test(text.replace(/"[^"\r\n]*"|#[^\r\n]*/g, ""))
    ? patternFor(String.raw`[\p{L}_][\p{L}\p{M}\p{Nd}_]*`, "gu")
    : patternFor(String.raw`[A-Za-z_]\w*`, "g");
}

export function tokenize(text: string): Lexed {
  const tokens: Token[] = [];
  let description: string | undefined;
  let comments: string[] = [];
  let lineStart = text.startsWith("\ufeff") ? 1 : 0;
  let line: "blank" | "comment" | "code" = "blank";
  let indent = 0;

  function endCommentBlock(): string | undefined {
    if (comments.length === 0) return undefined;
    const block = comments.join("\n").trim() || undefined;
    comments = [];
    if (tokens.length === 0) description ??= block;
    return block;
  }

  function add(tokenType: TokenType, image: string, startOffset: number): void {
    const startsLine = line !== "code";
    if (startsLine) indent = startOffset - lineStart;
    line = "code";
    tokens.push({
      image,
      tokenType,
      tokenTypeIdx: tokenType.tokenTypeIdx ?? 0,
      startOffset,
      end: startOffset + image.length,
      index: tokens.length,
      startsLine,
      indent,
      comment: endCommentBlock(),
    });
  }

  for (const match of text.matchAll(tokenPattern(text))) {
    const [image, lineBreak, comment, number, string, name] = match;
    if (lineBreak) {
      if (line === "blank") endCommentBlock();
      line = "blank";
      lineStart = match.index + image.length;
    } else if (comment) {
      if (line !== "blank") continue;
      if (!allowedBy(comment)) comments.push(comment.replace(/^#+/, "").trim());
      line = "comment";
    } else if (number) add(NUMBER, image, match.index);
    else if (string) add(STRING, image, match.index);
    else add(TYPE_OF_SPELLING.get(image) ?? (name ? NAME : STRAY), image, match.index);
  }
  line = "blank";
  add(EOF, "", text.length);
  return { tokens, description };
}
