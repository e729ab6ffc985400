// Solves a POMDP: by α-vectors, whose bounds hold for all beliefs, or on a grid of beliefs.
import type { Host } from "../context/host.js";
import type { Watch } from "../context/watch.js";
import { refuseHopeless } from "../engines/size.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Program } from "../mdp/program.js";
import { normalised, type Situation } from "../mdp/situation.js";
import { StateSpace } from "../mdp/state-space.js";
import { validate } from "../mdp/validate.js";
import type { Limits } from "../planning/limits.js";
import type { Solution } from "../solving/solution.js";
import { DEFAULT_TOLERANCE, type SolveSettings } from "../solving/solve.js";
import { solve } from "../constrained/any.js";
import { throughStore } from "../solving/store.js";
import { BeliefMdp, stepsFor } from "./belief-mdp.js";
import { afterSignal } from "./kernel.js";
import type { Root } from "./belief-points.js";
import { Pomdp } from "./pomdp.js";
import { PointBased } from "./point-based.js";
import { Simplex, simplexSize } from "./simplex.js";
import { GridSolution, PointBasedSolution } from "./solutions.js";
import { trackingOf } from "./tracking.js";
import { visibleCount } from "./visible.js";

/** In multiply-adds: what the point-based solver may spend before a grid is used instead, and where none is. */
const BUDGET = { beforeGrid: 6e8, alone: 1.5e10 };
/** It is tried before a grid only if the visible states, times and corners number no more than this. */
const FEW_CORNERS = 2000;
const MOST_CORNERS = 3e5;
const SEEDS = 25;
const MOST_FOLLOWED = 200;

/** Whether the future counts for less, or ends, so that what is learnt has a finite worth. */
function isBounded({ criterion, definition }: Program): boolean {
  return criterion === "discounted" || criterion === "horizon" || definition.clock !== undefined;
}

export class PomdpSolver {
  private isChecked = false;

  /** Unless it `learns`, only the hidden states are followed. */
  constructor(
    private readonly program: Program,
    private readonly learns: boolean,
    private readonly host: Host,
    private readonly settings: SolveSettings,
    private readonly watch: Watch,
    private readonly limits?: Limits,
  ) {}

  private async check(): Promise<void> {
    const { program, host, watch } = this;
    refuseHopeless(program, host.memory);
    await validate(await StateSpace.of(program, watch), { budget: Infinity }, watch);
    this.isChecked = true;
  }

  /**
   * The situations share one plan, which a store files under `key`. In those that are `explained`,
   * the value of every decision is wanted.
   */
  async solve(key: string, situations: Situation[], explained: Situation[]): Promise<Solution> {
    if (!this.isChecked) await this.check();
    const { settings, watch } = this;
    const [{ weights }] = situations;
    const program = this.program.at(weights);
    const { beliefs, criterion, plan, definition } = program;
    const tracking = trackingOf(beliefs, this.learns, weights);
    const corners =
      tracking.size * visibleCount(program) * (criterion === "horizon" ? program.horizon + 1 : 1);
    const isConvex = !plan.beliefs!.inProblem && isBounded(program);
    const hasHidden = beliefs.cases.hidden.length > 0;
    // A limit needs the occupancy of a policy, which only a finite problem has.
    const prefersGrid =
      !!this.limits || settings.onGrid || definition.learning.points !== undefined;
    const steps = stepsFor(program, tracking.size);
    const hasGrid = steps !== undefined && !hasHidden;
    const gridKey = `grid ${steps} ${key}${this.limits?.key ?? ""}`;
    if (
      isConvex &&
      !prefersGrid &&
      !settings.store?.has(gridKey) &&
      corners <= (hasGrid ? FEW_CORNERS : hasHidden ? MOST_CORNERS : 0)
    ) {
      const budget = hasGrid ? BUDGET.beforeGrid : watch.isLimited ? Infinity : BUDGET.alone;
      const pomdp = new Pomdp(program, tracking);
      const solution = await this.byVectors(`vectors ${key}`, pomdp, situations, explained, budget);
      if (solution.converged || !hasGrid || watch.expired || settings.store?.short) return solution;
    }
    return this.onGrid(gridKey, weights);
  }

  async beliefMdpFor(weights: Weights): Promise<BeliefMdp> {
    if (!this.isChecked) await this.check();
    const program = this.program.at(weights);
    return new BeliefMdp(program, trackingOf(program.beliefs, this.learns, weights));
  }

  private async onGrid(key: string, weights: Weights): Promise<Solution> {
    const mdp = await this.beliefMdpFor(weights);
    const limits = this.limits?.settingsFor(weights, (start) => mdp.pointOf(start));
    const asked = this.settings.asked?.map((own) => ({ ...own, x: mdp.pointOf(own) }));
    const table = await throughStore(
      key,
      mdp.program,
      { ...this.settings, ...limits, asked },
      (settings) => solve(mdp.program, this.host, settings, this.watch),
    );
    return new GridSolution(this.program.at(weights), { mdp, table });
  }

  private async byVectors(
    key: string,
    pomdp: Pomdp,
    situations: Situation[],
    explained: Situation[],
    budget: number,
  ): Promise<Solution> {
    const { tracking } = pomdp;
    const { store, tolerance = DEFAULT_TOLERANCE } = this.settings;
    const rootOf = ({ x, weights }: Situation): Root => ({
      observed: pomdp.at(x),
      at: pomdp.indexAt(x),
      belief: tracking.project(weights),
    });
    // A decision's loss is only as good as the values after it.
    const followers = explained.map(rootOf).flatMap(({ observed, belief }) =>
      observed.actions
        .flatMap(({ branches }) => branches)
        .flatMap(({ signal, next }): Root[] => {
          const after = new Float64Array(tracking.size);
          return afterSignal(signal, belief, after) > 1e-6
            ? [{ observed: pomdp.get(next), at: next, belief: normalised(after) }]
            : [];
        }),
    );
    const steps = [20, 5, 3, 2].find(
      (tried) => simplexSize(tracking.size, tried) <= SEEDS && pomdp.count * SEEDS <= FEW_CORNERS,
    );
    const simplex = steps && new Simplex(tracking.size, steps);
    const seeds = simplex
      ? Array.from({ length: simplex.size }, (_, index) => simplex.point(index))
      : [];
    const solver = new PointBased(pomdp, this.watch);
    const asked = [
      ...situations.map(rootOf),
      ...(followers.length <= MOST_FOLLOWED ? followers : []),
    ];
    const task = [asked, seeds, tolerance, budget] as const;
    const roots = await (store?.roots(key, solver, ...task) ?? solver.solve(...task));
    const bounds = situations.map(({ x, weights }, k) => ({
      x,
      weights,
      lower: solver.lowerAt(roots[k]),
      upper: roots[k].upper,
    }));
    return new PointBasedSolution(pomdp.program, solver, bounds);
  }
}
