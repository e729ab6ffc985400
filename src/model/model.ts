import type { Span } from "../diagnostics/source.js";
import type { Domain } from "../values/domain.js";
import type { Parameter } from "../values/parameter.js";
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
  description?: string;
}

export interface ModelParameter extends Parameter {
  /** A list of its elements' values. */
  node: Node;
  /** Whether it shapes a set or a rule, so that changing it needs a new compilation. */
  structural: boolean;
  description?: string;
}

export interface Unknown {
  /** Its name and the values that it may be fixed at. */
  parameter: Parameter;
  /** Its draw, or a constant once it has been fixed. */
  node: Node;
}

export interface Reward {
  name: string;
  step?: Clause;
  terminal?: Clause;
}

export interface Policy {
  name: string;
  span: Span;
  /** One for each of the model's actions. */
  actions: Clause[];
}

export interface Objective {
  direction: "maximize" | "minimize";
  criterion: "total" | "average";
  /** A position among the model's rewards. */
  reward: number;
  /** 1 and infinity where the model gives none. */
  discount: Node;
  horizon: Node;
  span: Span;
}

/** A checked model, with indices, sums and functions written out. */
export interface Model {
  path: string;
  description?: string;
  graph: Graph;
  /** Each label's name, by code. */
  labels: string[];
  parameters: ModelParameter[];
  states: Part[];
  actions: Part[];
  time: Variable;
  unknowns: Unknown[];
  learning: "active" | "passive" | "none";
  /** `next` and `start` have one clause for each state. */
  next: Clause[];
  start?: Clause[];
  existence: Clause[];
  requirements: Clause[];
  stops: Clause[];
  rewards: Reward[];
  policies: Policy[];
  objective?: Objective;
}

export function nodesOf(clauses: (Clause | undefined)[]): Node[] {
  return clauses.flatMap((clause) => (clause ? [clause.node] : []));
}
