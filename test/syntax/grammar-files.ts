// Makes the files that are derived from the parser's rules.

import {
  getLookaheadPaths,
  type ISerializedGast,
  type LookaheadProductionType,
  type Rule,
} from "chevrotain";
import type { ModelParser } from "../../src/syntax/model-parser.js";
import { RESERVED_WORDS } from "../../src/syntax/tokens.js";

interface Production extends ISerializedGast {
  name: string;
  idx: number;
  definition?: Production[];
}

export function rulesOf(parser: ModelParser): Production[] {
  return parser.getSerializedGastProductions() as Production[];
}

function descendants({ definition = [] }: Production): Production[] {
  return definition.flatMap((part) => [part, ...descendants(part)]);
}

function tableRow(rule: Rule, { type, idx }: Production): string {
  const prodType = type as LookaheadProductionType;
  const paths = getLookaheadPaths({ rule, prodType, occurrence: idx, maxLookahead: 1 });
  const starts = (type === "Alternation" ? paths : paths.slice(0, 1)).map((alternative) => {
    const names = new Set(alternative.map(([first]) => first.name));
    return `'${[...names].join(" ")}'`;
  });
  return `  "${rule.name} ${type} ${idx}": [${starts.join(", ")}],\n`;
}

export function lookaheadTable(parser: ModelParser): string {
  const rows = rulesOf(parser).flatMap((rule) =>
    descendants(rule)
      .filter(({ type }) => /^(Alternation|Option|Repetition)/.test(type))
      .map((decision) => tableRow(parser.getGAstProductions()[rule.name], decision)),
  );
  return `// Generated from the parser's rules; grammar/README.md says how.

/** The tokens that each alternative of each decision starts with, by rule, kind and occurrence. */
// prettier-ignore
export const LOOKAHEAD: Record<string, string[]> = {
${rows.join("")}};
`;
}

/** The rules that a model can reach, each after the first rule that uses it. */
function inReadingOrder(rules: Production[]): Production[] {
  const ordered = new Set(rules.filter(({ name }) => name === "model"));
  for (const rule of ordered) {
    for (const { type, name } of descendants(rule)) {
      if (type === "NonTerminal") ordered.add(rules.find((other) => other.name === name)!);
    }
  }
  const isDeclarative = (rule: Production) => rules.indexOf(rule) >= rules.indexOf([...ordered][0]);
  const reached = rules.filter((rule) => ordered.has(rule));
  return [...reached.filter(isDeclarative), ...reached.filter((rule) => !isDeclarative(rule))];
}

function ruleName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function notation({ type, name, definition = [] }: Production, isWholeRule = false): string {
  if (type === "Terminal") return name;
  if (type === "NonTerminal") return ruleName(name);
  const isAlone = definition.length === 1 && type !== "Alternative";
  const parts = definition.map((part) => notation(part, isAlone));
  if (type === "Alternation") return isWholeRule ? parts.join(" | ") : `( ${parts.join(" | ")} )`;
  if (type === "Option") return `[ ${parts.join(" ")} ]`;
  if (type === "Repetition") return `{ ${parts.join(" ")} }`;
  if (type === "RepetitionMandatory") return `{ ${parts.join(" ")} }+`;
  return parts.join(" ");
}

function ebnfRule(rule: Production): string {
  const lines = [`${ruleName(rule.name).padEnd(16)} =`];
  for (const word of `${notation(rule)} ;`.split(/(?<!\|) /)) {
    if (`${lines.at(-1)} ${word}`.length > 100) lines.push(" ".repeat(18));
    lines[lines.length - 1] += ` ${word}`;
  }
  return `${lines.join("\n")}\n`;
}

export function ebnf(parser: ModelParser): string {
  return `(* The grammar of .mdp files, generated from the parser's rules. README.md adds the rules of layout.

   [ x ] is optional, { x } is any number of x, and { x }+ is at least one.

   NAME    Unicode letters, digits and _, not starting with a digit. Any keyword can be a NAME except
           ${RESERVED_WORDS.join(" ")}
   NUMBER  3, 0.5, .5 or 1e-3
   STRING  Text in double quotes, on one line, with no escapes. *)

${inReadingOrder(rulesOf(parser)).map(ebnfRule).join("")}`;
}
