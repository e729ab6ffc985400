// How a model's equations weigh what is unseen, under one belief.
import type { BeliefSpace, Weights } from "./belief-space.js";
import type { BeliefReader, Filling, Formula, Point, Sink } from "./definition.js";
import { PointCache } from "./point-cache.js";
import type { Slot } from "./program.js";
import { FactorRow } from "./row.js";

/**
 * A factor's row at one point, under each hypothesis that has been asked for. Its outcomes are on
 * the targets' members already, so mixing them is all that a new belief needs.
 */
class Rows {
  readonly isKnown: boolean[] = [];
  /** The combinations of the targets that any hypothesis leads to, and by those and hypothesis the probability. */
  private readonly combinations: number[] = [];
  private readonly probabilities: number[] = [];

  constructor(private readonly hypotheses: number) {}

  record(hypothesis: number, { count, index, weight }: FactorRow): void {
    const { combinations, probabilities, hypotheses } = this;
    const places = new Map(combinations.map((combination, place) => [combination, place]));
    for (let k = 0; k < count; k++) {
      const place = places.get(index[k]) ?? combinations.push(index[k]) - 1;
      while (probabilities.length < combinations.length * hypotheses) probabilities.push(0);
      probabilities[place * hypotheses + hypothesis] = weight[k];
    }
    this.isKnown[hypothesis] = true;
  }

  mix(weights: Float64Array, row: Sink): void {
    const { combinations, probabilities, hypotheses } = this;
    for (let place = 0, at = 0; place < combinations.length; place++) {
      let sum = 0;
      for (let k = 0; k < hypotheses; k++) sum += weights[k] * probabilities[at++];
      if (sum > 0) row.put!(combinations[place], sum);
    }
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
  private readonly rows: PointCache<Rows>[] = [];

  /** By case, with gaps for those not yet worked out. */
  valuesOf(formula: Formula, reads: number[], x: Point): number[] {
    let cache = this.means.get(formula);
    if (!cache) this.means.set(formula, (cache = new PointCache(reads)));
    return cache.get(x, () => []);
  }

  rowsOf(factor: number, parents: number[], x: Point, hypotheses: number): Rows {
    return (this.rows[factor] ??= new PointCache(parents)).get(x, () => new Rows(hypotheses));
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
  mixed(factor: Filling, number: number, targets: () => Slot[], parents?: number[]): Filling {
    let ofHypotheses: Float64Array | undefined;
    let placing: FactorRow | undefined;
    return (x, row) => {
      const weights = (ofHypotheses ??= this.space.ofHypotheses(this.weights));
      const rows = parents && row.put && this.memo?.rowsOf(number, parents, x, weights.length);
      for (let hypothesis = 0; hypothesis < weights.length; hypothesis++) {
        if (weights[hypothesis] === 0 || rows?.isKnown[hypothesis]) continue;
        this.space.suppose(x, hypothesis);
        if (rows) {
          (placing ??= new FactorRow(targets(), [])).clear();
          factor(x, placing);
          if (!placing.stray) {
            rows.record(hypothesis, placing);
            continue;
          }
        }
        factor(x, new Weighted(row, weights[hypothesis]));
      }
      rows?.mix(weights, row);
    };
  }
}
