// A manager who does not plan to learn from the counts. Each plan is an ordinary one, for a posterior that is held.
import { fail } from "../../base/diagnostics/diagnostic.js";
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { LearningMode, Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { StateSpace } from "../mdp/state-space.js";
import { UNPLANNED } from "../../base/values/decision-code.js";
import type { Answer, PortableSolution, Solution } from "../solving/solution.js";
import { type SolveSettings, solveUnconstrained } from "../solving/solve.js";
import { solvingWork } from "../solving/work.js";
import { throughStore } from "../solving/store.js";
import { type SolutionData, TabularSolution } from "../solving/tabular.js";
import { countSlots, countsKey, withCountsHeld, withRoundedCounts } from "../mdp/posterior.js";

export interface HeldPlan {
  x: Point;
  data: SolutionData;
}

export class PassiveCounting implements Solution {
  readonly method = "dynamic programming";
  readonly covers = "fixed weights";
  private readonly plans = new Map<string, TabularSolution>();

  constructor(
    readonly program: Program,
    private readonly mode: LearningMode,
    private readonly settings: SolveSettings,
    known: HeldPlan[] = [],
  ) {
    for (const { x, data } of known)
      this.plans.set(countsKey(program, x), new TabularSolution(withCountsHeld(program, x), data));
  }

  private get first(): TabularSolution {
    return this.plans.values().next().value!;
  }

  get converged(): boolean {
    return [...this.plans.values()].every(({ converged }) => converged);
  }

  get sweeps(): number {
    return this.first.sweeps;
  }

  get work(): number {
    return solvingWork(this.first);
  }

  get space(): StateSpace {
    return this.first.space;
  }

  /** Plans for each point, with exactly its own posterior. */
  async plan(points: Point[], host: Host, monitor: ProgressMonitor): Promise<void> {
    const { program, plans } = this;
    for (const x of points) {
      const key = countsKey(program, x);
      if (plans.has(key)) continue;
      const asked = points
        .filter((other) => countsKey(program, other) === key)
        .map((other) => ({ x: other, weights: program.weights }));
      const { tolerance, store } = this.settings;
      const settings = { tolerance, store, times: "all", asked } as const;
      const held = withCountsHeld(program, x);
      const solve = (own: SolveSettings): Promise<TabularSolution> =>
        solveUnconstrained(held, host, own, monitor);
      plans.set(key, await throughStore(`counts ${key}`, held, settings, solve));
    }
  }

  async prepare(x: Point, host: Host, monitor: ProgressMonitor): Promise<void> {
    if (!this.plans.has(countsKey(this.program, x)))
      await this.plan([withRoundedCounts(this.program, x)], host, monitor);
  }

  /** Where the plan is for a posterior near the point's own, that counts in this one step. */
  decide(x: Point): number {
    const { program, plans, first } = this;
    const own = plans.get(countsKey(program, x));
    if (own || this.mode !== "none")
      return (
        (own ?? plans.get(countsKey(program, withRoundedCounts(program, x))))?.decide(x) ??
        UNPLANNED
      );
    const unmoved = x.slice();
    for (const slot of countSlots(program)) unmoved[slot] = first.program.slots[slot].domain.low;
    return first.decide(unmoved);
  }

  answer(x: Point): Answer {
    const plan =
      this.plans.get(countsKey(this.program, x)) ??
      fail(
        "usage",
        "Without active learning, a solution answers only for the posteriors that it was solved with. Give these in `at` when solving.",
      );
    return plan.answer(x);
  }

  *answers(): Generator<[Point, Answer]> {
    const { first } = this;
    const { program, space } = first;
    for (let time = 0; time < program.slots[program.timeSlot].size; time++) {
      for (let state = 0; state < space.size; state++) {
        const x = program.point(time);
        space.assign(x, state);
        yield [x, first.answer(x)];
      }
    }
  }

  toData(): PortableSolution {
    const plans = [...this.plans.values()].map(({ program, data }) => ({
      x: program.point(),
      data,
    }));
    return { method: "counting", counts: { plans } };
  }
}
