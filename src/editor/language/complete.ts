// What may come at the cursor. The declaration there seldom parses, so its tokens are read instead.
import { DISTRIBUTIONS } from "../../compiler/model/builtins.js";
import { startsDeclaration } from "../../compiler/syntax/layout.js";
import { tokenize } from "../../compiler/syntax/lexer.js";
import {
  DECLARATION_WORDS,
  isClosingBracket,
  isDeclarationWord,
  isName,
  isOneOf,
  isOpeningBracket,
  NUMBER,
  STRING,
  type Token,
} from "../../compiler/syntax/tokens.js";
import { type Builtin, distributions, formulas } from "./builtins.js";
import { descriptionOf, excerptOf } from "./hover.js";
import type { Entity, Names, Scope } from "./names.js";

export interface Completion {
  label: string;
  kind: Entity["kind"] | "keyword" | "function" | "file";
  detail?: string;
  description?: string;
}

const NAMING = "param set state action let random unknown observe stage policy".split(" ");
const STARTS_A_VALUE = "if match not next true false".split(" ");
const AFTER_A_VALUE = "then else and or in for where by points".split(" ");
/** The words that may follow in each kind of declaration, besides those of formulas. */
const CLAUSES: Record<string, string> = {
  param: "within from",
  set: "from",
  state: "within",
  hidden: "within",
  action: "within",
  random: "nodes quantiles rounded to",
  next: "nodes quantiles rounded to",
  reward: "at end",
  maximize: "per",
  minimize: "per",
  subject: "per",
};
/** The only words that can follow these at the start of a declaration. */
const SECOND_WORDS: Record<string, string> = {
  hidden: "state",
  states: "where",
  stop: "when",
  subject: "to",
  "subject to": "total average",
  maximize: "total average",
  minimize: "total average",
  time: "in",
  learning: "active passive none",
};

const keywords = (words: readonly string[]): Completion[] =>
  words.map((label) => ({ label, kind: "keyword" }));
const builtins = (list: Builtin[]): Completion[] =>
  list.map(({ name, usage, meaning }) => ({
    label: name,
    kind: "function",
    detail: usage.split("\n")[0],
    description: meaning,
  }));
const offered = (entities: Iterable<Entity>, ...kinds: Entity["kind"][]): Completion[] =>
  [...entities]
    .filter(({ kind }) => kinds.length === 0 || kinds.includes(kind))
    .map((entity) => ({
      label: entity.name,
      kind: entity.kind,
      detail: excerptOf(entity).split("\n")[0],
      description: descriptionOf(entity),
    }));

function endsValue(token: Token): boolean {
  if (isOneOf(token, "by", "points", "within", "per", "nodes", "quantiles", "to", "when"))
    return false;
  const isLiteral = token.tokenType === NUMBER || token.tokenType === STRING;
  return isLiteral || isName(token) || isClosingBracket(token) || isOneOf(token, "true", "false");
}

/** The brackets that are open after the first `count` tokens, outermost first. */
function openBrackets(tokens: Token[], count: number): Token[] {
  const isBlock = ({ index }: Token): boolean =>
    index >= 2 && tokens[index - 2].startsLine && isOneOf(tokens[index - 2], "stage", "policy");
  let open: Token[] = [];
  for (const token of tokens.slice(0, count)) {
    // What an earlier declaration left open has no bearing.
    if (startsDeclaration(tokens, token, 0)) open = open.filter(isBlock);
    if (isOpeningBracket(token)) open.push(token);
    else if (isClosingBracket(token)) open.pop();
  }
  return open;
}

/** The indices and arguments that a declaration's tokens bring in. */
function localsOf(tokens: Token[]): Completion[] {
  const isFunction = tokens[0]?.image === "let" && tokens[2]?.image === "(";
  const headerEnd = isFunction ? tokens.findIndex(({ image }) => image === ")") : 0;
  return tokens.flatMap((token, k): Completion[] => {
    if (k < 2 || !isName(token)) return [];
    if (k < headerEnd) return [{ label: token.image, kind: "argument" }];
    const binds = isOneOf(tokens[k - 1], "for", "[", ",") && tokens[k + 1]?.image === "in";
    return binds ? [{ label: token.image, kind: "index" }] : [];
  });
}

/** The labels that a name's declaration lists, itself or through a named set. */
function labelsOf(names: Names, scope: Scope, name: string): Entity[] {
  const declaration = scope.get(name)?.places[0].declaration;
  const set = declaration && "set" in declaration ? declaration.set : undefined;
  const listing =
    set?.kind === "named" ? scope.get(set.name.text)?.places[0].declaration : declaration;
  return [...names.labels.values()].filter(({ places }) =>
    places.some((place) => place.declaration === listing),
  );
}

class Cursor {
  private readonly tokens: Token[];
  /** How many tokens come before the word that is being typed. */
  private readonly count: number;
  private readonly brackets: Token[];
  /** The tokens of this declaration, or of this line of a policy. */
  private readonly item: Token[];
  private readonly before: Token[];
  private readonly scope: Scope;
  private readonly inPolicy: boolean;

  constructor(
    private readonly names: Names,
    start: number,
    private readonly startsLine: boolean,
  ) {
    const tokens = (this.tokens = tokenize(names.root.text).tokens);
    const count = (this.count = tokens.findIndex(({ startOffset }) => startOffset >= start));
    const open = openBrackets(tokens, count);
    const blocks = (word: string): Token[] =>
      open.filter(({ image, index }) => image === "{" && tokens[index - 2]?.image === word);
    const [stages, [policy]] = [blocks("stage"), blocks("policy")];
    this.brackets = open.slice(stages.length + (policy ? 1 : 0));
    this.inPolicy = policy !== undefined;
    const opensItem = (token: Token): boolean =>
      token.startsLine && isDeclarationWord(token) && !this.continues(token.index);
    const first = Math.max(0, tokens.slice(0, count).findLastIndex(opensItem));
    const end = tokens.findIndex((token) => token.index > count && opensItem(token));
    this.item = tokens.slice(first, end);
    this.before = tokens.slice(first, count);
    const seen = policy
      ? [...names.inside.values()]
      : stages.map(({ index }) => names.inside.get(tokens[index - 1].image) ?? []);
    this.scope = new Map([names.top, ...seen].flatMap((scope) => [...scope]));
  }

  /** Whether the token at `index` must belong to the formula before it. */
  private continues(index: number): boolean {
    const last = this.tokens[index - 1];
    if (startsDeclaration(this.tokens, this.tokens[index], 0) && index !== this.count) return false;
    return !!last && last.image !== "{" && (!endsValue(last) || last.image === "goto");
  }

  completions(): Completion[] {
    const { names, scope, before, brackets, tokens, count } = this;
    const last = tokens[count - 1];
    const opensItem = this.startsLine || last.image === "{";
    if (opensItem && brackets.length === 0 && !this.continues(count))
      return this.inPolicy
        ? [...offered(scope.values(), "action"), ...offered(names.stages.values())]
        : keywords(DECLARATION_WORDS);
    const head = before[0].image;
    const opening = before.length <= 2 ? before.map(({ image }) => image).join(" ") : "";
    if (Object.hasOwn(SECOND_WORDS, opening)) return keywords(SECOND_WORDS[opening].split(" "));
    if (NAMING.includes(opening) || opening === "hidden state" || last.image === "for") return [];
    if (opening === "reward" || opening === "terminal") return this.rewards();
    if (opening === "start")
      return [...offered(names.top.values(), "state"), ...offered(names.stages.values())];
    if (last.image === "next") return offered(scope.values(), "state");
    if (last.image === ".")
      return offered(names.inside.get(tokens[count - 2].image)?.values() ?? [], "action");
    if (last.image === "~") return [...builtins(distributions), ...keywords(["if", "match"])];
    if (isOneOf(before[0], "maximize", "minimize", "subject") && brackets.length === 0) {
      if (isOneOf(last, "total", "average", "per")) return this.rewards();
      if (last.image === ",") return keywords(["discount", "horizon"]);
    }
    if (before.length > 1 && endsValue(last) && !isOneOf(last, "discount", "horizon"))
      return keywords([...(CLAUSES[head]?.split(" ") ?? []), ...AFTER_A_VALUE]);
    if (isOneOf(last, "in", "within", "grid", "to"))
      return [
        ...offered(scope.values(), "set"),
        ...keywords(last.image === "in" && /state|hidden/.test(head) ? ["bool", "grid"] : ["bool"]),
        ...offered(scope.values(), "param"),
      ];
    return this.argumentNames() ?? this.values();
  }

  private rewards(): Completion[] {
    return offered(this.names.shared.values(), "reward", "terminal");
  }

  private argumentNames(): Completion[] | undefined {
    const { tokens, count, names } = this;
    const bracket = this.brackets.at(-1);
    if (bracket?.image !== "(" || !isOneOf(tokens[count - 1], "(", ",")) return undefined;
    const callee = tokens[bracket.index - 1].image;
    const all = isOneOf(this.before[0], "goto", "start")
      ? names.statesOf(callee).map(({ name }) => name)
      : (DISTRIBUTIONS.get(callee) ?? []).flatMap((form) => (form.names[1] ? form.names : []));
    const given = tokens
      .slice(bracket.index, count)
      .filter(({ index }) => tokens[index + 1].image === ":")
      .map(({ image }) => image);
    const missing = all.filter((name) => !given.includes(name));
    return all.length === 0
      ? undefined
      : missing.map((name) => ({ label: `${name}: `, kind: "argument" }));
  }

  private values(): Completion[] {
    const { names, scope, tokens, count, before } = this;
    const compares = isOneOf(tokens[count - 1], "==", "!=", "=");
    const isDrawn = before.some(({ image }) => ["~", "cdf", "quantile"].includes(image));
    return [
      ...offered(compares ? labelsOf(names, scope, tokens[count - 2]?.image) : []),
      ...offered(before[0].image === "goto" ? names.stages.values() : []),
      ...localsOf(this.item),
      ...offered(scope.values()),
      ...offered(names.labels.values()),
      ...builtins(formulas),
      ...builtins(isDrawn ? distributions : []),
      ...keywords(STARTS_A_VALUE),
    ];
  }
}

/** The likeliest first. Each replaces the text from `start` to the cursor. */
export function complete(
  names: Names,
  offset: number,
  standardModels: string[],
): { start: number; items: Completion[] } {
  const line = names.root.text
    .slice(0, offset)
    .split(/[\r\n]/)
    .at(-1)!;
  const path = /^\s*import\s*"([^"]*)$/.exec(line);
  if (path)
    return {
      start: offset - path[1].length,
      items: standardModels.map((name) => ({ label: `std:${name}`, kind: "file" })),
    };
  const word = /[\p{L}\p{M}\p{Nd}_]*$/u.exec(line.slice(-200))![0];
  const start = offset - word.length;
  const isCode = !/["#]/.test(line.replace(/"[^"]*"/g, "")) && !/^\d/.test(word);
  const all = isCode ? new Cursor(names, start, line.trimStart() === word).completions() : [];
  const seen = new Set<string>();
  return { start, items: all.filter(({ label }) => !seen.has(label) && seen.add(label)) };
}
