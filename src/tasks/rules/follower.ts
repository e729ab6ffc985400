// Follows rules on the discretised model: what they lose in every state, and where they lead.
import { addScaled } from "../../base/math/vector.js";
import { CHANNEL, type Point } from "../../runtime/mdp/definition.js";
import { codeOf, STOPPED } from "../../base/values/decision-code.js";
import type { Backup, Engine, PolicyChain } from "../../runtime/engines/backup.js";
import {
  type Beginning,
  beginningOf,
  startOf,
  valueFrom,
} from "../../runtime/solving/beginning.js";
import { deadEnd } from "../../runtime/mdp/formulas.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { solveDerived } from "../../runtime/solvers/derived.js";
import { EndlessLoop } from "../../runtime/solvers/solved.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { Streams } from "../../runtime/context/random.js";
import { RATES, USUAL } from "../../runtime/cost/rates.js";
import { type Lists, phaseAt } from "./list.js";
import type { Problem } from "./problem.js";
import { Walks } from "./walks.js";

/** Rules should make sense everywhere, so this share of their score comes from beginning anywhere. */
export const ANYWHERE = 0.02;
const MOST_STRAYS = 50;
/** For following a policy without a horizon: how many steps, and how many multiply-adds in all. */
const STEPS = { least: 20, few: 100, most: 400, work: 2e7 };
/** Strays are first looked for among this many states, spread over all. */
const PROBED = 2e4;

export interface Judged {
  /** From the start, as maximised. */
  value?: number;
  /** Over the states at time 0. */
  meanLoss: number;
  worst: { loss: number; at: Situation };
  /** The widest that a loss may be off. */
  error: number;
  converged: boolean;
}

export interface Judge {
  /** In counted nanoseconds, for judging one set of rules. */
  readonly work: number;
  /** States in which the rules last judged gave no allowed decision. */
  readonly strays: Situation[];
  judge(lists: Lists): Promise<Judged | undefined>;
}

/** The rules give no allowed decision in some states. */
class Astray extends Error {}

/** Gives what is left of the mass. */
function discounted(mass: Float64Array, discount: number): number {
  let left = 0;
  for (let state = 0; state < mass.length; state++) left += mass[state] *= discount;
  return left;
}

export class Follower implements Judge {
  strays: Situation[] = [];
  private loaded?: { lists: Lists; phase: string; chain: PolicyChain; backup?: Backup };
  /** Where only a few steps of the whole distribution could be afforded, these take their place. */
  readonly walks?: Walks;

  constructor(
    private readonly problem: Problem,
    private readonly engine: Engine,
    private readonly tolerance: number,
    private readonly monitor: ProgressMonitor,
  ) {
    const { space } = engine;
    // Without a discount, late steps count as much as early ones.
    if (this.steps < (space.program.criterion === "total" ? STEPS.most : STEPS.few))
      this.walks = Walks.within(space, this.steps * this.rate * this.stepWork);
  }

  /** Those that end the process. */
  get stopStates(): Int32Array {
    return this.engine.stops.states;
  }

  private get stepWork(): number {
    return this.engine.size + this.engine.sweepCost * this.engine.productShare;
  }

  /** For how many the whole distribution can be carried, without a horizon. */
  private get steps(): number {
    return Math.max(STEPS.least, Math.min(STEPS.most, STEPS.work / this.stepWork));
  }

  /** In nanoseconds, for one multiply-add. */
  private get rate(): number {
    const { kind } = this.engine;
    return RATES.solver[kind] * (kind === "sparse" ? RATES.sweptEntry : RATES.multiplyAdd);
  }

  /** In nanoseconds, what `qValues` takes for one decision in each state at every time. */
  get sweepWork(): number {
    const { engine, problem } = this;
    const { criterion, horizon, plan } = engine.space.program;
    const isPlain = !engine.isSemiMarkov && typeof problem.solution.data.gains !== "object";
    if (!engine.under || !isPlain || plan.timed) return Infinity;
    return (criterion === "horizon" ? horizon : 1) * this.rate * (this.stepWork + 20 * engine.size);
  }

  get work(): number {
    const { size, sweepCost, space, kind } = this.engine;
    const { criterion, horizon, plan } = space.program;
    const { rate } = this;
    if (criterion === "horizon")
      return horizon * (50 * size + (plan.timed ? 100 * sweepCost : rate * this.stepWork));
    return RATES.ruledState[kind] * size + rate * USUAL.sweeps * this.stepWork;
  }

  /** The chain of the rules at a time, or else of the optimal policy. Throws `Astray` if there is none. */
  private async load(lists: Lists | undefined, time: number): Promise<PolicyChain> {
    const { engine, problem, monitor } = this;
    const { space } = engine;
    const { program } = space;
    await monitor.proceed("Trying rules");
    await engine.setTime(time, monitor);
    if (!lists) {
      this.loaded = undefined;
      return engine.chain({ codes: problem.solution.frameAt(time)!.codes! });
    }
    const phase = program.plan.timed ? String(time) : phaseAt(lists, time);
    if (this.loaded?.lists === lists && this.loaded.phase === phase) return this.loaded.chain;
    this.loaded = undefined;
    const codes = new Int32Array(engine.size);
    for (const state of engine.stops.states) codes[state] = STOPPED;
    const x = program.point(time);
    const room = problem.program.point();
    const strays: number[] = [];
    const decideAt = (state: number): void => {
      if (codes[state] === STOPPED) return;
      space.assign(x, state);
      const decision = problem.decide(lists, problem.situationOf(x, room));
      codes[state] = codeOf(decision);
      if (decision < 0) strays.push(state);
    };
    const uniform = new Streams(1).stream(0);
    for (let k = 0; k < PROBED && space.size > 10 * PROBED; k++)
      decideAt(Math.floor(uniform() * space.size));
    const end = strays.length > 0 ? 0 : space.size;
    for (let state = 0; state < end; state++) {
      if (state % 2 ** 16 === 0) await monitor.proceed("Trying rules", state / space.size);
      decideAt(state);
    }
    const stride = Math.ceil(strays.length / MOST_STRAYS);
    this.strays = strays
      .filter((_, k) => k % stride === 0)
      .map((state) => problem.situationAt(state, time));
    if (strays.length > 0) throw new Astray();
    this.loaded = { lists, phase, chain: engine.chain({ codes }) };
    return this.loaded.chain;
  }

  private async backupAt(lists: Lists, time: number): Promise<Backup> {
    const chain = await this.load(lists, time);
    const { engine } = this;
    // The kernels add the rewards as they go.
    if (engine.under && !engine.isSemiMarkov) return engine.under(chain.choices);
    return (this.loaded!.backup ??= chain.backup(chain.rewards(CHANNEL.objective), engine.stops));
  }

  /** By state, the Q-value of each of its decisions, up to a constant. Each sweep gives one for every state. */
  qValues(time: number, states: number[], decisions: number[][]): Promise<number[][]> {
    const { engine, problem, monitor } = this;
    return engine.scoped(async () => {
      const [values, out] = engine.vectors(2)!;
      values.set(problem.solution.frameAt(time + 1)!.values!);
      const codes = new Int32Array(engine.size).fill(STOPPED);
      const found = states.map((): number[] => []);
      this.loaded = undefined;
      for (let k = 0; decisions.some(({ length }) => k < length); k++) {
        await monitor.proceed("Weighing decisions");
        states.forEach((state, own) => (codes[state] = codeOf(decisions[own][k] ?? STOPPED)));
        engine.under!(engine.chain({ codes }).choices).bellman(values, out);
        states.forEach((state, own) => k < decisions[own].length && found[own].push(out[state]));
      }
      return found;
    });
  }

  private decide(lists: Lists | undefined, x: Point): number {
    const { problem } = this;
    return lists ? problem.decide(lists, problem.situationOf(x)) : problem.solution.decide(x);
  }

  private beginning(lists: Lists | undefined): Beginning {
    const { problem, engine } = this;
    const { program } = engine.space;
    const decide = (x: Point): number => this.decide(lists, x);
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
    const { problem, engine, tolerance, monitor } = this;
    const { solution } = problem;
    const { program, size } = engine.space;
    const judged: Judged = {
      meanLoss: 0,
      worst: { loss: -Infinity, at: problem.situationAt(0, 0) },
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
        if (loss > judged.worst.loss + judged.error / 100)
          judged.worst = { loss, at: problem.situationAt(state, time) };
      }
    };
    const isFinite = program.criterion === "horizon";
    const optimal = (time: number): Float64Array => solution.frameAt(time)!.values!;
    const evaluate = async (): Promise<Judged | undefined> => {
      const solved = await solveDerived(
        engine,
        {
          backupAt: (time) => this.backupAt(lists, time),
          terminal: (values) => values.set(optimal(program.horizon)),
          see: (time, values) => isFinite && compare(time, (state) => values[state]),
        },
        {
          ...{ tolerance, monitor },
          guess: (values) => values.set(optimal(0)),
          // Where every optimum is finite, the first endless loop settles the matter.
          asked:
            program.criterion === "total" && !optimal(0).every(Number.isFinite)
              ? () => []
              : undefined,
        },
        false,
      );
      const { values, gains, below, above, converged } = solved;
      await monitor.proceed("Trying rules");
      if (!isFinite) {
        for (let state = 0; state < size; state++) {
          if (Number.isFinite(values[state])) continue;
          // Rules may lack a total only where the best policy does, and the start never leads there.
          if (Number.isFinite(solution.storedValue(state, 0))) return undefined;
          values[state] = 0;
        }
        judged.error += below + above;
        compare(0, (state) => (typeof gains === "number" ? gains : (gains ?? values)[state]));
      }
      if (problem.starts.length === 0) return { ...judged, converged };
      const beginning = this.beginning(lists);
      const first = program.sign * beginning.rewards[program.definition.objective!.reward];
      return {
        ...judged,
        converged,
        value: valueFrom(beginning, first, program.stepDiscount, solved),
      };
    };
    return engine.scoped(evaluate).catch((thrown: unknown) => {
      if (thrown instanceof EndlessLoop || thrown instanceof Astray) return undefined;
      throw thrown;
    });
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
    const { engine } = this;
    const { program, size } = engine.space;
    const isFinite = program.criterion === "horizon";
    const steps = isFinite ? program.horizon : this.steps;
    const anywhere = this.problem.starts.length > 0 ? ANYWHERE : 1;
    const beginning = this.beginning(lists);
    if (this.walks) {
      const decide = (x: Point): number => this.decide(lists, x);
      return see(0, this.walks.visits({ decide, start: startOf(beginning), anywhere }));
    }
    const vectors = engine.vectors(2)!;
    const visits = new Float64Array(isFinite ? 0 : size);
    try {
      let [mass, after] = vectors;
      let chain = await this.load(lists, 0);
      for (let state = 0; state < size; state++)
        mass[state] = (1 - anywhere) * beginning.mass[state] + anywhere / size;
      for (
        let step = 0, left = 1;
        step < steps && left > 1e-4;
        step++, [mass, after] = [after, mass]
      ) {
        if (isFinite && step > 0) chain = await this.load(lists, step);
        else await this.monitor.proceed("Following rules");
        if (isFinite) see(step, mass.subarray(0, size));
        // A long run owes little to its first steps.
        const weight = program.criterion === "average" ? (2 * (step + 1)) / steps ** 2 : 1;
        addScaled(visits, weight, mass);
        chain.applyTransposed(mass, after);
        if (step === 0)
          beginning.later.forEach((share, state) => (after[state] += (1 - anywhere) * share));
        left = Number(isFinite) + discounted(after, program.stepDiscount);
      }
      if (!isFinite) see(0, visits);
    } finally {
      engine.release(vectors);
    }
  }
}
