// How a model's equations weigh what is unseen, under one belief.
import type { BeliefSpace, Weights } from "./belief-space.js";
import type { BeliefReader, Filling, Formula, Point } from "./definition.js";
import { PointCache } from "./point-cache.js";

interface Outcome {
  probability: number;
  value: number | number[];
}

/**
 * What each case of the unseen gives at the points met so far. No belief changes that, so whoever
 * meets the same points under many beliefs shares one among them.
 */
export class Memo {
  private readonly means = new Map<Formula, PointCache<number[]>>();
  private readonly rows: PointCache<Outcome[][]>[] = [];

  /** By case, with gaps for those not yet worked out. */
  valuesOf(formula: Formula, reads: number[], x: Point): number[] {
    let cache = this.means.get(formula);
    if (!cache) this.means.set(formula, (cache = new PointCache(reads)));
    return cache.get(x, () => []);
  }

  /** By hypothesis, with gaps likewise. */
  outcomesOf(factor: number, parents: number[], x: Point): Outcome[][] {
    return (this.rows[factor] ??= new PointCache(parents)).get(x, () => []);
  }
}

/** Takes the unknowns and hidden states to be those of the point. */
export const SUPPOSING: BeliefReader = { mean: (x, formula) => formula(x) };

export class Expectations implements BeliefReader {
  /** Without `given` weights it goes by the prior, which is listed only if it is needed. */
  constructor(
    private readonly space: BeliefSpace,
    private readonly given?: Weights,
    private readonly memo?: Memo,
  ) {}

  get weights(): Weights {
    return this.given ?? this.space.prior;
  }

  mean(x: Point, formula: Formula, reads?: number[]): number {
    const { weights, memo } = this;
    const known = reads && memo ? memo.valuesOf(formula, reads, x) : [];
    let supposed: Point | undefined;
    let mean = 0;
    for (let unseen = 0; unseen < weights.length; unseen++) {
      if (weights[unseen] === 0) continue;
      if (known[unseen] === undefined) {
        this.space.assign((supposed ??= x.slice()), unseen);
        known[unseen] = formula(supposed);
      }
      mean += weights[unseen] * known[unseen];
    }
    return mean;
  }

  /** A factor with the unknowns drawn afresh by the weights. One that reads no belief has `parents`. */
  mixed(factor: Filling, number: number, parents?: number[]): Filling {
    let ofHypotheses: Float64Array | undefined;
    return (x, row) => {
      const known = parents && this.memo?.outcomesOf(number, parents, x);
      (ofHypotheses ??= this.space.ofHypotheses(this.weights)).forEach((weight, hypothesis) => {
        if (weight === 0) return;
        const pass = (probability: number, value: Outcome["value"]): void =>
          typeof value === "number"
            ? row.add(weight * probability, value)
            : row.addAll(weight * probability, value);
        this.space.suppose(x, hypothesis);
        if (!known) return factor(x, { add: pass, addAll: pass });
        if (!known[hypothesis]) {
          const outcomes: Outcome[] = (known[hypothesis] = []);
          const keep = (probability: number, value: Outcome["value"]): void =>
            void outcomes.push({ probability, value });
          factor(x, { add: keep, addAll: keep });
        }
        for (const { probability, value } of known[hypothesis]) pass(probability, value);
      });
    };
  }
}
