// Where a model writes each formula, for the faults of a compiled module, which has no source.
import { positionOf, type Span } from "../../base/diagnostics/source.js";
import { fileNameOf } from "../../base/values/path.js";
import { keyOf, type Places } from "../../runtime/library/places.js";
import type { Site } from "../../runtime/mdp/fault.js";
import type { Clause, Model } from "../model/model.js";

/** Of several conditions, the runtime does not know which is at fault. */
function only(clauses: (Clause | undefined)[]): Span | undefined {
  const spans = new Set(clauses.flatMap((clause) => clause?.span ?? []));
  return spans.size === 1 ? [...spans][0] : undefined;
}

export function placesOf({ steps, start, existence, policies, objective }: Model): Places {
  const places: Places = {};
  function add(site: Site, span: Span | undefined, stage?: number): void {
    if (!span) return;
    const { line, column } = positionOf(span.source, span.start);
    places[keyOf(site, stage)] = `${fileNameOf(span.source.path)}:${line}:${column}`;
  }
  steps.forEach(({ states, next, observations, rewards, duration, requirements, stops }, k) => {
    const stage = steps.length > 1 ? k : undefined;
    for (const own of stage === undefined ? states : next.keys())
      add({ kind: "step", formula: `state ${own}` }, next[own].span, stage);
    observations.forEach((clause, own) =>
      add({ kind: "step", formula: `observation ${own}` }, clause?.span, stage),
    );
    rewards.forEach(({ step, end, terminal }, reward) => {
      add({ kind: "step", formula: `reward ${reward}` }, only([step, end]), stage);
      add({ kind: "terminal", reward }, terminal?.span, stage);
    });
    if (duration.node.value !== 1 || duration.node.open)
      add({ kind: "step", formula: "duration" }, duration.span, stage);
    for (const kind of ["require", "dead-end"] as const) add({ kind }, only(requirements), stage);
    add({ kind: "stop" }, only(stops), stage);
  });
  start?.forEach(({ span }, k) => add({ kind: "start", formula: `state ${k}` }, span));
  for (const { name, span } of policies) add({ kind: "policy", policy: name }, span);
  add({ kind: "exists" }, only(existence));
  for (const kind of ["loop", "objective"] as const) add({ kind }, objective?.span);
  return places;
}
