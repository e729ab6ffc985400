// A quick proof that every policy has one closed class: chance can drive the process from anywhere to
// one state, whatever is decided. Each factor is given its lowest outcome, or its highest, and the
// values that each state may then have are followed from step to step until only one is left.
import type { Factor } from "./definition.js";
import { Discounting } from "./discounting.js";
import { Odometer } from "./odometer.js";
import type { Program } from "./program.js";
import { FactorRow } from "./row.js";

/** A way that takes rarer outcomes is too slow to tie the values together in floating point. */
const LEAST_CHANCE = 1e-6;
const MOST_STEPS = 200;
/** Following a row through the steps costs about as much as this many outcomes. */
const OUTCOMES_FOR_STEPS = 5;

/** By row of a factor, the numbers of its lowest and highest outcomes; -1 if it is never used. */
function extremesOf(program: Program, number: number): Int32Array[] | undefined {
  const { targets, parents, lasts } = program.plan.factors[number];
  const row = new FactorRow(
    targets.map((slot) => program.slots[slot]),
    [],
  );
  const sink = lasts ? new Discounting(row, 1) : row;
  const x = program.point();
  const odometer = new Odometer(program, parents, x);
  const [lowest, highest] = [0, 1].map(() => new Int32Array(odometer.count).fill(-1));
  for (let k = 0; k < odometer.count; k++, odometer.advance()) {
    row.clear();
    program.equations.factors[number](x, sink);
    if (row.stray) continue;
    for (let entry = 0; entry < row.count; entry++) {
      if (!(row.weight[entry] >= LEAST_CHANCE)) continue;
      if (lowest[k] < 0 || row.index[entry] < lowest[k]) lowest[k] = row.index[entry];
      highest[k] = Math.max(highest[k], row.index[entry]);
    }
    if (lowest[k] < 0) return undefined;
  }
  return [lowest, highest];
}

/** The positions that a factor's targets can take, where each slot has one of its `possible` ones. */
function imageOf(
  { slots }: Program,
  { targets, parents }: Factor,
  outcomes: Int32Array,
  possible: number[][],
): number[][] {
  const reached = new Set<number>();
  const visit = (k: number, row: number): void => {
    if (k === parents.length) reached.add(outcomes[row]);
    else
      for (const position of possible[parents[k]])
        visit(k + 1, row * slots[parents[k]].size + position);
  };
  visit(0, 0);
  reached.delete(-1);
  return targets.map((slot, k) => {
    const stride = targets.slice(k + 1).reduce((count, later) => count * slots[later].size, 1);
    return [
      ...new Set([...reached].map((outcome) => Math.floor(outcome / stride) % slots[slot].size)),
    ];
  });
}

function collapses(program: Program, outcomes: Int32Array[]): boolean {
  const { slots, states, plan, timeSlot } = program;
  let possible = slots.map(({ size }) => Array.from({ length: size }, (_, position) => position));
  for (let step = 0, before = Infinity; step < MOST_STEPS; step++) {
    const next = [...possible];
    plan.factors.forEach((factor, k) =>
      imageOf(program, factor, outcomes[k], possible).forEach((positions, target) => {
        const slot = factor.targets[target];
        (slot > timeSlot ? possible : next)[slot] = positions;
      }),
    );
    possible = next;
    if (states.every((slot) => possible[slot].length === 1)) return true;
    // The sets only ever shrink.
    const count = states.reduce((sum, slot) => sum + possible[slot].length, 0);
    if (count === before) return false;
    before = count;
  }
  return false;
}

/** For a model that never stops. False says nothing, and is given at once if it takes over `budget` outcomes. */
export function isSurelyUnichain(program: Program, budget: number): boolean {
  const { plan, definition } = program;
  const work = plan.factors.reduce(
    (sum, { parents, outcomes }) =>
      sum + program.combinations(parents) * (outcomes + OUTCOMES_FOR_STEPS),
    0,
  );
  const mayLeave = plan.restricted && plan.factors.some(({ far }) => far);
  if (mayLeave || definition.stages || plan.timed || work > budget) return false;
  const extremes = plan.factors.map((_, number) => extremesOf(program, number));
  if (extremes.includes(undefined)) return false;
  return [0, 1].some((end) =>
    collapses(
      program,
      extremes.map((both) => both![end]),
    ),
  );
}
