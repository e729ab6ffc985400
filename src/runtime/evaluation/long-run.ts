// A policy followed for ever: each reward's value, and where the process spends its time.
import { dot } from "../../base/math/vector.js";
import type { Watch } from "../context/watch.js";
import { codeOf, STOPPED } from "../../base/values/decision-code.js";
import type { Backup, Engine, PolicyChain, TabularPolicy } from "../engines/backup.js";
import { meansUnder } from "../engines/policy-means.js";
import type { Formula } from "../mdp/definition.js";
import { stopAt, terminalReward } from "../mdp/formulas.js";
import type { Chances } from "../solving/lottery.js";
import type { Policy } from "../policies/policy.js";
import { solveDerived } from "../solvers/derived.js";
import { solveInfiniteHorizon } from "../solvers/infinite-horizon.js";
import { Recurrence } from "../solvers/recurrence.js";
import { EndlessLoop, type Task } from "../solvers/solved.js";
import {
  type Beginning,
  chancesAt,
  decisionAt,
  measuresOf,
  undecided,
  valueFrom,
} from "../solving/beginning.js";
import { type QuasiStationary, quasiStationary } from "./quasi-stationary.js";
import { iteratedShares } from "./shares.js";

async function reachedFrom(
  engine: Engine,
  chain: PolicyChain,
  start: Float64Array,
  watch: Watch,
): Promise<Uint8Array> {
  const reached = Uint8Array.from(start, (mass) => Number(mass > 0));
  const { sparse, choices } = chain;
  if (sparse) {
    const { rows, row } = sparse;
    const queue = Array.from(reached.keys()).filter((state) => reached[state]);
    for (const state of queue) {
      if (choices[state] === STOPPED) continue;
      for (const next of rows.next.subarray(
        rows.start[row[choices[state]]],
        rows.start[row[choices[state]] + 1],
      )) {
        if (!reached[next]) reached[next] = Math.sign(queue.push(next));
      }
    }
    return reached;
  }
  const [marks, after] = engine.vectors(2)!;
  for (let grew = true; grew; await watch.proceed("Finding the states that are reached")) {
    marks.set(reached);
    chain.applyTransposed(marks, after);
    grew = after.some((mass, state) => mass > 0 && !reached[state]);
    after.forEach((mass, state) => (reached[state] ||= Number(mass > 0)));
  }
  engine.release([marks, after]);
  return reached;
}

export class LongRun {
  private readonly chain: PolicyChain;

  private constructor(
    private readonly engine: Engine,
    private readonly policy: TabularPolicy,
    readonly beginning: Beginning,
  ) {
    this.chain = engine.chain(policy);
  }

  /** A state that the start cannot lead to needs no decision, and its loops do not count. */
  static async of(
    engine: Engine,
    decider: Policy,
    beginning: Beginning,
    watch: Watch,
  ): Promise<LongRun> {
    const { space, size } = engine;
    const { program } = space;
    const x = program.point();
    const codes = new Int32Array(size).fill(STOPPED);
    const lacking: number[] = [];
    const mixed = new Map<number, Chances>();
    for (let state = 0; state < space.size; state++) {
      space.assign(x, state);
      if (stopAt(program, x) < 0) {
        codes[state] = codeOf(decisionAt(engine, decider, x));
        if (codes[state] === STOPPED) lacking.push(state);
      }
      const chances = codes[state] !== STOPPED && chancesAt(decider, x);
      if (chances) mixed.set(state, chances);
      if (state % 2 ** 16 === 0) await watch.proceed("Applying the policy", state / size);
    }
    const run = new LongRun(engine, { codes, mixed }, beginning);
    if (lacking.length === 0 && program.criterion !== "total") return run;
    const reached = await reachedFrom(engine, run.chain, run.start(), watch);
    const met = lacking.find((state) => reached[state]);
    if (met !== undefined) {
      space.assign(x, met);
      throw undecided(engine, decider, x);
    }
    reached.forEach((isReached, state) => isReached || (codes[state] = STOPPED));
    return new LongRun(engine, { codes, mixed }, beginning);
  }

  private start(): Float64Array {
    const start = this.beginning.mass.slice();
    this.beginning.later.forEach((share, state) => (start[state] += share));
    return start;
  }

  /** One measure's value from the start, or the loop that leaves it without one. */
  async valueOf(
    measure: number,
    task: Omit<Task, "backup">,
    hasFallback: boolean,
  ): Promise<{ mean: number; lower: number; upper: number; converged: boolean } | EndlessLoop> {
    const { engine, policy, chain, beginning } = this;
    const { space } = engine;
    const { program } = space;
    const x = program.point();
    const { reward, mean: stepMean, scale } = measuresOf(program)[measure];
    const rewards = meansUnder(space, policy, 0, stepMean);
    const states = Int32Array.from(policy.codes.keys()).filter((k) => policy.codes[k] === STOPPED);
    const ends = Float64Array.from(states, (state) => {
      if (state >= space.size) return 0;
      space.assign(x, state);
      return stopAt(program, x) < 0 ? 0 : terminalReward(program, x, reward) * (scale?.(x) ?? 1);
    });
    const backupAt = async (): Promise<Backup> => chain.backup(rewards, { states, values: ends });
    const meanOf = (values: Float64Array, gains?: number | Float64Array): number =>
      valueFrom(beginning, beginning.rewards[measure], program.stepDiscount, { values, gains });
    const asked = (byState: Float64Array): number[] => [
      meanOf(byState, program.criterion === "average" ? byState : undefined),
    ];
    return engine.scoped(async () => {
      try {
        const solved = await solveDerived(engine, { backupAt }, { ...task, asked }, hasFallback);
        const { values, gains, below, above, enclosure, converged } = solved;
        const mean = meanOf(values, gains);
        return enclosure
          ? { mean, lower: meanOf(enclosure.lower), upper: meanOf(enclosure.upper), converged }
          : { mean, lower: mean - below, upper: mean + above, converged };
      } catch (thrown) {
        if (thrown instanceof EndlessLoop) return thrown;
        throw thrown;
      }
    });
  }

  /** The mean time until a stop, which may be infinite. Undefined if it cannot soon be proved. */
  async timeToStop(task: Omit<Task, "backup">): Promise<number | undefined> {
    const { engine, policy, chain, beginning } = this;
    const { space } = engine;
    const durations = meansUnder(space, policy, 0, space.program.equations.duration);
    const states = Int32Array.from(policy.codes.keys()).filter((k) => policy.codes[k] === STOPPED);
    const stops = { states, values: new Float64Array(states.length) };
    const meanOf = (values: Float64Array): number =>
      valueFrom(beginning, beginning.duration, 1, { values });
    return engine.scoped(async () => {
      const backup = chain.backup(durations, stops, 1);
      const asked = (values: Float64Array): number[] => [meanOf(values)];
      try {
        const solved = await solveInfiniteHorizon({ ...task, backup, asked }, "total", true);
        return solved.converged ? meanOf(solved.values) : undefined;
      } catch (thrown) {
        if (thrown instanceof EndlessLoop) return Infinity;
        throw thrown;
      }
    });
  }

  quasiStationary(watch: Watch): Promise<QuasiStationary | undefined> {
    return this.engine.scoped(() => quasiStationary(this.engine, this.chain, this.start(), watch));
  }

  /** From shares of steps to shares of time, and each reward for a unit of it. */
  overTime(shares: Float64Array): { ofTime: Float64Array; perTime: number[] } {
    const { space } = this.engine;
    const { rewards, undiscounted = rewards, duration } = space.program.equations;
    const codes = this.policy.codes.map((code, state) => (shares[state] > 0 ? code : STOPPED));
    const meansOf = (formula: Formula): Float64Array =>
      meansUnder(space, { ...this.policy, codes }, 0, formula);
    const durations = meansOf(duration);
    const time = dot(shares, durations);
    const steps = shares.reduce((sum, share, k) => (codes[k] === STOPPED ? sum : sum + share), 0);
    const scale = time > 0 ? steps / time : 1;
    return {
      ofTime: shares.map((share, k) =>
        codes[k] === STOPPED ? share : share * durations[k] * scale,
      ),
      perTime: undiscounted.map((formula) => dot(shares, meansOf(formula)) / time),
    };
  }

  /** The share of the long run's steps spent in each state; undefined if it is not certain. */
  async shares(watch: Watch): Promise<Float64Array | undefined> {
    const { engine, chain } = this;
    const { sparse, choices } = chain;
    if (sparse) return (await Recurrence.of(sparse, choices, watch)).longRun(this.start(), choices);
    const start = this.start();
    const reached = await reachedFrom(engine, chain, start, watch);
    return iteratedShares(engine, chain, start, reached, watch);
  }
}
