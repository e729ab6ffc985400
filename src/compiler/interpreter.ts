// Evaluates the unrolled model node by node, to find the draws and the expression behind a fault.
import { type Distribution, Impossible } from "../base/math/distribution.js";
import { JointOutcomes } from "../base/math/joint-outcomes.js";
import { splitName } from "../base/values/domain.js";
import { applySetting } from "../base/values/parameter.js";
import type { Model } from "./model/model.js";
import { isExpectation, type Node, type NodeValue, reachable, readsOf } from "./model/node.js";
import { apply, type Operation } from "../base/math/operations.js";
import type { Point } from "../runtime/mdp/definition.js";
import type { Program } from "../runtime/mdp/program.js";
import { Streams } from "../runtime/context/random.js";

/** Nodes evaluated in a search for the draws, first in order and then at random. */
const SEARCH_BUDGET = 3e6;

export type Values = Map<Node, NodeValue>;

export class Interpreter {
  private readonly slots: Map<unknown, number>;
  private readonly means = new Map<Node, number>();

  constructor(
    private readonly model: Model,
    private readonly program: Program,
    readonly x: Point,
  ) {
    const { states, actions, time, unknowns } = model;
    const known = [...states, ...actions, time].map((variable, slot): [unknown, number] => [
      variable,
      slot,
    ]);
    this.slots = new Map([
      ...known,
      ...unknowns.map(({ variable }, k): [unknown, number] => [variable, program.unknowns[k]]),
    ]);
  }

  /** Tries `visit` with each case of the unseen that `roots` may be in, until it says true. */
  private inSomeCase(roots: Node[], isMean: boolean, visit: () => boolean): boolean {
    const { beliefs } = this.program;
    if (!(readsOf(roots) & this.model.graph.unseen)) return visit();
    const count = isMean ? beliefs.size : beliefs.cases.hypotheses.length;
    for (let k = 0; k < count; k++) {
      if (isMean) beliefs.assign(this.x, k);
      else beliefs.suppose(this.x, k);
      if (visit()) return true;
    }
    return false;
  }

  /** Visits the joint outcomes of the draws and unknowns under `roots` until `visit` says true. Says whether it did. */
  search(roots: Node[], visit: (values: Values) => boolean, isMean = false): boolean {
    return this.inSomeCase(roots, isMean, () => this.searchDraws(roots, visit));
  }

  /** `pick` gives each draw its value. */
  evaluate(roots: Node[], pick: (draw: Node, distribution: Distribution) => number): Values {
    const values: Values = new Map();
    for (const node of reachable(roots, isExpectation)) {
      const args = isExpectation(node) ? [] : node.args.map((arg) => values.get(arg)!);
      const mayBeSet = node.open && this.program.settings.length > 0;
      if (node.value !== undefined && !mayBeSet) values.set(node, node.value);
      else if (node.op === "parameter") values.set(node, this.asSet(node, args[0] as Float64Array));
      else if (node.op === "variable") values.set(node, this.x[this.slots.get(node.variable)!]);
      else if (node.op === "draw") values.set(node, pick(node, args[0] as Distribution));
      else
        values.set(node, isExpectation(node) ? this.mean(node) : apply(node.op as Operation, args));
    }
    return values;
  }

  /** The node of an open parameter holds its defaults, which the program's settings may replace. */
  private asSet(node: Node, defaults: Float64Array): Float64Array {
    const parameter = this.model.parameters.find((own) => own.node === node);
    const values = Float64Array.from(defaults);
    for (const setting of this.program.settings) {
      if (parameter?.name === splitName(setting.name).name)
        applySetting(parameter, setting, (offset, code) => (values[offset] = code));
    }
    return values;
  }

  private searchDraws(
    roots: Node[],
    visit: (values: Values, probability: number) => boolean,
  ): boolean {
    const tries = Math.ceil(SEARCH_BUDGET / 2 / (reachable(roots).length + 20));
    const joint = new JointOutcomes();
    for (let tried = 0; tried < tries; tried++) {
      const values = this.evaluate(roots, (_, distribution) => joint.draw(distribution));
      if (visit(values, joint.probability)) return true;
      if (!joint.advance()) return false;
    }
    const uniform = new Streams(1).stream(0);
    for (let tried = 0; tried < tries; tried++) {
      // Faults gather where many draws are high, or many low, together.
      const lean = 8 ** (2 * uniform() - 1);
      const values = this.evaluate(roots, (_, distribution) => {
        const outcomes = distribution.outcomes().values;
        return outcomes[Math.floor(uniform() ** lean * outcomes.length)];
      });
      if (visit(values, 0)) return true;
    }
    return false;
  }

  private mean(node: Node): number {
    if (!this.means.has(node)) {
      const { expectations } = this.program;
      const given = (): number => {
        let mean = 0;
        this.searchDraws(node.args, (values, probability) => {
          const value = values.get(node.args[0]) as number;
          mean += Number.isFinite(value) ? probability * value : value;
          return Number.isNaN(mean);
        });
        return mean;
      };
      const saved = this.x.slice();
      const mean =
        node.args[0].reads & this.model.graph.unseen
          ? expectations.mean(saved, (supposed) => {
              this.x.set(supposed);
              return given();
            })
          : given();
      this.x.set(saved);
      this.means.set(node, mean);
    }
    return this.means.get(node)!;
  }

  /** Follows an undefined or infinite value down to the node where it arose. */
  origin(root: Node, start: Values): { node: Node; values: Values } {
    let [node, values] = [root, start];
    for (;;) {
      const at = values;
      if (isExpectation(node)) {
        const [operand] = node.args;
        const found = this.search(
          [operand],
          (inner) => !Number.isFinite((values = new Map([...at, ...inner])).get(operand)),
          true,
        );
        if (!found) return { node, values: at };
        node = operand;
        continue;
      }
      const isUndefined = (part: Node): boolean => isUndefinedValue(at.get(part)!);
      const isInfinite = (part: Node): boolean =>
        part.span !== undefined && Math.abs(at.get(part) as number) === Infinity;
      const culprit = usedArguments(node, at).find(isUndefined(node) ? isUndefined : isInfinite);
      if (!culprit) return { node, values };
      node = culprit;
    }
  }
}

function isUndefinedValue(value: NodeValue): boolean {
  return value instanceof Impossible || Number.isNaN(value);
}

/** The arguments that the node's value came from, with lists opened. */
function usedArguments(node: Node, values: Values): Node[] {
  const [first, second] = node.args;
  const number = (arg: Node): number => values.get(arg) as number;
  if (node.op === "if") return [first, node.args[number(first) === 1 ? 1 : 2]];
  if (node.op === "element")
    return [
      second,
      ...(first.op === "list" && number(second) >= 0 ? [first.args[number(second)]] : []),
    ];
  if (node.op === "categorical") return second.args;
  if (node.op === "draw" && first.op === "categorical" && !isUndefinedValue(values.get(first)!)) {
    const probabilities = values.get(first.args[1]) as number[];
    return first.args[0].args.filter((_, k) => probabilities[k] > 0 || k === first.args[2].value);
  }
  return node.args.flatMap((arg) => (arg.op === "list" ? arg.args : [arg]));
}
