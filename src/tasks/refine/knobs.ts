// What can be made finer: each grid, each draw's rule, and a grid of beliefs.
import type { Span } from "../../base/diagnostics/source.js";
import { type Model, nodesOf } from "../../compiler/model/model.js";
import { reachable } from "../../compiler/model/node.js";
import { finerCount } from "../../compiler/model/unroll-distributions.js";
import { alternatives } from "../../compiler/plan/outcomes.js";
import { splitName } from "../../base/values/domain.js";

export interface Knob {
  name: string;
  /** In words. */
  change: string;
  /** As `BuildOptions.finer` takes it; absent for the grid of beliefs. */
  span?: Span;
  /** Whether it changes the cases that beliefs weigh. */
  isUnseen?: boolean;
}

/** The elements of an indexed declaration are one knob. */
export function knobsOf({ states, steps, start = [], unknowns, believed }: Model): Knob[] {
  const grids = states
    .filter(({ grid, domain }) => grid && domain.size > 1)
    .map(({ name, span, domain: { size }, unseen }): Knob => {
      return { name, change: `${size} to ${2 * size - 1} points`, span, isUnseen: unseen };
    });
  const solved = steps.flatMap(({ next, rewards, requirements, duration }) => [
    ...next,
    ...rewards.flatMap(({ step, end, terminal }) => [step, end, terminal]),
    ...requirements,
    duration,
  ]);
  const rules = reachable([
    ...nodesOf([...solved, ...start]),
    ...unknowns.map(({ prior }) => prior),
  ])
    .filter(({ op }) => op === "draw")
    .flatMap(({ args: [distribution], variable }) =>
      alternatives(distribution).flatMap(({ op, args, span }): Knob[] => {
        if (op !== "nodes" && op !== "quantiles") return [];
        const count = args[1].value as number;
        const isUnseen = believed && variable!.role === "unknown";
        const change = `${count} to ${finerCount(op, count)} ${op}`;
        return finerCount(op, count) > count
          ? [{ name: variable!.name, change, span, isUnseen }]
          : [];
      }),
    );
  return [...grids, ...rules]
    .filter((knob, k, all) => all.findIndex(({ span }) => span === knob.span) === k)
    .map((knob) => ({ ...knob, name: splitName(knob.name).name }));
}
