// What is random often sees the state and the decision only through a few numbers, such as the water
// left after a release. They are the post-decision state, and a distribution is built once for each.
import type { Domain } from "../../base/values/domain.js";
import type { Graph } from "../model/graph.js";
import type { Model } from "../model/model.js";
import {
  isExpectation,
  isNumeric,
  type Node,
  reachable,
  readsOf,
  type Variable,
} from "../model/node.js";
import { Slots } from "./slots.js";
import { type Term, termsOf, totalOf } from "./sums.js";
import { ValueSets } from "./value-sets.js";

/** The search is quadratic in the nodes, and a wide post-decision state saves nothing anyway. */
const MOST_NODES = 1000;
const MOST_CANDIDATES = 64;

/** All that some formulas read of the state and the decision. */
export interface PostDecision {
  /** Computed values, each with a set that holds it. */
  values: Map<Node, Domain>;
  /** The variables that are read directly. */
  reads: bigint;
  /** The combinations of both. */
  count: number;
}

/** Adds up first what is not random in each sum, so that `stock + rain - release` holds `stock - release`. */
function regrouped(graph: Graph, roots: Node[]): Node[] {
  const isSure = (node: Node): boolean => !graph.isRandom(node);
  const replacements = new Map<Node, Node>();
  for (const node of reachable(roots, isSure)) {
    const terms = [...termsOf(node, (inner) => !isSure(inner))];
    const sure = terms.filter(([term]) => isSure(term));
    if (sure.filter(([term]) => term.reads !== 0n).length < 2) continue;
    const random = terms
      .filter(([term]) => !isSure(term))
      .map(([term, coefficient]): Term => [graph.substitute([term], replacements)[0], coefficient]);
    replacements.set(node, totalOf(graph, [...sure, ...random]));
  }
  return replacements.size > 0 ? graph.substitute(roots, replacements) : roots;
}

export class PostDecisions {
  private readonly slots: Slots;
  private readonly sets: ValueSets;
  /** The bits of what is known when deciding. */
  private readonly known: bigint;

  /** The `auxiliaries` count as known, so that a value may also follow some of the draws. */
  constructor(
    private readonly model: Model,
    auxiliaries: Variable[] = [],
  ) {
    const { states, actions, time, graph } = model;
    this.slots = new Slots(model, auxiliaries);
    this.sets = new ValueSets(this.slots);
    this.known =
      [...states, ...actions, time, ...auxiliaries].reduce((bits, { bit }) => bits | bit, 0n) &
      ~graph.random;
  }

  private isKnown({ reads }: Node): boolean {
    return (reads & ~this.known) === 0n;
  }

  /** What the roots read, where they see no further than the `stops`. */
  private through(roots: Node[], stops: Map<Node, Domain>): PostDecision {
    const found: PostDecision = { values: new Map(), reads: 0n, count: 1 };
    for (const node of reachable(roots, (node) => stops.has(node) || isExpectation(node))) {
      const set = stops.get(node);
      if (set) {
        found.values.set(node, set);
        found.count *= set.size;
      } else if (node.op === "variable" || isExpectation(node))
        found.reads |= node.reads & this.known;
    }
    found.count *= this.slots.combinations(found.reads);
    return found;
  }

  /** The values with fewest combinations that a local search finds. */
  of(roots: Node[]): PostDecision {
    const nodes = reachable(roots, isExpectation).filter(
      (node) => node.reads !== 0n && this.isKnown(node),
    );
    const plain = this.through(roots, new Map());
    if (nodes.length > MOST_NODES) return plain;
    let stops = new Map<Node, Domain>();
    for (const node of nodes.toReversed()) {
      if (node.op === "variable" || !isNumeric(node) || stops.size === MOST_CANDIDATES) continue;
      const set = this.sets.of(node, this.slots.combinations(node.reads) / 2);
      if (set) stops.set(node, set);
    }
    if (stops.size === 0) return plain;
    let best = this.through(roots, stops);
    const tryWithout = (isDropped: (stop: Node) => boolean): void => {
      const fewer = new Map([...stops].filter(([stop]) => !isDropped(stop)));
      if (fewer.size === stops.size) return;
      const tried = this.through(roots, fewer);
      if (tried.count <= best.count) [best, stops] = [tried, fewer];
    };
    const below = new Map([...stops.keys()].map((stop) => [stop, new Set(reachable(stop.args))]));
    for (const node of nodes.toReversed()) {
      if (!stops.has(node) && node.op !== "variable") continue;
      // Several values may all follow from this one.
      tryWithout((stop) => below.get(stop)!.has(node));
      if (best.values.has(node)) tryWithout((stop) => stop === node);
    }
    return 2 * best.count <= plain.count ? best : plain;
  }

  /** The roots with their sums regrouped, if that shows a smaller post-decision state. */
  arranged(roots: Node[]): Node[] {
    const { graph } = this.model;
    if (reachable(roots).length > MOST_NODES || readsOf(roots) & graph.unseen) return roots;
    const others = regrouped(graph, roots);
    const rows = (own: Node[]): number =>
      own.reduce((sum, root, k) => sum + (others[k] === roots[k] ? 0 : this.of([root]).count), 0);
    return rows(others) < rows(roots) ? others : roots;
  }
}
