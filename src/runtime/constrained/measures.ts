// What constrained solving adds up: the objective, and then each limited reward.
import { CHANNEL, type Formula } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";

/** A reward's total or average. Times `sign`, more of it is better. */
export interface Measure {
  reward: number;
  channel: number;
  sign: number;
  /** What a step is discounted by, besides what the rows hold. */
  discount: number;
  scale?: Formula;
}

export function measuresOf(program: Program): Measure[] {
  const { definition, equations, plan, sign, stepDiscount } = program;
  const { reward } = definition.objective!;
  return [
    { reward, channel: CHANNEL.objective, sign, discount: stepDiscount },
    ...(equations.constraints ?? []).map((limit, k) => ({
      reward: limit.reward,
      channel: CHANNEL.firstLimit + k,
      sign: limit.atMost ? -1 : 1,
      discount: plan.semiMarkov || limit.scale ? stepDiscount : limit.discount,
      scale: limit.scale,
    })),
  ];
}

/** By measure, the least that it may be. */
export function floorsOf({ equations }: Program): number[] {
  const limits = equations.constraints ?? [];
  return [-Infinity, ...limits.map(({ atMost, bound }) => (atMost ? -bound : bound))];
}
