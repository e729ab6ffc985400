// The gamma distribution function and its inverse. For large shapes @stdlib is wrong by up to 0.02:
// past x = 1000 it takes a series in 1 / x even where x is near the shape. There, Temme's uniform
// expansion (1979) serves. With shape a, μ = x / a - 1 and η² / 2 = μ - log(1 + μ), signed as μ,
//   P(a, x) = Φ(η √a) - φ(η √a) / √a × (c₀ + c₁ / a + c₂ / a² + …).
// The quantile takes Newton steps on the logarithm of the nearer tail, until they are rounding error.
import { standardDensity, standardQuantile } from "./scores.js";
import * as special from "./special.js";

/** From here on, three terms of the expansion are right to about 1e-13. */
const LARGE_SHAPE = 500;
/** Nearer to η = 0 the closed forms of the coefficients cancel, and their series take over. */
const SMALL_ETA = 0.05;
const TINY = 1e-20;
const MOST_NEWTON_STEPS = 20;

function etaOf(mu: number): number {
  return Math.sign(mu) * Math.sqrt(2 * Math.max(0, mu - Math.log1p(mu)));
}

function expansion(shape: number, mu: number, eta: number): number {
  if (Math.abs(eta) < SMALL_ETA) {
    const high = 1 / 864 + eta * (1 / 2835 - (eta * 139) / 777600);
    const c0 = -1 / 3 + eta * (1 / 12 + eta * (-2 / 135 + eta * high));
    const c1 = -1 / 540 + eta * (-1 / 288 + eta * (1 / 378 - (eta * 77) / 77760));
    const c2 = 25 / 6048 - (eta * 139) / 51840;
    return c0 + (c1 + c2 / shape) / shape;
  }
  const u = 1 / mu;
  const c0 = u - 1 / eta;
  const c1 = eta ** -3 - u * (1 / 12 + u * (1 + u));
  const c2 = u * (1 / 288 + u * (1 / 12 + u * (25 / 12 + u * (5 + 3 * u)))) - 3 * eta ** -5;
  return c0 + (c1 + c2 / shape) / shape;
}

/** At rate 1, the probability below `x` if `side` is 1, and above it if `side` is -1. */
function tailOf(x: number, shape: number, side: 1 | -1): number {
  const mu = (x - shape) / shape;
  const eta = etaOf(mu);
  const z = eta * Math.sqrt(shape);
  const correction = (standardDensity(z) / Math.sqrt(shape)) * expansion(shape, mu, eta);
  return Math.max(0, special.normalCdf(side * z, 0, 1) - side * correction);
}

export function gammaCdf(x: number, shape: number, rate: number): number {
  if (shape < LARGE_SHAPE) return special.gammaCdf(x, shape, rate);
  return x <= 0 ? 0 : x * rate === Infinity ? 1 : tailOf(x * rate, shape, 1);
}

export function gammaUpperTail(x: number, shape: number, rate: number): number {
  if (x <= 0 || x * rate === Infinity) return Number(x <= 0);
  if (shape < LARGE_SHAPE) return special.incompleteGamma(x * rate, shape, true, true);
  return tailOf(x * rate, shape, -1);
}

export function gammaQuantile(p: number, shape: number, rate: number): number {
  if (!(p > 0 && p < 1)) return special.gammaQuantile(p, shape, rate);
  return quantileOf(Math.min(p, 1 - p), shape, p < 0.5 ? 1 : -1) / rate;
}

/** The value that is exceeded with the probability `tail`. */
export function gammaUpperQuantile(tail: number, shape: number, rate: number): number {
  return tail > 0 ? quantileOf(tail, shape, -1) / rate : Infinity;
}

/** At rate 1, the value with the probability `wanted` below it if `side` is 1, and above it if `side` is -1. */
function quantileOf(wanted: number, shape: number, side: 1 | -1): number {
  if (shape >= LARGE_SHAPE) return largeQuantile(wanted, shape, side);
  let x = special.incompleteGammaInverse(wanted, shape, side < 0);
  if (x > TINY && wanted > TINY) return x;
  // Out here @stdlib gives a first guess, or 0 or NaN. Near 0 the steps are exact on a log scale.
  if (!(x > 0)) x = TINY;
  for (let k = 0; k < MOST_NEWTON_STEPS && x > 0; k++) {
    const tail = special.incompleteGamma(x, shape, true, side < 0);
    const step = (side * Math.log(tail / wanted) * tail) / (x * special.gammaPdf(x, shape, 1));
    if (!(Math.abs(step) > 1e-13 && Number.isFinite(step))) break;
    x *= Math.exp(-step);
  }
  return x;
}

/** The inverse of `tailOf`. */
function largeQuantile(wanted: number, shape: number, side: 1 | -1): number {
  const root = Math.sqrt(shape);
  const score = side * standardQuantile(wanted);
  // The start is Wilson and Hilferty's: the cube root of a gamma draw is nearly normal.
  let x = shape * (1 - 1 / (9 * shape) + score / (3 * root)) ** 3;
  for (let k = 0; k < MOST_NEWTON_STEPS; k++) {
    const tail = tailOf(x, shape, side);
    const density = (standardDensity(etaOf((x - shape) / shape) * root) * root) / x;
    const step = (side * Math.log(tail / wanted) * tail) / density;
    if (!(Math.abs(step) > 1e-15 * x)) break;
    x -= step;
  }
  return x;
}
