import { roughCount } from "../../base/diagnostics/wording.js";
import { atMost } from "../../base/math/scalar.js";
import type { Point } from "./definition.js";
import { fail } from "../../base/diagnostics/diagnostic.js";
import { strayValue } from "./fault.js";
import { exists, noSuchState } from "./formulas.js";
import type { Program } from "./program.js";

/** The joint outcomes of the draws behind one row, or behind the start. */
export const MOST_OUTCOMES = 1e8;

/** Visits each point that the process can begin at, with its chance. */
export type Starts = (visit: (x: Point, probability: number) => void) => void;

/**
 * Puts the first or the next values of the states into `to`: on their members, or within the ends
 * of their grids. `from` is where the step began.
 */
export function placeStates(
  program: Program,
  site: "start" | "step",
  from: Point,
  values: ArrayLike<number>,
  to: Point,
): void {
  for (let slot = 0; slot < program.states.length; slot++) {
    const { domain, grid, counted } = program.slots[slot];
    const value = values[slot];
    const held = Number.isFinite(value) ? Math.min(Math.max(value, domain.low), domain.high) : NaN;
    to[slot] = counted ? value : grid ? held : domain.valueAt(domain.position(value));
    if (!(to[slot] >= -Infinity)) throw strayValue(program, { kind: site }, from, slot, value);
  }
  if (program.plan.restricted && !exists(program, to)) throw noSuchState(program, site, from, to);
}

/** Visits each state that the start can be, with its probability. `x` holds the unknowns that beliefs weigh. */
export function forEachStart(
  program: Program,
  visit: (x: Point, probability: number) => void,
  x = program.point(),
): void {
  if (program.plan.startOutcomes > MOST_OUTCOMES)
    fail(
      "too-large",
      `The model is too large to solve exactly: its \`start\` has about ${roughCount(program.plan.startOutcomes)} outcomes. Start from fewer states.`,
    );
  const addAll = (probability: number, values: number[]): void => {
    placeStates(program, "start", x, values, x);
    // A draw may run off a grid and is held at its end, but a fixed start out there is a slip.
    const outside = values.findIndex((value, slot) => !atMost(Math.abs(value - x[slot]), 0));
    if (outside >= 0 && probability === 1)
      throw strayValue(program, { kind: "start" }, x, outside, values[outside]);
    visit(x, probability);
  };
  program.equations.start!(x, {
    add: (probability, value) => addAll(probability, [value]),
    addAll,
  });
}
