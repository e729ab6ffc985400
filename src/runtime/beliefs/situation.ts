// Where a manager stands: a visible state, and a belief. Also how users write and read beliefs.
import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { suggestion } from "../../base/diagnostics/wording.js";
import { near } from "../../base/math/scalar.js";
import { Domain, numberOf, shortNumber } from "../../base/values/domain.js";
import type { Point } from "../mdp/definition.js";
import { pointFrom } from "../mdp/point.js";
import type { Program } from "../mdp/program.js";
import { forEachStart } from "../mdp/start.js";
import type { Weights } from "./beliefs.js";
import { spreadOver } from "./placing.js";

export interface Situation {
  /** Its hidden states and unknowns mean nothing. */
  x: Point;
  weights: Weights;
}

/** One unknown or hidden state: the values that it can have, and which it has in each case. */
export interface Aspect {
  name: string;
  isHidden: boolean;
  domain: Domain;
  positions: Int32Array;
}

/** For each unknown and hidden state, the weight of each of its values. */
export type Marginals = Record<string, Record<string, number>>;

const aspects = new WeakMap<Program, Aspect[]>();

export function aspectsOf(program: Program): Aspect[] {
  if (aspects.has(program)) return aspects.get(program)!;
  const { beliefs, definition, slots } = program;
  const { hypotheses, hidden, hiddenCount } = beliefs.cases;
  const cases = Array.from({ length: beliefs.size }, (_, unseen) => unseen);
  const unknowns = definition.unknowns.flatMap(({ name, within, structural }, k): Aspect[] => {
    if (structural || !program.plan.beliefs) return [];
    const values = [...new Set(hypotheses.map((hypothesis) => hypothesis[k]))].sort(
      (a, b) => a - b,
    );
    const domain = new Domain(
      "kind" in within && within.kind !== "number" ? within : { kind: "number", members: values },
    );
    return [
      {
        name,
        isHidden: false,
        domain,
        positions: Int32Array.from(cases, (unseen) =>
          domain.position(hypotheses[Math.floor(unseen / hiddenCount)][k]),
        ),
      },
    ];
  });
  const states = hidden.map((slot, k): Aspect => {
    const { name, domain, size } = slots[slot];
    const stride = program.combinations(hidden.slice(k + 1));
    return {
      name,
      isHidden: true,
      domain,
      positions: Int32Array.from(cases, (unseen) => Math.floor(unseen / stride) % size),
    };
  });
  aspects.set(program, [...unknowns, ...states]);
  return aspects.get(program)!;
}

export function marginalOf({ domain, positions }: Aspect, weights: Weights): Float64Array {
  const shares = new Float64Array(domain.size);
  for (let unseen = 0; unseen < weights.length; unseen++)
    shares[positions[unseen]] += weights[unseen];
  return shares;
}

export function valueName({ domain }: Aspect, position: number): string {
  return domain.kind === "number"
    ? shortNumber(domain.at(position))
    : String(domain.show(domain.at(position)));
}

export function marginalsOf(program: Program, weights: Weights): Marginals {
  const named = (aspect: Aspect): [string, number][] =>
    Array.from(marginalOf(aspect, weights), (share, k) => [valueName(aspect, k), share]);
  return Object.fromEntries(
    aspectsOf(program).map((aspect) => [aspect.name, Object.fromEntries(named(aspect))]),
  );
}

export const MOST_VALUES_LISTED = 8;

/** A belief in a few numbers: a weight for each label or few values, and otherwise the mean. */
export function gaugesOf(
  program: Program,
): { name: string; aspect: Aspect; read: (weights: Weights) => number }[] {
  return aspectsOf(program).flatMap((aspect) => {
    const { name, domain, positions } = aspect;
    const meanOf =
      (score: (position: number) => number) =>
      (weights: Weights): number =>
        weights.reduce((sum, weight, unseen) => sum + weight * score(positions[unseen]), 0);
    if (domain.kind === "number" && domain.size > MOST_VALUES_LISTED)
      return [{ name, aspect, read: meanOf((position) => domain.valueAt(position)) }];
    return Array.from({ length: domain.size }, (_, k) => ({
      name: `${name}:${valueName(aspect, k)}`,
      aspect,
      read: meanOf((position) => Number(position === k)),
    }));
  });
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

/**
 * The weights of a world in which some unknowns have these values (NaN for the others), since what
 * else is unseen may depend on them. A value that has no weight goes by the nearest that has.
 */
export function givenTruths({ beliefs }: Program, weights: Weights, truths: number[]): Weights {
  const { hypotheses, hiddenCount } = beliefs.cases;
  return truths.reduce((left, truth, k) => {
    if (Number.isNaN(truth)) return left;
    const distances = left.map((weight, unseen) =>
      weight > 0 ? Math.abs(hypotheses[Math.floor(unseen / hiddenCount)][k] - truth) : Infinity,
    );
    const least = distances.reduce((a, b) => Math.min(a, b));
    return normalised(left.map((weight, unseen) => (distances[unseen] === least ? weight : 0)));
  }, weights);
}

/** Gives some of an aspect's values these weights. The others share the rest as before, or equally. */
function reweighed(
  program: Program,
  weights: Weights,
  aspect: Aspect,
  given: Map<number, number>,
): Weights {
  const before = marginalOf(aspect, weights);
  const free = Array.from(before.keys()).filter((position) => !given.has(position));
  const rest = 1 - [...given.values()].reduce((a, b) => a + b);
  if (rest < -1e-5 || (free.length === 0 && rest > 1e-5))
    fail(
      "usage",
      `The weights given for \`${aspect.name}\` add up to ${shortNumber(1 - rest)}, not 1.`,
    );
  const freeBefore = free.reduce((sum, position) => sum + before[position], 0);
  const wanted = before.map(
    (own, position) =>
      given.get(position) ??
      Math.max(rest, 0) * (freeBefore > 0 ? own / freeBefore : 1 / free.length),
  );
  // A value that had no weight takes the others' view of everything else.
  const { beliefs } = program;
  const fallback = aspect.isHidden
    ? beliefs.joint(beliefs.ofHypotheses(weights))
    : beliefs.joint(beliefs.cases.prior, beliefs.ofHidden(weights));
  const fallbackShares = marginalOf(aspect, fallback);
  const impossible = wanted.findIndex(
    (share, position) => share > 0 && fallbackShares[position] === 0,
  );
  if (impossible >= 0)
    fail(
      "usage",
      `The prior rules out \`${aspect.name}:${valueName(aspect, impossible)}\`, so it can be given no weight.`,
    );
  return normalised(
    weights.map((weight, unseen) => {
      const position = aspect.positions[unseen];
      return (
        wanted[position] &&
        wanted[position] *
          (before[position] > 0
            ? weight / before[position]
            : fallback[unseen] / fallbackShares[position])
      );
    }),
  );
}

type Named = [name: string, value: unknown];

/** Applies beliefs written as `mortality:additive=0.3`, or as a value that is known for certain. */
export function reweighedBy(program: Program, named: Named[], base: Weights): Weights {
  const all = aspectsOf(program);
  const given = new Map<Aspect, Map<number, number>>();
  for (const [written, weight] of named) {
    const [name, value] = written.split(/:(.*)/s).map((part) => part.trim());
    const aspect =
      all.find((other) => other.name === name) ??
      fail(
        "usage",
        `\`${name}\` is neither an unknown nor a hidden state.${suggestion(
          name,
          all.map((other) => other.name),
        )}`,
      );
    const code = aspect.domain.read(value ?? weight);
    const position =
      aspect.domain.kind === "number" ? aspect.domain.nearest(code) : aspect.domain.position(code);
    if (!(Math.abs(aspect.domain.valueAt(position) - code) <= 1e-5 * Math.abs(code)))
      fail("usage", `For \`${name}\`, ${aspect.domain.refusal(value ?? weight)}`);
    const share = value === undefined ? 1 : numberOf(weight);
    if (!(share >= 0 && share <= 1))
      fail(
        "usage",
        `The weight of \`${written}\` must be a number from 0 to 1, not ${String(weight)}.`,
      );
    given.set(aspect, (given.get(aspect) ?? new Map<number, number>()).set(position, share));
  }
  return [...given].reduce(
    (weights, [aspect, shares]) => reweighed(program, weights, aspect, shares),
    base,
  );
}

/** A state as a user names it, perhaps with beliefs. */
export function situationFrom(program: Program, named: Named[], base?: Weights): Situation {
  const isBelief = ([name]: Named): boolean =>
    /^[^[]*(\[.*\])?:/.test(name) || aspectsOf(program).some((aspect) => aspect.name === name);
  const x = pointFrom(
    program,
    named.filter((part) => !isBelief(part)),
  );
  return {
    x,
    weights: reweighedBy(program, named.filter(isBelief), base ?? firstWeights(program, x)),
  };
}
