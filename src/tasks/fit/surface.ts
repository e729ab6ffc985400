// A sum of log terms over a box of parameters, with its derivatives by finite differences.
import { Matrix } from "ml-matrix";
import { dot } from "../../base/math/vector.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { ROUND, type Terms } from "./likelihood.js";

/** Differences are taken over these shares of a parameter's standard error. */
const STEP = { slope: 1e-3, curvature: 0.1 };

export interface Box {
  low: number[];
  high: number[];
}

/** A point of the parameters, with its log terms and their sum. That is the log-likelihood, plus any log prior. */
export interface ParameterPoint {
  values: number[];
  terms: Float64Array;
  logDensity: number;
}

export interface Slopes {
  gradient: number[];
  information: Matrix;
  /** The differences that they were taken over. */
  steps: number[];
}

type Move = [parameter: number, by: number];

export class Surface {
  /** About one standard error of each parameter, refined as the search goes. */
  scales: number[] = [];

  constructor(
    readonly box: Box,
    private readonly likelihood: Terms,
    private readonly monitor: ProgressMonitor,
    private readonly logPrior: (values: number[]) => number = () => 0,
  ) {}

  /** They are worked out side by side. Undefined for values that make no sense. */
  async atEach(all: number[][], progress = "Fitting"): Promise<(ParameterPoint | undefined)[]> {
    await this.monitor.stopped({ task: progress });
    const { low, high } = this.box;
    const { counts } = this.likelihood;
    const priors = all.map((values) =>
      values.every((value, k) => value >= low[k] && value <= high[k]) ? this.logPrior(values) : NaN,
    );
    const found = await this.likelihood.termsAt(all.filter((_, k) => Number.isFinite(priors[k])));
    return all.map((values, k) => {
      const terms = Number.isFinite(priors[k]) ? found.shift() : undefined;
      if (!terms) return undefined;
      let logDensity = priors[k];
      for (let j = 0; j < terms.length; j++) logDensity += counts[j] * terms[j];
      return { values, terms, logDensity };
    });
  }

  async at(values: number[]): Promise<ParameterPoint | undefined> {
    return (await this.atEach([values]))[0];
  }

  private moved(
    { values }: ParameterPoint,
    all: Move[][],
  ): Promise<(ParameterPoint | undefined)[]> {
    const after = (moves: Move[]): number[] =>
      values.map((value, k) =>
        moves.reduce((sum, [own, by]) => (own === k ? sum + by : sum), value),
      );
    return this.atEach(all.map(after));
  }

  /** The slope, and the sum of each term's slope times itself, which estimates the information (Berndt et al. 1974). The prior adds its curvature. */
  async slopes(point: ParameterPoint): Promise<Slopes> {
    const { counts } = this.likelihood;
    const steps: number[] = [];
    const gradient: number[] = [];
    const scores: Float64Array[] = [];
    const above = await this.moved(
      point,
      this.scales.map((scale, k) => [[k, STEP.slope * scale]]),
    );
    for (const [k, scale] of this.scales.entries()) {
      let step = STEP.slope * scale;
      let near = above[k];
      if (!near) {
        step = -step;
        near = (await this.moved(point, [[[k, step]]]))[0] ?? point;
      }
      steps.push(step);
      gradient.push((near.logDensity - point.logDensity) / step);
      const score = new Float64Array(counts.length);
      for (let j = 0; j < score.length; j++)
        score[j] = (Math.sqrt(counts[j]) * (near.terms[j] - point.terms[j])) / step;
      scores.push(score);
    }
    const information = new Matrix(scores.length, scores.length);
    scores.forEach((own, i) => {
      for (let j = 0; j <= i; j++)
        information.set(i, j, dot(own, scores[j])).set(j, i, information.get(i, j));
    });
    steps.forEach((step, k) => {
      const [below, here, above] = [-step, 0, step].map((by) =>
        this.logPrior(point.values.with(k, point.values[k] + by)),
      );
      const bend = (2 * here - below - above) / step ** 2;
      if (bend > 0 && bend < Infinity) information.set(k, k, information.get(k, k) + bend);
    });
    return { gradient, information, steps };
  }

  /** Minus the second derivatives in the `free` parameters. Beside an edge they are taken just inside it. */
  async curvature(maximum: ParameterPoint, free: number[]): Promise<Matrix | undefined> {
    const { low, high } = this.box;
    for (let share = STEP.curvature; share > STEP.slope; share /= 5) {
      const steps = free.map((k) => Math.min(share * this.scales[k], (high[k] - low[k]) / 4));
      const inside = maximum.values.map((value, k) =>
        free.includes(k)
          ? Math.min(
              Math.max(value, low[k] + 1.01 * steps[free.indexOf(k)]),
              high[k] - 1.01 * steps[free.indexOf(k)],
            )
          : value,
      );
      const centre = inside.every((value, k) => value === maximum.values[k])
        ? maximum
        : await this.at(inside);
      if (!centre) continue;
      // Each parameter with those before it that share a term, and last by itself; first up and then down.
      const sets = free.flatMap((_, i) => {
        const partners = [...Array(i).keys()].filter(
          (j) => this.likelihood.areCoupled?.(free[i], free[j]) ?? true,
        );
        return [1, -1].flatMap((sign) =>
          [...partners.map((j) => [i, j]), [i]].map((set) => ({ set, sign })),
        );
      });
      const bends = new Matrix(free.length, free.length);
      for (let first = 0; first < sets.length; first += ROUND) {
        const some = sets.slice(first, first + ROUND);
        const points = await this.moved(
          centre,
          some.map(({ set, sign }) => set.map((k): Move => [free[k], sign * steps[k]])),
        );
        some.forEach(({ set: [i, j = i] }, k) =>
          bends.set(i, j, bends.get(i, j) + centre.logDensity - (points[k]?.logDensity ?? NaN)),
        );
      }
      const result = new Matrix(free.length, free.length);
      for (const {
        set: [i, j = i],
      } of sets) {
        const own =
          i === j ? bends.get(i, i) : (bends.get(i, j) - bends.get(i, i) - bends.get(j, j)) / 2;
        result.set(i, j, own / (steps[i] * steps[j])).set(j, i, own / (steps[i] * steps[j]));
      }
      if (result.to1DArray().every(Number.isFinite)) return result;
    }
    return undefined;
  }
}
