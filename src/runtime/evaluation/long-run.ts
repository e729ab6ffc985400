// A policy followed for ever: each reward's value, and where the process spends its time.
import { dot } from "../../base/math/vector.js";
import type { ProgressMonitor } from "../context/progress.js";
import { STOPPED } from "../../base/values/decision-code.js";
import type { Backup, Engine, PolicyChain, TabularPolicy } from "../engines/backup.js";
import { meansUnder } from "../engines/policy-means.js";
import type { Formula } from "../mdp/definition.js";
import { stopAt, terminalReward } from "../mdp/formulas.js";
import { solveDerived } from "../solvers/derived.js";
import { solveInfiniteHorizon } from "../solvers/infinite-horizon.js";
import { Recurrence } from "../solvers/recurrence.js";
import { EndlessLoop, type Task } from "../solvers/solved.js";
import { type Beginning, measuresOf, startOf, undecided, valueFrom } from "../solving/beginning.js";
import { collected } from "./flow.js";
import { type QuasiStationary, quasiStationary } from "./quasi-stationary.js";
import { iteratedShares } from "./shares.js";
import type { Tabulation } from "./tabulation.js";

/** Says whether any mark is new. */
function markWhereAboveZero(marks: Uint8Array, mass: Float64Array): boolean {
  let grew = false;
  for (let state = 0; state < marks.length; state++)
    if (mass[state] > 0 && !marks[state]) [marks[state], grew] = [1, true];
  return grew;
}

function stoppedIn({ codes }: TabularPolicy): Int32Array {
  const states: number[] = [];
  for (let state = -1; (state = codes.indexOf(STOPPED, state + 1)) >= 0;) states.push(state);
  return Int32Array.from(states);
}

async function reachedFrom(
  engine: Engine,
  chain: PolicyChain,
  start: Float64Array,
  monitor: ProgressMonitor,
): Promise<Uint8Array> {
  const reached = new Uint8Array(start.length);
  markWhereAboveZero(reached, start);
  const { sparse, choices } = chain;
  if (sparse) {
    const { rows, row } = sparse;
    const queue = new Int32Array(reached.length);
    let count = 0;
    for (let state = 0; state < reached.length; state++) if (reached[state]) queue[count++] = state;
    for (let done = 0; done < count; done++) {
      const pair = choices[queue[done]];
      if (pair === STOPPED) continue;
      for (let k = rows.start[row[pair]]; k < rows.start[row[pair] + 1]; k++) {
        if (!reached[rows.next[k]]) queue[count++] = rows.next[k];
        reached[rows.next[k]] = 1;
      }
    }
    return reached;
  }
  const [marks, after] = engine.vectors(2)!;
  for (let grew = true; grew; await monitor.proceed("Finding the states that are reached")) {
    marks.set(reached);
    chain.applyTransposed(marks, after);
    grew = markWhereAboveZero(reached, after);
  }
  engine.release([marks, after]);
  return reached;
}

export class LongRun {
  private readonly engine: Engine;
  private readonly chain: PolicyChain;

  private constructor(
    private readonly tabulation: Tabulation,
    private readonly policy: TabularPolicy,
    readonly beginning: Beginning,
  ) {
    this.engine = tabulation.engine;
    this.chain = this.engine.chain(policy);
  }

  /** A state that the start cannot lead to needs no decision, and its loops do not count. */
  static async of(
    tabulation: Tabulation,
    beginning: Beginning,
    monitor: ProgressMonitor,
  ): Promise<LongRun> {
    const { engine, decider, codes, mixed, x } = tabulation;
    const { space, size } = engine;
    const { program } = space;
    const lacking: number[] = [];
    tabulation.setTime(0);
    for (let state = 0; state < space.size; state++) {
      if (codes[state] === STOPPED && tabulation.enter(state) < 0 && !tabulation.decide(state))
        lacking.push(state);
      if (state % 2 ** 16 === 0) await monitor.proceed("Applying the policy", state / size);
    }
    const run = new LongRun(tabulation, tabulation, beginning);
    if (lacking.length === 0 && program.criterion !== "total") return run;
    const reached = await reachedFrom(engine, run.chain, startOf(beginning), monitor);
    const met = lacking.find((state) => reached[state]);
    if (met !== undefined) {
      space.assign(x, met);
      throw undecided(engine, decider, x);
    }
    const kept = codes.map((code, state) => (reached[state] ? code : STOPPED));
    return new LongRun(tabulation, { codes: kept, mixed }, beginning);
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
    const { reward, scale } = measuresOf(program)[measure];
    const states = stoppedIn(policy);
    const rewards = this.tabulation.meansOf(measure, chain).slice();
    for (const state of states) rewards[state] = 0;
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
    // A total's solver must begin from nothing, and explicit rows are solved directly.
    const isOwn = measure === program.definition.objective?.reward && program.criterion !== "total";
    const stored = isOwn && !chain.sparse && this.tabulation.stored?.values;
    const guess = (values: Float64Array): void => {
      for (let state = 0; stored && state < space.size; state++)
        values[state] = program.sign * stored[state];
    };
    return engine.scoped(async () => {
      try {
        const solved = await solveDerived(
          engine,
          { backupAt },
          { ...task, asked, ...(stored && { guess }) },
          hasFallback,
        );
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
    const states = stoppedIn(policy);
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

  quasiStationary(monitor: ProgressMonitor): Promise<QuasiStationary | undefined> {
    return this.engine.scoped(() =>
      quasiStationary(this.engine, this.chain, startOf(this.beginning), monitor),
    );
  }

  /** From shares of steps to shares of time, and each reward for a unit of it. */
  overTime(shares: Float64Array): { ofTime: Float64Array; perTime: number[] } {
    const { tabulation, chain, policy } = this;
    const { space } = this.engine;
    const { equations, plan, definition } = space.program;
    const { rewards, undiscounted, duration } = equations;
    const codes = policy.codes.slice();
    let steps = 0;
    for (let state = 0; state < codes.length; state++) {
      if (!(shares[state] > 0)) codes[state] = STOPPED;
      if (codes[state] !== STOPPED) steps += shares[state];
    }
    const meansOf = (formula: Formula): Float64Array =>
      meansUnder(space, { mixed: policy.mixed, codes }, 0, formula);
    const totals = rewards.map((_, k) =>
      collected(
        chain,
        shares,
        undiscounted ? meansOf(undiscounted[k]) : tabulation.meansOf(k, chain, shares),
      ),
    );
    const durations = (plan.semiMarkov || definition.clock !== undefined) && meansOf(duration);
    const time = durations ? dot(shares, durations) : steps;
    const scale = time > 0 ? steps / time : 1;
    return {
      ofTime: durations
        ? shares.map((share, k) => (codes[k] === STOPPED ? share : share * durations[k] * scale))
        : shares,
      perTime: totals.map((total) => total / time),
    };
  }

  /**
   * The share of the long run's steps spent in each state; undefined if it is not certain. `later` is
   * the distribution after some steps, which has the same limit and is nearer to it.
   */
  async shares(monitor: ProgressMonitor, later?: Float64Array): Promise<Float64Array | undefined> {
    const { engine, chain } = this;
    const { sparse, choices } = chain;
    if (sparse) {
      const recurrence = await Recurrence.of(sparse, choices, monitor);
      const shares = await recurrence.longRun(startOf(this.beginning), choices);
      return recurrence.isSure ? shares : undefined;
    }
    const start = later ?? startOf(this.beginning);
    return iteratedShares(
      engine,
      chain,
      start,
      (mass) => reachedFrom(engine, chain, mass, monitor),
      monitor,
    );
  }
}
