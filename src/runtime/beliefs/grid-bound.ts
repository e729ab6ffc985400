// Upper bounds at many beliefs at once, from a grid of them. With few cases and many visible states or
// decisions, the ordinary engines solve a whole grid in less time than the search takes to spread out.
import type { Host } from "../context/host.js";
import { Interrupted, type ProgressMonitor } from "../context/progress.js";
import { type SolveSettings, solveUnconstrained } from "../solving/solve.js";
import { BeliefMdp } from "./belief-mdp.js";
import type { Pomdp } from "./pomdp.js";
import type { Meter } from "./shelf.js";
import { simplexSize } from "./simplex.js";
import type { UpperBound } from "./upper-bound.js";

/** What an ordinary solve runs on. */
export interface Machine extends Pick<SolveSettings, "threads"> {
  host: Host;
}

const STEPS = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];
/** The search does better with more cases or fewer branches. A finer grid would not fit in memory. */
const SUITS = { cases: 5, branches: 1000, points: 2e5, entries: 6e7 };
/** In nanoseconds, as timed on a model of mallards with four hypotheses: to begin, for each entry, and for each point. */
const WORK = { engine: 1.5e8, entry: 25, point: 2000 };
/** A grid may take this many times the work so far, and must be this many times finer than the last. */
const GROWTH = { work: 2, steps: 1.9 };

export class GridBound {
  private steps = 0;
  /** Over all observed states and decisions. */
  private listed?: { pomdp: Pomdp; signals: number; branches: number };

  constructor(
    private readonly upper: UpperBound,
    private readonly machine: Machine,
    private readonly meter: Meter,
  ) {}

  private counts(): { signals: number; branches: number } {
    const { pomdp, sites } = this.upper;
    if (this.listed?.pomdp !== pomdp) {
      const all = sites.flatMap(({ observed }) =>
        observed.actions.map((action) => action.informed()),
      );
      const signals = all.reduce((sum, own) => sum + own.signals.count, 0);
      this.listed = {
        pomdp,
        signals,
        branches: all.reduce((sum, { next }) => sum + next.length, 0),
      };
    }
    return this.listed;
  }

  /** Infinite for a grid that does not suit. */
  private workOf(steps: number): number {
    const { pomdp } = this.upper;
    const { size } = pomdp.tracking;
    const { signals, branches } = this.counts();
    const [points, entries] = [pomdp.count, signals * size].map(
      (each) => each * simplexSize(size, steps),
    );
    if (branches < SUITS.branches || points > SUITS.points || entries > SUITS.entries)
      return Infinity;
    return WORK.engine + pomdp.listingWork + WORK.entry * entries + WORK.point * points;
  }

  /** Lowers the bound to that of a grid, if one is due and takes no `more` work. Says whether it did. */
  async lower(tolerance: number, more: number, monitor: ProgressMonitor): Promise<boolean> {
    const { upper, meter } = this;
    const { program, tracking, resolution, kernels, count } = upper.pomdp;
    const ends = program.criterion !== "total" || program.definition.clock !== undefined;
    // A grid gives all cases one mean duration for a signal, and so bounds nothing where that differs.
    if (tracking.size > SUITS.cases || !ends || kernels.some(({ lasts }) => lasts)) return false;
    const steps =
      STEPS.findLast((own) => this.workOf(own) <= Math.min(more, GROWTH.work * meter.work)) ?? 0;
    if (steps <= GROWTH.steps * this.steps) return false;
    this.steps = steps;
    meter.work += this.workOf(steps);
    const mdp = new BeliefMdp(program, tracking, { ...resolution, steps });
    const { host, threads } = this.machine;
    const table = await solveUnconstrained(
      mdp.program,
      host,
      { threads, tolerance, times: "all" },
      monitor,
    ).catch((thrown) => {
      if (!(thrown instanceof Interrupted)) throw thrown;
    });
    if (!table) return false;
    const beliefs = Array.from({ length: mdp.simplex.size }, (_, index) =>
      mdp.simplex.point(index),
    );
    for (const site of upper.sites.slice(0, count).filter(({ observed }) => !observed.terminal)) {
      const x = upper.pomdp.pointAt(site.at);
      for (const belief of beliefs) {
        const state = table.space.indexAt(mdp.pointNear({ x, weights: tracking.expand(belief) }));
        const bounds = table.storedBounds(state, x[program.timeSlot]);
        upper.learn(site, belief, program.sign > 0 ? bounds.upper : -bounds.lower);
      }
    }
    upper.publishAll();
    return true;
  }
}
