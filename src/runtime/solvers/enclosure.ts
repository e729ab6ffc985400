// Bounds for each state, for values too small for the bounds that all states share. The Bellman
// operator is monotone, so it takes a lower bound on the optimum to another, and likewise an upper
// (interval iteration; Haddad and Monmege 2018). Rounding outwards costs each state only a share of
// the values that it depends on, so a tiny risk keeps its digits beside large values.
import type { Backup, Choices } from "../engines/backup.js";
import { meanOver } from "../engines/row-store.js";
import type { SparseMdp } from "../engines/sparse-mdp.js";
import { exactBound } from "./exact-bounds.js";
import { type EndComponents, endComponents, ownersOf } from "../engines/graph.js";
import { HUGE, Reach } from "./reach.js";
import { type Enclosure, largestSize, type Solved, type Task } from "./solved.js";

/** Sweeps go on for this many multiply-adds, some seconds' worth, but for no fewer than this. */
const BUDGET = { work: 1e9, sweeps: 2000 };
/** Explicit rows are solved exactly after this many sweeps, which cost about as much, or once a few show that those would not do. */
const EXACT_AFTER = { sweeps: 200, few: 16 };
/** A sweep that narrows no state's bounds by this share of their width has met rounding. */
const PROGRESS = 1e-5;
/** Shared bounds narrower than this share of the largest value are those of rounding alone. */
const ROUNDED = 1e-11;

/** Whether the bounds leave a value room enough to pass its error on to others. */
export function isSettled(tolerance: number, width: number, value: number): boolean {
  return width <= (tolerance * Math.abs(value)) / 4;
}

/**
 * Backs up a lower (-1) or an upper (1) bound into `out`. A Q-value's rounding error is a share of
 * |r| + P|v|, which is at most |Q| + 2 P|v|.
 */
export function backUpOutwards(
  backup: Backup,
  bound: Float64Array,
  side: 1 | -1,
  [scratch, out]: Float64Array[],
  choices?: Choices,
): Float64Array {
  const share = side * backup.rounding;
  for (let state = 0; state < bound.length; state++)
    scratch[state] = bound[state] + 2 * share * Math.abs(bound[state]);
  backup.bellman(scratch, out, choices, 0);
  for (let state = 0; state < bound.length; state++) out[state] += share * Math.abs(out[state]);
  return out;
}

/**
 * A loop that collects nothing keeps up any upper bound. So this gives a function that lowers the
 * bound in each such end component to the best of staying for ever and of its ways out.
 */
function deflation(
  mdp: SparseMdp,
  { of, inside, count }: EndComponents,
  rounding: number,
): (upper: Float64Array) => void {
  const owner = ownersOf(mdp);
  const isIdle = new Uint8Array(count);
  inside.forEach((stays, pair) => (isIdle[of[owner[pair]]] ||= stays));
  const exits = Array.from(owner.keys()).filter((pair) => isIdle[of[owner[pair]]] && !inside[pair]);
  if (!isIdle.includes(1)) return () => {};
  return (upper) => {
    const raised = upper.map((value) => value + 2 * rounding * Math.abs(value));
    const ceilings = new Float64Array(count);
    for (const pair of exits) {
      const q = mdp.reward[pair] + meanOver(mdp.rows, mdp.row[pair], raised);
      const own = of[owner[pair]];
      ceilings[own] = Math.max(ceilings[own], q + rounding * Math.abs(q));
    }
    of.forEach((own, state) => {
      if (isIdle[own]) upper[state] = Math.min(upper[state], ceilings[own]);
    });
  };
}

/** Narrows a converged total's bounds, state by state, until the values asked for meet the tolerance. */
export async function enclose(task: Task, solved: Solved): Promise<Solved> {
  const { backup, tolerance, monitor, asked } = task;
  const { values, below, above, choices } = solved;
  const width = below + above;
  if (!asked || !solved.converged) return solved;
  if (asked(values).every((value) => width <= tolerance * Math.abs(value))) return solved;
  const lower = solved.enclosure?.lower ?? values.map((value) => value - below);
  const upper = solved.enclosure?.upper ?? values.map((value) => value + above);
  /** With `sparesZero`, a value whose bounds hold 0 passes, since sweeps may only approach that. */
  const isMet = (sparesZero = false): boolean => {
    const [least, most] = [asked(lower), asked(upper)];
    const sizeOf = (k: number): number => Math.max(0, least[k], -most[k]);
    return least.every(
      (bound, k) => most[k] - bound <= tolerance * sizeOf(k) || (sparesZero && sizeOf(k) === 0),
    );
  };
  if (solved.enclosure && isMet()) return solved;
  const work = backup.vectors(2);
  if (!work) return { ...solved, converged: false };

  const greedy = backup.choices();
  // A state that is well within the tolerance keeps its bounds, and so its choice among ties.
  let open = Int32Array.from(values.keys()).filter(
    (state) => !isSettled(tolerance, width, values[state]),
  );
  const raise = (state: number, bound: number): void => {
    if (!(bound > lower[state])) return;
    lower[state] = bound;
    choices[state] = greedy[state];
  };

  // Sweeps would only ever approach a value of 0, so the rewards' signs settle those.
  const reach = new Reach(backup, monitor, work[0], work[1]);
  const mayGain = await reach.grow(new Uint8Array(backup.size), HUGE, (q) => q > 0);
  const mustLose = await reach.grow(new Uint8Array(backup.size), -HUGE, (q) => q < 0, {
    choices: greedy,
  });
  for (const state of open) {
    if (!mayGain[state]) upper[state] = Math.min(upper[state], 0);
    if (!mustLose[state]) raise(state, 0);
  }

  const { sparse, discount, rounding, size, sweepCost } = backup;
  const idle =
    sparse && discount === 1
      ? endComponents(sparse, (pair) => sparse.reward[pair] === 0)
      : undefined;
  const deflate = idle && deflation(sparse!, idle, rounding);
  const solveExactly = async ({ pairStart }: SparseMdp): Promise<void> => {
    const free = open.filter((state) => lower[state] < upper[state] && choices[state] >= 0);
    const mayIdle = (state: number): boolean =>
      !!idle?.inside.subarray(pairStart[state], pairStart[state + 1]).includes(1);
    if (free.some(mayIdle)) return;
    const exact = (bound: Float64Array, side: 1 | -1): ReturnType<typeof exactBound> =>
      exactBound(
        backup,
        bound,
        side,
        { free, first: choices },
        (own, best) => backUpOutwards(backup, own, side, work, best),
        monitor,
      );
    const least = await exact(lower, -1);
    if (!least) return;
    greedy.set(least.policy);
    for (const state of free) raise(state, least.values[state]);
    const most = await exact(upper, 1);
    if (most) for (const state of free) upper[state] = Math.min(upper[state], most.values[state]);
  };
  const budget = Math.max(BUDGET.sweeps, BUDGET.work / (2 * sweepCost + 20 * size + 1000));
  /** How many times too wide the bounds of the values asked for are. */
  const excess = (): number => {
    const [least, most] = [asked(lower), asked(upper)];
    return least.reduce(
      (worst, bound, k) =>
        Math.max(worst, (most[k] - bound) / (tolerance * Math.max(-bound, most[k])) || 0),
      0,
    );
  };
  const firstExcess = excess();
  const isSlow = (left = excess()): boolean =>
    left * (left / firstExcess) ** (EXACT_AFTER.sweeps / EXACT_AFTER.few) > 1;
  let sweeps = 0;
  for (let check = 0; sweeps < budget && !(await monitor.stopped({ task: "Solving" })); sweeps++) {
    if (sparse && (sweeps === EXACT_AFTER.sweeps || (sweeps === EXACT_AFTER.few && isSlow())))
      await solveExactly(sparse);
    if (sweeps >= check) {
      if (isMet()) break;
      check = 1.25 * sweeps + 2;
    }
    let isClosing = false;
    const closes = (state: number, by: number): boolean =>
      by > PROGRESS * (upper[state] - lower[state]) && by > 0;
    const raised = backUpOutwards(backup, lower, -1, work, greedy);
    for (const state of open) {
      isClosing ||= closes(state, raised[state] - lower[state]);
      raise(state, raised[state]);
    }
    const lowered = backUpOutwards(backup, upper, 1, work);
    deflate?.(lowered);
    for (const state of open) {
      isClosing ||= closes(state, upper[state] - lowered[state]);
      upper[state] = Math.min(upper[state], lowered[state]);
    }
    if (isClosing) continue;
    // Where large values cancel, even theirs must be narrowed.
    if (open.length === size || width <= ROUNDED * largestSize(values) || isMet()) break;
    open = Int32Array.from(values.keys());
  }
  backup.release(work);
  return {
    ...solved,
    values: within({ lower, upper }, values),
    enclosure: { lower, upper },
    converged: !monitor.expired && (sweeps < budget || isMet(true)),
    sweeps: solved.sweeps + 2 * sweeps,
  };
}

/** The estimates, with the middle of the bounds in place of any that these have left behind. */
export function within({ lower, upper }: Enclosure, estimates: Float64Array): Float64Array {
  return estimates.map((value, state) =>
    value >= lower[state] && value <= upper[state] ? value : (lower[state] + upper[state]) / 2,
  );
}
