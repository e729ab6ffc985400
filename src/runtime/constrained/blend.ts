// From a mixture of policies to one randomised policy, which takes in each state each policy's
// decision in proportion to that policy's visits there. It then has the visits of the mixture.
import { type Choices, STOPPED } from "../engines/backup.js";
import type { RowStore } from "../engines/row-store.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import { likeliest } from "../policies/lottery.js";
import { Entries } from "../mdp/row.js";
import type { Layer, Process } from "./process.js";

/** Pairs, each with its probability. */
export type Shares = [pair: number, probability: number][];

/** At one time: each state's likeliest pair, and the shares of those that have several. */
export interface Blend {
  choices: Choices;
  mixed: Map<number, Shares>;
}

export interface Ingredient {
  share: number;
  choices: Choices;
  /** Absent where the policies are mixed once and for all, and so alike in every state. */
  visits?: Float64Array;
}

/** Rounding leaves traces of visits to states that a policy cannot reach. */
const TRACE = 1e-13;

/** A state that no ingredient visits takes the choice of `otherwise`. */
export function blendOf(ingredients: Ingredient[], otherwise: Choices): Blend {
  const mixed = new Map<number, Shares>();
  const choices = otherwise.map((usual, state) => {
    const amounts = ingredients.map(
      ({ share, visits }) => share * Math.max(0, visits?.[state] ?? 1),
    );
    const total = amounts.reduce((sum, amount) => sum + amount);
    if (usual === STOPPED || !(total > 0)) return usual;
    const shares: Shares = ingredients.flatMap(({ choices: own }, k): Shares =>
      amounts[k] > TRACE * total ? [[own[state], amounts[k] / total]] : [],
    );
    if (shares.some(([pair]) => pair !== shares[0][0])) mixed.set(state, shares);
    return likeliest(shares);
  });
  return { choices, mixed };
}

/** The number of a new row of `mdp` that mixes those of some pairs. */
export function mixedRow(mdp: SparseMdp, shares: Shares, entries: Entries): number {
  const rows = mdp.rows as RowStore;
  entries.clear();
  for (const [pair, share] of shares)
    for (let k = rows.start[mdp.row[pair]]; k < rows.start[mdp.row[pair] + 1]; k++)
      entries.put(rows.next[k], share * rows.probability[k]);
  return rows.add(entries);
}

export function meanOverShares(shares: Shares, amounts: Float64Array): number {
  return shares.reduce((sum, [pair, share]) => sum + share * amounts[pair], 0);
}

/** The process in which nothing is left to decide. */
export function following(process: Process, blends: Blend[]): Process {
  const entries = new Entries(process.start.length);
  const layers = process.layers.map(({ mdp, earned, ends }, time): Layer => {
    const { choices, mixed } = blends[time];
    const live = Int32Array.from(choices.keys()).filter((state) => choices[state] !== STOPPED);
    const pairStart = new Int32Array(mdp.size + 1);
    choices.forEach(
      (pair, state) => (pairStart[state + 1] = pairStart[state] + +(pair !== STOPPED)),
    );
    const mean = (amounts: Float64Array): Float64Array =>
      Float64Array.from(live, (state) =>
        mixed.has(state) ? meanOverShares(mixed.get(state)!, amounts) : amounts[choices[state]],
      );
    const row = live.map((state) =>
      mixed.has(state) ? mixedRow(mdp, mixed.get(state)!, entries) : mdp.row[choices[state]],
    );
    const decision = live.map((state) => mdp.decision[choices[state]]);
    const [divisor, longestRow] = [
      mdp.divisor && mean(mdp.divisor),
      (mdp.rows as RowStore).longest,
    ];
    const own = { ...mdp, pairStart, decision, row, divisor, longestRow };
    return { mdp: own, earned: earned.map(mean), ends };
  });
  return { ...process, layers };
}
