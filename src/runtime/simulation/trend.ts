// What a run's rewards and states do over its length, from which to tell whether it has settled.
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { Design } from "./records.js";

/** More runs than this would cost memory, and show only drifts that are too small to matter. */
export const MOST_WATCHED = 5000;

/**
 * A run has a row of sums for each of these. The first three are windows over the steps after the
 * burn-in: each is half as long as those, and overlaps the next by half. Their edges are tapered, so
 * that it does not matter where in a cycle they fall. `SIZE` adds up absolute values over the whole
 * run, and `TAIL` over its last quarter.
 */
export const [EARLY, MIDDLE, LATE, SIZE, TAIL] = [0, 1, 2, 3, 4];
export const TREND_ROWS = 5;

/** A row has the rewards, then the states, then what the rewards are averaged over, then the steps. */
export function trendWidth({ definition, states }: Program): number {
  return definition.rewards.length + states.length + 2;
}

export class Trend {
  private readonly width: number;
  private readonly rewardCount: number;
  private readonly amounts: Float64Array;
  private sums?: Float64Array;

  constructor(
    private readonly world: Program,
    private readonly design: Design,
  ) {
    this.width = trendWidth(world);
    this.rewardCount = world.definition.rewards.length;
    this.amounts = new Float64Array(this.width);
  }

  begin(trends: Float64Array, run: number): void {
    const length = TREND_ROWS * this.width;
    this.sums =
      run < MOST_WATCHED ? trends.subarray(run * length, (run + 1) * length).fill(0) : undefined;
  }

  /** Gives the step's weight in the three windows together, which is a Tukey window. */
  see(step: number, earned: Float64Array, x: Point, divisor: number): number {
    const { amounts, rewardCount, width, sums, world } = this;
    const { steps, burnIn } = this.design;
    const position = (4 * (step + 0.5 - burnIn)) / (steps - burnIn);
    const quarter = Math.floor(position);
    const part = position - quarter;
    const smooth = part * part * part * (10 + part * (6 * part - 15));
    const rising = quarter >= EARLY && quarter <= LATE ? smooth : 0;
    const falling = quarter > EARLY && quarter <= LATE + 1 ? 1 - smooth : 0;
    if (!sums) return rising + falling;
    for (let k = 0; k < rewardCount; k++) amounts[k] = earned[k];
    for (let slot = 0; slot < world.states.length; slot++)
      amounts[rewardCount + slot] = world.has(x, slot) ? x[slot] : 0;
    amounts[width - 2] = divisor;
    amounts[width - 1] = 1;
    for (let k = 0; k < width; k++) {
      const amount = amounts[k];
      sums[SIZE * width + k] += Math.abs(amount);
      if (rising > 0) sums[quarter * width + k] += rising * amount;
      if (falling > 0) sums[(quarter - 1) * width + k] += falling * amount;
      if (quarter > LATE) sums[TAIL * width + k] += Math.abs(amount);
    }
    return rising + falling;
  }
}
