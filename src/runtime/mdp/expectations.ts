// How a model's equations weigh what is unseen, under one belief.
import type { BeliefSpace, Weights } from "./belief-space.js";
import type { BeliefReader, Filling, Formula, Point, Sink } from "./definition.js";
import { PointCache } from "./point-cache.js";

/** Keeps a factor's outcomes, to give them to rows later with any weight. */
class Recording implements Sink {
  private readonly probabilities: number[] = [];
  private readonly values: number[] = [];
  private readonly tuples: number[][] = [];

  add(probability: number, value: number): void {
    this.probabilities.push(probability);
    this.values.push(value);
  }

  addAll(probability: number, values: number[]): void {
    this.probabilities.push(probability);
    this.tuples.push(values);
  }

  /** A factor gives all its outcomes in one of the two forms. */
  replay(row: Sink, weight: number): void {
    const { probabilities, values, tuples } = this;
    for (let k = 0; k < values.length; k++) row.add(weight * probabilities[k], values[k]);
    for (let k = 0; k < tuples.length; k++) row.addAll(weight * probabilities[k], tuples[k]);
  }
}

/** Passes outcomes on, with their probabilities multiplied by a weight. */
class Weighted implements Sink {
  constructor(
    private readonly row: Sink,
    private readonly weight: number,
  ) {}

  add(probability: number, value: number): void {
    this.row.add(this.weight * probability, value);
  }

  addAll(probability: number, values: number[]): void {
    this.row.addAll(this.weight * probability, values);
  }
}

/**
 * What each case of the unseen gives at the points met so far. No belief changes that, so whoever
 * meets the same points under many beliefs shares one among them.
 */
export class Memo {
  private readonly means = new Map<Formula, PointCache<number[]>>();
  private readonly rows: PointCache<Recording[]>[] = [];

  /** By case, with gaps for those not yet worked out. */
  valuesOf(formula: Formula, reads: number[], x: Point): number[] {
    let cache = this.means.get(formula);
    if (!cache) this.means.set(formula, (cache = new PointCache(reads)));
    return cache.get(x, () => []);
  }

  /** By hypothesis, with gaps likewise. */
  outcomesOf(factor: number, parents: number[], x: Point): Recording[] {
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
      ofHypotheses ??= this.space.ofHypotheses(this.weights);
      for (let hypothesis = 0; hypothesis < ofHypotheses.length; hypothesis++) {
        const weight = ofHypotheses[hypothesis];
        if (weight === 0) continue;
        if (!known?.[hypothesis]) {
          const recording = known && new Recording();
          this.space.suppose(x, hypothesis);
          factor(x, recording ?? new Weighted(row, weight));
          if (known) known[hypothesis] = recording!;
        }
        known?.[hypothesis].replay(row, weight);
      }
    };
  }
}
