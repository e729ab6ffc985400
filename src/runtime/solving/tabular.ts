import { fail, type Witness } from "../../base/diagnostics/diagnostic.js";
import { CLOSENESS, near } from "../../base/math/scalar.js";
import type { Weights } from "../mdp/belief-space.js";
import type { Point } from "../mdp/definition.js";
import { Dynamics } from "../mdp/dynamics.js";
import { STOPPED, tieAt } from "../engines/backup.js";
import {
  forEachDecision,
  meanDivisor,
  meanReward,
  stopAt,
  terminalReward,
} from "../mdp/formulas.js";
import {
  type Chances,
  chancesBy,
  likeliest,
  type RandomisedPolicy,
  merged,
} from "./randomised-policy.js";
import type { Program } from "../mdp/program.js";
import type { Frame } from "../solvers/horizon.js";
import type { Algorithm } from "../solvers/solved.js";
import { normalised } from "../mdp/situation.js";
import { forEachStart } from "../mdp/start.js";
import type { Numbering } from "../mdp/numbering.js";
import { PointCache } from "../mdp/point-cache.js";
import { cornersOf } from "../mdp/placing.js";
import { StateSpace } from "../mdp/state-space.js";
import type { Answer, Bounded, PortableSolution, Solution } from "./solution.js";
import { codeOf, decisionIn, isTiedIn } from "../../base/values/decision-code.js";

/** All of a solution, as data that can be sent to another thread. Values are those maximised. */
export interface SolutionData {
  numbering: Numbering;
  /** By time; without a horizon there is only time 0. Under `average` the values are relative. */
  frames: Map<number, Frame>;
  gains?: number | Float64Array;
  below: number;
  above: number;
  tie: number;
  converged: boolean;
  sweeps: number;
  engine: "sparse" | "factored";
  /** Where exchangeable parts were counted, the solution on counts. There are then no frames here: see `tabularOf`. */
  lumped?: SolutionData;
  /** Those that found a structure to use. */
  algorithms?: Algorithm[];
  /** Under `subject to`. The values are then the policy's own, and the codes its likeliest decisions. */
  constrained?: {
    randomisation: RandomisedPolicy;
    fromStart: { value: number; below: number; above: number };
    limits: Attained[];
  };
}

/** How a `subject to` comes out. */
export interface Attained {
  reward: string;
  relation: "<=" | ">=";
  bound: number;
  level: number;
  /** By how much the objective improves for each unit by which the bound is loosened. */
  price: number;
}

/** As a share of the value: ample for a sum of a few thousand terms. */
const OWN_ROUNDING = 1e-13;

/** The estimates, or the bounds that a frame has for each state. */
export type Side = "values" | "lower" | "upper";

export interface Option {
  decision: number;
  /** The Q-value. */
  q: number;
  gain: number;
}

/** A hypothesis with less weight than this moves a Q-value by far less than the default tolerance. */
const FAINT = 1e-8;

/** On grids this fine, the points around a state nearly always span its best decision. From the two duck stocks. */
const DEAR = { states: 1e5, entries: 2e4 };

/** For the transition alone, which takes as long for a faint hypothesis as for any other. */
function withoutFaintCases(program: Program): Program {
  const { weights, plan } = program;
  if (plan.beliefs!.inMoves || !weights.some((weight) => weight > 0 && weight < FAINT))
    return program;
  return program.at(normalised(weights.map((weight) => (weight < FAINT ? 0 : weight))));
}

/** Where the transition reads no grid, as when a shock is seen and then gone, a few lookaheads serve all the points between. */
function futuresFor({
  plan,
  slots,
  timeSlot,
  definition,
}: Program): PointCache<number> | undefined {
  if (plan.beliefs || !slots.some(({ grid }) => grid)) return undefined;
  const parents = plan.factors.flatMap((factor) => factor.parents);
  const reads = [...new Set([...(definition.stages ? [0] : []), ...parents, timeSlot])].filter(
    (slot) => slot <= timeSlot,
  );
  return reads.some((slot) => slots[slot].grid) ? undefined : new PointCache(reads);
}

/** Answers for any point: on a state from what was stored, and between states by one Bellman step. */
export class TabularSolution implements Solution {
  readonly method = "dynamic programming";
  readonly covers = "fixed weights";
  readonly space: StateSpace;
  /** Only a randomised policy has these. */
  readonly chances?: (x: Point) => Chances;
  /** Where exchangeable parts were counted, the solution on counts that this one reads. */
  readonly lumped?: TabularSolution;
  private readonly dynamics: Dynamics;
  private readonly futures?: PointCache<number>;
  /** Whether looking ahead at every decision would make a simulation take far longer than the solve. */
  private readonly isDear: boolean;

  constructor(
    readonly program: Program,
    readonly data: SolutionData,
  ) {
    this.space = new StateSpace(program, data.numbering);
    this.dynamics = new Dynamics(this.space);
    this.futures = futuresFor(program);
    const entries = program.plan.factors.reduce((all, factor) => all * factor.entries, 1);
    this.isDear =
      program.stages.length === 1 &&
      !program.definition.states.some(({ internal, counted }) => internal || counted) &&
      this.space.size > DEAR.states &&
      entries * program.decisionCount > DEAR.entries;
    const keyOf = (time: number): number => (program.criterion === "horizon" ? time : 0);
    this.chances =
      data.constrained &&
      chancesBy(this.space, data.constrained.randomisation, (time) => [
        keyOf(time),
        this.frameAt(time)?.codes,
      ]);
  }

  get table(): TabularSolution {
    return this;
  }

  get converged(): boolean {
    return this.data.converged;
  }

  get sweeps(): number {
    return this.data.sweeps;
  }

  toData(): PortableSolution {
    return { method: this.method, data: this.data };
  }

  get isMixture(): boolean | undefined {
    return this.data.constrained?.randomisation.once;
  }

  frameAt(time: number): Frame | undefined {
    return this.data.frames.get(this.program.criterion === "horizon" ? time : 0);
  }

  private valuesAt(time: number, side: Side = "values"): Float64Array {
    return (
      this.frameAt(time)?.[side] ??
      fail("usage", "The values at that time were not kept. Name it in `times` when solving.")
    );
  }

  /** With the objective's own sign. */
  bounded(
    maximised: number,
    { below, above }: { below: number; above: number } = this.data,
  ): Bounded {
    return this.signed(maximised, maximised - below, maximised + above);
  }

  private signed(maximised: number, least: number, most: number): Bounded {
    const { sign } = this.program;
    const [lower, upper] = sign > 0 ? [least, most] : [0 - most, 0 - least];
    return { value: sign * maximised + 0, lower, upper };
  }

  /** A value at a time, within the narrowest bounds that there are. */
  private boundedBy(valueOf: (side: Side) => number, time: number): Bounded {
    const value = valueOf("values");
    if (!this.frameAt(time)?.lower || !this.frameAt(time + 1)?.lower) return this.bounded(value);
    // A step from between states, or a mean over starts, has its own rounding.
    const slack = Number.isFinite(value) ? OWN_ROUNDING * Math.abs(value) : 0;
    const [least, most] = [valueOf("lower") - slack, valueOf("upper") + slack];
    return this.signed(value, Math.min(value, least), Math.max(value, most));
  }

  /** The stored value of a state, with its bounds and the objective's own sign. */
  storedBounds(state: number, time: number): Bounded {
    return this.boundedBy((side) => this.storedValue(state, time, side), time);
  }

  /** How far another Q-value may be from `q` and tie. Bounds by state can tell small ones apart. */
  private tieNear(q: number): number {
    const tie = tieAt(this.data.tie, q);
    return this.frameAt(0)?.lower ? Math.min(tie, CLOSENESS * Math.abs(q)) : tie;
  }

  /** The stored value of a state, as maximised. */
  storedValue(state: number, time: number, side?: Side): number {
    const { gains } = this.data;
    return gains === undefined
      ? this.valuesAt(time, side)[state]
      : typeof gains === "number"
        ? gains
        : gains[state];
  }

  /** Of all the allowed decisions, or of those `among` some. */
  options(x: Point, among?: number[], side?: Side, program = this.program): Option[] {
    const { dynamics } = this;
    const moving = program === this.program ? program : withoutFaintCases(program);
    const { gains = 0 } = this.data;
    const future = dynamics.expectationsOf(this.valuesAt(x[program.timeSlot] + 1, side), moving);
    const futures = side === undefined || side === "values" ? this.futures : undefined;
    const options: Option[] = [];
    forEachDecision(
      program,
      x,
      (decision) => {
        const reward = program.sign * meanReward(program, x, program.definition.objective!.reward);
        const gain = typeof gains === "number" ? gains : dynamics.expectation(x, gains, moving);
        const forgone = program.criterion === "average" ? gain * meanDivisor(program, x) : 0;
        options.push({
          decision,
          gain,
          q: reward - forgone + program.stepDiscount * (futures?.get(x, future) ?? future(x)),
        });
      },
      among,
    );
    return options;
  }

  private lowersGain(gain: number, best: number): boolean {
    return gain < best - (this.data.below + this.data.above) && !near(gain, best);
  }

  private bestOf(options: Option[]): Option {
    let [gain, q] = [-Infinity, -Infinity];
    for (const option of options) gain = Math.max(gain, option.gain);
    for (const option of options)
      if (!this.lowersGain(option.gain, gain)) q = Math.max(q, option.q);
    const least = q - this.tieNear(q);
    for (const option of options)
      if (option.q >= least && !this.lowersGain(option.gain, gain)) return option;
    // Where no total exists, no decision compares with another.
    return options[0];
  }

  /** The engines mark ties by one allowance for all states, which is too wide for those with tiny values. */
  confirmed(code: number, state: number, time: number): number {
    if (!isTiedIn(code) || !this.frameAt(0)?.lower || this.data.constrained) return code;
    const value = this.frameAt(time)!.values![state];
    const isJudged = this.program.criterion !== "horizon" || this.frameAt(time + 1)?.values;
    if (!isJudged || this.tieNear(value) === tieAt(this.data.tie, value)) return code;
    const x = this.program.point(time);
    this.space.assign(x, state);
    return codeOf(decisionIn(code), this.answer(x).tied);
  }

  private storedCode(x: Point): number {
    const state = this.space.indexAt(x);
    return state < 0
      ? STOPPED
      : (this.frameAt(x[this.program.timeSlot])?.codes?.[state] ?? STOPPED);
  }

  /** Other weights than its own count in this one step. */
  decide(x: Point, weights?: Weights): number {
    const { program } = this;
    if (this.chances) return likeliest(this.chancesAt(x));
    if (program.plan.beliefs && weights?.some((weight, k) => !near(weight, program.weights[k])))
      return this.greedyAt(x, program.at(weights));
    const code = this.storedCode(x);
    if (code !== STOPPED) return decisionIn(code);
    return this.greedyAt(x, program, this.isDear ? this.spanAround(x) : undefined);
  }

  /** Tests whether each action of a decision lies between those that the grid points around `x` take. */
  private spanAround(x: Point): ((decided: Point) => boolean) | undefined {
    const { program, space } = this;
    const codes = this.frameAt(x[program.timeSlot])?.codes;
    const { actions } = program;
    const [least, most] = [actions.map(() => Infinity), actions.map(() => -Infinity)];
    for (const state of cornersOf(space, x)) {
      const code = codes?.[state] ?? STOPPED;
      if (code === STOPPED) return undefined;
      program.decide(x, decisionIn(code));
      for (let k = 0; k < actions.length; k++) {
        least[k] = Math.min(least[k], x[actions[k]]);
        most[k] = Math.max(most[k], x[actions[k]]);
      }
    }
    return (decided) =>
      actions.every((slot, k) => least[k] <= decided[slot] && decided[slot] <= most[k]);
  }

  /** Among the allowed decisions that are `likely`, if there are any. */
  private greedyAt(x: Point, program = this.program, likely?: (decided: Point) => boolean): number {
    const tried: number[] = [];
    forEachDecision(program, x, (decision) => (likely?.(x) ?? true) && tried.push(decision));
    if (tried.length === 0 && likely) return this.greedyAt(x, program);
    if (tried.length === 1) return tried[0];
    return this.bestOf(this.options(x, tried, undefined, program)).decision;
  }

  /** Where nothing that the points around do is allowed, a randomised policy does what is best for the objective. */
  private chancesAt(x: Point): Chances {
    const chances = this.chances!(x);
    return chances.length > 0 ? merged(chances) : [[this.bestOf(this.options(x)).decision, 1]];
  }

  private hasEnded(x: Point): boolean {
    return x[this.program.timeSlot] >= this.program.horizon || stopAt(this.program, x) >= 0;
  }

  /** As maximised. */
  valueAt(x: Point, side: Side = "values"): number {
    const { program } = this;
    if (this.hasEnded(x))
      return program.sign * terminalReward(program, x, program.definition.objective!.reward);
    const state = this.space.indexAt(x);
    if (state >= 0) return this.storedValue(state, x[program.timeSlot], side);
    const options = this.options(x, undefined, side);
    if (side === "upper") return options.reduce((most, { q }) => Math.max(most, q), -Infinity);
    const valueOf = ({ gain, q }: Option): number => (program.criterion === "average" ? gain : q);
    if (!this.chances) return valueOf(this.bestOf(options));
    const chances = new Map(this.chancesAt(x));
    return options.reduce(
      (sum, option) => sum + (chances.get(option.decision) ?? 0) * valueOf(option),
      0,
    );
  }

  /** From the start. Without one, only a long-run average that is the same everywhere. */
  headline(): Bounded | undefined {
    const { gains, constrained } = this.data;
    if (constrained) return this.bounded(constrained.fromStart.value, constrained.fromStart);
    if (!this.program.equations.start)
      return typeof gains === "number" ? this.bounded(gains) : undefined;
    return this.boundedBy((side) => this.valueFromStart(side), 0);
  }

  /** As maximised, for a model that has a start. */
  valueFromStart(side?: Side): number {
    let mean = 0;
    forEachStart(this.program, (x, probability) => {
      if (probability > 0) mean += probability * this.valueAt(x, side);
    });
    return mean;
  }

  /** It is for its own weights. */
  answer(given: Point): Answer {
    const { program } = this;
    const x = given.slice();
    const state = program.show(x, program.states);
    const bounded = this.boundedBy((side) => this.valueAt(x, side), x[program.timeSlot]);
    if (this.hasEnded(x)) {
      return {
        state,
        action: null,
        value: bounded.value,
        lower: bounded.value,
        upper: bounded.value,
        tied: false,
        choices: [],
      };
    }
    const options = this.options(x);
    const stored = this.storedCode(x);
    const chosen =
      options.find(({ decision }) => stored !== STOPPED && decision === decisionIn(stored)) ??
      this.bestOf(options);
    const actionOf = (decision: number): Witness => {
      program.decide(x, decision);
      return program.show(x, program.actions);
    };
    if (this.chances) {
      const chances = new Map(this.chancesAt(x));
      const choices = options.map(({ decision }) => ({
        action: actionOf(decision),
        loss: null,
        probability: chances.get(decision) ?? 0,
      }));
      return { state, action: actionOf(this.decide(x)), ...bounded, tied: false, choices };
    }
    const choices = options.map(({ decision, q, gain }) => {
      const loss = chosen.q - q;
      return {
        action: actionOf(decision),
        loss: this.lowersGain(gain, chosen.gain) ? null : loss > this.tieNear(q) ? loss : 0,
      };
    });
    const tied = choices.filter(({ loss }) => loss === 0).length > 1;
    return { state, action: actionOf(chosen.decision), ...bounded, tied, choices };
  }
}
