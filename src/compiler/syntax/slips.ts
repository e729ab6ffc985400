// Advice for the slips that anyone makes, and the order in which all advice is tried.
import { quoted } from "../../base/diagnostics/wording.js";
import { nameOf, put, respelling, touches, withGuess, writing } from "./advice.js";
import type { Advice, Scene, Slip } from "./advice.js";
import { FOREIGN_DECLARATIONS } from "./foreign-declarations.js";
import { FOREIGN_SETS } from "./foreign-sets.js";
import { FOREIGN_SIGNS } from "./foreign-signs.js";
import { EXPECTED, shown, type Mismatch } from "./mismatch.js";
import { declares } from "./stretches.js";
import {
  NUMBER,
  STRING,
  isClosingBracket,
  isDeclarationWord,
  isName,
  isOneOf,
  isReserved,
  type Token,
} from "./tokens.js";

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

function punctuation(scene: Scene): Advice | string | undefined {
  const { found, previous, following, expected } = scene;
  if (expected === EXPECTED.lineEnd && isClosingBracket(found)) return unopened(found);
  if (expected === EXPECTED.declaration && isClosingBracket(found)) return unopened(found);
  if (found.image !== "." || !previous || !isName(previous)) return undefined;
  if (!touches(previous, found) || !touches(found, following)) return undefined;
  const message = "A name cannot hold a `.`. Use `_` instead, as in `growth_rate`.";
  return { message, fix: isName(following) ? respelling(scene, "_") : undefined };
}

function afterNumber(scene: Scene): Advice | string | undefined {
  const { tokens, first, found, previous, following } = scene;
  if (previous?.tokenType !== NUMBER || found.startsLine) return undefined;
  const joins = touches(previous, found);
  if (found.image === "," && joins && touches(found, following) && following.tokenType === NUMBER) {
    // `1,000` may be a thousand, and `p[S] = 1,2` a list.
    const isDecimal =
      /^(0,\d+|\d+,(\d\d?|\d{4,}))$/.test(`${previous.image},${following.image}`) &&
      tokens[first.index + 2].image !== "[" &&
      tokens[following.index + 1].image !== ",";
    const message = "Write a number with a decimal point and no commas, as in `0.5` or `1000`.";
    return { message, fix: isDecimal ? respelling(scene, ".") : undefined };
  }
  if (found.tokenType === NUMBER && /^\d{3}\b/.test(found.image))
    return "Write a number without spaces, as in `10000`, and put `,` between two numbers.";
  if (found.image === "." && joins) {
    return "A decimal point needs a digit after it, and a range has two dots: `1.0`, `1..5`.";
  }
  if (found.image === "L" && joins) {
    const isDeclared = ["param", "let", "state"].some((word) => declares(tokens, word, found));
    const fix = isDeclared ? undefined : writing(previous.image, put(scene, ""));
    return { message: "A whole number has no `L` after it. To multiply by `L`, write `*`.", fix };
  }
  const isFactor = found.image === "(" || (isName(found) && joins);
  if (isFactor && tokens[previous.index - 1]?.image !== "^") {
    return `Expected an operator between ${shown(previous)} and ${shown(found)}. To multiply, write \`*\`.`;
  }
  return undefined;
}

function unopened(bracket: Token): string {
  return `This ${shown(bracket)} has no opening bracket to match it.`;
}

function strayClause(scene: Scene): Advice | string | undefined {
  const { tokens, first, found, previous, following, expected, inPolicy } = scene;
  if (!previous) return undefined;
  if (expected === EXPECTED.lineEnd) {
    if (first.image === "start" && previous.index === first.index + 1) {
      return `Expected \`=\` or \`~\` after ${shown(previous)}, but found ${shown(found)}.`;
    }
    const startsAnother = first.image === "start" && isName(found) && isOneOf(following, "=", "~");
    if (startsAnother || isOneOf(found, "discount", "horizon")) {
      const fix = writing(",", put(scene, `${previous.image},`, previous));
      return { message: `Expected a \`,\` before ${shown(found)}.`, fix };
    }
  }
  if (inPolicy && previous === first && isDeclarationWord(first) && isName(found)) {
    return "A policy holds only lines such as `action = value`. Put declarations outside it.";
  }
  if (found.image === "if" && expected.startsWith("`,`")) {
    const hasFor = tokens.slice(first.index, found.index).some(({ image }) => image === "for");
    const message = "Write `where` instead of `if` after a `for`.";
    if (hasFor) return { message, fix: respelling(scene, "where") };
  }
  return undefined;
}

function misspeltKeyword({ source, found, expected }: Scene): Advice | undefined {
  if (!isName(found)) return undefined;
  const keywords = [...expected.matchAll(/`([a-z]{4,})`/g)].map((match) => match[1]);
  const message = `Expected ${expected}, but found ${shown(found)}.`;
  const advice = withGuess(message, nameOf(source, found), keywords);
  return advice.message === message ? undefined : advice;
}

const SLIPS: Slip[] = [
  ...FOREIGN_DECLARATIONS,
  ...FOREIGN_SETS,
  ...FOREIGN_SIGNS,
  misplacedOnLine,
  reservedWord,
  reservedLabel,
  punctuation,
  afterNumber,
  strayClause,
  misspeltKeyword,
];

/** The whole message for a mismatch that is a known slip. */
export function adviceOn(mismatch: Mismatch): Advice | undefined {
  const { tokens, first, found } = mismatch;
  const previous = found.index > first.index ? tokens[found.index - 1] : undefined;
  const scene = { ...mismatch, previous, following: tokens[found.index + 1] };
  for (const slip of SLIPS) {
    const advice = slip(scene);
    if (advice) return typeof advice === "string" ? { message: advice } : advice;
  }
  return undefined;
}
