// The kinds of policy that can be simulated or evaluated.
import { shortNumber } from "../../base/values/domain.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import { type Codes, STOPPED } from "../engines/backup.js";
import { Fault, notFinite } from "../mdp/fault.js";
import { allows, deadEnd } from "../mdp/formulas.js";
import { chancesBy, type Lottery } from "./lottery.js";
import type { Program } from "../mdp/program.js";
import { foundDecider, type FoundPolicy } from "../search/found.js";
import type { Planner } from "../solving/planner.js";
import { type SolutionData, TabularSolution } from "../solving/tabular.js";
import type { Numbering } from "../mdp/numbering.js";
import { StateSpace } from "../mdp/state-space.js";
import { plannedPolicy, portablePlans, type PortablePlans, portablePolicy } from "./planned.js";
import type { Policy } from "./policy.js";

/** In a table, the key of the decisions that hold at every time. */
export const ANY_TIME = -1;

export type PolicyData = {
  name: string;
  /** How its manager learns, if not as the model says, and their first weights, if not everyone's. */
  mode?: LearningMode;
  told?: Float64Array;
} &
  /** It solves for beliefs as it meets them. Another thread is sent its `plans` instead. */
  (
    | { kind: "managed"; manager: Planner }
    | { kind: "plans"; plans: PortablePlans }
    | { kind: "written" }
    | { kind: "found"; found: FoundPolicy }
    /** For a model with nothing to decide. */
    | { kind: "none" }
    | { kind: "optimal"; solution: SolutionData }
    | { kind: "table"; numbering: Numbering; codes: Map<number, Codes>; lottery?: Lottery }
  );

/** Its actions come from the policy of that name in `source`, which may be a copy with other parameters. */
export function writtenPolicy(base: Program, name: string, source = base): Policy {
  const { slots } = base;
  const number = source.definition.policies.indexOf(name);
  const copied = source.point();
  const inSource = (x: Point): Point => {
    for (let slot = 0; slot <= base.timeSlot; slot++) copied[slot] = x[slot];
    return copied;
  };
  const site = { kind: "policy" as const, policy: name };
  return {
    decide(x, weights) {
      const program = base.writtenAt(weights);
      const actions =
        source === base
          ? program.equations.policies[number](x)
          : source.writtenAt(weights).equations.policies[number](inSource(x));
      x.set(actions, program.states.length);
      const decision = program.decisionAt(x);
      if (!(decision >= 0)) return -1;
      program.decide(x, decision);
      return program.equations.allows(x) === 1 ? decision : -1;
    },
    fault(x, weights) {
      const program = base.writtenAt(weights);
      this.decide(x, weights);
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
    const share = domain.share(cell, x[slot]);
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
    if (code !== STOPPED) program.decide(x, code >> 1);
    return code !== STOPPED && equations.allows(x) === 1;
  };
  return {
    chances: lottery && chancesBy(space, lottery, (time) => [keyOf(time), byTime.get(keyOf(time))]),
    decide(x, weights) {
      const believing = program.writtenAt(weights);
      const first = nearest(x);
      const state = isUsable(x, first, believing)
        ? first
        : cornersAround(space, x).find((corner) => isUsable(x, corner, believing));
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

/** The optimal policy of a planner who has planned for the start. */
export function optimalPolicy(name: string, manager: Planner): PolicyData {
  const { program, mode } = manager;
  if (program.decisionCount === 1) return { name, kind: "none", mode };
  return program.plan.beliefs
    ? { name, kind: "managed", manager, mode }
    : { name, kind: "optimal", solution: manager.firstSolution.table!.data };
}

/** As plain data, which can go to another thread. */
export function portable(policy: PolicyData): PolicyData {
  if (policy.kind !== "managed") return policy;
  const { manager, ...rest } = policy;
  return { ...rest, kind: "plans", plans: portablePlans(manager) };
}

export function policyOf(program: Program, policy: PolicyData): Policy {
  if (policy.kind === "written") return writtenPolicy(program, policy.name);
  if (policy.kind === "table")
    return table(program, policy.name, policy.numbering, policy.codes, policy.lottery);
  if (policy.kind === "found") return foundDecider(program, policy.found);
  if (policy.kind === "managed") return plannedPolicy(program, policy.manager);
  if (policy.kind === "plans") return portablePolicy(program, policy.plans);
  const solution =
    policy.kind === "optimal" ? new TabularSolution(program, policy.solution) : undefined;
  return {
    chances: solution?.chances,
    tossesOnce: solution?.tossesOnce,
    decide: (x, weights) =>
      solution?.decide(x, weights) ?? (allows(program.writtenAt(weights), x) ? 0 : -1),
    fault: (x) => deadEnd(program, x),
  };
}

/** Lets a policy of the manager's model decide at points of the world's. */
export function inWorld(manager: Program, decider: Policy): Policy {
  const own = manager.point();
  const seen = (x: Point): Point => {
    for (let slot = 0; slot <= manager.timeSlot; slot++) own[slot] = x[slot];
    return own;
  };
  const { chances, tossesOnce, prepare } = decider;
  return {
    chances: chances && ((x, weights) => chances(seen(x), weights)),
    tossesOnce,
    decide: (x, weights) => decider.decide(seen(x), weights),
    prepare: prepare && ((x, weights) => prepare(seen(x), weights)),
    fault: (x, weights) => decider.fault(seen(x), weights),
  };
}
