import { stepsFor } from "../beliefs/belief-mdp.js";
import { Simplex } from "../beliefs/simplex.js";
import { trackingOf } from "../beliefs/tracking.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Program } from "../mdp/program.js";
import type { BeliefGrid } from "./discretisations.js";

/** The grid that beliefs go on, where they move and go on one. */
export function beliefGridOf(
  program: Program,
  learns: boolean,
  weights: Weights,
): BeliefGrid | undefined {
  const { beliefs, plan } = program;
  if (!plan.beliefs) return undefined;
  const tracking = trackingOf(beliefs, learns, weights);
  const steps = tracking.size > 1 && stepsFor(program, tracking.size);
  return steps ? { tracking, simplex: new Simplex(tracking.size, steps) } : undefined;
}
