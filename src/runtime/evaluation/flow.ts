// Carries the distribution of the state forwards under a policy.
import type { Formula, Point } from "../mdp/definition.js";
import { Dynamics } from "../mdp/dynamics.js";
import { type Choices, type Codes, type Engine, STOPPED } from "../engines/backup.js";
import { Fault } from "../mdp/fault.js";
import { meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import { type Chances, likeliest } from "../policies/lottery.js";
import type { Program } from "../mdp/program.js";
import { FactorRow } from "../mdp/row.js";
import type { Policy } from "../policies/policy.js";
import { blendRows, chancesAt, meanByChances } from "./randomised.js";

/** What is added up: each reward as the objective measures it, and then as each `subject to` does. */
export function measuresOf(
  program: Program,
): { reward: number; discount: number; mean: Formula }[] {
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
  /** By `stop when`: the chance of starting there, between grid points. */
  stops: number[];
}

/** The policy's decision, or its likeliest, if the world allows all that it may decide; else -1. */
export function decisionAt({ space: { program } }: Engine, decider: Policy, x: Point): number {
  const isAllowed = (decision: number): boolean =>
    decision >= 0 && (program.decide(x, decision), program.equations.allows(x) === 1);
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

/** Visits each point that the process can begin at, with its chance. */
export type Starts = (visit: (x: Point, probability: number) => void) => void;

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
      const { count, index, weight } = dynamics.successors(x);
      for (let k = 0; k < count; k++)
        add(beginning.later, index[k], probability * chance * weight[k]);
    }
  };
  starts(visit);
  return beginning;
}

export interface Step {
  /** The distribution of the state; what has stopped stays where it stopped. */
  distribution: Float64Array;
  /** Each measure's mean in this step, not discounted. */
  rewards: number[];
  /** By `stop when`: the chance of having stopped there by now. */
  stops: number[];
}

/** Gives the steps one by one from `time`, for as long as they are asked for or until the horizon. */
export async function* flowFrom(
  engine: Engine,
  decider: Policy,
  beginning: Beginning,
  choices: Choices,
  time: number,
  setTime: (time: number) => Promise<void>,
): AsyncGenerator<Step> {
  const { space, size } = engine;
  const { program } = space;
  const vectors = engine.vectors(2)!;
  let [mass, after] = vectors;
  mass.set(beginning.mass);
  const [stopped, distribution] = [new Float64Array(size), new Float64Array(size)];
  const codes: Codes = new Int32Array(size);
  const stops = [...beginning.stops];
  const measures = measuresOf(program);
  try {
    for (let isFirst = true; ; isFirst = false, time++) {
      const x = program.point(
        program.criterion === "horizon" || !program.definition.objective ? time : 0,
      );
      const isHorizon = time >= program.horizon;
      const rewards = beginning.rewards.map((reward) => (isFirst ? reward : 0));
      codes.fill(STOPPED);
      const mixed = new Map<number, Chances>();
      for (let state = 0; state < space.size; state++) {
        distribution[state] = mass[state] + stopped[state];
        if (mass[state] === 0) continue;
        space.assign(x, state);
        const stop = stopAt(program, x);
        const isOver = stop >= 0 || isHorizon;
        if (stop >= 0)
          [stops[stop], stopped[state]] = [stops[stop] + mass[state], distribution[state]];
        if (!isOver && (codes[state] = 2 * decisionAt(engine, decider, x)) < 0)
          throw undecided(engine, decider, x);
        const chances = isOver ? undefined : chancesAt(decider, x);
        if (chances) mixed.set(state, chances);

        for (let k = 0; k < rewards.length; k++)
          rewards[k] +=
            mass[state] *
            (isOver
              ? terminalReward(program, x, measures[k].reward)
              : meanByChances(program, x, chances, measures[k].mean));
      }
      if (isFirst) beginning.shown.forEach((share, state) => (distribution[state] += share));
      yield { distribution, rewards, stops };
      if (isHorizon) return;
      await setTime(x[program.timeSlot]);
      engine.choicesOf(codes, choices);
      const restore = blendRows(engine, mixed);
      engine.push(choices, mass, after);
      restore();
      if (isFirst) beginning.later.forEach((share, state) => (after[state] += share));
      [mass, after] = [after, mass];
    }
  } finally {
    engine.release(vectors);
  }
}
