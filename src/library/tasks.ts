// Each command as a function that gives the command's JSON.
import { plainDiagnostic, type PlainDiagnostic } from "../base/diagnostics/plain.js";
import { ProgressMonitor, type WatchOptions } from "../runtime/context/progress.js";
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
import type { Keeping } from "../tasks/session/options.js";
import type { SolveOptions, SolveResult } from "../tasks/solve/task.js";
import type { TradeOffOptions, TradeOffResult } from "../tasks/solve/trade-off.js";
import type { SweepOptions } from "../tasks/sweep/prepare.js";
import type { SweepResult } from "../tasks/sweep/task.js";
import type { EvaluateOptions, EvaluateResult } from "../tasks/trial/evaluate.js";
import type { SimulateOptions, SimulateResult } from "../tasks/trial/simulate.js";
import type { VoiOptions, VoiResult } from "../tasks/voi/task.js";
import { system } from "../host/system.js";
import { told } from "../runtime/library/faults.js";
import type { Saved } from "../runtime/library/api.js";
import { type Columns, columnsOf } from "../runtime/listing/rows.js";
import { svgOf } from "../tasks/session/plot.js";
import type { TaskName } from "./catalogue.js";
import { runTask } from "./run.js";
import type { Given, ModelSource } from "./options.js";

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

type Answered<Result> = Promise<Result & { diagnostics: PlainDiagnostic[] }>;

/** The options may be left out only if none is required. */
export type LibraryTask<Options, Result, Source = ModelSource> = (
  source: Source,
  ...options: object extends Options ? [options?: Options] : [options: Options]
) => Answered<Result>;

/** With `table: true`, the result has the table that `out` would write. */
export type ListingTask<Options, Result> = ((
  source: ModelSource,
  options: Options & { table: true },
) => Answered<Result & { table: Columns }>) &
  LibraryTask<Options & { table?: boolean }, Result & { table?: Columns }>;

/** With `chart: true`, the result has the SVG that `plot` would write. */
export type ChartingTask<Options, Result> = ListingTask<
  Options & { chart?: boolean },
  Result & { chart?: string }
>;

interface Found {
  /** The best policy as `save` would write it, which can be given as a `policy`. */
  found: Saved;
}

function offered<Task>(name: TaskName): Task {
  async function task(source: unknown, given: Keeping & WatchOptions = {}): Promise<object> {
    try {
      const outcome = await runTask(name, source, given, { ...system, signalName: "the signal" });
      const { result, diagnostics, table, charts, found } = outcome as typeof outcome &
        Partial<Found>;
      // What was reached before a stop is still listed.
      const signal = given.signal?.aborted ? undefined : given.signal;
      const monitor = new ProgressMonitor({ signal, onProgress: given.onProgress });
      return {
        ...result,
        ...(found && { found }),
        ...(given.table && { table: await columnsOf(await table!(), monitor) }),
        ...(given.chart && { chart: await svgOf(charts!, system.charts) }),
        diagnostics: diagnostics.map(plainDiagnostic),
      };
    } catch (thrown) {
      throw told(thrown);
    }
  }
  return task as Task;
}

/** Finds a model's errors, which it throws, and its likely mistakes; and gives the cost of solving it. */
export const check: LibraryTask<Given<CheckOptions>, CheckResult> = offered("check");

/** Finds the optimal policy, and its value with bounds. */
export const solve: ChartingTask<Given<SolveOptions>, SolveResult> = offered("solve");

/** Traces the best objective for each level of a reward. */
export const tradeOff: ChartingTask<Given<TradeOffOptions>, TradeOffResult> = offered("tradeOff");

/** Runs policies on the model as written. */
export const simulate: ChartingTask<Given<SimulateOptions>, SimulateResult> = offered("simulate");

/** Computes what policies earn and where they lead, without sampling. */
export const evaluate: ListingTask<Given<EvaluateOptions>, EvaluateResult> = offered("evaluate");

/** Says why a decision is best in each state of `at`, or where the records end. */
export const explain: LibraryTask<Given<ExplainOptions>, ExplainResult> = offered("explain");

/** Finds a few simple rules that do nearly as well as the optimal policy. */
export const rules: LibraryTask<Given<RulesOptions>, RulesResult> = offered("rules");

/** Gives the beliefs after each row of records, and the decision now. */
export const update: ListingTask<Given<UpdateOptions>, UpdateResult> = offered("update");

/** Gives the expected value of perfect information about each unknown. */
export const voi: LibraryTask<Given<VoiOptions>, VoiResult> = offered("voi");

/** Estimates parameters from records, by maximum likelihood or from the posterior. */
export const fit: ChartingTask<Given<FitOptions>, FitResult> = offered("fit");

/** Gives each animal's decision and retention pay-off, sorted. */
export const rank: ListingTask<Given<RankOptions>, RankResult> = offered("rank");

/** Finds a good policy by simulation, and says how far from optimal it is. */
export const search: ListingTask<Given<SearchOptions>, SearchResult & Found> = offered("search");

/** Solves many scenarios in this process, and finds where the best decision switches. */
export const sweep: ChartingTask<Given<SweepOptions>, SweepResult> = offered("sweep");

/** Writes one web page for the people who take the decision. */
export const report: LibraryTask<Given<ReportOptions>, ReportResult> = offered("report");

/** Turns another tool's file, or several files of arrays, into a model. */
export const importModel: LibraryTask<
  Given<ImportOptions>,
  ImportResult,
  string | string[]
> = offered("importModel");

/** Writes the model for MDPtoolbox, QuantEcon, POMDP solvers or PRISM. */
export const exportModel: LibraryTask<Given<ExportOptions>, ExportResult> = offered("exportModel");
