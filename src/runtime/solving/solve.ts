import { codeOf, decisionIn, isTiedIn } from "../../base/values/decision-code.js";
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import { askedTimes, askedValues, type Asking } from "./asked.js";
import { coarserProgram, interpolateInto } from "./coarse-start.js";
import type { Engine } from "../engines/backup.js";
import {
  type EngineChoice,
  type EngineOptions,
  patienceWith,
  startEngine,
} from "../engines/choose.js";
import { refuseSize } from "../mdp/too-large.js";
import { type StateOptions, statesAndEngine } from "../engines/states.js";
import type { Host } from "../context/host.js";
import { loopFault } from "../engines/loops.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Starts } from "../mdp/start.js";
import type { Program } from "../mdp/program.js";
import type { Store } from "./store.js";
import { type SolutionData, TabularSolution } from "./tabular.js";
import { stationaryCriterion, solveInfiniteHorizon } from "../solvers/infinite-horizon.js";
import type { Solvable } from "../engines/solvable.js";
import { type Frame, holds, type Keep, solveHorizon } from "../solvers/horizon.js";
import { type Algorithm, type Checkpoint, EndlessLoop, type Start } from "../solvers/solved.js";
import type { StateSpace } from "../mdp/state-space.js";
import { validate } from "../mdp/validate.js";
import { owesNothingToStart, startFrom } from "./warm-start.js";
import { Interrupted, type ProgressMonitor } from "../context/progress.js";

export const DEFAULT_TOLERANCE = 1e-6;
/** On the two duck stocks, a tighter one saves the fine solve no sweep, and 0.2 costs it three. */
const COARSE_TOLERANCE = 3e-2;
/** Under a horizon, every time is kept by default if all of them together have no more states than this. */
const ALWAYS_KEPT = 4e6;

export interface SolveSettings
  extends EngineOptions, Asking, Pick<StateOptions, "reachedOnly" | "world"> {
  tolerance?: number;
  /** With `within`, the largest estimated error, as a share of a value. */
  accuracy?: number;
  /** Under a horizon, the times to answer for besides 0: some, all, or all for following the policy. */
  times?: number[] | "all" | "policy";
  /** Whether to keep the policy at every time besides, where that takes little memory. */
  wantsPolicy?: boolean;
  /** Whether beliefs go on a grid even where bounds for all beliefs could be had. */
  onGrid?: boolean;
  /** The solution of a problem like this one, to start from. Any at all is safe. */
  from?: SolutionData;
  /** Whether to keep every time, whatever `times` says, where that fits in memory. */
  keepsAll?: boolean;
  /** Where plans are looked for before they are made, and are kept afterwards. It must be this model's own. */
  store?: Store;
  /** Where limits are measured from, if not from the program's own start. */
  starts?: Starts;
  /** Whether a limit that no policy keeps is loosened until one does. */
  isLenient?: boolean;
  /** The weights that replace the priors at the start. */
  priors?: Weights;
  /** For checkpoints of this one solve. */
  checkpoint?: Checkpoint;
}

export function hasFreeUnknowns({ definition }: Program): boolean {
  return definition.unknowns.some(({ structural }) => !structural);
}

export function hasGrids({ slots }: Program): boolean {
  return slots.some(({ grid }) => grid);
}

/** For an infinite-horizon problem that will be solved again and again. The caller closes it. */
export async function openEngine(
  program: Program,
  host: Host,
  options: StateOptions,
  monitor: ProgressMonitor,
): Promise<Engine> {
  const [space, choice] = await statesAndEngine(program, host, options, monitor);
  return startEngine(space, choice, 0, host, options, monitor);
}

/**
 * Runs `work` on the quicker engine, and again on explicit rows if that falls short and they fit. Where
 * they do, `work` is told after how many sweeps they would have been the better choice.
 */
export async function withEngine<T extends { converged: boolean }>(
  program: Program,
  host: Host,
  options: StateOptions,
  monitor: ProgressMonitor,
  firstTime: number,
  work: (engine: Engine, hasFallback: boolean, patience: number) => Promise<T>,
): Promise<T> {
  const [space, choice] = await statesAndEngine(program, host, options, monitor);
  const hasFallback =
    (choice.kind === "factored" || !!choice.concave) &&
    choice.sparseFits &&
    !options.engine &&
    program.criterion !== "horizon";
  const attempt = async (own: EngineChoice): Promise<T> => {
    const engine = await startEngine(space, own, firstTime, host, options, monitor);
    try {
      await validate(
        space,
        { budget: Infinity, solving: program.definition.objective?.reward ?? -1 },
        monitor,
      );
      const isFirst = hasFallback && own === choice;
      return await work(engine, isFirst, isFirst ? patienceWith(program, choice) : Infinity);
    } finally {
      engine.close();
    }
  };
  const mayRetry = (): boolean => hasFallback && !monitor.expired;
  const result = await attempt(choice).catch((thrown: unknown) =>
    thrown instanceof Interrupted && mayRetry() ? undefined : Promise.reject(thrown),
  );
  if (result && (result.converged || !mayRetry())) return result;
  return attempt({ ...choice, kind: "sparse", concave: undefined }).catch((thrown: unknown) =>
    thrown instanceof Interrupted && result ? result : Promise.reject(thrown),
  );
}

function timesKept({ program, size }: StateSpace, settings: SolveSettings, memory: number): Keep {
  const { times, wantsPolicy, keepsAll } = settings;
  const all = (): boolean => true;
  const bytesFor = (withValues: boolean): number =>
    program.horizon * (size * (withValues ? 12 : 4) + 1000);
  if (
    (keepsAll && bytesFor(true) <= memory / 4) ||
    (!times && size * (program.horizon + 1) <= ALWAYS_KEPT && program.horizon <= 1e4)
  )
    return { values: all, codes: all, last: Infinity };
  if (typeof times !== "string") {
    const asked = new Set([...(times ?? []), ...askedTimes(program, settings)]);
    return {
      values: (time) => asked.has(time) || asked.has(time - 1),
      codes:
        wantsPolicy && size * program.horizon <= 10 * ALWAYS_KEPT && program.horizon <= 1e4
          ? all
          : (time) => asked.has(time),
      last: Math.max(0, ...asked) + 1,
    };
  }
  const withValues = times === "all" || hasGrids(program) || !!program.plan.beliefs;
  if (bytesFor(withValues) > memory / 2) refuseSize(program, 2 * bytesFor(withValues), memory);
  return { values: () => withValues, codes: all, last: Infinity };
}

/** Whether a solution answers for all the times that one made with these settings would. */
export function hasTimesFor(
  space: StateSpace,
  data: SolutionData,
  settings: SolveSettings,
): boolean {
  const { criterion, horizon } = space.program;
  return (
    criterion !== "horizon" || holds(data.frames, timesKept(space, settings, Infinity), 0, horizon)
  );
}

async function coarseSolution(
  program: Program,
  host: Host,
  { threads }: SolveSettings,
  monitor: ProgressMonitor,
): Promise<TabularSolution | undefined> {
  const coarser = coarserProgram(program);
  try {
    const solution =
      coarser &&
      (await solveUnconstrained(
        coarser,
        host,
        { threads, tolerance: COARSE_TOLERANCE, engine: "factored", isRough: true },
        monitor,
      ));
    return solution?.data.converged ? solution : undefined;
  } catch (thrown) {
    // The coarse grid has points of its own, where the model need not make sense.
    if (thrown instanceof DiagnosticError) return undefined;
    throw thrown;
  }
}

/** What a solver leaves is in its engine's own terms. */
export function checkpointOn(
  { kind, space }: Solvable,
  { checkpoint }: SolveSettings,
): Checkpoint | undefined {
  const terms = `${kind} ${space.numbering.order.join()}`;
  return (
    checkpoint && {
      take: (solver) => checkpoint.take(`${terms}, ${solver}`),
      leave: (solver, state) => checkpoint.leave(`${terms}, ${solver}`, state),
    }
  );
}

export async function solveOn(
  engine: Solvable,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
  hasFallback: boolean,
  start?: Start,
): Promise<SolutionData> {
  const { space, kind } = engine;
  const { tolerance = DEFAULT_TOLERANCE, isRough } = settings;
  const isSearching = kind === "sparse" && engine.rowsUnder;
  const algorithms = new Set<Algorithm>(isSearching ? ["branch and bound"] : []);
  const named = (): Pick<SolutionData, "algorithms"> =>
    algorithms.size > 0 ? { algorithms: [...algorithms] } : {};
  const about = { numbering: space.numbering, engine: kind, ...named() };
  const checkpoint = checkpointOn(engine, settings);
  const { criterion } = space.program;
  const valuesIn = askedValues(space.program, settings);
  const exact = { ...about, below: 0, above: 0, tie: 0, converged: true, sweeps: 0 };
  if (criterion === "horizon") {
    const keep = timesKept(space, settings, host.memory);
    const times = [0, ...askedTimes(space.program, settings)];
    const asked = valuesIn && {
      values: (frames: Map<number, Frame>) => valuesIn({ ...exact, frames }),
      times: new Set(times.flatMap((time) => [time, time + 1])),
    };
    return {
      ...about,
      ...(await solveHorizon(engine, keep, tolerance, monitor, { checkpoint, asked })),
    };
  }
  const asked =
    valuesIn &&
    ((values: Float64Array): number[] =>
      valuesIn({
        ...exact,
        frames: new Map([[0, { values }]]),
        gains: criterion === "average" ? values : undefined,
      }));
  try {
    const { values, enclosure, choices, greedy, basis, ...solved } = await solveInfiniteHorizon(
      { backup: engine, tolerance, monitor, checkpoint, asked, algorithms, isRough, ...start },
      stationaryCriterion(space.program),
      hasFallback,
    );
    const codes = engine.codesOf(choices, basis, solved.tie, solved.gains);
    // Whether a state has a tie does not depend on which of its decisions is taken.
    if (greedy)
      engine
        .codesOf(greedy, basis, solved.tie, solved.gains)
        .forEach(
          (code, state) => (codes[state] = codeOf(decisionIn(codes[state]), isTiedIn(code))),
        );
    const frames = new Map([[0, { values, codes, ...enclosure }]]);
    return {
      ...about,
      ...solved,
      frames,
      ...named(),
    };
  } catch (thrown) {
    throw thrown instanceof EndlessLoop ? loopFault(space, thrown) : thrown;
  }
}

/** Starts from `settings.from`. Undefined if that is of no use, or may have left its mark. */
export async function solveWarm(
  engine: Engine,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<SolutionData | undefined> {
  const { from, tolerance = DEFAULT_TOLERANCE } = settings;
  const start = from && startFrom(engine, from);
  if (!start) return undefined;
  const warm = await solveOn(engine, host, settings, monitor, true, start);
  if (monitor.expired || owesNothingToStart(engine, warm, tolerance)) return warm;
  if (!engine.sparse) await engine.reload(monitor);
  return undefined;
}

/** It takes no notice of a `subject to`. */
export async function solveUnconstrained(
  program: Program,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<TabularSolution> {
  const firstTime = program.criterion === "horizon" ? program.horizon - 1 : 0;
  const data = await withEngine(
    program,
    host,
    settings,
    monitor,
    firstTime,
    async (engine, hasFallback, patience) => {
      const warm = await solveWarm(engine, host, settings, monitor);
      if (warm) return warm;
      const coarse =
        engine.kind === "factored"
          ? await coarseSolution(program, host, settings, monitor)
          : undefined;
      return solveOn(
        engine,
        host,
        settings,
        hasFallback ? monitor.limitedTo(patience) : monitor,
        hasFallback,
        coarse && {
          guess: (values) => interpolateInto(values, engine.space, coarse),
          gain: typeof coarse.data.gains === "number" ? coarse.data.gains : undefined,
        },
      );
    },
  );
  return new TabularSolution(program, data);
}
