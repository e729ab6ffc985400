// A policy that takes some of its decisions by chance.
import { decisionIn } from "../../base/values/decision-code.js";
import type { Point } from "../mdp/definition.js";
import { type Codes, STOPPED } from "../engines/backup.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import type { StateSpace } from "../mdp/state-space.js";

/** A decision may be listed more than once. */
export type Chances = [decision: number, probability: number][];

export interface RandomisedPolicy {
  /** By time and state, where there is more than one decision. */
  mixed: Map<number, Map<number, Chances>>;
  /** For the starts that lie between grid points. */
  starts: Map<string, Chances>;
  /** Whether one toss settles a whole run. The lists then all have the same probabilities. */
  once: boolean;
}

/** The states and the time, and then any weights of a belief between grid points, without their rounding. */
export function keyOfPoint({ states, timeSlot, slots }: Program, x: Point): string {
  const weights = Array.from(x.subarray(slots.length), (weight) => Number(weight.toPrecision(12)));
  return [...x.subarray(0, states.length), x[timeSlot], ...weights].join();
}

export function pointOfKey(program: Program, key: string): Point {
  const numbers = key.split(",").map(Number);
  const [time, ...weights] = numbers.splice(program.states.length);
  const x = Float64Array.from([...program.point(time), ...weights]);
  x.set(numbers);
  return x;
}

export function likeliest(chances: Chances): number {
  return merged(chances).reduce((best, other) => (other[1] > best[1] ? other : best))[0];
}

/** Each decision once, in declared order. */
export function merged(chances: Chances): Chances {
  const sums = new Map<number, number>();
  for (const [decision, chance] of chances) sums.set(decision, (sums.get(decision) ?? 0) + chance);
  return [...sums].sort(([a], [b]) => a - b);
}

/** The decision that a number in (0, 1) picks. */
export function sampledDecision(chances: Chances, uniform: number): number {
  return (chances.find(([, chance]) => (uniform -= chance) < 0) ?? chances.at(-1)!)[0];
}

/**
 * Gives the allowed decisions that the policy may take at a point, if any. Between grid points it
 * acts as one of the points around, by the weights with which solving would have put it there.
 */
export function chancesBy(
  space: StateSpace,
  { mixed, starts }: RandomisedPolicy,
  tableAt: (time: number) => [key: number, codes?: Codes],
): (x: Point) => Chances {
  const { program } = space;
  const corners = new FactorRow(
    program.states.map((slot) => program.slots[slot]),
    space.strides,
  );
  return (x) => {
    const given = starts.size > 0 && starts.get(keyOfPoint(program, x));
    if (given) return given;
    const [key, codes] = tableAt(x[program.timeSlot]);
    corners.clear();
    for (const [point, share] of program.equations.around?.(x) ?? [[x, 1]])
      corners.addAll(
        share,
        program.states.map((slot) => point[slot]),
      );
    const chances: Chances = [];
    for (let k = 0; k < corners.count; k++) {
      const state = space.indexOf(corners.offset(k));
      const code = codes?.[state] ?? STOPPED;
      for (const [decision, chance] of mixed.get(key)?.get(state) ??
        (code === STOPPED ? [] : [[decisionIn(code), 1]])) {
        program.decide(x, decision);
        if (chance > 0 && program.equations.allows(x) === 1)
          chances.push([decision, chance * corners.weight[k]]);
      }
    }
    const total = chances.reduce((sum, [, chance]) => sum + chance, 0);
    return chances.map(([decision, chance]) => [decision, chance / total]);
  };
}
