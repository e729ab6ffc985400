// Where a manager stands: a visible state, and a belief.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { near } from "../../base/math/scalar.js";
import type { Weights } from "./belief-space.js";
import type { Point } from "./definition.js";
import { spreadOver } from "./placing.js";
import type { Program } from "./program.js";
import { forEachStart } from "./start.js";

export interface Situation {
  /** Its hidden states and unknowns mean nothing. */
  x: Point;
  weights: Weights;
}

export function seenState(program: Program, x: Point): Witness {
  return program.show(
    x,
    program.states.filter((slot) => !program.slots[slot].hidden),
  );
}

export function normalised(weights: Float64Array): Float64Array {
  const total = weights.reduce((a, b) => a + b, 0);
  return weights.map((weight) => weight / total);
}

/** The visible states that the start can be, each with its chance and with the belief on seeing it. */
export function startSituations(
  program: Program,
  ofHypotheses = program.beliefs.cases.prior,
  curved = false,
): (Situation & { probability: number })[] {
  const { beliefs, slots, states } = program;
  const { hidden, hiddenCount } = beliefs.cases;
  const found = new Map<string, Situation>();
  ofHypotheses.forEach((weight, hypothesis) => {
    if (weight === 0) return;
    const supposed = program.point();
    beliefs.suppose(supposed, hypothesis);
    forEachStart(
      program,
      (x, probability) => {
        const key = states.map((slot) => (slots[slot].hidden ? "" : x[slot])).join();
        if (!found.has(key))
          found.set(key, { x: x.slice(), weights: new Float64Array(beliefs.size) });
        const { weights } = found.get(key)!;
        spreadOver(
          hidden.map((slot) => slots[slot]),
          hidden.map((slot) => x[slot]),
          curved,
          (combination, share) => {
            weights[hypothesis * hiddenCount + combination] += weight * probability * share;
          },
        );
      },
      supposed,
    );
  });
  return [...found.values()].map(({ x, weights }) => ({
    x,
    probability: weights.reduce((a, b) => a + b),
    weights: normalised(weights.map((weight) => Math.max(weight, 0))),
  }));
}

function looksLike({ states, slots }: Program, a: Point, b: Point): boolean {
  return states.every((slot) => slots[slot].hidden || near(a[slot], b[slot]));
}

/** What is believed before anything has been seen but, perhaps, this visible state. */
export function firstWeights(program: Program, x?: Point, curved = false): Weights {
  const { beliefs } = program;
  if (
    !program.equations.start ||
    (beliefs.cases.hidden.length === 0 && !(x && program.plan.beliefs?.inStart))
  )
    return beliefs.joint(beliefs.cases.prior);
  const starts = startSituations(program, undefined, curved);
  const same = starts.filter((start) => x && looksLike(program, start.x, x));
  return normalised(
    new Float64Array(beliefs.size).map((_, unseen) =>
      (same.length > 0 ? same : starts).reduce(
        (sum, { probability, weights }) => sum + probability * weights[unseen],
        0,
      ),
    ),
  );
}

/** Weights that replace the priors, once the start has been seen to be `x`. */
export function afterStart(program: Program, x: Point, weights: Weights): Weights {
  const { beliefs, plan } = program;
  if (!plan.beliefs?.inStart) return weights;
  const before = beliefs.ofHypotheses(weights);
  const seen = startSituations(program, before).find((start) => looksLike(program, start.x, x));
  if (!seen) return weights;
  const after = beliefs.ofHypotheses(seen.weights);
  return weights.map((weight, unseen) => {
    const hypothesis = Math.floor(unseen / beliefs.cases.hiddenCount);
    return weight && (weight * after[hypothesis]) / before[hypothesis];
  });
}

/** The start's situations, under `weights` if those replace the priors. */
export function startsOf(
  program: Program,
  weights?: Weights,
): (Situation & { probability: number })[] {
  const { beliefs, equations } = program;
  if (!equations.start) return [];
  const starts = startSituations(program, weights && beliefs.ofHypotheses(weights));
  return weights
    ? starts.map((start) => ({ ...start, weights: afterStart(program, start.x, weights) }))
    : starts;
}
