import { DiagnosticError, fail } from "../diagnostics/diagnostic.js";
import { coarserProgram, interpolateInto } from "./coarse-start.js";
import type { Engine } from "./engines/backup.js";
import { chooseEngine, type EngineOptions, startEngine } from "./engines/choose.js";
import { refuseHopeless, refuseSize } from "./engines/size.js";
import { describeWitness, Fault } from "./fault.js";
import type { Host } from "./host.js";
import type { Program } from "./program.js";
import { Solution, type SolutionData } from "./solution.js";
import { solveEndless } from "./solvers/endless.js";
import { type Keep, solveHorizon } from "./solvers/horizon.js";
import { EndlessLoop } from "./solvers/solved.js";
import { StateSpace } from "./state-space.js";
import { validate } from "./validate.js";
import type { Watch } from "./watch.js";

export const DEFAULT_TOLERANCE = 1e-6;
const COARSE_TOLERANCE = 3e-3;
/** Under a horizon, every time is kept by default if all of them together have no more states than this. */
const ALWAYS_KEPT = 4e6;

export interface SolveSettings extends EngineOptions {
  tolerance?: number;
  /** Under a horizon, the times to answer for besides 0: some, all, or all for following the policy. */
  times?: number[] | "all" | "policy";
  /** Whether to keep the policy at every time besides, where that takes little memory. */
  wantsPolicy?: boolean;
}

export function hasFreeUnknowns({ definition }: Program): boolean {
  return definition.unknowns.some(({ structural }) => !structural);
}

export function hasGrids({ slots }: Program): boolean {
  return slots.some(({ grid }) => grid);
}

/** Runs `work` on the quicker engine, and again on explicit rows if that falls short and they fit. */
export async function withEngine<T extends { converged: boolean }>(
  program: Program,
  host: Host,
  options: EngineOptions,
  watch: Watch,
  firstTime: number,
  work: (engine: Engine, hasFallback: boolean) => Promise<T>,
): Promise<T> {
  refuseHopeless(program, host.memory);
  const space = await StateSpace.of(program, watch);
  const choice = chooseEngine(space, host, options);
  const hasFallback =
    choice.kind === "factored" &&
    choice.sparseFits &&
    !options.engine &&
    program.criterion !== "horizon";
  const attempt = async (kind: Engine["kind"]): Promise<T> => {
    const engine = await startEngine(space, { ...choice, kind }, firstTime, host, options, watch);
    try {
      await validate(
        space,
        { budget: Infinity, solving: program.definition.objective?.reward ?? -1 },
        watch,
      );
      return await work(engine, hasFallback && kind === "factored");
    } finally {
      engine.close();
    }
  };
  const result = await attempt(choice.kind);
  return result.converged || !hasFallback || watch.expired ? result : attempt("sparse");
}

const LOOP_WORDS = {
  gains: "The total is unbounded: the best policy goes round a loop that pays for ever",
  trapped:
    "The total does not exist: the process can get into a loop that it cannot leave, and that collects rewards for ever",
  swings: "The total does not exist: the best policy goes round a loop whose rewards never settle",
};

export function loopFault(space: StateSpace, { states, kind }: EndlessLoop): Fault {
  const { program } = space;
  const x = program.point();
  const shown = states.slice(0, 4).map((state) => {
    space.assign(x, state);
    return `(${describeWitness(program.show(x, program.states))})`;
  });
  space.assign(x, states[0]);
  const more = states.length > shown.length ? ` and ${states.length - shown.length} more` : "";
  const message = `${LOOP_WORDS[kind]}, through ${shown.join(", ")}${more}. Add a discount or a horizon, or use \`average\`.`;
  return new Fault(program, { kind: "loop" }, x, "no-total", message);
}

function timesKept(
  { program, size }: StateSpace,
  { times, wantsPolicy }: SolveSettings,
  host: Host,
): Keep {
  const all = (): boolean => true;
  if (!times && size * (program.horizon + 1) <= ALWAYS_KEPT && program.horizon <= 1e4)
    return { values: all, codes: all };
  if (typeof times !== "string") {
    const asked = new Set(times);
    return {
      values: (time) => asked.has(time) || asked.has(time - 1),
      codes:
        wantsPolicy && size * program.horizon <= 10 * ALWAYS_KEPT && program.horizon <= 1e4
          ? all
          : (time) => asked.has(time),
    };
  }
  const withValues = times === "all" || hasGrids(program);
  const bytes = program.horizon * (size * (withValues ? 12 : 4) + 1000);
  if (bytes > host.memory / 2) refuseSize(program, 2 * bytes, host.memory);
  return { values: () => withValues, codes: all };
}

async function coarseSolution(
  program: Program,
  host: Host,
  { threads }: SolveSettings,
  watch: Watch,
): Promise<Solution | undefined> {
  const coarser = coarserProgram(program);
  try {
    const solution =
      coarser &&
      (await solve(
        coarser,
        host,
        { threads, tolerance: COARSE_TOLERANCE, engine: "factored" },
        watch,
      ));
    return solution?.data.converged ? solution : undefined;
  } catch (thrown) {
    // The coarse grid has points of its own, where the model need not make sense.
    if (thrown instanceof DiagnosticError) return undefined;
    throw thrown;
  }
}

export async function solve(
  program: Program,
  host: Host,
  settings: SolveSettings,
  watch: Watch,
): Promise<Solution> {
  const { criterion, definition, horizon } = program;
  const { tolerance = DEFAULT_TOLERANCE } = settings;
  if (!definition.objective)
    fail(
      "missing",
      "The model has no objective to solve for. Add a line such as `maximize total profit, discount 0.95`.",
    );
  if (definition.learning === "active" && hasFreeUnknowns(program)) {
    fail(
      "not-supported",
      "Active learning, the default for an `unknown`, is not supported yet. To solve with fixed weights, add `learning none` or `--learning none`.",
    );
  }
  const firstTime = criterion === "horizon" ? horizon - 1 : 0;
  const data = await withEngine(
    program,
    host,
    settings,
    watch,
    firstTime,
    async (engine, hasFallback): Promise<SolutionData> => {
      const about = { numbering: engine.space.numbering, engine: engine.kind };
      if (criterion === "horizon") {
        return {
          ...about,
          ...(await solveHorizon(
            engine,
            timesKept(engine.space, settings, host),
            tolerance,
            watch,
          )),
        };
      }
      const coarse =
        engine.kind === "factored"
          ? await coarseSolution(program, host, settings, watch)
          : undefined;
      const guess =
        coarse && ((values: Float64Array): void => interpolateInto(values, engine.space, coarse));
      try {
        const { values, choices, basis, ...solved } = await solveEndless(
          { backup: engine, tolerance, watch, guess },
          criterion,
          hasFallback,
        );
        const codes = engine.codesOf(
          choices,
          basis,
          solved.tie,
          typeof solved.gains === "object" ? solved.gains : undefined,
        );
        return { ...about, ...solved, frames: new Map([[0, { values, codes }]]) };
      } catch (thrown) {
        throw thrown instanceof EndlessLoop ? loopFault(engine.space, thrown) : thrown;
      }
    },
  );
  return new Solution(program, data);
}
