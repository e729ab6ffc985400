import { type Distribution, Impossible, type Outcomes } from "./distribution.js";
import type { MemberSet } from "./member-set.js";
import { atMost, near } from "./scalar.js";

const SUM_TOLERANCE = 1e-5;
const TAIL = 1e-12;
/** Past this mean or size, a count has more outcomes than any table could use. */
const LARGEST_COUNT = 1e10;
const MOST_OUTCOMES = 1e7;

export class Discrete implements Distribution, Outcomes {
  private order?: number[];

  constructor(
    readonly values: number[],
    readonly probabilities: number[],
  ) {}

  outcomes(): Outcomes {
    return this;
  }

  sample(uniform: number): number {
    const last = this.values.length - 1;
    for (let k = 0; k < last; k++) {
      if ((uniform -= this.probabilities[k]) < 0) return this.values[k];
    }
    return this.values[last];
  }

  cdf(x: number): number {
    const below = (sum: number, p: number, k: number): number =>
      sum + p * atMost(this.values[k], x);
    return Math.min(1, this.probabilities.reduce(below, 0));
  }

  quantile(p: number): number {
    if (!(p >= 0 && p <= 1)) return NaN;
    const { values } = this;
    const order = (this.order ??= values.map((_, k) => k).sort((a, b) => values[a] - values[b]));
    let sum = 0;
    const found = order.find((k) => atMost(p, (sum += this.probabilities[k])));
    return values[found ?? order[order.length - 1]];
  }
}

export function certain(value: number): Discrete {
  return new Discrete([value], [1]);
}

/** `p` as a probability, forgiving rounding error at either end; NaN if it is none. */
function probability(p: number): number {
  if (p >= 0 && p <= 1) return p;
  return near(p, 0) ? 0 : near(p, 1) ? 1 : NaN;
}

/** The entry at position `rest`, if there is one, takes what the others leave. */
export function categorical(
  values: ArrayLike<number>,
  given: ArrayLike<number>,
  rest: number,
): Distribution {
  const kept: number[] = [];
  const probabilities: number[] = [];
  let sum = 0;
  for (let k = 0; k < given.length; k++) {
    if (k === rest) continue;
    if (!(given[k] >= 0 || near(given[k], 0))) {
      return new Impossible("a probability cannot be negative");
    }
    if (given[k] <= 0) continue;
    kept.push(values[k]);
    probabilities.push(given[k]);
    sum += given[k];
  }
  // What only rounding leaves over must not open a path that the model does not have.
  if (rest >= 0 && 1 - sum > given.length * Number.EPSILON) {
    kept.push(values[rest]);
    probabilities.push(1 - sum);
    sum = 1;
  }
  if (!(Math.abs(sum - 1) <= SUM_TOLERANCE * (1 + 1e-9))) {
    const total = Number(sum.toPrecision(7));
    const reason =
      rest >= 0
        ? `the probabilities before \`rest\` add up to ${total}, more than 1`
        : `the probabilities add up to ${total}, not 1`;
    return new Impossible(reason, "probability-sum");
  }
  if (sum !== 1) for (let k = 0; k < probabilities.length; k++) probabilities[k] /= sum;
  return new Discrete(kept, probabilities);
}

export function bernoulli(prob: number): Distribution {
  const p = probability(prob);
  if (p !== p) return new Impossible("a probability must lie between 0 and 1");
  return p === 0 || p === 1 ? certain(p) : new Discrete([0, 1], [1 - p, p]);
}

export function choice(set: MemberSet): Distribution {
  return new Discrete(Array.from(set.values), new Array<number>(set.size).fill(1 / set.size));
}

/**
 * A count from the ratios P(k + 1) / P(k), walking out from its mode so that nothing overflows.
 * An endless upper tail is cut where less than TAIL is left, and goes to the last value.
 */
function fromRatios(mode: number, last: number, ratio: (k: number) => number): Distribution {
  const weights = [1];
  let first = mode;
  for (let weight = 1; first > 0 && (weight /= ratio(first - 1)) > 1e-300; first--) {
    weights.push(weight);
  }
  weights.reverse();
  const negligible = last === Infinity ? 1e-22 : 1e-300;
  for (let k = mode, weight = 1; k < last && (weight *= ratio(k)) > negligible; k++) {
    if (weights.push(weight) > MOST_OUTCOMES) return new Impossible("its spread is too wide");
  }
  const total = weights.reduce((sum, weight) => sum + weight);
  let tail = 0;
  while (last === Infinity && tail + weights[weights.length - 1] < TAIL * total) {
    tail += weights.pop()!;
  }
  weights[weights.length - 1] += tail;
  return new Discrete(
    weights.map((_, k) => first + k),
    weights.map((weight) => weight / total),
  );
}

export function binomial(size: number, prob: number): Distribution {
  const n = Math.round(size);
  const p = probability(prob);
  if (!(near(n, size) && n >= 0 && n <= LARGEST_COUNT)) {
    return new Impossible("its size must be a whole number, from 0 to 1e10");
  }
  if (p !== p) return new Impossible("a probability must lie between 0 and 1");
  if (p === 0 || p === 1) return certain(n * p + 0);
  const odds = p / (1 - p);
  return fromRatios(Math.min(n, Math.floor((n + 1) * p)), n, (k) => ((n - k) / (k + 1)) * odds);
}

const badMean = new Impossible("its mean must lie between 0 and 1e10");

export function poisson(mean: number): Distribution {
  if (!(atMost(0, mean) && mean <= LARGEST_COUNT)) return badMean;
  return mean <= 0 ? certain(0) : fromRatios(Math.floor(mean), Infinity, (k) => mean / (k + 1));
}

export function negbinomial(mean: number, size: number): Distribution {
  if (!(atMost(0, mean) && mean <= LARGEST_COUNT)) return badMean;
  if (!(size > 0)) return new Impossible("its size must be positive");
  if (mean <= 0 || size === Infinity) return poisson(mean);
  const mode = Math.max(0, Math.floor((mean * (size - 1)) / size));
  return fromRatios(mode, Infinity, (k) => ((k + size) / (k + 1)) * (mean / (mean + size)));
}

/**
 * One cell of a multinomial: how many of the `size` not yet placed fall into it, given the
 * probabilities of this cell, of it and all later ones, and of all cells.
 */
export function multinomial(size: number, cell: number, left: number, all: number): Distribution {
  if (!(Math.abs(all - 1) <= SUM_TOLERANCE * (1 + 1e-9))) {
    const reason = `the probabilities add up to ${Number(all.toPrecision(7))}, not 1`;
    return new Impossible(reason, "probability-sum");
  }
  if (!atMost(0, cell)) return new Impossible("a probability cannot be negative");
  return binomial(size, cell <= 0 ? 0 : Math.min(1, cell / Math.max(cell, left)));
}
