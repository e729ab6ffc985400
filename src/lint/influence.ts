// What can affect what, in this step or in any later one.
import { isStaged, type Model, nodesOf, type Step } from "../compiler/model/model.js";
import { type Node, reachable, type Variable } from "../compiler/model/node.js";

/** The variables that `roots` read, and those that the states among them come from. */
export function causesOf({ states, steps }: Model, roots: Node[]): Set<Variable> {
  const positions = new Map<Variable, number>(states.map((state, k) => [state, k]));
  const nodes = new Set(roots);
  const causes = new Set<Variable>();
  for (const { args, variable } of nodes) {
    for (const arg of args) nodes.add(arg);
    if (!variable) continue;
    causes.add(variable);
    if (positions.has(variable))
      for (const { next } of steps) nodes.add(next[positions.get(variable)!].node);
  }
  return causes;
}

/** The next values of the visible states, and the observations. */
export function seenIn({ states }: Model, { next, observations, duration }: Step): Node[] {
  return nodesOf([...next.filter((_, k) => !states[k].unseen), ...observations, duration]);
}

/** All that bears on what these rewards come to, by position. An action does not, merely by being in a `require`. */
export function bearingOn(model: Model, rewards: number[]): Node[] {
  const { graph, steps, states } = model;
  return steps.flatMap((step) => [
    ...nodesOf([
      ...rewards.flatMap((k) => Object.values(step.rewards[k])),
      ...step.stops,
      step.duration,
    ]),
    ...reachable(nodesOf(step.requirements)).filter(({ variable }) => variable?.role === "state"),
    ...seenIn(model, step).filter(({ reads }) => reads & graph.unseen),
    ...states
      .filter((_, k) => !states[k].unseen && step.next[k].node.reads & graph.unseen)
      .map((state) => graph.variable(state)),
    ...(isStaged(model) ? [graph.variable(states[0])] : []),
  ]);
}
