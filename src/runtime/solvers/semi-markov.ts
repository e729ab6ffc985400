// A discount with stages or durations, without explicit rows. The backup is one pass through the
// stages. If every pass discounts alike, that is an ordinary discounted problem. Otherwise a residual
// is collected at most once for each discounted step, so a bound on those steps stands in for
// 1 / (1 - discount).
import type { Backup } from "../engines/backup.js";
import { scaleOf } from "../engines/change.js";
import { iterate } from "./iterate.js";
import type { Solved, Task } from "./solved.js";

/** The bound on the steps is improved for as long as a further pass takes this share off it. */
const WORTH_A_PASS = 0.1;

/** The least and greatest sum of a row, from the stages that a pass starts in. */
function rowSums(passes: Backup): [number, number] {
  const moves = passes.varied!({ weights: [], atFeedback: true });
  const [values, out] = moves.vectors(2)!;
  const most = 1 + moves.bellman(values.fill(1), out).high;
  const least = 1 - moves.bellman(values.fill(-1), out).high;
  moves.release([values, out]);
  return [least, most];
}

/**
 * No policy takes more discounted passes than this. If at most ρ of the weight is left after k
 * passes, then all passes weigh at most what the first k do, over 1 - ρ.
 */
async function mostPasses(passes: Backup, { monitor }: Task): Promise<number> {
  const moves = passes.varied!({ weights: [] });
  let [left, out] = moves.vectors(2)!;
  left.fill(1);
  let bound = Infinity;
  for (let sum = 1, count = 1; ; count++) {
    const most = moves.bellman(left, out).most * (1 + count * moves.rounding);
    const found = most < 1 ? sum / (1 - most) : Infinity;
    const isSettled = found < Infinity && found > (1 - WORTH_A_PASS) * bound;
    bound = Math.min(bound, found);
    // A discount so near 1 that rounding hides it leaves no bound.
    if (isSettled || (bound === Infinity && count > moves.size)) break;
    sum += most;
    [left, out] = [out, left];
    await monitor.proceed("Bounding the number of steps");
  }
  moves.release([left, out]);
  return bound;
}

/** Takes one more pass, which brings the values and decisions of the other stages up to date. */
function carriedThrough(passes: Backup, solved: Solved): Solved {
  const { values: basis, basis: values, choices, tie } = solved;
  const change = passes.bellman(basis, values, choices, tie);
  const reach = 1 / (1 - passes.discount);
  const noise = passes.rounding * scaleOf(change);
  return {
    ...solved,
    values,
    basis,
    below: reach * (noise + Math.max(0, -change.low)),
    above: reach * (noise + Math.max(0, change.high) + 2 * tie),
    sweeps: solved.sweeps + 1,
  };
}

/** Undefined if no bound on the steps can be found. */
export async function solveSemiMarkov(task: Task, patient: boolean): Promise<Solved | undefined> {
  const iteration = { average: false, patient };
  const passes = task.backup.varied!({ weights: [1], inPasses: true });
  const [least, most] = rowSums(passes);
  if (most - least <= 2 * passes.rounding && most < 1 - 4 * passes.rounding) {
    const backup = passes.varied!({ weights: [1], atFeedback: true, discount: most });
    // The last pass can widen the bounds a little, by rounding and ties.
    const tolerance = task.tolerance / 2;
    return carriedThrough(backup, await iterate({ ...task, backup, tolerance }, iteration));
  }
  const bound = await mostPasses(passes, task);
  if (bound === Infinity) return undefined;
  const backup = passes.varied!({ weights: [1], discount: 1 - 1 / bound, leaks: true });
  return iterate({ ...task, backup }, iteration);
}
