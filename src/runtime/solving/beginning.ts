// How a process begins under a policy. A start between grid points takes its first step by the equations.
import type { Engine } from "../engines/backup.js";
import type { Formula, Point } from "../mdp/definition.js";
import { Dynamics } from "../mdp/dynamics.js";
import { Fault } from "../mdp/fault.js";
import { meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import type { Starts } from "../mdp/start.js";
import { type Chances, likeliest, merged } from "./randomised-policy.js";
import type { Policy } from "../policies/policy.js";

/** Undefined where the decision is certain. */
export function chancesAt(decider: Policy, x: Point): Chances | undefined {
  const chances = decider.chances && merged(decider.chances(x));
  return chances && chances.length > 1 ? chances : undefined;
}

/** What is added up: each reward as the objective measures it, and then as each `subject to` does. */
export function measuresOf(
  program: Program,
): { reward: number; discount: number; mean: Formula; scale?: Formula }[] {
  return [
    ...program.definition.rewards.map((_, reward) => ({
      reward,
      discount: program.discount,
      mean: (x: Point) => meanReward(program, x, reward),
    })),
    ...(program.equations.constraints ?? []),
  ];
}

/** Where the process is one step after a start between grid points, and what it collected on the way. */
export interface Beginning {
  /** The part of the start that is on states. */
  mass: Float64Array;
  /** The rest, split between grid points to be shown, and where it is a step later. */
  shown: Map<number, number>;
  later: Map<number, number>;
  /** By measure. */
  rewards: number[];
  /** The time that it took. */
  duration: number;
  /** By `stop when`: the chance of starting there, between grid points. */
  stops: number[];
}

/** The policy's decision, or its likeliest, if the world allows all that it may decide; else -1. */
export function decisionAt({ space: { program } }: Engine, decider: Policy, x: Point): number {
  const isAllowed = (decision: number): boolean => {
    if (!(decision >= 0)) return false;
    program.decide(x, decision);
    return program.equations.allows(x) === 1;
  };
  const chances = decider.chances?.(x);
  if (chances?.some(([decision]) => !isAllowed(decision))) return -1;
  const decision = chances?.length ? likeliest(chances) : decider.decide(x);
  return isAllowed(decision) ? decision : -1;
}

export function undecided({ space: { program } }: Engine, decider: Policy, x: Point): Fault {
  if (decider.decide(x) < 0) return decider.fault(x);
  const message =
    "The policy takes a decision that a `require` forbids in the true model. `simulate` can run it.";
  return new Fault(program, { kind: "row" }, x, "forbidden-decision", message);
}

export function beginningOf(
  engine: Engine,
  decider: Policy,
  starts: Starts,
  discount: number,
): Beginning {
  const { space } = engine;
  const mass = new Float64Array(engine.size);
  const { program } = space;
  const measures = measuresOf(program);
  const beginning: Beginning = {
    mass,
    shown: new Map(),
    later: new Map(),
    rewards: measures.map(() => 0),
    duration: 0,
    stops: program.equations.stops.map(() => 0),
  };
  const dynamics = new Dynamics(space, discount);
  const corners = new FactorRow(
    program.states.map((slot) => program.slots[slot]),
    space.strides,
  );
  const add = (to: Map<number, number>, state: number, share: number): unknown =>
    to.set(state, (to.get(state) ?? 0) + share);
  const visit = (x: Point, probability: number): void => {
    const state = space.indexAt(x);
    if (state >= 0) return void (mass[state] += probability);
    corners.clear();
    corners.addAll(
      probability,
      program.states.map((slot) => x[slot]),
    );
    for (let k = 0; k < corners.count; k++)
      add(beginning.shown, space.indexOf(corners.offset(k)), corners.weight[k]);
    const stop = stopAt(program, x);
    const isOver = stop >= 0 || x[program.timeSlot] >= program.horizon;
    if (!isOver && decisionAt(engine, decider, x) < 0) throw undecided(engine, decider, x);
    const collect = (share: number): void =>
      measures.forEach(
        ({ reward, mean }, k) =>
          (beginning.rewards[k] += share * (isOver ? terminalReward(program, x, reward) : mean(x))),
      );
    if (stop >= 0) beginning.stops[stop] += probability;
    if (isOver) return collect(probability);
    for (const [decision, chance] of chancesAt(decider, x) ?? [[program.decisionAt(x), 1]]) {
      program.decide(x, decision);
      collect(probability * chance);
      beginning.duration += probability * chance * program.equations.duration(x);
      const { count, index, weight } = dynamics.successors(x);
      for (let k = 0; k < count; k++)
        add(beginning.later, index[k], probability * chance * weight[k]);
    }
  };
  starts(visit);
  return beginning;
}

/** By state, where it begins, or is a step after a start between grid points. */
export function startOf({ mass, later }: Beginning): Float64Array {
  const start = mass.slice();
  later.forEach((share, state) => (start[state] += share));
  return start;
}

/**
 * The value from the start, given those of the states now and a step `later`. `first` is what the
 * starts between grid points collect in their first step, which counts for nothing in a long-run gain.
 */
export function valueFrom(
  beginning: Pick<Beginning, "mass" | "later">,
  first: number,
  discount: number,
  {
    values,
    later = values,
    gains,
  }: { values: Float64Array; later?: Float64Array; gains?: number | Float64Array },
): number {
  if (typeof gains === "number") return gains;
  let value = gains ? 0 : first;
  beginning.mass.forEach(
    (mass, state) => (value += mass > 0 ? mass * (gains ?? values)[state] : 0),
  );
  beginning.later.forEach((share, state) => (value += discount * share * (gains ?? later)[state]));
  return value;
}
