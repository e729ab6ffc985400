// A sum of log terms over a box of parameters, with its derivatives by finite differences.
import { Matrix } from "ml-matrix";
import type { Watch } from "../../runtime/context/watch.js";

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

export class Surface {
  /** About one standard error of each parameter, refined as the search goes. */
  scales: number[] = [];

  constructor(
    readonly box: Box,
    private readonly termsAt: (values: number[]) => Float64Array | undefined,
    private readonly counts: number[],
    private readonly watch: Watch,
    private readonly logPrior: (values: number[]) => number = () => 0,
  ) {}

  async at(values: number[], progress = "Fitting"): Promise<ParameterPoint | undefined> {
    await this.watch.stopped({ task: progress });
    const { low, high } = this.box;
    const prior = values.every((value, k) => value >= low[k] && value <= high[k])
      ? this.logPrior(values)
      : NaN;
    const terms = Number.isFinite(prior) ? this.termsAt(values) : undefined;
    return (
      terms && {
        values,
        terms,
        logDensity: terms.reduce((sum, term, k) => sum + this.counts[k] * term, prior),
      }
    );
  }

  private moved(
    { values }: ParameterPoint,
    ...moves: [parameter: number, by: number][]
  ): Promise<ParameterPoint | undefined> {
    return this.at(
      values.map((value, k) =>
        moves.reduce((sum, [own, by]) => (own === k ? sum + by : sum), value),
      ),
    );
  }

  /** The slope, and the sum of each term's slope times itself, which estimates the information (Berndt et al. 1974). The prior adds its curvature. */
  async slopes(point: ParameterPoint): Promise<Slopes> {
    const steps: number[] = [];
    const gradient: number[] = [];
    const scores: Float64Array[] = [];
    for (const [k, scale] of this.scales.entries()) {
      let step = STEP.slope * scale;
      let near = await this.moved(point, [k, step]);
      if (!near) {
        step = -step;
        near = (await this.moved(point, [k, step])) ?? point;
      }
      steps.push(step);
      gradient.push((near.logDensity - point.logDensity) / step);
      scores.push(near.terms.map((term, j) => (term - point.terms[j]) / step));
    }
    const information = new Matrix(
      scores.map((a) =>
        scores.map((b) => a.reduce((sum, score, j) => sum + this.counts[j] * score * b[j], 0)),
      ),
    );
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
      const bend = async (...which: number[]): Promise<number> => {
        let fall = 2 * centre.logDensity;
        for (const sign of [1, -1])
          fall -=
            (
              await this.moved(
                centre,
                ...which.map((i): [number, number] => [free[i], sign * steps[i]]),
              )
            )?.logDensity ?? NaN;
        return fall;
      };
      const result = new Matrix(free.length, free.length);
      const alone: number[] = [];
      for (let i = 0; i < free.length; i++) {
        alone[i] = await bend(i);
        result.set(i, i, alone[i] / steps[i] ** 2);
        for (let j = 0; j < i; j++) {
          const mixed = ((await bend(i, j)) - alone[i] - alone[j]) / (2 * steps[i] * steps[j]);
          result.set(i, j, mixed).set(j, i, mixed);
        }
      }
      if (result.to1DArray().every(Number.isFinite)) return result;
    }
    return undefined;
  }
}
