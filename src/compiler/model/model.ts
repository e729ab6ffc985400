import type { Span } from "../../base/diagnostics/source.js";
import type { Domain } from "../../base/values/domain.js";
import type { Parameter } from "../../base/values/parameter.js";
import type { Counting } from "./counting.js";
import type { Units } from "../../base/values/units.js";
import type { Graph } from "./graph.js";
import type { Node, Variable } from "./node.js";

/** An unrolled expression, and the place where the model writes it. */
export interface Clause {
  node: Node;
  span: Span;
}

/** One element of a state or an action. */
export interface Part extends Variable {
  domain: Domain;
  span: Span;
  /** Unlike its name, this tells it from a namesake in another stage. */
  key: string;
  /** For a continuous action. */
  ends?: [low: Clause, high: Clause];
  /** Whether it is a parameter of a posterior, which counts add to. */
  counted?: boolean;
  description?: string;
}

export interface ModelParameter extends Parameter {
  /** A list of its elements' values. */
  node: Node;
  /** Whether it shapes a set or a quadrature, so that changing it needs a new compilation. */
  structural: boolean;
  description?: string;
}

export interface Unknown {
  /** Its name and the values that it may be fixed at. */
  parameter: Parameter;
  /** Where a point holds its value. */
  variable: Variable;
  /** Its draw, or a constant once it has been fixed. */
  prior: Node;
  /** What the model's expressions read: the prior itself, or under beliefs the variable. */
  node: Node;
}

export interface Observation {
  name: string;
  /** For labels and booleans. */
  domain?: Domain;
}

export interface RewardParts {
  step?: Clause;
  end?: Clause;
  /** The top level's and the stage's own add up. */
  terminal?: Clause;
}

/** What happens in one stage; a model without stages has one of these. */
export interface Step {
  name?: string;
  /** Which of the model's states and actions exist here, by position. The others keep their first value. */
  states: number[];
  actions: number[];
  /** These lists follow the model's: one for each state, observation, `stop when` and reward. */
  next: Clause[];
  observations: (Clause | undefined)[];
  stops: (Clause | undefined)[];
  rewards: RewardParts[];
  /** For each policy, one clause for each of the model's actions. */
  policies: Clause[][];
  requirements: Clause[];
  duration: Clause;
  /** The low and the high end of each of its continuous actions, in turn. */
  ends: Clause[];
}

/** A `subject to`. */
export interface Constraint {
  criterion: "total" | "average";
  /** Positions among the model's rewards. */
  reward: number;
  per?: number;
  /** 1 where it gives none. */
  discount: Node;
  atMost: boolean;
  bound: Node;
  span: Span;
}

export interface Objective {
  direction: "maximize" | "minimize";
  criterion: "total" | "average";
  /** Positions among the model's rewards. */
  reward: number;
  per?: number;
  /** 1 and infinity where the model gives none. A `clock` takes the horizon over. */
  discount: Node;
  horizon: Node;
  constraints: Constraint[];
  span: Span;
}

export interface Learning {
  mode: "active" | "passive" | "none";
  /** How many values a weight takes on a grid of beliefs. */
  points?: number;
  span?: Span;
}

/** A checked model, with indices, sums and functions written out. */
export interface Model {
  path: string;
  description?: string;
  units?: Units;
  /** By name, the comments above declarations. */
  meanings: Map<string, string>;
  /** By name, the set that each index runs over, if that is a named one. */
  indexSets: Map<string, (string | undefined)[]>;
  graph: Graph;
  /** Each label's name, by code. */
  labels: string[];
  parameters: ModelParameter[];
  /** With stages, the first state is the stage. */
  states: Part[];
  actions: Part[];
  time: Variable;
  /** With stages and a horizon, the state that holds the time. The last stop is then the horizon. */
  clock?: Part;
  /** Those that are learnt by counting are not among these. */
  unknowns: Unknown[];
  counting?: Counting;
  observations: Observation[];
  learning: Learning;
  /** Whether what is unseen is weighed by beliefs that the runtime holds, rather than by the priors. */
  believed: boolean;
  steps: Step[];
  /** One clause for each state. */
  start?: Clause[];
  existence: Clause[];
  stops: Span[];
  rewards: string[];
  policies: { name: string; span: Span }[];
  objective?: Objective;
}

/** With those that are learnt by counting. */
export function allUnknowns({ unknowns, counting }: Model): Unknown[] {
  return [...unknowns, ...(counting?.priors.flatMap((prior) => prior.unknowns) ?? [])];
}

export function nodesOf(clauses: (Clause | undefined)[]): Node[] {
  return clauses.flatMap((clause) => (clause ? [clause.node] : []));
}

/** Whether any state or action is declared with `within`. */
export function isContinuous({ states, actions }: Model): boolean {
  return [...states, ...actions].some(({ within }) => within);
}

export function isStaged({ steps }: Model): boolean {
  return steps[0].name !== undefined;
}

/** The pairs of a state and a decision in one stage. */
export function pairsIn(model: Model, { states, actions }: Step): number {
  const parts = [
    ...states.slice(isStaged(model) ? 1 : 0).map((k) => model.states[k]),
    ...actions.map((k) => model.actions[k]),
  ];
  return parts.reduce((count, { domain }) => count * domain.size, 1);
}

/** The stages as the runtime knows them, with the slots of their states and actions. */
export function stagesOf(
  model: Model,
): { name: string; states: number[]; actions: number[] }[] | undefined {
  if (!isStaged(model)) return undefined;
  return model.steps.map(({ name, states, actions }) => ({
    name: name!,
    states,
    actions: actions.map((k) => model.states.length + k),
  }));
}

export function clausesOf(step: Step): (Clause | undefined)[] {
  const rewards = step.rewards.flatMap((parts) => [parts.step, parts.end, parts.terminal]);
  return [
    ...step.next,
    ...step.observations,
    ...step.stops,
    ...rewards,
    ...step.policies.flat(),
    ...step.requirements,
    ...step.ends,
    step.duration,
  ];
}

/** The step with each of its nodes replaced by what `change` makes of them all. */
export function mapStep(step: Step, change: (nodes: Node[]) => Node[]): Step {
  const nodes = nodesOf(clausesOf(step));
  const changed = new Map(change(nodes).map((node, k) => [nodes[k], node]));
  const one = <C extends Clause | undefined>(clause: C): C =>
    clause && { ...clause, node: changed.get(clause.node)! };
  return {
    ...step,
    next: step.next.map(one),
    observations: step.observations.map(one),
    stops: step.stops.map(one),
    rewards: step.rewards.map((parts) => ({
      step: one(parts.step),
      end: one(parts.end),
      terminal: one(parts.terminal),
    })),
    policies: step.policies.map((actions) => actions.map(one)),
    requirements: step.requirements.map(one),
    duration: one(step.duration),
    ends: step.ends.map(one),
  };
}
