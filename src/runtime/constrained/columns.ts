// Constrained solving by column generation (Dantzig and Wolfe 1960; Altman 1999). Measures are linear
// in a policy's occupancy, so the optimum mixes a few deterministic policies. A small linear program
// finds the best mixture of those known, and a Lagrange multiplier for each floor. The relaxation with
// those multipliers then gives a better policy, or shows that there is none. For any multipliers, its
// value less the weighted floors bounds the optimum from above.
import { dot } from "../../base/math/vector.js";
import { Interrupted, type ProgressMonitor } from "../context/progress.js";
import { refuseSize } from "../mdp/too-large.js";
import { loopFault } from "../engines/loops.js";
import { type Checkpoint, EndlessLoop, largestSize } from "../solvers/solved.js";
import { type Lagrangian, type MarkovPolicy, type Relaxed, Unsettled } from "./lagrangian.js";
import { payingLoop } from "./loops.js";
import { bestMixture, type Candidate, type Mixture } from "./master.js";

/** The objective and each floor have at least this multiplier, which breaks ties in its favour and keeps its total finite. */
const LEAST_MULTIPLIER = 1e-10;
/** A new policy must gain this share of the scales. */
const LEAST_GAIN = 1e-11;
/** Where solving is not exact, it ends once the bounds are within this share of the tolerance. */
const CLOSE_ENOUGH = 0.25;
/** Multipliers are interpolated while that leaves less than `gap` of the gap, from ones at most `reach` times as high. */
const INTERPOLATION = { gap: 0.5, reach: 8 };
/** A floor near 0 is judged by these shares of the gains and losses that cancel, and of the largest total. */
const LEAST_SCALE = { cancelling: 1e-6, largest: 1e-12 };
/** Values at multipliers this many times higher would drown the new ones, so they are no start. */
const FAR = 1e3;
/** In the first rounds of a warm start, multipliers stay within these factors of the earlier ones (Marsten, Hogan and Blankenship 1975). */
const BOXES = [1, 1.1, 1.5, 4];
const MOST_ROUNDS = 1000;
/** Multipliers that differ by less than this share are the same. */
const SAME = 1e-12;
/** What a time's arrays take besides their numbers. */
const BYTES_PER_ARRAY = 200;

export interface Column extends Candidate {
  policy: MarkovPolicy;
  /** Those that it is best for. */
  weights: number[];
  /** By time and state. A policy's take too much room to keep, unless it is in use. */
  visits?: Float64Array[];
}

export interface Optimum {
  isFeasible: boolean;
  parts: { column: Column; share: number }[];
  /** By measure. */
  totals: number[];
  multipliers: number[];
  scales: number[];
}

/** The value of the relaxation with these weights is at most `upper`. */
interface Bound {
  weights: number[];
  upper: number;
}

/** All that one round hands to the next. */
interface Reached {
  known: Column[];
  bounds: Bound[];
  sweeps: number;
  /** The solution at the latest multipliers. */
  latest?: Relaxed;
  loop?: Pick<EndlessLoop, "states" | "kind">;
  /** The relaxation that is being solved, and what its solver left. */
  pending?: { weights: number[]; solver: string; state: object };
}

/** How many policies may be kept, beside the visits of those in use and the result. */
function roomFor({ engine, times, measures, program }: Lagrangian, memory: number): number {
  const bytesOf = (width: number): number => times * (width * engine.size + BYTES_PER_ARRAY);
  const [column, rest] = [bytesOf(4), (measures.length + 3) * bytesOf(8)];
  const fewest = 2 * measures.length + 2;
  if (rest + fewest * column > memory) refuseSize(program, rest + fewest * column, memory);
  return Math.max(fewest, Math.floor((memory / 4 - rest) / column));
}

export class Columns {
  private readonly reached: Reached;
  private inUse = new Map<Column, number>();
  /** The weights of the last round, if it was finished. */
  private tried?: number[];
  /** Whether that round's bounds were close enough to show that there is no better policy. */
  private isSure = true;

  private constructor(
    private readonly problem: Lagrangian,
    /** By measure: the most that one step collects. */
    readonly steps: number[],
    /** By measure: a total below this is what rounding leaves of gains and losses that cancel. */
    private readonly noise: number[],
    private readonly room: number,
    private readonly monitor: ProgressMonitor,
    private readonly checkpoint?: Checkpoint,
  ) {
    this.reached = checkpoint?.take<Reached>("columns") ?? { known: [], bounds: [], sweeps: 0 };
  }

  static async of(
    problem: Lagrangian,
    memory: number,
    monitor: ProgressMonitor,
    checkpoint?: Checkpoint,
  ): Promise<Columns> {
    const room = roomFor(problem, memory);
    const extremes = await problem.extremes(monitor);
    const steps = extremes.map(largestSize);
    const noise = extremes.map((both, k) =>
      both.includes(0) ? 0 : LEAST_SCALE.largest * steps[k],
    );
    return new Columns(problem, steps, noise, room, monitor, checkpoint);
  }

  get sweeps(): number {
    return this.reached.sweeps;
  }

  /** The best policy for the latest multipliers. */
  get latest(): MarkovPolicy | undefined {
    return this.reached.latest?.policy;
  }

  /** `floors` are by measure, and -∞ where there is none. `near` are the multipliers of a problem like this one. */
  async maximise(goal: number, floors: number[], near: number[] = []): Promise<Optimum> {
    const { problem, reached, monitor } = this;
    let boxes = reached.known.length === 0 ? BOXES : [];
    const boxed = (weights: number[]): number[] => {
      const [factor] = boxes;
      boxes = boxes.slice(1);
      return weights.map((weight, k) =>
        factor && near[k] > 0
          ? Math.min(Math.max(weight, near[k] / factor), near[k] * factor)
          : weight,
      );
    };
    let mixture: Mixture | undefined;
    let scales = this.scalesOf(floors, reached.known);
    if (reached.pending) await this.add(reached.pending.weights, goal, scales);
    else if (reached.known.length === 0)
      await this.add(boxed(this.weightsOf(goal, floors, scales)), goal, scales);
    for (let round = 0, gapBefore = Infinity; ; round++) {
      scales = this.scalesOf(floors, mixture ? [...this.inUse.keys()] : reached.known);
      mixture = await bestMixture(reached.known, goal, floors, scales, this.steps[goal]);
      if (!mixture) throw this.endless();
      this.use(mixture);
      const isStopped = await monitor.stopped({
        task: "Pricing the constraints",
        sweeps: this.sweeps,
      });
      this.leave();
      if (round === MOST_ROUNDS || isStopped) break;
      const best = !problem.isExact && goal === 0 && mixture.isFeasible && this.tightest(floors);
      const gap = best ? best.upper - this.totalOf(0) : Infinity;
      if (best && gap <= CLOSE_ENOUGH * problem.options.tolerance * scales[0]) {
        // The program's own multipliers are slopes of chords, which may be long.
        mixture.multipliers = mixture.multipliers.map((own, k) => own && best.weights[k]);
        break;
      }
      const wanted = this.weightsOf(goal, floors, scales, mixture.multipliers);
      const isClosing = gap < INTERPOLATION.gap * gapBefore;
      const weights = (isClosing && this.interpolated(wanted)) || boxed(wanted);
      const isFree = weights.every((weight, k) => weight === wanted[k]);
      gapBefore = isFree ? Infinity : gap;
      if (!(await this.add(weights, goal, scales)) && isFree) break;
    }
    const parts = [...this.inUse].map(([column, share]) => ({ column, share }));
    const { multipliers, isFeasible } = mixture;
    return {
      isFeasible,
      parts,
      totals: floors.map((_, k) => this.totalOf(k)),
      multipliers,
      scales,
    };
  }

  private totalOf(measure: number): number {
    return [...this.inUse].reduce((sum, [{ totals }, share]) => sum + share * totals[measure], 0);
  }

  /**
   * With many states the levels change smoothly with the multipliers. Mixing those as the policies
   * are mixed is then the method of false position, which is far quicker than cutting planes.
   */
  private interpolated(wanted: number[]): number[] | undefined {
    const parts = [...this.inUse];
    const isNear = ({ isLoop, weights }: Column): boolean =>
      !isLoop &&
      weights[0] === 1 &&
      weights.every((own, k) => own <= INTERPOLATION.reach * wanted[k]);
    if (parts.length < 2 || !parts.every(([column]) => isNear(column))) return undefined;
    return wanted.map((_, k) =>
      k === 0 ? 1 : parts.reduce((sum, [{ weights }, share]) => sum + share * weights[k], 0),
    );
  }

  /** For answers that have no bounds to show that they were cut short. */
  async settle(goal: number, floors: number[]): Promise<Optimum> {
    const optimum = await this.maximise(goal, floors);
    if (this.monitor.expired) throw new Interrupted();
    if (!this.isSure) throw new Unsettled();
    return optimum;
  }

  /** The least bound on the first measure that any multipliers so far prove. */
  tightest(floors: number[]): Bound | undefined {
    const isFloored = (weight: number, k: number): boolean =>
      k === 0 || weight === 0 || floors[k] > -Infinity;
    const offset = (weights: number[]): number =>
      floors.reduce(
        (sum, floor, k) => (k > 0 && floor > -Infinity ? sum + weights[k] * floor : sum),
        0,
      );
    return this.reached.bounds
      .filter(({ weights }) => weights.every(isFloored))
      .map(({ weights, upper }) => ({
        weights: weights.map((weight) => weight / weights[0]),
        upper: (upper - offset(weights)) / weights[0],
      }))
      .sort((a, b) => a.upper - b.upper)[0];
  }

  endless(): Error {
    const { states, kind } = this.reached.loop!;
    return loopFault(this.problem.engine.space, new EndlessLoop(states, kind));
  }

  /** Notes which columns the mixture uses. Where there is no room, the oldest of the others are forgotten. */
  private use({ shares }: Mixture): void {
    const { known } = this.reached;
    this.inUse = new Map(
      known.flatMap((column, k) => (shares[k] > 0 ? [[column, shares[k]]] : [])),
    );
    const idle = known.filter((column) => !this.inUse.has(column) && !column.isLoop);
    for (const column of idle) column.visits = undefined;
    const forgotten = new Set(idle.slice(0, Math.max(0, known.length - this.room)));
    this.reached.known = known.filter((column) => !forgotten.has(column));
  }

  private leave(pending = (): Reached["pending"] => undefined): void {
    this.checkpoint?.leave("columns", (): Reached => ({
      ...this.reached,
      known: this.reached.known.map((own) => (own.isLoop ? own : { ...own, visits: undefined })),
      pending: pending(),
    }));
  }

  /** A size for each measure: its floor, what the policies in use collect, or else the most that one step does. */
  private scalesOf(floors: number[], used: Column[]): number[] {
    return floors.map((floor, k) => {
      const totalOf = ({ totals }: Column): number =>
        Math.abs(totals[k]) > this.noise[k] ? totals[k] : 0;
      const all = this.reached.known.map(totalOf);
      const cancelling = Math.min(Math.max(0, ...all), -Math.min(0, ...all));
      const least = LEAST_SCALE.cancelling * cancelling + LEAST_SCALE.largest * largestSize(all);
      return (
        (floor > -Infinity && floor && Math.max(Math.abs(floor), least)) ||
        largestSize(used.map(totalOf)) ||
        largestSize(all) ||
        this.steps[k] ||
        1
      );
    });
  }

  private weightsOf(
    goal: number,
    floors: number[],
    scales: number[],
    multipliers: number[] = [],
  ): number[] {
    const { known } = this.reached;
    // At the exact multipliers, a loop that is in use gains nothing and could be kept up for ever.
    const looped = known.reduce(
      (sum, column) =>
        sum + (column.isLoop ? (this.inUse.get(column) ?? 1e-9) * column.totals[goal] : 0),
      0,
    );
    const nudge = 1 + 1e-8 * Math.sign(looped);
    return scales.map((scale, k) => {
      const size = largestSize([scale, this.steps[k], ...known.map(({ totals }) => totals[k])]);
      if (k === goal) return 1;
      return k > 0 && floors[k] === -Infinity
        ? 0
        : Math.max(nudge * (multipliers[k] ?? 0), (LEAST_MULTIPLIER * scales[goal]) / size);
    });
  }

  /** Lets the relaxation's own solver leave its state within that of the rounds. */
  private innerCheckpoint(weights: number[]): Checkpoint | undefined {
    const { pending } = this.reached;
    this.reached.pending = undefined;
    return (
      this.checkpoint && {
        take: <State>(solver: string) =>
          pending?.solver === solver ? (pending.state as State) : undefined,
        leave: (solver, state) => this.leave(() => ({ weights, solver, state: state() })),
      }
    );
  }

  /** Those of the policy in use that is nearest to being best for these weights. */
  private visitsNear(weights: number[]): Float64Array[] | undefined {
    const lagrangian = ({ totals }: Column): number => dot(weights, totals);
    return [...this.inUse.keys()].sort((a, b) => lagrangian(b) - lagrangian(a))[0]?.visits;
  }

  /** The best column for these weights. */
  private async columnFor(weights: number[], goal: number, scales: number[]): Promise<Column> {
    const { problem, monitor, reached } = this;
    try {
      const isNear = reached.bounds.at(-1)?.weights.every((old, k) => old <= FAR * weights[k]);
      const relaxed = await problem.solve(weights, monitor, {
        goalShare: scales[goal] / dot(weights, scales),
        near: isNear ? reached.latest : undefined,
        checkpoint: this.innerCheckpoint(weights),
      });
      const { policy, value, below, above } = (reached.latest = relaxed);
      reached.sweeps += relaxed.sweeps;
      reached.bounds.push({ weights, upper: value + above });
      const allowed = problem.options.tolerance * Math.max(dot(weights, scales), Math.abs(value));
      const hasRows = problem.engine.kind === "sparse";
      this.isSure = hasRows || below + above <= allowed;
      if (!this.isSure && problem.options.hasFallback && !monitor.expired) throw new Unsettled();
      const { visits, totals } = await problem.occupancy(policy, monitor, this.visitsNear(weights));
      // The visits have no bounds of their own, so they are held against the value, which has.
      if (!hasRows && !(Math.abs(dot(weights, totals) - value) <= below + above + allowed))
        throw new Unsettled();
      return { policy, weights, visits, totals, isLoop: false };
    } catch (thrown) {
      if (!(thrown instanceof EndlessLoop)) throw thrown;
      reached.loop = { states: thrown.states, kind: thrown.kind };
      if (thrown.kind !== "gains") throw this.endless();
      return { ...(await payingLoop(problem, weights, thrown, monitor)), weights, isLoop: true };
    }
  }

  /** Solves the relaxation, and says whether that found anything better than what was known. */
  private async add(weights: number[], goal: number, scales: number[]): Promise<boolean> {
    const { problem, monitor } = this;
    if (this.tried?.every((old, k) => Math.abs(old - weights[k]) <= SAME * old)) return false;
    const column = await this.columnFor(weights, goal, scales).catch((thrown: unknown) => {
      if (!monitor.expired || !(thrown instanceof Interrupted || thrown instanceof Unsettled))
        throw thrown;
    });
    // Visits that were cut short would give the policy totals that it does not have.
    if (!column || monitor.expired) return false;
    this.tried = weights;
    const least = problem.isExact
      ? 0
      : (CLOSE_ENOUGH / 8) * problem.options.tolerance * scales[goal];
    const lagrangian =
      dot(weights, column.totals) - Math.max(least, LEAST_GAIN * dot(weights, scales));
    const isBetter = this.reached.known.every(
      ({ isLoop, totals }) => isLoop !== column.isLoop || dot(weights, totals) < lagrangian,
    );
    if (isBetter) this.reached.known.push(column);
    return isBetter;
  }
}
