// Undiscounted total reward without explicit rows. Outside the states where nothing more can be
// collected, let τ fall by at least 1 in each step of the greedy policy; then that policy ends, and
// earns at least v - η τ, where η is its largest residual. A vector that a sweep strictly lowers
// lies above the optimum, since every policy that does not end then loses without bound. Where
// a policy can loop at no loss there is no such vector, and this gives up.
import { CLOSENESS } from "../../math/scalar.js";
import { applyStops, type Backup, type Choices, STOPPED } from "../engines/backup.js";
import { changeOf, scaleOf } from "../engines/change.js";
import type { Watch } from "../watch.js";
import { correct } from "./correct.js";
import { bestMean } from "./multichain.js";
import { largestSize, meets, type Solved, type Task } from "./solved.js";

const ROUNDS = 60;
const SWEEPS_A_ROUND = 12;
const TRIES_FOR_UPPER = 200;

/** Marks the states from which some policy can still collect something. */
async function findLive(
  backup: Backup,
  marks: Float64Array,
  out: Float64Array,
  watch: Watch,
): Promise<Uint8Array> {
  backup.best(marks.fill(0), out);
  const live = Uint8Array.from(out, (value) => Number(value !== 0));
  for (let grew = true; grew; await watch.proceed("Finding where the process ends")) {
    marks.set(live);
    bestMean(backup, marks, out);
    grew = false;
    out.forEach((mean, state) => {
      if (mean > 1e-90 && !live[state]) [live[state], grew] = [1, true];
    });
  }
  for (const state of backup.stops.states) live[state] = 0;
  return live;
}

export async function solveTotalByIteration({ backup, tolerance, watch }: Task): Promise<Solved> {
  const { stops, rounding } = backup;
  const [values, out] = backup.vectors(2)!;
  const choices = backup.choices();
  const live = await findLive(backup, values, out, watch);
  applyStops(stops, values.fill(0));
  const [times, upper] = backup.vectors(2) ?? [];
  const solved: Solved = {
    values,
    below: Infinity,
    above: Infinity,
    choices,
    basis: values,
    tie: 0,
    converged: false,
    sweeps: 0,
  };

  /** Solves the greedy policy's equations with the ended states held fixed. */
  const corrected = async (target: Float64Array): Promise<boolean> => {
    const ended = new Map<number, number>();
    live.forEach((alive, state) => alive || ended.set(state, choices[state]));
    for (const state of ended.keys()) [choices[state], out[state]] = [STOPPED, 0];
    const succeeded = await correct(backup, choices, target, out, {
      upToConstant: false,
      precision: 1e-6,
      watch,
    });
    for (const [state, choice] of ended) choices[state] = choice;
    return succeeded;
  };
  const sweep = (from: Float64Array, policy?: Choices): void => {
    backup.best(from, out, policy, solved.tie);
    solved.sweeps++;
  };
  const largestOnLive = (measure: (state: number) => number): number =>
    live.reduce((most, alive, state) => (alive ? Math.max(most, measure(state)) : most), -Infinity);

  for (let round = 1; ; round++) {
    for (
      let k = 0;
      k < SWEEPS_A_ROUND && !(await watch.stopped({ task: "Solving", sweeps: solved.sweeps }));
      k++
    ) {
      sweep(values);
      values.set(out);
    }
    sweep(values, choices);
    if (!times || round > ROUNDS || watch.expired) return solved;
    const change = changeOf(values, out);
    const { low, high } = change;
    const [largest, noise] = [largestSize(values), rounding * scaleOf(change)];
    out.forEach((value, state) => (out[state] = value - values[state]));
    if (
      Math.max(-low, high) >
      (tolerance * largest) / 16 / Math.max(1, largestSize(times)) + 2 * noise + solved.tie
    ) {
      await corrected(values);
      continue;
    }

    out.fill(1);
    if (!(await corrected(times.fill(0)))) return solved;
    backup.follow(choices, times, out);
    const fall = Math.min(1, -largestOnLive((state) => out[state] - times[state]));
    if (!(fall > 0.5) || times.some((time) => time < -1e-6)) return solved;
    const longest = Math.max(1, largestSize(times) / fall);
    const below = (noise - Math.min(low, 0)) * longest;
    const lift = Math.max((tolerance * largest) / (8 * longest), 8 * noise);
    const wasTied = solved.tie > 0 || largest === 0;
    solved.tie = Math.min(CLOSENESS * largest, lift / 4);
    if (!wasTied || Math.max(-low, high) > lift / 2) continue;

    upper.forEach((_, state) => (upper[state] = values[state] + live[state] * lift * times[state]));
    for (let attempt = 0; attempt < TRIES_FOR_UPPER && !(await watch.stopped()); attempt++) {
      sweep(upper);
      if (largestOnLive((state) => out[state] - upper[state]) < -noise) {
        const above = changeOf(values, upper).high;
        return {
          ...solved,
          below,
          above,
          converged: meets(tolerance, below + above, largest, 0, true),
        };
      }
      live.forEach((alive, state) => alive && (upper[state] = out[state] + lift));
    }
    return { ...solved, below };
  }
}
