// Integrates over a continuous draw that has no rule. The draw's range is cut wherever the model
// jumps or bends, each cell gets its exact probability, and within a cell one point (the
// conditional mean, exact for a linear function) or the Gauss points of cells.ts stand for it.
import { atGaussPoints } from "./cells.js";
import type { Continuous } from "./continuous.js";
import {
  type Bend,
  type Integrand,
  type Outcomes,
  undefinedDraw,
  type Usage,
} from "./distribution.js";
import { standardQuantile } from "./scores.js";
import { closeTails, FARTHEST, type Tail, tailsOf, USUAL_REACH } from "./tails.js";

/** In normal scores. Beyond the outermost lies a probability of 1e-12. */
const MESH = [-7, -5.5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5.5, 7];
/** Across a cell of a tail that matters, the logarithm of the density falls by about this much. */
const TAIL_FALL = 2;
/** A jump that falls inside one of this many equally likely cells costs less than 1e-3. */
const ROUGH_CELLS = 400;
/** Between two cuts with no more probability than this lies only the error in finding them. */
const SLIVER = 1e-14;
/** Past this probability, 1 minus it starts to lose digits. */
const HIGH = 0.999;
const MOST_CROSSINGS = 100_000;
/** In a far tail, only so many whole numbers are cut at: those next to the mesh. */
const FAR_CROSSINGS = 100;
const HIGHEST_GAUSS_DEGREE = 19;
/** A pole is tried at these distances, in scores. At each, one as strong as 1 / x grows by nearly 100. */
const POLE = { distances: [1e-4, 1e-6, 1e-8], growth: 90, sameCut: 1e-10 };

let roughMesh: number[] | undefined;

function meshOf(rough: boolean): number[] {
  if (!rough) return MESH;
  const inner = (_: unknown, k: number): number => standardQuantile((k + 1) / ROUGH_CELLS);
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

/** Where a signal that rises and falls between `a` and `b` turns, by golden sections. `sign` is 1 for a peak. */
function turnOf(signal: Integrand, a: number, b: number, sign: number): number {
  const golden = (Math.sqrt(5) - 1) / 2;
  let inner = a + golden * (b - a);
  let height = sign * signal(inner);
  for (let step = 0; step < 40; step++) {
    const other = b - golden * (b - a);
    const otherHeight = sign * signal(other);
    if (otherHeight > height) [b, inner, height] = [inner, other, otherHeight];
    else [a, b] = [b, other];
  }
  return inner;
}

/** The probes with the signal's turns among them, since it may pass a level and come back between two. */
function withTurns(signal: Integrand, probes: number[]): number[] {
  const heights = probes.map((x) => signal(x));
  const turns: number[] = [];
  for (let k = 1; k + 1 < probes.length; k++) {
    const sign = Math.sign(heights[k] - heights[k - 1]);
    if (sign * (heights[k] - heights[k + 1]) > 0)
      turns.push(turnOf(signal, probes[k - 1], probes[k + 1], sign));
  }
  return turns.length > 0 ? increasing([...probes, ...turns]) : probes;
}

/** Where each bend falls. Bends come inner first, so that outer signals are monotone between probes. */
function cutsOf(distribution: Continuous, bends: Bend[], { rough, least }: Usage): number[] {
  const mesh = meshOf(rough).map((z) => distribution.fromScore(z));
  const farthest = least ? Math.min(FARTHEST, -standardQuantile(least)) : FARTHEST;
  const ends = bends.some(({ far }) => far)
    ? [-farthest, farthest].map((z) => distribution.fromScore(z))
    : [];
  const cuts: number[] = [];
  let known = mesh;
  const nudge = 1e-10 * (mesh[(mesh.length >> 1) + 1] - mesh[mesh.length >> 1]);
  for (const [position, { signal, levels, far }] of bends.entries()) {
    const before = cuts.length;
    let probes = far
      ? [Math.min(ends[0], known[0]), ...known, Math.max(ends[1], known.at(-1)!)]
      : known;
    if (rough) probes = withTurns(signal, probes);
    const heights = probes.map((x) => signal(x));
    for (let k = 1; k < probes.length; k++) {
      const [left, right] = [heights[k - 1], heights[k]];
      if (left === right) continue;
      let [low, high] = [Math.min(left, right), Math.max(left, right)];
      if (far && levels === "whole" && (k === 1 || k === probes.length - 1)) {
        const inner = k === 1 ? right : left;
        [low, high] = [Math.max(low, inner - FAR_CROSSINGS), Math.min(high, inner + FAR_CROSSINGS)];
      }
      for (const level of levelsBetween(levels, low, high)) {
        const offset = (x: number): number => signal(x) - level;
        cuts.push(rootOf(offset, probes[k - 1], probes[k], left - level, right - level));
      }
    }
    if (position + 1 < bends.length) {
      const sides = cuts.slice(before).flatMap((x) => {
        const gap = Math.max(nudge, 1e-11 * Math.max(1, Math.abs(x)));
        return [x - gap, x, x + gap];
      });
      known = increasing([...known, ...sides]);
    }
  }
  return increasing(cuts);
}

/**
 * One point for each cell between `cuts`, which are in increasing order. A cell with a probability
 * of `least` or less joins its neighbour.
 */
export function atConditionalMeans(
  distribution: Continuous,
  cuts: number[],
  least = SLIVER,
): Outcomes {
  const outcomes: Outcomes = { values: [], probabilities: [] };
  // The probability and the moment so far. In the upper tail they are counted from the top, and negative.
  let [left, mass, moment, isHigh] = [-Infinity, 0, 0, false];
  for (const right of [...cuts, Infinity]) {
    if (!isHigh && mass > HIGH) {
      [mass, moment] = [-distribution.upperTail(left), -distribution.upperMean(left)];
      isHigh = true;
    }
    const toMass = isHigh ? -distribution.upperTail(right) : distribution.cdf(right);
    const share = toMass - mass;
    if (share > SLIVER || (share > least && share > 1e-6 * Math.abs(toMass))) {
      const toMoment = isHigh ? -distribution.upperMean(right) : distribution.partialMean(right);
      // In a cell of next to no probability, the difference of moments is mostly rounding error.
      const mean = (toMoment - moment) / share;
      const half = (mass + toMass) / 2;
      const middle = (): number =>
        isHigh ? distribution.upperQuantile(-half) : distribution.quantile(half);
      outcomes.values.push(mean > left && mean < right ? mean : middle());
      outcomes.probabilities.push(share);
      [mass, moment] = [toMass, toMoment];
    }
    left = right;
  }
  return outcomes;
}

/** The edges of the cells in a tail that does not end as usual, from where the mesh grows coarse. */
function edgesIn({ side, reach }: Tail): number[] {
  if (reach === USUAL_REACH) return [];
  const edges = [side * reach];
  for (let z = 4 + TAIL_FALL / 4; z < reach; z += TAIL_FALL / z) edges.push(side * z);
  return edges;
}

/** Whether a result has no mean beside one of the cuts. In a tail, the cells would weigh that too little to notice. */
function hasPole(distribution: Continuous, scores: number[], result: Integrand): boolean {
  const growsAt = (z: number, side: number): boolean => {
    let before = 0;
    return POLE.distances.every((distance) => {
      const height = Math.abs(result(distribution.fromScore(z + side * distance)));
      const grows = height > POLE.growth * before;
      before = height;
      return grows;
    });
  };
  // Another cut close by may be where the formula bounds the pole.
  const isBounded = (z: number): boolean =>
    scores.some((own) => Math.abs(own - z) > POLE.sameCut && Math.abs(own - z) < POLE.distances[0]);
  return scores.some(
    (z) => Math.abs(z) < USUAL_REACH && (growsAt(z, -1) || growsAt(z, 1)) && !isBounded(z),
  );
}

export function integrate(distribution: Continuous, usage: Usage): Outcomes {
  const { degree, rough, results = [] } = usage;
  const bends = usage.bends.filter(({ levels }) => levels.length > 0);
  const cuts = bends.length > 0 ? cutsOf(distribution, bends, usage) : [];
  if (degree <= 1 && !rough) return atConditionalMeans(distribution, cuts, 0);
  if (bends.length === 0 && !rough && degree <= HIGHEST_GAUSS_DEGREE && distribution.polynomial) {
    return distribution.gauss(Math.ceil((degree + 1) / 2));
  }
  const scores = cuts.map((x) => distribution.score(x)).filter((z) => Math.abs(z) < FARTHEST);
  if (results.some((result) => hasPole(distribution, scores, result))) return undefinedDraw();
  const found = results.map((result) => tailsOf(distribution, result, scores));
  if (found.flat().some(({ excess }) => Number.isNaN(excess))) return undefinedDraw();
  // On each side, a result that can be followed no farther decides, or else the one that goes farthest.
  const ends = ([-1, 1] as const).map((side, k) => {
    const tails = found.map((both, j) => ({ ...both[k], result: results[j] }));
    const lastCut = usage.least ? side * (scores.at(side < 0 ? 0 : -1) ?? 0) : 0;
    const pastCuts = lastCut > USUAL_REACH ? Math.min(FARTHEST, lastCut + 2) : USUAL_REACH;
    const farthest = Math.max(pastCuts, ...tails.map(({ reach }) => reach));
    return tails.find(({ excess }) => excess !== undefined) ?? { side, reach: farthest };
  });
  const edges = [...meshOf(rough), ...scores, ...ends.flatMap(edgesIn)].filter(
    (z) => z >= -ends[0].reach && z <= ends[1].reach,
  );
  const integrands = usage.bends
    .filter((bend) => !bends.includes(bend))
    .map(({ signal }) => signal);
  const outcomes = atGaussPoints(distribution, increasing(edges), integrands);
  const open = ends.filter((end) => "result" in end);
  if (open.length > 0) closeTails(outcomes, distribution, open);
  return outcomes;
}
