// The plans that a manager has made for one model, so that another need not make them again.
import type { ContinuousData } from "../continuous/adapt.js";
import type { Goal, PointBased, Root } from "../beliefs/point-based.js";
import type { PointBasedProgress } from "../beliefs/progress.js";
import type { StoredLattice } from "../counting/lattice.js";
import type { BeliefPoint } from "../beliefs/upper-bound.js";
import type { Program } from "../mdp/program.js";
import { askedValues, isTooCoarse } from "./asked.js";
import { type SolutionData, TabularSolution } from "./tabular.js";
import { DEFAULT_TOLERANCE, hasTimesFor, type SolveSettings } from "./solve.js";
import type { Checkpoint } from "../solvers/solved.js";
import { StateSpace } from "../mdp/state-space.js";
import { gapOf, isWithin } from "./warm-start.js";

export interface StoredPlan {
  /** What it was solved to. */
  tolerance: number;
  solution?: SolutionData;
  /** In place of that, where the bounds are for all beliefs. */
  learnt?: PointBasedProgress;
  /** Or where they are for all counts. */
  counted?: StoredLattice;
  /** Or for a model with `within`. */
  continuous?: ContinuousData;
}

export interface Contents {
  /** By method and weights. */
  plans: Map<string, StoredPlan>;
  /** Where the solvers of unfinished plans had got to. */
  progress: Map<string, object>;
}

/** Writes the contents down, now and then. */
export interface Checkpoints {
  readonly isDue: boolean;
  write(contents: Contents): void;
}

/** A solution for the states that could be reached may lack one that is asked about now. */
function covers(
  program: Program,
  { numbering }: SolutionData,
  { asked = [] }: SolveSettings,
): boolean {
  const space = new StateSpace(program, numbering);
  return !numbering.isExplored || asked.every(({ x }) => space.indexAt(x) >= 0);
}

export class Store {
  /** How many plans were taken as they were, were carried on from, and were made. */
  readonly counts = { taken: 0, resumed: 0, made: 0 };
  /** One that was taken although it falls short of the tolerance. */
  short?: { tolerance: number; converged: boolean };

  /** With `checkpoints` it is being saved, so it finishes what falls short. */
  constructor(
    readonly contents: Contents,
    private readonly checkpoints?: Checkpoints,
  ) {}

  has(key: string): boolean {
    return this.contents.plans.has(key);
  }

  /** For a plan that was made without the store's help. */
  keep(key: string, plan: StoredPlan): void {
    this.counts.made++;
    if (this.checkpoints) this.contents.plans.set(key, plan);
  }

  private checkpoint(key: string): Checkpoint | undefined {
    const { checkpoints, contents } = this;
    return (
      checkpoints && {
        take: <State>(solver: string) => {
          const state = contents.progress.get(`${key}, ${solver}`);
          if (contents.progress.delete(`${key}, ${solver}`)) this.counts.resumed++;
          return state as State | undefined;
        },
        leave(solver, state) {
          if (!checkpoints.isDue) return;
          const progress = new Map(contents.progress).set(`${key}, ${solver}`, state());
          checkpoints.write({ ...contents, progress });
        },
      }
    );
  }

  async solution(
    key: string,
    program: Program,
    settings: SolveSettings,
    solve: (settings: SolveSettings) => Promise<TabularSolution>,
  ): Promise<TabularSolution> {
    const { tolerance = DEFAULT_TOLERANCE } = settings;
    const stored = this.contents.plans.get(key);
    const plan =
      stored?.solution && covers(program, stored.solution, settings) ? stored : undefined;
    const old = plan?.solution;
    const hasTimes = old && hasTimesFor(new StateSpace(program, old.numbering), old, settings);
    const asked = (hasTimes && !old.constrained && askedValues(program, settings)?.(old)) || [];
    // Solving again finds the loop to blame for an infinite value.
    if (hasTimes && asked.every(Number.isFinite)) {
      const converged = old.converged && (plan.tolerance <= tolerance || isWithin(tolerance, old));
      const saved = new TabularSolution(program, { ...old, converged });
      if (converged ? !isTooCoarse(saved, settings, tolerance) : !this.checkpoints) {
        this.counts.taken++;
        if (!converged) this.short = { tolerance: plan.tolerance, converged: old.converged };
        return saved;
      }
    }
    this.counts.made++;
    if (old) this.counts.resumed++;
    const solution = await solve({
      ...settings,
      from: old,
      checkpoint: this.checkpoint(key),
      keepsAll: !!this.checkpoints,
      reachedOnly: settings.reachedOnly && !this.checkpoints,
    });
    const { data } = solution;
    const isWorse = old && !data.converged && gapOf(old) < gapOf(data);
    if (this.checkpoints && !isWorse) this.contents.plans.set(key, { tolerance, solution: data });
    return solution;
  }

  /** The plan for counts under this key, if it was solved to this tolerance. */
  lattice(key: string, tolerance: number): StoredLattice | undefined {
    const plan = this.contents.plans.get(key);
    const counted = plan && plan.tolerance <= tolerance ? plan.counted : undefined;
    this.counts[counted ? "taken" : "made"]++;
    return counted;
  }

  /** `tolerance` is the one that it has met. */
  keepLattice(key: string, tolerance: number, counted: StoredLattice): void {
    if (this.checkpoints) this.contents.plans.set(key, { tolerance, counted });
  }

  /** A finished plan is extended to roots that it was not made for. */
  async roots(
    key: string,
    solver: PointBased,
    ...[asked, seeds, goal]: [Root[], Float64Array[], Goal]
  ): Promise<BeliefPoint[]> {
    const { tolerance } = goal;
    const checkpoint = this.checkpoint(key);
    const plan = this.contents.plans.get(key);
    const old = plan?.learnt && solver.canRestore(plan.learnt) ? plan.learnt : undefined;
    const learnt = checkpoint?.take<PointBasedProgress>("vectors") ?? old;
    if (learnt) await solver.restore(learnt);
    const staysShort =
      plan && old && !checkpoint && !(old.converged && plan.tolerance <= tolerance);
    const roots = await solver.solve(asked, seeds, staysShort ? { ...goal, work: 0 } : goal, () =>
      checkpoint?.leave("vectors", () => solver.learnt()),
    );
    this.counts[old ? "taken" : "made"]++;
    if (staysShort && !solver.converged)
      this.short = { tolerance: plan.tolerance, converged: old.converged };
    if (checkpoint) this.contents.plans.set(key, { tolerance, learnt: solver.learnt() });
    return roots;
  }
}

/** Takes the solution from the settings' store, if they have one and it has that. */
export function throughStore(
  key: string,
  program: Program,
  settings: SolveSettings,
  solve: (settings: SolveSettings) => Promise<TabularSolution>,
): Promise<TabularSolution> {
  return settings.store?.solution(key, program, settings, solve) ?? solve(settings);
}
