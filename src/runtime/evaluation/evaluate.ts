// What a policy earns and where it leads, on the model as discretised, without sampling.
import { type Diagnostic } from "../../base/diagnostics/diagnostic.js";
import type { Engine } from "../engines/backup.js";
import { chooseEngine, startEngine } from "../engines/choose.js";
import type { StateOptions } from "../engines/states.js";
import { stopAt } from "../mdp/formulas.js";
import { onlyCounts } from "../mdp/posterior.js";
import { DEFAULT_ACCURACY } from "../continuous/accuracy.js";
import { adapt, goalOf, startOrigin } from "../continuous/adapt.js";
import { closedLoop } from "../continuous/closed-loop.js";
import type { Point } from "../mdp/definition.js";
import type { Program } from "../mdp/program.js";
import type { Host } from "../context/host.js";
import type { Policy } from "../policies/policy.js";
import { type LimitLevel, limitLevel, measuringLimit } from "../simulation/limits.js";
import { loopFault } from "../engines/loops.js";
import { inWorld, policyOf } from "../policies/policies.js";
import {
  DEFAULT_TOLERANCE,
  hasFreeUnknowns,
  type SolveSettings,
  withEngine,
} from "../solving/solve.js";
import { EndlessLoop } from "../solvers/solved.js";
import { forEachStart, type Starts } from "../mdp/start.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { Summary } from "../simulation/summary.js";
import { closeTrial, type Trial } from "../simulation/trial.js";
import type { ProgressMonitor } from "../context/progress.js";
import { beginningOf, measuresOf } from "../solving/beginning.js";
import { flowFrom, type Step } from "./flow.js";
import { Fault } from "../mdp/fault.js";
import { LongRun } from "./long-run.js";
import { marginals } from "./marginals.js";
import { onReachedStates } from "./reached.js";
import { Tabulation } from "./tabulation.js";
import { firstBeliefOf, loweredTrial } from "./with-beliefs.js";
import { requireSupport } from "../mdp/supports.js";

/** How many steps are described where the process has no last one. */
const STEPS_SHOWN = 20;
const STEPS_WITHOUT_OBJECTIVE = 100;
const MOST_STEPS_SHOWN = 1000;

/** Is shown each whole distribution. */
export interface Observer {
  /** Called again if the work starts over on another engine. */
  begin(space: StateSpace): void;
  /** The long run is step infinity. */
  see(policy: string, step: number, space: StateSpace, distribution: Float64Array): void;
}

export interface EvaluateSettings extends SolveSettings {
  steps?: number;
  observer?: Observer;
  /** Whether passive and fixed managers too are followed with the truth drawn once, over a grid of beliefs. */
  drawsOnce?: boolean;
}

export interface EvaluatedPolicy<Reward extends string = string> {
  name: string;
  /** The mean is NaN for a reward that has no total. */
  rewards: Record<
    Reward,
    { mean: number; se: number; lower: number; upper: number; error?: number }
  >;
  /** One for each `subject to`. */
  limits?: LimitLevel[];
  /** The chance that each `stop when` ends the process; absent if that could not be found. */
  stops?: number[];
  byStep: {
    step: number;
    running: number;
    states: Record<string, Summary>;
    rewards: Record<string, { mean: number }>;
  }[];
  /** By share of time; absent under a horizon. */
  longRun?: Record<string, Summary>;
  /** Each reward for a unit of time in the long run, undiscounted. */
  perTime?: Record<Reward, number>;
  /** The mean time until a stop. Under a horizon, it and the next are for the first decisions kept for ever. */
  timeToStop?: number;
  /** Where the process is once it has gone on for long, and its chance of stopping in each step from there. */
  quasiStationary?: { states: Record<string, Summary>; hazard: number };
}

export interface Evaluation<Reward extends string = string> {
  converged: boolean;
  /** Whether the unknowns were taken as drawn afresh in each step. */
  planning: boolean;
  policies: EvaluatedPolicy<Reward>[];
  diagnostics: Diagnostic[];
}

type Level = EvaluatedPolicy["rewards"][string];

/** With durations, values need rows that hold the discount, and distributions rows that do not. */
interface Rows {
  engine: Engine;
  discount: number;
}

class Evaluator {
  converged = true;
  readonly diagnostics: Diagnostic[] = [];
  /** The one last used. */
  private tabulation?: Tabulation;

  constructor(
    private readonly valued: Rows,
    private readonly plain: Rows,
    private readonly starts: Starts,
    private readonly firstTime: number,
    private readonly isFromStart: boolean,
    private readonly settings: EvaluateSettings,
    private readonly hasFallback: boolean,
    private readonly monitor: ProgressMonitor,
  ) {}

  private tabulationOf({ engine }: Rows, decider: Policy): Tabulation {
    if (this.tabulation?.engine !== engine || this.tabulation.decider !== decider)
      this.tabulation = new Tabulation(engine, decider);
    return this.tabulation;
  }

  private longRunOn(rows: Rows, decider: Policy): Promise<LongRun> {
    const beginning = beginningOf(rows.engine, decider, this.starts, rows.discount);
    return LongRun.of(this.tabulationOf(rows, decider), beginning, this.monitor);
  }

  private async *flow(rows: Rows, decider: Policy, steps: number): AsyncGenerator<[number, Step]> {
    let step = 0;
    for await (const found of flowFrom(
      this.tabulationOf(rows, decider),
      beginningOf(rows.engine, decider, this.starts, rows.discount),
      this.firstTime,
      this.monitor,
    )) {
      yield [step, found];
      if (step++ === steps) return;
      await this.monitor.proceed("Following the policy", step / steps);
    }
  }

  async evaluate(name: string, decider: Policy): Promise<EvaluatedPolicy> {
    const { valued, plain, settings } = this;
    const { space } = plain.engine;
    const { program } = space;
    const { rewards: names, objective } = program.definition;
    const isFinite = program.criterion === "horizon" || !objective;
    const shown =
      settings.steps ??
      (!objective
        ? STEPS_WITHOUT_OBJECTIVE
        : isFinite
          ? Math.min(program.horizon, MOST_STEPS_SHOWN)
          : STEPS_SHOWN);
    const last = program.criterion === "horizon" ? program.horizon - this.firstTime : shown;
    const policy: EvaluatedPolicy = { name, rewards: {}, byStep: [] };
    const measures = measuresOf(program);
    const discounts = measures.map(({ discount }) => (program.plan.semiMarkov ? 1 : discount));
    const totals = measures.map(() => 0);
    const collect = (step: number, { rewards }: Step): void => {
      if (step < last || objective)
        rewards.forEach((reward, k) => (totals[k] += discounts[k] ** step * reward));
    };

    let later: Float64Array | undefined;
    for await (const [step, found] of this.flow(plain, decider, last)) {
      if (step > 0 && !isFinite) later = found.distribution;
      if (valued === plain) collect(step, found);
      if (isFinite) policy.stops = [...found.stops];
      if (step > shown) continue;
      const isHorizon = step + this.firstTime === program.horizon;
      const means = names.flatMap((reward, k) =>
        isHorizon && !program.plan.ends[k] ? [] : [[reward, { mean: found.rewards[k] }]],
      );
      const running = Math.max(
        0,
        found.stops.reduce((left, share) => left - share, 1),
      );
      policy.byStep.push({
        step,
        running,
        states: marginals(space, found.distribution),
        rewards: Object.fromEntries(means),
      });
      settings.observer?.see(name, step, space, found.distribution);
    }
    if (isFinite && valued !== plain)
      for await (const [step, found] of this.flow(valued, decider, last)) collect(step, found);
    const hasLongRun = program.criterion !== "horizon" && !program.plan.timed;
    const values = hasLongRun ? await this.addLongRun(policy, decider, later) : undefined;
    const canStop = program.equations.stops.length > 0 && program.definition.clock === undefined;
    if (canStop && !program.plan.timed && settings.steps !== 0)
      await this.addViability(policy, decider);
    const levels =
      values ?? totals.map((mean) => ({ mean, se: 0, lower: mean, upper: mean }) as const);
    if (isFinite || values)
      policy.rewards = Object.fromEntries(
        names.map((reward, k) => {
          const limit = measuringLimit(program, k);
          return [reward, levels[limit < 0 ? k : names.length + limit]];
        }),
      );
    policy.limits = program.equations.constraints?.map((limit, k) =>
      limitLevel(program, limit, levels[names.length + k], this.isFromStart),
    );
    return policy;
  }

  /** Gives the value of each measure, if there is an objective. */
  private async addLongRun(
    policy: EvaluatedPolicy,
    decider: Policy,
    later?: Float64Array,
  ): Promise<Level[] | undefined> {
    const { valued, plain } = this;
    const longRun = await this.longRunOn(plain, decider);
    const valuedRun = valued === plain ? longRun : await this.longRunOn(valued, decider);
    const { objective } = plain.engine.space.program.definition;
    const values = objective && (await this.values(policy.name, valuedRun));
    if (this.settings.steps !== 0) await this.addShares(policy, longRun, later);
    return values;
  }

  private async addViability(policy: EvaluatedPolicy, decider: Policy): Promise<void> {
    const { plain, monitor, settings } = this;
    const { space } = plain.engine;
    const longRun = await this.longRunOn({ ...plain, discount: 1 }, decider).catch(
      (thrown: unknown) => {
        // A policy made for a horizon need have no decision where only a longer run could lead.
        if (thrown instanceof Fault) return undefined;
        throw thrown;
      },
    );
    if (!longRun) return;
    const tolerance = settings.tolerance ?? DEFAULT_TOLERANCE;
    policy.timeToStop = await longRun.timeToStop({ tolerance, monitor });
    // Steps of unequal length would weigh the states by visits, and not by time.
    if (policy.timeToStop === Infinity || space.program.plan.semiMarkov) return;
    const found = await longRun.quasiStationary(monitor);
    policy.quasiStationary = found && {
      states: marginals(space, found.shares, true),
      hazard: found.hazard,
    };
  }

  private async addShares(
    policy: EvaluatedPolicy,
    longRun: LongRun,
    later?: Float64Array,
  ): Promise<void> {
    const { plain, monitor, settings } = this;
    const { space, stops: stopStates } = plain.engine;
    const { program } = space;
    const { rewards: names, objective } = program.definition;

    const shares = await longRun.shares(monitor, later);
    if (!shares) return void (this.converged = false);
    const x = program.point();
    const stops = [...longRun.beginning.stops];
    for (const state of stopStates.states.filter((own) => own < space.size)) {
      space.assign(x, state);
      stops[stopAt(program, x)] += shares[state];
    }
    if (objective) policy.stops = stops;
    const { ofTime, perTime } = longRun.overTime(shares);
    policy.longRun = marginals(space, ofTime, true);
    if (stops.length === 0)
      policy.perTime = Object.fromEntries(names.map((name, k) => [name, perTime[k]]));
    settings.observer?.see(policy.name, Infinity, space, ofTime);
  }

  private async values(policy: string, longRun: LongRun): Promise<Level[]> {
    const { space } = this.valued.engine;
    const { rewards: names, objective } = space.program.definition;
    const values: Level[] = [];
    for (const [measure, { reward, scale }] of measuresOf(space.program).entries()) {
      // A limit is measured as the objective is, unless it has a discount of its own.
      if (measure >= names.length && !scale) {
        values.push(values[reward]);
        continue;
      }
      const name = names[reward];
      const found = await longRun.valueOf(
        measure,
        { tolerance: this.settings.tolerance ?? DEFAULT_TOLERANCE, monitor: this.monitor },
        this.hasFallback,
      );
      if (found instanceof EndlessLoop) {
        if (reward === objective!.reward) throw loopFault(space, found);
        this.diagnostics.push({
          severity: "warning",
          code: "no-total",
          message: `Under \`${policy}\`, \`${name}\` is collected for ever, so it has no total.`,
        });
        values.push({ mean: NaN, se: 0, lower: NaN, upper: NaN });
      } else {
        this.converged &&= found.converged;
        values.push({ mean: found.mean, se: 0, lower: found.lower, upper: found.upper });
      }
    }
    return values;
  }
}

/** Puts a continuous model's own values in place of those on its round numbers. Says whether they are accurate. */
async function collocate(
  world: Program,
  policy: Policy,
  from: Point | undefined,
  { rewards }: EvaluatedPolicy,
  { accuracy = DEFAULT_ACCURACY }: EvaluateSettings,
  monitor: ProgressMonitor,
): Promise<boolean> {
  const origin = from ? [{ x: from, probability: 1 }] : startOrigin(world);
  let isAccurate = true;
  for (const [reward, name] of world.definition.rewards.entries()) {
    if (!Number.isFinite(rewards[name].mean)) continue;
    const goal = goalOf(world, accuracy, reward, 1);
    const found = await adapt({ program: world, goal, accuracy, policy }, [origin], monitor);
    const [{ value, error }] = found.estimates;
    rewards[name] = { mean: value, se: 0, lower: NaN, upper: NaN, error };
    isAccurate &&= found.data.converged;
  }
  return isAccurate;
}

export async function evaluate(
  trial: Trial,
  host: Host,
  settings: EvaluateSettings,
  monitor: ProgressMonitor,
): Promise<Evaluation> {
  const { from } = trial;
  const weights = firstBeliefOf(trial);
  const manager = trial.manager.at(weights);
  const lowered = await loweredTrial(trial, settings).finally(() => closeTrial(trial));
  const world = lowered?.program ?? trial.world.at(weights);
  const deciders =
    lowered?.deciders ??
    trial.policies.map((policy) => inWorld(manager, policyOf(manager, policy)));
  const starts: Starts =
    lowered?.starts ??
    ((visit) =>
      from
        ? visit(
            world.point().map((value, slot) => (slot <= world.timeSlot ? from[slot] : value)),
            1,
          )
        : forEachStart(world, visit));
  const firstTime = from?.[manager.timeSlot] ?? 0;
  const builtFor = Math.min(firstTime, world.horizon - 1);
  const planning =
    !lowered?.learns && ((!!lowered && onlyCounts(manager)) || hasFreeUnknowns(trial.world));

  if (deciders.some(({ isMixture }) => isMixture))
    requireSupport(manager, "evaluate", { isMixture: true, isFromState: true });
  const following = (
    world: Program,
    followed: [name: string, decider: Policy][],
    own?: StateOptions,
  ): Promise<Evaluation> =>
    withEngine(
      world,
      host,
      { ...settings, ...own, starts },
      monitor,
      builtFor,
      async (engine, hasFallback): Promise<Evaluation> => {
        const { space } = engine;
        const valued = { engine, discount: world.discount };
        const undiscounted = async (): Promise<Engine> => {
          const choice = chooseEngine(space, host, { engine: engine.kind });
          return startEngine(space, choice, builtFor, host, settings, monitor, 1);
        };
        const plain =
          world.plan.semiMarkov && world.discount < 1
            ? { engine: await undiscounted(), discount: 1 }
            : valued;
        const evaluator = new Evaluator(
          valued,
          plain,
          starts,
          firstTime,
          !from,
          settings,
          hasFallback,
          monitor,
        );
        const policies: EvaluatedPolicy[] = [];
        try {
          if (followed[0][0] === trial.policies[0].name) settings.observer?.begin(space);
          for (const [name, decider] of followed)
            policies.push(await evaluator.evaluate(name, decider));
        } finally {
          if (plain !== valued) plain.engine.close();
        }
        return {
          converged: evaluator.converged,
          planning,
          policies,
          diagnostics: evaluator.diagnostics,
        };
      },
    );
  const named = trial.policies.map(({ name }, k): [string, Policy] => [name, deciders[k]]);
  const mayNarrow = settings.reachedOnly && !settings.engine && !lowered;
  const onReached =
    mayNarrow &&
    (await onReachedStates(world, deciders, { starts, host, monitor }, (loop, numbering, k) =>
      following(loop.program, [[named[k][0], loop.policy]], { engine: "sparse", numbering }),
    ));
  const parts = onReached || (world.equations.continuous ? [] : [await following(world, named)]);
  for (const [name, decider] of world.equations.continuous ? named : []) {
    const closed = decider.chances ? undefined : closedLoop(world, decider);
    const part = await (closed
      ? following(closed.program, [[name, closed.policy]], { engine: "sparse" })
      : following(world, [[name, decider]]));
    if (closed && world.definition.objective && !world.equations.constraints)
      part.converged = await collocate(world, decider, from, part.policies[0], settings, monitor);
    parts.push(part);
  }
  return {
    converged: trial.solved && parts.every(({ converged }) => converged),
    planning,
    policies: parts.flatMap(({ policies }) => policies),
    diagnostics: parts.flatMap(({ diagnostics }) => diagnostics),
  };
}
