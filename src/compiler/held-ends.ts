// Which ends of a quantity's set stand for everything beyond them too, as 12 does in `min(parity + 1, 12)`.
import { near } from "../base/math/scalar.js";
import { Domain } from "../base/values/domain.js";
import { type Model, nodesOf } from "./model/model.js";
import type { Node, Variable } from "./model/node.js";

export interface HeldEnds {
  /** Each is infinite where the model does not hold the quantity there. */
  low: number;
  high: number;
}

type Known = Map<Variable, HeldEnds>;

/** The values at which a formula is cut off from above, or with a `sign` of -1 from below. */
function capsOf(node: Node, sign: 1 | -1, known: Known, own?: Variable): number[] {
  const { op, args } = node;
  const numbers = (nodes: Node[]): number[] =>
    nodes.flatMap(({ value }) => (typeof value === "number" ? value : []));
  const within = (nodes: Node[]): number[] => nodes.flatMap((arg) => capsOf(arg, sign, known, own));
  if (op === (sign > 0 ? "min" : "max")) return [...numbers(args), ...within(args)];
  if (op === "min" || op === "max" || op === "draw") return within(args);
  if (op === "variable") return [known.get(node.variable!)?.[sign > 0 ? "high" : "low"] ?? NaN];
  if (op === "rounded")
    return args.flatMap(({ value }) =>
      value instanceof Domain ? (sign > 0 ? value.high : value.low) : [],
    );
  if (op !== "if" && op !== "add") return [];
  // A count may also be stopped by a test of itself: `if n < 12 then n + 1 else 12`, or `n + (n < 12)`.
  const test =
    op === "if" ? args[0] : args.find((arg) => arg.range.low === 0 && arg.range.high === 1);
  const reach = sign > 0 ? node.range.high : node.range.low;
  const end = sign > 0 ? own?.domain!.high : own?.domain!.low;
  const isStopped = own && test?.reads === own.bit && sign * (reach - end!) > 0;
  const stays =
    op === "add" || args.slice(1).some((arg) => arg.variable === own || arg.value === end);
  return [...(isStopped && stays ? [end!] : []), ...(op === "if" ? within(args.slice(1)) : [])];
}

function endsOf(nodes: Node[], { low, high }: HeldEnds, known: Known, own?: Variable): HeldEnds {
  const isHeld = (end: number, sign: 1 | -1): boolean =>
    nodes.some((node) => capsOf(node, sign, known, own).some((cap) => near(cap, end)));
  return { low: isHeld(low, -1) ? low : -Infinity, high: isHeld(high, 1) ? high : Infinity };
}

/** For each state, and then each observation. */
export function heldEnds({ states, observations, steps }: Model): HeldEnds[] {
  const known: Known = new Map();
  // A state may be handed a value that was held in another, and so on through every stage.
  for (let round = 0; round <= steps.length; round++)
    states.forEach((state, k) => {
      const { low, high } = state.domain;
      const nodes = nodesOf(steps.map(({ next }) => next[k]));
      known.set(state, state.grid ? { low, high } : endsOf(nodes, { low, high }, known, state));
    });
  const ofObservations = observations.map((_, k) => {
    const nodes = nodesOf(steps.map((step) => step.observations[k]));
    const low = Math.min(...nodes.map(({ range }) => range.low));
    return endsOf(nodes, { low, high: Math.max(...nodes.map(({ range }) => range.high)) }, known);
  });
  return [...known.values(), ...ofObservations];
}
