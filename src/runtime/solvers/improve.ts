import { type Choices, tieAt } from "../engines/backup.js";
import { meanOver } from "../engines/row-store.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import { sweepOrder } from "../engines/graph.js";

/** What a pair collects now; minus infinity rules it out. */
export type PairReward = (pair: number, state: number) => number;

/** By pair: its reward and the mean of `values` after it, less its own state's value. */
export function advantages(
  mdp: SparseMdp,
  values: Float64Array,
  rewardOf: PairReward,
): Float64Array {
  const { size, pairStart, row, rows } = mdp;
  const future = new Float64Array(rows.count);
  for (let k = 0; k < rows.count; k++) future[k] = meanOver(rows, k, values);
  const advantage = new Float64Array(row.length);
  for (let state = 0; state < size; state++) {
    for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++) {
      advantage[pair] = rewardOf(pair, state) + future[row[pair]] - values[state];
    }
  }
  return advantage;
}

/**
 * The improvement step of policy iteration: a choice changes only where another is better by more
 * than `margin`. It works in place, successors first and then the other way, so that between
 * renewals good news travels the whole way instead of one state an iteration. Says whether any changed.
 */
export function improve(
  mdp: SparseMdp,
  policyValues: Float64Array,
  choices: Choices,
  rewardOf: PairReward,
  margin: number,
  discount = 1,
): boolean {
  const { size, pairStart, row, rows } = mdp;
  const values = policyValues.slice();
  const order = sweepOrder(mdp);
  const qValueOf = (pair: number, state: number): number => {
    const reward = rewardOf(pair, state);
    return reward === -Infinity ? reward : reward + discount * meanOver(rows, row[pair], values);
  };
  let changed = false;
  for (let step = 0; step < 2 * size && (step < size || changed); step++) {
    const state = order[step < size ? step : 2 * size - 1 - step];
    const chosen = choices[state];
    let best = chosen >= 0 ? Math.max(values[state], qValueOf(chosen, state)) : values[state];
    for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++) {
      const qValue = pair === chosen ? best : qValueOf(pair, state);
      if (!(qValue > best + margin)) continue;
      best = qValue;
      choices[state] = pair;
      changed = true;
    }
    if (best > values[state] + margin) values[state] = best;
  }
  return changed;
}

/**
 * Takes the first of the decisions that tie, except where that would close a loop that does not
 * earn the value. `failing` finds such loops; their states go back to `choices`, which have none.
 */
export async function firstOfTies(
  { pairStart }: SparseMdp,
  choices: Choices,
  advantage: Float64Array,
  values: Float64Array,
  tie: number,
  failing: (candidate: Choices) => Int32Array[] | Promise<Int32Array[]>,
): Promise<Choices> {
  const candidate = choices.map((chosen, state) => {
    if (chosen < 0) return chosen;
    let pair = pairStart[state];
    while (!(advantage[pair] >= advantage[chosen] - tieAt(tie, values[state])) && pair < chosen)
      pair++;
    return pair;
  });
  for (
    let round = 0;
    round < 20 && candidate.some((pair, state) => pair !== choices[state]);
    round++
  ) {
    const loops = await failing(candidate);
    if (loops.length === 0) return candidate;
    for (const loop of loops) for (const state of loop) candidate[state] = choices[state];
  }
  return choices;
}
