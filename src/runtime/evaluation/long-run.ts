// A policy followed for ever: each reward's value, and where the process spends its time.
import type { Formula } from "../mdp/definition.js";
import { type Choices, type Engine, STOPPED } from "../engines/backup.js";
import { meanReward, stopAt, terminalReward } from "../mdp/formulas.js";
import type { Chances } from "../policies/lottery.js";
import type { Policy } from "../policies/policy.js";
import { endlessCriterion, solveEndless } from "../solvers/endless.js";
import { Recurrence } from "../solvers/recurrence.js";
import { EndlessLoop, type Task } from "../solvers/solved.js";
import type { Watch } from "../context/watch.js";
import { type Beginning, decisionAt, undecided } from "./flow.js";
import { blendRows, chancesAt, meanByChances } from "./randomised.js";
import { iteratedShares } from "./shares.js";

async function reachedFrom(
  engine: Engine,
  choices: Choices,
  start: Float64Array,
  watch: Watch,
): Promise<Uint8Array> {
  const reached = Uint8Array.from(start, (mass) => Number(mass > 0));
  if (engine.sparse) {
    const { rows, row } = engine.sparse;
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
    engine.push(choices, marks, after);
    grew = after.some((mass, state) => mass > 0 && !reached[state]);
    after.forEach((mass, state) => (reached[state] ||= Number(mass > 0)));
  }
  engine.release([marks, after]);
  return reached;
}

export class LongRun {
  private constructor(
    private readonly engine: Engine,
    private readonly choices: Choices,
    private readonly codes: Int32Array,
    readonly beginning: Beginning,
    private readonly mixed: Map<number, Chances>,
    /** Gives the engine its own rows back, after a randomised policy. */
    readonly close: () => void,
  ) {}

  /** A state that the start cannot lead to needs no decision, and its loops do not count. */
  static async of(
    engine: Engine,
    decider: Policy,
    beginning: Beginning,
    choices: Choices,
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
      if (
        stopAt(program, x) < 0 &&
        (codes[state] = Math.max(STOPPED, 2 * decisionAt(engine, decider, x))) < 0
      )
        lacking.push(state);
      const chances = codes[state] !== STOPPED && chancesAt(decider, x);
      if (chances) mixed.set(state, chances);
      if (state % 2 ** 16 === 0) await watch.proceed("Applying the policy", state / size);
    }
    engine.choicesOf(codes, choices);
    const run = new LongRun(engine, choices, codes, beginning, mixed, blendRows(engine, mixed));
    if (lacking.length === 0 && program.criterion !== "total") return run;
    const reached = await reachedFrom(engine, choices, run.start(), watch);
    const met = lacking.find((state) => reached[state]);
    if (met !== undefined) {
      space.assign(x, met);
      throw undecided(engine, decider, x);
    }
    reached.forEach((isReached, state) => isReached || (codes[state] = choices[state] = STOPPED));
    return run;
  }

  private start(): Float64Array {
    const start = this.beginning.mass.slice();
    this.beginning.later.forEach((share, state) => (start[state] += share));
    return start;
  }

  /** One reward's value from the start, or the loop that leaves it without one. */
  async valueOf(
    reward: number,
    task: Omit<Task, "backup">,
    hasFallback: boolean,
  ): Promise<{ mean: number; lower: number; upper: number; converged: boolean } | EndlessLoop> {
    const { engine, codes, beginning } = this;
    const { program, size } = engine.space;
    const x = program.point();
    const rewards = new Float64Array(engine.size);
    const stopped: number[] = [];
    const meanAt: Formula = (point) => meanReward(program, point, reward);
    for (let state = 0; state < engine.size; state++) {
      if (state < size) engine.space.assign(x, state);
      if (codes[state] === STOPPED) {
        stopped.push(state);
        if (state < size && stopAt(program, x) >= 0)
          rewards[state] = terminalReward(program, x, reward);
      } else {
        program.decide(x, codes[state] >> 1);
        rewards[state] = meanByChances(program, x, this.mixed.get(state), meanAt);
      }
    }
    const stops = {
      states: Int32Array.from(stopped),
      values: Float64Array.from(stopped, (state) => rewards[state]),
    };
    const backup = engine.restricted(this.choices, rewards, stops);
    const criterion = endlessCriterion(program);
    const fromStart = (at: (state: number) => number): number => {
      let mean = criterion === "average" ? 0 : beginning.rewards[reward];
      beginning.mass.forEach((mass, state) => (mean += mass > 0 ? mass * at(state) : 0));
      beginning.later.forEach((share, state) => (mean += program.stepDiscount * share * at(state)));
      return mean;
    };
    const meanOf = (byState: number | Float64Array): number =>
      fromStart((state) => (typeof byState === "number" ? byState : byState[state]));
    try {
      const { values, gains, below, above, enclosure, converged } = await solveEndless(
        { ...task, backup, asked: (byState) => [meanOf(byState)] },
        criterion,
        hasFallback,
      );
      const mean = meanOf(gains ?? values);
      return enclosure
        ? { mean, lower: meanOf(enclosure.lower), upper: meanOf(enclosure.upper), converged }
        : { mean, lower: mean - below, upper: mean + above, converged };
    } catch (thrown) {
      if (thrown instanceof EndlessLoop) return thrown;
      throw thrown;
    } finally {
      backup.close();
    }
  }

  /** From shares of steps to shares of time, and each reward for a unit of it. */
  overTime(shares: Float64Array): { ofTime: Float64Array; perTime: number[] } {
    const { space } = this.engine;
    const { program } = space;
    const { rewards, undiscounted = rewards, duration } = program.equations;
    const x = program.point();
    const ofTime = shares.slice();
    const earned = rewards.map(() => 0);
    let [steps, time] = [0, 0];
    for (let state = 0; state < space.size; state++) {
      if (!(shares[state] > 0) || this.codes[state] === STOPPED) continue;
      space.assign(x, state);
      program.decide(x, this.codes[state] >> 1);
      steps += shares[state];
      const chances = this.mixed.get(state);
      time += ofTime[state] *= meanByChances(program, x, chances, duration);
      for (let k = 0; k < earned.length; k++)
        earned[k] += shares[state] * meanByChances(program, x, chances, undiscounted[k]);
    }
    for (let state = 0; state < space.size; state++)
      if (this.codes[state] !== STOPPED && time > 0) ofTime[state] *= steps / time;
    return { ofTime, perTime: earned.map((total) => total / time) };
  }

  /** The share of the long run's steps spent in each state; undefined if it is not certain. */
  async shares(watch: Watch): Promise<Float64Array | undefined> {
    const { engine, choices } = this;
    if (engine.sparse)
      return (await Recurrence.of(engine.sparse, choices, watch)).longRun(this.start(), choices);
    const start = this.start();
    const reached = await reachedFrom(engine, choices, start, watch);
    return iteratedShares(engine, choices, start, reached, watch);
  }
}
