// The types that programs see.
import type { Diagnostic, Witness } from "../../base/diagnostics/diagnostic.js";
import type { Seen } from "../mdp/naming.js";
import type { PolicyFunction } from "../policies/function.js";
import type { Environment, Step } from "../simulation/environment.js";
import type { Columns } from "../listing/rows.js";
import type { EngineOptions } from "../engines/choose.js";
import type { AsWritten } from "../checking/check.js";
import type { CheckSettings } from "../checking/checked.js";
import type { CheckedEvaluation } from "../checking/evaluate.js";
import type { Simulation } from "../simulation/simulate.js";
import type { Answer, Bounded } from "../solving/solution.js";
import type { Attained } from "../solving/tabular.js";
import type { Transitions } from "./transitions.js";
import type { WatchOptions } from "../context/progress.js";

export type { Environment, PolicyFunction, Seen, Step };

/** The values of an indexed parameter: one for all, a list in the set's order, or some by name. */
export type Indexed<Element, Keys extends PropertyKey[] = PropertyKey[]> = Keys extends []
  ? Element
  : | Element
    | ArrayLike<Indexed<Element, Later<Keys>>>
    | { [Member in Keys[0]]?: Indexed<Element, Later<Keys>> };

type Later<Keys extends PropertyKey[]> = Keys extends [unknown, ...infer Rest extends PropertyKey[]]
  ? Rest
  : Keys;

/** Under a horizon, `time` is the number of steps already taken; 0 by default. */
export type Where<State> = State &
  ("time" extends keyof State ? unknown : { time?: number }) & {
    [belief: `${string}:${string}`]: number;
  };

export interface Options<Params> extends Omit<EngineOptions, "solves">, WatchOptions {
  /** Weights in place of the priors, named as in `{ "mortality:additive": 0.3 }`. */
  beliefs?: Record<string, number>;
  params?: Params;
  /** The widest that the bounds may be, as a share of the value; 1e-6 by default. */
  tolerance?: number;
  /** With `within`, the largest estimated error, as a share of the value; 1e-3 by default. */
  accuracy?: number;
}

export interface SolveOptions<Params, State = Witness> extends Options<Params>, CheckSettings {
  /** States whose values, like that from the start, must be finite and meet the tolerance. */
  at?: Where<State> | Where<State>[];
  /** A large model with a horizon keeps only time 0 and these. */
  times?: number[] | "all";
}

/** The parsed contents of a file that `mdpc search --save` wrote. */
export type Saved = { format: string };

type OneOrMore<T> = T | T[];

export interface TrialOptions<State, Params, Policy> extends Options<Params> {
  /** One policy, or several to compare on the same draws; by default the optimal one. */
  policy?: OneOrMore<Policy | "optimal" | Saved>;
  /** Parameters, and in simulation unknowns, as they are in the world; the manager's model stays. */
  truth?: Params | Witness;
  /** Where to begin, if not at the model's start. */
  at?: Where<State>;
  steps?: number;
}

export interface SimulateOptions<State, Params, Policy> extends TrialOptions<
  State,
  Params,
  Policy
> {
  runs?: number;
  seed?: number;
}

export interface EnvironmentOptions<State, Params> extends Pick<
  TrialOptions<State, Params, never>,
  "params" | "beliefs" | "truth" | "at"
> {
  /** Whether to follow the manager's beliefs, which takes time at each step. */
  learns?: boolean;
}

export interface Solved<State, Action, Ended = null> {
  /** The number of states, without time. */
  states: number;
  /** False if it was stopped, could not reach the tolerance, or is contradicted by its check. */
  converged: boolean;
  /** Under `subject to`: each limit's level and price. */
  constraints?: Attained[];
  /** From the start; NaN if the model has none. If the check fails, it is what the policy earns as written, and the bounds are NaN. */
  value: number;
  lower: number;
  upper: number;
  /** With `within` there are no bounds, and this estimates the error. */
  error?: number;
  /** What the policy earned in the check, where a grid or a rule called for one. */
  asWritten?: AsWritten;
  /** The value that the check contradicts. */
  discretised?: Bounded;
  diagnostics: Diagnostic[];
  /** `action` is null at a stop state and at the horizon; its type says so only if the model can stop. */
  at(state: Where<State>): Omit<Answer<State, Action>, "action"> & { action: Action | Ended };
  /** The table of `solve --out`. A large model under a horizon is solved again, unless `times` was "all". */
  policy(): Promise<Columns>;
}

export interface Model<
  State = Witness,
  Action = Witness,
  Params = Record<string, unknown>,
  Reward extends string = string,
  Policy extends string = string,
  Ended = null,
> {
  description?: string;
  solve(options?: SolveOptions<Params, State>): Promise<Solved<State, Action, Ended>>;
  simulate(
    options?: SimulateOptions<State, Params, Policy | PolicyFunction<State, Action>>,
  ): Promise<Simulation<Reward>>;
  evaluate(
    options?: TrialOptions<State, Params, Policy | PolicyFunction<State, Action>> & CheckSettings,
  ): Promise<CheckedEvaluation<Reward>>;
  environment(options?: EnvironmentOptions<State, Params>): Environment<State, Action, Reward>;
  /** `action` is null where the process has ended. */
  policy(saved: Saved): { at(state: Where<State>): { action: Action | Ended } };
  transitions(options?: { params?: Params; time?: number }): Transitions & {
    stateAt(index: number): State;
    /** With stages, a decision's number means something only with its state's. */
    actionAt(index: number, state?: number): Action;
  };
}
