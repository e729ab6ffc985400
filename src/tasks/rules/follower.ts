// Follows rules on the discretised model, to find what they lose in every state.
import { CHANNEL, type Point } from "../../runtime/mdp/definition.js";
import { codeOf, STOPPED } from "../../base/values/decision-code.js";
import type { Backup, Engine, PolicyChain } from "../../runtime/engines/backup.js";
import { type Beginning, beginningOf, valueFrom } from "../../runtime/solving/beginning.js";
import { deadEnd } from "../../runtime/mdp/formulas.js";
import type { Situation } from "../../runtime/mdp/situation.js";
import { solveDerived } from "../../runtime/solvers/derived.js";
import { EndlessLoop } from "../../runtime/solvers/solved.js";
import type { ProgressMonitor } from "../../runtime/context/progress.js";
import { Streams } from "../../runtime/context/random.js";
import { RATES, USUAL } from "../../runtime/cost/rates.js";
import { type Lists, phaseAt } from "./list.js";
import type { Problem } from "./problem.js";

/** Rules should make sense everywhere, so this share of their score comes from beginning anywhere. */
export const ANYWHERE = 0.02;
const MOST_STRAYS = 50;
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

export class Follower implements Judge {
  strays: Situation[] = [];
  private loaded?: { lists: Lists; phase: string; chain: PolicyChain; backup?: Backup };

  constructor(
    readonly problem: Problem,
    readonly engine: Engine,
    private readonly tolerance: number,
    private readonly monitor: ProgressMonitor,
  ) {}

  /** The multiply-adds of one step under a policy. */
  get stepWork(): number {
    return this.engine.size + this.engine.sweepCost * this.engine.productShare;
  }

  /** In nanoseconds, for one multiply-add. */
  get rate(): number {
    const { kind } = this.engine;
    return RATES.solver[kind] * (kind === "sparse" ? RATES.sweptEntry : RATES.multiplyAdd);
  }

  /** In nanoseconds, what `qValues` takes for one decision in each state at every time. */
  get sweepWork(): number {
    const { engine, problem } = this;
    const { criterion, horizon, plan } = engine.space.program;
    const isPlain = !engine.isSemiMarkov && typeof problem.solution.data.gains !== "object";
    if (engine.kind !== "factored" || !isPlain || plan.timed) return Infinity;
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
  async load(lists: Lists | undefined, time: number): Promise<PolicyChain> {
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
    if (engine.kind === "factored" && !engine.isSemiMarkov) return engine.under!(chain.choices);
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

  decide(lists: Lists | undefined, x: Point): number {
    const { problem } = this;
    return lists ? problem.decide(lists, problem.situationOf(x)) : problem.solution.decide(x);
  }

  beginning(lists: Lists | undefined): Beginning {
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
}
