import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { expect } from "vitest";

export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
export const csv = (rows, separator = ",") => rows.map((row) => row.join(separator)).join("\n");
export const near = (value, digits = 6) => expect.closeTo(value, digits);

export function normals(seed) {
  const generator = xoroshiro128plus(seed);
  generator.jump();
  const uniform = () => uniformInt(generator, 1, 2 ** 30 - 1) / 2 ** 30;
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

export const logNormal = (y, mean, variance) =>
  -(Math.log(2 * Math.PI * variance) + (y - mean) ** 2 / variance) / 2;

/** A stationary AR(1) effect seen through noise; null is unrecorded. `means` are before each step, and after the last. */
export function kalman(residuals, { sigma, tau, rho }) {
  let [mean, variance, logLikelihood] = [0, sigma ** 2, 0];
  const means = [0];
  for (const y of residuals) {
    if (y !== null) {
      logLikelihood += logNormal(y, mean, variance + tau ** 2);
      const gain = variance / (variance + tau ** 2);
      [mean, variance] = [mean + gain * (y - mean), variance * (1 - gain)];
    }
    [mean, variance] = [rho * mean, rho ** 2 * variance + (1 - rho ** 2) * sigma ** 2];
    means.push(mean);
  }
  return { means, logLikelihood };
}

/** The defaults of std:litter-profile. */
export const herd = { sigma: 1.6, tau: 2.7, rho: Math.exp(-0.15) };
export const profile = (parity) => [12.9, 13.9, 14.6][parity - 1] ?? 14.7 - (parity - 4) * 0.35;

/** Independent draws, whose estimates all have closed forms. */
export const draws = `
param idle = 0
param p = 0.5 within 0..1
param mu = 0
param shift = 0
param s = 1 within 0..inf
state x in {0}
next x = x
observe hit ~ bernoulli(p)
observe y ~ normal(mean: mu + shift, sd: s)
start x = 0`;

export const ys = [1.2, 3.4, 2.2, 0.1, 5, 2.9, 1.7, 2.6];
export const drawn = (hits) => csv([["x", "hit", "y"], ...ys.map((y, k) => [0, k < hits, y])]);

export function expectRefused(result, code, line, message = /./) {
  expect(result.status).toBe(code === "usage" ? 2 : 1);
  expect(result.diagnostics).toMatchObject([
    { code, ...(line && { line }), message: expect.stringMatching(message) },
  ]);
}
