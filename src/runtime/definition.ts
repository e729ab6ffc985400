// What the compiler hands to the runtime: a description of the model, a plan, and its equations.
import type { Distribution } from "../math/distribution.js";
import type * as math from "../math/index.js";
import type { DomainData } from "../values/domain.js";

/**
 * One value for each slot: the states, then the actions, then the time, then the plan's
 * auxiliaries. Labels and booleans are held as their codes.
 */
export type Point = Float64Array;

/** Takes the outcomes of one factor; equal ones add up. */
export interface Sink {
  add(probability: number, value: number): void;
  addAll(probability: number, values: number[]): void;
}

export type Formula = (x: Point) => number;
export type Draw = (distribution: Distribution) => number;

/** Conditions give 1, 0, or NaN where they are undefined. */
export interface Equations {
  discount: number;
  horizon: number;
  exists: Formula;
  stops: Formula[];
  allows: Formula;
  /** Whether the requirements that read only actions hold. */
  possible: Formula;
  /** Each reward's mean, given the state and the decision. */
  rewards: Formula[];
  terminals: Formula[];
  factors: ((x: Point, row: Sink) => void)[];
  /** A whole number below `Plan.rowKeys`; points with the same one have the same transition. */
  rowKey?: Formula;
  /** The parts of the payoff that the factored engine tabulates. */
  tables: Formula[];
  policies: ((x: Point) => number[])[];
  start?: (x: Point, row: Sink) => void;
  /** `settle` may put a fixed truth in the place of what was drawn. */
  drawUnknowns(x: Point, draw: Draw, settle: (unknown: number, drawn: number) => number): void;
  drawStart?: (x: Point, unknowns: Float64Array, draw: Draw) => number[];
  /** One step of the model as written. */
  step(
    x: Point,
    unknowns: Float64Array,
    draw: Draw,
    next: Float64Array,
    rewards: Float64Array,
  ): void;
}

export type MathLibrary = typeof math;
/** Gives a parameter's values from its defaults, by its position. */
export type ParameterReader = (position: number, defaults: ArrayLike<number>) => Float64Array;

export interface PartData {
  name: string;
  domain: DomainData;
  grid?: boolean;
  /** An auxiliary that may be undefined has one more position, after its members. */
  partial?: boolean;
}

export interface ParameterData {
  name: string;
  indices: DomainData[];
  within: DomainData | { low: number; high: number };
  structural?: boolean;
}

/** A conditional table: the joint distribution of some next states, or of one auxiliary. */
export interface Factor {
  targets: number[];
  parents: number[];
  /** Estimates: the outcomes summed for one row, and the entries that the row then has. */
  outcomes: number;
  entries: number;
}

/** One operation of the payoff. Its arguments are earlier operations; a table's is its number. */
export interface Instruction {
  op: string;
  args: number[];
}

export interface Payoff {
  /** The slots that each table reads. */
  tables: number[][];
  instructions: Instruction[];
  /** The instructions that give the reward to maximise, and whether the decision is allowed. */
  reward: number;
  allowed?: number;
  /** Whether both are certain to be finite. */
  sound: boolean;
}

/** What a formula reads and costs, where it could not be proved finite. */
export interface Doubt {
  reads: number[];
  outcomes: number;
}

export interface Plan {
  auxiliaries: PartData[];
  /** Those of auxiliaries come first, each after those of its parents. */
  factors: Factor[];
  /** The factors in order of summation. A final -1 is a step that only adds the payoff. */
  order: number[];
  /** The states and actions looped over outside the kernels, outermost first. */
  outer: number[];
  payoff: Payoff;
  /** Estimated multiply-adds for one factored sweep. */
  sweepCost: number;
  /** How many values `Equations.rowKey` has; 0 if there is none. */
  rowKeys: number;
  /** Estimated nanoseconds for one simulated step. */
  stepCost: number;
  /** What `require` and `stop when` read. */
  allowsReads: number[];
  stopsReads: number[];
  /** Whether the model has `states where`, and whether a step depends on the time. */
  restricted: boolean;
  timed: boolean;
  /** Whether the objective's reward has a terminal part. */
  ends: boolean;
  /** The start's joint outcomes, by estimate. */
  startOutcomes: number;
  doubts: { rewards: (Doubt | null)[]; terminals: (Doubt | null)[] };
}

export interface Definition {
  description?: string;
  states: PartData[];
  actions: PartData[];
  parameters: ParameterData[];
  unknowns: ParameterData[];
  learning: "active" | "passive" | "none";
  rewards: string[];
  policies: string[];
  objective?: {
    direction: "maximize" | "minimize";
    criterion: "total" | "average";
    reward: number;
  };
  plan: Plan;
  /** Uses nothing but its arguments, so that its text can be sent to another thread. */
  equations: (math: MathLibrary, parameter: ParameterReader) => Equations;
}
