// The kernels number decisions by their own dimensions, in which a joint action is one. This turns
// those numbers into the users' and back.
import { codeOf, decisionIn, isTiedIn, STOPPED } from "../../../base/values/decision-code.js";
import { MOST_NUMBERS } from "../../mdp/decision-numbers.js";
import { refuseDecisions } from "../../mdp/decisions.js";
import { Odometer } from "../../mdp/odometer.js";
import type { StateSpace } from "../../mdp/state-space.js";
import type { Choices, Codes, TabularPolicy } from "../backup.js";

type Renumber = (block: number, number: number) => number;

export class Renumbering {
  /** By block: each choice's decision, and each decision's choice. */
  private readonly decisions: number[][];
  private readonly choices: Map<number, number>[];

  constructor(private readonly space: StateSpace) {
    const { program } = space;
    this.decisions = program.stages.map(({ actions }, block) => {
      const x = program.point();
      if (program.definition.stages) x[0] = block;
      const odometer = new Odometer(program, actions, x, program.jointSettings);
      const decisions: number[] = [];
      do decisions.push(program.decisionAt(x));
      while (odometer.advance());
      return decisions.every((decision) => decision < MOST_NUMBERS) ? decisions : refuseDecisions();
    });
    this.choices = this.decisions.map((own) => new Map(own.map((decision, k) => [decision, k])));
  }

  private renumbered(codes: Int32Array, renumber: Renumber): Int32Array {
    const result = new Int32Array(this.space.size).fill(STOPPED);
    this.space.blocks.forEach(({ states: [first, end] }, block) => {
      for (let state = first; state < end; state++) {
        const code = codes[state];
        if (code >= 0) result[state] = codeOf(renumber(block, decisionIn(code)), isTiedIn(code));
      }
    });
    return result;
  }

  codesOf(choices: Choices): Codes {
    return this.renumbered(choices, (block, choice) => this.decisions[block][choice]);
  }

  /** The policy in the kernels' numbers. Its decisions must be allowed. */
  chosen({ codes, mixed }: TabularPolicy): TabularPolicy {
    const choiceOf: Renumber = (block, decision) => this.choices[block].get(decision)!;
    const blockOf = (state: number): number =>
      this.space.blocks.findIndex(({ states: [, end] }) => state < end);
    return {
      codes: this.renumbered(codes, choiceOf),
      mixed:
        mixed &&
        new Map(
          Array.from(mixed, ([state, chances]) => [
            state,
            chances.map(([decision, chance]) => [choiceOf(blockOf(state), decision), chance]),
          ]),
        ),
    };
  }
}
