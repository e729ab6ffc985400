// What can be made finer: each grid, each evenly listed action, each draw's rule, and a grid of beliefs.
import type { Span } from "../../base/diagnostics/source.js";
import { declarationsOf } from "../../compiler/model/symbols.js";
import type { Compiled } from "../../compiler/pipeline.js";
import { finerCount } from "../../compiler/model/unroll-distributions.js";
import { ruledDraws } from "../../compiler/plan/rules.js";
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
export function knobsOf({ model, unroller }: Compiled): Knob[] {
  // A bare range of whole numbers counts things, but one with a spacing stands for all numbers between.
  const spaced = declarationsOf(unroller!.loaded, "action")
    .filter(({ set }) => set.kind === "range" && (set.by ?? set.points))
    .map(({ name }) => name.span);
  const grids = [...model.states, ...model.actions]
    .filter(({ grid, within, span }) => (grid && !within) || spaced.includes(span))
    .filter(({ domain }) => domain.size > 1)
    .map(({ name, span, domain: { size }, unseen }): Knob => {
      return { name, change: `${size} to ${2 * size - 1} points`, span, isUnseen: unseen };
    });
  const rules = ruledDraws(model).flatMap(({ variable, kind, count, span }): Knob[] => {
    const isUnseen = model.believed && variable.role === "unknown";
    const change = `${count} to ${finerCount(kind, count)} ${kind}`;
    return finerCount(kind, count) > count ? [{ name: variable.name, change, span, isUnseen }] : [];
  });
  return [...grids, ...rules]
    .filter((knob, k, all) => all.findIndex(({ span }) => span === knob.span) === k)
    .map((knob) => ({ ...knob, name: splitName(knob.name).name }));
}
