// A local search for the auxiliaries that make one stage cheapest.
import type { Model } from "../model/model.js";
import { isExpectation, type Node, reachable } from "../model/node.js";
import {
  type Auxiliary,
  type Candidates,
  postDecisionAuxiliary,
  rewritten,
} from "./auxiliaries.js";
import type { Factoring } from "./factoring.js";
import { PostDecisions } from "./post-decision.js";

/** Each trial schedules the whole stage, so only this many auxiliaries are tried one by one. */
const MOST_SINGLED_OUT = 12;
const MOST_FAMILIES = 4;
/** Costs are rough, so more auxiliaries are taken only if they leave this share. */
const CLEAR_GAIN = 0.85;

export class AuxiliaryChoice {
  private taken: Auxiliary[] = [];
  private cheapest: Factoring;
  private readonly byNode = new Map<Node, Auxiliary>();
  private readonly tried = new Map<string, Factoring | undefined>();

  /** With `thorough`, the more auxiliaries the better. */
  constructor(
    private readonly model: Model,
    private readonly roots: Node[],
    plain: Factoring,
    private readonly thorough: boolean,
    private readonly factoringWith: (
      auxiliaries: Auxiliary[],
      costToBeat: number,
    ) => Factoring | undefined,
  ) {
    this.cheapest = plain;
    this.tried.set("", plain);
  }

  private consider(some: Auxiliary[]): Factoring | undefined {
    const auxiliaries = [...new Set(some)];
    const key = auxiliaries
      .map(({ node }) => node.id)
      .sort()
      .join();
    if (this.tried.has(key)) return this.tried.get(key);
    const tried = this.factoringWith(auxiliaries, this.thorough ? Infinity : this.cheapest.cost);
    this.tried.set(key, tried);
    const isBetter = this.thorough
      ? auxiliaries.length > this.taken.length
      : tried &&
        tried.cost < this.cheapest.cost * (auxiliaries.length > this.taken.length ? CLEAR_GAIN : 1);
    if (tried && isBetter) [this.cheapest, this.taken] = [tried, auxiliaries];
    return tried;
  }

  /** Tries some auxiliaries, and then the post-decision values of the factors that they leave, too. */
  private considerWithValues(auxiliaries: Auxiliary[], postDecisions?: PostDecisions): void {
    const factoring = this.consider(auxiliaries);
    if (!factoring || !postDecisions) return;
    const stage = factoring.blocks.length - 1;
    const { graph } = this.model;
    const nodes = reachable(this.roots, isExpectation);
    const sorted = auxiliaries.toSorted((a, b) => a.node.id - b.node.id);
    const originals = new Map(
      rewritten(graph, nodes, sorted).next.map((node, k) => [node, nodes[k]]),
    );
    const finder =
      sorted.length === 0
        ? postDecisions
        : new PostDecisions(
            this.model,
            sorted.map(({ variable }) => variable),
          );
    const byFactor = factoring.factors.flatMap((factor, k) => {
      if ((factor.stage ?? 0) !== stage || factor.sure) return [];
      const own = [...finder.of(factoring.summations[k].roots).values].flatMap(([value, set]) => {
        const node = originals.get(value);
        // A listed set holds only for these auxiliaries, or for a node that reads none.
        if (node && !this.byNode.has(node) && (node === value || set.step === 1))
          this.byNode.set(node, postDecisionAuxiliary(graph, node, set));
        return (node && this.byNode.get(node)) ?? [];
      });
      return own.length > 0 ? [own] : [];
    });
    this.consider([...auxiliaries, ...byFactor.flat()]);
    if (byFactor.length > MOST_SINGLED_OUT) return;
    for (const own of byFactor) this.consider([...auxiliaries, ...own]);
  }

  best({ draws, values, totals, families }: Candidates, postDecisions?: PostDecisions): Factoring {
    for (const auxiliary of [...values, ...totals]) this.byNode.set(auxiliary.node, auxiliary);
    // Sharing one draw gains nothing while another still ties the same states together.
    const apart = families.length <= MOST_FAMILIES ? families : [];
    for (const random of [[], draws, totals, ...apart])
      this.considerWithValues(random, postDecisions);
    for (const value of values) {
      const before = this.taken;
      this.consider([...before, value]);
      this.consider([...before, ...draws, value]);
      this.consider([value]);
    }
    for (const auxiliary of [...new Set([...draws, ...this.taken])].slice(0, MOST_SINGLED_OUT)) {
      const others = this.taken.filter((other) => other !== auxiliary);
      this.consider(others.length < this.taken.length ? others : [...others, auxiliary]);
    }
    return this.cheapest;
  }
}
