// A model as explicit rows with several rewards, and its start: all that constrained solving reads.
import type { Formula, Limit, Point } from "../mdp/definition.js";
import { Dynamics } from "../mdp/dynamics.js";
import type { Engine } from "../engines/backup.js";
import type { RowStore } from "../engines/row-store.js";
import { refuseSize } from "../engines/size.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import {
  forEachDecision,
  meanDivisor,
  rewardFault,
  stopAt,
  terminalReward,
} from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { forEachStart } from "../mdp/start.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Watch } from "../context/watch.js";

/** Under a horizon, what is kept for each state and time: the policies tried, and the result. */
const BYTES_PER_STEP = 240;

/** A reward's total or average. Times `sign`, more of it is better. */
export interface Measure {
  reward: number;
  sign: number;
  discount: number;
  mean: Formula;
}

/** The rows of one time. Amounts are by measure, and signed. */
export interface Layer {
  mdp: SparseMdp;
  /** By pair, and by stop. */
  earned: Float64Array[];
  ends: Float64Array[];
}

export interface Process {
  space: StateSpace;
  /** One for each time under a horizon, and otherwise one. */
  layers: Layer[];
  /** By measure: what a step is discounted by besides what the rows hold, and each state's worth at the horizon. */
  discounts: number[];
  last: Float64Array[];
  start: Float64Array;
  /** The starts between grid points, which are the rows' last states. */
  between: Point[];
}

export function measureOf({ reward, atMost, discount, mean }: Limit): Measure {
  return { reward, sign: atMost ? -1 : 1, discount, mean };
}

export function objectiveMeasure({ definition, sign, discount, equations }: Program): Measure {
  const { reward } = definition.objective!;
  return { reward, sign, discount, mean: equations.rewards[reward] };
}

function joined<T extends Int32Array | Float64Array>(array: T, more: number[]): T {
  const whole = new (array.constructor as new (length: number) => T)(array.length + more.length);
  whole.set(array);
  whole.set(more, array.length);
  return whole;
}

function withStates(space: StateSpace, mdp: SparseMdp, points: Point[]): SparseMdp {
  const { program } = space;
  const dynamics = new Dynamics(space);
  const rows = mdp.rows as RowStore;
  const [pairStart, decision, row, divisor, stops]: number[][] = [[], [], [], [], []];
  points.forEach((x, k) => {
    if (stopAt(program, x) >= 0) stops.push(mdp.size + k);
    else
      forEachDecision(program, x, (chosen) => {
        const successors = dynamics.successors(x);
        if (program.plan.lasting) successors.put(space.size, dynamics.absorbed);
        decision.push(chosen);
        row.push(rows.add(successors));
        if (mdp.divisor) divisor.push(meanDivisor(program, x));
      });
    pairStart.push(mdp.row.length + row.length);
  });
  return {
    ...mdp,
    size: mdp.size + points.length,
    pairStart: joined(mdp.pairStart, pairStart),
    decision: joined(mdp.decision, decision),
    row: joined(mdp.row, row),
    divisor: mdp.divisor && joined(mdp.divisor, divisor),
    longestRow: rows.longest,
    stops: { ...mdp.stops, states: joined(mdp.stops.states, stops) },
  };
}

export async function processOf(
  engine: Engine,
  measures: Measure[],
  memory: number,
  watch: Watch,
): Promise<Process> {
  const { space, size } = engine;
  const { program } = space;
  const times = program.criterion === "horizon" ? program.horizon : 1;
  const { rows, row } = engine.sparse!;
  const layerBytes = (rows as RowStore).bytes + row.length * (16 + 8 * measures.length);
  const bytes =
    times * (size * BYTES_PER_STEP + 1000) + layerBytes * (program.plan.timed ? times : 1);
  if (bytes > memory) refuseSize(program, bytes, memory);

  const masses = new Array<number>(size).fill(program.equations.start ? 0 : 1 / size);
  const between: Point[] = [];
  const known = new Map<string, number>();
  if (program.equations.start)
    forEachStart(program, (x, probability) => {
      let state = space.indexAt(x);
      if (state < 0 && !known.has(`${x}`)) known.set(`${x}`, size + between.push(x.slice()) - 1);
      if (state < 0) state = known.get(`${x}`)!;
      masses[state] = (masses[state] ?? 0) + probability;
    });

  /** Undefined for the state that takes what discounting loses. */
  const pointAt = (x: Point, state: number): Point | undefined =>
    state < space.size ? (space.assign(x, state), x) : between[state - size];
  const worthOf = (states: Int32Array, time: number): Float64Array[] => {
    const x = program.point(time);
    return measures.map(({ reward, sign }) =>
      Float64Array.from(states, (state) => {
        const at = program.plan.ends[reward] && pointAt(x, state);
        return at ? sign * terminalReward(program, at, reward) : 0;
      }),
    );
  };
  const earnedIn = async (mdp: SparseMdp, time: number): Promise<Float64Array[]> => {
    const earned = measures.map(() => new Float64Array(mdp.row.length));
    const own = program.point(time);
    for (let state = 0; state < mdp.size; state++) {
      const x = pointAt(own, state)!;
      for (let pair = mdp.pairStart[state]; pair < mdp.pairStart[state + 1]; pair++) {
        program.decide(x, mdp.decision[pair]);
        measures.forEach(({ reward, sign, mean }, k) => {
          const value = mean(x);
          if (!Number.isFinite(value)) throw rewardFault(program, x, reward, value);
          earned[k][pair] = sign * value;
        });
      }
      if (state % 256 === 0) await watch.proceed("Building rows", state / mdp.size);
    }
    return earned;
  };

  const layers: Layer[] = [];
  for (let time = 0; time < times; time++) {
    await engine.setTime(time, watch);
    const same = program.plan.timed ? undefined : layers[0];
    const mdp = same?.mdp ?? withStates(space, engine.sparse!, between);
    const earned = same?.earned ?? (await earnedIn(mdp, time));
    layers.push({ mdp, earned, ends: worthOf(mdp.stops.states, time) });
  }
  return {
    space,
    layers,
    discounts: measures.map(({ discount }) => (program.plan.lasting ? 1 : discount)),
    last: program.criterion === "horizon" ? worthOf(Int32Array.from(masses.keys()), times) : [],
    start: Float64Array.from(masses),
    between,
  };
}
