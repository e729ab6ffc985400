// Runs of a policy in a model that has any chosen set of its discretisations, from none to all.
// A run meets the same luck under every choice, so the differences between them are sharp.
import { ruleOf } from "../../base/math/rules.js";
import type { Weights } from "../mdp/belief-space.js";
import { Streams, type Uniform } from "../context/random.js";
import type { Draw, Point } from "../mdp/definition.js";
import { Fault } from "../mdp/fault.js";
import { stopAt, terminalReward } from "../mdp/formulas.js";
import { ontoGrid } from "../mdp/placing.js";
import type { Program } from "../mdp/program.js";
import type { Situation } from "../mdp/situation.js";
import { placeStates } from "../mdp/start.js";
import { sampledDecision } from "../solving/randomised-policy.js";
import type { Policy } from "../policies/policy.js";
import { byRule } from "../simulation/discretised.js";
import { Learner } from "../simulation/learner.js";
import { drawUnknowns, Stepper } from "../mdp/stepper.js";
import type { BeliefGrid, Discretisation } from "./discretisations.js";

const SEED = 1;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
/** A run ends once discounting leaves a step less weight than this. */
export const NEGLIGIBLE = 1e-3;
/** This share of the rewards that an average leaves out adds to its size, so that one which dies out has a scale. */
const BURN_IN_SHARE = 0.02;

/** A reward as the objective or a `subject to` counts it. */
export interface Measure {
  reward: number;
  discount: number;
}

/** The model that the policy sees, the world that it is followed in, and how its beliefs move. */
export interface Setting {
  manager: Program;
  world: Program;
  /** Whether the weights on the unknowns move. */
  learns: boolean;
  /** Whether the unknowns keep their values through a run. If not, they are drawn afresh in every step. */
  drawsOnce: boolean;
  measures: Measure[];
}

/** Where runs begin: in one of these, or with none, at the model's start. */
export type Starts = (Situation & { probability: number })[];

export interface Run {
  /** By measure: the total, and that of the absolute values. */
  totals: number[];
  sizes: number[];
  /** Under `average`, the total of what the rewards are averaged over; otherwise 1. */
  divisor: number;
  steps: number;
  /** Whether a `stop when` ended it, and whether the limit on its steps left something out. */
  isStopped: boolean;
  isCut: boolean;
  /** Whether it drew nothing, so that every other run is the same. */
  isCertain: boolean;
}

/** The position that a number in (0, 1) picks among shares that add up to 1. */
function picked(shares: ArrayLike<number>, uniform: number): number {
  let last = 0;
  for (let k = 0; k < shares.length && uniform >= 0; k++) {
    if (shares[k] > 0) last = k;
    uniform -= shares[k];
  }
  return last;
}

export class Walker {
  /** By stage: the steps taken, and for each state how many ended held at each end of its grid. */
  readonly visits: number[];
  readonly held: Float64Array[];
  private readonly streams = new Streams(SEED);
  /** Tosses that only some choices make come from these, which keeps the draws in step. */
  private readonly coins = new Streams(~SEED);
  private readonly stepper: Stepper;
  private readonly learner?: Learner;
  private readonly grids: number[];
  private readonly rules: string[];
  private readonly beliefGrid?: BeliefGrid;
  private readonly chances: number[];
  private number = 0;
  /** What the manager believes at this step of the run. */
  private belief?: Weights;
  private uniform?: Uniform;
  private coin?: Uniform;
  /** The present step's draws, for tracing a fault. */
  private drawn: number[] = [];

  constructor(
    private readonly setting: Setting,
    private readonly starts: Starts,
    private readonly deciderFor: (weights?: Weights) => Policy,
    chosen: Discretisation[],
  ) {
    const { manager, world, learns } = setting;
    this.stepper = new Stepper(world);
    if (manager.plan.beliefs && (learns || manager.beliefs.cases.hidden.length > 0))
      this.learner = new Learner(manager, learns ? "active" : "none");
    this.grids = chosen.flatMap((own) => (own.kind === "grid" ? own.slots : []));
    this.rules = chosen.flatMap((own) => (own.kind === "rule" ? own.rule : []));
    this.beliefGrid = chosen.find((own) => own.kind === "points");
    this.chances = starts.map(({ probability }) => probability);
    this.visits = world.stages.map(() => 0);
    this.held = world.stages.map(() => new Float64Array(2 * world.states.length));
  }

  private luck(): number {
    return (this.uniform ??= this.streams.stream(this.number))();
  }

  private uniformDraw(): number {
    return (this.coin ??= this.coins.stream(this.number))();
  }

  private readonly draw: Draw = (distribution) => {
    const isRuled = this.rules.length > 0 && this.rules.includes(ruleOf(distribution));
    const value = (isRuled ? byRule(distribution) : distribution).sample(this.luck());
    this.drawn.push(value);
    return value;
  };

  /** Draws the unknowns by the present weights, and the hidden states too if `whole`. */
  private drawUnseen(x: Point, whole: boolean, uniform: number): void {
    const { manager, world } = this.setting;
    const { hypotheses, hidden, hiddenCount } = manager.beliefs.cases;
    const unseen = picked(this.belief!, uniform);
    const values = hypotheses[Math.floor(unseen / hiddenCount)];
    for (let k = 0; k < values.length; k++) x[world.unknowns[k]] = values[k];
    if (whole) world.assign(x, hidden, unseen % hiddenCount);
  }

  private begin(): [Point, Policy] {
    const { starts, chances, setting, draw } = this;
    const { manager, world } = setting;
    const x = world.point();
    if (starts.length === 0) {
      drawUnknowns(world, x, draw);
      this.drawn = [];
      placeStates(world, "start", x, world.equations.drawStart!(x, draw), x);
      return [x, this.deciderFor()];
    }
    const start = starts[starts.length > 1 ? picked(chances, this.luck()) : 0];
    x.set(start.x.subarray(0, world.timeSlot + 1));
    if (manager.plan.beliefs) {
      this.belief = start.weights;
      // The truth often matters more than all later luck, so the runs share it out evenly.
      this.drawUnseen(x, true, ((this.number + 1) * GOLDEN_RATIO) % 1);
    }
    return [x, this.deciderFor(start.weights)];
  }

  /** Moves the beliefs to a point of their grid by its share, which tells the manager a little. */
  private roundBeliefs(x: Point, { simplex, tracking }: BeliefGrid): void {
    const count = simplex.split(tracking.project(this.belief!), 1);
    if (count === 1) return;
    const vertex = simplex.vertices[picked(simplex.shares.subarray(0, count), this.uniformDraw())];
    this.belief = tracking.expand(simplex.point(vertex));
    this.drawUnseen(x, true, this.uniformDraw());
  }

  /** Takes one decided step, and gives its duration. */
  private advance(x: Point, after: Point): number {
    const { stepper, learner, beliefGrid } = this;
    const { manager, world, drawsOnce } = this.setting;
    if (!manager.plan.beliefs) drawUnknowns(world, x, this.draw);
    else if (!drawsOnce) this.drawUnseen(x, false, this.luck());
    after.set(x);
    this.drawn.length = 0;
    const duration = stepper.step(x, this.draw, after, world.writtenAt(this.belief));
    this.drawn.length = 0;

    const stage = world.stages.length > 1 ? x[0] : 0;
    this.visits[stage]++;
    for (let slot = 0; slot < world.states.length; slot++) {
      const end = stepper.heldEnd(slot, after);
      if (end >= 0) this.held[stage][2 * slot + end]++;
    }
    if (learner) this.belief = learner.update(this.belief!, x, after, stepper.quantities).weights;
    for (const slot of this.grids)
      if (world.has(after, slot))
        after[slot] = ontoGrid(world.slots[slot].domain, after[slot], this.uniformDraw());
    if (beliefGrid) this.roundBeliefs(after, beliefGrid);
    return duration;
  }

  private follow(steps: number): Run {
    const { stepper } = this;
    const { world, measures } = this.setting;
    const { timeSlot, criterion, definition } = world;
    const per = definition.objective?.per;
    const keepsTime = criterion === "horizon" || !definition.objective;
    const burnIn = criterion === "average" ? Math.floor(steps / 5) : 0;
    const [totals, sizes, weights] = [0, 0, 1].map((first) => measures.map(() => first));
    const add = (k: number, amount: number): void => {
      totals[k] += weights[k] * amount;
      sizes[k] += weights[k] * Math.abs(amount);
    };
    const [first, decider] = this.begin();
    let [x, after]: Point[] = [first, first.slice()];
    let [step, divisor, uniformDraw, heaviest] = [0, 0, 0, 1];
    let isStopped = stopAt(world.writtenAt(this.belief), x) >= 0;

    while (!isStopped && x[timeSlot] < world.horizon && step < steps && heaviest >= NEGLIGIBLE) {
      this.drawn.length = 0;
      const chances = decider.chances?.(x, this.belief);
      if (chances && (step === 0 || !decider.isMixture)) uniformDraw = this.luck();
      const decision = chances?.length
        ? sampledDecision(chances, uniformDraw)
        : decider.decide(x, this.belief);
      if (decision < 0) throw decider.fault(x, this.belief);
      world.decide(x, decision);
      const duration = this.advance(x, after);
      if (step++ >= burnIn) {
        heaviest = 0;
        for (let k = 0; k < measures.length; k++) {
          const { reward, discount } = measures[k];
          const wait = duration === 1 ? discount : discount ** duration;
          add(k, stepper.reward(reward, wait));
          heaviest = Math.max(heaviest, (weights[k] *= wait));
        }
        divisor += per === undefined ? duration : stepper.reward(per, 1);
        // Under a horizon even the last step counts, since a terminal reward may be large.
        if (keepsTime) heaviest = 1;
      } else {
        for (let k = 0; k < measures.length; k++)
          sizes[k] += BURN_IN_SHARE * Math.abs(stepper.reward(measures[k].reward, 1));
      }
      after[timeSlot] = keepsTime ? x[timeSlot] + 1 : 0;
      [x, after] = [after, x];
      isStopped = stopAt(world.writtenAt(this.belief), x) >= 0;
    }

    const isOver = isStopped || x[timeSlot] >= world.horizon;
    const ending = world.writtenAt(this.belief);
    measures.forEach(({ reward }, k) => {
      if (isOver) add(k, terminalReward(ending, x, reward, ending.equations.trueTerminals));
      else if (weights[k] < 1 && !keepsTime) {
        // What discounting leaves is taken to earn at the rate of the run so far.
        totals[k] /= 1 - weights[k];
        sizes[k] /= 1 - weights[k];
      }
    });
    return {
      totals,
      sizes,
      divisor: criterion === "average" ? divisor : 1,
      steps: step,
      isStopped,
      isCut: !isOver && heaviest >= NEGLIGIBLE && criterion !== "average" && !keepsTime,
      isCertain: !this.uniform && !this.coin && !world.plan.beliefs,
    };
  }

  /** Quickest in increasing order of `number`.  */
  run(number: number, steps: number): Run {
    [this.number, this.uniform, this.coin] = [number, undefined, undefined];
    try {
      return this.follow(steps);
    } catch (thrown) {
      if (thrown instanceof Fault && this.drawn.length > 0) thrown.draws = this.drawn;
      throw thrown;
    }
  }
}
