// Rules in words, and as a `policy` block.
import type { Program } from "../../runtime/mdp/program.js";
import { RESERVED_WORDS } from "../../compiler/syntax/tokens.js";
import { shortNumber, splitName } from "../../base/values/domain.js";
import { type Choice, type Condition, conditionsIn, type List, type Lists } from "./list.js";

const NAME = /^[\p{L}_][\p{L}\p{M}\p{Nd}_]*$/u;
const LITERAL = /^(true|false|-?\d[\d.]*(e[+-]?\d+)?)$/;
const LINE_WIDTH = 100;

export interface WordedList {
  stage?: string;
  /** The first that applies decides. */
  rules: { when: string; then: string }[];
  otherwise: string;
}

/** Labels from a table, such as `North field`, may have no spelling in the language. */
export function canSpell(text: string): boolean {
  const { name, indices } = splitName(text);
  return [name, ...indices].every(
    (word) =>
      LITERAL.test(word) || (NAME.test(word) && !RESERVED_WORDS.some((own) => own === word)),
  );
}

function conditionsText(conditions: Condition[]): string {
  const upTo = ({ threshold, isStrict }: Condition): string =>
    `${isStrict ? "<=" : "<"} ${threshold}`;
  const texts = conditions.flatMap((condition) => {
    const { feature, threshold, isStrict, isAbove } = condition;
    if (feature.says) return feature.says[Number(isAbove)];
    const opposite = conditions.find(
      (other) => other.feature === feature && other.isAbove !== isAbove,
    );
    if (!isAbove) return opposite ? [] : `${feature.text} ${upTo(condition)}`;
    if (!opposite) return `${feature.text} ${isStrict ? ">" : ">="} ${threshold}`;
    return feature.isWhole && opposite.threshold === threshold + 1
      ? `${feature.text} == ${threshold}`
      : `${threshold} ${isStrict ? "<" : "<="} ${feature.text} ${upTo(opposite)}`;
  });
  return texts.join(" and ");
}

/** A policy needs a number in full, since it must match its member. */
function valueText(value: Choice["values"][number], isShort = false): string {
  if (typeof value === "object") return isShort ? value.words : value.formula;
  return isShort && typeof value === "number" ? shortNumber(value) : String(value);
}

export function wordedLists(program: Program, lists: Lists): WordedList[] {
  return program.stages.flatMap(({ name, actions }, stage) => {
    const said = ({ values }: Choice): string =>
      actions
        .map((slot, k) => `${program.slots[slot].name} = ${valueText(values[k], true)}`)
        .join(", ");
    const rules = lists[stage].rules.map(({ conditions, choice }) => ({
      when: conditionsText(conditions),
      then: said(choice),
    }));
    return actions.length > 0
      ? [{ stage: name || undefined, rules, otherwise: said(lists[stage].otherwise) }]
      : [];
  });
}

function lineOf(target: string, { rules, otherwise }: List, action: number): string {
  const last = valueText(otherwise.values[action]);
  const branches = rules
    .slice(0, rules.findLastIndex(({ choice }) => valueText(choice.values[action]) !== last) + 1)
    .map(
      ({ conditions, choice }) =>
        `if ${conditionsText(conditions)} then ${valueText(choice.values[action])}`,
    );
  if (branches.length === 1 && last === "false")
    return `  ${target} = ${conditionsText(rules[0].conditions)}`;
  const line = `  ${target} = ${[...branches, last].join(" else ")}`;
  return branches.length === 0 || (branches.length === 1 && line.length <= LINE_WIDTH)
    ? line
    : `  ${target} =\n    ${[...branches, last].join("\n    else ")}`;
}

/** Null if it needs a label that the language cannot spell. */
export function policyBlock(program: Program, lists: Lists): string | null {
  const { slots, stages, definition } = program;
  const words = [
    ...program.actions.map((slot) => slots[slot].name),
    ...lists
      .flatMap(({ rules, otherwise }) => [...rules.map(({ choice }) => choice), otherwise])
      .flatMap(({ values }) => values.filter((value) => typeof value === "string")),
  ];

  if (!words.every(canSpell) || conditionsIn(lists).some(({ feature }) => !feature.isSpelt))
    return null;
  let name = "simple";
  for (let k = 2; definition.policies.includes(name); k++) name = `simple${k}`;
  const baseName = (slot: number): string => splitName(slots[slot].name).name;
  const lines = stages.flatMap((stage, k) =>
    stage.actions.map((slot, action) => {
      const isShared = stages.some(
        (other) => other !== stage && other.actions.map(baseName).includes(baseName(slot)),
      );
      return lineOf(`${isShared ? `${stage.name}.` : ""}${slots[slot].name}`, lists[k], action);
    }),
  );
  return [`policy ${name} {`, ...lines, "}"].join("\n");
}
