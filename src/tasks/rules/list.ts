// Rules are a decision list: the first one whose conditions all hold decides.
import { atMost, less } from "../../base/math/scalar.js";
import type { Weights } from "../../runtime/mdp/belief-space.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { Value } from "../../base/values/domain.js";
import type { Situation } from "../../runtime/mdp/situation.js";

/** A number that follows from a point of the model and a belief. */
export type Reading = (x: Point, weights: Weights) => number;

/** Something that a rule can ask about. */
export interface Feature {
  /** As the language writes it. */
  text: string;
  /** The name that it reads; for a test or a chance, of which member, and the `other` of only two. */
  about: { name: string; member?: string; other?: string; isBelief?: boolean };
  read: Reading;
  /** Whether the language can spell all its labels. */
  isSpelt: boolean;
  /** For one that is 0 or 1: how to say each. */
  says?: [no: string, yes: string];
  isWhole?: boolean;
  /** Whether it is the time itself, or depends on it. */
  time?: "is" | "reads";
}

/** What a rule can prescribe. */
export interface Choice {
  decide: Reading;
  /** For each of the stage's actions. */
  values: (Value | { formula: string; words: string })[];
}

export interface Condition {
  feature: Feature;
  threshold: number;
  /** Whether the threshold itself counts as below. */
  isStrict: boolean;
  isAbove: boolean;
}

export interface Rule {
  conditions: Condition[];
  choice: Choice;
}

export interface List {
  rules: Rule[];
  otherwise: Choice;
}

/** By stage. */
export type Lists = List[];

/** 1, 0, or NaN for an undefined value, just as the language compares. */
export function holds({ threshold, isStrict, isAbove }: Condition, value: number): number {
  const above = isStrict ? less(threshold, value) : atMost(threshold, value);
  return isAbove ? above : 1 - above;
}

/** Undefined if a condition that is reached is undefined. */
export function choiceAt(
  { rules, otherwise }: List,
  { x, weights }: Situation,
): Choice | undefined {
  for (const { conditions, choice } of rules) {
    let all = 1;
    for (let k = 0; k < conditions.length && all === 1; k++)
      all = holds(conditions[k], conditions[k].feature.read(x, weights));
    if (all !== 0) return all === 1 ? choice : undefined;
  }
  return otherwise;
}

export function countOf(lists: Lists): number {
  return lists.reduce((count, { rules }) => count + rules.length, 0);
}

export function conditionsIn(lists: Lists): Condition[] {
  return lists.flatMap(({ rules }) => rules.flatMap(({ conditions }) => conditions));
}

/** Times with the same phase have the same decisions. */
export function phaseAt(lists: Lists, time: number): string {
  return conditionsIn(lists)
    .map((condition) => {
      const { time: use } = condition.feature;
      return use === "is" ? holds(condition, time) : use && time;
    })
    .join();
}
