// Equal expressions are one node, so two choices do the same if putting each in gives the same nodes.
import { clausesOf, nodesOf } from "../../compiler/model/model.js";
import { type Node, reachable } from "../../compiler/model/node.js";
import type { Lint, Subject } from "../subject.js";
import { describeMembers } from "../wording.js";

const MOST_CHOICES = 24;
/** Nodes rebuilt. */
const BUDGET = 5e4;

export function* sameChoice({ general }: Subject): Iterable<Lint> {
  if (!general || general.isReshaped) return;
  const { model, prover } = general;
  const { graph, states, actions, steps } = model;
  let left = BUDGET;
  for (const [position, action] of actions.entries()) {
    const { domain, key } = action;
    const own = steps.find((step) => step.actions.includes(position))!;
    // Inner stages hold an enclosing stage's action as a state.
    const held = states.findIndex((state) => state.key === key);
    const variables = [action, ...(held < 0 ? [] : [states[held]])].map((part) =>
      graph.variable(part),
    );
    const effects = steps.flatMap((step) =>
      nodesOf(
        clausesOf({
          ...step,
          next: step.next.filter((_, k) => k !== held),
          requirements: step === own ? [] : step.requirements,
          policies: [],
        }),
      ).filter(({ reads }) => variables.some((variable) => variable.reads & reads)),
    );
    if (action.within || domain.size > MOST_CHOICES || effects.length === 0) continue;
    left -= domain.size * reachable(effects).length;
    if (left < 0) return;

    const given = (roots: Node[], k: number): Node[] =>
      graph.substitute(
        roots,
        new Map(variables.map((one) => [one, graph.constant(domain.at(k))])),
        true,
      );
    const groups = new Map<string, number[]>();
    for (let k = 0; k < domain.size; k++) {
      const signature = given(effects, k)
        .map(({ id }) => id)
        .join();
      groups.set(signature, [...(groups.get(signature) ?? []), k]);
    }
    // A choice that a `require` ties to other actions may be there to allow those.
    const requirements = nodesOf(own.requirements);
    const ties = requirements.filter(({ reads }) => reads & action.bit);
    const others = actions.reduce(
      (bits, other) => (other === action ? bits : bits | other.bit),
      0n,
    );
    if (ties.some(({ reads }) => reads & others)) continue;
    for (const [first, ...rest] of groups.values()) {
      const twins = rest.filter(
        (k) => !prover.never(graph.all([...given(ties, first), ...given(ties, k)])),
      );
      if (twins.length === 0) continue;
      yield {
        code: "same-choice",
        message: `Setting \`${action.name}\` to ${describeMembers(domain, twins)} does just what ${describeMembers(domain, [first])} does, so they always tie. Give each choice its effect and its cost, or take it out of the set.`,
        span: action.span,
      };
    }
  }
}
