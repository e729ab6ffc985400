import { fail } from "../../base/diagnostics/diagnostic.js";
import { roughCount } from "../../base/diagnostics/wording.js";
import { Tally } from "../../base/math/tally.js";
import { Domain } from "../../base/values/domain.js";
import type { Point } from "./definition.js";
import { Fault } from "./fault.js";
import type { Program } from "./program.js";

const MOST_CASES = 1e6;

/** For each case of what is unseen, the weight that the manager gives it. They add up to 1, and are never changed. */
export type Weights = Float64Array;

interface Cases {
  /** Each is a value for every unknown. */
  hypotheses: number[][];
  prior: Float64Array;
  /** The slots of the hidden states, and how many combinations they have. */
  hidden: number[];
  hiddenCount: number;
}

/** One unknown or hidden state: the values that it can have, and which it has in each case. */
export interface LatentVariable {
  name: string;
  isHidden: boolean;
  domain: Domain;
  positions: Int32Array;
}

/**
 * All that a belief can be about. A case is a hypothesis with a combination of the hidden states,
 * the hypothesis changing slowest. Each list is made when it is first needed, since it may be long.
 */
export class BeliefSpace {
  private found?: Cases;
  private priorWeights?: Weights;
  private latent?: LatentVariable[];

  constructor(private readonly program: Program) {}

  get cases(): Cases {
    return (this.found ??= this.listCases());
  }

  get size(): number {
    return this.cases.hypotheses.length * this.cases.hiddenCount;
  }

  /** The prior of the unknowns, with the hidden states equally likely. */
  get prior(): Weights {
    return (this.priorWeights ??= this.joint(this.cases.prior));
  }

  get variables(): LatentVariable[] {
    return (this.latent ??= this.listVariables());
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

  private listVariables(): LatentVariable[] {
    const { program } = this;
    const { definition, slots } = program;
    const { hypotheses, hidden, hiddenCount } = this.cases;
    const cases = Array.from({ length: this.size }, (_, unseen) => unseen);
    const unknowns = definition.unknowns.flatMap(
      ({ name, within, structural }, k): LatentVariable[] => {
        if (structural || !program.plan.beliefs) return [];
        const values = [...new Set(hypotheses.map((hypothesis) => hypothesis[k]))].sort(
          (a, b) => a - b,
        );
        const domain = new Domain(
          "kind" in within && within.kind !== "number"
            ? within
            : { kind: "number", members: values },
        );
        return [
          {
            name,
            isHidden: false,
            domain,
            positions: Int32Array.from(cases, (unseen) =>
              domain.position(hypotheses[Math.floor(unseen / hiddenCount)][k]),
            ),
          },
        ];
      },
    );
    const states = hidden.map((slot, k): LatentVariable => {
      const { name, domain, size } = slots[slot];
      const stride = program.combinations(hidden.slice(k + 1));
      return {
        name,
        isHidden: true,
        domain,
        positions: Int32Array.from(cases, (unseen) => Math.floor(unseen / stride) % size),
      };
    });
    return [...unknowns, ...states];
  }
}
