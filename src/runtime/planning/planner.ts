// Solves a model for the beliefs that are asked about, and for no more than those. A solver that only
// some models need is imported on first use, so that a page with a plain model does not load it.
import type { PomdpSolver } from "../beliefs/solver.js";
import { DEFAULT_ACCURACY, isCollocated } from "../continuous/accuracy.js";
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import { onlyCounts, requireListedCounts } from "../mdp/posterior.js";
import type { CountingSolution } from "../counting/solution.js";
import type { Engine } from "../engines/backup.js";
import type { Weights } from "../mdp/belief-space.js";
import type { LearningMode } from "../mdp/definition.js";
import { Memo } from "../mdp/expectations.js";
import type { Program } from "../mdp/program.js";
import type { Situation } from "../mdp/situation.js";
import { Limits } from "./limits.js";
import { Plans } from "./plans.js";
import type { Solution } from "../solving/solution.js";
import { openEngine, solveOn, type SolveSettings, solveWarm } from "../solving/solve.js";
import { solve } from "../constrained/any.js";
import { throughStore } from "../solving/store.js";
import { type SolutionData, TabularSolution } from "../solving/tabular.js";
import { requireSupport } from "../mdp/supports.js";

/** How many solves a passive manager's engine is expected to serve, in choosing its kind. */
const USUAL_SOLVES = 50;

export class Planner {
  /** Once this says no, weights that have no plan take the nearest plan that there is. */
  mayPlan = (): boolean => true;
  /** Whether plans for more weights are to be expected, so that an engine is worth keeping. */
  replans = false;
  readonly plans: Plans<Solution>;
  /** Whether a plan must foresee how beliefs will move. */
  readonly isPomdp: boolean;
  /** From the first plan on, it is there if counts are the only beliefs, and serves them all. */
  counting?: CountingSolution;
  /** It is there under `subject to`, if the model has beliefs. */
  private readonly limits?: Limits;
  private readonly memo = new Memo();
  private pomdp?: PomdpSolver;
  private engine?: Engine;
  private last?: SolutionData;

  constructor(
    readonly program: Program,
    readonly mode: LearningMode,
    private readonly host: Host,
    private readonly settings: SolveSettings,
    private readonly monitor: ProgressMonitor,
  ) {
    this.plans = new Plans(program, mode);
    if (program.equations.constraints && program.plan.beliefs)
      this.limits = new Limits(program, this.plans, settings.priors);
    this.isPomdp = this.plans.learnsActively || program.slots.some(({ hidden }) => hidden);
  }

  get converged(): boolean {
    const { accuracy = DEFAULT_ACCURACY } = this.settings;
    const isFineEnough = (this.program.definition.listed?.error ?? 0) <= accuracy;
    return isFineEnough && this.plans.all.every(({ plan }) => plan.converged);
  }

  get firstSolution(): Solution {
    return this.plans.all[0].plan;
  }

  /** If so, one solution covers all weights on the unknowns. */
  get learnsActively(): boolean {
    return (
      this.plans.learnsActively || (this.mode === "active" && !!this.program.definition.counting)
    );
  }

  /** Plans for these situations, each with exactly its own weights. With `explained`, for their every decision too. */
  async plan(situations: Situation[], explained: Situation[] = []): Promise<void> {
    const { program, mode, settings, plans } = this;
    const [pomdp, counting] = [await this.pomdpSolver(), await this.countingSolver()];
    const all = [...situations, ...explained];
    if (plans.size === 0 && all.length > 0)
      requireSupport(program, "solve", { learns: mode === "active", priors: settings.priors });
    const points = all.map(({ x }) => x);
    if (counting) await counting.plan(points, this.host, this.monitor);
    else requireListedCounts(program, points);
    for (const { weights } of all) {
      if (plans.at(weights)) continue;
      const key = plans.keyOf(weights);
      const own = (list: Situation[]): Situation[] =>
        list.filter((other) => plans.keyOf(other.weights) === key);
      const solution = pomdp
        ? await pomdp.solve(key, own(all), own(explained))
        : (counting ?? (await this.withFixedWeights(key, weights)));
      plans.add(weights, solution);
    }
  }

  /** For weights that have been planned for. */
  solutionAt({ weights }: Pick<Situation, "weights">): Solution {
    return this.plans.at(weights)!;
  }

  /** The solution that serves these weights without more solving, if there is one. */
  readyFor(weights: Weights): Solution | undefined {
    return this.plans.near(weights) ?? (this.mayPlan() ? undefined : this.plans.nearest(weights));
  }

  /** Weights that have no plan take that of the nearest point of a grid, which may be solved now. */
  async solutionNear({ x, weights }: Situation): Promise<Solution> {
    const ready = this.readyFor(weights);
    if (ready) await this.counting?.prepare?.(x, this.host, this.monitor);
    if (ready) return ready;
    const rounded = { x: x.slice(), weights: this.plans.rounded(weights) };
    await this.plan([rounded]);
    return this.solutionAt(rounded);
  }

  /** Under `subject to`, the problem in which everything is seen that is solved for the start. */
  async limitedProblem(): Promise<{ program: Program } & Pick<SolveSettings, "starts">> {
    const { program, limits } = this;
    if (!limits) return { program };
    const pomdp = await this.pomdpSolver();
    const mdp = await pomdp?.beliefMdpFor(limits.first);
    const { starts } = limits.settingsFor(limits.first, (start) => mdp?.pointOf(start) ?? start.x);
    return { program: mdp?.program ?? program.at(limits.first), starts };
  }

  close(): void {
    this.engine?.close();
    this.engine = undefined;
  }

  private async countingSolver(): Promise<CountingSolution | undefined> {
    if (!onlyCounts(this.program)) return undefined;
    const { countingSolution } = await import("../counting/solution.js");
    return (this.counting ??= countingSolution(this.program, this.mode, this.host, this.settings));
  }

  private async pomdpSolver(): Promise<PomdpSolver | undefined> {
    if (!this.isPomdp) return undefined;
    const { PomdpSolver } = await import("../beliefs/solver.js");
    const { program, plans, host, settings, monitor, limits } = this;
    return (this.pomdp ??= new PomdpSolver(
      program,
      plans.learnsActively,
      host,
      settings,
      monitor,
      limits,
    ));
  }

  private async withFixedWeights(key: string, weights: Weights): Promise<Solution> {
    const { host, monitor, replans, limits } = this;
    const program = this.program.at(weights);
    if (isCollocated(program))
      return (await import("../continuous/solve.js")).solveContinuous(
        key,
        program,
        this.settings,
        monitor,
      );
    this.replans = true;
    const own = { ...this.settings, ...limits?.settingsFor(weights, ({ x }) => x) };
    const name = `weights ${key}`;
    if (program.plan.alike && !own.store?.has(name)) {
      const { lumpedMdpFor, solveOnCounts } = await import("../lumping/solve.js");
      const counts = lumpedMdpFor(program, host, own);
      if (counts) return solveOnCounts(counts, name, host, own, monitor);
    }
    return throughStore(name, program, own, async (settings) => {
      const data =
        !replans || limits || program.criterion === "horizon"
          ? undefined
          : await this.solveAgain(program.at(weights, this.memo), settings);
      return data ? new TabularSolution(program, data) : solve(program, host, settings, monitor);
    });
  }

  /** Later solves share an engine, and start from the values before. Undefined if that falls short. */
  private async solveAgain(
    program: Program,
    settings: SolveSettings,
  ): Promise<SolutionData | undefined> {
    const { host, monitor } = this;
    await this.engine?.reload(monitor, program);
    this.engine ??= await openEngine(program, host, { ...settings, solves: USUAL_SOLVES }, monitor);
    const data =
      (await solveWarm(this.engine, host, { ...settings, from: this.last }, monitor)) ??
      (await solveOn(this.engine, host, settings, monitor, true));
    if (!data.converged) return undefined;
    // The engine will write over its own arrays.
    const { values, codes } = data.frames.get(0)!;
    const gains = typeof data.gains === "object" ? data.gains.slice() : data.gains;
    const frames = new Map([[0, { values: values!.slice(), codes: codes!.slice() }]]);
    return (this.last = { ...data, gains, frames });
  }
}
