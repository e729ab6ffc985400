// Which states can reach which, without explicit rows. A backup of values so large that they drown
// the rewards shows only where the decisions can lead.
import type { Backup, Choices } from "../engines/backup.js";
import type { ProgressMonitor } from "../context/progress.js";

/** By state, 1 for a member and 0 for any other. */
export type StateSet = Uint8Array;

/** A chance above 1e-150 of this outweighs any reward, and sums of it do not overflow. */
export const HUGE = 2 ** 900;
/** A backup beyond this size has met `HUGE`. */
export const DROWNED = 2 ** 400;

export function stopSet({ size, stops }: Backup): StateSet {
  const set = new Uint8Array(size);
  for (const state of stops.states) set[state] = 1;
  return set;
}

export function complement(set: StateSet): StateSet {
  return set.map((member) => 1 - member);
}

/** Grows sets of states by sweeps, in two vectors of the engine's that it overwrites. */
export class Reach {
  constructor(
    private readonly backup: Backup,
    private readonly monitor: ProgressMonitor,
    private readonly marks: Float64Array,
    private readonly out: Float64Array,
  ) {}

  /**
   * Adds to `set` the states that `joins` accepts, until there are no more. It is shown the backup
   * of the values that are `inside` on the set, and those of `outside` or else 0 elsewhere.
   */
  async grow(
    set: StateSet,
    inside: number,
    joins: (backedUp: number, state: number) => boolean,
    {
      outside,
      policy,
      choices,
    }: { outside?: Float64Array; policy?: Choices; choices?: Choices } = {},
  ): Promise<StateSet> {
    const { backup, marks, out } = this;
    for (let state = 0; state < set.length; state++)
      marks[state] = set[state] ? inside : outside ? outside[state] : 0;
    for (let grew = true; grew && set.includes(0);) {
      if (policy) backup.applyPolicy(policy, marks, out);
      else backup.bellman(marks, out, choices, 0);
      grew = false;
      for (let state = 0; state < set.length; state++) {
        if (set[state] || !joins(out[state], state)) continue;
        set[state] = 1;
        marks[state] = inside;
        grew = true;
      }
      await this.monitor.proceed("Finding where the process can go");
    }
    return set;
  }

  /** Adds the states from which `policy`, or else some policy, may reach the set. */
  possible(set: StateSet, policy?: Choices): Promise<StateSet> {
    return this.grow(set, HUGE, (backedUp) => backedUp > DROWNED, { policy });
  }

  /** Adds the states from which every policy may reach the set. */
  unavoidable(set: StateSet): Promise<StateSet> {
    return this.grow(set, -HUGE, (backedUp) => backedUp < -DROWNED);
  }
}
