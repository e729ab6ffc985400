// The model with its chance taken out, for the method `deterministic`.
import { definitionOf } from "../../compiler/emit/definition.js";
import type { Graph } from "../../compiler/model/graph.js";
import { clausesOf, mapStep, type Model, nodesOf } from "../../compiler/model/model.js";
import { isDistribution, type Node, reachable } from "../../compiler/model/node.js";
import { isContinuousFamily } from "../../base/math/operations.js";
import { planOf } from "../../compiler/plan/plan.js";
import { Program } from "../../runtime/mdp/program.js";

/** What must be a member of a set: a state without a grid, an index, a condition, the size of a count. */
function membersIn({ steps, states }: Model, nodes: Node[]): Node[] {
  const needed = ({ op, args }: Node): Node[] =>
    ["position", "contains", "equal"].includes(op)
      ? args
      : ["if", "binomial", "multinomial"].includes(op)
        ? [args[0]]
        : [];
  const discrete = steps.flatMap(({ next }) => nodesOf(next.filter((_, k) => !states[k].grid)));
  return reachable([...discrete, ...nodes.flatMap(needed)]);
}

function typical(graph: Graph, draw: Node, distribution: Node, isMember: boolean): Node {
  const { op, args, span } = distribution;
  const of = (other: Node): Node => typical(graph, draw, other, isMember);
  if (op === "if" && isDistribution(distribution))
    return graph.apply("if", [args[0], of(args[1]), of(args[2])], span);
  if (op === "rounded") {
    const certain = graph.apply("normal", [of(args[0]), graph.constant(0)], span);
    return graph.apply(
      "outcomeValue",
      [graph.apply("rounded", [certain, args[1]], span), graph.constant(0)],
      span,
    );
  }
  if (op === "nodes" || op === "quantiles") return of(args[0]);
  return isMember && !isContinuousFamily(op)
    ? graph.apply("quantile", [distribution, graph.constant(0.5)], span)
    : graph.expected(graph.draw(draw.variable!, distribution), span);
}

/** Every draw is at its mean. A discrete one that must stay one of its values is at its median. */
export function atMeans(model: Model): Program {
  const { graph, steps } = model;
  const nodes = reachable(nodesOf(steps.flatMap(clausesOf)));
  const members = new Set(membersIn(model, nodes));
  const fixed = new Map<Node, Node>();
  for (const draw of nodes.filter(
    ({ op, variable }) => op === "draw" && variable!.role === "draw",
  )) {
    const [distribution] = graph.substitute(draw.args, fixed, true);
    fixed.set(draw, typical(graph, draw, distribution, members.has(draw)));
  }
  const certain = steps.map((step) => mapStep(step, (own) => graph.substitute(own, fixed, true)));
  return new Program(definitionOf(planOf({ ...model, steps: certain })));
}
