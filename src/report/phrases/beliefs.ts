// Beliefs, and policies over them, in words that the terminal and the page share.
import { describeWitness } from "../../base/values/witness.js";
import { marginalOf, MOST_VALUES_LISTED, valueName } from "../../runtime/beliefs/marginals.js";
import { shortNumber } from "../../base/values/domain.js";
import { posteriorsOf } from "../../runtime/mdp/posterior.js";
import type { Point } from "../../runtime/mdp/definition.js";
import type { LatentVariable, Weights } from "../../runtime/mdp/belief-space.js";
import type { GraphNode } from "../../tables/belief-policy.js";
import type { BeliefPolicy } from "../../tasks/solve/belief-policy.js";
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import type { Program } from "../../runtime/mdp/program.js";
import { figure, valueText } from "../../base/values/numbers.js";

const LIKELIEST = 5;

/** Many numbers by their mean and spread, and many labels by the likeliest few. */
export function aspectText(aspect: LatentVariable, weights: Weights): string {
  const { domain } = aspect;
  const shares = marginalOf(aspect, weights);
  const positions = Array.from(shares.keys());
  const isNumber = domain.kind === "number";
  if (isNumber && domain.size > MOST_VALUES_LISTED) {
    const meanOf = (score: (value: number) => number): number =>
      shares.reduce((sum, share, k) => sum + share * score(domain.valueAt(k)), 0);
    const mean = meanOf((value) => value);
    const sd = Math.sqrt(meanOf((value) => (value - mean) ** 2));
    return `mean ${figure(Math.abs(mean) < 1e-12 * sd ? 0 : mean, 4)}, sd ${figure(sd, 3)}`;
  }
  if (isNumber)
    return positions
      .map((k) => `${figure(domain.valueAt(k), 4)} (weight ${figure(shares[k], 3)})`)
      .join(", ");
  const listed =
    domain.size > MOST_VALUES_LISTED
      ? positions.toSorted((a, b) => shares[b] - shares[a]).slice(0, LIKELIEST)
      : positions;
  const rest = domain.size - listed.length;
  return [
    ...listed.map((k) => `${valueName(aspect, k)} ${figure(shares[k], 3)}`),
    ...(rest > 0 ? [`and ${rest} others with no more weight each`] : []),
  ].join(", ");
}

/** For each unknown that is learnt by counting, its posterior as a prior would be written. */
export function posteriorTexts(program: Program, x: Point): [name: string, text: string][] {
  return Object.entries(posteriorsOf(program, x)).map(([name, { mean, sd, ...parameters }]) => {
    const family = "alpha" in parameters ? "dirichlet" : "rate" in parameters ? "gamma" : "beta";
    const written = Object.entries(parameters).map(
      ([own, value]) => `${own}: ${shortNumber(value)}`,
    );
    return [name, `${family}(${written.join(", ")}), mean ${figure(mean, 4)}, sd ${figure(sd, 3)}`];
  });
}

/** With a point, it gives the posteriors that the counts there make too. */
export function beliefText(program: Program, weights: Weights, x?: Point): string {
  return [
    ...program.beliefs.variables.map((aspect) => [aspect.name, aspectText(aspect, weights)]),
    ...(x ? posteriorTexts(program, x) : []),
  ]
    .map(([name, text]) => `${name}: ${text}`)
    .join("; ");
}

export function decisionText(action: Witness): string {
  const values = Object.values(action);
  return values.length === 1 && typeof values[0] === "string"
    ? valueText(values[0])
    : describeWitness(action);
}

/** One for each node. They refer to each other by their numbers, from 1. */
export function graphLines(
  graph: GraphNode[],
  say = {
    decision: decisionText,
    seen: describeWitness,
    steps: (count: number): string => `${count} steps`,
  },
): string[] {
  return graph.map(({ action, repeats, staying, next }, own) => {
    const goes = (node: number): string =>
      node === own ? (repeats > 1 ? "start this again" : "repeat") : `go to ${node + 1}`;
    const head = say.decision(action);
    if (new Set(next.map(({ node }) => node)).size === 1 && repeats === 1)
      return next[0].node === own ? `${head}, for ever` : `${head}, then ${goes(next[0].node)}`;
    const exits = next
      .filter(({ seen }) => seen !== staying)
      .map(({ seen, node }) => `if ${say.seen(seen)}, ${goes(node)}`);
    const stay = next.find(({ seen }) => seen === staying);
    return stay
      ? `${head} for ${say.steps(repeats)}, then ${goes(stay.node)}${exits.map((exit) => `; but ${exit}`).join("")}`
      : `${head}: ${exits.join("; ")}`;
  });
}

/** With its header. */
export function thresholdTable({
  weight,
  states,
}: NonNullable<BeliefPolicy["thresholds"]>): string[][] {
  // With stages, a state need not exist in every row.
  const names = [...new Set(states.flatMap(({ state }) => Object.keys(state)))];
  const rows = states.flatMap(({ state, stretches }) =>
    stretches.map(({ from, to, action }, k) => [
      ...names.map((name) => (k === 0 && name in state ? valueText(state[name]) : "")),
      `${figure(from, 3)} to ${figure(to, 3)}`,
      decisionText(action),
    ]),
  );
  return [[...names, weight, "decision"], ...rows];
}

export const UNLEARNT =
  "Beliefs stay as they are today, since the model does not give the chance of what is seen in a form that can be learnt from.";
