import { type Diagnostic, fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { roughCount, roughBytes } from "../../base/diagnostics/wording.js";
import { type Host, threadCount } from "../context/host.js";
import type { Program } from "../mdp/program.js";
import { followsBeliefs } from "../policies/found/found.js";
import { forEachStart } from "../mdp/start.js";
import { closeTrial, type Trial } from "./trial.js";
import type { ProgressMonitor } from "../context/progress.js";
import { runAll } from "./runs.js";
import {
  CUT_SHORT,
  type Design,
  summaryNames,
  pathColumns,
  recordBytes,
  type Records,
} from "./records.js";
import { type Round, Settling } from "./settling.js";
import { stepWork } from "./step-work.js";
import { type SimulatedPolicy, statisticsOf } from "./statistics.js";

export const DEFAULT_RUNS = 1000;
/** A discount that makes every run longer than this gets fewer runs by default, which would otherwise take minutes. */
const LONG_RUNS = { steps: 20_000, runs: 100 };
const STEPS = { withoutObjective: 100, average: 500, mostByDefault: 100_000, untilStop: 10_000 };
/** By default a discounted run goes on until what is left weighs less than this. */
const NEGLIGIBLE = 1e-6;
/** What is kept of the paths for the summaries by step, unless all of them are asked for. */
const KEPT = { steps: 1000, numbers: 2e7 };
/** Runs that have not settled are made this many times as long, so that the rounds before add a third. */
const GROWTH = 4;
/**
 * In counted seconds: the most for a round of longer runs, and for one run, which cannot be
 * interrupted. The first longer round is always made.
 */
const LONGER = { round: 60, run: 1 };
/** Under a budget, each longer round gets this share of it, and gives up runs to fit, down to these. */
const THRIFTY = { share: 0.25, runs: 50 };

export interface SimulateSettings {
  /** Whether to find out if the runs have settled, and unless `steps` is given, to go on until they have. */
  settles?: boolean;
  /** Whether the world is the model as discretised, with the weights held fixed. */
  discretised?: boolean;
  runs?: number;
  steps?: number;
  /** The length to begin with, where `steps` does not fix it. */
  firstSteps?: number;
  /** In counted seconds. There are fewer runs if they would take more. */
  work?: number;
  /** A whole number from 0 to 2^32 - 1; 1 by default. */
  seed?: number;
  threads?: number;
  /** By unknown: its value in the simulated world, or NaN to draw it. */
  truths?: number[];
  /** Which paths to keep: by default, enough for the summaries by step. */
  paths?: "all" | "none";
}

export interface Simulation<Reward extends string = string> {
  /** False if it was stopped before all runs were done, solving for the optimal policy stopped short, or runs of the default length did not settle. */
  converged: boolean;
  /** Whether the runs stand for all the future. Absent where that was not asked, or does not arise. */
  settled?: boolean;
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
  // Such a run ends by itself, after a number of steps that its durations decide.
  if ((criterion === "discounted" && plan.semiMarkov) || definition.clock !== undefined)
    return STEPS.mostByDefault;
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

function defaultRuns(world: Program, { steps }: SimulateSettings): number {
  const { criterion, plan, definition, equations } = world;
  const mayEndSooner =
    plan.semiMarkov || definition.clock !== undefined || equations.stops.length > 0;
  const isLong =
    criterion === "discounted" && !mayEndSooner && defaultSteps(world) > LONG_RUNS.steps;
  return isLong && steps === undefined ? LONG_RUNS.runs : DEFAULT_RUNS;
}

export function designOf(
  { manager, world, policies, from, weights }: Trial,
  settings: SimulateSettings,
): Design {
  const {
    runs = defaultRuns(world, settings),
    seed = 1,
    paths,
    truths = world.definition.unknowns.map(() => NaN),
  } = settings;
  const steps = Math.min(
    settings.steps ?? settings.firstSteps ?? defaultSteps(world),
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
          : ["managed", "plans", "none", "function"].includes(policy.kind),
      ));
  const beliefSummaries = tracks && paths !== "none" ? summaryNames(manager) : [];
  const room = Math.floor(
    KEPT.numbers / ((pathSteps + 1) * pathColumns(world, beliefSummaries).width * policies.length),
  );
  const pathRuns =
    paths === "all" ? runs : paths === "none" ? 0 : Math.max(1, Math.min(runs, room));
  const burnIn = world.criterion === "average" ? Math.floor(steps / 5) : 0;
  const negligible =
    settings.steps === undefined && world.plan.semiMarkov && world.criterion === "discounted"
      ? NEGLIGIBLE
      : 0;
  // A total of a chosen length needs no watching: a run that has not ended says that it leaves something out.
  const isCapped =
    settings.steps === undefined &&
    !!world.definition.objective &&
    (world.criterion === "total" ||
      (world.criterion === "discounted" && steps === STEPS.mostByDefault));
  const watches = settings.settles && (world.criterion === "average" || isCapped);
  return {
    policies,
    watches,
    tapers: watches && world.criterion === "average" && settings.steps === undefined,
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
    beliefSummaries,
    pathRuns,
    pathSteps,
  };
}

/** `isChosen` says whether the caller set the limit that the runs met. */
function unsettledWarning(
  world: Program,
  { steps }: Design,
  doubt: string,
  isChosen: boolean,
): Diagnostic {
  const what =
    world.criterion === "average"
      ? "averages are not yet those of the long run"
      : "totals leave out what comes later";
  return {
    severity: "warning",
    code: isChosen ? "cut-short" : "stopped-short",
    message: `The runs have not settled after ${roughCount(steps)} step${steps === 1 ? "" : "s"}: ${doubt}. So the ${what}. Give \`simulate\` more ${option("steps")}, or use \`evaluate\`.`,
  };
}

function warningsOf(
  world: Program,
  { design: { steps }, records: all, runs }: Round,
  isUnsettled: boolean,
): Diagnostic[] {
  const most = (count: (records: Records) => Int32Array): number =>
    Math.max(...all.map((records) => count(records).length));
  const isSum = world.definition.objective && world.criterion !== "average" && !isUnsettled;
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
  monitor: ProgressMonitor,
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
      monitor,
    );
    if (records.every(({ endings }) => !endings.includes(CUT_SHORT))) return steps;
  }
  return design.steps;
}

/** Undefined if they would take too much work. Counting that, not time, keeps the result the same. */
function longer(trial: Trial, round: Round, isFirst: boolean, work?: number): Design | undefined {
  const { design, records, runs: done } = round;
  const steps = GROWTH * design.steps;
  const each = stepWork(trial, design.tracks);
  let allSteps = 0;
  for (const { lengths, endings } of records)
    for (let run = 0; run < done; run++)
      allSteps += endings[run] === CUT_SHORT ? steps : lengths[run];
  const runWork = (each * allSteps) / records.length / done;
  const fitting = Math.floor((work === undefined ? LONGER.round : THRIFTY.share * work) / runWork);
  const runs = work === undefined ? done : Math.min(done, Math.max(THRIFTY.runs, fitting));
  const isOwed = isFirst && work === undefined;
  if (!isOwed && (steps * each > LONGER.run || runs > fitting)) return undefined;
  const [burnIn, pathRuns] = [design.burnIn > 0 ? steps / 2 : 0, Math.min(runs, design.pathRuns)];
  return { ...design, steps, runs, burnIn, pathRuns, mostSteps: undefined };
}

/** The last round that was completed, and what doubt is left about it. */
interface Judged {
  round: Round;
  doubt?: string;
}

async function untilSettled(
  trial: Trial,
  first: Round,
  { steps, work }: SimulateSettings,
  run: (design: Design) => Promise<Round>,
  host: Host,
  monitor: ProgressMonitor,
): Promise<Judged> {
  const settling = new Settling(trial, run, host, monitor);
  let wasDoubted = false;
  for (let round = first; ;) {
    const doubt: string | undefined = await settling.doubtAbout(round);
    // The first round to pass after a doubt may be off by nearly what the tests allow, which is more
    // than its margin. One more round leaves about the fourth power of that.
    const goesOn: boolean =
      doubt !== undefined || (wasDoubted && trial.world.criterion === "average");
    const design =
      goesOn &&
      steps === undefined &&
      !monitor.expired &&
      longer(trial, round, round === first, work);
    const next = design && (await run(design));
    if (!next || next.runs < next.design.runs) return { round, doubt };
    round = next;
    wasDoubted = doubt !== undefined;
  }
}

export async function simulate(
  trial: Trial,
  host: Host,
  settings: SimulateSettings,
  monitor: ProgressMonitor,
): Promise<{ simulation: Simulation; design: Design; records: Records[] }> {
  const { manager, world, policies } = trial;
  const design = designOf(trial, settings);
  if (settings.work !== undefined)
    design.mostSteps = settings.work / stepWork(trial, design.tracks);
  const threads = threadCount(host, settings.threads);
  if (!design.from && world.plan.startOutcomes === 1 && !world.plan.beliefs?.inStart)
    forEachStart(world, () => {});
  const endsByItself =
    design.negligible > 0 || (world.criterion === "total" && settings.steps === undefined);
  if (settings.paths === "all" && endsByItself)
    design.pathSteps = await stepsNeeded(trial, design, host, threads, monitor);
  const bytes = policies.length * Object.values(recordBytes(world, design)).reduce((a, b) => a + b);
  const memory = Math.min(host.memory, 2 ** 32);
  if (bytes > memory) {
    fail(
      "too-large",
      `Keeping the results needs about ${roughBytes(bytes)} of memory, and ${roughBytes(memory)} can be used. Take fewer runs or steps.`,
    );
  }
  const run = async (own: Design): Promise<Round> => ({
    design: own,
    ...(await runAll(manager, world, own, host, threads, monitor)),
  });
  const isChosen = settings.steps !== undefined || settings.work !== undefined;
  // A single run has no spread to judge by.
  const isJudged = (runs: number): boolean => !!design.watches && runs > 1;
  const { round, doubt } = await run(design)
    .then((first): Promise<Judged> | Judged =>
      isJudged(first.runs)
        ? untilSettled(trial, first, settings, run, host, monitor)
        : { round: first },
    )
    .finally(() => closeTrial(trial));
  const { records, runs } = round;
  const { steps, seed, burnIn } = round.design;
  const settled = isJudged(runs) ? !doubt : undefined;
  const simulation = {
    converged:
      trial.solved &&
      policies.every((policy) => policy.kind !== "managed" || policy.manager.converged) &&
      runs === round.design.runs &&
      (!doubt || isChosen),
    settled,
    runs,
    steps,
    seed,
    burnIn,
    pathRuns: Math.min(runs, design.pathRuns),
    policies: statisticsOf(world, round.design, records, runs, settled),
    diagnostics: [
      ...(doubt ? [unsettledWarning(world, round.design, doubt, isChosen)] : []),
      ...warningsOf(world, round, !!doubt),
    ],
  };
  return { simulation, design: round.design, records };
}
