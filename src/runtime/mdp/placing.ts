// Puts values on grids.
import type { MemberSet } from "../../base/math/member-set.js";
import { near } from "../../base/math/scalar.js";
import type { Slot } from "./program.js";
import type { Point } from "./definition.js";
import type { StateSpace } from "./state-space.js";

/** Moves a value to one of the two grid points around it, by its interpolation weights. `uniformDraw` is between 0 and 1. */
export function ontoGrid(grid: MemberSet, value: number, uniformDraw: number): number {
  const cell = grid.cell(value);
  const share = grid.share(cell, value);
  return share > 0 && share < 1 ? grid.valueAt(uniformDraw < share ? cell + 1 : cell) : value;
}

/**
 * The positions that stand for a value, and the share of each; none if it has no member. `curved`
 * shares are cubic: some are negative, but unlike linear ones they add no spread of their own.
 */
export function sharesOf(
  { domain, grid, size }: Slot,
  value: number,
  curved: boolean,
): [position: number, share: number][] {
  const held = grid && Number.isFinite(value) ? domain.held(value) : value;
  const nearest = domain.nearest(held);
  if (near(domain.valueAt(nearest), held)) return [[nearest, 1]];
  if (!grid || !Number.isFinite(held)) return [];
  const cell = domain.cell(held);
  const t = domain.share(cell, held);
  if (!(curved && cell > 0 && cell + 2 < size))
    return [
      [cell, 1 - t],
      [cell + 1, t],
    ];
  // Lagrange's weights, with the cell from 0 to 1 and its neighbours at a and b.
  const a = domain.share(cell, domain.valueAt(cell - 1));
  const b = domain.share(cell, domain.valueAt(cell + 2));
  return [
    [cell - 1, (t * (t - 1) * (t - b)) / (a * (a - 1) * (a - b))],
    [cell, ((t - a) * (t - 1) * (t - b)) / (-a * b)],
    [cell + 1, ((t - a) * t * (t - b)) / ((1 - a) * (1 - b))],
    [cell + 2, ((t - a) * t * (t - 1)) / ((b - a) * b * (b - 1))],
  ];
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
  if (k === slots.length) {
    visit(combination, share);
    return true;
  }
  const shares = sharesOf(slots[k], values[k], curved && slots[k].hidden);
  for (let own = 0; own < shares.length; own++) {
    const reached = combination * slots[k].size + shares[own][0];
    if (k === slots.length - 1) visit(reached, share * shares[own][1]);
    else if (!spreadOver(slots, values, curved, visit, k + 1, reached, share * shares[own][1]))
      return false;
  }
  return shares.length > 0;
}

/** The states at the corners of the grid cell around a point. It adds their squared `distances` from it, in cells. */
export function cornersOf(space: StateSpace, x: Point, distances = [0]): number[] {
  const corners = [0];
  for (const slot of space.program.states.toReversed()) {
    const { domain } = space.program.slots[slot];
    const [position, stride] = [domain.position(x[slot]), space.strides[slot]];
    const cell = position >= 0 ? position : domain.cell(x[slot]);
    const share = position >= 0 ? 0 : domain.share(cell, x[slot]);
    for (let k = 0, count = corners.length; k < count; k++) {
      corners[k] += cell * stride;
      if (position >= 0) continue;
      corners.push(corners[k] + stride);
      distances.push(distances[k] + (1 - share) ** 2);
      distances[k] += share ** 2;
    }
  }
  return corners.map((combination) => space.indexOf(combination));
}

/** The same, nearest first. */
export function cornersAround(space: StateSpace, x: Point): number[] {
  const distances = [0];
  const corners = cornersOf(space, x, distances);
  return [...corners.keys()].sort((a, b) => distances[a] - distances[b]).map((k) => corners[k]);
}
