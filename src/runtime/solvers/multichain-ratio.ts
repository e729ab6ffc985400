// Long-run ratios that differ between states, without explicit rows. Let no step's divisor τ exceed τ₊,
// and let every policy's mean divisor be κ τ₊ or more. For ratios g by state, let U g be the optimal
// gain of r + (τ₊ - τ) g, over τ₊. Then U shrinks distances by 1 - κ, and the optimal ratios are its
// fixed point. So they lie within (e + (1 - κ) |y - g|) / κ of any y that is within e of U g. The same
// holds for the greedy policy alone.
import { changeOf } from "../engines/change.js";
import { solveMultichain } from "./multichain.js";
import { largestSize, meets, smallestSize, type Solved, type Task } from "./solved.js";

/** The share of the tolerance that is left to each round's own error. */
const ROUND_SHARE = 1 / 8;
/** Rounds without narrower bounds, after which it gives up. */
const FRUITLESS = 8;
const PROGRESS = 0.99;

/** Of one backup: the least mean divisor in the long run, and the greatest divisor. */
export interface Divisors {
  least: number;
  most: number;
}

/** Aitken's extrapolation of each state's ratio, from three in a row. It overwrites the last. */
function extrapolate([first, second, third]: Float64Array[], share: number): void {
  for (let state = 0; state < third.length; state++) {
    const step = third[state] - second[state];
    const rate = Math.min(step / (second[state] - first[state]), 1 - share);
    if (rate > 0) third[state] += (step * rate) / (1 - rate);
  }
}

/** Carries on from where one ratio for all states `stalled`. `finish` chooses among the policies that earn the gains. */
export async function solveMultichainRatio(
  task: Task,
  stalled: Solved,
  { least, most }: Divisors,
  finish: (task: Task, solved: Solved) => Promise<Solved>,
): Promise<Solved> {
  const { backup: steps, tolerance, monitor, asked } = task;
  const share = least / most;
  let ratios: Float64Array = new Float64Array(steps.size).fill(stalled.gains as number);
  let trail: Float64Array[] = [ratios];
  let solved = stalled;
  let wanted = Infinity;
  for (let record = Infinity, strikes = 0; ;) {
    const backup = await steps.charged!(ratios, most);
    const scale = largestSize(ratios);
    const precision = ROUND_SHARE * share * tolerance * Math.min(1, wanted / scale || 1);
    const round = { backup, tolerance: precision, monitor };
    solved = await solveMultichain(round, { ...solved, gains: most * scale });
    const { gains: found } = solved;
    // There was no room for its vectors.
    if (typeof found !== "object") return stalled;
    const gains = found.map((gain) => gain / most);
    const { low, high } = changeOf(ratios, gains);
    const own = Math.max(solved.below, solved.above) / most;
    const error = (own + (1 - share) * Math.max(-low, high)) / share;
    const converged = meets(tolerance, 2 * error, largestSize(gains), 0, true);
    if (asked && converged) wanted = smallestSize(asked(gains), error);
    strikes = error < PROGRESS * record ? 0 : strikes + 1;
    record = Math.min(record, error);
    const isPrecise = 2 * error <= tolerance * wanted || strikes > 1;
    if ((converged && isPrecise) || strikes > FRUITLESS || monitor.expired) {
      const finished = await finish(round, { ...solved, converged });
      return { ...finished, gains, below: error, above: error };
    }
    backup.release([found]);
    trail = [...trail.slice(-2), (ratios = gains)];
    if (trail.length < 3 || strikes > FRUITLESS / 2) continue;
    extrapolate(trail, share);
    // Only the ratios of closed classes count, so the next round's result need not follow on from these.
    trail = [];
  }
}
