// A manager who learns in one of the three ways, and plans only as much as they are asked to.
import type { LearningMode } from "../mdp/definition.js";
import type { Engine } from "../engines/backup.js";
import { refuseHopeless } from "../engines/size.js";
import { Refusal } from "../mdp/fault.js";
import type { Host } from "../context/host.js";
import type { Program } from "../mdp/program.js";
import { Solution, type SolutionData } from "../solving/solution.js";
import {
  DEFAULT_TOLERANCE,
  openEngine,
  requireObjective,
  solve,
  solveOn,
  type SolveSettings,
  solveWarm,
} from "../solving/solve.js";
import { StateSpace } from "../mdp/state-space.js";
import type { Store } from "../solving/store.js";
import { validate } from "../mdp/validate.js";
import type { Watch } from "../context/watch.js";
import type { Weights } from "./beliefs.js";
import { Gridded, stepsFor, visibleCount } from "./gridded.js";
import { afterSignal } from "./kernel.js";
import { Places } from "./places.js";
import type { Root } from "./known-beliefs.js";
import { PointBased } from "./point-based.js";
import { Simplex, simplexSize } from "./simplex.js";
import { normalised, type Situation } from "./situation.js";
import { ByVectors, FixedWeights, OnGrid, type Strategy } from "./strategy.js";
import { Tracking } from "./tracking.js";

/** In multiply-adds: what the point-based solver may spend before a grid is used instead, and where none is. */
const BUDGET = { beforeGrid: 6e8, alone: 1.5e10 };
/** It is tried before a grid only if the visible states, times and corners number no more than this. */
const FEW_CORNERS = 2000;
const MOST_CORNERS = 3e5;
const SEEDS = 25;
const MOST_FOLLOWED = 200;

/** The programs whose managers look for a plan in a store before they make it. */
export const stores = new WeakMap<Program, Store>();

/** A passive manager has met weights that must be solved for first. */
export class Unsolved extends Error {
  constructor(readonly solve: () => Promise<unknown>) {
    super("These weights have not been solved for.");
  }
}

export class Manager {
  /** Once this says no, weights that have no plan take the nearest plan that there is. */
  mayPlan = (): boolean => true;
  private readonly plans = new Map<string, Strategy>();
  private engine?: Engine;
  private last?: SolutionData;
  private isValidated = false;
  /** For rounding a passive manager's weights. */
  private readonly steps: number;

  constructor(
    readonly program: Program,
    readonly mode: LearningMode,
    private readonly host: Host,
    private readonly settings: SolveSettings,
    private readonly watch: Watch,
  ) {
    const hypotheses = program.beliefs.cases.hypotheses.length;
    this.steps =
      (program.definition.learning.points ??
        (hypotheses <= 2 ? 21 : Math.max(11, 2 * hypotheses + 1))) - 1;
  }

  get converged(): boolean {
    return [...this.plans.values()].every(({ converged }) => converged);
  }

  get firstStrategy(): Strategy {
    return this.plans.values().next().value!;
  }

  /** Whether one plan covers all weights on the unknowns. */
  get foresees(): boolean {
    return this.mode === "active" && this.program.beliefs.cases.hypotheses.length > 1;
  }

  private keyOf(weights: Weights): string {
    return this.foresees
      ? ""
      : this.program.beliefs
          .ofHypotheses(weights)
          .map((weight) => Math.round(weight * 1e12))
          .join();
  }

  /** Plans for these situations, each with exactly its own weights. With `explained`, for their every decision too. */
  async plan(situations: Situation[], explained: Situation[] = []): Promise<void> {
    const all = [...situations, ...explained];
    for (const { weights } of all) {
      const key = this.keyOf(weights);
      const own = (list: Situation[]): Situation[] =>
        list.filter((other) => this.keyOf(other.weights) === key);
      if (!this.plans.has(key))
        this.plans.set(key, await this.solveFor(weights, own(all), own(explained)));
    }
  }

  /** For weights that have been planned for. */
  strategyAt({ weights }: Pick<Situation, "weights">): Strategy {
    return this.plans.get(this.keyOf(weights))!;
  }

  /** Weights that have not been planned for take the plan of the nearest point of a grid. May throw `Unsolved`. */
  strategyNear(situation: Situation): Strategy {
    const { beliefs } = this.program;
    const exact = this.plans.get(this.keyOf(situation.weights));
    if (exact) return exact;
    const weights = beliefs.joint(
      rounded(beliefs.ofHypotheses(situation.weights), this.steps),
      beliefs.ofHidden(situation.weights),
    );
    const strategy = this.plans.get(this.keyOf(weights));
    if (strategy) return strategy;
    if (!this.mayPlan()) {
      const wanted = beliefs.ofHypotheses(situation.weights);
      const distances = [...this.plans.keys()].map((key) =>
        key
          .split(",")
          .reduce((sum, weight, k) => sum + (Number(weight) / 1e12 - wanted[k]) ** 2, 0),
      );
      return [...this.plans.values()][distances.indexOf(Math.min(...distances))];
    }
    const x = situation.x.slice();
    throw new Unsolved(() => this.plan([{ x, weights }]));
  }

  close(): void {
    this.engine?.close();
    this.engine = undefined;
  }

  private async solveFor(
    weights: Weights,
    situations: Situation[],
    explained: Situation[],
  ): Promise<Strategy> {
    const { program, host, settings, watch } = this;
    const { beliefs, criterion, plan, definition } = program;
    const key = this.keyOf(weights);
    if (!this.foresees && beliefs.cases.hidden.length === 0) {
      beliefs.weights = weights;
      const solution = await this.stored(`weights ${key}`, program, (own) =>
        this.withFixedWeights(own),
      );
      return new FixedWeights(solution, weights);
    }
    requireObjective(program);
    const hasDiscountOrHorizon =
      criterion === "discounted" || criterion === "horizon" || definition.clock !== undefined;
    if (this.foresees && !hasDiscountOrHorizon) {
      const why =
        criterion === "average"
          ? "In the long run every learner does equally well, so active learning"
          : "Active learning";
      throw new Refusal(
        program,
        "objective",
        "learning",
        `${why} needs a discount or a horizon. Add one, or use \`learning passive\`.`,
      );
    }

    if (!this.isValidated) {
      refuseHopeless(program, host.memory);
      beliefs.weights = beliefs.joint(beliefs.cases.prior);
      await validate(await StateSpace.of(program, watch), { budget: Infinity }, watch);
      this.isValidated = true;
    }
    beliefs.remembers = true;

    const tracking = new Tracking(
      beliefs,
      this.foresees ? undefined : beliefs.ofHypotheses(weights),
    );
    const corners =
      tracking.size * visibleCount(program) * (criterion === "horizon" ? program.horizon + 1 : 1);
    const isConvex = !plan.beliefs!.inProblem && hasDiscountOrHorizon;
    const prefersGrid = settings.onGrid || definition.learning.points !== undefined;
    const hasGrid =
      !definition.stages &&
      !plan.lasting &&
      stepsFor(program, tracking.size) !== undefined &&
      (beliefs.cases.hidden.length === 0 || prefersGrid);
    const gridKey = `grid ${stepsFor(program, tracking.size)} ${key}`;
    if (
      isConvex &&
      !prefersGrid &&
      !stores.get(program)?.has(gridKey) &&
      corners <=
        (hasGrid
          ? FEW_CORNERS
          : beliefs.cases.hidden.length > 0 || definition.stages || plan.lasting
            ? MOST_CORNERS
            : 0)
    ) {
      const strategy = await this.byVectors(
        tracking,
        situations,
        explained,
        hasGrid ? BUDGET.beforeGrid : watch.isLimited ? Infinity : BUDGET.alone,
      );
      if (strategy.converged || !hasGrid || watch.expired || stores.get(program)?.short)
        return strategy;
    }
    const gridded = new Gridded(program, tracking);
    const solution = await this.stored(gridKey, gridded.program, (own) =>
      solve(gridded.program, host, { ...own, pointOf: (asked) => gridded.pointOf(asked) }, watch),
    );
    return new OnGrid(program, gridded, solution);
  }

  private stored(
    key: string,
    solved: Program,
    work: (settings: SolveSettings) => Promise<Solution>,
  ): Promise<Solution> {
    return (
      stores.get(this.program)?.solution(key, solved, this.settings, work) ?? work(this.settings)
    );
  }

  /** The first solve stands alone. Later ones share an engine, and start from the values before. */
  private async withFixedWeights(settings: SolveSettings): Promise<Solution> {
    const { program, host, watch } = this;
    if (this.plans.size === 0 || program.criterion === "horizon")
      return solve(program, host, settings, watch);
    program.beliefs.remembers = true;
    if (this.engine) await this.engine.reload(watch);
    else this.engine = await openEngine(program, host, { ...settings, solves: 50 }, watch);
    const data =
      (await solveWarm(this.engine, host, { ...settings, from: this.last }, watch)) ??
      (await solveOn(this.engine, host, settings, watch, true));
    if (!data.converged) return solve(program, host, settings, watch);
    const { values, codes } = data.frames.get(0)!;
    const gains = typeof data.gains === "object" ? data.gains.slice() : data.gains;
    const frames = new Map([[0, { values: values!.slice(), codes: codes!.slice() }]]);
    this.last = { ...data, gains, frames };
    return new Solution(program, this.last);
  }

  private async byVectors(
    tracking: Tracking,
    situations: Situation[],
    explained: Situation[],
    budget: number,
  ): Promise<ByVectors> {
    const places = new Places(this.program, tracking);
    const rootOf = ({ x, weights }: Situation): Root => ({
      place: places.at(x),
      at: places.indexAt(x),
      belief: tracking.project(weights),
    });
    // A decision's loss is only as good as the values after it.
    const followers = explained.map(rootOf).flatMap(({ place, belief }) =>
      place.moves
        .flatMap(({ branches }) => branches)
        .flatMap(({ signal, next }): Root[] => {
          const after = new Float64Array(tracking.size);
          return afterSignal(signal, belief, after) > 1e-6
            ? [{ place: places.get(next), at: next, belief: normalised(after) }]
            : [];
        }),
    );
    const steps = [20, 5, 3, 2].find(
      (tried) => simplexSize(tracking.size, tried) <= SEEDS && places.count * SEEDS <= FEW_CORNERS,
    );
    const simplex = steps && new Simplex(tracking.size, steps);
    const seeds = simplex
      ? Array.from({ length: simplex.size }, (_, index) => simplex.point(index))
      : [];
    const solver = new PointBased(places, this.watch);
    const asked = [
      ...situations.map(rootOf),
      ...(followers.length <= MOST_FOLLOWED ? followers : []),
    ];
    const task = [asked, seeds, this.settings.tolerance ?? DEFAULT_TOLERANCE, budget] as const;
    const key = `vectors ${this.keyOf(situations[0].weights)}`;
    const roots = await (stores.get(this.program)?.roots(key, solver, ...task) ??
      solver.solve(...task));
    return new ByVectors(
      solver,
      new Map(
        situations.map((situation, k) => [situation, [solver.lowerAt(roots[k]), roots[k].upper]]),
      ),
    );
  }
}

/** The nearest multiples of 1 / steps that add up to 1. */
function rounded(weights: Float64Array, steps: number): Float64Array {
  const counts = weights.map((weight) => Math.floor(weight * steps));
  const byRemainder = Array.from(weights.keys()).sort(
    (a, b) => weights[b] * steps - counts[b] - (weights[a] * steps - counts[a]),
  );
  for (const k of byRemainder.slice(0, steps - counts.reduce((a, b) => a + b))) counts[k]++;
  return counts.map((count) => count / steps);
}

/** Runs work that may meet unsolved weights, solving them and starting it again each time. */
export async function withSolving<T>(work: () => T): Promise<T> {
  for (;;) {
    try {
      return work();
    } catch (thrown) {
      if (!(thrown instanceof Unsolved)) throw thrown;
      await thrown.solve();
    }
  }
}
