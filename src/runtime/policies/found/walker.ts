// Single steps, reduced to what a learner needs of them.
import { choice } from "../../../base/math/discrete.js";
import type { Draw, Point } from "../../mdp/definition.js";
import { rewardFault, stopAt, terminalReward } from "../../mdp/formulas.js";
import type { Program } from "../../mdp/program.js";
import type { Uniform } from "../../context/random.js";
import { placeStates } from "../../mdp/start.js";
import { drawUnknowns, Stepper } from "../../mdp/stepper.js";

const TRIES_FOR_A_STATE = 50;

export function sampling(uniform: Uniform): Draw {
  return (distribution) => distribution.sample(uniform());
}

export function anyOf(count: number, uniform: Uniform): number {
  return Math.floor(uniform() * count);
}

export class Walker {
  // These are NaN until the first step. A whole number would make V8 change their storage later.
  /** The last step's reward as maximised, and the discount on what follows it. */
  reward = NaN;
  discount = NaN;
  /** What an average is taken over: the reward after `per`, or the duration. */
  divisor = NaN;
  readonly stepper: Stepper;
  private readonly objective: number;
  private readonly per?: number;

  constructor(readonly program: Program) {
    const { reward, per } = program.definition.objective!;
    this.objective = reward;
    this.per = per;
    this.stepper = new Stepper(program);
  }

  /** Gives a point at `from` or the model's start, with what is unseen drawn. */
  begin(draw: Draw, from?: Point): Point {
    const { program } = this;
    const x = from?.slice() ?? program.point();
    drawUnknowns(program, x, draw);
    if (!from) placeStates(program, "start", x, program.equations.drawStart!(x, draw), x);
    else
      for (const slot of program.states)
        if (program.slots[slot].hidden) x[slot] = draw(choice(program.slots[slot].domain));
    return x;
  }

  /** Any state and time at which the process goes on; undefined if none turns up. */
  anywhere(uniform: Uniform): Point | undefined {
    const { program } = this;
    for (let tries = 0; tries < TRIES_FOR_A_STATE; tries++) {
      const x = program.point();
      const stage = anyOf(program.stages.length, uniform);
      for (const slot of [...program.stages[stage].states, program.timeSlot]) {
        const { domain } = program.slots[slot];
        x[slot] = domain.valueAt(anyOf(domain.size, uniform));
      }
      if (program.definition.stages) x[0] = stage;
      if (program.equations.exists(x) === 1 && program.stopAt(x) < 0)
        return this.begin(sampling(uniform), x);
    }
    return undefined;
  }

  /** The terminal reward as maximised, where the process has ended; otherwise NaN. */
  ending(x: Point): number {
    const { program } = this;
    return x[program.timeSlot] >= program.horizon || stopAt(program, x) >= 0
      ? program.sign * terminalReward(program, x, this.objective)
      : NaN;
  }

  advance(x: Point, draw: Draw, after: Point): void {
    this.stepper.evaluate(x, draw);
    this.read(x, after);
  }

  /** Takes in the step from `x` that the stepper holds. */
  read(x: Point, after: Point): void {
    const { program, stepper, objective, per } = this;
    const { timeSlot, discount } = program;
    for (let slot = timeSlot; slot < x.length; slot++) after[slot] = x[slot];
    if (program.horizon < Infinity) after[timeSlot]++;
    stepper.place(x, after);
    const duration = stepper.duration(x);
    this.discount = duration === 1 ? discount : discount ** duration;
    const reward = stepper.reward(objective, this.discount);
    if (!Number.isFinite(reward)) throw rewardFault(program, x, objective, reward);
    this.reward = program.sign * reward;
    this.divisor = per === undefined ? duration : stepper.reward(per, 1);
  }
}
