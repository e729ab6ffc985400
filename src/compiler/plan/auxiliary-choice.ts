// A local search for the auxiliaries that make one stage cheapest.
import type { Model } from "../model/model.js";
import type { Node } from "../model/node.js";
import { type Auxiliary, type Candidates, postDecisionAuxiliary } from "./auxiliaries.js";
import type { Factoring } from "./factoring.js";
import type { PostDecisions } from "./post-decision.js";

/** Each trial schedules the whole stage, so only this many auxiliaries are tried one by one. */
const MOST_SINGLED_OUT = 12;

export class AuxiliaryChoice {
  private taken: Auxiliary[] = [];
  private cheapest: Factoring;
  private readonly byNode = new Map<Node, Auxiliary>();
  private readonly tried = new Map<string, Factoring | undefined>();

  /** With `thorough`, the more auxiliaries the better. */
  constructor(
    private readonly model: Model,
    plain: Factoring,
    private readonly thorough: boolean,
    private readonly factoringWith: (auxiliaries: Auxiliary[]) => Factoring | undefined,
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
    const tried = this.factoringWith(auxiliaries);
    this.tried.set(key, tried);
    const isBetter = this.thorough
      ? auxiliaries.length > this.taken.length
      : tried && tried.cost < this.cheapest.cost;
    if (tried && isBetter) [this.cheapest, this.taken] = [tried, auxiliaries];
    return tried;
  }

  /** Tries some auxiliaries, and then the post-decision values of the factors that they leave, too. */
  private considerWithValues(auxiliaries: Auxiliary[], postDecisions?: PostDecisions): void {
    const factoring = this.consider(auxiliaries);
    if (!factoring || !postDecisions) return;
    const stage = factoring.blocks.length - 1;
    const byFactor = factoring.factors.flatMap((factor, k) => {
      if ((factor.stage ?? 0) !== stage || factor.sure) return [];
      const { values } = postDecisions.of(factoring.summations[k].roots);
      const own = [...values].map(([node, set]) => {
        if (!this.byNode.has(node))
          this.byNode.set(node, postDecisionAuxiliary(this.model.graph, node, set));
        return this.byNode.get(node)!;
      });
      return own.length > 0 ? [own] : [];
    });
    this.consider([...auxiliaries, ...byFactor.flat()]);
    if (byFactor.length > MOST_SINGLED_OUT) return;
    for (const own of byFactor) this.consider([...auxiliaries, ...own]);
  }

  best({ draws, values, totals }: Candidates, postDecisions?: PostDecisions): Factoring {
    for (const auxiliary of [...values, ...totals]) this.byNode.set(auxiliary.node, auxiliary);
    // Sharing one draw gains nothing while another still ties the same states together.
    for (const random of [[], draws, totals]) this.considerWithValues(random, postDecisions);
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
