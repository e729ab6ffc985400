// Integrates over a continuous draw that has no rule. The draw's range is cut wherever the model
// jumps or bends, each cell gets its exact probability, and within a cell one point (the
// conditional mean, exact for a linear function) or the Gauss points of cells.ts stand for it.
import { atGaussPoints } from "./cells.js";
import type { Continuous } from "./continuous.js";
import type { Bend, Outcomes, Usage } from "./distribution.js";
import { normalQuantile } from "./special.js";

/** In normal scores. Beyond the outermost lies a probability of 1e-12. */
const MESH = [-7, -5.5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5.5, 7];
/** A jump that falls inside one of this many equally likely cells costs less than 1e-3. */
const ROUGH_CELLS = 400;
const MOST_CROSSINGS = 100_000;
const HIGHEST_GAUSS_DEGREE = 19;

let roughMesh: number[] | undefined;

function meshOf(rough: boolean): number[] {
  if (!rough) return MESH;
  const inner = (_: unknown, k: number): number => normalQuantile((k + 1) / ROUGH_CELLS, 0, 1);
  return (roughMesh ??= increasing([...MESH, ...Array.from({ length: ROUGH_CELLS - 1 }, inner)]));
}

function increasing(numbers: number[]): number[] {
  return Array.from(Float64Array.from(numbers).sort()).filter((x, k, all) => x !== all[k - 1]);
}

/** The levels within low..high. */
function levelsBetween(levels: Bend["levels"], low: number, high: number): number[] {
  const found: number[] = [];
  if (levels === "whole") {
    const count = Math.min(Math.floor(high) - Math.ceil(low) + 1, MOST_CROSSINGS);
    for (let k = 0; k < count; k++) found.push(Math.ceil(low) + k);
  } else {
    for (let k = 0; k < levels.length && levels[k] <= high; k++) {
      if (levels[k] >= low) found.push(levels[k]);
    }
  }
  return found;
}

/** The Illinois method, which needs one step where the function is linear. */
function rootOf(f: (x: number) => number, a: number, b: number, fa: number, fb: number): number {
  // Beside a pole one end is huge, and says nothing of the function's size near the root.
  const size = Math.max(1, Math.min(Math.abs(fa), Math.abs(fb)));
  const small = 1e-11 * Math.min(Math.abs(fb - fa), size);
  for (let step = 0; step < 200; step++) {
    const secant = b - (fb * (b - a)) / (fb - fa);
    const x =
      step < 30 && secant >= Math.min(a, b) && secant <= Math.max(a, b) ? secant : (a + b) / 2;
    const fx = f(x);
    if (!(Math.abs(fx) > small) || Math.abs(b - a) <= 1e-14 * Math.abs(x)) return x;
    if (fx < 0 === fb < 0) fa /= 2;
    else [a, fa] = [b, fb];
    [b, fb] = [x, fx];
  }
  return b;
}

/** Where each bend falls. Bends come inner first, so that outer signals are monotone between probes. */
function cutsOf(bends: Bend[], mesh: number[]): number[] {
  const cuts: number[] = [];
  let probes = mesh;
  const nudge = 1e-10 * (mesh[(mesh.length >> 1) + 1] - mesh[mesh.length >> 1]);
  for (const [position, { signal, levels }] of bends.entries()) {
    const known = cuts.length;
    const heights = probes.map((x) => signal(x));
    for (let k = 1; k < probes.length; k++) {
      const [left, right] = [heights[k - 1], heights[k]];
      if (left === right) continue;
      for (const level of levelsBetween(levels, Math.min(left, right), Math.max(left, right))) {
        const offset = (x: number): number => signal(x) - level;
        cuts.push(rootOf(offset, probes[k - 1], probes[k], left - level, right - level));
      }
    }
    if (position + 1 < bends.length) {
      const sides = cuts.slice(known).flatMap((x) => {
        const gap = Math.max(nudge, 1e-11 * Math.max(1, Math.abs(x)));
        return [x - gap, x, x + gap];
      });
      probes = increasing([...probes, ...sides]);
    }
  }
  return increasing(cuts);
}

/** One point for each cell between `cuts`, which are in increasing order. */
export function atConditionalMeans(distribution: Continuous, cuts: number[]): Outcomes {
  const outcomes: Outcomes = { values: [], probabilities: [] };
  let left = -Infinity;
  let mass = 0;
  let moment = 0;
  for (const right of [...cuts, Infinity]) {
    const [toMass, toMoment] = [distribution.cdf(right), distribution.partialMean(right)];
    if (toMass - mass > 1e-14) {
      // In a cell of next to no probability, the difference of moments is mostly rounding error.
      const mean = (toMoment - moment) / (toMass - mass);
      const middle = (): number => distribution.quantile((mass + toMass) / 2);
      outcomes.values.push(mean > left && mean < right ? mean : middle());
      outcomes.probabilities.push(toMass - mass);
      [mass, moment] = [toMass, toMoment];
    }
    left = right;
  }
  return outcomes;
}

export function integrate(distribution: Continuous, usage: Usage): Outcomes {
  const { degree, rough } = usage;
  const bends = usage.bends.filter(({ levels }) => levels.length > 0);
  const mesh = meshOf(rough);
  const probes = bends.length > 0 ? mesh.map((z) => distribution.fromScore(z)) : [];
  const cuts = bends.length > 0 ? cutsOf(bends, probes) : [];
  if (degree <= 1 && !rough) return atConditionalMeans(distribution, cuts);
  if (bends.length === 0 && !rough && degree <= HIGHEST_GAUSS_DEGREE && distribution.polynomial) {
    return distribution.gauss(Math.ceil((degree + 1) / 2));
  }
  const scores = cuts.map((x) => distribution.score(x)).filter((z) => Math.abs(z) < -MESH[0]);
  const integrands = usage.bends
    .filter((bend) => !bends.includes(bend))
    .map(({ signal }) => signal);
  return atGaussPoints(distribution, increasing([...mesh, ...scores]), integrands);
}
