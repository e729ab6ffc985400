// How improbable an outcome can be and still matter. A tail of 1e-12 does only if the model
// magnifies it, by a curve or a jump.
import type { Domain } from "../../base/values/domain.js";
import { type Model, nodesOf, type Part } from "../model/model.js";
import { fixedNumber, type Node, reachable } from "../model/node.js";

/** What hangs on a state's rarest values. */
export interface Stakes {
  domain: Domain;
  /** Whether it is a grid, which holds any value within its ends. */
  isHeld?: boolean;
  /** The least probability that can matter; 1 if no tail can. Few models ask for it. */
  least(): number;
}

/** With this, a risk of 1e-22 keeps 8 digits. */
export const PAST_JUMP = 1e-30;
const PAST_CURVE = 1e-300;
export const STEPWISE = ["equal", "less", "atMost", "floor", "ceil", "round", "contains"];
const JUMPS = [...STEPWISE, "element", "logistic", "cdf", "interpolate"];

function isCurve({ op, args }: Node, bit: bigint): boolean {
  if (op === "exp") return true;
  return op === "power" && ((args[1].reads & bit) !== 0n || (fixedNumber(args[1]) ?? 3) > 2);
}

function jumpsUnder(roots: Node[], bit: bigint): Node[] {
  return reachable(roots).filter(({ op, reads }) => reads & bit && JUMPS.includes(op));
}

/** The least probability of a variable's values that can matter to the curves in `roots`. */
function leastForCurves(roots: Node[], bit: bigint): number {
  return roots
    .filter((root) => reachable([root]).some((node) => node.reads & bit && isCurve(node, bit)))
    .map(({ range }) => PAST_JUMP / Math.max(1, -range.low, range.high))
    .reduce((least, own) => Math.min(least, Math.max(PAST_CURVE, own)), 1);
}

/** The least probability of a variable's values that can matter to `roots`; 1 if no tail can. */
export function leastThatMatters(roots: Node[], bit: bigint): number {
  return Math.min(leastForCurves(roots, bit), jumpsUnder(roots, bit).length > 0 ? PAST_JUMP : 1);
}

export function staysWithin({ range }: Node, { low, high }: Domain): boolean {
  return range.low >= low && range.high <= high;
}

/** None where a tail may lead to a state that does not exist, if beliefs would have to follow it there. */
export function stakesOf(model: Model, { domain, grid, bit }: Part): Stakes | undefined {
  if (model.believed && model.existence.length > 0) return undefined;
  const least = (): number => {
    const rewards = nodesOf(model.steps.flatMap((step) => step.rewards.flatMap(Object.values)));
    const moves = nodesOf(model.steps.flatMap(({ next, stops }) => [...next, ...stops]));
    // A jump at a threshold that is drawn is a smooth slope in the state.
    const isSharp = ({ reads }: Node): boolean =>
      !(reads & model.graph.random & ~model.graph.unseen);
    const jumps = jumpsUnder([...rewards, ...moves], bit).some(isSharp);
    return Math.min(leastForCurves(rewards, bit), jumps ? PAST_JUMP : 1);
  };
  return { domain, isHeld: grid, least };
}
