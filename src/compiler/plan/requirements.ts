// Bounds `require` over boxes of decisions, so that the allowed ones are found without trying them all.
import { boundsOf } from "../intervals/symbolic.js";
import { type Model, nodesOf, type Step } from "../model/model.js";
import { fixedNumber, isExpectation, type Node, reachable, readsOf } from "../model/node.js";

/** Fewer combinations than this are tried one by one about as quickly as boxes of them are. */
const WORTH_LISTING = 128;
/** Bounds take several nodes for each of the requirements'. */
const MOST_NODES_BOUNDED = 20_000;

export interface Listing {
  /** For each stage, `Equations.mayAllow`. */
  tests: Node[];
  /** By the node of a state, an action or the time, that of a box's upper end. The first holds the lower. */
  uppers: Map<Node, Node>;
}

/** Conditions that must all hold, in the order in which they are tried. */
export function conjunctsOf(conditions: Node[]): Node[] {
  const conjuncts: Node[] = [];
  const pending = conditions.toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.op === "if" && fixedNumber(node.args[2]) === 0)
      pending.push(node.args[1], node.args[0]);
    else conjuncts.push(node);
  }
  return conjuncts;
}

/** A mean is too costly to bound, so it is left out. Where it may be undefined, what follows must not hide that. */
function boundedConditions(model: Model, { requirements }: Step): Node[] {
  const hasMean = (node: Node): boolean => reachable([node]).some(isExpectation);
  const actionBits = model.actions.reduce((bits, { bit }) => bits | bit, 0n);
  const written = nodesOf(requirements);
  // Those on actions alone come first, as `Equations.possible` does.
  const first = written.filter((node) => (node.reads & ~actionBits) === 0n && !hasMean(node));
  const others = conjunctsOf(written.filter((node) => !first.includes(node)));
  const end = others.findIndex((node) => hasMean(node) && !node.range.defined);
  return [...first, ...(end < 0 ? others : others.slice(0, end)).filter((node) => !hasMean(node))];
}

/** Undefined where decisions are few, or no requirement could rule out a box of them. */
export function listingOf(model: Model, thorough: boolean): Listing | undefined {
  const { graph, steps, states, actions, time } = model;
  const combinationsIn = (step: Step): number =>
    step.actions.reduce((count, k) => count * actions[k].domain.size, 1);
  if (!thorough && steps.every((step) => combinationsIn(step) < WORTH_LISTING)) return undefined;
  const conditions = steps.map((step) => graph.all(boundedConditions(model, step)));
  const reads = readsOf(conditions);
  if (!actions.some(({ bit }) => bit & reads) || reachable(conditions).length > MOST_NODES_BOUNDED)
    return undefined;
  const uppers = new Map(
    [...states, ...actions, time]
      .filter(({ bit }) => bit & reads)
      .map((variable) => {
        const lower = graph.variable(variable);
        const upper = graph.declare({ role: "auxiliary", name: `upper ${variable.name}` });
        return [lower, graph.variable(upper, lower.range)];
      }),
  );
  const tests = conditions.map((condition) => {
    const { low, high } = boundsOf(graph, condition, uppers);
    return graph.apply("add", [low, high]);
  });
  return { tests, uppers };
}
