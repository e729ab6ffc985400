// What can be told of a draw before the model runs.
import type { Distribution } from "../../base/math/distribution.js";
import type { Model } from "../model/model.js";
import { drawsUnder, type Node } from "../model/node.js";
import { isContinuousFamily } from "../../base/math/operations.js";
import type { Domain } from "../../base/values/domain.js";

/** Counts that add up to a total take far fewer values together than their ranges suggest. */
export const MOST_DISTINCT = 1e4;

/** The distributions that an `if` or `match` chooses among. */
export function alternatives(distribution: Node): Node[] {
  const found = new Set([distribution]);
  for (const node of found)
    if (node.op === "if") node.args.slice(1).forEach((branch) => found.add(branch));
  return [...found].filter(({ op }) => op !== "if");
}

/** Whether the compiler integrates over a draw, since the model gives no rule. */
export function isIntegrated(draw: Node): boolean {
  return alternatives(draw.args[0]).some(({ op }) => isContinuousFamily(op));
}

/** Whether a draw may be a count with no greatest value. */
export function isEndless(draw: Node): boolean {
  return alternatives(draw.args[0]).some(({ op }) => op === "poisson" || op === "negbinomial");
}

export function lengthOf(list: Node): number {
  return list.op === "list" ? list.args.length : (list.value as ArrayLike<number>).length;
}

/** The most outcomes that a distribution can have; undefined if that depends on its arguments. */
export function mostOutcomes({ op, args, value, open, range }: Node): number | undefined {
  if (isContinuousFamily(op)) return undefined;
  switch (op) {
    case "nodes":
    case "quantiles":
      return args[1].value as number;
    case "categorical":
      return lengthOf(args[0]);
    case "bernoulli":
      return 2;
    case "unchosen":
      return 1;
    case "observed":
      return undefined;
    case "choice":
    case "rounded":
      return (args[args.length - 1].value as Domain).size;
    case "outcomeIndex":
      return Math.max(...alternatives(args[0]).map((inner) => mostOutcomes(inner) ?? Infinity));
    default:
      if (value && !open) return (value as Distribution).outcomes().values.length;
      return Number.isFinite(range.high) ? range.high + 1 : undefined;
  }
}

const USUAL_OUTCOMES = 40;

export function likelyOutcomes(draw: Node): number {
  const counts = alternatives(draw.args[0]).map((distribution) => {
    const most = mostOutcomes(distribution) ?? USUAL_OUTCOMES;
    // The size of a count is most often well below its greatest.
    return ["binomial", "betabinomial", "multinomial"].includes(distribution.op)
      ? Math.ceil(most / 2) + 1
      : most;
  });
  return Math.max(1, ...counts);
}

export function hypothesisCount({ unknowns }: Model): number {
  return drawsUnder(unknowns.map(({ prior }) => prior)).reduce(
    (count, draw) => count * likelyOutcomes(draw),
    1,
  );
}
