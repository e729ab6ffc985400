import { MdpBuilder } from "../engines/mdp-builder.js";
import type { Point } from "../mdp/definition.js";
import { refuseTimelessLoops } from "../engines/loops.js";
import { rowsOf } from "./informed-bound.js";
import type { Pomdp } from "./pomdp.js";

/** Throws if, in some tracked case, a policy could go round for ever in no time, or with nothing to average over. */
export function requireTimeToPass(pomdp: Pomdp): void {
  const { program, tracking, count } = pomdp;
  const { size } = tracking;
  if (!program.plan.semiMarkov && program.definition.objective!.per === undefined) return;
  const builder = new MdpBuilder(count * size);
  const [durations, divisors]: number[][] = [[], []];
  for (let at = 0; at < count; at++) {
    const instant = pomdp
      .get(at)
      .actions.filter(({ duration, divisor }) => duration?.includes(0) || divisor?.includes(0));
    const rows = instant.map(({ seen }) =>
      rowsOf(seen, size, (branch) => seen.next[branch] * size),
    );
    for (let tracked = 0; tracked < size; tracked++) {
      for (const [action, { duration, divisor }] of instant.entries()) {
        if (duration?.[tracked] !== 0 && divisor?.[tracked] !== 0) continue;
        const row = rows[action][tracked];
        for (let k = 0; k < row.length; k += 2) builder.entries.put(row[k], row[k + 1]);
        builder.pair(0);
        durations.push(duration?.[tracked] ?? 1);
        divisors.push(divisor?.[tracked] ?? 1);
      }
      builder.endState();
    }
  }
  const assign = (x: Point, state: number): void => {
    x.set(pomdp.pointAt(Math.floor(state / size)));
    program.assign(x, program.beliefs.cases.hidden, state % program.beliefs.cases.hiddenCount);
  };
  const [duration, divisor] = [durations, divisors].map((own) => Float64Array.from(own));
  refuseTimelessLoops({ program, assign }, { ...builder.finish(), duration, divisor });
}
