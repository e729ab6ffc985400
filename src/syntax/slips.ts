// Advice for the slips that people make when they come from R, a spreadsheet or a word processor.

import { quoted, suggestion } from "../diagnostics/wording.js";
import { EXPECTED, shown, type Mismatch } from "./mismatch.js";
import {
  DECLARATION_WORDS,
  NUMBER,
  STRAY,
  STRING,
  isClosingBracket,
  isDeclarationWord,
  isName,
  isOneOf,
  isReserved,
  type Token,
} from "./tokens.js";

/** A mismatch with the tokens on either side; `previous` is absent at the start of an item. */
type Scene = Mismatch & { previous?: Token; following: Token };

const RESPELLINGS: [foreign: string[], spelling: string][] = [
  [["&&", "&", "∧"], "and"],
  [["||", "|", "∨"], "or"],
  [["!", "¬"], "not"],
  [["**"], "^"],
  [["%in%", "∈"], "in"],
  [["<>", "≠"], "!="],
  [["=<", "≤"], "<="],
  [["=>", "≥"], ">="],
  [["×", "·", "⋅", "∗"], "*"],
  [["÷", "∕"], "/"],
  [["...", "…"], ".."],
  [["∼", "˜"], "~"],
  [["∞"], "inf"],
  [["²"], "^2"],
  [["³"], "^3"],
  [["←"], "="],
];

const STRAY_ADVICE: [foreign: string[], advice: string][] = [
  [["%%"], "Write `mod(a, b)` instead of `a %% b`."],
  [["%/%"], "Write `floor(a / b)` instead of `a %/% b`."],
  [["%*%"], "Write a matrix product as a sum, such as `sum(a[i, j] * b[j] for j in S)`."],
  [
    ["%"],
    "There is no `%`. Write a percentage as a fraction (`0.05`), a remainder as `mod(a, b)`.",
  ],
  [["//"], "A comment starts with `#`, not `//`."],
  [[";"], "There is no `;`. Give each declaration a line of its own, and separate items with `,`."],
  [["?"], "There is no `?`. Write `if c then a else b`."],
  [["−", "–", "—", "‐", "‑"], "This is a word processor's dash. Type a plain `-` for minus."],
  [["“", "”", "„", "«", "»"], "This is a word processor's quote. Type a straight `\"`."],
];

function touches(left: Token, right: Token): boolean {
  return left.end === right.startOffset;
}

function strayText({ found, previous, expected }: Scene): string | undefined {
  if (found.tokenType !== STRAY) return undefined;
  const { image } = found;
  const spelling = RESPELLINGS.find(([foreign]) => foreign.includes(image))?.[1];
  if (spelling) return `Write ${quoted(spelling)} instead of ${quoted(image)}.`;
  if (image.startsWith('"')) return 'This file name has no closing `"` on its line.';
  if ("'‘’′".includes(image)) {
    if (expected === EXPECTED.path)
      return 'Put a file name in straight double quotes: `"data.csv"`.';
    if (!previous || !isName(previous) || !touches(previous, found)) return LABELS_ARE_BARE;
    const name = shown(previous).slice(1, -1);
    return `Write \`next ${name}\` instead of \`${name}${image}\` for the value after this step.`;
  }
  return STRAY_ADVICE.find(([foreign]) => foreign.includes(image))?.[1];
}

const LABELS_ARE_BARE = "Write a label without quotes, as in `{low, high}` or `level == low`.";

function arrow({ found, following, expected }: Scene): string | undefined {
  if (found.image !== "<" || following.image !== "-" || !touches(found, following)) return;
  return `Write ${expected === "`~`" ? "`~`" : "`=`"} instead of \`<-\`.`;
}

function notADeclaration({ tokens, found, following, expected }: Scene): string | undefined {
  if (expected !== EXPECTED.declaration || !isName(found)) return undefined;
  const name = shown(found).slice(1, -1);
  const isArrow = following.image === "<" && tokens[following.index + 1].image === "-";
  if (isArrow || following.image === "=") {
    const sign = isArrow ? ", and uses `=` instead of `<-`" : "";
    return (
      `A declaration starts with a keyword${sign}. ` +
      `Write \`let ${name} = …\`, \`param ${name} = …\` or \`next ${name} = …\`.`
    );
  }
  if (following.image === "~") {
    return `A declaration starts with a keyword. Write \`random ${name} ~ …\` or \`next ${name} ~ …\`.`;
  }
  if (["'", "’", "′"].includes(following.image) && touches(found, following)) {
    return `Write \`next ${name}\` instead of \`${name}${following.image}\` for the value after this step.`;
  }
  if (isOneOf(found, "nodes", "quantiles", "rounded")) {
    return `${shown(found)} must be on the same line as the \`)\` of its distribution.`;
  }
  if (isOneOf(found, "discount", "horizon")) {
    return `${shown(found)} is part of the objective: \`maximize total r, discount 0.95, horizon 50\`.`;
  }
  const abbreviated = DECLARATION_WORDS.find((word) => word === "param" && name.startsWith(word));
  const guess = suggestion(abbreviated ?? name, DECLARATION_WORDS);
  return (
    `${shown(found)} does not start a declaration.` +
    (guess || " One starts with a keyword such as `param`, `state`, `action`, `let` or `next`.")
  );
}

function misplacedOnLine(scene: Scene): string | undefined {
  const { tokens, found, following, expected, inPolicy } = scene;
  if (expected === EXPECTED.lineEnd && isDeclarationWord(found) && !following.startsLine) {
    if (isName(following) || isOneOf(following, "=", "where") || following.tokenType === STRING) {
      return `Each declaration needs a line of its own. Start a new line before ${shown(found)}.`;
    }
  }
  if (expected === EXPECTED.lineEnd && inPolicy) {
    const assigned = found.image === "," ? tokens[following.index + 1] : following;
    if (assigned?.image === "=") return "A policy takes one action a line, with no commas between.";
  }
  const before: Token | undefined = tokens[found.index - 1];
  if (found.startsLine && isOneOf(found, "(", "[") && before && isName(before)) {
    if (expected === EXPECTED.declaration || expected === EXPECTED.policyLine) {
      return `This ${shown(found)} must be on the same line as ${shown(before)} to belong to it.`;
    }
  }
  return undefined;
}

function reservedWord({ found, previous, following, expected }: Scene): string | undefined {
  if (!isReserved(found)) return undefined;
  if (found.image === "not" && following.image === "in")
    return "Write `not (x in S)` for `x not in S`.";
  if (found.image === "grid" && expected === EXPECTED.set) {
    return "`grid` belongs in the declaration of a state: `state x in grid 0..1 by 0.1`.";
  }
  // In `state in 0..3` the name is missing, and in `x and or y` an operand is.
  const isAssigned = isOneOf(following, "in", "=", "~", "[");
  if (expected === EXPECTED.name && (found.image !== "in" || isAssigned))
    return reservedMessage(found);
  if (expected === EXPECTED.policyLine && isAssigned) return reservedMessage(found);
  const isItem = isClosingBracket(following) || isOneOf(following, ",", ":");
  const isLabel = isItem && previous && isOneOf(previous, "{", ",", "(");
  if (expected.includes(EXPECTED.value) && (isLabel || found.image === "grid")) {
    return reservedMessage(found);
  }
  if (found.image === "not" && previous && expected === EXPECTED.value) {
    return `After ${shown(previous)}, put \`not\` and its condition in brackets: \`(not x)\`.`;
  }
  return undefined;
}

/** `{match, other}` fails only after the word, which is taken to start an expression. */
function reservedLabel({ found, previous }: Scene): string | undefined {
  if (!previous || !isOneOf(previous, "if", "match", "not", "next", "categorical")) return;
  if (isClosingBracket(found) || isOneOf(found, ",", ":", "=")) return reservedMessage(previous);
  return undefined;
}

function reservedMessage(word: Token): string {
  const other = quoted(`${word.image}_`);
  return `${shown(word)} is a reserved word, so it cannot be a name. Choose another, such as ${other}.`;
}

function equalsSign(scene: Scene): string | undefined {
  const { tokens, first, found, previous, expected, bracket } = scene;
  if (found.image === "~" && expected.startsWith("`=`") && first.image === "let") {
    return "`let` names a value, with `=`. For a draw, write `random w ~ …`.";
  }
  if (found.image === "==" && expected.startsWith("`=`")) return "Write `=` here; `==` compares.";
  if (found.image !== "=" || !previous) return undefined;
  if (expected === "`~`") {
    return `${shown(first)} takes a distribution, after \`~\`. For a fixed value, use \`let\` or \`param\`.`;
  }
  if (expected === "`:`") return "Write `:` instead of `=` between a key and its value.";
  const startsArgument = isOneOf(tokens[previous.index - 1] ?? previous, "(", ",");
  if (bracket?.image === "(" && startsArgument && isName(previous) && isCall(tokens, bracket)) {
    const name = shown(previous).slice(1, -1);
    return `Write \`${name}: …\` to name an argument, or \`==\` to compare.`;
  }
  const afterValue = [EXPECTED.lineEnd, EXPECTED.nothing, "`then`", "`else`"].includes(expected);
  return afterValue || /`[)\]}]`/.test(expected)
    ? "Write `==` instead of `=` to compare."
    : undefined;
}

function isCall(tokens: Token[], bracket: Token): boolean {
  const before: Token | undefined = tokens[bracket.index - 1];
  return before !== undefined && isName(before) && !isOneOf(before, "require", "when");
}

function punctuation({ tokens, found, previous, following, expected }: Scene): string | undefined {
  if (found.tokenType === STRING && expected.includes(EXPECTED.value)) return LABELS_ARE_BARE;
  if (expected === EXPECTED.lineEnd && isClosingBracket(found)) return unopened(found);
  if (expected === EXPECTED.declaration && isClosingBracket(found)) return unopened(found);
  if (!previous) return undefined;
  const joins = touches(previous, found) && touches(found, following);
  if (found.image === ":" && (expected === "`..`" || (joins && !expected.includes("`=`")))) {
    const isSimple = [previous, following].every(({ image }) => /^\w{1,20}$/.test(image));
    const [low, high] = isSimple ? [previous.image, following.image] : ["a", "b"];
    return `Write \`${low}..${high}\` instead of \`${low}:${high}\` for a range.`;
  }
  if (found.image === "." && joins && isName(previous)) {
    return "A name cannot hold a `.`. Use `_` instead, as in `growth_rate`.";
  }
  if (previous.tokenType !== NUMBER) return undefined;
  if (found.image === "," && joins && following.tokenType === NUMBER) {
    return "Write a number with a decimal point and no commas, as in `0.5` or `1000`.";
  }
  if (found.image === "." && touches(previous, found)) {
    return "A decimal point needs a digit after it, and a range has two dots: `1.0`, `1..5`.";
  }
  const isFactor = found.image === "(" || (isName(found) && touches(previous, found));
  if (isFactor && !found.startsLine && tokens[previous.index - 1]?.image !== "^") {
    return `Expected an operator between ${shown(previous)} and ${shown(found)}. To multiply, write \`*\`.`;
  }
  return undefined;
}

function unopened(bracket: Token): string {
  return `This ${shown(bracket)} has no opening bracket to match it.`;
}

function strayClause(scene: Scene): string | undefined {
  const { tokens, first, found, previous, following, expected, inPolicy } = scene;
  if (!previous) return undefined;
  if (expected === EXPECTED.lineEnd) {
    if (first.image === "start" && previous.index === first.index + 1) {
      return `Expected \`=\` or \`~\` after ${shown(previous)}, but found ${shown(found)}.`;
    }
    const startsAnother = first.image === "start" && isName(found) && isOneOf(following, "=", "~");
    if (startsAnother || isOneOf(found, "discount", "horizon")) {
      return `Expected a \`,\` before ${shown(found)}.`;
    }
  }
  if (inPolicy && previous === first && isDeclarationWord(first) && isName(found)) {
    return "A policy holds only lines such as `action = value`. Put declarations outside it.";
  }
  if (found.image === "if" && expected.startsWith("`,`")) {
    const hasFor = tokens.slice(first.index, found.index).some(({ image }) => image === "for");
    if (hasFor) return "Write `where` instead of `if` after a `for`.";
  }
  return undefined;
}

function misspeltKeyword({ found, expected }: Scene): string | undefined {
  if (!isName(found)) return undefined;
  const keywords = [...expected.matchAll(/`([a-z]{4,})`/g)].map((match) => match[1]);
  const guess = suggestion(found.image, keywords);
  return guess ? `Expected ${expected}, but found ${shown(found)}.${guess}` : undefined;
}

const SLIPS = [
  strayText,
  arrow,
  notADeclaration,
  misplacedOnLine,
  reservedWord,
  reservedLabel,
  equalsSign,
  punctuation,
  strayClause,
  misspeltKeyword,
];

/** The whole message for a mismatch that is a known slip. */
export function adviceOn(mismatch: Mismatch): string | undefined {
  const { tokens, first, found } = mismatch;
  const previous = found.index > first.index ? tokens[found.index - 1] : undefined;
  const scene = { ...mismatch, previous, following: tokens[found.index + 1] };
  for (const slip of SLIPS) {
    const advice = slip(scene);
    if (advice) return advice;
  }
  return undefined;
}
