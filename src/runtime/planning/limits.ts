// Where a model has beliefs, a limit is measured from the start as the manager then sees it.
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { firstWeights, type Situation, startSituations, startsOf } from "../mdp/situation.js";
import type { Plans } from "./plans.js";
import type { SolveSettings } from "../solving/solve.js";

export class Limits {
  /** The belief at the start, whose plan must keep the limits. */
  readonly first: Weights;

  /** `priors` replace the model's own. */
  constructor(
    private readonly program: Program,
    private readonly plans: Plans<unknown>,
    private readonly priors?: Weights,
  ) {
    const starts = startsOf(program, priors);
    this.first = starts[0]?.weights ?? priors ?? firstWeights(program);
  }

  /** What a store adds to a plan's key, since other priors give another optimum. */
  get key(): string {
    return this.priors
      ? ` from ${this.priors.map((weight) => Math.round(weight * 1e12)).join()}`
      : "";
  }

  /**
   * For the plan that serves these weights. A passive manager who has come to other weights plans from
   * the start again, as if those had been the priors, and then comes as near to the limits as can be.
   */
  settingsFor(
    weights: Weights,
    pointOf: (start: Situation) => Point,
  ): Pick<SolveSettings, "starts" | "isLenient"> {
    const { program, plans, priors, first } = this;
    const { beliefs } = program;
    const isLenient = plans.keyOf(weights) !== plans.keyOf(first);
    if (!program.equations.start) return { isLenient };
    const hypotheses = beliefs.ofHypotheses(weights);
    const starts = !isLenient
      ? startsOf(program, priors)
      : priors
        ? startsOf(program, beliefs.joint(hypotheses, beliefs.ofHidden(priors)))
        : startSituations(program, hypotheses);
    return {
      isLenient,
      starts: (visit) => starts.forEach((start) => visit(pointOf(start), start.probability)),
    };
  }
}
