// One policy's rows, taken from those of the whole model. A randomised decision gets a row of its own.
import { Entries } from "../mdp/row.js";
import { decisionIn, STOPPED } from "../../base/values/decision-code.js";
import type { Choices, TabularPolicy } from "./backup.js";
import type { RowStore } from "./row-store.js";
import type { SparseMdp } from "./sparse-mdp.js";

/** Pairs of the whole model, each with its probability. */
type Shares = [pair: number, probability: number][];

export class ChainRows {
  /** It has one pair in each state where something is decided. Its rewards are 0. */
  readonly mdp: SparseMdp;
  readonly choices: Choices;
  /** By state, the whole model's pair. */
  private readonly pairs: Choices;
  private readonly shares = new Map<number, Shares>();

  constructor(whole: SparseMdp, { codes, mixed }: TabularPolicy) {
    const { size, stops } = whole;
    const rows = whole.rows as RowStore;
    const pairOf = (state: number, decision: number): number =>
      whole.decision.indexOf(decision, whole.pairStart[state]);
    const [pairs, choices] = [0, 1].map(() => new Int32Array(size).fill(STOPPED));
    const [decision, row] = [0, 1].map(() => new Int32Array(size));
    const pairStart = new Int32Array(size + 1);
    let count = 0;
    for (let state = 0; state < size; state++) {
      if (state < codes.length && codes[state] !== STOPPED) {
        decision[count] = decisionIn(codes[state]);
        pairs[state] = pairOf(state, decision[count]);
        row[count] = whole.row[pairs[state]];
        choices[state] = count++;
      }
      pairStart[state + 1] = count;
    }
    const entries = mixed?.size ? new Entries(size) : undefined;
    for (const [state, chances] of mixed ?? []) {
      if (choices[state] === STOPPED) continue;
      const shares: Shares = chances.map(([own, chance]) => [pairOf(state, own), chance]);
      entries!.clear();
      for (const [pair, share] of shares)
        for (let k = rows.start[whole.row[pair]]; k < rows.start[whole.row[pair] + 1]; k++)
          entries!.put(rows.next[k], share * rows.probability[k]);
      row[choices[state]] = rows.add(entries!);
      this.shares.set(state, shares);
    }
    this.pairs = pairs;
    this.choices = choices;
    this.mdp = {
      ...{ size, pairStart, rows, stops },
      decision: decision.subarray(0, count),
      row: row.subarray(0, count),
      reward: new Float64Array(count),
      longestRow: rows.longest,
    };
    if (whole.divisor) this.mdp.divisor = this.byPair(this.byState(whole.divisor));
  }

  /** From amounts by the whole model's pairs. */
  byState(amounts: Float64Array): Float64Array {
    const { pairs } = this;
    const means = new Float64Array(pairs.length);
    for (let state = 0; state < pairs.length; state++)
      if (pairs[state] !== STOPPED) means[state] = amounts[pairs[state]];
    for (const [state, shares] of this.shares)
      means[state] = shares.reduce((sum, [pair, share]) => sum + share * amounts[pair], 0);
    return means;
  }

  /** From amounts by state, to amounts by the chain's own pairs. */
  byPair(amounts: Float64Array): Float64Array {
    const { choices } = this;
    const own = new Float64Array(this.mdp.row.length);
    for (let state = 0; state < choices.length; state++)
      if (choices[state] !== STOPPED) own[choices[state]] = amounts[state];
    return own;
  }
}
