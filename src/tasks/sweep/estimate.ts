// What the dearest scenario of a sweep should take, from the planner's counts.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { BeliefMdp, stepsFor } from "../../runtime/beliefs/belief-mdp.js";
import { Tracking } from "../../runtime/beliefs/tracking.js";
import { engineCost, solveCost } from "../../runtime/cost/engines.js";
import { SECOND } from "../../runtime/cost/rates.js";
import { chooseEngine, type EngineChoice } from "../../runtime/engines/choose.js";
import { refuseHopeless } from "../../runtime/engines/size.js";
import { isTooLarge, statesAndEngine } from "../../runtime/engines/states.js";
import type { Host } from "../../runtime/context/host.js";
import { lumpedMdpFor } from "../../runtime/lumping/solve.js";
import { onlyCounts, withCountsHeld } from "../../runtime/mdp/posterior.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { SolveSettings } from "../../runtime/solving/solve.js";
import { StateSpace } from "../../runtime/mdp/state-space.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import type { Scenario } from "./scenarios.js";
import { isOpen, ScenarioSolver, type Study } from "./solver.js";

/** A solve may take several times the usual sweeps, and a job that runs out of time is lost. */
const TIME = { margin: 4, leastSeconds: 0.02 };
/** Threads gain nothing on a solve whose sweeps take less than this. */
const WORTH_THREADS = 3e-3 * SECOND;
/** What a process takes before it has a model, and how far the planner may be off. */
const MEMORY = { base: 3e8, margin: 1.5 };
/** The solvers for hidden states and for counts work up to a budget, which no count foretells. */
const HIDDEN_SECONDS = 30;

export interface Estimate {
  bytes: number;
  /** On one thread. */
  seconds: number;
  /** Whether one solve can use several threads. */
  isParallel: boolean;
  /** In this machine's memory. */
  fits: boolean;
}

/** What does not fit here may fit in the `room` that a cluster gives. */
async function choiceFor(
  program: Program,
  host: Host,
  room: number,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<EngineChoice> {
  try {
    return (await statesAndEngine(program, host, { ...settings, reachedOnly: true }, monitor))[1];
  } catch (thrown) {
    if (!isTooLarge(thrown)) throw thrown;
    refuseHopeless(program, room);
    return chooseEngine(await StateSpace.of(program, monitor), host, settings);
  }
}

async function estimateOf(
  own: Program,
  host: Host,
  room: number,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<Estimate> {
  const { beliefs, definition } = own;
  const isHidden = beliefs.cases.hidden.length > 0 || onlyCounts(own);
  const isGridded =
    !isHidden &&
    beliefs.size > 1 &&
    definition.learning.mode === "active" &&
    stepsFor(own, beliefs.size);
  const lumped = onlyCounts(own) ? withCountsHeld(own) : lumpedMdpFor(own, host, settings)?.program;
  const program = isGridded ? new BeliefMdp(own, new Tracking(beliefs)).program : (lumped ?? own);
  const { kind, bytes, fits, sparse, concave } = lumped
    ? chooseEngine(new StateSpace(lumped, { order: lumped.states }), host, { engine: "sparse" })
    : await choiceFor(program, host, room, settings, monitor);
  const cost = engineCost(program, { kind, sparse, concave });
  return {
    bytes: MEMORY.base + MEMORY.margin * bytes,
    seconds:
      TIME.leastSeconds +
      (TIME.margin * solveCost(program, cost)) / SECOND +
      (isHidden ? HIDDEN_SECONDS : 0),
    isParallel: kind === "factored" && cost.sweep > WORTH_THREADS,
    fits,
  };
}

/**
 * Looks at the first and the last scenario, and at both ends of each axis that shapes the model.
 * Those that need more bytes than `room` will be refused, and do not count.
 */
export async function estimate(
  study: Study,
  list: Scenario[],
  host: Host,
  room: number,
  monitor: ProgressMonitor,
): Promise<Estimate> {
  const ends = study.axes.flatMap((axis, k) => {
    if (isOpen(study, axis) || axis.kind === "belief" || axis.kind === "remark") return [];
    const sorted = list.toSorted((a, b) => Number(a[k]) - Number(b[k]));
    return [sorted[0], sorted.at(-1)!];
  });
  const solver = new ScenarioSolver(study, host, 1, monitor);
  const most: Estimate = {
    bytes: MEMORY.base,
    seconds: TIME.leastSeconds,
    isParallel: false,
    fits: true,
  };
  for (const scenario of new Set([list[0], list.at(-1)!, ...ends])) {
    try {
      const { program } = await solver.prepare(scenario, study.open);
      const own = await estimateOf(program, host, room, solver.settings, monitor);
      if (!own.fits && own.bytes > room) continue;
      most.fits &&= own.fits;
      most.bytes = Math.max(most.bytes, own.bytes);
      most.seconds = Math.max(most.seconds, own.seconds);
      most.isParallel ||= own.isParallel;
    } catch (thrown) {
      // It will fail again, and be recorded then.
      if (!(thrown instanceof DiagnosticError)) throw thrown;
    }
  }
  return most;
}
