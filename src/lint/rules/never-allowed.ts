import { snippet } from "../../compiler/trace.js";
import { nodesOf } from "../../compiler/model/model.js";
import type { Node } from "../../compiler/model/node.js";
import type { Lint, Subject } from "../subject.js";
import { describeMembers, describeSets } from "../wording.js";

/** Of a longer range of numbers, only the runs at its two ends are sought. */
const FEW_CHOICES = 32;
const MOST_CHOICES = 1e6;

export function* neverAllowed({ general }: Subject): Iterable<Lint> {
  if (!general || general.isReshaped) return;
  const { model, prover } = general;
  const { graph } = model;
  for (const { actions, requirements, stops } of model.steps) {
    const live = [...nodesOf(model.existence), graph.not(graph.any(nodesOf(stops)))];
    for (const action of actions.map((k) => model.actions[k])) {
      const { domain, name, bit } = action;
      const own = requirements.filter(({ node }) => node.reads & bit);
      if (action.within || own.length === 0 || domain.size > MOST_CHOICES) continue;
      const atMost = (a: Node, b: Node): Node => graph.apply("atMost", [a, b]);
      const isBarred = (first: number, last = first, by = requirements): boolean => {
        const [low, high] = [first, last].map((k) => graph.constant(domain.at(k)));
        const chosen = graph.variable(action);
        return prover.never(
          graph.all([atMost(low, chosen), atMost(chosen, high), ...nodesOf(by), ...live]),
        );
      };
      const barredIn = (first: number, last: number): number[] => {
        const count = last - first + 1;
        if (count <= FEW_CHOICES || domain.step === 0)
          return Array.from({ length: count }, (_, k) => first + k).filter((k) => isBarred(k));
        if (!isBarred(first) && !isBarred(last)) return [];
        if (isBarred(first, last)) return Array.from({ length: count }, (_, k) => first + k);
        const middle = Math.floor((first + last) / 2);
        return [...barredIn(first, middle), ...barredIn(middle + 1, last)];
      };
      const barred = barredIn(0, domain.size - 1);
      // If nothing is allowed, every state is a stop or has been found a dead end.
      if (barred.length === 0 || barred.length === domain.size) continue;
      const culprit = own.find((one) => isBarred(barred[0], barred[0], [one]));
      const reason = culprit
        ? `${snippet(culprit.span)} rules that out in every state.${describeSets(culprit.node)}`
        : "together, the `require`s rule that out in every state.";
      yield {
        code: "never-allowed",
        message: `The action \`${name}\` can never be ${describeMembers(domain, barred)}: ${reason} Loosen the \`require\`, or narrow the action's set.`,
        span: action.span,
      };
    }
  }
}
