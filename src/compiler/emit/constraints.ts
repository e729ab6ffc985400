import type { Model } from "../model/model.js";
import type { Node } from "../model/node.js";
import type { Formulas } from "../plan/formulas.js";

/** `Equations.constraints`. `staged` writes a formula for whichever stage a point is in. */
export function constraintsText(
  { objective }: Model,
  constant: (node: Node) => string | undefined,
  staged: (pick: (formulas: Formulas) => Node) => string,
): string | undefined {
  const items = objective?.constraints.map(
    ({ reward, atMost, bound, discount }, k) =>
      `{ reward: ${reward}, atMost: ${atMost}, bound: ${constant(bound)}, discount: ${constant(discount)}, mean: ${staged(({ limited }) => limited[k])} }`,
  );
  return items?.length ? `[\n${items.join(",\n")}\n]` : undefined;
}
