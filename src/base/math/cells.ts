// Gauss-Legendre points in cells of a draw's normal score, refined against the integrands. The
// polynomial through a cell's points is carried to its two edges, and what it misses the integrand
// by there, times the cell's probability, measures the error. A cell is halved until that is a small
// share of the integrand's mean deviation.
import type { Continuous } from "./continuous.js";
import { type Integrand, type Outcomes, undefinedDraw } from "./distribution.js";
import { jacobiRule } from "./gauss.js";
import { beyond } from "./scores.js";

/** What one cell may miss by. A step in it costs from a twentieth to a third of its miss. */
const CELL_TOLERANCE = 2e-4;
/** What the cells that cannot be resolved may hold between them. */
const UNRESOLVED_TOLERANCE = 1e-3;
/** Deviations below this share of an integrand's size are taken for rounding error. */
const NOISE = 1e-8;
/** The integrand may jump on an edge, so that is tried this far inside: in scores, or as a share of the width. */
const INSET = 1e-7;
const INSET_SHARE = 1e-3;
/** Beyond this score the density falls too steeply for two points. */
const STEEP = 6.5;
/** Widths in scores: below the first two points may do, and below the second a cell is not halved. */
const NARROW = 0.3;
const NARROWEST = 1e-9;
/** Between two cuts this close lies only the error in finding them. */
const SLIVER = 1e-13;
const MOST_CELLS = 20_000;

interface Rule extends Outcomes {
  /** The weights that carry the points' heights to the left edge, or reversed to the right one. */
  toEdge: number[];
}

interface Cell {
  left: number;
  right: number;
  /** The probability beyond each edge, on its own side of the median. */
  beyondLeft: number;
  beyondRight: number;
  rule: Rule;
  mass: number;
  values: number[];
  probabilities: number[];
}

/** An integrand's mean, and the mean distance from it. */
interface Spread {
  mean: number;
  deviation: number;
}

let rules: { narrow: Rule; wide: Rule } | undefined;

function legendreRule(n: number): Rule {
  const { values, probabilities } = jacobiRule(n, 1, 1);
  const toEdge = values.map((own) =>
    values.reduce((weight, x) => (x === own ? weight : (weight * x) / (x - own)), 1),
  );
  return { values, probabilities, toEdge };
}

/** No cell may straddle the median. */
class Cells {
  private readonly rules = (rules ??= { narrow: legendreRule(2), wide: legendreRule(4) });
  private cells: Cell[] = [];
  /** The heights of the integrand in hand, at the points of the cell in hand. */
  private readonly heights = [0, 0, 0, 0];

  constructor(
    private readonly distribution: Continuous,
    scores: number[],
  ) {
    let beyondLeft = beyond(scores[0]);
    let left = scores[0];
    for (const right of scores) {
      if (right - left < SLIVER) continue;
      const beyondRight = beyond(right);
      const isNarrow = right - left < NARROW && Math.abs(left) < STEEP;
      const rule = isNarrow ? this.rules.narrow : this.rules.wide;
      this.cells.push(this.cell(left, right, beyondLeft, beyondRight, rule));
      left = right;
      beyondLeft = beyondRight;
    }
  }

  outcomes(): Outcomes {
    const outcomes: Outcomes = { values: [], probabilities: [] };
    let total = 0;
    for (const { mass } of this.cells) total += mass;
    for (const { values, probabilities } of this.cells)
      for (let k = 0; k < values.length; k++) {
        if (!(probabilities[k] > 0)) continue;
        outcomes.values.push(values[k]);
        outcomes.probabilities.push(probabilities[k] / total);
      }
    return outcomes;
  }

  /** Says whether it succeeded. Where the integrand is undefined, the model has a fault of its own. */
  resolve(integrand: Integrand): boolean {
    const known = this.heightsOf(integrand);
    const spread = this.spreadOf(known);
    const most = this.cells.length + MOST_CELLS;
    const { heights } = this;
    const kept: Cell[] = [];
    const waiting: Cell[] = [];
    let unresolved = 0;
    let position = 0;
    for (const first of this.cells) {
      for (let k = 0; k < first.values.length; k++) heights[k] = known[position++];
      for (let cell: Cell | undefined = first; cell; cell = waiting.pop()) {
        if (cell !== first)
          for (let k = 0; k < cell.values.length; k++) heights[k] = integrand(cell.values[k]);
        if (!(this.missOf(cell, integrand) > CELL_TOLERANCE * spread.deviation)) kept.push(cell);
        else if (cell.right - cell.left > NARROWEST && kept.length < most) {
          // A peak that the first points missed must count, or nothing would be fine enough.
          spread.deviation = Math.max(spread.deviation, this.weightOf(cell, spread.mean));
          waiting.push(...this.finer(cell));
        } else {
          unresolved += this.weightOf(cell, spread.mean);
          kept.push(cell);
        }
      }
    }
    this.cells = kept;
    if (unresolved === 0) return true;
    const { deviation } = this.spreadOf(this.heightsOf(integrand));
    return !(unresolved > UNRESOLVED_TOLERANCE * deviation);
  }

  private cell(
    left: number,
    right: number,
    beyondLeft: number,
    beyondRight: number,
    rule: Rule,
  ): Cell {
    const mass = Math.abs(beyondRight - beyondLeft);
    const values = rule.values.slice();
    const probabilities = rule.probabilities.slice();
    let sum = 0;
    for (let k = 0; k < values.length; k++) {
      const z = left + values[k] * (right - left);
      values[k] = this.distribution.fromScore(z);
      sum += probabilities[k] *= Math.exp((-z * z) / 2);
    }
    for (let k = 0; k < values.length; k++) probabilities[k] *= mass / sum;
    return { left, right, beyondLeft, beyondRight, rule, mass, values, probabilities };
  }

  /** What takes the place of a cell, from right to left. */
  private finer({ left, right, beyondLeft, beyondRight, rule }: Cell): Cell[] {
    const { wide } = this.rules;
    if (rule !== wide) return [this.cell(left, right, beyondLeft, beyondRight, wide)];
    const middle = (left + right) / 2;
    const beyondMiddle = beyond(middle);
    return [
      this.cell(middle, right, beyondMiddle, beyondRight, wide),
      this.cell(left, middle, beyondLeft, beyondMiddle, wide),
    ];
  }

  private heightsOf(integrand: Integrand): number[] {
    const heights: number[] = [];
    for (const { values } of this.cells) for (const value of values) heights.push(integrand(value));
    return heights;
  }

  private spreadOf(heights: number[]): Spread {
    let mean = 0;
    let position = 0;
    for (const { probabilities } of this.cells)
      for (const p of probabilities) mean += p * heights[position++];
    let deviation = NOISE * Math.abs(mean);
    position = 0;
    for (const { probabilities } of this.cells)
      for (const p of probabilities) deviation += p * Math.abs(heights[position++] - mean);
    return { mean, deviation };
  }

  private weightOf({ probabilities }: Cell, mean: number): number {
    let weight = 0;
    for (let k = 0; k < probabilities.length; k++)
      weight += probabilities[k] * Math.abs(this.heights[k] - mean);
    return weight;
  }

  private missOf({ left, right, rule, mass }: Cell, integrand: Integrand): number {
    const { distribution, heights } = this;
    const { toEdge } = rule;
    const inset = Math.min(INSET, INSET_SHARE * (right - left));
    let atLeft = integrand(distribution.fromScore(left + inset));
    let atRight = integrand(distribution.fromScore(right - inset));
    for (let k = 0; k < toEdge.length; k++) {
      atLeft -= toEdge[k] * heights[k];
      atRight -= toEdge[toEdge.length - 1 - k] * heights[k];
    }
    return (mass * (Math.abs(atLeft) + Math.abs(atRight))) / 2;
  }
}

/**
 * `scores` are the cells' edges in increasing order, with 0 among them. An integrand that cannot be
 * resolved, as at a pole, makes the draw undefined rather than its mean wrong.
 */
export function atGaussPoints(
  distribution: Continuous,
  scores: number[],
  integrands: Integrand[],
): Outcomes {
  const cells = new Cells(distribution, scores);
  return integrands.every((integrand) => cells.resolve(integrand))
    ? cells.outcomes()
    : undefinedDraw();
}
