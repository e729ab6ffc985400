// Beliefs as users write and read them: by the marginal weights of each unknown and hidden state.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { suggestion } from "../../base/diagnostics/wording.js";
import { numberOf, shortNumber } from "../../base/values/domain.js";
import { isCounted, posteriorsOf, setPosteriors } from "../mdp/posterior.js";
import type { Point } from "../mdp/definition.js";
import { pointFrom } from "../mdp/point.js";
import type { Program } from "../mdp/program.js";
import type { LatentVariable, Weights } from "../mdp/belief-space.js";
import { firstWeights, normalised, type Situation } from "../mdp/situation.js";

/** For each unknown and hidden state, the weight of each of its values. */
export type Marginals = Record<string, Record<string, number>>;

export function marginalOf({ domain, positions }: LatentVariable, weights: Weights): Float64Array {
  const shares = new Float64Array(domain.size);
  for (let unseen = 0; unseen < weights.length; unseen++)
    shares[positions[unseen]] += weights[unseen];
  return shares;
}

export function valueName({ domain }: LatentVariable, position: number): string {
  return domain.kind === "number"
    ? shortNumber(domain.at(position))
    : String(domain.show(domain.at(position)));
}

export function marginalsOf(program: Program, weights: Weights): Marginals {
  const named = (aspect: LatentVariable): [string, number][] =>
    Array.from(marginalOf(aspect, weights), (share, k) => [valueName(aspect, k), share]);
  return Object.fromEntries(
    program.beliefs.variables.map((aspect) => [aspect.name, Object.fromEntries(named(aspect))]),
  );
}

/** All that is believed in a situation, if the model has beliefs: the marginals, and the posteriors of what is counted. */
export function beliefsAt(
  program: Program,
  { x, weights }: { x: Point; weights: Weights },
): Marginals | undefined {
  if (!program.plan.beliefs && !program.definition.counting) return undefined;
  return { ...marginalsOf(program, weights), ...posteriorsOf(program, x) };
}

export const MOST_VALUES_LISTED = 8;

/** A belief in a few numbers: a weight for each label or few values, and otherwise the mean. */
export function beliefSummariesOf(
  program: Program,
): { name: string; aspect: LatentVariable; read: (weights: Weights) => number }[] {
  return program.beliefs.variables.flatMap((aspect) => {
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
  aspect: LatentVariable,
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
  const all = program.beliefs.variables;
  const given = new Map<LatentVariable, Map<number, number>>();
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
    /^[^[]*(\[.*\])?:/.test(name) ||
    program.beliefs.variables.some((aspect) => aspect.name === name);
  const counted = named.filter(([name]) => isCounted(program, name));
  const others = named.filter((part) => !counted.includes(part));
  const x = pointFrom(
    program,
    others.filter((part) => !isBelief(part)),
  );
  setPosteriors(program, counted, x);
  return {
    x,
    weights: reweighedBy(program, others.filter(isBelief), base ?? firstWeights(program, x)),
  };
}
