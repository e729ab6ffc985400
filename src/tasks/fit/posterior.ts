// Draws from the posterior by Metropolis-Hastings. Most proposals come from a Student's t around
// the mode, which is nearly the posterior itself where data are many; the rest are a random walk,
// which finds what that misses. After the warm-up, the t is fitted again to the draws so far.
import { CholeskyDecomposition, covariance as covarianceOf, Matrix, solve } from "ml-matrix";
import { type Diagnostic, fail } from "../../base/diagnostics/diagnostic.js";
import { option } from "../../base/diagnostics/spelling.js";
import { listed, quoted } from "../../base/diagnostics/wording.js";
import { standardQuantile } from "../../base/math/scores.js";
import { Streams, type Uniform } from "../../runtime/context/random.js";
import { summaryOfSample } from "../../runtime/simulation/summary.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { diagnose } from "./chains.js";
import { describeConfounded, shapeAt, maximumOf } from "./fit.js";
import type { Likelihood } from "./likelihood.js";
import type { Priors } from "./priors.js";
import type { ParameterPoint, Surface } from "./surface.js";
import { through, unbounded } from "./unbounded.js";

const CHAINS = 4;
const DEGREES_OF_FREEDOM = 8;
const WALKING_SHARE = 0.2;
const WARM_UP_SHARE = 0.25;
/** Chains that disagree by more, or are worth fewer independent draws, have not converged. */
const ENOUGH = { rhat: 1.05, effective: 100 };
/** Chains are lengthened until they have converged, up to this many times what was asked. */
const LONGEST = 8;

export interface Posterior {
  converged: boolean;
  priors: Priors["stated"];
  estimates: Record<
    string,
    {
      value: number;
      se: number;
      quantiles: Record<string, number>;
      rhat: number;
      effective: number;
    }
  >;
  draws: number[][];
  diagnostics: Diagnostic[];
}

class Proposal {
  private readonly root: Matrix;

  constructor(
    private readonly centre: number[],
    covariance: Matrix,
  ) {
    this.root = new CholeskyDecomposition(
      Matrix.add(covariance, covariance.transpose()).div(2),
    ).lowerTriangularMatrix;
  }

  private around(centre: number[], scale: number, uniform: Uniform): number[] {
    const normals = Matrix.columnVector(centre.map(() => standardQuantile(uniform())));
    return this.root
      .mmul(normals)
      .to1DArray()
      .map((move, k) => centre[k] + scale * move);
  }

  draw(uniform: Uniform): number[] {
    let squares = 0;
    for (let k = 0; k < DEGREES_OF_FREEDOM; k++) squares += standardQuantile(uniform()) ** 2;
    return this.around(this.centre, Math.sqrt(DEGREES_OF_FREEDOM / squares), uniform);
  }

  walk(from: number[], uniform: Uniform): number[] {
    return this.around(from, 2.38 / Math.sqrt(from.length), uniform);
  }

  logDensity(values: number[]): number {
    const scores = solve(
      this.root,
      Matrix.columnVector(values.map((value, k) => value - this.centre[k])),
    );
    return (
      (-(DEGREES_OF_FREEDOM + values.length) / 2) *
      Math.log1p(scores.dot(scores) / DEGREES_OF_FREEDOM)
    );
  }
}

/** One step of every chain. */
async function move(
  surface: Surface,
  proposal: Proposal,
  chains: { at: ParameterPoint; uniform: Uniform }[],
): Promise<void> {
  const walks = chains.map(({ uniform }) => uniform() < WALKING_SHARE);
  const proposed = await surface.atEach(
    chains.map(({ at, uniform }, k) =>
      walks[k] ? proposal.walk(at.values, uniform) : proposal.draw(uniform),
    ),
    "Sampling",
  );
  chains.forEach((chain, k) => {
    const [from, to] = [chain.at, proposed[k]];
    if (!to) return;
    const bias = walks[k] ? 0 : proposal.logDensity(from.values) - proposal.logDensity(to.values);
    if (Math.log(chain.uniform()) < to.logDensity - from.logDensity + bias) chain.at = to;
  });
}

/** Along a direction that neither the data nor a prior ends, there is no posterior. */
async function requireProper(
  likelihood: Likelihood,
  { targets, improper }: Priors,
  monitor: ProgressMonitor,
): Promise<void> {
  if (improper.length === 0) return;
  const own = <T>(all: T[]): T[] => improper.map((k) => all[k]);
  const { names, start, low, high } = targets;
  const [surface, maximum] = await maximumOf(
    through(likelihood, (some) => start.map((value, k) => some[improper.indexOf(k)] ?? value)),
    { names: own(names), start: own(start), low: own(low), high: own(high) },
    monitor,
  );
  const [set] = maximum.converged ? (await shapeAt(surface, maximum)).flat : [];
  if (set)
    fail(
      "not-identified",
      `${describeConfounded(set.map((k) => names[improper[k]]))} Or give a prior with ${option("prior")}.`,
    );
}

export async function samplePosterior(
  likelihood: Likelihood,
  priors: Priors,
  count: number,
  seed: number,
  monitor: ProgressMonitor,
): Promise<Posterior> {
  await requireProper(likelihood, priors, monitor);
  const { targets, valuesAt, logPrior } = unbounded(priors);
  const { names } = targets;
  const [surface, mode] = await maximumOf(
    through(likelihood, valuesAt),
    targets,
    monitor,
    logPrior,
  );
  const { covariance, flat } = await shapeAt(surface, mode);
  // Along a ridge the curvature says nothing of the width, so the warm-up must find it.
  for (const k of flat.flat())
    covariance.set(k, k, covariance.get(k, k) + (10 * surface.scales[k]) ** 2);

  let proposal = new Proposal(mode.values, covariance);
  const streams = new Streams(seed);
  const chains = Array.from({ length: CHAINS }, (_, k) => ({
    uniform: streams.stream(k),
    at: mode as ParameterPoint,
    draws: [] as number[][],
  }));
  const extend = async (steps: number): Promise<void> => {
    for (let step = 0; step < steps && !(monitor.expired && chains[0].draws.length >= 4); step++) {
      await move(surface, proposal, chains);
      for (const { at, draws } of chains) draws.push(at.values);
    }
  };
  const length = Math.ceil(count / CHAINS);
  await extend(Math.max(25, WARM_UP_SHARE * length));
  const warm = new Matrix(chains.flatMap(({ draws }) => draws.splice(0)));
  const share = warm.rows / (warm.rows + 30 * names.length);
  const centre = warm.mean("column").map((mean, k) => share * mean + (1 - share) * mode.values[k]);
  proposal = new Proposal(
    centre,
    covarianceOf(warm)
      .mul(share)
      .add(covariance.mul(1 - share)),
  );

  const checks = (): ReturnType<typeof diagnose>[] =>
    names.map((_, k) => diagnose(chains.map(({ draws }) => draws.map((values) => values[k]))));
  const unsettled = (): string[] =>
    checks().flatMap(({ rhat, effective }, k) =>
      rhat <= ENOUGH.rhat && effective >= ENOUGH.effective ? [] : [names[k]],
    );
  do await extend(Math.max(length, 25));
  while (
    unsettled().length > 0 &&
    chains[0].draws.length < LONGEST * Math.max(length, 250) &&
    !monitor.expired
  );

  const all = chains.flatMap(({ draws }) => draws.map(valuesAt));
  const estimates = checks().map((check, k) => {
    const sample = Float64Array.from(all, (values) => values[k]);
    const { mean, quantiles } = summaryOfSample(sample) as {
      mean: number;
      quantiles: Record<string, number>;
    };
    const se = Math.sqrt(
      sample.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (sample.length - 1),
    );
    return [names[k], { value: mean, se, quantiles, ...check }];
  });
  const kept = Math.min(count, all.length);
  const doubtful = unsettled();
  const message = `The chains have not converged for ${listed(doubtful.map(quoted))}, so the draws should not be trusted. Take more, or give firmer priors.`;
  return {
    converged: doubtful.length === 0,
    priors: priors.stated,
    estimates: Object.fromEntries(estimates),
    draws: Array.from({ length: kept }, (_, k) => all[Math.floor((k * all.length) / kept)]),
    diagnostics:
      doubtful.length > 0 ? [{ severity: "warning", code: "stopped-short", message }] : [],
  };
}
