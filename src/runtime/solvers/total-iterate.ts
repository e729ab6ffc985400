// Undiscounted total reward without explicit rows. Outside the states where nothing more can be
// collected, let τ fall by at least 1 in each step of the greedy policy; then that policy ends, and
// earns at least v - η τ, where η is its largest residual. A vector that a sweep strictly lowers
// lies above the optimum, since every policy that does not end then loses without bound. Where
// a policy can loop at no loss there is no such vector, and this gives up.
import { CLOSENESS } from "../../base/math/scalar.js";
import { applyStops, type Backup, type Choices, STOPPED } from "../engines/backup.js";
import { changeOf, scaleOf } from "../engines/change.js";
import type { ProgressMonitor } from "../context/progress.js";
import { PolicyEvaluator } from "./policy-evaluation.js";
import { bestMean } from "./multichain.js";
import { largestSize, meets, smallestSize, type Solved, type Task } from "./solved.js";

/** Rounds before giving up; when patient, those in which the policy changed are not counted. */
const ROUNDS = 60;
const SWEEPS_A_ROUND = 12;
const TRIES_FOR_UPPER = 200;
/** A value asked for that is a smaller share of the largest than this is left to `enclose`. */
const SMALLEST_SHARE = 0.01;

/** Marks the states from which some policy can still collect something. */
async function findLive(
  backup: Backup,
  marks: Float64Array,
  out: Float64Array,
  monitor: ProgressMonitor,
): Promise<Uint8Array> {
  backup.bellman(marks.fill(0), out);
  const live = Uint8Array.from(out, (value) => Number(value !== 0));
  const decided = live.slice().fill(1);
  for (const state of backup.stops.states) decided[state] = 0;
  const isOpen = (alive: number, state: number): boolean => decided[state] > alive;
  for (let grew = true; grew && live.some(isOpen);) {
    marks.set(live);
    bestMean(backup, marks, out);
    grew = false;
    for (let state = 0; state < live.length; state++) {
      if (live[state] || !(out[state] > 1e-90)) continue;
      live[state] = 1;
      grew = true;
    }
    await monitor.proceed("Finding where the process ends");
  }
  for (const state of backup.stops.states) live[state] = 0;
  return live;
}

/**
 * Counts the expected steps to the end by sweeps, from `times` of 0. The n-th sweep adds the chance
 * of lasting n steps, so τ falls by enough once that is small from every state.
 */
async function countSteps(
  { backup, monitor }: Task,
  choices: Choices,
  live: Uint8Array,
  times: Float64Array,
  out: Float64Array,
): Promise<boolean> {
  for (let k = 0, before = Infinity; k < mostSweeps(backup) && !(await monitor.stopped()); k++) {
    backup.applyPolicy(choices, times, out);
    let likeliest = 0;
    let surviving = 0;
    for (let state = 0; state < live.length; state++) {
      if (!live[state]) continue;
      const chance = 1 + out[state] - times[state];
      likeliest = Math.max(likeliest, chance);
      surviving += chance;
      times[state] += chance;
    }
    if (likeliest < 0.25) return true;
    if (!(surviving < before * (1 - 1e-9))) return false;
    before = surviving;
  }
  return false;
}

/** Enough to carry a reward along a chain through every state. */
function mostSweeps({ size }: Backup): number {
  return ROUNDS * SWEEPS_A_ROUND + 4 * size;
}

/** `patient` says to go on while the policy improves, as nothing else could be tried. */
export async function solveTotalByIteration(task: Task, patient: boolean): Promise<Solved> {
  const { backup, tolerance, monitor, checkpoint, asked } = task;
  const { stops, rounding } = backup;
  const evaluator = new PolicyEvaluator(task);
  const [values, out] = backup.vectors(2)!;
  const choices = backup.choices();
  const live = await findLive(backup, values, out, monitor);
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
  const evaluated = async (target: Float64Array): Promise<boolean> => {
    const ended = new Map<number, number>();
    live.forEach((alive, state) => alive || ended.set(state, choices[state]));
    for (const state of ended.keys()) [choices[state], out[state]] = [STOPPED, 0];
    const succeeded = await evaluator.evaluate(choices, target, out, {
      upToConstant: false,
      precision: 1e-6,
    });
    for (const [state, choice] of ended) choices[state] = choice;
    return succeeded;
  };
  const sweep = (from: Float64Array, policy?: Choices): void => {
    backup.bellman(from, out, policy, solved.tie);
    solved.sweeps++;
  };
  const largestOnLive = (measure: (state: number) => number): number =>
    live.reduce((most, alive, state) => (alive ? Math.max(most, measure(state)) : most), -Infinity);

  const reached = checkpoint?.take<{ values: Float64Array; sweeps: number }>("total values");
  if (reached) {
    values.set(reached.values);
    solved.sweeps = reached.sweeps;
  }
  const previous = choices.slice();
  for (let round = 1, run = SWEEPS_A_ROUND; ; round++) {
    for (
      let k = 0;
      k < run && !(await monitor.stopped({ task: "Solving", sweeps: solved.sweeps }));
      k++
    ) {
      sweep(values);
      values.set(out);
      checkpoint?.leave("total values", () => ({ values, sweeps: solved.sweeps }));
    }
    sweep(values, choices);
    const hasChanged = choices.some((choice, state) => choice !== previous[state]);
    if (patient && hasChanged && solved.sweeps < mostSweeps(backup)) round--;
    previous.set(choices);
    if (!times || round > ROUNDS || monitor.expired) return solved;
    const change = changeOf(values, out);
    const { low, high } = change;
    const [largest, noise] = [largestSize(values), rounding * scaleOf(change)];
    const wanted = Math.max(
      Math.min(largest, smallestSize(asked?.(values) ?? [], 0)),
      SMALLEST_SHARE * largest,
    );
    out.forEach((value, state) => (out[state] = value - values[state]));
    if (
      Math.max(-low, high) >
      (tolerance * wanted) / 16 / Math.max(1, largestSize(times)) + 2 * noise + solved.tie
    ) {
      // Sweeps get as much work as a failed evaluation took, if they are getting anywhere.
      const isSweepingBetter = !(await evaluated(values)) && hasChanged;
      run = Math.max(
        SWEEPS_A_ROUND,
        isSweepingBetter ? evaluator.products * backup.productShare : 0,
      );
      continue;
    }

    run = SWEEPS_A_ROUND;
    out.fill(1);
    const isTimed =
      (await evaluated(times.fill(0))) ||
      (patient && (await countSteps(task, choices, live, times, out)));
    if (!isTimed) return solved;
    backup.applyPolicy(choices, times, out);
    const fall = Math.min(1, -largestOnLive((state) => out[state] - times[state]));
    if (!(fall > 0.5) || times.some((time) => time < -1e-6)) return solved;
    const longest = Math.max(1, largestSize(times) / fall);
    const below = (noise - Math.min(low, 0)) * longest;
    const lift = Math.max((tolerance * wanted) / (8 * longest), 8 * noise);
    const wasTied = solved.tie > 0 || largest === 0;
    solved.tie = Math.min(CLOSENESS * largest, lift / 4);
    if (!wasTied || Math.max(-low, high) > lift / 2) continue;

    upper.forEach((_, state) => (upper[state] = values[state] + live[state] * lift * times[state]));
    for (let attempt = 0; attempt < TRIES_FOR_UPPER && !(await monitor.stopped()); attempt++) {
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
