import { nodesOf } from "../../compiler/model/model.js";
import type { Lint, Subject } from "../subject.js";
import { describeSets } from "../wording.js";

export function* neverStops({ general }: Subject): Iterable<Lint> {
  if (!general || general.isReshaped) return;
  const { model, prover } = general;
  const { graph, steps, stops, existence } = model;
  for (const [k, span] of stops.entries()) {
    const holds = graph.any([...new Set(nodesOf(steps.map((step) => step.stops[k])))]);
    if (!prover.never(graph.all([holds, ...nodesOf(existence)]))) continue;
    yield {
      code: "never-stops",
      message: `This holds in no state, so it never ends the process.${describeSets(holds)} Change the condition, or widen the set.`,
      span,
    };
  }
}
