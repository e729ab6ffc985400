import type { Domain } from "../../base/values/domain.js";

export const QUANTILE_LEVELS = [0.025, 0.05, 0.25, 0.5, 0.75, 0.95, 0.975];

/** Of a number, its mean and quantiles by level; of a label or a boolean, the share of each value. */
export type Summary =
  | { mean: number; quantiles: Record<string, number>; shares?: Record<string, number> }
  | { shares: Record<string, number> };

function byLevel(quantile: (level: number) => number): Record<string, number> {
  return Object.fromEntries(QUANTILE_LEVELS.map((level) => [level, quantile(level)]));
}

/** From the probability of each member of a set. */
export function summaryOfShares(
  domain: Domain,
  shares: Float64Array,
  listsMembers = false,
): Summary {
  const listed = (): Record<string, number> =>
    Object.fromEntries(Array.from(shares, (share, k) => [domain.show(domain.at(k)), share]));
  if (domain.kind !== "number") return { shares: listed() };
  const { values } = domain;
  const order = Array.from(shares.keys())
    .filter((k) => shares[k] > 0)
    .sort((a, b) => values[a] - values[b]);
  const quantile = (level: number): number => {
    let below = 0;
    return values[
      order.find((k) => (below += shares[k]) >= level - 1e-12) ?? order[order.length - 1]
    ];
  };
  return {
    mean: order.reduce((sum, k) => sum + shares[k] * values[k], 0),
    quantiles: byLevel(quantile),
    ...(listsMembers && { shares: listed() }),
  };
}

/** Sorts `sample`. */
export function summaryOfSample(sample: Float64Array, domain?: Domain): Summary {
  if (domain && domain.kind !== "number") {
    const counts = new Float64Array(domain.size);
    for (let k = 0; k < sample.length; k++) counts[domain.position(sample[k])]++;
    return summaryOfShares(
      domain,
      counts.map((count) => count / sample.length),
    );
  }
  const mean = sample.reduce((a, b) => a + b, 0) / sample.length;
  sample.sort();
  return {
    mean,
    quantiles: byLevel((level) => sample[Math.max(0, Math.ceil(level * sample.length - 1e-9) - 1)]),
  };
}

export interface Estimate {
  mean: number;
  /** The standard error of the mean; NaN for a single run. */
  se: number;
}

export function estimateOf(sample: Float64Array): Estimate {
  const mean = sample.reduce((a, b) => a + b, 0) / sample.length;
  const squares = sample.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  const se = Math.sqrt(squares / (sample.length - 1) / sample.length);
  // Equal numbers leave a trace of rounding, which is no uncertainty.
  return { mean, se: se <= 1e-13 * Math.abs(mean) ? 0 : se };
}
