// Looks for faults in a model with `within`. A formula may be undefined or infinite at the very end of a
// range, as `log(eaten)` is at 0, so only points inside the ranges are tried.
import { Streams } from "../context/random.js";
import type { Draw, Point } from "../mdp/definition.js";
import { Fault } from "../mdp/fault.js";
import { allows, deadEnd, exists, meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import { drawUnknowns, Stepper } from "../mdp/stepper.js";

/** A fault that holds in a hundredth of the states is all but sure to be met. */
const SAMPLES = 600;

class Prober {
  private readonly uniform = new Streams(1).stream(0);
  private readonly stepper: Stepper;
  private drawn: number[] = [];

  constructor(private readonly program: Program) {
    this.stepper = new Stepper(program);
  }

  private readonly draw: Draw = (distribution) => {
    this.drawn.push(distribution.sample(this.uniform()));
    return this.drawn.at(-1)!;
  };

  private anyOf(count: number): number {
    return Math.floor(this.uniform() * count);
  }

  anyState(): Point {
    const { program } = this;
    const x = program.point(this.anyOf(program.slots[program.timeSlot].size));
    const { stages } = program.definition;
    if (stages) x[0] = this.anyOf(stages.length);
    for (const slot of program.stageAt(x).states.slice(stages ? 1 : 0)) {
      const { domain, grid, size } = program.slots[slot];
      x[slot] = grid
        ? domain.low + this.uniform() * (domain.high - domain.low)
        : domain.valueAt(this.anyOf(size));
    }
    return x;
  }

  /** Takes a step by a decision drawn at random, if that is allowed. */
  tryAt(x: Point): void {
    const { program, draw } = this;
    const ends = program.endsAt(x);
    let k = 0;
    for (const slot of program.stageAt(x).actions) {
      const { domain, grid, size } = program.slots[slot];
      if (grid) x[slot] = ends[k] + this.uniform() * (ends[k + 1] - ends[k]);
      else x[slot] = domain.valueAt(this.anyOf(size));
      k += grid ? 2 : 0;
    }
    if (!allows(program, x)) return;
    drawUnknowns(program, x, draw);
    this.drawn = [];
    try {
      this.stepper.step(x, draw, x.slice());
    } catch (thrown) {
      if (thrown instanceof Fault) thrown.draws = this.drawn;
      throw thrown;
    }
  }
}

/** Some states at round numbers in which the process goes on, spread at random. */
export function anyStates(program: Program, count: number): Point[] {
  const prober = new Prober(program);
  const found: Point[] = [];
  for (let tries = 0; tries < 20 * count && found.length < count; tries++) {
    const x = prober.anyState();
    for (const slot of program.states) {
      const { domain, size } = program.slots[slot];
      const position = domain.nearest(x[slot]);
      if (position > 0 && position < size - 1) x[slot] = domain.valueAt(position);
    }
    if (exists(program, x) && stopAt(program, x) < 0) found.push(x);
  }
  return found;
}

/** Throws the first fault that it meets. */
export function probeForFaults(program: Program): void {
  const prober = new Prober(program);
  for (let sample = 0; sample < SAMPLES; sample++) {
    const x = prober.anyState();
    if (!exists(program, x)) continue;
    const isStop = stopAt(program, x) >= 0;
    if (isStop || program.criterion === "horizon")
      program.definition.rewards.forEach((_, reward) => terminalReward(program, x, reward));
    if (!isStop) prober.tryAt(x);
  }
}

/** For a state that has no finite value. */
export function faultAt(program: Program, given: Point, reward: number): Fault {
  const x = program.point().map((_, slot) => given[slot]);
  const prober = new Prober(program);
  if (stopAt(program, x) >= 0 || x[program.timeSlot] >= program.horizon)
    terminalReward(program, x, reward);
  for (let sample = 0; sample < SAMPLES; sample++) {
    prober.tryAt(x);
    if (allows(program, x)) meanReward(program, x, reward);
  }
  if (!allows(program, x)) return deadEnd(program, x);
  const message = "A next state is undefined, or outside its set, for some outcome of the draws.";
  return new Fault(program, { kind: "step" }, x, "undefined-value", message);
}
