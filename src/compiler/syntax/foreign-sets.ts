// Sets as R, MATLAB and PRISM write them.
import {
  put,
  respelling,
  textFrom,
  touches,
  writing,
  type Advice,
  type Scene,
  type Slip,
} from "./advice.js";
import {
  isArithmetic,
  itemsIn,
  operandAfter,
  operandBefore,
  ownerOf,
  partnerOf,
} from "./stretches.js";
import { isOneOf, type Token } from "./tokens.js";

function startsSet({ tokens, first, bracket }: Scene, token: Token): boolean {
  const before: Token | undefined = tokens[token.index - 1];
  if (!before || isOneOf(before, "in", "within", "grid", "to")) return !!before;
  if (before.image === "=") return first.image === "set";
  const owner = bracket && ownerOf(tokens, bracket);
  return owner?.image === "choice" || (bracket?.image === "[" && owner?.index === first.index + 1);
}

/** R counts down from the larger end, which `..` does not. */
function descends(low: string, high: string): boolean {
  return Number(low) > Number(high);
}

const colonRange: Slip = (scene) => {
  const { tokens, previous, found, following, expected } = scene;
  if (found.image !== ":" || !previous || expected.includes("`=`")) return undefined;
  const first = operandBefore(tokens, found);
  const isSet = first !== undefined && startsSet(scene, first);
  if (!isSet && expected !== "`..`" && !(touches(previous, found) && touches(found, following)))
    return;
  const general = "Write `a..b` instead of `a:b` for a range.";
  const second = operandAfter(tokens, found);
  const colon =
    second && tokens[second.index + 1].image === ":" ? tokens[second.index + 1] : undefined;
  const last = colon ? operandAfter(tokens, colon) : second;
  if (!first || !last) return general;
  if (isArithmetic(tokens[first.index - 1]) || isArithmetic(tokens[last.index + 1]))
    return `${general} Mind that R reads \`1:n - 1\` as 0 to n − 1, while \`1..n - 1\` starts at 1.`;
  const low = textFrom(scene, first, previous);
  const high = textFrom(scene, tokens[(colon ?? found).index + 1], last);
  if (descends(low, high)) return `${general} The smaller end comes first.`;
  const written = textFrom(scene, first, last);
  const range = `${low}..${high.replace(/^\./, "0.")}${colon ? ` by ${textFrom(scene, following, second!)}` : ""}`;
  if (/[\r\n]/.test(written) || written.length > 60) return general;
  const message = `Write \`${range}\` instead of \`${written}\` for a range.`;
  return { message, fix: isSet ? writing(range, put(scene, range, first, last)) : undefined };
};

const SEQ_ARGUMENTS = ["from", "to", "by", "length_out"];

function rangeOfSeq(scene: Scene, opening: Token): string | undefined {
  const { tokens } = scene;
  const given = new Map<string, string>();
  const unnamed: string[] = [];
  for (const [first, last] of itemsIn(tokens, opening)) {
    if (tokens[first.index + 1].image !== ":") unnamed.push(textFrom(scene, first, last));
    else
      given.set(
        first.image.replace(/^length$/, "length_out"),
        textFrom(scene, tokens[first.index + 2], last),
      );
  }
  const [from, to, by, count] = SEQ_ARGUMENTS.map((name) => given.get(name) ?? unnamed.shift());
  if (!from || !to || (by && count) || descends(from, to)) return undefined;
  if ([...given.keys()].some((name) => !SEQ_ARGUMENTS.includes(name))) return undefined;
  return `${from}..${to.replace(/^\./, "0.")}${by ? ` by ${by}` : count ? ` points ${count}` : ""}`;
}

/** A call or a list parses as the low end of a range, so the fault shows only after it. */
export const foreignSet = (scene: Scene): Advice | undefined => {
  const { tokens, found, expected } = scene;
  const closing: Token | undefined = tokens[found.index - 1];
  if (expected !== "`..`" || !closing || !isOneOf(closing, ")", "]")) return undefined;
  const opening = partnerOf(tokens, closing)!;
  const callee = ownerOf(tokens, opening);
  if (!startsSet(scene, callee ?? opening)) return undefined;
  if (callee?.image === "c") {
    const edits = [put(scene, "{", callee, opening), put(scene, "}", closing)];
    return {
      message: "Write a set as `{a, b}` instead of `c(a, b)`.",
      fix: writing("{…}", ...edits),
      at: callee,
    };
  }
  if (callee?.image === "seq") {
    const range = !textFrom(scene, opening, closing).includes("#") && rangeOfSeq(scene, opening);
    const message = "Write `a..b by step` or `a..b points n` instead of `seq`.";
    return {
      message,
      fix: range ? writing(range, put(scene, range, callee, closing)) : undefined,
      at: callee,
    };
  }
  if (callee || opening.image !== "[") return undefined;
  return { message: "Write `a..b` for a range, or `{a, b}` for just those members.", at: opening };
};

/** PRISM's `[0..6]`. */
const bracketedRange: Slip = (scene) => {
  const { tokens, found, bracket } = scene;
  if (found.image !== ".." || bracket?.image !== "[" || !startsSet(scene, bracket))
    return undefined;
  const closing = partnerOf(tokens, bracket);
  const edits = closing && [
    put(scene, touches(tokens[bracket.index - 1], bracket) ? " " : "", bracket),
    put(scene, "", closing),
  ];
  return {
    message: "A range has no brackets around it: `0..6`.",
    fix: edits && { title: "Drop the brackets", edits },
  };
};

const signForIn: Slip = (scene) => {
  const { first, found, expected } = scene;
  if (
    expected !== "`in`" ||
    !isOneOf(found, ":", "=") ||
    !isOneOf(first, "state", "hidden", "action")
  )
    return;
  const message = "Write `in` before the set of values, as in `state n in 0..6`.";
  return { message, fix: respelling(scene, "in") };
};

export const FOREIGN_SETS = [signForIn, foreignSet, colonRange, bracketedRange];
