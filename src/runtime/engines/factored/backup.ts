// The Bellman backup of a whole model, put together from the sweeps of its blocks.
import { countBelow } from "../../../base/math/vector.js";
import {
  applyStops,
  type Backup,
  type Choices,
  IGNORING_TIES,
  type Objective,
  type Relaxation,
  type Stops,
  type TabularPolicy,
  type Variant,
  weightOn,
} from "../backup.js";
import { decisionIn, STOPPED } from "../../../base/values/decision-code.js";
import { Streams } from "../../context/random.js";
import { RATES } from "../../cost/rates.js";
import { Dynamics } from "../../mdp/dynamics.js";
import { isSurelyUnichain } from "../../mdp/unichain.js";
import { CHANNEL } from "../../mdp/definition.js";
import { channelAt } from "../../mdp/formulas.js";
import type { Change } from "../change.js";
import { meansUnder } from "../policy-means.js";
import type { Branches } from "./branches.js";
import { correcting } from "./correction.js";
import type { FactoredEngine } from "./engine.js";
import type { Part } from "./passes.js";
import { paysToListPolicies, policyRows } from "./policy-rows.js";
import type { Mode } from "./runner.js";
import type { Sweep } from "./sweeper.js";

/** Steps after which a run has left the transient states of most models. */
const LONG_RUN = 100;

/** One policy in place of all decisions, with what it collects in each state by channel. */
export interface Fixed {
  choices: Choices;
  /** The further decisions of a randomised policy. */
  branches?: Branches;
  /** Absent where they are the model's own, which the kernels work out. */
  rewardsOf?: (channel: number) => Float64Array;
}

/** Rewards are worked out when they are first asked for. `objective` replaces the model's own. */
export function fixedPolicy(
  engine: FactoredEngine,
  policy: TabularPolicy,
  objective?: Float64Array,
): Required<Pick<Fixed, "choices" | "rewardsOf">> {
  const { space, time } = engine;
  const known: (Float64Array | undefined)[] = [];
  known[CHANNEL.objective] = objective;
  const rewardsOf = (channel: number): Float64Array =>
    (known[channel] ??= meansUnder(space, policy, time, (x) =>
      channelAt(space.program, x, channel),
    ));
  return { choices: policy.codes, rewardsOf };
}

/** In a variant, the first channel stands for the whole objective. */
function weightsOf(objective: number[], [first = 0, ...others]: number[]): number[] {
  return Array.from(
    { length: Math.max(objective.length, others.length + 1) },
    (_, channel) => first * (objective[channel] ?? 0) + (others[channel - 1] ?? 0),
  );
}

function stopsWithin({ states, values }: Stops, part: Part): Stops {
  const range = part.states.map((limit) => countBelow(states, limit));
  return { states: states.subarray(...range), values: values.subarray(...range) };
}

export class FactoredBackup implements Backup {
  readonly size: number;
  readonly discount: number;
  readonly stops: Stops;
  readonly sweepCost: number;
  readonly productShare: number;
  readonly rowsUnder?: Backup["rowsUnder"];
  private readonly pass: Part[];
  /** How many parts' errors can add up in one value. */
  private readonly depth: number;
  private readonly stopsByPart: Map<Part, Stops>;
  /** By channel. */
  private readonly weights: number[];

  constructor(
    private readonly engine: FactoredEngine,
    private readonly objective: Objective,
    private readonly variant: Variant = { weights: [1] },
    private readonly fixed?: Fixed,
  ) {
    const { weights, inPasses, stops } = variant;
    this.size = engine.size;
    this.discount = variant.discount ?? objective.discount;
    this.weights = weightsOf(objective.weights, weights);
    const ownStops = objective.stops;
    const [weight = 0] = weights;
    this.stops = stops ?? { ...ownStops, values: ownStops.values.map((end) => weight * end) };
    this.sweepCost = engine.sweepCost * (fixed ? engine.productShare : 1);
    this.productShare = fixed ? 1 : engine.productShare;
    if (!fixed && paysToListPolicies(engine))
      this.rowsUnder = (choices) => policyRows(engine, choices);
    this.pass = inPasses ? engine.pass : engine.sweep;
    this.depth = 1 + this.pass.filter(({ isFeedback }) => !isFeedback).length;
    this.stopsByPart = new Map(this.pass.map((part) => [part, stopsWithin(this.stops, part)]));
  }

  get rounding(): number {
    return this.depth * this.engine.rounding;
  }

  get isSemiMarkov(): boolean {
    return !this.variant.inPasses && this.engine.isSemiMarkov;
  }

  get isChain(): boolean {
    return this.fixed !== undefined;
  }

  get leaks(): boolean | undefined {
    return this.variant.leaks;
  }

  varied(variant: Variant): Backup {
    const { engine, objective, fixed } = this;
    return new FactoredBackup(
      engine,
      objective,
      { ...this.variant, ratios: undefined, ...variant },
      fixed,
    );
  }

  async charged(ratios: Float64Array, length: number): Promise<Backup> {
    await this.engine.sweeper.charge(ratios, this.engine.sweep);
    return this.varied({
      weights: weightOn(CHANNEL.divisor, length).with(CHANNEL.objective, 1),
      ratios,
    });
  }

  under(choices: Choices): Backup {
    const { engine, objective, variant } = this;
    return new FactoredBackup(engine, objective, variant, { choices });
  }

  correcting(choices: Choices, vectors: Float64Array[], change: Change): Relaxation | undefined {
    const { engine, objective, variant, fixed } = this;
    const isPlain = !variant.inPasses && !fixed?.branches && change.high > change.low;
    const residual = isPlain && engine.sweeper.relaxes && engine.residual;
    if (!residual) return undefined;
    const discount = objective.discount * engine.constantDiscounts[0];
    return correcting(engine.sweeper, { choices, discount, residual }, vectors, change);
  }

  isSurelyUnichain(): boolean {
    const { engine, stops } = this;
    const budget = (engine.sweepCost * RATES.multiplyAdd) / RATES.outcome;
    return stops.states.length === 0 && isSurelyUnichain(engine.space.program, budget);
  }

  lateState(choices: Choices): number {
    const { space, time } = this.engine;
    const codes = this.engine.codesOf(choices);
    const [dynamics, x] = [new Dynamics(space, 1), space.program.point(time)];
    const uniform = new Streams(1).stream(0);
    let state = this.size >> 1;
    for (let step = 0; step < LONG_RUN && codes[state] !== STOPPED; step++) {
      space.assign(x, state);
      space.program.decide(x, decisionIn(codes[state]));
      const next = dynamics.sample(x, uniform);
      if (next >= 0) state = next;
    }
    return state;
  }

  vectors(count: number): Float64Array[] | undefined {
    return this.engine.vectors(count);
  }

  release(vectors: Float64Array[]): void {
    this.engine.release(vectors);
  }

  choices(): Choices {
    return this.fixed?.choices ?? this.engine.choices();
  }

  private run(
    mode: Mode,
    values: Float64Array,
    out: Float64Array,
    choices: Choices | undefined,
    tie: number,
    finish: (part: Part, sweep: Sweep) => void,
  ): void {
    const { engine, pass, weights, objective, fixed } = this;
    for (const part of pass) {
      const sweep = {
        sourceOf: (to: Part) => (to.isFeedback ? values : out),
        out,
        before: values,
        choices,
        weights,
        isCharged: !!this.variant.ratios,
        discount: objective.discount * engine.constantDiscounts[part.block],
        tie: tie / this.depth,
      };
      engine.sweeper.sweep(mode, part, sweep);
      fixed?.branches?.follow(part.states, out, (branch) =>
        engine.sweeper.sweep(mode, part, {
          ...sweep,
          out: branch.vector,
          choices: branch.choices,
        }),
      );
      finish(part, sweep);
    }
  }

  private addRewards(
    rewardsOf: (channel: number) => Float64Array,
    part: Part,
    out: Float64Array,
  ): void {
    const [first, end] = part.states;
    this.weights.forEach((weight, channel) => {
      if (weight === 0) return;
      const rewards = rewardsOf(channel);
      const ratios = channel === CHANNEL.divisor && this.variant.ratios;
      for (let state = first; state < end; state++)
        out[state] += ratios ? ratios[state] * (weight - rewards[state]) : weight * rewards[state];
    });
  }

  bellman(values: Float64Array, out: Float64Array, choices?: Choices, tie = 0): Change {
    const { fixed, variant } = this;
    const rewardsOf = fixed?.rewardsOf;
    const choosing = tie === IGNORING_TIES ? "improve" : "choose";
    const mode = fixed ? (rewardsOf ? "follow" : "collect") : choices ? choosing : "best";
    const whole = { low: Infinity, high: -Infinity, least: Infinity, most: -Infinity };
    this.run(mode, values, out, fixed?.choices ?? choices, tie, (part, sweep) => {
      const stops = this.stopsByPart.get(part)!;
      if (rewardsOf) this.addRewards(rewardsOf, part, out);
      applyStops(stops, out, fixed ? undefined : choices);
      const change = this.engine.sweeper.changeIn(
        part,
        sweep,
        !rewardsOf && stops.states.length === 0,
      );
      whole.least = Math.min(whole.least, change.least);
      whole.most = Math.max(whole.most, change.most);
      if (variant.atFeedback && !part.isFeedback) return;
      whole.low = Math.min(whole.low, change.low);
      whole.high = Math.max(whole.high, change.high);
    });
    // Where rows lose weight, it is as if to a stop, whose value does not change.
    return variant.leaks
      ? { ...whole, low: Math.min(0, whole.low), high: Math.max(0, whole.high) }
      : whole;
  }

  applyPolicy(choices: Choices, values: Float64Array, out: Float64Array): void {
    this.run("follow", values, out, choices, 0, () => {});
  }
}
