// Solves on finer and finer meshes, until the estimated error of each value asked for is small enough.
import { SECOND } from "../cost/rates.js";
import { Interrupted, type ProgressMonitor } from "../context/progress.js";
import type { Point } from "../mdp/definition.js";
import { Refusal } from "../mdp/fault.js";
import type { Program } from "../mdp/program.js";
import { placeStates } from "../mdp/start.js";
import type { Axis } from "./axis.js";
import type { Goal } from "./bellman.js";
import { Collocation, type CollocationData, median, NoTable, type Problem } from "./collocation.js";
import { type ErrorData, Errors } from "./errors.js";
import { probeForFaults } from "./faults.js";
import { firstMesh } from "./first-mesh.js";
import { Numbers } from "./rows.js";
import { listOutcomes, ORDERS, Quadrature } from "./transition.js";

/**
 * In counted seconds. A decision is less accurate than its value, so while work is `cheap` the aim is
 * well inside the accuracy. No further mesh is begun after `most`.
 */
const WORK = { cheap: 0.05, most: 15 };
/** As shares of the error that is allowed. */
const AIM = { cheap: 0.02, usual: 0.5 };
/** Tables show all states, and a region that looks poor only by its error must not be left so. This is their weight. */
const ANYWHERE = 0.1;
/** Each refinement halves the cells that hold this share of the blame (Dörfler 1996). */
const MARKED = 0.9;
/**
 * It gives up once so many meshes in a row have not halved the error. Closing in on a tipping point takes
 * many halvings that show no gain, so there are more while less than this `work` is done.
 */
const PATIENCE = { usual: 8, cheap: 24, work: 0.2 };
/** A value smaller than this share of the usual one is held to the error of one that large. */
const SMALLEST = 1e-5;
/** As shares of the accuracy: the leak of each step, and the least error that is ever claimed. */
const SHARE = { leak: 1e-4, least: 1e-2 };
const MOST_STARTS = 1500;

/** Where the process may begin, each point with its chance. */
export type Origin = { x: Point; probability: number }[];

export interface Estimate {
  value: number;
  error: number;
}

/** All of a solution, as data. */
export interface ContinuousData extends CollocationData, ErrorData {
  accuracy: number;
  goal: Goal;
  /** No error is given as less than this share of its value. */
  leastError: number;
  converged: boolean;
  sweeps: number;
  /** In counted seconds. */
  work: number;
}

export interface Adapted {
  data: ContinuousData;
  /** By origin, as maximised. */
  estimates: Estimate[];
}

export function goalOf(program: Program, accuracy: number, reward: number, sign: number): Goal {
  const { criterion, discount, equations, definition } = program;
  let leak =
    criterion === "total" || criterion === "average" ? Math.max(SHARE.leak * accuracy, 1e-10) : 0;
  if (criterion === "average") {
    // The leak is by the unit that the average is taken over, so it goes by the size of that unit.
    const per = definition.objective?.per;
    const lengths = program.stages.map(({ states, actions }, stage) => {
      const x = program.point();
      for (const slot of [...states, ...actions])
        x[slot] = program.slots[slot].domain.valueAt(program.slots[slot].size >> 1);
      if (definition.stages) x[0] = stage;
      return (per === undefined ? equations.duration : equations.rewards[per])(x) || 0;
    });
    leak /= Math.max(...lengths) || 1;
  }
  return { reward, sign, discount, leak };
}

/** The model's start, with a rule for its draws that leaves few enough points. */
export function startOrigin(program: Program): Origin {
  const start = program.equations.continuous!.start!;
  const fits = (order: number): boolean =>
    start.outcomes * order ** start.integrated <= MOST_STARTS;
  const order = start.integrated === 1 && fits(200) ? Infinity : (ORDERS.findLast(fits) ?? 3);
  const knots = program.states.map((slot) => program.slots[slot].domain.values);
  const list = new Numbers();
  const from = program.point();
  listOutcomes(program, start, from, list, new Quadrature(order, knots));
  const width = 1 + program.states.length;
  return Array.from({ length: list.count / width }, (_, k) => {
    const x = from.slice();
    placeStates(program, "start", from, list.values.subarray(k * width + 1), x);
    return { x, probability: list.values[k * width] };
  });
}

/** What a Bellman step gives, in the objective's units. */
export function inUnits({ program, bellman }: Collocation, { value, error }: Estimate): Estimate {
  if (program.criterion !== "average") return { value, error };
  const { gain, goal } = bellman;
  return { value: gain + goal.leak * value, error: goal.leak * error };
}

/** One of the solution's own points, at the same state. */
export function pointIn({ mesh, program }: Collocation, given: Point): Point {
  const x = mesh.point();
  x.set(given.subarray(0, program.timeSlot + 1));
  return x;
}

interface Level {
  solved: Collocation;
  errors: Errors;
  /** By origin: the estimate, and the size that its error is held against. */
  estimates: Estimate[];
  scales: number[];
  /** The mean error over all states, as a share of their values. */
  anywhere: number;
  /** The change from the mesh before is a second opinion, which rests on none of the same assumptions. */
  leastError: number;
}

async function judged(
  solved: Collocation,
  origins: Origin[],
  monitor: ProgressMonitor,
): Promise<Level> {
  const { mesh, layers, program, bellman } = solved;
  const errors = new Errors(solved);
  const visits = layers.map(() => new Float64Array(mesh.size));
  const unit = inUnits(solved, { value: 0, error: 1 }).error;
  const sizes = layers[0].values
    .subarray(0, mesh.stateCount)
    .map((value) => Math.abs(inUnits(solved, { value, error: 0 }).value));
  const step =
    program.criterion === "average" ? median(solved.equations[0].rewards.map(Math.abs)) : 0;
  const usual =
    median(sizes) + SMALLEST * step || sizes.reduce((a, b) => a + b) / sizes.length || 1;

  const decided = origins.map((origin) =>
    origin.map(({ x: given, probability }) => {
      const x = pointIn(solved, given);
      const value = solved.backup(x, origin.length * origins.length > 20 ? "scan" : "thorough");
      if (Number.isNaN(value)) throw solved.problem.policy!.fault(given.slice());
      return { x, probability, value };
    }),
  );
  const means = decided.map((own) =>
    own.reduce((sum, one) => sum + one.probability * one.value, 0),
  );
  const scales = means.map((value) =>
    Math.max(Math.abs(inUnits(solved, { value, error: 0 }).value), SMALLEST * usual),
  );
  decided.forEach((own, k) => {
    for (const { x, probability } of own)
      errors.visitFrom(x, (unit * probability) / scales[k], visits);
  });
  const everywhere = new Float64Array(mesh.stateCount);
  for (const [x, node, block] of solved.nodesOf(mesh.states, 0)) {
    if (program.equations.exists(x) === 0 || bellman.ending(x) !== undefined) continue;
    everywhere[node] = (unit * block.volumeAt(node)) / mesh.states.length / (sizes[node] + usual);
    visits[0][node] += (origins.length > 0 ? ANYWHERE : 1) * everywhere[node];
  }
  await errors.estimate(visits, monitor);

  const estimates = decided.map((own, k) => {
    const error = own.reduce(
      (sum, { x, probability }) =>
        sum + probability * errors.at(x, (unit * probability) / scales[k]),
      0,
    );
    return inUnits(solved, { value: means[k], error });
  });
  const anywhere = everywhere.reduce(
    (sum, weight, node) => sum + weight * errors.around(node, ANYWHERE * weight),
    0,
  );
  return { solved, errors, estimates, scales, anywhere, leastError: 1 };
}

/** The next mesh and order. The same ones where nothing is to blame for more than `harmless`. */
function refined(
  { solved, errors }: Level,
  harmless: number,
): Pick<CollocationData, "mesh" | "order"> {
  const { cells, quadrature } = errors.blame();
  const all = [...cells]
    .flatMap(([axis, own]) => Array.from(own, (blame, cell) => ({ axis, cell, blame })))
    .filter(({ axis, cell }) => !axis.isFinest(cell))
    .sort((a, b) => b.blame - a.blame);
  const total = all.reduce((sum, { blame }) => sum + blame, 0);
  const marked = new Map([...cells.keys()].map((axis) => [axis, new Set<number>()]));
  let left = total;
  for (const { axis, cell, blame } of all) {
    if (left <= Math.max((1 - MARKED) * (total + quadrature), harmless)) break;
    marked.get(axis)!.add(cell);
    left -= blame;
  }
  const { order } = solved.bellman.transition;
  return {
    mesh: solved.mesh.toData((axis) => axis.refined(marked.get(axis)!)),
    order: quadrature > Math.max(total / 3, harmless) ? ORDERS.find((own) => own > order)! : order,
  };
}

function halved({ solved }: Level): Pick<CollocationData, "mesh" | "order"> {
  const cellsOf = (axis: Axis): number[] =>
    [...axis.stencils.keys()].filter((cell) => !axis.isFinest(cell));
  const mesh = solved.mesh.toData((axis) => axis.refined(new Set(cellsOf(axis))));
  return { mesh, order: solved.bellman.transition.order };
}

function agree(one: Level, other: Level): boolean {
  return one.estimates.every(({ value, error }, k) => {
    const own = other.estimates[k];
    return Math.abs(value - own.value) <= error + own.error;
  });
}

async function solvedOn(
  problem: Problem,
  { mesh, order }: Pick<CollocationData, "mesh" | "order">,
  coarse: Collocation | undefined,
  monitor: ProgressMonitor,
): Promise<Collocation> {
  const [gain, isRugged] = [coarse?.bellman.gain ?? 0, coarse?.isRugged ?? false];
  const solved = new Collocation(problem, { mesh, order, gain, isRugged });
  try {
    await solved.solve(coarse, monitor);
    return solved;
  } catch (thrown) {
    if (!(thrown instanceof NoTable)) throw thrown;
    const inputs = mesh.inputs.with(thrown.stage, undefined);
    return solvedOn(problem, { mesh: { ...mesh, inputs }, order: ORDERS[0] }, coarse, monitor);
  }
}

/** A total that is large only for the leak's sake has no value without it. */
function requireTotal({ solved, estimates }: Level): void {
  const { program, bellman, equations, problem } = solved;
  if (program.criterion !== "total" || problem.policy) return;
  const largest = equations[0].rewards.reduce((most, own) => Math.max(most, Math.abs(own)), 0);
  const isEndless = ({ value, error }: Estimate): boolean =>
    error > Math.abs(value) / 2 && Math.abs(value) * bellman.goal.leak > 1e-6 * largest;
  if (!estimates.some(isEndless)) return;
  const message = `\`${program.definition.rewards[bellman.goal.reward]}\` is collected for ever, so it has no total. Add a \`discount\` or a \`horizon\`, or a \`stop when\` that is reached.`;
  throw new Refusal(program, "objective", "no-total", message);
}

/** With no origins, the error is the mean over all states. */
export async function adapt(
  problem: Problem,
  origins: Origin[],
  monitor: ProgressMonitor,
): Promise<Adapted> {
  const { accuracy, goal } = problem;
  probeForFaults(problem.program);
  let level = await judged(
    await solvedOn(problem, firstMesh(problem), undefined, monitor),
    origins,
    monitor,
  );
  let [spent, sweeps, record, sinceRecord] = [0, level.solved.iterations, Infinity, 0];
  let best = level;
  // Without a discount, a decision that stays put meets any value that is too high, so no miss shows it.
  const mayHide = problem.program.criterion === "total" && !problem.policy;
  let wasHalved = false;
  const worstOf = ({ estimates, scales, anywhere, leastError }: Level): number =>
    Math.max(
      leastError,
      origins.length > 0 ? 0 : anywhere,
      ...estimates.map(({ error }, k) => error / scales[k]),
    );
  for (;;) {
    const { solved, errors, anywhere } = level;
    const work = (spent + solved.work + errors.work) / SECOND;
    const aim = accuracy * (work < WORK.cheap ? AIM.cheap : AIM.usual);
    const worst = Math.max(worstOf(level), work < WORK.most / 4 ? ANYWHERE * anywhere : 0);
    [record, sinceRecord] = worst < record / 2 ? [worst, 0] : [record, sinceRecord + 1];
    const isInDoubt: boolean =
      mayHide && work < WORK.most / 4 && !(wasHalved && level.leastError <= AIM.cheap * accuracy);
    const patience = work < PATIENCE.work ? PATIENCE.cheap : PATIENCE.usual;
    if ((worst <= aim && !isInDoubt) || work > WORK.most || sinceRecord > patience) break;
    wasHalved = worst <= aim;
    try {
      const finer = wasHalved ? halved(level) : refined(level, aim / 4);
      const fine = await solvedOn(problem, finer, solved, monitor);
      const next = await judged(fine, origins, monitor);
      const moves = next.estimates.map(
        ({ value }, k) => Math.abs(value - level.estimates[k].value) / next.scales[k],
      );
      next.leastError = Math.max(SHARE.least * accuracy, ...moves.map((move) => move / 2));
      spent += solved.work + errors.work;
      sweeps += fine.iterations;
      level = next;
      const isWorse = worstOf(level) > Math.max(accuracy, worstOf(best)) && best.leastError < 1;
      if (!isWorse || !agree(best, level)) best = level;
    } catch (thrown) {
      if (thrown instanceof Interrupted) break;
      throw thrown;
    }
  }
  const converged = worstOf(best) <= accuracy;
  if (!converged) requireTotal(level);
  const { solved, errors, estimates, leastError } = best;
  const work = (spent + level.solved.work + level.errors.work) / SECOND;
  return {
    data: {
      ...solved.toData(),
      ...errors.data,
      accuracy,
      goal,
      leastError,
      converged,
      sweeps,
      work,
    },
    estimates: estimates.map(({ value, error }) => ({
      value,
      error: Math.max(error, leastError * Math.abs(value)),
    })),
  };
}
