// Value iteration with bounds, for a discount d < 1 or the long-run average. With the least and
// greatest change in a sweep, low and high, the optimum lies between Tv + low × d / (1 - d) and
// Tv + high × d / (1 - d) (MacQueen 1966), and the optimal gain between low and high (Odoni 1969).
// The greedy policy earns the lower bound. These hold for any v, so whenever the bounds close too
// slowly, v jumps to the value of the greedy policy.
import { CLOSENESS } from "../../math/scalar.js";
import { applyStops } from "../engines/backup.js";
import { correct } from "./correct.js";
import { improve } from "./improve.js";
import { changeOf, meets, type Solved, type Task } from "./solved.js";

/** A problem with cheaper sweeps than this is solved to rounding error, which shows its true ties. */
export const CHEAP_SWEEP = 2e5;
/** The share of a sweep's change that is taken, once periodicity is suspected. */
export const DAMPING = 0.7;
const WINDOW = 4;
/** Policy iteration takes about this many steps, each with this many products. */
const JUMPS = 6;
const PRODUCTS = 60;

export interface Iteration {
  average: boolean;
  /** Whether to go on however slow it is, as nothing else could be tried. */
  patient: boolean;
}

/** Decides, from the widths of the bounds so far, when to jump and when to give up. */
class Pace {
  rate = 0;
  jumping = false;
  sinceRecord = 0;
  failures = 0;
  private widths: number[] = [];
  private record = Infinity;
  private restUntil = WINDOW;

  constructor(private readonly jumpCost: number) {}

  note(width: number, goal: number, sweeps: number): void {
    this.widths = [...this.widths.slice(-WINDOW), width];
    this.rate = (width / this.widths[0]) ** (1 / Math.max(1, this.widths.length - 1));
    if (width < 0.99 * this.record) [this.record, this.sinceRecord] = [width, 0];
    else this.sinceRecord++;
    const remaining = this.rate < 1 ? Math.log(goal / width) / Math.log(this.rate) : Infinity;
    // The first sweeps say little about the rate, so dearer jumps wait for more evidence.
    this.jumping ||=
      sweeps >= Math.max(this.restUntil, this.jumpCost / 8) && remaining > this.jumpCost;
  }

  rest(sweeps: number): void {
    this.jumping = false;
    this.restUntil = sweeps + 10 * 2 ** ++this.failures;
    [this.record, this.sinceRecord] = [Infinity, 0];
  }
}

/** Ends unconverged if it is stopped, if rounding allows no better, or if it stalls. */
export async function iterate(
  { backup, tolerance, watch }: Task,
  { average, patient }: Iteration,
): Promise<Solved> {
  const { size, discount, rounding, sparse, stops } = backup;
  let [values, out] = backup.vectors(2)!;
  const choices = backup.choices();
  const reach = average ? 1 : 1 / (1 - discount);
  const lead = average ? 1 : discount * reach;
  const polishing = backup.sweepCost <= CHEAP_SWEEP && !average;
  const pace = new Pace(polishing ? 0 : JUMPS * (1 + PRODUCTS * backup.followShare));
  let [choosing, ending, damped, tie, largestReward, jumps] = [false, false, false, 0, 0, 0];
  applyStops(stops, values);

  for (let sweeps = 1; ; sweeps++) {
    backup.best(values, out, choosing ? choices : undefined, tie);
    const { low, high, least, most, scale } = changeOf(values, out);
    if (sweeps === 1) largestReward = Math.max(-least, most);
    const centre = (lead * (low + high)) / 2;
    const below = (lead * (high - low)) / 2 + reach * rounding * scale;
    const above = below + (choosing ? 2 * reach * tie : 0);
    const largest = average ? Math.abs(centre) : Math.max(-least - centre, most + centre);
    const atFloor = !(high - low > 2 * (rounding * scale + tie));
    const converged = meets(tolerance, below + above, largest, largestReward, atFloor);
    pace.note(below + above, polishing ? 0 : tolerance * largest, sweeps);

    const stalled = average
      ? pace.failures > 2 || pace.sinceRecord > 200 || (pace.jumping && !!sparse)
      : pace.failures > (patient ? 20 : 2);
    const finished = converged && (!polishing || pace.sinceRecord > 1 || sweeps > 50);
    const progress = { task: "Solving", sweeps, gap: (below + above) / largest };
    ending ||=
      finished ||
      (atFloor && (tie === 0 || converged)) ||
      stalled ||
      (await watch.stopped(progress));
    if (ending && choosing) {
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

    if (choosing && pace.jumping) {
      for (let state = 0; state < size; state++) out[state] -= values[state];
      const options = {
        upToConstant: stops.states.length === 0,
        precision: polishing ? 1e-12 : 1e-4,
        watch,
      };
      const jumped = await correct(backup, choices, values, out, options);
      if (!jumped || pace.sinceRecord > (sparse ? 200 : 12)) pace.rest(sweeps);
      else if (
        sparse &&
        ++jumps > 2 * JUMPS &&
        improve(
          sparse,
          values,
          choices,
          (pair) => sparse.reward[pair],
          tie + rounding * scale,
          discount,
        )
      ) {
        backup.follow(choices, values, out);
        choices.forEach(
          (pair, state) => (out[state] += pair < 0 ? 0 : sparse.reward[pair] - values[state]),
        );
        await correct(backup, choices, values, out, options);
      }
    } else if ((damped ||= average && sweeps > 2 * WINDOW && pace.rate > 0.95)) {
      // The gain is taken out too, or the values would grow and take their rounding error along.
      const drift = stops.states.length === 0 ? centre : 0;
      for (let state = 0; state < size; state++)
        values[state] += DAMPING * (out[state] - values[state] - drift);
    } else [values, out] = [out, values];

    choosing =
      ending ||
      pace.jumping ||
      meets(tolerance, (below + above) * pace.rate, largest, largestReward, false);
    tie =
      atFloor && !converged
        ? 0
        : Math.min(CLOSENESS * scale, (tolerance * (largest || largestReward)) / (32 * reach));
  }
}
