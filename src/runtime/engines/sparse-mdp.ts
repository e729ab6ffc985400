import { Dynamics } from "../mdp/dynamics.js";
import { CHANNEL } from "../mdp/definition.js";
import { channelAt, forEachDecision, meanDivisor, meanReward } from "../mdp/formulas.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Stops } from "./backup.js";
import { type Rows, RowStore } from "./row-store.js";
import { enlarged } from "../context/arrays.js";
import { type SparseEstimate } from "./size.js";
import { refuseSize } from "../mdp/too-large.js";
import { stopsOf } from "./stops.js";

/** State `s` has the pairs of a state and a decision from `pairStart[s]` up to `pairStart[s + 1]`. */
export interface SparseMdp {
  size: number;
  pairStart: Int32Array;
  /** By pair. */
  decision: Int32Array;
  reward: Float64Array;
  row: Int32Array;
  rows: Rows;
  longestRow: number;
  /** Exactly the states that have no pair. */
  stops: Stops;
  /** By pair, where it is not always 1: the mean duration, and what an average is taken over. */
  duration?: Float64Array;
  divisor?: Float64Array;
  /** By constraint and pair, the limited reward, with the sign that solvers maximise. */
  limited?: Float64Array[];
}

const MOST_INDICES = 2 ** 31 - 2 ** 26;

/**
 * Rewards are the objective's, with the sign that solvers maximise. Throws the first fault. With
 * durations, what `discount` takes from a step goes to one more state, a stop that is worth nothing.
 */
export function* buildSparse(
  space: StateSpace,
  time: number,
  expected: SparseEstimate,
  memory: number,
  discount = space.program.discount,
): Generator<number, SparseMdp> {
  const { program, size } = space;
  const objective = program.definition.objective?.reward;
  const dynamics = new Dynamics(space, discount);
  const { lasting } = program.plan;
  const durations: number[] = [];
  const divisors: number[] = [];
  const isRatio =
    program.criterion === "average" && (lasting || program.definition.objective?.per !== undefined);
  const stops = stopsOf(space, time);
  const room = (count: number): number =>
    Math.ceil(Math.min(1.25 * count + 64, memory / 32, MOST_INDICES));
  const rows = new RowStore(room(expected.entries));
  const pairStart = new Int32Array(size + 1 + Number(lasting));
  let decision = new Int32Array(room(expected.pairs));
  let reward = new Float64Array(decision.length);
  let row = new Int32Array(decision.length);
  let limited = (program.equations.constraints ?? []).map(
    (): Float64Array => new Float64Array(row.length),
  );
  const { rowKey } = program.equations;
  const rowByKey = new Int32Array(program.plan.rowKeys).fill(-1);
  const x = program.point(time);
  let pairs = 0;
  let work = 0;

  const addPair = (chosen: number): void => {
    if (pairs === decision.length) {
      [decision, reward, row] = [
        enlarged(decision, pairs + 1),
        enlarged(reward, pairs + 1),
        enlarged(row, pairs + 1),
      ];
      limited = limited.map((own) => enlarged(own, pairs + 1));
    }
    const key = rowKey ? rowKey(x) : -1;
    let found = key < 0 ? -1 : rowByKey[key];
    if (found < 0) {
      const successors = dynamics.successors(x);
      if (lasting) successors.put(size, dynamics.absorbed);
      work += successors.count;
      found = rows.add(successors);
      if (key >= 0) rowByKey[key] = found;
    }
    if (lasting) durations.push(program.equations.duration(x));
    if (isRatio) divisors.push(meanDivisor(program, x));
    decision[pairs] = chosen;
    reward[pairs] = objective === undefined ? 0 : program.sign * meanReward(program, x, objective);
    for (let k = 0; k < limited.length; k++)
      limited[k][pairs] = channelAt(program, x, CHANNEL.firstLimit + k);
    row[pairs++] = found;
  };
  for (let state = 0, nextStop = 0; state < size; state++) {
    space.assign(x, state);
    if (stops.states[nextStop] === state) nextStop++;
    else forEachDecision(program, x, addPair);
    pairStart[state + 1] = pairs;
    work += program.decisionsAt(x).length;
    if (work < 20_000) continue;
    work = 0;
    const bytes = (16 + 8 * limited.length) * pairs + rows.bytes;
    if (bytes > memory || Math.max(pairs, rows.entryCount) > MOST_INDICES)
      refuseSize(program, (bytes * size) / (state + 1), memory);
    yield state / size;
  }
  const used = <T extends Int32Array | Float64Array>(array: T): T => array.subarray(0, pairs) as T;
  const mdp = {
    size,
    pairStart,
    decision: used(decision),
    reward: used(reward),
    row: used(row),
    limited: limited.map(used),
    rows,
    longestRow: rows.longest,
    stops,
  };
  const divisor = isRatio ? Float64Array.from(divisors) : undefined;
  const duration = lasting ? Float64Array.from(durations) : undefined;
  if (!lasting || program.discount === 1)
    return { ...mdp, pairStart: pairStart.subarray(0, size + 1), duration, divisor };
  pairStart[size + 1] = pairs;
  return {
    ...mdp,
    size: size + 1,
    duration,
    stops: {
      states: Int32Array.from([...stops.states, size]),
      values: Float64Array.from([...stops.values, 0]),
    },
  };
}

/** By pair, what a step collects on one `CHANNEL`. */
export function channelOf(mdp: SparseMdp, channel: number): Float64Array {
  const own = [mdp.reward, mdp.duration, mdp.divisor ?? mdp.duration, ...(mdp.limited ?? [])][
    channel
  ];
  return own ?? new Float64Array(mdp.row.length).fill(1);
}

/** A bound on the relative rounding error of one row's sum. */
export function roundingOf({ longestRow }: SparseMdp): number {
  return (longestRow + 4) * Number.EPSILON;
}
