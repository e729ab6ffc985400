// Maximises along a line from 0 to 1. A point that is not allowed has a height of minus infinity, so
// the edge of a `require` is found like any other peak.

export type Line = (share: number) => number;

export interface Peak {
  at: number;
  height: number;
}

const GOLDEN = (3 - Math.sqrt(5)) / 2;
const MOST_STEPS = 80;
/** Near an end, the tolerance shrinks with the distance from it, down to this share. */
const NEAR_END = 1e-3;

/** Brent's (1973) method, from a point that is no lower than those at `low` and `high`. It may be one of them. */
export function peakBetween(
  f: Line,
  low: number,
  high: number,
  from: Peak,
  tolerance: number,
): Peak {
  let { at: best, height } = from;
  if (best === low || best === high) {
    const inside = best + (best === low ? 1 : -1) * NEAR_END * tolerance;
    const inner = f(inside);
    if (!(inner > height)) return from;
    best = inside;
    height = inner;
  }
  let [second, third, secondHeight, thirdHeight] = [best, best, height, height];
  let [step, earlier] = [0, 0];
  for (let count = 0; count < MOST_STEPS; count++) {
    const middle = (low + high) / 2;
    const small = tolerance * Math.max(NEAR_END, Math.min(best, 1 - best));
    if (Math.abs(best - middle) <= 2 * small - (high - low) / 2) break;
    const r = (best - second) * (height - thirdHeight);
    const q = (best - third) * (height - secondHeight);
    const vertex = ((best - second) * r - (best - third) * q) / (2 * (q - r));
    const isUseful =
      Math.abs(vertex) < Math.abs(earlier) / 2 && best + vertex > low && best + vertex < high;
    if (isUseful && Math.abs(earlier) > small) {
      earlier = step;
      const isAtEnd = Math.min(best + vertex - low, high - best - vertex) < 2 * small;
      step = isAtEnd ? (best < middle ? small : -small) : vertex;
    } else {
      earlier = (best < middle ? high : low) - best;
      step = GOLDEN * earlier;
    }
    const tried = best + (Math.abs(step) >= small ? step : step > 0 ? small : -small);
    const found = f(tried);
    if (found > height) {
      if (tried < best) high = best;
      else low = best;
      third = second;
      thirdHeight = secondHeight;
      second = best;
      secondHeight = height;
      best = tried;
      height = found;
      continue;
    }
    if (tried < best) low = tried;
    else high = tried;
    if (found >= secondHeight || second === best) {
      third = second;
      thirdHeight = secondHeight;
      second = tried;
      secondHeight = found;
    } else if (found >= thirdHeight || third === best || third === second) {
      third = tried;
      thirdHeight = found;
    }
  }
  return { at: best, height };
}

/** The peak that lies uphill of a point. From one that is not allowed, it first looks both ways for one that is. */
export function peakNear(f: Line, start: number, step: number, tolerance: number): Peak {
  let [at, height] = [start, f(start)];
  for (let reach = step; height === -Infinity && reach < 4; reach *= 4) {
    for (const tried of [Math.max(0, start - reach), Math.min(1, start + reach)]) {
      const found = f(tried);
      if (found > height) [at, height, step] = [tried, found, reach];
    }
  }
  if (height === -Infinity) return { at, height };
  const ends = [at, at];
  for (let side = 1; side >= 0; side--) {
    const from = at;
    for (let reach = step; at !== side; reach *= 3) {
      const tried = side ? Math.min(1, at + reach) : Math.max(0, at - reach);
      const found = f(tried);
      ends[side] = tried;
      if (!(found > height)) break;
      ends[1 - side] = at;
      [at, height] = [tried, found];
    }
    if (at !== from) break;
  }
  return peakBetween(f, ends[0], ends[1], { at, height }, tolerance);
}
