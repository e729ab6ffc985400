// What can be made finer: each grid, each draw's rule, and a grid of beliefs.
import type { Span } from "../../base/diagnostics/source.js";
import type { Model } from "../../compiler/model/model.js";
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
export function knobsOf(model: Model): Knob[] {
  const grids = model.states
    .filter(({ grid, domain }) => grid && domain.size > 1)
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
