// A policy that the model itself writes out.
import { shortNumber } from "../../base/values/domain.js";
import type { Point } from "../mdp/definition.js";
import { Fault, notFinite } from "../mdp/fault.js";
import { allows } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import type { Policy } from "./policy.js";

/** Its actions come from the policy of that name in `source`, which may be a copy with other parameters. */
export function writtenPolicy(base: Program, name: string, source = base): Policy {
  const { slots } = base;
  const number = source.definition.policies.indexOf(name);
  const copied = source.point();
  const inSource = (x: Point): Point => {
    for (let slot = 0; slot <= base.timeSlot; slot++) copied[slot] = x[slot];
    return copied;
  };
  const site = { kind: "policy" as const, policy: name };
  return {
    decide(x, weights) {
      const program = base.writtenAt(weights);
      const actions =
        source === base
          ? program.equations.policies[number](x)
          : source.writtenAt(weights).equations.policies[number](inSource(x));
      x.set(actions, program.states.length);
      const decision = program.decisionAt(x);
      if (!(decision >= 0)) return -1;
      program.decide(x, decision);
      return program.equations.allows(x) === 1 ? decision : -1;
    },
    fault(x, weights) {
      const program = base.writtenAt(weights);
      this.decide(x, weights);
      const stray = program.strayAction(x);
      if (stray === undefined) {
        allows(program, x);
        return new Fault(
          program,
          site,
          x,
          "forbidden-decision",
          `The policy \`${name}\` takes a decision that a \`require\` forbids.`,
        );
      }
      const { name: action, domain } = slots[stray];
      const [code, word] = notFinite(x[stray]);
      if (!Number.isFinite(x[stray]))
        return new Fault(
          program,
          site,
          x,
          code,
          `In the policy \`${name}\`, \`${action}\` is ${word}.`,
        );
      const value = domain.kind === "label" ? "a label" : shortNumber(x[stray]);
      const position = program
        .stageAt(x)
        .actions.filter((slot) => slots[slot].grid)
        .indexOf(stray);
      const ends = program.endsAt(x).subarray(2 * position, 2 * position + 2);
      const allowed =
        position < 0
          ? `in ${domain.describe()}`
          : `within ${Array.from(ends, shortNumber).join("..")}`;
      return new Fault(
        program,
        site,
        x,
        "outside-set",
        `The policy \`${name}\` sets \`${action}\` to ${value}, which is not ${allowed}.`,
      );
    },
  };
}
