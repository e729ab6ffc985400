import { MdpBuilder } from "../engines/mdp-builder.js";
import type { Point } from "../mdp/definition.js";
import { refuseTimelessLoops } from "../engines/loops.js";
import type { Pomdp } from "./pomdp.js";

/** Throws if, in some tracked case, a policy could go round for ever in no time. */
export function requireTimeToPass(pomdp: Pomdp): void {
  const { program, tracking, count } = pomdp;
  const { size } = tracking;
  const builder = new MdpBuilder(count * size);
  const durations: number[] = [];
  for (let at = 0; at < count; at++) {
    const instant = pomdp.get(at).actions.filter(({ duration }) => duration?.includes(0));
    for (let tracked = 0; tracked < size; tracked++) {
      for (const { branches } of instant.filter(({ duration }) => duration![tracked] === 0)) {
        for (const { signal, chance, next } of branches)
          signal.from.forEach((from, k) => {
            if (from === tracked)
              builder.entries.put(next * size + signal.to[k], chance * signal.chance[k]);
          });
        builder.pair(0);
        durations.push(0);
      }
      builder.endState();
    }
  }
  const assign = (x: Point, state: number): void => {
    x.set(pomdp.pointAt(Math.floor(state / size)));
    program.assign(x, program.beliefs.cases.hidden, state % program.beliefs.cases.hiddenCount);
  };
  const duration = Float64Array.from(durations);
  refuseTimelessLoops({ program, assign }, { ...builder.finish(), duration });
}
