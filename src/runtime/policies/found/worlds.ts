// The simpler copy of a model that a search learns on.
import { nodes } from "../../../base/math/rules.js";
import type { MathLibrary } from "../../mdp/definition.js";
import { Program } from "../../mdp/program.js";

/** How a policy's own copy of the model differs from the manager's. */
export interface Simplified {
  /** The most values that a rule gives inside `expected`. */
  nodes?: number;
  /** Whether the unknowns and hidden states are supposed to be those of the point. */
  supposes?: boolean;
}

/** Its beliefs are its own, and stay at the prior. `adapt` may change what generated code calls. */
export function simplified(
  program: Program,
  { nodes: most = Infinity, supposes }: Simplified,
  adapt = (math: MathLibrary): MathLibrary => math,
): Program {
  const { definition, settings } = program;
  const shorter =
    (rule: typeof nodes): typeof nodes =>
    (distribution, count) =>
      count > most ? nodes(distribution, most) : rule(distribution, count);
  const equations: typeof definition.equations = (math, ...rest) =>
    definition.equations(
      adapt({ ...math, nodes: shorter(math.nodes), quantiles: shorter(math.quantiles) }),
      ...rest,
    );
  const own = new Program({ ...definition, equations, source: undefined }, settings);
  return supposes ? own.supposing() : own;
}
