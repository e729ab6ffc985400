// Makes the files that are derived from the parser's rules.

import {
  getLookaheadPaths,
  type ISerializedGast,
  type LookaheadProductionType,
  type Rule,
} from "chevrotain";
import type { ModelParser } from "../../src/compiler/syntax/model-parser.js";
import { RESERVED_WORDS } from "../../src/compiler/syntax/tokens.js";

export interface Production extends ISerializedGast {
  name: string;
  idx: number;
  definition?: Production[];
}

function rulesOf(parser: ModelParser): Production[] {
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

/** Declarations first, then expressions. The entry points for a lone expression or set add nothing. */
export function documentedRules(parser: ModelParser): Production[] {
  const rules = rulesOf(parser).filter(({ name }) => !name.startsWith("lone"));
  const top = rules.findIndex(({ name }) => name === "model");
  return [...rules.slice(top), ...rules.slice(0, top)];
}

export function ruleName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function notation({ type, name, definition = [] }: Production, isBracketed = false): string {
  if (type === "Terminal") return name;
  if (type === "NonTerminal") return ruleName(name);
  const isAlone = definition.length === 1 && type !== "Alternative";
  const parts = definition.map((part) => notation(part, isAlone));
  if (type === "Alternation") return isBracketed ? parts.join(" | ") : `( ${parts.join(" | ")} )`;
  if (type === "Option") return `[ ${parts.join(" ")} ]`;
  if (type === "Repetition") return `{ ${parts.join(" ")} }`;
  if (type === "RepetitionMandatory") return `{ ${parts.join(" ")} }+`;
  return parts.join(" ");
}

function ebnfRule(rule: Production): string {
  const lines = [`${ruleName(rule.name).padEnd(16)} =`];
  for (const word of `${notation(rule)} ;`.split(/(?<![|[{(]|"\(") (?![\]});])/)) {
    if (`${lines.at(-1)} ${word}`.length > 100) lines.push(" ".repeat(18));
    lines[lines.length - 1] += ` ${word}`;
  }
  return `${lines.join("\n")}\n`;
}

export function ebnf(parser: ModelParser): string {
  return `(* The grammar of .mdp files, generated from the parser's rules. README.md covers layout.

   [ x ] is optional, { x } is any number of x, and { x }+ is at least one.

   NAME    Unicode letters, digits and _, not starting with a digit. A keyword is a NAME too, except
           ${RESERVED_WORDS.join(" ")}
   NUMBER  3, 0.5, .5 or 1e-3
   STRING  Text in double quotes, on one line, with no escapes. *)

${documentedRules(parser).map(ebnfRule).join("")}`;
}
