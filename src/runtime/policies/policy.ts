import { UNPLANNED } from "../../base/values/decision-code.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import type { Fault } from "../mdp/fault.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Frame } from "../solvers/horizon.js";
import type { Chances } from "../solving/randomised-policy.js";

export { UNPLANNED };

/** Where a method is given no `weights`, it takes those of the program that the policy was made for. */
export interface Policy {
  /** The decision at a point of the manager's model; -1 if it has no allowed one, or `UNPLANNED`. */
  decide(x: Point, weights?: Weights): number;
  /** Solves for a belief that was `UNPLANNED`. */
  prepare?(x: Point, weights?: Weights): Promise<unknown>;
  /** If it is randomised, what it may decide instead. One toss may settle a whole run. */
  chances?(x: Point, weights?: Weights): Chances;
  isMixture?: boolean;
  /** Its own table at a time, if it has one for the very same model, numbered alike. */
  storedOn?(space: StateSpace, time: number): Frame | undefined;
  /** Why it has no allowed decision. */
  fault(x: Point, weights?: Weights): Fault;
}

/** Solves first if that is needed, and throws the policy's fault if it has no decision. */
export async function decisionOf(policy: Policy, x: Point, weights?: Weights): Promise<number> {
  if (policy.prepare && policy.decide(x, weights) === UNPLANNED) await policy.prepare(x, weights);
  const decision = policy.decide(x, weights);
  if (decision < 0) throw policy.fault(x, weights);
  return decision;
}
