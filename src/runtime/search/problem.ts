// What every method is given, and what it gives back.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { Point } from "../mdp/definition.js";
import type { Host } from "../context/host.js";
import type { PolicyData } from "../policies/policies.js";
import type { Program } from "../mdp/program.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { FoundPolicy } from "../policies/found/found.js";
import type { Store } from "../solving/store.js";
import type { Survey } from "./survey.js";

export interface Problem {
  program: Program;
  /** Where runs begin, if not at the model's start. */
  from?: Point;
  survey: Survey;
  /** The names of the model's summaries that a policy may read. */
  summaries: string[];
  /** The seed of the draws that a method learns on. The policy is measured on others. */
  seed: number;
  /** Scales each method's work; 1 by default. */
  effort: number;
  host: Host;
  threads: number;
  /** A saved solution of the model. */
  store?: Store;
  monitor: ProgressMonitor;
}

export interface Visits {
  /** By time and state; -1 where nothing is decided. */
  counts: Float64Array;
  /** A state is seldom visited if it was met less often than this for each allowed decision. */
  enough: number;
  seldom: { state: Witness; visits: number }[];
  seldomCount: number;
  stateCount: number;
}

export interface Finding {
  policy: FoundPolicy;
  /** Estimated nanoseconds for one decision. */
  cost: number;
  visits?: Visits;
  /** How many candidates were tried, and how many of them took a decision that is not allowed. */
  candidates?: { tried: number; failed: number };
}

export function asPolicy(found: FoundPolicy, name = ""): PolicyData {
  return { name, kind: "found", found };
}

/** Gives the whole number within the limits that is nearest to what is wanted. */
export function within(least: number, wanted: number, most: number): number {
  return Math.round(Math.max(least, Math.min(wanted, most)));
}
