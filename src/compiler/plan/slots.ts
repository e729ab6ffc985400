import type { Model } from "../model/model.js";
import type { Variable } from "../model/node.js";

/** Where each variable stands in a point: the states, the actions, the time, the auxiliaries, the unknowns. */
export class Slots {
  readonly variables: Variable[];
  /** The time and the unknowns count as 1, since no table has a row for each of their values. */
  readonly sizes: number[];
  private readonly known = new Map<bigint, number[]>();

  /** `appended` come after all those, as with `Program.withSlots`. */
  constructor(
    private readonly model: Model,
    private readonly auxiliaries: Variable[] = [],
    appended: Variable[] = [],
  ) {
    const { states, actions, time, unknowns } = model;
    this.variables = [
      ...states,
      ...actions,
      time,
      ...auxiliaries,
      ...unknowns.map(({ variable }) => variable),
      ...appended,
    ];
    this.sizes = this.variables.map(({ role, domain, partial }) =>
      role === "unknown" ? 1 : (domain?.size ?? 1) + Number(partial ?? false),
    );
  }

  followedBy(variables: Variable[]): Slots {
    return new Slots(this.model, this.auxiliaries, variables);
  }

  of(reads: bigint): number[] {
    if (!this.known.has(reads))
      this.known.set(
        reads,
        this.variables.flatMap(({ bit, role }, slot) =>
          reads & bit && role !== "unknown" ? [slot] : [],
        ),
      );
    return this.known.get(reads)!;
  }

  combinations(reads: bigint): number {
    return this.of(reads).reduce((count, slot) => count * this.sizes[slot], 1);
  }
}
