// Guesses, from the look of a line, where the author meant a declaration or a policy line to start.
// They steer recovery and wording only; they never change the meaning of a correct file.

import {
  NUMBER,
  STRING,
  isClosingBracket,
  isDeclarationWord,
  isEnd,
  isName,
  isOneOf,
  isOpeningBracket,
  type Token,
} from "./tokens.js";

/** A file, a stage or a policy: a run of items, one to a line. */
export interface Block {
  holds: "declarations" | "policy lines";
  /** Absent for the file. */
  brace?: Token;
}

/** Whether `=` or `~` follows the name at `index`, after any stage and indices. */
function isAssigned(tokens: Token[], index: number): boolean {
  if (!isName(tokens[index])) return false;
  let at = index + 1;
  if (tokens[at].image === "." && isName(tokens[at + 1])) at += 2;
  for (let depth = 0; !tokens[at].startsLine; at++) {
    if (tokens[at].image === "[") depth++;
    else if (depth === 0) return isOneOf(tokens[at], "=", "~");
    else if (tokens[at].image === "]") depth--;
  }
  return false;
}

/** Whether a line starts like a declaration, and cannot be the rest of one indented by `indent`. */
export function startsDeclaration(tokens: Token[], token: Token, indent: number): boolean {
  if (!token.startsLine || !isDeclarationWord(token)) return false;
  if (token.image === "next") return isAssigned(tokens, token.index + 1);
  const second = tokens[token.index + 1];
  if (token.image === "time")
    return second.tokenType === STRING || tokens[token.index + 2]?.tokenType === STRING;
  const outdented = token.indent <= indent;
  if (second.startsLine) return outdented;
  if (isOneOf(second, "by", "points", "within", "from", "at", "per")) return outdented;
  if (isName(second) || second.tokenType === STRING) return true;
  if (isOneOf(second, "if", "not", "match", "next")) return true;
  return outdented && (second.tokenType === NUMBER || isOneOf(second, "=", "(", "-", "where"));
}

/** Whether a policy that lacks its `}` has run into the next declaration. */
export function leavesPolicy(tokens: Token[], token: Token, { holds, brace }: Block): boolean {
  if (holds !== "policy lines" || token.indent > brace!.indent) return false;
  const second = tokens[token.index + 1];
  return startsDeclaration(tokens, token, token.indent) && !isOneOf(second, "=", "[", ".");
}

/** Whether `token` starts the item after the one that starts with `first`. */
export function startsItem(tokens: Token[], token: Token, first: Token, block: Block): boolean {
  if (token.index <= first.index) return false;
  if (block.holds === "declarations") return startsDeclaration(tokens, token, first.indent);
  if (leavesPolicy(tokens, token, block)) return true;
  const aligned = token.indent <= first.indent || !first.startsLine;
  return token.startsLine && aligned && isAssigned(tokens, token.index);
}

export function firstOnLine(tokens: Token[], token: Token): Token {
  let { index } = token;
  while (!tokens[index].startsLine) index--;
  return tokens[index];
}

export interface Resumption {
  token: Token;
  /** Whether the skipped text opens as many braces as it closes. */
  balanced: boolean;
}

/** Where to carry on, at or after `fault`, when the item that starts with `first` is faulty. */
export function resumption(tokens: Token[], first: Token, fault: Token, block: Block): Resumption {
  let brackets = 0;
  let braces = 0;

  function closesBlock(token: Token): boolean {
    if (!block.brace || token.image !== "}") return false;
    if (!token.startsLine) return braces === 0 && !first.startsLine;
    return token.indent <= block.brace.indent && (braces <= 0 || token.indent < first.indent);
  }

  // Such a line is probably a misspelt declaration, which deserves an error of its own.
  function standsAlone(token: Token): boolean {
    if (!token.startsLine || token.indent > first.indent || brackets > 0) return false;
    const last = tokens[token.index - 1];
    const isLiteral = last.tokenType === NUMBER || last.tokenType === STRING;
    const finished =
      isLiteral || isName(last) || isClosingBracket(last) || isOneOf(last, "true", "false");
    return finished && isName(token) && !isOneOf(token, "within", "by", "points", "from", "per");
  }

  function resumesAt(token: Token): boolean {
    if (isEnd(token)) return true;
    if (token.index < fault.index || token === first) return false;
    if (startsItem(tokens, token, first, block) || closesBlock(token)) return true;
    return token !== fault && standsAlone(token);
  }

  for (let index = first.index; ; index++) {
    const token = tokens[index];
    if (resumesAt(token)) return { token, balanced: braces === 0 };
    if (isOpeningBracket(token)) brackets++;
    if (isClosingBracket(token)) brackets--;
    if (token.image === "{") braces++;
    if (token.image === "}") braces--;
  }
}
