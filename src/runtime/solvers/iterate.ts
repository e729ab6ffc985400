// Value iteration with bounds, for a discount d < 1 or the long-run average. With the least and
// greatest change in a sweep, low and high, the optimum lies between Tv + low × d / (1 - d) and
// Tv + high × d / (1 - d) (MacQueen 1966), and the optimal gain between low and high (Odoni 1969).
// The greedy policy earns the lower bound. These hold for any v, so whenever the bounds close too
// slowly, policy evaluation takes v to the value of the greedy policy.
import { CLOSENESS } from "../../base/math/scalar.js";
import { applyStops, type Backup, IGNORING_TIES } from "../engines/backup.js";
import { scaleOf } from "../engines/change.js";
import { PolicyEvaluator } from "./policy-evaluation.js";
import { improve } from "./improve.js";
import { guessInPlace } from "./in-place.js";
import { PolicySweeps, type Rounds } from "./policy-sweeps.js";
import { relaxingSweeps, StepControl } from "./step-control.js";
import { meets, moveTowards, smallestSize, type Solved, type Task } from "./solved.js";

/** A problem with cheaper sweeps than this is solved to rounding error, which shows its true ties. */
export const CHEAP_SWEEP = 2e5;
/** Policy iteration takes about this many steps, each with this many products. */
const EVALUATIONS = 6;
const PRODUCTS = 60;
/** An engine offers a policy's rows only where a product on them takes at most about this share of a sweep. */
const SHARE_ON_ROWS = 0.03;
/** Below this, an exact step of policy iteration takes no longer than V8 needs to warm up. */
const FEW_STATES = 1000;
/** Evaluations may fail this often before the solver gives up: with explicit rows, with a fallback, and without. */
const FAILURES = { exact: 0, fallback: 2, patient: 20 };
/** Steps without narrower bounds, after which an evaluation has failed, or sweeps for an average have. */
const FRUITLESS = { iterative: 12, discountedRows: 200, average: 200 };
/** The share of its residual that an evaluation may leave: on explicit rows, without them, and to polish. */
const PRECISION = { rows: 1e-3, products: 1e-4, polishing: 1e-12 };
/** Polishing ends after this many sweeps, even if rounding still lets the bounds close. */
const MOST_POLISHING = 50;

/** The values asked for are first looked at when the bounds are within this many tolerances. */
const NEARLY_MET = 100;
/** Sweeps without narrower bounds, after which a small value is left to `enclose`. */
const STAGNANT = 50;

export interface Iteration {
  average: boolean;
  /** Whether to go on however slow it is, as nothing else could be tried. */
  patient: boolean;
  /** Under `average`, the tolerance is relative to the gain plus this. */
  offset?: number;
  /** An earlier result to go on from. Its arrays are overwritten. */
  resumed?: Solved;
}

/** All that one sweep hands to the next. */
interface Reached {
  values: Float64Array;
  sweeps: number;
  choosing: boolean;
  tie: number;
  largestReward: number;
  evaluations: number;
  control: StepControl;
  patience: number;
  rounds: Rounds;
}

/** Under `average`, small explicit problems, and those with nothing to choose, go straight on to exact policy iteration. */
function isLeftToExact({ size, sparse, sweepCost }: Backup): boolean {
  return (
    !!sparse && sweepCost <= CHEAP_SWEEP && (size < FEW_STATES || sparse.reward.length <= size)
  );
}

/** Ends unconverged if it is stopped, if rounding allows no better, or if it stalls. */
export async function iterate(
  task: Task,
  { average, patient, offset = 0, resumed }: Iteration,
): Promise<Solved> {
  const { backup, tolerance, monitor, guess, checkpoint, asked } = task;
  const { size, discount, rounding, sparse, stops } = backup;
  let [values, out] = resumed ? [resumed.values, resumed.basis] : backup.vectors(2)!;
  const choices = resumed?.choices ?? backup.choices();
  const keepsConstants = stops.states.length === 0 && !backup.leaks;
  const reach = average ? 1 : 1 / (1 - discount);
  const tail = average ? 1 : discount * reach;
  const isCheap = backup.sweepCost <= CHEAP_SWEEP;
  const polishing = isCheap && !average;
  const productShare = Math.min(backup.productShare, backup.rowsUnder ? SHARE_ON_ROWS : 1);
  const control = new StepControl(
    isCheap ? 0 : (backup.isChain ? 1 : EVALUATIONS) * (1 + PRODUCTS * productShare),
    average,
  );
  const evaluator = new PolicyEvaluator(task);
  const policySweeps = new PolicySweeps(
    backup,
    choices,
    keepsConstants,
    average,
    !!(guess ?? resumed),
  );
  let choosing = false;
  let ending = false;

  let tie = 0;
  let largestReward = 0;
  let evaluations = 0;
  let sweeps = 1;
  /** The size of the smallest value asked for, and the width of the bounds when it was found. */
  let smallest = { size: Infinity, width: Infinity };
  const reaching = (): Reached => ({
    values,
    sweeps,
    choosing,
    tie,
    largestReward,
    evaluations,
    control,
    patience: evaluator.patience,
    rounds: policySweeps.rounds,
  });
  const reached = checkpoint?.take<Reached>("iterate");
  if (reached) {
    ({ sweeps, choosing, tie, largestReward, evaluations, patience: evaluator.patience } = reached);
    Object.assign(control, reached.control);
    policySweeps.resume(reached.rounds);
    values.set(reached.values);
  } else guess?.(values);
  applyStops(stops, values);

  for (; ; sweeps++) {
    checkpoint?.leave("iterate", reaching);
    const isModified = !isCheap && policySweeps.isDue && !control.evaluating;
    const change = choosing
      ? backup.bellman(values, out, choices, tie)
      : isModified
        ? backup.bellman(values, out, choices, IGNORING_TIES)
        : backup.bellman(values, out);
    const { low, high, least, most } = change;
    const scale = scaleOf(change);
    if (sweeps === 1) largestReward = Math.max(-low, high);
    const centre = (tail * (low + high)) / 2;
    const below = (tail * (high - low)) / 2 + reach * rounding * scale;
    const above: number = below + (choosing ? 2 * reach * tie : 0);
    const largest = average ? Math.abs(centre + offset) : Math.max(-least - centre, most + centre);
    const atFloor = !(high - low > 2 * (rounding * scale + tie));
    const converged = meets(tolerance, below + above, largest, largestReward, atFloor);
    const width = below + above;
    if (asked && average) smallest = { size: largest, width };
    else if (asked && width <= NEARLY_MET * tolerance * largest) {
      const isRough = smallest.width > smallest.size / NEARLY_MET || smallest.size === Infinity;
      if (isRough && width < smallest.width / 4)
        smallest = { size: smallestSize(asked(out.map((value) => value + centre)), width), width };
    }
    const wanted = Math.min(largest, smallest.size);
    control.note(
      width,
      polishing ? 0 : Math.max(tolerance * wanted, asked ? reach * rounding * scale : 0),
    );

    const stalled = average
      ? isLeftToExact(backup) ||
        control.failures > (sparse ? FAILURES.exact : FAILURES.fallback) ||
        control.sinceRecord > FRUITLESS.average
      : control.failures > (patient ? FAILURES.patient : FAILURES.fallback);
    const isPrecise = !asked || width <= tolerance * wanted || control.sinceRecord > STAGNANT;
    const finished =
      converged && isPrecise && (!polishing || control.sinceRecord > 1 || sweeps > MOST_POLISHING);
    const progress = { task: "Solving", sweeps, gap: (below + above) / largest };
    // Rounding must not decide between true ties, however small the values that were asked for.
    const share = tolerance / (32 * reach);
    const allowed = Math.min(
      CLOSENESS * scale,
      share * (largest || largestReward),
      Math.max(share * wanted, rounding * scale),
    );
    const isTieTooWide = !isPrecise && allowed < tie / 2;
    ending ||=
      finished ||
      (atFloor && (tie === 0 || (converged && !isTieTooWide))) ||
      stalled ||
      (await monitor.stopped(progress));
    if (ending && choosing) {
      if (monitor.expired) checkpoint?.leave("iterate", reaching);
      if (!average) for (let state = 0; state < size; state++) out[state] += centre;
      applyStops(stops, out);
      return {
        values: out,
        gains: average ? centre : undefined,
        below,
        above,
        choices,
        basis: values,
        tie,
        converged,
        sweeps,
      };
    }

    let expected = width * control.rate;
    const isEvaluating = choosing && control.evaluating;
    const mayGuess =
      isEvaluating && evaluations === 0 && sparse && (average ? keepsConstants : !isCheap);
    if (mayGuess && (await guessInPlace(task, [values, out], largestReward))) evaluations++;
    else if (isEvaluating) {
      for (let state = 0; state < size; state++) out[state] -= values[state];
      const options = {
        upToConstant: keepsConstants,
        precision: polishing ? PRECISION.polishing : sparse ? PRECISION.rows : PRECISION.products,
      };
      const evaluated = await evaluator.evaluate(choices, values, out, options);
      const cost = evaluator.products * backup.productShare;
      const relaxing = isCheap ? 0 : relaxingSweeps(evaluator.work, backup.sweepCost);
      const isDragging = ++evaluations > 2 * EVALUATIONS;
      if (
        !evaluated ||
        control.sinceRecord > (sparse && !average ? FRUITLESS.discountedRows : FRUITLESS.iterative)
      )
        control.backOff(cost);
      // Along a chain, an evaluation mends no more decisions than a sweep, so each gets half the work.
      else if (isDragging && !sparse) control.pause(cost);
      else if (relaxing > 0) control.relax(relaxing);
      else if (
        isDragging &&
        sparse &&
        !average &&
        improve(
          sparse,
          values,
          choices,
          (pair) => sparse.reward[pair] - evaluator.leftOut,
          tie + rounding * scale,
          discount,
        )
      ) {
        backup.applyPolicy(choices, values, out);
        choices.forEach(
          (pair, state) => (out[state] += pair < 0 ? 0 : sparse.reward[pair] - values[state]),
        );
        await evaluator.evaluate(choices, values, out, options);
      }
    } else if (isModified && !ending) {
      const perSpan = width / (high - low);
      const goal = (tolerance * (wanted || largestReward)) / perSpan;
      [values, out] = await policySweeps.follow([out, values], change, goal, monitor);
      expected = perSpan * policySweeps.expected;
      control.evaluating ||= policySweeps.rounds.isSlow;
    } else {
      policySweeps.note(high - low);
      const step = control.step();
      // The constant part of the change is left out: it moves no bound, and only adds rounding error.
      const drift = keepsConstants ? (low + high) / 2 : 0;
      if (step === 1) [values, out] = [out, values];
      else moveTowards(values, out, step, drift);
    }

    choosing =
      ending || control.evaluating || meets(tolerance, expected, wanted, largestReward, false);
    tie = atFloor && !converged ? 0 : allowed;
  }
}
