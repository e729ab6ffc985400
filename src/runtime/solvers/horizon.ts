// Backward induction. It is exact but for rounding and ties, which the bounds add up step by step.
// Stopped early, the steps still to go are bounded by the least and greatest change in the last one.
import { CLOSENESS } from "../../math/scalar.js";
import type { Codes, Engine } from "../engines/backup.js";
import { scaleOf } from "../engines/change.js";
import { terminalReward } from "../formulas.js";
import { Interrupted, type Watch } from "../watch.js";

/** The values and the policy at one time. */
export interface Frame {
  values?: Float64Array;
  codes?: Codes;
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

/** In memory that other threads can read without a copy of their own. */
function sharedCopy<T extends Float64Array | Int32Array>(array: T): T {
  const copy = new (array.constructor as new (buffer: SharedArrayBuffer) => T)(
    new SharedArrayBuffer(array.byteLength),
  );
  copy.set(array);
  return copy;
}

export async function solveHorizon(
  engine: Engine,
  keep: Keep,
  tolerance: number,
  watch: Watch,
): Promise<Induction> {
  const { space, discount, rounding } = engine;
  const { program } = space;
  const { horizon, sign } = program;
  let [values, out] = engine.vectors(2)!;
  const choices = engine.choices();
  const frames = new Map<number, Frame>();
  const x = program.point(horizon);
  for (
    let state = 0;
    state < space.size && program.plan.ends[program.definition.objective!.reward];
    state++
  ) {
    space.assign(x, state);
    values[state] = sign * terminalReward(program, x, program.definition.objective!.reward);
  }
  if (keep.values(horizon)) frames.set(horizon, { values: sharedCopy(values) });

  await engine.setTime(horizon - 1, watch);
  let scale = scaleOf(engine.best(values, out));
  let below = 0;
  let above = 0;
  let largest = 0;
  for (let time = horizon - 1; ; time--) {
    const ending =
      time === 0 || (await watch.stopped({ task: "Solving", done: 1 - time / horizon }));
    const choosing = ending || keep.codes(time);
    const tie = choosing ? Math.min(CLOSENESS, tolerance / (32 * horizon)) * scale : 0;
    const change = engine.best(values, out, choosing ? choices : undefined, tie);
    scale = scaleOf(change);
    largest = Math.max(largest, -change.least, change.most, scale / 3);
    below += rounding * scale;
    above += rounding * scale + 2 * tie;
    const codes = choosing ? engine.codesOf(choices, values, tie) : undefined;
    if (time === 0) {
      // Nothing overwrites the last two vectors, so they need no copies.
      frames.set(0, { values: out, codes }).set(1, { ...frames.get(1), values });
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
    });
    if (!keep.values(time) && !keep.codes(time)) frames.delete(time);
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
      const spread = toGo(time) * ((change.high - change.low) / 2 + rounding * scale + 2 * tie);
      return {
        frames,
        below: below + spread,
        above: above + spread,
        tie,
        converged: false,
        sweeps: horizon - time,
      };
    }
    [values, out] = [out, values];
    await engine.setTime(time - 1, watch);
  }
}
