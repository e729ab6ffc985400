// Solves a grid of beliefs without keeping its rows, for rival hypotheses under a discount. A belief
// only mixes the hypotheses' tables, so the engines' tables would hold those again for every belief.
import { dot } from "../../base/math/vector.js";
import { STOPPED } from "../../base/values/decision-code.js";
import { type Host, threadCount } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import { applyStops, type Stops } from "../engines/backup.js";
import { changeOf, scaleOf } from "../engines/change.js";
import { Arena, arenaLimit } from "../engines/factored/arena.js";
import { stopsOf } from "../engines/stops.js";
import type { Program } from "../mdp/program.js";
import { StateSpace } from "../mdp/state-space.js";
import { refuseSize } from "../mdp/too-large.js";
import { bicgstab, KRYLOV_VECTORS } from "../solvers/krylov.js";
import { smallestSize } from "../solvers/solved.js";
import { askedValues } from "../solving/asked.js";
import { DEFAULT_TOLERANCE, type SolveSettings, solveUnconstrained } from "../solving/solve.js";
import { type SolutionData, TabularSolution } from "../solving/tabular.js";
import { Pool } from "../threads/pool.js";
import type { BeliefMdp } from "./belief-mdp.js";
import { BLOCK, gridKernels, keptBytes } from "./grid-kernels.js";
import { GRID_ROWS, type GridRound, GridRows, type GridTables } from "./grid-rows.js";
import { SLIVER } from "./simplex.js";

/**
 * It is for more entries than these, whose table would take 250 MB, and for so many beliefs that making
 * the hypotheses' tables in each thread costs little.
 */
const LARGE = { entries: 2e7, beliefs: 100 };
/** The kernels sort a belief's weights in a time that grows as their square. */
const MOST_WEIGHTS = 16;
/** The bytes of a state besides its row, for the tables and the solver's vectors, and those of each of its decisions. */
const BYTES = { state: 160, decision: 16 };
/** Each thread holds the values after the other factors for every decision, and these may be so many. */
const MOST_HELD = 2 ** 22;
/** The values after the other factors may be this many times as many as the states. */
const MOST_SUMMED = 8;
/** The relative error of a kept row's chances. */
const SINGLE = 2 ** -24;
/** The share of its residual that an evaluation leaves, aiming at this share of what is wanted. By trial on std:mallard. */
const PRECISION = { least: 0.01, most: 0.2, aim: 0.1 };
const PATIENCE = 200;
/** Sweeps without narrower bounds, after which rounding must be the cause. */
const FRUITLESS = 12;
const GUESS_TOLERANCE = 1e-3;

export function isLargeGrid(
  pomdp: Program,
  { program, simplex, tracking }: BeliefMdp,
  { engine }: SolveSettings,
): boolean {
  const { plan, stateCount, decisionCount, criterion, definition, equations } = program;
  const { targets, entries } = plan.factors.at(-1)!;
  const othersRead = new Set(plan.factors.slice(0, -1).flatMap(({ parents }) => parents));
  const isPlain =
    !definition.stages &&
    !plan.semiMarkov &&
    !plan.restricted &&
    !equations.constraints &&
    !equations.mayAllow;
  return (
    !engine &&
    isPlain &&
    criterion === "discounted" &&
    pomdp.beliefs.cases.hidden.length === 0 &&
    !pomdp.plan.beliefs!.inMoves &&
    simplex.size >= LARGE.beliefs &&
    stateCount * decisionCount * entries > LARGE.entries &&
    tracking.size <= MOST_WEIGHTS &&
    decisionCount <= entries &&
    decisionCount * program.combinations(targets) <= MOST_HELD &&
    program.combinations([...othersRead]) * program.combinations(targets) <=
      MOST_SUMMED * stateCount
  );
}

function shared<T>(
  Kind: { new (buffer: SharedArrayBuffer): T; BYTES_PER_ELEMENT: number },
  length: number,
): T {
  return new Kind(new SharedArrayBuffer(Kind.BYTES_PER_ELEMENT * length));
}

async function tablesFor(
  pomdp: Program,
  { program, simplex, tracking }: BeliefMdp,
  host: Host,
  threads: number,
): Promise<GridTables> {
  const { plan, stateCount: size, decisionCount } = program;
  const { targets, entries } = plan.factors.at(-1)!;
  const indexBytes = program.combinations(targets) <= 2 ** 16 ? 2 : 4;
  const rowBytes = size * Math.ceil(entries / BLOCK) * keptBytes({ indexBytes });
  const otherBytes = size * (BYTES.state + BYTES.decision * decisionCount);
  const limit = Math.min(arenaLimit(host), host.memory - otherBytes);
  if (rowBytes > limit) refuseSize(program, rowBytes + otherBytes, Math.max(0, limit) + otherBytes);
  const arena = new Arena(limit);
  // No address is 0, since the ranks come first.
  const ranks = arena.reserve(simplex.ranks.byteLength);
  arena.words(ranks, simplex.ranks.length).set(simplex.ranks);
  const end = shared(Int32Array, 1).fill(arena.used / 8);
  // The rows' length is only an estimate, and the system gives memory only to the pages that are written.
  arena.reserve(Math.floor(limit * 0.99) - arena.used);
  const module = await gridKernels({
    weights: tracking.size,
    steps: simplex.steps,
    ranks,
    indexBytes,
  });
  const [values, out, bases] = [0, 1, 2].map(() => shared(Float64Array, size));
  const [rewards, ceilings] = [0, 1].map(() => shared(Float64Array, size * decisionCount));
  const [codes, starts, lengths, rooms] = [0, 1, 2, 3].map(() => shared(Int32Array, size));
  const [taken, visibles] = [0, 1].map(() => shared(Int32Array, size / simplex.size));
  return {
    ...{ weights: pomdp.weights, values, out, codes, rewards, ceilings, bases },
    ...{ starts, lengths, rooms, end, module, memory: arena.memory },
    ...{ threads, taken, visibles, joined: shared(Int32Array, 1) },
    blockWords: keptBytes({ indexBytes }) / 8,
  };
}

/** Sweeps and products on every thread. */
class Grid {
  readonly stops: Stops;
  /** A bound on the error of the last sweep's Q-values. */
  error = 0;
  private readonly pool: Pool<GridTables, GridRound>;
  private readonly rounding: number;
  private rounds = 0;
  /** The values of the last sweep. */
  private swept?: Float64Array;
  /** How much any Q-value can have risen since the first sweep, and any value have moved since the rows were renewed. */
  private rise = 0;
  private moved = 0;

  constructor(
    pomdp: Program,
    private readonly mdp: BeliefMdp,
    private readonly space: StateSpace,
    readonly tables: GridTables,
    context: { host: Host; threads: number; monitor: ProgressMonitor },
  ) {
    const { program, simplex } = mdp;
    this.rounding =
      program.plan.factors.reduce((sum, { entries }) => sum + 4 * entries, 8) * Number.EPSILON +
      SLIVER;
    this.stops = stopsOf(space, 0);
    for (const state of this.stops.states) tables.codes[state] = STOPPED;
    // This thread works on the belief MDP itself, so that its tables serve the solution afterwards.
    const rows = new GridRows(mdp, tables);
    const begin = () => (round: GridRound) => (task: number) => rows.runNext(round, task);
    const most = { tasks: space.size / simplex.size, numbers: 0 };
    this.pool = new Pool(context, { ...GRID_ROWS, begin }, [pomdp], tables, most);
    this.pool.hire(context.threads - 1);
  }

  /** The next round overwrites what it gives. */
  private run(values: Float64Array, sweep?: GridRound["sweep"]): Float64Array {
    this.tables.values.set(values);
    this.tables.visibles.fill(-1);
    this.pool.runAtOnce({ number: ++this.rounds, sweep }, this.space.size / this.mdp.simplex.size);
    return this.tables.out;
  }

  /** The Bellman operator. The kept rows are renewed if their error would be more than is `allowed`. */
  sweep(values: Float64Array, tie: number, allowed: number): Float64Array {
    const { swept } = this;
    const change = changeOf(swept ?? values, values);
    this.rise += this.mdp.program.discount * change.high;
    this.moved += Math.max(-change.low, change.high);
    const renews = !swept || SINGLE * this.moved > allowed;
    if (renews) this.moved = 0;
    this.error = SINGLE * this.moved + this.rounding * (scaleOf(change) + Math.abs(this.rise));
    this.swept = values.slice();
    const out = this.run(values, {
      isFirst: !swept,
      renews,
      tie,
      rise: this.rise,
      error: this.error,
    }).slice();
    applyStops(this.stops, out);
    return out;
  }

  /** (I − γP) x, for the policy of the last sweep. */
  readonly apply = (x: Float64Array, out: Float64Array): void => {
    const product = this.run(x);
    for (let state = 0; state < x.length; state++) out[state] = x[state] - product[state];
  };

  close(): void {
    this.pool.close();
  }
}

/** The mean, under each belief, of what each hypothesis is worth to a manager who is sure of it. */
async function guessFor(
  pomdp: Program,
  mdp: BeliefMdp,
  host: Host,
  monitor: ProgressMonitor,
): Promise<Float64Array> {
  const { simplex, tracking } = mdp;
  const settings = { tolerance: GUESS_TOLERANCE, isRough: true, threads: 1 };
  const sure: TabularSolution[] = [];
  for (let hypothesis = 0; hypothesis < tracking.size; hypothesis++)
    sure.push(
      await solveUnconstrained(pomdp.at(tracking.certainty(hypothesis)), host, settings, monitor),
    );
  const beliefs = Array.from({ length: simplex.size }, (_, index) => simplex.point(index));
  const visible = new StateSpace(pomdp, { order: pomdp.states });
  const x = pomdp.point();
  const values = new Float64Array(visible.size * simplex.size);
  for (let state = 0; state < visible.size; state++) {
    visible.assign(x, state);
    const worths = Float64Array.from(sure, (solution) => solution.valueAt(x));
    beliefs.forEach(
      (belief, index) => (values[state * simplex.size + index] = dot(belief, worths)),
    );
  }
  return values;
}

interface Reached {
  values: Float64Array;
  sweeps: number;
}

/**
 * Policy iteration with inexact evaluations. The bounds are MacQueen's, as in `solvers/iterate.ts`,
 * whose way to a policy takes several times as many sweeps and products.
 */
async function iterate(
  grid: Grid,
  program: Program,
  reached: Reached,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<SolutionData> {
  const { tolerance = DEFAULT_TOLERANCE, checkpoint } = settings;
  let { values } = reached;
  const reach = 1 / (1 - program.discount);
  const work = Array.from({ length: KRYLOV_VECTORS }, () => new Float64Array(values.length));
  const asked = askedValues(program, settings);
  let [wanted, narrowest, fruitless] = [Infinity, Infinity, 0];
  applyStops(grid.stops, values);
  for (let { sweeps } = reached; ; sweeps++) {
    checkpoint?.leave("large grid", (): Reached => ({ values, sweeps }));
    const tie = wanted < Infinity ? wanted / (32 * reach) : 0;
    const out = grid.sweep(values, tie, wanted / (8 * reach));
    const { low, high, least, most } = changeOf(values, out);
    const centre = ((reach - 1) * (low + high)) / 2;
    const below = ((reach - 1) * (high - low)) / 2 + reach * grid.error;
    const above = below + 2 * reach * tie;
    const [width, largest] = [below + above, Math.max(-least - centre, most + centre)];
    const estimates = out.map((value) => value + centre);
    applyStops(grid.stops, estimates);
    const data: SolutionData = {
      numbering: { order: program.states },
      engine: "factored",
      frames: new Map([[0, { values: estimates, codes: grid.tables.codes }]]),
      below,
      above,
      tie,
      converged: width <= tolerance * largest,
      sweeps,
    };
    wanted = tolerance * Math.min(largest, smallestSize(asked?.(data) ?? [], width));
    [narrowest, fruitless] = width < narrowest ? [width, 0] : [narrowest, fruitless + 1];
    const progress = { task: "Solving", sweeps, gap: width / largest };
    if (width <= wanted || fruitless > FRUITLESS || (await monitor.stopped(progress))) return data;
    const precision = Math.max(
      PRECISION.least,
      Math.min(PRECISION.most, (PRECISION.aim * wanted) / width),
    );
    const residual = out.map((value, state) => value - values[state]);
    const isEvaluated = await bicgstab(
      { apply: grid.apply, precision, patience: PATIENCE, monitor },
      residual,
      work,
    );
    values = isEvaluated ? values.map((value, state) => value + work[0][state]) : out;
  }
}

/** `pomdp` is under the weights that `mdp` was made with. */
export async function solveLargeGrid(
  pomdp: Program,
  mdp: BeliefMdp,
  host: Host,
  settings: SolveSettings,
  monitor: ProgressMonitor,
): Promise<TabularSolution> {
  const { program } = mdp;
  const space = new StateSpace(program, { order: program.states });
  const threads = threadCount(host, settings.threads);
  const tables = await tablesFor(pomdp, mdp, host, threads);
  const grid = new Grid(pomdp, mdp, space, tables, { host, threads, monitor });
  try {
    const reached = settings.checkpoint?.take<Reached>("large grid") ?? {
      values: await guessFor(pomdp, mdp, host, monitor),
      sweeps: 1,
    };
    return new TabularSolution(program, await iterate(grid, program, reached, settings, monitor));
  } finally {
    grid.close();
  }
}
