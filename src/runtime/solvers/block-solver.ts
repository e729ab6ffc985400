// Solves x = b + P x among states that all lead to each other. It starts with the cheapest method
// that could do, and moves on when progress shows that it will not: elimination where that stays
// sparse, BiCGSTAB after Gauss-Seidel where the chain mixes quickly, the same after multilevel
// aggregation where it mixes slowly, and elimination at any price for what is left.
import { addScaled, dot } from "../../base/math/vector.js";
import type { ProgressMonitor } from "../context/progress.js";
import { type Block, type Factors, eliminate, leavingOf, substitute } from "./elimination.js";
import { bicgstab, KRYLOV_VECTORS } from "./krylov.js";
import { Level } from "./multilevel.js";
import { eliminationOrder, reordered } from "./ordering.js";
import { largestSize } from "./solved.js";

/** Multiply-adds for elimination: what about ten Krylov iterations take, and some seconds' worth. */
const QUICK_ELIMINATION = { perEntry: 40, atLeast: 1e6 };
const SLOW_ELIMINATION = 3e9;
/** Iterations in which the residual must halve. Coarsening costs about as much as five of them. */
const PATIENCE = { gaussSeidel: 3, multilevel: 30, again: 100, last: 5000 };
/** Iteration loses as many digits as the solution outgrows the right side. Beyond this, elimination is tried. */
const MOST_GROWTH = 1e7;
/** Visits are off by up to their residual times the longest stay, which leaves five digits at this one. */
const SURE_STAY = 1e10;
/** A product and its preconditioner go through the entries this often, without and with coarser levels. */
const PASSES = { gaussSeidel: 3, multilevel: 8 };
/** Where only a rough answer is wanted, an iteration that stalls at this share of the residual has done enough. */
const ROUGH = { precision: 1e-4, enough: 0.2 };
/** A precision at least this fine asks for all the digits that can be had. */
export const FULL_PRECISION = 1e-14;

export class BlockSolver {
  /** The entries that iterating has gone through. */
  work = 0;
  /** Whether all the visits that it has given are sure to have several digits right. */
  isSure = true;
  /** The share of the present right side that the precision is relative to. */
  private share = 1;
  private stay?: number;
  private order?: Int32Array;
  private factors?: Factors;
  private hasTriedSlowly = false;
  /** Each equation is divided by what leaves its state, so that lingering states slow nothing. */
  private scaled?: { block: Block; leaving: Float64Array };
  private readonly levels = new Map<boolean, Level>();

  /** A `precision` of 0 asks for elimination. `isSlow` says that a block like this one mixed slowly. */
  constructor(
    private readonly block: Block,
    private readonly precision: number,
    private readonly monitor: ProgressMonitor,
    public isSlow = false,
  ) {
    const { perEntry, atLeast } = QUICK_ELIMINATION;
    if (!isSlow) this.eliminate(perEntry * block.start[block.count] + atLeast, false);
    if (precision === 0) this.eliminateSlowly();
  }

  get isDirect(): boolean {
    return this.factors !== undefined;
  }

  private eliminate(budget: number, dissects: boolean): void {
    this.order = eliminationOrder(this.block, dissects);
    this.factors = eliminate(reordered(this.block, this.order), budget, this.monitor);
  }

  private eliminateSlowly(): void {
    if (!this.factors && !this.hasTriedSlowly && !this.monitor.expired)
      this.eliminate(SLOW_ELIMINATION, true);
    this.hasTriedSlowly = true;
  }

  /**
   * As `solve`, where most of `b` may be the values of the states that the block leads to, and its own
   * part is at most `own`. A rough answer must be good beside that, however large those values are.
   */
  async solveBeside(b: Float64Array, own: number): Promise<void> {
    if (this.factors || this.precision <= FULL_PRECISION || !(largestSize(b) > own))
      return this.solve(b, false);
    const { leak } = this.block;
    // What they have in common is what the block's own values have, and needs no solving.
    const common = dot(b, leak) / dot(leak, leak) || 0;
    addScaled(b, -common, leak);
    this.share = Math.min(1, Math.max(own / largestSize(b), FULL_PRECISION / this.precision));
    await this.solve(b, false);
    this.share = 1;
    for (let k = 0; k < b.length; k++) b[k] += common;
  }

  /** Overwrites `b` with x. Poor values do no harm, since every solver's bounds are checked against the equations. */
  async solve(b: Float64Array, transposed: boolean): Promise<void> {
    let solution: Float64Array | undefined;
    if (!this.factors && this.precision > 0) {
      const plainly = (patience: number): Promise<Float64Array | undefined> =>
        this.krylov(new Level(this.scaled!.block, transposed), b, patience);
      solution = await this.iterated(b, transposed);
      if (this.precision >= ROUGH.precision) solution ??= await plainly(PATIENCE.again);
      const isFull = this.precision <= FULL_PRECISION;
      // Visits have no bounds to check them, and a small residual can hide a rare way into states that are slow to leave.
      const stay = isFull && transposed ? (this.stay ??= await this.longestStay()) : 0;
      const growth = solution && isFull ? largestSize(solution) / largestSize(b) : 0;
      if (!solution || growth > MOST_GROWTH || stay > MOST_GROWTH) this.eliminateSlowly();
      if (!this.factors && transposed && !(solution && stay < SURE_STAY)) this.isSure = false;
      if (!this.factors) solution ??= await plainly(PATIENCE.last);
    }
    if (!this.factors) return b.set(solution ?? b);
    const order = this.order!;
    const ordered = new Float64Array(b.length);
    for (let k = 0; k < b.length; k++) ordered[k] = b[order[k]];
    substitute(this.factors, ordered, transposed);
    for (let k = 0; k < b.length; k++) b[order[k]] = ordered[k];
  }

  /** A bound on the mean number of moves before the block is left. Half of each move may remain in the residual. */
  private async longestStay(): Promise<number> {
    const { leaving } = this.scaled!;
    const moves = await this.iterated(leaving, false, 0.5 / Math.sqrt(leaving.length));
    return moves ? 2 * largestSize(moves) : Infinity;
  }

  private async iterated(
    b: Float64Array,
    transposed: boolean,
    precision = this.precision,
  ): Promise<Float64Array | undefined> {
    this.scaled ??= normalised(this.block);
    if (!this.levels.has(transposed))
      this.levels.set(transposed, new Level(this.scaled.block, transposed));
    const level = this.levels.get(transposed)!;
    const quick = this.isSlow
      ? undefined
      : await this.krylov(level, b, PATIENCE.gaussSeidel, precision);
    if (quick) return quick;
    this.isSlow = true;
    if (!level.isCoarsened) level.coarsen();
    return this.krylov(level, b, PATIENCE.multilevel, precision);
  }

  private async krylov(
    level: Level,
    b: Float64Array,
    patience: number,
    precision = this.precision,
  ): Promise<Float64Array | undefined> {
    const { monitor } = this;
    const { leaving } = this.scaled!;
    const divided = (vector: Float64Array): Float64Array => {
      for (let k = 0; k < vector.length; k++) vector[k] /= leaving[k];
      return vector;
    };
    const work = Array.from({ length: KRYLOV_VECTORS + 1 }, () => new Float64Array(b.length));
    const passes = level.isCoarsened ? PASSES.multilevel : PASSES.gaussSeidel;
    const task = {
      apply: (x: Float64Array, out: Float64Array) => {
        this.work += passes * this.block.start[b.length];
        level.apply(x, out);
      },
      precondition: (r: Float64Array, x: Float64Array) => level.precondition(r, x),
      ...{ precision: this.share * precision, patience, monitor },
    };
    const residual = level.transposed ? b.slice() : divided(b.slice());
    const enough = (this.share * ROUGH.enough) ** 2 * dot(residual, residual);
    const isRough = level.isCoarsened && this.precision >= ROUGH.precision;
    if (!(await bicgstab(task, residual, work)) && !(isRough && dot(residual, residual) <= enough))
      return undefined;
    return level.transposed ? divided(work[0]) : work[0];
  }
}

function normalised(block: Block): { block: Block; leaving: Float64Array } {
  const { count, start, next } = block;
  const leaving = leavingOf(block);
  const [probability, leak] = [block.probability.slice(), block.leak.slice()];
  for (let state = 0; state < count; state++) {
    leak[state] /= leaving[state];
    for (let k = start[state]; k < start[state + 1]; k++) probability[k] /= leaving[state];
  }
  return { block: { count, start, next, probability, leak }, leaving };
}
