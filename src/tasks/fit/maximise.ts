// Maximises a log density within its box. Each step is Newton's on the estimated information,
// corrected by BFGS from the slopes met; a parameter that pushes against an edge is held on it. It
// ends when the step promises a gain in log-likelihood that no one could care about.
import { Matrix, solve } from "ml-matrix";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import type { Slopes, ParameterPoint, Surface } from "./surface.js";

const NO_GAIN = 2e-6;
/** If no step gains anything, the maximum is taken as reached unless more than this was promised. */
const ROUGH_GAIN = 1e-3;
const MOST_STEPS = 300;
/** Far from the maximum, the slopes' own spread says more than the last two slopes do. */
const FAR = 2;
/** An edge where the slope vanishes, as for a spread of 0, would trap a step that jumped right onto it. */
const APPROACH = { share: 0.9, snap: 0.05 };
/** Keeps the step finite along a direction that the data say nothing about. */
const RIDGE = 1e-6;

export interface Maximum extends ParameterPoint, Slopes {
  converged: boolean;
  /** The parameters that are not held on an edge. */
  free: number[];
}

/** The BFGS update of the negative Hessian. It is skipped where the curvature along the step is too small. */
function updated(curvature: Matrix, step: number[], fall: number[]): Matrix {
  const [s, y] = [Matrix.columnVector(step), Matrix.columnVector(fall)];
  const pushed = curvature.mmul(s);
  if (!(s.dot(y) > 1e-3 * s.dot(pushed))) return curvature;
  return Matrix.add(curvature, y.mmul(y.transpose()).div(s.dot(y))).sub(
    pushed.mmul(pushed.transpose()).div(s.dot(pushed)),
  );
}

function newtonStep(
  { box, scales }: Surface,
  values: number[],
  gradient: number[],
  curvature: Matrix,
): { step: number[]; free: number[] } {
  const pushesOut = (k: number, by: number): boolean =>
    (values[k] <= box.low[k] && by <= 0) || (values[k] >= box.high[k] && by >= 0);
  for (let free = values.map((_, k) => k).filter((k) => !pushesOut(k, gradient[k])); ;) {
    const step = values.map(() => 0);
    if (free.length === 0) return { step, free };
    const scaled = new Matrix(
      free.map((i) =>
        free.map((j) => curvature.get(i, j) * scales[i] * scales[j] + (i === j ? RIDGE : 0)),
      ),
    );
    solve(scaled, Matrix.columnVector(free.map((k) => gradient[k] * scales[k])))
      .to1DArray()
      .forEach((move, i) => (step[free[i]] = move * scales[free[i]]));
    if (!free.some((k) => pushesOut(k, step[k]))) return { step, free };
    free = free.filter((k) => !pushesOut(k, step[k]));
  }
}

function stepped(
  { box, scales }: Surface,
  values: number[],
  step: number[],
  share: number,
): number[] {
  return values.map((value, k) => {
    const edge = step[k] < 0 ? box.low[k] : box.high[k];
    const room = Math.abs(edge - value);
    if (share * Math.abs(step[k]) < room) return value + share * step[k];
    return room <= APPROACH.snap * scales[k] ? edge : value + APPROACH.share * (edge - value);
  });
}

export async function maximise(
  surface: Surface,
  start: ParameterPoint,
  monitor: ProgressMonitor,
): Promise<Maximum> {
  surface.scales = start.values.map((value) => 0.01 * (Math.abs(value) || 1));
  let point = start;
  let before: { values: number[]; gradient: number[]; curvature: Matrix } | undefined;
  for (let count = 1; ; count++) {
    const slopes = await surface.slopes(point);
    const { gradient, information } = slopes;
    const { values } = point;
    surface.scales = values.map((value, k) =>
      Math.min(information.get(k, k) ** -0.5, 10 * Math.max(Math.abs(value), 1)),
    );
    const curvature = before
      ? updated(
          before.curvature,
          values.map((value, k) => value - before!.values[k]),
          gradient.map((slope, k) => before!.gradient[k] - slope),
        )
      : information;
    const { step, free } = newtonStep(surface, values, gradient, curvature);
    const promised = step.reduce((sum, move, k) => sum + move * gradient[k], 0) / 2;
    const maximum = (converged: boolean): Maximum => ({ ...point, ...slopes, converged, free });
    if (promised < NO_GAIN * (1 + free.length)) return maximum(true);
    if (count === MOST_STEPS || monitor.expired) return maximum(false);

    let next: ParameterPoint | undefined;
    let share = 1;
    for (; share > 1e-9 && !(next && next.logDensity > point.logDensity); share /= 3)
      next = await surface.at(stepped(surface, values, step, share));
    if (!(next && next.logDensity > point.logDensity)) {
      if (!before) return maximum(promised < ROUGH_GAIN);
      before = undefined;
      continue;
    }
    // Far from the maximum the information is too large, and whole steps are too short.
    for (
      share = share === 1 / 3 ? 2 : 0;
      share > 0 && next.logDensity - point.logDensity > 0.75 * share * promised;
      share *= 2
    ) {
      const further: ParameterPoint | undefined = await surface.at(
        stepped(surface, values, step, share),
      );
      if (!(further && further.logDensity > next.logDensity)) break;
      next = further;
    }
    before = promised < FAR ? { values, gradient, curvature } : undefined;
    point = next;
  }
}
