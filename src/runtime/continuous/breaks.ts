// Where a model jumps or bends along one continuous state or action.
import type { Formula, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { INSET } from "./axis.js";

/** A signal is tried at so many points for its roots, and no axis takes more than so many of those. */
const ROOTS = { tried: 512, most: 24 };

export function evenly(low: number, high: number, cells: number): number[] {
  if (!(high > low)) return [low];
  return Array.from({ length: cells + 1 }, (_, k) =>
    k === cells ? high : low + ((high - low) * k) / cells,
  );
}

function rootsOf(signal: Formula, x: Point, slot: number, low: number, high: number): number[] {
  const signAt = (value: number): number => Math.sign(signal(x.with(slot, value)));
  const tried = evenly(low, high, ROOTS.tried);
  const signs = tried.map(signAt);
  return tried.flatMap((from, k) => {
    if (signs[k] === 0) return signs[k - 1] === 0 && signs[k + 1] === 0 ? [] : [from];
    if (signs[k] !== -signs[k + 1]) return [];
    let [below, above] = [from, tried[k + 1]];
    for (let halvings = 0; halvings < 60; halvings++) {
      const middle = (below + above) / 2;
      if (signAt(middle) === signs[k]) below = middle;
      else above = middle;
    }
    return [above];
  });
}

/** Where a signal that is straight in one slot is 0, strictly between the ends. */
export function linearRoot(
  signal: Formula,
  x: Point,
  slot: number,
  low: number,
  high: number,
): number | undefined {
  const own = x[slot];
  const at = (value: number): number => ((x[slot] = value), signal(x));
  const [first, last] = [at(low), at(high)];
  let root = NaN;
  if (first * last < 0) {
    const slope = (last - first) / (high - low);
    root = low - first / slope;
    // Nothing but 0 itself is equal to 0, so the rounding must go.
    root = Math.abs(root) < 1e-14 * (high - low) ? 0 : root - at(root) / slope;
  }
  x[slot] = own;
  return root > low && root < high ? root : undefined;
}

/** A bend has a knot, and a jump also one close on either side. */
export function breakKnots(program: Program, slot: number): number[] {
  const { low, high } = program.slots[slot].domain;
  const gap = INSET * (high - low);
  const roots = new Map<number, boolean>();
  for (const { slot: own, signal, isJump } of program.equations.continuous!.breaks)
    for (const found of own === slot ? rootsOf(signal, program.point(), slot, low, high) : []) {
      const root = [low, high, ...roots.keys()].find((x) => Math.abs(x - found) < 4 * gap) ?? found;
      if (roots.size < ROOTS.most) roots.set(root, isJump || !!roots.get(root));
    }
  return [...roots]
    .flatMap(([root, isJump]) => (isJump ? [root - gap, root, root + gap] : [root]))
    .filter((knot) => knot >= low && knot <= high);
}
