// The rules that turn a continuous distribution into finitely many outcomes for solving.
import { Continuous, mapped } from "./continuous.js";
import { Discrete } from "./discrete.js";
import type { Distribution, Outcomes } from "./distribution.js";
import type { MemberSet } from "./member-set.js";
import { standardQuantile } from "./scores.js";

class Ruled implements Distribution {
  private computed?: Outcomes;

  constructor(
    readonly inner: Distribution,
    private readonly compute: () => Outcomes,
    readonly kind: "nodes" | "quantiles" | "rounded",
    readonly count: number,
    readonly snap?: (x: number) => number,
  ) {}

  outcomes(): Outcomes {
    return (this.computed ??= this.compute());
  }

  sample(uniform: number): number {
    const drawn = this.inner.sample(uniform);
    return this.snap ? this.snap(drawn) : drawn;
  }

  cdf(x: number): number {
    return this.inner.cdf(x);
  }

  quantile(p: number): number {
    return this.inner.quantile(p);
  }
}

export function nodes(distribution: Distribution, count: number): Distribution {
  if (!(distribution instanceof Continuous)) return distribution;
  return new Ruled(distribution, () => distribution.gauss(count), "nodes", count);
}

const midScores = new Map<number, Outcomes>();

export function quantiles(distribution: Distribution, count: number): Distribution {
  if (!(distribution instanceof Continuous)) return distribution;
  return new Ruled(
    distribution,
    () => {
      let scores = midScores.get(count);
      if (!scores) {
        const values = Array.from({ length: count }, (_, k) => standardQuantile((k + 0.5) / count));
        scores = { values, probabilities: values.map(() => 1 / count) };
        midScores.set(count, scores);
      }
      return mapped(scores, (z) => distribution.fromScore(z));
    },
    "quantiles",
    count,
  );
}

/** `set` is in increasing order. */
export function rounded(distribution: Distribution, set: MemberSet): Distribution {
  const members = set.values;
  const snap = (x: number): number => (Number.isNaN(x) ? NaN : members[set.nearest(x)]);
  const compute = (): Outcomes => {
    if (!(distribution instanceof Continuous)) {
      return { values: [snap(distribution.sample(0.5))], probabilities: [1] };
    }
    const outcomes: Outcomes = { values: [], probabilities: [] };
    // Beyond these scores the distribution function is within rounding error of 0 or 1.
    const [first, last] = [-8, 8].map((z) => set.nearest(distribution.fromScore(z)));
    for (let k = first, below = 0; k <= last; k++) {
      const upTo = k === last ? 1 : distribution.cdf((members[k] + members[k + 1]) / 2);
      if (upTo <= below) continue;
      outcomes.values.push(members[k]);
      outcomes.probabilities.push(upTo - below);
      below = upTo;
    }
    return outcomes;
  };
  return new Ruled(distribution, compute, "rounded", members.length, snap);
}

export function cdf(distribution: Distribution, x: number): number {
  return distribution.cdf(x);
}

export function quantile(distribution: Distribution, p: number): number {
  return distribution.quantile(p);
}

/** The value of the k-th outcome, for a draw that several parts of a model share. */
export function outcomeValue(distribution: Distribution, k: number): number {
  return distribution.outcomes().values[k] ?? NaN;
}

/** Which outcome of a distribution comes up; it pairs with `outcomeValue`. */
export function outcomeIndex(distribution: Distribution): Distribution {
  const { probabilities } = distribution.outcomes();
  return new Discrete(
    probabilities.map((_, k) => k),
    probabilities,
  );
}

/** A prior takes only its rule's values, in simulation too. */
export function discretised(distribution: Distribution): Distribution {
  if (distribution instanceof Discrete) return distribution;
  const { values, probabilities } = distribution.outcomes();
  return new Discrete(values, probabilities);
}

/** Its `nodes` or `quantiles`, as in `nodes 5`; empty if it has none. */
export function ruleOf(distribution: Distribution): string {
  return distribution instanceof Ruled && !distribution.snap
    ? `${distribution.kind} ${distribution.count}`
    : "";
}

/** The continuous distribution under `nodes` or `quantiles`; any other as it is. */
export function withoutRule(distribution: Distribution): Distribution {
  return distribution instanceof Ruled && !distribution.snap ? distribution.inner : distribution;
}
