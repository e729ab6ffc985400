// A model's states, decisions, beliefs and amounts, in words that can be read aloud.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { listed } from "../../base/diagnostics/wording.js";
import { splitName, type Value } from "../../base/values/domain.js";
import { counted, exactText, figure, percent } from "../../base/values/numbers.js";
import {
  discountingText,
  grouped,
  inUnit,
  periodOf,
  timeText,
  unitBeside,
  unitOf,
} from "../../base/values/units.js";
import type { Model } from "../../compiler/model/model.js";
import { marginalOf, MOST_VALUES_LISTED, valueName } from "../../runtime/beliefs/marginals.js";
import type { LatentVariable, Weights } from "../../runtime/mdp/belief-space.js";
import { posteriorsOf } from "../../runtime/mdp/posterior.js";
import type { Program } from "../../runtime/mdp/program.js";
import { seenState, type Situation } from "../../runtime/mdp/situation.js";
import { measureOf } from "../../base/values/dimensions.js";

/** What the author has said of the model's names. */
export type Terms = Pick<Model, "units" | "meanings" | "indexSets">;

/** A comment longer than this is no clause of a sentence. */
const MOST_IN_CLAUSE = 70;
const FEW_FLAGS = 3;
/** Amounts under this are written in full. */
const WRITTEN_OUT = 1e7;
const NUMBER = /\d+(?:\.\d+)?(?:e[+-]?\d+)?/g;

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** `adult_risk[male]` becomes "adult risk (male)". */
export function spoken(name: string): string {
  const { name: declared, indices } = splitName(name);
  const words = declared.replace(/(?<=[^_])_(?=[^_])/g, " ");
  return indices.length > 0 ? `${words} (${indices.join(", ")})` : words;
}

/** What one member of each of a name's index sets is called, where the set's name can say. */
function memberNouns({ indexSets }: Terms, name: string): (string | undefined)[] {
  return (indexSets.get(splitName(name).name) ?? []).map((set) =>
    set && /^\p{Lu}\p{Ll}{2,}$/u.test(set) && !/[^su]s$/.test(set) ? set.toLowerCase() : undefined,
  );
}

/** A bare number would be taken for an amount, so it follows its set's name, as in "patch 2". */
function indexText(terms: Terms, name: string): string {
  const nouns = memberNouns(terms, name);
  return splitName(name)
    .indices.map((index, k) => (nouns[k] && /^\d+$/.test(index) ? `${nouns[k]} ${index}` : index))
    .join(", ");
}

/** As in "every patch". */
function allText(terms: Terms, name: string): string {
  const nouns = memberNouns(terms, name);
  return nouns.length === 1 && nouns[0] ? `every ${nouns[0]}` : "all";
}

export function elementText(terms: Terms, name: string): string {
  const index = indexText(terms, name);
  return spoken(splitName(name).name) + (index && ` (${index})`);
}

/** With commas between thousands, and with "0.032 million ducks" written out as "32,000 ducks". */
export function said(numbers: string, unit: string | undefined): string {
  if (!unit || unit === "1") return grouped(numbers);
  const [, size, counted] = /^(thousand|million|billion)s? (?:of )?(.+)$/.exec(unit) ?? [];
  if (!size) return inUnit(numbers, unit);
  const { scale } = measureOf(size);
  const largest = Math.max(...(numbers.match(NUMBER) ?? []).map((own) => scale * Number(own)));
  const [word, divisor] =
    largest < WRITTEN_OUT ? ["", 1] : largest < 1e9 ? ["million ", 1e6] : ["billion ", 1e9];
  const scaled = numbers.replace(NUMBER, (own) => figure((Number(own) * scale) / divisor, 12));
  return inUnit(scaled, word + counted);
}

/** A name as the subject of a sentence. One that is what it counts becomes "the number of ducks". */
export function subjectOf(terms: Terms, name: string): string {
  const counts = unitOf(terms.units, name)?.split(" ").at(-1) === splitName(name).name;
  return `${counts ? "the number of " : ""}${elementText(terms, name)}`;
}

/** A value that follows its name, so that "8 million" will do for `ducks`. */
export function valueSaid({ units }: Terms, name: string, value: Value): string {
  if (typeof value !== "number") return String(value);
  const declared = ` ${splitName(name).name}`;
  const unit = unitBeside(units, name);
  // A number that someone wrote is short, and one that was computed is not.
  const isWritten =
    Number.isInteger(value) || Number(value.toPrecision(7)) === Number(value.toPrecision(13));
  const number = isWritten ? exactText(value) : figure(value, 4);
  if (!unit?.endsWith(declared))
    return (unit?.startsWith("thousand ") ? said : inUnit)(number, unit);
  const size = unit.slice(0, -declared.length);
  return size === "thousand" ? grouped(figure(1000 * Number(number), 12)) : inUnit(number, size);
}

/** With its share of the whole, where that means something. */
export function amountText(amount: number, whole?: number | null, unit?: string): string {
  const share = Math.abs(amount / (whole ?? NaN));
  if (share > 0 && share < 1e-4) return "less than 0.01%";
  const part = share > 0 && share < 1 ? ` (${percent(Number(share.toPrecision(2)))})` : "";
  return said(figure(Math.abs(amount), 3), unit) + part;
}

/** That a yes-or-no name has a value, in the words of its comment if that begins with "Whether". */
function commentClause(terms: Terms, name: string, value: Value): string | undefined {
  const [, clause] = /^Whether ([^,;:.\n]+)\.?$/.exec(terms.meanings.get(name) ?? "") ?? [];
  if (!(clause?.length <= MOST_IN_CLAUSE) || /\bor\b/.test(clause)) return undefined;
  if (String(value) === "true") return clause;
  if (String(value) !== "false") return undefined;
  // Only a plain "she is ill" can safely be turned round.
  const [, opening, rest] = /^((?:\S+ ){1,2}(?:is|are)) (\S+(?: \S+)?)$/.exec(clause) ?? [];
  return rest && !/^(not?|still)\b/.test(rest)
    ? `${opening} not ${rest}`
    : `it is not so that ${clause}`;
}

/** That a name has a value. */
export function claimText(terms: Terms, name: string, value: Value): string {
  return (
    commentClause(terms, name, value) ??
    `${subjectOf(terms, name)} is ${valueSaid(terms, name, value)}`
  );
}

/** Whether a sentence that a name has this value has its comment in place of the name. */
export function isToldByComment(terms: Terms, name: string, value: Value): boolean {
  return commentClause(terms, name, value) !== undefined;
}

/** The yes-or-no elements of each declaration, and the other entries. */
function flagsIn(parts: Witness): [flags: Map<string, string[]>, others: [string, Value][]] {
  const flags = new Map<string, string[]>();
  const others = Object.entries(parts).filter(([name, value]) => {
    if (typeof value !== "boolean") return true;
    const declared = splitName(name).name;
    flags.set(declared, [...(flags.get(declared) ?? []), name]);
    return false;
  });
  return [flags, others];
}

/** The elements of a declaration that all have one value are told once, and followed by " for all". */
function merged(
  terms: Terms,
  parts: [string, Value][],
): [name: string, value: Value, all: string][] {
  return parts.flatMap(([name, value]): [string, Value, string][] => {
    const declared = splitName(name).name;
    const elements = parts.filter(([other]) => splitName(other).name === declared);
    if (elements.length < 2 || elements.some(([, own]) => own !== value))
      return [[name, value, ""]];
    return name === elements[0][0] ? [[declared, value, ` for ${allText(terms, name)}`]] : [];
  });
}

function stateClauses(terms: Terms, state: Witness): string[] {
  const [flags, others] = flagsIn(state);
  return [
    ...merged(terms, others).map(([name, value, all]) => claimText(terms, name, value) + all),
    ...[...flags].flatMap(([declared, names]) => {
      if (names.length <= FEW_FLAGS)
        return names.map((name) => claimText(terms, name, state[name]));
      const holding = names.filter((name) => state[name]).map((name) => indexText(terms, name));
      const which =
        holding.length === names.length
          ? allText(terms, declared)
          : holding.length > 0
            ? `only ${listed(holding)}`
            : "none";
      return `${spoken(declared)} is true for ${which}`;
    }),
  ];
}

export function stateText(terms: Terms, state: Witness): string {
  return listed(stateClauses(terms, state));
}

/** As an order, such as "choose “wait” as the treatment" or "set quota to 2 tonnes". */
export function orderText(terms: Terms, action: Witness): string {
  const [flags, others] = flagsIn(action);
  const numbers = merged(terms, others).flatMap(([name, value, all]) =>
    typeof value === "number"
      ? `${elementText(terms, name)} to ${valueSaid(terms, name, value)}${all}`
      : [],
  );
  const labels = merged(terms, others).flatMap(([name, value, all]) =>
    typeof value === "string" ? `“${value}” as the ${elementText(terms, name)}${all}` : [],
  );
  const answers = [...flags].map(([declared, names]) => {
    const chosen = names.filter((name) => action[name]).map((name) => indexText(terms, name));
    const which =
      names[0] === declared
        ? ""
        : chosen.length % names.length === 0
          ? ` for ${allText(terms, declared)}`
          : ` for ${listed(chosen)} only`;
    return `say ${chosen.length > 0 ? "yes" : "no"} to ${spoken(declared)}${which}`;
  });
  return listed([
    ...(labels.length > 0 ? [`choose ${listed(labels)}`] : []),
    ...(numbers.length > 0 ? [`set ${listed(numbers)}`] : []),
    ...answers,
  ]);
}

/** Rounding never makes a doubt look like a certainty. */
export function chanceText(chance: number): string {
  return chance < 1 && chance > 0.9995 ? "over 99.9%" : percent(chance);
}

function estimateSaid(terms: Terms, name: string, mean: number, sd: number): string {
  const [about, spread] = [figure(Math.abs(mean) < 1e-12 * sd ? 0 : mean, 3), figure(sd, 2)].map(
    (own) => valueSaid(terms, name, Number(own)),
  );
  return sd > 0 ? `about ${about}, give or take ${spread}` : `surely ${about}`;
}

/** As in "additive (66%) or compensatory (34%)". */
export function chancesText(terms: Terms, aspect: LatentVariable, weights: Weights): string {
  const { domain, name } = aspect;
  const all = [...marginalOf(aspect, weights).entries()].filter(([, share]) => share > 0);
  if (domain.kind === "number" && all.length > MOST_VALUES_LISTED) {
    const meanOf = (score: (value: number) => number): number =>
      all.reduce((sum, [k, share]) => sum + share * score(domain.valueAt(k)), 0);
    const mean = meanOf((value) => value);
    return estimateSaid(terms, name, mean, Math.sqrt(meanOf((value) => (value - mean) ** 2)));
  }
  const nameOf = (k: number): string =>
    domain.kind === "number" ? valueSaid(terms, name, domain.at(k)) : valueName(aspect, k);
  if (all.length === 1) return `surely ${nameOf(all[0][0])}`;
  const isLong = all.length > MOST_VALUES_LISTED;
  const shown = isLong ? all.sort(([, a], [, b]) => b - a).slice(0, FEW_FLAGS) : all;
  const texts = shown.map(([k, share]) => `${nameOf(k)} (${chanceText(share)})`);
  return listed([...texts, ...(isLong ? ["something less likely"] : [])], "or");
}

function beliefClause(terms: Terms, aspect: LatentVariable, weights: Weights): string {
  const { name, domain } = aspect;
  if (domain.kind !== "boolean")
    return `${subjectOf(terms, name)} is ${chancesText(terms, aspect, weights)}`;
  const chance = marginalOf(aspect, weights)[domain.position(1)];
  return `the chance that ${claimText(terms, name, true)} is ${chanceText(chance)}`;
}

/** What is seen, and what is believed, each as a clause or "". What has been `told` is left out. */
export function situationText(
  terms: Terms,
  program: Program,
  { x, weights }: Situation,
  told: Witness = {},
): { seen: string; believed: string } {
  const { slots, definition, timeSlot } = program;
  const clock = definition.clock ?? timeSlot;
  const isNews = ([name, value]: [string, Value]): boolean =>
    told[name] !== value &&
    !(definition.stages && name === slots[0].name) &&
    !program.states.some((k) => slots[k].name === name && (k === clock || slots[k].counted));
  const state = Object.fromEntries(Object.entries(seenState(program, x)).filter(isNews));
  const elapsed = x[clock] > 0 ? [`the time so far is ${timeText(terms.units, x[clock])}`] : [];
  const beliefs = [
    ...program.beliefs.variables.map((aspect) => beliefClause(terms, aspect, weights)),
    ...Object.entries(posteriorsOf(program, x)).map(
      ([name, { mean, sd }]) => `${spoken(name)} is ${estimateSaid(terms, name, mean, sd)}`,
    ),
  ];
  return {
    seen: listed([...stateClauses(terms, state), ...elapsed]),
    believed: beliefs.join("; "),
  };
}

export function goalOf({ definition }: Program): string {
  return definition.rewards[definition.objective!.reward];
}

/** How a reward is added up, as in "the total of `profit` over 50 years". */
export function measureText(model: Model, program: Program, of: string, time = 0): string {
  const { criterion, definition, discount, horizon, plan } = program;
  const { units, clock } = model;
  const per = definition.objective?.per;
  const step = plan.semiMarkov ? "unit of time" : "step";
  if (criterion === "average")
    return `the long-run average of ${of} for each ${per === undefined ? periodOf(units, step) : `unit of \`${definition.rewards[per]}\``}`;
  const span = Number.isFinite(horizon)
    ? ` over ${unitOf(units, "time") ? timeText(units, horizon - time) : counted(horizon - time, "step")}`
    : clock
      ? " up to the horizon"
      : program.equations.stops.length > 0
        ? " until the process ends"
        : definition.objective
          ? " over all the future"
          : " in a run";
  return `the total of ${of}${span}${discount < 1 ? `, ${discountingText(units, discount, step)}` : ""}`;
}
