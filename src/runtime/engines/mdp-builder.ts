import { Entries } from "../mdp/row.js";
import { RowStore } from "./row-store.js";
import type { SparseMdp } from "./sparse-mdp.js";

/** Puts together an MDP that no model describes, one state after another. */
export class MdpBuilder {
  /** The row of the pair being made. */
  readonly entries: Entries;
  private readonly rows = new RowStore();
  private readonly pairStart = [0];
  private readonly pairs = { reward: [] as number[], row: [] as number[] };
  private readonly stops = { states: [] as number[], values: [] as number[] };

  constructor(readonly size: number) {
    this.entries = new Entries(size);
  }

  pair(reward: number): void {
    this.pairs.reward.push(reward);
    this.pairs.row.push(this.rows.add(this.entries));
    this.entries.clear();
  }

  stop(value: number): void {
    this.stops.states.push(this.pairStart.length - 1);
    this.stops.values.push(value);
  }

  endState(): void {
    this.pairStart.push(this.pairs.row.length);
  }

  finish(): SparseMdp {
    const { size, rows, pairs, stops } = this;
    return {
      size,
      pairStart: Int32Array.from(this.pairStart),
      decision: new Int32Array(pairs.row.length),
      reward: Float64Array.from(pairs.reward),
      row: Int32Array.from(pairs.row),
      rows,
      longestRow: rows.longest,
      stops: { states: Int32Array.from(stops.states), values: Float64Array.from(stops.values) },
    };
  }
}
