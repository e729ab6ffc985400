import type { Model } from "../model/model.js";
import type { Variable } from "../model/node.js";

/** Where each variable stands in a point: the states, the actions, the time, then the auxiliaries. */
export class Slots {
  readonly variables: Variable[];
  /** The time counts as 1, since tables are made for one time. */
  readonly sizes: number[];
  private readonly known = new Map<bigint, number[]>();

  constructor({ states, actions, time }: Model, auxiliaries: Variable[] = []) {
    this.variables = [...states, ...actions, time, ...auxiliaries];
    this.sizes = this.variables.map(
      ({ domain, partial }) => (domain?.size ?? 1) + Number(partial ?? false),
    );
  }

  of(reads: bigint): number[] {
    if (!this.known.has(reads))
      this.known.set(
        reads,
        this.variables.flatMap(({ bit }, slot) => (reads & bit ? [slot] : [])),
      );
    return this.known.get(reads)!;
  }

  combinations(reads: bigint): number {
    return this.of(reads).reduce((count, slot) => count * this.sizes[slot], 1);
  }
}
