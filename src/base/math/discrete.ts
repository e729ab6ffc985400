import { type Distribution, Impossible, type Outcomes } from "./distribution.js";
import type { MemberSet } from "./member-set.js";
import { atMost, near } from "./scalar.js";

export const SUM_TOLERANCE = 1e-5;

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
      uniform -= this.probabilities[k];
      if (uniform < 0) return this.values[k];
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
export function probability(p: number): number {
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
  if (Number.isNaN(p)) return new Impossible("a probability must lie between 0 and 1");
  return p === 0 || p === 1 ? certain(p) : new Discrete([0, 1], [1 - p, p]);
}

export function choice(set: MemberSet): Distribution {
  return new Discrete(Array.from(set.values), new Array<number>(set.size).fill(1 / set.size));
}
