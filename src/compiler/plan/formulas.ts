// The means and conditions that solving needs of one step.
import { meanOf } from "../model/mean.js";
import { type Clause, type Model, nodesOf, type RewardParts, type Step } from "../model/model.js";
import { isExpectation, type Node, reachable } from "../model/node.js";

export interface Formulas {
  step: Step;
  /** Each reward's mean, with what comes at the end discounted to the start of the step, and without. */
  means: Node[];
  undiscounted: Node[];
  /** The mean that each `subject to` limits, with its own discount. */
  limited: Node[];
  /** By `subject to`: see `Limit.scale`. */
  limitScales: (Node | undefined)[];
  terminals: Node[];
  duration: Node;
  allows: Node;
  /** The requirements that read only actions. */
  possible: Node;
}

/** Whether a node holds an `expected` over something unseen, and so changes with the beliefs. */
export function readsBeliefs({ graph }: Model, nodes: Node[]): boolean {
  return reachable(nodes).some(
    (node) => isExpectation(node) && (node.args[0].reads & graph.unseen) !== 0n,
  );
}

export function formulasOf(model: Model, step: Step): Formulas {
  const { graph, objective } = model;
  const zero = graph.constant(0);
  const mean = (clause?: Clause): Node => (clause ? meanOf(graph, clause.node, clause.span) : zero);
  const withEnd = ({ step: now, end }: RewardParts, discount?: Node): Node => {
    const wait = discount && graph.apply("power", [discount, step.duration.node]);
    const later = end && wait ? { ...end, node: graph.apply("multiply", [end.node, wait]) } : end;
    return graph.apply("add", [mean(now), mean(later)]);
  };
  const constraints = objective?.constraints ?? [];
  const limitScales = constraints.map(({ discount }) =>
    model.clock && discount !== objective!.discount
      ? graph.apply("power", [
          graph.apply("divide", [discount, objective!.discount]),
          graph.variable(model.clock),
        ])
      : undefined,
  );
  const requirements = nodesOf(step.requirements);
  const actionBits = model.actions.reduce((bits, { bit }) => bits | bit, 0n);
  return {
    step,
    means: step.rewards.map((parts) => withEnd(parts, objective?.discount)),
    undiscounted: step.rewards.map((parts) => withEnd(parts)),
    limited: constraints.map(({ reward, discount }, k) => {
      const own = withEnd(step.rewards[reward], discount);
      return limitScales[k] ? graph.apply("multiply", [own, limitScales[k]]) : own;
    }),
    limitScales,
    terminals: step.rewards.map(({ terminal }) => mean(terminal)),
    duration: mean(step.duration),
    allows: graph.all(requirements),
    possible: graph.all(
      requirements.filter(
        (node) => (node.reads & ~actionBits) === 0n && !readsBeliefs(model, [node]),
      ),
    ),
  };
}
