// BiCGSTAB (van der Vorst 1992) for A x = b, needing only products with A. Its shadow vector is
// pseudo-random, since the usual choice of b itself breaks down when b has few non-zero entries.
import { dot } from "../../base/math/vector.js";
import type { ProgressMonitor } from "../context/progress.js";

export const KRYLOV_VECTORS = 4;
const PERIOD = 4093;
const SHADOW = Float64Array.from(
  { length: PERIOD },
  (_, k) => ((Math.imul(k + 1, 0x9e3779b1) ^ Math.imul(k * k, 0x85ebca6b)) >> 8) / 2 ** 23,
);

export interface KrylovTask {
  apply: (x: Float64Array, out: Float64Array) => void;
  /** Writes a rough solution. It takes one more vector of `work`. */
  precondition?: (b: Float64Array, x: Float64Array) => void;
  /** The share of the residual's length at which to stop. */
  precision: number;
  /** How many iterations may pass without the residual halving. */
  patience: number;
  monitor: ProgressMonitor;
}

function shadowDot(a: Float64Array): number {
  let sum = 0;
  for (let first = 0; first < a.length; first += PERIOD)
    for (let k = 0, count = Math.min(PERIOD, a.length - first); k < count; k++)
      sum += a[first + k] * SHADOW[k];
  return sum;
}

function turn(
  p: Float64Array,
  r: Float64Array,
  v: Float64Array,
  beta: number,
  omega: number,
): void {
  for (let k = 0; k < p.length; k++) p[k] = r[k] + beta * (p[k] - omega * v[k]);
}

/** Moves `x` along `direction`, and its residual along that direction's `image`. */
function advance(
  x: Float64Array,
  residual: Float64Array,
  direction: Float64Array,
  image: Float64Array,
  length: number,
): void {
  for (let k = 0; k < x.length; k++) {
    x[k] += length * direction[k];
    residual[k] -= length * image[k];
  }
}

/** Leaves the solution in the first of `work`, and overwrites `b`. Says whether it got there. */
export async function bicgstab(
  { apply, precondition, precision, patience, monitor }: KrylovTask,
  b: Float64Array,
  work: Float64Array[],
): Promise<boolean> {
  const [x, p, v, t, rough] = work.map((vector) => vector.fill(0));
  const r = b;
  const directionFor = (vector: Float64Array): Float64Array => {
    precondition?.(vector, rough);
    return precondition ? rough : vector;
  };
  const goal = precision ** 2 * dot(r, r);
  let rho = 1;
  let alpha = 1;
  let omega = 1;
  let record = Infinity;
  let sinceRecord = 0;
  for (;;) {
    const length = dot(r, r);
    if (length <= goal) return true;
    if (length < record / 4) [record, sinceRecord] = [length, 0];
    if (!(length < Infinity) || ++sinceRecord > patience || (await monitor.stopped())) return false;
    const previous = rho;
    rho = shadowDot(r);
    const beta = (rho / previous) * (alpha / omega);
    turn(p, r, v, beta, omega);
    const first = directionFor(p);
    apply(first, v);
    alpha = rho / shadowDot(v);
    advance(x, r, first, v, alpha);
    const second = directionFor(r);
    apply(second, t);
    omega = dot(t, r) / dot(t, t) || Number.EPSILON;
    advance(x, r, second, t, omega);
  }
}
