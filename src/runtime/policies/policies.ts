// The kinds of policy that can be simulated or evaluated.
import { shortNumber } from "../../base/values/domain.js";
import type { Manager } from "../beliefs/manager.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import { type Codes, STOPPED } from "../engines/backup.js";
import { Fault, notFinite } from "../mdp/fault.js";
import { allows, deadEnd } from "../mdp/formulas.js";
import { type Chances, chancesBy, type Lottery } from "./lottery.js";
import type { Program } from "../mdp/program.js";
import { foundDecider, type FoundPolicy } from "../search/found.js";
import { Solution, type SolutionData } from "../solving/solution.js";
import type { Numbering } from "../mdp/numbering.js";
import { StateSpace } from "../mdp/state-space.js";

/** In a table, the key of the decisions that hold at every time. */
export const ANY_TIME = -1;

export type PolicyData = {
  name: string;
  /** How its manager learns, if not as the model says, and their first weights, if not everyone's. */
  mode?: LearningMode;
  told?: Float64Array;
} &
  /** It decides by the program's present beliefs, and cannot go to another thread. */
  (
    | { kind: "managed"; manager: Manager }
    | { kind: "written" }
    | { kind: "found"; found: FoundPolicy }
    /** For a model with nothing to decide. */
    | { kind: "none" }
    | { kind: "optimal"; solution: SolutionData }
    | { kind: "table"; numbering: Numbering; codes: Map<number, Codes>; lottery?: Lottery }
  );

export interface Decider {
  /** The decision at a point of the manager's model; -1 if the policy has no allowed one. */
  decide(x: Point): number;
  /** If it is randomised, what it may decide instead. One toss may settle a whole run. */
  chances?(x: Point): Chances;
  tossesOnce?: boolean;
  /** Why it has none. */
  fault(x: Point): Fault;
}

function written(program: Program, name: string): Decider {
  const { slots } = program;
  const rule = program.equations.policies[program.definition.policies.indexOf(name)];
  const site = { kind: "policy" as const, policy: name };
  return {
    decide(x) {
      x.set(rule(x), program.states.length);
      const decision = program.decisionAt(x);
      if (!(decision >= 0)) return -1;
      program.decide(x, decision);
      return program.equations.allows(x) === 1 ? decision : -1;
    },
    fault(x) {
      this.decide(x);
      const stray = program
        .stageAt(x)
        .actions.find((slot) => !slots[slot].domain.contains(x[slot]));
      if (stray === undefined) {
        allows(program, x);
        return new Fault(
          program,
          site,
          x,
          "forbidden-decision",
          `The policy \`${name}\` takes a decision that a \`require\` forbids.`,
        );
      }
      const { name: action, domain } = slots[stray];
      const [code, word] = notFinite(x[stray]);
      if (!Number.isFinite(x[stray]))
        return new Fault(
          program,
          site,
          x,
          code,
          `In the policy \`${name}\`, \`${action}\` is ${word}.`,
        );
      const value = domain.kind === "label" ? "a label" : shortNumber(x[stray]);
      return new Fault(
        program,
        site,
        x,
        "outside-set",
        `The policy \`${name}\` sets \`${action}\` to ${value}, which is not in ${domain.describe()}.`,
      );
    },
  };
}

/** The states at the corners of the grid cell around a point, nearest first. */
function cornersAround(space: StateSpace, x: Point): number[] {
  let corners = [{ combination: 0, distance: 0 }];
  for (const slot of space.program.states) {
    const { domain } = space.program.slots[slot];
    const cell = domain.cell(x[slot]);
    const share =
      (x[slot] - domain.valueAt(cell)) / (domain.valueAt(cell + 1) - domain.valueAt(cell));
    const sides = domain.contains(x[slot])
      ? [[domain.position(x[slot]), 0]]
      : [
          [cell, share],
          [cell + 1, 1 - share],
        ];
    corners = corners.flatMap(({ combination, distance }) =>
      sides.map(([position, gap]) => ({
        combination: combination + position * space.strides[slot],
        distance: distance + gap ** 2,
      })),
    );
  }
  return corners
    .sort((a, b) => a.distance - b.distance)
    .map(({ combination }) => space.indexOf(combination));
}

/** Between grid points, a table gives the decision of the nearest point whose decision is allowed here. */
function table(
  program: Program,
  name: string,
  numbering: Numbering,
  byTime: Map<number, Codes>,
  lottery?: Lottery,
): Decider {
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
  const isUsable = (x: Point, state: number): boolean => {
    const code = codesAt(x)?.[state] ?? STOPPED;
    if (code !== STOPPED) program.decide(x, code >> 1);
    return code !== STOPPED && program.equations.allows(x) === 1;
  };
  return {
    chances: lottery && chancesBy(space, lottery, (time) => [keyOf(time), byTime.get(keyOf(time))]),
    decide(x) {
      const first = nearest(x);
      const state = isUsable(x, first)
        ? first
        : cornersAround(space, x).find((corner) => isUsable(x, corner));
      return state === undefined ? -1 : codesAt(x)![state] >> 1;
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

export function deciderOf(program: Program, policy: PolicyData): Decider {
  if (policy.kind === "written") return written(program, policy.name);
  if (policy.kind === "table")
    return table(program, policy.name, policy.numbering, policy.codes, policy.lottery);
  if (policy.kind === "found") return foundDecider(program, policy.found);
  if (policy.kind === "managed") {
    const decide = (x: Point): number => {
      const situation = { x, weights: program.beliefs.weights };
      const decision = policy.manager.strategyNear(situation).decide(situation);
      program.beliefs.weights = situation.weights;
      return decision;
    };
    return { decide, fault: (x) => deadEnd(program, x) };
  }
  const solution = policy.kind === "optimal" ? new Solution(program, policy.solution) : undefined;
  return {
    chances: solution?.chances,
    tossesOnce: solution?.data.constrained?.lottery.once,
    decide: (x) => solution?.decide(x) ?? (allows(program, x) ? 0 : -1),
    fault: (x) => deadEnd(program, x),
  };
}

/** Lets a policy of the manager's model decide at points of the world's. */
export function inWorld(manager: Program, decider: Decider): Decider {
  const own = manager.point();
  const seen = (x: Point): Point => {
    for (let slot = 0; slot <= manager.timeSlot; slot++) own[slot] = x[slot];
    return own;
  };
  const { chances, tossesOnce } = decider;
  return {
    chances: chances && ((x) => chances(seen(x))),
    tossesOnce,
    decide: (x) => decider.decide(seen(x)),
    fault: (x) => decider.fault(seen(x)),
  };
}
