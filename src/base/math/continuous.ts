import { certain } from "./discrete.js";
import { type Distribution, Impossible, type Outcomes, type Usage } from "./distribution.js";
import { gammaCdf, gammaQuantile, gammaUpperQuantile, gammaUpperTail } from "./gamma.js";
import { hermiteRule, jacobiRule, laguerreRule } from "./gauss.js";
import { integrate } from "./integration.js";
import { near } from "./scalar.js";
import { beyond, standardCdf, standardQuantile } from "./scores.js";
import * as special from "./special.js";

/** Above this score the upper tail is worked with, since 1 minus it would lose its digits. */
const HIGH_SCORE = 3;

/** A copy that is written over stays an array of doubles, and takes a fraction of the time of `map`. */
export function mapped(rule: Outcomes, transform: (x: number) => number): Outcomes {
  const values = rule.values.slice();
  for (let k = 0; k < values.length; k++) values[k] = transform(values[k]);
  return { values, probabilities: rule.probabilities };
}

export abstract class Continuous implements Distribution {
  /** Whether the n-point rule integrates polynomials of degree 2n - 1 in the draw itself. */
  readonly polynomial: boolean = true;

  abstract density(x: number): number;
  abstract cdf(x: number): number;
  abstract quantile(p: number): number;
  abstract upperTail(x: number): number;
  /** The inverse of `upperTail`. */
  abstract upperQuantile(tail: number): number;
  /** E[X; X <= x] and E[X; X > x]. */
  abstract partialMean(x: number): number;
  abstract upperMean(x: number): number;
  abstract gauss(n: number): Outcomes;

  /** The quantile at the probability that a standard normal draw is below `z`. */
  fromScore(z: number): number {
    return z > HIGH_SCORE ? this.upperQuantile(beyond(z)) : this.quantile(standardCdf(z));
  }

  score(x: number): number {
    const z = standardQuantile(this.cdf(x));
    return z > HIGH_SCORE ? -standardQuantile(this.upperTail(x)) : z;
  }

  sample(uniform: number): number {
    return this.quantile(uniform);
  }

  outcomes(usage: Usage = { bends: [], degree: Infinity, rough: false }): Outcomes {
    return integrate(this, usage);
  }
}

class Normal extends Continuous {
  constructor(
    protected readonly centre: number,
    protected readonly spread: number,
  ) {
    super();
  }

  override fromScore(z: number): number {
    return this.centre + this.spread * z;
  }

  override score(x: number): number {
    return (x - this.centre) / this.spread;
  }

  cdf(x: number): number {
    return standardCdf(this.score(x));
  }

  upperTail(x: number): number {
    return standardCdf(-this.score(x));
  }

  upperQuantile(tail: number): number {
    return this.fromScore(-standardQuantile(tail));
  }

  quantile(p: number): number {
    return this.fromScore(standardQuantile(p));
  }

  density(x: number): number {
    const z = this.score(x);
    return Math.exp((-z * z) / 2) / (Math.sqrt(2 * Math.PI) * this.spread);
  }

  partialMean(x: number): number {
    return this.centre * this.cdf(x) - this.spread ** 2 * this.density(x);
  }

  upperMean(x: number): number {
    return this.centre * this.upperTail(x) + this.spread ** 2 * this.density(x);
  }

  gauss(n: number): Outcomes {
    return mapped(hermiteRule(n), (z) => this.fromScore(z));
  }
}

class Lognormal extends Normal {
  override readonly polynomial = false;

  override fromScore(z: number): number {
    return Math.exp(super.fromScore(z));
  }

  override score(x: number): number {
    return super.score(Math.log(Math.max(0, x)));
  }

  override density(x: number): number {
    return x > 0 ? super.density(x) / x : 0;
  }

  override partialMean(x: number): number {
    return Math.exp(this.centre + this.spread ** 2 / 2) * standardCdf(this.score(x) - this.spread);
  }

  override upperMean(x: number): number {
    return Math.exp(this.centre + this.spread ** 2 / 2) * standardCdf(this.spread - this.score(x));
  }
}

class Uniform extends Continuous {
  constructor(
    private readonly min: number,
    private readonly width: number,
  ) {
    super();
  }

  density(x: number): number {
    return x >= this.min && x <= this.min + this.width ? 1 / this.width : 0;
  }

  cdf(x: number): number {
    return Math.max(0, Math.min(1, (x - this.min) / this.width));
  }

  quantile(p: number): number {
    return p >= 0 && p <= 1 ? this.min + p * this.width : NaN;
  }

  partialMean(x: number): number {
    const p = this.cdf(x);
    return p * this.quantile(p / 2);
  }

  upperTail(x: number): number {
    return Math.max(0, Math.min(1, (this.min + this.width - x) / this.width));
  }

  upperQuantile(tail: number): number {
    return this.min + this.width - tail * this.width;
  }

  upperMean(x: number): number {
    const tail = this.upperTail(x);
    return tail * this.upperQuantile(tail / 2);
  }

  gauss(n: number): Outcomes {
    return mapped(jacobiRule(n, 1, 1), (p) => this.quantile(p));
  }
}

class Gamma extends Continuous {
  constructor(
    private readonly shape: number,
    private readonly rate: number,
  ) {
    super();
  }

  density(x: number): number {
    return special.gammaPdf(x, this.shape, this.rate);
  }

  cdf(x: number): number {
    return gammaCdf(x, this.shape, this.rate);
  }

  quantile(p: number): number {
    return gammaQuantile(p, this.shape, this.rate);
  }

  partialMean(x: number): number {
    return (this.shape / this.rate) * gammaCdf(x, this.shape + 1, this.rate);
  }

  upperTail(x: number): number {
    return gammaUpperTail(x, this.shape, this.rate);
  }

  upperQuantile(tail: number): number {
    return gammaUpperQuantile(tail, this.shape, this.rate);
  }

  upperMean(x: number): number {
    return (this.shape / this.rate) * gammaUpperTail(x, this.shape + 1, this.rate);
  }

  gauss(n: number): Outcomes {
    return mapped(laguerreRule(n, this.shape), (x) => x / this.rate);
  }
}

class Beta extends Continuous {
  constructor(
    private readonly a: number,
    private readonly b: number,
  ) {
    super();
  }

  density(x: number): number {
    return special.betaPdf(x, this.a, this.b);
  }

  cdf(x: number): number {
    return special.betaCdf(x, this.a, this.b);
  }

  quantile(p: number): number {
    return special.betaQuantile(p, this.a, this.b);
  }

  partialMean(x: number): number {
    return (this.a / (this.a + this.b)) * special.betaCdf(x, this.a + 1, this.b);
  }

  upperTail(x: number): number {
    return special.betaCdf(1 - x, this.b, this.a);
  }

  upperQuantile(tail: number): number {
    return 1 - special.betaQuantile(tail, this.b, this.a);
  }

  upperMean(x: number): number {
    return (this.a / (this.a + this.b)) * special.betaCdf(1 - x, this.b, this.a + 1);
  }

  gauss(n: number): Outcomes {
    return jacobiRule(n, this.a, this.b);
  }
}

/** A continuous draw times a positive number. */
class Scaled extends Continuous {
  constructor(
    private readonly inner: Continuous,
    private readonly scale: number,
  ) {
    super();
  }

  density(x: number): number {
    return this.inner.density(x / this.scale) / this.scale;
  }

  cdf(x: number): number {
    return this.inner.cdf(x / this.scale);
  }

  quantile(p: number): number {
    return this.scale * this.inner.quantile(p);
  }

  partialMean(x: number): number {
    return this.scale * this.inner.partialMean(x / this.scale);
  }

  upperTail(x: number): number {
    return this.inner.upperTail(x / this.scale);
  }

  upperQuantile(tail: number): number {
    return this.scale * this.inner.upperQuantile(tail);
  }

  upperMean(x: number): number {
    return this.scale * this.inner.upperMean(x / this.scale);
  }

  gauss(n: number): Outcomes {
    return mapped(this.inner.gauss(n), (x) => this.scale * x);
  }
}

const positive = (x: number): boolean => x > 0 && x < Infinity;

/** The checks that every distribution with a centre and a spread shares. */
function withSpread(centre: number, sd: number, make: () => Distribution): Distribution {
  if (!Number.isFinite(centre)) return new Impossible("its mean must be finite");
  if (positive(sd)) return make();
  return near(sd, 0) ? certain(centre) : new Impossible("its spread must be finite and 0 or more");
}

const meanNotPositive = new Impossible("its mean must be positive");

export function normal(mean: number, sd: number): Distribution {
  return withSpread(mean, sd, () => new Normal(mean, sd));
}

export function uniform(min: number, max: number): Distribution {
  if (positive(max - min)) return new Uniform(min, max - min);
  if (Number.isFinite(min) && near(min, max)) return certain(min);
  return new Impossible("its min and max must be finite, and in that order");
}

export function lognormal(meanlog: number, sdlog: number): Distribution {
  return withSpread(Math.exp(meanlog), sdlog, () =>
    meanlog === -Infinity ? certain(0) : new Lognormal(meanlog, sdlog),
  );
}

export function lognormalByMean(mean: number, sd: number): Distribution {
  return withSpread(mean, sd, () => {
    const variance = Math.log1p((sd / mean) ** 2);
    return mean > 0
      ? lognormal(Math.log(mean) - variance / 2, Math.sqrt(variance))
      : meanNotPositive;
  });
}

export function gamma(shape: number, rate: number): Distribution {
  if (shape === 0 && positive(rate)) return certain(0);
  if (positive(shape) && positive(rate)) return new Gamma(shape, rate);
  return new Impossible("its shape and rate must be positive and finite");
}

export function gammaByMean(mean: number, sd: number): Distribution {
  return withSpread(mean, sd, () =>
    mean > 0 ? gamma((mean / sd) ** 2, mean / sd ** 2) : meanNotPositive,
  );
}

export function beta(shape1: number, shape2: number): Distribution {
  if (positive(shape1) && positive(shape2)) return new Beta(shape1, shape2);
  return new Impossible("both its shapes must be positive and finite");
}

/** One cell of a Dirichlet: its share of what the cells before it have `left`, given its weight and the later cells'. */
export function dirichlet(left: number, alpha: number, later: number): Distribution {
  if (!(positive(alpha) && (later === 0 || positive(later))))
    return new Impossible("each alpha must be positive and finite");
  if (later === 0 || !(left > 0)) return certain(Math.max(0, left));
  return new Scaled(new Beta(alpha, later), left);
}

export function betaByMean(mean: number, sd: number): Distribution {
  if (!(mean >= 0 && mean <= 1)) return new Impossible("its mean must lie between 0 and 1");
  return withSpread(mean, sd, () => {
    const weight = (mean * (1 - mean)) / sd ** 2 - 1;
    if (weight > 0) return beta(mean * weight, (1 - mean) * weight);
    return new Impossible("its sd must be below sqrt(mean * (1 - mean))");
  });
}
