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
type Rows = ({ combinations: number[]; probabilities: number[] } | undefined)[];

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

  rowsOf(factor: number, parents: number[], x: Point): Rows {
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
  mixed(factor: Filling, number: number, targets: () => Slot[], parents?: number[]): Filling {
    let ofHypotheses: Float64Array | undefined;
    let placing: FactorRow | undefined;
    const placed = (x: Point, hypothesis: number): Rows[number] => {
      this.space.suppose(x, hypothesis);
      (placing ??= new FactorRow(targets(), [])).clear();
      factor(x, placing);
      const { stray, index, weight, count } = placing;
      if (stray) return undefined;
      return {
        combinations: [...index.subarray(0, count)],
        probabilities: [...weight.subarray(0, count)],
      };
    };
    return (x, row) => {
      const weights = (ofHypotheses ??= this.space.ofHypotheses(this.weights));
      const rows = parents && row.put && this.memo?.rowsOf(number, parents, x);
      for (let hypothesis = 0; hypothesis < weights.length; hypothesis++) {
        const weight = weights[hypothesis];
        if (weight === 0) continue;
        const known = rows && (rows[hypothesis] ??= placed(x, hypothesis));
        if (known) {
          const { combinations, probabilities } = known;
          for (let k = 0; k < combinations.length; k++)
            row.put!(combinations[k], weight * probabilities[k]);
        } else {
          this.space.suppose(x, hypothesis);
          factor(x, new Weighted(row, weight));
        }
      }
    };
  }
}
