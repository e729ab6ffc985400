// The options that tasks share. docs/commands.md says what each means.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import type { Setting } from "../../base/values/parameter.js";
import type { PolicyFunction, Saved } from "../../runtime/library/api.js";

export type Assignments = [name: string, value: string][];

/** A path or a standard model's name; or a text, with the path that its imports are relative to. */
export type ModelSource<Table = object[]> =
  | string
  | (({ text: string; path?: string } | { text?: undefined; path: string }) & {
      /** In place of the files that the model names after `from`. */
      tables?: Record<string, Table>;
    });

/** The path of a CSV or xlsx file, or an object for each row. */
export type TableSource = string | object[];

export function isPolicyTable(given: PolicySource): given is TableSource {
  if (typeof given !== "string") return Array.isArray(given);
  return /[./\\]/.test(given) && !/\.json$/i.test(given);
}

/** A policy's name; the path of a table or of a found policy; or the contents of either. */
export type PolicySource = TableSource | Saved | PolicyFunction;

/** Whether to keep what the table of `out` and the chart of `plot` need, though no file is named. */
export interface Keeping {
  table?: boolean;
  chart?: boolean;
}

export interface ModelOptions {
  set?: Setting[];
  /** Files or tables that hold more settings. */
  params?: TableSource[];
  objective?: string;
  learning?: "active" | "passive" | "none";
  points?: number;
}

export interface DataOptions {
  data?: TableSource;
  by?: string;
  time?: string;
  column?: Assignments;
  /** Conditions that a row must meet. */
  where?: string[];
}

export interface SolverOptions extends ModelOptions {
  tolerance?: number;
  accuracy?: number;
  timeLimit?: number;
  threads?: number;
  engine?: "sparse" | "factored";
}

export interface SolvingOptions extends SolverOptions, DataOptions {
  at?: Assignments[];
  load?: string;
}

export interface TrialOptions extends SolvingOptions {
  policy?: PolicySource[];
  truth?: Setting[];
  steps?: number;
  out?: string;
  table?: boolean;
}

export interface SamplingOptions {
  runs?: number;
  seed?: number;
}

/** For a task to which `at` says where to begin. */
export function onlyAt([at, another]: Assignments[] = []): Assignments | undefined {
  if (another)
    fail(
      "usage",
      `Here ${option("at")} says where to begin, so give it once, with its parts joined by commas.`,
    );
  return at;
}
