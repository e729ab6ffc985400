import { fail } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import type { Distribution } from "../../base/math/distribution.js";
import { Tally } from "../../base/math/tally.js";
import type { BeliefReader, Filling, Formula, Point } from "../mdp/definition.js";
import { Fault } from "../mdp/fault.js";
import type { Program } from "../mdp/program.js";
import { Evidence } from "./evidence.js";
import { PointCache } from "./point-cache.js";

const MOST_CASES = 1e6;

/** For each case of what is unseen, the weight that the manager gives it. They add up to 1. */
export type Weights = Float64Array;

interface Cases {
  /** Each is a value for every unknown. */
  hypotheses: number[][];
  prior: Float64Array;
  /** The slots of the hidden states, and how many combinations they have. */
  hidden: number[];
  hiddenCount: number;
}

/**
 * What the manager does not see, and what they believe of it now. A case is a hypothesis with a
 * combination of the hidden states, the hypothesis changing slowest.
 */
export class Beliefs implements BeliefReader {
  readonly evidence = new Evidence();
  /** Whether to keep what each hypothesis gives, as the same points will be met with other weights. */
  remembers = false;
  private found?: Cases;
  private present?: Weights;
  private readonly caches = new Map<Formula | Filling, PointCache<unknown>>();

  constructor(private readonly program: Program) {}

  get cases(): Cases {
    return (this.found ??= this.listCases());
  }

  get size(): number {
    return this.cases.hypotheses.length * this.cases.hiddenCount;
  }

  /** At first the prior, with the hidden states equally likely. */
  get weights(): Weights {
    return (this.present ??= this.joint(this.cases.prior));
  }

  set weights(weights: Weights) {
    this.present = weights;
  }

  private listCases(): Cases {
    const { program } = this;
    const hidden = program.states.filter((slot) => program.slots[slot].hidden);
    const hiddenCount = program.combinations(hidden);
    const tally = new Tally();
    const addAll = (probability: number, values: number[]): void => {
      const undefinedAt = values.findIndex((value) => !Number.isFinite(value));
      if (undefinedAt >= 0)
        throw new Fault(
          program,
          { kind: "prior" },
          program.point(),
          "bad-distribution",
          `The prior of \`${program.definition.unknowns[undefinedAt].name}\` is not a distribution.`,
        );
      tally.add(probability, values);
      if (tally.tuples.length * hiddenCount > MOST_CASES) {
        fail(
          "too-large",
          `The unknowns and hidden states have more than ${roughCount(MOST_CASES)} combinations, and a belief needs a weight for each. Use fewer values, or \`learning none\`.`,
        );
      }
    };
    if (program.equations.prior) program.equations.prior(program.point(), { add() {}, addAll });
    else addAll(1, []);
    return {
      hypotheses: tally.tuples,
      prior: Float64Array.from(tally.probabilities),
      hidden,
      hiddenCount,
    };
  }

  /** The unknowns and the hidden states as independent of each other. */
  joint(ofHypotheses: ArrayLike<number>, ofHidden?: ArrayLike<number>): Weights {
    const { hiddenCount } = this.cases;
    return new Float64Array(this.size).map(
      (_, k) =>
        ofHypotheses[Math.floor(k / hiddenCount)] *
        (ofHidden?.[k % hiddenCount] ?? 1 / hiddenCount),
    );
  }

  ofHypotheses(weights: Weights): Float64Array {
    const { hypotheses, hiddenCount } = this.cases;
    const sums = new Float64Array(hypotheses.length);
    for (let k = 0; k < weights.length; k++) sums[Math.floor(k / hiddenCount)] += weights[k];
    return sums;
  }

  ofHidden(weights: Weights): Float64Array {
    const sums = new Float64Array(this.cases.hiddenCount);
    for (let k = 0; k < weights.length; k++) sums[k % sums.length] += weights[k];
    return sums;
  }

  suppose(x: Point, hypothesis: number): void {
    const values = this.cases.hypotheses[hypothesis];
    for (let k = 0; k < values.length; k++) x[this.program.unknowns[k]] = values[k];
  }

  assign(x: Point, unseen: number): void {
    const { hidden, hiddenCount } = this.cases;
    this.suppose(x, Math.floor(unseen / hiddenCount));
    this.program.assign(x, hidden, unseen % hiddenCount);
  }

  private cacheOf<T>(owner: Formula | Filling, reads: number[]): PointCache<T> {
    if (!this.caches.has(owner)) this.caches.set(owner, new PointCache(reads));
    return this.caches.get(owner) as PointCache<T>;
  }

  mean(x: Point, formula: Formula, reads?: number[]): number {
    const { weights } = this;
    const known =
      reads && this.remembers ? this.cacheOf<number[]>(formula, reads).get(x, () => []) : [];
    let supposed: Point | undefined;
    let mean = 0;
    for (let unseen = 0; unseen < weights.length; unseen++) {
      if (weights[unseen] === 0) continue;
      if (known[unseen] === undefined) {
        this.assign((supposed ??= x.slice()), unseen);
        known[unseen] = formula(supposed);
      }
      mean += weights[unseen] * known[unseen];
    }
    return mean;
  }

  /** A factor with the unknowns drawn afresh by the present weights. */
  mixed(factor: Filling, parents: number[]): Filling {
    type Outcome = { probability: number; value: number | number[] };
    return (x, row) => {
      const weights = this.ofHypotheses(this.weights);
      const known =
        this.remembers && !this.program.plan.beliefs!.inMoves
          ? this.cacheOf<Outcome[][]>(factor, parents).get(x, () => [])
          : undefined;
      weights.forEach((weight, hypothesis) => {
        if (weight === 0) return;
        const pass = (probability: number, value: Outcome["value"]): void =>
          typeof value === "number"
            ? row.add(weight * probability, value)
            : row.addAll(weight * probability, value);
        this.suppose(x, hypothesis);
        if (!known) return factor(x, { add: pass, addAll: pass });
        if (!known[hypothesis]) {
          const outcomes: Outcome[] = (known[hypothesis] = []);
          const keep = (probability: number, value: Outcome["value"]): void =>
            void outcomes.push({ probability, value });
          factor(x, { add: keep, addAll: keep });
        }
        for (const { probability, value } of known[hypothesis]) pass(probability, value);
      });
    };
  }

  /** Runs `work` without adding to what is remembered, for points that will not be met again. */
  inPassing<T>(work: () => T): T {
    const { remembers } = this;
    this.remembers = false;
    try {
      return work();
    } finally {
      this.remembers = remembers;
    }
  }

  observed(distribution: Distribution, a: number, b: number, quantity: number): Distribution {
    return this.evidence.observed(distribution, a, b, quantity);
  }
}
