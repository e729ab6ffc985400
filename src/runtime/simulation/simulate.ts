import { type Diagnostic, fail } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { roughBytes } from "../engines/size.js";
import { type Host, threadCount } from "../context/host.js";
import type { Program } from "../mdp/program.js";
import { followsBeliefs } from "../search/found.js";
import { forEachStart } from "../mdp/start.js";
import { closeTrial, type Trial } from "./trial.js";
import type { Watch } from "../context/watch.js";
import { runAll } from "./runs.js";
import {
  CUT_SHORT,
  type Design,
  gaugeNames,
  pathColumns,
  recordBytes,
  type Records,
} from "./records.js";
import { type SimulatedPolicy, statisticsOf } from "./statistics.js";

export const DEFAULT_RUNS = 1000;
const STEPS = { withoutObjective: 100, average: 500, mostByDefault: 100_000, untilStop: 10_000 };
/** By default a discounted run goes on until what is left weighs less than this. */
const NEGLIGIBLE = 1e-6;
/** What is kept of the paths for the summaries by step, unless all of them are asked for. */
const KEPT = { steps: 1000, numbers: 2e7 };

export interface SimulateSettings {
  /** Whether the world is the model as discretised, with the weights held fixed. */
  discretised?: boolean;
  runs?: number;
  steps?: number;
  /** A whole number from 0 to 2^32 - 1; 1 by default. */
  seed?: number;
  threads?: number;
  /** By unknown: its value in the simulated world, or NaN to draw it. */
  truths?: number[];
  /** Which paths to keep: by default, enough for the summaries by step. */
  paths?: "all" | "none";
}

export interface Simulation<Reward extends string = string> {
  /** False if it was stopped before all runs were done, or solving for the optimal policy stopped short. */
  converged: boolean;
  runs: number;
  steps: number;
  seed: number;
  /** Under `average`, how many first steps each mean leaves out. */
  burnIn: number;
  /** How many of the runs `byStep` summarises. */
  pathRuns: number;
  policies: SimulatedPolicy<Reward>[];
  diagnostics: Diagnostic[];
}

export function defaultSteps(
  { criterion, discount, horizon, definition, plan, stages }: Program,
  negligible = NEGLIGIBLE,
): number {
  if (!definition.objective) return STEPS.withoutObjective;
  if (criterion === "discounted" && plan.lasting) return STEPS.mostByDefault;
  if (criterion === "discounted")
    return Math.min(
      STEPS.mostByDefault,
      Math.max(1, Math.ceil(Math.log(negligible) / Math.log(discount))),
    );
  return criterion === "horizon"
    ? horizon
    : criterion === "average"
      ? STEPS.average * stages.length
      : STEPS.untilStop;
}

export function designOf(
  { manager, world, policies, from, weights }: Trial,
  settings: SimulateSettings,
): Design {
  const {
    runs = DEFAULT_RUNS,
    seed = 1,
    paths,
    truths = world.definition.unknowns.map(() => NaN),
  } = settings;
  const steps = Math.min(
    settings.steps ?? defaultSteps(world),
    world.horizon - (from?.[world.timeSlot] ?? 0),
  );
  const pathSteps = paths === "all" ? steps : Math.min(steps, KEPT.steps);
  const { beliefs: believed } = manager.plan;
  const tracks =
    !!believed &&
    !settings.discretised &&
    (believed.inAnything ||
      policies.some((policy) =>
        policy.kind === "found"
          ? followsBeliefs(policy.found)
          : policy.kind === "managed" || policy.kind === "none",
      ));
  const gauges = tracks && paths !== "none" ? gaugeNames(manager) : [];
  const room = Math.floor(
    KEPT.numbers / ((pathSteps + 1) * pathColumns(world, gauges).width * policies.length),
  );
  const pathRuns =
    paths === "all" ? runs : paths === "none" ? 0 : Math.max(1, Math.min(runs, room));
  const burnIn = world.criterion === "average" ? Math.floor(steps / 5) : 0;
  const negligible =
    settings.steps === undefined && world.plan.lasting && world.criterion === "discounted"
      ? NEGLIGIBLE
      : 0;
  return {
    policies,
    discretised: settings.discretised,
    seed,
    runs,
    steps,
    negligible,
    burnIn,
    from,
    weights,
    truths,
    tracks,
    gauges,
    pathRuns,
    pathSteps,
  };
}

function warningsOf(world: Program, { steps }: Design, all: Records[], runs: number): Diagnostic[] {
  const most = (count: (records: Records) => Int32Array): number =>
    Math.max(...all.map((records) => count(records).length));
  const isSum = world.definition.objective && world.criterion !== "average";
  const going = isSum
    ? most(({ endings }) => endings.subarray(0, runs).filter((ending) => ending === CUT_SHORT))
    : 0;
  const surprised = most(({ surprises }) =>
    surprises.subarray(0, runs).filter((count) => count > 0),
  );
  const cut = `${roughCount(going)} of the runs were still going after ${roughCount(steps)} step${steps === 1 ? "" : "s"}, so the totals leave out what comes later. Raise the number of steps to include it.`;
  const surprise = `In ${roughCount(surprised)} of the runs the manager saw something that all their hypotheses rule out. They learnt nothing from those steps.`;
  return [
    ...(going > 0 ? [{ severity: "warning", code: "cut-short", message: cut } as const] : []),
    ...(surprised > 0
      ? [{ severity: "warning", code: "ruled-out", message: surprise } as const]
      : []),
  ];
}

/** Runs that end by themselves are tried without their paths first, to see how much room those need. */
async function stepsNeeded(
  { manager, world }: Trial,
  design: Design,
  host: Host,
  threads: number,
  watch: Watch,
): Promise<number> {
  for (
    let steps = 64;
    steps < design.steps && design.runs * design.steps > KEPT.numbers / 10;
    steps *= 3
  ) {
    const { records } = await runAll(
      manager,
      world,
      { ...design, steps, pathRuns: 0, pathSteps: 0 },
      host,
      threads,
      watch,
    );
    if (records.every(({ endings }) => !endings.includes(CUT_SHORT))) return steps;
  }
  return design.steps;
}

export async function simulate(
  trial: Trial,
  host: Host,
  settings: SimulateSettings,
  watch: Watch,
): Promise<{ simulation: Simulation; design: Design; records: Records[] }> {
  const { manager, world, policies } = trial;
  const design = designOf(trial, settings);
  const threads = threadCount(host, settings.threads);
  if (!design.from && world.plan.startOutcomes === 1 && !world.plan.beliefs?.inStart)
    forEachStart(world, () => {});
  const endsByItself =
    design.negligible > 0 || (world.criterion === "total" && settings.steps === undefined);
  if (settings.paths === "all" && endsByItself)
    design.pathSteps = await stepsNeeded(trial, design, host, threads, watch);
  const bytes = policies.length * Object.values(recordBytes(world, design)).reduce((a, b) => a + b);
  const memory = Math.min(host.memory, 2 ** 32);
  if (bytes > memory) {
    fail(
      "too-large",
      `Keeping the results needs about ${roughBytes(bytes)} of memory, and ${roughBytes(memory)} can be used. Take fewer runs or steps.`,
    );
  }
  const { records, runs } = await runAll(manager, world, design, host, threads, watch).finally(() =>
    closeTrial(trial),
  );
  const { steps, seed, burnIn } = design;
  const simulation = {
    converged:
      trial.solved &&
      policies.every((policy) => policy.kind !== "managed" || policy.manager.converged) &&
      runs === design.runs,
    runs,
    steps,
    seed,
    burnIn,
    pathRuns: Math.min(runs, design.pathRuns),
    policies: statisticsOf(world, design, records, runs),
    diagnostics: warningsOf(world, design, records, runs),
  };
  return { simulation, design, records };
}
