// All that column generation asks of a model: the best policy once every measure has a Lagrange
// multiplier, and what a policy collects of each. It sees only the engine's interface.
import { dot } from "../../base/math/vector.js";
import type { ProgressMonitor } from "../context/progress.js";
import {
  type Backup,
  type Engine,
  type PolicyChain,
  type Stops,
  type TabularPolicy,
} from "../engines/backup.js";
import { valueFrom } from "../solving/beginning.js";
import { occupancyOf } from "../solvers/occupancy.js";
import { terminalReward } from "../mdp/formulas.js";
import type { Program } from "../mdp/program.js";
import type { Starts } from "../mdp/start.js";
import type { Chances } from "../solving/randomised-policy.js";
import { solveDerived } from "../solvers/derived.js";
import { addTerminal } from "../solvers/induction.js";
import { CHEAP_SWEEP } from "../solvers/iterate.js";
import type { Checkpoint, Task } from "../solvers/solved.js";
import { type Measure, measuresOf } from "./measures.js";
import { Start } from "./start.js";

/** An exact solve takes its inner problems to this tolerance, since multipliers magnify their errors. */
const FINEST = 1e-10;
/** Otherwise they get these shares of the whole tolerance. */
const SHARES = { relaxation: 0.1, evaluation: 0.02, occupancy: 0.002 };

export interface MarkovPolicy {
  /** One for each time under a horizon, and otherwise one. */
  tables: TabularPolicy[];
  /** For each start between grid points; empty where the process stops there. */
  starts: Chances[];
}

export interface Valued {
  /** By time, up to the horizon itself. Under `average` they are relative. */
  values: Float64Array[];
  gains?: number | Float64Array;
  /** From the start. */
  value: number;
  below: number;
  above: number;
}

/** The solution for some multipliers. Of the values it has only those of time 0. */
export interface Relaxed extends Valued {
  policy: MarkovPolicy;
  sweeps: number;
}

export interface Occupancy {
  /** By time and state. */
  visits: Float64Array[];
  /** By measure. */
  totals: number[];
}

/** The engine's iterations have not settled. Explicit rows do not have this fault. */
export class Unsettled extends Error {}

interface Hints {
  /** The size of the measure that is maximised, as a share of the weighted sum's. */
  goalShare: number;
  /** The solution for multipliers much like these. */
  near?: Relaxed;
  checkpoint?: Checkpoint;
}

export interface LagrangianOptions {
  tolerance: number;
  /** Whether the caller can try explicit rows if this engine falls short. */
  hasFallback: boolean;
  starts?: Starts;
}

export class Lagrangian {
  readonly program: Program;
  readonly measures: Measure[];
  readonly start: Start;
  readonly times: number;
  /** Whether it is solved to rounding error, which leaves the fewest decisions to chance. */
  readonly isExact: boolean;
  /** The tolerance that the inner problems share. */
  private readonly tolerance: number;
  /** By measure, the values of the engine's stops. */
  private readonly ends = new WeakMap<Stops, Float64Array[]>();
  private last?: Float64Array[];

  constructor(
    readonly engine: Engine,
    readonly options: LagrangianOptions,
  ) {
    this.program = engine.space.program;
    this.measures = measuresOf(this.program);
    this.start = new Start(engine, this.measures, options.starts);
    this.times = this.program.criterion === "horizon" ? this.program.horizon : 1;
    this.isExact = engine.kind === "sparse" || engine.sweepCost <= CHEAP_SWEEP;
    this.tolerance = this.isExact ? 0 : options.tolerance;
  }

  /** The weights that take one measure alone. */
  only(measure: number, weight = 1): number[] {
    return this.measures.map((_, k) => (k === measure ? weight : 0));
  }

  /** The engine must be at `time`. */
  private endsAt(time: number): Float64Array[] {
    const { program, engine } = this;
    const { stops, space } = engine;
    const x = program.point(time);
    const endsOf = ({ reward, sign, scale }: Measure): Float64Array =>
      Float64Array.from(stops.states, (state) => {
        // Explicit rows have one more stop, which takes what discounting loses.
        if (!program.plan.ends[reward] || state >= space.size) return 0;
        space.assign(x, state);
        return sign * terminalReward(program, x, reward) * (scale?.(x) ?? 1);
      });
    if (!this.ends.has(stops)) this.ends.set(stops, this.measures.map(endsOf));
    return this.ends.get(stops)!;
  }

  private stopsAt(time: number, weights: number[]): Stops {
    const { states } = this.engine.stops;
    return {
      states,
      values: addWeighted(this.endsAt(time), weights, new Float64Array(states.length)),
    };
  }

  /** By measure, each state's value at the horizon. */
  private get terminals(): Float64Array[] {
    return (this.last ??= this.measures.map(({ reward, sign }) => {
      const values = new Float64Array(this.engine.size);
      addTerminal(this.engine.space, reward, sign, values);
      return values;
    }));
  }

  /** The engine must be at `time`. */
  backupAt(time: number, weights: number[], discount = this.engine.discount): Backup {
    const byChannel = new Array<number>(this.measures.at(-1)!.channel + 1).fill(0);
    this.measures.forEach(({ channel }, k) => (byChannel[channel] = weights[k]));
    return this.engine.weighted({
      weights: byChannel,
      stops: this.stopsAt(time, weights),
      discount,
    });
  }

  /** By measure, the most that one step can gain of it, and lose. */
  async extremes(monitor: ProgressMonitor): Promise<[gain: number, loss: number][]> {
    const { engine } = this;
    await engine.setTime(0, monitor);
    const [zeros, out] = engine.vectors(2)!;
    const most = (measure: number, sign: number): number =>
      Math.max(0, this.backupAt(0, this.only(measure, sign)).bellman(zeros, out).most);
    const found = this.measures.map((_, k): [number, number] => [most(k, 1), most(k, -1)]);
    engine.release([zeros, out]);
    return found;
  }

  /** Only the total from the start must be finite. A finite one is not given, as it needs no digits of its own. */
  private asking(fromStart: (values: Float64Array) => number): Task["asked"] {
    if (this.program.criterion !== "total") return undefined;
    return (values) => [fromStart(values)].filter((value) => !Number.isFinite(value));
  }

  /**
   * The best policy for the sum of the measures times `weights`. Throws an `EndlessLoop` if that has no
   * total. Under a horizon, measures may be discounted differently, so their weights change with time.
   * Values are then in the money of the slowest discount among those that have a weight.
   */
  solve(
    weights: number[],
    monitor: ProgressMonitor,
    { goalShare, near, checkpoint }: Hints,
  ): Promise<Relaxed> {
    const { engine, measures, program, times } = this;
    const discount = Math.max(...measures.flatMap((own, k) => (weights[k] ? own.discount : [])));
    const at = (time: number): number[] =>
      weights.map((weight, k) => weight && weight * (measures[k].discount / discount || 0) ** time);
    const isSteady = !program.plan.timed && at(1).every((weight, k) => weight === weights[k]);
    const tables: TabularPolicy[] = [];
    let backup: Backup | undefined;
    return engine.scoped(async () => {
      const solved = await solveDerived(
        engine,
        {
          backupAt: async (time) => {
            await engine.setTime(time, monitor);
            return (backup = (isSteady && backup) || this.backupAt(time, at(time), discount));
          },
          terminal: (values) => addWeighted(this.terminals, at(times), values),
          see: (time, _, choices) => (tables[time] = { codes: engine.decisionsOf(choices) }),
        },
        {
          tolerance: Math.max(FINEST, SHARES.relaxation * goalShare * this.tolerance),
          monitor,
          checkpoint,
          asked: this.asking(
            (values) => this.start.best(weights, discount, { values, later: values }).value,
          ),
          guess: near && ((first) => first.set(near.values[0])),
          gain: typeof near?.gains === "number" ? near.gains : undefined,
        },
        this.options.hasFallback,
      );
      const { chances, value } = this.start.best(weights, discount, solved);
      const { values, gains, below, above, sweeps } = solved;
      const policy = { tables, starts: chances };
      return {
        policy,
        values: [values.slice()],
        gains: copyOf(gains),
        value,
        below,
        above,
        sweeps,
      };
    });
  }

  private async chainAt(
    policy: MarkovPolicy,
    time: number,
    monitor: ProgressMonitor,
  ): Promise<PolicyChain> {
    await this.engine.setTime(time, monitor);
    return this.engine.chain(policy.tables[time]);
  }

  /** By measure, what a chain collects in each state at a time, with the ends of the stops. */
  rewardsOf(chain: PolicyChain, time: number): Float64Array[] {
    const ends = this.endsAt(time);
    return this.measures.map(({ channel }, k) => {
      const rewards = chain.rewards(channel);
      this.engine.stops.states.forEach((state, stop) => (rewards[state] = ends[k][stop]));
      return rewards;
    });
  }

  /** How often a policy is in each state, and so what it collects. `guess` are the visits of one much like it. */
  async occupancy(
    policy: MarkovPolicy,
    monitor: ProgressMonitor,
    guess?: Float64Array[],
  ): Promise<Occupancy> {
    const { engine, measures, program, times } = this;
    const { mass, later, rewards: first } = this.start.beginning(policy.starts);
    if (program.criterion !== "horizon") {
      const from = mass.slice();
      later.forEach((share, state) => (from[state] += program.stepDiscount * share));
      const chain = await this.chainAt(policy, 0, monitor);
      const rewards = this.rewardsOf(chain, 0);
      const iteration = {
        monitor,
        precision: SHARES.occupancy * this.tolerance,
        guess: guess?.[0],
      };
      const visits = await occupancyOf(engine, chain, from, rewards, iteration);
      if (!visits) throw new Unsettled();
      const counted = Number(program.criterion !== "average");
      const totals = rewards.map((own, k) => counted * first[k] + dot(visits, own));
      return { visits: [visits], totals };
    }
    return engine.scoped(async () => {
      const totals = [...first];
      const collect = (time: number, visits: Float64Array, rewards: Float64Array[]): void =>
        measures.forEach(
          ({ discount }, k) => (totals[k] += discount ** time * dot(visits, rewards[k])),
        );
      const visits: Float64Array[] = [];
      let [now, after] = engine.vectors(2)!;
      now.set(mass);
      for (let time = 0; time < times; time++, [now, after] = [after, now]) {
        const chain = await this.chainAt(policy, time, monitor);
        collect(time, (visits[time] = now.slice()), this.rewardsOf(chain, time));
        chain.applyTransposed(now, after);
        if (time === 0) later.forEach((share, state) => (after[state] += share));
        await monitor.proceed("Following the policy", time / times);
      }
      collect(times, now, this.terminals);
      return { visits, totals };
    });
  }

  /** One measure under a policy, with proved bounds. Throws an `EndlessLoop` if it has no total. */
  evaluate(policy: MarkovPolicy, measure: number, monitor: ProgressMonitor): Promise<Valued> {
    const { engine, program } = this;
    const { channel, discount } = this.measures[measure];
    const values: Float64Array[] = [];
    const beginning = this.start.beginning(policy.starts);
    const fromStart = (solved: Parameters<typeof valueFrom>[3]): number =>
      valueFrom(beginning, beginning.rewards[measure], discount, solved);
    return engine.scoped(async () => {
      const solved = await solveDerived(
        engine,
        {
          backupAt: async (time) => {
            const chain = await this.chainAt(policy, time, monitor);
            return chain.backup(
              chain.rewards(channel),
              this.stopsAt(time, this.only(measure)),
              discount,
            );
          },
          terminal: (last) => last.set((values[program.horizon] = this.terminals[measure])),
          // Only the objective's values are shown.
          see: (time, own) => (values[time] = own.slice(0, measure === 0 ? undefined : 0)),
        },
        {
          tolerance: Math.max(FINEST, SHARES.evaluation * this.tolerance),
          monitor,
          asked: this.asking((own) => fromStart({ values: own })),
        },
        this.options.hasFallback,
      );
      return {
        values,
        gains: copyOf(solved.gains),
        value: fromStart(solved),
        below: solved.below,
        above: solved.above,
      };
    });
  }
}

function copyOf(gains?: number | Float64Array): number | Float64Array | undefined {
  return typeof gains === "object" ? gains.slice() : gains;
}

function addWeighted(amounts: Float64Array[], weights: number[], sum: Float64Array): Float64Array {
  amounts.forEach((amount, k) => {
    for (let at = 0; at < sum.length; at++) sum[at] += weights[k] * amount[at];
  });
  return sum;
}
