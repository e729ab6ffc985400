// A sweep from its options to its findings.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fingerprintOf, hashOf } from "../../compiler/fingerprint.js";
import type { Compiled } from "../../compiler/pipeline.js";
import type { SolvingOptions } from "../../tasks/session/options.js";
import { estimate } from "../../tasks/sweep/estimate.js";
import { type Findings, findingsOf } from "../../tasks/sweep/findings.js";
import { type Job, scenarioJobs, switchJobs } from "../../tasks/sweep/jobs.js";
import { combined, type Scenarios, scenariosIn, variedBy } from "../../tasks/sweep/scenarios.js";
import { isOpen, type Study } from "../../tasks/sweep/solver.js";
import { DiagnosticError, fail } from "../../base/diagnostics/diagnostic.js";
import { clearAtEnd } from "../../host/leftovers.js";
import { machine } from "../../host/machine.js";
import { situationFrom } from "../../runtime/beliefs/marginals.js";
import { Program } from "../../runtime/mdp/program.js";
import { requireObjective } from "../../runtime/solving/solve.js";
import { splitName } from "../../base/values/domain.js";
import { counted } from "../../base/values/numbers.js";
import type { Session } from "../../tasks/session/session.js";
import { WorkFolder } from "./folder.js";
import { Processes, type Runner } from "./local.js";
import { Slurm, type SlurmOptions } from "./slurm.js";
import { STUDY } from "./worker.js";

/** A cluster's nodes may have room for what this machine has not. */
const LARGEST_NODE = 1e12;

export interface SweepOptions extends SolvingOptions, SlurmOptions {
  out?: string;
  asDiscretised?: boolean;
  vary?: string[];
  scenarios?: string;
  /** Where there are several. */
  objectives?: string[];
  slurm?: boolean;
  plot?: string;
}

export interface Prepared {
  compiled: Compiled;
  scenarios: Scenarios;
  study: Study;
}

export interface Swept {
  findings: Findings;
  /** Scenarios that an earlier run had done. */
  reused: number;
  /** Whether it began afresh beside the work of another version of mdpc. */
  isAfterUpgrade: boolean;
  isComplete: boolean;
  /** The Slurm array that is still at work, and why its tasks wait if they do. */
  live?: { name: string; waiting: string };
}

/** The varied parameters that shape no set and no rule. */
function openAmong(compiled: Compiled, { axes }: Scenarios): string[] {
  const keepOpen = axes.flatMap(({ name, kind }) =>
    kind === "parameter" ? splitName(name).name : [],
  );
  try {
    const { parameters } = compiled.recompile({ keepOpen }).model;
    return parameters.flatMap(({ name, structural }) =>
      keepOpen.includes(name) && !structural ? name : [],
    );
  } catch (thrown) {
    if (thrown instanceof DiagnosticError) return [];
    throw thrown;
  }
}

/** Reads all inputs, and refuses at once what would fail in every scenario. */
export async function prepare(session: Session, options: SweepOptions): Promise<Prepared> {
  const { vary = [], objectives, at = [], tolerance, engine, asDiscretised } = options;
  const compiled = await session.compile();
  const overrides = await session.overrides();
  const parts = vary.map((text) => variedBy(compiled, overrides.settings!, text));
  if (objectives)
    parts.unshift({
      axes: [{ name: "objective", kind: "objective" }],
      list: objectives.map((line) => [line]),
    });
  if (options.scenarios !== undefined)
    parts.unshift(scenariosIn(compiled, await session.table(options.scenarios, "scenarios")));
  if (parts.length === 0)
    fail("usage", 'Say what to vary, as with --vary "price=1..2 by 0.1" or --scenarios FILE.');
  const scenarios = combined(parts);
  const { axes } = scenarios;
  overrides.believed ||= axes.some(({ kind }) => kind === "belief");
  const open = openAmong(compiled, scenarios);
  const program = new Program(compiled.definition);
  const hasOwnObjectives = axes.some(({ kind }) => kind === "objective");
  if (!hasOwnObjectives) requireObjective(program);
  if (
    at.length === 0 &&
    !program.equations.start &&
    !hasOwnObjectives &&
    program.criterion !== "average"
  )
    fail(
      "missing",
      "The model has no `start`. Add one, or name the states to report on with `--at`.",
    );
  if (
    !hasOwnObjectives &&
    axes.every((axis) => axis.kind !== "parameter" || isOpen({ open }, axis))
  )
    for (const named of at) situationFrom(program, named);
  const model = session.name;
  const files = new Map(
    [...session.known].map(([key, file]) => [key, { ...file, bytes: new Uint8Array(file.bytes) }]),
  );
  const study = {
    model,
    files,
    overrides,
    axes,
    open,
    at,
    tolerance,
    engine,
    asDiscretised,
    memory: machine.memory,
  };
  return { compiled, scenarios, study };
}

/** A folder for each model and way of solving it, so that no result can be taken for another's. */
async function folderFor(
  { compiled, study }: Prepared,
  out: string | undefined,
): Promise<WorkFolder> {
  if (out === undefined) {
    const path = mkdtempSync(join(tmpdir(), "mdpc-sweep-"));
    clearAtEnd(resolve(path));
    return WorkFolder.open(path);
  }
  const { overrides, open, at, tolerance, engine, asDiscretised } = study;
  const { hash } = await fingerprintOf(compiled);
  // What is set no longer follows what is varied, even if it has the value that it would have had.
  const set = overrides.settings!.map(({ name }) => name);
  const { believed, learning } = overrides;
  const key = await hashOf(
    JSON.stringify([hash, set, believed, learning, open, at, tolerance, engine, asDiscretised]),
  );
  return WorkFolder.within(resolve(`${out}.work`), key);
}

export async function sweep(
  session: Session,
  prepared: Prepared,
  options: SweepOptions,
): Promise<Swept> {
  const { compiled, scenarios, study } = prepared;
  const { watch } = session;
  const folder = await folderFor(prepared, options.out);
  const { done } = folder;
  const hasHorizon = Number.isFinite(compiled.model.objective?.horizon.value);
  const jobs = await scenarioJobs(study, scenarios.list, hasHorizon);
  const reused = jobs.filter(({ key }) => done.has(key)).length;
  let runner: Runner | undefined;

  const start = async (): Promise<Runner> => {
    const room = options.slurm ? LARGEST_NODE : machine.memory;
    const needs = await estimate(study, scenarios.list, machine, room, watch);
    folder.write(STUDY, {
      ...study,
      memory: needs.fits ? study.memory : Math.max(study.memory, needs.bytes),
    });
    return options.slurm
      ? new Slurm(folder, needs, options)
      : new Processes(folder, needs, options.threads);
  };
  const live = (): Swept["live"] => (runner instanceof Slurm ? runner.live : undefined);
  /** Says whether all are done. */
  const run = async (all: Job[], doing: string, noun: string): Promise<boolean> => {
    const missing = new Map(all.flatMap((job) => (done.has(job.key) ? [] : [[job.key, job]])));
    if (missing.size === 0) return true;
    runner ??= await start();
    const task = `${doing} ${counted(all.length, noun)}${options.slurm ? " on Slurm" : ""}`;
    await runner.run([...missing.values()], (left) =>
      watch.stopped({
        task: [task, live()?.waiting].filter(Boolean).join(", "),
        done: 1 - left / all.length,
      }),
    );
    return all.every(({ key }) => done.has(key));
  };
  try {
    const isSolved = await run(jobs, "Solving", "scenario");
    const steps = isSolved ? await switchJobs(scenarios, jobs, done) : [];
    const continuous = steps.filter(({ axis }) => study.axes[axis].isContinuous);
    const isComplete = isSolved && (await run(continuous, "Locating", "change"));
    if (isComplete) folder.tidy([...done.values()].some(({ error }) => error?.code === "cluster"));
    const { isAfterUpgrade } = folder;
    const findings = findingsOf(study, jobs, steps, done);
    return { findings, reused, isAfterUpgrade, isComplete, live: live() };
  } finally {
    runner?.close();
  }
}
