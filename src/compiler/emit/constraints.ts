import type { Model } from "../model/model.js";
import type { Node } from "../model/node.js";
import type { Formulas } from "../plan/formulas.js";

/** `Equations.constraints`. `staged` writes a formula for whichever stage a point is in. */
export function constraintsText(
  { objective, clock }: Model,
  constant: (node: Node) => string | undefined,
  staged: (pick: (formulas: Formulas) => Node) => string,
): string | undefined {
  const items = objective?.constraints.map(({ reward, atMost, bound, discount }, k) => {
    const isScaled = clock && discount !== objective.discount;
    const scale = isScaled ? `, scale: ${staged(({ limitScales }) => limitScales[k]!)}` : "";
    return `{ reward: ${reward}, atMost: ${atMost}, bound: ${constant(bound)}, discount: ${constant(discount)}, mean: ${staged(({ limited }) => limited[k])}${scale} }`;
  });
  return items?.length ? `[\n${items.join(",\n")}\n]` : undefined;
}
