// `search`: a good policy by simulation, and how far from optimal it is.
import { callOf, option } from "../../base/diagnostics/spelling.js";
import { requireChoice } from "../../base/values/option-rules.js";
import { fingerprintOf } from "../../compiler/fingerprint.js";
import { provedWhere } from "../../runtime/checking/discretisations.js";
import type { Tuned } from "../../runtime/policies/found/found.js";
import type { Visits } from "../../runtime/search/problem.js";
import type { Bounded } from "../../runtime/solving/solution.js";
import { hasFreeUnknowns } from "../../runtime/solving/solve.js";
import type { Saved } from "../../runtime/library/api.js";
import type { Context } from "../session/context.js";
import { METHODS } from "./names.js";
import {
  type Plan,
  planSearch,
  type Result,
  search as runSearch,
  type Searched,
  type SearchSettings,
} from "./search.js";
import { policyRows, type Rows, traceOf } from "./tables.js";
import { settable } from "../../compiler/vary.js";
import { type Diagnostic, fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { fixedValueOf } from "../../compiler/model/unroll-unknowns.js";
import { pointFrom } from "../../runtime/mdp/point.js";
import type { Program } from "../../runtime/mdp/program.js";
import { scheduleRows } from "../../runtime/search/genes.js";
import { savedPolicy } from "../../runtime/search/saved.js";
import { timeCount } from "../../runtime/search/tabular.js";
import { ProgressMonitor } from "../../runtime/context/progress.js";
import type { Setting } from "../../base/values/parameter.js";
import {
  type Assignments,
  type ModelOptions,
  onlyAt,
  type ModelSource,
} from "../session/options.js";
import { stoppedShort, type TaskOutcome } from "../session/task.js";
import { Session } from "../session/session.js";

const MOST_ROWS = 2e6;

export interface SearchOptions extends ModelOptions, SearchSettings {
  at?: Assignments[];
  load?: string;
  save?: string;
  out?: string;
  table?: boolean;
  truth?: Setting[];
  steps?: number;
}

/** What one method found. */
export interface MethodResult extends Pick<
  Result,
  "method" | "value" | "asWritten" | "behind" | "differences" | "candidates"
> {
  gap: NonNullable<Result["gap"]> | null;
  /** The model's policy that was tuned, and its best parameters. */
  policy?: string;
  parameters?: Tuned["values"];
  schedule?: Witness[];
  visits?: { states: number; seldom: number; least: Visits["seldom"] };
}

/** The best method's fields stand at the top. */
export interface SearchResult extends MethodResult {
  bound: number | null;
  noBound?: string;
  optimum: Bounded | null;
  converged: boolean;
  seed: number;
  methods: MethodResult[];
  trace?: Record<string, Rows[number][number]>[];
}

export interface SearchOutcome extends TaskOutcome<SearchResult> {
  /** What `save` writes. */
  found: Saved;
  plan: Plan;
  searched: Searched;
  trace?: Rows;
  /** The words that must go with "proved". */
  where: string;
  hasFreeUnknowns: boolean;
}

function checkOutputs(
  { methods, subject: { program, compiled } }: Plan,
  { save, out, table, truth, steps }: SearchOptions,
): void {
  if (save !== undefined && !/\.json$/i.test(save))
    fail(
      "usage",
      `${option("save")} writes JSON, so ${save} should end in .json. For a table, use ${option("out")}.`,
    );
  const known = truth?.find(({ name }) => !settable(compiled, name).isUnknown);
  if (known)
    fail(
      "usage",
      `Here ${option("truth")} fixes an unknown, and \`${known.name}\` is a parameter. Save the policy, and use ${callOf("simulate", "truth")}.`,
    );
  if (methods.includes("posterior")) return;
  if (truth || steps)
    fail("usage", `${option(truth ? "truth" : "steps")} is for the trace of the method posterior.`);
  if (out !== undefined || table) requireListable(program, table ? "table" : "out");
}

function requireListable(program: Program, asked: "out" | "table"): void {
  const rows = program.stateCount * timeCount(program);
  const advice = `Use ${option("save", "FILE.json")}.`;
  if (program.slots.some(({ hidden }) => hidden))
    fail(
      "usage",
      `${option(asked)} writes a decision for each state, and some are hidden. ${advice}`,
    );
  if (rows > MOST_ROWS)
    fail(
      "usage",
      `${option(asked)} would write ${roughCount(rows)} rows, one for each state, and the most is ${roughCount(MOST_ROWS)}. ${advice}`,
    );
}

function fieldsOf(program: Program, result: Result): MethodResult {
  const { method, value, asWritten, gap, behind, differences, policy, visits, candidates } = result;
  return {
    method,
    value,
    asWritten,
    gap: gap ?? null,
    behind,
    differences,
    candidates,
    ...(policy.form === "tuned" && { policy: policy.policy, parameters: policy.values }),
    ...(policy.form === "schedule" && { schedule: scheduleRows(program, policy) }),
    visits: visits && {
      states: visits.stateCount,
      seldom: visits.seldomCount,
      least: visits.seldom,
    },
  };
}

function warningsOf(
  session: Session,
  { converged, results }: Searched,
  { runs }: SearchOptions,
): Diagnostic[] {
  if (converged) return [];
  const fewest = Math.min(
    ...results.flatMap(({ value, asWritten = value }) => [value.runs, asWritten.runs]),
  );
  const reason = session.wasInterrupted
    ? session.reasonForStopping
    : "The time limit cut the work short";
  const message = `${reason}. More time may give a better policy or a closer measure, and the same seed may give another result.`;
  const isShort = session.wasInterrupted || fewest < (runs ?? 2);
  return [isShort ? stoppedShort(message) : { severity: "warning", code: "cut-short", message }];
}

async function searchModel(session: Session, options: SearchOptions): Promise<SearchOutcome> {
  const compiled = await session.compile({ listed: {} });
  const { program, model } = compiled;
  const at = onlyAt(options.at);
  const from = at && pointFrom(program, at);
  const plan = planSearch(
    compiled,
    await session.settings(),
    from,
    options,
    session.host,
    session.monitor,
  );
  checkOutputs(plan, options);
  const truths = model.unknowns.map(
    ({ parameter }) => fixedValueOf(parameter, options.truth ?? []) ?? NaN,
  );
  const [saved, out] = [
    options.save === undefined ? undefined : session.create(options.save),
    session.createTable(options.out),
  ];

  const searched = await runSearch({ ...plan, problem: { ...plan.problem, store: session.store } });
  const { results, best, baseline, converged } = searched;
  const found = savedPolicy(best.method, await fingerprintOf(compiled), best.policy);
  saved?.write(`${JSON.stringify(found)}\n`);
  saved?.commit();
  const learner = results.find(({ method }) => method === "posterior");
  const trace =
    learner &&
    (await traceOf(
      { ...plan.problem, monitor: new ProgressMonitor() },
      learner.policy,
      truths,
      options,
    ));
  const table = (): Iterable<Rows[number]> => {
    if (!trace) requireListable(program, "table");
    return trace ?? policyRows(program, best);
  };
  if (out) await session.fill(out, table());
  return {
    result: {
      ...fieldsOf(program, best),
      bound: baseline.bound ?? null,
      noBound: baseline.reason,
      optimum: baseline.solved?.optimum ?? null,
      converged,
      seed: options.seed ?? 1,
      methods: results.map((result) => fieldsOf(program, result)),
      trace: trace
        ?.slice(1)
        .map((row) => Object.fromEntries(row.map((cell, k) => [trace[0][k], cell]))),
    },
    table,
    found,
    plan,
    searched,
    trace,
    where: provedWhere(program),
    hasFreeUnknowns: hasFreeUnknowns(program),
    diagnostics: [...searched.diagnostics, ...warningsOf(session, searched, options)],
  };
}

export function search(
  model: ModelSource,
  options: SearchOptions,
  context: Context,
): Promise<SearchOutcome> {
  for (const method of options.method ?? []) requireChoice("method", method, [...METHODS, "all"]);
  // To a session, `policy` names those to follow, and `save` a solution.
  const shared = { ...options, policy: undefined, save: undefined };
  return Session.run(model, shared, context, (session) => searchModel(session, options));
}
