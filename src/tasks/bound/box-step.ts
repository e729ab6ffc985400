// Lowers a sum of convex functions by cutting planes, each step kept within a box around the best
// point so far (Marsten, Hogan and Blankenship 1975). It ends when the planes promise too little.
import { dot } from "../../base/math/vector.js";
import { linearSolver, runFeasible } from "../../runtime/constrained/linear-solver.js";

const FIRST_RADIUS = 0.25;
const PROMISE = 5e-4;

/** A function's value at a point, and its slope there. */
export interface Plane {
  value: number;
  slopes: Float64Array;
}

/** The sum is taken to be about 1 in size, and so is each coordinate of its lowest point. */
export async function lowestPoint(
  first: Plane[],
  planesAt: (point: Float64Array) => Promise<Plane[] | undefined>,
): Promise<Float64Array> {
  const highs = await linearSolver();
  const size = first[0].slopes.length;
  const sumOf = (planes: Plane[]): number => planes.reduce((sum, { value }) => sum + value, 0);
  let [best, lowest, radius] = [new Float64Array(size), sumOf(first), FIRST_RADIUS];
  const model = highs.createModel();
  try {
    model.options.set({ output_flag: false, presolve: "off" });
    for (let k = 0; k < size + first.length; k++) {
      model.addVar(-highs.infinity, highs.infinity);
      model.changeColCost(k, Number(k >= size));
    }
    for (let point = best, planes: Plane[] | undefined = first; planes;) {
      planes.forEach(({ value, slopes }, k) => {
        const used = [...slopes.keys()].filter((at) => Math.abs(slopes[at]) > 1e-9);
        const entries = {
          indices: [...used, size + k],
          values: [...used.map((at) => -slopes[at]), 1],
        };
        model.addRow(value - dot(slopes, point), highs.infinity, entries);
      });
      best.forEach((centre, k) => model.changeColBounds(k, centre - radius, centre + radius));
      // Any point gives a true bound, so a failure costs only tightness.
      if (runFeasible(highs, model) !== "optimal") break;
      const promised = lowest - model.getObjectiveValue();
      if (!(promised > PROMISE * Math.min(1, radius / FIRST_RADIUS))) break;
      point = model.getSolution().colValue.slice(0, size);
      planes = await planesAt(point);
      const gained = planes ? lowest - sumOf(planes) : 0;
      if (gained > 0) [best, lowest] = [point, lowest - gained];
      radius *= gained > 0.5 * promised ? 1.5 : gained < -promised ? 0.8 : 1;
    }
  } finally {
    model.dispose();
  }
  return best;
}
