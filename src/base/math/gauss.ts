// Gauss rules by Golub and Welsch (1969): the nodes are the eigenvalues of the tridiagonal matrix
// of the distribution's orthogonal polynomials, the weights the squared first components of its
// eigenvectors.
import type { Outcomes } from "./distribution.js";

/** Implicit QL on a symmetric tridiagonal matrix; `coupling(k)` joins rows k - 1 and k. */
function ruleOf(
  n: number,
  centre: (k: number) => number,
  coupling: (k: number) => number,
): Outcomes {
  const diagonal = Array.from({ length: n }, (_, k) => centre(k));
  const off = Array.from({ length: n }, (_, k) => (k + 1 < n ? coupling(k + 1) : 0));
  const first = Array.from({ length: n }, (_, k) => +(k === 0));
  const settled = (k: number): boolean =>
    !(Math.abs(off[k]) > Number.EPSILON * (Math.abs(diagonal[k]) + Math.abs(diagonal[k + 1])));
  for (let top = 0; top < n; top++) {
    for (let round = 0; round < 100; round++) {
      let bottom = top;
      while (bottom < n - 1 && !settled(bottom)) bottom++;
      if (bottom === top) break;
      const gap = (diagonal[top + 1] - diagonal[top]) / (2 * off[top]);
      const shift = off[top] / (gap + (gap < 0 ? -1 : 1) * Math.hypot(gap, 1));
      let [lead, sine, cosine, carried] = [diagonal[bottom] - diagonal[top] + shift, 1, 1, 0];
      for (let k = bottom - 1; k >= top; k--) {
        const [bulge, kept] = [sine * off[k], cosine * off[k]];
        const length = Math.hypot(bulge, lead);
        off[k + 1] = length;
        [sine, cosine] = length === 0 ? [0, 1] : [bulge / length, lead / length];
        const lower = diagonal[k + 1] - carried;
        const mixed = (diagonal[k] - lower) * sine + 2 * cosine * kept;
        carried = sine * mixed;
        diagonal[k + 1] = lower + carried;
        lead = cosine * mixed - kept;
        [first[k], first[k + 1]] = [
          cosine * first[k] - sine * first[k + 1],
          sine * first[k] + cosine * first[k + 1],
        ];
      }
      diagonal[top] -= carried;
      off[top] = lead;
      off[bottom] = 0;
    }
  }
  const order = diagonal.map((_, k) => k).sort((a, b) => diagonal[a] - diagonal[b]);
  const total = first.reduce((sum, component) => sum + component ** 2, 0);
  return {
    values: order.map((k) => diagonal[k]),
    probabilities: order.map((k) => first[k] ** 2 / total),
  };
}

const hermiteRules = new Map<number, Outcomes>();

/** For the standard normal distribution. */
export function hermiteRule(n: number): Outcomes {
  let rule = hermiteRules.get(n);
  if (!rule) {
    const { values, probabilities } = ruleOf(n, () => 0, Math.sqrt);
    // Exact symmetry puts the middle node on the mean itself.
    rule = { values: values.map((z, k) => (z - values[n - 1 - k]) / 2), probabilities };
    hermiteRules.set(n, rule);
  }
  return rule;
}

/** For the gamma distribution of rate 1. */
export function laguerreRule(n: number, shape: number): Outcomes {
  return ruleOf(
    n,
    (k) => 2 * k + shape,
    (k) => Math.sqrt(k * (k + shape - 1)),
  );
}

/** For the beta distribution, and so with shapes of 1 for the uniform one on 0..1. */
export function jacobiRule(n: number, a: number, b: number): Outcomes {
  const sum = a + b;
  return ruleOf(
    n,
    (k) =>
      k === 0 ? a / sum : 0.5 + ((a - b) * (sum - 2)) / (2 * (2 * k + sum - 2) * (2 * k + sum)),
    (k) => {
      const span = 2 * k + sum - 2;
      const shared = k === 1 ? 1 : (k + sum - 2) / (span - 1);
      return Math.sqrt((k * (k + a - 1) * (k + b - 1) * shared) / (span * span * (span + 1)));
    },
  );
}
