// What must be generated to solve on counts: the draws that exchangeable parts share, and the
// distribution of one part of each group given those.
import type { Alike } from "../../runtime/mdp/alike.js";
import { type Model, nodesOf } from "../model/model.js";
import { drawsUnder, type Node, readsOf } from "../model/node.js";
import { isListed, standIn } from "./convolution.js";
import { type Symmetry, symmetryOf } from "./exchangeable.js";
import { durationTargets, targetsOf } from "./factoring.js";
import type { Formulas } from "./formulas.js";
import { type Summation, summationOf } from "./summation.js";
import type { Target } from "./usage.js";

/** The summations of an `AlikeLaw`. */
export interface LawPlan {
  shared: Summation;
  /** The variables that stand for the shared draws in the parts. */
  given: Node[];
  parts: Summation[];
}

export interface AlikePlan {
  alike: Alike;
  step: LawPlan;
  start?: LawPlan;
}

/** Undefined if the parts share a draw whose outcomes cannot be listed by themselves. */
function lawOf(
  model: Model,
  { groups }: Symmetry,
  values: Node[],
  last: Target[],
): LawPlan | undefined {
  const { graph } = model;
  const targets = targetsOf(model, values);
  const draws = groups.flatMap(([{ states }]) => {
    const others = readsOf([
      ...values.filter((_, slot) => !states.includes(slot)),
      ...last.map(({ node }) => node),
    ]);
    return drawsUnder(states.map((slot) => values[slot])).filter(
      ({ variable }) => variable!.bit & others,
    );
  });
  const shared = [...new Set(draws)];
  if (!shared.every(isListed)) return undefined;
  const given = shared.map(({ name, range }) => standIn(graph, name ?? "shared", range));
  const replacements = new Map(shared.map((draw, k) => [draw, given[k]]));
  const counted = new Set(groups.flat().flatMap(({ states }) => states));
  return {
    shared: summationOf(graph, [
      ...targets.filter((_, slot) => !counted.has(slot)),
      ...shared.map((node) => ({ node })),
      ...last,
    ]),
    given,
    parts: groups.map(([{ states }]) => {
      const nodes = graph.substitute(
        states.map((slot) => values[slot]),
        replacements,
      );
      return summationOf(
        graph,
        states.map((slot, k) => ({ ...targets[slot], node: nodes[k] })),
      );
    }),
  };
}

export function alikePlanOf(
  model: Model,
  formulas: Formulas,
  thorough: boolean,
): AlikePlan | undefined {
  const symmetry = symmetryOf(model, formulas, thorough);
  const { next, duration } = formulas.step;
  const step =
    symmetry && lawOf(model, symmetry, nodesOf(next), durationTargets(model, duration.node));
  if (!step) return undefined;
  const { groups, pointers, keepsStart } = symmetry;
  const isDrawn = keepsStart && drawsUnder(nodesOf(model.start!)).length > 0;
  return {
    alike: {
      groups,
      pointers,
      branches: step.shared.outcomes,
      outcomes: Math.max(...step.parts.map(({ outcomes }) => outcomes)),
      isForced: thorough || undefined,
    },
    step,
    start: isDrawn ? lawOf(model, symmetry, nodesOf(model.start!), []) : undefined,
  };
}
