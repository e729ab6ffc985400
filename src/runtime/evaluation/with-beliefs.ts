// Where beliefs move, a policy is evaluated on the model that has them as one more state.
import { listedDecision } from "../continuous/closed-loop.js";
import { BeliefMdp } from "../beliefs/belief-mdp.js";
import { Tracking } from "../beliefs/tracking.js";
import { onlyCounts, requireListedCounts, withCountsHeld } from "../mdp/posterior.js";
import type { Weights } from "../mdp/belief-space.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { firstWeights, startsOf } from "../mdp/situation.js";
import { inWorld, policyOf } from "../policies/policies.js";
import type { Policy } from "../policies/policy.js";
import type { Trial } from "../simulation/trial.js";
import type { EvaluateSettings } from "./evaluate.js";
import { forEachStart, type Starts } from "../mdp/start.js";
import { requireSupport } from "../mdp/supports.js";

/** Undefined in a model without beliefs. */
export function firstBeliefOf({ manager, from, weights }: Trial): Weights | undefined {
  return manager.plan.beliefs && (weights ?? firstWeights(manager, from));
}

interface Lowered {
  program: Program;
  deciders: Policy[];
  starts: Starts;
  learns: boolean;
}

function learnersOf({ manager, policies }: Trial): LearningMode[] {
  return policies.map(({ mode = manager.definition.learning.mode }) => mode);
}

/** With the counts held where it begins. */
function heldTrial({ manager, world, policies, from }: Trial): Lowered {
  const program = withCountsHeld(world, from);
  return {
    program,
    deciders: policies.map((policy) => inWorld(manager, policyOf(manager, policy))),
    starts: (visit) => (from ? visit(from.slice(), 1) : forEachStart(program, visit)),
    learns: false,
  };
}

/** Undefined where the weights stay fixed and nothing is hidden. */
export async function loweredTrial(
  trial: Trial,
  { drawsOnce }: EvaluateSettings,
): Promise<Lowered | undefined> {
  const { manager: base, world, policies, from, weights } = trial;
  const { beliefs, definition, plan } = base;
  if (definition.counting) {
    const active = learnersOf(trial).filter((mode) => mode === "active").length;
    if (active === 0 && onlyCounts(base)) return heldTrial(trial);
    requireSupport(base, "evaluate", {
      learns: true,
      holdsToo: active < policies.length,
      isFromState: true,
    });
    requireListedCounts(base, from ? [from] : []);
  }
  if (!plan.beliefs) return undefined;
  const situations = from
    ? [{ x: from, weights: weights ?? firstWeights(base, from), probability: 1 }]
    : startsOf(base, weights);
  const modes = learnersOf(trial);
  const learns = beliefs.cases.hypotheses.length > 1 && (drawsOnce || modes.includes("active"));
  const prior = beliefs.ofHypotheses(firstBeliefOf(trial)!);
  const request = { priors: weights, isFromState: !!from, hasOtherTruth: world !== base };
  requireSupport(base, "evaluate", { ...request, learns });
  if (modes.includes("none")) requireSupport(base, "evaluate", { ...request, learns: false });
  if (!learns && beliefs.cases.hidden.length === 0) return undefined;

  const mdp = new BeliefMdp(base, new Tracking(beliefs, learns ? undefined : prior));
  const x = base.point();
  const deciders: Policy[] = [];
  for (const [k, policy] of policies.entries()) {
    const planner = policy.kind === "managed" ? policy.manager : undefined;
    const grid = planner?.solutionAt(situations[0]).grid;
    const isSameGrid =
      grid?.mdp.simplex.size === mdp.simplex.size && (modes[k] === "active" || !learns);
    const inner = policyOf(base, policy);
    const { chances, isMixture } = inner;
    const beliefAt = (point: Point): Weights => {
      const own = mdp.situationAt(point, x).weights;
      return modes[k] === "none" ? beliefs.joint(policy.told ?? prior, beliefs.ofHidden(own)) : own;
    };
    if (planner && modes[k] === "passive") {
      const onGrid = Array.from({ length: mdp.simplex.size }, (_, index) => ({
        x: base.point(),
        weights: mdp.tracking.expand(mdp.simplex.point(index)),
      }));
      for (const situation of [...onGrid, ...situations]) await planner.solutionNear(situation);
    }
    deciders.push({
      decide: (point) =>
        isSameGrid
          ? grid.table.decide(point)
          : listedDecision(base, x, inner.decide(x, beliefAt(point))),
      chances: isSameGrid
        ? grid.table.chances
        : chances && ((point) => chances(x, beliefAt(point))),
      isMixture,
      fault: (point) => inner.fault(x, beliefAt(point)),
    });
  }
  return {
    program: mdp.program,
    deciders,
    learns,
    starts: (visit) =>
      situations.forEach((situation) => visit(mdp.pointOf(situation), situation.probability)),
  };
}
