// The priors that counting can update: `beta`, `gamma` and `dirichlet`, with constant arguments and no rule.
import type { Span } from "../../base/diagnostics/source.js";
import { Impossible } from "../../base/math/distribution.js";
import type { Model, Unknown } from "./model.js";
import type { Node } from "./node.js";

export interface ConjugatePrior {
  family: "beta" | "gamma" | "dirichlet";
  /** One, or for a Dirichlet one for each outcome. */
  unknowns: Unknown[];
  /** Its two shapes, its shape and rate, or its weights. Counts add to these. */
  parameters: PriorParameter[];
  span: Span;
}

export interface PriorParameter {
  /** Such as `p:shape1`. */
  name: string;
  value: number;
}

const NAMES = { beta: ["shape1", "shape2"], gamma: ["shape", "rate"] };

/** The shapes of a beta, or the shape and rate of a gamma, however they are written. */
function argumentsOf({ op, args }: Node): ["beta" | "gamma", number, number] | undefined {
  const [a, b] = args.map(({ value }) => value as number);
  if (op === "beta" || op === "gamma") return [op, a, b];
  if (op === "gammaByMean") return ["gamma", (a / b) ** 2, a / b ** 2];
  const weight = (a * (1 - a)) / b ** 2 - 1;
  return op === "betaByMean" ? ["beta", a * weight, (1 - a) * weight] : undefined;
}

const isPositive = ({ value }: PriorParameter): boolean => value > 0 && value < Infinity;

function singlePrior(unknown: Unknown, distribution: Node): ConjugatePrior | undefined {
  const found = distribution.value && argumentsOf(distribution);
  if (!found || distribution.value instanceof Impossible) return undefined;
  const [family, ...values] = found;
  // Twelve digits keep a prior that is given by its mean from showing shapes such as 1.9999999999999996.
  const parameters = values.map((value, k) => ({
    name: `${unknown.parameter.name}:${NAMES[family][k]}`,
    value: Number(value.toPrecision(12)),
  }));
  return { family, unknowns: [unknown], parameters, span: unknown.prior.span! };
}

/** The row of a Dirichlet that begins with the first of these unknowns, if none of it is fixed. */
function dirichletPrior(following: Unknown[]): ConjugatePrior | undefined {
  const argsOf = ({ prior }: Unknown): Node[] =>
    prior.args[0]?.op === "dirichlet" ? prior.args[0].args : [];
  if (argsOf(following[0])[0]?.value !== 1) return undefined;
  const last = following.findIndex((unknown) => !((argsOf(unknown)[2]?.value as number) > 0));
  const unknowns = following.slice(0, last + 1);
  if (argsOf(following[last])[2]?.value !== 0) return undefined;
  const parameters = unknowns.map((unknown) => ({
    name: `${unknown.parameter.name}:alpha`,
    value: argsOf(unknown)[1].value as number,
  }));
  return { family: "dirichlet", unknowns, parameters, span: unknowns[0].prior.span! };
}

export function conjugatePriors({ unknowns }: Model): ConjugatePrior[] {
  return unknowns.flatMap((unknown, k) => {
    if (!unknown.variable.unseen || unknown.prior.op !== "draw") return [];
    const [distribution] = unknown.prior.args;
    const prior =
      distribution.op === "dirichlet"
        ? dirichletPrior(unknowns.slice(k))
        : singlePrior(unknown, distribution);
    return prior?.parameters.every(isPositive) ? [prior] : [];
  });
}
