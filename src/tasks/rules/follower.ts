// Follows rules on the discretised model: what they lose in every state, and where they lead.
import type { Point } from "../../runtime/mdp/definition.js";
import {
  applyStops,
  type Choices,
  type Codes,
  type Engine,
  STOPPED,
} from "../../runtime/engines/backup.js";
import { type Beginning, beginningOf } from "../../runtime/evaluation/flow.js";
import { deadEnd, meanReward } from "../../runtime/mdp/formulas.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { endlessCriterion, solveEndless } from "../../runtime/solvers/endless.js";
import { EndlessLoop } from "../../runtime/solvers/solved.js";
import type { Watch } from "../../runtime/context/watch.js";
import { type Lists, phaseAt } from "./list.js";
import type { Problem } from "./problem.js";

/** Rules should make sense everywhere, so this share of their score comes from beginning anywhere. */
export const ANYWHERE = 0.02;
const MOST_STRAYS = 50;
/** For following a policy without a horizon: how many steps, and how many multiply-adds in all. */
const STEPS = { least: 30, most: 400, work: 2e7 };

export interface Judged {
  /** From the start, as maximised. */
  value?: number;
  /** Over the states at time 0. */
  meanLoss: number;
  worst: { loss: number; state: number; time: number };
  /** The widest that a loss may be off. */
  error: number;
  converged: boolean;
}

export class Follower {
  /** States in which the rules last judged gave no allowed decision. */
  strays: Situation[] = [];
  private readonly choices: Choices;
  private readonly codes: Codes;
  private readonly rewards: Float64Array;
  private loaded?: { lists: Lists; phase: string };

  constructor(
    private readonly problem: Problem,
    private readonly engine: Engine,
    private readonly tolerance: number,
    private readonly watch: Watch,
  ) {
    this.choices = engine.choices();
    this.codes = new Int32Array(engine.size);
    this.rewards = new Float64Array(engine.size);
  }

  private get stepWork(): number {
    return this.engine.size + this.engine.sweepCost * this.engine.followShare;
  }

  /** Roughly, in multiply-adds, for judging one set of rules. */
  get work(): number {
    const { size, sweepCost, space } = this.engine;
    const { criterion, horizon, plan } = space.program;
    return criterion === "horizon"
      ? horizon * (50 * size + (plan.timed ? 100 * sweepCost : this.stepWork))
      : 100 * (size + this.stepWork);
  }

  /** Puts the rules' decisions at a time in force, or else the optimal ones. Says whether all are allowed. */
  private async load(lists: Lists | undefined, time: number): Promise<boolean> {
    const { engine, problem, codes, rewards, watch } = this;
    const { space } = engine;
    const { program } = space;
    await watch.proceed("Trying rules");
    await engine.setTime(time, watch);
    if (!lists) {
      engine.choicesOf(problem.solution.frameAt(time)!.codes!, this.choices);
      this.loaded = undefined;
      return true;
    }
    const phase = program.plan.timed ? String(time) : phaseAt(lists, time);
    if (this.loaded?.lists === lists && this.loaded.phase === phase) return true;
    this.loaded = undefined;
    codes.fill(0);
    applyStops(engine.stops, rewards, codes);
    const x = program.point(time);
    const room = problem.program.point();
    const strays: number[] = [];
    for (let state = 0; state < space.size; state++) {
      if (state % 2 ** 16 === 0) await watch.proceed("Trying rules", state / space.size);
      if (codes[state] === STOPPED) continue;
      space.assign(x, state);
      const decision = problem.decide(lists, problem.situationOf(x, room));
      codes[state] = 2 * decision;
      if (decision < 0) {
        strays.push(state);
        continue;
      }
      program.decide(x, decision);
      rewards[state] = program.sign * meanReward(program, x, program.definition.objective!.reward);
    }
    const stride = Math.ceil(strays.length / MOST_STRAYS);
    this.strays = strays
      .filter((_, k) => k % stride === 0)
      .map((state) => problem.situationAt(state, time));
    if (strays.length > 0) return false;
    engine.choicesOf(codes, this.choices);
    this.loaded = { lists, phase };
    return true;
  }

  private beginning(lists: Lists | undefined): Beginning {
    const { problem, engine } = this;
    const { program } = engine.space;
    const decide = (x: Point): number =>
      lists ? problem.decide(lists, problem.situationOf(x)) : problem.solution.decide(x);
    return beginningOf(
      engine,
      { decide, fault: (x) => deadEnd(program, x) },
      (visit) =>
        problem.starts.forEach((start) => visit(problem.pointOf(start), start.probability)),
      program.discount,
    );
  }

  /** Undefined if the rules have `strays`, or go round a loop that leaves them without a total. */
  async judge(lists: Lists): Promise<Judged | undefined> {
    const { problem, engine, rewards, choices, tolerance, watch } = this;
    const { solution } = problem;
    const { program, size } = engine.space;
    const judged: Judged = {
      meanLoss: 0,
      worst: { loss: -Infinity, state: 0, time: 0 },
      error: solution.data.below + solution.data.above,
      converged: true,
    };
    const compare = (time: number, valueAt: (state: number) => number): void => {
      judged.meanLoss = 0;
      for (let state = 0; state < size; state++) {
        const best = solution.storedValue(state, time);
        if (!Number.isFinite(best)) continue;
        const loss = best - valueAt(state);
        judged.meanLoss += loss / size;
        if (loss > judged.worst.loss + judged.error / 100) judged.worst = { loss, state, time };
      }
    };
    const begin = (now: (state: number) => number, next: (state: number) => number): void => {
      if (problem.starts.length === 0) return;
      const { mass, later, rewards: first } = this.beginning(lists);
      let value =
        program.criterion === "average"
          ? 0
          : program.sign * first[program.definition.objective!.reward];
      mass.forEach((share, state) => share > 0 && (value += share * now(state)));
      later.forEach((share, state) => (value += program.stepDiscount * share * next(state)));
      judged.value = value;
    };

    if (program.criterion === "horizon") {
      const vectors = engine.vectors(2)!;
      try {
        let [values, out] = vectors;
        values.set(solution.frameAt(program.horizon)!.values!);
        for (let time = program.horizon - 1; time >= 0; time--, [values, out] = [out, values]) {
          if (!(await this.load(lists, time))) return undefined;
          engine.follow(choices, values, out);
          for (let state = 0; state < engine.size; state++) out[state] += rewards[state];
          const now = out;
          compare(time, (state) => now[state]);
        }
        begin(
          (state) => values[state],
          (state) => out[state],
        );
        return judged;
      } finally {
        engine.release(vectors);
      }
    }

    if (!(await this.load(lists, 0))) return undefined;
    const criterion = endlessCriterion(program);
    const backup = engine.restricted(choices, rewards, engine.stops);
    try {
      const guess = (values: Float64Array): void => values.set(solution.frameAt(0)!.values!);
      const { values, gains, below, above, converged } = await solveEndless(
        { backup, tolerance, watch, guess, asked: criterion === "total" ? () => [] : undefined },
        criterion,
        false,
      );
      // Rules may lack a total only where the best policy does, and the start never leads there.
      const lacksTotal = (state: number): boolean => !Number.isFinite(values[state]);
      if (values.some((_, k) => lacksTotal(k) && Number.isFinite(solution.storedValue(k, 0))))
        return undefined;
      const valueAt = (state: number): number =>
        typeof gains === "number" ? gains : lacksTotal(state) ? 0 : (gains ?? values)[state];
      await watch.proceed("Trying rules");
      judged.error += below + above;
      compare(0, valueAt);
      begin(valueAt, valueAt);
      return { ...judged, converged };
    } catch (thrown) {
      if (thrown instanceof EndlessLoop) return undefined;
      throw thrown;
    } finally {
      backup.close();
    }
  }

  /**
   * Shows `see` the discounted number of visits to each state, under the rules or the optimal policy:
   * for each time, or without a horizon once for all. Then it only covers the first steps, as it
   * merely guides the fit.
   */
  async visits(
    lists: Lists | undefined,
    see: (time: number, visits: Float64Array) => void,
  ): Promise<void> {
    const { engine, choices } = this;
    const { program, size } = engine.space;
    const isFinite = program.criterion === "horizon";
    const steps = isFinite
      ? program.horizon
      : Math.max(STEPS.least, Math.min(STEPS.most, STEPS.work / this.stepWork));
    const beginning = this.beginning(lists);
    const anywhere = this.problem.starts.length > 0 ? ANYWHERE : 1;
    const vectors = engine.vectors(2)!;
    const visits = new Float64Array(isFinite ? 0 : size);
    try {
      let [mass, after] = vectors;
      for (let state = 0; state < size; state++)
        mass[state] = (1 - anywhere) * beginning.mass[state] + anywhere / size;
      for (
        let step = 0, left = 1;
        step < steps && left > 1e-4;
        step++, [mass, after] = [after, mass]
      ) {
        if (isFinite || step === 0) await this.load(lists, isFinite ? step : 0);
        else await this.watch.proceed("Following rules");
        if (isFinite) see(step, mass.subarray(0, size));
        // A long run owes little to its first steps.
        const weight = program.criterion === "average" ? (2 * (step + 1)) / steps ** 2 : 1;
        for (let state = 0; state < visits.length; state++) visits[state] += weight * mass[state];
        engine.push(choices, mass, after);
        if (step === 0)
          beginning.later.forEach((share, state) => (after[state] += (1 - anywhere) * share));
        left = Number(isFinite);
        for (let state = 0; state < size; state++) left += after[state] *= program.stepDiscount;
      }
      if (!isFinite) see(0, visits);
    } finally {
      engine.release(vectors);
    }
  }
}
