// The model as written, one step at a time, for a program that takes the decisions itself.
import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { Domain, type Value } from "../../base/values/domain.js";
import { requireNumbers } from "../../base/values/option-rules.js";
import { type Marginals, marginalsOf } from "../beliefs/marginals.js";
import { Streams, type Uniform } from "../context/random.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Draw, Point } from "../mdp/definition.js";
import { Fault } from "../mdp/fault.js";
import { allows, forEachDecision, stopAt, terminalReward } from "../mdp/formulas.js";
import { Naming, type Seen } from "../mdp/naming.js";
import type { Program } from "../mdp/program.js";
import { Stepper } from "../mdp/stepper.js";
import { beginner } from "./beginner.js";
import { Learner } from "./learner.js";
import { checkTrial } from "./setup.js";
import type { Setup } from "./trial.js";

export interface Step<State = Witness, Reward extends string = string> {
  state: Seen<State>;
  /** What the model's `observe`s gave in this step. */
  observations: Witness;
  /** The objective's reward, which is a cost under `minimize`. It is 0 without an objective. */
  reward: number;
  /** As of the step's beginning. Those of the last step include the terminal rewards. */
  rewards: Record<Reward, number>;
  duration: number;
  /** What this step multiplies the weight of all later rewards by. */
  discount: number;
  /** Whether a `stop when` or the horizon has ended the run. */
  ended: boolean;
}

/** The model as written, for a program that takes the decisions. It shows no hidden state and no unknown. */
export interface Environment<State = Witness, Action = Witness, Reward extends string = string> {
  /** Begins a run. After a `seed`, the runs meet the luck of `simulate`'s runs with that seed, in order. */
  reset(options?: { seed?: number }): Seen<State>;
  /** A decision that is forbidden throws, and changes nothing. */
  step(action: Action): Step<State, Reward>;
  /** The decisions that may be taken now. */
  allowed(): Action[];
  beliefs(): Marginals;
}

export interface EnvironmentSettings {
  /** By unknown: its value in the world, or NaN to draw it. */
  truths: number[];
  /** Whether to follow the manager's beliefs, though the model as written reads none. */
  learns?: boolean;
  /** Gives a fault its place in the source. */
  told?(fault: unknown): unknown;
}

const NO_OBSERVATIONS: Witness = Object.freeze({});

export class Episodes implements Environment {
  private readonly world: Program;
  private readonly naming: Naming;
  private readonly stepper: Stepper;
  private readonly learner?: Learner;
  private readonly begin: () => Point;
  private readonly observed: (Domain | undefined)[];
  private readonly noRewards: Record<string, number>;
  private streams = new Streams(1);
  private run = 0;
  private uniform!: Uniform;
  /** The present step's draws, for tracing a fault. */
  private readonly drawn: number[] = [];
  private drawCount = 0;
  private x?: Point;
  private after!: Point;
  private belief?: Weights;
  private believing: Program;
  /** A run that is over at its start still has its terminal rewards to give. */
  private phase: "going" | "over at the start" | "ended" = "ended";

  constructor(
    private readonly setup: Setup,
    private readonly settings: EnvironmentSettings,
  ) {
    checkTrial(setup);
    const { manager, world } = setup;
    const { observations, rewards, learning } = world.definition;
    this.world = this.believing = world;
    this.naming = new Naming(world);
    this.stepper = new Stepper(world);
    const { beliefs } = manager.plan;
    if (beliefs && (settings.learns || beliefs.inAnything))
      this.learner = new Learner(manager, learning.mode);
    this.begin = beginner(
      manager,
      world,
      { ...setup, truths: settings.truths },
      this.draw,
      () => (this.drawCount = 0),
    );
    this.observed = observations.map(({ domain }) => domain && new Domain(domain));
    this.noRewards = Object.fromEntries(rewards.map((name) => [name, 0]));
  }

  private readonly draw: Draw = (distribution) =>
    (this.drawn[this.drawCount++] = distribution.sample(this.uniform()));

  private traced(thrown: unknown): unknown {
    if (thrown instanceof Fault && this.drawCount > 0)
      thrown.draws = this.drawn.slice(0, this.drawCount);
    this.drawCount = 0;
    return this.settings.told?.(thrown) ?? thrown;
  }

  private get point(): Point {
    if (this.x && this.phase !== "ended") return this.x;
    return fail("usage", `${this.x ? "The run has ended" : "No run has begun"}. Call \`reset\`.`);
  }

  /** Makes `x` the present point, and says whether the process is over there. */
  private arriveAt(x: Point): boolean {
    this.x = x;
    this.drawCount = 0;
    this.believing = this.world.writtenAt(this.belief);
    return stopAt(this.believing, x) >= 0 || x[this.world.timeSlot] >= this.world.horizon;
  }

  reset(options?: { seed?: number }): Witness {
    try {
      if (options?.seed !== undefined) {
        requireNumbers({ seed: options.seed });
        [this.streams, this.run] = [new Streams(options.seed), 0];
      }
      this.phase = "ended";
      this.uniform = this.streams.stream(this.run++);
      const x = this.begin();
      this.after = x.slice();
      this.belief = this.learner?.firstBelief(x, this.setup.weights, !this.setup.from);
      this.phase = this.arriveAt(x) ? "over at the start" : "going";
      return this.naming.stateAt(x);
    } catch (thrown) {
      throw this.traced(thrown);
    }
  }

  /** The numbers of the allowed decisions, in declared order. There are none once the run is over. */
  allowedNumbers(): number[] {
    const numbers: number[] = [];
    if (this.x && this.phase !== "going") return numbers;
    try {
      forEachDecision(this.believing, this.point, (decision) => numbers.push(decision));
    } catch (thrown) {
      throw this.traced(thrown);
    }
    return numbers;
  }

  /** The decision of this number in the present stage. */
  actionOf(decision: number): Witness {
    this.world.decide(this.point, decision);
    return this.naming.actionAt(this.point);
  }

  allowed(): Witness[] {
    return this.allowedNumbers().map((decision) => this.actionOf(decision));
  }

  beliefs(): Marginals {
    if (!this.belief)
      fail(
        "usage",
        "Beliefs are followed from `reset` on, where the model has any and `learns` is true.",
      );
    return marginalsOf(this.setup.manager, this.belief);
  }

  step(action: Witness = {}): Step {
    try {
      const x = this.point;
      if (this.phase === "over at the start")
        return this.ending({ ...this.noRewards }, NO_OBSERVATIONS, 0, 1, true);
      this.naming.decide(x, action, "The action");
      if (!allows(this.believing, x))
        throw new Fault(
          this.believing,
          { kind: "require" },
          x,
          "forbidden-decision",
          "A `require` forbids this decision.",
        );
      return this.advance(x);
    } catch (thrown) {
      throw this.traced(thrown);
    }
  }

  private advance(x: Point): Step {
    const { world, stepper, after } = this;
    const names = world.definition.rewards;
    const duration = stepper.step(x, this.draw, after, this.believing);
    const discount = duration === 1 ? world.discount : world.discount ** duration;
    const rewards = { ...this.noRewards };
    for (let k = 0; k < names.length; k++) rewards[names[k]] = stepper.reward(k, discount);
    this.drawCount = 0;
    this.belief = this.learner?.update(this.belief!, x, after, stepper.quantities).weights;
    after[world.timeSlot] = this.naming.keepsTime ? x[world.timeSlot] + 1 : 0;
    this.after = x;
    return this.ending(rewards, this.observations(), duration, discount, this.arriveAt(after));
  }

  private observations(): Witness {
    if (this.observed.length === 0) return NO_OBSERVATIONS;
    const seen = this.world.definition.observations.flatMap(({ name }, k): [string, Value][] => {
      const code = this.stepper.observation(k);
      return Number.isNaN(code) ? [] : [[name, this.observed[k]?.show(code) ?? code]];
    });
    return Object.fromEntries(seen);
  }

  /** Adds the terminal rewards where the run is over, so that the steps' rewards come to its total. */
  private ending(
    rewards: Record<string, number>,
    observations: Witness,
    duration: number,
    discount: number,
    ended: boolean,
  ): Step {
    const { believing, x } = this;
    const { rewards: names, objective } = believing.definition;
    if (ended) {
      this.phase = "ended";
      for (let k = 0; k < names.length; k++)
        rewards[names[k]] +=
          discount * terminalReward(believing, x!, k, believing.equations.trueTerminals);
    }
    const reward = objective ? rewards[names[objective.reward]] : 0;
    const state = this.naming.stateAt(x!);
    return { state, observations, reward, rewards, duration, discount, ended };
  }
}
