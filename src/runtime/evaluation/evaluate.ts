// What a policy earns and where it leads, on the model as discretised, without sampling.
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { Point } from "../definition.js";
import type { Choices, Engine } from "../engines/backup.js";
import { stopAt } from "../formulas.js";
import type { Host } from "../host.js";
import { type Decider, deciderOf, inWorld } from "../policies.js";
import { defaultSteps } from "../simulation/simulate.js";
import { DEFAULT_TOLERANCE, loopFault, type SolveSettings, withEngine } from "../solve.js";
import { EndlessLoop } from "../solvers/solved.js";
import type { StateSpace } from "../state-space.js";
import { type Summary, summaryOfShares } from "../summary.js";
import type { Trial } from "../trial.js";
import type { Watch } from "../watch.js";
import { beginningOf, flowFrom } from "./flow.js";
import { LongRun } from "./long-run.js";

/** How many steps are described where the process has no last one. */
const STEPS_SHOWN = 20;
const MOST_STEPS_SHOWN = 1000;

/** Is shown each whole distribution. */
export interface Observer {
  /** Called again if the work starts over on another engine. */
  begin(): void;
  /** The long run is step infinity. */
  see(policy: string, step: number, space: StateSpace, distribution: Float64Array): void;
}

export interface EvaluateSettings extends SolveSettings {
  steps?: number;
  observer?: Observer;
}

export interface EvaluatedPolicy<Reward extends string = string> {
  name: string;
  /** The mean is NaN for a reward that has no total. */
  rewards: Record<Reward, { mean: number; se: 0; lower: number; upper: number }>;
  /** The chance that each `stop when` ends the process; absent if that could not be found. */
  stops?: number[];
  byStep: {
    step: number;
    running: number;
    states: Record<string, Summary>;
    rewards: Record<string, { mean: number }>;
  }[];
  /** Absent under a horizon. */
  longRun?: Record<string, Summary>;
}

export interface Evaluation<Reward extends string = string> {
  converged: boolean;
  policies: EvaluatedPolicy<Reward>[];
  diagnostics: Diagnostic[];
}

function marginals(
  { program, strides, numbering }: StateSpace,
  distribution: Float64Array,
): Record<string, Summary> {
  const summaries = program.states.map((slot) => {
    const { name, domain, size } = program.slots[slot];
    const shares = new Float64Array(size);
    for (let state = 0; state < distribution.length; state++) {
      if (distribution[state] > 0)
        shares[Math.floor((numbering.existing?.[state] ?? state) / strides[slot]) % size] +=
          distribution[state];
    }
    return [name, summaryOfShares(domain, shares)];
  });
  return Object.fromEntries(summaries);
}

class Evaluator {
  readonly evaluation: Evaluation = { converged: true, policies: [], diagnostics: [] };
  private readonly choices: Choices;

  constructor(
    private readonly engine: Engine,
    private readonly settings: EvaluateSettings,
    private readonly hasFallback: boolean,
    private readonly watch: Watch,
  ) {
    this.choices = engine.choices();
  }

  async add(name: string, decider: Decider, from?: Point): Promise<void> {
    const { engine, choices, watch, settings, evaluation } = this;
    const { space } = engine;
    const { program } = space;
    const { rewards: names, objective } = program.definition;
    const isFinite = program.criterion === "horizon" || !objective;
    const firstTime = from?.[program.timeSlot] ?? 0;
    const shown =
      settings.steps ??
      (isFinite ? Math.min(defaultSteps(program), MOST_STEPS_SHOWN) : STEPS_SHOWN);
    const beginning = beginningOf(engine, decider, new Float64Array(space.size), from);
    const policy: EvaluatedPolicy = { name, rewards: {}, byStep: [] };
    evaluation.policies.push(policy);

    const totals = names.map(() => 0);
    let step = 0;
    let weight = 1;
    for await (const { distribution, rewards, stops } of flowFrom(
      engine,
      decider,
      beginning,
      choices,
      firstTime,
      (time) => engine.setTime(time, watch),
    )) {
      if (step <= shown) {
        const means = Object.fromEntries(names.map((reward, k) => [reward, { mean: rewards[k] }]));
        const running = Math.max(
          0,
          stops.reduce((left, share) => left - share, 1),
        );
        policy.byStep.push({
          step,
          running,
          states: marginals(space, distribution),
          rewards: means,
        });
        settings.observer?.see(name, step, space, distribution);
      }
      if (isFinite) policy.stops = [...stops];
      if (step === shown && program.criterion !== "horizon") break;
      rewards.forEach((reward, k) => (totals[k] += weight * reward));
      [step, weight] = [step + 1, weight * program.discount];
      await watch.proceed(
        "Following the policy",
        step / (program.criterion === "horizon" ? program.horizon : shown),
      );
    }
    if (isFinite)
      policy.rewards = Object.fromEntries(
        names.map((reward, k) => [
          reward,
          { mean: totals[k], se: 0, lower: totals[k], upper: totals[k] },
        ]),
      );
    if (program.criterion === "horizon" || program.plan.timed) return;

    const longRun = await LongRun.of(engine, decider, beginning, choices, watch);
    if (objective) policy.rewards = await this.values(name, longRun);
    const shares = await longRun.shares(watch);
    if (!shares) return void (evaluation.converged = false);
    policy.longRun = marginals(space, shares);
    settings.observer?.see(name, Infinity, space, shares);
    const x = program.point();
    const stops = [...beginning.stops];
    for (const state of engine.stops.states) {
      space.assign(x, state);
      stops[stopAt(program, x)] += shares[state];
    }
    if (objective) policy.stops = stops;
  }

  private async values(policy: string, longRun: LongRun): Promise<EvaluatedPolicy["rewards"]> {
    const { engine, watch, evaluation } = this;
    const { rewards: names, objective } = engine.space.program.definition;
    const values: [string, EvaluatedPolicy["rewards"][string]][] = [];
    for (const [reward, name] of names.entries()) {
      const found = await longRun.valueOf(
        reward,
        { tolerance: this.settings.tolerance ?? DEFAULT_TOLERANCE, watch },
        this.hasFallback,
      );
      if (found instanceof EndlessLoop) {
        if (reward === objective!.reward) throw loopFault(engine.space, found);
        const message = `Under \`${policy}\`, \`${name}\` is collected for ever, so it has no total.`;
        evaluation.diagnostics.push({ severity: "warning", code: "no-total", message });
        values.push([name, { mean: NaN, se: 0, lower: NaN, upper: NaN }]);
      } else {
        evaluation.converged &&= found.converged;
        values.push([name, { mean: found.mean, se: 0, lower: found.lower, upper: found.upper }]);
      }
    }
    return Object.fromEntries(values);
  }
}

export async function evaluate(
  { manager, world, policies, from, solved }: Trial,
  host: Host,
  settings: EvaluateSettings,
  watch: Watch,
): Promise<Evaluation> {
  const firstTime = Math.min(from?.[world.timeSlot] ?? 0, world.horizon - 1);
  const evaluation = await withEngine(
    world,
    host,
    settings,
    watch,
    firstTime,
    async (engine, hasFallback) => {
      settings.observer?.begin();
      const evaluator = new Evaluator(engine, settings, hasFallback, watch);
      for (const policy of policies)
        await evaluator.add(policy.name, inWorld(manager, deciderOf(manager, policy)), from);
      return evaluator.evaluation;
    },
  );
  return { ...evaluation, converged: solved && evaluation.converged };
}
