// Solves a POMDP: by α-vectors, whose bounds hold for all beliefs, or on a grid of beliefs.
import type { Host } from "../context/host.js";
import type { ProgressMonitor } from "../context/progress.js";
import { refuseHopeless } from "../engines/size.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Program } from "../mdp/program.js";
import { normalised, type Situation } from "../mdp/situation.js";
import { StateSpace } from "../mdp/state-space.js";
import { validate } from "../mdp/validate.js";
import type { Limits } from "../planning/limits.js";
import type { Solution } from "../solving/solution.js";
import { DEFAULT_TOLERANCE, type SolveSettings } from "../solving/solve.js";
import { throughStore } from "../solving/store.js";
import { AverageReward } from "./average-reward.js";
import { BeliefMdp, stepsFor } from "./belief-mdp.js";
import { solveGrid } from "./grid-solve.js";
import { hasRulesToKeep, supportOf } from "./kernel.js";
import { Pomdp } from "./pomdp.js";
import type { PointBased, Root } from "./point-based.js";
import { Simplex, simplexSize } from "./simplex.js";
import { GridSolution, PointBasedSolution, type SolvedRoot } from "./solutions.js";
import { TotalReward } from "./total-reward.js";
import { type Tracking, trackingOf } from "./tracking.js";
import { visibleCount } from "./visible.js";

/** Unless a tolerance is given, a gap of 1% will do once the work has taken so many nanoseconds, by count. */
const ROUGH = { work: 5e8, share: 0.01 };
/** Where the work ends without a time limit, and the most memory that Node's heap is sure to have. */
const MOST_WORK = 2e10;
const MOST_BYTES = 1.5e9;
/** With more visible states, times and cases than this, only a grid of beliefs has an engine for them. */
const MOST_CORNERS = 2e6;
const SEEDS = { each: 25, all: 2000 };
const MOST_FOLLOWED = 200;

export class PomdpSolver {
  private isChecked = false;

  /** Unless it `learns`, only the hidden states are followed. */
  constructor(
    private readonly program: Program,
    private readonly learns: boolean,
    private readonly host: Host,
    private readonly settings: SolveSettings,
    private readonly monitor: ProgressMonitor,
    private readonly limits?: Limits,
  ) {}

  private async check(): Promise<void> {
    const { program, host, monitor } = this;
    refuseHopeless(program, host.memory);
    await validate(await StateSpace.of(program, monitor), { budget: Infinity }, monitor);
    this.isChecked = true;
  }

  /**
   * The situations share one plan, which a store files under `key`. In those that are `explained`,
   * the value of every decision is wanted.
   */
  async solve(key: string, situations: Situation[], explained: Situation[]): Promise<Solution> {
    if (!this.isChecked) await this.check();
    const { settings } = this;
    const [{ weights }] = situations;
    const program = this.program.at(weights);
    const { beliefs, criterion, plan, definition } = program;
    const tracking = trackingOf(beliefs, this.learns, weights);
    const corners =
      tracking.size * visibleCount(program) * (criterion === "horizon" ? program.horizon + 1 : 1);
    // A limit needs the occupancy of a policy, which only a finite problem has.
    const prefersGrid =
      !!this.limits || settings.onGrid || definition.learning.points !== undefined;
    const gridKey = `grid ${stepsFor(program, tracking.size)} ${key}${this.limits?.key ?? ""}`;
    // A model that reads the belief itself has a value that need not be convex in it.
    const isConvex = !plan.beliefs!.inProblem;
    const byVectors =
      isConvex && !prefersGrid && !settings.store?.has(gridKey) && corners <= MOST_CORNERS
        ? await this.byVectors(`vectors ${key}`, program, tracking, situations, explained)
        : undefined;
    return byVectors ?? this.onGrid(gridKey, weights);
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
      (settings) => solveGrid(this.program.at(weights), mdp, this.host, settings, this.monitor),
    );
    return new GridSolution(this.program.at(weights), { mdp, table });
  }

  /**
   * Situations that rule out other hypotheses may keep other rules, and are then solved apart.
   * Undefined where a total may be infinite, since it takes a finite problem to find the loop to blame.
   */
  private async byVectors(
    key: string,
    program: Program,
    tracking: Tracking,
    situations: Situation[],
    explained: Situation[],
  ): Promise<Solution | undefined> {
    const supportAt = ({ weights }: Situation): string =>
      this.learns && hasRulesToKeep(program) ? supportOf(program, weights) : "";
    const solutions: PointBasedSolution[] = [];
    const supports = [...new Set(situations.map(supportAt))];
    for (const support of supports.toReversed()) {
      const own = (list: Situation[]): Situation[] =>
        list.filter((one) => supportAt(one) === support);
      const pomdp = new Pomdp(program, tracking, { halvings: 0, support });
      const solver = new (program.criterion === "average" ? AverageReward : TotalReward)(
        pomdp,
        { host: this.host, threads: this.settings.threads },
        this.monitor,
      );
      await solver.prepare();
      if (!own(situations).every((one) => solver.isFiniteAt(rootOf(pomdp, one)))) return undefined;
      const roots = await this.solveRoots(key + support, solver, own(situations), own(explained));
      solutions.push(
        new PointBasedSolution(
          program,
          solver,
          roots,
          support === supports[0] ? [...solutions] : [],
        ),
      );
    }
    return solutions.at(-1)!;
  }

  private async solveRoots(
    key: string,
    solver: PointBased,
    situations: Situation[],
    explained: Situation[],
  ): Promise<SolvedRoot[]> {
    const { monitor, host } = this;
    const { store, tolerance } = this.settings;
    const { pomdp } = solver;
    const rootsOf = (list: Situation[]): Root[] => list.map((one) => rootOf(pomdp, one));
    const goal = {
      tolerance: tolerance ?? DEFAULT_TOLERANCE,
      rough: tolerance === undefined ? ROUGH : undefined,
      work: monitor.isLimited ? Infinity : MOST_WORK,
      bytes: Math.min(host.memory / 2, MOST_BYTES),
    };
    const asked = [...rootsOf(situations), ...followersOf(pomdp, rootsOf(explained))];
    const task = [asked, seedsFor(pomdp), goal] as const;
    const points = await (store?.roots(key, solver, ...task) ?? solver.solve(...task));
    return situations.map((situation, k) => ({ ...situation, point: points[k] }));
  }
}

function rootOf({ tracking }: Pomdp, { x, weights }: Situation): Root {
  return { x, belief: tracking.project(weights) };
}

/** A decision's loss is only as good as the values after it. None are followed if they are many. */
function followersOf(pomdp: Pomdp, explained: Root[]): Root[] {
  const followers: Root[] = [];
  for (const { x, belief } of explained) {
    const { actions, later } = pomdp.at(x);
    for (const { signals, chances, next } of actions.map(({ seen }) => seen)) {
      signals.forEach(belief, (signal, after, total) => {
        for (let move = 0; move < chances.length && total > 1e-6; move++)
          followers.push({
            x: pomdp.pointAt(later + next[signal * chances.length + move]),
            belief: normalised(after),
            isFollower: true,
          });
      });
      if (followers.length > MOST_FOLLOWED) return [];
    }
  }
  return followers;
}

/** Beliefs that are worth knowing at every observed state of a small problem, whatever is asked. */
function seedsFor({ tracking, count }: Pomdp): Float64Array[] {
  const most = Math.min(SEEDS.each, SEEDS.all / count);
  const steps = [20, 5, 3, 2, 1].find((tried) => simplexSize(tracking.size, tried) <= most);
  if (steps === undefined) return [];
  const simplex = new Simplex(tracking.size, steps);
  return Array.from({ length: simplex.size }, (_, index) => simplex.point(index));
}
