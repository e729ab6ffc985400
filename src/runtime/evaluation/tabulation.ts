// A policy's decision and rewards in each state. They are worked out when a state is first met, and then kept.
import { codeOf, decisionIn, STOPPED } from "../../base/values/decision-code.js";
import type { Codes, Engine, PolicyChain, TabularPolicy } from "../engines/backup.js";
import { meanUnder } from "../engines/policy-means.js";
import { CHANNEL, type Point } from "../mdp/definition.js";
import { stopAt } from "../mdp/formulas.js";
import type { Policy } from "../policies/policy.js";
import type { Frame } from "../solvers/horizon.js";
import { chancesAt, decisionAt, measuresOf } from "../solving/beginning.js";
import type { Chances } from "../solving/randomised-policy.js";

export class Tabulation implements TabularPolicy {
  /** `STOPPED` also where nothing has been decided yet. */
  readonly codes: Codes;
  readonly mixed = new Map<number, Chances>();
  readonly x: Point;
  /** What solving stored, if this is the optimal policy on the very same states. */
  stored?: Frame;
  private time = NaN;
  private readonly measures: ReturnType<typeof measuresOf>;
  /** By measure and state; NaN where not yet known. */
  private readonly means: (Float64Array | undefined)[] = [];

  constructor(
    readonly engine: Engine,
    readonly decider: Policy,
  ) {
    const { program } = engine.space;
    this.codes = new Int32Array(engine.size);
    this.x = program.point();
    this.measures = measuresOf(program);
  }

  /** Forgets what was found for another time. */
  setTime(time: number): void {
    if (time === this.time) return;
    const { codes, engine } = this;
    this.x[engine.space.program.timeSlot] = this.time = time;
    this.stored = this.decider.storedOn?.(engine.space, time);
    codes.fill(STOPPED);
    const stored = this.stored?.codes;
    for (let state = 0; stored && state < engine.space.size; state++)
      codes[state] = codeOf(decisionIn(stored[state]));
    this.mixed.clear();
    for (const means of this.means) means?.fill(NaN);
  }

  /** Leaves `x` at the state, and gives the number of its `stop when`, or -1. */
  enter(state: number): number {
    const { space } = this.engine;
    space.assign(this.x, state);
    return stopAt(space.program, this.x);
  }

  /** For the state last entered. False if the policy has no allowed decision there. */
  decide(state: number): boolean {
    const { engine, decider, x } = this;
    const decision = decisionAt(engine, decider, x);
    if (decision < 0) return false;
    this.codes[state] = codeOf(decision);
    const chances = chancesAt(decider, x);
    if (chances) this.mixed.set(state, chances);
    return true;
  }

  /** A measure's mean by state, which is right wherever `chain` decides and `isWanted` is above 0. */
  meansOf(measure: number, chain: PolicyChain, isWanted?: Float64Array): Float64Array {
    const { engine, x } = this;
    const { choices } = chain;
    const means = (this.means[measure] ??= this.firstMeans(measure, chain));
    const { mean } = this.measures[measure];
    for (let state = 0; state < engine.space.size; state++) {
      if (!Number.isNaN(means[state]) || choices[state] === STOPPED) continue;
      if (!isWanted || isWanted[state] > 0)
        means[state] = meanUnder(engine.space, this, x, state, mean);
    }
    return means;
  }

  /** The kernels give the objective's reward in all states sooner than the formulas would in a few. */
  private firstMeans(measure: number, chain: PolicyChain): Float64Array {
    const { size, space } = this.engine;
    const { definition, sign, plan } = space.program;
    if (measure !== definition.objective?.reward || chain.sparse || !this.stored || plan.timed)
      return new Float64Array(size).fill(NaN);
    const means = chain.rewards(CHANNEL.objective);
    const { choices } = chain;
    for (let state = 0; state < size; state++)
      means[state] = choices[state] === STOPPED ? NaN : sign * means[state] + 0;
    return means;
  }
}
