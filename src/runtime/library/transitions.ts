import { guessSparse, refuseHopeless, sampleSparse } from "../engines/size.js";
import { refuseSize } from "../mdp/too-large.js";
import { buildRowsNow } from "../engines/rows/build.js";
import type { Host } from "../context/host.js";
import type { Program } from "../mdp/program.js";
import { ownersOf } from "../engines/graph.js";
import { StateSpace } from "../mdp/state-space.js";
import { finished } from "../context/progress.js";
import { requireSupport } from "../mdp/supports.js";

/**
 * A sparse row for each allowed state and decision. States and decisions are numbered from 0 in
 * declared order, the first variable changing slowest. A stop state has no row.
 */
export interface Transitions {
  /** Row `r` has the entries from `rowStart[r]` up to `rowStart[r + 1]`. */
  rowStart: Int32Array;
  /** By entry. */
  next: Int32Array;
  probability: Float64Array;
  /** By row: the mean of the objective's reward, and the row's state and decision. */
  reward: Float64Array;
  state: Int32Array;
  action: Int32Array;
  /** By row, the step's mean duration. The probabilities hold no discount. */
  duration: Float64Array;
  /** The stop states, and the terminal reward of each. */
  stop: Int32Array;
  terminal: Float64Array;
  states: number;
}

export function transitionsOf(program: Program, time: number, host: Host): Transitions {
  requireSupport(program, "transitions");
  refuseHopeless(program, host.memory);
  const space = finished(StateSpace.listed(program));
  const guess = guessSparse(space);
  const expected = guess.entries < 1e6 ? guess : sampleSparse(space, time);
  const memory = Math.min(host.memory, 12 * 2 ** 31);
  const requireRoom = (entries: number): void => {
    if (expected.bytes + 12 * entries > memory)
      refuseSize(program, expected.bytes + 12 * entries, memory);
  };
  requireRoom(expected.allEntries);
  const mdp = buildRowsNow(space, { time, discount: 1, expected }, host.memory);
  const { decision, reward, row, rows, stops } = mdp;
  const lengthOf = (own: number): number => rows.start[own + 1] - rows.start[own];
  requireRoom(row.reduce((sum, own) => sum + lengthOf(own), 0));

  const rowStart = new Int32Array(row.length + 1);
  row.forEach((own, pair) => (rowStart[pair + 1] = rowStart[pair] + lengthOf(own)));
  const [next, probability] = [
    new Int32Array(rowStart[row.length]),
    new Float64Array(rowStart[row.length]),
  ];
  row.forEach((own, pair) => {
    const entries = Array.from({ length: lengthOf(own) }, (_, k) => rows.start[own] + k).sort(
      (a, b) => rows.next[a] - rows.next[b],
    );
    entries.forEach(
      (entry, k) =>
        ([next[rowStart[pair] + k], probability[rowStart[pair] + k]] = [
          rows.next[entry],
          rows.probability[entry],
        ]),
    );
  });
  const signed = (value: number): number => program.sign * value + 0;
  return {
    rowStart,
    next,
    probability,
    reward: reward.map(signed),
    state: ownersOf(mdp),
    action: decision.slice(),
    duration: mdp.duration ?? new Float64Array(row.length).fill(1),
    stop: stops.states.filter((state) => state < space.size),
    terminal: stops.values.filter((_, k) => stops.states[k] < space.size).map(signed),
    states: space.size,
  };
}
