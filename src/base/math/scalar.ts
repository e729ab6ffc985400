// The language's built-in functions. Booleans are 0 and 1, and NaN is the undefined value, which
// every function here passes on.

export const CLOSENESS = 1e-12;

/** Whether the language treats two numbers as equal. */
export function near(a: number, b: number): boolean {
  if (a === b) return true;
  const gap = Math.abs(a - b);
  return gap <= CLOSENESS * Math.max(1, Math.abs(a), Math.abs(b)) && gap !== Infinity;
}

export function equal(a: number, b: number): number {
  return near(a, b) ? 1 : Number.isNaN(a) || Number.isNaN(b) ? NaN : 0;
}

export function less(a: number, b: number): number {
  return a >= b ? 0 : a < b ? +!near(a, b) : NaN;
}

export function atMost(a: number, b: number): number {
  return a <= b ? 1 : a > b ? +near(a, b) : NaN;
}

export function floor(x: number): number {
  const nearest = Math.round(x);
  return near(x, nearest) ? nearest : Math.floor(x);
}

export function ceil(x: number): number {
  return 0 - floor(-x);
}

/** Halves go away from zero. */
export function round(x: number): number {
  if (Number.isInteger(x)) return x;
  return x < 0 ? 0 - floor(0.5 - x) : floor(x + 0.5);
}

/** The result has the sign of the divisor, as with R's `%%`. */
export function mod(x: number, divisor: number): number {
  if (Number.isInteger(x) && Number.isInteger(divisor)) {
    const remainder = x % divisor;
    return remainder * divisor < 0 ? remainder + divisor : remainder + 0;
  }
  if (Math.abs(divisor) === Infinity && Number.isFinite(x)) return x * divisor < 0 ? divisor : x;
  const whole = divisor * floor(x / divisor);
  return Number.isFinite(x) && near(x, whole) ? 0 : x - whole;
}

export function power(base: number, exponent: number): number {
  if (Number.isNaN(base) || Number.isNaN(exponent)) return NaN;
  return base === 1 ? 1 : exponent === 2 ? base * base : base ** exponent;
}

export function logistic(x: number): number {
  return 1 / (1 + Math.exp(-x));
}

export function logit(p: number): number {
  return Math.log(p / (1 - p));
}

/** Piecewise linear and flat beyond its ends; undefined unless the knots increase. */
export function interpolate(
  x: number,
  knots: ArrayLike<number>,
  heights: ArrayLike<number>,
): number {
  let above = knots.length;
  for (let k = knots.length - 1; k >= 0; k--) {
    if (!(knots[k] > (k > 0 ? knots[k - 1] : -Infinity)) || Number.isNaN(heights[k])) return NaN;
    if (knots[k] > x) above = k;
  }
  if (Number.isNaN(x)) return NaN;
  if (above === 0) return heights[0];
  if (above === knots.length) return heights[above - 1];
  const share = (x - knots[above - 1]) / (knots[above] - knots[above - 1]);
  return heights[above - 1] + share * (heights[above] - heights[above - 1]);
}

/** `values[position]`, or undefined where the position is. */
export function element(values: ArrayLike<number>, position: number): number {
  return position >= 0 ? values[position] : NaN;
}

/** A function's values at the whole numbers from `low` to `high`, computed once. */
export function tabulated(
  low: number,
  high: number,
  compute: (x: number) => number,
): (x: number) => number {
  const values = Float64Array.from({ length: high - low + 1 }, (_, k) => compute(low + k));
  return (x) => (x >= low && x <= high ? values[x - low] : compute(x));
}

/** One function for all stages, from one for each. A point's first number is its stage. */
export function byStage<Rest extends unknown[], Result>(
  functions: ((x: Float64Array, ...rest: Rest) => Result)[],
): (x: Float64Array, ...rest: Rest) => Result {
  return (x, ...rest) => functions[x[0]](x, ...rest);
}
