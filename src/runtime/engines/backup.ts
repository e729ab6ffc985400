import { CLOSENESS } from "../../base/math/scalar.js";
import { STOPPED } from "../../base/values/decision-code.js";
import type { Program } from "../mdp/program.js";
import type { StateSpace } from "../mdp/state-space.js";
import type { ProgressMonitor } from "../context/progress.js";
import type { Change } from "./change.js";
import type { Transitions } from "./graph.js";
import type { SparseMdp } from "./sparse-mdp.js";

/** A policy as users see it: for each state, the code of its decision. */
export type Codes = Int32Array;
/** A policy in an engine's own terms. */
export type Choices = Int32Array;

/** A policy at one time. In the states that `mixed` lists, the decision is drawn by chance. */
export interface TabularPolicy {
  codes: Codes;
  mixed?: Map<number, [decision: number, probability: number][]>;
}

export { STOPPED };

/** The states that end the process, and the reward of each for the solver to maximise. */
export interface Stops {
  states: Int32Array;
  values: Float64Array;
}

/** What a backup maximises. */
export interface Objective {
  /** By `CHANNEL`, what each reward counts for. */
  weights: number[];
  stops: Stops;
  /** What a step is discounted by, besides what the rows hold. */
  discount: number;
}

/** Another problem on the same transitions. What it leaves out stays as it was. */
export interface Variant {
  /** By `CHANNEL`, what each reward counts for. The stops' values go with the objective's. */
  weights: number[];
  stops?: Stops;
  /** Whether a backup goes once through the stages, rather than one step. */
  inPasses?: boolean;
  /** Whether the change is measured only in the stages that a pass starts from. */
  atFeedback?: boolean;
  /** What solvers are told of the rows' sums, which the variant does not change. */
  discount?: number;
  leaks?: boolean;
  /** Only `charged` gives these, and a further variant drops them. The divisor's weight is then the length. */
  ratios?: Float64Array;
}

export function weightOn(channel: number, weight: number): number[] {
  return Array.from({ length: channel + 1 }, (_, k) => (k === channel ? weight : 0));
}

/** In place of a `tie`: any of the best decisions will do, and none is marked as tied. Only for a backup with `under`. */
export const IGNORING_TIES = -1;

/** Sweeps under one policy, which only move the values. */
export interface Relaxation {
  /** The share of its first change that it can get down to. */
  readonly floor: number;
  sweep(): Pick<Change, "low" | "high">;
  /** Takes this share of the last sweep's change, less `drift`. */
  step(share: number, drift: number): void;
  /** Gives the values and the spare vector. */
  finish(): Float64Array[];
}

/** All that solvers know of a model. The arrays that they pass must come from the engine itself. */
export interface Backup {
  readonly size: number;
  readonly discount: number;
  readonly stops: Stops;
  /** A bound on the relative rounding error of one state's backup. */
  readonly rounding: number;
  /** Multiply-adds in one `bellman`, and the share of that in one `applyPolicy`. */
  readonly sweepCost: number;
  readonly productShare: number;
  /** The explicit rows, where there are any: graph algorithms need them. */
  readonly sparse?: SparseMdp;
  /** Whether it has stages, a clock or durations and no explicit rows, so that it is solved through its variants. */
  readonly isSemiMarkov?: boolean;
  /** Whether rows have unequal sums. No policy then takes more than 1 / (1 - discount) discounted steps. */
  readonly leaks?: boolean;
  /** Whether it follows one policy without explicit rows, so that `bellman` chooses nothing. */
  readonly isChain?: boolean;

  /** Zeroed vectors, or undefined if they do not fit in memory. */
  vectors(count: number): Float64Array[] | undefined;
  release(vectors: Float64Array[]): void;
  choices(): Choices;

  /**
   * The Bellman operator. With `choices`, it takes the first decision within `tie` of the best, and
   * gives that decision's value.
   */
  bellman(values: Float64Array, out: Float64Array, choices?: Choices, tie?: number): Change;
  /** The discounted mean of `values` at the next state, without rewards; 0 at a stop. */
  applyPolicy(choices: Choices, values: Float64Array, out: Float64Array): void;
  /** Sweeps that are quicker than those `under` the choices, if there are any, for after a whole sweep from the second vector to the first. They need rows that keep constants. */
  correcting?(choices: Choices, vectors: Float64Array[], change: Change): Relaxation | undefined;
  /** Present where there are no explicit rows. It shares this one's vectors. */
  varied?(variant: Variant): Backup;
  /** Present with `varied`. Each step also earns its state's ratio for every unit by which its divisor falls short of `length`. The last one is then void. */
  charged?(ratios: Float64Array, length: number): Promise<Backup>;
  /** The chain of one policy, with the same rewards. It reads `choices` as they are at each sweep. */
  under?(choices: Choices): Backup;
  /** Where only a policy's rows are explicit: those, and the choices that take them. */
  rowsUnder?(choices: Choices): [Transitions, Choices];
  /** Whether the model's structure shows that every policy has one closed class. */
  isSurelyUnichain?(): boolean;
  /** A state that a long run under a policy comes to, which is likely to be recurrent. */
  lateState?(choices: Choices): number;
}

/** The Markov chain of one policy, which may be randomised. Its arrays must come from the engine. */
export interface PolicyChain {
  /** They are `STOPPED` where nothing is decided. */
  readonly choices: Choices;
  /** The chain's own explicit rows, where there are any: graph algorithms need them. */
  readonly sparse?: SparseMdp;
  /** By state, what a step collects on one `CHANNEL`. */
  rewards(channel: number): Float64Array;
  /** P v: the discounted mean of `values` at the next state; 0 at a stop. */
  apply(values: Float64Array, out: Float64Array): void;
  /** Pᵀ μ: where `mass` is one step later. What is on a stop leaves. Only durations discount it. */
  applyTransposed(mass: Float64Array, out: Float64Array): void;
  /** The chain as a problem for the solvers, with these rewards by state. */
  backup(rewards: Float64Array, stops: Stops, discount?: number): Backup;
}

/** A backup of the whole model, which can also move between times and give other problems. */
export interface Engine extends Backup {
  readonly kind: "sparse" | "factored";
  readonly space: StateSpace;
  setTime(time: number, monitor: ProgressMonitor): Promise<void>;
  /** Reads the model again, or `program`, which is it under another belief. Arrays given out before are void. */
  reload(monitor: ProgressMonitor, program?: Program): Promise<void>;
  /** `values` and `tie` are those that `choices` were made with. A lower gain is never a tie. */
  codesOf(
    choices: Choices,
    values: Float64Array,
    tie: number,
    gains?: number | Float64Array,
  ): Codes;
  /** A copy of the policy in users' terms, without its ties. */
  decisionsOf(choices: Choices): Codes;
  /** The model at the present time with another objective, which may weigh the limited rewards. */
  weighted(objective: Objective): Backup;
  /** A policy's chain at the present time. It is void once the next is asked for. */
  chain(policy: TabularPolicy): PolicyChain;
  /** Runs `work`, and then takes back all the vectors and choices that were given out meanwhile. */
  scoped<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Gives up threads and memory. */
  close(): void;
}

/** How far apart two Q-values near `qValue` may be and tie: as close as equal numbers, within `tie`. */
export function tieAt(tie: number, qValue: number): number {
  return Math.min(tie, CLOSENESS * Math.max(1, Math.abs(qValue)));
}

export function applyStops({ states, values }: Stops, out: Float64Array, choices?: Choices): void {
  for (let k = 0; k < states.length; k++) {
    out[states[k]] = values[k];
    if (choices) choices[states[k]] = STOPPED;
  }
}
