// Carries the distribution of the state forwards under a policy.
import type { Watch } from "../context/watch.js";
import { codeOf, STOPPED } from "../../base/values/decision-code.js";
import type { Codes, Engine } from "../engines/backup.js";
import { meanOverChances } from "../engines/policy-means.js";
import { stopAt, terminalReward } from "../mdp/formulas.js";
import type { Chances } from "../solving/lottery.js";
import type { Policy } from "../policies/policy.js";
import {
  type Beginning,
  chancesAt,
  decisionAt,
  measuresOf,
  undecided,
} from "../solving/beginning.js";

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
  time: number,
  watch: Watch,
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
        if (!isOver) {
          const decision = decisionAt(engine, decider, x);
          if (decision < 0) throw undecided(engine, decider, x);
          codes[state] = codeOf(decision);
        }
        const chances = isOver ? undefined : chancesAt(decider, x);
        if (chances) mixed.set(state, chances);

        for (let k = 0; k < rewards.length; k++)
          rewards[k] +=
            mass[state] *
            (isOver
              ? terminalReward(program, x, measures[k].reward)
              : chances
                ? meanOverChances(program, x, chances, measures[k].mean)
                : measures[k].mean(x));
      }
      if (isFirst) beginning.shown.forEach((share, state) => (distribution[state] += share));
      yield { distribution, rewards, stops };
      if (isHorizon) return;
      await engine.setTime(x[program.timeSlot], watch);
      engine.chain({ codes, mixed }).applyTransposed(mass, after);
      if (isFirst) beginning.later.forEach((share, state) => (after[state] += share));
      [mass, after] = [after, mass];
    }
  } finally {
    engine.release(vectors);
  }
}
