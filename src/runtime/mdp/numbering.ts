import type { Stage } from "./definition.js";

/** All that another thread needs to number the states alike. */
export interface Numbering {
  /** The states from the one that changes slowest; with stages, from the one that changes fastest. */
  order: number[];
  /** Where some are left out, the places in the whole union that are not, in increasing order. */
  existing?: Float64Array;
  /** Whether those are only the ones that can be reached, rather than all that `states where` leaves. */
  isExplored?: boolean;
}

/**
 * The states of one block, from the one that changes slowest. Those that more stages share change
 * faster, which gives each state the same stride in every stage that has it.
 */
export function blockOrder(order: number[], stages: Stage[] | undefined, block: number): number[] {
  if (!stages) return order;
  const own = stages[block].states.slice(1);
  const sharing = (slot: number): number =>
    stages.filter(({ states }) => states.includes(slot)).length;
  return own.sort((a, b) => sharing(a) - sharing(b) || order.indexOf(b) - order.indexOf(a));
}

export function isNumberedAlike(a: Numbering, b: Numbering): boolean {
  return (
    a.order.join() === b.order.join() &&
    a.existing?.length === b.existing?.length &&
    (a.existing?.every((place, state) => place === b.existing![state]) ?? true)
  );
}
