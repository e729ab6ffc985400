// The operators, quotes and comments of R, JAGS, PRISM, spreadsheets and word processors.
import { quoted } from "../../base/diagnostics/wording.js";
import { edit, put, respelling, textFrom, touches, writing } from "./advice.js";
import type { Advice, Scene, Slip } from "./advice.js";
import { EXPECTED, shown } from "./mismatch.js";
import { isArithmetic, itemsIn, operandAfter, operandBefore } from "./stretches.js";
import { ownerOf, partnerOf, primaryStart, seek } from "./stretches.js";
import { NAME, NUMBER, isName, isOneOf, isOpeningBracket, type Token } from "./tokens.js";

const RESPELLINGS: [foreign: string[], spelling: string][] = [
  [["&&", "&", "∧"], "and"],
  [["||", "|", "∨"], "or"],
  [["**"], "^"],
  [["∈"], "in"],
  [["<>", "≠"], "!="],
  [["=<", "≤", "⩽"], "<="],
  [["≥", "⩾"], ">="],
  [["×", "⋅", "∗"], "*"],
  [["÷", "∕"], "/"],
  [["∼", "˜"], "~"],
  [["∞"], "inf"],
];

const WITHOUT_FIX: Record<string, string> = {
  "%*%": "Write a matrix product as a sum, such as `sum(a[i, j] * b[j] for j in S)`.",
  "%": "There is no `%`. Write a percentage as a fraction (`0.05`), a remainder as `mod(a, b)`.",
  "=>": "Write `>=` for “at least”, and `not a or b` for “a implies b”.",
  "√": "Write `sqrt(x)` for a square root.",
  $: "There is no `$`. Write money as a plain number, and an element as `cost[north]`.",
};

const DASH = /^[−–—‐‑]$/;
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";

function instead(spelling: string, foreign: string): string {
  return `Write ${quoted(spelling)} instead of ${quoted(foreign)}.`;
}

/** As in `0·5` or `1–5`, where the sign may be no operator at all. */
function joinsNumbers({ previous, found, following }: Scene): boolean {
  if (previous?.tokenType !== NUMBER || following.tokenType !== NUMBER) return false;
  return touches(previous, found) && touches(found, following);
}

const plainSign: Slip = (scene) => {
  const { found, following, previous, expected } = scene;
  const { image } = found;
  const respelt = (spelling: string, isSure = true): Advice => ({
    message: instead(spelling, image),
    fix: isSure ? respelling(scene, spelling) : undefined,
  });
  const spelling = RESPELLINGS.find(([foreign]) => foreign.includes(image))?.[1];
  if (spelling) return respelt(spelling);
  if (image === "!" || image === "¬")
    return respelt("not", expected.includes(EXPECTED.value) && !isArithmetic(previous));
  if (image === "..." || image === "…") return respelt("..", previous?.image !== ",");
  if (image === "·")
    return joinsNumbers(scene)
      ? "Write `.` for a decimal point, and `*` to multiply."
      : respelt("*");
  if (image === "~" && following.image === "=" && !expected.includes("`=`"))
    return { message: instead("!=", "~="), fix: respelling(scene, "!=", following) };
  return Object.hasOwn(WITHOUT_FIX, image) ? WITHOUT_FIX[image] : undefined;
};

const dash: Slip = (scene) => {
  const { previous, found, following, expected } = scene;
  const message = "This is a word processor's dash. Type a plain `-` for minus";
  const isExponent = /^e$/i.test(found.image) && previous?.tokenType === NUMBER;
  if (isExponent && DASH.test(following.image))
    return { message: `${message}.`, fix: writing("-", put(scene, "-", following)) };
  if (!DASH.test(found.image)) return undefined;
  if (found.image === "−" || !joinsNumbers(scene))
    return { message: `${message}.`, fix: respelling(scene, "-") };
  const fix = expected === "`..`" ? respelling(scene, "..") : undefined;
  return { message: `${message}, and \`..\` for a range.`, fix };
};

const superscript: Slip = (scene) => {
  const { tokens, found, previous } = scene;
  const isRaised = ({ image }: Token): boolean => image !== "" && SUPERSCRIPTS.includes(image);
  if (!isRaised(found)) return undefined;
  const last = tokens[seek(tokens, found.index, 1, (token) => !isRaised(token))!.index - 1];
  const raised = textFrom(scene, found, last);
  const power = `^${raised.replace(/\S/g, (sign) => "0123456789-"[SUPERSCRIPTS.indexOf(sign)])}`;
  return { message: instead(power, raised), fix: previous && respelling(scene, power, last) };
};

const invisible: Slip = (scene) => {
  if (!/^\p{Cf}$/u.test(scene.found.image)) return undefined;
  return {
    message: `There is ${shown(scene.found)} here, probably from pasted text.`,
    fix: { title: "Delete it", edits: [put(scene, "")] },
  };
};

/** R's `%%`, `%/%` and `%in%` bind more tightly than `*`. */
const percentOperator: Slip = (scene) => {
  const { tokens, found } = scene;
  if (!["%%", "%/%", "%in%"].includes(found.image)) return undefined;
  const [first, last] = [operandBefore(tokens, found), operandAfter(tokens, found)];
  if (found.image === "%in%") {
    const isSure = first && !isArithmetic(tokens[first.index - 1]);
    return { message: instead("in", "%in%"), fix: isSure ? respelling(scene, "in") : undefined };
  }
  const [name, between] = found.image === "%%" ? ["mod", ", "] : ["floor", " / "];
  const message = instead(`${name}(a${between}b)`, `a ${found.image} b`);
  if (!first || !last) return message;
  const left = textFrom(scene, first, tokens[found.index - 1]);
  const call = `${name}(${left}${between}${textFrom(scene, scene.following, last)})`;
  if (textFrom(scene, first, last).includes("#")) return message;
  return { message, fix: writing(`${name}(…)`, put(scene, call, first, last)) };
};

const notIn: Slip = (scene) => {
  const { tokens, found, following } = scene;
  const isWords = found.image === "not" && following.image === "in";
  if (!isWords && found.image !== "∉") return undefined;
  const message = "Write `not x in S` for “x is not in S”.";
  const first = operandBefore(tokens, found);
  if (!first || isArithmetic(tokens[first.index - 1])) return message;
  const negation = put(scene, `not ${first.image}`, first);
  return {
    message,
    fix: writing("not … in", negation, put(scene, "in", found, isWords ? following : found)),
  };
};

/** `x'` and `x[i]'`. */
export function primed(scene: Scene, prime: Token): Advice | undefined {
  const { tokens } = scene;
  const last: Token | undefined = tokens[prime.index - 1];
  if (!/^['’′]$/.test(prime.image) || !last || !touches(last, prime) || last.image === ")") return;
  const name = primaryStart(tokens, last);
  if (!name || !isName(name)) return undefined;
  const text = shown(name).slice(1, -1);
  return {
    message: `Write \`next ${text}\` instead of \`${text}${prime.image}\` for the value after this step.`,
    fix: writing(`next ${text}`, put(scene, `next ${name.image}`, name), put(scene, "", prime)),
  };
}

const quotes: Slip = (scene) => {
  const { source, found, expected } = scene;
  if (!/^["“”„«»'‘’′]/.test(found.image)) return undefined;
  const quotation = /["“”„«»]([^\r\n]*?)["“”«»]|['‘’]([^\r\n]*?)['‘’]/y;
  quotation.lastIndex = found.startOffset;
  const [whole, double, single] = quotation.exec(source.text) ?? [];
  const inner = double ?? single;
  const replaced = (title: string, text: string): Advice["fix"] =>
    whole
      ? { title, edits: [edit(scene, found.startOffset, quotation.lastIndex, text)] }
      : undefined;
  if (expected === EXPECTED.path) {
    if (!whole && found.image.startsWith('"'))
      return 'This file name has no closing `"` on its line.';
    return {
      message: 'Put a file name between straight `"` marks, as in `"data.csv"`.',
      fix: replaced("Write straight quotes", `"${inner}"`),
    };
  }
  if (!expected.includes(EXPECTED.value)) return primed(scene, found);
  const isLabel = whole && /^[\p{L}_][\p{L}\p{Nd}_]*$/u.test(inner);
  return {
    message: "Write a label without quotes, as in `{low, high}` or `level == low`.",
    fix: isLabel ? replaced("Drop the quotes", inner) : undefined,
  };
};

const comment: Slip = (scene) => {
  const { tokens, found, previous, following } = scene;
  if (found.image === "/" && following.image === "*")
    return "A comment starts with `#`, and ends with its line.";
  if (found.image === "*" && previous?.image === "/" && touches(previous, found))
    return "A comment starts with `#`, and ends with its line.";
  if (found.image !== "//" && !(found.image === "%" && found.startsLine)) return undefined;
  const message = `A comment starts with \`#\`, not ${shown(found)}.`;
  const words = tokens.slice(found.index + 1, found.index + 3);
  const isProse = words.every(({ tokenType, startsLine }) => tokenType === NAME && !startsLine);
  if (found.startsLine || isProse) return { message, fix: respelling(scene, "#") };
  return `${message} To divide and round down, write \`floor(a / b)\`.`;
};

const semicolon: Slip = (scene) => {
  const { source, tokens, found, following, bracket } = scene;
  if (found.image !== ";") return undefined;
  // Between brackets it comes from a spreadsheet whose commas may be decimal points.
  if (bracket) return "Separate items with `,`, not `;`, and write numbers with a decimal point.";
  const message = "There is no `;`. A declaration ends with its line.";
  if (following.startsLine || following.image === "}")
    return { message, fix: { title: "Delete it", edits: [put(scene, "")] } };
  if (following.image === "//")
    return { message, fix: writing("#", put(scene, " #", found, following)) };
  const lineEnd = /\r\n?|\n/.exec(source.text)?.[0] ?? "\n";
  const start = tokens[found.index - 1]?.end ?? 0;
  const lineBreak = edit(
    scene,
    found.startsLine ? found.startOffset : start,
    following.startOffset,
    lineEnd + " ".repeat(found.indent),
  );
  return { message, fix: { title: "Start a new line", edits: [lineBreak] } };
};

/** `c ? a : b`, which binds less tightly than any other operator. */
const questionMark: Slip = (scene) => {
  const { tokens, found } = scene;
  if (found.image !== "?") return undefined;
  const message = "Write `if c then a else b` instead of `c ? a : b`.";
  const opener = seek(
    tokens,
    found.index - 1,
    -1,
    (token) =>
      isOpeningBracket(token) ||
      isOneOf(
        token,
        ",",
        ":",
        "=",
        "~",
        "if",
        "then",
        "else",
        "where",
        "when",
        "require",
        "goto",
        "discount",
        "horizon",
      ),
  );
  let open = 0;
  const colon = seek(tokens, found.index, 1, (token) => {
    open += Number(token.image === "?") - Number(token.image === ":");
    return open === 0 || (token.startsLine && token.indent <= scene.first.indent && isName(token));
  });
  if (!opener || colon?.image !== ":" || opener.index === found.index - 1) return message;
  const { startOffset } = tokens[opener.index + 1];
  const edits = [
    edit(scene, startOffset, startOffset, "if "),
    put(scene, "then"),
    put(scene, "else", colon),
  ];
  return { message, fix: writing("if … then … else", ...edits) };
};

/** R's `if (c) a else b`, with or without braces, and a spreadsheet's `if(c, a, b)`. */
const foreignIf: Slip = (scene) => {
  const { tokens, found, expected, bracket, enclosing } = scene;
  const before = bracket && tokens[bracket.index - 1];
  if (
    bracket?.image === "{" &&
    found.image === "}" &&
    expected === "`:`" &&
    before &&
    isOneOf(before, "then", "else")
  ) {
    const edits = [put(scene, "(", bracket), put(scene, ")")];
    return {
      message: "The branches of an `if` have no braces.",
      fix: { title: "Write round brackets", edits },
    };
  }
  const message = "Write `if c then a else b`: every `if` needs its `then`.";
  if (found.image === "," && bracket?.image === "(" && before?.image === "if") {
    const items = itemsIn(tokens, bracket);
    if (items.length !== 3) return message;
    const edits = [
      put(scene, "(if ", before, bracket),
      put(scene, "then"),
      put(scene, "else", tokens[items[1][1].index + 1]),
    ];
    return { message, fix: writing("if … then … else", ...edits) };
  }
  if (expected !== "`then`" || enclosing?.image !== "if") return undefined;
  const opening = tokens[enclosing.index + 1];
  const closing = opening.image === "(" ? partnerOf(tokens, opening) : undefined;
  const next = closing && tokens[closing.index + 1];
  const isBranch =
    next === found
      ? !/^(else|th[ea]\w*|[^\w([{.])$/i.test(found.image)
      : next?.image === "-" && found.image === "else";
  if (!closing || !isBranch) return undefined;
  const then = touches(closing, next!) ? ") then " : ") then";
  return { message, fix: writing("then", put(scene, then, closing)) };
};

/** Functions whose arguments are conditions, and so have no names. */
const TAKES_CONDITIONS = /^(ifelse|if|and|or|not|count|any|all|sum|mean|expected)$/i;

const equalsSign: Slip = (scene) => {
  const { tokens, first, found, previous, following, expected, bracket } = scene;
  if (found.image === "~" && expected.startsWith("`=`") && first.image === "let") {
    return {
      message: "`let` names a value, with `=`. For a draw, write `random w ~ …`.",
      fix: writing("random", put(scene, "random", first)),
    };
  }
  if (found.image === "==" && expected.startsWith("`=`"))
    return { message: "Write `=` here; `==` compares.", fix: respelling(scene, "=") };
  if (found.image !== "=" || !previous) return undefined;
  if (expected === "`~`") {
    const isCall = isName(following) && tokens[following.index + 1].image === "(";
    return {
      message: `${shown(first)} takes a distribution, after \`~\`. For a fixed value, use \`let\` or \`param\`.`,
      fix: isCall || following.image === "categorical" ? respelling(scene, "~") : undefined,
    };
  }
  const callee = bracket?.image === "(" ? ownerOf(tokens, bracket) : undefined;
  const namesArgument = callee && isOneOf(tokens[previous.index - 1], "(", ",") && isName(previous);
  const compares =
    callee && TAKES_CONDITIONS.test(callee.image) && !/^(test|yes|no)$/.test(previous.image);
  if (expected === "`:`" || (namesArgument && !compares)) {
    const others = bracket ? itemsIn(tokens, bracket).map(([name]) => tokens[name.index + 1]) : [];
    const signs = new Set([found, ...others.filter(({ image }) => image === "=")]);
    const edits = [...signs].map(({ index, end }) => edit(scene, tokens[index - 1].end, end, ":"));
    const message = callee
      ? `Write \`${shown(previous).slice(1, -1)}: …\` to name an argument, or \`==\` to compare.`
      : "Write `:` instead of `=` between a key and its value.";
    return { message, fix: writing(":", ...edits) };
  }
  const afterValue = [EXPECTED.lineEnd, EXPECTED.nothing, "`then`", "`else`"].includes(expected);
  if (!afterValue && !/`[)\]}]`/.test(expected)) return undefined;
  return { message: "Write `==` instead of `=` to compare.", fix: respelling(scene, "==") };
};

export const FOREIGN_SIGNS = [
  comment,
  plainSign,
  dash,
  superscript,
  invisible,
  percentOperator,
  notIn,
  quotes,
  semicolon,
  questionMark,
  equalsSign,
  foreignIf,
];
