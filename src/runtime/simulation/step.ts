// One step of the model as written.
import { quantityFault } from "../mdp/quantities.js";
import type { Draw, Point } from "../mdp/definition.js";
import { durationFault, rewardFault } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { placeStates } from "../mdp/start.js";

export class Stepper {
  /** What `Equations.step` gives, and where its rewards and their end parts start. */
  readonly results: Float64Array;
  readonly firstReward: number;
  readonly firstEnd: number;

  constructor(private readonly world: Program) {
    const { observations, rewards } = world.definition;
    this.firstReward = world.states.length + observations.length;
    this.firstEnd = this.firstReward + rewards.length;
    this.results = new Float64Array(this.firstEnd + rewards.length + 1);
  }

  /** Fills `results` and `after`, and gives the step's duration. `world` may be under another belief. */
  step(x: Point, draw: Draw, after: Point, world = this.world): number {
    const { results, firstReward, firstEnd } = this;
    world.equations.step(x, draw, results);
    placeStates(world, "step", x, results, after);
    for (let k = firstReward; k < results.length - 1; k++) {
      if (!Number.isFinite(results[k]))
        throw rewardFault(world, x, (k - firstReward) % (firstEnd - firstReward), results[k]);
    }
    for (let k = world.states.length; k < firstReward && !world.definition.stages; k++) {
      if (!Number.isFinite(results[k])) throw quantityFault(world, x, k, results[k]);
    }
    const duration = results[results.length - 1];
    if (!(duration >= 0 && duration < Infinity)) throw durationFault(world, x, duration);
    return duration;
  }

  /** A reward of the last step, with `wait` as the weight of the part that comes at its end. */
  reward(reward: number, wait: number): number {
    return this.results[this.firstReward + reward] + wait * this.results[this.firstEnd + reward];
  }

  /** Where a grid held the last step's next state: 0 at its low end, 1 at its high end, else -1. */
  heldEnd(slot: number, after: Point): number {
    const overshoot = this.results[slot] - after[slot];
    return this.world.slots[slot].grid && Math.abs(overshoot) > 1e-9 ? Number(overshoot > 0) : -1;
  }
}
