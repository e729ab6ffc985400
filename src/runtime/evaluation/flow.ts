// Carries the distribution of the state forwards under a policy.
import type { ProgressMonitor } from "../context/progress.js";
import { STOPPED } from "../../base/values/decision-code.js";
import type { PolicyChain } from "../engines/backup.js";
import { terminalReward } from "../mdp/formulas.js";
import { type Beginning, measuresOf, undecided } from "../solving/beginning.js";
import type { Tabulation } from "./tabulation.js";

export interface Step {
  /** The distribution of the state; what has stopped stays where it stopped. */
  distribution: Float64Array;
  /** Each measure's mean in this step, not discounted. */
  rewards: number[];
  /** By `stop when`: the chance of having stopped there by now. */
  stops: number[];
}

/** What a distribution collects in the states where a chain decides. */
export function collected(
  { choices }: PolicyChain,
  mass: Float64Array,
  means: Float64Array,
): number {
  let sum = 0;
  for (let state = 0; state < mass.length; state++)
    if (mass[state] > 0 && choices[state] !== STOPPED) sum += mass[state] * means[state];
  return sum;
}

/** The next state from `first` on that has mass and no decision; `end` if there is none. */
function nextOpen(mass: Float64Array, codes: Int32Array, first: number, end: number): number {
  let state = first;
  while (state < end && (mass[state] === 0 || codes[state] !== STOPPED)) state++;
  return state;
}

/** Gives the steps one by one from `time`, for as long as they are asked for or until the horizon. */
export async function* flowFrom(
  policy: Tabulation,
  beginning: Beginning,
  time: number,
  monitor: ProgressMonitor,
): AsyncGenerator<Step> {
  const { engine, decider, codes, x } = policy;
  const { space, size } = engine;
  const { program } = space;
  const vectors = engine.vectors(2)!;
  let [mass, after] = vectors;
  mass.set(beginning.mass);
  const stopped = new Float64Array(program.equations.stops.length > 0 ? space.size : 0);
  const distribution = new Float64Array(size);
  const stops = [...beginning.stops];
  const measures = measuresOf(program);
  const isStationary = program.criterion !== "horizon" && !!program.definition.objective;
  let chain: PolicyChain | undefined;
  try {
    for (let isFirst = true; ; isFirst = false, time++) {
      policy.setTime(isStationary ? 0 : time);
      const isHorizon = time >= program.horizon;
      if (isHorizon) codes.fill(STOPPED);
      if (!isStationary) chain = undefined;
      const rewards = beginning.rewards.map((reward) => (isFirst ? reward : 0));
      distribution.set(mass.subarray(0, space.size));
      for (let state = 0; state < stopped.length; state++) distribution[state] += stopped[state];
      for (let state = -1; (state = nextOpen(mass, codes, state + 1, space.size)) < space.size;) {
        const stop = policy.enter(state);
        if (stop < 0 && !isHorizon) {
          if (!policy.decide(state)) throw undecided(engine, decider, x);
          chain = undefined;
          continue;
        }
        if (stop >= 0) {
          stops[stop] += mass[state];
          stopped[state] = distribution[state];
        }
        for (let k = 0; k < rewards.length; k++)
          rewards[k] += mass[state] * terminalReward(program, x, measures[k].reward);
      }
      if (!isHorizon) {
        await engine.setTime(x[program.timeSlot], monitor);
        chain ??= engine.chain(policy);
        for (const k of rewards.keys())
          rewards[k] += collected(chain, mass, policy.meansOf(k, chain, mass));
      }
      if (isFirst) beginning.shown.forEach((share, state) => (distribution[state] += share));
      yield { distribution, rewards, stops };
      if (isHorizon) return;
      chain!.applyTransposed(mass, after);
      if (isFirst) beginning.later.forEach((share, state) => (after[state] += share));
      [mass, after] = [after, mass];
    }
  } finally {
    engine.release(vectors);
  }
}
