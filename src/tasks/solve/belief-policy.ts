// The readable forms that a solution over beliefs has, if it is small enough for any.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { beliefSummariesOf } from "../../runtime/beliefs/marginals.js";
import { trackingOf } from "../../runtime/beliefs/tracking.js";
import { seenState } from "../../runtime/mdp/situation.js";
import type { SolvedModel } from "../../runtime/planning/solved-model.js";
import {
  graphFrom,
  type GraphNode,
  type Stretch,
  thresholdsAt,
} from "../../tables/belief-policy.js";

const MOST_STATES = 12;

export interface BeliefPolicy {
  /** For two cases: the weight that the stretches are of, and the stretches at each visible state. */
  thresholds?: { weight: string; states: { state: Witness; stretches: Stretch[] }[] };
  graph?: GraphNode[];
}

export function beliefPolicyOf({ manager, main, strategy }: SolvedModel): BeliefPolicy {
  const { program } = manager;
  const { beliefs } = program;
  if (strategy.covers === "fixed weights" || program.decisionCount === 1) return {};
  const tracking = trackingOf(beliefs, manager.learnsActively, main.weights);
  const { space } = strategy;
  const graph = strategy.vectors && graphFrom(strategy.vectors, main);
  if (tracking.size !== 2 || space.size > MOST_STATES) return { graph };
  const [first, second] = [0, 1].map((k) => tracking.expand(tracking.certainty(k)));
  const { name } = beliefSummariesOf(program).findLast(
    ({ read }) => read(second) > 0.999 && read(first) < 0.001,
  ) ?? { name: "the second case" };
  const x = program.point();
  const states = Array.from(space.inDeclaredOrder(x), () => x.slice())
    .filter((point) => program.stopAt(point) < 0 && program.stageAt(point).actions.length > 0)
    .map((point) => ({
      state: seenState(program, point),
      stretches: thresholdsAt(program, strategy, point, (weight) =>
        tracking.expand(Float64Array.of(1 - weight, weight)),
      ),
    }));
  return { graph, thresholds: { weight: name, states } };
}
