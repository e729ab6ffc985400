// A policy that is looked up by state.
import type { Point } from "../mdp/definition.js";
import { type Codes, STOPPED } from "../engines/backup.js";
import { Fault } from "../mdp/fault.js";
import { chancesBy, type RandomisedPolicy } from "../solving/randomised-policy.js";
import { decisionIn, AS_SET } from "../../base/values/decision-code.js";
import { cornersAround, spreadOver } from "../mdp/placing.js";
import type { Program } from "../mdp/program.js";
import type { Numbering } from "../mdp/numbering.js";
import { StateSpace } from "../mdp/state-space.js";
import type { Policy } from "./policy.js";

/** In a table, the key of the decisions that hold at every time. */
export const ANY_TIME = -1;

/**
 * Between grid points, a table gives the decision of the nearest point whose decision is allowed here.
 * `amounts` has each state's actions in full, of which the continuous ones follow straight lines between states.
 */
export function tablePolicy(
  program: Program,
  name: string,
  numbering: Numbering,
  byTime: Map<number, Codes>,
  randomisation?: RandomisedPolicy,
  amounts?: Map<number, Float64Array>,
): Policy {
  const space = new StateSpace(program, numbering);
  const keyOf = (time: number): number => (byTime.has(time) ? time : ANY_TIME);
  const codesAt = (x: Point): Codes | undefined => byTime.get(keyOf(x[program.timeSlot]));
  const nearest = (x: Point): number =>
    space.indexOf(
      program.states.reduce(
        (sum, slot) => sum + program.slots[slot].domain.nearest(x[slot]) * space.strides[slot],
        0,
      ),
    );
  const isUsable = (x: Point, state: number, { equations } = program): boolean => {
    const code = codesAt(x)?.[state] ?? STOPPED;
    if (code === STOPPED) return false;
    program.decide(x, decisionIn(code));
    if (amounts) {
      x.set(actionsOf(x, state), program.states.length);
      program.holdActions(x);
    }
    return equations.allows(x) === 1;
  };
  const actionsOf = (x: Point, state: number): Float64Array => {
    const { length } = program.actions;
    return amounts!.get(keyOf(x[program.timeSlot]))!.subarray(state * length, (state + 1) * length);
  };
  /** From a usable decision, which stays if the points around differ in a listed action or allow no interpolation. */
  const interpolate = (x: Point, { equations }: Program): void => {
    const { states, actions, slots } = program;
    const interpolated = x.slice().fill(0, states.length, program.timeSlot);
    const own = states.map((slot) => slots[slot]);
    spreadOver(own, Array.from(x.subarray(0, states.length)), false, (combination, share) => {
      const corner = x.slice();
      program.assign(corner, states, combination);
      const state = space.indexAt(corner);
      const isDecided = (codesAt(x)?.[state] ?? STOPPED) !== STOPPED;
      actions.forEach((slot, k) => {
        const value = isDecided ? actionsOf(x, state)[k] : NaN;
        if (slots[slot].grid) interpolated[slot] += share * value;
        else
          interpolated[slot] = value === x[slot] && !Number.isNaN(interpolated[slot]) ? value : NaN;
      });
    });
    if (actions.some((slot) => Number.isNaN(interpolated[slot]))) return;
    program.holdActions(interpolated);
    if (equations.allows(interpolated) === 1) x.set(interpolated);
  };
  return {
    chances:
      randomisation &&
      chancesBy(space, randomisation, (time) => [keyOf(time), byTime.get(keyOf(time))]),
    decide(x, weights) {
      const believing = program.writtenAt(weights);
      const first = nearest(x);
      const state = isUsable(x, first, believing)
        ? first
        : cornersAround(space, x).find((corner) => isUsable(x, corner, believing));
      if (state === undefined) return -1;
      if (!amounts) return decisionIn(codesAt(x)![state]);
      interpolate(x, believing);
      return AS_SET;
    },
    fault(x) {
      const hasRow = (codesAt(x)?.[nearest(x)] ?? STOPPED) !== STOPPED;
      isUsable(x, nearest(x));
      return hasRow
        ? new Fault(
            program,
            { kind: "policy", policy: name },
            x,
            "forbidden-decision",
            `${name} gives a decision that a \`require\` forbids.`,
          )
        : new Fault(
            program,
            { kind: "row" },
            x,
            "missing",
            `${name} gives no decision for a state that the process reaches.`,
          );
    },
  };
}
