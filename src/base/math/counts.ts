// The distributions of counts, and how far the tail of an endless one is followed.
import { certain, Discrete, probability, SUM_TOLERANCE } from "./discrete.js";
import {
  type Distribution,
  Impossible,
  type Integrand,
  type Outcomes,
  undefinedDraw,
  type Usage,
} from "./distribution.js";
import { KEPT, kept } from "./kept.js";
import { atMost, near } from "./scalar.js";
import { NEGLIGIBLE } from "./tails.js";

/** An endless count is listed until this much probability is left, and can be followed to the least. */
const TAIL = 1e-12;
const LEAST = 1e-300;
/** Where strides may step over a jump, every value with more than this probability is tried. */
const SCANNED = 1e-30;
/** A term below this is as good as 0, even if it is all that there is. */
const UNDERFLOWING = 1e-200;
/** Past this mean or size, a count has more outcomes than any table could use. */
const LARGEST_COUNT = 1e10;
const MOST_OUTCOMES = 1e7;

/** A count with no greatest value. Its last listed value holds the probability of all beyond it. */
class EndlessCount extends Discrete {
  constructor(
    values: number[],
    probabilities: number[],
    /** P(k + 1) / P(k). */
    private readonly ratio: (k: number) => number,
    /** The probability of the last listed value alone. */
    private readonly lastAlone: number,
  ) {
    super(values, probabilities);
  }

  override outcomes(usage?: Usage): Outcomes {
    if (!usage?.results) return this;
    let more = 0;
    const { results, rough, least } = usage;
    if (least) more = this.countMoving(results, least);
    else for (const result of results) more = Math.max(more, this.countWanted(result, rough));
    if (more === 0) return this;
    if (Number.isNaN(more)) return undefinedDraw();
    const [values, probabilities] = [this.values.slice(), this.probabilities.slice()];
    const { last } = this;
    let p = (probabilities[values.length - 1] = this.lastAlone);
    for (let k = last; k < last + more; k++) {
      values.push(k + 1);
      probabilities.push((p *= this.ratio(k)));
    }
    if (!least) return { values, probabilities };
    // Greater values lead where the last one does, or nowhere.
    const end = values.length - 1;
    for (let k = last + more; ; k++) {
      p *= this.ratio(k);
      if (!(p > Number.EPSILON * probabilities[end])) break;
      probabilities[end] += p;
    }
    return { values, probabilities };
  }

  /** How many more values lead to other states. One that leads outside a state's set ends them. */
  private countMoving(places: Integrand[], least: number): number {
    const { last } = this;
    const reached = places.map((place) => place(last));
    let count = 0;
    for (let k = last + 1, p = this.lastAlone; k - last <= MOST_OUTCOMES; k++) {
      p *= this.ratio(k - 1);
      if (!(p > least)) break;
      const before = count;
      for (let j = 0; j < places.length; j++) {
        const place = places[j](k);
        if (Number.isNaN(place)) return before;
        if (place !== reached[j]) count = k - last;
        reached[j] = place;
      }
    }
    return count;
  }

  private get last(): number {
    return this.values[this.values.length - 1];
  }

  /**
   * How many more values may add to a result whose mean size is `size`. It is tried at ever longer
   * strides, against a geometric bound on the probability of each stride.
   */
  private countInDoubt(result: Integrand, size: number): number {
    const { last, lastAlone } = this;
    const ratio = Math.max(this.ratio(last), this.ratio(Number.MAX_SAFE_INTEGER));
    let bound = (lastAlone * ratio) / (1 - ratio);
    let count = 0;
    for (let stride = Math.ceil(1 / (1 - ratio)); bound > LEAST; stride *= 4) {
      if (!(bound * Math.abs(result(last + stride)) <= NEGLIGIBLE * size)) count = stride;
      bound = (lastAlone * ratio ** stride) / (1 - ratio);
    }
    return count;
  }

  /** How many more values add to a result's mean. NaN if they still do where floating point gives out. */
  private countWanted(result: Integrand, rough: boolean): number {
    const { values, probabilities, last } = this;
    const termAt = (k: number): number => probabilities[k] * Math.abs(result(values[k]));
    // One term is a lower bound on the size, and mostly settles the matter.
    const likely = probabilities.findIndex((p, k) => !(probabilities[k + 1] > p));
    if (!rough && this.countInDoubt(result, termAt(likely)) === 0) return 0;
    let size = values.reduce((sum, _, k) => sum + termAt(k), 0);
    if (!Number.isFinite(size)) return 0;
    const doubted = this.countInDoubt(result, size);
    const terms: number[] = [];
    for (let k = last + 1, p = this.lastAlone; ; k++) {
      p *= this.ratio(k - 1);
      if (k > last + doubted && !(rough && p > (size > 0 ? SCANNED : LEAST))) break;
      const term = p * Math.abs(result(k));
      // A table that is indexed by the count may well end out here.
      if (Number.isNaN(term)) break;
      if (term === Infinity || p < LEAST || terms.length === MOST_OUTCOMES) {
        if (terms[terms.length - 1] > NEGLIGIBLE * size + UNDERFLOWING) return NaN;
        break;
      }
      terms.push(term);
      size += term;
    }
    let left = 0;
    while (terms.length > 0 && left + terms[terms.length - 1] <= NEGLIGIBLE * size)
      left += terms.pop()!;
    return terms.length;
  }
}

/** A count from the ratios P(k + 1) / P(k), walking out from its mode so that nothing overflows. */
function fromRatios(mode: number, last: number, ratio: (k: number) => number): Distribution {
  const weights = [1];
  let first = mode;
  for (let weight = 1; first > 0; first--) {
    weight /= ratio(first - 1);
    if (!(weight > LEAST)) break;
    weights.push(weight);
  }
  weights.reverse();
  const negligible = last === Infinity ? 1e-22 : LEAST;
  for (let k = mode, weight = 1; k < last; k++) {
    weight *= ratio(k);
    if (!(weight > negligible)) break;
    if (weights.push(weight) > MOST_OUTCOMES) return new Impossible("its spread is too wide");
  }
  const total = weights.reduce((sum, weight) => sum + weight);
  let tail = 0;
  while (last === Infinity && tail + weights[weights.length - 1] < TAIL * total) {
    tail += weights.pop()!;
  }
  const lastAlone = weights[weights.length - 1] / total;
  weights[weights.length - 1] += tail;
  const values = weights.map((_, k) => first + k);
  const probabilities = weights.map((weight) => weight / total);
  return last === Infinity
    ? new EndlessCount(values, probabilities, ratio, lastAlone)
    : new Discrete(values, probabilities);
}

const isSmall = (made: Distribution): boolean => made.outcomes().values.length <= KEPT.values;

export const binomial = kept(newBinomial, isSmall);
export const negbinomial = kept(newNegbinomial, isSmall);
const keptPoisson = kept(newPoisson, isSmall);
export const poisson = (mean: number): Distribution => keptPoisson(mean, 0);

function newBinomial(size: number, prob: number): Distribution {
  const n = Math.round(size);
  const p = probability(prob);
  if (!(near(n, size) && n >= 0 && n <= LARGEST_COUNT)) {
    return new Impossible("its size must be a whole number, from 0 to 1e10");
  }
  if (Number.isNaN(p)) return new Impossible("a probability must lie between 0 and 1");
  if (p === 0 || p === 1) return certain(n * p + 0);
  const odds = p / (1 - p);
  return fromRatios(Math.min(n, Math.floor((n + 1) * p)), n, (k) => ((n - k) / (k + 1)) * odds);
}

/** A binomial whose chance is drawn from a beta. */
export function betabinomial(size: number, shape1: number, shape2: number): Distribution {
  const n = Math.round(size);
  if (!(near(n, size) && n > 0 && n <= LARGEST_COUNT && shape1 > 0 && shape2 > 0))
    return binomial(size, shape1 / (shape1 + shape2));
  const ratio = (k: number): number => ((n - k) * (k + shape1)) / ((k + 1) * (n - k - 1 + shape2));
  return fromRatios(Math.round((n * shape1) / (shape1 + shape2)), n, ratio);
}

const badMean = new Impossible("its mean must lie between 0 and 1e10");

function newPoisson(mean: number): Distribution {
  if (!(atMost(0, mean) && mean <= LARGEST_COUNT)) return badMean;
  return mean <= 0 ? certain(0) : fromRatios(Math.floor(mean), Infinity, (k) => mean / (k + 1));
}

function newNegbinomial(mean: number, size: number): Distribution {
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
