// Solves v = b + P v by restarted GMRES (Saad & Schultz 1986) over symmetric Gauss-Seidel sweeps. The
// solvers of finite models do not serve here, since they rest on P having no negative entry.
import { dot as plainDot } from "../../base/math/vector.js";
import type { Rows } from "./rows.js";

/** The vectors of one cycle, and the cycles. The slowest test, an average with a trap, takes two. */
const MOST = { vectors: 100, cycles: 8 };

/** One sweep up and one down, from 0. */
function sweep({ count, start, index, weight }: Rows, b: Float64Array, out: Float64Array): void {
  out.fill(0);
  for (let step = 0; step < 2 * count; step++) {
    const row = step < count ? step : 2 * count - 1 - step;
    let sum = b[row];
    let pivot = 1;
    for (let entry = start[row]; entry < start[row + 1]; entry++) {
      if (index[entry] === row) pivot -= weight[entry];
      else sum += weight[entry] * out[index[entry]];
    }
    out[row] = pivot > 0 ? sum / pivot : sum;
  }
}

function addTo(sum: Float64Array, amount: number, vector: Float64Array): void {
  for (let k = 0; k < sum.length; k++) sum[k] += amount * vector[k];
}

/**
 * Improves `v` until its residual is `precision` of what it was, each row's counting by its `importance`.
 * Gives the multiply-adds that it took.
 */
export function solveLinear(
  rows: Rows,
  b: Float64Array,
  v: Float64Array,
  precision: number,
  importance?: Float64Array,
): number {
  const { count } = rows;
  const dot = (a: Float64Array, other: Float64Array): number => {
    if (!importance) return plainDot(a, other);
    let sum = 0;
    for (let k = 0; k < count; k++) sum += a[k] * importance[k] * (other[k] * importance[k]);
    return sum;
  };
  const swept = new Float64Array(count);
  let [goal, work, before] = [NaN, 0, Infinity];
  for (let cycle = 0; cycle < MOST.cycles; cycle++) {
    const residual = b.map((own, row) => own + rows.dot(row, v) - v[row]);
    const length = Math.sqrt(dot(residual, residual));
    if (cycle === 0) goal = precision * length;
    // A cycle that gains little has met rounding error.
    if (!(length > 2 * goal && length < before / 2)) break;
    before = length;
    const basis = [residual.map((own) => own / length)];
    const columns: number[][] = [];
    const rotations: [cos: number, sin: number][] = [];
    const target = [length];
    for (let j = 0; j < Math.min(count, MOST.vectors) && Math.abs(target[j]) > goal; j++) {
      sweep(rows, basis[j], swept);
      const next = new Float64Array(count);
      for (let row = 0; row < count; row++) next[row] = swept[row] - rows.dot(row, swept);
      const column = basis.map((vector) => {
        const share = dot(next, vector);
        addTo(next, -share, vector);
        return share;
      });
      const rest = Math.sqrt(dot(next, next));
      rotations.forEach(([cos, sin], k) => {
        const [upper, lower] = [column[k], column[k + 1]];
        column[k] = cos * upper + sin * lower;
        column[k + 1] = cos * lower - sin * upper;
      });
      const pivot = Math.hypot(column[j], rest);
      if (!(pivot > 0 && pivot < Infinity)) break;
      const [cos, sin] = [column[j] / pivot, rest / pivot];
      column[j] = pivot;
      columns.push(column);
      rotations.push([cos, sin]);
      target.push(-sin * target[j]);
      target[j] *= cos;
      for (let row = 0; row < count; row++) next[row] /= rest;
      basis.push(next);
      work += 3 * rows.entries + 2 * count * (j + 2);
    }
    const step = new Float64Array(count);
    for (let j = columns.length - 1; j >= 0; j--) {
      const amount = target[j] / columns[j][j];
      for (let k = 0; k < j; k++) target[k] -= amount * columns[j][k];
      addTo(step, amount, basis[j]);
    }
    sweep(rows, step, swept);
    addTo(v, 1, swept);
  }
  return work;
}
