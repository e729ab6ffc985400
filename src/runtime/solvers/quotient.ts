// A total with each idle end component as one state (de Alfaro 1997). Within such a component the
// process moves freely and collects nothing, so all of its states have one value: that of its best
// way out, or 0 for staying. Staying becomes a pair that leads to one more stop.
import { type Choices, STOPPED } from "../engines/backup.js";
import {
  endComponents,
  grouped,
  listOf,
  ownersOf,
  predecessors,
  subgraph,
} from "../engines/graph.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import type { InPlaceProblem } from "./component.js";

export interface Quotient {
  problem: InPlaceProblem;
  /** Those of the stops, and 0 elsewhere. */
  values: Float64Array;
  /** From the quotient's states to the model's. */
  lift(values: Float64Array): Float64Array;
  liftPolicy(choices: Choices): Choices;
}

const STAYING = -2;

export function withoutIdleLoops(mdp: SparseMdp): Quotient {
  const { size, pairStart, row, rows, reward, stops } = mdp;
  const idle = reward.includes(0) ? endComponents(mdp, (pair) => reward[pair] === 0) : undefined;
  if (!idle?.inside.includes(1)) {
    const values = new Float64Array(size);
    stops.states.forEach((state, k) => (values[state] = stops.values[k]));
    const problem = { size, pairStart, row, rows, reward, discount: 1 };
    return { problem, values, lift: (own) => own, liftPolicy: (own) => own };
  }

  const { count, of, inside } = idle;
  const owner = ownersOf(mdp);
  const isIdle = new Uint8Array(count);
  inside.forEach((stays, pair) => (isIdle[of[owner[pair]]] ||= stays));
  const { start, items: pairs } = grouped(count + 1, (add) => {
    owner.forEach((state, pair) => inside[pair] || add(of[state], pair));
    isIdle.forEach((stays, component) => stays && add(component, STAYING));
  });
  const entries = rows.start[rows.count];
  const merged = {
    count: rows.count + 1,
    start: new Int32Array(rows.count + 2).fill(entries + 1),
    next: new Int32Array(entries + 1).fill(count),
    probability: new Float64Array(entries + 1).fill(1),
  };
  merged.start.set(rows.start.subarray(0, rows.count + 1));
  merged.probability.set(rows.probability.subarray(0, entries));
  for (let k = 0; k < entries; k++) merged.next[k] = of[rows.next[k]];
  const problem = {
    size: count + 1,
    pairStart: start,
    row: pairs.map((pair) => (pair === STAYING ? rows.count : row[pair])),
    rows: merged,
    reward: new Float64Array(pairs.length).map((_, k) => (pairs[k] < 0 ? 0 : reward[pairs[k]])),
    discount: 1,
  };
  const values = new Float64Array(count + 1);
  stops.states.forEach((state, k) => (values[of[state]] = stops.values[k]));

  /** The states of an idle component head for the one that leaves it, or else all stay. */
  function liftPolicy(chosen: Choices): Choices {
    const choices = new Int32Array(size).fill(STOPPED);
    const queue: number[] = [];
    chosen.forEach((own, component) => {
      if (own < 0 || pairs[own] === STAYING) return;
      choices[owner[pairs[own]]] = pairs[own];
      if (isIdle[component]) queue.push(owner[pairs[own]]);
    });
    const into = predecessors(
      mdp,
      subgraph(mdp, (pair) => inside[pair] === 1),
    );
    for (const state of queue) {
      for (const pair of listOf(into, state)) {
        if (choices[owner[pair]] !== STOPPED) continue;
        choices[owner[pair]] = pair;
        queue.push(owner[pair]);
      }
    }
    return choices.map((pair, state) =>
      pair === STOPPED && isIdle[of[state]] ? inside.indexOf(1, pairStart[state]) : pair,
    );
  }
  const lift = (own: Float64Array): Float64Array =>
    new Float64Array(size).map((_, state) => own[of[state]]);
  return { problem, values, lift, liftPolicy };
}
