// Which states an engine works on: all of them, or only those that can be reached.
import { DiagnosticError } from "../../base/diagnostics/diagnostic.js";
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import { engineCost, exploringCost, outcomesOf, solveCost } from "../cost/engines.js";
import { SECOND } from "../cost/rates.js";
import { meanDecisions } from "../mdp/decisions.js";
import type { Point } from "../mdp/definition.js";
import type { Numbering } from "../mdp/numbering.js";
import type { Program } from "../mdp/program.js";
import { forEachStart, MOST_OUTCOMES, type Starts } from "../mdp/start.js";
import { StateSpace } from "../mdp/state-space.js";
import {
  chooseEngine,
  type EngineChoice,
  type EngineOptions,
  refuseUnfit,
  sparseBytes,
} from "./choose.js";
import { explore, type Outlook } from "./rows/explore.js";
import { guessedRowLength, refuseHopeless } from "./size.js";

export interface StateOptions extends EngineOptions {
  /** The states that must be covered, besides those that the process can begin in. */
  asked?: { x: Point }[];
  covered?: { x: Point }[];
  /** That of a solution which the engine must agree with, where that was explored. */
  numbering?: Numbering;
  /** Where it begins, if not at the program's own start. */
  starts?: Starts;
  /** Another model, with the same states, in which the policy will be followed. */
  world?: Program;
  /** Whether nothing will be asked about states that those do not lead to. */
  reachedOnly?: boolean;
}

/** A model that fits is explored only if it has this many pairs of a state and a decision, which take seconds to solve. */
const WORTH_EXPLORING = 1.5e7;
/**
 * Exploring it is given up at this share of its states, or of the time that solving them all would
 * take. The factored engine's large solves take about a quarter of what is allowed for them.
 */
const MOST_SHARE = { states: 1 / 3, time: { sparse: 0.1, factored: 0.025 } };
/** One that does not fit is refused once the states found would take this long to expand, in nanoseconds. */
const LONGEST_EXPLORING = 10 * SECOND;

/** The entries and outcomes of one state's rows, by the plan's guess, beyond which too many states are reached. */
const MOST_FOR_A_STATE = 1e6;

function hasShortRows(program: Program): boolean {
  const { plan } = program;
  const means = plan.doubts.rewards.reduce((sum, doubt) => sum + (doubt?.outcomes ?? 0), 0);
  const decisions = meanDecisions(
    new StateSpace(program, { order: program.states }),
    MOST_FOR_A_STATE,
  );
  return decisions * (guessedRowLength(program) + outcomesOf(program) + means) <= MOST_FOR_A_STATE;
}

export function pointsIn({ asked = [], covered = [] }: StateOptions): Point[] {
  return [...asked, ...covered].map(({ x }) => x);
}

/** Between grid points, or under a draw's own distribution, the process would leave what was explored. */
function canExplore(program: Program, options: StateOptions): boolean {
  const { starts, engine } = options;
  const { plan, definition, equations, slots, stateCount, stages } = program;
  const hasStart = !!equations.start && plan.startOutcomes <= MOST_OUTCOMES;
  return (
    (hasStart || !!starts || pointsIn(options).length > 0) &&
    engine !== "factored" &&
    !plan.beliefs &&
    !definition.rules &&
    slots.every(({ grid }) => !grid) &&
    hasShortRows(program) &&
    stateCount * stages.length ** 2 < Number.MAX_SAFE_INTEGER
  );
}

/** Undefined if the model cannot be explored, or more can be reached than fit in memory, in `states` or in `time`. */
export async function reachable(
  program: Program,
  host: Host,
  options: StateOptions,
  monitor: ProgressMonitor,
  states = Infinity,
  time = LONGEST_EXPLORING,
): Promise<StateSpace | undefined> {
  if (!canExplore(program, options)) return undefined;
  const { starts, world } = options;
  const whole = new StateSpace(program, { order: program.states });
  const roots = pointsIn(options).map((x) => whole.indexAt(x));
  const add = (x: Point): unknown => roots.push(whole.indexAt(x));
  if (starts) starts(add);
  else for (const own of [program, world]) if (own?.equations.start) forEachStart(own, add);
  const isTooMuch = (outlook: Outlook): boolean =>
    outlook.states > states ||
    exploringCost(program, outlook) > time ||
    sparseBytes(outlook) > host.memory;
  return explore(whole, { roots, world }, isTooMuch, monitor);
}

export function isTooLarge(thrown: unknown): boolean {
  return thrown instanceof DiagnosticError && thrown.diagnostics[0].code === "too-large";
}

/**
 * The states to solve for, and the engine for them; and all the states, if those are fewer though all
 * would fit. It refuses a model that is too large.
 */
export async function statesAndEngine(
  program: Program,
  host: Host,
  options: StateOptions,
  monitor: ProgressMonitor,
): Promise<[StateSpace, EngineChoice, StateSpace?]> {
  const withEngine = (space: StateSpace): [StateSpace, EngineChoice] => [
    space,
    refuseUnfit(program, chooseEngine(space, host, options), host),
  ];
  if (options.numbering?.isExplored) return withEngine(new StateSpace(program, options.numbering));
  let whole: [StateSpace, EngineChoice];
  try {
    refuseHopeless(program, host.memory);
    whole = withEngine(await StateSpace.of(program, monitor));
  } catch (thrown) {
    const space = isTooLarge(thrown) && (await reachable(program, host, options, monitor));
    if (!space) throw thrown;
    return withEngine(space);
  }
  const [{ size }, choice] = whole;
  if (!options.reachedOnly || choice.concave || size * meanDecisions(whole[0]) < WORTH_EXPLORING)
    return whole;
  const time = MOST_SHARE.time[choice.kind] * solveCost(program, engineCost(program, choice));
  const space = await reachable(program, host, options, monitor, MOST_SHARE.states * size, time);
  return space ? [...withEngine(space), whole[0]] : whole;
}
