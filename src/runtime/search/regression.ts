// The coefficients of a value function's tables, by penalised least squares. A penalty on bends
// (Eilers & Marx, 1996) carries the function on in straight lines where samples are few.
import { CholeskyDecomposition, Matrix } from "ml-matrix";
import type { Program } from "../mdp/program.js";
import { TARGET, WEIGHT } from "./paths.js";
import { type Layout, Surface, type SurfaceData, tableSize } from "../policies/found/surface.js";

/** In samples: the weight of a bend, and of an entry's own size. */
const PENALTY = { bend: 0.3, alone: 1e-6, joint: 0.01 };

/** Each sample is a point, then the fields of `paths`. */
export function regress(program: Program, layout: Layout, samples: Float64Array[]): SurfaceData {
  const { axes, tables } = layout;
  const [weightAt, targetAt] = [WEIGHT, TARGET].map((field) => program.slots.length + field);
  const sum = (of: (sample: Float64Array) => number): number =>
    samples.reduce((total, sample) => total + sample[weightAt] * of(sample), 0);
  const level = sum((sample) => sample[targetAt]) / sum(() => 1);
  const range = [Math.min, Math.max].map((end) =>
    samples.reduce((found, sample) => end(found, sample[targetAt]), level),
  );
  const flat = { ...layout, coefficients: [], level, range };
  const size = tables.reduce((total, table) => total + tableSize(layout, table), 0);
  if (size === 0) return flat;

  const normal = Array.from({ length: size }, () => new Float64Array(size));
  const moments = new Float64Array(size);
  const add = (
    entries: ArrayLike<number>,
    weights: ArrayLike<number>,
    count: number,
    weight: number,
    target: number,
  ): void => {
    for (let i = 0; i < count; i++) {
      const [row, own] = [normal[entries[i]], weight * weights[i]];
      moments[entries[i]] += own * target;
      for (let j = 0; j < count; j++) row[entries[j]] += own * weights[j];
    }
  };
  const surface = new Surface(program, flat);
  for (const sample of samples)
    add(
      surface.entries,
      surface.weights,
      surface.spread(sample),
      sample[weightAt],
      sample[targetAt] - level,
    );

  let entry = 0;
  for (const table of tables) {
    for (let place = 0; place < tableSize(layout, table); place++, entry++) {
      normal[entry][entry] +=
        table.length === 1 || tables.length === 1 ? PENALTY.alone : PENALTY.joint;
      table.forEach((axis, k) => {
        const { knots, isOrdered } = axes[axis];
        const stride = tableSize(layout, table.slice(k + 1));
        const at = Math.floor(place / stride) % knots.length;
        if (!isOrdered || at === 0 || at === knots.length - 1) return;
        const share = (knots[at] - knots[at - 1]) / (knots[at + 1] - knots[at - 1]);
        add([entry - stride, entry, entry + stride], [1 - share, -1, share], 3, PENALTY.bend, 0);
      });
    }
  }
  // The library asks for exact symmetry, which rounding spoils.
  for (let i = 0; i < size; i++) for (let j = 0; j < i; j++) normal[j][i] = normal[i][j];
  const coefficients = new CholeskyDecomposition(new Matrix(normal)).solve(
    Matrix.columnVector(moments),
  );
  return { ...flat, coefficients: coefficients.to1DArray() };
}
