// How a run begins: its unknowns are drawn, and then its first state.
import { Discrete } from "../../base/math/discrete.js";
import { givenTruths } from "../beliefs/marginals.js";
import type { Draw, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import { placeStates } from "../mdp/start.js";
import type { Design } from "./records.js";

/** The function returned gives a run's first point. It calls `beforeStart` between the two kinds of draw. */
export function beginner(
  manager: Program,
  world: Program,
  { from, truths, weights }: Pick<Design, "from" | "truths" | "weights">,
  draw: Draw,
  beforeStart?: () => void,
): () => Point {
  const { beliefs, unknowns, equations } = world;
  const given = weights && givenTruths(manager, weights, truths);
  // The world's case of the unseen, where weights replace the priors.
  const cases = given && new Discrete(Array.from(given.keys()), Array.from(given));
  const fixed = truths.map((truth) => (Number.isNaN(truth) ? undefined : truth));
  const blank = world.point();
  return () => {
    const x = blank.slice();
    const unseen = cases && draw(cases);
    const drawn =
      unseen === undefined
        ? equations.drawUnknowns(x, draw, fixed)
        : beliefs.cases.hypotheses[Math.floor(unseen / beliefs.cases.hiddenCount)];
    unknowns.forEach((slot, k) => (x[slot] = fixed[k] ?? drawn[k]));
    beforeStart?.();
    if (from) x.set(from.subarray(0, world.timeSlot + 1));
    else placeStates(world, "start", x, equations.drawStart!(x, draw), x);
    if (unseen !== undefined)
      world.assign(x, beliefs.cases.hidden, unseen % beliefs.cases.hiddenCount);
    return x;
  };
}
