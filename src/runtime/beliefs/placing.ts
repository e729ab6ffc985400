import { near } from "../../math/scalar.js";
import type { Slot } from "../program.js";

/**
 * The positions that stand for a value, and the share of each; none if it has no member. `curved`
 * shares are cubic: some are negative, but unlike linear ones they add no spread of their own.
 */
export function sharesOf(
  { domain, grid, size }: Slot,
  value: number,
  curved: boolean,
): [position: number, share: number][] {
  const held =
    grid && Number.isFinite(value) ? Math.min(Math.max(value, domain.low), domain.high) : value;
  const nearest = domain.nearest(held);
  if (near(domain.valueAt(nearest), held)) return [[nearest, 1]];
  if (!grid || !Number.isFinite(held)) return [];
  const cell = domain.cell(held);
  const positions =
    curved && cell > 0 && cell + 2 < size ? [cell - 1, cell, cell + 1, cell + 2] : [cell, cell + 1];
  const values = positions.map((position) => domain.valueAt(position));
  return positions.map((position, own) => {
    let share = 1;
    for (let other = 0; other < values.length; other++)
      if (other !== own) share *= (held - values[other]) / (values[own] - values[other]);
    return [position, share];
  });
}

/** Visits the combinations that stand for some values, the first slot changing slowest. Says whether there are any. */
export function spreadOver(
  slots: Slot[],
  values: number[],
  curved: boolean,
  visit: (combination: number, share: number) => void,
  k = 0,
  combination = 0,
  share = 1,
): boolean {
  if (k === slots.length) return (visit(combination, share), true);
  const shares = sharesOf(slots[k], values[k], curved && slots[k].hidden);
  return (
    shares.length > 0 &&
    shares.every(([position, part]) =>
      spreadOver(
        slots,
        values,
        curved,
        visit,
        k + 1,
        combination * slots[k].size + position,
        share * part,
      ),
    )
  );
}
