// Variants of a model that a search learns on, or is measured on.
import { uniform } from "../../base/math/continuous.js";
import type { Distribution } from "../../base/math/distribution.js";
import { discretised, nodes, withoutRule } from "../../base/math/rules.js";
import type { Domain } from "../../base/values/domain.js";
import type { Draw, Equations, MathLibrary, Point } from "../mdp/definition.js";
import { Program } from "../mdp/program.js";

const COIN = uniform(0, 1);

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

export function drawUnknowns(program: Program, x: Point, draw: Draw): void {
  const { unknowns, equations } = program;
  if (unknowns.length === 0) return;
  const drawn = equations.drawUnknowns(x, draw, []);
  for (let k = 0; k < unknowns.length; k++) x[unknowns[k]] = drawn[k];
}

const ruled = new WeakMap<Distribution, Distribution>();

/** A draw without a rule is integrated in solving, and so is drawn as it is written. */
export function byRule(distribution: Distribution): Distribution {
  if (withoutRule(distribution) === distribution) return distribution;
  let found = ruled.get(distribution);
  if (!found) {
    ruled.set(distribution, (found = discretised(distribution)));
  }
  return found;
}

/** Moves a value to one of the two grid points around it, by its interpolation weights. */
export function ontoGrid(domain: Domain, value: number, toss: number): number {
  const cell = domain.cell(value);
  const [below, above] = [domain.valueAt(cell), domain.valueAt(cell + 1)];
  if (!(value > below && value < above)) return value;
  return below + toss * (above - below) < value ? above : below;
}

/**
 * The model that `solve` solves, for simulating: draws follow their rules, unknowns are drawn afresh
 * in each step, and a next state moves to a grid point at random, by its interpolation weights.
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
    for (const slot of grids) {
      out[slot] = ontoGrid(program.slots[slot].domain, out[slot], given(COIN));
    }
  };
  const drawStart: Equations["drawStart"] =
    written.drawStart && ((x, given) => ((source = given), written.drawStart!(x, draw)));
  return program.adapted(() => ({ step, drawStart, trueTerminals: undefined }));
}
