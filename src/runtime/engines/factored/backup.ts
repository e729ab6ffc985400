// The Bellman backup of a whole model, put together from the sweeps of its blocks.
import {
  applyStops,
  type Backup,
  type Choices,
  STOPPED,
  type Stops,
  type Variant,
} from "../backup.js";
import { CHANNEL } from "../../mdp/definition.js";
import { channelAt } from "../../mdp/formulas.js";
import type { Change } from "../change.js";
import type { FactoredEngine } from "./engine.js";
import { type Pass, passOver, sweepOver } from "./passes.js";
import type { Mode } from "./runner.js";
import type { Sweep } from "./sweeper.js";

/** One policy in place of all decisions, with what it collects in each state by channel. */
export interface Fixed {
  choices: Choices;
  rewardsOf(channel: number): Float64Array;
}

/** Rewards are worked out when they are first asked for. `objective` replaces the model's own. */
export function fixedPolicy(
  engine: FactoredEngine,
  choices: Choices,
  objective?: Float64Array,
): Fixed {
  const { space } = engine;
  const { program } = space;
  const known: (Float64Array | undefined)[] = [];
  known[CHANNEL.objective] = objective;
  const x = program.point(engine.time);
  const rewardsOf = (channel: number): Float64Array => {
    const rewards = new Float64Array(choices.length);
    for (let state = 0; state < rewards.length; state++) {
      if (choices[state] === STOPPED) continue;
      space.assign(x, state);
      program.decide(x, choices[state] >> 1);
      rewards[state] = channelAt(program, x, channel);
    }
    return rewards;
  };
  return { choices, rewardsOf: (channel) => (known[channel] ??= rewardsOf(channel)) };
}

function stopsWithin({ states, values }: Stops, [first, end]: [number, number]): Stops {
  const before = (limit: number): number => states.findLastIndex((state) => state < limit) + 1;
  const range = [before(first), before(end)];
  return { states: states.subarray(...range), values: values.subarray(...range) };
}

export class FactoredBackup implements Backup {
  readonly size: number;
  readonly discount: number;
  readonly stops: Stops;
  readonly sweepCost: number;
  readonly followShare: number;
  private readonly pass: Pass;
  /** How many blocks' errors can add up in one value. */
  private readonly depth: number;
  private readonly stopsByBlock: Stops[];

  constructor(
    private readonly engine: FactoredEngine,
    private readonly ownStops: Stops,
    private readonly variant: Variant = { weights: [1] },
    private readonly fixed?: Fixed,
    /** The vectors to give back on closing, with those of the backups that were varied from it. */
    private readonly lent = new Set<Float64Array>(),
  ) {
    const { blocks, program } = engine.space;
    const { weights, inPasses, stops } = variant;
    this.size = engine.size;
    this.discount = variant.discount ?? engine.discount;
    const [weight = 0] = weights;
    this.stops = stops ?? { ...ownStops, values: ownStops.values.map((end) => weight * end) };
    this.sweepCost = engine.sweepCost * (fixed ? engine.followShare : 1);
    this.followShare = fixed ? 1 : engine.followShare;
    this.pass = (inPasses ? passOver : sweepOver)(program.plan.blocks);
    this.depth = 1 + this.pass.isFeedback.filter((is) => !is).length;
    this.stopsByBlock = blocks.map(({ states }) => stopsWithin(this.stops, states));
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
    const { engine, ownStops, fixed, lent } = this;
    return new FactoredBackup(engine, ownStops, { ...this.variant, ...variant }, fixed, lent);
  }

  under(choices: Choices): Backup {
    const { engine, ownStops, variant, lent } = this;
    return new FactoredBackup(engine, ownStops, variant, fixedPolicy(engine, choices), lent);
  }

  vectors(count: number): Float64Array[] | undefined {
    const vectors = this.engine.vectors(count);
    for (const vector of vectors ?? []) this.lent.add(vector);
    return vectors;
  }

  release(vectors: Float64Array[]): void {
    this.engine.release(vectors.filter((vector) => this.lent.delete(vector)));
  }

  close(): void {
    this.release([...this.lent]);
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
    finish: (block: number, sweep: Sweep) => void,
  ): void {
    const { engine, pass, variant } = this;
    for (const block of pass.order) {
      const sweep = {
        sourceOf: (to: number) => (pass.isFeedback[to] ? values : out),
        out,
        before: values,
        choices,
        weights: variant.weights,
        discount: engine.discounts[block],
        tie: tie / this.depth,
      };
      engine.sweeper.sweep(mode, block, sweep);
      finish(block, sweep);
    }
  }

  private addRewards({ rewardsOf }: Fixed, block: number, out: Float64Array): void {
    const [first, end] = this.engine.space.blocks[block].states;
    this.variant.weights.forEach((weight, channel) => {
      if (weight === 0) return;
      const rewards = rewardsOf(channel);
      for (let state = first; state < end; state++) out[state] += weight * rewards[state];
    });
  }

  best(values: Float64Array, out: Float64Array, choices?: Choices, tie = 0): Change {
    const { fixed, variant, pass } = this;
    const mode = fixed ? "follow" : choices ? "choose" : "best";
    const whole = { low: Infinity, high: -Infinity, least: Infinity, most: -Infinity };
    this.run(mode, values, out, fixed?.choices ?? choices, tie, (block, sweep) => {
      const stops = this.stopsByBlock[block];
      if (fixed) this.addRewards(fixed, block, out);
      applyStops(stops, out, fixed ? undefined : choices);
      const change = this.engine.sweeper.changeIn(
        block,
        sweep,
        !fixed && stops.states.length === 0,
      );
      whole.least = Math.min(whole.least, change.least);
      whole.most = Math.max(whole.most, change.most);
      if (variant.atFeedback && !pass.isFeedback[block]) return;
      whole.low = Math.min(whole.low, change.low);
      whole.high = Math.max(whole.high, change.high);
    });
    // Where rows lose weight, it is as if to a stop, whose value does not change.
    return variant.leaks
      ? { ...whole, low: Math.min(0, whole.low), high: Math.max(0, whole.high) }
      : whole;
  }

  follow(choices: Choices, values: Float64Array, out: Float64Array): void {
    this.run("follow", values, out, choices, 0, () => {});
  }
}
