// `sweep`: many scenarios, and where the best decision switches.
import { describeWitness } from "../../base/values/witness.js";
import type { Model } from "../../compiler/model/model.js";
import { threadCount } from "../../runtime/context/host.js";
import type { Context } from "../session/context.js";
import type { ModelSource } from "../session/options.js";
import { stoppedShort, type TaskOutcome } from "../session/task.js";
import { estimate } from "./estimate.js";
import {
  documentOf,
  type Findings,
  findingsOf,
  settingsOf,
  tableRows,
  type SweepDocument,
} from "./findings.js";
import { type Diagnostic, error } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { counted } from "../../base/values/numbers.js";
import type { Rows } from "../../runtime/listing/rows.js";
import { type Drawing, openPlot } from "../session/plot.js";
import { Session } from "../session/session.js";
import { type Job, scenarioJobs, switchJobs } from "./jobs.js";
import { prepare, type SweepOptions, type Prepared } from "./prepare.js";
import { sweepCharts } from "./charts.js";
import { inThisProcess, type Runner, type Workplace } from "./workplace.js";

const MOST_FAILURES_SHOWN = 5;

export interface SweepContext extends Context {
  workplace?(prepared: Prepared): Promise<Workplace>;
}

export interface SweepResult extends SweepDocument {
  converged: boolean;
  /** The scenarios that this run has done, and those that an earlier one had. */
  solved: number;
  reused: number;
}

export interface SweepOutcome extends TaskOutcome<SweepResult> {
  model: Model;
  findings: Findings;
  isComplete: boolean;
}

function troubleIn({ axes, rows }: Findings, file: string): Diagnostic[] {
  const failures = rows.flatMap(({ scenario, error: own }, k): Diagnostic[] => {
    if (!own) return [];
    const witness = settingsOf(axes, scenario);
    const message = `Scenario ${k + 1} (${describeWitness(witness)}) failed. ${own.message}`;
    return [{ ...error("scenario", message), place: { file } }];
  });
  const more = failures.splice(MOST_FAILURES_SHOWN).length;
  if (more > 0)
    failures.push(
      error("scenario", `${counted(more, "more scenario")} failed; the table has each cause.`),
    );
  for (const code of ["contradicted", "unchecked"] as const) {
    const [first, ...others] = rows.filter(({ result }) => result?.finding?.code === code);
    if (!first) continue;
    const where = describeWitness(settingsOf(axes, first.scenario));
    const rest = others.length > 0 ? ` and ${roughCount(others.length)} more` : "";
    const message = `Scenario ${rows.indexOf(first) + 1} (${where})${rest}: ${first.result!.finding!.message}`;
    failures.push({ severity: "warning", code, message, place: { file } });
  }
  const short = rows.filter(
    ({ result }) => result?.converged === false && result.finding?.code !== "contradicted",
  ).length;
  const message = `In ${counted(short, "scenario")} the solver could get no further, and stopped short of the tolerance. Their bounds hold.`;
  return short > 0 ? [...failures, stoppedShort(message)] : failures;
}

/** Solves the scenarios, and then locates the switches between them. */
async function doJobs(
  { host, monitor }: Session,
  { compiled, scenarios, study }: Prepared,
  workplace: Workplace,
  threads?: number,
): Promise<{ findings: Findings; reused: number; isComplete: boolean }> {
  const { done, room } = workplace;
  const hasHorizon = Number.isFinite(compiled.model.objective?.horizon.value);
  const jobs = await scenarioJobs(study, scenarios.list, hasHorizon);
  const reused = jobs.filter(({ key }) => done.has(key)).length;
  let runner: Runner | undefined;
  /** Says whether all are done. */
  const run = async (all: Job[], doing: string, noun: string): Promise<boolean> => {
    const missing = new Map(all.flatMap((job) => (done.has(job.key) ? [] : [[job.key, job]])));
    if (missing.size === 0) return true;
    runner ??= workplace.start(
      await estimate(study, scenarios.list, host, room, monitor),
      threadCount(host, threads),
    );
    await runner.run([...missing.values()], (left) =>
      monitor.stopped({
        task: `${doing} ${counted(all.length, noun)}${workplace.status?.() ?? ""}`,
        done: 1 - left / all.length,
      }),
    );
    return all.every(({ key }) => done.has(key));
  };
  try {
    const isSolved = await run(jobs, "Solving", "scenario");
    const steps = isSolved ? await switchJobs(scenarios, jobs, done, study.moving) : [];
    const continuous = steps.filter(({ axis }) => study.axes[axis].isContinuous);
    const isComplete = isSolved && (await run(continuous, "Locating", "change"));
    if (isComplete) workplace.tidy?.();
    return { findings: findingsOf(study, jobs, steps, done), reused, isComplete };
  } finally {
    runner?.close();
  }
}

async function sweepIn(
  session: Session,
  options: SweepOptions,
  context: SweepContext,
): Promise<SweepOutcome> {
  const prepared = await prepare(session, options);
  const out = session.createTable(options.out);
  const plot = openPlot(session, options.plot);
  const workplace = (await context.workplace?.(prepared)) ?? inThisProcess(prepared, session);
  const { findings, reused, isComplete } = await doJobs(
    session,
    prepared,
    workplace,
    options.threads,
  );
  const { rows } = findings;
  const diagnostics = [...troubleIn(findings, session.name), ...workplace.warnings];
  const solved = rows.filter((row) => row.result ?? row.error).length;
  const table = (): Rows => tableRows(findings);
  const charts: Drawing = () => [sweepCharts(findings, prepared.compiled.model)];
  if (isComplete) {
    if (out) await session.fill(out, table());
    await plot?.(charts);
  } else {
    const stopped = `${session.reasonForStopping}, with ${solved} of ${counted(rows.length, "scenario")} done.`;
    diagnostics.push(stoppedShort([stopped, workplace.afterStop?.()].filter(Boolean).join(" ")));
  }
  const converged = isComplete && rows.every(({ result }) => result?.converged);
  const result = { converged, solved: solved - reused, reused, ...documentOf(findings) };
  return {
    result,
    diagnostics,
    table,
    charts,
    model: prepared.compiled.model,
    findings,
    isComplete,
  };
}

export function sweep(
  model: ModelSource,
  options: SweepOptions,
  context: SweepContext,
): Promise<SweepOutcome> {
  const lines = [options.objective ?? []].flat();
  const shared = { ...options, objective: lines.length === 1 ? lines[0] : undefined };
  return Session.run(model, shared, context, (session) => sweepIn(session, options, context));
}
