// Solves a model with a horizon by backward induction, and keeps the times that are wanted.
// Stopped early, the steps still to go are bounded by the least and greatest change in the last one.
import { CLOSENESS } from "../../base/math/scalar.js";
import type { Choices, Codes } from "../engines/backup.js";
import type { Solvable } from "../engines/solvable.js";
import { scaleOf } from "../engines/change.js";
import { Interrupted, type ProgressMonitor } from "../context/progress.js";
import { backUpOutwards, isSettled, within } from "./enclosure.js";
import { addTerminal, BackwardInduction } from "./induction.js";
import { type Checkpoint, type Enclosure, smallestSize } from "./solved.js";

/** The values and the policy at one time. */
export interface Frame {
  values?: Float64Array;
  codes?: Codes;
  /** Bounds by state, where a small value needed narrower ones than all states share. */
  lower?: Float64Array;
  upper?: Float64Array;
}

export interface Induction {
  frames: Map<number, Frame>;
  below: number;
  above: number;
  tie: number;
  converged: boolean;
  sweeps: number;
}

/** Which times to keep the values of, and the policy of. */
export interface Keep {
  values: (time: number) => boolean;
  codes: (time: number) => boolean;
  /** No later time is wanted. */
  last: number;
}

/** The values that will be shown, given the frames, and the times whose frames they need. */
export interface AskedOfFrames {
  values: (frames: Map<number, Frame>) => number[];
  times: Set<number>;
}

/** For a second pass, which bounds each state by itself. */
interface Narrowing {
  /** The size of the smallest value asked for. */
  size: number;
  times: Set<number>;
}

/** Ties may take this share of the tolerance, so that few values need a second pass. */
const TIES_SHARE = 1 / 1024;

/** All that one step hands to the next. `values` are those of `time`. */
interface Reached {
  frames: Map<number, Frame>;
  values: Float64Array;
  time: number;
  scale: number;
  below: number;
  above: number;
  largest: number;
}

/** Whether these frames have all that is to be kept, from `first` on. */
export function holds(
  frames: Map<number, Frame>,
  keep: Keep,
  first: number,
  horizon: number,
): boolean {
  for (let time = first; time <= horizon; time++) {
    const { values, codes } = frames.get(time) ?? {};
    if ((keep.values(time) && !values) || (keep.codes(time) && !codes && time < horizon))
      return false;
  }
  return true;
}

/** In memory that other threads can read without a copy of their own. */
function sharedCopy<T extends Float64Array | Int32Array>(array: T): T {
  const copy = new (array.constructor as new (buffer: SharedArrayBuffer) => T)(
    new SharedArrayBuffer(array.byteLength),
  );
  copy.set(array);
  return copy;
}

/** Takes bounds by state one step back. `values` and `choices` are that step's, within `width`. */
function narrowing(
  engine: Solvable,
  tolerance: number,
  { lower, upper }: Enclosure,
): (values: Float64Array, choices: Choices, width: number) => void {
  const work = engine.vectors(2);
  if (!work) throw new Interrupted();
  const greedy = engine.choices();
  return (values, choices, width) => {
    upper.set(backUpOutwards(engine, upper, 1, work));
    lower.set(backUpOutwards(engine, lower, -1, work, greedy));
    values.forEach((value, state) => {
      // A state that is well within the tolerance keeps its choice among ties.
      if (isSettled(tolerance, width, value)) lower[state] = Math.min(lower[state], value - width);
      else choices[state] = greedy[state];
    });
  };
}

/** The values asked for meet the tolerance relative to their own sizes, where rounding allows. */
export async function solveHorizon(
  engine: Solvable,
  keep: Keep,
  tolerance: number,
  monitor: ProgressMonitor,
  { checkpoint, asked }: { checkpoint?: Checkpoint; asked?: AskedOfFrames } = {},
): Promise<Induction> {
  const first = await induce(engine, keep, tolerance, monitor, checkpoint);
  if (!asked || !first.converged) return first;
  const width = first.below + first.above;
  const size = smallestSize(asked.values(first.frames), width);
  if (width <= tolerance * size) return first;
  try {
    const second = await induce(engine, keep, tolerance, monitor, undefined, { ...asked, size });
    return second.converged ? second : { ...first, converged: false };
  } catch (thrown) {
    if (thrown instanceof Interrupted) return { ...first, converged: false };
    throw thrown;
  }
}

async function induce(
  engine: Solvable,
  keep: Keep,
  tolerance: number,
  monitor: ProgressMonitor,
  checkpoint?: Checkpoint,
  narrow?: Narrowing,
): Promise<Induction> {
  const { space, discount, rounding } = engine;
  const { program } = space;
  const { horizon, sign } = program;
  const vectors = engine.vectors(2);
  // Only a second pass can lack room, and the first one's result then stands.
  if (!vectors) throw new Interrupted();
  const induction = new BackwardInduction(horizon, vectors[0], vectors[1]);
  const last = induction.values;
  const choices = engine.choices();
  let frames = new Map<number, Frame>();
  addTerminal(space, program.definition.objective!.reward, sign, last);
  if (keep.values(horizon)) frames.set(horizon, { values: sharedCopy(last) });
  const bounds = narrow && { lower: last.slice(), upper: last.slice() };
  const narrowStep = bounds && narrowing(engine, tolerance, bounds);
  const boundsAt = (at: number): Frame =>
    bounds && narrow.times.has(at)
      ? { lower: bounds.lower.slice(), upper: bounds.upper.slice() }
      : {};
  if (narrow?.times.has(horizon))
    frames.set(horizon, { ...frames.get(horizon), ...boundsAt(horizon) });

  await engine.setTime(horizon - 1, monitor);
  induction.scale = scaleOf(engine.bellman(last, induction.later));
  const reached = checkpoint?.take<Reached>("horizon");
  if (reached && holds(reached.frames, keep, Math.max(2, reached.time), horizon)) {
    const { frames: kept, values, ...sums } = reached;
    frames = kept;
    Object.assign(induction, sums).values.set(values);
  }
  for (;;) {
    const time = induction.time - 1;
    await engine.setTime(time, monitor);
    const ending =
      time === 0 || (await monitor.stopped({ task: "Solving", done: 1 - time / horizon }));
    checkpoint?.leave("horizon", (): Reached => {
      const { values, scale, below, above, largest } = induction;
      return { frames, values, time: time + 1, scale, below, above, largest };
    });
    const { scale } = induction;
    const choosing = ending || keep.codes(time) || !!narrow;
    // Allowed for at every time, so that the bounds do not depend on which times are kept.
    const tie = Math.min(
      Math.min(CLOSENESS, tolerance / (32 * horizon)) * scale,
      Math.max(
        (TIES_SHARE * tolerance * Math.min(scale, narrow?.size ?? Infinity)) / horizon,
        4 * rounding * scale,
      ),
    );
    const change = induction.step(engine, choosing ? choices : undefined, tie);
    const { values: out, later: values, below, above, largest } = induction;
    narrowStep?.(out, choices, below + above);
    if (bounds) out.set(within(bounds, out));
    const codes = ending || keep.codes(time) ? engine.codesOf(choices, values, tie) : undefined;
    if (time === 0) {
      // Nothing overwrites the last two vectors, so they need no copies.
      frames.set(0, { values: out, codes, ...boundsAt(0) }).set(1, { ...frames.get(1), values });
      return {
        frames,
        below,
        above,
        tie,
        converged: below + above <= tolerance * largest,
        sweeps: horizon,
      };
    }
    frames.set(time, {
      values: keep.values(time) && time > 1 ? sharedCopy(out) : undefined,
      codes: codes && sharedCopy(codes),
      ...boundsAt(time),
    });
    if (!keep.values(time) && !keep.codes(time) && !narrow?.times.has(time)) frames.delete(time);
    if (ending) {
      if (program.plan.timed) throw new Interrupted();
      const toGo = (steps: number): number =>
        discount === 1 ? steps : (discount * (1 - discount ** steps)) / (1 - discount);
      const estimate = (at: number): Float64Array =>
        out.map((value) => value + (toGo(time - at) * (change.low + change.high)) / 2);
      for (let at = 0; at <= Math.min(time, keep.last); at++) {
        if (at <= 1 || keep.values(at) || keep.codes(at))
          frames.set(at, { values: at <= 1 || keep.values(at) ? estimate(at) : undefined, codes });
      }
      const spread =
        toGo(time) * ((change.high - change.low) / 2 + rounding * induction.scale + 2 * tie);
      return {
        frames,
        below: below + spread,
        above: above + spread,
        tie,
        converged: false,
        sweeps: horizon - time,
      };
    }
  }
}
