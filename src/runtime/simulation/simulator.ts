// Runs of the model as written: continuous draws, states between grid points, unknowns drawn once.
import type { Draw, Point } from "../definition.js";
import { Fault } from "../fault.js";
import { rewardFault, stopAt, terminalReward } from "../formulas.js";
import { type Decider, deciderOf, inWorld, type PolicyData } from "../policies.js";
import type { Program } from "../program.js";
import { Streams, type Uniform } from "../random.js";
import { placeStates } from "../start.js";

/** What is to be run. */
export interface Design {
  policies: PolicyData[];
  seed: number;
  runs: number;
  steps: number;
  /** Under `average`, the first steps of a run, which are left out of its mean. */
  burnIn: number;
  /** Where every run begins, if not at the model's start. */
  from?: Point;
  /** By unknown: its value in the simulated world, or NaN to draw it. */
  truths: number[];
  /** How many runs, and how many steps of each, are kept in full. */
  pathRuns: number;
  pathSteps: number;
}

/** One policy's results, by run, in memory that all threads write to. */
export interface Records {
  /** Each reward under the objective's criterion. */
  totals: Float64Array;
  /** The steps taken, and the number of the `stop when` that ended the run, or -1. */
  lengths: Int32Array;
  endings: Int32Array;
  /** For each state, how often it was held at the low and at the high end of its grid. */
  held: Int32Array;
  /** For each step up to the run's end: the states, the actions (NaN at the end) and the rewards. */
  paths: Float64Array;
}

export function pathWidth({ timeSlot, definition }: Program): number {
  return timeSlot + definition.rewards.length;
}

export function recordBytes(
  world: Program,
  { runs, pathRuns, pathSteps }: Design,
): Record<keyof Records, number> {
  return {
    totals: 8 * runs * world.definition.rewards.length,
    lengths: 4 * runs,
    endings: 4 * runs,
    held: 8 * runs * world.states.length,
    paths: 8 * pathRuns * (pathSteps + 1) * pathWidth(world),
  };
}

export function emptyRecords(world: Program, design: Design): Records {
  const bytes = recordBytes(world, design);
  const floats = (key: keyof Records): Float64Array =>
    new Float64Array(new SharedArrayBuffer(bytes[key]));
  const whole = (key: keyof Records): Int32Array =>
    new Int32Array(new SharedArrayBuffer(bytes[key]));
  return {
    totals: floats("totals"),
    lengths: whole("lengths"),
    endings: whole("endings"),
    held: whole("held"),
    paths: floats("paths"),
  };
}

export class Simulator {
  private readonly streams: Streams;
  private readonly deciders: Decider[];
  private readonly unknowns: Float64Array;
  private readonly next: Float64Array;
  private readonly rewards: Float64Array;
  private uniform!: Uniform;
  /** The present step's draws, for tracing a fault. */
  private drawn: number[] = [];
  private drawCount = 0;

  constructor(
    manager: Program,
    private readonly world: Program,
    private readonly design: Design,
    private readonly records: Records[],
  ) {
    this.streams = new Streams(design.seed);
    this.deciders = design.policies.map((policy) => inWorld(manager, deciderOf(manager, policy)));
    this.unknowns = new Float64Array(design.truths.length);
    this.next = new Float64Array(world.states.length);
    this.rewards = new Float64Array(world.definition.rewards.length);
  }

  /** Each draw takes exactly one number, so policies that share a stream meet the same luck. */
  private readonly draw: Draw = (distribution) =>
    (this.drawn[this.drawCount++] = distribution.sample(this.uniform()));

  run(run: number): void {
    for (let policy = 0; policy < this.deciders.length; policy++) {
      this.uniform = this.streams.stream(run);
      try {
        this.follow(this.deciders[policy], run, this.records[policy]);
      } catch (thrown) {
        // A policy's own lookahead sums over the draws instead of taking these.
        if (thrown instanceof Fault && this.drawCount > 0) {
          thrown.chance = {
            unknowns: Array.from(this.unknowns),
            draws: this.drawn.slice(0, this.drawCount),
          };
        }
        throw thrown;
      }
    }
  }

  private begin(): Point {
    const { world, unknowns, draw } = this;
    const { from, truths } = this.design;
    const x = world.point();
    world.equations.drawUnknowns(
      x,
      draw,
      (k, drawn) => (unknowns[k] = Number.isNaN(truths[k]) ? drawn : truths[k]),
    );
    this.drawCount = 0;
    if (from) x.set(from.subarray(0, world.timeSlot + 1));
    else placeStates(world, "start", x, world.equations.drawStart!(x, unknowns, draw), x);
    return x;
  }

  private follow(
    decider: Decider,
    run: number,
    { totals, lengths, endings, held, paths }: Records,
  ): void {
    const { world, next, rewards } = this;
    const { steps, burnIn, pathRuns, pathSteps } = this.design;
    const { timeSlot, states, actions, slots } = world;
    const width = pathWidth(world);
    const total = totals.subarray(run * rewards.length, (run + 1) * rewards.length).fill(0);
    let [x, after] = [this.begin(), world.point()];
    let weight = world.criterion === "average" ? 1 / (steps - burnIn) : 1;

    for (let step = 0; ; step++) {
      this.drawCount = 0;
      const stop = stopAt(world, x);
      const isOver = stop >= 0 || x[timeSlot] >= world.horizon;
      const isLast = isOver || step === steps;
      if (isLast) {
        x.fill(NaN, states.length, timeSlot);
        for (let k = 0; k < rewards.length; k++)
          rewards[k] = isOver ? terminalReward(world, x, k) : NaN;
      } else {
        const decision = decider.decide(x);
        if (decision < 0) throw decider.fault(x);
        world.assign(x, actions, decision);
        world.equations.step(x, this.unknowns, this.draw, next, rewards);
        for (let k = 0; k < rewards.length; k++)
          if (!Number.isFinite(rewards[k])) throw rewardFault(world, x, k, rewards[k]);
        placeStates(world, "step", x, next, after);
      }
      if (step >= burnIn && (isOver || !isLast))
        for (let k = 0; k < rewards.length; k++) total[k] += weight * rewards[k];
      if (run < pathRuns && step <= pathSteps) {
        const at = (run * (pathSteps + 1) + step) * width;
        for (let slot = 0; slot < timeSlot; slot++) paths[at + slot] = x[slot];
        paths.set(rewards, at + timeSlot);
      }
      if (isLast) return void ([lengths[run], endings[run]] = [step, stop]);
      for (let slot = 0; slot < states.length; slot++) {
        const overshoot = next[slot] - after[slot];
        if (slots[slot].grid && Math.abs(overshoot) > 1e-9)
          held[2 * (run * states.length + slot) + Number(overshoot > 0)]++;
      }
      after[timeSlot] =
        world.criterion === "horizon" || !world.definition.objective ? x[timeSlot] + 1 : 0;
      [x, after] = [after, x];
      weight *= world.discount;
    }
  }
}
