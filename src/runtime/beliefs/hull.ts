// The value of a convex function at a belief is at most that of any mixture of known beliefs that
// makes it up. This finds a good mixture: the best by the simplex method where there are few
// weights, and otherwise by taking the most useful known belief a few times (the sawtooth rule).

export interface Known {
  belief: Float64Array;
  /** How far its value lies below the plane through the corners; never positive where it is useful. */
  dip: number;
}

const FEW_WEIGHTS = 12;
const SAWTOOTH_ROUNDS = 3;
const TINY = 1e-11;

/** How much of `known` fits inside `left`. */
function room(known: Float64Array, left: Float64Array): number {
  let share = Infinity;
  for (let k = 0; k < left.length && share > 0; k++)
    if (known[k] > 0) share = Math.min(share, left[k] / known[k]);
  return Math.max(share, 0);
}

function bySawtooth<T extends Known>(belief: Float64Array, points: T[]): Map<T, number> {
  const mixture = new Map<T, number>();
  const left = belief.slice();
  for (let round = 0; round < SAWTOOTH_ROUNDS; round++) {
    let best: T | undefined;
    let gain = 0;
    for (const point of points) {
      const own = point.dip < gain ? point.dip * room(point.belief, left) : 0;
      if (own < gain) [best, gain] = [point, own];
    }
    if (!best) break;
    const share = room(best.belief, left);
    best.belief.forEach((weight, k) => (left[k] -= share * weight));
    mixture.set(best, (mixture.get(best) ?? 0) + share);
  }
  return mixture;
}

function bySimplex<T extends Known>(
  belief: Float64Array,
  points: T[],
  precision: number,
): Map<T, number> {
  const size = belief.length;
  /** An empty place in the basis is a corner. */
  const basis = new Array<T | undefined>(size).fill(undefined);
  const inverse = Array.from(belief, (_, row) =>
    new Float64Array(size).map((_, column) => Number(row === column)),
  );
  const shares = belief.slice();
  const prices = new Float64Array(size);
  for (let pivots = 0; pivots < 8 * size; pivots++) {
    let entering: T | undefined;
    let corner = -1;
    let lowest = -precision;
    for (let k = 0; k < size; k++) if (-prices[k] < lowest) [corner, lowest] = [k, -prices[k]];
    for (const point of points) {
      let reduced = point.dip;
      for (let k = 0; k < size; k++) reduced -= prices[k] * point.belief[k];
      if (reduced < lowest) {
        entering = point;
        lowest = reduced;
      }
    }
    if (!entering && corner < 0) break;
    const column = inverse.map((row) =>
      entering ? row.reduce((sum, entry, k) => sum + entry * entering.belief[k], 0) : row[corner],
    );
    const leaving = column.reduce(
      (best, entry, row) =>
        entry > TINY && (best < 0 || shares[row] / entry < shares[best] / column[best])
          ? row
          : best,
      -1,
    );
    if (leaving < 0) break;
    shares[leaving] /= column[leaving];
    for (let k = 0; k < size; k++) prices[k] += lowest * (inverse[leaving][k] /= column[leaving]);
    for (let row = 0; row < size; row++) {
      if (row === leaving) continue;
      shares[row] = Math.max(0, shares[row] - column[row] * shares[leaving]);
      for (let k = 0; k < size; k++) inverse[row][k] -= column[row] * inverse[leaving][k];
    }
    basis[leaving] = entering;
  }
  return new Map(
    basis.flatMap((point, row): [T, number][] =>
      point && shares[row] > 0 ? [[point, shares[row]]] : [],
    ),
  );
}

/** The shares of some of `points`, and what is left to the corners. Whatever rounding did, they make up the belief. */
export function mixtureOf<T extends Known>(
  belief: Float64Array,
  points: T[],
  precision: number,
): { shares: [T, number][]; corners: Float64Array } {
  const found =
    belief.length <= FEW_WEIGHTS
      ? bySimplex(belief, points, precision)
      : bySawtooth(belief, points);
  const used = new Float64Array(belief.length);
  for (const [point, share] of found)
    for (let k = 0; k < used.length; k++) used[k] += share * point.belief[k];
  const scale = Math.min(
    1,
    room(
      used,
      belief.map((weight) => weight + 1e-15),
    ),
  );
  return {
    shares: Array.from(found, ([point, share]) => [point, scale * share]),
    corners: belief.map((weight, k) => Math.max(0, weight - scale * used[k])),
  };
}
