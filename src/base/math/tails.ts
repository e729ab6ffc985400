// How far the tails of a continuous draw are followed: until what lies beyond adds next to nothing
// to an integrand's mean. Where floating point gives out first, the integrand is carried on as
// a + b q^-α in the tail's probability q, which has a mean only if α < 1.
import type { Continuous } from "./continuous.js";
import type { Integrand, Outcomes } from "./distribution.js";
import { beyond, standardQuantile } from "./scores.js";

/** The share of the mean of an integrand's size that a tail may leave out. */
export const NEGLIGIBLE = 1e-8;
/** Every tail is followed to this score, beyond which lies a probability of 1e-12. */
export const USUAL_REACH = 7;
/** The normal density underflows not far beyond this score. */
export const FARTHEST = 36;
/** The scores at which an integrand's size is taken. They are not round, as poles often are. */
const SAMPLED = [-4.6, -2.3, -0.7, 0.7, 2.3, 4.6];
/** Nearer to an end than this share of its size, the distance from it has too few digits. */
const CLOSEST = 1e-10;
/** What an extrapolated tail may be wrong by, as a share of the mean. */
const DOUBT = 1e-4;
/** The probabilities at which α is measured are up to this many times apart. */
const SPACING = 100;

export interface Tail {
  side: 1 | -1;
  /** The score, without its sign, at which the cells end. */
  reach: number;
  /** If the tail still matters there: what it adds by growing past its height at that score. */
  excess?: number;
}

/** NaN if the tail has no mean, or none that can be told. */
function excessOf(at: (score: number) => number, reach: number, size: number): number {
  const q = beyond(reach);
  const ratio = Math.min(SPACING, (0.5 / q) ** (1 / 8));
  if (!(ratio > 1.05)) return NaN;
  const heights = [0, 1, 2, 3].map((k) => at(-standardQuantile(q * ratio ** k)));
  const rises = [0, 1, 2].map((k) => heights[k] - heights[k + 1]);
  const span = Math.log(ratio);
  const [power, before] = [0, 1].map((k) => Math.log(rises[k] / rises[k + 1]) / span);
  // A formula's own rounding can hide its power, which is no loss if the tail is all but spent.
  if (!(power < 1 - DOUBT && Number.isFinite(power + before)))
    return q * Math.abs(rises[0]) <= DOUBT ** 1.5 * size ? 0 : NaN;
  // At α = 0 the integrand is a logarithm.
  const perRise = power === 0 ? 1 / span : -power / Math.expm1(-power * span);
  const depth = 1 / (1 - power);
  const excess = q * rises[0] * perRise * depth;
  const error = Math.abs(excess * (power - before)) * depth * (1 + depth / span);
  return error <= DOUBT * (size + Math.abs(excess)) ? excess : NaN;
}

/** The last score at which a draw can be told from its end, if the integrand has a pole there. */
function limitOf(distribution: Continuous, integrand: Integrand, side: number): number {
  const end = distribution.quantile(side < 0 ? 0 : 1);
  if (!Number.isFinite(end)) return FARTHEST;
  const beside = end - side * Math.max(CLOSEST * Math.abs(end), 1e-290);
  // Rounding may leave a pole finite, as it does that of 1 / cos(pi / 2).
  const isLevel = Math.abs(integrand(end)) / 1e3 <= Math.abs(integrand(beside));
  if (isLevel && Number.isFinite(integrand(end))) return FARTHEST;
  return Math.min(FARTHEST, side * distribution.score(beside));
}

/** The lower and the upper tail. `cuts` are the scores, in increasing order, where the model jumps or bends. */
export function tailsOf(distribution: Continuous, integrand: Integrand, cuts: number[]): Tail[] {
  const weightAt = (z: number): number =>
    beyond(z) * Math.abs(integrand(distribution.fromScore(z)));
  const usual = Math.max(0, ...SAMPLED.map(weightAt).filter(Number.isFinite));
  return ([-1, 1] as const).map((side): Tail => {
    let [size, wanted] = [usual, 0];
    const far = cuts.map((z) => side * z).filter((z) => z >= USUAL_REACH);
    if (side < 0) far.reverse();
    far.forEach((z, k) => {
      const past = Math.min(z + 0.1, (z + (far[k + 1] ?? Infinity)) / 2);
      const weight = weightAt(side * past);
      if (weight > NEGLIGIBLE * size && weight < Infinity)
        [size, wanted] = [Math.max(size, weight), past];
    });
    let weight = weightAt(side * USUAL_REACH);
    if (wanted === 0 && weight <= NEGLIGIBLE * size) return { side, reach: USUAL_REACH };

    const limit = limitOf(distribution, integrand, side);
    let reach = Math.min(USUAL_REACH, limit);
    if (reach < USUAL_REACH) weight = weightAt(side * reach);
    // Where the integrand is undefined, the model has a fault of its own, which the cells will meet.
    if (!Number.isFinite(weight)) return { side, reach, excess: weight > 0 ? NaN : undefined };
    while (reach < wanted || reach < USUAL_REACH || weight > NEGLIGIBLE * size) {
      size = Math.max(size, weight);
      const next = Math.min(reach + 0.5, limit);
      weight = next === reach ? NaN : weightAt(side * next);
      if (!Number.isFinite(weight)) {
        const at = (z: number): number => integrand(distribution.fromScore(side * z));
        return { side, reach, excess: excessOf(at, reach, size) };
      }
      reach = next;
    }
    return { side, reach };
  });
}

/** Adds a point at the end of each tail, with the probability that brings the tail's share into the mean. */
export function closeTails(
  { values, probabilities }: Outcomes,
  distribution: Continuous,
  tails: (Tail & { result: Integrand })[],
): void {
  const add = (value: number, mass: number): void => {
    for (let k = 0; k < probabilities.length; k++) probabilities[k] *= 1 - mass;
    values.push(mass < 1 ? value : NaN);
    probabilities.push(mass);
  };
  const ends = tails.map(({ side, reach }) => distribution.fromScore(side * reach));
  // The cells hold only what lies between the ends, so each end first gets the probability beyond it.
  let later = tails.reduce((sum, { reach }) => sum + beyond(reach), 0);
  tails.forEach(({ reach }, k) => add(ends[k], beyond(reach) / (1 - (later -= beyond(reach)))));
  tails.forEach(({ result, excess }, k) => {
    const mean = values.reduce((sum, x, j) => sum + probabilities[j] * result(x), 0);
    const mass = excess! / (result(ends[k]) - mean);
    if (mass > 0) add(ends[k], mass);
  });
}
