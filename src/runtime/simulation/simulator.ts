// Runs of the model as written: continuous draws, states between grid points, unknowns drawn once.
import { beliefSummariesOf } from "../beliefs/marginals.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Draw, Limit, Point } from "../mdp/definition.js";
import { Fault } from "../mdp/fault.js";
import { stopAt, terminalReward } from "../mdp/formulas.js";
import { sampledDecision } from "../solving/randomised-policy.js";
import { inWorld, policyOf } from "../policies/policies.js";
import type { Program } from "../mdp/program.js";
import { Streams, type Uniform } from "../context/random.js";
import { type Policy, UNPLANNED } from "../policies/policy.js";
import { discretisedWorld } from "./discretised.js";
import { beginner } from "./beginner.js";
import { Learner } from "./learner.js";
import { CUT_SHORT, type Design, FINISHED, pathColumns, type Records } from "./records.js";
import { Stepper } from "../mdp/stepper.js";
import { Trend } from "./trend.js";

/** A run that ends while a step still weighs more than this has left something out. */
const STILL_COUNTS = 1e-3;

function preparation(policy: Policy, x: Point, belief?: Weights): () => Promise<unknown> {
  return () => policy.prepare!(x, belief);
}

export class Simulator {
  private readonly streams: Streams;
  /** A randomised policy tosses these, so that it meets the same luck as the others. */
  private readonly coins: Streams;
  private readonly deciders: Policy[];
  private readonly learners: Learner[];
  private readonly beliefSummaries: ReturnType<typeof beliefSummariesOf>;
  private readonly stepper: Stepper;
  private readonly columns: ReturnType<typeof pathColumns>;
  private readonly begin: () => Point;
  private readonly limits: Limit[];
  /** By limit, the present step's weight under its discount. */
  private readonly limitWeights: Float64Array;
  /** By reward, what the present step adds to its total. */
  private readonly earned: Float64Array;
  private readonly trend?: Trend;
  private uniform!: Uniform;
  /** The present step's draws, for tracing a fault. */
  private drawn: number[] = [];
  private drawCount = 0;

  constructor(
    private readonly manager: Program,
    private readonly world: Program,
    private readonly design: Design,
    private readonly records: Records[],
  ) {
    if (design.discretised) this.world = discretisedWorld(world);
    const { rewards, learning } = world.definition;
    this.streams = new Streams(design.seed);
    this.coins = new Streams(~design.seed);
    this.deciders = design.policies.map((policy) => inWorld(manager, policyOf(manager, policy)));
    this.learners = design.tracks
      ? design.policies.map(({ mode = learning.mode, told }) => new Learner(manager, mode, told))
      : [];
    this.beliefSummaries = design.beliefSummaries.length > 0 ? beliefSummariesOf(manager) : [];
    this.stepper = new Stepper(this.world);
    this.columns = pathColumns(world, design.beliefSummaries);
    this.limits = world.equations.constraints ?? [];
    this.limitWeights = new Float64Array(this.limits.length);
    this.earned = new Float64Array(rewards.length);
    this.trend = design.watches ? new Trend(world, design) : undefined;
    this.begin = beginner(manager, this.world, design, this.draw, () => (this.drawCount = 0));
  }

  /** Each draw takes exactly one number, so policies that share a stream meet the same luck. */
  private readonly draw: Draw = (distribution) =>
    (this.drawn[this.drawCount++] = distribution.sample(this.uniform()));

  /** For policies that need no solving on the way. */
  run(run: number): void {
    if (!this.running(run).next().done) throw new Error("A policy has no plan for a belief.");
  }

  /** Where a policy has no plan for the present belief, this pauses and gives the means to make one. */
  *running(run: number): Generator<() => Promise<unknown>, void> {
    for (let policy = 0; policy < this.deciders.length; policy++) {
      this.uniform = this.streams.stream(run);
      try {
        yield* this.follow(policy, run);
      } catch (thrown) {
        // A policy's own lookahead sums over the draws instead of taking these.
        if (thrown instanceof Fault && this.drawCount > 0)
          thrown.draws = this.drawn.slice(0, this.drawCount);
        throw thrown;
      }
    }
  }

  /** What a path's row holds before anything is decided. */
  private openRow(
    paths: Float64Array,
    run: number,
    step: number,
    x: Point,
    belief?: Weights,
  ): Float64Array | undefined {
    const { design, columns, world } = this;
    if (run >= design.pathRuns || step > design.pathSteps) return undefined;
    const at = (run * (design.pathSteps + 1) + step) * columns.width;
    const row = paths.subarray(at, at + columns.width).fill(NaN);
    for (let slot = 0; slot < world.states.length; slot++) row[slot] = x[slot];
    for (let k = 0; k < this.beliefSummaries.length; k++)
      row[columns.beliefSummaries + k] = this.beliefSummaries[k].read(belief!);
    return row;
  }

  private *follow(policy: number, run: number): Generator<() => Promise<unknown>, void> {
    const { world, stepper, columns, limits, limitWeights, earned, trend } = this;
    const { totals, divisors, levels, trends, lengths, endings, held, surprises, paths } =
      this.records[policy];
    const { steps, burnIn, tapers, negligible, weights } = this.design;
    const { timeSlot, states, definition } = world;
    const [decider, learner] = [this.deciders[policy], this.learners[policy]];
    const count = definition.rewards.length;
    const per = definition.objective?.per;
    const keepsTime = world.criterion === "horizon" || !definition.objective;
    const total = totals.subarray(run * count, (run + 1) * count).fill(0);
    const heldHere = held.subarray(2 * run * states.length, 2 * (run + 1) * states.length).fill(0);
    divisors[run] = surprises[run] = 0;
    const firstLevel = run * limits.length;
    for (let k = 0; k < limits.length; k++) [levels[firstLevel + k], limitWeights[k]] = [0, 1];
    trend?.begin(trends, run);
    let x = this.begin();
    let after: Point = x.slice();
    let weight = 1;
    let coin: Uniform | undefined;
    let uniformDraw = 0;
    let belief = learner?.firstBelief(x, weights, !this.design.from);

    for (let step = 0; ; step++) {
      this.drawCount = 0;
      const row = this.openRow(paths, run, step, x, belief);
      const believing = world.writtenAt(belief);
      const stop = stopAt(believing, x);
      const isOver = stop >= 0 || x[timeSlot] >= world.horizon;
      for (let k = 0; isOver && k < count; k++) {
        const terminal = terminalReward(believing, x, k, believing.equations.trueTerminals);
        total[k] += earned[k] = weight * terminal;
        for (let own = 0; own < limits.length; own++)
          if (limits[own].reward === k) levels[firstLevel + own] += limitWeights[own] * terminal;
        if (row && (stop >= 0 || world.plan.ends[k])) row[columns.rewards + k] = terminal;
      }
      if (isOver) trend?.see(step, earned, x, 0);
      if (isOver || step === steps || weight < negligible) {
        lengths[run] = step;
        endings[run] = stop >= 0 ? stop : isOver || weight < STILL_COUNTS ? FINISHED : CUT_SHORT;
        return;
      }

      let chances = decider.chances?.(x, belief);
      if (chances && (step === 0 || !decider.isMixture))
        uniformDraw = (coin ??= this.coins.stream(run))();
      let decision =
        (step === 0 ? this.design.openings?.[policy] : undefined) ??
        (chances?.length ? sampledDecision(chances, uniformDraw) : decider.decide(x, belief));
      if (decision === UNPLANNED) {
        yield preparation(decider, x, belief);
        chances = decider.chances?.(x, belief);
        decision = chances?.length
          ? sampledDecision(chances, uniformDraw)
          : decider.decide(x, belief);
      }
      if (decision < 0) throw decider.fault(x, belief);
      world.decide(x, decision);
      const duration = stepper.step(x, this.draw, after, believing);
      const stepDiscount = duration === 1 ? world.discount : world.discount ** duration;
      for (let k = 0; k < count; k++) earned[k] = weight * stepper.reward(k, stepDiscount);
      const divisor = per === undefined ? duration : stepper.reward(per, 1);
      const tapered = trend?.see(step, earned, x, divisor);
      if (step >= burnIn) {
        const share = tapers ? tapered! : 1;
        for (let k = 0; k < count; k++) total[k] += share * earned[k];
        divisors[run] += share * divisor;
        for (let k = 0; k < limits.length; k++) {
          const { reward, discount } = limits[k];
          const own = discount ** duration;
          const amount = stepper.reward(reward, own);
          levels[firstLevel + k] += share * limitWeights[k] * amount;
          limitWeights[k] *= own;
        }
      }
      if (row) {
        for (let slot = states.length; slot < timeSlot; slot++) row[slot] = x[slot];
        for (let k = 0; k < definition.observations.length; k++)
          row[columns.observations + k] = stepper.observation(k);
        for (let k = 0; k < count; k++) row[columns.rewards + k] = stepper.reward(k, 1);
        row[columns.duration] = duration;
      }
      for (let slot = 0; slot < states.length; slot++) {
        const end = stepper.heldEnd(slot, after);
        if (end >= 0) heldHere[2 * slot + end]++;
      }
      this.drawCount = 0;
      if (learner) {
        const updated = learner.update(belief!, x, after, stepper.quantities);
        belief = updated.weights;
        if (!updated.isPossible) surprises[run]++;
      }
      after[timeSlot] = keepsTime ? x[timeSlot] + 1 : 0;
      [x, after] = [after, x];
      weight *= stepDiscount;
    }
  }
}
