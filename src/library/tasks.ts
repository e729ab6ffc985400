// Each command as a function that gives the command's JSON. A task is loaded when it is first called.
import { plainDiagnostic, type PlainDiagnostic } from "../base/diagnostics/plain.js";
import type { WatchOptions } from "../runtime/context/watch.js";
import type { CheckOptions, CheckResult } from "../tasks/check/task.js";
import type { ExportOptions, ExportResult } from "../tasks/exchange/export-task.js";
import type { ImportOptions, ImportResult } from "../tasks/exchange/import-task.js";
import type { ExplainOptions, ExplainResult } from "../tasks/explain/task.js";
import type { FitOptions, FitResult } from "../tasks/fit/task.js";
import type { RankOptions, RankResult } from "../tasks/rank/task.js";
import type { UpdateOptions, UpdateResult } from "../tasks/records/task.js";
import type { ReportOptions, ReportResult } from "../tasks/report/task.js";
import type { RulesOptions, RulesResult } from "../tasks/rules/task.js";
import type { SearchOptions, SearchResult } from "../tasks/search/task.js";
import type { Context } from "../tasks/session/context.js";
import type { ModelSource } from "../tasks/session/options.js";
import type { TaskOutcome } from "../tasks/session/task.js";
import type { SolveOptions, SolveResult } from "../tasks/solve/task.js";
import type { TradeOffOptions, TradeOffResult } from "../tasks/solve/trade-off.js";
import type { SweepOptions } from "../tasks/sweep/prepare.js";
import type { SweepResult } from "../tasks/sweep/task.js";
import type { EvaluateOptions, EvaluateResult } from "../tasks/trial/evaluate.js";
import type { SimulateOptions, SimulateResult } from "../tasks/trial/simulate.js";
import type { VoiOptions, VoiResult } from "../tasks/voi/task.js";
import { told } from "./faults.js";
import { type Given, taskOptions } from "./options.js";

export type {
  CheckResult,
  EvaluateResult,
  ExplainResult,
  ExportResult,
  FitResult,
  ImportResult,
  ModelSource,
  RankResult,
  ReportResult,
  RulesResult,
  SearchResult,
  SimulateResult,
  SolveResult,
  SweepResult,
  TradeOffResult,
  UpdateResult,
  VoiResult,
};

/** The options may be left out only if none is required. */
export type LibraryTask<Options, Result, Source = ModelSource> = (
  source: Source,
  ...options: object extends Options ? [options?: Options] : [options: Options]
) => Promise<Result & { diagnostics: PlainDiagnostic[] }>;

type Loader<Source, Options, Result extends object> = () => Promise<
  (source: Source, options: Options, context: Context) => Promise<TaskOutcome<Result>>
>;

function offered<Source, Options, Result extends object>(
  name: string,
  load: Loader<Source, Options, Result>,
  accepted: NoInfer<keyof Options & string>[],
  required: NoInfer<keyof Options & string>[] = [],
): LibraryTask<Given<Options>, Result, Source> {
  return async (source, ...[given = {}]) => {
    try {
      const options = taskOptions(
        name,
        given,
        [...accepted, ...required, "signal", "onProgress"],
        required,
      );
      const { signal, onProgress } = options as WatchOptions;
      const [task, { system }] = await Promise.all([load(), import("../host/system.js")]);
      const context = { ...system, signal, onProgress, signalName: "the signal" };
      const { result, diagnostics } = await task(source, options as Options, context);
      return { ...result, diagnostics: diagnostics.map(plainDiagnostic) };
    } catch (thrown) {
      throw told(thrown);
    }
  };
}

const MODEL = ["params", "objective", "learning", "points"] as const;
const SOLVER = [...MODEL, "tolerance", "timeLimit", "threads", "engine"] as const;
const DATA = ["data", "by", "time", "column"] as const;
const SOLVING = [...SOLVER, ...DATA, "load"] as const;
const SAMPLING = ["runs", "seed"] as const;
const TRIAL = [...SOLVING, "at", "policy", "truth", "steps", "out"] as const;

/** Finds a model's errors, which it throws, and its likely mistakes; and gives the cost of solving it. */
export const check: LibraryTask<Given<CheckOptions>, CheckResult> = offered(
  "check",
  async () => (await import("../tasks/check/task.js")).check,
  [...MODEL, "strict"],
);

/** Finds the optimal policy, and its value with bounds. */
export const solve: LibraryTask<Given<SolveOptions>, SolveResult> = offered(
  "solve",
  async () => (await import("../tasks/solve/task.js")).solve,
  [...SOLVING, "at", "asDiscretised", "refine", "out", "plot", "save"],
);

/** Traces the best objective for each level of a reward. */
export const tradeOff: LibraryTask<Given<TradeOffOptions>, TradeOffResult> = offered(
  "tradeOff",
  async () => (await import("../tasks/solve/trade-off.js")).tradeOff,
  [...SOLVER, "wanted", "asDiscretised", "out", "plot"],
  ["reward"],
);

/** Runs policies on the model as written. */
export const simulate: LibraryTask<Given<SimulateOptions>, SimulateResult> = offered(
  "simulate",
  async () => (await import("../tasks/trial/simulate.js")).simulate,
  [...TRIAL, ...SAMPLING, "plot"],
);

/** Computes what policies earn and where they lead, without sampling. */
export const evaluate: LibraryTask<Given<EvaluateOptions>, EvaluateResult> = offered(
  "evaluate",
  async () => (await import("../tasks/trial/evaluate.js")).evaluate,
  [...TRIAL, "asDiscretised"],
);

/** Says why a decision is best in each state of `at`, or where the records end. */
export const explain: LibraryTask<Given<ExplainOptions>, ExplainResult> = offered(
  "explain",
  async () => (await import("../tasks/explain/task.js")).explain,
  [...SOLVING, ...SAMPLING, "at", "policy", "asDiscretised"],
);

/** Finds a few simple rules that do nearly as well as the optimal policy. */
export const rules: LibraryTask<Given<RulesOptions>, RulesResult> = offered(
  "rules",
  async () => (await import("../tasks/rules/task.js")).rules,
  [...SOLVING, "rules", "asDiscretised"],
);

/** Gives the beliefs after each row of records, and the decision now. */
export const update: LibraryTask<Given<UpdateOptions>, UpdateResult> = offered(
  "update",
  async () => (await import("../tasks/records/task.js")).update,
  [...SOLVING, "out"],
  ["data"],
);

/** Gives the expected value of perfect information about each unknown. */
export const voi: LibraryTask<Given<VoiOptions>, VoiResult> = offered(
  "voi",
  async () => (await import("../tasks/voi/task.js")).voi,
  [...SOLVING, ...SAMPLING, "at", "steps"],
);

/** Estimates parameters from records, by maximum likelihood or from the posterior. */
export const fit: LibraryTask<Given<FitOptions>, FitResult> = offered(
  "fit",
  async () => (await import("../tasks/fit/task.js")).fit,
  [...MODEL, ...DATA, "posterior", "prior", "seed", "timeLimit", "out", "plot"],
  ["data", "estimate"],
);

/** Gives each animal's decision and retention pay-off, sorted. */
export const rank: LibraryTask<Given<RankOptions>, RankResult> = offered(
  "rank",
  async () => (await import("../tasks/rank/task.js")).rank,
  [...SOLVING, "at", "cull", "asDiscretised", "out"],
  ["data"],
);

/** Finds a good policy by simulation, and says how far from optimal it is. */
export const search: LibraryTask<Given<SearchOptions>, SearchResult> = offered(
  "search",
  async () => (await import("../tasks/search/task.js")).search,
  [
    ...MODEL,
    ...SAMPLING,
    "at",
    "method",
    "policy",
    "vary",
    "schedule",
    "gap",
    "effort",
    "truth",
    "steps",
    "timeLimit",
    "threads",
    "load",
    "save",
    "out",
  ],
);

/** Solves many scenarios in this process, and finds where the best decision switches. */
export const sweep: LibraryTask<Given<SweepOptions>, SweepResult> = offered(
  "sweep",
  async () => (await import("../tasks/sweep/task.js")).sweep,
  [...SOLVER, "at", "vary", "scenarios", "asDiscretised", "out", "plot"],
);

/** Writes one web page for the people who take the decision. */
export const report: LibraryTask<Given<ReportOptions>, ReportResult> = offered(
  "report",
  async () => (await import("../tasks/report/task.js")).report,
  [...SOLVING, ...SAMPLING, "at", "policy", "steps", "extraTime", "asDiscretised"],
  ["output"],
);

/** Turns another tool's file, or several files of arrays, into a model. */
export const importModel: LibraryTask<
  Given<ImportOptions>,
  ImportResult,
  string | string[]
> = offered(
  "importModel",
  async () => (await import("../tasks/exchange/import-task.js")).importModel,
  ["discount", "horizon", "transitions", "rewards", "axes"],
  ["output"],
);

/** Writes the model for MDPtoolbox, QuantEcon, POMDP solvers or PRISM. */
export const exportModel: LibraryTask<Given<ExportOptions>, ExportResult> = offered(
  "exportModel",
  async () => (await import("../tasks/exchange/export-task.js")).exportModel,
  [...MODEL, "format", "sparse"],
  ["output"],
);
