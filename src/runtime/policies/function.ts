// A policy that is a function in the user's program.
import type { Witness } from "../../base/diagnostics/diagnostic.js";
import { type Marginals, marginalsOf } from "../beliefs/marginals.js";
import { Fault } from "../mdp/fault.js";
import { allows } from "../mdp/formulas.js";
import { Naming, type Seen } from "../mdp/naming.js";
import type { Program } from "../mdp/program.js";
import type { PolicyData } from "./policies.js";
import type { Policy } from "./policy.js";

/** It must give the same decision whenever it is asked the same, or `evaluate` means nothing. */
export type PolicyFunction<State = Witness, Action = Witness> = (
  state: Seen<State>,
  beliefs: Marginals,
) => Action;

export function functionPolicy(decide: PolicyFunction): PolicyData {
  // An arrow function takes the name of the option that it was written in.
  const name = ["", "policy"].includes(decide.name) ? "function" : decide.name;
  return { name, kind: "function", decide };
}

export function calledPolicy(program: Program, name: string, decide: PolicyFunction): Policy {
  const naming = new Naming(program);
  const whose = `What the policy \`${name}\` returns`;
  return {
    decide(x, weights) {
      const beliefs = program.plan.beliefs ? marginalsOf(program, weights ?? program.weights) : {};
      // A stage without actions has nothing to ask.
      if (program.stageAt(x).actions.length > 0)
        naming.decide(x, decide(naming.stateAt(x), beliefs), whose);
      return allows(program.writtenAt(weights), x) ? program.decisionAt(x) : -1;
    },
    fault(x, weights) {
      this.decide(x, weights);
      return new Fault(
        program.writtenAt(weights),
        { kind: "require" },
        x,
        "forbidden-decision",
        `The policy \`${name}\` takes a decision that a \`require\` forbids.`,
      );
    },
  };
}
