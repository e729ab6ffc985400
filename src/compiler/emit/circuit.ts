// `Equations.circuit`, for a model that is large enough to repay a kernel for its rows.
import { nodesOf, pairsIn } from "../model/model.js";
import { type Node, reachable } from "../model/node.js";
import { alternatives, isEndless, isIntegrated } from "../plan/outcomes.js";
import type { Writer } from "./writer.js";

/** The pairs of a state and a decision, over all times, whose rows take as long as making a kernel. */
const FEWEST_PAIRS = 1e5;
/** The kernel repeats them for each decision and outcome, so more would not fit its own limits. */
const MOST_NODES = 3000;

/** Whether a draw's outcomes can be written out. Those of an integrated or endless one depend on how it is used. */
function isListed(draw: Node): boolean {
  const isSimple = ({ op, value }: Node): boolean =>
    value !== undefined || op === "bernoulli" || op === "categorical";
  return !isIntegrated(draw) && !isEndless(draw) && alternatives(draw.args[0]).every(isSimple);
}

export function circuitText(writer: Writer): string | undefined {
  const { model, plan, formulas, slots, rowKeys, thorough } = writer.planned;
  const { graph, objective } = model;
  const times = plan.timed ? Number(objective?.horizon.value ?? 1) : 1;
  const pairs = model.steps.reduce((sum, step) => sum + pairsIn(model, step), 0);
  if (model.believed || (pairs * times < FEWEST_PAIRS && !thorough)) return undefined;

  const zero = graph.constant(0);
  const stages = formulas.map(({ step, means, terminals, duration, limited, allows }, stage) => ({
    stops: nodesOf(step.stops),
    terminal: objective ? terminals[objective.reward] : zero,
    allows,
    next: nodesOf(step.next),
    duration: step.duration.node,
    rowKey: rowKeys[stage],
    channels: [
      objective ? means[objective.reward] : zero,
      duration,
      objective?.per === undefined ? duration : means[objective.per],
      ...limited,
    ],
  }));
  const isConstant = ({ value }: Node): boolean => value !== undefined;
  const nodes = reachable(
    stages.flatMap((stage) => Object.values(stage).flat()),
    isConstant,
  );
  const draws = nodes.filter(({ op }) => op === "draw");
  if (nodes.length > MOST_NODES || !draws.every(isListed)) return undefined;

  const numbers = new Map(nodes.map((node, k) => [node, k]));
  const constants: string[] = [];
  const listed = nodes.map((node) => {
    if (isConstant(node)) return ["constant", constants.push(writer.inFunction.outside(node)!) - 1];
    if (node.op === "variable") return ["variable", slots.variables.indexOf(node.variable!)];
    return [node.op, ...node.args.map((arg) => numbers.get(arg))];
  });
  const roots = JSON.stringify(stages, (_, value) => numbers.get(value) ?? value);
  return `() => ({ nodes: ${JSON.stringify(listed)}, constants: [${constants.join(", ")}], stages: ${roots} })`;
}
