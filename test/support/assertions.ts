import { expect } from "vitest";

export function expectNear(actual, wanted, tolerance, what = "the value") {
  expect(Math.abs(actual - wanted), `${what} is ${actual}, not ${wanted}`).toBeLessThanOrEqual(
    tolerance,
  );
}

/** `rounding` allows for the error of `truth` itself, as a share of its size. */
export function expectEnclosed({ lower, upper }, truth, what = "the value", rounding = 1e-12) {
  const slack = rounding * Math.max(1, Math.abs(truth));
  const holds = lower <= truth + slack && truth - slack <= upper;
  expect(holds, `${what} is ${truth}, outside [${lower}, ${upper}]`).toBe(true);
}

/** The promise of a converged solve: bounds around the truth, within 1e-6 of the largest value. */
export function expectCertified(solution, truth, largest = Math.abs(truth)) {
  expect(solution.converged ?? true).toBe(true);
  expectEnclosed(solution, truth);
  expectEnclosed(solution, solution.value);
  expect(solution.upper - solution.lower).toBeLessThanOrEqual(1.001e-6 * largest);
}
