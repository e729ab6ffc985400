// What the compiler hands to the runtime: a description of the model, a plan, and its equations.
import type { Units } from "../../base/values/units.js";
import type { Distribution } from "../../base/math/distribution.js";
import type * as math from "../../base/math/index.js";
import type { DomainData } from "../../base/values/domain.js";
import type { Alike, AlikeLaw } from "./alike.js";
import type { ContinuousEquations } from "../continuous/equations.js";
import type { Circuit } from "./circuit.js";
import type { ConcaveEquations, ConcavePlan } from "./concave.js";

/**
 * One value for each slot: the states, then the actions, then the time, the plan's
 * auxiliaries and the unknowns. Labels and booleans are held as their codes.
 */
export type Point = Float64Array;

/** Takes the outcomes of one factor; equal ones add up. */
export interface Sink {
  add(probability: number, value: number): void;
  addAll(probability: number, values: number[]): void;
  /** A short cut, where there is one: the outcome by its number among the combinations of the targets. */
  put?(combination: number, probability: number): void;
  /** Whether no outcome with this value in this position is wanted, so that none need be listed. */
  rulesOut?(position: number, value: number): boolean;
}

export type Formula = (x: Point) => number;
export type Filling = (x: Point, row: Sink) => void;
export type Draw = (distribution: Distribution) => number;

/** A `subject to`. */
export interface Limit {
  reward: number;
  atMost: boolean;
  bound: number;
  discount: number;
  /** As in `Equations.rewards`, but with this discount, and times `scale`. */
  mean: Formula;
  /** Where time is a state, what turns the objective's discount so far into this one. */
  scale?: Formula;
}

/** Conditions give 1, 0, or NaN where they are undefined. */
export interface Equations {
  discount: number;
  horizon: number;
  /** With `upper`, the answer for the whole box of states from `x` up to it. */
  exists(x: Point, upper?: Point): number;
  stops: Formula[];
  allows: Formula;
  /** Whether the requirements that read only actions hold. */
  possible: Formula;
  /**
   * Where decisions are many, whether `allows` holds in the box from `x` up to `upper`: 0 if nowhere
   * in it, and 2 if it may everywhere. It reads no belief.
   */
  mayAllow?: (x: Point, upper: Point) => number;
  /** Each reward's mean, given the state and the decision. What comes at the end is discounted. */
  rewards: Formula[];
  undiscounted?: Formula[];
  constraints?: Limit[];
  /** Under beliefs, the first are means over what is unseen. */
  terminals: Formula[];
  trueTerminals?: Formula[];
  /** The mean. */
  duration: Formula;
  factors: Filling[];
  /** Points with the same key, a whole number below `Plan.rowKeys`, have the same transition. -1 is none. */
  rowKey?: Formula;
  /** Present where a kernel may build explicit rows. */
  circuit?: () => Circuit;
  /** Goes with `Plan.concave`. */
  concave?: ConcaveEquations;
  /** One for each of `Plan.tables`. */
  tables: Formula[];
  /** One for each of `Plan.evidence` and then of their `byRule` and `parts`, given the unknowns and hidden states at the point. */
  evidence: ((x: Point, row: Sink, evidence: EvidenceReader) => void)[];
  policies: ((x: Point) => number[])[];
  /** Where a state that a transform added lies between its members: the points around, with their shares. */
  around?(x: Point): [Point, number][] | undefined;
  /** The joint prior of the unknowns, where beliefs weigh them. */
  prior?: Filling;
  start?: Filling;
  /** Goes with `Plan.alike`. The start is there if it is drawn, and treats the parts alike. */
  alike?: { step: AlikeLaw; start?: AlikeLaw };
  /** Those that have `truths` are not drawn, and priors that read them see those. */
  drawUnknowns(x: Point, draw: Draw, truths: (number | undefined)[]): number[];
  drawStart?: (x: Point, draw: Draw) => number[];
  /**
   * One step of the model as written. It gives the next states, the observations, the duration, each
   * reward, and each reward's part at the end. What needs a draw is done anew while `again` says so.
   */
  step(x: Point, draw: Draw, out: Float64Array, again?: () => boolean): void;
  counting?: {
    /** Each outcome of a step's counted draws: the objective's reward, what is added to each count, and what would be if all were seen. */
    gains: Filling;
    /** By draw and count, what is added where the step's quantities were these. NaN is not known. */
    recorded(x: Point, quantities: Float64Array): number[][];
  };
  /** Present in a model with `within`. */
  continuous?: ContinuousEquations;
  /** The model's `let`s that read several states and nothing else, with the slots that they read. */
  summaries?: { name: string; reads: number[]; formula: Formula }[];
}

/** What generated code asks about the unseen. */
export interface BeliefReader {
  /** Under one belief. `reads` are all the slots that the formula's other terms depend on. */
  mean(x: Point, formula: Formula, reads?: number[]): number;
}

/** What generated code asks about the things that were seen. */
export interface EvidenceReader {
  /** The distribution of w, weighted by the likelihood of what was seen of `a + b * w`. */
  observed(distribution: Distribution, a: number, b: number, quantity: number): Distribution;
}

/** The equations under a belief. What does not depend on that is computed once, beforehand. */
export type EquationsUnder = (belief: BeliefReader) => Equations;
export type MathLibrary = typeof math;
/** Gives a parameter's values from its defaults, by its position. */
export type ParameterReader = (position: number, defaults: ArrayLike<number>) => Float64Array;

/** Generated code. It uses nothing but its arguments, and gives its functions under a belief. */
export type Generated<Functions> = (
  math: MathLibrary,
  parameter: ParameterReader,
) => (belief: BeliefReader) => Functions;

export interface PartData {
  name: string;
  domain: DomainData;
  grid?: boolean;
  /** Whether it is continuous, so that its members are only mdpc's choice. It is then a `grid` too. */
  within?: boolean;
  hidden?: boolean;
  /** Whether it is a parameter of a posterior. It may leave its set, at whose ends solving holds it. */
  counted?: boolean;
  /** Whether a transform added it, so that it is neither shown nor coarsened. */
  internal?: boolean;
  /** An auxiliary that may be undefined has one more position, after its members. */
  partial?: boolean;
}

export interface ParameterData {
  name: string;
  indices: DomainData[];
  within: DomainData | { low: number; high: number };
  structural?: boolean;
}

/** A conditional table: the joint distribution of some next states, or of some auxiliaries. */
export interface Factor {
  targets: number[];
  parents: number[];
  /** Estimates: the outcomes summed for one row, and the entries that the row then has. */
  outcomes: number;
  entries: number;
  /** The stage in which it applies, if not the first. */
  stage?: number;
  /** Whether it reads unknowns from the point, and so must be mixed over them. */
  mixed?: boolean;
  /** Whether each of its outcomes ends with the step's duration. */
  lasts?: boolean;
  /** Whether its one target is sure to keep its value. */
  keeps?: boolean;
  /** Whether it makes no draw, so that its one target has one value. */
  sure?: boolean;
  /** For a sure move on a grid whose table would be large: the last of these gives its value. */
  computed?: Instruction[];
  /** Where it tells only a few kinds of decision apart, how many. */
  contexts?: number;
  /** Whether it follows a tail past 1e-12, where it may lead to states that do not exist. */
  far?: boolean;
}

/** A next state by its slot, an observation by its position after the states, or after those the duration. */
export interface Quantity {
  id: number;
  /** Whether it has a density, and whether a hidden state reads its draw too. */
  continuous?: boolean;
  entangled?: boolean;
  /** Whether the step's duration reads its draw. */
  timing?: boolean;
  /** For a state with a density, the least probability that can matter, if a far tail can. */
  least?: number;
  /** Why its likelihood cannot be computed. */
  problem?: string;
}

/** Next states and observations that share draws. Given the unseen, groups are independent. */
export interface EvidenceGroup {
  stage: number;
  quantities: Quantity[];
  parents: number[];
  /** The positions of the unknowns that it reads. */
  unknowns: number[];
  /** If its likelihood sets a rule aside, the one of `Equations.evidence` that keeps it, and observes nothing. */
  byRule?: number;
  /** Whether a reading of it has a tail, which a plan must cut somewhere. */
  hasTail?: boolean;
  /** Whether it can teach anything about the unseen, or moves a hidden state. */
  informative: boolean;
  /** Whether each of its outcomes ends with the step's discount and duration. */
  lasts?: boolean;
  /** The duration, where it is left out of the quantities because it has no likelihood. */
  unread?: Quantity;
  /** The same quantities in smaller groups, where some readings depend on the rest only through next hidden states. */
  parts?: EvidencePart[];
  /** For records, the same quantities in groups of which the later are given some of the earlier. */
  conditionals?: EvidencePart[];
}

export interface EvidencePart extends EvidenceGroup {
  /** Its place in `Equations.evidence`. */
  number: number;
  /** Whether it reads the hidden states after the step, which it is given in place of those before. */
  readsNext?: boolean;
  /** The quantities whose recorded values it is given. */
  given?: number[];
}

/** One operation of the payoff. Its arguments are earlier operations; a table's is its number. */
export interface Instruction {
  op: string;
  args: number[];
}

/**
 * The rewards that a Bellman backup weighs and adds up: the objective's, the duration, what an
 * average is taken over, and then one for each constraint. More of the first and the last is better.
 */
export const CHANNEL = { objective: 0, duration: 1, divisor: 2, firstLimit: 3 };

export interface Payoff {
  instructions: Instruction[];
  /** The instructions that give each channel which solving needs, and whether the decision is allowed. */
  channels: (number | null)[];
  allowed?: number;
  /** Whether all of these are certain to be finite. */
  sound: boolean;
}

/** The part of a block's transition that leads to one block. */
export interface Edge {
  to: number;
  /** The factors that each step sums, outermost first. A last step with none only adds the payoff. */
  order: number[][];
}

/** A product space of states with its decisions: a stage, or the whole of a model without stages. */
export interface Block {
  edges: Edge[];
  /** The states and actions looped over outside the kernels, outermost first. */
  outer: number[];
  /** The factor of a state that moves by itself, as a month does, if that is summed first and looped over outermost. */
  clock?: number;
  payoff: Payoff;
  /** Estimated multiply-adds for its part of a factored sweep. */
  cost: number;
}

/** What a formula reads and costs, where it could not be proved finite. */
export interface FinitenessCheck {
  reads: number[];
  outcomes: number;
}

/** Neighbouring actions that a `require` ties together, and about how many of their combinations it leaves. */
export interface JointAction {
  slots: number[];
  count: number;
}

export interface Plan {
  auxiliaries: PartData[];
  /** In each stage those of auxiliaries come first, each after those of its parents. */
  factors: Factor[];
  /** One for each stage. */
  blocks: Block[];
  /** Each is one dimension of the factored engine, named by its first slot. */
  joint?: JointAction[];
  /** The exchangeable parts, if there are any. */
  alike?: Alike;
  /** Whether some factor adds up its draws by convolution. */
  convolves?: boolean;
  /** The slots that each tabulated part of a payoff, or of a computed move, reads. */
  tables: number[][];
  /** The order of the states in the factored engine's vectors, as in `Numbering`. */
  stateOrder: number[];
  /** Estimated multiply-adds for one factored sweep. */
  sweepCost: number;
  /** How many values `Equations.rowKey` has; 0 if there is none. */
  rowKeys: number;
  /** Present if one action's values can be searched. */
  concave?: ConcavePlan;
  /** Estimated nanoseconds for one simulated step. */
  stepCost: number;
  /** What `require`, `stop when` and `states where` read. */
  allowsReads: number[];
  stopsReads: number[];
  existsReads: number[];
  /** Whether the model has `states where`, and whether a step depends on the time. */
  restricted: boolean;
  timed: boolean;
  /** Whether `Equations.exists` can judge a whole box of states. */
  prunes?: boolean;
  /** Whether a step can take another time than 1. */
  semiMarkov: boolean;
  /** Whether a duration, or what an average is taken over, may be anything but a positive number. */
  instant: boolean;
  /** By reward, whether it has a terminal part. */
  ends: boolean[];

  /** The start's joint outcomes, by estimate. */
  startOutcomes: number;
  doubts: { rewards: (FinitenessCheck | null)[]; terminals: (FinitenessCheck | null)[] };
  evidence: EvidenceGroup[];
  /**
   * Present where beliefs weigh the unseen. Says where an `expected` reads them: in the transition,
   * anywhere in what is solved, or anywhere at all; and whether the start depends on the unseen.
   */
  beliefs?: { inMoves: boolean; inProblem: boolean; inAnything: boolean; inStart: boolean };
}

export type LearningMode = "active" | "passive" | "none";

export interface Stage {
  name: string;
  states: number[];
  actions: number[];
}

/** An unknown that is learnt by counting, or the outcomes of one Dirichlet. */
export interface CountedPrior {
  family: "beta" | "gamma" | "dirichlet";
  /** The states that are its posterior's parameters, and their values in the prior. */
  slots: number[];
  prior: number[];
}

export interface Definition {
  description?: string;
  units?: Units;
  states: PartData[];
  actions: PartData[];
  parameters: ParameterData[];
  unknowns: ParameterData[];
  observations: { name: string; domain?: DomainData }[];
  /** With the slots that exist in each. The first state then says which stage it is. */
  stages?: Stage[];
  /** With stages and a horizon, the state that holds the time. The last stop is then the horizon. */
  clock?: number;
  learning: { mode: LearningMode; points?: number };
  /** The counts are the last states, and grow by multiples of their `units`. If bounded, their sets hold all that they can come to. */
  counting?: { priors: CountedPrior[]; units: number[]; isBounded: boolean };
  /** The draws that solving takes by a rule, such as `nodes 5`, and simulation does not. */
  rules?: { name: string; rule: string }[];
  /**
   * Present where a model with `within` is to be solved on its lists, as a finite one. `error` is what
   * that is estimated to cost, as a share of a value.
   */
  listed?: { error?: number };
  rewards: string[];
  policies: string[];
  objective?: {
    direction: "maximize" | "minimize";
    criterion: "total" | "average";
    reward: number;
    per?: number;
  };
  plan: Plan;
  /** The body of `equations` as text, which other threads compile. A transform that replaces them has none. */
  source?: string;
  equations: Generated<Equations>;
}
