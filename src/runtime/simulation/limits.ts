// How a policy stands to each `subject to`, for `simulate` and `evaluate`.
import type { Limit } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";

/** A level that is this close to its bound, relative to their size, is on it. Solving is no more exact. */
const ROUNDING = 1e-6;
/** In standard errors. A best policy sits on its limit, and is then said to break it in 1 of 4,000 trials. */
const BEYOND_NOISE = 3.5;

export interface LimitLevel {
  reward: string;
  relation: "<=" | ">=";
  bound: number;
  /** The reward, measured as the limit measures it. */
  level: number;
  se: number;
  /** A limit holds for whole runs from the model's start, so nothing is said of any others. */
  verdict: "kept" | "broken" | "too close to tell" | "not judged";
}

/**
 * The limit that says how a reward is measured, or -1 if the objective does. The objective's own
 * reward stays as the objective measures it.
 */
export function measuringLimit({ definition, equations }: Program, reward: number): number {
  if (reward === definition.objective?.reward) return -1;
  return equations.constraints?.findIndex((limit) => limit.reward === reward) ?? -1;
}

export function limitLevel(
  { definition }: Program,
  { reward, atMost, bound }: Limit,
  {
    mean,
    se,
    lower = mean,
    upper = mean,
  }: { mean: number; se: number; lower?: number; upper?: number },
  applies: boolean,
): LimitLevel {
  const [least, most] = atMost ? [lower - bound, upper - bound] : [bound - upper, bound - lower];
  const rounding = ROUNDING * Math.min(Math.abs(bound), Math.abs(mean));
  const verdict = !applies
    ? "not judged"
    : least > BEYOND_NOISE * se + rounding
      ? "broken"
      : (se === 0 ? least : most + BEYOND_NOISE * se) <= rounding
        ? "kept"
        : "too close to tell";
  const relation = atMost ? "<=" : ">=";
  return { reward: definition.rewards[reward], relation, bound, level: mean, se, verdict };
}
