// Simple rules as sentences.
import { listed } from "../../base/diagnostics/wording.js";
import { percent } from "../../base/values/numbers.js";
import { timeText } from "../../base/values/units.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { Choice, Condition, Feature, Lists } from "../../tasks/rules/list.js";
import {
  capitalised,
  claimText,
  orderText,
  spoken,
  subjectOf,
  type Terms,
  valueSaid,
} from "./terms.js";

export interface SpokenList {
  stage: string;
  /** The first that applies decides. */
  lines: string[];
}

/** What a rule measures, and how to say an amount of it. */
function scaleOf(terms: Terms, { about, time }: Feature): [string, (amount: number) => string] {
  const { name, member, isBelief } = about;
  if (time === "is") return ["the time so far", (amount) => timeText(terms.units, amount)];
  if (member !== undefined) return [`the chance that ${claimText(terms, name, member)}`, percent];
  const subject = isBelief ? `the estimate of ${spoken(name)}` : subjectOf(terms, name);
  return [subject, (amount) => valueSaid(terms, name, amount)];
}

function conditionsText(terms: Terms, conditions: Condition[]): string {
  const clauses = [...new Set(conditions.map(({ feature }) => feature))].map((feature) => {
    const [low, high] = [true, false].map((side) =>
      conditions.find((own) => own.feature === feature && own.isAbove === side),
    );
    const { name, member, other } = feature.about;
    if (feature.says)
      return low || other !== undefined
        ? claimText(terms, name, low ? member! : other!)
        : `${spoken(name)} is not ${member}`;
    const [subject, amount] = scaleOf(terms, feature);
    if (feature.isWhole && low && high?.threshold === low.threshold + 1)
      return `${subject} is ${amount(low.threshold)}`;
    const ends = [
      low && `${low.isStrict ? "over" : "at least"} ${amount(low.threshold)}`,
      high && `${high.isStrict ? "at most" : "under"} ${amount(high.threshold)}`,
    ];
    return `${subject} is ${ends.filter(Boolean).join(" but ")}`;
  });
  return listed(clauses);
}

function choiceText(terms: Terms, names: string[], { values }: Choice): string {
  const plain = values.flatMap((own, k) => (typeof own === "object" ? [] : [[names[k], own]]));
  const formulas = values.flatMap((own, k) =>
    typeof own === "object" ? `set ${spoken(names[k])} to ${own.words.replaceAll("*", "×")}` : [],
  );
  return listed([orderText(terms, Object.fromEntries(plain)), ...formulas].filter(Boolean));
}

/** For each stage that decides anything. */
export function spokenLists(terms: Terms, program: Program, lists: Lists): SpokenList[] {
  return program.stages.flatMap(({ name, actions }, k) => {
    const { rules, otherwise } = lists[k];
    const names = actions.map((slot) => program.slots[slot].name);
    const lines = [
      ...rules.map(
        ({ conditions, choice }, n) =>
          `${n > 0 ? "otherwise, if" : "if"} ${conditionsText(terms, conditions)}, ${choiceText(terms, names, choice)}.`,
      ),
      `${rules.length > 0 ? "otherwise" : "always"} ${choiceText(terms, names, otherwise)}.`,
    ];
    return actions.length > 0 ? [{ stage: name, lines: lines.map(capitalised) }] : [];
  });
}
