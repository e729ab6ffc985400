// A proved bound on the optimum of a model that is too large to solve, by Lagrangian relaxation
// (Hawkins 2003; Adelman and Mersereau 2008). The model is cut into parts, each with its own copy
// of whatever they share, and Lagrange multipliers stand in for the agreement between them. For any
// multipliers, the sum of the parts' values is a function that no Bellman step can raise, and so
// lies above the optimum. Multipliers are sought that make it low, and the first step from the
// start is then taken exactly.
import { rangeOfValue } from "../../base/math/range.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { forEachDecision, meanReward, stopAt, terminalReward } from "../../runtime/mdp/formulas.js";
import { Program } from "../../runtime/mdp/program.js";
import { forEachStart } from "../../runtime/mdp/start.js";
import { Interrupted, type ProgressMonitor } from "../../runtime/context/progress.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { lowestPoint, type Plane } from "./box-step.js";
import { Lagrangian } from "./lagrangian.js";
import { PartSolver, stepsCounted } from "./part-solver.js";
import { type Relaxation, relaxationOf } from "./relaxation.js";
import { Unprovable } from "./unprovable.js";
import { supports } from "../../runtime/mdp/supports.js";

const MOST_STATES_IN_A_PART = 20_000;
const MOST_STARTS = 1e5;
/** In multiply-adds, so that the bound is the same on every machine. */
const BUDGET = { multipliers: 1.2e10, firstStep: 3e8 };
const MOST_ROUNDS = 300;
const MOST_MULTIPLIERS = 2000;
/** As shares of a step's reward. */
const PRECISION = { seeking: 2e-3, last: 1e-6, rounding: 1e-9 };

/** The bound is an upper one for `maximize`, and a lower one for `minimize`. */
export type Bound = { bound: number; parts: number } | { bound: null; reason: string };

export interface BoundSettings {
  /** Where to begin, if not at the model's start. */
  from?: Point;
  mostStates?: number;
}

function startsOf(program: Program, from?: Point): [Point, number][] {
  if (from || !program.equations.start) {
    if (!from && program.criterion !== "average") throw new Unprovable("the model has no start");
    return [[from ?? program.point(), 1]];
  }
  if (program.plan.startOutcomes > MOST_STARTS)
    throw new Unprovable("the start has too many outcomes");
  const starts: [Point, number][] = [];
  forEachStart(program, (x, chance) => starts.push([x.slice(), chance]));
  return starts;
}

/** Leaves the parts solved at the best multipliers found, and gives what a step's reward can hold besides. */
async function minimiseDual(
  { tabulator, pieces, constraints, constant }: Relaxation,
  solvers: PartSolver[],
  monitor: ProgressMonitor,
): Promise<number> {
  const lagrangian = new Lagrangian(
    tabulator.program,
    pieces.map(({ table }) => table),
    constraints,
  );
  const payoffs = pieces.map(({ base }) => base.slice());
  const planesAt = async (
    multipliers: Float64Array,
    scale: number,
    precision: number,
  ): Promise<Plane[]> => {
    const planes = lagrangian.remainders(multipliers);
    for (const [k, { table, base }] of pieces.entries()) {
      const slopesOf = lagrangian.penalise(table, base, multipliers, payoffs[k]);
      solvers[k].work +=
        base.length * constraints.reduce((sum, { regimes }) => sum + regimes.length, 1);
      await solvers[k].solve(payoffs[k], (precision * scale) / pieces.length, monitor);
      planes.push(lagrangian.planeOf(solvers[k], payoffs[k], slopesOf, PRECISION.seeking));
    }
    return planes;
  };
  let multipliers: Float64Array = new Float64Array(lagrangian.size);
  const first = await planesAt(multipliers, Infinity, 1).then(async (rough) => {
    const size = rough.reduce((sum, { value }) => sum + Math.abs(value), 0);
    return planesAt(multipliers, size, PRECISION.seeking);
  });
  const scale = first.reduce((sum, { value }) => sum + Math.abs(value), 0) || 1;
  if (lagrangian.size > 0 && lagrangian.size <= MOST_MULTIPLIERS) {
    // Each multiplier is counted in a part's share of the reward.
    const unit = scale / Math.max(1, pieces.length);
    const scaled = (planes: Plane[]): Plane[] =>
      planes.map(({ value, slopes }) => ({
        value: value / scale,
        slopes: slopes.map((slope) => (slope * unit) / scale),
      }));
    let rounds = 0;
    const best = await lowestPoint(scaled(first), async (point) => {
      const done = Math.max(
        ++rounds / MOST_ROUNDS,
        solvers.reduce((sum, { work }) => sum + work, 0) / BUDGET.multipliers,
      );
      if (done > 1 || (await monitor.stopped({ task: "Tightening the bound", done })))
        return undefined;
      return scaled(
        await planesAt(
          point.map((multiplier) => multiplier * unit),
          scale,
          PRECISION.seeking,
        ),
      );
    });
    multipliers = best.map((multiplier) => multiplier * unit);
  }
  const planes = await planesAt(multipliers, scale, PRECISION.last);
  return planes
    .slice(0, constraints.length)
    .reduce((sum, { value }) => sum + value, constant + PRECISION.rounding * scale);
}

/** What must be added to the parts' values, by time, for a bound at every state. */
function offsetsOf(
  { tabulator: { program }, lastConstant, mostTerminal }: Relaxation,
  solvers: PartSolver[],
  perStep: number,
): number[] {
  const { criterion, discount, horizon } = program;
  const offsets =
    criterion === "horizon"
      ? Array.from(
          { length: horizon + 1 },
          (_, time) =>
            perStep * stepsCounted(program, time) + discount ** (horizon - time) * lastConstant,
        )
      : [perStep * stepsCounted(program)];
  if (program.equations.stops.length === 0) return offsets;
  // The parts go on for ever, so their values are raised until they cover stopping anywhere.
  const least = offsets.map((offset, time) =>
    solvers.reduce((sum, { values }) => sum + rangeOfValue(values[time]).low, offset),
  );
  const raise = Math.max(0, mostTerminal - rangeOfValue(least).low);
  return offsets.map((offset) => offset + raise);
}

/** The mean of a part's values after the step from `x`. */
function meanAfter(
  { table: { drift, steer } }: PartSolver,
  x: Point,
  values: Float64Array,
): number {
  if (!drift.fill(x) || !steer.fill(x)) throw new Unprovable("a step from the start is undefined");
  let mean = 0;
  for (let a = 0; a < drift.row.count; a++)
    for (let b = 0; b < steer.row.count; b++)
      mean +=
        drift.row.weight[a] *
        steer.row.weight[b] *
        values[drift.row.index[a] * steer.size + steer.row.index[b]];
  return mean;
}

function valueAt(
  { tabulator, cuts }: Relaxation,
  solvers: PartSolver[],
  offsets: number[],
  start: Point,
  isExact: boolean,
): number {
  const { program } = tabulator;
  const { sign, timeSlot, discount, definition } = program;
  const { reward } = definition.objective!;
  const x = program.point();
  x.set(start.subarray(0, timeSlot + 1));
  if (stopAt(program, x) >= 0 || x[timeSlot] >= program.horizon)
    return sign * terminalReward(program, x, reward);
  const [now, later] = program.criterion === "horizon" ? [x[timeSlot], x[timeSlot] + 1] : [0, 0];
  if (!isExact) {
    const value = solvers.reduce(
      (sum, { table, values }) => sum + values[now][program.combinationAt(x, table.states)],
      offsets[now],
    );
    if (Number.isNaN(value))
      throw new Unprovable("the start lies between grid points, and has too many decisions to try");
    return value;
  }
  // The cuts have the last slots.
  for (const [k, node] of cuts.entries())
    x[x.length - cuts.length + k] = tabulator.formula(node)(x);
  let best = -Infinity;
  forEachDecision(program, x, () => {
    const after = solvers.reduce(
      (sum, solver) => sum + meanAfter(solver, x, solver.values[later]),
      offsets[later],
    );
    best = Math.max(best, sign * meanReward(program, x, reward) + discount * after);
  });
  return best;
}

/** For the model as discretised, with each unknown drawn afresh in every step by its prior. */
export async function boundOf(
  given: Compiled,
  monitor: ProgressMonitor,
  { from, mostStates = MOST_STATES_IN_A_PART }: BoundSettings = {},
): Promise<Bound> {
  try {
    const verdict = supports(new Program(given.definition), "bound");
    if (verdict !== true) throw new Unprovable(`the model has ${verdict.subject}`);
    const { planned, definition } = given.recompile({
      learning: { mode: "none" },
      believed: false,
      keepOpen: false,
    });
    const original = new Program(definition);
    const starts = startsOf(original, from);
    const relaxation = await relaxationOf(planned, original, starts, mostStates, monitor);
    const { program } = relaxation.tabulator;
    const solvers = relaxation.pieces.map(
      ({ table, start, last }) => new PartSolver(table, program, start, last),
    );
    const perStep = await minimiseDual(relaxation, solvers, monitor);
    let bound = solvers.reduce((sum, { gain }) => sum + gain, perStep);
    if (program.criterion !== "average") {
      const offsets = offsetsOf(relaxation, solvers, perStep);
      const outcomes = solvers.reduce(
        (sum, { table: { drift, steer } }) => sum + 100 + drift.rows.longest * steer.rows.longest,
        0,
      );
      const rewardOutcomes =
        definition.plan.doubts.rewards[definition.objective!.reward]?.outcomes ?? 0;
      const isExact =
        starts.length * program.decisionCount * (outcomes + rewardOutcomes) <= BUDGET.firstStep;
      bound = starts.reduce(
        (sum, [x, chance]) => sum + chance * valueAt(relaxation, solvers, offsets, x, isExact),
        0,
      );
    }
    if (!Number.isFinite(bound)) throw new Unprovable("a reward has no finite bound");
    return {
      bound: program.sign * (bound + PRECISION.rounding * Math.abs(bound)),
      parts: solvers.length,
    };
  } catch (thrown) {
    if (thrown instanceof Interrupted) return { bound: null, reason: "there was no time for it" };
    if (thrown instanceof Unprovable) return { bound: null, reason: thrown.message };
    throw thrown;
  }
}
