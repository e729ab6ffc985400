// Where rules lead, or the optimal policy does, which says how much each state counts in a fit.
import { addScaled } from "../../base/math/vector.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import type { Point } from "../../runtime/mdp/definition.js";
import { startOf } from "../../runtime/solving/beginning.js";
import { ANYWHERE, type Follower } from "./follower.js";
import type { Lists } from "./list.js";
import { Walks } from "./walks.js";

/** For following a policy without a horizon: how many steps, and how many multiply-adds in all. */
const STEPS = { least: 20, few: 100, most: 400, work: 2e7 };
/** From this discount, a reward lasts for 50 steps. */
const FAR_SIGHTED = 0.98;
/** Less counts for nothing in a fit, and arithmetic is slow near underflow. */
const LEAST_MASS = 1e-100;

/** Gives what is left of the mass. */
function discounted(mass: Float64Array, discount: number): number {
  let left = 0;
  for (let state = 0; state < mass.length; state++)
    left += mass[state] = mass[state] > LEAST_MASS ? discount * mass[state] : 0;
  return left;
}

export class Visits {
  /** Where only a few steps of the whole distribution could be afforded, these take their place. */
  readonly walks?: Walks;
  /** Whether what happens after many steps counts nearly as much as the first ones. */
  readonly isFarSighted: boolean;
  /** For how many the whole distribution is carried, without a horizon. */
  private readonly steps: number;

  constructor(
    readonly follower: Follower,
    private readonly monitor: ProgressMonitor,
  ) {
    const { engine, stepWork, rate } = follower;
    this.steps = Math.max(STEPS.least, Math.min(STEPS.most, STEPS.work / stepWork));
    const { criterion, discount } = engine.space.program;
    this.isFarSighted = criterion !== "average" && discount >= FAR_SIGHTED;
    if (this.steps < (this.isFarSighted ? STEPS.most : STEPS.few))
      this.walks = Walks.within(engine.space, this.steps * rate * stepWork);
  }

  /**
   * Shows `see` the discounted number of visits to each state, under the rules or the optimal policy:
   * for each time, or without a horizon once for all. Then it only covers the first steps, as it
   * merely guides the fit.
   */
  async under(
    lists: Lists | undefined,
    see: (time: number, visits: Float64Array) => void,
  ): Promise<void> {
    const { follower } = this;
    const { engine, problem } = follower;
    const { program, size } = engine.space;
    const isFinite = program.criterion === "horizon";
    const steps = isFinite ? program.horizon : this.steps;
    const anywhere = problem.starts.length > 0 ? ANYWHERE : 1;
    const beginning = follower.beginning(lists);
    if (this.walks) {
      const decide = (x: Point): number => follower.decide(lists, x);
      return see(0, this.walks.visits({ decide, start: startOf(beginning), anywhere }));
    }
    const vectors = engine.vectors(2)!;
    const visits = new Float64Array(isFinite ? 0 : size);
    try {
      let [mass, after] = vectors;
      let chain = await follower.load(lists, 0);
      for (let state = 0; state < size; state++)
        mass[state] = (1 - anywhere) * beginning.mass[state] + anywhere / size;
      for (
        let step = 0, left = 1;
        step < steps && left > 1e-4;
        step++, [mass, after] = [after, mass]
      ) {
        if (isFinite && step > 0) chain = await follower.load(lists, step);
        else await this.monitor.proceed("Following rules");
        if (isFinite) see(step, mass.subarray(0, size));
        // A long run owes little to its first steps.
        const weight = program.criterion === "average" ? (2 * (step + 1)) / steps ** 2 : 1;
        addScaled(visits, weight, mass);
        chain.applyTransposed(mass, after);
        if (step === 0)
          beginning.later.forEach((share, state) => (after[state] += (1 - anywhere) * share));
        left = Number(isFinite) + discounted(after, program.stepDiscount);
      }
      if (!isFinite) see(0, visits);
    } finally {
      engine.release(vectors);
    }
  }
}
