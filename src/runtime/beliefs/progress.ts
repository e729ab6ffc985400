// Both bounds as plain data, for saved solutions and checkpoints.
import type { AlphaVector, LowerBound } from "./lower-bound.js";
import type { UpperBound } from "./upper-bound.js";

/** Saved solutions hold these two, so their meaning must not change. */
export interface SavedBounds {
  /** How many of the beliefs, from the first, have an α-vector. */
  nodes: number;
  /** By belief: its observed state, its weights one after another, and its upper bound, if it has one. */
  observedStates: Int32Array;
  beliefs: Float64Array;
  uppers: Float64Array;
  vectors: Float64Array;
  /** By vector, its first decision. Without these, the bounds allowed for neither cells nor rules. */
  actions?: Int32Array;
}

export interface PointBasedProgress extends SavedBounds {
  converged: boolean;
  rounds: number;
  work: number;
  /** The least gap so far, and the rounds since it fell. */
  record: number;
  stalled: number;
  halvings?: number;
  /** The search's threshold, as a share of the gap. */
  depth?: number;
  /** Older files hold the size of the values and the gap's share of that. Both are now found again. */
  scale?: number;
  share?: number;
}

export function savedBounds(upper: UpperBound, lower: LowerBound): SavedBounds {
  const { count, tracking } = upper.pomdp;
  const { size } = tracking;
  const even = new Float64Array(size).fill(1 / size);
  const vectors = lower.needed();
  const points = upper.points.filter(({ site }) => site.at < count);
  const inRow = (parts: Float64Array[]): Float64Array => {
    const all = new Float64Array(parts.length * size);
    parts.forEach((part, k) => all.set(part, k * size));
    return all;
  };
  return {
    nodes: vectors.length,
    observedStates: Int32Array.from(
      [...vectors, ...points.map(({ site }) => site)],
      ({ at }) => at,
    ),
    beliefs: inRow([
      ...vectors.map(({ witness = even }) => witness),
      ...points.map(({ belief }) => belief),
    ]),
    uppers: Float64Array.from([
      ...vectors.map(() => Infinity),
      ...points.map(({ site, row }) => site.tops[row]),
    ]),
    vectors: inRow(vectors.map(({ values }) => values)),
    actions: Int32Array.from(vectors, ({ action }) => action),
  };
}

export function restoreBounds(saved: SavedBounds, upper: UpperBound, lower: LowerBound): void {
  const { size } = upper.pomdp.tracking;
  const own = (all: Float64Array, k: number): Float64Array => all.slice(k * size, (k + 1) * size);
  // Which plan goes on to which was not saved, so each keeps all.
  const next: AlphaVector[] = [];
  saved.observedStates.forEach((at, k) => {
    const belief = own(saved.beliefs, k);
    const action = saved.actions?.[k] ?? -1;
    if (k < saved.nodes)
      next.push(
        lower.add({ at, values: own(saved.vectors, k), action, next, witness: belief, used: 0 }),
      );
    if (saved.uppers[k] < Infinity) upper.learn(upper.sites[at], belief, saved.uppers[k]);
  });
  for (const point of upper.points) point.lower = lower.valueAt(point.site.at, point.belief);
  upper.publishAll();
}
