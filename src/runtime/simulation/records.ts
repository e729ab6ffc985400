// What is to be run, and where the results go.
import type { Weights } from "../mdp/belief-space.js";
import { beliefSummariesOf } from "../beliefs/marginals.js";
import type { Point } from "../mdp/definition.js";
import type { PolicyData } from "../policies/policies.js";
import type { Program } from "../mdp/program.js";
import { MOST_WATCHED, TREND_ROWS, trendWidth } from "./trend.js";

export interface Design {
  policies: PolicyData[];
  /** By policy: a decision that it takes in the first step instead of its own. */
  openings?: number[];
  /** Whether the world is the model as discretised, with the weights held fixed. */
  discretised?: boolean;
  seed: number;
  runs: number;
  steps: number;
  /** No more runs are begun once each policy has taken this many steps, on average. */
  mostSteps?: number;
  /** A run also ends once discounting leaves a step less weight than this. */
  negligible: number;
  /** Under `average`, the first steps of a run, which are left out of its mean. */
  burnIn: number;
  /** Whether the runs' trends are kept, and whether an average weighs its first and last steps less. */
  watches?: boolean;
  tapers?: boolean;
  from?: Point;
  weights?: Weights;
  /** By unknown: its value in the simulated world, or NaN to draw it. */
  truths: number[];
  /** Whether the manager's beliefs are followed, and the names of the numbers that show them. */
  tracks: boolean;
  beliefSummaries: string[];
  /** How many runs, and how many steps of each, are kept in full. */
  pathRuns: number;
  pathSteps: number;
}

/** How a run ended, if not by a `stop when`. */
export const [FINISHED, CUT_SHORT] = [-1, -2];

/** One policy's results, by run, in memory that all threads write to. */
export interface Records {
  /** Each reward's total, and under `average` the total of what it is averaged over. */
  totals: Float64Array;
  divisors: Float64Array;
  /** For each `subject to`, its reward's total with its own discount. */
  levels: Float64Array;
  /** What `Trend` keeps. */
  trends: Float64Array;
  /** The steps taken, and the number of the `stop when` that ended the run. */
  lengths: Int32Array;
  endings: Int32Array;
  /** For each state, how often it was held at the low and at the high end of its grid. */
  held: Int32Array;
  /** How often the manager saw what they had held to be impossible. */
  surprises: Int32Array;
  /** A row for each step up to the run's end; NaN for what that step does not have. */
  paths: Float64Array;
}

/** Where the parts of a path's row start. The states and actions come first, by slot. */
export function pathColumns(
  { timeSlot, definition }: Program,
  beliefSummaries: string[],
): Record<"observations" | "rewards" | "duration" | "beliefSummaries" | "width", number> {
  const rewards = timeSlot + definition.observations.length;
  const duration = rewards + definition.rewards.length;
  return {
    observations: timeSlot,
    rewards,
    duration,
    beliefSummaries: duration + 1,
    width: duration + 1 + beliefSummaries.length,
  };
}

export function summaryNames(manager: Program): string[] {
  return beliefSummariesOf(manager).map(({ name, aspect }) =>
    name === aspect.name ? `${name}:mean` : name,
  );
}

export function recordBytes(
  world: Program,
  { runs, pathRuns, pathSteps, beliefSummaries, watches }: Design,
): Record<keyof Records, number> {
  return {
    totals: 8 * runs * world.definition.rewards.length,
    divisors: 8 * runs,
    levels: 8 * runs * (world.equations.constraints?.length ?? 0),
    trends: watches ? 8 * Math.min(runs, MOST_WATCHED) * TREND_ROWS * trendWidth(world) : 0,
    lengths: 4 * runs,
    endings: 4 * runs,
    held: 8 * runs * world.states.length,
    surprises: 4 * runs,
    paths: 8 * pathRuns * (pathSteps + 1) * pathColumns(world, beliefSummaries).width,
  };
}

export function emptyRecords(world: Program, design: Design): Records {
  const bytes = recordBytes(world, design);
  const floats = (key: keyof Records): Float64Array =>
    new Float64Array(new SharedArrayBuffer(bytes[key]));
  const whole = (key: keyof Records): Int32Array =>
    new Int32Array(new SharedArrayBuffer(bytes[key]));
  return {
    totals: floats("totals"),
    divisors: floats("divisors"),
    levels: floats("levels"),
    trends: floats("trends"),
    lengths: whole("lengths"),
    endings: whole("endings"),
    held: whole("held"),
    surprises: whole("surprises"),
    paths: floats("paths"),
  };
}
