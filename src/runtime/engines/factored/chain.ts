// One policy on the factored engine.
import {
  type Backup,
  type Choices,
  type PolicyChain,
  type Stops,
  type TabularPolicy,
  weightOn,
} from "../backup.js";
import { FactoredBackup, fixedPolicy } from "./backup.js";
import { Branches } from "./branches.js";
import type { FactoredEngine } from "./engine.js";

export class FactoredChain implements PolicyChain {
  private readonly branches?: Branches;
  private readonly moves: Backup;

  /** `choices` is an array of the engine's, which this overwrites. */
  constructor(
    private readonly engine: FactoredEngine,
    private readonly policy: TabularPolicy,
    readonly choices: Choices,
  ) {
    const { codes, mixed } = engine.renumbering?.chosen(policy) ?? policy;
    choices.set(codes.subarray(0, choices.length));
    if (mixed?.size)
      this.branches = new Branches(mixed, choices, {
        choices: engine.branchChoices,
        vector: engine.scratch,
      });
    this.moves = this.backup(new Float64Array(0), engine.stops);
  }

  rewards(channel: number): Float64Array {
    const { engine, policy, choices, branches } = this;
    const isInKernels = engine.space.program.plan.blocks.every(
      ({ payoff }) => typeof payoff.channels[channel] === "number",
    );
    const vectors = isInKernels && !branches && engine.vectors(2);
    if (!vectors) return fixedPolicy(engine, policy).rewardsOf(channel);
    const [zeros, out] = vectors;
    const stops = { states: new Int32Array(0), values: new Float64Array(0) };
    engine.varied({ weights: weightOn(channel, 1), stops }).under!(choices).bellman(zeros, out);
    engine.release(vectors);
    return out.slice();
  }

  apply(values: Float64Array, out: Float64Array): void {
    this.moves.applyPolicy(this.choices, values, out);
  }

  applyTransposed(mass: Float64Array, out: Float64Array): void {
    const { engine, branches, choices } = this;
    const { sweeper } = engine;
    out.fill(0);
    engine.sweep.forEach((part) => {
      const { states, block } = part;
      const discount = engine.constantDiscounts[block];
      const first = branches || discount < 1 ? engine.scratch : mass;
      if (first !== mass)
        for (let state = states[0]; state < states[1]; state++)
          first[state] = discount * mass[state];
      branches?.weighFirst(states, first);
      sweeper.push(part, choices, first, out);
      branches?.push(states, mass, discount, (branch) =>
        sweeper.push(part, branch.choices, branch.vector, out),
      );
    });
  }

  backup(rewards: Float64Array, stops: Stops, discount = this.engine.discount): Backup {
    const { engine, policy, choices, branches } = this;
    const fixed = { ...fixedPolicy(engine, policy, rewards), choices, branches };
    return new FactoredBackup(engine, { weights: [1], stops, discount }, undefined, fixed);
  }
}
