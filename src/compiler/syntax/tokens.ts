import type { IToken, TokenType } from "chevrotain";

// prettier-ignore
export const RESERVED_WORDS = [
  "if", "then", "else", "match", "and", "or", "not", "in", "for", "where", "next", "true", "false",
  "grid", "categorical",
] as const;

// prettier-ignore
export const DECLARATION_WORDS = [
  "param", "set", "state", "states", "hidden", "action", "require", "let", "random", "unknown",
  "next", "observe", "reward", "terminal", "duration", "stop", "start", "policy", "import",
  "maximize", "minimize", "subject", "learning", "stage", "goto", "time",
] as const;

// prettier-ignore
const CLAUSE_WORDS = [
  "within", "from", "by", "points", "when", "at", "end", "to", "total", "average", "per",
  "discount", "horizon", "active", "passive", "none", "nodes", "quantiles", "rounded", "choice",
] as const;

// prettier-ignore
const SYMBOLS = [
  "(", ")", "[", "]", "{", "}", ",", ":", ".", "..", "=", "~", "+", "-", "*", "/", "^",
  "==", "!=", "<", "<=", ">", ">=",
] as const;

const SPELLINGS = [...RESERVED_WORDS, ...DECLARATION_WORDS, ...CLAUSE_WORDS, ...SYMBOLS];

/** The text of a keyword or symbol. */
export type Spelling = (typeof SPELLINGS)[number];

export interface Token extends IToken {
  /** The offset just after it. */
  end: number;
  /** Its place among the file's tokens. */
  index: number;
  startsLine: boolean;
  /** How far the line that it is on is indented. */
  indent: number;
  /** The comment lines right above it. */
  comment: string | undefined;
}

// These are plain objects, since `createToken` is slow to start.
export const NAME: TokenType = { name: "NAME" };
export const NUMBER: TokenType = { name: "NUMBER" };
export const STRING: TokenType = { name: "STRING" };
/** Text that is no part of the language. No rule takes it, so the parser reports it in context. */
export const STRAY: TokenType = { name: "STRAY" };

const reserved = new Set<string>(RESERVED_WORDS);
const declarationWords = new Set<string>(DECLARATION_WORDS);
const freeWords = new Set<string>([...DECLARATION_WORDS, ...CLAUSE_WORDS]);
for (const word of reserved) freeWords.delete(word);

/** Keywords that are not reserved belong to the category NAME, so they serve as names too. */
export const TYPE_OF_SPELLING = new Map<string, TokenType>(
  SPELLINGS.map((spelling) => [
    spelling,
    { name: `"${spelling}"`, CATEGORIES: freeWords.has(spelling) ? [NAME] : [] },
  ]),
);

export const VOCABULARY = [NAME, NUMBER, STRING, STRAY, ...TYPE_OF_SPELLING.values()];

export function isName(token: IToken): boolean {
  return token.tokenType === NAME || freeWords.has(token.image);
}

export function matches(token: IToken, type: TokenType): boolean {
  return type === NAME ? isName(token) : token.tokenType === type;
}

export function isReserved(token: IToken): boolean {
  return reserved.has(token.image);
}

export function isDeclarationWord(token: IToken): boolean {
  return declarationWords.has(token.image);
}

export function isEnd(token: IToken): boolean {
  return token.image === "";
}

export function isOneOf(token: IToken, ...spellings: Spelling[]): boolean {
  return spellings.includes(token.image as Spelling);
}

export function isOpeningBracket(token: IToken): boolean {
  return isOneOf(token, "(", "[", "{");
}

export function isClosingBracket(token: IToken): boolean {
  return isOneOf(token, ")", "]", "}");
}
