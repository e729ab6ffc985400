// The model's terms, for a reader who has never seen it.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { type Span, textOf } from "../../base/diagnostics/source.js";
import { listed } from "../../base/diagnostics/wording.js";
import { describeWitness } from "../../base/values/witness.js";
import { aspectText } from "../phrases/beliefs.js";
import type { LatentVariable, Weights } from "../../runtime/mdp/belief-space.js";
import { marginalOf, MOST_VALUES_LISTED, valueName } from "../../runtime/beliefs/marginals.js";
import type { Program } from "../../runtime/mdp/program.js";
import { counted, exactText, figure, percent } from "../../base/values/numbers.js";

/** What the optimal policy is called. No policy of a model can have this name. */
export const BEST = "best policy";
export const BEST_POLICY = "The best policy";

const MOST_LETTERS = 600;
const FEW_FLAGS = 3;

export function short(text = ""): string {
  return text.length > MOST_LETTERS ? `${text.slice(0, MOST_LETTERS)}…` : text;
}

/** On one line, and so without comments, which would seem to take in the lines after them. */
export function sourceText(span: Span): string {
  return textOf(span)
    .replace(/("[^"\n]*")|#.*/g, "$1")
    .replace(/\s+/g, " ");
}

export function goalOf({ definition }: Program): string {
  return definition.rewards[definition.objective!.reward];
}

/** Many yes-or-no states are told by those that hold. */
export function stateText(state: Witness): string {
  const flags = Object.keys(state).filter((name) => typeof state[name] === "boolean");
  if (flags.length <= FEW_FLAGS) return describeWitness(state);
  const others = Object.fromEntries(
    Object.entries(state).filter(([name]) => !flags.includes(name)),
  );
  const holding = flags.filter((name) => state[name]);
  const told =
    holding.length % flags.length === 0
      ? `${holding.length > 0 ? "all" : "none"} of ${flags[0]} to ${flags.at(-1)} are true`
      : `only ${holding.join(", ")} ${holding.length > 1 ? "are" : "is"} true`;
  return [describeWitness(others), told].filter(Boolean).join(", ");
}

export function settingText(parts: Witness): string {
  return listed(Object.entries(parts).map(([name, value]) => `${name} = ${exactText(value)}`));
}

/** As in "additive (66%) or compensatory (34%)". */
export function chancesText(aspect: LatentVariable, weights: Weights): string {
  if (aspect.domain.size > MOST_VALUES_LISTED) return `uncertain (${aspectText(aspect, weights)})`;
  const shares = [...marginalOf(aspect, weights).entries()].filter(([, share]) => share > 0);
  const nameOf = (k: number): string =>
    aspect.domain.kind === "number" ? figure(aspect.domain.at(k), 4) : valueName(aspect, k);
  return shares.length === 1
    ? `surely ${nameOf(shares[0][0])}`
    : listed(
        shares.map(([k, share]) => `${nameOf(k)} (${percent(share)})`),
        "or",
      );
}

export function situationText(
  program: Program,
  state: Witness,
  time: number,
  weights: Weights,
): string {
  const seen = stateText(time > 0 ? { ...state, time } : state);
  const beliefs = program.beliefs.variables.map(
    (aspect) => `${aspect.name} is ${chancesText(aspect, weights)}`,
  );
  return listed([seen, ...beliefs].filter(Boolean));
}

/** How a reward is added up, as in "the total of `profit` over 50 steps". */
export function measureText(program: Program, of: string, time = 0): string {
  const { criterion, definition, discount, horizon, plan } = program;
  const per = definition.objective?.per;
  const step = plan.lasting ? "unit of time" : "step";
  if (criterion === "average")
    return `the long-run average of ${of} for each ${per === undefined ? step : `unit of \`${definition.rewards[per]}\``}`;
  const span = Number.isFinite(horizon)
    ? ` over ${counted(horizon - time, "step")}`
    : program.equations.stops.length > 0
      ? " until the process ends"
      : definition.objective
        ? " over all the future"
        : " in a run";
  const fading = `, where each ${step} counts ${percent(1 - discount)} less than the one before`;
  return `the total of ${of}${span}${discount < 1 ? fading : ""}`;
}

export function policyName(name: string): string {
  return name === BEST ? "the best policy" : `the policy \`${name}\``;
}

/** With its share of the whole, where that means something. */
export function amountText(amount: number, whole: number | null | undefined): string {
  const share = Math.abs(amount / (whole ?? NaN));
  if (share > 0 && share < 1e-4) return "less than 0.01%";
  return `${figure(Math.abs(amount), 3)}${share > 0 && share < 1 ? ` (${percent(Number(share.toPrecision(2)))})` : ""}`;
}
