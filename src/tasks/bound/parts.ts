// Cuts a model into parts that are small enough to solve. A part follows some of the states, and
// chooses freely all else that their transition reads: actions, and copies of other states.
import type { Model } from "../../compiler/model/model.js";
import {
  isNumeric,
  type Node,
  reachable,
  readsOf,
  type Variable,
} from "../../compiler/model/node.js";
import { valueCount } from "../../base/math/range.js";
import { targetsOf } from "../../compiler/plan/factoring.js";
import { joined } from "../../compiler/plan/groups.js";
import { Slots } from "../../compiler/plan/slots.js";
import { type Summation, summationOf } from "../../compiler/plan/summation.js";
import { Domain } from "../../base/values/domain.js";

/** A whole number that reads more combinations of states than this, and has few values, is cut out. */
const WIDE = 4096;
const FEW_VALUES = 64;
/** This is in outcomes summed. A part takes in a state that it reads if it stays this cheap, or gets no dearer. */
const CHEAP = 2e7;
const MOST_AHEAD = 4e6;
const MOST_PAIRS = 4e6;

export interface Part {
  /** The slots of its states: first those that move on their own, then those that are steered. */
  drifting: number[];
  steered: number[];
  /** The bits of its states, and of all that it knows. */
  own: bigint;
  scope: bigint;
}

export class Parts {
  readonly list: Part[] = [];
  readonly slots: Slots;
  /** Values that tie many states together. Each part that reads one chooses it, like an action. */
  readonly cuts: { node: Node; variable: Variable }[] = [];
  readonly next: Node[];
  private readonly stateBits: bigint;

  constructor(
    readonly model: Model,
    planned: Slots,
    private readonly mostStates: number,
  ) {
    this.stateBits = model.states.reduce((bits, { bit }) => bits | bit, 0n);
    const written = model.steps[0].next.map(({ node }) => node);
    this.next = this.cut(
      this.cut(written, ({ op }) => op === "add"),
      () => true,
    );
    this.slots = planned.followedBy(this.cuts.map(({ variable }) => variable));
    const grown = model.states.map((_, slot) => this.grown(slot));
    const order = [...grown.keys()].sort((a, b) => grown[b].length - grown[a].length);
    for (const slot of order)
      if (this.list.every(({ own }) => !(own & model.states[slot].bit)))
        this.list.push(this.partOf(grown[slot]));
  }

  private cut(roots: Node[], isWanted: (node: Node) => boolean): Node[] {
    const { graph } = this.model;
    const plain = new Slots(this.model);
    const isCut = (node: Node): boolean =>
      isWanted(node) &&
      !node.variable &&
      (node.reads & ~this.stateBits) === 0n &&
      node.range.whole &&
      valueCount(node.range) <= FEW_VALUES &&
      plain.of(node.reads).length > 2 &&
      plain.combinations(node.reads) > Math.min(WIDE, this.mostStates);
    const replacements = new Map<Node, Node>();
    for (const node of reachable(roots, isCut).filter(
      (own) => isCut(own) && own.range.defined && isNumeric(own),
    )) {
      const { low, high } = node.range;
      const domain = new Domain({ kind: "number", members: { low, high, count: high - low + 1 } });
      const variable = graph.declare({ role: "auxiliary", name: node.name ?? "total", domain });
      this.cuts.push({ node, variable });
      replacements.set(node, graph.variable(variable));
    }
    return graph.substitute(roots, replacements, true);
  }

  /** The time's values count too. */
  combinations(bits: bigint): number {
    const { time, objective } = this.model;
    return (
      this.slots.combinations(bits) * (bits & time.bit ? (objective!.horizon.value as number) : 1)
    );
  }

  summationFor(states: number[]): Summation {
    const targets = targetsOf(this.model, this.next);
    return summationOf(
      this.model.graph,
      states.map((slot) => targets[slot]),
    );
  }

  private bitsOf(slots: number[]): bigint {
    return slots.reduce((bits, slot) => bits | this.slots.variables[slot].bit, 0n);
  }

  private partOf(states: number[]): Part {
    const { random } = this.model.graph;
    const own = this.bitsOf(states);
    const readBy = (slots: number[]): bigint => readsOf(slots.map((slot) => this.next[slot]));
    const groups = joined(states, (slot) => this.next[slot].reads & random);
    const drifting = groups.filter((group) => (readBy(group) & ~random & ~own) === 0n).flat();
    const steered = states.filter((slot) => !drifting.includes(slot));
    const scope = own | (readBy(states) & ~random);
    // Summing the drifting states out first keeps a table over their parents and the steered states.
    const ahead =
      this.combinations(readBy(drifting) & own) * this.combinations(this.bitsOf(steered));
    return ahead <= MOST_AHEAD
      ? { drifting, steered, own, scope }
      : { drifting: [], steered: states, own, scope };
  }

  private workOf({ drifting, steered, own, scope }: Part): number {
    const [drift, steer] = [drifting, steered].map(
      (states) => this.summationFor(states).outcomes + 10,
    );
    return this.combinations(own) * drift + this.combinations(scope) * steer;
  }

  /** A state with as many of its ancestors as can be afforded, nearest first. */
  private grown(first: number): number[] {
    const states = [first];
    let work = this.workOf(this.partOf(states));
    for (const slot of states) {
      for (const parent of this.slots.of(this.next[slot].reads & this.stateBits)) {
        const wider = [...states, parent];
        if (states.includes(parent) || this.combinations(this.bitsOf(wider)) > this.mostStates)
          continue;
        const more = this.workOf(this.partOf(wider));
        if (more > Math.max(CHEAP, 1.1 * work)) continue;
        work = more;
        states.push(parent);
      }
    }
    return states;
  }

  /** The part that can compute a node. One may be made, or learn of an action or two, for that. */
  homeOf({ reads }: Node): Part | undefined {
    const { graph, time } = this.model;
    if (reads & graph.random) return undefined;
    const states = reads & this.stateBits;
    const holds = (bits: bigint, wanted: bigint): boolean => (wanted & ~bits) === 0n;
    const able = this.list.filter(({ scope }) => holds(scope, reads));
    if (able.length > 0) return able.find(({ own }) => holds(own, states)) ?? able[0];
    const choices = (bits: bigint): number => this.slots.of(bits & ~time.bit).length;
    const near = this.list.find(({ own, scope }) =>
      states === 0n
        ? choices(reads & ~scope) === 0
        : holds(own, states) &&
          choices(reads & ~scope) <= 2 &&
          this.combinations(scope | reads) <= MOST_PAIRS,
    );
    if (near) near.scope |= reads;
    else if (states === 0n && choices(reads) <= 1)
      return this.list[this.list.push({ drifting: [], steered: [], own: 0n, scope: reads }) - 1];
    return near;
  }
}
