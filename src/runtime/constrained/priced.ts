// The ordinary problem that is left once every measure has a price, and what its policies collect.
import { dot } from "../../base/math/vector.js";
import { type Choices, STOPPED } from "../engines/backup.js";
import { MdpBuilder } from "../engines/mdp-builder.js";
import { addRow } from "../engines/row-store.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import { SparseBackup } from "../engines/sparse.js";
import { Chain } from "../solvers/chain.js";
import { endlessCriterion, solveEndless } from "../solvers/endless.js";
import { closedClasses, everySuccessor } from "../solvers/graph.js";
import { Recurrence } from "../solvers/recurrence.js";
import { largestSize } from "../solvers/solved.js";
import type { Watch } from "../context/watch.js";
import type { Layer, Process } from "./process.js";

/** Prices magnify the inner problem's error, so it is solved far more closely than the whole. */
const INNER_TOLERANCE = 1e-10;

export interface Priced {
  /** By time. Values go on to the horizon; under `average` they are relative. */
  choices: Choices[];
  values: Float64Array[];
  gains?: number | Float64Array;
  /** From the start. */
  value: number;
  below: number;
  above: number;
  sweeps: number;
}

function weighted(amounts: Float64Array[], weights: number[]): Float64Array {
  const sum = new Float64Array(amounts[0].length);
  amounts.forEach((amount, k) => {
    for (let at = 0; at < sum.length; at++) sum[at] += weights[k] * amount[at];
  });
  return sum;
}

function pricedRows({ mdp, earned, ends }: Layer, weights: number[]): SparseMdp {
  const stops = { states: mdp.stops.states, values: weighted(ends, weights) };
  return { ...mdp, reward: weighted(earned, weights), stops };
}

/**
 * Backward induction. Measures may be discounted differently, so their prices change with time.
 * Values are in the money of the slowest discount among those that have a price.
 */
async function byInduction(process: Process, weights: number[], watch: Watch): Promise<Priced> {
  const { layers, discounts, last, start } = process;
  const discount = Math.max(...discounts.filter((_, k) => weights[k] !== 0));
  const at = (time: number): number[] =>
    weights.map((weight, k) => weight && weight * (discounts[k] / discount || 0) ** time);
  const choices: Choices[] = [];
  const values: Float64Array[] = [];
  values[layers.length] = weighted(last, at(layers.length));
  let error = 0;
  for (let time = layers.length - 1; time >= 0; time--) {
    const backup = new SparseBackup(pricedRows(layers[time], at(time)), discount);
    [choices[time], [values[time]]] = [backup.choices(), backup.vectors(1)];
    backup.best(values[time + 1], values[time], choices[time]);
    error += backup.rounding * (largestSize(values[time]) + largestSize(values[time + 1]));
    await watch.proceed("Solving", 1 - time / layers.length);
  }
  const value = dot(start, values[0]);
  return { choices, values, value, below: error, above: error, sweeps: layers.length };
}

/** The best policy for the sum of the measures times `weights`. Throws an `EndlessLoop` if that has no total. */
export async function solvePriced(
  process: Process,
  weights: number[],
  watch: Watch,
  near?: Priced,
): Promise<Priced> {
  const { space, layers, discounts, start } = process;
  if (space.program.criterion === "horizon") return byInduction(process, weights, watch);
  const { choices, values, gains, below, above, sweeps } = await solveEndless(
    {
      backup: new SparseBackup(pricedRows(layers[0], weights), discounts[0]),
      tolerance: INNER_TOLERANCE,
      watch,
      guess: near && ((first) => first.set(near.values[0])),
    },
    endlessCriterion(space.program),
    false,
  );
  const value = typeof gains === "number" ? gains : dot(start, gains ?? values);
  return { choices: [choices], values: [values], gains, value, below, above, sweeps };
}

/**
 * How often a policy is in each state, by time: the amounts in which every measure is linear.
 * Without a horizon they are discounted visits, or under `average` visits for each unit of divisor.
 */
export async function visitsOf(
  { space, layers, discounts, start }: Process,
  choices: Choices[],
  watch: Watch,
): Promise<Float64Array[]> {
  const { criterion } = space.program;
  if (criterion === "horizon") {
    const visits = [start];
    layers.forEach(({ mdp: { rows, row } }, time) => {
      const after = (visits[time + 1] = new Float64Array(start.length));
      choices[time].forEach((pair, state) => {
        if (pair !== STOPPED && visits[time][state] > 0)
          addRow(rows, row[pair], visits[time][state], after);
      });
    });
    return visits;
  }
  const [{ mdp }] = layers;
  if (criterion === "average") {
    const recurrence = await Recurrence.of(mdp, choices[0], watch);
    const shares = await recurrence.longRun(start, choices[0]);
    const divisors = recurrence.meansOf(
      Float64Array.from(choices[0], (pair) => mdp.divisor?.[pair] ?? 1),
    );
    recurrence.classes.forEach((states, k) => states.forEach((s) => (shares[s] /= divisors[k])));
    return [shares];
  }
  // A loop that is never left collects nothing, and counts as visited once.
  const cut = choices[0].slice();
  if (discounts[0] === 1)
    for (const states of closedClasses(mdp, cut)) for (const state of states) cut[state] = STOPPED;
  return [await new Chain(mdp, cut, discounts[0], watch).visits(start.slice())];
}

export function totalsOf(
  { layers, discounts, last }: Process,
  choices: Choices[],
  visits: Float64Array[],
): number[] {
  return discounts.map((discount, k) => {
    let total = last[k] ? discount ** layers.length * dot(visits[layers.length], last[k]) : 0;
    layers.forEach(({ mdp, earned, ends }, time) => {
      let sum = 0;
      choices[time].forEach((pair, state) => {
        if (pair !== STOPPED) sum += visits[time][state] * earned[k][pair];
      });
      mdp.stops.states.forEach((state, stop) => (sum += visits[time][state] * ends[k][stop]));
      total += discount ** time * sum;
    });
    return total;
  });
}

/** The way of going round among `states` for ever that gains most, with its share of steps in each. */
export async function bestLoop(
  { layers: [layer] }: Process,
  weights: number[],
  states: number[],
  watch: Watch,
): Promise<{ choices: Choices[]; visits: Float64Array[] }> {
  const mdp = pricedRows(layer, weights);
  const { rows, row, pairStart } = mdp;
  const local = new Map(states.map((state, k) => [state, k]));
  const builder = new MdpBuilder(states.length);
  const pairs: number[] = [];
  for (const state of states) {
    for (let pair = pairStart[state]; pair < pairStart[state + 1]; pair++) {
      if (!everySuccessor(mdp, pair, (next) => local.has(next))) continue;
      for (let k = rows.start[row[pair]]; k < rows.start[row[pair] + 1]; k++)
        builder.entries.put(local.get(rows.next[k])!, rows.probability[k]);
      builder.pair(mdp.reward[pair]);
      pairs.push(pair);
    }
    builder.endState();
  }
  const loop = builder.finish();
  const task = { backup: new SparseBackup(loop, 1), tolerance: INNER_TOLERANCE, watch };
  const solved = await solveEndless(task, "average", false);
  const { classes, stationary } = await Recurrence.of(loop, solved.choices, watch);
  const [choices, visits] = [new Int32Array(mdp.size).fill(STOPPED), new Float64Array(mdp.size)];
  for (const k of classes[0])
    [choices[states[k]], visits[states[k]]] = [pairs[solved.choices[k]], stationary[k]];
  return { choices: [choices], visits: [visits] };
}
