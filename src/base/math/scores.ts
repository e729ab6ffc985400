// Normal scores and their probabilities, accurate far into the tails.
import { normalCdf, normalQuantile } from "./special.js";

export function standardCdf(z: number): number {
  return normalCdf(z, 0, 1);
}

export function standardDensity(z: number): number {
  return Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
}

/** The probability beyond a score, on its own side of the median. */
export function beyond(score: number): number {
  return standardCdf(-Math.abs(score));
}

export function standardQuantile(p: number): number {
  if (!(p > 1e-305 && p < 1e-6)) return normalQuantile(p, 0, 1);
  // Here @stdlib loses digits, and all of them below 1e-16. Newton's method on log Φ does not.
  const square = -2 * Math.log(p);
  let z = -Math.sqrt(square - Math.log(2 * Math.PI * square));
  for (let step = 0; step < 3; step++) {
    const below = standardCdf(z);
    z -= (Math.log(below / p) * below) / standardDensity(z);
  }
  return z;
}
