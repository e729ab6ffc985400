// The `nodes` and `quantiles` that a model's draws are given.
import type { Span } from "../../base/diagnostics/source.js";
import { type Model, nodesOf } from "../model/model.js";
import { type Node, reachable, type Variable } from "../model/node.js";
import { alternatives } from "./outcomes.js";

export interface RuledDraw {
  variable: Variable;
  kind: "nodes" | "quantiles";
  count: number;
  span?: Span;
}

/** Those that solving sums over, priors included. It looks no deeper than a `leaf`. */
export function ruledDraws(
  { steps, start = [], unknowns }: Model,
  leaf?: (node: Node) => boolean,
): RuledDraw[] {
  const solved = steps.flatMap(({ next, rewards, requirements, duration }) => [
    ...next,
    ...rewards.flatMap(({ step, end, terminal }) => [step, end, terminal]),
    ...requirements,
    duration,
  ]);
  return reachable([...nodesOf([...solved, ...start]), ...unknowns.map(({ prior }) => prior)], leaf)
    .filter(({ op }) => op === "draw")
    .flatMap(({ args: [distribution], variable }) =>
      alternatives(distribution).flatMap(({ op, args, span }): RuledDraw[] =>
        op === "nodes" || op === "quantiles"
          ? [{ variable: variable!, kind: op, count: args[1].value as number, span }]
          : [],
      ),
    );
}
