// One step of the model as written. At run time, nothing else knows the layout of what `Equations.step` gives.
import type { Draw, Point } from "./definition.js";
import { durationFault, rewardFault } from "./formulas.js";
import type { Program } from "./program.js";
import { durationId, quantityFault } from "./quantities.js";
import { placeStates } from "./start.js";

/** A next state that a grid moves by less than this was off only by rounding. */
const ROUNDING = 1e-9;

/** Draws the unknowns from their priors, into the point. */
export function drawUnknowns({ unknowns, equations }: Program, x: Point, draw: Draw): void {
  if (unknowns.length === 0) return;
  const drawn = equations.drawUnknowns(x, draw, []);
  for (let k = 0; k < unknowns.length; k++) x[unknowns[k]] = drawn[k];
}

export class Stepper {
  /** All that the last step gave: its quantities, then each reward, then each reward's part at the end. */
  readonly output: Float64Array;
  /** The last step's quantities by their ids. Its next states are not yet held within their grids. */
  readonly quantities: Float64Array;
  private readonly durationId: number;
  private readonly firstReward: number;
  private readonly rewardCount: number;

  constructor(private readonly world: Program) {
    this.durationId = durationId(world);
    this.firstReward = this.durationId + 1;
    this.rewardCount = world.definition.rewards.length;
    this.output = new Float64Array(this.firstReward + 2 * this.rewardCount);
    this.quantities = this.output.subarray(0, this.firstReward);
  }

  /** Takes a step and checks all of it. It fills `after`, and gives the duration. `world` may be under another belief. */
  step(x: Point, draw: Draw, after: Point, world = this.world): number {
    const { output, firstReward, rewardCount } = this;
    world.equations.step(x, draw, output);
    this.place(x, after, world);
    for (let k = firstReward; k < output.length; k++) {
      if (!Number.isFinite(output[k]))
        throw rewardFault(world, x, (k - firstReward) % rewardCount, output[k]);
    }
    // With stages, an observation is absent from some steps.
    for (let id = world.states.length; id < this.durationId && !world.definition.stages; id++) {
      if (!Number.isFinite(output[id])) throw quantityFault(world, x, id, output[id]);
    }
    return this.duration(x, world);
  }

  /** Takes a step and checks nothing. While `again` says so, what needs a draw is done anew. */
  evaluate(x: Point, draw: Draw, again?: () => boolean): void {
    this.world.equations.step(x, draw, this.output, again);
  }

  /** Puts the next states of the last step, which began at `x`, on their members or within their grids. */
  place(x: Point, after: Point, world = this.world): void {
    placeStates(world, "step", x, this.output, after);
  }

  /** The duration of the last step, which began at `x`. One that cannot be is a fault. */
  duration(x: Point, world = this.world): number {
    const duration = this.output[this.durationId];
    if (!(duration >= 0 && duration < Infinity)) throw durationFault(world, x, duration);
    return duration;
  }

  /** The last step's observation of this number. */
  observation(number: number): number {
    return this.output[this.world.states.length + number];
  }

  /** A reward of the last step, with `discount` as the weight of the part that comes at its end. */
  reward(reward: number, discount: number): number {
    const at = this.firstReward + reward;
    return this.output[at] + discount * this.output[at + this.rewardCount];
  }

  /** Where a grid held the last step's next state: 0 at its low end, 1 at its high end, else -1. */
  heldEnd(slot: number, after: Point): number {
    const overshoot = this.output[slot] - after[slot];
    return this.world.slots[slot].grid && Math.abs(overshoot) > ROUNDING
      ? Number(overshoot > 0)
      : -1;
  }
}
