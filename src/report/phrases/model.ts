// What the terminal and the pages say of a model as a whole.
import { textOf } from "../../base/diagnostics/source.js";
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

export function stateCountText(solved: CheckedModel): string {
  const hides = solved.manager.program.slots.some(({ hidden }) => hidden);
  if (solved.strategy.space.numbering.isExplored)
    return counted(stateCountOf(solved), "reachable state");
  const besides = solved.manager.counting ? " besides the counts" : "";
  return counted(stateCountOf(solved), hides ? "visible state" : "state") + besides;
}
