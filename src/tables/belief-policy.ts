// A policy over beliefs in two readable forms: thresholds on one weight, and a small graph.
import type { Witness } from "../base/diagnostics/diagnostic.js";
import type { AlphaVectors } from "../runtime/beliefs/alpha-vectors.js";
import type { Kernels } from "../runtime/beliefs/kernel.js";
import type { Signals } from "../runtime/beliefs/signals.js";
import type { Weights } from "../runtime/mdp/belief-space.js";
import type { Point } from "../runtime/mdp/definition.js";
import type { Program } from "../runtime/mdp/program.js";
import { Domain } from "../base/values/domain.js";
import { readingsOf } from "../runtime/mdp/quantities.js";
import { normalised, type Situation } from "../runtime/mdp/situation.js";
import type { Solution } from "../runtime/solving/solution.js";

const SCAN = 200;
const HALVINGS = 12;
const MOST = { beliefs: 400, nodes: 14 };

function actionOf(program: Program, x: Point, decision: number): Witness {
  const decided = x.slice();
  program.decide(decided, decision);
  return program.show(decided, program.actions);
}

export interface Stretch {
  from: number;
  to: number;
  action: Witness;
}

/** How the decision at `x` changes as one weight goes from 0 to 1. */
export function thresholdsAt(
  program: Program,
  strategy: Solution,
  x: Point,
  weightsAt: (weight: number) => Weights,
): Stretch[] {
  const decide = (weight: number): number => strategy.decide(x.slice(), weightsAt(weight));
  const stretches: Stretch[] = [];
  for (let k = 0, before = -1; k <= SCAN; k++) {
    const decision = decide(k / SCAN);
    if (decision === before) continue;
    let [low, high] = [Math.max(0, k - 1) / SCAN, k / SCAN];
    for (let halving = 0; halving < HALVINGS && k > 0; halving++) {
      if (decide((low + high) / 2) === before) low = (low + high) / 2;
      else high = (low + high) / 2;
    }
    if (k > 0) stretches[stretches.length - 1].to = high;
    stretches.push({ from: high, to: 1, action: actionOf(program, x, decision) });
    before = decision;
  }
  return stretches;
}

export interface GraphNode {
  action: Witness;
  /** How many steps in a row it is taken while `staying` is seen. */
  repeats: number;
  staying?: Witness;
  /** What can be seen, and which node follows; `staying` leads on only after the last repeat. */
  next: { seen: Witness; node: number }[];
}

export function seenIn(
  program: Program,
  kernels: Kernels,
  signals: Signals,
  signal: number,
): Witness {
  const { states, slots } = program;
  const shown = kernels.seen.map((id, k) => {
    const value = signals.value(signal, k);
    if (id < states.length) return [slots[id].name, slots[id].domain.show(value)];
    const { name, domain } = readingsOf(program)[id - states.length];
    return [name, domain ? new Domain(domain).show(value) : value];
  });
  return Object.fromEntries(shown);
}

/** Nodes that decide alike and lead on alike become one (Moore's algorithm). What was never seen can go anywhere. */
function minimised(nodes: GraphNode[]): GraphNode[] {
  let classes = nodes.map(() => 0);
  for (let count = 1; ;) {
    const numbers = new Map<string, number>();
    const before = classes;
    classes = nodes.map(({ action, next }, k) => {
      const key = JSON.stringify([
        before[k],
        action,
        next.map(({ seen, node }) => [seen, before[node]]),
      ]);
      return numbers.get(key) ?? numbers.set(key, numbers.size).size - 1;
    });
    if (numbers.size === count) break;
    count = numbers.size;
  }
  return [...new Set(classes)]
    .map((own) => nodes[classes.indexOf(own)])
    .map((node) => ({
      ...node,
      next: node.next.map((edge) => ({ ...edge, node: classes[edge.node] })),
    }));
}

/** A chain of nodes with one decision, whose other ways out agree, becomes one node that repeats. */
function withRepeats(nodes: GraphNode[]): GraphNode[] {
  const entries = (target: number): number =>
    nodes.flatMap(({ next }) => next).filter(({ node }) => node === target).length;
  const absorbed = new Set<number>();
  nodes.forEach((node, own) => {
    for (let k = 0; k < node.next.length && !absorbed.has(own); k++) {
      const { seen, node: target } = node.next[k];
      const later = nodes[target];
      const rest = ({ action, next }: GraphNode): string =>
        JSON.stringify([action, next.map((edge, j) => (j === k ? edge.seen : edge))]);
      if (
        target <= own ||
        entries(target) > 1 ||
        rest(later) !== rest(node) ||
        (node.staying ?? seen) !== seen
      )
        continue;
      Object.assign(node, { repeats: node.repeats + 1, staying: seen });
      node.next[k--].node =
        later.next.splice(0)[node.next.findIndex((edge) => edge.seen === seen)].node;
      absorbed.add(target);
    }
  });
  const kept = nodes.flatMap((_, k) => (absorbed.has(k) ? [] : [k]));
  return kept.map((k) => ({
    ...nodes[k],
    next: nodes[k].next.map((edge) => ({ ...edge, node: kept.indexOf(edge.node) })),
  }));
}

/** The policy from a situation as a graph whose first node comes first; undefined unless it is small. */
export function graphFrom(
  vectors: AlphaVectors,
  { x, weights }: Situation,
): GraphNode[] | undefined {
  const { pomdp } = vectors;
  const { program, tracking } = pomdp;
  const [kernels] = pomdp.kernels;
  const isDiscrete = kernels.groups.every(({ quantities }) =>
    quantities.every(({ continuous }) => !continuous),
  );
  if (pomdp.count > 1 || !isDiscrete) return undefined;
  const { actions } = pomdp.get(0);
  const numbers = new Map<string, number>();
  const beliefs: Float64Array[] = [];
  const numberOf = (belief: Float64Array): number => {
    const key = belief.map((weight) => Math.round(weight * 1e7)).join();
    if (!numbers.has(key)) numbers.set(key, beliefs.push(belief) - 1);
    return numbers.get(key)!;
  };
  numberOf(tracking.project(weights));
  const nodes: GraphNode[] = [];
  for (const belief of beliefs) {
    if (beliefs.length > MOST.beliefs || actions.length === 0) return undefined;
    const { decision, seen } = actions[vectors.choose(0, pomdp.get(0), belief).best];
    const next: GraphNode["next"] = [];
    seen.signals.forEach(belief, (signal, after) =>
      next.push({
        seen: seenIn(program, kernels, seen.signals, signal),
        node: numberOf(normalised(after)),
      }),
    );
    nodes.push({
      action: actionOf(program, x, decision),
      repeats: 1,
      next: next.sort((a, b) => (JSON.stringify(a.seen) < JSON.stringify(b.seen) ? -1 : 1)),
    });
  }
  const graph = withRepeats(minimised(nodes));
  return graph.length <= MOST.nodes ? graph : undefined;
}
