// Maximum likelihood, with standard errors from the curvature at the maximum.
import { EigenvalueDecomposition, Matrix } from "ml-matrix";
import { type Diagnostic, fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted, suggestion } from "../../base/diagnostics/wording.js";
import type { Model } from "../../compiler/model/model.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { splitName } from "../../base/values/domain.js";
import { applySetting, nameOfElement } from "../../base/values/parameter.js";
import { maximise, type Maximum } from "./maximise.js";
import type { Likelihood, Terms } from "./likelihood.js";
import { type Box, type ParameterPoint, Surface } from "./surface.js";

/** A direction with less curvature than this, in squared standard errors of its parts alone, is flat. */
const FLAT = 1e-4;
/** A parameter is named if it has this much of a flat direction. */
const INVOLVED = 0.05;

/** The elements being estimated. */
export interface Targets extends Box {
  names: string[];
  start: number[];
}

export function targetsOf({ parameters }: Model, asked: string[]): Targets {
  const elements = new Map<string, { start: number; low: number; high: number }>();
  if (asked.length === 0) fail("usage", `${option("estimate")} names no parameter.`);
  const names = parameters.map(({ name }) => name);
  for (const written of asked) {
    const { name } = splitName(written);
    const parameter =
      parameters[names.indexOf(name)] ??
      fail("usage", `The model has no parameter \`${name}\`.${suggestion(name, names)}`);
    const { within, structural, node } = parameter;
    if ("data" in within)
      fail(
        "usage",
        `\`${name}\` takes only the values in ${within.describe()}, so it cannot be estimated. Fit the model with each, and compare their AIC.`,
      );
    if (structural)
      fail("usage", `\`${name}\` shapes a set or a quadrature, so it cannot be estimated.`);
    const values = node.value as ArrayLike<number>;
    applySetting(
      { ...parameter, within: { low: 0, high: 0 } },
      { name: written, value: 0 },
      (offset) => {
        if (!Number.isFinite(values[offset]))
          fail(
            "usage",
            `\`${nameOfElement(parameter, offset)}\` needs a finite value to start from. Give one with ${option("set")}.`,
          );
        elements.set(nameOfElement(parameter, offset), { start: values[offset], ...within });
      },
    );
  }
  const column = (key: "start" | "low" | "high"): number[] =>
    [...elements.values()].map((element) => element[key]);
  return {
    names: [...elements.keys()],
    start: column("start"),
    low: column("low"),
    high: column("high"),
  };
}

export interface Estimate {
  value: number;
  /** Null on a bound, and for a parameter that the data cannot pin down. */
  se: number | null;
  onBound: boolean;
}

export interface Fit {
  converged: boolean;
  logLikelihood: number;
  aic: number;
  estimates: Record<string, Estimate>;
  /** In the order of the estimates. */
  covariance: (number | null)[][];
  /** Sets of parameters that the data cannot tell apart. */
  confounded: string[][];
  diagnostics: Diagnostic[];
}

export interface Shape {
  /** Over all the parameters; 0 for those on an edge, and along flat directions. */
  covariance: Matrix;
  flat: number[][];
  /** The slope, without the half step by which a one-sided difference misses it. */
  slope: number[];
}

export async function shapeAt(surface: Surface, maximum: Maximum): Promise<Shape> {
  const { free, values, information } = maximum;
  const covariance = new Matrix(values.length, values.length);
  const slope = [...maximum.gradient];
  // A parameter that moves nothing stays on the edge where it began, which is no finding.
  const flat = values.flatMap((_, k) =>
    !free.includes(k) && information.get(k, k) === 0 && slope[k] === 0 ? [new Set([k])] : [],
  );
  const shape = (): Shape => ({
    covariance,
    slope,
    flat: flat.map((set) => [...set].sort((a, b) => a - b)),
  });
  if (free.length === 0) return shape();
  const curvature = (await surface.curvature(maximum, free)) ?? information.selection(free, free);
  free.forEach((k, i) => (slope[k] += (curvature.get(i, i) * maximum.steps[k]) / 2));
  const units = free.map((k, i) =>
    curvature.get(i, i) * surface.scales[k] ** 2 > FLAT
      ? curvature.get(i, i) ** -0.5
      : surface.scales[k],
  );
  const scaled = (matrix: Matrix): Matrix =>
    matrix.clone().mulRowVector(units).mulColumnVector(units);
  const [bends, spread] = [scaled(curvature), scaled(information.selection(free, free))];
  const { realEigenvalues, eigenvectorMatrix } = new EigenvalueDecomposition(bends, {
    assumeSymmetric: true,
  });
  realEigenvalues.forEach((bend, j) => {
    const direction = eigenvectorMatrix.getColumnVector(j);
    // Differences leave a little curvature along a bent ridge, where the slopes show that there is none.
    if (bend < FLAT || (bend < 100 * FLAT && direction.dot(spread.mmul(direction)) < FLAT / 10)) {
      const involved = free.filter((_, i) => Math.abs(direction.get(i, 0)) > INVOLVED);
      const overlapping = flat.filter((set) => involved.some((k) => set.has(k)));
      flat.splice(
        0,
        flat.length,
        ...flat.filter((set) => !overlapping.includes(set)),
        new Set([...overlapping.flatMap((set) => [...set]), ...involved]),
      );
      return;
    }
    free.forEach((a, i) =>
      free.forEach((b, m) =>
        covariance.set(
          a,
          b,
          covariance.get(a, b) +
            (direction.get(i, 0) * direction.get(m, 0) * units[i] * units[m]) / bend,
        ),
      ),
    );
  });
  return shape();
}

/** The quasi-Newton search ends within a few thousandths of a standard error. One exact Newton step gets the printed digits right. */
async function polished(
  surface: Surface,
  maximum: Maximum,
  { covariance, slope }: Shape,
): Promise<ParameterPoint> {
  const step = covariance.mmul(Matrix.columnVector(slope)).to1DArray();
  const point = await surface.at(maximum.values.map((value, k) => value + step[k]));
  return point && point.logDensity > maximum.logDensity ? point : maximum;
}

export function describeConfounded(names: string[]): string {
  if (names.length === 1)
    return `The data say nothing about \`${names[0]}\`, so its value means nothing.`;
  return `The data cannot tell ${listed(names.map(quoted))} apart: other values of them fit as well. Fix one with ${option("set")} and leave it out of ${option("estimate")}.`;
}

export async function maximumOf(
  likelihood: Terms,
  targets: Targets,
  monitor: ProgressMonitor,
  logPrior?: (values: number[]) => number,
): Promise<[Surface, Maximum]> {
  const surface = new Surface(targets, likelihood, monitor, logPrior);
  const start =
    (await surface.at(targets.start)) ??
    fail(
      "usage",
      `The priors rule out the values that the parameters start from. Give others with ${option("set")}.`,
    );
  return [surface, await maximise(surface, start, monitor)];
}

export async function fit(
  likelihood: Likelihood,
  targets: Targets,
  monitor: ProgressMonitor,
): Promise<Fit> {
  const { names } = targets;
  const [surface, maximum] = await maximumOf(likelihood, targets, monitor);
  const shape = maximum.converged ? await shapeAt(surface, maximum) : undefined;
  const { covariance, flat } = shape ?? { covariance: undefined, flat: [] };
  const { values, logDensity } = shape ? await polished(surface, maximum, shape) : maximum;
  const isKnown = (k: number): boolean =>
    !!covariance && maximum.free.includes(k) && !flat.flat().includes(k);
  const estimates = names.map((name, k): [string, Estimate] => [
    name,
    {
      value: values[k],
      se: isKnown(k) ? Math.sqrt(covariance!.get(k, k)) : null,
      onBound: !maximum.free.includes(k),
    },
  ]);
  const confounded = flat.map((set) => set.map((k) => names[k]));
  return {
    converged: maximum.converged,
    logLikelihood: logDensity,
    aic: 2 * names.length - 2 * logDensity,
    estimates: Object.fromEntries(estimates),
    covariance: names.map((_, i) =>
      names.map((_, j) => (isKnown(i) && isKnown(j) ? covariance!.get(i, j) : null)),
    ),
    confounded,
    diagnostics: confounded.map((set) => ({
      severity: "warning",
      code: "not-identified",
      message: describeConfounded(set),
    })),
  };
}
