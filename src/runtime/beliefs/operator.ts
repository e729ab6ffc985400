// One recorded step as a linear map of a filter's weights. Its rows are computed when first needed.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { normalised } from "../mdp/situation.js";
import { SPARSE } from "./dense-rows.js";
import type { Filter, RecordedTransition } from "./filter.js";
import { addFour, addSpread, IMPOSSIBLE, type RowAt, type Spread } from "./rows.js";

const MOST_CARRIED = 5e6;
/** Negative shares of a cubic split can leave this much of nothing. */
export const NEGLIGIBLE = 1e-200;
/** The most of a likelihood that negative weights may cancel, so that an outlier stays possible. */
const MOST_CANCELLED = 0.5;

export class Operator {
  /** Of the passage, under the weights that it was last given. */
  likelihood = NaN;
  /** Its rows, by source. They are kept in parts, since so many small objects would be slow to collect. */
  private readonly spreads: (Spread | undefined)[];
  /** NaN until a row is filled. */
  private readonly scales: number[];
  private readonly sums: number[];
  private readonly hits: number[];
  private readonly shifts: number[];
  /** Where they are written out in full, until another is filled. */
  private table?: number;
  private readonly rowAt: RowAt;
  private readonly x: Point;
  private readonly readsBelief: boolean;
  /** The states that are unknown before it, and how many combinations are carried before and after. */
  private readonly unknown: number[];
  private readonly before: number;
  private readonly size: number;

  constructor(
    private readonly filter: Filter,
    private readonly transition: RecordedTransition,
    /** Weights up to this size are left out. */
    private readonly negligible = NEGLIGIBLE,
  ) {
    const { program } = filter;
    const after = filter.unknownIn(transition.seen);
    this.unknown = filter.unknownIn(transition.from);
    this.before = program.combinations(this.unknown);
    this.size = program.combinations(after);
    if (this.size * program.beliefs.cases.hypotheses.length > MOST_CARRIED) {
      fail(
        "too-large",
        `Too much is unrecorded at once: ${listed(after.map((slot) => quoted(program.slots[slot].name)))} have too many combinations to follow.`,
      );
    }
    const sources = this.before * program.beliefs.cases.hypotheses.length;
    this.spreads = new Array<Spread | undefined>(sources).fill(undefined);
    this.scales = new Array<number>(sources).fill(NaN);
    this.sums = new Array<number>(sources).fill(NaN);
    this.hits = new Array<number>(sources).fill(0);
    this.shifts = new Array<number>(sources).fill(0);
    this.x = program.point();
    const isUndecided = program.actions.some((slot) => Number.isNaN(transition.from[slot]));
    const { beliefs } = program.plan;
    this.readsBelief = Boolean(
      beliefs?.inMoves ||
      (beliefs?.inProblem && (program.equations.stops.length > 0 || isUndecided)),
    );
    this.rowAt = filter.rowsFor(transition);
  }

  /** For when the passage's values have changed, though not its stage or which of them are known. */
  forget(): void {
    this.filter.changes++;
    this.scales.fill(NaN);
  }

  /** The belief that some weights over the sources come to. */
  private beliefOf(weights: Float64Array): Weights {
    const { program } = this.filter;
    const { hidden, hiddenCount } = program.beliefs.cases;
    const belief = new Float64Array(program.beliefs.size);
    const x = program.point();
    weights.forEach((weight, source) => {
      program.assign(x, this.unknown, source % this.before);
      const hypothesis = Math.floor(source / this.before);
      belief[hypothesis * hiddenCount + program.combinationAt(x, hidden)] += weight;
    });
    return normalised(belief);
  }

  get sources(): number {
    return this.scales.length;
  }

  /** The point that a source stands for, which lasts until the next call. */
  caseAt(source: number): Point {
    const { program } = this.filter;
    const { x } = this;
    x.set(this.transition.from);
    program.beliefs.suppose(x, Math.floor(source / this.before));
    program.assign(x, this.unknown, source % this.before);
    return x;
  }

  private fillRow(source: number, believing: Program): void {
    const x = this.caseAt(source);
    // A process that had stopped would have left no further record.
    const row = believing.stopAt(x) >= 0 ? IMPOSSIBLE : this.rowAt(x, believing);
    this.spreads[source] = row.spread;
    this.scales[source] = row.scale;
    this.sums[source] = row.spread.sum;
    this.hits[source] = row.scale === 0 ? 0 : row.hits;
    this.shifts[source] = row.shift;
    this.table = undefined;
  }

  /** Each source's weight times its row's scale. Only the rows with the most hits count. */
  private factors(weights: Float64Array): Float64Array {
    const { scales, sums, hits, filter, negligible } = this;
    const { program } = filter;
    if (program.plan.beliefs?.inMoves) scales.fill(NaN);
    let believing = this.readsBelief ? undefined : program;
    const { length } = weights;
    const factors = filter.scratch(length);
    let mostHits = 0;
    let added = 0;
    let cancelled = 0;
    for (let source = 0; source < length; source++) {
      const weight = weights[source];
      let factor = 0;
      if (Math.abs(weight) > negligible) {
        if (Number.isNaN(scales[source]))
          this.fillRow(source, (believing ??= program.at(this.beliefOf(weights))));
        if (hits[source] > mostHits && weight > 0) {
          mostHits = hits[source];
          factors.fill(0, 0, source);
          added = cancelled = 0;
        }
        if (hits[source] === mostHits) factor = weight * scales[source];
        // A cubic split leaves some weights negative. Without them the rest would add up to more than 1.
        if (factor < 0) cancelled -= factor * sums[source];
        else added += factor * sums[source];
      }
      factors[source] = factor;
    }
    const share = (MOST_CANCELLED * added) / cancelled;
    if (share < 1) {
      for (let source = 0; source < length; source++)
        if (factors[source] < 0) factors[source] *= share;
      cancelled *= share;
    }
    this.likelihood = added - cancelled;
    return factors;
  }

  /** The weights after the passage, which add up to 1, or are all 0 if it is impossible. */
  apply(weights: Float64Array, spare?: Float64Array): Float64Array {
    const { spreads, shifts, before, size } = this;
    const length = (weights.length / before) * size;
    const after = spare?.length === length ? spare : new Float64Array(length);
    const factors = this.factors(weights);
    const { likelihood } = this;
    if (!(likelihood > 0)) return after.fill(0);
    const { dense } = this.filter.options;
    const table = (this.table ??= dense?.tableOf(spreads, this.scales, shifts, size) ?? SPARSE);
    if (table !== SPARSE) {
      for (let source = 0, first = 0; first < length; source += before, first += size)
        dense!.add(table, source, before, likelihood, after, first, size);
      return after;
    }
    after.fill(0);
    for (let source = 0; source < weights.length; source++) {
      if (factors[source] === 0) continue;
      const first = (Math.floor(source / before) * size + shifts[source]) | 0;
      const areAlike =
        (source % before) + 3 < before &&
        shifts[source + 1] === shifts[source] &&
        shifts[source + 2] === shifts[source] &&
        shifts[source + 3] === shifts[source];
      if (areAlike && addFour(after, first, spreads, factors, source)) source += 3;
      else addSpread(after, first, spreads[source]!, factors[source]);
    }
    for (let k = 0; k < length; k++) after[k] /= likelihood;
    return after;
  }

  /** Finds its `likelihood` alone. */
  weigh(weights: Float64Array): void {
    this.factors(weights);
  }
}
