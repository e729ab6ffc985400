// The model that `solve` solves, in a form that can be simulated.
import { uniform } from "../../base/math/continuous.js";
import type { Distribution } from "../../base/math/distribution.js";
import { discretised, withoutRule } from "../../base/math/rules.js";
import type { Draw, Equations } from "../mdp/definition.js";
import { ontoGrid } from "../mdp/placing.js";
import type { Program } from "../mdp/program.js";
import { drawUnknowns } from "../mdp/stepper.js";

const COIN = uniform(0, 1);
const ruled = new WeakMap<Distribution, Distribution>();

/** A draw without a rule is integrated in solving, and so is drawn as it is written. */
export function byRule(distribution: Distribution): Distribution {
  if (withoutRule(distribution) === distribution) return distribution;
  let found = ruled.get(distribution);
  if (!found) {
    found = discretised(distribution);
    ruled.set(distribution, found);
  }
  return found;
}

/**
 * Its draws follow their rules, its unknowns are drawn afresh in each step, and a next state moves to
 * a grid point at random, by its interpolation weights.
 */
export function discretisedWorld(program: Program): Program {
  const grids = program.states.filter((slot) => program.slots[slot].grid);
  const written = program.equations;
  let source: Draw;
  const draw: Draw = (distribution) => source(byRule(distribution));
  const step: Equations["step"] = (x, given, out) => {
    source = given;
    drawUnknowns(program, x, draw);
    written.step(x, draw, out);
    for (const slot of grids)
      out[slot] = ontoGrid(program.slots[slot].domain, out[slot], given(COIN));
  };
  const drawStart: Equations["drawStart"] = (x, given) => {
    source = given;
    return written.drawStart!(x, draw);
  };
  return program.adapted(() => ({
    step,
    drawStart: written.drawStart && drawStart,
    trueTerminals: undefined,
  }));
}
