// What a model has that decides which tasks can be done with it.
import { near } from "../../base/math/scalar.js";
import type { Weights } from "./belief-space.js";
import type { Program } from "./program.js";
import { startsOf } from "./situation.js";

/** What a call adds to the model. */
export interface Request {
  /** The weights that replace the priors. */
  priors?: Weights;
  /** Whether the start is replaced by one given state. */
  isFromState?: boolean;
  /** Whether the weights of the unknowns are updated, if not as the model says. */
  learns?: boolean;
  /** Whether some of its policies are those of managers who do not learn actively. */
  holdsToo?: boolean;
  /** Whether the world differs from the manager's model. */
  hasOtherTruth?: boolean;
  /** Whether a policy takes one toss for a whole run. */
  isMixture?: boolean;
}

export class Features {
  constructor(
    private readonly program: Program,
    readonly request: Request = {},
  ) {}

  get objective(): boolean {
    return this.program.definition.objective !== undefined;
  }

  get constraints(): boolean {
    return this.program.equations.constraints !== undefined;
  }

  get decisions(): boolean {
    return this.program.decisionCount > 1;
  }

  /** Whether it has more combinations of states than any engine could list. */
  get vast(): boolean {
    return this.program.stateCount > 2 ** 27;
  }

  get stagesOrDurations(): boolean {
    return this.program.definition.stages !== undefined || this.program.plan.semiMarkov;
  }

  get average(): boolean {
    return this.program.criterion === "average";
  }

  get ratio(): boolean {
    return this.program.definition.objective?.per !== undefined;
  }

  /** Whether the future counts for less, or ends. */
  get discountOrHorizon(): boolean {
    const { criterion, definition } = this.program;
    return criterion === "discounted" || criterion === "horizon" || definition.clock !== undefined;
  }

  get hidden(): boolean {
    return this.program.slots.some(({ hidden }) => hidden);
  }

  get unknowns(): boolean {
    const { plan } = this.program;
    return plan.beliefs !== undefined && this.program.beliefs.cases.hypotheses.length > 1;
  }

  /** Whether an unknown is learnt by counting. */
  get counts(): boolean {
    return this.program.definition.counting !== undefined;
  }

  /** Whether the counts can come to more than their sets hold. */
  get endlessCounts(): boolean {
    return this.program.definition.counting?.isBounded === false;
  }

  get otherBeliefs(): boolean {
    return this.program.plan.beliefs !== undefined;
  }

  get activeLearning(): boolean {
    const { learns = this.program.definition.learning.mode === "active" } = this.request;
    return learns && (this.unknowns || this.counts);
  }

  get movingBeliefs(): boolean {
    return this.hidden || this.activeLearning;
  }

  /** Whether an `expected` makes the model itself read the beliefs. */
  get expected(): boolean {
    return this.program.plan.beliefs?.inProblem ?? false;
  }

  /** Whether seeing where the process starts moves the weights of the unknowns. */
  get tellingStart(): boolean {
    const { program, request } = this;
    if (!program.plan.beliefs?.inStart || request.isFromState) return false;
    const { beliefs } = program;
    const [first, ...others] = startsOf(program, request.priors).map(({ weights }) =>
      beliefs.ofHypotheses(weights),
    );
    return others.some((weights) => weights.some((weight, k) => !near(weight, first[k])));
  }

  /** The first `subject to` that is discounted in a way that no state can keep track of, or -1. */
  get unlikeDiscount(): number {
    const { definition, equations, criterion, plan, discount } = this.program;
    if (criterion === "horizon" && !plan.semiMarkov) return -1;
    if (definition.clock !== undefined && discount > 0) return -1;
    return equations.constraints?.findIndex((limit) => !near(limit.discount, discount)) ?? -1;
  }
}
