// Finds brackets, operands and arguments among tokens that do not parse, so that a fix can move them.
import { touches } from "./advice.js";
import {
  NAME,
  NUMBER,
  isClosingBracket,
  isEnd,
  isName,
  isOneOf,
  isOpeningBracket,
  type Token,
} from "./tokens.js";

/** The first token from `from` on, going by `step`, that passes outside any further brackets. */
export function seek(
  tokens: Token[],
  from: number,
  step: 1 | -1,
  passes: (token: Token) => boolean,
): Token | undefined {
  for (let at = from, depth = 0; tokens[at] && depth >= 0; at += step) {
    if (depth === 0 && passes(tokens[at])) return tokens[at];
    depth += step * (Number(isOpeningBracket(tokens[at])) - Number(isClosingBracket(tokens[at])));
  }
  return undefined;
}

export function partnerOf(tokens: Token[], bracket: Token): Token | undefined {
  return isOpeningBracket(bracket)
    ? seek(tokens, bracket.index + 1, 1, isClosingBracket)
    : seek(tokens, bracket.index - 1, -1, isOpeningBracket);
}

/** The name that a `(` or `[` belongs to. */
export function ownerOf(tokens: Token[], bracket: Token): Token | undefined {
  const name: Token | undefined = tokens[bracket.index - 1];
  if (!name || !isName(name) || bracket.startsLine || bracket.image === "{") return undefined;
  const isKeyword = !touches(name, bracket) || isOneOf(name, "require", "when", "goto");
  return name.tokenType === NAME || !isKeyword ? name : undefined;
}

export function isArithmetic(token: Token | undefined): boolean {
  return token !== undefined && /^([-+*/^×·÷−–]|\*\*|%.*)$/.test(token.image);
}

function isAtom(token: Token): boolean {
  return isName(token) || token.tokenType === NUMBER;
}

/** The start of the name, number, call, element or brackets that end at `last`. */
export function primaryStart(tokens: Token[], last: Token | undefined): Token | undefined {
  if (!last || !isOneOf(last, ")", "]")) return last && isAtom(last) ? last : undefined;
  const opening = partnerOf(tokens, last);
  return opening && (ownerOf(tokens, opening) ?? opening);
}

/** An operand is one of those with its signs and powers, which R binds before `:` and `%%`. */
export function operandBefore(tokens: Token[], operator: Token): Token | undefined {
  for (let first: Token | undefined = operator; ; first = tokens[first.index - 1]) {
    first = primaryStart(tokens, tokens[first.index - 1]);
    if (!first || first.index < 2) return first;
    if (tokens[first.index - 1].image === "next") first = tokens[first.index - 1];
    while (first.index > 1 && tokens[first.index - 1].image === "-") {
      const before: Token = tokens[first.index - 2];
      // After a word such as `by`, which may be a name, the sign may be either kind.
      if (isName(before) && before.tokenType !== NAME) return undefined;
      if (isAtom(before) || isClosingBracket(before)) return first;
      first = tokens[first.index - 1];
    }
    if (tokens[first.index - 1]?.image !== "^") return first;
  }
}

/** The last token of the operand. */
export function operandAfter(tokens: Token[], operator: Token): Token | undefined {
  for (let at = operator.index + 1; ;) {
    while (isOneOf(tokens[at], "-", "next")) at++;
    if (isEnd(tokens[at])) return undefined;
    if (isOneOf(tokens[at + 1], "(", "[") && ownerOf(tokens, tokens[at + 1])) at++;
    else if (!isAtom(tokens[at]) && tokens[at].image !== "(") return undefined;
    const last = isAtom(tokens[at]) ? tokens[at] : partnerOf(tokens, tokens[at]);
    if (!last || !/^(\^|\*\*)$/.test(tokens[last.index + 1].image))
      return last && !/^[²³'’]$/.test(tokens[last.index + 1].image) ? last : undefined;
    at = last.index + 2;
  }
}

/** The first and last token of each item between a bracket and its partner. */
export function itemsIn(tokens: Token[], opening: Token): [Token, Token][] {
  const items: [Token, Token][] = [];
  const endsItem = (token: Token): boolean => token.image === "," || isClosingBracket(token);
  for (let before = opening; !isClosingBracket(before);) {
    const after = seek(tokens, before.index + 1, 1, endsItem);
    if (!after) return [];
    if (after.index > before.index + 1)
      items.push([tokens[before.index + 1], tokens[after.index - 1]]);
    before = after;
  }
  return items;
}

/** Whether the file declares this name with this keyword. */
export function declares(tokens: Token[], keyword: string, name: Token): boolean {
  return tokens.some(({ image }, at) => image === keyword && tokens[at + 1].image === name.image);
}
