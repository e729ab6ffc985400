// How a model's equations weigh what is unseen, under one belief.
import type { BeliefSpace, Weights } from "./belief-space.js";
import type { BeliefReader, Filling, Formula, Point, Sink } from "./definition.js";
import { HypothesisRows } from "./hypothesis-rows.js";
import { PointCache } from "./point-cache.js";
import type { Slot } from "./program.js";
import { FactorRow } from "./row.js";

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
  /** By factor. */
  readonly rows: HypothesisRows[] = [];

  /** By case, with gaps for those not yet worked out. */
  valuesOf(formula: Formula, reads: number[], x: Point): number[] {
    let cache = this.means.get(formula);
    if (!cache) this.means.set(formula, (cache = new PointCache(reads)));
    return cache.get(x, () => []);
  }
}

/** Points that are free to use again, since a new one costs as much as a short formula. */
const spare: Point[] = [];

function copyOf(x: Point): Point {
  const copy = spare.pop();
  if (copy?.length !== x.length) return x.slice();
  for (let slot = 0; slot < x.length; slot++) copy[slot] = x[slot];
  return copy;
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
    const known = reads && memo?.valuesOf(formula, reads, x);
    let supposed: Point | undefined;
    let mean = 0;
    for (let unseen = 0; unseen < weights.length; unseen++) {
      if (weights[unseen] === 0) continue;
      let value = known?.[unseen];
      if (value === undefined) {
        this.space.assign((supposed ??= copyOf(x)), unseen);
        value = formula(supposed);
        if (known) known[unseen] = value;
      }
      mean += weights[unseen] * value;
    }
    if (supposed) spare.push(supposed);
    return mean;
  }

  private rowsOf(factor: Filling, targets: Slot[], parents: number[]): HypothesisRows {
    const { space } = this;
    const row = new FactorRow(targets, []);
    return new HypothesisRows(
      parents,
      new FactorRow(targets, []),
      space.cases.hypotheses.length,
      (x, hypothesis) => {
        space.suppose(x, hypothesis);
        row.clear();
        factor(x, row);
        return row.stray ? undefined : row;
      },
    );
  }

  /** A factor with the unknowns drawn afresh by the weights. One that reads no belief has `parents`. */
  mixed(factor: Filling, number: number, targets: () => Slot[], parents?: number[]): Filling {
    const { memo, space } = this;
    let ofHypotheses: Float64Array | undefined;
    return (x, row) => {
      const weights = (ofHypotheses ??= space.ofHypotheses(this.weights));
      if (parents && memo && row.put) {
        const rows = (memo.rows[number] ??= this.rowsOf(factor, targets(), parents));
        if (rows.mix(x, weights, row)) return;
      }
      for (let hypothesis = 0; hypothesis < weights.length; hypothesis++) {
        if (weights[hypothesis] === 0) continue;
        space.suppose(x, hypothesis);
        factor(x, new Weighted(row, weights[hypothesis]));
      }
    };
  }
}
