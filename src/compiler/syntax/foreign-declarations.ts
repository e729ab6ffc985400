// Lines that start as in R, JAGS or PRISM, and not with one of the language's keywords.
import { nameOf, put, respelling, textFrom, touches, withGuess, writing } from "./advice.js";
import type { Advice, Scene, Slip } from "./advice.js";
import { primed } from "./foreign-signs.js";
import { EXPECTED, shown } from "./mismatch.js";
import { declares, partnerOf, seek } from "./stretches.js";
import { DECLARATION_WORDS, NUMBER, isName, isOneOf, type Token } from "./tokens.js";

const NO_WRAPPER = "A model is a list of declarations, with nothing around them.";
const NO_LOOPS =
  "There are no loops. An index covers every member of a set, as in `let y[i in 1..5] = …`, and " +
  "`next` covers every step.";

const FIRST_WORDS: [words: string[], advice: string][] = [
  [["mdp", "dtmc", "pomdp", "module", "endmodule", "endrewards", "model"], NO_WRAPPER],
  [["for", "while"], NO_LOOPS],
  [["rewards"], "Write each reward as `reward name = …`."],
  [["library", "source"], 'Take in another model\'s declarations with `import "other.mdp"`.'],
  [["if"], "An `if` is part of a formula, as in `next n = if c then a else b`."],
];

/** The last token of `<-`, `←` or `:=`. */
function arrowAt(tokens: Token[], sign: Token): Token | undefined {
  if (sign.image === "←") return sign;
  const second: Token | undefined = tokens[sign.index + 1];
  return second && touches(sign, second) && ["<-", ":="].includes(sign.image + second.image)
    ? second
    : undefined;
}

const arrow: Slip = (scene) => {
  const last = arrowAt(scene.tokens, scene.found);
  if (!last) return undefined;
  const sign = scene.expected === "`~`" ? "~" : "=";
  return {
    message: `Write \`${sign}\` instead of \`${textFrom(scene, scene.found, last)}\`.`,
    fix: /`[=~]`/.test(scene.expected) ? respelling(scene, sign, last) : undefined,
  };
};

/** `x <- 3`, `x = y + 1` and `x ~ …`, where the right side and the rest of the file tell the keyword. */
function assignment(scene: Scene): Advice | undefined {
  const { tokens, found, following } = scene;
  const arrowEnd = arrowAt(tokens, following);
  if (!arrowEnd && !isOneOf(following, "=", "~")) return undefined;
  const name = shown(found).slice(1, -1);
  const sign = following.image === "~" ? "~" : "=";
  const keywords = sign === "~" ? ["random"] : ["let", "param"];
  const ways = keywords.map((keyword) => `\`${keyword} ${name} ${sign} …\``).join(", ");
  const remark = arrowEnd
    ? `, and uses \`=\` instead of \`${textFrom(scene, following, arrowEnd)}\``
    : "";
  const message = `A declaration starts with a keyword${remark}. Write ${ways} or \`next ${name} ${sign} …\`.`;

  const value = tokens[(arrowEnd ?? following).index + 1];
  const number = value.image === "-" ? tokens[value.index + 1] : value;
  const after = tokens[number.index + 1];
  const isConstant = number.tokenType === NUMBER && (after.startsLine || after.image === ";");
  const isState = declares(tokens, "state", found);
  // A number given to a state may be its start.
  if ((isState && isConstant) || declares(tokens, "action", found)) return { message };
  if (value.image === "function" && after.image === "(") {
    const closing = partnerOf(tokens, after);
    const edits = closing && [
      put(scene, `let ${found.image}`, found, value),
      put(scene, ") =", closing),
    ];
    return {
      message: `Write a function as \`let ${name}(x) = …\`.`,
      fix: edits && writing("let", ...edits),
    };
  }
  const keyword = isState ? "next" : sign === "~" ? "random" : isConstant ? "param" : "let";
  const head = `${keyword} ${found.image} ${sign}`;
  return { message, fix: writing(head, put(scene, head, found, arrowEnd ?? following)) };
}

/** PRISM's `x : [0..6] init 3`. */
function variable(scene: Scene): Advice | undefined {
  const { source, tokens, found, following } = scene;
  const set = tokens[following.index + 1];
  if (following.image !== ":" || !["[", "bool"].includes(set.image)) return undefined;
  const message = "Write a variable as `state x in 0..6`, and its first value as `start x = 3`.";
  const last = set.image === "[" ? partnerOf(tokens, set) : set;
  if (!last) return { message };
  const members = textFrom(scene, set, last).replace(/^\[|\]$/g, "");
  const edits = [put(scene, `state ${found.image} in ${members}`, found, last)];
  const init = tokens[last.index + 1];
  if (init.image === "init") {
    const lineEnd = /\r\n?|\n/.exec(source.text)?.[0] ?? "\n";
    edits[0] = put(scene, `${edits[0].text}${lineEnd}start ${found.image} =`, found, init);
  }
  return { message, fix: writing("state", ...edits) };
}

/** PRISM's `const double p = …` and `formula f = …`. */
function constant(scene: Scene): Advice | undefined {
  const { found, following } = scene;
  const keyword = found.image === "const" ? "param" : found.image === "formula" && "let";
  if (!keyword) return undefined;
  const last = /^(int|double|bool)$/.test(following.image) ? following : found;
  const message = `Write \`${keyword}\` instead of \`${textFrom(scene, found, last)}\`.`;
  return { message, fix: respelling(scene, keyword, last) };
}

function indexed(scene: Scene): Advice | string | undefined {
  const { tokens, following } = scene;
  const closing = following.image === "[" ? partnerOf(tokens, following) : undefined;
  if (!closing) return undefined;
  return (
    primed(scene, tokens[closing.index + 1]) ??
    "A declaration starts with a keyword. Write `let y[i in SET] = …` for each member of a set, " +
      "and `next n = …` for the value after this step."
  );
}

/** PRISM's `[burn] x < 6 -> 0.5 : (x' = x + 1) + …`. */
function isCommand({ tokens, found }: Scene): boolean {
  if (found.image !== "[") return false;
  const arrow = seek(
    tokens,
    found.index,
    1,
    ({ image, index, startsLine }) =>
      (startsLine && index > found.index) || (image === "-" && tokens[index + 1].image === ">"),
  );
  return arrow?.image === "-";
}

const notADeclaration: Slip = (scene) => {
  const { source, found, following, expected } = scene;
  if (expected !== EXPECTED.declaration) return undefined;
  if (isCommand(scene)) {
    return (
      "There are no guarded commands. Write the choices as `action a in {…}`, the guards as " +
      "`require …`, and each state's update as `next x = …` or `next x ~ categorical {…}`."
    );
  }
  const foreign = FIRST_WORDS.find(([words]) => words.includes(found.image))?.[1];
  if (!isName(found)) return foreign;
  const advice =
    assignment(scene) ??
    variable(scene) ??
    constant(scene) ??
    primed(scene, following) ??
    indexed(scene) ??
    foreign;
  if (advice) return advice;
  if (isOneOf(found, "nodes", "quantiles", "rounded"))
    return `${shown(found)} must be on the same line as the \`)\` of its distribution.`;
  if (isOneOf(found, "discount", "horizon"))
    return `${shown(found)} is part of the objective: \`maximize total r, discount 0.95, horizon 50\`.`;
  const message = `${shown(found)} does not start a declaration.`;
  const text = found.image.replace(/^param.*/, "params");
  const guess = withGuess(message, { ...nameOf(source, found), text }, DECLARATION_WORDS);
  if (guess.message !== message) return guess;
  return `${message} One starts with a keyword such as \`param\`, \`state\`, \`action\`, \`let\` or \`next\`.`;
};

export const FOREIGN_DECLARATIONS = [arrow, notADeclaration];
