// Long-run averages that differ between states, without explicit rows. Any policy's gain is the
// long-run mean of r + P v - v, for any v. So a vector that lies above Tv - v, and that no
// transition raises, lies above the optimal gain; likewise below, for the greedy policy's own
// transitions. Damped value iteration takes Tv - v to the gain, and both vectors with it.
import { CLOSENESS } from "../../base/math/scalar.js";
import type { Backup } from "../engines/backup.js";
import { changeOf, scaleOf } from "../engines/change.js";
import type { ProgressMonitor } from "../context/progress.js";
import { DAMPING } from "./step-control.js";
import { largestSize, meets, moveTowards, smallestSize, type Solved, type Task } from "./solved.js";

/** Values times this power of two swamp the rewards exactly, which leaves the transition alone. */
const SWAMP = 2 ** 400;
const FIRST_RUN = 32;
/** Bounds are still closing if a run of sweeps leaves less than this share of their width. */
const CLOSING = 0.9;

/** The greatest mean of `values` over the next state, among allowed decisions. */
export function bestMean(backup: Backup, values: Float64Array, out: Float64Array): void {
  for (let state = 0; state < values.length; state++) values[state] *= SWAMP;
  backup.bellman(values, out);
  for (let state = 0; state < values.length; state++) {
    values[state] /= SWAMP;
    out[state] /= SWAMP;
  }
}

/** Moves `bound` outwards until `step` no longer does, but for rounding; else to its own extreme. */
async function settle(
  bound: Float64Array,
  side: 1 | -1,
  step: () => Float64Array,
  noise: number,
  sweeps: number,
  monitor: ProgressMonitor,
): Promise<void> {
  const extreme = side * bound.reduce((most, value) => Math.max(most, side * value), -Infinity);
  for (let sweep = 0; sweep < sweeps && !(await monitor.stopped()); sweep++) {
    let moved = 0;
    const means = step();
    for (let state = 0; state < bound.length; state++) {
      const outwards = side * (means[state] - bound[state]);
      moved = Math.max(moved, outwards);
      if (outwards > 0) bound[state] = means[state];
    }
    if (moved <= noise) return;
  }
  bound.fill(extreme);
}

/** Carries on from where `iterate` stalled, for as long as the bounds keep closing. */
export async function solveMultichain(
  { backup, tolerance, monitor, asked }: Task,
  stalled: Solved,
): Promise<Solved> {
  const spare = backup.vectors(3);
  if (!spare) return stalled;
  const [lower, upper, gains] = spare;
  const { basis: values, values: out, choices } = stalled;
  let { sweeps } = stalled;
  let scale = largestSize(values);
  let wanted = Infinity;
  for (let run = FIRST_RUN, record = Infinity, span = Infinity, strikes = 0; ; run *= 2) {
    for (
      let k = 0;
      k < run && !(await monitor.stopped({ task: "Solving", sweeps }));
      k++, sweeps++
    ) {
      backup.bellman(values, out);
      moveTowards(values, out, DAMPING);
    }
    const tie = Math.min(
      CLOSENESS * scale,
      (tolerance * Math.abs(stalled.gains as number)) / 32,
      Math.max((tolerance * wanted) / 32, backup.rounding * scale),
    );
    const change = backup.bellman(values, out, choices, tie);
    scale = scaleOf(change);
    // While the extremes of Tv - v close in on each other, they are bounds enough.
    const settling = change.high - change.low < CLOSING * span && run > FIRST_RUN ? 0 : 4 * run;
    span = change.high - change.low;
    out.forEach((value, state) => (lower[state] = upper[state] = value - values[state]));
    const noise = backup.rounding * largestSize(upper);
    await settle(
      upper,
      1,
      () => {
        bestMean(backup, upper, out);
        return out;
      },
      noise,
      settling,
      monitor,
    );
    await settle(
      lower,
      -1,
      () => {
        backup.applyPolicy(choices, lower, out);
        return out;
      },
      noise,
      settling,
      monitor,
    );
    upper.forEach((value, state) => (gains[state] = (value + lower[state]) / 2));
    const below = changeOf(lower, upper).high / 2 + backup.rounding * scale;
    const above = below + 2 * tie;
    const converged = meets(tolerance, below + above, largestSize(gains), 0, true);
    strikes = below < CLOSING * record ? 0 : strikes + 1;
    record = Math.min(record, below);
    if (asked && converged) wanted = smallestSize(asked(gains), 0);
    const isPrecise = below + above <= tolerance * wanted || strikes > 0;
    if (!(converged && isPrecise) && strikes <= 3 && !monitor.expired) continue;
    backup.bellman(values, out);
    backup.release([lower, upper]);
    return { values: out, gains, below, above, choices, basis: values, tie, converged, sweeps };
  }
}
