// Finds the combinations of some slots at which a condition may hold, by branch and bound: a box of
// combinations is tested as a whole, and is split only if the condition holds in a part of it.
import type { MemberSet } from "../../base/math/member-set.js";
import type { Point } from "./definition.js";

/** What a test says of a box. Any other answer, NaN included, leaves it open. */
export const [NOWHERE, EVERYWHERE] = [0, 2];

export interface Box {
  lower: Point;
  upper: Point;
}

export interface BoxSearch {
  slots: number[];
  domains: MemberSet[];
  test(lower: Point, upper: Point): number;
  /** The most tests and combinations together. */
  budget: number;
}

/** Lets a slot range over its members from one position to another. */
function spanIn(
  { lower, upper }: Box,
  slot: number,
  domain: MemberSet,
  from: number,
  to: number,
): void {
  let [low, high] = [domain.valueAt(from), domain.valueAt(to)];
  // The members of a list need not increase.
  for (let position = from; domain.step === 0 && position <= to; position++) {
    low = Math.min(low, domain.valueAt(position));
    high = Math.max(high, domain.valueAt(position));
  }
  lower[slot] = low;
  upper[slot] = high;
}

/**
 * Visits, in declared order, the positions of each combination that the test does not rule out.
 * `box` gives the ranges of all other slots, and is overwritten. False if the budget ran out.
 */
export function searchBox(
  { slots, domains, test, budget }: BoxSearch,
  box: Box,
  visit: (positions: Float64Array) => void,
): boolean {
  const positions = new Float64Array(slots.length);
  const last = slots.length - 1;
  const settingsFrom = [1];
  for (const { size } of domains.toReversed()) settingsFrom.unshift(size * settingsFrom[0]);
  const open = (k: number): void => {
    box.lower[slots[k]] = domains[k].low;
    box.upper[slots[k]] = domains[k].high;
  };
  let left = budget;

  const visitAll = (k: number, from: number, to: number): void => {
    for (let position = from; position <= to; position++) {
      positions[k] = position;
      if (k === last) visit(positions);
      else visitAll(k + 1, 0, domains[k + 1].size - 1);
    }
  };
  /** The slots before the k-th are fixed, and those after it are open. */
  const judge = (k: number, from: number, to: number): void => {
    if (--left < 0) return;
    spanIn(box, slots[k], domains[k], from, to);
    const verdict = test(box.lower, box.upper);
    if (verdict === NOWHERE) return;
    if (verdict !== EVERYWHERE) return split(k, from, to);
    left -= (to - from + 1) * settingsFrom[k + 1];
    if (left >= 0) visitAll(k, from, to);
  };
  const split = (k: number, from: number, to: number): void => {
    if (from < to) {
      // Most actions are mostly held to their first value, which two tests then settle.
      const middle = from === 0 ? 0 : Math.floor((from + to) / 2);
      judge(k, from, middle);
      judge(k, middle + 1, to);
      return;
    }
    positions[k] = from;
    if (k === last) return visit(positions);
    split(k + 1, 0, domains[k + 1].size - 1);
    open(k + 1);
  };
  slots.forEach((_, k) => open(k));
  judge(0, 0, domains[0].size - 1);
  return left >= 0;
}
