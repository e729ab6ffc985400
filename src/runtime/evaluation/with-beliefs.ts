// Where beliefs move, a policy is evaluated on the model that has them as one more state.
import { fail } from "../../base/diagnostics/diagnostic.js";
import { near } from "../../base/math/scalar.js";
import { Gridded } from "../beliefs/gridded.js";
import { withSolving } from "../beliefs/manager.js";
import { firstWeights } from "../beliefs/situation.js";
import { OnGrid } from "../beliefs/strategy.js";
import { Tracking } from "../beliefs/tracking.js";
import { Refusal } from "../mdp/fault.js";
import { type Decider, deciderOf } from "../policies/policies.js";
import type { Program } from "../mdp/program.js";
import { startsOf } from "../solving/solved-model.js";
import type { Trial } from "../simulation/trial.js";
import type { EvaluateSettings } from "./evaluate.js";
import type { Starts } from "./flow.js";

/** Undefined where the weights stay fixed and nothing is hidden; those weights are then put in force. */
export async function loweredTrial(
  trial: Trial,
  { drawsOnce }: EvaluateSettings,
): Promise<{ program: Program; deciders: Decider[]; starts: Starts; learns: boolean } | undefined> {
  const { manager: base, world, policies, from, weights } = trial;
  const { beliefs, definition, plan } = base;
  if (!plan.beliefs) return undefined;
  const situations = from
    ? [{ x: from, weights: weights ?? firstWeights(base, from), probability: 1 }]
    : startsOf(base, weights);
  const modes = policies.map(({ mode = definition.learning.mode }) => mode);
  const learns = beliefs.cases.hypotheses.length > 1 && (drawsOnce || modes.includes("active"));
  beliefs.weights = weights ?? firstWeights(base, from);
  const prior = beliefs.ofHypotheses(beliefs.weights);
  const isTold = situations.some((start) =>
    beliefs.ofHypotheses(start.weights).some((weight, k) => !near(weight, prior[k])),
  );
  if (isTold && (!learns || modes.includes("none")))
    fail(
      "usage",
      "The start tells the manager something about the unknowns, so there is no one set of weights to hold fixed. Choose a start with `--at`, or use `simulate`.",
    );
  if (!learns && beliefs.cases.hidden.length === 0) return undefined;
  if (world !== base)
    fail(
      "usage",
      "Where beliefs move, only `simulate` can follow a truth other than the manager's model.",
    );
  if (definition.stages || plan.lasting || !definition.objective) {
    throw new Refusal(
      base,
      "learning",
      "not-supported",
      "Where beliefs move, `evaluate` needs an objective, and neither stages nor durations. `simulate` has no such needs.",
    );
  }

  beliefs.remembers = true;
  const gridded = new Gridded(base, new Tracking(beliefs, learns ? undefined : prior));
  const x = gridded.program.point();
  const deciders: Decider[] = [];
  for (const [k, policy] of policies.entries()) {
    const strategy =
      policy.kind === "managed" ? policy.manager.strategyAt(situations[0]) : undefined;
    const inner = deciderOf(base, policy);
    const entered = (lowered: Float64Array): Float64Array => {
      const own = gridded.enter(lowered);
      if (modes[k] === "none")
        beliefs.weights = beliefs.joint(policy.told ?? prior, beliefs.ofHidden(beliefs.weights));
      return own;
    };
    const isSameGrid =
      strategy instanceof OnGrid &&
      strategy.gridded.simplex.size === gridded.simplex.size &&
      (modes[k] === "active" || !learns);
    const decide = (lowered: Float64Array): number =>
      isSameGrid && Number.isInteger(lowered[gridded.beliefSlot])
        ? strategy.solution.decide(lowered)
        : inner.decide(entered(lowered));
    for (
      let point = 0;
      point < gridded.simplex.size && modes[k] === "passive" && policy.kind === "managed";
      point++
    ) {
      x[gridded.beliefSlot] = point;
      const at = { x: gridded.enter(x), weights: beliefs.weights };
      await withSolving(() => policy.manager.strategyNear(at));
    }
    deciders.push({ decide, fault: (lowered) => inner.fault(entered(lowered)) });
  }
  return {
    program: gridded.program,
    deciders,
    learns,
    starts: (visit) =>
      situations.forEach((situation) => visit(gridded.pointOf(situation), situation.probability)),
  };
}
