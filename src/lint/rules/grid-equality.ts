import { near } from "../../base/math/scalar.js";
import { clausesOf } from "../../compiler/model/model.js";
import { reachable } from "../../compiler/model/node.js";
import { shortNumber } from "../../base/values/domain.js";
import type { Lint, Subject } from "../subject.js";

export function* gridEquality({ model, sampler }: Subject): Iterable<Lint> {
  const { states, steps } = model;
  if (!states.some(({ grid }) => grid)) return;
  const seen = new Set();
  for (const clause of steps.flatMap(clausesOf)) {
    if (!clause) continue;
    for (const node of reachable([clause.node], (one) => seen.has(one))) {
      if (seen.has(node)) continue;
      seen.add(node);
      if (node.op !== "equal") continue;
      const slot = states.findIndex(
        (state) => state.grid && node.args.some((arg) => arg.variable === state),
      );
      const value = node.args.find((arg) => arg.value !== undefined)?.value as number;
      // Values are held at the ends, so those are met exactly.
      if (slot < 0 || !(value > states[slot].domain.low && value < states[slot].domain.high))
        continue;
      const { name, domain } = states[slot];
      const reached = sampler.scattered.map(({ after }) => after[slot]);
      const between = reached.filter((x) => !domain.contains(x));
      if (2 * between.length <= reached.length || reached.some((x) => near(x, value))) continue;
      yield {
        code: "grid-equality",
        message: `This tests whether \`${name}\` is exactly ${shortNumber(value)}, but a grid state is continuous, and no sampled step led there. ${domain.contains(value) ? "Solving meets that grid point and simulation does not, so they will disagree." : "It is not a grid point either."} Test a range, with \`<=\` or \`>=\`.`,
        span: clause.span,
      };
    }
  }
}
