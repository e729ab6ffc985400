// What the terminal and the pages say of a model as a whole.
import { textOf } from "../../base/diagnostics/source.js";
import { listed } from "../../base/diagnostics/wording.js";
import type { Representation } from "../../runtime/continuous/solution.js";
import type { Model } from "../../compiler/model/model.js";
import { readingsOf } from "../../runtime/mdp/quantities.js";
import type { Program } from "../../runtime/mdp/program.js";
import type { CheckedModel } from "../../runtime/checking/solve.js";
import { stateCountOf } from "../../runtime/planning/solved-model.js";
import { counted } from "../../base/values/numbers.js";

export function objectiveText({ objective }: Model): string {
  return objective ? textOf(objective.span).replace(/\s+/g, " ") : "no objective";
}

/** The continuous observations that a plan on a grid of beliefs reads by cells. */
export function rangedObservations(program: Program): string[] {
  const { plan, states } = program;
  return plan.evidence
    .flatMap(({ informative, quantities }) => (informative ? quantities : []))
    .filter(({ id, continuous }) => continuous && id >= states.length)
    .map(({ id }) => `\`${readingsOf(program)[id - states.length].name}\``);
}

export function representationText(chosen: Representation): string {
  const { points, interpolation, quadrature, postDecision } = chosen;
  const counts = Object.entries(points).map(([name, count]) => `${count} points of ${name}`);
  const tables = postDecision?.filter(({ length }) => length > 0).map((own) => own.join(" × "));
  const parts = [
    ...(counts.length > 0
      ? [`${interpolation === "cubic" ? "cubics" : "straight lines"} through ${listed(counts)}`]
      : []),
    ...(tables ? [`means at ${listed(tables)} post-decision states`] : []),
    ...(typeof quadrature === "number" ? [`${quadrature} values of each draw`] : []),
  ];
  return `The error is an estimate, not a bound.${parts.length > 0 ? ` Solving chose ${parts.join("; ")}.` : ""}`;
}

export function stateCountText(solved: CheckedModel): string {
  const { definition } = solved.manager.program;
  const continuous = (["state", "action"] as const).flatMap((kind) => {
    const count = definition[`${kind}s`].filter(({ within }) => within).length;
    return count > 0 ? [counted(count, `continuous ${kind}`)] : [];
  });
  if (continuous.length > 0) return continuous.join(", ");
  const hides = solved.manager.program.slots.some(({ hidden }) => hidden);
  if (solved.strategy.space.numbering.isExplored)
    return counted(stateCountOf(solved), "reachable state");
  const besides = solved.manager.counting ? " besides the counts" : "";
  return counted(stateCountOf(solved), hides ? "visible state" : "state") + besides;
}
