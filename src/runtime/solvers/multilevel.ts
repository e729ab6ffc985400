// Aggregation-based algebraic multigrid (Notay 2010) as a preconditioner for x = b + P x. Gauss-Seidel
// sweeps settle differences between neighbours. What varies slowly is left to a coarser chain, in which
// states that lead to each other are merged, and so on down to one that elimination solves.
// The cycle is a W: on queues, a V took twice the iterations, and Notay's K often stalled.
// Scaling up the coarse correction saved a sixth there, but diverged on chains with a strong drift.
import type { Rows } from "../engines/row-store.js";
import { type Block, eliminate, type Factors, leavingOf, substitute } from "./elimination.js";

/** As in Notay, a transition is strong from this share of the likeliest. */
const STRONG = 0.25;
/** A chain of this many states is eliminated in less time than a few sweeps of a large one take. */
const COARSEST = 100;
/** A level is visited twice only if it has under this share of the entries above it, which bounds a cycle's work. */
const TWICE_BELOW = 0.45;

/** For each state, the number of its aggregate: itself and a likely successor, or else a pair that it leads to. */
function pairUp({ count, start, next, probability }: Rows): { of: Int32Array; count: number } {
  const of = new Int32Array(count).fill(-1);
  const likeliest = new Int32Array(count).fill(-1);
  let aggregates = 0;
  for (let state = 0; state < count; state++) {
    if (of[state] >= 0) continue;
    let most = 0;
    let mostFree = 0;
    let partner = -1;
    for (let k = start[state]; k < start[state + 1]; k++) {
      if (probability[k] > most) {
        most = probability[k];
        likeliest[state] = next[k];
      }
      if (probability[k] > mostFree && of[next[k]] < 0) {
        mostFree = probability[k];
        partner = next[k];
      }
    }
    if (partner >= 0 && mostFree >= STRONG * most) of[state] = of[partner] = aggregates++;
  }
  for (let state = 0; state < count; state++)
    if (of[state] < 0) of[state] = likeliest[state] < 0 ? aggregates++ : of[likeliest[state]];
  return { of, count: aggregates };
}

/** Adds up the equations of each aggregate. Nothing is subtracted, so a slow leak keeps its digits. */
function merged(block: Block, of: Int32Array, count: number): Block {
  const first = new Int32Array(count).fill(-1);
  const following = new Int32Array(block.count);
  for (let state = block.count - 1; state >= 0; state--) {
    following[state] = first[of[state]];
    first[of[state]] = state;
  }
  const start = new Int32Array(count + 1);
  const next = new Int32Array(block.start[block.count]);
  const probability = new Float64Array(next.length);
  const leak = new Float64Array(count);
  const place = new Int32Array(count).fill(-1);
  for (let own = 0, filled = 0; own < count; own++) {
    for (let state = first[own]; state >= 0; state = following[state]) {
      leak[own] += block.leak[state];
      for (let k = block.start[state], end = block.start[state + 1]; k < end; k++) {
        const target = of[block.next[k]];
        if (target === own) continue;
        if (place[target] < start[own]) {
          place[target] = filled;
          next[filled++] = target;
        }
        probability[place[target]] += block.probability[k];
      }
    }
    start[own + 1] = filled;
  }
  return { count, start, next, probability, leak };
}

function transposeOf({ count, start, next, probability }: Rows): Rows {
  const starts = new Int32Array(count + 1);
  for (let k = 0; k < start[count]; k++) starts[next[k] + 1]++;
  for (let state = 0; state < count; state++) starts[state + 1] += starts[state];
  const filled = starts.slice();
  const [sources, chances] = [new Int32Array(start[count]), new Float64Array(start[count])];
  for (let state = 0; state < count; state++) {
    for (let k = start[state]; k < start[state + 1]; k++) {
      sources[filled[next[k]]] = state;
      chances[filled[next[k]]++] = probability[k];
    }
  }
  return { count, start: starts, next: sources, probability: chances };
}

/** The equations A x = b of one block, where A has what leaves each state on its diagonal, less the rows. */
export class Level {
  private readonly rows: Rows;
  private readonly diagonal: Float64Array;
  private readonly inverse: Float64Array;
  private factors?: Factors;
  private coarser?: {
    level: Level;
    of: Int32Array;
    isTwice: boolean;
    residual: Float64Array;
    correction: Float64Array;
  };

  constructor(
    private readonly block: Block,
    readonly transposed: boolean,
  ) {
    this.rows = transposed ? transposeOf(block) : block;
    this.diagonal = leavingOf(block);
    this.inverse = this.diagonal.map((leaving) => 1 / leaving);
  }

  get isCoarsened(): boolean {
    return (this.coarser ?? this.factors) !== undefined;
  }

  /** Builds the levels below this one. Until then, `precondition` is a symmetric Gauss-Seidel sweep. */
  coarsen(): void {
    const { block } = this;
    if (block.count <= COARSEST) {
      this.factors = eliminate(block, Infinity);
      return;
    }
    const pairs = pairUp(block);
    const half = merged(block, pairs.of, pairs.count);
    const fours = pairUp(half);
    const coarse = merged(half, fours.of, fours.count);
    const level = new Level(coarse, this.transposed);
    if (coarse.count < block.count) level.coarsen();
    this.coarser = {
      level,
      of: pairs.of.map((pair) => fours.of[pair]),
      isTwice:
        !level.factors && coarse.start[coarse.count] < TWICE_BELOW * block.start[block.count],
      residual: new Float64Array(coarse.count),
      correction: new Float64Array(coarse.count),
    };
  }

  apply(x: Float64Array, out: Float64Array): void {
    const { count, start, next, probability } = this.rows;
    const { diagonal } = this;
    for (let state = 0, k = 0; state < count; state++) {
      let sum = diagonal[state] * x[state];
      for (const end = start[state + 1]; k < end; k++) sum -= probability[k] * x[next[k]];
      out[state] = sum;
    }
  }

  /** Writes a rough solution into `x`. */
  precondition(b: Float64Array, x: Float64Array): void {
    if (this.factors) {
      x.set(b);
      return substitute(this.factors, x, this.transposed);
    }
    this.cycle(b, x.fill(0));
  }

  /** Takes `x` closer to the solution. */
  private cycle(b: Float64Array, x: Float64Array): void {
    this.sweep(b, x, 1);
    if (this.coarser) this.correct(b, x);
    this.sweep(b, x, -1);
  }

  private sweep(b: Float64Array, x: Float64Array, direction: 1 | -1): void {
    const { count, start, next, probability } = this.rows;
    const { inverse } = this;
    for (let left = count, state = direction > 0 ? 0 : count - 1; left > 0; left--) {
      let sum = b[state];
      for (let k = start[state], end = start[state + 1]; k < end; k++)
        sum += probability[k] * x[next[k]];
      x[state] = sum * inverse[state];
      state += direction;
    }
  }

  /** Adds the coarser level's solution for what `x` leaves of `b`. */
  private correct(b: Float64Array, x: Float64Array): void {
    const { count, start, next, probability } = this.rows;
    const { diagonal } = this;
    const { level, of, isTwice, residual, correction } = this.coarser!;
    residual.fill(0);
    for (let state = 0, k = 0; state < count; state++) {
      let sum = b[state] - diagonal[state] * x[state];
      for (const end = start[state + 1]; k < end; k++) sum += probability[k] * x[next[k]];
      residual[of[state]] += sum;
    }
    level.precondition(residual, correction);
    if (isTwice) level.cycle(residual, correction);
    for (let state = 0; state < count; state++) x[state] += correction[of[state]];
  }
}
