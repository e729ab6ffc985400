/** The least and greatest of `after - before`, and of `after`. */
export interface Change {
  low: number;
  high: number;
  least: number;
  most: number;
}

export function changeOf(before: Float64Array, after: Float64Array): Change {
  let low = Infinity;
  let high = -Infinity;
  let least = Infinity;
  let most = -Infinity;
  for (let state = 0; state < after.length; state++) {
    const value = after[state];
    const change = value - before[state];
    if (change < low) low = change;
    if (change > high) high = change;
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return { low, high, least, most };
}

/** At least the largest size before plus that after: what a sweep's rounding error scales with. */
export function scaleOf({ low, high, least, most }: Change): number {
  return 2 * Math.max(-least, most) + Math.max(-low, high);
}
