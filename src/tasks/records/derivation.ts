// From one record of an animal to her next: which states the equations determine, and their values.
// A state is determined if every way between the two gives it the same formula of what is recorded.
import type { Distribution } from "../../base/math/distribution.js";
import { apply, type Operation } from "../../base/math/operations.js";
import { dot } from "../../base/math/vector.js";
import type { Model } from "../../compiler/model/model.js";
import { isExpectation, type Node, type NodeValue, reachable } from "../../compiler/model/node.js";
import type { Move } from "./moves.js";

/** What is known at one end: for each state, action and observation, in that order. */
export interface End {
  stage: number;
  known: boolean[];
}

/** The value that an unrecorded draw is supposed to have had: its mean, or its likeliest label. */
function usualValue(draw: Node, distribution: Distribution): number {
  const { values, probabilities } = distribution.outcomes();
  return draw.variable!.domain
    ? values[probabilities.indexOf(Math.max(...probabilities))]
    : dot(Float64Array.from(values), Float64Array.from(probabilities));
}

/** Some formulas of one step. Its inputs are a record's values, and then the states of the record after it. */
class Formulas {
  private readonly order: Node[];
  private readonly places: Map<Node, number>;
  private readonly args: number[][];

  constructor(
    private readonly roots: Node[],
    private readonly inputs: Map<Node, number>,
  ) {
    this.order = reachable(roots, (node) => this.isLeaf(node));
    this.places = new Map(this.order.map((node, k) => [node, k]));
    this.args = this.order.map((node) => node.args.map((arg) => this.places.get(arg)!));
  }

  private isLeaf(node: Node): boolean {
    return this.inputs.has(node) || node.value !== undefined || isExpectation(node);
  }

  private fold<Value>(
    leaf: (node: Node, input?: number) => Value,
    join: (node: Node, args: Value[]) => Value,
  ): Value[] {
    const values: Value[] = [];
    this.order.forEach((node, k) =>
      values.push(
        this.isLeaf(node) || node.op === "variable"
          ? leaf(node, this.inputs.get(node))
          : join(
              node,
              this.args[k].map((place) => values[place]),
            ),
      ),
    );
    return this.roots.map((root) => values[this.places.get(root)!]);
  }

  values(inputs: ArrayLike<number>): number[] {
    return this.fold<NodeValue>(
      (node, input) => (input === undefined ? (node.value ?? NaN) : inputs[input]),
      (node, args) =>
        node.op === "draw"
          ? usualValue(node, args[0] as Distribution)
          : apply(node.op as Operation, args),
    ) as number[];
  }

  /** Equal tokens stand for equal values, and NaN for one that is not determined. */
  tokens(inputs: number[], tokenOf: (key: string) => number): number[] {
    return this.fold<number>(
      (node, input) =>
        input !== undefined
          ? inputs[input]
          : node.value === undefined
            ? NaN
            : tokenOf(`${node.id}`),
      (node, args) =>
        node.op === "draw" || args.some(Number.isNaN) ? NaN : tokenOf(`${node.id} ${args}`),
    );
  }
}

interface Reached {
  stage: number;
  ticks: number;
  /** The shortest way here. */
  path: Move[];
  tokens: number[];
}

export class Derivation {
  /** By state. */
  determined: boolean[] = [];
  private steps?: Formulas[];
  private readonly width: number;

  constructor(
    private readonly model: Model,
    moves: Move[],
    private readonly from: End,
    private readonly to: End,
    ticks: number,
    /** Whether the first end is the model's start, which may be the second too. */
    isStart: boolean,
  ) {
    this.width = from.known.length;
    const ids = new Map<string, number>();
    const tokenOf = (key: string): number => ids.get(key) ?? ids.set(key, ids.size).size - 1;
    const given = [...from.known, ...to.known].map((isKnown, k) =>
      isKnown ? tokenOf(`input ${k}`) : NaN,
    );
    const first: Reached = {
      stage: from.stage,
      ticks: 0,
      path: [],
      tokens: given.slice(0, this.width),
    };
    const reached = new Map(isStart ? [[`${from.stage} 0`, first]] : []);
    const queue = [first];
    for (const here of queue) {
      for (const move of moves.filter((own) => own.from === here.stage)) {
        const passed = here.ticks + Number(move.ticks);
        if (passed > ticks) continue;
        const inputs = [...this.padded(here.tokens), ...given.slice(this.width)];
        const isOnly = move.to === to.stage && passed === ticks;
        const tokens = this.formulasOf(move, here === first, isOnly).tokens(inputs, tokenOf);
        const earlier = reached.get(`${move.to} ${passed}`);
        const joined = tokens.map((token, k) =>
          !earlier || earlier.tokens[k] === token ? token : NaN,
        );
        if (earlier && joined.every((token, k) => Object.is(token, earlier.tokens[k]))) continue;
        const there = {
          stage: move.to,
          ticks: passed,
          path: earlier?.path ?? [...here.path, move],
          tokens: joined,
        };
        reached.set(`${move.to} ${passed}`, there);
        queue.push(there);
      }
    }
    const end = reached.get(`${to.stage} ${ticks}`);
    this.determined = model.states.map((_, k) => !Number.isNaN(end?.tokens[k] ?? NaN));
    this.steps = end?.path.map((move, k, path) =>
      this.formulasOf(move, k === 0, k === path.length - 1),
    );
  }

  /** Past the first step, no action or observation is recorded. */
  private padded(values: ArrayLike<number>): number[] {
    return Array.from({ length: this.width }, (_, k) => values[k] ?? NaN);
  }

  /** A recorded observation or next state gives the value of its formula, and so of the draws in it. */
  private formulasOf({ next, observations }: Move, isFirst: boolean, isLast: boolean): Formulas {
    const { graph, states, actions } = this.model;
    const parts = [...states, ...actions];
    const inputs = new Map(parts.map((part, k) => [graph.variable(part), k]));
    const take = (node: Node | undefined, input: number): void => {
      if (node && graph.isRandom(node)) inputs.set(node, input);
    };
    observations.forEach(
      (node, k) => isFirst && this.from.known[parts.length + k] && take(node, parts.length + k),
    );
    next.forEach((node, k) => isLast && this.to.known[k] && take(node, this.width + k));
    return new Formulas(next, inputs);
  }

  /** The states at the second end, by the shortest way; undefined if there is no way. */
  follow(from: ArrayLike<number>, to: ArrayLike<number>): number[] | undefined {
    const after = this.padded(to);
    return this.steps?.reduce(
      (values, step) =>
        step.values([...this.padded(values), ...after]).map((value, k) => {
          const { grid, domain } = this.model.states[k];
          return grid ? domain.held(value) : value;
        }),
      Array.from(from),
    );
  }
}

/** The model's start, with usual values for its draws, and which of its states have none. */
export function startOf(model: Model): { values: number[]; known: boolean[] } {
  const formulas = new Formulas(
    model.start!.map(({ node }) => node),
    new Map(),
  );
  return {
    values: formulas.values([]),
    known: formulas.tokens([], () => 0).map((token) => token === 0),
  };
}
