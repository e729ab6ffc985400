// Towards an end of a range, values may go as a power or the logarithm of the distance, as they do when
// a cake runs out. No cubic follows that, so such an axis is read on the scale of Box & Cox (1964).

export interface Scale {
  end: number;
  /** 0 stands for the logarithm. */
  power: number;
}

/** As a share of the range, the distance at which a power is measured. */
const NEAR = 1e-6;
/** Cubics follow a greater power well enough. */
const GREATEST_POWER = 0.9;
/** The powers measured at two distances must be this close. */
const AGREEMENT = 0.02;

export function boxCox(distance: number, power: number): number {
  return power === 0 ? Math.log(distance) : distance ** power / power;
}

/** Undefined where `f` is smooth at both ends, or jumps there. */
export function scaleOf(f: (x: number) => number, low: number, high: number): Scale | undefined {
  for (const end of [low, high]) {
    const away = NEAR * (low + high - 2 * end);
    const heights = [1, 2, 4, 8].map((times) => f(end + times * away));
    const rises = heights.slice(1).map((height, k) => height - heights[k]);
    const [power, further] = [1, 2].map((k) => Math.log2(rises[k] / rises[k - 1]));
    const isClear = Math.abs(rises[0]) > 1e-10 * Math.abs(heights[0]);
    if (isClear && power < GREATEST_POWER && Math.abs(power - further) < AGREEMENT)
      return { end, power: Number(power.toFixed(3)) + 0 };
  }
  return undefined;
}
