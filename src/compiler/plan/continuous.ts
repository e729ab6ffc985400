// What a model with `within` needs besides its plan: each step's transition as a function of the
// post-decision state, and intervals that show where a better decision may hide.
import { Domain } from "../../base/values/domain.js";
import type { ContinuousFactor, ContinuousShape } from "../../runtime/continuous/equations.js";
import { boundsOf } from "../intervals/symbolic.js";
import { clausesOf, type Model, nodesOf, type Step } from "../model/model.js";
import { drawsUnder, isExpectation, type Node, reachable, readsOf } from "../model/node.js";
import type { Formulas } from "./formulas.js";
import { joined } from "./groups.js";
import { isIntegrated, likelyOutcomes } from "./outcomes.js";
import type { Planned } from "./plan.js";
import { postDecisionOf, regrouped } from "./least-cut.js";
import { type Summation, summationOf } from "./summation.js";
import { bendsOf, type Target, tracedAt } from "./usage.js";

/** Larger formulas go without intervals, which take several nodes for each of theirs. */
const MOST_NODES_BOUNDED = 2000;

const MOST_PINS = 8;

export interface PlannedFactor {
  factor: ContinuousFactor;
  summation: Summation;
}

export interface PlannedStep {
  shape: ContinuousShape;
  ends: Node[];
  inputs: Node[];
  factors: PlannedFactor[];
  /** As `ContinuousStep.enclose` gives them, and the reward that they are about. */
  enclosure: Node[];
  sketch: Node;
  pins: { k: number; signal: Node }[];
}

/** A formula of one continuous state, at whose roots the model jumps or bends. */
export interface PlannedBreak {
  slot: number;
  signal: Node;
  isJump: boolean;
}

export class ContinuousPlanner {
  /** A set of its own for each continuous state, which stands for the knots that solving will choose. */
  readonly knots = new Map<Domain, number>();
  /** For each continuous action, the variable that holds the upper end of a box. */
  readonly uppers = new Map<Node, Node>();
  private readonly model: Model;
  private readonly grids: (Domain | undefined)[];

  constructor(private readonly planned: Planned) {
    const { graph, states, actions } = (this.model = planned.model);
    this.grids = states.map(({ domain, grid, within }, slot) => {
      if (!within) return grid ? domain : undefined;
      const own = new Domain(domain.data);
      this.knots.set(own, slot);
      return own;
    });
    for (const action of actions.filter(({ within }) => within)) {
      const { name, domain } = action;
      const upper = graph.declare({ role: "auxiliary", name: `upper ${name}`, domain, grid: true });
      this.uppers.set(graph.variable(action), graph.variable(upper));
    }
  }

  /** Values after the states' are durations. */
  private factorOf(nodes: Node[], slots: number[]): PlannedFactor {
    const { graph, states } = this.model;
    const targets = slots.map((slot): Target => {
      const node = nodes[slot];
      if (slot >= states.length) return { node, curved: true };
      const [grid, { within, name }] = [this.grids[slot], states[slot]];
      return grid ? { node, grid, curved: within } : { node, member: name };
    });
    const roots = slots.map((slot) => nodes[slot]);
    const draws = drawsUnder(roots);
    const factor = {
      targets: slots.filter((slot) => slot < states.length),
      lasts: slots.includes(states.length),
      mixed: (readsOf(roots) & graph.unseen) !== 0n,
      integrated: draws.filter(isIntegrated).length,
      outcomes: draws
        .filter((draw) => !isIntegrated(draw))
        .reduce((count, draw) => count * likelyOutcomes(draw), 1),
    };
    return { factor, summation: summationOf(graph, targets) };
  }

  /** Each mean is stood in for by its formula at the middle of its draws. */
  private sketchOf(reward: Node): Node {
    const { graph } = this.model;
    const means = reachable([reward], isExpectation).filter(isExpectation);
    const middles = means.map((mean): [Node, Node] => [
      mean,
      tracedAt(graph, mean.args[0], drawsUnder(mean.args), 0.5),
    ]);
    return graph.substitute([reward], new Map(middles))[0];
  }

  step({ step, means, allows }: Formulas): PlannedStep {
    const { graph, states, actions, objective, time } = this.model;
    const { plan, slots } = this.planned;
    const nodes = regrouped(
      graph,
      nodesOf([...step.next, ...(plan.semiMarkov ? [step.duration] : [])]),
    );
    const continuous = [...states, ...actions].reduce(
      (bits, { grid, bit }) => (grid ? bits | bit : bits),
      0n,
    );
    const post = postDecisionOf(graph, nodes, continuous);
    const inputs = [...post.continuous, ...post.whole];
    // All that is certain is one factor, which saves calls.
    const certain = [...nodes.keys()].filter((slot) => !graph.isRandom(nodes[slot]));
    const random = [...nodes.keys()].filter((slot) => !certain.includes(slot));
    const groups = [certain, ...joined(random, (slot) => nodes[slot].reads & graph.random)];
    const factors = groups
      .filter((group) => group.length > 0)
      .map((group) =>
        this.factorOf(
          nodes,
          group.toSorted((a, b) => a - b),
        ),
      );

    const reward = objective ? means[objective.reward] : graph.constant(0);
    const isCost = objective?.direction === "minimize";
    const sketch = this.sketchOf(isCost ? graph.apply("negate", [reward]) : reward);
    const bounds = [allows, sketch, ...inputs].map((node) => {
      if (reachable([node]).length <= MOST_NODES_BOUNDED) return boundsOf(graph, node, this.uppers);
      return { low: graph.constant(NaN), high: graph.constant(NaN) };
    });
    return {
      shape: {
        continuous: post.continuous.length,
        whole: post.whole.map(({ range: { low, high } }) => ({ low, high })),
        reads: slots.of(post.reads & ~time.bit),
        timed: (post.reads & time.bit) !== 0n,
      },
      ends: nodesOf(step.ends),
      inputs,
      factors,
      enclosure: bounds.flatMap(({ low, high }, k) => (k < 2 ? [high] : [low, high])),
      sketch,
      pins: this.pinsOf(step),
    };
  }

  /** A fixed cost of trading is paid at every amount but one, which no search would hit upon. */
  private pinsOf(step: Step): PlannedStep["pins"] {
    const { graph, states, actions, time } = this.model;
    const known = states.reduce((bits, { bit }) => bits | bit, time.bit);
    const nodes = reachable(nodesOf(clausesOf(step)));
    const continuous = step.actions.map((k) => actions[k]).filter(({ within }) => within);
    return continuous.flatMap(({ bit }, k) => {
      const bends = nodes
        .filter(({ reads }) => (reads & ~known) === bit)
        .flatMap((node) => bendsOf(graph, node).map((bend) => ({ ...bend, node })));
      // `abs(a) > 0` and `a < 0 or a > 0` single out a value as `a == 0` does.
      const jumps = bends.filter(({ kind, levels }) => kind === "jump" && Array.isArray(levels));
      const kinks = jumps.length > 0 ? bends.filter(({ node }) => node.op === "abs") : [];
      const signals = new Set([...jumps, ...kinks].map(({ signal }) => signal));
      return [...signals].slice(0, MOST_PINS).map((signal) => ({ k, signal }));
    });
  }

  swing(): number {
    const { graph, steps, objective } = this.model;
    const parts = objective ? steps.map(({ rewards }) => rewards[objective.reward]) : [];
    const widths = parts
      .flatMap(({ step, end }) => [step ?? [], end ?? []].flat())
      .map(({ node }) => (graph.isRandom(node) ? node.range.high - node.range.low : 0));
    return Math.max(0, ...widths);
  }

  start(): PlannedFactor | undefined {
    const { start, states } = this.model;
    return start && this.factorOf(nodesOf(start), [...states.keys()]);
  }

  breaks(): PlannedBreak[] {
    const { graph, states, steps, existence } = this.model;
    const nodes = reachable(nodesOf([...steps.flatMap(clausesOf), ...existence]));
    return states.flatMap(({ within, bit }, slot) =>
      nodes
        .filter(({ reads }) => within && reads === bit)
        .flatMap((node) => bendsOf(graph, node))
        .flatMap(({ signal, levels, kind }) =>
          (Array.isArray(levels) ? levels : []).map((level) => ({
            slot,
            signal: graph.apply("subtract", [signal, graph.constant(level)]),
            isJump: kind === "jump",
          })),
        ),
    );
  }
}
