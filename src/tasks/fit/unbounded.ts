// The posterior on scales without edges: a logarithm for one bound, and log-odds for two. There its
// mode is never on an edge or a spike, and its shape is nearer that of the proposals.
import type { Targets } from "./fit.js";
import type { Terms } from "./likelihood.js";
import type { Priors } from "./priors.js";

interface Scale {
  place(value: number): number;
  value(place: number): number;
  logSlope(place: number): number;
}

function scaleBetween(low: number, high: number): Scale {
  if (Number.isFinite(high - low)) {
    return {
      place: (value) => Math.log((value - low) / (high - value)),
      value: (place) => Math.min(low + (high - low) / (1 + Math.exp(-place)), high),
      logSlope: (place) => -Math.abs(place) - 2 * Math.log1p(Math.exp(-Math.abs(place))),
    };
  }
  const [edge, sign] = Number.isFinite(low) ? [low, 1] : [high, -1];
  if (!Number.isFinite(edge)) return { place: (x) => x, value: (x) => x, logSlope: () => 0 };
  return {
    place: (value) => Math.log(sign * (value - edge)),
    value: (place) => edge + sign * Math.exp(place),
    logSlope: (place) => place,
  };
}

/** The same likelihood, as a function of other numbers. */
export function through(terms: Terms, valuesAt: (numbers: number[]) => number[]): Terms {
  return {
    counts: terms.counts,
    termsAt: (all) => terms.termsAt(all.map(valuesAt)),
  };
}

export function unbounded({ targets, logDensity }: Priors): {
  targets: Targets;
  valuesAt(places: number[]): number[];
  logPrior(places: number[]): number;
} {
  const { names, start, low, high } = targets;
  const scales = names.map((_, k) => scaleBetween(low[k], high[k]));
  const valuesAt = (places: number[]): number[] => places.map((place, k) => scales[k].value(place));
  return {
    targets: {
      names,
      start: start.map((value, k) => scales[k].place(value)),
      low: names.map(() => -Infinity),
      high: names.map(() => Infinity),
    },
    valuesAt,
    logPrior: (places) =>
      places.reduce(
        (sum, place, k) => sum + scales[k].logSlope(place),
        logDensity(valuesAt(places)),
      ),
  };
}
